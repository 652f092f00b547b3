"""What fitting returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data.design import Design
from conjoint_core.data.study import Study
from conjoint_core.models.coding import Coding, as_partworths, score
from conjoint_core.results.orders import in_order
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

    A subclass gives its `scores` and its `free_partworths`. The attributes' orders are applied to
    both here, so they hold for every model.
    """

    measure: ClassVar[str] = "Partworth"  # what a level's figure is
    is_additive: ClassVar[bool] = True  # whether the partworths are all there is to a utility
    offer_cost: ClassVar[int] = 0  # of `beyond_partworths`, against that of adding up partworths
    has_logit_scale: ClassVar[bool] = False  # before calibration

    study: Study
    objective: float | None
    duality_gap: float | None

    @abstractmethod
    def scores(self, design: Design) -> Floats:
        """The score of every row of a design that has the same respondents and attributes."""

    @property
    @abstractmethod
    def free_partworths(self) -> Partworths:
        """The partworths as the model found them, whatever the attributes' orders."""

    def beyond_partworths(self, offers: Floats) -> Floats:
        """What each offer is worth to each respondent, apart from its partworths."""
        return np.zeros((1, 1))

    @property
    def draws(self) -> Floats | None:
        """(draws, respondents, coded columns) on the logit scale, if the model has its own."""
        return None

    @cached_property
    def _ordered(self) -> Partworths:
        return in_order(self.free_partworths)

    def by_level(self) -> Partworths:
        """The partworths, with their summaries."""
        return self._ordered

    def utilities(self, design: Design) -> Floats:
        """The utility of every row of a design that has the same respondents and attributes."""
        if not any(attribute.order for attribute in self.study.attributes):
            return self.scores(design)
        change = self._ordered.of_rows(design) - self.free_partworths.of_rows(design)
        return self.scores(design) + change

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
        if not self.by_level().interactions:
            return ()
        explanation = "What two levels add together, beyond their own partworths, on average."
        table = scale * self.by_level().interaction_summary()
        return (Detail("interactions", "Interactions", explanation, table),)


@dataclass(frozen=True, eq=False)
class AdditiveFit(Fit):
    """A fit in which a product's utility is a sum over its levels, and some pairs of them."""

    coding: Coding
    coefficients: Floats  # (respondents, coded columns), each attribute's summing to zero

    def scores(self, design: Design) -> Floats:
        return score(self.coding, design, self.coefficients)

    @cached_property
    def free_partworths(self) -> Partworths:
        return as_partworths(self.coding, self.study, self.coefficients)


@dataclass(frozen=True, eq=False)
class PosteriorFit(AdditiveFit):
    """Posterior means, with some of the draws behind them."""

    posterior_draws: Floats

    @property
    def draws(self) -> Floats:
        return self.posterior_draws
