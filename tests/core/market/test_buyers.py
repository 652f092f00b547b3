"""Plausible buyers, against the truth of a simulated crowd."""

import numpy as np
import pytest

from conjoint_core import AdaptiveSVM, Best, LinearSVM, Market, Plan, estimate
from tests.support.crowds import BRAND, shelf, study_of, tastes_of, true_shares

BEFORE = shelf("A $3 Bottle", "B $3 Bottle", "C $3 Can", "D $3 Can")
AFTER = shelf("A $3 Bottle", "B $3 Bottle", "C $3 Can", "D $3 Can", "A $3 Can")
TASTES = tastes_of(400, spread=1.5)


@pytest.fixture(scope="module")
def study():
    return study_of(TASTES, tasks=6)


def cannibalisation(shares_of):
    """The part of the new product's share that comes from its sibling."""
    before, after = (np.asarray(shares_of(scenario)) for scenario in (BEFORE, AFTER))
    return (before[0] - after[0]) / after[-1]


@pytest.mark.parametrize("model", [AdaptiveSVM(), Best(), LinearSVM(C=4, theta=32)], ids=str)
def test_buyers_find_the_cannibalisation_that_utilities_miss(study, model):
    estimated = estimate(study, model)
    truth = cannibalisation(lambda scenario: true_shares(TASTES, scenario))
    market = Market(estimated)
    assert cannibalisation(market.shares) == pytest.approx(truth, abs=0.04)
    assert cannibalisation(Market(estimated, Plan(rule="preference")).shares) < truth - 0.04
    np.testing.assert_allclose(market.shares(AFTER), true_shares(TASTES, AFTER), atol=0.03)


def test_the_spread_of_tastes_is_the_buyers_and_the_mean_is_the_utilities(study):
    estimated = estimate(study, AdaptiveSVM())
    brands = TASTES[:, BRAND] - TASTES[:, BRAND].mean(axis=1, keepdims=True)
    shrunken, shown = estimated.utilities.summary(), estimated.with_spread.summary()
    assert shown["sd"][BRAND].mean() == pytest.approx(brands.std(axis=0).mean(), rel=0.12)
    assert shrunken["sd"][BRAND].mean() < 0.85 * brands.std(axis=0).mean()
    assert shown["mean"].equals(shrunken["mean"])


def test_the_sliders_move_the_buyers_and_nothing_else_does(study):
    models = AdaptiveSVM(), AdaptiveSVM(), AdaptiveSVM(theta=1), AdaptiveSVM(C=1)
    first, again, *moved = (Market(estimate(study, model)).shares(AFTER) for model in models)
    assert first.equals(again)
    for shares in moved:
        assert (shares - first).abs().max() > 0.001


def test_each_buyer_belongs_to_a_respondent(study):
    estimated = estimate(study, AdaptiveSVM())
    buyers, utilities = estimated.buyers.frame(), estimated.utilities.frame()
    means = buyers.groupby(level=0).mean().loc[utilities.index]
    assert len(buyers) > 5 * len(utilities)
    assert means["Brand: A"].corr(utilities["Brand: A"]) > 0.9
