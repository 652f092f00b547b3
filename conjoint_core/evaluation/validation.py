"""Leave-one-question-out validation, with the folds on separate threads."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.errors import Progress, part, silent
from conjoint_core.evaluation.metrics import Predictions, task_hits
from conjoint_core.evaluation.splits import folds
from conjoint_core.models.base import Folds, Model, Refit
from conjoint_core.study import Study
from conjoint_core.threads import parallel_map

Measure = TypeVar("Measure")

_KEPT_ROWS = 2_000_000  # over all folds; a solver holds some 400 bytes a row


class Validation:
    """Predicts each of a study's tasks from fits that have not seen it.

    Between calls, each fold keeps its last solution as the next start, if memory allows.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._left_out = folds(study)
        self._folds: Folds | None = None
        self._kept: dict[int, Refit] = {}

    def hit_rates(self, models: Sequence[Model], progress: Progress = silent) -> Floats:
        """The share of left-out tasks that each model predicts. The models are of one class."""
        keep = len(self._study.codes) * len(self._left_out) <= _KEPT_ROWS
        hits = self._run(models, lambda *fold: task_hits(*fold).sum(), keep, progress)
        return np.sum(hits, axis=0) / self._study.n_tasks

    def predictions(self, model: Model, progress: Progress = silent) -> Predictions:
        """Every task's out-of-fold utilities."""
        utilities = np.empty(len(self._study.codes))
        predicted = self._run([model], lambda _, fold: fold, False, progress)
        for tasks, (fold,) in zip(self._left_out, predicted, strict=True):
            utilities[self._study.rows_of(tasks)] = fold
        return Predictions(self._study, utilities)

    def _run(
        self,
        models: Sequence[Model],
        measure: Callable[[Study, Floats], Measure],
        keep: bool,
        progress: Progress,
    ) -> list[list[Measure]]:
        """For each fold and model, `measure` the left-out tasks and their predicted utilities."""
        share = 1 / (len(self._left_out) * len(models) + 1)
        without = self._folds = self._folds or models[0].folds(
            self._study, part(progress, 0, share)
        )
        results: list[list[Measure]] = [[] for _ in self._left_out]

        def report(_done: float) -> None:
            progress(share * (1 + sum(map(len, results))))

        def run(fold: int) -> None:
            tasks = self._study.select(self._left_out[fold])
            refit = self._kept.get(fold) or without(self._left_out[fold])
            for model in models:
                results[fold].append(measure(tasks, refit(model, report).utilities(tasks)))
            if keep:
                self._kept[fold] = refit

        parallel_map(run, range(len(self._left_out)))
        return results
