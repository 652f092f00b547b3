"""A market of bare partworths, as ratings give them."""

from dataclasses import replace

import numpy as np
import pytest

from conjoint_core import InputError, Market, Plan, Product, Scenario, ordinal_path, read_ratings
from conjoint_core.market.contest import Contest
from conjoint_core.market.search import search
from conjoint_core.rating_simulation import snack_ratings
from conjoint_core.result_tables.shares import shares_by_group
from conjoint_core.results.partworths import Partworths, level_names

# The order of the simulation's true partworths.
LEVELS = {
    "Flavour": ["Berry", "Chocolate", "Peanut"],
    "Protein": ["5 g", "10 g", "20 g"],
    "Sugar": ["Added", "None added"],
    "Price": ["$1.00", "$1.50", "$2.50"],
}
NAMES = [f"{attribute}: {level}" for attribute, levels in LEVELS.items() for level in levels]
PLAIN = {attribute: levels[0] for attribute, levels in LEVELS.items()}
TWO_FLAVOURS = Scenario(
    "Two", (Product("Berry", PLAIN), Product("Peanut", PLAIN | {"Flavour": "Peanut"}))
)


@pytest.fixture(scope="module")
def three_people():
    """The first just prefers berry, the second loves peanut, and the third has no preference."""
    study = read_ratings(snack_ratings(respondents=3).table).study
    values, column = np.zeros((3, len(NAMES))), level_names(study).index
    values[0, column("Flavour: Berry")] = 0.001
    values[1, column("Flavour: Peanut")] = 50
    values[1, column("Flavour: Chocolate")] = 60
    return Partworths(replace(study, weights=np.array([5.0, 1.0, 2.0])), values)


def test_shares_by_hand(three_people):
    market = Market(three_people)
    assert market.shares(TWO_FLAVOURS).tolist() == pytest.approx([(5 + 1) / 8, (1 + 1) / 8])
    members = {"Last two": np.array([False, True, True])}
    by_group = shares_by_group(market, TWO_FLAVOURS, members)
    assert by_group["Last two"].tolist() == pytest.approx([100 / 3, 200 / 3])
    best = search(Contest(market, TWO_FLAVOURS, "Berry"))
    assert best.products[0].levels["Flavour"] == "Berry"
    assert best.outcomes["share"][0] == pytest.approx(6 / 8)


@pytest.mark.parametrize("rule", ["buyers", "preference", "randomised"])
def test_rules_that_need_a_logit_scale_are_refused(three_people, rule):
    with pytest.raises(InputError, match="only the rule “first”"):
        Market(three_people, Plan(rule=rule))


def test_shares_come_near_the_simulated_truth():
    simulated = snack_ratings(respondents=100)
    analysis = ordinal_path(read_ratings(simulated.table), constraints="implicit", theta=2.0)
    market, rng, errors = Market(analysis.partworths()), np.random.default_rng(0), []
    for _ in range(50):
        offers = [{name: str(rng.choice(levels)) for name, levels in LEVELS.items()} for _ in "ABC"]
        has_level = [[name in map(": ".join, offer.items()) for name in NAMES] for offer in offers]
        utilities = simulated.partworths @ np.transpose(has_level)
        is_best = utilities == utilities.max(axis=1, keepdims=True)
        true_shares = (is_best / is_best.sum(axis=1, keepdims=True)).mean(axis=0)
        shares = market.shares(Scenario("Three", tuple(map(Product, "ABC", offers))))
        errors.append((np.abs(shares - true_shares).mean(), np.abs(1 / 3 - true_shares).mean()))
    error, error_of_equal_shares = np.mean(errors, axis=0)
    assert error < min(0.05, error_of_equal_shares / 3)
