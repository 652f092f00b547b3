"""The arrays that the compiled moves of a chain read and write.

Respondents sit side by side in the last axis of an array, the *lanes*, so that one vector
instruction serves `SINGLES` of them. That many respondents are a *block*.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Floats, Integers, ranges, starts_of
from conjoint_core.solvers.compiled.lanes import SINGLES
from conjoint_core.solvers.compiled.simd import aligned
from conjoint_core.solvers.logit.multinomial import Tasks
from conjoint_core.solvers.mcmc.covariates import Covariates
from conjoint_core.solvers.mcmc.prior import Prior
from conjoint_core.threads import cores

Singles = NDArray[np.float32]


class Choices(NamedTuple):
    """The tasks of all blocks. Missing tasks and alternatives are zeros."""

    differences: Singles  # (tasks, other alternatives, columns, lanes)
    present: Singles  # (tasks, other alternatives, lanes) 1 or 0
    starts: Integers  # (blocks + 1,) into the tasks
    occupied: Singles  # (blocks, lanes) 1 for a respondent, 0 for a spare lane
    skews: Singles  # (columns,)


class Walkers(NamedTuple):
    """Where one chain's respondents are, and how they move."""

    coefficients: Singles  # (blocks, columns, lanes) less their shifts
    shifts: Singles  # the same shape: what each respondent's covariates add
    gradients: Singles  # the same shape: of the log-likelihood
    log_likelihoods: Floats  # (blocks, lanes)
    roots: Singles  # (blocks, columns, columns, lanes) R, lower triangular, its diagonal inverted
    step_lengths: Singles  # (blocks, lanes) a step is length·R⁻ᵀ·momentum
    taste_totals: Singles  # (blocks, columns, lanes) summed over the iterations of a round
    rescaled_gradients: Singles  # as `gradients`, under the common factor that is on offer
    rescaled_log_likelihoods: Floats
    products: Singles  # (columns + 1, columns, lanes) see `_add_moments`; zeros between iterations


class Scratch(NamedTuple):
    """Room for the block at hand. Each array is (columns, lanes), unless it says otherwise."""

    centred: Singles
    solved: Singles
    trial: Singles
    trial_gradient: Singles
    momentum: Singles
    tastes: Singles
    gains: Singles  # the derivative of each taste by its coefficient
    odds: Singles  # (other alternatives + 1, lanes) against the chosen one, and then their total
    allowance: Singles  # (lanes,) how far the log-likelihood may fall for a step to be accepted
    accepted: Singles  # (lanes,) 1 or 0
    log_likelihood: Floats  # (lanes,)
    odds_product: Floats  # (lanes,) of the tasks that are not in `log_likelihood` yet


class Population(NamedTuple):
    """One chain's distribution of coefficients; `prior` has the symbols."""

    people: int
    freedom: float  # ν
    groups: Integers  # as the prior's
    variances: Floats  # (columns,) v
    mean: Singles  # (columns,) m
    precision: Singles  # (columns, columns) Σ⁻¹
    stretch: Floats  # (1,) the spread of the logarithm of a proposed common factor
    moments: Floats  # (columns + 1, columns) `Walkers.products`, summed over the lanes


class Noise(NamedTuple):
    """The random numbers of one round of iterations. They are used up in place."""

    momenta: Singles  # (refreshments, blocks, columns, lanes) normal
    allowances: Singles  # (refreshments, blocks, lanes) exponential
    pace: float  # a factor on every step length, so that no path keeps returning to its start
    bartlett: Floats  # (iterations, columns, columns) the lower factor of a standard Wishart draw
    shifts: Floats  # (iterations, columns, 1) normal
    stretches: Floats  # (iterations,) normal
    stretch_allowances: Floats  # (iterations,) exponential
    gammas: Floats  # (iterations, groups) standard gamma


