"""What every model offers: settings, a fit, and the refits that validation needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.coding import Coding, level_utilities, score
from conjoint_core.errors import Progress, silent
from conjoint_core.partworths import Partworths
from conjoint_core.study import Study


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, on the model's own scale.

    `duality_gap` bounds how far `objective` can be above the optimum, as a share of it. It is
    None for a model without such a certificate.
    """

    study: Study
    coding: Coding
    weights: Floats  # (respondents, coded columns)
    objective: float
    duality_gap: float | None

    def utilities(self, study: Study) -> Floats:
        """The utility of every row of `study`, which has the same respondents and attributes."""
        return score(self.coding, study, self.weights)

    def by_level(self) -> Partworths:
        """The partworths, with their summaries."""
        return Partworths(self.study, level_utilities(self.coding, self.study, self.weights))

    @property
    def partworths(self) -> pd.DataFrame:
        """A row per respondent and a column per level."""
        return self.by_level().frame()


Refit = Callable[[Any, Progress], Fit]
"""Fits a model with some tasks left out, on one thread, starting from its previous answer."""

Folds = Callable[[Flags], Refit]
"""Makes the `Refit` that leaves out the flagged tasks. Several threads may call it at once."""


@dataclass(frozen=True)
class Setting:
    """A number that tuning can choose."""

    name: str  # the model's field
    symbol: str
    meaning: str  # in a few of an analyst's words
    advice: str
    grid: tuple[float, ...]  # the paper's values
    span: tuple[float, ...]  # what the automatic search may try
    extremes: tuple[float, ...] = ()  # further values that a slider offers


def spell(value: float) -> str:
    """A setting's value for people: small powers of two are fractions."""
    return f"1/{1 / value:.0f}" if value in powers_of_two(-16, -1) else f"{value:g}"


def powers_of_two(lowest: int, highest: int) -> tuple[float, ...]:
    return tuple(2.0**power for power in range(lowest, highest + 1))


@dataclass(frozen=True)
class Model(ABC):
    """Settings that can be fitted to a study."""

    title: ClassVar[str]
    settings: ClassVar[tuple[Setting, ...]] = ()
    seeds: ClassVar[tuple[dict[str, float], ...]] = ()  # where the automatic search starts
    ridge: ClassVar[tuple[str, ...]] = ()  # settings that are good when they grow together

    @property
    def parameters(self) -> dict[str, float]:
        return {setting.name: getattr(self, setting.name) for setting in self.settings}

    def describe(self) -> str:
        """The settings in a line, such as “C = 1/4, θ = 8”."""
        return ", ".join(f"{s.symbol} = {spell(getattr(self, s.name))}" for s in self.settings)

    def with_settings(self, values: Mapping[str, float]) -> Self:
        return replace(self, **values)

    @property
    def rank(self) -> tuple[float, ...]:
        """Sorts the most cautious settings first, and those with similar solutions together."""
        return tuple(self.parameters.values())

    @abstractmethod
    def fit(self, study: Study, *, progress: Progress = silent) -> Fit:
        """Fit to every task of the study."""

    @abstractmethod
    def folds(self, study: Study, progress: Progress) -> Folds:
        """Do the work that all validation folds share, for this model and others of its class."""
