import itertools
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from conjoint_core import InputError, KernelSVM, LinearSVM, compare, read_study, threads
from conjoint_core.simulation import menu_study, paper_study, streaming_study
from conjoint_core.solvers.svm import kernel_sums
from conjoint_core.solvers.svm.kernel_sums import KernelSums, tables_of
from tests.support.definitions import coded, comparisons
from tests.support.studies import from_text

KERNELS = [
    {"sigma": 0.7},
    {"sigma": 4.0},
    {"kernel": "polynomial", "degree": 2},
    {"kernel": "polynomial", "degree": 3},
]


def gram(model, x, y):
    if model.kernel == "gaussian":
        return rbf_kernel(x, y, gamma=1 / (2 * model.sigma**2))
    return polynomial_kernel(x, y, degree=model.degree, gamma=1, coef0=1)


@pytest.fixture
def small():
    """Ragged respondents, with None, a linear attribute and one that is sometimes not shown."""
    table = streaming_study(respondents=6, seed=4).table.astype(object)
    table.loc[table.task == 2, "Catalogue"] = None
    return read_study(table[table.task <= 2 + table.respondent], roles={"Monthly price": "linear"})


@pytest.mark.parametrize("seed", range(30))
def test_sums_equal_the_gram_matrix(seed, monkeypatch):
    monkeypatch.setattr(kernel_sums, "_LOOK_UPS_AT_ONCE", 1e4)
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, rng.choice([3, 7, 120]), rng.integers(1, 14))
    tables = [(x := rng.uniform(size=(size, size))) + x.T for size in sizes]
    sources, targets = (rng.integers(0, sizes, (rng.integers(1, 400), len(sizes))) for _ in "st")
    entries = [t[np.ix_(y, x)] for t, x, y in zip(tables, sources.T, targets.T, strict=True)]
    degree, weights = seed % 4, rng.uniform(size=len(sources))
    matrix = np.sum(entries, axis=0) ** degree if degree else np.prod(entries, axis=0)
    found = KernelSums(tables_of(tables, degree), sources, targets)(weights, threads=2)
    np.testing.assert_allclose(found, matrix @ weights, rtol=1e-12)


@pytest.mark.parametrize(("C", "theta"), [(0.25, 0), (0.25, 3), (50, 3)])
def test_one_comparison_by_hand(C, theta):
    # The levels are √2 apart, so ‖φ(a) − φ(b)‖² = 2 − 2/e at σ = 1, and α = min(C, 1/that).
    study = from_text("id,task,chosen,brand\nx,1,1,a\nx,1,0,b\n")
    square = 2 - 2 / np.e
    alpha = min(C, 1 / square)
    fit = KernelSVM(C=C, theta=theta, sigma=1).fit(study)
    assert fit.objective == pytest.approx(alpha - alpha**2 * square / 2)
    np.testing.assert_allclose(fit.utilities(study), np.array([1, -1]) * alpha * square / 2, 1e-4)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("C", "theta"), [(0.5, 0), (0.05, 1), (30, 100)])
def test_agrees_with_cvxpy_and_the_gap_is_true(small, kernel, C, theta):
    model, (pairs, owners) = KernelSVM(C=C, theta=theta, **kernel), comparisons(small)
    fit, k = model.fit(small), gram(model, coded(small), coded(small))
    rows = np.repeat(small.task_respondents, small.task_sizes)
    coupled = ((rows[:, None] == rows) + theta / 6) * k / (1 + theta)
    hessian = pairs @ coupled @ pairs.T

    # The paper's (9) and (10).
    alpha = cp.Variable(len(owners))
    dual = cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(hessian)) / 2
    best = cp.Problem(cp.Maximize(dual), [alpha >= 0, alpha <= C]).solve(cp.CLARABEL)
    assert fit.objective == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(fit.utilities(small), coupled @ pairs.T @ alpha.value, atol=3e-3)

    ours = -(1 + theta) * fit.own[pairs.argmin(axis=1)]
    assert 0 <= ours.min() <= ours.max() <= C * (1 + 1e-12)
    lower = ours.sum() - ours @ hessian @ ours / 2
    assert (fit.objective - lower) / fit.objective == pytest.approx(fit.duality_gap, abs=1e-11)
    assert fit.duality_gap <= 1e-9


