"""Choosing a model's settings by their validation hit rate."""

import itertools
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.interactions import find_interactions
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.evaluation.splits import training_of
from conjoint_core.evaluation.validation import Validation
from conjoint_core.models import AdaptiveSVM
from conjoint_core.models.base import Model
from conjoint_core.progress import Progress, part, silent

Grid = Mapping[str, Sequence[float]]
SearchKind = Literal["automatic", "paper"]
Cell = tuple[int, ...]  # a position in each setting's values

MOST_CELLS = 2_500
_CELLS_PER_ROUND = 4
# How far below the best hit rate a cell is still worth a closer look. The surface's noise, and so
# this margin, shrinks with the root of the number of tasks past the paper's 2,000.
_CONTENDS, _NOISY_TASKS = 0.0035, 2_000


@dataclass(frozen=True)
class Tuning:
    """The validation hit rate of each model that was tried, and what `tune` was asked."""

    hit_rates: dict[Model, Rate]
    seconds: float = 0.0
    search: SearchKind = "automatic"
    grid: Grid | None = None

    @staticmethod
    def of_one(model: Model, hit_rate: Rate) -> "Tuning":
        return Tuning({model: hit_rate}, grid={name: [x] for name, x in model.parameters.items()})

    def covers(self, search: SearchKind) -> bool:
        """Whether this search, of all settings, is among what was tried."""
        return not self.grid and self.search in (search, "paper")

    def merged(self, other: "Tuning") -> "Tuning":
        """All that either tried on the same tasks, under the wider of their searches."""
        is_wider = other.covers(other.search) and not self.covers(other.search)
        if not is_wider and other.hit_rates.keys() <= self.hit_rates.keys():
            return self
        wider = other if is_wider else self
        rates = other.hit_rates | self.hit_rates
        return Tuning(rates, self.seconds + other.seconds, wider.search, wider.grid)

    @property
    def best(self) -> Model:
        """The model with the highest hit rate; of several, the most cautious."""
        return self.best_with({})

    def best_with(self, fixed: Mapping[str, float]) -> Model:
        """The same, among the models that have these settings."""
        rates = self.hit_rates
        models = (m for m in rates if all(getattr(m, name) == x for name, x in fixed.items()))
        return min(models, key=lambda model: (-round(rates[model].value, 10), model.rank))

    @property
    def surface(self) -> pd.DataFrame:
        """A row per model: its settings, its `hit_rate`, and that rate's `low` and `high` ends."""
        return pd.DataFrame(
            {**model.parameters, "hit_rate": rate.value, "low": rate.low, "high": rate.high}
            for model, rate in self.hit_rates.items()
        )


def parse_values(text: str) -> list[float]:
    """A typed list of values for a grid, such as “1/8 0.5 2”."""
    values = []
    for word in re.split(r"(?:,?[\s;])+", text.strip(" ,;")):
        try:
            above, slash, below = word.partition("/")
            values.append(float(above) / float(below if slash else 1))
        except (ValueError, ZeroDivisionError) as error:
            raise InputError(
                f"“{word}” is not a number. Write values such as 1/8 0.5 2, with spaces between."
            ) from error
    return values


