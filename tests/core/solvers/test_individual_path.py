"""The individual path's engine, against cvxpy, the linear solver and cases by hand."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from conjoint_core import read_study
from conjoint_core.arrays import starts_of
from conjoint_core.data import limits
from conjoint_core.errors import ConvergenceError
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.progress import Cancelled
from conjoint_core.simulation import camera_study, menu_study, streaming_study
from conjoint_core.solvers.individual_path.path import SIDE_NAMES, solutions_along, trace
from conjoint_core.solvers.individual_path.problem import Problem, Thresholds, certify
from conjoint_core.solvers.individual_path.validation import (
    TIE,
    LeftOut,
    sign_changes,
)
from conjoint_core.solvers.svm.linear_svm import Solver
from conjoint_core.threads import parallel_map

EXACT = 1e-8
FIRST_C = 2.0**-7


def choices(kind, theta, seed=0, people=12):
    """Differences of three attributes with three levels; the first and fourth person have none."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 20, people)
    sizes[[0, 3]] = 0
    size, starts = sizes.sum(), starts_of(sizes)
    chosen, other = np.eye(3)[rng.integers(0, 3, (2, size, 3))].reshape(2, size, 9)
    rows, targets = chosen - other, None
    repeats = np.arange(1, size, 2)
    if kind == "amounts":
        rows = rng.normal(0.3, 1, (size, 5))
    if kind == "duplicates":
        rows[repeats] = rows[repeats - 1]
    if kind == "conflicts":
        rows[repeats] = -rows[repeats - 1]
    if kind == "near duplicates":
        jitter = 10.0 ** rng.integers(-13, -3, (len(repeats), 1))
        rows[repeats] = rows[repeats - 1] + jitter * rng.normal(size=(len(repeats), 9))
    if kind == "identical people":
        rows, starts = np.tile(rows[:14], (people, 1)), 14 * np.arange(people + 1)
    if kind == "targets":
        targets = rng.normal(0.5, 1, size).round(1)
    if kind == "squeezed":  # as by a learned covariance
        rows = rows @ (rng.normal(size=(9, 9)) * np.geomspace(1, 1e-3, 9))
    return Problem(rows, starts, theta, targets)


def ratings(theta, *, implicit, seed=0, people=8, ranks=5, noise=1.0):
    """Ratings of nine profiles, some of them repeated, with an intercept for each person."""
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(people), 12)
    levels = np.eye(3)[rng.integers(0, 3, (len(owners), 2))].reshape(-1, 6)
    features = np.column_stack([levels, np.ones(len(owners))])
    utilities = (features * rng.normal(size=(people, 7))[owners]).sum(axis=1)
    utilities += noise * rng.normal(size=len(owners))
    given = np.searchsorted(np.quantile(utilities, np.arange(1, ranks) / ranks), utilities)
    gaps = given[:, None] - np.arange(ranks - 1)
    cases, indices = np.nonzero(implicit | (gaps == 0) | (gaps == 1))
    signs = np.where(given[cases] > indices, 1.0, -1.0)
    return Problem(
        signs[:, None] * features[cases],
        starts_of(np.bincount(owners[cases])),
        theta,
        counts=rng.integers(1, 3, len(owners))[cases].astype(float),
        thresholds=Thresholds(indices, signs, ranks - 1, must_rise=not implicit),
    )


def by_cvxpy(problem, C):
    w, w0 = (
        cp.Variable((problem.n_people, problem.rows.shape[1])),
        cp.Variable(len(problem.rows.T)),
    )
    margins, constraints = cp.sum(cp.multiply(problem.rows, w[problem.owners]), axis=1), []
    if problem.thresholds:
        b = cp.Variable(problem.thresholds.size)
        margins -= cp.multiply(problem.thresholds.signs, b[problem.thresholds.indices])
        constraints = [cp.diff(b) >= 0]
    scatter = sum(cp.sum_squares(w[person] - w0) for person in range(problem.n_people))
    loss = problem.counts_or_ones @ cp.pos(problem.targets_or_ones - margins)
    objective = (cp.sum_squares(w) + problem.theta * scatter) / 2 + C * loss
    return cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL), w.value


