"""Kernels on coded products, and what a sum of them says about levels and pairs of levels.

Distances and inner products add up over attributes, so a kernel is one small table for each.
"""

import math
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data.design import Design
from conjoint_core.data.study import NOT_SHOWN, Study
from conjoint_core.models.coding import Coding


def profiles_of(study: Design) -> Integers:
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


def gaussian(coding: Coding, sigma: float) -> Iterator[Floats]:
    """The tables whose product is exp(−‖x − y‖² / 2σ²)."""
    for products in _inner_products(coding):
        squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
        yield np.exp(squares / (-2 * sigma**2))


def polynomial(coding: Coding) -> Iterator[Floats]:
    """The tables whose sum is x·y + 1."""
    for index, products in enumerate(_inner_products(coding)):
        yield products + 1 if index == 0 else products


def _times(first: Floats, second: Floats) -> Floats:
    """The product of two power series whose terms run along the first axis."""
    terms = range(len(first))
    return np.array([sum(first[j] * second[k - j] for j in range(k + 1)) for k in terms])


class Averages:
    """Exact averages of K(source, y) over all products y that the levels can form.

    Levels count equally, except that a linear attribute's amounts count as often as they were
    shown; its effect is reported by the ends of the straight line that fits it best. A polynomial
    kernel is d! times the coefficient of tᵈ in a product over attributes, Π exp(t·entry), so both
    kinds of kernel average attribute by attribute. The degree of a Gaussian is 0.
    """

    def __init__(
        self, tables: Iterable[Floats], degree: int, study: Study, sources: Integers
    ) -> None:
        self._sources, self._factor = sources, math.factorial(degree)
        self._means: list[Floats] = []  # (terms, sources)
        self._departures: list[Floats] = []  # (terms, source's level, reported level)
        for index, table in enumerate(tables):
            readings = self._readings(study, index)
            shown = table[:, : len(readings)]
            terms = (shown**k / math.factorial(k) for k in range(degree + 1)) if degree else [shown]
            found = np.array([term @ readings for term in terms])
            self._means.append(found[:, sources[:, index], 0])
            self._departures.append(found[..., 1:])

    @staticmethod
    def _readings(study: Study, index: int) -> Floats:
        """Weights on the levels: first for their mean, then for each reported level's effect."""
        if index == len(study.attributes):
            return np.ones((1, 1))  # no product is None
        attribute, codes = study.attributes[index], study.codes[:, index]
        count = len(attribute.levels)
        if not attribute.linear:
            return np.column_stack([np.full(count, 1 / count), np.eye(count) - 1 / count])
        shown = np.bincount(codes[codes != NOT_SHOWN], minlength=count)
        shares = shown / shown.sum() if np.count_nonzero(shown) > 1 else np.full(count, 1 / count)
        amounts = np.array(attribute.values) - shares @ np.array(attribute.values)
        slope = shares * amounts / (shares @ amounts**2)
        return np.column_stack([shares, np.outer(slope, amounts[[0, -1]])])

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

    def interactions(self, coefficients: Floats) -> Iterator[tuple[int, int, Floats]]:
        """For each two attributes, what pairs of levels add to a weighted sum's level effects."""
        for a, b in combinations(range(len(self._means) - 1), 2):
            first, second = (self._departures[i][:, self._sources[:, i]] for i in (a, b))
            first = _times(coefficients[:, None] * self._without(a, b)[..., None], first)
            yield a, b, np.tensordot(first, second[::-1], ((0, 1), (0, 1)))
