"""Running the chains of the mixed logit on a study. Every model that needs it does so here."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.data.traits import trait_values
from conjoint_core.models.coding import Interactions, coding_of, level_utilities
from conjoint_core.models.directions import Directions
from conjoint_core.models.mixed_logit.priors import PriorMaker
from conjoint_core.progress import Progress, SideBySide, silent
from conjoint_core.solvers.compiled.simd import with_padding
from conjoint_core.solvers.mcmc.chain import Chain, Findings, Pace
from conjoint_core.solvers.mcmc.covariates import Covariates
from conjoint_core.solvers.mcmc.state import Seating, bytes_needed
from conjoint_core.threads import parallel_map

Seed = int | Sequence[int]

_BUYERS, _MOST_EACH = 4_000, 80


@dataclass(frozen=True, eq=False)
class Posterior:
    """What the chains found together, on the logit scale."""

    means: Floats  # (respondents, coded columns)
    draws: Floats  # (draws, respondents, coded columns)
    covariance: Floats  # (coded columns, coded columns) of tastes, given the covariates
    effects: Floats  # (covariates, coded columns)
    population: Floats  # (chains, records, 2 × levels) each level's mean, and then each spread


def buyers_per_person(people: int) -> int:
    """How many draws of each respondent make a simulator precise enough. Chains share them."""
    each = min(ceil(_BUYERS / people), _MOST_EACH)
    return each if each < 4 else 4 * round(each / 4)


def directions_for(
    study: Study, title: str, chains: int, interactions: Interactions = ()
) -> Directions:
    """Refuses a study that is too large for that many chains; `title` names the model then."""
    directions = Directions(study, title, coding_of(study, interactions=interactions))
    limits.check_memory(bytes_needed(directions.tasks, directions.coding.width, chains), title)
    return directions


class MixedLogit:
    """A chain for each seed. The results do not depend on the number of threads.

    Nothing, not even the prior, depends on the answers to the tasks that are `left_out`. The
    covariates are by default those of the study's segments.
    """

    def __init__(
        self,
        directions: Directions,
        make_prior: PriorMaker,
        seeds: Sequence[Seed],
        pace: Pace,
        left_out: Flags | None = None,
        covariates: Covariates | None = None,
    ) -> None:
        tasks = directions.tasks if left_out is None else directions.without(left_out)
        prior, self._contrasts = make_prior(directions, tasks)
        rows = tasks.differences[:, : directions.count] @ (directions.basis.T @ self._contrasts)
        tasks = tasks._replace(differences=with_padding(rows))
        covariates = covariates or Covariates(*trait_values(directions.study))
        self._seating = Seating(tasks, prior, covariates if len(covariates.traits) else None)
        self._levels = level_utilities(directions.coding, directions.study, self._contrasts.T)
        # A contrast that the design hides follows the prior alone, and is dropped.
        self._to_coded = self._contrasts.T @ directions.basis @ directions.basis.T
        self._seeds, self._pace = seeds, pace
        self._chains: dict[int, Chain] = {}

    def run_to(self, iterations: int, progress: Progress = silent, *, draws: int = 0) -> Posterior:
        """Run each chain to this many iterations in all, and keep about that many `draws`."""
        steps = SideBySide(progress, len(self._seeds))

        def run(index: int) -> Findings:
            if index not in self._chains:
                rng = np.random.default_rng(self._seeds[index])
                self._chains[index] = Chain(self._seating, rng, self._pace)
            its_draws = ceil(draws / len(self._seeds))
            return self._chains[index].run_to(iterations, self._levels, its_draws, steps.of(index))

        chains, to_coded = parallel_map(run, range(len(self._seeds))), self._to_coded
        covariance = np.mean([chain.covariance for chain in chains], axis=0)
        return Posterior(
            means=np.mean([chain.tastes for chain in chains], axis=0) @ to_coded,
            draws=np.concatenate([chain.draws for chain in chains])[:draws] @ to_coded,
            covariance=to_coded.T @ covariance @ to_coded,
            effects=np.mean([chain.effects for chain in chains], axis=0) @ to_coded,
            population=np.array([np.hstack([chain.means, chain.spreads]) for chain in chains]),
        )
