"""The variables worth looking at, compiled.

Under a linear kernel a gradient changes by at most √(K(x, x) + 1) times the distance that (w, b)
moves. So only the few hundred variables nearest the margin are watched, until the solution has
moved as far as the nearest of the others. With blocks, the distance is instead a bound on how far
any margin moves. Under any other kernel, all are watched.
"""

import math

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import inlined, internal, pasted
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import ZERO, State, gradient, is_blockwise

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
            count += slack <= guess
        if wanted <= count <= 2 * wanted:
            return guess
        low, high = (guess, high) if count < wanted else (low, guess)
        if high - low < _TIED:
            break
        stride = max(abs(guess) / 2, 1e-3)
        guess = (
            guess + stride
            if high == math.inf
            else guess - stride
            if low == -math.inf
            else (low + high) / 2
        )
    return high


@internal
def choose(kernel: Kernel, samples: Samples, state: State, on_path: bool) -> None:
    """Choose the watch afresh; twice as large if the last one was no use."""
    s, count = state.scalars[0], len(samples.signs)
    usual = max(_FEWEST, int(2 * math.sqrt(count))) if kernel.linear else count
    if is_blockwise(kernel):
        usual += s.size + len(kernel.profiles) // 8
    s.wanted = 2 * s.wanted if s.just_watched else usual
    s.widened_until = s.pivots + _WIDENED_FOR if s.just_watched else -1
    slacks, cut = state.slacks[:count], math.inf
    if 2 * s.wanted < count:
        for i in range(count):
            slacks[i] = state.sides[i] * gradient(kernel, samples, state, i) * state.reaches[i]
        s.cut = _cut(slacks, s.wanted, s.cut)
        cut = max(s.cut, _TIED) if on_path else s.cut
    watched, radius = 0, math.inf
    for i in range(len(state.sides)):
        if i >= count or slacks[i] <= cut:
            state.watch[watched] = i
            watched += 1
        else:
            radius = min(radius, slacks[i])
    s.watched, s.radius, s.just_watched = watched, radius, True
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
    if not is_blockwise(kernel):
        return math.sqrt(square + shift**2)
    own = ZERO  # the bits of numbers that are not negative order as they do, and compare as vectors
    function, slope, watched = function[features:], slope[features:], watched[features:]
    for j in range(len(function)):
        own = max(own, np.float64(abs(function[j] - watched[j] + step * slope[j])).view(np.int64))
    return state.scalars[0].longest * math.sqrt(square) + shift + np.int64(own).view(np.float64)


@pasted
def margin(kernel: Kernel, state: State, step: float) -> float:
    """How near the margin an unwatched variable can get during this step; negative if past it."""
    radius = state.scalars[0].radius
    if radius == math.inf:
        return radius
    return radius - max(_distance(kernel, state, 0.0), _distance(kernel, state, step))
