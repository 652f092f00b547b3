"""The basis and its one linear system, compiled:  H·d − Aᵀβ = q,  A·d = s.

H and A are those of `problem`, on the basis. So changing the members' multipliers by d and the
thresholds by β changes the members' gradients by q, and the balances by s. d and q have an entry
for each member, and β and s one for each threshold.

A variable that depends on the basis has a constant gradient, so it never enters. A *bridge*, whose
removal would leave some run of tied thresholds without a basic sample, never leaves. Together
those keep the system regular.
"""

from conjoint_core.solvers.compiled.compiling import inlined, pasted
from conjoint_core.solvers.svor import dense
from conjoint_core.solvers.svor.problem import Kernel, Samples
from conjoint_core.solvers.svor.state import (
    AT,
    BASIS,
    ONWARDS,
    UP_TO,
    UPPER,
    Factor,
    State,
    add_balance,
    add_point,
    clear,
)


@pasted
def prepare_entry(
    kernel: Kernel, samples: Samples, state: State, factor: Factor, new: int
) -> float:
    """Get ready for a variable to enter. Return its relative pivot."""
    scalars = state.scalars[0]
    factor.members[scalars.basis_size] = new
    return dense.extend(kernel, samples, factor, scalars.basis_size, scalars.rho)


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
    scalars, enters = state.scalars[0], new >= 0
    variable = new if enters else factor.members[place]
    bound = state.sides[variable] if enters else side  # that it comes from, or goes to
    if bound == UPPER:
        cost = samples.costs[variable]
        state.z[variable] = scalars.C * cost
        change = -cost if enters else cost
        scalars.upper_cost += change
        signed = change * samples.signs[variable]
        add_point(kernel, state.upper_function, signed, samples.points[variable])
        add_balance(samples, state.upper_balance, change, variable)
    else:
        state.z[variable] = 0.0
    state.sides[variable] = BASIS if enters else side
    if not enters:
        dense.remove(factor, scalars.basis_size, place)
    if enters:
        scalars.basis_size += 1
    else:
        scalars.basis_size -= 1
        scalars.deletions += 1
    scalars.pivots += 1
    scalars.unrefreshed += 1
    if scalars.basis_size == len(factor.members):
        scalars.overflowed = True


@pasted
def solve(samples: Samples, state: State, factor: Factor) -> None:
    """Replace q in `by_member` by d, and s in `by_threshold` by β."""
    scalars = state.scalars[0]
    dense.solve(samples, factor, scalars.basis_size, scalars.rho)


@pasted
def refresh(kernel: Kernel, samples: Samples, state: State, factor: Factor) -> None:
    """Rebuild the factor and the sums over the upper bound, so that rounding does not build up."""
    scalars = state.scalars[0]
    clear(state.coefficients)
    clear(state.upper_function)
    clear(state.upper_balance)
    total = 0.0
    for i in range(len(samples.signs)):
        cost = samples.costs[i] if state.sides[i] == UPPER else 0.0
        state.coefficients[samples.points[i]] += cost * samples.signs[i]
        state.upper_balance[samples.thresholds[i]] += cost * samples.signs[i]
        total += cost
    for point in range(len(state.coefficients)):
        add_point(kernel, state.upper_function, state.coefficients[point], point)
    scalars.upper_cost, scalars.unrefreshed = total, 0
    for place in range(scalars.basis_size):
        dense.extend(kernel, samples, factor, place, scalars.rho)


@inlined
def count_members(samples: Samples, state: State, factor: Factor) -> None:
    """Count the basic samples at and around each threshold, for `is_bridge`."""
    counts = state.member_counts
    at, up_to, onwards = counts[AT], counts[UP_TO], counts[ONWARDS]
    at[:] = 0
    for variable in factor.members[: state.scalars[0].basis_size]:
        if variable < len(samples.signs):
            at[samples.thresholds[variable]] += 1
    ties = state.sides[len(samples.signs) :]  # BASIS where a threshold is tied to the next
    last = samples.n_thresholds - 1
    up_to[0], onwards[last] = at[0], at[last]
    for j in range(last):
        up_to[j + 1] = at[j + 1] + (up_to[j] if ties[j] == BASIS else 0)
    for j in range(last - 1, -1, -1):
        onwards[j] = at[j] + (onwards[j + 1] if ties[j] == BASIS else 0)


@inlined
def is_bridge(samples: Samples, state: State, variable: int) -> bool:
    """Whether it is a μ with no basic sample on one side, or the only one in its run of ties."""
    counts, ordering = state.member_counts, variable - len(samples.signs)
    if ordering >= 0:
        return counts[UP_TO, ordering] == 0 or counts[ONWARDS, ordering + 1] == 0
    j = samples.thresholds[variable]
    return counts[UP_TO, j] + counts[ONWARDS, j] - counts[AT, j] == 1
