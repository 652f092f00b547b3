"""Shares of preference among products, from any model's utilities."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import NOT_SHOWN, Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.market.levels import attribute_index, loadings, offers_of
from conjoint_core.market.plan import LEAST_EXPONENT, MOST_EXPONENT, RULES, Plan, Scenario
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.settings import check_range
from conjoint_core.results.partworths import NONE, Partworths, levels_of

TIE = 1e-9
_DRAWS = 50_000  # of randomised first choice, over all respondents
_LEVEL_NOISE = 0.8  # its share of the logit's variance; each product's own noise has the rest
_UNORDERED = "A kernel model has no partworths to put in order. Use another model for that."


def _columns(study: Study, name: str) -> Flags:
    attribute_index(study, name)
    return (levels_of(study)["attribute"] == name).to_numpy()


def isotonic(rows: Floats) -> Floats:
    """The nearest rising rows: at i, the max over j ≤ i of the min over k ≥ i of mean(j…k)."""
    found = np.full(rows.shape, -np.inf)
    for first in range(rows.shape[1]):
        means = rows[:, first:].cumsum(axis=1) / np.arange(1, rows.shape[1] - first + 1)
        lowest = np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
        found[:, first:] = np.maximum(found[:, first:], lowest)
    return found


def in_order(partworths: Partworths, ordered: Mapping[str, int]) -> Partworths:
    values = partworths.values.copy()
    for name, sign in ordered.items():
        own = _columns(partworths.study, name)
        values[:, own] = sign * isotonic(sign * values[:, own])
    return replace(partworths, values=values)


def reversals(partworths: Partworths, name: str, sign: int) -> Flags:
    """Who breaks the order in which later levels are better (1) or worse (−1)."""
    steps = np.diff(partworths.values[:, _columns(partworths.study, name)], axis=1)
    return np.asarray((sign * steps < -TIE).any(axis=1))


def usable(plan: Plan, estimate: Estimate) -> Plan:
    """A plan keeps its orders when the model changes, but a kernel model cannot apply them."""
    return plan if isinstance(estimate.fit, AdditiveFit) else replace(plan, ordered={})


@lru_cache(maxsize=1)
def _noise(rows: int, columns: int) -> Floats:
    return np.random.default_rng(0).standard_normal((rows, columns))


class Market:
    """Some `people`, choosing by the plan's rule.

    *Offers* are products as `levels` gives them. *Values* have a column for each, and a row for
    each respondent, or under randomised first choice for each draw of each.
    """

    def __init__(
        self, estimate: Estimate, plan: Plan | None = None, people: Flags | None = None
    ) -> None:
        self.estimate, self.plan, self.study = estimate, plan or Plan(), estimate.fit.study
        self.is_additive = isinstance(estimate.fit, AdditiveFit)
        if estimate.scale == 0 and not estimate.validation.study.product_picks.any():
            raise InputError("Every answer is None, so the study says nothing about products.")
        if self.plan.rule not in RULES:
            raise InputError(f"The rule must be {' or '.join(RULES)}, not “{self.plan.rule}”.")
        check_range("The exponent", self.plan.exponent, LEAST_EXPONENT, MOST_EXPONENT)
        if self.plan.ordered and not self.is_additive:
            raise InputError(_UNORDERED)
        weights = self.study.weights_or_ones
        weights = weights if self.plan.weighted else np.ones_like(weights)
        self.people, self.weights = people, weights if people is None else weights * people
        if not self.weights.any():
            raise InputError("Nobody who counts is in this group.")
        self._draws = max(_DRAWS // len(weights), 1) if self.plan.rule == "randomised" else 1
        self.row_weights = np.tile(self.weights / (self._draws * self.weights.sum()), self._draws)

    @cached_property
    def partworths(self) -> Partworths:
        """On the logit scale, and in the plan's orders."""
        return in_order(self.estimate.utilities, self.plan.ordered)

    def _predicted(self, codes: Floats) -> Floats:
        """The model's own utilities of rows of levels, which everyone is shown."""
        people = self.study.n_respondents
        shown = replace(
            self.study,
            codes=np.tile(codes.astype(np.int32), (people, 1)),
            is_none=np.tile((codes == NOT_SHOWN).all(axis=1), people),
            task_starts=np.arange(people + 1) * len(codes),
            chosen=np.zeros(people, dtype=np.int64),
            respondent_starts=np.arange(people + 1),
        )
        return self.estimate.scale * self.estimate.fit.utilities(shown).reshape(people, -1)

    def _blended(self, offers: Floats) -> Floats:
        """Between two amounts, the line through the utilities at both."""
        lower = np.floor(offers)
        between, total = np.flatnonzero((offers > lower).any(axis=0)), np.zeros(1)
        for corner in itertools.product((False, True), repeat=len(between)):
            codes, parts = lower.copy(), (offers - lower)[:, between]
            codes[:, between] += (parts > 0) * np.array(corner, dtype=int)
            weights = np.where(corner, parts, 1 - parts).prod(axis=1)
            total = total + weights * self._predicted(codes)
        return total

    def _by_rule(self, utilities: Floats, loads: Floats) -> Floats:
        values = self.plan.exponent * utilities
        if self.plan.rule != "randomised":
            return values
        # A first choice under Gumbel noise is a logit, so only the levels' noise is drawn.
        spread = np.pi * np.sqrt(_LEVEL_NOISE / 6 / len(self.study.attributes))
        noise = _noise(len(self.row_weights), loads.shape[1]) @ (spread * loads.T)
        return (np.tile(values, (self._draws, 1)) + noise) / np.sqrt(1 - _LEVEL_NOISE)

    def values(self, offers: Floats) -> Floats:
        loads = loadings(self.study, offers)
        utilities = self.partworths.values @ loads.T if self.is_additive else self._blended(offers)
        return self._by_rule(utilities, loads)

    def values_in(self, scenario: Scenario) -> Floats:
        """Of its products, and then of None if that is on."""
        names = [product.name for product in scenario.products] + [NONE] * scenario.none
        if not scenario.products:
            raise InputError(f"“{scenario.name}” has no product. Add one.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"“{scenario.name}” has two options named “{twice[0]}”. Rename one.")
        if scenario.none and not self.study.has_none:
            raise InputError("The survey offered no None, so it cannot be simulated.")
        values = self.values(offers_of(self.study, scenario.products))
        if not scenario.none:
            return values
        count, loads = len(self.study.attributes), np.zeros((1, len(levels_of(self.study))))
        loads[0, -1] = np.sqrt(count)  # as much noise as a whole product
        none = (
            self.partworths.values[:, -1:]
            if self.is_additive
            else self._predicted(np.full((1, count), NOT_SHOWN))
        )
        return np.hstack([values, self._by_rule(none, loads)])

    def attraction(self, gaps: Floats) -> Floats:
        """The odds of options that are `gaps` below the best one."""
        return (gaps < TIE).astype(np.float64) if self.plan.rule == "first" else np.exp(-gaps)

    def split(self, values: Floats) -> Floats:
        odds = self.attraction(values.max(axis=1, keepdims=True) - values)
        return np.asarray(self.row_weights / odds.sum(axis=1) @ odds)

    def shares(self, scenario: Scenario) -> pd.Series:
        """Fractions, by product and None. They are of preference, and not of a real market."""
        names = [product.name for product in scenario.products] + [NONE] * scenario.none
        return pd.Series(self.split(self.values_in(scenario)), pd.Index(names, name="product"))
