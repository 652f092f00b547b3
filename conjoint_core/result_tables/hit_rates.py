"""How well a model predicts each kind of task, beside chance. Nothing here is weighted."""

import math
from dataclasses import dataclass

import pandas as pd

from conjoint_core.errors import ConvergenceError
from conjoint_core.evaluation.analysis import Assessment
from conjoint_core.evaluation.metrics import Predictions, Rate, chance
from conjoint_core.models import PooledLogit

HOLDOUT, FIXED, VALIDATION, IN_SAMPLE = "Holdout", "Fixed", "Validation", "In sample"
CHANCE = "Chance"


@dataclass(frozen=True, eq=False)
class Accuracy:
    """A row of the table."""

    predictions: Predictions
    rate: Rate
    share_error: float = math.nan  # of predicted shares, as a fraction; only for fixed tasks

    @classmethod
    def of(cls, predictions: Predictions) -> "Accuracy":
        return cls(predictions, predictions.hit_rate())

    @property
    def rlh(self) -> float:
        """Root likelihood. It takes a pass over every row, so it waits until it is asked for."""
        return self.predictions.rlh()


def hit_rates(assessment: Assessment) -> dict[str, Accuracy]:
    """A row for each kind of task that the study has, the most trustworthy first.

    The last row is `CHANCE`: a blind guess at the tasks of the first row.
    """
    rows = {}
    if assessment.holdout:
        rows[HOLDOUT] = Accuracy.of(assessment.holdout)
    if fixed := assessment.fixed:
        rows[FIXED] = Accuracy(fixed, fixed.hit_rate(), fixed.share_error())
    rows[VALIDATION] = Accuracy.of(assessment.validation)
    rows[IN_SAMPLE] = Accuracy.of(assessment.in_sample)
    rows[CHANCE] = Accuracy.of(chance(assessment.honest.study))
    return rows


def pooled_baseline(assessment: Assessment) -> Accuracy | None:
    """A further row: the same partworths for everyone, tested on the first row's tasks.

    None if no tasks were kept out of the fit, or if the pooled logit does not converge.
    """
    if not (assessment.holdout or assessment.fixed):
        return None
    try:
        pooled = PooledLogit().fit(assessment.in_sample.study)
    except ConvergenceError:
        return None
    unseen = assessment.honest.study
    return Accuracy.of(Predictions(unseen, pooled.utilities(unseen)))


def hit_rates_by_respondent(assessment: Assessment) -> pd.DataFrame:
    """Fractions, with a row per respondent and a column per kind of task but the fixed ones."""
    tests = {
        HOLDOUT: assessment.holdout,
        VALIDATION: assessment.validation,
        IN_SAMPLE: assessment.in_sample,
    }
    return pd.DataFrame({name: test.by_respondent() for name, test in tests.items() if test})
