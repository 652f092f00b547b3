"""The engine's memory, and how it reads the problem.

Variables are the samples' α and then the ordering constraints' μ. Each is on its LOWER bound, on
its UPPER one, or in the BASIS: an independent subset of the margin. A function of the points is
held as one vector: its shared part (w for a linear kernel, otherwise its values at the profiles),
and then, if the kernel has blocks, the part from within its block at each point.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.solvers.compiled.compiling import inlined
from conjoint_core.solvers.compiled.simd import LANES, add_scaled, aligned, dot, padded
from conjoint_core.solvers.svor.problem import Indices, Kernel, Samples

LOWER, BASIS, UPPER = 1.0, 0.0, -1.0  # the sign that a variable's gradient must have
EPSILON = 2.2e-16
# Arguments as NumPy numbers, because numba would compile a callee again for each literal.
YES: Any = np.True_
NO: Any = np.False_
START: Any = np.int64(0)  # the two ends of a piece, in `State.extremes`
END: Any = np.int64(1)
FROM_BELOW, FROM_ABOVE = 0, 1  # a threshold's two bounds there; the second is kept negated
# Basic samples at a threshold; and with those at lower, or higher, ones that are tied to it.
AT, UP_TO, ONWARDS = range(3)

_SCALARS = np.dtype(
    [
        ("C", "f8"),
        ("largest_diagonal", "f8"),  # κ, of K(x, x)
        ("rho", "f8"),  # the multiple of AᵀA in the factor
        ("upper_cost", "f8"),  # Σ c on the upper bound
        ("noise", "f8"),  # in the slope of a gradient
        ("recorded_noise", "f8"),
        ("fastest", "f8"),  # of the basic variables' slopes
        ("cut", "f8"),  # the slack up to which variables were last taken into the watch
        ("radius", "f8"),  # how far the solution may move before an unwatched variable matters
        ("basis_size", "i8"),
        ("watched", "i8"),  # variables
        ("wanted", "i8"),  # in the watch
        ("widened_until", "i8"),  # the pivot at which a doubled watch shrinks again
        ("pivots", "i8"),
        ("unrefreshed", "i8"),  # pivots
        ("stalls", "i8"),  # steps of length zero in a row
        ("deletions", "i8"),  # from the basis
        ("just_watched", "i8"),  # whether nothing has moved since the watch was chosen
        ("has_slopes", "i8"),  # whether they are those of the present basis
        ("started", "i8"),  # whether the first C has been recorded
        ("overflowed", "i8"),  # whether the basis has outgrown its memory
    ]
)


class Factor(NamedTuple):
    """The basis's system, as `dense` keeps it."""

    members: Integers  # (basis,) variables; a position in this list is a *place*
    R: Floats  # the Cholesky factor
    W: Floats  # R⁻ᵀAᵀ
    by_member: Floats  # (basis,) q before a solve, and d after it
    by_threshold: Floats  # (thresholds,) s before a solve, and β after it
    small: Floats  # scratch for the small system that is left
    member_scratch: Floats  # (basis,)
    small_scratch: Floats  # as long as the small system


class State(NamedTuple):
    """The solution at the present C, with its slopes in C."""

    scalars: Any  # one record of _SCALARS
    sides: Floats  # (variables,) LOWER, BASIS or UPPER
    z: Floats  # (variables,) kept for the basis only
    z_slopes: Floats  # as z
    function: Floats  # f
    function_slope: Floats
    recorded_slope: Floats  # of the last piece
    b: Floats  # (thresholds,)
    b_slopes: Floats
    upper_function: Floats  # Σ c·y·K(x, ·) on the upper bound
    upper_balance: Floats  # Σ c·y there, by threshold
    doubted: Integers  # (variables,) the count of deletions when it last seemed dependent
    member_counts: Integers  # (AT, UP_TO or ONWARDS, thresholds)
    watch: Indices  # the variables that can reach the margin soon
    slacks: Floats  # (variables,) scratch
    reaches: Floats  # (samples,) the distance moved that can change a gradient by 1
    watched_function: Floats  # when the watch was chosen
    watched_b: Floats
    coefficients: Floats  # (points,) scratch
    extremes: Floats  # (START or END, FROM_BELOW or FROM_ABOVE, thresholds) see `midpoints`
    extreme_slopes: Floats  # as extremes
    pinning: Floats  # (thresholds,) scratch for counts of samples strictly between their bounds


RECORDS, ENTRIES, CHANGES = range(3)


class Records(NamedTuple):
    """The solution at the end of each linear piece, for as many as there is room."""

    counts: Integers  # (3,) how many RECORDS, ENTRIES and CHANGES are filled
    Cs: Floats  # (records,)
    thresholds: Floats  # (records, thresholds)
    probes: Floats  # w for a linear kernel; otherwise f at the `probed` points
    probed: Indices
    turned: Flags  # whether the piece runs in another direction than the last, as far as f goes
    entry_ends: Integers  # (records,) into the entries
    members: NDArray[np.int32]  # (entries,) basic variables
    values: Floats  # (entries,) their z
    change_ends: Integers  # (records,) into the changes
    changes: NDArray[np.int32]  # 1 + a variable that reached its upper bound; negative if it left


def zeros(*shape: int) -> Floats:
    return aligned(*shape, zeroed=True)


