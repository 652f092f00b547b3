"""The two models that learn which tastes vary."""

from functools import partial

import cvxpy as cp
import numpy as np
import pytest

from conjoint_core import AdaptiveSVM, Best, CovarianceSVM, compare, read_study, threads
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.models.mixed_logit.population import population_of
from conjoint_core.models.mixed_logit.priors import taste_prior
from conjoint_core.models.mixed_logit.sampling import MixedLogit, directions_for
from conjoint_core.simulation import simulate
from conjoint_core.solvers.mcmc.chain import FOR_MEANS
from tests.support.definitions import coded, comparisons


@pytest.fixture(scope="module")
def lopsided():
    """People differ greatly in how much the first attribute matters, and in nothing else."""
    rng = np.random.default_rng(0)
    tastes = np.tile([1.0, 0.3, -0.3, -1.0], (300, 5)) * 0.6
    tastes[:, :4] *= rng.normal(1.5, 4, (300, 1))
    attributes = {name: ["a", "b", "c", "d"] for name in "vwxyz"}
    return read_study(simulate(attributes, tastes, tasks=12, alternatives=3, rng=rng).table), tastes


def posterior(study, iterations, skew=0.0):
    prior = partial(taste_prior, skew=skew)
    return MixedLogit(directions_for(study, "", 2), prior, range(2), FOR_MEANS).run_to(iterations)


def test_the_learned_covariance_is_the_true_one(lopsided):
    study, tastes = lopsided
    variances, axes = np.linalg.eigh(posterior(study, 2400).covariance)
    true_variances, true_axes = np.linalg.eigh(np.cov(tastes.T))
    assert abs(axes[:, -1] @ true_axes[:, -1]) > 0.98
    assert variances[-1] == pytest.approx(true_variances[-1], rel=0.35)
    assert variances[-2] < 0.05 * variances[-1]


def test_skew_helps_where_people_agree_and_is_withheld_where_they_are_split():
    rng = np.random.default_rng(0)
    tastes = np.column_stack([rng.lognormal(-0.5, 1, (600, 2)), rng.choice([-1, 1], 600)])
    attributes, truth = {name: ["a", "b"] for name in "xyz"}, np.kron(tastes, [1, -1])
    study = read_study(simulate(attributes, truth, tasks=12, alternatives=3, rng=rng).table)
    plain, skewed = (posterior(study, 1800, skew).means - truth for skew in (0, 0.8))
    ratios = (skewed**2).sum(axis=0) / (plain**2).sum(axis=0)
    assert (ratios[:4] < 0.95).all()
    assert (ratios[4:] < 1.05).all()


@pytest.mark.slow
def test_both_beat_the_papers_model_where_tastes_vary_unevenly(lopsided):
    table = compare(lopsided[0], ["svm", "covariance-svm", "best"], holdout=4)
    assert (table.hit_rate[1:] > table.hit_rate["svm"] + 0.02).all()
    assert table.rlh.is_monotonic_increasing


def test_the_covariance_svm_solves_its_problem_in_that_metric(study):
    study = study.select(study.task_numbers < 4)
    directions = directions_for(study, "", 2)
    covariance = directions.basis.T @ population_of(study).covariance @ directions.basis
    pairs, owners = comparisons(study)
    rows = pairs @ coded(study) @ directions.basis
    covariance *= np.sum(rows**2) / np.sum(rows @ covariance * rows)  # the mean length stays
    whiten = np.linalg.inv(np.linalg.cholesky(covariance)).T
    w, w0 = cp.Variable((24, directions.count)), cp.Variable((1, directions.count))
    margins = cp.sum(cp.multiply(rows, w[owners]), axis=1)
    penalty = cp.sum_squares(w @ whiten) + 8 * cp.sum_squares((w - np.ones((24, 1)) @ w0) @ whiten)
    best = cp.Problem(cp.Minimize(penalty / 2 + 2 * cp.sum(cp.pos(1 - margins)))).solve(cp.CLARABEL)
    fit = CovarianceSVM(C=2, theta=8).fit(study)
    assert fit.objective == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(fit.coefficients, w.value @ directions.basis.T, atol=2e-3)


@pytest.mark.parametrize("model", [Best(), CovarianceSVM(), AdaptiveSVM()], ids=str)
def test_a_fold_learns_nothing_from_its_left_out_answers(table, study, model):
    table["chosen"] = np.where(table.task == 4, table.alternative == 1, table.chosen).astype(int)
    left_out = study.task_numbers == 3
    first, second = (
        model.refitter(s).without(left_out).fit(model) for s in (study, read_study(table))
    )
    tasks = study.select(left_out)
    np.testing.assert_allclose(first.utilities(tasks), second.utilities(tasks), atol=0.02)


def test_best_gives_the_same_bits_on_any_number_of_threads(study, monkeypatch):
    first = Best().fit(study).coefficients
    monkeypatch.setattr(threads, "cores", lambda: 1)
    np.testing.assert_array_equal(Best().fit(study).coefficients, first)


def test_only_a_clear_lead_in_rlh_is_beyond_chance(lopsided):
    study, tastes = lopsided
    truth = (coded(study) * np.repeat(tastes, 36, axis=0)).sum(axis=1)
    noise = np.random.default_rng(0).normal(size=len(truth))
    true, near, far = (Predictions(study, truth + size * noise) for size in (0, 0.01, 1))
    assert true.rlh_p_value(far) == far.rlh_p_value(true) < 1e-6
    assert true.rlh_p_value(near) > 0.05
