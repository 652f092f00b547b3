"""The engine's memory.

Everything that people share is one vector, the *position*:

    x = (m, thresholds, multipliers of the spare rows, 1, c)

While no row changes its side, each row's *value* is its *form* times x. For a row on a bound the
value is its margin less its target. For a row on the margin it is its multiplier.

A person's BASIC rows are linearly independent. With ratings one more row can be held on the margin
by the thresholds alone. Such a row is SPARE, and its multiplier takes a *slot* in x. The
constraints b₁ ≤ b₂ ≤ … are rows without features, in a block of their own after the last person.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Floats, Integers
from conjoint_core.solvers.compiled.compiling import inlined
from conjoint_core.solvers.compiled.simd import aligned, padded, with_padding
from conjoint_core.solvers.individual_path.problem import Problem

Sides = NDArray[np.int8]

# These are NumPy numbers because numba compiles a callee again for each literal.
SHARED: Any = np.True_  # for `is_shared`
UNSHARED: Any = np.False_
# A row's side:
LOWER: Any = np.int8(0)  # the multiplier is zero, and the row is beyond the margin
UPPER: Any = np.int8(1)  # the multiplier is c·count, and the row is inside the margin
BASIC: Any = np.int8(2)
SPARE: Any = np.int8(3)
IGNORED: Any = np.int8(4)  # a left-out row, before the path begins
PENDING: Any = np.int8(5)  # on the margin, while its person's forms are being rebuilt

ONE, BOUND = -2, -1  # the places of 1 and c in the position
NO_ROW = -1
NOISE = 1e-12  # a value that moves more slowly than this stands still
_UNBOUNDED = 1e30  # the count of an ordering constraint
_WATCH_RATIO, _SMALLEST_WATCH = 6, 12


class Rows(NamedTuple):
    """The problem as the compiled code reads it. A row with a count of zero is left out."""

    features: Floats  # (rows, padded columns)
    starts: Integers  # (people + 2,) the last block holds the ordering constraints
    owners: Integers
    counts: Floats
    targets: Floats  # at c = 0
    target_slopes: Floats  # in c; zero except on the way to the first C
    added: Integers  # the place in x of a threshold that is added to the margin, or −1
    subtracted: Integers  # and of one that is subtracted
    shares: Floats  # (people + 1,) of each person in the mean that is recorded


class Tableau(NamedTuple):
    """The partition of the rows, and all that follows from it."""

    scalars: Any  # one record of _SCALARS
    sides: Sides
    forms: Floats  # (rows, width)
    slots: Integers  # the spare row in each, or NO_ROW
    hessian: Floats  # (width, width) of the objective in x, once every uᵢ is optimal
    inverse: Floats  # of its part for m, the thresholds and the slots in use; zero elsewhere
    mean_forms: Floats  # (padded columns, width) of the mean uᵢ; no rows unless it is recorded
    position: Floats
    slope: Floats  # of the position in c
    noises: Floats  # (rows,) the speed below which each value is taken to stand still
    moved_at: Floats  # (rows,) the c of each row's last event
    is_worn: NDArray[np.bool_]  # (people + 1,) whether a small pivot has cost the forms digits
    scratch: Floats  # (5, width)
    elimination: Floats  # (width, 2·width) scratch
    unknowns: Integers  # (width,) scratch


class Pinned(NamedTuple):
    """Rows that the thresholds hold on the margin, and that the watch therefore skips."""

    tally: Any  # one record: their number as `size`, and the `cursor` of the last search
    rows: Integers
    places: Integers  # (rows,) in that list, or −1
    projector: Floats  # (padded thresholds, the same) on the span of their forms
    scratch: Floats  # (2, padded thresholds)


class Watch(NamedTuple):
    """Ever shorter lists of the rows that may have an event soon. Level 0 lists all rows."""

    levels: Any  # records of _LEVEL
    lists: NDArray[np.uint32]  # (levels, rows)
    origins: Floats  # (levels, width) the position when each list was chosen
    tangents: Floats  # (levels, width) and its slope
    depths: NDArray[np.int8]  # (rows,) the last level that lists each row
    reaches: Floats  # (rows,) the most that a value changes when m and the thresholds move by 1
    horizons: Floats  # (2, rows) scratch
    ends: Floats  # (levels, 2, width) each tangent's point now, and at the end of its window
    pinned: Pinned


_SCALARS = np.dtype(
    [
        ("ridge", "f8"),  # N/θ; infinite if m stays at zero
        ("scale", "f8"),  # the mean squared length of a row
        ("last", "f8"),  # the c at which the walk ends
        ("n_thresholds", "i8"),
        ("first_slot", "i8"),  # its place in the position
        ("events", "i8"),
        ("rebuild_at", "i8"),  # the event at which all forms are next made afresh
        ("invert_at", "i8"),  # and the inverse
    ]
)
_LEVEL = np.dtype(
    [
        ("size", "i8"),
        ("wanted", "i8"),
        ("stale_at", "i8"),  # the event by which the list has gathered too many rows
        ("window", "f8"),  # the stretch of c for which the list holds,
        ("drift", "f8"),  # provided that x stays within drift·window of the tangent
    ]
)


def rows_of(problem: Problem, shares: Floats) -> Rows:
    features, size = with_padding(problem.rows), len(problem.rows)
    added, subtracted = np.full(size, -1), np.full(size, -1)
    orderings = np.empty(0, dtype=np.int64)
    if (thresholds := problem.thresholds) is not None:
        places = features.shape[1] + thresholds.indices
        added = np.where(thresholds.signs < 0, places, -1)
        subtracted = np.where(thresholds.signs > 0, places, -1)
        if thresholds.must_rise:
            orderings = features.shape[1] + np.arange(thresholds.size - 1)
            features = np.pad(features, ((0, len(orderings)), (0, 0)))
    extra = len(orderings)
    return Rows(
        features=np.require(features, requirements="W"),
        starts=np.append(problem.starts, size + extra).astype(np.int64),
        owners=np.append(problem.owners, np.full(extra, problem.n_people)),
        counts=np.append(problem.counts_or_ones, np.full(extra, _UNBOUNDED)),
        targets=np.append(problem.targets_or_ones, np.zeros(extra)),
        target_slopes=np.zeros(size + extra),
        added=np.append(added, orderings + 1),
        subtracted=np.append(subtracted, orderings),
        shares=np.append(shares, 0.0),
    )


def new_tableau(problem: Problem, rows: Rows, sides: Sides, *, with_mean: bool) -> Tableau:
    """A tableau whose forms have yet to be built."""
    size, columns = rows.features.shape
    n_thresholds = 0 if problem.thresholds is None else problem.thresholds.size
    first_slot = columns + padded(n_thresholds)
    width = first_slot + padded(n_thresholds + 2)
    scalars = np.zeros(1, _SCALARS)
    scalars["ridge"] = problem.n_people / problem.theta if problem.theta else np.inf
    scalars["scale"] = np.einsum("ij,ij", rows.features, rows.features) / max(size, 1) or 1.0
    scalars["n_thresholds"], scalars["first_slot"] = n_thresholds, first_slot
    position, slope = aligned(width, zeroed=True), aligned(width, zeroed=True)
    position[ONE] = slope[BOUND] = 1.0
    return Tableau(
        scalars=scalars,
        sides=sides,
        forms=aligned(size, width),
        slots=np.full(width - 2 - first_slot if n_thresholds else 0, NO_ROW),
        hessian=aligned(width, width),
        inverse=aligned(width, width),
        mean_forms=aligned(columns if with_mean else 0, width),
        position=position,
        slope=slope,
        noises=np.full(size, NOISE),
        moved_at=np.full(size, -1.0),
        is_worn=np.zeros(len(rows.shares), dtype=np.bool_),
        scratch=aligned(5, width, zeroed=True),
        elimination=aligned(width, 2 * width),
        unknowns=np.zeros(width, dtype=np.int64),
    )


def new_watch(tableau: Tableau) -> Watch:
    """A watch whose lists, past level 0, have yet to be chosen."""
    size, width = tableau.forms.shape
    wanted = [_SMALLEST_WATCH]
    while wanted[0] * _WATCH_RATIO * 3 < size:
        wanted.insert(0, wanted[0] * _WATCH_RATIO)
    levels = np.zeros(1 + len(wanted), _LEVEL)
    levels["size"][0], levels["wanted"][1:] = size, wanted
    levels["window"], levels["drift"] = 1.0, 1.0
    lists = np.zeros((len(levels), size), dtype=np.uint32)
    lists[0] = np.arange(size)
    thresholds = padded(tableau.scalars["n_thresholds"][0])
    pinned = Pinned(
        tally=np.zeros(1, [("size", "i8"), ("cursor", "i8")]),
        rows=np.zeros(size, dtype=np.int64),
        places=np.full(size, -1),
        projector=aligned(thresholds, thresholds, zeroed=True),
        scratch=aligned(2, thresholds),
    )
    return Watch(
        levels=levels,
        lists=lists,
        origins=aligned(len(levels), width, zeroed=True),
        tangents=aligned(len(levels), width, zeroed=True),
        depths=np.zeros(size, dtype=np.int8),
        reaches=np.zeros(size),
        horizons=np.zeros((2, size)),
        ends=aligned(len(levels), 2, width),
        pinned=pinned,
    )


@inlined
def clear(values: Floats) -> None:
    """Zero them; this compiles much faster than assigning to a slice."""
    for j in range(len(values)):
        values[j] = 0.0


@inlined
def assign(values: Floats, factor: float, source: Floats) -> None:
    """Set the values to factor·source."""
    for j in range(len(values)):
        values[j] = factor * source[j]
