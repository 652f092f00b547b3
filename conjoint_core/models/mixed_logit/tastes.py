"""A mixed logit that learns how much each kind of taste varies.

People mostly differ in how much an attribute matters, and less in which of its levels they like.
So each attribute gets two prior variances: one along the pooled logit's partworths for it, and
one for all other contrasts. None gets its own. How much an attribute matters may also be skewed:
where most people agree, some care far more than the rest, and few want the opposite.
"""

import numpy as np
from scipy.linalg import block_diag

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.models.directions import Directions
from conjoint_core.progress import Progress, SideBySide
from conjoint_core.solvers.compiled.simd import with_padding
from conjoint_core.solvers.logit.multinomial import LogitSolution, Tasks, solve_logit
from conjoint_core.solvers.mcmc.chain import FOR_MEANS, Chain, Sampler, bytes_needed
from conjoint_core.threads import parallel_map

_TINY = 1e-12  # a contrast that the design hides has neither mean nor variance


def directions_for(study: Study, title: str, chains: int) -> Directions:
    directions = Directions(study, title)
    limits.check_memory(bytes_needed(directions.tasks, directions.coding.width, chains), title)
    return directions


def _contrasts(directions: Directions, pooled: Floats) -> tuple[Floats, list[int]]:
    """Orthonormal contrasts within each attribute, the pooled one first; and their groups.

    The groups of those first contrasts, and of None, have even numbers.
    """
    blocks: list[Floats] = []
    groups: list[int] = []
    coding = directions.coding
    for own, centres in zip(
        *(np.split(x, coding.first_columns[1:]) for x in (pooled, coding.centres)), strict=True
    ):
        if len(own):
            spanning = np.column_stack([centres, own, np.eye(len(own))])
            blocks.append(np.linalg.qr(spanning).Q[:, 1:] if centres.any() else np.ones((1, 1)))
            groups += [2 * len(blocks) + (column > 0) for column in range(blocks[-1].shape[1])]
    return block_diag(*blocks), groups


def _agreement(pooled: LogitSolution, turn: Floats, people: int) -> Floats:
    """For each contrast: ±1 if all agree, ±½ if the mean is half the spread, 0 if it is zero.

    Tastes that vary make the clustered variance of the pooled estimate exceed the plain one, by
    their own variance over the number of people.
    """
    solved, mean = np.linalg.solve(pooled.hessian, turn), pooled.weights @ turn
    plain, clustered = ((x * solved).sum(axis=0) for x in (turn, pooled.scatter @ solved))
    variance = np.maximum(people * (clustered - plain), plain)
    return np.asarray(mean * abs(mean) / (mean**2 + variance / 4 + _TINY))


def sampler_for(directions: Directions, tasks: Tasks, skew: float = 0.0) -> tuple[Sampler, Floats]:
    """This model's sampler, and the coded contrasts that are its columns."""
    rows = tasks.differences[:, : directions.count]
    pooled = solve_logit(rows, tasks.starts, tasks.respondent_starts)
    contrasts, groups = _contrasts(directions, directions.basis @ pooled.weights)
    turn = directions.basis.T @ contrasts
    turned = Tasks(with_padding(rows @ turn), *tasks[1:])
    people = np.count_nonzero(np.diff(tasks.respondent_starts))
    skews = skew * _agreement(pooled, turn, int(people)) * (np.array(groups) % 2 == 0)
    if directions.coding.has_none:
        skews[-1] = 0.0
    return Sampler(turned, len(groups), np.array(groups), skews), contrasts


def learn_tastes(
    directions: Directions,
    left_out: Flags,
    chains: int,
    iterations: int,
    progress: Progress,
    skew: float = 0.0,
) -> tuple[Floats, Floats]:
    """Everyone's posterior mean, and the population's covariance, both in the directions.

    `skew` is that of a pooled contrast on which everyone agrees; the covariance is from before it.
    The seeds are fixed, and nothing depends on the tasks that are left out.
    """
    sampler, contrasts = sampler_for(directions, directions.without(left_out), skew)
    turn = directions.basis.T @ contrasts
    steps = SideBySide(progress, chains)

    def run(index: int) -> tuple[Floats, Floats]:
        chain = Chain(sampler, np.random.default_rng(index), FOR_MEANS)
        found = chain.run_to(iterations, np.empty((sampler.columns, 0)), steps.of(index))
        return found.weights, found.covariance

    coefficients, covariance = (
        np.mean(x, axis=0) for x in zip(*parallel_map(run, range(chains)), strict=True)
    )
    return coefficients @ turn.T, turn @ covariance @ turn.T
