"""The hierarchical Bayes mixed logit, by adaptive MCMC.

    wᵢ ~ N(m, Σ),   m | Σ ~ N(0, 100·Σ),   Σ ~ inverse Wishart(ν, ν·I),   ν = columns + 3

Given *groups* of columns, ν is 2·columns + 5 and I becomes a diagonal of unknown variances, one
for each group, with a Gamma(2, 2) prior. The data then say how much each kind of taste varies.
Given a column's *skew* s, the choices follow the taste w + s·√(w² + 1) in place of its weight w.

An iteration offers every wᵢ one Langevin step, then draws Σ and m exactly. Those moves are slow
to change the overall scale, which a few choices a person hardly pin down, so all of wᵢ, m and Σ^½
are also offered one common factor. The proposals learn their shapes and lengths during the
warm-up; after it they are fixed, so the kept draws come from a plain Markov chain.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers, ranges, starts_of
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.compiled.lanes import SINGLES
from conjoint_core.solvers.compiled.simd import aligned
from conjoint_core.solvers.logit.multinomial import Tasks, likelihood
from conjoint_core.solvers.mcmc.langevin import (
    VARIANCE_PRIOR,
    Design,
    Noise,
    Population,
    Singles,
    Walkers,
    iterate,
    skewed,
)
from conjoint_core.threads import cores

ROUND = 10  # iterations in the shortest round, and at most between fresh momenta
_MOST_DRAWS = 1_000  # recorded in one chain
_WATCHED = 32  # respondents whose draws are recorded
_SHAPING_DRAWS = 8  # at most, in one window of the warm-up
_SHAPING_GAP = 80  # iterations between them, at least


class Pace(NamedTuple):
    """How a chain spends its time."""

    round: int  # iterations in one compiled call, which yields one draw
    parts: int  # of the chain, of which the first is its warm-up


FOR_DRAWS, FOR_MEANS = Pace(ROUND, 2), Pace(3 * ROUND, 3)


@dataclass(frozen=True, eq=False)
class Draws:
    """What one chain found after its warm-up."""

    weights: Floats  # (respondents, columns) posterior mean tastes, over every iteration
    covariance: Floats  # the posterior mean of Σ
    means: Floats  # (draws, outputs) under m
    spreads: Floats  # (draws, outputs) standard deviations under Σ
    watched: Singles  # (draws, some respondents, columns)


def _singles(*shape: int) -> Singles:
    return aligned(*shape[:-1], shape[-1] // 2, zeroed=True).view(np.float32)


def _block_tasks(respondent_starts: Integers) -> Integers:
    """The tasks that each block holds, once respondents are sorted by their number of tasks."""
    return np.sort(np.diff(respondent_starts))[::-1][::SINGLES]


def bytes_needed(tasks: Tasks, columns: int, chains: int) -> float:
    """About the peak memory: the design, each chain's proposals, and their reshaping."""
    slots = _block_tasks(tasks.respondent_starts).sum() * SINGLES * np.diff(tasks.starts).max()
    matrices = (len(tasks.respondent_starts) + SINGLES) * columns**2
    return float(4 * slots * columns + matrices * (4 * chains + 32 * min(chains, cores())))


class Sampler:
    """One set of tasks, laid out for the chains that share it."""

    def __init__(
        self, tasks: Tasks, columns: int, groups: Integers | None = None, skews: Floats | float = 0
    ) -> None:
        self.tasks, self.columns, self.groups = tasks, columns, groups
        counts, sizes = np.diff(tasks.respondent_starts), np.diff(tasks.starts)
        seats = np.argsort(np.argsort(-counts, kind="stable"))
        self.blocks, self.lanes = np.divmod(seats, SINGLES)
        starts = starts_of(_block_tasks(tasks.respondent_starts))
        slots = np.repeat(ranges(starts[self.blocks], counts), sizes)
        lanes, places = np.repeat(np.repeat(self.lanes, counts), sizes), ranges(0 * sizes, sizes)
        shape = starts[-1], sizes.max(initial=1)
        self.design = design = Design(
            _singles(*shape, columns, SINGLES),
            _singles(*shape, SINGLES),
            starts,
            _singles(len(starts) - 1, SINGLES),
            np.full(columns, skews, np.float32),
        )
        design.differences[slots, places, :, lanes] = tasks.differences[:, :columns]
        design.present[slots, places, lanes] = design.occupied[self.blocks, self.lanes] = 1.0


