"""What was shown and chosen, before any model. Counts are of picks, and unweighted."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats, Integers, sums
from conjoint_core.data.study import NOT_SHOWN, Attribute, Study

_BANDS = 5  # of a linear attribute
_NOTICEABLE = 0.01  # a p-value


def _bands(attribute: Attribute, codes: Integers) -> tuple[list[str], Integers]:
    """The labels to count by, and each code's place among them.

    They are the levels; or for a linear attribute with many, bands shown about equally often.
    """
    levels = attribute.levels
    if not attribute.linear or len(levels) <= 2 * _BANDS or not len(codes):
        return list(levels), codes
    lasts = np.unique(np.quantile(codes, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    firsts = [0, *(lasts[:-1] + 1)]
    labels = [
        f"{levels[first]} to {levels[last]}" if first < last else levels[first]
        for first, last in zip(firsts, lasts, strict=True)
    ]
    return labels, np.searchsorted(lasts, codes)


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
        labels, places = _bands(attribute, codes[present])
        shown = np.bincount(places, minlength=len(labels))
        won = sums(places, chosen[present], len(labels))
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
    """Whether some position is picked more often than an even spread over products would give."""
    study = study.select(study.product_picks)
    if not study.n_tasks:
        return PositionBias(pd.DataFrame(columns=["share", "expected"], dtype=float), np.nan)
    n_positions = int(study.positions.max()) + 1
    is_product = ~study.is_none
    task_of_row = np.repeat(np.arange(study.n_tasks), study.task_sizes)
    products_in_task = np.bincount(task_of_row[is_product], minlength=study.n_tasks)

    # Two tables of (respondents, positions): the picks, and what an even spread would give.
    cell_of_row = study.task_respondents[task_of_row] * n_positions + study.positions
    n_cells = study.n_respondents * n_positions
    picked = np.bincount(cell_of_row[study.chosen_rows], minlength=n_cells)
    even = sums(cell_of_row[is_product], 1 / products_in_task[task_of_row[is_product]], n_cells)
    picked, even = picked.reshape(-1, n_positions), even.reshape(-1, n_positions)

    shares = {
        "share": picked.sum(axis=0) / study.n_tasks,
        "expected": even.sum(axis=0) / study.n_tasks,
    }
    table = pd.DataFrame(shares, pd.RangeIndex(1, n_positions + 1, name="position"))
    # A person's gaps sum to zero, so the first position adds nothing to the test.
    gaps = (picked - even)[study.task_counts > 0, 1:]
    return PositionBias(table, _hotelling_p_value(gaps))


def _hotelling_p_value(gaps: Floats) -> float:
    """Hotelling's T² test that every column has the mean 0; NaN if there are too few rows.

    A row is a respondent, since one person's tasks are not independent.
    """
    from scipy.special import fdtrc

    people, columns = gaps.shape
    if not 0 < columns < people:
        return np.nan
    mean = gaps.mean(axis=0)
    covariance = np.atleast_2d(np.cov(gaps.T)) + 1e-9 * np.eye(columns)
    t_squared = people * mean @ np.linalg.solve(covariance, mean)
    f_statistic = t_squared * (people - columns) / (columns * (people - 1))
    return float(fdtrc(columns, people - columns, f_statistic))
