"""A mixed logit that learns how much each kind of taste varies.

People mostly differ in how much an attribute matters, and less in which of its levels they like.
So each attribute gets two prior variances: one along the pooled logit's partworths for it, and
one for all other contrasts. None gets its own.
"""

import numpy as np
from scipy.linalg import block_diag

from conjoint_core import limits
from conjoint_core.arrays import Flags, Floats
from conjoint_core.errors import Progress, Shares
from conjoint_core.models.directions import Directions
from conjoint_core.solvers.logit import Tasks, solve_logit
from conjoint_core.solvers.mcmc import Chain, Sampler, bytes_needed
from conjoint_core.solvers.simd import with_padding
from conjoint_core.study import Study
from conjoint_core.threads import parallel_map


def directions_for(study: Study, title: str, chains: int) -> Directions:
    directions = Directions(study, title)
    limits.check_memory(bytes_needed(directions.tasks, directions.coding.width, chains), title)
    return directions


def _contrasts(directions: Directions, pooled: Floats) -> tuple[Floats, list[int]]:
    """Orthonormal contrasts within each attribute, the pooled one first; and their groups."""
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


def learn_tastes(
    directions: Directions, left_out: Flags, chains: int, iterations: int, progress: Progress
) -> tuple[Floats, Floats]:
    """Everyone's posterior mean, and the population's covariance, both in the directions.

    The seeds are fixed, and nothing depends on the tasks that are left out.
    """
    tasks = directions.without(left_out)
    rows = tasks.differences[:, : directions.count]
    pooled = solve_logit(rows, tasks.starts, tasks.respondent_starts).weights
    contrasts, groups = _contrasts(directions, directions.basis @ pooled)
    turn = directions.basis.T @ contrasts
    turned = Tasks(with_padding(rows @ turn), *tasks[1:])
    sampler, shares = Sampler(turned, len(groups), np.array(groups)), Shares(progress, chains)

    def run(index: int) -> tuple[Floats, Floats]:
        chain = Chain(sampler, np.random.default_rng(index))
        found = chain.run_to(iterations, np.empty((len(groups), 0)), shares.of(index))
        return found.weights, found.covariance

    weights, covariance = (
        np.mean(x, axis=0) for x in zip(*parallel_map(run, range(chains)), strict=True)
    )
    return weights @ turn.T, turn @ covariance @ turn.T
