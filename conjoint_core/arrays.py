"""Array types that pass between layers, and index arithmetic on runs of rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def ranges(firsts: Integers, sizes: Integers) -> Integers:
    """The runs first, first + 1, … of the given sizes, one after another."""
    return np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def starts_of(sizes: Integers | Flags) -> Integers:
    """Where each of these consecutive runs starts, and then where the last one ends."""
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))
