"""The basis and its one linear system, compiled:  H·d − Aᵀβ = q,  A·d = s.

A variable that depends on the basis has a constant gradient, so it never enters. A *bridge*, whose
removal would leave some block of tied thresholds without a basic sample, never leaves. Together
those keep the system regular. `dense` solves it under any kernel, and `blockwise` much faster
under a linear one with blocks.
"""

from conjoint_core.solvers.compiled.compiling import inlined, pasted
from conjoint_core.solvers.svor import blockwise, dense
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import (
    BASIS,
    UPPER,
    Factor,
    State,
    add_balance,
    add_point,
    clear,
    is_blockwise,
)


@pasted
def prepare_entry(
    kernel: Kernel, samples: Samples, state: State, factor: Factor, new: int
) -> float:
    """Get ready for a variable to `enter`. Return its relative pivot, or 0 if that is unknown."""
    if is_blockwise(kernel):
        return 0.0
    s = state.scalars[0]
    factor.members[s.size] = new
    return dense.extend(kernel, samples, factor, s.size, s.rho)


@pasted
def move(
    kernel: Kernel,
    samples: Samples,
    state: State,
    factor: Factor,
    new: int,
    place: int,
    side: float,
) -> None:
    """Enter a prepared variable; or if `new` is −1, send the member in this place to a bound."""
    s, enters = state.scalars[0], new >= 0
    variable = new if enters else factor.members[place]
    if (state.sides[variable] if enters else side) == UPPER:
        way = -1.0 if enters else 1.0
        state.z[variable], weight = s.C * samples.weights[variable], way * samples.weights[variable]
        s.upper_weight += weight
        signed = weight * samples.signs[variable]
        add_point(kernel, state.upper_function, signed, samples.points[variable])
        add_balance(samples, state.upper_balance, weight, variable)
    else:
        state.z[variable] = 0.0
    state.sides[variable] = BASIS if enters else side
    if is_blockwise(kernel):
        s.overflowed |= not blockwise.change(kernel, samples, factor, s.size, variable)
    elif not enters:
        dense.remove(factor, s.size, place)
    s.size, s.deletions = s.size + (1 if enters else -1), s.deletions + (not enters)
    s.pivots, s.unrefreshed = s.pivots + 1, s.unrefreshed + 1
    s.overflowed |= s.size == len(factor.members)


@pasted
def solve(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Replace q in `long[0]` by d, and s in `short[0]` by β."""
    s = state.scalars[0]
    if is_blockwise(kernel):
        s.overflowed |= not blockwise.solve(kernel, samples, factor, s.size, s.rho)
    else:
        dense.solve(samples, factor, s.size, s.rho)


@pasted
def refresh(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Rebuild the factor and the sums over the upper bound, so that rounding does not build up."""
    s = state.scalars[0]
    clear(state.coefficients)
    clear(state.upper_function)
    clear(state.upper_balance)
    total = 0.0
    for i in range(len(samples.signs)):
        weight = samples.weights[i] * (state.sides[i] == UPPER)
        state.coefficients[samples.points[i]] += weight * samples.signs[i]
        state.upper_balance[samples.thresholds[i]] += weight * samples.signs[i]
        total += weight
    for point in range(len(state.coefficients)):
        add_point(kernel, state.upper_function, state.coefficients[point], point)
    s.upper_weight, s.unrefreshed = total, 0
    if is_blockwise(kernel):
        blockwise.rebuild(kernel, samples, factor, s.size)
    else:
        for place in range(s.size):
            dense.extend(kernel, samples, factor, place, s.rho)


@inlined
def count_flanks(samples: Samples, state: State, factor: Factor) -> None:
    """Prepare for `is_bridge`."""
    at, before, after, count = (
        state.flanks[0],
        state.flanks[1],
        state.flanks[2],
        samples.n_thresholds,
    )
    at[:] = 0
    for variable in factor.members[: state.scalars[0].size]:
        if variable < len(samples.signs):
            at[samples.thresholds[variable]] += 1
    ties = state.sides[len(samples.signs) :]
    for j in range(count):
        before[j] = at[j] + (before[j - 1] if j and ties[j - 1] == BASIS else 0)
        k = count - 1 - j
        after[k] = at[k] + (after[k + 1] if j and ties[k] == BASIS else 0)


@inlined
def is_bridge(samples: Samples, state: State, variable: int) -> bool:
    flanks, ordering = state.flanks, variable - len(samples.signs)
    if ordering >= 0:
        return flanks[1, ordering] == 0 or flanks[2, ordering + 1] == 0
    j = samples.thresholds[variable]
    return flanks[1, j] + flanks[2, j] - flanks[0, j] == 1
