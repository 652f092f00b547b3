"""Interactions are found where they are true, and carry into shares."""

import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from conjoint_core import (
    AdaptiveSVM,
    Best,
    Contest,
    InputError,
    Market,
    Plan,
    Product,
    Scenario,
    estimate,
    read_study,
    tune,
)
from conjoint_core.evaluation.interactions import find_interactions
from conjoint_core.models.coding import as_coefficients, as_partworths, coding_of
from conjoint_core.simulation import menu_study, simulate
from tests.support.crowds import BRAND, PACK, SLOPES_BY_BRAND, shelf, study_of, table_of, tastes_of
from tests.support.markets import by_hand

BRAND_BY_PRICE = (("Brand", "Price"),)


def test_both_interactions_of_the_menus_are_found():
    pairs = tune(read_study(menu_study().table)).best.pairs
    assert set(pairs) == {("Dish", "Drink"), ("Venue", "Price")}


@pytest.mark.parametrize("role", ["levels", "linear"])
def test_a_price_slope_by_brand_is_found_and_moves_the_best_price(role):
    table = table_of(tastes_of(200, spread=0.5), interactions=SLOPES_BY_BRAND)
    study = read_study(table, roles={"Price": role})
    model = tune(study).best
    assert model.pairs == BRAND_BY_PRICE
    market = Market(estimate(study, model), Plan(price="Price"))
    scenario = shelf("A $3 Can", "B $3 Can", "D $3 Can")
    flat, steep = (Contest(market, scenario, x).curves() for x in ("A $3 Can", "D $3 Can"))
    assert flat["revenue"].idxmax() == 5
    assert steep["revenue"].idxmax() < 3


@pytest.mark.parametrize("seed", range(3))
def test_camps_are_not_taken_for_interactions(seed):
    tastes = tastes_of(300, spread=0.3, seed=seed)
    tastes[::2, BRAND] += (2.5, 0, 0, -2.5)
    tastes[::2, PACK] += (1.5, -1.5)
    tastes[1::2, BRAND] -= (2.5, 0, 0, -2.5)
    tastes[1::2, PACK] -= (1.5, -1.5)
    assert find_interactions(study_of(tastes, seed=seed + 10), AdaptiveSVM()) == ()


def test_shares_by_hand():
    plain = by_hand([0, 1, 0, -1, -3, 0])
    study = plain.fit.study
    coding = coding_of(study, interactions=(("price", "brand"),))
    # Bolt's further slope is 0.7 for each standard deviation of the three prices.
    fit = replace(plain.fit, coding=coding, coefficients=np.array([[0, 1, 0, -1, -3, 0, 0.7, 0]]))
    market = Market(replace(plain, fit=fit), Plan(rule="preference"))
    acme, bolt = ({"brand": "Acme", "price": "$20"}, {"brand": "Bolt", "price": 30.0})
    shares = market.shares(Scenario("S", (Product("A", acme), Product("B", bolt)), none=True))
    trend = (30 - 70 / 3) / np.std([10, 20, 40])
    odds = np.array([math.exp(-1), math.exp(1 - 2 + 0.7 * trend), 1])
    np.testing.assert_allclose(shares, odds / odds.sum())


@pytest.mark.parametrize("model", [AdaptiveSVM(), Best()], ids=str)
@pytest.mark.parametrize("role", ["levels", "linear"])
def test_partworths_hold_all_that_the_model_scores(model, role):
    study = read_study(table_of(tastes_of(30), interactions=SLOPES_BY_BRAND), roles={"Price": role})
    fit = model.with_interactions([*BRAND_BY_PRICE, ("Pack", "Brand")]).fit(study)
    partworths = fit.by_level()
    np.testing.assert_allclose(partworths.of_rows(study), fit.scores(study), atol=1e-8)
    again = as_partworths(fit.coding, study, as_coefficients(fit.coding, partworths))
    np.testing.assert_allclose(again.matrix, partworths.matrix, atol=1e-8)


def test_a_pair_with_too_many_levels_is_passed_over_or_refused_cheaply():
    rng = np.random.default_rng(0)
    attributes = {name: [f"{name}{k}" for k in range(110)] for name in "xy"}
    table = simulate(attributes, np.zeros((40, 220)), tasks=6, alternatives=4, rng=rng).table
    study = read_study(table, roles=dict.fromkeys(attributes, "levels"))
    AdaptiveSVM().fit(study)  # compiles
    tracemalloc.start()
    try:
        assert find_interactions(study, AdaptiveSVM()) == ()
        with pytest.raises(InputError, match="pairs of levels"):
            AdaptiveSVM(interactions=(("x", "y"),)).fit(study)
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("pair", "message"), [(("Catalogue", "Catalogue"), "twice"), (("Catalogue", "Hue"), "Hue")]
)
def test_a_bad_pair_is_named(study, pair, message):
    with pytest.raises(InputError, match=message):
        AdaptiveSVM(interactions=(pair,)).fit(study)
