import numba
import numpy as np
import pytest
from scipy import stats

from conjoint_core import HierarchicalBayes, PooledLogit, read_study, threads
from conjoint_core.models.mixed_logit.hierarchical_bayes import diagnose
from conjoint_core.simulation import simulate
from conjoint_core.solvers.compiled import lanes
from conjoint_core.solvers.compiled.simd import with_padding
from conjoint_core.solvers.logit.multinomial import Tasks
from conjoint_core.solvers.mcmc.chain import Chain
from conjoint_core.solvers.mcmc.prior import Prior
from conjoint_core.solvers.mcmc.state import Seating


def test_the_exponential():
    @numba.njit
    def apply(rows):
        for row in rows:
            lanes.store(row, lanes.exp(lanes.load(row)))

    x = np.linspace(-80, 80, 3200, dtype=np.float32).reshape(-1, lanes.SINGLES)
    expected = np.exp(np.clip(x.astype(float), -60, 60))
    apply(x)
    np.testing.assert_allclose(x, expected, rtol=5e-6)


PRIORS = {
    "standard": Prior.standard(2),
    "a variance for each column": Prior.learned(np.array([0, 1]), np.array([0, 0.5])),
    "one variance for both": Prior.learned(np.array([0, 0]), np.array([-0.4, 0])),
}


def covariances_from(prior, draws, rng):
    standard = stats.invwishart(prior.freedom, prior.freedom * np.eye(2)).rvs(draws, rng)
    if not len(prior.groups):
        return standard
    roots = np.sqrt(rng.gamma(2, 1 / 2, (draws, 2))[:, prior.groups])
    return standard * roots[:, :, None] * roots[:, None, :]


@pytest.mark.parametrize("name", PRIORS)
@pytest.mark.slow
def test_it_samples_the_posterior_that_importance_sampling_finds(name):
    prior = PRIORS[name]
    rng, draws = np.random.default_rng(0), 600_000
    starts, people = np.array([0, 2, 3, 5, 6, 8, 9, 11]), np.array([0, 4, 7, 7])
    d = np.array(
        [
            [2, 0],
            [0, 2],
            [-1, -1],
            [1, -2],
            [1, 1],
            [-2, 1],
            [-1, 2],
            [1, 0],
            [-2, -1],
            [0, -1],
            [0, 2.0],
        ]
    )

    # The prior's mean is so vague that most of its draws would be wasted: narrow it, and reweight.
    covariances, proposal = covariances_from(prior, draws, rng), stats.t(2, scale=1.5)
    roots, shifts = np.linalg.cholesky(covariances), proposal.rvs((draws, 2, 1), rng)
    means = roots @ shifts
    w = means + roots @ rng.normal(size=(draws, 2, 3))
    w += prior.skews[:, None] * np.hypot(w, 1)
    logs = (stats.norm(scale=10).logpdf(shifts) - proposal.logpdf(shifts)).sum(axis=(1, 2))
    for task, owner in enumerate(np.repeat(range(3), np.diff(people))):
        losses = -w[:, :, owner] @ d[starts[task] : starts[task + 1]].T
        logs -= np.logaddexp(0, np.logaddexp.reduce(losses, axis=1))
    shares = np.exp(logs - logs.max())

    seating = Seating(Tasks(with_padding(d), starts, people), prior)
    found = [Chain(seating, rng).run_to(100_000, np.eye(2)) for _ in range(4)]
    spreads = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    for ours, theirs in (
        (np.mean([each.tastes.T for each in found], axis=0), w),
        (np.mean([each.spreads for each in found], axis=(0, 1)), spreads),
        (np.mean([np.abs(each.means) for each in found], axis=(0, 1)), np.abs(means[..., 0])),
    ):
        np.testing.assert_allclose(ours, np.average(theirs, 0, shares), atol=0.04)


def test_it_recovers_a_known_mean_and_full_covariance():
    rng = np.random.default_rng(1)
    covariance = [[1.0, 0.7, 0.0], [0.7, 1.0, 0.0], [0.0, 0.0, 0.3]]
    tastes = rng.multivariate_normal([1.0, -0.5, 0.3], covariance, 700)
    truth = np.kron(tastes, [1, -1])
    attributes = {name: ["a", "b"] for name in "xyz"}
    study = read_study(simulate(attributes, truth, tasks=20, alternatives=3, rng=rng).table)
    fit = HierarchicalBayes(chains=2).fit(study)
    found = fit.diagnostics["estimate"].xs("a", level="level").unstack()
    np.testing.assert_allclose(found["mean"], tastes.mean(axis=0), atol=0.07)
    np.testing.assert_allclose(found["standard deviation"], tastes.std(axis=0), atol=0.1)
    assert np.corrcoef(fit.coefficients[:, [0, 2]].T)[0, 1] == pytest.approx(0.75, abs=0.1)
    pooled = PooledLogit().fit(study).coefficients
    assert np.mean((fit.coefficients - truth) ** 2) < 0.3 * np.mean((pooled - truth) ** 2)
    assert fit.r_hat < 1.1
    assert not fit.notes


def test_the_seed_alone_decides_the_result(study, monkeypatch):
    first, other = (
        HierarchicalBayes(iterations=400, seed=s).fit(study).coefficients for s in (1, 2)
    )
    monkeypatch.setattr(threads, "cores", lambda: 1)
    np.testing.assert_array_equal(
        HierarchicalBayes(iterations=400, seed=1).fit(study).coefficients, first
    )
    assert np.abs(first - other).max() > 0.01


def test_diagnostics_notice_chains_that_disagree_or_drift():
    draws = np.random.default_rng(0).normal(size=(4, 500, 4))
    draws[0, :, 1] += 2
    draws[:, :, 2] += np.linspace(0, 4, 500)
    draws[:, :, 3] = 0
    np.testing.assert_array_equal(diagnose(draws)["r_hat"] > 1.1, [False, True, True, False])
    np.testing.assert_array_equal(diagnose(draws[:1])["r_hat"] > 1.1, [False, False, True, False])


def test_too_short_a_run_says_so(study):
    assert "still disagree" in HierarchicalBayes(iterations=200).fit(study).notes[0]
