"""The engine's memory, and how it reads the problem.

Variables are the samples' α and then the ordering constraints' μ. Each is on its LOWER bound, on
its UPPER one, or in the BASIS: an independent subset of the margin. A function of the points is
held as one vector: its shared part (w for a linear kernel, otherwise its values at the profiles),
and then, if the kernel has blocks, its own part at each point.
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
ZERO: Any = np.int64(0)
START: Any = np.int64(0)  # in `knots`, a piece's extremes at its start; their slopes follow
END: Any = np.int64(2)

_SCALARS = np.dtype(
    [
        ("C", "f8"),
        ("largest", "f8"),  # κ, of K(x, x)
        ("longest", "f8"),  # of the rows of shared features
        ("rho", "f8"),  # the weight of AᵀA in the factor
        ("upper_weight", "f8"),  # Σ c on the upper bound
        ("noise", "f8"),  # in the slope of a gradient
        ("recorded_noise", "f8"),
        ("fastest", "f8"),  # of the basic variables' slopes
        ("cut", "f8"),  # the slack up to which variables were last taken into the watch
        ("radius", "f8"),  # how far the solution may move before an unwatched variable matters
        ("size", "i8"),  # of the basis
        ("watched", "i8"),
        ("wanted", "i8"),  # in the watch
        ("widened_until", "i8"),  # the pivot at which a doubled watch shrinks again
        ("pivots", "i8"),
        ("unrefreshed", "i8"),  # pivots
        ("stalls", "i8"),  # steps of length zero in a row
        ("deletions", "i8"),
        ("just_watched", "i8"),  # whether nothing has moved since the watch was chosen
        ("has_slopes", "i8"),
        ("started", "i8"),
        ("overflowed", "i8"),  # whether the basis has outgrown its memory
    ]
)


class Factor(NamedTuple):
    """The basis's system, as `dense` or `blockwise` keeps it."""

    members: Integers
    R: Floats  # blockwise, the swept rows of D
    W: Floats  # blockwise, those of V
    small: Floats  # scratch for the system that is left
    long: Floats  # (2, basis) scratch
    short: Floats  # (2, small) scratch
    # Only blockwise:
    slots: Indices  # each member's row in R, W, `runs` and `is_spare`
    runs: Integers  # (basis, 2) its place within its block, and the block's padded size
    is_spare: Flags
    spares: Integers  # scratch for their places
    condensed: Floats  # what the swept blocks add up to in the small system


class State(NamedTuple):
    scalars: Any  # one record of _SCALARS
    sides: Floats  # (variables,)
    z: Floats  # (variables,) kept for the basis only
    z_slopes: Floats  # as z
    function: Floats
    function_slope: Floats
    recorded_slope: Floats  # of the last piece
    b: Floats
    b_slopes: Floats
    upper_function: Floats  # Σ c·y·K(x, ·) on the upper bound
    upper_balance: Floats  # Σ c·y there, by threshold
    doubted: Integers  # (variables,) the count of deletions when it last seemed dependent
    flanks: Integers  # (3, thresholds) basic samples at each, and up to and from it in its block
    watch: Indices  # the variables that can reach the margin soon
    slacks: Floats  # (variables,) scratch
    reaches: Floats  # (samples,) the distance moved that can change a gradient by 1
    watched_function: Floats  # when the watch was chosen
    watched_b: Floats
    coefficients: Floats  # (points,) scratch
    knots: Floats  # (4, 2, thresholds) scratch


class Records(NamedTuple):
    """The solution at the end of each linear piece, for as many as there is room."""

    counts: Integers  # of records, of entries and of changes
    Cs: Floats
    thresholds: Floats
    probes: Floats  # w for a primal kernel; otherwise f at the `probed` points
    probed: Indices
    turned: Flags  # whether the piece runs in another direction than the last, as far as f goes
    entry_ends: Integers
    members: NDArray[np.int32]  # (entries,) basic variables
    values: Floats  # (entries,)
    change_ends: Integers
    changes: NDArray[np.int32]  # 1 + a variable that reached its upper bound; negative if it left


def zeros(*shape: int) -> Floats:
    return aligned(*shape, zeroed=True)


