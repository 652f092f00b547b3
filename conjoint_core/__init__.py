"""Conjoint Lab's core: read a choice study, tune and fit a model, and judge its predictions."""

from conjoint_core.checks.counts import level_counts
from conjoint_core.checks.design import design_problems
from conjoint_core.checks.respondents import flag_respondents
from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.errors import ConjointError, ConvergenceError, InputError, QuestionError
from conjoint_core.evaluation.analysis import assess, estimate
from conjoint_core.evaluation.comparison import compare
from conjoint_core.evaluation.tuning import tune
from conjoint_core.market.contest import Contest
from conjoint_core.market.market import Market
from conjoint_core.market.plan import Plan, Product, Scenario
from conjoint_core.models import (
    AdaptiveSVM,
    Best,
    ChapelleSVM,
    CovarianceSVM,
    HierarchicalBayes,
    KernelSVM,
    LinearSVM,
    LogHet,
    PooledLogit,
    TwoStepSVM,
)
from conjoint_core.ordinal.analysis import ordinal_path
from conjoint_core.project.loading import read_ratings, read_study

__all__ = [
    "AdaptiveSVM",
    "Best",
    "ChapelleSVM",
    "ConjointError",
    "Contest",
    "ConvergenceError",
    "CovarianceSVM",
    "HierarchicalBayes",
    "InputError",
    "KernelSVM",
    "LinearSVM",
    "LogHet",
    "Market",
    "Plan",
    "PooledLogit",
    "Product",
    "QuestionError",
    "Ratings",
    "Scenario",
    "Study",
    "TwoStepSVM",
    "assess",
    "compare",
    "design_problems",
    "estimate",
    "flag_respondents",
    "level_counts",
    "ordinal_path",
    "read_ratings",
    "read_study",
    "tune",
]
