"""Conjoint Lab's core: read a choice study, tune and fit a model, and judge its predictions."""

from conjoint_core.errors import ConjointError, ConvergenceError, InputError, QuestionError
from conjoint_core.evaluation.analysis import assess, estimate
from conjoint_core.evaluation.comparison import compare
from conjoint_core.evaluation.tuning import tune
from conjoint_core.models import (
    ChapelleSVM,
    HierarchicalBayes,
    KernelSVM,
    LinearSVM,
    LogHet,
    PooledLogit,
    TwoStepSVM,
)
from conjoint_core.reading import read_study
from conjoint_core.study import Study

__all__ = [
    "ChapelleSVM",
    "ConjointError",
    "ConvergenceError",
    "HierarchicalBayes",
    "InputError",
    "KernelSVM",
    "LinearSVM",
    "LogHet",
    "PooledLogit",
    "QuestionError",
    "Study",
    "TwoStepSVM",
    "assess",
    "compare",
    "estimate",
    "read_study",
    "tune",
]
