"""The segment columns as numbers, for models that let them inform a person's tastes."""

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data.study import CLUSTERS, Study

_SMALLEST_GROUP = 10  # people
_MOST_GROUPS = 20  # of one column; its largest
_MOST_COVARIATES = 200


def trait_values(study: Study) -> tuple[Floats, Integers]:
    """Centred (respondents, covariates), and the number of the column that each comes from.

    Preference segments were found in the answers, so they never count.
    """
    columns = study.segments.drop(columns=CLUSTERS, errors="ignore")
    blocks = [block for name in columns if (block := _coded(columns[name])).shape[1]]
    values = np.hstack([np.empty((study.n_respondents, 0)), *blocks])
    traits = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    values, traits = values[:, :_MOST_COVARIATES], traits[:_MOST_COVARIATES].astype(np.int64)
    return np.asarray(values - values.mean(axis=0), np.float64), traits


def _coded(column: pd.Series) -> Floats:
    """1 or 0 for each group; or for numbers their rank, so that no outlier decides."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        if column.nunique() < 2:
            return np.empty((len(column), 0))
        ranks = 2 * column.rank(pct=True)
        return np.asarray(ranks.fillna(ranks.mean()), np.float64)[:, None]
    groups, _ = pd.factorize(column, use_na_sentinel=False)  # so their names do not matter
    sizes = np.bincount(groups)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    largest = largest[np.minimum(sizes, len(groups) - sizes)[largest] >= _SMALLEST_GROUP]
    if len(sizes) == 2:  # the second group is the first's opposite
        largest = largest[:1]
    return (groups[:, None] == largest).astype(np.float64)
