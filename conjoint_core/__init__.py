"""Conjoint Lab's core: read a choice study, tune and fit a model, and judge its predictions."""

from conjoint_core.errors import ConjointError, ConvergenceError, InputError, QuestionError
from conjoint_core.evaluation.analysis import assess, estimate
from conjoint_core.evaluation.tuning import tune
from conjoint_core.models.linear_svm import LinearSVM
from conjoint_core.models.pooled_logit import PooledLogit
from conjoint_core.reading import read_study
from conjoint_core.study import Study

__all__ = [
    "ConjointError",
    "ConvergenceError",
    "InputError",
    "LinearSVM",
    "PooledLogit",
    "QuestionError",
    "Study",
    "assess",
    "estimate",
    "read_study",
    "tune",
]
