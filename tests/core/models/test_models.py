import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from conjoint_core import InputError, LinearSVM, PooledLogit, read_study
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.simulation import paper_study, simulate
from tests.support.studies import from_text


def test_coding_by_hand():
    study = from_text(
        "id,task,chosen,brand,price\n1,1,1,a,10\n1,1,0,b,30\n1,1,0,,\n", roles={"price": "linear"}
    )
    # Columns: brand a, brand b, standardised price, None.
    np.testing.assert_allclose(
        Pairs(study, coding_of(study))[:], [[1, -1, -2, 0], [0.5, -0.5, -1, -1]]
    )


def test_public_result_by_hand():
    # One difference d = (1, −1); the margin needs w·d = 1, so w = (½, −½).
    fit = LinearSVM(C=10, theta=3).fit(from_text("id,task,chosen,brand\nx,1,1,a\nx,1,0,b\n"))
    assert fit.partworths.loc["x"].to_dict() == pytest.approx({"brand: a": 0.5, "brand: b": -0.5})
    assert fit.objective == pytest.approx(0.25)
    assert fit.duality_gap <= 1e-6


@pytest.mark.parametrize("theta", [0, 0.25, 64])
def test_agrees_with_the_reference(table, theta):
    study, model = read_study(table, roles={"Monthly price": "linear"}), LinearSVM(C=2, theta=theta)
    ours, reference = model.fit(study), model.reference_fit(study)
    assert ours.objective == pytest.approx(reference.objective, rel=1e-6)
    np.testing.assert_allclose(ours.partworths, reference.partworths, atol=1e-3)


def test_partworths_add_up_to_the_utilities(table):
    study = read_study(table, roles={"Monthly price": "linear"})
    fit = LinearSVM().fit(study)
    own = fit.partworths.iloc[0]
    for row, utility in zip(table[:8].to_dict("records"), fit.utilities(study), strict=False):
        expected = own["None"]
        if not row["none"]:
            ends = own[["Monthly price: $6.99", "Monthly price: $19.99"]]
            expected = np.interp(float(row["Monthly price"][1:]), [6.99, 19.99], ends)
            expected += sum(own[f"{a.name}: {row[a.name]}"] for a in study.attributes[1:])
        assert utility == pytest.approx(expected, abs=1e-6)


def test_currency_level_order_and_row_order_do_not_matter(table):
    roles = {"Monthly price": "linear"}
    first = LinearSVM().fit(read_study(table, roles=roles))
    table["Monthly price"] = [p and 150 * float(p[1:]) for p in table["Monthly price"]]
    table = table.replace({"No adverts": "Ad-free"}).drop(columns="alternative")
    second = LinearSVM().fit(read_study(table.sample(frac=1, random_state=1), roles=roles))
    assert second.objective == pytest.approx(first.objective, rel=1e-10)
    np.testing.assert_allclose(
        second.partworths["Advertising: Ad-free"],
        first.partworths["Advertising: No adverts"],
        atol=1e-5,
    )


def test_partworths_are_centred_even_in_a_rough_fit(study):
    prices = LinearSVM(C=4, theta=32, tol=1e-3).fit(study).partworths.filter(like="price")
    np.testing.assert_allclose(prices.sum(axis=1), 0, atol=1e-13)


def test_every_run_gives_the_same_bits(study):
    first, second = (LinearSVM(C=4, theta=32).fit(study) for _ in range(2))
    np.testing.assert_array_equal(first.coefficients, second.coefficients)


def test_theta_draws_people_together_and_recovers_the_truth():
    simulated = paper_study(respondents=80, seed=1)
    study = read_study(simulated.table)
    alone, pulled = (LinearSVM(C=1, theta=theta).fit(study).coefficients for theta in (0, 32))
    assert pulled.std(axis=0).mean() < 0.7 * alone.std(axis=0).mean()
    truth = simulated.partworths.ravel()
    assert np.corrcoef(pulled.ravel(), truth)[0, 1] > np.corrcoef(alone.ravel(), truth)[0, 1] + 0.05


@pytest.mark.parametrize(
    "settings", [{"C": 0}, {"C": np.nan}, {"C": 1e30}, {"theta": -1}, {"theta": np.inf}]
)
def test_impossible_settings(settings):
    with pytest.raises(InputError, match="must"):
        LinearSVM(**settings)


def test_pooled_logit_by_hand():
    rows = "".join(f"1,{t},{int(t < 3)},a\n1,{t},{int(t == 3)},b\n" for t in range(4))
    a, b = PooledLogit().fit(from_text("id,task,chosen,brand\n" + rows)).coefficients[0]
    assert a - b == pytest.approx(np.log(3), rel=1e-3)


def test_pooled_logit_agrees_with_scikit_learn():
    study = read_study(paper_study(respondents=30, alternatives=2).table)
    d = Pairs(study, coding_of(study))[:]
    y = np.resize([1, -1], len(d))
    other = LogisticRegression(C=1e4, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    expected = other.fit(d * y[:, None], y).coef_[0]
    np.testing.assert_allclose(PooledLogit().fit(study).coefficients[0], expected, atol=1e-4)


def test_the_simulator_chooses_by_the_logit():
    truth = np.array([1.0, 0.0, -1.0, 0.5])
    simulated = simulate(
        {"size": ["1", "2", "3"]},
        np.tile(truth, (900, 1)),
        tasks=10,
        alternatives=2,
        none=True,
        rng=np.random.default_rng(0),
    )
    np.testing.assert_allclose(
        PooledLogit().fit(read_study(simulated.table)).coefficients[0], truth, atol=0.08
    )


def test_the_core_loads_no_interface_library():
    code = "import sys, conjoint_core.cli; print({'streamlit', 'plotly', 'cvxpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
