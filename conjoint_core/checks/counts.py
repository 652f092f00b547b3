"""What was shown and chosen, before any model. Counts are of picks, and unweighted."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers, sums
from conjoint_core.data.study import NOT_SHOWN, Attribute, Study

_BANDS = 5  # of a linear attribute
_NOTICEABLE = 0.01  # a p-value


def _bands(attribute: Attribute, codes: Integers) -> tuple[list[str], Integers]:
    """The levels; or for a linear attribute with many, bands that are shown about equally often."""
    levels = attribute.levels
    if not attribute.linear or len(levels) <= 2 * _BANDS or not len(codes):
        return list(levels), codes
    lasts = np.unique(np.quantile(codes, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    ends = zip([0, *(lasts[:-1] + 1)], lasts, strict=True)
    return [
        f"{levels[a]} to {levels[b]}" if a < b else levels[a] for a, b in ends
    ], np.searchsorted(lasts, codes)


def level_counts(study: Study) -> pd.DataFrame:
    """For each level, how often a concept with it was `shown` and `chosen`, and their `share`.

    `balance` is how often it was shown, against the mean of its attribute's levels.
    """
    study = study if study.dual_responses is None else study.select(study.picks)
    chosen = np.zeros(len(study.codes))
    chosen[study.chosen_rows] = 1.0
    parts = []
    for attribute, codes in zip(study.attributes, study.codes.T, strict=True):
        present = codes != NOT_SHOWN
        labels, own = _bands(attribute, codes[present])
        shown, won = (
            np.bincount(own, minlength=len(labels)),
            sums(own, chosen[present], len(labels)),
        )
        figures = {
            "shown": shown,
            "chosen": won.astype(int),
            "balance": shown / max(shown.mean(), 1e-9),
        }
        parts.append(pd.DataFrame({"attribute": attribute.name, "level": labels, **figures}))
    table = pd.concat(parts).set_index(["attribute", "level"])
    table.insert(2, "share", table["chosen"] / table["shown"].where(table["shown"] > 0))
    return table


class PositionBias(NamedTuple):
    """Each position's `share` of the products picked, and the `expected` one."""

    table: pd.DataFrame
    p_value: float

    @property
    def verdict(self) -> str:
        if np.isnan(self.p_value):
            return "Too few people chose between products to test for a favoured position."
        if self.p_value >= _NOTICEABLE:
            return "No position is picked noticeably more often than the others."
        lead = 1 + int(np.argmax(self.table["share"] - self.table["expected"]))
        share, expected = self.table.iloc[lead - 1]
        return (
            f"Position {lead} is picked in {share:.1%} of tasks, where {expected:.1%} would be "
            "even. Unless positions stand for brands, some people favour it."
        )


def position_bias(study: Study) -> PositionBias:
    """The test is Hotelling's, across respondents, since one person's tasks are not independent."""
    from scipy.special import fdtrc

    study = study.select(study.product_picks)
    if not study.n_tasks:
        return PositionBias(pd.DataFrame(columns=["share", "expected"], dtype=float), np.nan)
    positions, products = study.positions, ~study.is_none
    count, tasks = int(positions.max()) + 1, np.repeat(np.arange(study.n_tasks), study.task_sizes)
    cells, size = study.task_respondents[tasks] * count + positions, study.n_respondents * count
    even = sums(cells[products], 1 / sums(tasks, 1.0 * products)[tasks][products], size).reshape(
        -1, count
    )
    picked = np.bincount(cells[study.chosen_rows], minlength=size).reshape(-1, count)
    shares = {
        "share": picked.sum(axis=0) / study.n_tasks,
        "expected": even.sum(axis=0) / study.n_tasks,
    }
    table, gaps = (
        pd.DataFrame(shares, pd.RangeIndex(1, count + 1, name="position")),
        (picked - even)[study.task_counts > 0, 1:],
    )
    people, free = gaps.shape
    if not 0 < free < people:
        return PositionBias(table, np.nan)
    mean, spread = gaps.mean(axis=0), np.atleast_2d(np.cov(gaps.T)) + 1e-9 * np.eye(free)
    statistic = (
        people * mean @ np.linalg.solve(spread, mean) * (people - free) / (free * (people - 1))
    )
    return PositionBias(table, float(fdtrc(free, people - free, statistic)))
