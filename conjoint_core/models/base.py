"""What every model offers: settings, a fit, and the refits that validation needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data.study import Study
from conjoint_core.models.fits import Fit
from conjoint_core.models.settings import Option, Setting, spell
from conjoint_core.progress import Progress, SideBySide, silent

Refit = Callable[[Any, Progress], Fit]
"""Fits a model with some tasks left out, on one thread, starting from its previous answer."""

Folds = Callable[[Flags], Refit]
"""Makes the `Refit` that leaves out the flagged tasks. Several threads may call it at once."""


@dataclass(frozen=True)
class Climb:
    """How the automatic search explores a model's settings."""

    seeds: tuple[dict[str, float], ...] = ()  # where it starts
    ridges: tuple[dict[str, int], ...] = ()  # steps in several settings that keep a fit good
    budget: int = 25  # the most settings that it tries


@dataclass(frozen=True)
class Model(ABC):
    """Settings that can be fitted to a study."""

    label: ClassVar[str]
    purpose: ClassVar[str]  # a sentence that helps an analyst to choose
    options: ClassVar[tuple[Option, ...]] = ()
    pooling: ClassVar[str | None] = None  # the setting that draws people together
    quick: ClassVar[bool] = False  # whether hundreds of settings take only seconds

    @property
    def title(self) -> str:
        return self.label

    @property
    def settings(self) -> tuple[Setting, ...]:
        return ()

    @property
    def climb(self) -> Climb:
        return Climb()

    @property
    def parameters(self) -> dict[str, float]:
        return {setting.name: getattr(self, setting.name) for setting in self.settings}

    @property
    def untuned(self) -> Self:
        """The model with its options, and its default settings."""
        return self.with_settings({name: getattr(type(self), name) for name in self.parameters})

    def describe(self) -> str:
        """The settings in a line, such as “C = 1/4, θ = 8”."""
        return ", ".join(f"{s.symbol} = {spell(getattr(self, s.name))}" for s in self.settings)

    def __str__(self) -> str:
        return f"{self.title}: {self.describe()}" if self.settings else self.title

    def with_settings(self, values: Mapping[str, Any]) -> Self:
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
        """Do the work that all validation folds share, for this model and its other settings."""

    def refits(
        self, study: Study, samples: Sequence[Integers], progress: Progress
    ) -> Iterator[Fit]:
        """Fit to each sample of the respondents in turn, as closely as to a validation fold.

        A fit's study may lack the tasks.
        """
        steps = SideBySide(progress, len(samples))
        for index, people in enumerate(samples):
            drawn = study.drawn(people)
            yield self.folds(drawn, silent)(np.zeros(drawn.n_tasks, np.bool_))(
                self, steps.of(index)
            )
            steps.of(index)(1.0)
