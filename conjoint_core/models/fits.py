"""What fitting returns. Predictions use `utilities`, since not every model has partworths."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data.design import Design
from conjoint_core.data.study import Study
from conjoint_core.models.coding import Coding, level_utilities, score
from conjoint_core.results.partworths import Partworths


class Detail(NamedTuple):
    """A table of numbers that only some models have."""

    name: str  # for files and JSON
    title: str
    explanation: str
    table: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Fit(ABC):
    """A fitted model, on the model's own scale.

    `duality_gap` bounds how far `objective` can be above the optimum, as a share of it. It is
    None for a model without such a certificate, and a sampler has no objective either.
    """

    measure: ClassVar[str] = "Partworth"  # what a level's figure is

    study: Study
    objective: float | None
    duality_gap: float | None

    @abstractmethod
    def utilities(self, design: Design) -> Floats:
        """The utility of every row of a design that has the same respondents and attributes."""

    @abstractmethod
    def by_level(self) -> Partworths:
        """The partworths, with their summaries."""

    @property
    def partworths(self) -> pd.DataFrame:
        """A row per respondent and a column per level."""
        return self.by_level().frame()

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the partworths must know."""
        return ()

    def details(self, scale: float = 1.0) -> tuple[Detail, ...]:
        """Further results. Those that add to the partworths are multiplied by `scale`."""
        return ()


@dataclass(frozen=True, eq=False)
class AdditiveFit(Fit):
    """A fit in which a product's utility is the sum of its levels' partworths."""

    coding: Coding
    coefficients: Floats  # (respondents, coded columns), each attribute's summing to zero

    def utilities(self, design: Design) -> Floats:
        return score(self.coding, design, self.coefficients)

    def by_level(self) -> Partworths:
        return Partworths(self.study, level_utilities(self.coding, self.study, self.coefficients))
