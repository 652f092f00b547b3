"""The heterogeneity-controlled SVM in a learned metric, and nothing more."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from conjoint_core.arrays import Flags
from conjoint_core.data.study import Study
from conjoint_core.models.base import Climb
from conjoint_core.models.coding import Interactions, Pairs, coding_of
from conjoint_core.models.mixed_logit.population import population_of
from conjoint_core.models.settings import C_SETTING, THETA_SETTING, Setting
from conjoint_core.models.svm.adaptive_svm import AdaptiveSVM, covariance_root
from conjoint_core.models.svm.features import Features
from conjoint_core.progress import Progress, silent


@dataclass(frozen=True, kw_only=True)
class CovarianceSVM(AdaptiveSVM):
    """`LinearSVM` with ‖x‖² = xᵀΣ⁻¹x, where Σ is the covariance of tastes across respondents.

    Σ is scaled so that the mean difference keeps its length, so C means what it does in the paper.
    """

    label = "Covariance SVM"
    purpose = "The paper's SVM, after learning which tastes vary between people."
    settings: ClassVar[tuple[Setting, ...]] = (C_SETTING, THETA_SETTING)
    climb = Climb(
        tuple(
            {"C": 2.0**c, "theta": 2.0**theta}
            for theta, cs in ((7, (2, 3, 4, 5, 6)), (4, (0, 2)))
            for c in cs
        ),
        ({"C": 1, "theta": 1},),
        budget=15,
    )

    C: float = 16.0
    theta: float = 128.0
    interactions: Interactions | None = ()

    def features(
        self, study: Study, left_out: Flags | None = None, progress: Progress = silent
    ) -> Features:
        interactions = self.interactions or ()
        pairs = Pairs(study, coding_of(study, interactions=interactions))
        if (population := population_of(study, interactions, left_out, progress)) is None:
            return Features(study, pairs, None, None)
        root, gram = covariance_root(population), population.gram
        root *= np.sqrt(np.trace(gram) / np.trace(root.T @ gram @ root))
        return Features(study, pairs, root, None)
