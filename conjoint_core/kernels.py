"""Kernels on coded products, and what a sum of them says about levels and pairs of levels.

Distances and inner products add up over attributes, so a kernel is one small table for each.
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.coding import Coding
from conjoint_core.solvers.kernel_sums import Tables, tables_of
from conjoint_core.study import NOT_SHOWN, Study


def profiles_of(study: Study) -> Integers:
    """Each row's index into each table: its levels, and last whether it is None."""
    absent = np.array([len(attribute.levels) for attribute in study.attributes])
    codes = np.where(study.codes == NOT_SHOWN, absent, study.codes)
    return np.ascontiguousarray(np.column_stack([codes, study.is_none]), dtype=np.int64)


def _inner_products(coding: Coding) -> Iterator[Floats]:
    """For each attribute, between its coded levels and, last, the zeros of not being shown."""
    for attribute, (first, last) in enumerate(
        zip(coding.first_levels, coding.first_levels[1:], strict=False)
    ):
        columns = np.arange(*coding.first_columns[attribute : attribute + 2])
        coded = coding.values[first:last, None] * (coding.columns[first:last, None] == columns)
        coded = np.vstack([coded - coding.centres[columns], np.zeros(len(columns))])
        yield coded @ coded.T
    yield np.diag([0.0, 1.0])


def gaussian(coding: Coding, sigma: float) -> Tables:
    """exp(−‖x − y‖² / 2σ²)"""
    squares = (np.add.outer(p.diagonal(), p.diagonal()) - 2 * p for p in _inner_products(coding))
    return tables_of([np.exp(-square / (2 * sigma**2)) for square in squares], 0)


def polynomial(coding: Coding, degree: int) -> Tables:
    """(x·y + 1) to the degree."""
    *levels, none = _inner_products(coding)
    return tables_of([*levels, none + 1], degree)


def _times(first: Floats, second: Floats) -> Floats:
    """The product of two power series whose terms run along the first axis."""
    terms = range(len(first))
    return np.array([sum(first[j] * second[k - j] for j in range(k + 1)) for k in terms])


class Averages:
    """Exact averages of K(source, y) over all products y that the levels can form.

    Levels count equally, except that a linear attribute's amounts count as often as they were
    shown. A polynomial kernel is d! times the coefficient of tᵈ in a product over attributes,
    Π exp(t·entry), so both kinds of kernel average attribute by attribute.
    """

    def __init__(self, kernel: Tables, study: Study, sources: Integers) -> None:
        self._sources, self._factor = sources, math.factorial(kernel.degree)
        self._means: list[Floats] = []  # (terms, sources)
        self._departures: list[Floats] = []  # (terms, source's level, reported level)
        for index in range(len(kernel.sizes)):
            table = kernel.table(index)
            shares, reported = self._shares(study, index)
            powers = range(kernel.degree + 1)
            terms = [table**k / math.factorial(k) for k in powers] if kernel.degree else [table]
            mean = np.array([term[:, : len(shares)] @ shares for term in terms])
            self._means.append(mean[:, sources[:, index]])
            self._departures.append(
                np.array([term[:, reported] for term in terms]) - mean[..., None]
            )

    @staticmethod
    def _shares(study: Study, index: int) -> tuple[Floats, list[int]]:
        if index == len(study.attributes):
            return np.ones(1), []  # no product is None
        count, codes = len(study.attributes[index].levels), study.codes[:, index]
        if not study.attributes[index].linear:
            return np.full(count, 1 / count), list(range(count))
        shown = np.bincount(codes[codes != NOT_SHOWN], minlength=count)
        shown = shown if np.count_nonzero(shown) > 1 else np.ones_like(shown)
        return shown / shown.sum(), [0, count - 1]

    def _without(self, *attributes: int) -> Floats:
        others = (mean for index, mean in enumerate(self._means) if index not in attributes)
        return self._factor * reduce(_times, others)

    def overall(self) -> Floats:
        """For each source, the average over all products."""
        return self._without()[-1]

    def level_effects(self) -> Iterator[Floats]:
        """For each attribute, (sources, reported levels): the average with that level, less all."""
        for index, departures in enumerate(self._departures[:-1]):
            yield _times(self._without(index)[..., None], departures[:, self._sources[:, index]])[
                -1
            ]

    def interactions(self, weights: Floats) -> Iterator[tuple[int, int, Floats]]:
        """For each two attributes, what pairs of levels add to a weighted sum's level effects."""
        for a, b in combinations(range(len(self._means) - 1), 2):
            first, second = (self._departures[i][:, self._sources[:, i]] for i in (a, b))
            first = _times(weights[:, None] * self._without(a, b)[..., None], first)
            yield a, b, np.tensordot(first, second[::-1], ((0, 1), (0, 1)))
