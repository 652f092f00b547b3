"""Products as positions among the levels, where a fraction is an amount between two of them."""

from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data.study import Attribute, Study
from conjoint_core.errors import InputError
from conjoint_core.market.plan import Level, Product


def has_amounts(attribute: Attribute) -> bool:
    """Whether its levels are numbers in rising or falling order."""
    steps = np.diff(attribute.values or ())
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def positions_of(attribute: Attribute, amounts: Floats) -> Floats:
    values = np.array(attribute.values)
    return np.interp(amounts, np.sort(values), np.argsort(values))


def along(figures: Sequence[float], positions: Floats) -> Floats:
    """A figure for each level, such as its amount or its cost, at these positions."""
    return np.interp(positions, np.arange(len(figures)), figures)


def position(attribute: Attribute, level: Level) -> float:
    if isinstance(level, str):
        if level not in attribute.levels:
            known = ", ".join(attribute.levels[:30])
            raise InputError(f"“{attribute.name}” has no level “{level}”; it has {known}.")
        return float(attribute.levels.index(level))
    if not (attribute.values and has_amounts(attribute)):
        raise InputError(f"“{attribute.name}” takes no amount such as {level:g}: name a level.")
    low, high = min(attribute.values), max(attribute.values)
    if not low <= level <= high:
        raise InputError(
            f"“{attribute.name}” was tested from {low:g} to {high:g}, so the study says nothing "
            f"about {level:g}."
        )
    return float(positions_of(attribute, np.array([level]))[0])


def level_at(attribute: Attribute, place: float) -> Level:
    if float(place).is_integer():
        return attribute.levels[int(place)]
    return float(along(attribute.values or (), np.array([place]))[0])


def attribute_index(study: Study, name: str) -> int:
    names = [attribute.name for attribute in study.attributes]
    if name not in names:
        raise InputError(f"There is no attribute “{name}”; there are {', '.join(names)}.")
    return names.index(name)


def offers_of(study: Study, products: Sequence[Product]) -> Floats:
    """(products, attributes) positions"""
    offers = np.full((len(products), len(study.attributes)), np.nan)
    for offer, product in zip(offers, products, strict=True):
        try:
            for name, level in product.levels.items():
                index = attribute_index(study, name)
                offer[index] = position(study.attributes[index], level)
            if np.isnan(offer).any():
                raise InputError(f"It has no “{study.attributes[np.isnan(offer).argmax()].name}”.")
        except InputError as error:
            raise InputError(f"“{product.name}” cannot be simulated. {error}") from error
    return offers


def reported_places(attribute: Attribute, places: Floats) -> Floats:
    """Positions among all the levels, as positions among the reported ones."""
    if attribute.linear and (values := attribute.values):
        return (along(values, places) - values[0]) / (values[-1] - values[0])
    return places


def loadings(study: Study, offers: Floats) -> Floats:
    """(offers, partworths): how much of each partworth goes into an offer's utility."""
    found = np.zeros(
        (len(offers), sum(len(a.reported_levels) for a in study.attributes) + study.has_none)
    )
    rows, first = np.arange(len(offers)), 0
    for attribute, own in zip(study.attributes, offers.T, strict=True):
        places = reported_places(attribute, own)
        lower, upper = np.floor(places).astype(int), np.ceil(places).astype(int)
        found[rows, first + upper] = places - lower
        found[rows, first + lower] += 1 - (places - lower)
        first += len(attribute.reported_levels)
    return found


def worth_trying(attribute: Attribute, most: int = 9) -> Floats:
    """The positions worth trying: every level, or some of a linear attribute's many amounts."""
    count = len(attribute.levels)
    return np.linspace(0, count - 1, min(count, most) if attribute.linear else count).round()
