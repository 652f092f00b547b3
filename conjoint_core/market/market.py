"""Shares of preference among products, from any model's estimate or from bare partworths."""

import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.market.levels import offers_of
from conjoint_core.market.opening import likeliest_price
from conjoint_core.market.plan import LEAST_EXPONENT, MOST_EXPONENT, RULES, Plan, Scenario
from conjoint_core.models.settings import check_range
from conjoint_core.results.offers import level_loadings
from conjoint_core.results.partworths import NONE, Partworths

TIE = 1e-9
_NOISY_ROWS = 50_000  # of randomised first choice, over all respondents
_LEVEL_NOISE = 0.8  # its share of the logit's variance; each product's own noise has the rest


@lru_cache(maxsize=1)
def _noise(rows: int, columns: int) -> Floats:
    return np.random.default_rng(0).standard_normal((rows, columns))


class Market:
    """Some `people`, choosing by the plan's rule.

    *Offers* are products as `results.offers` describes them. *Values* have a column for each
    offer, and a row for each of those who choose: a plausible buyer, a respondent, or under
    randomised first choice one draw of a respondent.

    The `source` is an estimate from choices, or individual partworths on any scale, such as those
    from ratings. The latter allow only first choice, which no scale changes.
    """

    def __init__(
        self, source: Estimate | Partworths, plan: Plan | None = None, people: Flags | None = None
    ) -> None:
        self.source = source
        if isinstance(source, Estimate):
            if source.scale == 0 and not source.validation.study.product_picks.any():
                raise InputError("Every answer is None, so the study says nothing about products.")
            self.plan, self.study = plan or Plan(), source.fit.study
            self.individuals = source.utilities  # a row for each of `weights`
            self._beyond_scale, self.offer_cost = source.scale, source.fit.offer_cost
        else:
            self.plan, self.study = plan or Plan(rule="first"), source.study
            if self.plan.rule != "first":
                raise InputError("Partworths without a logit scale allow only the rule “first”.")
            self.individuals = source
            self._beyond_scale, self.offer_cost = 0.0, 0
        if self.plan.rule not in RULES:
            raise InputError(f"The rule must be {' or '.join(RULES)}, not “{self.plan.rule}”.")
        check_range("The exponent", self.plan.exponent, LEAST_EXPONENT, MOST_EXPONENT)
        weights = self.study.weights_or_ones
        if not self.plan.weighted:
            weights = np.ones_like(weights)
        self.people = people
        self.weights = weights if people is None else np.where(people, weights, 0.0)
        if not self.weights.any():
            raise InputError("Nobody who counts is in this group.")
        self.partworths = self.estimate.buyers if self.plan.rule == "buyers" else self.individuals

    @property
    def estimate(self) -> Estimate:
        if not isinstance(self.source, Estimate):
            raise InputError("That needs a model of choices, and this market has only partworths.")
        return self.source

    def of_others(self, partworths: Partworths, weights: Floats) -> Self:
        """The same market, with these people and these weights in place of the estimate's."""
        market = copy.copy(self)
        market.individuals = market.partworths = partworths
        market.weights, market._beyond_scale = weights, 0.0
        vars(market).pop("row_weights", None)
        return market

    @cached_property
    def row_weights(self) -> Floats:
        """The weight of each row of values. They add up to 1."""
        times = len(self.partworths.values) // len(self.weights)
        if self.plan.rule == "randomised":
            times = max(_NOISY_ROWS // len(self.weights), 1)
        return np.tile(self.weights / (times * self.weights.sum()), times)

    def utilities(self, offers: Floats) -> Floats:
        """(rows of `partworths`, offers), before the rule and its exponent."""
        utilities = self.partworths.of_offers(offers)
        if self._beyond_scale:
            beyond = self._beyond_scale * self.estimate.fit.beyond_partworths(offers)
            by_respondent = utilities.reshape(-1, len(self.weights), len(offers))
            by_respondent += beyond
        return utilities

    def _noise_loadings(self, offers: Floats) -> Floats:
        """(offers, sources of noise), each row of length 1. Offers with a level share its noise.

        A price has none, nor has any linear attribute. Otherwise a product would gain share merely
        by moving off its rivals' amount.
        """
        prices = self.plan.prices or (likeliest_price(self.study),)
        noisy = [
            level_loadings(attribute, places)
            for attribute, places in zip(self.study.attributes, offers.T, strict=True)
            if not (attribute.linear or attribute.name in prices)
        ]
        if not noisy:
            return np.zeros((len(offers), 0))
        return np.hstack(noisy) / np.sqrt(len(noisy))

    def _by_rule(self, utilities: Floats, offers: Floats | None) -> Floats:
        """`offers` is None for the None option."""
        values = self.plan.exponent * utilities
        if self.plan.rule != "randomised":
            return values
        # A first choice under Gumbel noise is a logit, so only the levels' noise is drawn.
        values = np.tile(values, (len(self.row_weights) // len(values), 1))
        shown = np.zeros((1, len(self.study.attributes))) if offers is None else offers
        loadings = self._noise_loadings(shown)
        if loadings.shape[1] == 0:
            return values
        noise = _noise(len(values), loadings.shape[1] + 1)
        noise = noise[:, -1:] if offers is None else noise[:, :-1] @ loadings.T
        return (values + np.pi * np.sqrt(_LEVEL_NOISE / 6) * noise) / np.sqrt(1 - _LEVEL_NOISE)

    def values(self, offers: Floats) -> Floats:
        return self._by_rule(self.utilities(offers), offers)

    def values_in(self, scenario: Scenario) -> Floats:
        """Of its products, and then of None if that is on."""
        names = option_names(scenario)
        if not scenario.products:
            raise InputError(f"“{scenario.name}” has no product. Add one.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"“{scenario.name}” has two options named “{twice[0]}”. Rename one.")
        if scenario.none and not self.study.has_none:
            raise InputError("The survey offered no None, so it cannot be simulated.")
        values = self.values(offers_of(self.study, scenario.products))
        if not scenario.none:
            return values
        return np.hstack([values, self._by_rule(self.partworths.values[:, -1:], None)])

    def attraction(self, gaps: Floats) -> Floats:
        """The odds of options that are `gaps` below the best one."""
        return (gaps < TIE).astype(np.float64) if self.plan.rule == "first" else np.exp(-gaps)

    def split(self, values: Floats) -> Floats:
        """Each column's share."""
        odds = self.attraction(values.max(axis=1, keepdims=True) - values)
        return np.asarray(self.row_weights / odds.sum(axis=1) @ odds)

    def shares(self, scenario: Scenario) -> pd.Series:
        """Fractions, by product and None. They are of preference, and not of a real market."""
        index = pd.Index(option_names(scenario), name="product")
        return pd.Series(self.split(self.values_in(scenario)), index)

    def importances(self) -> pd.Series:
        """The weighted mean of each respondent's, in percent."""
        study = replace(self.individuals.study, weights=self.weights)
        summary = replace(self.individuals, study=study).importance_summary()
        return summary.set_index("attribute")["mean"]


def option_names(scenario: Scenario) -> list[str]:
    names = [product.name for product in scenario.products]
    return [*names, NONE] if scenario.none else names
