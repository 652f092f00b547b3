"""What the mixed logit learns about a study's people as a whole, for other models to build on.

Learning takes far longer than an SVM does, and no setting of the SVM changes it. So what is learned
is remembered for as long as the study exists.
"""

import threading
from collections.abc import Hashable
from dataclasses import dataclass
from math import ceil
from weakref import WeakKeyDictionary

import numpy as np

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.data.folds import fold_numbers
from conjoint_core.data.study import Study
from conjoint_core.data.traits import trait_values
from conjoint_core.models.coding import Coding, Interactions, coding_of
from conjoint_core.models.directions import Directions, span_of
from conjoint_core.models.mixed_logit.priors import skewed_taste_prior
from conjoint_core.models.mixed_logit.sampling import MixedLogit, buyers_per_person
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.mcmc.chain import FOR_MEANS
from conjoint_core.solvers.mcmc.covariates import Covariates

_CHAINS, _ITERATIONS = 2, 1_200
_FOLD_ITERATIONS = 450  # of one chain
_FOLD_GROUPS = 4
_MOST_PEOPLE, _FEWEST_PEOPLE = 4_000, 60  # in the sample of a large study
_MOST_WORK = 2.5e7  # multiplications in one iteration
_MOST_COLUMNS = 200


@dataclass(frozen=True, eq=False)
class Population:
    """On the logit scale, in coded columns. `means` and `draws` are of a sample of the people."""

    coding: Coding
    gram: Floats  # (columns, columns) Σ d·dᵀ over the sample's differences
    covariance: Floats  # (columns, columns) of tastes, among people with the same traits
    shifts: Floats  # (respondents, columns) what everyone's traits add to the average tastes
    people: Integers  # (sample,) by position; everyone, unless the study is large
    means: Floats  # (sample, columns)
    draws: Floats  # (draws, sample, columns)


class _Memory:
    """Threads that want the same population wait for the first of them to learn it."""

    def __init__(self) -> None:
        self.locks: dict[Hashable, threading.Lock] = {}
        self.populations: dict[Hashable, Population | None] = {}


_MEMORIES: WeakKeyDictionary[Study, _Memory] = WeakKeyDictionary()


def population_of(
    study: Study,
    interactions: Interactions = (),
    left_out: Flags | None = None,
    progress: Progress = silent,
) -> Population | None:
    """Learned without the answers to the tasks that are `left_out`; None if it cannot be."""
    if left_out is not None and left_out.any():
        left_out = _widened(study, left_out)
        key: Hashable = interactions, np.packbits(left_out).tobytes()
    else:
        left_out, key = None, interactions
    memory = _MEMORIES.setdefault(study, _Memory())
    with memory.locks.setdefault(key, threading.Lock()):
        if key not in memory.populations:
            if left_out is None:
                learned = learn(study, interactions, progress)
            else:
                learned = learn(study, interactions, progress, left_out, _FOLD_ITERATIONS, draws=0)
            memory.populations[key] = learned
        return memory.populations[key]


def _widened(study: Study, left_out: Flags) -> Flags:
    """Validation's folds fall into a few groups, and those of a group share one population."""
    groups = fold_numbers(study) % _FOLD_GROUPS
    first = groups[left_out][0]
    return groups == first if (groups[left_out] == first).all() else left_out


def _sample(study: Study, columns: int) -> Integers:
    """As many of the people as time allows; nobody if that is too few."""
    if columns > _MOST_COLUMNS:
        return np.arange(0)
    work_per_person = columns * (2 * columns + 3 * len(study.codes) / study.n_respondents)
    size = min(int(_MOST_WORK / work_per_person), _MOST_PEOPLE)
    if size >= study.n_respondents:
        return np.arange(study.n_respondents)
    if size < _FEWEST_PEOPLE:
        return np.arange(0)
    return np.sort(np.random.default_rng(0).choice(study.n_respondents, size, replace=False))


def learn(
    study: Study,
    interactions: Interactions,
    progress: Progress,
    left_out: Flags | None = None,
    iterations: int = _ITERATIONS,
    draws: int | None = None,
) -> Population | None:
    """Run the chains anew. By default there are enough `draws` for the buyers."""
    coding = coding_of(study, interactions=interactions)
    people = _sample(study, coding.width)
    if len(people) == 0:
        return None
    span = span_of(study, coding)
    if span.shape[1] == 0:  # no task's alternatives differ
        return None
    sample = study.drawn(people)
    if left_out is not None:
        left_out = left_out[np.isin(study.task_respondents, people)]
    values, traits = trait_values(study)
    centre = values[people].mean(axis=0)
    directions = Directions(sample, "The mixed logit", coding, span)
    seeds = range(_CHAINS if left_out is None else 1)
    covariates = Covariates(values[people] - centre, traits)
    logit = MixedLogit(directions, skewed_taste_prior, seeds, FOR_MEANS, left_out, covariates)
    if draws is None:
        draws = buyers_per_person(study.n_respondents)
    # A round gives at most one draw, and the first of a chain's parts is its burn-in.
    draws_per_chain = ceil(draws / len(seeds))
    needed = draws_per_chain * FOR_MEANS.round * FOR_MEANS.parts // (FOR_MEANS.parts - 1)
    posterior = logit.run_to(max(iterations, needed), progress, draws=draws)
    rows = directions.tasks.differences[:, : directions.count]
    return Population(
        coding=coding,
        gram=span @ (rows.T @ rows) @ span.T,
        covariance=posterior.covariance,
        shifts=(values - centre) @ posterior.effects,
        people=people,
        means=posterior.means,
        draws=posterior.draws,
    )
