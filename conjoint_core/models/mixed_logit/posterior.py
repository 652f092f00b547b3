"""Partworths that the respondents might really have, given their answers.

A fit shrinks each person towards the average, so its people are more alike than real ones. Draws
from the posterior of the mixed logit in `tastes` are not shrunken.
"""

from dataclasses import dataclass, replace

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.models.coding import Coding, level_utilities
from conjoint_core.models.directions import Directions
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.models.mixed_logit.tastes import sampler_for
from conjoint_core.progress import Progress, SideBySide, part
from conjoint_core.results.partworths import Partworths
from conjoint_core.solvers.mcmc.chain import ROUND, Chain, bytes_needed
from conjoint_core.solvers.mcmc.langevin import Singles
from conjoint_core.threads import parallel_map

_CHAINS = 2
_SETTLING, _DRAWING = 600, 1_000  # iterations of each chain


@dataclass(frozen=True, eq=False)
class _WithInteractions(Fit):
    """A kernel fit, times `scale`, with other main effects in place of its own."""

    kernel: Fit
    scale: float
    main: AdditiveFit

    def utilities(self, study: Study) -> Floats:
        coding = self.main.coding
        to_weights = np.linalg.pinv(level_utilities(coding, study, np.eye(coding.width)))
        own = self.scale * self.kernel.by_level().values @ to_weights
        change = replace(self.main, coefficients=self.main.coefficients - own)
        return self.scale * self.kernel.utilities(study) + change.utilities(study)

    def by_level(self) -> Partworths:
        return self.main.by_level()


@dataclass(frozen=True, eq=False)
class Posterior:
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


def posterior(study: Study, count: int, progress: Progress) -> Posterior:
    """At least `count` draws, with seeds that are fixed."""
    if not study.n_tasks:
        raise InputError("Nobody in this group answered a fitted task, so it has no intervals.")
    directions = Directions(study, "An interval")
    size = bytes_needed(directions.tasks, directions.count, _CHAINS)
    remedy = "Use fewer people or levels."
    limits.check(size / 1e6, limits.MODEL_MEGABYTES, "The intervals' mixed logit", "MB", remedy)
    sampler, contrasts = sampler_for(directions, directions.tasks)
    steps = SideBySide(progress, _CHAINS)
    each, back = -(-count // _CHAINS), contrasts.T.astype(np.float32)

    def run(index: int) -> list[Singles]:
        chain, report, draws = Chain(sampler, np.random.default_rng(index)), steps.of(index), []
        chain.run_to(_SETTLING, np.empty((sampler.columns, 0)), part(report, 0, 0.5))
        for number in range(each):
            report(0.5 + number / each / 2)
            draws.append(chain.further(-(-_DRAWING // (ROUND * each))) @ back)
        return draws

    chains = parallel_map(run, range(_CHAINS))
    return Posterior(directions.coding, [draw for draws in chains for draw in draws])
