"""The variables worth looking at, compiled.

Under a linear kernel a gradient changes by at most √(K(x, x) + 1) times the distance that (w, b)
moves. So only the few hundred variables nearest the margin are watched, until the solution has
moved as far as the nearest of the others. Under any other kernel, all are watched.

A variable's *slack* is the distance that the solution must move before its gradient can be zero.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal, pasted
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import State, gradient

_FEWEST = 100
_WIDENED_FOR = 16  # pivots
_TIED = 1e-7  # variables this near the margin are always watched along the path


@inlined
def _cut(slacks: Floats, wanted: int, guess: float) -> float:
    """A slack that from `wanted` to twice as many are within, or more if they tie."""
    low, high = -math.inf, math.inf
    for _ in range(80):
        count = 0
        for slack in slacks:
            count += slack <= guess  # without a branch, so that it compiles to vectors
        if wanted <= count <= 2 * wanted:
            return guess
        if count < wanted:
            low = guess
        else:
            high = guess
        if high - low < _TIED:
            break
        stride = max(abs(guess) / 2, 1e-3)
        if high == math.inf:
            guess += stride
        elif low == -math.inf:
            guess -= stride
        else:
            guess = (low + high) / 2
    return high


@internal
def choose(kernel: Kernel, samples: Samples, state: State, on_path: bool) -> None:
    """Choose the watch afresh; twice as large if the last one was no use."""
    scalars, n_samples = state.scalars[0], len(samples.signs)
    usual = max(_FEWEST, int(2 * math.sqrt(n_samples))) if kernel.linear else n_samples
    if scalars.just_watched:
        scalars.wanted *= 2
        scalars.widened_until = scalars.pivots + _WIDENED_FOR
    else:
        scalars.wanted = usual
        scalars.widened_until = -1
    slacks, cut = state.slacks[:n_samples], math.inf
    if 2 * scalars.wanted < n_samples:
        for i in range(n_samples):
            slacks[i] = state.sides[i] * gradient(kernel, samples, state, i) * state.reaches[i]
        scalars.cut = _cut(slacks, scalars.wanted, scalars.cut)
        cut = max(scalars.cut, _TIED) if on_path else scalars.cut
    watched, radius = 0, math.inf
    for i in range(len(state.sides)):
        if i >= n_samples or slacks[i] <= cut:
            state.watch[watched] = i
            watched += 1
        else:
            radius = min(radius, slacks[i])
    scalars.watched, scalars.radius, scalars.just_watched = watched, radius, True
    for j in range(len(state.function)):
        state.watched_function[j] = state.function[j]
    for j in range(len(state.b)):
        state.watched_b[j] = state.b[j]


@internal
def _distance(kernel: Kernel, state: State, step: float) -> float:
    """From where the watch was chosen to the end of this step."""
    function, slope, watched = state.function, state.function_slope, state.watched_function
    features, square, shift = kernel.rows.shape[1], 0.0, 0.0
    for j in range(features):
        square += (function[j] - watched[j] + step * slope[j]) ** 2
    for j in range(len(state.b)):
        shift = max(shift, abs(state.b[j] - state.watched_b[j] + step * state.b_slopes[j]))
    return math.sqrt(square + shift**2)


@pasted
def clearance(kernel: Kernel, state: State, step: float) -> float:
    """How near the margin an unwatched variable can get during this step; negative if past it."""
    radius = state.scalars[0].radius
    if radius == math.inf:
        return radius
    return radius - max(_distance(kernel, state, 0.0), _distance(kernel, state, step))
