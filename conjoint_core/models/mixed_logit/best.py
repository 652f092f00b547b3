"""The most accurate model here."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from conjoint_core.arrays import Flags
from conjoint_core.data.study import Study
from conjoint_core.models.base import Model, Refitter
from conjoint_core.models.directions import DenseRefitter, Directions
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.mixed_logit.priors import taste_prior
from conjoint_core.models.mixed_logit.sampling import MixedLogit, directions_for
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.mcmc.chain import FOR_MEANS

_PRIOR = partial(taste_prior, skew=0.8)  # at 1, nobody could go against a crowd that agrees
_CHAINS, _ITERATIONS = 4, 1_800
_FOLD_ITERATIONS = 540  # of one chain; folds only calibrate and validate


def _fit(
    directions: Directions, left_out: Flags | None, chains: int, iterations: int, progress: Progress
) -> AdditiveFit:
    """A typical difference in utility is 1, so that a fold's short chain has the fit's scale."""
    logit = MixedLogit(directions, _PRIOR, range(chains), FOR_MEANS, left_out)
    means = logit.run_to(iterations, progress).means @ directions.basis
    rows = directions.tasks.differences[:, : directions.count]
    typical = np.sqrt(np.vdot(means @ (rows.T @ rows), means) / (len(rows) * len(means)))
    return directions.fit(means / typical, None, None)


@dataclass(frozen=True)
class Best(Model):
    """Posterior means of the mixed logit with `taste_prior`. Its seeds are fixed."""

    label = "Best (Bayesian mixed logit)"
    purpose = "The most accurate on real studies, with nothing to tune. It has no interactions."

    def fit(self, study: Study, *, progress: Progress = silent) -> AdditiveFit:
        directions = directions_for(study, self.title, _CHAINS)
        return _fit(directions, None, _CHAINS, _ITERATIONS, progress)

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _ShortChain(directions_for(study, self.title, 1))


class _ShortChain(DenseRefitter):
    def fit(self, model: Best, progress: Progress = silent) -> AdditiveFit:
        return _fit(self.directions, self.left_out, 1, _FOLD_ITERATIONS, progress)
