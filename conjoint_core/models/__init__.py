"""The models that an analyst can choose, by the name that `--model` takes."""

from conjoint_core.models.base import Model
from conjoint_core.models.logit.log_het import LogHet
from conjoint_core.models.logit.pooled_logit import PooledLogit
from conjoint_core.models.mixed_logit.best import Best
from conjoint_core.models.mixed_logit.hierarchical_bayes import HierarchicalBayes
from conjoint_core.models.svm.adaptive_svm import AdaptiveSVM
from conjoint_core.models.svm.chapelle_svm import ChapelleSVM
from conjoint_core.models.svm.covariance_svm import CovarianceSVM
from conjoint_core.models.svm.kernel_svm import KernelSVM
from conjoint_core.models.svm.linear_svm import LinearSVM
from conjoint_core.models.svm.two_step_svm import TwoStepSVM

__all__ = [
    "MODELS",
    "AdaptiveSVM",
    "Best",
    "ChapelleSVM",
    "CovarianceSVM",
    "HierarchicalBayes",
    "KernelSVM",
    "LinearSVM",
    "LogHet",
    "PooledLogit",
    "TwoStepSVM",
    "model_name",
]

MODELS: dict[str, type[Model]] = {
    "adaptive-svm": AdaptiveSVM,
    "svm": LinearSVM,
    "kernel-svm": KernelSVM,
    "two-step-svm": TwoStepSVM,
    "chapelle-svm": ChapelleSVM,
    "log-het": LogHet,
    "hb": HierarchicalBayes,
    "logit": PooledLogit,
    "covariance-svm": CovarianceSVM,
    "best": Best,
}


def model_name(model: Model) -> str:
    return next(name for name, kind in MODELS.items() if type(model) is kind)