def _factor(kernel: Kernel, samples: Samples) -> Factor:
    count, points, features = samples.n_thresholds, len(kernel.profiles), kernel.rows.shape[1]
    rank = min(features, points) if kernel.is_primal else points
    room = padded(min(len(samples.signs) + count, rank + 2 * count) + 2 * LANES)
    columns, width, spares = room, padded(count), 0
    if kernel.linear and not kernel.is_primal:
        columns = padded(min(features, kernel.own.shape[1]) + count + 2 * LANES)
        width, spares = features + width, 2 * width + 8 * LANES
    return Factor(
        members=np.zeros(room, dtype=np.int64),
        R=zeros(room + 1, columns)[:room],  # vector loads may run a little past a row's end
        W=zeros(room, width),
        small=zeros(width + spares + 1, width + spares)[:-1],
        long=zeros(2, room + LANES),
        short=zeros(2, width + spares + LANES),
        slots=np.arange(room, dtype=np.uint32),
        runs=np.zeros((room, 2), dtype=np.int64),
        is_spare=np.zeros(room, dtype=np.bool_),
        spares=np.zeros(spares, dtype=np.int64),
        condensed=zeros(width, width),
    )


def allocate(kernel: Kernel, samples: Samples, C: float) -> tuple[State, Factor]:
    count, points = samples.n_thresholds, len(kernel.profiles)
    variables, own = len(samples.signs) + count - 1, kernel.own.shape[1]
    length = kernel.rows.shape[1] + (padded(points + own) if own else 0)
    diagonal = kernel.diagonal()[samples.points]
    scalars = np.zeros(1, _SCALARS)
    scalars[["C", "largest", "rho"]] = C, diagonal.max() or 1.0, diagonal.mean() or 1.0
    if kernel.linear and own:
        scalars["longest"] = np.linalg.norm(kernel.rows, axis=1).max()

    state = State(
        scalars=scalars,
        sides=np.full(variables, LOWER),
        z=zeros(variables),
        z_slopes=zeros(variables),
        function=zeros(length),
        function_slope=zeros(length),
        recorded_slope=zeros(length),
        b=zeros(count),
        b_slopes=zeros(count),
        upper_function=zeros(length),
        upper_balance=zeros(count),
        doubted=np.full(variables, -1),
        flanks=np.zeros((3, count), dtype=np.int64),
        watch=np.zeros(variables, dtype=np.uint32),
        slacks=zeros(variables),
        reaches=1 / np.sqrt(diagonal * kernel.is_primal + 1),
        watched_function=zeros(length),
        watched_b=zeros(count),
        coefficients=zeros(points),
        knots=zeros(4, 2, count),
    )
    return state, _factor(kernel, samples)


@inlined
def clear(values: Floats) -> None:
    """Zero them; this compiles much faster than assigning to a slice."""
    for j in range(len(values)):
        values[j] = 0.0


@inlined
def is_blockwise(kernel: Kernel) -> bool:
    return kernel.linear and kernel.own.shape[1] > 0


@inlined
def value_at(kernel: Kernel, function: Floats, point: int) -> float:
    if not kernel.own.shape[1]:
        return dot(kernel.rows[point], function) if kernel.linear else function[point]
    profile, own = kernel.profiles[point], function[np.uint64(kernel.rows.shape[1] + point)]
    return own + (dot(kernel.rows[profile], function) if kernel.linear else function[profile])


@inlined
def add_point(kernel: Kernel, function: Floats, coefficient: float, point: int) -> None:
    """Add coefficient·K(point, ·)."""
    shared, own = kernel.rows.shape[1], kernel.own.shape[1]
    add_scaled(function[:shared], coefficient, kernel.rows[kernel.profiles[point]])
    if own:
        first = shared + kernel.own_firsts[point]
        add_scaled(function[first : first + own], coefficient, kernel.own[point])


@inlined
def between(kernel: Kernel, first: int, second: int) -> float:
    if kernel.linear:
        return dot(kernel.rows[first], kernel.rows[second])
    shared = kernel.rows[kernel.profiles[first], kernel.profiles[second]]
    if kernel.own.shape[1] and kernel.own_firsts[first] == kernel.own_firsts[second]:
        return shared + kernel.own[first, second - kernel.own_firsts[first]]
    return shared


@inlined
def level(kernel: Kernel, samples: Samples, function: Floats, b: Floats, variable: int) -> float:
    """A sample's margin y·(f − b), or the rise between two thresholds. Slopes give its slope."""
    ordering = variable - len(samples.signs)
    if ordering >= 0:
        return b[ordering + 1] - b[ordering]
    score = value_at(kernel, function, samples.points[variable])
    return samples.signs[variable] * (score - b[samples.thresholds[variable]])


@inlined
def gradient(kernel: Kernel, samples: Samples, state: State, variable: int) -> float:
    return level(kernel, samples, state.function, state.b, variable) - (
        variable < len(samples.signs)
    )


@inlined
def add_balance(samples: Samples, balance: Floats, amount: float, variable: int) -> None:
    """Add a multiple of the variable's column in the equality constraints A·z = 0."""
    ordering = variable - len(samples.signs)
    if ordering >= 0:
        balance[ordering] += amount
        balance[ordering + 1] -= amount
    else:
        balance[samples.thresholds[variable]] += amount * samples.signs[variable]