class Chain:
    """One Markov chain. Several threads may run one each."""

    def __init__(self, sampler: Sampler, rng: np.random.Generator, pace: Pace = FOR_DRAWS) -> None:
        self._sampler, self._rng, self._rounds, self._pace = sampler, rng, 0, pace
        blocks, columns, people = len(sampler.design.occupied), sampler.columns, len(sampler.lanes)
        self._walkers = walkers = Walkers(
            weights=_singles(blocks, columns, SINGLES),
            slopes=_singles(blocks, columns, SINGLES),
            fits=np.full((blocks, SINGLES), -np.inf),  # so the first proposals are accepted
            roots=_singles(blocks, columns, columns, SINGLES),
            lengths=_singles(blocks, SINGLES),
            totals=_singles(blocks, columns, SINGLES),
            spare=_singles(blocks, columns, SINGLES),
            spare_fits=np.empty((blocks, SINGLES)),
            products=_singles(columns + 1, columns, SINGLES),
            scratch=_singles(9, max(columns, sampler.design.present.shape[1] + 1), SINGLES),
            sums=np.empty((2, SINGLES)),
        )
        # Chains start apart, so that comparing them tests convergence.
        self._population = Population(
            people=people,
            freedom=columns + 3.0 if sampler.groups is None else 2.0 * columns + 5,
            groups=np.empty(0, np.int64) if sampler.groups is None else sampler.groups,
            typical=np.ones(columns),
            mean=rng.normal(0, 0.5, columns).astype(np.float32),
            precision=np.eye(columns, dtype=np.float32) * rng.lognormal(0, 0.7),
            stretch=np.full(1, people**-0.5),
            moments=np.empty((columns + 1, columns)),
        )
        walkers.weights[...] = self._population.mean[:, None]
        walkers.lengths[sampler.blocks, sampler.lanes] = columns ** (-1 / 6)
        self._reshape(self._curvatures())

    def run_to(self, iterations: int, outputs: Floats, progress: Progress = silent) -> Draws:
        """Go on to this many iterations in all, of which those so far must fit in the warm-up.

        Each column of `outputs` is a sum of weights whose draws are recorded.
        """
        parts = self._pace.parts
        warm = -(-iterations // (parts * self._pace.round))
        done, rounds = self._rounds, parts * warm
        # Windows of the warm-up double in length, and a last short one settles the step lengths.
        ends = {done, warm, *(warm * 4 // 5 // 2**k for k in range(20))}
        for first, last in pairwise(sorted(end for end in ends if end >= done)):
            report = part(progress, first / rounds, last / rounds)
            self._warm_up(last - first, report, reshape=last < warm)
        self._rounds = rounds
        return self._sample(rounds - warm, outputs, part(progress, 0 if done else 1 / parts, 1))

    def further(self, rounds: int) -> Singles:
        """Everyone's weights after some more rounds, without adapting."""
        for _ in range(rounds):
            self._round(0.0)
        return self._weights

    @property
    def _weights(self) -> Singles:
        return self._walkers.weights[self._sampler.blocks, :, self._sampler.lanes]

    def _curvatures(self) -> Floats:
        """The Gauss–Newton Hessian of everyone's negative log-posterior, where they are now."""
        sampler = self._sampler
        weights = self._weights.astype(np.float64)
        tastes, gains = skewed(weights, sampler.design.skews)
        hessians = likelihood(sampler.tasks, tastes, hessians=len(weights))[2]
        hessians *= gains[:, :, None]
        hessians *= gains[:, None, :]
        hessians += self._population.precision
        return hessians

    def _reshape(self, curvatures: Floats) -> None:
        roots, diagonal = np.linalg.cholesky(curvatures), np.arange(self._sampler.columns)
        roots[:, diagonal, diagonal] **= -1
        self._walkers.roots[self._sampler.blocks, :, :, self._sampler.lanes] = roots

    def _round(self, adapt: float) -> None:
        rng, walkers, population = self._rng, self._walkers, self._population
        columns, diagonal = len(population.mean), np.arange(len(population.mean))
        count, freedom = self._pace.round, population.freedom
        bartlett = np.tril(rng.standard_normal((count, columns, columns)))
        squares = rng.chisquare(population.people + freedom - diagonal, (count, columns))
        shapes = VARIANCE_PRIOR + freedom * np.bincount(population.groups) / 2
        bartlett[:, diagonal, diagonal] = np.sqrt(squares)
        # With few columns, steps are so long that ten in a row would circle back.
        turns = count // ROUND * (4 if columns < 10 else 1)
        noise = Noise(
            momenta=rng.standard_normal(
                dtype=np.float32, out=_singles(turns, *walkers.weights.shape)
            ),
            allowances=rng.standard_exponential((turns, *walkers.lengths.shape), np.float32),
            pace=rng.uniform(0.5, 1.25),
            bartlett=bartlett,
            shifts=rng.standard_normal((count, columns, 1)),
            stretches=rng.standard_normal(count),
            stretch_allowances=rng.standard_exponential(count),
            gammas=rng.standard_gamma(shapes, (count, len(shapes))),
        )
        walkers.totals[...] = 0.0
        iterate(self._sampler.design, walkers, population, noise, adapt)

    def _warm_up(self, rounds: int, progress: Progress, *, reshape: bool) -> None:
        """Adapt the step lengths; then shape the proposals by the average curvature on the way.

        The curvature at a posterior's mean would miss its steep side, where choices go wrong.
        """
        gap = max(rounds // _SHAPING_DRAWS, -(-_SHAPING_GAP // self._pace.round))
        noted = range(rounds - 1, -1, -gap)[: _SHAPING_DRAWS * reshape]
        total: Floats | float = 0.0
        for number in range(rounds):
            progress(number / rounds)
            self._round(0.2 / (1 + number) ** 0.6)
            if number in noted:
                total += self._curvatures()
        if noted:
            self._reshape(np.divide(total, len(noted)))

    def _sample(self, rounds: int, outputs: Floats, progress: Progress) -> Draws:
        blocks, lanes, walkers = self._sampler.blocks, self._sampler.lanes, self._walkers
        watched = np.linspace(0, len(lanes) - 1, min(len(lanes), _WATCHED)).astype(int)
        totals, means, spreads, draws = np.zeros(walkers.totals.shape), [], [], []
        covariance = np.zeros(self._population.precision.shape)
        recorded = range(0, rounds, -(-rounds // _MOST_DRAWS))
        for number in range(rounds):
            progress(number / rounds)
            self._round(0.0)
            totals += walkers.totals
            if number not in recorded:
                continue
            means.append(self._population.mean @ outputs)
            drawn = np.linalg.inv(self._population.precision)
            covariance += drawn / len(recorded)
            spreads.append(np.sqrt(np.einsum("jk,jk->k", drawn @ outputs, outputs)))
            draws.append(walkers.weights[blocks[watched], :, lanes[watched]])
        weights = totals[blocks, :, lanes] / (rounds * self._pace.round)
        return Draws(weights, covariance, np.array(means), np.array(spreads), np.array(draws))
