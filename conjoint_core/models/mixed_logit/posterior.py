"""Partworths that the respondents might really have, given their answers.

A fit shrinks each person towards the average, so its people are more alike than real ones. Draws
from the posterior of the mixed logit with `taste_prior` are not shrunken.
"""

from dataclasses import dataclass, replace

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data.design import Design
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.models.coding import Coding, level_utilities
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.models.mixed_logit.priors import taste_prior
from conjoint_core.models.mixed_logit.sampling import MixedLogit, directions_for
from conjoint_core.progress import Progress
from conjoint_core.results.partworths import Partworths
from conjoint_core.solvers.mcmc.chain import FOR_DRAWS
from conjoint_core.solvers.mcmc.state import Singles

_CHAINS = 2
_ITERATIONS = 2_000  # of each chain


@dataclass(frozen=True, eq=False)
class _WithInteractions(Fit):
    """A kernel fit, times `scale`, with other main effects in place of its own."""

    kernel: Fit
    scale: float
    main: AdditiveFit

    def utilities(self, study: Design) -> Floats:
        coding = self.main.coding
        to_weights = np.linalg.pinv(level_utilities(coding, study, np.eye(coding.width)))
        own = self.scale * self.kernel.by_level().values @ to_weights
        change = replace(self.main, coefficients=self.main.coefficients - own)
        return self.scale * self.kernel.utilities(study) + change.utilities(study)

    def by_level(self) -> Partworths:
        return self.main.by_level()


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws of everyone's coefficients, on the logit scale."""

    coding: Coding
    draws: list[Singles]  # each (respondents, coded columns)

    def in_place_of(self, fit: Fit, scale: float, draw: int, people: Integers) -> Fit:
        """A draw of the `people` whom the fit has. Only its interactions stay, times `scale`."""
        coefficients = self.draws[draw][people].astype(np.float64)
        main = AdditiveFit(fit.study, None, None, self.coding, coefficients)
        if isinstance(fit, AdditiveFit):
            return main
        return _WithInteractions(fit.study, None, None, fit, scale, main)


def posterior(study: Study, count: int, progress: Progress) -> Draws:
    """At least `count` draws, with seeds that are fixed."""
    if not study.n_tasks:
        raise InputError("Nobody in this group answered a fitted task, so it has no intervals.")
    directions = directions_for(study, "An interval", _CHAINS)
    logit = MixedLogit(directions, taste_prior, range(_CHAINS), FOR_DRAWS)
    iterations = max(_ITERATIONS, count * FOR_DRAWS.round * FOR_DRAWS.parts // _CHAINS + 20)
    return Draws(directions.coding, list(logit.run_to(iterations, progress, draws=count).draws))
