"""The best product to offer against given competitors."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data import conditions, restrictions
from conjoint_core.data.design import NOT_SHOWN
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.market import levels
from conjoint_core.market.contest import Contest
from conjoint_core.market.plan import Product
from conjoint_core.progress import Progress, SideBySide, silent
from conjoint_core.threads import parallel_map

GOALS = ("share", "revenue", "profit")
_MOST_VALUES = 1_200_000_000  # products times respondents, in an exhaustive search
_STARTS, _KEPT, _BATCH = 30, 10, 4_000
_AMOUNTS_IN_A_RANGE = 5
_UNTESTED = -1e100  # the score for each restriction broken, so that a climb heads for fewer


@dataclass(frozen=True, eq=False)
class Found:
    """The best products first."""

    products: list[Product]
    outcomes: pd.DataFrame  # a row for each
    possible: int  # products, forbidden and untested ones included
    is_exhaustive: bool  # otherwise a heuristic found them, and a better one may exist


def _allowed(contest: Contest, offers: Floats) -> Flags:
    def has(name: str, level: str) -> Flags:
        index = contest.study.attribute_index(name)
        return np.asarray(
            offers[:, index] == levels.position(contest.study.attributes[index], level)
        )

    known = {each.name for each in contest.study.attributes}
    in_use = (pair for pair in contest.market.plan.forbidden if known.issuperset(pair[::2]))
    pairs = (has(*pair[:2]) & has(*pair[2:]) for pair in in_use)
    return ~np.any([np.zeros(len(offers), dtype=np.bool_), *pairs], axis=0)


def _worth_trying(study: Study, index: int) -> Floats:
    """An attribute's places to try, with some in each range that another's level has."""
    attribute = study.attributes[index]
    ranges = (
        levels.spread_over(attribute, np.array(each.tested, np.float64), _AMOUNTS_IN_A_RANGE)
        for each in study.restrictions
        if each.other == index
    )
    return np.unique(np.concatenate([levels.worth_trying(attribute), *ranges]))


def _every(
    study: Study, options: list[Floats], score: Callable[[Floats], Floats], progress: Progress
) -> Floats:
    sizes = [len(own) for own in options]
    firsts = range(0, total := math.prod(sizes), _BATCH)
    steps = SideBySide(progress, len(firsts))

    def best_from(first: int) -> Floats:
        picks = np.unravel_index(np.arange(first, min(first + _BATCH, total)), sizes)
        offers = np.column_stack([own[pick] for own, pick in zip(options, picks, strict=True)])
        if any(attribute.condition for attribute in study.attributes):
            offers = np.unique(conditions.where_applicable(study, offers), axis=0)
        best = offers[np.argsort(-score(offers), kind="stable")[:_KEPT]]
        steps.of(first // _BATCH)(1.0)
        return best

    return np.concatenate(parallel_map(best_from, firsts))


def _climbs(options: list[Floats], score: Callable[[Floats], Floats], progress: Progress) -> Floats:
    """From seeded random products, make the best change of one level until none helps."""
    steps = SideBySide(progress, _STARTS)
    columns = np.repeat(np.arange(len(options)), [len(own) for own in options])

    def climb(seed: int) -> Floats:
        rng, best = np.random.default_rng(seed), -np.inf
        offer = np.array([rng.choice(own) for own in options])
        while True:
            offers = np.tile(offer, (len(columns), 1))
            offers[np.arange(len(columns)), columns] = np.concatenate(options)
            scores = score(offers)
            has_ended = not scores.max() > best + 1e-12
            steps.of(seed)(1.0 if has_ended else 0.0)
            if has_ended:
                return offers[np.argsort(-scores, kind="stable")[: 2 * _KEPT]]
            offer, best = offers[scores.argmax()], scores.max()

    return np.concatenate(parallel_map(climb, range(_STARTS)))


def search(
    contest: Contest,
    goal: str = "share",
    *,
    fixed: Collection[str] = (),
    exhaustive: bool | None = None,
    progress: Progress = silent,
) -> Found:
    """Try tested levels for the product, except of `fixed` attributes; all, if that is quick."""
    market, study = contest.market, contest.study
    if goal not in GOALS:
        raise InputError(f"The goal must be {' or '.join(GOALS)}, not “{goal}”.")
    if goal != "share" and market.plan.price is None:
        raise InputError(f"A search for {goal} needs to know which attribute is the price.")
    kept = {study.attribute_index(name) for name in fixed}
    options = [
        np.array([place]) if index in kept and place != NOT_SHOWN else _worth_trying(study, index)
        for index, place in enumerate(contest.offer)
    ]
    possible = conditions.count_products(study, options)
    if exhaustive is None:
        work = len(market.row_weights) + len(market.weights) * market.offer_cost
        exhaustive = math.prod(map(len, options)) * work <= _MOST_VALUES

    def score(offers: Floats) -> Floats:
        offers = conditions.where_applicable(study, offers)
        untested = restrictions.count_untested(study, offers)
        scores = np.where(untested, _UNTESTED * untested, contest.outcomes(offers)[goal])
        return np.where(_allowed(contest, offers), scores, -np.inf)

    if exhaustive:
        offers = _every(study, options, score, progress)
    else:
        offers = _climbs(options, score, progress)
    offers = np.unique(conditions.where_applicable(study, offers), axis=0)
    if not len(offers := offers[_allowed(contest, offers)]):
        raise InputError("Every product that was tried has a forbidden pair. Allow more.")
    if not len(offers := offers[restrictions.count_untested(study, offers) == 0]):
        raise InputError("No product with the levels that are kept was tested. Keep fewer.")
    offers = offers[np.argsort(-score(offers), kind="stable")[:_KEPT]]
    products = [
        contest.product.with_levels(
            {a.name: levels.level_at(a, x) for a, x in zip(study.attributes, offer, strict=True)}
        )
        for offer in offers
    ]
    return Found(products, pd.DataFrame(contest.outcomes(offers)), possible, exhaustive)
