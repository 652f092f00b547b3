"""Shares of preference, by scenario and by group of respondents."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from conjoint_core.errors import InputError
from conjoint_core.market.market import Market, option_names
from conjoint_core.market.plan import Level, Scenario
from conjoint_core.result_tables.segments import Members


class Outcome(NamedTuple):
    """A scenario's shares, or else why it has none."""

    scenario: Scenario
    shares: pd.Series | None  # fractions, by product and None
    problem: str = ""

    @property
    def products(self) -> pd.DataFrame:
        """The levels as text, with a row per product and a column per attribute."""
        products = self.scenario.products
        rows = [
            {attribute: _as_text(level) for attribute, level in product.levels.items()}
            for product in products
        ]
        return pd.DataFrame(rows, pd.Index([product.name for product in products], name="Product"))


def _as_text(level: Level) -> str:
    return level if isinstance(level, str) else f"{level:.10g}"


def outcome_of(market: Market, scenario: Scenario) -> Outcome:
    """A faulty scenario raises no error, so that the others can still be shown."""
    try:
        return Outcome(scenario, market.shares(scenario))
    except InputError as error:
        return Outcome(scenario, None, str(error))


def shares_by_scenario(outcomes: Iterable[Outcome]) -> pd.DataFrame:
    """Percentages, with a row per `product` and a column per scenario that has shares."""
    columns = {scenario.name: shares for scenario, shares, _ in outcomes if shares is not None}
    return 100 * pd.DataFrame(columns)


def shares_by_group(market: Market, scenario: Scenario, members: Members) -> pd.DataFrame:
    """Percentages, with a row per `product` and a column per group.

    Everyone in a group counts, even if the market is narrowed to other people.
    """
    options = option_names(scenario)
    values = market.values_in(scenario)
    columns = {
        name: Market(market.source, market.plan, people).split(values)
        for name, people in members.items()
    }
    return 100 * pd.DataFrame(columns, pd.Index(options, name="product"))
