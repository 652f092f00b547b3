"""The methods' quantities, worked out from their definitions to check the core against."""

import numpy as np


def coded(study):
    """The coded rows, worked out from the definition."""
    columns = []
    for attribute, codes in zip(study.attributes, study.codes.T, strict=True):
        shown = codes >= 0
        if attribute.linear:
            amounts = np.array(attribute.values)[codes]
            block = ((amounts - amounts[shown].mean()) / amounts[shown].std())[:, None]
        else:
            block = np.eye(len(attribute.levels))[codes] - 1 / len(attribute.levels)
        columns.append(block * shown[:, None])
    return np.column_stack([*columns, *[study.is_none] * study.has_none])


def comparisons(study):
    """The matrix that turns rows into chosen minus other, and each comparison's respondent."""
    winners = np.repeat(study.chosen_rows, study.task_sizes)
    others = winners != np.arange(len(winners))
    rows = np.eye(len(winners))
    owners = np.repeat(study.task_respondents, study.task_sizes)
    return (rows[winners] - rows)[others], owners[others]


def extreme_thresholds(samples, scores):
    """The smallest and largest optimal b for these scores, from order statistics."""
    knots, count = scores[samples.points] - samples.signs, samples.n_thresholds
    ends = np.full((2, count, count), np.inf)
    for a in range(count):
        for e in range(a, count):
            pooled = (a <= samples.thresholds) & (samples.thresholds <= e)
            order = np.argsort(knots[pooled])
            below = samples.costs[pooled & (samples.signs < 0)].sum()
            totals = np.cumsum(samples.costs[pooled][order])
            places = [np.searchsorted(totals, below, side) for side in ("left", "right")]
            ends[:, a, e] = knots[pooled][order][places]
    return np.transpose([ends[:, : j + 1, j:].min(axis=2).max(axis=1) for j in range(count)])
