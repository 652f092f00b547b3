"""Leave-one-question-out validation, with the folds on separate threads."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data.study import Study
from conjoint_core.evaluation.metrics import Predictions, Rate, rate, task_hits
from conjoint_core.evaluation.splits import folds
from conjoint_core.models.base import Model, Refitter
from conjoint_core.progress import Progress, SideBySide, part, silent
from conjoint_core.threads import parallel_map

_KEPT_ROWS = 2_000_000  # over all folds; a solver holds some 400 bytes a row


class Validation:
    """Predicts each of a study's tasks from fits that have not seen it.

    Between calls, each fold keeps its last solution as the next start, if memory allows.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._left_out = folds(study)
        self._whole: Refitter | None = None
        self._kept: dict[int, Refitter] = {}  # by fold

    def hit_rates(self, models: Sequence[Model], progress: Progress = silent) -> list[Rate]:
        """The share of left-out tasks that each model predicts. They differ only in settings."""
        study, lock = self._study, threading.Lock()
        totals = np.zeros((len(models), study.n_respondents))

        def count(index: int, _fold: int, tasks: Study, utilities: Floats) -> None:
            # Rounded so that sums are exact, in whatever order the threads add them.
            hits = np.round(task_hits(tasks, utilities) * 2**40) / 2**40
            by_respondent = np.bincount(tasks.task_respondents, hits, study.n_respondents)
            with lock:
                totals[index] += by_respondent

        has_room = len(study.codes) * len(self._left_out) <= _KEPT_ROWS
        self._run(models, count, has_room, progress)
        return [rate(hits, study.pick_counts) for hits in totals]

    def predictions(self, model: Model, progress: Progress = silent) -> Predictions:
        """Every task's out-of-fold utilities."""
        predicted = np.empty(len(self._study.codes))

        def note(_index: int, fold: int, _tasks: Study, utilities: Floats) -> None:
            predicted[self._study.rows_of(self._left_out[fold])] = utilities

        self._run([model], note, False, progress)
        return Predictions(self._study, predicted)

    def _run(
        self,
        models: Sequence[Model],
        record: Callable[[int, int, Study, Floats], None],
        keep: bool,
        progress: Progress,
    ) -> None:
        """For each model and fold, `record` the left-out tasks and their predicted utilities."""
        preparing = 1 / (len(self._left_out) * len(models) + 1)
        if self._whole is None:
            self._whole = models[0].refitter(self._study, part(progress, 0, preparing))
        whole, steps = self._whole, SideBySide(part(progress, preparing, 1), len(self._left_out))

        def run(fold: int) -> None:
            tasks = self._study.select(self._left_out[fold])
            refitter = self._kept.get(fold) or whole.without(self._left_out[fold])
            for index, model in enumerate(models):
                report = part(steps.of(fold), index / len(models), (index + 1) / len(models))
                record(index, fold, tasks, refitter.fit(model, report).utilities(tasks))
                report(1.0)
            if keep:
                self._kept[fold] = refitter

        parallel_map(run, range(len(self._left_out)))
