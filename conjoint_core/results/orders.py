"""Holding partworths to an attribute's order, such as “cheaper is better”."""

from collections import Counter
from dataclasses import replace

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.results.partworths import Partworths

_TIE = 1e-9


def isotonic(values: Floats, order: int = 1, axis: int = -1) -> Floats:
    """The nearest values that rise along an axis (order 1), or fall (−1); as they are under 0.

    At i, the nearest rising value is the max over j ≤ i of the min over k ≥ i of mean(j…k).
    """
    if order == 0:
        return values
    rows = order * np.moveaxis(values, axis, -1)
    nearest = np.full(rows.shape, -np.inf)
    for first in range(rows.shape[-1]):
        means = rows[..., first:].cumsum(axis=-1) / np.arange(1, rows.shape[-1] - first + 1)
        lowest = np.minimum.accumulate(means[..., ::-1], axis=-1)[..., ::-1]
        nearest[..., first:] = np.maximum(nearest[..., first:], lowest)
    return order * np.moveaxis(nearest, -1, axis)


def in_order(partworths: Partworths) -> Partworths:
    """Everyone's nearest partworths that keep their attributes' orders, in every product.

    An interaction could break an order for some level of its other attribute. So each is put in
    order together with its part of the two attributes' own partworths, and the parts are added up.
    """
    attributes, columns = partworths.study.attributes, partworths.columns
    if not any(attribute.order for attribute in attributes):
        return partworths
    values = partworths.values.copy()
    parts = Counter(index for pair in partworths.interactions for index in pair)
    tables = {}
    for (first, second), table in partworths.interactions.items():
        table = table + values[:, columns[first], None] / parts[first]
        table = table + values[:, None, columns[second]] / parts[second]
        table = isotonic(table, attributes[first].order, axis=1)
        tables[first, second] = isotonic(table, attributes[second].order, axis=2)
    for index, attribute in enumerate(attributes):
        if index in parts:
            values[:, columns[index]] = 0.0
        else:
            values[:, columns[index]] = isotonic(values[:, columns[index]], attribute.order)
    return replace(partworths, values=values, interactions={}).with_tables(tables)


def reversals(partworths: Partworths, index: int, order: int) -> Flags:
    """Who breaks the order in which an attribute's later levels are better (1) or worse (−1)."""
    steps = np.diff(partworths.values[:, partworths.columns[index]], axis=1)
    return np.asarray((order * steps < -_TIE).any(axis=1))
