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


def distinct(rows: Integers) -> tuple[Integers, Integers]:
    """Of rows of small counts: where each distinct one first occurs, and which each row is."""
    keys = np.zeros(len(rows), dtype=np.int64)
    for column in rows.T:
        keys = keys * (column.max() + 1) + column
        if keys.max() > 2**38:
            keys = np.unique(keys, return_inverse=True)[1]
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def sums(groups: NDArray[np.integer], values: NDArray[np.floating], count: int = 0) -> Floats:
    """The total of the values in each group, for at least `count` groups."""
    return np.asarray(np.bincount(groups, values, count), dtype=np.float64)
