"""Running the chains of the mixed logit on a study. Every model that needs it does so here."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.models.coding import level_utilities
from conjoint_core.models.directions import Directions
from conjoint_core.models.mixed_logit.priors import PriorMaker
from conjoint_core.progress import Progress, SideBySide, silent
from conjoint_core.solvers.compiled.simd import with_padding
from conjoint_core.solvers.mcmc.chain import Chain, Findings, Pace
from conjoint_core.solvers.mcmc.state import Seating, Singles, bytes_needed
from conjoint_core.threads import parallel_map

Seed = int | Sequence[int]


@dataclass(frozen=True, eq=False)
class Posterior:
    """What the chains found together, on the logit scale."""

    means: Floats  # (respondents, coded columns)
    draws: Singles  # (draws, respondents, coded columns)
    covariance: Floats  # (coded columns, coded columns) Σ, from before any skew
    population: Floats  # (chains, records, 2 × levels) each level's mean, and then each spread


def directions_for(study: Study, title: str, chains: int) -> Directions:
    """Refuses a study that is too large for that many chains; `title` names the model then."""
    directions = Directions(study, title)
    limits.check_memory(bytes_needed(directions.tasks, directions.coding.width, chains), title)
    return directions


class MixedLogit:
    """A chain for each seed. The results do not depend on the number of threads.

    Nothing, not even the prior, depends on the answers to the tasks that are `left_out`.
    """

    def __init__(
        self,
        directions: Directions,
        make_prior: PriorMaker,
        seeds: Sequence[Seed],
        pace: Pace,
        left_out: Flags | None = None,
    ) -> None:
        tasks = directions.tasks if left_out is None else directions.without(left_out)
        prior, self._contrasts = make_prior(directions, tasks)
        rows = tasks.differences[:, : directions.count] @ (directions.basis.T @ self._contrasts)
        self._seating = Seating(tasks._replace(differences=with_padding(rows)), prior)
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
            draws=np.concatenate([chain.draws for chain in chains]) @ to_coded.astype(np.float32),
            covariance=to_coded.T @ covariance @ to_coded,
            population=np.array([np.hstack([chain.means, chain.spreads]) for chain in chains]),
        )
