"""Which designs are too large to trace, and what would make them small enough."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import distinct
from conjoint_core.data import limits
from conjoint_core.ordinal.design import BANDS, Design
from conjoint_core.solvers.compiled.simd import padded

_PAIRS = "pairs of a rating and a threshold"


class Size(NamedTuple):
    subject: str
    amount: int
    unit: str
    limit: int

    def __str__(self) -> str:
        return f"{self.subject} has {self.amount:,} {self.unit}; the limit is {self.limit:,}."


def _n_thresholds(design: Design) -> int:
    ranks = len(np.unique(design.ratings.ranks))
    if design.model.constraints == "banded":
        ranks = min(ranks, BANDS)
    return ranks - 1


def _n_samples(design: Design) -> int:
    """At most; they are not made here, since there may be too many."""
    thresholds = _n_thresholds(design)
    cases = len(distinct(np.column_stack([design.points, design.ratings.ranks]))[0])
    seen_by = min(thresholds, 2) if design.model.constraints == "explicit" else thresholds
    return min(cases * seen_by, 2 * thresholds * len(design.point_owners))


def _rounded_down(amount: float) -> int:
    """To two significant digits."""
    unit = 10 ** max(len(str(int(amount))) - 2, 0)
    return int(amount // unit * unit)


def _individual_size(design: Design) -> Size:
    """The limit is lower where an event costs more: with many columns, ranks or ratings each."""
    thresholds, samples = _n_thresholds(design), _n_samples(design)
    width = padded(design.n_columns) + 2 * padded(thresholds + 2)
    # Validation follows a fifth of the ratings at every threshold.
    left_out = len(design.points) * thresholds // 5
    per_person = np.bincount(design.point_owners)
    # An event is likelier to be that of someone with many ratings.
    rows_a_person = (samples + left_out) * (per_person @ per_person) / per_person.sum() ** 2
    by_time = limits.INDIVIDUAL_PATH_WORK / (width * (rows_a_person + 3 * width))
    by_memory = 1e6 * limits.INDIVIDUAL_PATH_MEGABYTES / (8 * width * (1 + left_out / samples))
    limit = _rounded_down(min(by_time, by_memory, limits.PATH_SAMPLES))
    return Size("The individual path", samples, _PAIRS, limit)


def _sizes(design: Design) -> list[Size]:
    if design.is_person_by_person:
        return [_individual_size(design)]
    if design.model.kernel == "linear" and not design.individual:
        return [Size("The path", _n_samples(design), _PAIRS, limits.PATH_SAMPLES)]
    if design.individual:
        subject, unit, limit = "The individual path", "ratings", limits.DENSE_INDIVIDUAL_PATH_POINTS
    else:
        subject, unit, limit = "The kernel path", "profiles", limits.KERNEL_PATH_PROFILES
    if design.ratings.against is not None:
        unit = "comparisons, counted both ways"
    return [
        Size(subject, len(design.point_owners), f"different {unit}", limit),
        Size(subject, _n_samples(design), _PAIRS, limits.KERNEL_PATH_SAMPLES),
    ]


def excess(design: Design) -> Size | None:
    """The limit that the design passes by most, if it passes any."""
    worst = max(_sizes(design), key=lambda size: size.amount / max(size.limit, 1))
    return worst if worst.amount > worst.limit else None


def _fewer(design: Design, size: Size) -> str:
    """A part of the data that fits, found by trying: repeated profiles bend any proportion."""
    ratings = design.ratings
    people = np.flatnonzero(design.has_cases)
    count = _rounded_down(len(people) * size.limit / size.amount)
    while count >= 2:
        taken = np.isin(np.arange(len(design.has_cases)), people[:count])
        if not excess(Design(ratings.of_people(taken), design.model)):
            return f"a segment or a file with about {count:,} of the {len(people):,} people"
        count = _rounded_down(0.8 * count)
    rows = _rounded_down(len(design.point_owners) * size.limit / size.amount)
    return f"a file with about {rows:,} rows"


def advice(design: Design, size: Size, *, may_pool: bool) -> str:
    """What to use in place of a design that is too large. Each setting named has been tried."""
    model = design.model
    changes: dict[str, dict[str, str]] = {"the linear kernel": {"kernel": "linear"}}
    if _n_thresholds(design) >= BANDS:
        changes["banded constraints"] = {"constraints": "banded"}
    changes["explicit constraints"] = {"constraints": "explicit"}
    if may_pool:
        changes["the pooled scope"] = {"scope": "pooled"}
    ways = []
    for way, change in changes.items():
        other = replace(model, **change)  # type: ignore[arg-type]
        if other != model and not excess(Design(design.ratings, other)):
            ways.append(way)
    ways.append(_fewer(design, size))
    return f"Use {', or '.join(ways)}."
