"""A stored path, in which every C is an interpolation.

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
        last, own = self.changes.indptr[record + 1], slice(*self.basic.indptr[record : record + 2])
        balance = np.bincount(self.changes.indices[:last], np.sign(self.changes.data[:last]))
        members = self.basic.indices[own].astype(np.int64)
        return Start(np.flatnonzero(balance), members, self.basic.data[own])

    def _multipliers(self, record: int) -> Floats:
        upper, members, values = self._start(record)
        z = np.zeros(self.basic.shape[1])
        z[upper], z[members] = self.Cs[record] * self.samples.weights[upper], values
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
    def signed() -> Floats:
        table = effects() if effects else np.empty((len(kernel.profiles), 0))
        orderings = (0, samples.n_thresholds - 1), (0, 0)
        return np.pad(samples.signs[:, None] * table[samples.points], orderings)

    def matrix(values: Floats, variables: np.ndarray, counts: Integers) -> sparse.csr_array:
        starts, shape = np.append(0, counts.cumsum()).astype(np.int32), (len(counts), n_variables)
        return sparse.csr_array((values[: starts[-1]], variables[: starts[-1]], starts), shape)

    upper = 1 + np.flatnonzero(walk.upper).astype(np.int32)
    parts, changed, projections = [], [upper], []
    records, changes, size = 0, len(upper), 0
    for each in walk.stretches(last, _NO_POINTS):
        members, values, sizes = each.members, each.values, np.diff(each.entry_ends, prepend=0)
        if size > 1e6 * limits.PATH_MEGABYTES:
            projections.append(np.asarray(matrix(values, members, sizes) @ signed()))
            kept = (records + np.arange(len(sizes))) % _KEPT_EVERY == 0
            members, values = (x[np.repeat(kept, sizes)] for x in (members, values))
            sizes *= kept
        own = each.Cs, each.thresholds, each.turned, members, values, sizes
        parts.append([*map(np.copy, own), changes + each.change_ends])
        changed.append(each.changes.copy())
        records, changes = records + len(sizes), changes + len(each.changes)
        size += members.nbytes + values.nbytes
    Cs, b, turned, members, values, sizes, ends = map(np.concatenate, zip(*parts, strict=True))
    moves = np.concatenate(changed)
    moved = np.abs(moves) - 1
    return Path(
        kernel,
        samples,
        Cs,
        np.maximum.accumulate(b, axis=1),
        np.append(turned[1:], False),
        matrix(values, members, sizes),
        matrix(np.sign(moves) * samples.weights[moved], moved, np.diff(ends, prepend=0)),
        signed,
        projections,
    )
