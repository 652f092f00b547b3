"""Alternative-specific attributes: which of them a product has.

`offers` are products as rows of positions among each attribute's levels; see `results.offers`.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.design import NOT_SHOWN, Design


def lies_among(places: Floats, levels: Collection[int]) -> Flags:
    """Flag the places that are at one of these levels, or between two neighbouring ones."""
    listed = list(levels)
    return np.isin(np.floor(places), listed) & np.isin(np.ceil(places), listed)


def parent_of(design: Design, index: int) -> tuple[int, list[int]] | None:
    """The attribute that this one depends on, and its levels that bring this one with them."""
    condition = design.attributes[index].condition
    if condition is None:
        return None
    parent = design.attribute_index(condition.parent)
    return parent, [design.attributes[parent].levels.index(level) for level in condition.levels]


def depth(design: Design, index: int) -> int:
    """How many attributes stand above this one: its parent, that one's parent, and so on."""
    parent = parent_of(design, index)
    return 0 if parent is None else 1 + depth(design, parent[0])


def applies(design: Design, offers: Floats, index: int) -> Flags:
    """Flag the offers that have this attribute."""
    parent = parent_of(design, index)
    if parent is None:
        return np.ones(len(offers), dtype=np.bool_)
    parent_index, levels = parent
    return lies_among(offers[:, parent_index], levels) & applies(design, offers, parent_index)


def where_applicable(design: Design, offers: Floats) -> Floats:
    """The offers, with `NOT_SHOWN` for every attribute that they do not have."""
    offers = offers.copy()
    for index, attribute in enumerate(design.attributes):
        if attribute.condition:
            offers[~applies(design, offers, index), index] = NOT_SHOWN
    return offers


def count_products(design: Design, options: Sequence[Floats]) -> int:
    """How many different products these places for each attribute can form."""
    parents = [parent_of(design, index) for index in range(len(options))]

    def count_under(index: int) -> int:
        counts = [1] * len(options[index])
        for child, parent in enumerate(parents):
            if parent and parent[0] == index:
                for place in np.flatnonzero(lies_among(options[index], parent[1])):
                    counts[place] *= count_under(child)
        return sum(counts)

    return math.prod(count_under(index) for index, parent in enumerate(parents) if parent is None)


def condition_sentences(design: Design) -> list[str]:
    return [
        f"“{attribute.name}” applies only where {attribute.condition}."
        for attribute in design.attributes
        if attribute.condition
    ]
