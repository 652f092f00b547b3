"""One Markov chain of the mixed logit. `prior` states the model, and `moves` has the steps.

An iteration does three things:

1. It offers every respondent's coefficients one Langevin step: a leapfrog step of Hamiltonian
   Monte Carlo whose momentum persists (Horowitz 1991; Neal 2020).
2. It draws Σ, m and any learned variances exactly, given those coefficients.
3. Those two are slow to change the overall scale, which a few choices a person hardly pin down. So
   it offers all coefficients, m and Σ^½ one common factor.

The effects of any covariates are drawn after each round of iterations.

The steps learn their shapes and lengths during a warm-up. After it they are fixed, so the draws
that are kept come from a plain Markov chain.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.logit.multinomial import likelihood
from conjoint_core.solvers.mcmc.covariates import Effects
from conjoint_core.solvers.mcmc.moves import iterate, skewed
from conjoint_core.solvers.mcmc.prior import VARIANCE_SHAPE
from conjoint_core.solvers.mcmc.state import Noise, Population, Seating, Singles, singles

_REFRESH_EVERY = 10  # iterations between fresh momenta, at most
_MOST_RECORDS = 1_000  # of the population, in one chain
_SHAPING_DRAWS = 8  # at most, in one window of the warm-up
_SHAPING_GAP = 80  # iterations between them, at least


class Pace(NamedTuple):
    """How a chain spends its time."""

    round: int  # iterations in one compiled call, which yields one draw
    parts: int  # of the chain, of which the first is its warm-up


FOR_DRAWS, FOR_MEANS = Pace(round=10, parts=2), Pace(round=10, parts=3)


@dataclass(frozen=True, eq=False)
class Findings:
    """What one chain found after its warm-up."""

    tastes: Floats  # (respondents, columns) posterior means, over every iteration
    draws: Singles  # (draws, respondents, columns) of the tastes, evenly spaced
    covariance: Floats  # (columns, columns) Σ, as it shows in the tastes
    effects: Floats  # (covariates, columns) Γ, likewise
    means: Floats  # (records, outputs) under m
    spreads: Floats  # (records, outputs) standard deviations under Σ


class Chain:
    """Several threads may run one each."""

    def __init__(self, seating: Seating, rng: np.random.Generator, pace: Pace = FOR_DRAWS) -> None:
        self._seating, self._rng, self._pace = seating, rng, pace
        self._rounds = 0
        self._walkers, self._scratch = seating.new_walkers(), seating.new_scratch()
        prior, people = seating.prior, len(seating.lanes)
        self._effects = Effects(seating.covariates, prior.columns) if seating.covariates else None
        # Chains start apart, so that comparing them tests convergence.
        self._population = Population(
            people=people,
            freedom=prior.freedom,
            groups=prior.groups,
            variances=np.ones(prior.columns),
            mean=rng.normal(0, 0.5, prior.columns).astype(np.float32),
            precision=np.eye(prior.columns, dtype=np.float32) * rng.lognormal(0, 0.7),
            stretch=np.full(1, people**-0.5),
            moments=np.empty((prior.columns + 1, prior.columns)),
        )
        self._walkers.coefficients[...] = self._population.mean[:, None]
        self._walkers.step_lengths[seating.blocks, seating.lanes] = prior.columns ** (-1 / 6)
        self._reshape(self._curvatures())

    def run_to(
        self, iterations: int, outputs: Floats, draws: int = 0, progress: Progress = silent
    ) -> Findings:
        """Go on to this many iterations in all, of which those so far must fit in the warm-up.

        `outputs` is (columns, outputs): sums of coefficients whose means and spreads are recorded.
        `draws` is how many draws of everyone to keep, as far as there are rounds for them.
        """
        parts = self._pace.parts
        warm = ceil(iterations / (parts * self._pace.round))
        done, rounds = self._rounds, parts * warm
        # Windows of the warm-up double in length, and a last short one settles the step lengths.
        ends = {done, warm, *(warm * 4 // 5 // 2**k for k in range(20))}
        for first, last in pairwise(sorted(end for end in ends if end >= done)):
            report = part(progress, first / rounds, last / rounds)
            self._warm_up(last - first, report, reshape=last < warm)
        self._rounds = rounds
        report = part(progress, 0 if done else 1 / parts, 1)
        return self._sample(rounds - warm, outputs, draws, report)

    def _tastes_and_gains(self) -> tuple[Floats, Floats]:
        coefficients = self._seating.by_respondent(
            self._walkers.coefficients + self._walkers.shifts
        )
        return skewed(coefficients.astype(np.float64), self._seating.choices.skews)

    def _curvatures(self) -> Floats:
        """The Gauss–Newton Hessian of everyone's negative log-posterior, where they are now."""
        tastes, gains = self._tastes_and_gains()
        hessians = likelihood(self._seating.tasks, tastes, hessians=len(tastes))[2]
        hessians *= gains[:, :, None]
        hessians *= gains[:, None, :]
        hessians += self._population.precision
        return hessians

    def _reshape(self, curvatures: Floats) -> None:
        roots, diagonal = np.linalg.cholesky(curvatures), np.arange(curvatures.shape[1])
        roots[:, diagonal, diagonal] **= -1
        self._walkers.roots[self._seating.blocks, :, :, self._seating.lanes] = roots

    def _noise(self) -> Noise:
        rng, walkers, population = self._rng, self._walkers, self._population
        iterations, columns = self._pace.round, len(population.mean)
        diagonal = np.arange(columns)
        bartlett = np.tril(rng.standard_normal((iterations, columns, columns)))
        freedoms = population.people + population.freedom - diagonal
        bartlett[:, diagonal, diagonal] = np.sqrt(rng.chisquare(freedoms, (iterations, columns)))
        shapes = VARIANCE_SHAPE + population.freedom * np.bincount(population.groups) / 2
        refreshments = iterations // _REFRESH_EVERY
        if columns < 10:  # steps are then so long that ten in a row would circle back
            refreshments *= 4
        momenta = singles(refreshments, *walkers.coefficients.shape)
        by_lane = refreshments, *walkers.step_lengths.shape
        return Noise(
            momenta=rng.standard_normal(dtype=np.float32, out=momenta),
            allowances=rng.standard_exponential(by_lane, np.float32),
            pace=rng.uniform(0.5, 1.25),
            bartlett=bartlett,
            shifts=rng.standard_normal((iterations, columns, 1)),
            stretches=rng.standard_normal(iterations),
            stretch_allowances=rng.standard_exponential(iterations),
            gammas=rng.standard_gamma(shapes, (iterations, len(shapes))),
        )

    def _round(self, adapt: float) -> None:
        self._walkers.taste_totals[...] = 0.0
        state = self._seating.choices, self._walkers, self._scratch, self._population
        iterate(*state, self._noise(), adapt)
        if self._effects:
            self._draw_effects(self._effects)

    def _draw_effects(self, effects: Effects) -> None:
        """What the shifts gain, the rest of the coefficients loses. So no taste changes."""
        seating, walkers, population = self._seating, self._walkers, self._population
        residuals = seating.by_respondent(walkers.coefficients) - population.mean
        precision = population.precision.astype(np.float64)
        change = effects.draw(residuals, precision, self._rng)
        walkers.shifts[seating.blocks, :, seating.lanes] += change
        walkers.coefficients[seating.blocks, :, seating.lanes] -= change

    def _warm_up(self, rounds: int, progress: Progress, *, reshape: bool) -> None:
        """Adapt the step lengths; then shape the steps by the average curvature on the way.

        The curvature at a posterior's mean would miss its steep side, where choices go wrong.
        """
        gap = max(rounds // _SHAPING_DRAWS, ceil(_SHAPING_GAP / self._pace.round))
        noted = range(rounds - 1, -1, -gap)[:_SHAPING_DRAWS] if reshape else range(0)
        total: Floats | float = 0.0
        for number in range(rounds):
            progress(number / rounds)
            self._round(0.2 / (1 + number) ** 0.6)
            if number in noted:
                total += self._curvatures()
        if noted:
            self._reshape(np.divide(total, len(noted)))

    def _sample(self, rounds: int, outputs: Floats, count: int, progress: Progress) -> Findings:
        walkers, population = self._walkers, self._population
        recorded = range(0, rounds, ceil(rounds / _MOST_RECORDS))
        drawn = set(np.linspace(rounds - 1, -1, count, endpoint=False).astype(int))
        totals = np.zeros(walkers.taste_totals.shape)
        mean_covariance = np.zeros(population.precision.shape)
        mean_effects = np.zeros((len(self._effects.values) if self._effects else 0, len(outputs)))
        draws, means, spreads = [], [], []
        for number in range(rounds):
            progress(number / rounds)
            self._round(0.0)
            totals += walkers.taste_totals
            if number in drawn:
                draws.append(self._tastes_and_gains()[0].astype(np.float32))
            if number in recorded:
                covariance = np.linalg.inv(population.precision)
                mean_covariance += covariance / len(recorded)
                if self._effects:
                    mean_effects += self._effects.values / len(recorded)
                means.append(population.mean @ outputs)
                spreads.append(np.sqrt(np.einsum("jk,jk->k", covariance @ outputs, outputs)))
        tastes = self._seating.by_respondent(totals) / (rounds * self._pace.round)
        everyone = np.array(draws, np.float32).reshape(len(draws), *tastes.shape)
        gains = self._tastes_and_gains()[1].mean(axis=0)
        return Findings(
            tastes=tastes,
            draws=everyone,
            covariance=mean_covariance * np.outer(gains, gains),
            effects=mean_effects * gains,
            means=np.array(means),
            spreads=np.array(spreads),
        )
