"""Leave-one-question-out validation, with the folds on separate threads."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.errors import Progress, part, silent
from conjoint_core.evaluation.metrics import Predictions, task_hits
from conjoint_core.evaluation.splits import folds
from conjoint_core.models.base import Model
from conjoint_core.study import Study
from conjoint_core.threads import parallel_map

Measure = TypeVar("Measure")


def _cross_validate(
    study: Study,
    models: Sequence[Model],
    measure: Callable[[Study, Floats], Measure],
    progress: Progress,
) -> list[list[Measure]]:
    """For each fold and each model, `measure` the left-out tasks and their predicted utilities."""
    left_out = folds(study)
    share = 1 / (len(left_out) * len(models) + 1)
    refits = type(models[0]).refits(study, models, part(progress, 0, share))
    results: list[list[Measure]] = [[] for _ in left_out]

    def report(_done: float) -> None:
        progress(share * (1 + sum(map(len, results))))

    def run(fold: int) -> None:
        tasks = study.select(left_out[fold])
        for fit in refits(left_out[fold], report):
            results[fold].append(measure(tasks, fit.utilities(tasks)))

    parallel_map(run, range(len(left_out)))
    return results


def validation_hit_rates(
    study: Study, models: Sequence[Model], progress: Progress = silent
) -> Floats:
    """The share of left-out tasks that each model predicts. The models are of one class."""
    hits = _cross_validate(study, models, lambda *fold: task_hits(*fold).sum(), progress)
    return np.sum(hits, axis=0) / study.n_tasks


def out_of_fold(study: Study, model: Model, progress: Progress = silent) -> Predictions:
    """Predict every task from a fit that has not seen it."""
    utilities = np.empty(len(study.codes))
    predicted = _cross_validate(study, [model], lambda _, fold: fold, progress)
    for tasks, (fold,) in zip(folds(study), predicted, strict=True):
        utilities[study.rows_of(tasks)] = fold
    return Predictions(study, utilities)
