"""The memory behind `blocks`: respondents in batches, which threads take one at a time."""

import copy
from itertools import pairwise
from typing import Protocol, Self

import numpy as np

from conjoint_core.arrays import Floats, Integers, starts_of
from conjoint_core.solvers.compiled.simd import aligned, padded, with_padding
from conjoint_core.solvers.svm.blocks import UNBUILT, Blocks

# Batches depend on the data alone, never on the number of threads, and so do the results.
BATCH_BYTES = 6 * 2**20
KEPT_BYTES = 256 * 2**20


class Differences(Protocol):
    """Rows of chosen minus other alternatives: an array, or something that makes rows on demand."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice | Integers, /) -> Floats: ...


class Batch:
    """Consecutive respondents and their multipliers.

    Differences and tableaus take over ten times the room of the rest. A batch that does not
    `keep` them makes them again at each visit, which bounds the memory of a very large study.
    """

    def __init__(self, differences: Differences, starts: Integers, keep: bool) -> None:
        self.rows = slice(int(starts[0]), int(starts[-1]))
        self._differences = differences
        self._keep = keep
        sizes = padded(np.diff(starts))
        people, rows, width = len(sizes), starts[-1] - starts[0], padded(differences.shape[1])
        longest = max(sizes.max(), width)
        self.state = Blocks(
            differences=np.empty((0, 0)),
            targets=np.ones(rows),
            starts=starts - starts[0],
            counts=np.ones(people),
            bounds=np.zeros(rows),
            multipliers=np.zeros(rows),
            free=np.zeros(rows, dtype=np.bool_),
            deviations=aligned(people, width, zeroed=True),
            tableaus=np.empty(0),
            offsets=starts_of(sizes**2),
            pivots=np.full(people, UNBUILT, dtype=np.int64),
            scratch=aligned(5, longest, zeroed=True),
            members=np.empty((2, longest + 1), dtype=np.int64),
        )
        if keep:
            self.state = self._complete()

    def _complete(self) -> Blocks:
        differences = with_padding(self._differences[self.rows])
        self.state.pivots[:] = UNBUILT
        tableaus = aligned(self.state.offsets[-1])
        return self.state._replace(differences=differences, tableaus=tableaus)

    def blocks(self) -> Blocks:
        """The state with its differences and tableaus, for one visit by the kernels."""
        return self.state if self._keep else self._complete()

    def copy(self) -> Self:
        """An independent batch in the same state; only differences and targets are shared."""
        twin = copy.copy(self)
        twin.state = Blocks(*self.state[:2], *map(_aligned_copy, self.state[2:]))
        return twin


def _aligned_copy(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.float64:
        return array.copy()
    twin = aligned(*array.shape)
    twin[...] = array
    return twin


def split(differences: Differences, starts: Integers) -> list[Batch]:
    """Cut the respondents into batches of about equal size."""
    sizes = padded(np.diff(starts))
    spent = np.cumsum(8 * sizes * (sizes + padded(differences.shape[1])))
    count = spent[-1] // BATCH_BYTES + 1
    cuts = np.searchsorted(spent, np.arange(1, count) * spent[-1] // count).tolist()
    return [
        Batch(differences, starts[first : last + 1], keep=spent[last - 1] <= KEPT_BYTES)
        for first, last in pairwise(sorted({0, *cuts, len(sizes)}))
    ]