def assert_exact(path, most=60):
    """At and between breakpoints, the solution is optimal and the stored lines pass through it."""
    Cs = np.concatenate([path.Cs[path.Cs > 0], (path.Cs[1:] + path.Cs[:-1]) / 2])
    for C in Cs[:: len(Cs) // most + 1]:
        solution = path.at(C)
        assert solution.duality_gap <= EXACT
        means = [np.interp(C, path.Cs, line) for line in path.means.T]
        assert means == pytest.approx(solution.coefficients.mean(axis=0), abs=1e-4)


def test_a_case_by_hand():
    # With θ = 1, w₁ = (3α₁ + 2α₂)/4 and w₂ = (α₁ + 6α₂)/4. Both α are C until 2·w₂ = 1 at
    # C = 2/7. Then w₂ = 1/2 and w₁ = 2C/3 + 1/6, which reaches its margin at C = 5/4.
    path = trace(Problem(np.array([[1.0], [2.0]]), np.arange(3), theta=1.0), 4.0)
    assert path.breakpoints == pytest.approx([2 / 7, 5 / 4])
    assert [path.at(C).coefficients[0, 0] for C in path.Cs[1:]] == pytest.approx([5 / 14, 1, 1])
    assert path.means[:, 0] == pytest.approx([0, 3 / 7, 3 / 4, 3 / 4])
    assert path.at(1.0).coefficients[:, 0] == pytest.approx([5 / 6, 1 / 2])
    assert path.at(1.0).counts == (1, 1, 0)
    assert path.events.rows.tolist() == [1, 0]
    assert [SIDE_NAMES[side] for side in path.events.sides] == ["on", "on"]


KINDS = "amounts,levels,duplicates,conflicts,near duplicates,identical people,targets,squeezed"


@pytest.mark.parametrize("theta", [0.0, 0.5, 8.0, 256.0])
@pytest.mark.parametrize("kind", KINDS.split(","))
def test_choices_are_exact(kind, theta):
    problem = choices(kind, theta)
    path = trace(problem, 128.0)
    assert_exact(path)
    objective, coefficients = by_cvxpy(problem, 3.0)
    assert path.at(3.0).objective == pytest.approx(objective, rel=1e-6)
    assert path.at(3.0).coefficients == pytest.approx(coefficients, abs=2e-3)


@pytest.mark.parametrize("theta", [0.0, 1.0, 64.0])
@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize(("ranks", "noise"), [(3, 0.0), (5, 1.0), (12, 5.0)])
def test_ratings_are_exact(theta, implicit, ranks, noise):
    problem = ratings(theta, implicit=implicit, ranks=ranks, noise=noise)
    path = trace(problem, 128.0, first_C=FIRST_C)
    assert_exact(path)
    for C in (FIRST_C, 3.0):
        assert path.at(C).objective == pytest.approx(by_cvxpy(problem, C)[0], rel=1e-6)


@pytest.mark.parametrize("simulated", [camera_study, streaming_study, menu_study])
def test_studies_agree_with_the_linear_solver(simulated):
    study = read_study(simulated(respondents=80).table)
    pairs = Pairs(study, coding_of(study))
    path = trace(Problem(pairs[:], pairs.respondent_starts, 8.0), 128.0)
    assert_exact(path, most=20)
    for C in (0.01, 1.0, 128.0):
        solved = Solver(pairs[:], pairs.respondent_starts).solve(C, 8.0)
        assert path.at(C).objective == pytest.approx(solved.objective, rel=1e-9)
        assert path.at(C).coefficients == pytest.approx(solved.partworths, abs=1e-4)


def test_no_rows_and_rows_of_zeros():
    nothing = trace(Problem(np.empty((0, 3)), np.zeros(3, dtype=int), 8.0), 1.0)
    assert not nothing.at(0.5).coefficients.any()
    zeros = trace(Problem(np.zeros((4, 3)), np.array([0, 1, 4]), 8.0), 1.0)
    assert (zeros.at(0.5).objective, len(zeros.breakpoints)) == (2.0, 0)


def test_the_certificate_refuses_a_wrong_answer():
    problem = choices("levels", 0.0)
    multipliers = trace(problem, 1.0).at(1.0).multipliers
    assert certify(problem, 1.0, multipliers, np.zeros(9), np.empty(0)).duality_gap <= EXACT
    with pytest.raises(ConvergenceError, match="could not be proved"):
        certify(problem, 1.0, 0.99 * multipliers, np.zeros(9), np.empty(0))


def test_weights_change_only_the_means():
    problem, weights = choices("levels", 2.0), np.arange(12.0)
    path = trace(problem, 8.0, weights=weights)
    middle = len(path.Cs) // 2
    coefficients = trace(problem, 8.0).at(path.Cs[middle]).coefficients
    assert path.means[middle] == pytest.approx(np.average(coefficients, axis=0, weights=weights))


def test_counts_on_the_way_are_those_of_the_solutions():
    problem, Cs = ratings(2.0, implicit=True), np.geomspace(FIRST_C, 128.0, 20)
    counts = []
    path = trace(
        problem, 128.0, first_C=FIRST_C, stops=Cs, visit=lambda w, _: counts.append(w.counts())
    )
    assert counts == [path.at(C).counts for C in Cs]


@pytest.mark.parametrize("implicit", [False, True])
def test_many_ratings_tied_on_the_margin_stay_exact(implicit):
    path = trace(ratings(4.0, implicit=implicit, people=150, ranks=7), 128.0, first_C=FIRST_C)
    assert path.at(128.0).counts.on > 1.2 * 150 * 5  # a person has five independent rows at most
    assert_exact(path)


def test_a_thinned_path_is_still_exact(monkeypatch):
    problem = choices("amounts", 2.0, people=100)
    whole = trace(problem, 64.0)
    monkeypatch.setattr(limits, "PATH_MEGABYTES", 0.02)
    thinned = trace(problem, 64.0)
    assert thinned.is_thinned
    assert 8 * thinned.means.size < 20_000 < 8 * whole.means.size
    assert np.array_equal(thinned.breakpoints, whole.breakpoints)
    assert np.array_equal(thinned.means, whole.means[np.isin(whole.Cs, thinned.Cs)])
    assert thinned.at(1.234).objective == whole.at(1.234).objective


def test_left_out_rows_follow_the_stored_path():
    problem, unseen = choices("levels", 4.0), choices("levels", 4.0, seed=1)
    path, Cs = trace(problem, 32.0), np.geomspace(0.003, 32.0, 40)
    expected = np.array([unseen.scores(path.at(C).coefficients) for C in Cs])
    offsets = np.random.default_rng(0).normal(0, 0.1, len(unseen.rows))
    changes = sign_changes(problem, LeftOut(unseen.rows, unseen.starts, offsets), 32.0)
    assert len(changes.Cs) > 20
    for C, scores in zip(Cs, expected, strict=True):
        flips = np.bincount(changes.rows[changes.Cs < C], minlength=len(scores))
        assert np.array_equal(changes.is_positive_at_first ^ (flips % 2), scores + offsets > TIE)


def test_threads_give_the_same_answers_and_progress_can_cancel():
    problem, Cs = choices("amounts", 1.0, people=300), np.array([0.1, 10.0])

    def objectives(theta):
        return [each.objective for each in solutions_along(replace(problem, theta=theta), Cs)]

    assert parallel_map(objectives, [1.0, 8.0], 2) == [objectives(1.0), objectives(8.0)]

    def cancel(done):
        if done > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        trace(problem, 128.0, progress=cancel)