def tune(
    study: Study,
    model: Model | None = None,
    *,
    search: SearchKind = "automatic",
    grid: Grid | None = None,
    holdout: int | None = None,
    progress: Progress = silent,
) -> Tuning:
    """Try other settings of a model, by default `AdaptiveSVM`, on the tasks outside the holdout.

    If the model leaves its interactions open, they are found first.

    `grid` lists the values to try for some settings; a single value fixes one. The others take
    all the paper's values under the "paper" search. The "automatic" search climbs from a few
    seeds through a wider span.
    """
    if search not in ("automatic", "paper"):
        raise InputError(f"The search must be “automatic” or “paper”, not “{search}”.")
    started = time.perf_counter()
    training, model = training_of(study, holdout), model or AdaptiveSVM()
    if model.leaves_interactions_open:
        found = find_interactions(training, model.untuned, part(progress, 0, 0.6))
        model, progress = model.with_interactions(found), part(progress, 0.6, 1)
    axes = {s.name: s.grid if search == "paper" else s.span for s in model.settings}
    for name, values in (grid or {}).items():
        if name not in axes or not len(values):
            known = " or ".join(axes) or "nothing, since this model has no settings"
            raise InputError(f"A grid needs values for {known}; check “{name}”.")
        axes[name] = tuple(sorted(set(map(float, values))))
    lattice = _Lattice(training, model, axes)
    exhaustive = search == "paper" or axes.keys() == (grid or {}).keys()
    if exhaustive or lattice.size <= model.climb.budget:
        if lattice.size > MOST_CELLS:
            raise InputError(
                f"The grid has {lattice.size:,} combinations; the limit is {MOST_CELLS:,}."
            )
        lattice.validate(list(itertools.product(*map(range, lattice.shape))), progress)
    else:
        margin = _CONTENDS * min(1, _NOISY_TASKS / training.n_tasks) ** 0.5
        _climb(lattice, model.climb.budget, margin, progress)
    rates = {lattice.model_at(cell): rate for cell, rate in lattice.rates.items()}
    return Tuning(rates, time.perf_counter() - started, search, grid or None)


class _Lattice:
    """Every combination of the settings' values, and the hit rates found so far."""

    def __init__(self, study: Study, model: Model, axes: dict[str, tuple[float, ...]]) -> None:
        self._validation, self._model, self._axes = Validation(study), model, axes
        self.shape = [len(values) for values in axes.values()]
        self.size = math.prod(self.shape)
        self.rates: dict[Cell, Rate] = {}
        self._descending = False

    def model_at(self, cell: Cell) -> Model:
        values = {name: axis[i] for (name, axis), i in zip(self._axes.items(), cell, strict=True)}
        return self._model.with_settings(values)

    def validate(self, cells: list[Cell], progress: Progress) -> None:
        # Up the ranks, then down in the next round, so that no fit starts far from the last.
        cells = sorted(cells, key=lambda cell: self.model_at(cell).rank, reverse=self._descending)
        self._descending ^= True
        rates = self._validation.hit_rates([self.model_at(c) for c in cells], progress)
        self.rates.update(zip(cells, rates, strict=True))

    def seeds(self) -> list[Cell]:
        """The cells nearest to the model's seeds."""
        cells = (
            tuple(
                int(np.abs(np.subtract(axis, seed[name])).argmin())
                for name, axis in self._axes.items()
            )
            for seed in self._model.climb.seeds or (self._model.untuned.parameters,)
        )
        return list(dict.fromkeys(cells))

    def neighbours(self, cell: Cell, *, leads: bool) -> Iterator[Cell]:
        """The cells one step away, first along the model's ridges and then along each setting.

        Only the leading cell may step to values beyond the paper's, which are slower to fit.
        """
        ridges = self._model.climb.ridges
        for move in (*ridges, *({name: 1} for name in self._axes)):
            for way in (1, -1):
                near = tuple(
                    i + way * move.get(name, 0) for i, name in zip(cell, self._axes, strict=True)
                )
                inside = all(0 <= i < size for i, size in zip(near, self.shape, strict=True))
                if inside and ((leads and move in ridges) or self._is_usual(near)):
                    yield near

    def _is_usual(self, cell: Cell) -> bool:
        return all(
            axis != setting.span or axis[i] in setting.grid
            for setting, axis, i in zip(
                self._model.settings, self._axes.values(), cell, strict=True
            )
        )


def _climb(lattice: _Lattice, budget: int, margin: float, progress: Progress) -> None:
    """Start from the seeds; in each round, try the untried neighbours of the best cells."""
    rates, cells = lattice.rates, lattice.seeds()
    while cells:
        lattice.validate(
            cells, part(progress, len(rates) / budget, (len(rates) + len(cells)) / budget)
        )
        ranked = sorted(rates, key=lambda cell: -round(rates[cell].value, 10))
        least = rates[ranked[0]].value - margin
        contenders = [cell for cell in ranked if rates[cell].value >= least]
        near = (lattice.neighbours(cell, leads=cell == ranked[0]) for cell in contenders)
        untried = [cell for cell in dict.fromkeys(itertools.chain(*near)) if cell not in rates]
        cells = untried[: min(_CELLS_PER_ROUND, budget - len(rates))]
