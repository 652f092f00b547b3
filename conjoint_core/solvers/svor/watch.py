"""The variables worth looking at, compiled.

Under a linear kernel a gradient changes by at most √(K(x, x) + 1) times the distance that (w, b)
moves. So only the few hundred variables nearest the margin are watched, until the solution has
moved as far as the nearest of the others. Under any other kernel, all are watched.
"""

import math

from conjoint_core.arrays import Floats
from conjoint_core.compiling import compiled, inlined
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import State, gradient

_FEWEST = 100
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


@compiled
def choose(kernel: Kernel, samples: Samples, state: State, on_path: bool) -> None:
    """Choose the watch afresh; twice as large if the last one was no use."""
    s, count = state.scalars[0], len(samples.signs)
    usual = max(_FEWEST, int(2 * math.sqrt(count))) if kernel.linear else count
    s.wanted = 2 * s.wanted if s.just_watched else usual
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


@inlined
def margin(state: State, step: float) -> float:
    """How near the margin an unwatched variable can get during this step; negative if past it."""
    if state.scalars[0].radius == math.inf:
        return math.inf
    square = start = shift = start_shift = 0.0
    for j in range(len(state.function)):
        moved = state.function[j] - state.watched_function[j]
        square, start = square + (moved + step * state.function_slope[j]) ** 2, start + moved**2
    for j in range(len(state.b)):
        moved = state.b[j] - state.watched_b[j]
        shift, start_shift = (
            max(shift, abs(moved + step * state.b_slopes[j])),
            max(start_shift, abs(moved)),
        )
    return state.scalars[0].radius - math.sqrt(max(square + shift**2, start + start_shift**2))
