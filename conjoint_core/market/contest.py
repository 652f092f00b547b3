"""One product that changes, against competitors that do not."""

from functools import cached_property

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data import conditions, restrictions
from conjoint_core.data.design import NOT_SHOWN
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
    def _price_indices(self) -> list[int]:
        if self.market.plan.price is None:
            raise InputError("Say which attribute is the price.")
        indices = [self.study.attribute_index(name) for name in self.market.plan.prices]
        for attribute in (self.study.attributes[index] for index in indices):
            if not levels.has_amounts(attribute):
                raise InputError(
                    f"The levels of “{attribute.name}” must be amounts in order, to be prices."
                )
        return indices

    @cached_property
    def price(self) -> tuple[int, Attribute]:
        """The attribute that holds this product's price, and its position."""
        for index in self._price_indices:
            if self.offer[index] != NOT_SHOWN:
                return index, self.study.attributes[index]
        raise InputError(
            f"“{self.product.name}” has no price: “{self.market.plan.price}” does not apply to "
            "it. Name its own price attribute as well."
        )

    def prices(self, offers: Floats) -> Floats:
        """Each offer's own price, or 0 if it has none."""
        prices = np.zeros(len(offers))
        for index in reversed(self._price_indices):
            amounts = along(self.study.attributes[index].values or (), offers[:, index])
            prices = np.where(offers[:, index] == NOT_SHOWN, prices, amounts)
        return prices

    def is_price_tested(self, offers: Floats) -> Flags:
        """Flag the offers whose price was tested with the rest of them."""
        return restrictions.count_untested(self.study, offers, self.price[0]) == 0

    @cached_property
    def tested_prices(self) -> Floats:
        """The amounts that were tested with the rest of the product."""
        index, attribute = self.price
        places = restrictions.tested_places(self.study, self.offer, index)
        if len(places) < 2:
            raise InputError(
                f"The study did not vary “{attribute.name}” for products like "
                f"“{self.product.name}”, so it says nothing about its price."
            )
        return along(attribute.values or (), levels.spread_over(attribute, places))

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
        """The product with one level changed at a time, to those tested with the rest of it.

        An attribute that only comes with the new level counts as its average.
        """
        offers, names = [], []
        for index, attribute in enumerate(self.study.attributes):
            if self.offer[index] == NOT_SHOWN:
                continue
            places = np.arange(len(attribute.levels), dtype=np.float64)
            changed = np.tile(self.offer, (len(places), 1))
            changed[:, index] = places
            changed = conditions.where_applicable(self.study, changed)
            tested = places[restrictions.count_untested(self.study, changed, index) == 0]
            for place in levels.spread_over(attribute, tested).astype(int):
                offers.append(changed[place])
                names.append((attribute.name, attribute.levels[place]))
        if not offers:
            raise InputError(f"Nothing like “{self.product.name}” was tested. Change its levels.")
        return np.array(offers), pd.MultiIndex.from_tuples(names, names=["attribute", "level"])

    def sensitivity(self) -> pd.Series:
        """The share under each level."""
        offers, names = self.variants()
        return pd.Series(self.shares(offers), names, name="share")

    def price_grid(self, count: int) -> Floats:
        """Evenly spaced prices over those tested with the product; those; and its own."""
        tested = self.tested_prices
        even = (
            np.linspace(tested.min(), tested.max(), count).round(9).clip(min(tested), max(tested))
        )
        return np.unique([*even, *tested, *self.prices(self.offer[None])])

    def _at(self, prices: Floats) -> pd.DataFrame:
        offers = self.priced(np.tile(self.offer, (len(prices), 1)), prices)
        tested = self.is_price_tested(offers)
        prices, offers = prices[tested], offers[tested]
        if not tested.any():
            return pd.DataFrame(index=pd.Index(prices, name="price"))
        return pd.DataFrame(self.outcomes(offers), pd.Index(prices, name="price"))

    def curves(self) -> pd.DataFrame:
        """Share, revenue and profit, by tested price; a hundred times finer around the peaks."""
        table = self._at(self.price_grid(_CURVE_POINTS))
        for goal in 2 * ("revenue", "profit"):
            prices, peak = table.index.to_numpy(), int(table[goal].argmax())
            ends = prices[max(peak - 1, 0)], prices[min(peak + 1, len(prices) - 1)]
            closer = self._at(np.setdiff1d(np.linspace(*ends, 21)[1:-1].round(9), prices))
            table = pd.concat([table, closer]).sort_index() if len(closer) else table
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
