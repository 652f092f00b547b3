"""One product that changes, against competitors that do not."""

from functools import cached_property

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data.study import Attribute
from conjoint_core.errors import InputError
from conjoint_core.market import levels
from conjoint_core.market.market import TIE, Market
from conjoint_core.market.plan import Scenario
from conjoint_core.results.offers import along

_AT_ONCE = 200_000  # values, which stay in the processor's cache
NEARLY = 0.01  # of a peak
_CURVE_POINTS = 41


class Contest:
    """The `product` of a scenario, named by itself."""

    def __init__(self, market: Market, scenario: Scenario, product: str) -> None:
        self.market, self.scenario, self.study = market, scenario, market.study
        values, names = market.values_in(scenario), [p.name for p in scenario.products]
        if product not in names:
            raise InputError(f"“{scenario.name}” has no product “{product}”.")
        if values.shape[1] < 2:
            raise InputError(f"“{product}” has no competitor, so it always wins. Add one.")
        place = names.index(product)
        self.product = scenario.products[place]
        self.offer = levels.offers_of(self.study, [self.product])[0]
        self._rivals = np.delete(values, place, axis=1)
        self._best = self._rivals.max(axis=1, keepdims=True)
        self._odds = market.attraction(self._best - self._rivals).sum(axis=1, keepdims=True)

    def _shares(self, offers: Floats) -> Floats:
        gaps = self.market.values(offers)
        np.subtract(self._best, gaps, out=gaps)
        if self.market.plan.rule == "first":
            return self.market.row_weights @ np.where(
                gaps < -TIE, 1, (gaps < TIE) / (1 + self._odds)
            )
        with np.errstate(over="ignore"):
            np.exp(gaps, out=gaps)
            gaps *= self._odds
        gaps += 1
        return self.market.row_weights @ np.reciprocal(gaps, out=gaps)

    def shares(self, offers: Floats) -> Floats:
        """The share that each offer would have in the product's place."""
        step = max(_AT_ONCE // len(self._best), 1)
        return np.concatenate(
            [self._shares(offers[first : first + step]) for first in range(0, len(offers), step)]
        )

    @cached_property
    def share(self) -> float:
        return float(self.shares(self.offer[None])[0])

    @cached_property
    def price(self) -> tuple[int, Attribute]:
        if (name := self.market.plan.price) is None:
            raise InputError("Say which attribute is the price.")
        index = self.study.attribute_index(name)
        if not levels.has_amounts(attribute := self.study.attributes[index]):
            raise InputError(f"The levels of “{name}” must be amounts in order, to be prices.")
        return index, attribute

    def prices(self, offers: Floats) -> Floats:
        index, attribute = self.price
        return along(attribute.values or (), offers[:, index])

    def priced(self, offers: Floats, prices: Floats) -> Floats:
        """The offers at other prices."""
        (index, attribute), offers = self.price, offers.copy()
        offers[:, index] = levels.positions_of(attribute, prices)
        return offers

    def costs(self, offers: Floats) -> Floats:
        """Of one unit. A linear attribute's cost is the line through its two ends' costs."""
        plan = self.market.plan
        by_level = [
            plan.costs.get(attribute.name, {}).get(level, 0.0)
            for attribute in self.study.attributes
            for level in attribute.reported_levels
        ]
        loadings = self.market.partworths.loadings(offers)[:, : len(by_level)]
        return plan.fixed_cost + loadings @ by_level

    def outcomes(self, offers: Floats) -> dict[str, Floats]:
        """The share; and with a price, the revenue and profit for each person in the market."""
        shares = self.shares(offers)
        if self.market.plan.price is None:
            return {"share": shares}
        prices = self.prices(offers)
        profits = shares * (prices - self.costs(offers))
        return {"share": shares, "revenue": shares * prices, "profit": profits}

    def variants(self) -> tuple[Floats, pd.MultiIndex]:
        """The product with one level changed at a time."""
        offers, names = [], []
        for index, attribute in enumerate(self.study.attributes):
            for place in levels.worth_trying(attribute):
                offers.append(np.where(np.arange(len(self.offer)) == index, place, self.offer))
                names.append((attribute.name, attribute.levels[int(place)]))
        return np.array(offers), pd.MultiIndex.from_tuples(names, names=["attribute", "level"])

    def sensitivity(self) -> pd.Series:
        """The share under each level."""
        offers, names = self.variants()
        return pd.Series(self.shares(offers), names, name="share")

    def price_grid(self, count: int) -> Floats:
        """Evenly spaced prices, with the tested ones and the product's own."""
        attribute = self.price[1]
        tested = along(attribute.values or (), levels.worth_trying(attribute))
        even = (
            np.linspace(tested.min(), tested.max(), count).round(9).clip(min(tested), max(tested))
        )
        return np.unique([*even, *tested, *self.prices(self.offer[None])])

    def _at(self, prices: Floats) -> pd.DataFrame:
        offers = self.priced(np.tile(self.offer, (len(prices), 1)), prices)
        return pd.DataFrame(self.outcomes(offers), pd.Index(prices, name="price"))

    def curves(self) -> pd.DataFrame:
        """Share, revenue and profit, by price; in steps a hundred times finer around the peaks."""
        table = self._at(self.price_grid(_CURVE_POINTS))
        for goal in 2 * ("revenue", "profit"):
            prices, peak = table.index.to_numpy(), int(table[goal].argmax())
            ends = prices[max(peak - 1, 0)], prices[min(peak + 1, len(prices) - 1)]
            closer = np.setdiff1d(np.linspace(*ends, 21)[1:-1].round(9), prices)
            table = pd.concat([table, self._at(closer)]).sort_index() if len(closer) else table
        return table

    def sources(self) -> pd.Series:
        """What each other option would gain without the product; it adds up to its share."""
        others = self.market.shares(self.scenario).drop(self.product.name)
        return self.market.split(self._rivals) - others


def peak(curve: pd.Series) -> tuple[float, float, float]:
    """The best price, between the ends of the unbroken run of prices that do `NEARLY` as well."""
    values, best = curve.to_numpy(), int(curve.argmax())
    runs = np.cumsum(worse := values < values[best] - NEARLY * abs(values[best]))
    near = curve.index[(runs == runs[best]) & ~worse]
    return near[0], curve.index[best], near[-1]
