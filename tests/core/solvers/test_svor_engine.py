import cvxpy as cp
import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.svm import SVC

from conjoint_core.data import limits
from conjoint_core.progress import Cancelled
from conjoint_core.solvers.svor import walk, watch
from conjoint_core.solvers.svor.crossings import crossings, predict
from conjoint_core.solvers.svor.path import trace
from conjoint_core.solvers.svor.problem import blocked_kernel, certify, plain_kernel, samples_of
from tests.support.definitions import extreme_thresholds

FIRST, LAST = 2.0**-7, 2.0**7


def line(x, ranks):
    points = np.arange(len(x))
    kernel = plain_kernel(np.array(x, dtype=float)[:, None], linear=True)
    return trace(
        kernel,
        samples_of(points, np.array(ranks) - 1, 1.0, implicit=False),
        FIRST,
        LAST,
        effects=lambda: kernel.rows,
    )


def problem(seed, most=60):
    """The Gram matrix, the engine's kernel, and ranks with the ties and gaps of real ratings."""
    rng = np.random.default_rng(seed)
    n, columns, ranks = rng.integers(4, most), rng.integers(1, 6), rng.integers(2, 7)
    x = rng.normal(size=(n, columns))
    if (shape := seed % 5) == 1:
        x = rng.integers(0, 2, (n, columns)).astype(float)
    elif shape == 2:
        x = x[rng.integers(0, max(n // 6, 2), n)]
    elif shape == 3:
        x = x[rng.integers(0, n // 2, n)] + 10.0 ** rng.integers(-13, -3) * rng.normal(size=x.shape)
    scores = x @ rng.normal(size=columns) + rng.choice([1e-9, 0.5, 5]) * rng.normal(size=n)
    cuts = np.linspace(0, 1, ranks + 1)[1:-1] if seed % 2 else np.sort(rng.uniform(size=ranks - 1))
    y = np.unique(np.searchsorted(np.quantile(scores, cuts), scores), return_inverse=True)[1]
    if (kind := seed // 5 % 6) < 2:
        return x @ x.T, plain_kernel(x, linear=True), y
    gram = rbf_kernel(x, gamma=rng.choice([0.05, 0.5, 5])) if kind == 2 else x @ x.T + 1
    gram = polynomial_kernel(x, degree=2, gamma=1) if kind == 3 else gram
    if kind < 4:
        return gram, plain_kernel(gram, linear=False), y
    owners = np.sort(rng.integers(0, rng.choice([4, n // 4]), n))
    whole = gram * (0.2 + 0.3 * (owners[:, None] == owners))
    return whole, blocked_kernel(gram, np.arange(n), owners, 0.2, 0.3), y


def samples_for(y, seed):
    return samples_of(np.arange(len(y)), y, 1.0, implicit=seed % 3 == 0)


def check(seed, most=60):
    gram, kernel, y = problem(seed, most)
    samples, rng = samples_for(y, seed), np.random.default_rng(seed)
    path = trace(kernel, samples, FIRST, LAST)
    assert (np.diff(path.Cs) > 0).all()
    for C in [*rng.choice(path.Cs, 6), *2 ** rng.uniform(-7, 7, 6)]:
        found = path.at(C)
        signed, bounds = found.alpha * samples.signs, C * samples.costs
        scores = gram[:, samples.points] @ signed
        square = signed @ scores[samples.points]
        margins = samples.signs * (scores[samples.points] - found.thresholds[samples.thresholds])
        primal = square / 2 + bounds @ np.maximum(1 - margins, 0)
        assert abs(primal - found.alpha.sum() + square / 2) <= 1e-6 * primal + 1e-8 * bounds.sum()
        assert min(found.alpha.min(), (bounds - found.alpha).min(), *found.mu) >= -1e-9 * C
        flows = np.cumsum(np.bincount(samples.thresholds, signed))
        np.testing.assert_allclose(-flows, [*found.mu, 0], atol=1e-8 * C)
        middle = extreme_thresholds(samples, scores).mean(axis=0)
        np.testing.assert_allclose(found.thresholds, middle, atol=2e-6)


@pytest.mark.parametrize("seed", range(120))
def test_every_point_of_the_path_is_optimal_with_midpoint_thresholds(seed):
    check(seed)


@pytest.mark.parametrize("seed", [*range(10), *range(25, 40), *range(55, 60)])
def test_the_same_when_only_some_samples_are_watched(seed):
    check(seed, most=12 * watch._FEWEST)


@pytest.mark.parametrize(
    ("x", "ranks", "w", "thresholds", "breakpoints"),
    [
        ([0, 1], [1, 2], lambda C: min(C, 2), lambda C, w: [w / 2], [2]),
        (
            [0, 1, 2],
            [1, 2, 2],
            lambda C: min(C, 2),
            lambda C, w: [1.5 * C - 1 if C < 1 else w / 2],
            [2],
        ),
        ([0, 0, 1, 1], [1, 2, 1, 2], lambda C: 0, lambda C, w: [0], []),
        (
            [0, 0, 5, 1, 1],
            [1, 1, 2, 3, 3],
            lambda C: min(2 * C, 0.4),
            lambda C, w: [2.5 * w] * 2,
            [0.2],
        ),
    ],
)
def test_exact_cases(x, ranks, w, thresholds, breakpoints):
    path = line(x, ranks)
    for C in (FIRST, 0.1, 0.3, 0.7, 1.5, 3, LAST):
        found = path.at(C)
        assert found.coefficients @ x == pytest.approx(w(C), abs=1e-11)
        np.testing.assert_allclose(found.thresholds, thresholds(C, w(C)), atol=1e-11)
    np.testing.assert_allclose(path.Cs[path.is_breakpoint], breakpoints)


def test_thresholds_that_untie():
    x = np.array([0, 0, 1, 2, 2.0])
    path = line(x, [1, 1, 2, 3, 3])
    np.testing.assert_allclose(path.Cs[path.is_breakpoint], [0.25, 0.5, 1])
    np.testing.assert_allclose(path.projections()[path.is_breakpoint, 0], [1, 1, 2])
    assert path.at(0.2).mu == pytest.approx([0.2])
    assert path.at(0.6).mu == pytest.approx([0])
    np.testing.assert_allclose(path.at(9).thresholds, [1, 3])


@pytest.mark.parametrize("seed", range(0, 50, 2))
def test_the_objective_matches_cvxpy(seed):
    gram, kernel, y = problem(seed, 30)
    path = trace(kernel, samples_for(y, seed), FIRST, LAST)
    squares, axes = np.linalg.eigh(gram)
    x = axes * np.sqrt(np.maximum(squares, 0))
    w, b, C = cp.Variable(len(y)), cp.Variable(y.max()), 2.0 ** (seed % 11 - 5)
    loss = 0
    for j in range(y.max()):
        lower, upper = (y <= j, y > j) if seed % 3 == 0 else (y == j, y == j + 1)
        loss += cp.sum(cp.pos(1 + x[lower] @ w - b[j])) + cp.sum(cp.pos(1 - x[upper] @ w + b[j]))
    ordered = [cp.diff(b) >= 0] if y.max() > 1 else []
    best = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss), ordered).solve(cp.CLARABEL)
    assert path.at(C).objective == pytest.approx(best, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("C", [0.01, 0.3, 4])
def test_two_ranks_match_libsvm(C):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 3))
    y, gram = (x[:, 0] * x[:, 1] + rng.normal(size=80) > 0).astype(int), rbf_kernel(x)
    found = trace(plain_kernel(gram, linear=False), samples_for(y, 1), FIRST, LAST).at(C)
    expected = SVC(C=C, kernel="precomputed", tol=1e-9).fit(gram, y).decision_function(gram)
    np.testing.assert_allclose(found.scores - found.thresholds, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(50))
def test_crossings_give_the_predictions_of_the_path(seed):
    _, kernel, y = problem(seed, 900 if seed < 10 else 60)
    seen = np.union1d(np.flatnonzero(np.arange(len(y)) % 3), np.unique(y, return_index=True)[1])
    samples, points = samples_of(seen, y[seen], 1.0, implicit=seed % 2 == 0), np.arange(len(y))
    path, found = (
        trace(kernel, samples, FIRST, LAST),
        crossings(kernel, samples, FIRST, LAST, points),
    )
    for C in 2 ** np.random.default_rng(seed).uniform(-7, 7, 8):
        ways = np.bincount(found.points, (found.after - found.before) * (found.Cs < C), len(y))
        solution = path.at(C)
        np.testing.assert_array_equal(
            found.first + ways, predict(solution.scores, solution.thresholds)
        )


def test_the_certificate_rejects_a_wrong_answer():
    _, kernel, y = problem(1)
    samples = samples_for(y, 1)
    found = trace(kernel, samples, FIRST, LAST).at(1.0)
    z = np.append(found.alpha, found.mu)
    assert certify(kernel, samples, 1.0, z, found.thresholds).error < 1e-9
    assert certify(kernel, samples, 1.0, 0.9 * z, found.thresholds).error > 1e-3
    assert certify(kernel, samples, 1.0, z, found.thresholds + 3).error > 1e-3
    assert certify(kernel, samples, 1.0, np.roll(z, 1), found.thresholds).error > 1e-3


def test_a_path_can_be_cancelled():
    _, kernel, y = problem(0, 3000)

    def cancel(done):
        if done > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        trace(kernel, samples_for(y, 0), FIRST, LAST, cancel)


@pytest.mark.parametrize("seed", range(0, 60, 4))
def test_a_path_short_of_memory_gives_the_same_solutions(seed, monkeypatch):
    gram, kernel, y = problem(seed, 400)
    monkeypatch.setattr(walk, "_MOST_PIECES", 10)
    whole = trace(kernel, samples_for(y, seed), FIRST, LAST, effects=lambda: gram)
    monkeypatch.setattr(limits, "PATH_MEGABYTES", 0)
    thin = trace(kernel, samples_for(y, seed), FIRST, LAST, effects=lambda: gram)
    assert np.count_nonzero(np.diff(thin.basic.indptr)) <= 12 + len(thin.Cs) / 64
    np.testing.assert_allclose(thin.projections(), whole.projections(), atol=1e-9)
    rng = np.random.default_rng(seed)
    for C in [FIRST, *rng.choice(thin.Cs, 3), *2 ** rng.uniform(-7, 7, 3), LAST]:
        np.testing.assert_allclose(thin.at(C).scores, whole.at(C).scores, atol=2e-6)
        np.testing.assert_allclose(thin.at(C).thresholds, whole.at(C).thresholds, atol=2e-6)
