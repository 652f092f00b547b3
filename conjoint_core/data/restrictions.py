"""What a design tested with what: conditional prices, and pairs of levels that were never shown.

`offers` are products as rows of positions among each attribute's levels; see `results.offers`.
"""

import math
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.data.conditions import lies_among
from conjoint_core.data.design import NOT_SHOWN, Attribute, Design, Restriction
from conjoint_core.data.study import Study
from conjoint_core.wording import alternatives

_FALSE_ALARMS = 0.001  # at most this share of random designs get any restriction
_TESTS_OF_A_LEVEL = 3  # its low end, its high end, and all that it lacks
_GLANCE = 5_000  # rows, in which most designs show every pair of levels
_MOST_SENTENCES = 8


def find_restrictions(study: Study) -> tuple[Restriction, ...]:
    """The gaps in the design that chance does not explain, each pair of levels named once."""
    attributes = study.attributes
    pairs = [
        (index, other)
        for index, other in permutations(range(len(attributes)), 2)
        if not attributes[index].linear and not _shows_every_pair(study, index, other)
    ]
    if not pairs:
        return ()
    # “This brand had these prices” reads better than “this price had these brands”.
    pairs.sort(
        key=lambda pair: (bool(attributes[pair[0]].values), -len(attributes[pair[0]].levels))
    )
    levels = sum(len(attribute.levels) for attribute in attributes if not attribute.linear)
    tests = _TESTS_OF_A_LEVEL * levels * (len(attributes) - 1)
    codes = np.asfortranarray(study.codes[study.rows_of(_distinct_picks(study))])
    restrictions: list[Restriction] = []
    for index, other in pairs:
        mirrored = [r for r in restrictions if (r.attribute, r.other) == (other, index)]
        for restriction in _of_pair(study, codes, index, other, math.log(_FALSE_ALARMS / tests)):
            covered = {r.level for r in mirrored if restriction.level not in r.tested}
            if len(covered.union(restriction.tested)) < len(attributes[other].levels):
                restrictions.append(restriction)
    return tuple(restrictions)


def _shows_every_pair(design: Design, index: int, other: int) -> bool:
    first, second = design.codes[:_GLANCE, [index, other]].T.astype(np.int64)
    width = len(design.attributes[other].levels)
    cells = (first * width + second)[(first != NOT_SHOWN) & (second != NOT_SHOWN)]
    one, another = design.attributes[index], design.attributes[other]
    return len(np.unique(cells)) == _levels_beside(one, another) * _levels_beside(another, one)


def _levels_beside(attribute: Attribute, other: Attribute) -> int:
    """How many of an attribute's levels a product can have if the other applies to it."""
    if other.condition and other.condition.parent == attribute.name:
        return len(other.condition.levels)
    return len(attribute.levels)


def _distinct_picks(study: Study) -> Flags:
    """Flag one of each set of tasks that show the same products, in whatever order.

    A small design has its chance gaps however many people answer it.
    """
    generator = np.random.default_rng(0)
    products = np.zeros(len(study.codes), dtype=np.uint64)
    for attribute, codes in zip(study.attributes, study.codes.T, strict=True):
        keys = generator.integers(2**63, size=len(attribute.levels) + 1, dtype=np.uint64)
        products ^= keys[codes]
    tasks = np.add.reduceat(products, study.task_starts[:-1])
    picks = np.flatnonzero(study.picks)
    distinct = np.zeros(study.n_tasks, dtype=np.bool_)
    distinct[picks[np.unique(tasks[picks], return_index=True)[1]]] = True
    return distinct


def _of_pair(
    design: Design, codes: np.ndarray, index: int, other: int, log_chance: float
) -> Iterator[Restriction]:
    """For each level of one attribute, the other's levels that it was kept away from."""
    both = (codes[:, index] != NOT_SHOWN) & (codes[:, other] != NOT_SHOWN)
    levels, others = codes[both, index], codes[both, other]
    attribute = design.attributes[other]
    overall = np.bincount(others, minlength=len(attribute.levels))
    order = np.argsort(levels.astype(np.int16), kind="stable")  # a radix sort, at this width
    by_level = np.split(others[order], np.bincount(levels).cumsum())
    for level, shown in enumerate(by_level):
        if not len(shown):
            continue
        untested = np.zeros(len(overall), dtype=np.bool_)
        if attribute.values:
            places = np.arange(len(overall))
            for end in (places < shown.min(), places > shown.max()):
                if _log_chance_of_missing(end, overall, len(shown)) < log_chance:
                    untested |= end
        if not attribute.linear:
            missing = np.bincount(shown, minlength=len(overall)) == 0
            # Any other set of as many levels would have caught the eye just the same.
            sets = math.log(math.comb(len(missing), int(missing.sum())))
            if sets + _log_chance_of_missing(missing, overall, len(shown)) < log_chance:
                untested |= missing
        if untested.any():
            yield Restriction(index, level, other, tuple(np.flatnonzero(~untested).tolist()))


def _log_chance_of_missing(levels: Flags, overall: Integers, draws: int) -> float:
    """That so many products all lack the flagged levels, given how often each level was shown."""
    return draws * math.log1p(-overall[levels].sum() / overall.sum())


def breaks(restriction: Restriction, offers: Floats) -> Flags:
    """Flag the offers that have its level together with something that was not tested with it."""
    has_level = np.abs(offers[:, restriction.attribute] - restriction.level) < 1
    rows = np.flatnonzero(has_level & (offers[:, restriction.other] != NOT_SHOWN))
    broken = np.zeros(len(offers), dtype=np.bool_)
    if len(rows):
        broken[rows] = ~lies_among(offers[rows, restriction.other], restriction.tested)
    return broken


def count_untested(design: Design, offers: Floats, involving: int | None = None) -> Integers:
    """How many restrictions each offer breaks; of those that involve one attribute, if given."""
    counts = np.zeros(len(offers), dtype=np.int64)
    for restriction in design.restrictions:
        if involving in (None, restriction.attribute, restriction.other):
            counts[breaks(restriction, offers)] += 1
    return counts


def tested_places(design: Design, offer: Floats, index: int) -> Floats:
    """The levels of an attribute that were tested with the rest of this offer."""
    places = np.arange(len(design.attributes[index].levels), dtype=np.float64)
    if not design.restrictions:
        return places
    offers = np.tile(offer, (len(places), 1))
    offers[:, index] = places
    return places[count_untested(design, offers, index) == 0]


def described(design: Design, restriction: Restriction) -> str:
    """Such as “Where Brand is Acme, Price was tested only from $5 to $9.”"""
    attribute, other = (design.attributes[i] for i in (restriction.attribute, restriction.other))
    tested = [other.levels[level] for level in restriction.tested]
    untested = [level for level in other.levels if not other.linear and level not in tested]
    is_range = restriction.tested[-1] - restriction.tested[0] + 1 == len(tested)
    if other.values and is_range and len(tested) > 1:
        what = f"was tested only from {tested[0]} to {tested[-1]}"
    elif 0 < len(untested) < len(tested):
        what = f"was never {alternatives(untested)}"
    else:
        what = f"was only ever {alternatives(tested)}"
    return f"Where {attribute.name} is {attribute.levels[restriction.level]}, {other.name} {what}."


def restriction_sentences(design: Design, most: int = _MOST_SENTENCES) -> list[str]:
    sentences = [described(design, restriction) for restriction in design.restrictions[:most]]
    if len(design.restrictions) > most:
        sentences.append(f"And {len(design.restrictions) - most:,} more of this kind.")
    return sentences
