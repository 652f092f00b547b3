import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from conjoint_core.arrays import starts_of
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Cancelled
from conjoint_core.solvers.svm import batches, linear_svm, newton
from conjoint_core.solvers.svm.linear_svm import Solver
from conjoint_core.solvers.svm.reference import solve_with_cvxpy


def problem(seed, people=None):
    """Ragged respondents, with the duplicate, opposite, zero and dependent rows of real data."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, rng.choice([4, 15, 50]), people or rng.integers(1, 12))
    sizes[0] += 3
    columns = rng.integers(1, 14)
    d = rng.integers(-1, 2, (sizes.sum(), columns)).astype(float)
    if seed % 2:
        d[:, 0] = rng.normal(size=len(d))
    taste = rng.normal(size=columns)
    d *= np.where(d @ taste + rng.choice([0, 1, 5]) * rng.normal(size=len(d)) < 0, -1, 1)[:, None]
    d[1], d[2] = d[0] * rng.choice([1, -1, 1 + 1e-7]), 0
    return d, starts_of(sizes)


def primal(d, starts, C, theta, w):
    margins = (d * np.repeat(w, np.diff(starts), axis=0)).sum(axis=1)
    penalty = (w**2).sum() + theta * ((w - w.mean(axis=0)) ** 2).sum()
    return penalty / 2 + C * np.maximum(0, 1 - margins).sum()


def dual(d, starts, theta, alpha):
    """The paper's (7), from the full Hessian."""
    people = len(starts) - 1
    owners = np.repeat(np.arange(people), np.diff(starts))
    hessian = ((owners[:, None] == owners) + theta / people) * (d @ d.T) / (1 + theta)
    return alpha.sum() - alpha @ hessian @ alpha / 2


@pytest.mark.parametrize(
    ("C", "theta", "w", "objective"),
    [
        # Two people who disagree, so w₀ = 0 and each minimises (1+θ)w²/2 + C·(1 − w).
        (0.5, 0, 0.5, 0.75),
        (0.5, 1, 0.25, 0.875),
        (2, 3, 0.5, 3.0),
        (10, 3, 1.0, 4.0),
    ],
)
def test_opposite_tastes_by_hand(C, theta, w, objective):
    found = Solver(np.array([[1.0], [-1.0]]), np.array([0, 1, 2])).solve(C, theta)
    np.testing.assert_allclose(found.partworths, [[w], [-w]])
    assert found.objective == pytest.approx(objective)


def test_someone_without_answers_borrows_by_hand():
    # w₁ = 1 on the margin; w₂ minimises w₂² + θ(1 − w₂)²/2, so it is θ/(2 + θ).
    found = Solver(np.array([[1.0]]), np.array([0, 1, 1])).solve(100, 2)
    np.testing.assert_allclose(found.partworths, [[1], [0.5]], rtol=1e-5)
    assert found.objective == pytest.approx(0.75)


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_cvxpy(seed):
    d, starts = problem(seed)
    C, theta = 2.0 ** np.random.default_rng(seed).integers(-7, 8, 2) * [1, seed % 5 > 0]
    found = Solver(d, starts).solve(C, theta)
    w, objective = solve_with_cvxpy(d, starts, C, theta, tol_gap_rel=1e-10, tol_gap_abs=1e-10)
    assert found.objective == pytest.approx(objective, rel=1e-6)
    np.testing.assert_allclose(found.partworths, w, atol=2e-3)


def test_agrees_with_liblinear():
    d, starts = problem(4, people=20)
    C, theta = 0.5, 4.0
    own = sparse.block_diag(np.split(d, starts[1:-1]))
    rows = np.hstack([d * np.sqrt(theta / 20), own.toarray()]) / np.sqrt(1 + theta)
    y = np.resize([1, -1], len(d))
    svc = LinearSVC(loss="hinge", fit_intercept=False, C=C, tol=1e-9, max_iter=10**6)
    w = svc.fit(rows * y[:, None], y).coef_[0]
    objective = w @ w / 2 + C * np.maximum(0, 1 - rows @ w).sum()
    assert Solver(d, starts).solve(C, theta).objective == pytest.approx(objective, rel=1e-7)


