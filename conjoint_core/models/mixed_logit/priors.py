"""The two priors of the mixed logit, for a study. `solvers.mcmc.prior` has the equations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data.design import Design
from conjoint_core.models.coding import Coding, contrast_blocks
from conjoint_core.models.directions import Directions
from conjoint_core.solvers.logit.multinomial import LogitSolution, Tasks, solve_logit
from conjoint_core.solvers.mcmc.prior import Prior

_SKEW = 0.8  # at 1, nobody could go against a crowd that agrees
_TINY = 1e-12  # a contrast that the design hides has neither mean nor variance


class StudyPrior(NamedTuple):
    prior: Prior
    contrasts: Floats  # (coded columns, the prior's columns) orthonormal


PriorMaker = Callable[[Directions, Tasks], StudyPrior]


def standard_prior(directions: Directions, _tasks: Tasks) -> StudyPrior:
    """The usual prior of hierarchical Bayes, which treats all directions alike."""
    return StudyPrior(Prior.standard(directions.count), directions.basis)


def taste_prior(directions: Directions, tasks: Tasks, skew: float = 0.0) -> StudyPrior:
    """A prior that learns how much each kind of taste varies.

    People mostly differ in how much an attribute matters, and less in which of its levels they
    like. So each attribute gets two variances: one along the pooled logit's partworths for it, its
    *leading* contrast, and one for all its other contrasts. None and each interaction likewise.

    A leading contrast may also be skewed: where most people agree, some care far more than the
    rest, and few want the opposite. `skew` is that of a contrast on which everyone agrees.
    """
    rows = tasks.differences[:, : directions.count]
    pooled = solve_logit(rows, tasks.starts, tasks.respondent_starts)
    contrasts, groups = _contrasts(
        directions.study, directions.coding, directions.basis @ pooled.coefficients
    )
    people = int(np.count_nonzero(np.diff(tasks.respondent_starts)))
    agreement = _agreement(pooled, directions.basis.T @ contrasts, people)
    is_leading = groups % 2 == 0
    skews = np.where(is_leading, skew * agreement, 0.0)
    if directions.coding.has_none:
        skews[-1] = 0.0
    return StudyPrior(Prior.learned(groups, skews), contrasts)


def skewed_taste_prior(directions: Directions, tasks: Tasks) -> StudyPrior:
    return taste_prior(directions, tasks, _SKEW)


def _contrasts(design: Design, coding: Coding, pooled: Floats) -> tuple[Floats, Integers]:
    """Orthonormal contrasts within each attribute, the leading one first; and their groups.

    A leading contrast has an even group, and the rest of its attribute the next odd one.
    """
    blocks: list[Floats] = []
    groups: list[int] = []
    partworths = np.split(pooled, coding.first_columns[1:])
    for leading, contrasts in zip(partworths, contrast_blocks(design, coding), strict=False):
        turn = np.linalg.qr(np.column_stack([leading @ contrasts, np.eye(contrasts.shape[1])])).Q
        blocks.append(contrasts @ turn)
        groups += [2 * len(blocks) + min(column, 1) for column in range(contrasts.shape[1])]
    return block_diag(*blocks), np.array(groups)


def _agreement(pooled: LogitSolution, contrasts: Floats, people: int) -> Floats:
    """For each contrast: ±1 if all agree, ±½ if the mean is half the spread, 0 if it is zero.

    Tastes that vary make the clustered variance of the pooled estimate exceed the plain one, by
    their own variance over the number of people.
    """
    solved, mean = np.linalg.solve(pooled.hessian, contrasts), pooled.coefficients @ contrasts
    plain = (contrasts * solved).sum(axis=0)
    clustered = (pooled.scatter @ solved * solved).sum(axis=0)
    variance = np.maximum(people * (clustered - plain), plain)
    return np.asarray(mean * abs(mean) / (mean**2 + variance / 4 + _TINY))
