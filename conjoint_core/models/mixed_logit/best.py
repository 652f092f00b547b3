"""The most accurate model here."""

from dataclasses import dataclass

import numpy as np

from conjoint_core.data.study import Study
from conjoint_core.models.base import Model, Refitter
from conjoint_core.models.coding import Interactions
from conjoint_core.models.directions import DenseRefitter, Directions
from conjoint_core.models.fits import PosteriorFit
from conjoint_core.models.mixed_logit.priors import skewed_taste_prior
from conjoint_core.models.mixed_logit.sampling import (
    MixedLogit,
    Posterior,
    buyers_per_person,
    directions_for,
)
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.mcmc.chain import FOR_MEANS

_CHAINS, _ITERATIONS = 4, 1_800
_FOLD_ITERATIONS = 540  # of one chain; folds only calibrate and validate


def _fit(directions: Directions, posterior: Posterior) -> PosteriorFit:
    """A typical difference in utility is 1, so that a fold's short chain has the fit's scale."""
    means = posterior.means @ directions.basis
    rows = directions.tasks.differences[:, : directions.count]
    typical = np.sqrt(np.vdot(means @ (rows.T @ rows), means) / (len(rows) * len(means)))
    coefficients = posterior.means / typical
    return PosteriorFit(
        directions.study, None, None, directions.coding, coefficients, posterior.draws
    )


@dataclass(frozen=True, kw_only=True)
class Best(Model):
    """Posterior means of the mixed logit with `skewed_taste_prior`. Its seeds are fixed."""

    label = "Best (Bayesian mixed logit)"
    purpose = "The most accurate on real studies, with nothing to tune."

    interactions: Interactions = ()

    def fit(self, study: Study, *, progress: Progress = silent) -> PosteriorFit:
        directions = directions_for(study, self.title, _CHAINS, self.interactions)
        logit = MixedLogit(directions, skewed_taste_prior, range(_CHAINS), FOR_MEANS)
        draws = buyers_per_person(study.n_respondents)
        return _fit(directions, logit.run_to(_ITERATIONS, progress, draws=draws))

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _ShortChain(directions_for(study, self.title, 1, self.interactions))


class _ShortChain(DenseRefitter):
    def fit(self, model: Best, progress: Progress = silent) -> PosteriorFit:
        logit = MixedLogit(self.directions, skewed_taste_prior, [0], FOR_MEANS, self.left_out)
        return _fit(self.directions, logit.run_to(_FOLD_ITERATIONS, progress))
