"""The memory behind `blocks`: respondents in batches, which threads take one at a time."""

import copy
from itertools import pairwise
from typing import NamedTuple, Protocol, Self

import numpy as np

from conjoint_core.arrays import Floats, Integers, starts_of
from conjoint_core.solvers.compiled.simd import aligned, padded, with_padding
from conjoint_core.solvers.svm.blocks import UNBUILT, Blocks, solve_blocks

# Batches depend on the data alone, never on the number of threads, and so do the results.
BATCH_BYTES = 6 * 2**20
KEPT_BYTES = 256 * 2**20


class Differences(Protocol):
    """Rows of chosen minus other alternatives: an array, or something that makes rows on demand."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice | Integers, /) -> Floats: ...


class Totals(NamedTuple):
    """Sums over respondents who were solved for one centre m, or the means of `mean_totals`."""

    curvature: Floats  # (padded columns, padded columns) −∂uᵢ/∂m
    deviation: Floats  # (padded columns,) uᵢ
    multiplier_sum: float  # Σa over the respondent's rows
    squared_deviation: float  # ‖uᵢ‖²
    skipped: float  # free rows that the curvature leaves out


def solve_batch(blocks: Blocks, centre: Floats, most_free: float) -> Totals:
    """Solve a batch's respondents. The curvature skips those with over `most_free` free rows."""
    memory = aligned(len(centre) + 1, len(centre), zeroed=True)
    curvature, deviation = memory[:-1], memory[-1]
    numbers = solve_blocks(blocks, centre, most_free, curvature, deviation)
    return Totals(curvature, deviation, *numbers)


def mean_totals(batches: list[Totals], people: int) -> Totals:
    """The means over all respondents, from each batch's sums."""
    return Totals(*[sum(others, first) / people for first, *others in zip(*batches, strict=True)])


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
            bounds=np.zeros(rows),
            multipliers=np.zeros(rows),
            free=np.zeros(rows, dtype=np.bool_),
            deviations=aligned(people, width, zeroed=True),
            tableaus=np.empty(0),
            offsets=starts_of(sizes**2),
            pivots=np.full(people, UNBUILT, dtype=np.int64),
            column=aligned(longest, zeroed=True),
            may_rise=aligned(longest, zeroed=True),
            may_fall=aligned(longest, zeroed=True),
            partworths=aligned(longest, zeroed=True),
            shortfalls=aligned(longest, zeroed=True),
            free_rows=np.empty(longest + 1, dtype=np.int64),
            nonzero_columns=np.empty(longest + 1, dtype=np.int64),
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
        differences, targets, *changing = self.state
        twin.state = Blocks(differences, targets, *map(_aligned_copy, changing))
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
    bytes_so_far = np.cumsum(8 * sizes * (sizes + padded(differences.shape[1])))
    n_batches = bytes_so_far[-1] // BATCH_BYTES + 1
    cuts = np.searchsorted(
        bytes_so_far, np.arange(1, n_batches) * bytes_so_far[-1] // n_batches
    ).tolist()
    return [
        Batch(differences, starts[first : last + 1], keep=bytes_so_far[last - 1] <= KEPT_BYTES)
        for first, last in pairwise(sorted({0, *cuts, len(sizes)}))
    ]
