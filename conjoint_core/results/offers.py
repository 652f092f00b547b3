"""*Offers*: products as rows of positions among each attribute's levels, from 0.

A fraction is an amount between two levels: with the prices 10, 20 and 40, 1.5 stands for 30.
"""

from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data.design import Attribute


def along(figures: Sequence[float], positions: Floats) -> Floats:
    """A figure for each level, such as its amount or its cost, at these positions."""
    return np.interp(positions, np.arange(len(figures)), figures)


def reported_places(attribute: Attribute, places: Floats) -> Floats:
    """Positions among all the levels, as positions among the reported ones."""
    if attribute.linear and (values := attribute.values):
        return (along(values, places) - values[0]) / (values[-1] - values[0])
    return places


def level_loadings(attribute: Attribute, places: Floats) -> Floats:
    """(places, reported levels): 1 for the level at each place, or parts of its two neighbours."""
    levels = np.arange(len(attribute.reported_levels))
    return np.maximum(0.0, 1 - np.abs(reported_places(attribute, places)[:, None] - levels))
