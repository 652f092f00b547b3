"""Which tasks are kept for testing, and which are left out in turn for validation."""

from weakref import WeakKeyDictionary

import numpy as np

from conjoint_core.arrays import Flags
from conjoint_core.data.folds import fold_numbers
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError

_TRAINING: WeakKeyDictionary[Study, tuple[int, Study]] = WeakKeyDictionary()  # the last one


def default_holdout(study: Study) -> int:
    """A fifth of a typical respondent's tasks, rounded."""
    return round(float(np.median(study.pick_counts)) / 5)


def largest_holdout(study: Study) -> int:
    """The largest holdout that leaves something to learn from."""
    return int(study.pick_counts.max()) - 1


def holdout_tasks(study: Study, holdout: int | None) -> Flags:
    """Flag each respondent's last `holdout` tasks, but never anyone's first."""
    holdout = default_holdout(study) if holdout is None else holdout
    if not 0 <= holdout <= largest_holdout(study):
        raise InputError(
            f"The holdout must be from 0 to {largest_holdout(study)} tasks, because nobody "
            f"answered more than {study.pick_counts.max()}; it is {holdout}."
        )
    kept = np.maximum(study.pick_counts - holdout, 1)
    return study.task_numbers >= kept[study.task_respondents]


def training_of(study: Study, holdout: int | None) -> Study:
    """The study without its holdout. It is the same object each time, so fits can share work."""
    held = holdout_tasks(study, holdout)
    if not held.any():
        return study
    count, training = _TRAINING.get(study, (0, study))
    if count != held.sum():
        count, training = _TRAINING[study] = int(held.sum()), study.select(~held)
    return training


def folds(study: Study) -> list[Flags]:
    """Leave one question out: the tasks of each fold."""
    if study.picks.sum() < 2:
        raise InputError("Validation needs at least two answered tasks outside the holdout.")
    numbers = fold_numbers(study)
    return [numbers == fold for fold in range(numbers.max() + 1)]