@pytest.mark.parametrize("kernel", [{"kernel": "linear"}, {"kernel": "polynomial", "degree": 1}])
@pytest.mark.parametrize("theta", [0, 16])
def test_a_linear_kernel_is_the_linear_model(small, kernel, theta):
    ours, linear = (
        KernelSVM(C=2, theta=theta, **kernel).fit(small),
        LinearSVM(C=2, theta=theta).fit(small),
    )
    assert ours.objective == pytest.approx(linear.objective, rel=1e-8)
    np.testing.assert_allclose(ours.partworths, linear.partworths, atol=1e-3)
    np.testing.assert_allclose(ours.interactions, 0, atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
def test_average_effects_are_averages_over_every_product(kernel):
    study = read_study(streaming_study(respondents=4).table.assign(weight=lambda t: t.respondent))
    fit, shape = KernelSVM(C=2, theta=4, **kernel).fit(study), (5, 3, 3, 3, 2)
    products = np.array([*itertools.product(*map(range, shape)), [-1] * 5], dtype=np.int32)
    everything = replace(
        study,
        codes=np.tile(products, (4, 1)),
        is_none=np.tile(products[:, 0] < 0, 4),
        task_starts=np.arange(5) * len(products),
        respondent_starts=np.arange(5),
    )
    utilities = fit.utilities(everything).reshape(4, -1)
    utilities -= utilities[:, :-1].mean(axis=1, keepdims=True)
    cube = utilities[:, :-1].reshape(4, *shape)
    effects = [np.moveaxis(cube, a + 1, 1).reshape(4, shape[a], -1).mean(axis=2) for a in range(5)]
    np.testing.assert_allclose(fit.partworths, np.hstack([*effects, utilities[:, -1:]]), atol=1e-9)
    pair = cube.mean(axis=(2, 4, 5)) - effects[0][:, :, None] - effects[2][:, None, :]
    found = fit.interactions.loc[("Monthly price", "$9.99", "Catalogue", "Films"), "effect"]
    assert found == pytest.approx(np.average(pair[:, 1, 0], weights=[1, 2, 3, 4]))


def test_a_linear_attribute_is_reported_by_the_line_that_fits_its_effects():
    amounts = np.array([1, 2, 2, 3, 3, 4, 4, 30])
    rows = "".join(f"x,{k // 2},{1 - k % 2},{amount}\n" for k, amount in enumerate(amounts))
    study = from_text("id,task,chosen,price\n" + rows, roles={"price": "linear"})
    fit = KernelSVM(C=5, sigma=0.2).fit(study)
    slope = np.polyfit(amounts, fit.utilities(study), 1)[0]
    assert fit.by_level().slopes()["price"].item() == pytest.approx(slope)


@pytest.mark.slow
def test_it_finds_real_interactions_and_beats_the_linear_model():
    study = read_study(menu_study(respondents=120, seed=1).table)
    table = compare(study, ["svm", "kernel-svm"])
    assert table.is_worse.tolist() == [True, False]
    assert table.hit_rate.diff().iloc[1] > 0.08
    strongest = KernelSVM(C=32, theta=128, sigma=1).fit(study).interactions.index[:2]
    assert [pair[1::2] for pair in strongest] == [("Steak", "Red wine"), ("Fish", "White wine")]


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    monkeypatch.setattr(kernel_sums, "_LOOK_UPS_AT_ONCE", 1e5)
    study, found = read_study(paper_study(respondents=40).table), []
    for count in (1, 3):
        monkeypatch.setattr(threads, "cores", lambda count=count: count)
        found.append(KernelSVM(C=8, theta=32).fit(study).utilities(study))
    np.testing.assert_array_equal(*found)


def test_too_large_a_study_is_refused_with_advice():
    table = paper_study(respondents=1500, tasks=40).table
    table.loc[:3959, "respondent"], table.loc[:3959, "task"] = 1, np.arange(3960, dtype="i4") // 3
    with pytest.raises(InputError, match=r"would need about [\d,]+ MB.*Use the"):
        KernelSVM().fit(read_study(table))
