"""A stored path, in which every C is an interpolation.

A *record* is the solution at the end of a linear piece. It stores the basis's multipliers, and
which variables have reached or left their upper bound since the last; those equal C·c, and all
others are zero.

Past `limits.PATH_MEGABYTES`, only some records keep their multipliers. A C between those is reached
by following the path again from the one before it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.data import limits
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.svor.problem import Kernel, Samples, Solution, certify
from conjoint_core.solvers.svor.walk import Start, Walk, checked

_KEPT_EVERY = 64  # records, once memory is short
_NO_POINTS = np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Path:
    """The multipliers and thresholds at the ends of every linear piece."""

    kernel: Kernel
    samples: Samples
    Cs: Floats  # (records,) rising
    thresholds: Floats  # (records, thresholds)
    is_breakpoint: Flags  # (records,) whether f changes direction there
    basic: sparse.csr_array  # (records, variables) z on the basis; empty rows unless kept
    changes: sparse.csr_array  # (records, variables) ±c as they reach or leave the upper bound
    effects: Callable[[], Floats]  # (variables, columns)
    last_projections: list[Floats]  # `basic` times `effects`, since memory has been short

    def _start(self, record: int) -> Start:
        last = self.changes.indptr[record + 1]
        entries = slice(self.basic.indptr[record], self.basic.indptr[record + 1])
        is_upper = np.bincount(self.changes.indices[:last], np.sign(self.changes.data[:last]))
        members = self.basic.indices[entries].astype(np.int64)
        return Start(np.flatnonzero(is_upper), members, self.basic.data[entries])

    def _multipliers(self, record: int) -> Floats:
        upper, members, values = self._start(record)
        z = np.zeros(self.basic.shape[1])
        z[upper], z[members] = self.Cs[record] * self.samples.costs[upper], values
        return z

    def at(self, C: float) -> Solution:
        """The solution, certified."""
        after = int(np.clip(np.searchsorted(self.Cs, C), 1, len(self.Cs) - 1))
        share = (C - self.Cs[after - 1]) / (self.Cs[after] - self.Cs[after - 1])
        kept = np.diff(self.basic.indptr[: after + 2]) > 0
        if share > 0 and not kept[-2:].all():
            record = np.flatnonzero(kept[:after])[-1]
            walk = Walk(self.kernel, self.samples, self.Cs[record], silent, self._start(record))
            for _ in walk.stretches(C, _NO_POINTS):
                pass
            return walk.end
        z = (1 - share) * self._multipliers(after - 1) + share * self._multipliers(after)
        b = (1 - share) * self.thresholds[after - 1] + share * self.thresholds[after]
        return checked(certify(self.kernel, self.samples, C, z, b))

    def projections(self) -> Floats:
        """Σ α·y·effects[point] at every record, for the effects that `trace` was given."""
        effects = self.effects()
        basic = np.asarray(self.basic @ effects)
        if self.last_projections:
            last = np.concatenate(self.last_projections)
            basic[len(basic) - len(last) :] = last
        return basic + self.Cs[:, None] * np.asarray(self.changes @ effects).cumsum(axis=0)


def trace(
    kernel: Kernel,
    samples: Samples,
    first: float,
    last: float,
    progress: Progress = silent,
    effects: Callable[[], Floats] | None = None,
) -> Path:
    """The whole path between two values of C. Raises ConvergenceError unless it is certified.

    `effects` makes a table with a row per point, for `Path.projections`.
    """
    walk = Walk(kernel, samples, first, progress)
    n_variables = len(walk.upper)

    @cache
    def signed_effects() -> Floats:
        table = effects() if effects else np.empty((len(kernel.profiles), 0))
        orderings = (0, samples.n_thresholds - 1), (0, 0)
        return np.pad(samples.signs[:, None] * table[samples.points], orderings)

    def matrix(values: Floats, variables: np.ndarray, counts: Integers) -> sparse.csr_array:
        starts, shape = np.append(0, counts.cumsum()).astype(np.int32), (len(counts), n_variables)
        return sparse.csr_array((values[: starts[-1]], variables[: starts[-1]], starts), shape)

    upper = 1 + np.flatnonzero(walk.upper).astype(np.int32)
    parts, changed, projections = [], [upper], []
    n_records, n_changes, n_bytes = 0, len(upper), 0
    for stretch in walk.stretches(last, _NO_POINTS):
        members, values = stretch.members, stretch.values
        sizes = np.diff(stretch.entry_ends, prepend=0)
        if n_bytes > 1e6 * limits.PATH_MEGABYTES:
            projections.append(np.asarray(matrix(values, members, sizes) @ signed_effects()))
            kept = (n_records + np.arange(len(sizes))) % _KEPT_EVERY == 0
            kept_entries = np.repeat(kept, sizes)
            members, values = members[kept_entries], values[kept_entries]
            sizes[~kept] = 0
        arrays = stretch.Cs, stretch.thresholds, stretch.turned, members, values, sizes
        parts.append([*map(np.copy, arrays), n_changes + stretch.change_ends])
        changed.append(stretch.changes.copy())
        n_records += len(sizes)
        n_changes += len(stretch.changes)
        n_bytes += members.nbytes + values.nbytes
    Cs, b, turned, members, values, sizes, ends = map(np.concatenate, zip(*parts, strict=True))
    changes = np.concatenate(changed)
    moved = np.abs(changes) - 1
    return Path(
        kernel=kernel,
        samples=samples,
        Cs=Cs,
        thresholds=np.maximum.accumulate(b, axis=1),
        is_breakpoint=np.append(turned[1:], False),
        basic=matrix(values, members, sizes),
        changes=matrix(np.sign(changes) * samples.costs[moved], moved, np.diff(ends, prepend=0)),
        effects=signed_effects,
        last_projections=projections,
    )
