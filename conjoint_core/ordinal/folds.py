"""Which cases validation leaves out, and when."""

from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data.ratings import Ratings
from conjoint_core.errors import InputError

FOLDS = 5
HOLDOUT = -1  # in place of a fold
_FEWEST_FOR_A_HOLDOUT = 10  # tasks


class Split(NamedTuple):
    seen: Flags  # (cases,)
    left_out: Integers  # the cases that are predicted


def folds_of(ratings: Ratings) -> Integers:
    """Each case's fold. A fifth of the tasks, or the file's own test rows, are the `HOLDOUT`.

    Tasks are dealt out in turn within each respondent, or without those within each rank. They
    are shuffled first, by a fixed seed and in a way that ignores the order of the file's rows.
    """
    study, tasks = ratings.study, ratings.tasks
    firsts = np.searchsorted(tasks, np.arange(study.n_tasks))
    owners, ranks = study.task_respondents, ratings.ranks[firsts]
    shuffled = np.empty(study.n_tasks)
    by_content = np.lexsort([ranks, *study.codes[ratings.shown[firsts]].T, owners])
    shuffled[by_content] = np.random.default_rng(0).random(study.n_tasks)
    several_people = owners[0] != owners[-1]
    order = np.lexsort([shuffled, owners if several_people else ranks])
    if ratings.is_test is not None:
        held = ratings.is_test[firsts][order]
    elif len(order) >= _FEWEST_FOR_A_HOLDOUT:
        held = np.arange(len(order)) % FOLDS == FOLDS // 2
    else:
        held = np.zeros(len(order), dtype=np.bool_)
    if (~held).sum() < 2:
        raise InputError("Validation needs at least two ratings or tasks outside the holdout.")
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.where(held, HOLDOUT, np.cumsum(~held) % FOLDS)
    # The second stage of a dual response shares the fold of the pick before it.
    pick_of_task = np.flatnonzero(study.picks)[np.cumsum(study.picks) - 1]
    return folds[pick_of_task][tasks]


def splits_of(ratings: Ratings) -> tuple[list[Split], Split | None]:
    """One for each fold, and the holdout's if there is one."""
    folds = folds_of(ratings)
    is_held = folds == HOLDOUT
    splits = [
        Split(~is_held & (folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds[~is_held])
    ]
    return splits, Split(~is_held, np.flatnonzero(is_held)) if is_held.any() else None