def _factor(kernel: Kernel, samples: Samples) -> Factor:
    n_thresholds, points, features = (
        samples.n_thresholds,
        len(kernel.profiles),
        kernel.rows.shape[1],
    )
    rank = min(features, points) if kernel.linear else points
    room = padded(min(len(samples.signs) + n_thresholds, rank + 2 * n_thresholds) + 2 * LANES)
    width = padded(n_thresholds)
    return Factor(
        members=np.zeros(room, dtype=np.int64),
        R=zeros(room + 1, room)[:room],  # vector loads may run a little past a row's end
        W=zeros(room, width),
        small=zeros(width + 1, width)[:-1],
        by_member=zeros(room + LANES),
        by_threshold=zeros(width + LANES),
        member_scratch=zeros(room + LANES),
        small_scratch=zeros(width + LANES),
    )


def allocate(kernel: Kernel, samples: Samples, C: float) -> tuple[State, Factor]:
    n_thresholds, points = samples.n_thresholds, len(kernel.profiles)
    variables, block_width = len(samples.signs) + n_thresholds - 1, kernel.within_block.shape[1]
    length = kernel.rows.shape[1] + (padded(points + block_width) if block_width else 0)
    diagonal = kernel.diagonal()[samples.points]
    scalars = np.zeros(1, _SCALARS)
    scalars[["C", "largest_diagonal", "rho"]] = C, diagonal.max() or 1.0, diagonal.mean() or 1.0

    state = State(
        scalars=scalars,
        sides=np.full(variables, LOWER),
        z=zeros(variables),
        z_slopes=zeros(variables),
        function=zeros(length),
        function_slope=zeros(length),
        recorded_slope=zeros(length),
        b=zeros(n_thresholds),
        b_slopes=zeros(n_thresholds),
        upper_function=zeros(length),
        upper_balance=zeros(n_thresholds),
        doubted=np.full(variables, -1),
        member_counts=np.zeros((3, n_thresholds), dtype=np.int64),
        watch=np.zeros(variables, dtype=np.uint32),
        slacks=zeros(variables),
        reaches=1 / np.sqrt(diagonal + 1) if kernel.linear else np.ones(len(diagonal)),
        watched_function=zeros(length),
        watched_b=zeros(n_thresholds),
        coefficients=zeros(points),
        extremes=zeros(2, 2, n_thresholds),
        extreme_slopes=zeros(2, 2, n_thresholds),
        pinning=zeros(n_thresholds),
    )
    return state, _factor(kernel, samples)


@inlined
def clear(values: Floats) -> None:
    """Zero them; this compiles much faster than assigning to a slice."""
    for j in range(len(values)):
        values[j] = 0.0


@inlined
def has_blocks(kernel: Kernel) -> bool:
    return kernel.within_block.shape[1] > 0


@inlined
def value_at(kernel: Kernel, function: Floats, point: int) -> float:
    if not has_blocks(kernel):
        return dot(kernel.rows[point], function) if kernel.linear else function[point]
    within_block = function[np.uint64(kernel.rows.shape[1] + point)]
    return within_block + function[kernel.profiles[point]]


@inlined
def add_point(kernel: Kernel, function: Floats, coefficient: float, point: int) -> None:
    """Add coefficient·K(point, ·)."""
    shared, block_width = kernel.rows.shape[1], kernel.within_block.shape[1]
    add_scaled(function[:shared], coefficient, kernel.rows[kernel.profiles[point]])
    if block_width:
        first = shared + kernel.block_firsts[point]
        add_scaled(function[first : first + block_width], coefficient, kernel.within_block[point])


@inlined
def between(kernel: Kernel, first: int, second: int) -> float:
    """K between two points."""
    if kernel.linear:
        return dot(kernel.rows[first], kernel.rows[second])
    shared = kernel.rows[kernel.profiles[first], kernel.profiles[second]]
    if has_blocks(kernel) and kernel.block_firsts[first] == kernel.block_firsts[second]:
        return shared + kernel.within_block[first, second - kernel.block_firsts[first]]
    return shared


@inlined
def margin_of(
    kernel: Kernel, samples: Samples, function: Floats, b: Floats, variable: int
) -> float:
    """A sample's margin y·(f − b), or the rise between two thresholds; from slopes, its slope."""
    ordering = variable - len(samples.signs)
    if ordering >= 0:
        return b[ordering + 1] - b[ordering]
    score = value_at(kernel, function, samples.points[variable])
    return samples.signs[variable] * (score - b[samples.thresholds[variable]])


@inlined
def gradient(kernel: Kernel, samples: Samples, state: State, variable: int) -> float:
    """The dual's gradient: a sample's margin less 1, or the rise between two thresholds."""
    target = 1.0 if variable < len(samples.signs) else 0.0
    return margin_of(kernel, samples, state.function, state.b, variable) - target


@inlined
def add_balance(samples: Samples, balance: Floats, amount: float, variable: int) -> None:
    """Add a multiple of the variable's column in the equality constraints A·z = 0."""
    ordering = variable - len(samples.signs)
    if ordering >= 0:
        balance[ordering] += amount
        balance[ordering + 1] -= amount
    else:
        balance[samples.thresholds[variable]] += amount * samples.signs[variable]
