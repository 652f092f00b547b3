"""Which tasks validation leaves out together."""

import numpy as np

from conjoint_core.arrays import Integers
from conjoint_core.data.study import Study

MOST_FOLDS = 30
_RESPONDENT_FOLDS = 10


def fold_numbers(study: Study) -> Integers:
    """Each task's fold. Fold t has everyone's t-th task.

    Past `MOST_FOLDS` tasks a person, folds repeat. With one task each, they split the people.
    """
    if study.pick_counts.max() > 1:
        return study.task_numbers % MOST_FOLDS
    return (np.cumsum(study.picks) - 1) % _RESPONDENT_FOLDS
