"""What a model's settings do to its predictions and to its answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.tuning import Tuning, tune
from conjoint_core.models.base import Model
from conjoint_core.models.settings import Setting
from conjoint_core.progress import Progress, SideBySide, part, silent
from conjoint_core.results.partworths import Partworths, levels_of

_FOLLOWED = 60  # respondents


def values_around(setting: Setting, value: float, stride: int = 1) -> list[float]:
    """Every `stride`-th of the setting's usual values, extended to `value` and a step beyond."""
    values = sorted({*setting.span, value})
    own = values.index(value)
    first = min(values.index(setting.grid[0]), own - stride)
    last = max(values.index(setting.grid[-1]), own + stride)
    stride = stride if len(setting.span) > 6 else 1
    return [x for i, x in enumerate(values) if first <= i <= last and (i - own) % stride == 0]


def vary(
    study: Study,
    model: Model,
    settings: Iterable[Setting],
    *,
    stride: int = 1,
    holdout: int | None = None,
    progress: Progress = silent,
) -> Tuning:
    """Validation hit rates over a grid of these settings, with the others as they are."""
    grid = {name: [value] for name, value in model.parameters.items()}
    grid |= {s.name: values_around(s, model.parameters[s.name], stride) for s in settings}
    return tune(study, model, grid=grid, holdout=holdout, progress=progress)


def _partworths(study: Study, models: Sequence[Model], progress: Progress) -> Iterator[Partworths]:
    """Each model's partworths on all tasks; every fit starts from the one before."""
    refitter = models[0].refitter(study, part(progress, 0, 0))
    steps = SideBySide(progress, len(models))
    for index, model in enumerate(models):
        yield refitter.fit(model, steps.of(index)).by_level()
        steps.of(index)(1.0)


@dataclass(frozen=True, eq=False)
class Pooling:
    """Zero-centred partworths along the setting that draws people together."""

    setting: Setting
    values: list[float]
    levels: pd.DataFrame
    means: Floats  # (values, levels) over everyone
    spreads: Floats  # (values, levels) standard deviations over everyone
    followed: Floats  # (values, some evenly spaced respondents, levels)


def pooling(study: Study, model: Model, *, progress: Progress = silent) -> Pooling:
    """Refit along the model's `pooling` setting, with the others as they are."""
    setting = next((each for each in model.settings if each.name == model.pooling), None)
    if setting is None:
        raise InputError(f"{model.title} has no setting that draws people together.")
    values = sorted({*setting.extremes, *setting.span, model.parameters[setting.name]})
    people = np.linspace(0, study.n_respondents - 1, min(study.n_respondents, _FOLLOWED))
    means, spreads, followed = [], [], []
    for each in _partworths(
        study, [model.with_settings({setting.name: x}) for x in values], progress
    ):
        centred = each.zero_centred()
        summary = centred.summary()
        means.append(summary["mean"])
        spreads.append(summary["sd"])
        followed.append(centred.values[people.astype(int)])
    return Pooling(setting, values, levels_of(study), *map(np.array, (means, spreads, followed)))


@dataclass(frozen=True, eq=False)
class Rankings:
    """Mean importances under the settings whose hit rate is within a standard error of the best."""

    best: Model
    tried: int
    importances: pd.DataFrame  # a row per such setting, the best first; columns by its ranking

    @property
    def ranks(self) -> pd.DataFrame:
        return self.importances.round(6).rank(axis=1, ascending=False, method="min")

    @property
    def unsettled(self) -> list[tuple[str, str]]:
        """The pairs of attributes whose order depends on the setting."""
        ranks = self.ranks
        return [
            (higher, lower)
            for place, higher in enumerate(ranks.columns)
            for lower in ranks.columns[place + 1 :]
            if (ranks[higher] > ranks[lower]).any()
        ]


def near_best(tuning: Tuning) -> list[Model]:
    """The tried settings whose hit rate is within a standard error of the best."""
    best, rates = tuning.best, tuning.hit_rates
    least = rates[best].value - np.nan_to_num(rates[best].error)
    return sorted((m for m in rates if rates[m].value >= least), key=lambda model: model.rank)


def rankings(study: Study, tuning: Tuning, *, progress: Progress = silent) -> Rankings:
    """Refit on all tasks under each near-best setting that was tried."""
    best, rates, near = tuning.best, tuning.hit_rates, near_best(tuning)
    summaries = [each.importance_summary() for each in _partworths(study, near, progress)]
    table = pd.DataFrame(
        [summary["mean"].to_numpy() for summary in summaries],
        index=pd.Index([model.describe() for model in near], name="settings"),
        columns=summaries[0]["attribute"],
    )
    first = near.index(best)
    table = table.iloc[[first, *range(first), *range(first + 1, len(near))]]
    return Rankings(best, len(rates), table.iloc[:, np.argsort(-table.iloc[0], kind="stable")])
