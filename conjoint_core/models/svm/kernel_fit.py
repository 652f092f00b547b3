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
from conjoint_core.results.partworths import Partworths
from conjoint_core.solvers.svm.kernel_sums import KernelSums, Tables, add_individual_sums

AVERAGE_EFFECTS = (
    "A kernel model has no additive partworths. Each figure is a level's average effect over all "
    "combinations of the other attributes, so these figures and the importances leave the "
    "interactions out. Hit rates use the model's true utilities."
)
_NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class KernelFit(Fit):
    """Equation (10): a function that everyone shares, plus each respondent's own."""

    measure = "Average effect"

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

    def utilities(self, design: Design) -> Floats:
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

    def by_level(self) -> Partworths:
        """Each level's average effect, and None's distance from the average product."""
        return Partworths(self.study, self._effects)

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
        names = ["attribute", "level", "other attribute", "other level"]
        table = pd.DataFrame(rows, columns=[*names, "effect"]).astype({"effect": float})
        return table.set_index(names).sort_values("effect", key=np.abs, ascending=False)

    @property
    def notes(self) -> tuple[str, ...]:
        return (AVERAGE_EFFECTS,)

    def details(self, scale: float = 1.0) -> tuple[Detail, ...]:
        explanation = (
            "What two levels add together, beyond their own average effects, for the average "
            "person. A kernel finds small interactions even in noise: trust them if it beats the "
            "linear SVM on the Hit rates page."
        )
        found = Detail("interactions", "Interactions", explanation, scale * self.interactions)
        return (found,) if len(found.table) else ()
