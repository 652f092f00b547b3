"""A stored path, in which every C is an interpolation."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from conjoint_core import limits
from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.errors import Progress, silent
from conjoint_core.solvers.svor.problem import Kernel, Samples, Solution, certify
from conjoint_core.solvers.svor.walk import Walk, checked


@dataclass(frozen=True, eq=False)
class Path:
    """The multipliers and thresholds at the ends of every linear piece."""

    kernel: Kernel
    samples: Samples
    Cs: Floats  # (records,) rising
    thresholds: Floats  # (records, thresholds)
    is_breakpoint: Flags  # (records,) whether f changes direction there
    basic: sparse.csr_array  # (records, variables) z on the basis
    changes: sparse.csr_array  # (records, variables) ±c as they reach or leave the upper bound

    def _multipliers(self, record: int) -> Floats:
        variables, last = self.basic.shape[1], self.changes.indptr[record + 1]
        z = self.Cs[record] * np.bincount(
            self.changes.indices[:last], self.changes.data[:last], variables
        )
        own = slice(*self.basic.indptr[record : record + 2])
        z[self.basic.indices[own]] = self.basic.data[own]
        return z

    def at(self, C: float) -> Solution:
        """The solution, by interpolation alone, and certified."""
        after = int(np.clip(np.searchsorted(self.Cs, C), 1, len(self.Cs) - 1))
        share = (C - self.Cs[after - 1]) / (self.Cs[after] - self.Cs[after - 1])
        z = (1 - share) * self._multipliers(after - 1) + share * self._multipliers(after)
        b = (1 - share) * self.thresholds[after - 1] + share * self.thresholds[after]
        return checked(certify(self.kernel, self.samples, C, z, b))

    def project(self, effects: Floats) -> Floats:
        """Σ α·y·effects[point] at every record, for a table with a row per point."""
        samples, shape = self.samples, (self.basic.shape[1], len(effects))
        signs = sparse.csr_array(
            (samples.signs, (np.arange(len(samples.signs)), samples.points)), shape
        )
        signed = np.asarray(signs @ effects)
        return self.basic @ signed + self.Cs[:, None] * np.asarray(self.changes @ signed).cumsum(
            axis=0
        )


def trace(
    kernel: Kernel, samples: Samples, first: float, last: float, progress: Progress = silent
) -> Path:
    """The whole path between two values of C. Raises ConvergenceError unless it is certified."""
    walk = Walk(kernel, samples, first, progress)
    names = (
        "Cs",
        "thresholds",
        "turned",
        "members",
        "values",
        "changes",
        "entry_ends",
        "change_ends",
    )
    parts: dict[str, list[np.ndarray]] = {name: [] for name in names}
    parts["changes"].append(1 + np.flatnonzero(walk.upper))
    entries, changes, size = 0, int(walk.upper.sum()), 0
    for stretch in walk.stretches(last, np.empty(0, dtype=np.int64)):
        stretch = stretch._replace(
            entry_ends=stretch.entry_ends + entries, change_ends=stretch.change_ends + changes
        )
        entries, changes = entries + len(stretch.values), changes + len(stretch.changes)
        for name in names:
            parts[name].append(getattr(stretch, name).copy())
            size += parts[name][-1].nbytes
        remedy = "End it at a smaller C, or use explicit constraints or a segment."
        limits.check(size / 1e6, limits.PATH_MEGABYTES, "The path so far", "MB", remedy)
    whole = {name: np.concatenate(parts.pop(name)) for name in names}
    shape = len(whole["Cs"]), len(walk.upper)

    def matrix(values: Floats, variables: np.ndarray, ends: Integers) -> sparse.csr_array:
        starts = np.append(0, ends).astype(np.int32)
        return sparse.csr_array((values[: ends[-1]], variables[: ends[-1]], starts), shape)

    moved = np.abs(whole["changes"]) - 1
    return Path(
        kernel,
        samples,
        whole["Cs"],
        np.maximum.accumulate(whole["thresholds"], axis=1),
        np.append(whole["turned"][1:], False),
        matrix(whole["values"], whole["members"], whole["entry_ends"]),
        matrix(np.sign(whole["changes"]) * samples.weights[moved], moved, whole["change_ends"]),
    )