def singles(*shape: int) -> Singles:
    """Zeros, aligned for vector instructions."""
    return aligned(*shape[:-1], shape[-1] // 2, zeroed=True).view(np.float32)


def _tasks_by_block(respondent_starts: Integers) -> Integers:
    """How many tasks each block holds, once respondents are sorted by their number of tasks."""
    return np.sort(np.diff(respondent_starts))[::-1][::SINGLES]


def bytes_needed(tasks: Tasks, columns: int, chains: int) -> float:
    """About the peak memory: the choices, each chain's proposals, and their reshaping."""
    slots = _tasks_by_block(tasks.respondent_starts).sum() * SINGLES * np.diff(tasks.starts).max()
    matrices = (len(tasks.respondent_starts) + SINGLES) * columns**2
    return float(4 * slots * columns + matrices * (4 * chains + 32 * min(chains, cores())))


class Seating:
    """One set of tasks in blocks and lanes, which all chains share.

    Respondent i sits in `blocks[i]`, in the lane `lanes[i]`.
    """

    def __init__(self, tasks: Tasks, prior: Prior, covariates: Covariates | None = None) -> None:
        self.tasks, self.prior, self.covariates = tasks, prior, covariates
        counts, sizes = np.diff(tasks.respondent_starts), np.diff(tasks.starts)
        seats = np.argsort(np.argsort(-counts, kind="stable"))
        self.blocks, self.lanes = np.divmod(seats, SINGLES)
        starts = starts_of(_tasks_by_block(tasks.respondent_starts))
        shape = starts[-1], sizes.max(initial=1)
        self.choices = choices = Choices(
            differences=singles(*shape, prior.columns, SINGLES),
            present=singles(*shape, SINGLES),
            starts=starts,
            occupied=singles(len(starts) - 1, SINGLES),
            skews=prior.skews.astype(np.float32),
        )
        # For each row of differences: its task in the blocks, its place in that task, its lane.
        slots = np.repeat(ranges(starts[self.blocks], counts), sizes)
        places = ranges(np.zeros_like(sizes), sizes)
        lanes = np.repeat(np.repeat(self.lanes, counts), sizes)
        choices.differences[slots, places, :, lanes] = tasks.differences[:, : prior.columns]
        choices.present[slots, places, lanes] = 1.0
        choices.occupied[self.blocks, self.lanes] = 1.0

    def by_respondent(self, seated: np.ndarray) -> np.ndarray:
        """From (blocks, columns, lanes) to (respondents, columns)."""
        return seated[self.blocks, :, self.lanes]

    def new_walkers(self) -> Walkers:
        blocks, columns = len(self.choices.occupied), self.prior.columns
        return Walkers(
            coefficients=singles(blocks, columns, SINGLES),
            shifts=singles(blocks, columns, SINGLES),
            gradients=singles(blocks, columns, SINGLES),
            log_likelihoods=np.full((blocks, SINGLES), -np.inf),  # so the first step is accepted
            roots=singles(blocks, columns, columns, SINGLES),
            step_lengths=singles(blocks, SINGLES),
            taste_totals=singles(blocks, columns, SINGLES),
            rescaled_gradients=singles(blocks, columns, SINGLES),
            rescaled_log_likelihoods=np.empty((blocks, SINGLES)),
            products=singles(columns + 1, columns, SINGLES),
        )

    def new_scratch(self) -> Scratch:
        columns = self.prior.columns
        return Scratch(
            centred=singles(columns, SINGLES),
            solved=singles(columns, SINGLES),
            trial=singles(columns, SINGLES),
            trial_gradient=singles(columns, SINGLES),
            momentum=singles(columns, SINGLES),
            tastes=singles(columns, SINGLES),
            gains=singles(columns, SINGLES),
            odds=singles(self.choices.present.shape[1] + 1, SINGLES),
            allowance=singles(SINGLES),
            accepted=singles(SINGLES),
            log_likelihood=np.empty(SINGLES),
            odds_product=np.empty(SINGLES),
        )