@pytest.mark.parametrize("seed", range(60))
def test_certificate_holds_along_a_random_walk_of_warm_starts(seed):
    d, starts = problem(seed)
    solver, rng = Solver(d, starts), np.random.default_rng(seed)
    for _ in range(6):
        C, theta = 2.0 ** rng.uniform(-10, 12, 2) * [1, rng.random() > 0.15]
        found = solver.solve(C, theta)
        alpha = C * solver.multipliers()
        assert ((alpha >= 0) & (alpha <= C)).all()
        upper = primal(d, starts, C, theta, found.partworths)
        assert found.objective == pytest.approx(upper, rel=1e-9)
        gap = (upper - dual(d, starts, theta, alpha)) / upper
        assert gap <= 1e-6
        assert found.duality_gap == pytest.approx(gap, abs=1e-8)


@pytest.mark.parametrize("C", [1e-9, 1e-3, 1, 2**20])
@pytest.mark.parametrize("theta", [0, 1e-300, 1e-9, 1e6, 1e12, 1e300])
def test_extreme_settings_are_certified(C, theta):
    d, starts = problem(6, people=15)
    found = Solver(d, starts).solve(C, theta)
    assert found.duality_gap <= 1e-6
    assert primal(d, starts, C, min(theta, 1e12), found.partworths) == pytest.approx(
        found.objective, rel=1e-5
    )


def test_huge_theta_is_the_pooled_svm():
    d, starts = problem(8, people=10)
    pooled = Solver(d, np.array([0, len(d)])).solve(0.1, 0)
    found = Solver(d, starts).solve(1, 1e15)
    np.testing.assert_allclose(found.partworths, np.tile(pooled.partworths, (10, 1)), atol=5e-3)


def test_identical_alternatives_move_nothing():
    found = Solver(np.zeros((6, 3)), np.array([0, 2, 6])).solve(2, 1)
    assert not found.partworths.any()
    assert found.objective == pytest.approx(12)


def test_leaving_rows_out_equals_removing_them_and_spares_the_original():
    d, starts = problem(11, people=9)
    out = np.random.default_rng(0).random(len(d)) < 0.3
    solver = Solver(d, starts)
    whole = solver.solve(4, 2)
    masked = solver.without(out).solve(4, 2)
    removed = Solver(d[~out], starts_of(~out)[starts]).solve(4, 2)
    np.testing.assert_allclose(masked.partworths, removed.partworths, atol=1e-5)
    again = solver.solve(4, 2)
    assert again.objective == pytest.approx(whole.objective, rel=1e-11)
    assert again.passes <= 2


def test_threads_change_no_bit_and_streaming_no_answer(monkeypatch):
    d, starts = problem(2, people=900)
    whole = Solver(d, starts).solve(2, 8)
    monkeypatch.setattr(batches, "BATCH_BYTES", 50_000)
    assert len(batches.split(d, starts)) > 4
    one, three = (Solver(d, starts).solve(2, 8, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one.partworths, three.partworths)
    assert one.objective == three.objective
    monkeypatch.setattr(batches, "KEPT_BYTES", 100_000)
    streamed = Solver(d, starts).solve(2, 8)
    np.testing.assert_allclose(streamed.partworths, whole.partworths, atol=1e-5)


def test_an_unproved_answer_is_never_returned(monkeypatch):
    monkeypatch.setattr(newton, "_MOST_EVALUATIONS", 0)
    monkeypatch.setattr(linear_svm, "_ATTEMPTS", 1)
    with pytest.raises(ConvergenceError, match="could not be proved optimal"):
        Solver(*problem(3, people=10)).solve(1, 100)


def test_progress_can_cancel():
    def stop(_done):
        raise Cancelled

    with pytest.raises(Cancelled):
        Solver(*problem(3)).solve(1, 1, progress=stop)


def test_leftovers_in_fresh_memory_change_nothing(monkeypatch):
    d, starts = problem(5, people=12)
    clean = Solver(d, starts).solve(2, 8)
    rng = np.random.default_rng(0)

    def dirty(*shape, zeroed=False):
        return np.zeros(shape) if zeroed else rng.choice([np.nan, np.inf, 1e300], shape)

    monkeypatch.setattr(batches, "aligned", dirty)
    np.testing.assert_array_equal(Solver(d, starts).solve(2, 8).partworths, clean.partworths)
