"""The models that the paper compares with its own, apart from hierarchical Bayes."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import sqrtm

from conjoint_core import ChapelleSVM, LinearSVM, LogHet, PooledLogit, TwoStepSVM, read_study
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.simulation import simulate, streaming_study
from conjoint_core.solvers.logit.multinomial import RIDGE
from conjoint_core.solvers.svm import squared_hinge
from tests.support.definitions import coded, comparisons
from tests.support.studies import from_text

OPPOSITE = "id,task,chosen,brand\nx,1,1,a\nx,1,0,b\ny,1,0,a\ny,1,1,b\n"


@pytest.fixture
def small():
    table = streaming_study(respondents=7, seed=2).table
    return read_study(table[table.task <= 4 + table.respondent], roles={"Monthly price": "linear"})


def test_two_step_by_hand():
    # The separate SVMs give a ½, ½ and −½, so the mean is ⅙.
    fit = TwoStepSVM(C=9, gamma=0.25).fit(from_text(OPPOSITE + "z,1,1,a\nz,1,0,b\n"))
    np.testing.assert_allclose(fit.partworths["brand: a"], [0.25, 0, 0.25], atol=1e-12)


def test_two_step_blends_the_separate_svms_that_cvxpy_finds(small):
    own = LinearSVM(C=0.5, theta=0).reference_fit(small).coefficients
    found = TwoStepSVM(C=0.5, gamma=0.3).fit(small).coefficients
    np.testing.assert_allclose(found, 0.3 * own + 0.7 * own.mean(axis=0), atol=1e-3)


def test_chapelle_by_hand():
    # With w = (t, −t): 2t² + 3(1 − 2t)² + (1 + 2t)² is least at t = 2/9, where it is 28/9.
    fit = ChapelleSVM(C=3, C_hat=1).fit(from_text(OPPOSITE))
    np.testing.assert_allclose(fit.partworths["brand: a"], [2 / 9, -2 / 9])
    assert fit.objective == pytest.approx(56 / 9)


@pytest.mark.parametrize(("C", "C_hat"), [(1, 0), (0.1, 30), (4, 4), (2000, 1), (3000, 3000)])
def test_chapelle_agrees_with_cvxpy_and_the_gap_is_true(small, C, C_hat, monkeypatch):
    monkeypatch.setattr(squared_hinge, "_PEOPLE_AT_ONCE", 3)
    monkeypatch.setattr(squared_hinge, "_ENTRIES_AT_ONCE", 200)
    (pairs, owners), counts = comparisons(small), small.task_counts[:, None]
    d, fit = pairs @ coded(small), ChapelleSVM(C=C, C_hat=C_hat).fit(small)
    prices = np.where(owners == np.arange(7)[:, None], C / counts, C_hat / (counts.sum() - counts))
    w = cp.Variable(fit.coefficients.shape)
    loss = cp.sum(cp.multiply(prices, cp.square(cp.pos(1 - w @ d.T))))
    best = cp.Problem(cp.Minimize(cp.sum_squares(w) + loss)).solve(cp.CLARABEL)
    assert fit.objective == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(fit.coefficients, w.value, atol=2e-3)

    slack = np.maximum(1 - fit.coefficients @ d.T, 0)
    dual = np.sum(prices * (2 * slack - slack**2)) - np.sum((prices * slack @ d) ** 2)
    assert (fit.objective - dual) / fit.objective == pytest.approx(fit.duality_gap, abs=1e-12)
    assert fit.duality_gap <= 1e-9


def test_log_het_by_hand():
    # With w = ±(t, −t), the objective is 4t² + (2/γ)·ln(1 + exp(−2t)). Its slope is zero where
    # γ = 1/(2t·(1 + exp(2t))), which for t = ½ is 1/(1 + e).
    fit = LogHet(gamma=1 / (1 + np.e)).fit(from_text(OPPOSITE))
    np.testing.assert_allclose(fit.partworths["brand: a"], [0.5, -0.5], atol=1e-5)


@pytest.mark.parametrize("gamma", [1 / 256, 1 / 8, 20])
def test_log_het_agrees_with_cvxpy_and_with_the_formula(small, gamma):
    x, fit = coded(small), LogHet(gamma=gamma).fit(small)
    w, w0 = cp.Variable(fit.coefficients.shape), cp.Variable((1, x.shape[1]))
    rows = np.repeat(small.task_respondents, small.task_sizes)
    scores = cp.reshape(cp.sum(cp.multiply(x, w[rows]), axis=1), (small.n_tasks, 4), order="C")
    loss = cp.sum(cp.log_sum_exp(scores, axis=1) - scores[np.arange(small.n_tasks), small.chosen])
    penalty = cp.square(cp.normNuc(w - np.ones((7, 1)) @ w0))
    problem = cp.Problem(cp.Minimize(penalty + (loss + RIDGE * cp.sum_squares(w0) / 2) / gamma))
    assert fit.objective == pytest.approx(problem.solve(cp.CLARABEL), rel=1e-5)
    np.testing.assert_allclose(fit.coefficients, w.value, atol=2e-2)
    assert fit.duality_gap <= 1e-6

    # The paper's (5), with its D.
    z = fit.coefficients - (mean := fit.coefficients.mean(axis=0))
    root = sqrtm(z.T @ z + 1e-14 * np.eye(len(mean))).real
    spread = np.trace(z @ np.linalg.solve(root / root.trace(), z.T))
    loss = -small.n_tasks * np.log(Predictions(small, fit.utilities(small)).rlh())
    assert fit.objective == pytest.approx(spread + (loss + RIDGE * mean @ mean / 2) / gamma, 1e-5)


def test_standard_errors_by_hand():
    # a wins 3 of 4, so ln 3 has the variance 1/(4·¾·¼), and each centred level half its error.
    # The two people's residuals sum to ½ and −½, so the sandwich is 2·½/(¾)².
    rows = "".join(f"{t // 2},{t},{int(t < 3)},a\n{t // 2},{t},{int(t == 3)},b\n" for t in range(4))
    found = PooledLogit().fit(from_text("id,task,chosen,brand\n" + rows)).standard_errors
    expected = [np.log(3) / 2, np.sqrt(4 / 3) / 2, 4 / 3 / 2]
    np.testing.assert_allclose(found.loc[("brand", "a")], expected, rtol=1e-3)


def test_clustered_errors_match_the_spread_over_samples():
    rng, found = np.random.default_rng(0), []
    for _ in range(60):
        tastes = rng.normal([0.5, 0, -0.5], 1.5, (40, 3))
        table = simulate({"size": ["a", "b", "c"]}, tastes, tasks=10, alternatives=2, rng=rng).table
        found.append(PooledLogit().fit(read_study(table)).standard_errors)
    estimates, classical, clustered = np.transpose(found)
    assert clustered.mean() == pytest.approx(estimates.std(axis=1).mean(), rel=0.15)
    assert classical.mean() < 0.7 * clustered.mean()


def test_levels_that_the_answers_cannot_pin_down_have_no_standard_error(table):
    table["Twin"] = table["Offline viewing"].replace({"No": "Off", "Yes": "On"})
    errors = PooledLogit().fit(read_study(table)).standard_errors
    assert errors.loc[["Twin", "Offline viewing"], "standard_error"].isna().all()
    assert errors.loc["Monthly price", "standard_error"].between(0.05, 0.5).all()
