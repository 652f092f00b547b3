"""A fitted kernel model: its true utilities, and their averages by level and pair of levels."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data.design import Design
from conjoint_core.models.fits import Detail, Fit
from conjoint_core.models.svm.kernels import Averages, profiles_of
from conjoint_core.results.partworths import PAIR_INDEX, Partworths
from conjoint_core.solvers.svm.kernel_sums import KernelSums, Tables, add_individual_sums

AVERAGE_EFFECTS = (
    "A kernel model has no additive partworths. Each figure is a level's average effect over all "
    "combinations of the other attributes, so these figures and the importances leave the "
    "interactions out. Hit rates use the model's true utilities."
)
ORDER_ON_AVERAGE = (
    "In a kernel model an order holds for the average effects. Its interactions can still reverse "
    "it within a particular product."
)
_NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class KernelFit(Fit):
    """Equation (10): a function that everyone shares, plus each respondent's own."""

    measure = "Average effect"
    is_additive = False
    offer_cost = 500

    kernel: Tables
    profiles: Integers  # the distinct ones
    shown: Integers  # (rows of the study,) which profile each is
    shared: Floats  # (profiles,) coefficients
    own: Floats  # (rows of the study,) coefficients, each in its respondent's function

    @property
    def _starts(self) -> Integers:
        return self.study.respondent_row_starts

    def _values(self, targets: Integers, starts: Integers) -> Floats:
        values = np.zeros(len(targets))
        if len(targets) and self.shared.any():
            values = KernelSums(self.kernel, self.profiles, targets)(self.shared)
        sources = self.profiles[self.shown]
        add_individual_sums(self.kernel, sources, self.own, self._starts, targets, starts, values)
        return values

    def scores(self, design: Design) -> Floats:
        return self._values(profiles_of(design), design.respondent_row_starts)

    @cached_property
    def _averages(self) -> Averages:
        tables = map(self.kernel.table, range(len(self.kernel.sizes)))
        return Averages(tables, self.kernel.degree, self.study, self.profiles)

    @cached_property
    def _owners(self) -> sparse.csr_array:
        """Respondents × profiles: their own coefficients."""
        shape = self.study.n_respondents, len(self.profiles)
        return sparse.csr_array((self.own, self.shown, self._starts), shape=shape, copy=True)

    @cached_property
    def _effects(self) -> Floats:
        def combine(averages: Floats) -> Floats:
            return self._owners @ averages + self.shared @ averages

        columns = [combine(effects) for effects in self._averages.level_effects()]
        if self.study.has_none:
            none = np.tile([*(self.kernel.sizes[:-1] - 1), 1], (self.study.n_respondents, 1))
            values = self._values(none, np.arange(len(none) + 1))
            columns.append(values - combine(self._averages.overall()))
        effects = np.column_stack(columns)
        effects[np.abs(effects) < _NOISE * np.abs(effects).max()] = 0.0
        return effects

    @cached_property
    def free_partworths(self) -> Partworths:
        """Each level's average effect, and None's distance from the average product."""
        return Partworths(self.study, self._effects)

    def _at_levels(self, codes: Floats) -> Floats:
        """(respondents, products): the scores of products that everyone is shown."""
        people = self.study.n_respondents
        shown = Design(
            attributes=self.study.attributes,
            codes=np.tile(codes.astype(np.int32), (people, 1)),
            is_none=np.zeros(people * len(codes), np.bool_),
            has_none=self.study.has_none,
            task_starts=np.arange(people + 1) * len(codes),
            respondent_starts=np.arange(people + 1),
        )
        return self.scores(shown).reshape(people, -1)

    def beyond_partworths(self, offers: Floats) -> Floats:
        """An amount between two levels lies on the line through the scores at both."""
        lower = np.floor(offers)
        between = np.flatnonzero((offers > lower).any(axis=0))
        fractions = (offers - lower)[:, between]
        total = -self.free_partworths.of_offers(offers)
        for is_upper in product((False, True), repeat=len(between)):
            codes = lower.copy()
            codes[:, between] = np.where(is_upper, np.ceil(offers[:, between]), lower[:, between])
            parts = np.where(is_upper, fractions, 1 - fractions).prod(axis=1)
            total += parts * self._at_levels(codes)
        return total

    @cached_property
    def interactions(self) -> pd.DataFrame:
        """What each pair of levels adds to its two average effects; the strongest come first.

        The `effect` is the weighted mean over respondents.
        """
        study = self.study
        weights = study.weights_or_ones
        average = self.shared + weights @ self._owners / weights.sum()
        rows = []
        for *pair, effects in self._averages.interactions(average):
            first, second = (study.attributes[index] for index in pair)
            levels = product(first.reported_levels, second.reported_levels)
            rows += [
                (first.name, one, second.name, other, effect)
                for (one, other), effect in zip(levels, effects.ravel(), strict=True)
            ]
        table = pd.DataFrame(rows, columns=[*PAIR_INDEX, "effect"]).astype({"effect": float})
        return table.set_index(PAIR_INDEX).sort_values("effect", key=np.abs, ascending=False)

    @property
    def notes(self) -> tuple[str, ...]:
        if any(attribute.order for attribute in self.study.attributes):
            return AVERAGE_EFFECTS, ORDER_ON_AVERAGE
        return (AVERAGE_EFFECTS,)

    def details(self, scale: float = 1.0) -> tuple[Detail, ...]:
        explanation = (
            "What two levels add together, beyond their own average effects, for the average "
            "person. A kernel finds small interactions even in noise: trust them if it beats the "
            "default SVM on the Hit rates page."
        )
        found = Detail("interactions", "Interactions", explanation, scale * self.interactions)
        return (found,) if len(found.table) else ()
