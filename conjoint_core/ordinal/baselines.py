"""Plain predictions that a path has to beat."""

from collections.abc import Iterator

import numpy as np

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.ordinal.design import Design

MEDIAN = "The median rating"


def _least_squares(x: Floats, y: Floats, new_x: Floats) -> Floats:
    """With an intercept; of several equally good fits, the one with the smallest coefficients."""
    centre = x.mean(axis=0)
    return y.mean() + (new_x - centre) @ np.linalg.lstsq(x - centre, y - y.mean(), rcond=1e-9)[0]


def baselines(design: Design, seen: Flags, cases: Integers) -> Iterator[tuple[str, Integers]]:
    """Each baseline's name and predicted ranks; least squares is rounded to the nearest label."""
    ratings = design.ratings
    x, y, values = design.features[design.profiles], ratings.values[ratings.ranks], ratings.values
    label_edges = (values[1:] + values[:-1]) / 2 + 1e-9
    yield MEDIAN, np.full(len(cases), np.quantile(ratings.ranks[seen], 0.5, method="lower"))
    fitted = _least_squares(x[seen], y[seen], x[cases])
    yield "Least squares, pooled", np.searchsorted(label_edges, fitted)

    owners, learned = ratings.owners, np.flatnonzero(seen)
    if owners[0] == owners[-1]:  # one respondent, since cases are sorted by their owner
        return
    order, people = np.argsort(owners[cases], kind="stable"), np.arange(owners[-1] + 1)
    seen_by_person = np.split(learned, np.searchsorted(owners[learned], people[1:]))
    asked_by_person = np.split(order, np.searchsorted(owners[cases][order], people[1:]))
    for rows, places in zip(seen_by_person, asked_by_person, strict=True):
        if len(rows) and len(places):
            fitted[places] = _least_squares(x[rows], y[rows], x[cases[places]])
    yield "Least squares, person by person", np.searchsorted(label_edges, fitted)
