"""From products, with named levels and amounts, to the offers of `results.offers`, and back."""

from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data.conditions import where_applicable
from conjoint_core.data.design import BLANK_LABEL, DOES_NOT_APPLY, NOT_SHOWN
from conjoint_core.data.study import Attribute, Study
from conjoint_core.errors import InputError
from conjoint_core.market.plan import Level, Product
from conjoint_core.results.offers import along


def has_amounts(attribute: Attribute) -> bool:
    """Whether its levels are numbers in rising or falling order."""
    steps = np.diff(attribute.values or ())
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def cheaper_is_better(attribute: Attribute) -> int:
    """The `order` under which a lower amount is never liked less."""
    if not (attribute.values and has_amounts(attribute)):
        raise InputError(f"The levels of “{attribute.name}” are no amounts in order.")
    return -1 if attribute.values[0] < attribute.values[-1] else 1


def positions_of(attribute: Attribute, amounts: Floats) -> Floats:
    values = np.array(attribute.values)
    return np.interp(amounts, np.sort(values), np.argsort(values))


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
    if place == NOT_SHOWN:
        return DOES_NOT_APPLY
    if float(place).is_integer():
        return attribute.levels[int(place)]
    return float(along(attribute.values or (), np.array([place]))[0])


def offers_of(study: Study, products: Sequence[Product]) -> Floats:
    """(products, attributes) positions; `NOT_SHOWN` where an attribute does not apply."""
    offers = np.full((len(products), len(study.attributes)), np.nan)
    for offer, product in zip(offers, products, strict=True):
        try:
            for name, level in product.levels.items():
                index = study.attribute_index(name)
                attribute = study.attributes[index]
                if level == BLANK_LABEL and attribute.condition:  # as another reading may call it
                    level = DOES_NOT_APPLY
                if level != DOES_NOT_APPLY:
                    offer[index] = position(attribute, level)
                elif BLANK_LABEL in attribute.levels:  # if it does apply, it is left empty
                    offer[index] = position(attribute, BLANK_LABEL)
            offer[:] = where_applicable(study, offer[None])[0]
            if np.isnan(offer).any():
                raise InputError(f"It has no “{study.attributes[np.isnan(offer).argmax()].name}”.")
        except InputError as error:
            raise InputError(f"“{product.name}” cannot be simulated. {error}") from error
    return offers


def worth_trying(attribute: Attribute, most: int = 9) -> Floats:
    """The positions worth trying: every level, or some of a linear attribute's many amounts."""
    return spread_over(attribute, np.arange(len(attribute.levels), dtype=np.float64), most)


def spread_over(attribute: Attribute, places: Floats, most: int = 9) -> Floats:
    """All these places; or for a linear attribute some, from the first to the last."""
    if not attribute.linear or len(places) <= most:
        return places
    return places[np.linspace(0, len(places) - 1, most).round().astype(int)]
