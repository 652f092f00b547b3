"""The simulator: each definition on a case worked by hand, then against independent answers."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import isotonic_regression

from conjoint_core import InputError, KernelSVM, LinearSVM, estimate, read_study
from conjoint_core.market import willingness
from conjoint_core.market.contest import Contest, peak
from conjoint_core.market.market import Market
from conjoint_core.market.plan import RULES, Plan, Product, Scenario, base_case
from conjoint_core.market.search import search
from conjoint_core.results.orders import isotonic, reversals
from conjoint_core.simulation import camera_study, menu_study
from tests.support.markets import by_hand

MODEL = LinearSVM(C=1, theta=16)
BY_HAND = Plan(rule="preference")


def offering(*products, none=False):
    own = (Product("ABCD"[k], {"brand": b, "price": p}) for k, (b, p) in enumerate(products))
    return Scenario("Now", tuple(own), none)


def logistic(x):
    return 1 / (1 + math.exp(-x))


PAIR = offering(("Acme", "$10"), ("Bolt", "$10"))
STEADY = [0, 1, 0, -1, -3, 0]  # Bolt is worth 1, and each dollar costs 0.1


def test_share_of_preference_and_its_exponent():
    one = by_hand([1, 2, 0, 0, 0, 0])
    assert Market(one, BY_HAND).shares(PAIR).tolist() == pytest.approx([0.269, 0.731], abs=5e-4)
    assert Market(one, replace(BY_HAND, exponent=2)).shares(PAIR)["B"] == pytest.approx(logistic(2))
    assert Market(replace(one, scale=0.5), BY_HAND).shares(PAIR)["B"] == pytest.approx(
        logistic(0.5)
    )
    with_none = Market(one, BY_HAND).shares(replace(PAIR, none=True))
    assert with_none["None"] == pytest.approx(1 / (1 + math.e + math.e**2))


def test_first_choice_splits_ties_and_respects_weights_and_filters():
    people = by_hand([1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0], weights=[3.0, 1.0])
    first = Plan(rule="first")
    assert Market(people, first).shares(PAIR).tolist() == [0.875, 0.125]
    assert Market(people, replace(first, weighted=False)).shares(PAIR).tolist() == [0.75, 0.25]
    assert Market(people, first, np.array([False, True])).shares(PAIR).tolist() == [0.5, 0.5]


def test_under_randomised_first_choice_twins_mostly_split_their_share():
    indifferent, randomised = by_hand([0] * 6), Plan(rule="randomised")
    twins = offering(("Acme", "$10"), ("Bolt", "$20"), ("Bolt", "$20"))
    found = Market(indifferent, randomised).shares(twins)
    rng, count = np.random.default_rng(1), 400_000
    noise = rng.normal(0, math.pi * math.sqrt(0.8 / 6), (count, 2))[:, [0, 1, 1]]
    votes = (noise + rng.gumbel(0, math.sqrt(0.2), (count, 3))).argmax(axis=1)
    assert found.tolist() == pytest.approx(np.bincount(votes) / count, abs=0.006)
    assert found["A"] > 0.41 > Market(indifferent, BY_HAND).shares(twins)["A"]
    assert found.equals(Market(indifferent, randomised).shares(twins))


@pytest.mark.parametrize("price", ["price", None])
def test_randomised_first_choice_gives_nothing_for_leaving_the_rivals_price(price):
    market = Market(by_hand([0] * 6), Plan(rule="randomised", price=price))
    rivals = ("Bolt", "$20"), ("Bolt", "$20")
    shares = [market.shares(offering(("Acme", p), *rivals))["A"] for p in ("$10", "$20", 30.0)]
    assert shares == pytest.approx([shares[0]] * 3, abs=1e-12)


def test_a_price_between_levels_is_on_the_line_in_real_money():
    market = Market(by_hand([0, 0, 0, -1, -5, 0]), BY_HAND)
    assert market.shares(offering(("Acme", 25.0), ("Acme", "$10")))["A"] == pytest.approx(
        logistic(-2)
    )


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (offering(("Acme", 41.0)), "tested from 10 to 40"),
        (offering(("Acme", math.nan)), "tested from 10 to 40"),
        (offering(("Zed", "$10")), "no level “Zed”"),
        (offering((1.5, "$10")), "takes no amount"),
        (offering(), "no product"),
        (Scenario("S", (Product("A", {"brand": "Acme"}),)), "no “price”"),
        (Scenario("S", PAIR.products[:1] * 2), "two options named “A”"),
    ],
)
def test_bad_scenarios(scenario, message):
    with pytest.raises(InputError, match=message):
        Market(by_hand(STEADY), BY_HAND).shares(scenario)


def test_ordering_pools_the_levels_that_are_reversed():
    people = by_hand([0, 0, 1, -2, 0, 0], STEADY)
    assert reversals(people.utilities, 1, -1).tolist() == [True, False]
    fit = replace(people.fit, study=people.fit.study.with_orders({"price": -1}))
    ordered = Market(replace(people, fit=fit), BY_HAND).partworths.values
    np.testing.assert_allclose(ordered[:, 2:5], [[1, -1, -1], [0, -1, -3]])
    rows = np.random.default_rng(0).normal(size=(50, 7))
    np.testing.assert_allclose(isotonic(rows), [isotonic_regression(row).x for row in rows])


def test_sensitivity_curves_and_sources():
    plan = replace(BY_HAND, price="price", costs={"brand": {"Acme": 3.0}}, fixed_cost=2.0)
    contest = Contest(Market(by_hand(STEADY), plan), PAIR, "A")
    assert contest.sensitivity().tolist() == pytest.approx(
        [logistic(x) for x in (-1, 0, -1, -2, -4)]
    )
    share = logistic(-2.5)
    assert contest.curves().loc[25].tolist() == pytest.approx([share, 25 * share, 20 * share])
    fine = np.linspace(10, 40, 30_001)
    peak = fine[np.argmax((fine - 5) / (1 + np.exp(fine / 10)))]
    assert contest.curves()["profit"].idxmax() == pytest.approx(peak, abs=0.01)
    sources = Contest(Market(by_hand([0] * 6), BY_HAND), replace(PAIR, none=True), "A").sources()
    assert sources.to_dict() == pytest.approx({"B": 1 / 6, "None": 1 / 6})


def test_simple_willingness_to_pay_is_the_median():
    people = by_hand(STEADY, [0, 1, 0, -0.01, -0.03, 0], [0, 1, 0, 1, 3, 0])  # $10, $1,000, −$10
    contest = Contest(Market(people, replace(BY_HAND, price="price")), PAIR, "A")
    assert willingness.simple(contest).to_dict() == pytest.approx({("brand", "Bolt"): 10})
    assert willingness.wrong_signed(contest) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("brand", "price", "worth"),
    [("Acme", "$10", 10), ("Bolt", 33.0, -10), ("Acme", 35.0, math.inf), ("Bolt", 15.0, -math.inf)],
)
def test_willingness_to_pay_against_competitors(brand, price, worth):
    scenario = offering((brand, price), ("Bolt", "$20"))
    contest = Contest(Market(by_hand(STEADY), replace(BY_HAND, price="price")), scenario, "A")
    assert willingness.against_competitors(contest).item() == pytest.approx(worth, abs=1e-4)


def test_search_by_hand():
    def best(goal, **plan):
        contest = Contest(
            Market(by_hand(STEADY), replace(BY_HAND, price="price", **plan)), PAIR, "A"
        )
        return tuple(search(contest, goal).products[0].levels.values())

    assert best("share") == ("Bolt", "$10")
    assert best("revenue") == ("Bolt", "$20")  # 20·0.269 beats 10·0.5
    assert best("profit", costs={"brand": {"Bolt": 15.0}}) == ("Acme", "$10")
    assert best("revenue", forbidden=(("brand", "Bolt", "price", "$20"),)) == ("Bolt", "$10")


@pytest.fixture(scope="module")
def cameras():
    return estimate(read_study(camera_study(respondents=60).table), MODEL)


@pytest.mark.parametrize("rule", RULES)
def test_a_contest_agrees_with_the_whole_market(cameras, rule):
    market, scenario = Market(cameras, Plan(rule=rule)), base_case(cameras.fit.study)
    twin = replace(scenario.products[0], name="Twin")
    scenario = replace(scenario, products=(*scenario.products, twin))
    assert Contest(market, scenario, "Twin").share == pytest.approx(market.shares(scenario)["Twin"])


@pytest.mark.parametrize("seed", range(4))
def test_the_heuristic_finds_what_trying_everything_does(cameras, seed):
    study, rng = cameras.fit.study, np.random.default_rng(seed)
    costs = {a.name: {x: rng.uniform(0, 80) for x in a.levels} for a in study.attributes[1:]}
    plan = Plan(price="Price", costs=costs, forbidden=(("Price", "$500", "Optical zoom", "5x"),))
    contest = Contest(Market(cameras, plan), base_case(study), "Product 1")
    every, climbed = (search(contest, "profit", exhaustive=how) for how in (None, False))
    assert (every.is_exhaustive, climbed.is_exhaustive, every.possible) == (True, False, 1024)
    assert climbed.products[0] == every.products[0]


def test_exhaustive_search_against_a_plain_loop(cameras):
    study, market = cameras.fit.study, Market(cameras)
    first, *rivals = (scenario := base_case(study)).products
    fixed, varied = [a.name for a in study.attributes[:3]], study.attributes[3:]
    tried = [
        first.with_levels({a.name: x for a, x in zip(varied, own, strict=True)})
        for own in itertools.product(*(a.levels for a in varied))
    ]
    best = max(tried, key=lambda p: market.shares(Scenario("S", (p, *rivals))).iloc[0])
    assert search(Contest(market, scenario, first.name), fixed=fixed).products[0] == best


@pytest.mark.parametrize("roles", [{}, {"Monthly price": "linear"}])
@pytest.mark.parametrize("rule", ["preference", "buyers"])
def test_a_linear_kernel_gives_the_linear_models_shares(table, roles, rule):
    study, plan = read_study(table, roles=roles), Plan(rule=rule)
    scenario = base_case(study)
    odd = scenario.products[0].with_levels({"Monthly price": 11.0, "Screens at once": 3.5})
    scenario = replace(scenario, products=(odd, *scenario.products[1:]))
    linear = estimate(study, MODEL)
    kernel = replace(linear, fit=KernelSVM(kernel="polynomial", degree=1, C=1, theta=16).fit(study))
    assert not kernel.fit.is_additive
    pd.testing.assert_series_equal(
        Market(kernel, plan).shares(scenario), Market(linear, plan).shares(scenario), atol=1e-3
    )


def test_a_kernels_shares_use_its_true_utilities():
    study = read_study(menu_study(respondents=30).table)
    estimated = estimate(study, KernelSVM(C=8, theta=32, sigma=1))
    shown = study.task_table(0)
    scenario = Scenario("Task", tuple(Product(name, shown[name].to_dict()) for name in shown))
    odds = np.exp(estimated.scale * estimated.fit.utilities(study)[: shown.shape[1]])
    found = Market(estimated, BY_HAND, np.arange(30) == 0).shares(scenario)
    np.testing.assert_allclose(found, odds / odds.sum())


def test_a_peak_spans_only_its_own_plateau():
    curve = pd.Series([99.9, 90, 99.2, 100, 99.5, 98.9, 99.8], index=range(1, 8))
    assert peak(curve) == (3, 4, 5)
    assert peak(-curve) == (2, 2, 2)
