"""Partworths and importances, averaged over respondents with their survey weights.

Both tables have the columns `mean`, `sd`, `low` and `high`; the last two are the 10th and 90th
percentiles of people. `HEADINGS` names them for readers.
"""

import pandas as pd

from conjoint_core.arrays import Flags
from conjoint_core.results.partworths import Partworths

HEADINGS = {
    "mean": "Average",
    "sd": "Standard deviation",
    "low": "10th percentile",
    "high": "90th percentile",
}


def average_partworths(partworths: Partworths, people: Flags | None = None) -> pd.DataFrame:
    """A row per `attribute` and `level`, in the study's order."""
    return partworths.summary(people).set_index(["attribute", "level"])


def ranked_importances(partworths: Partworths) -> pd.DataFrame:
    """A row per `attribute`, in percent, with the most important first."""
    return (
        partworths.importance_summary().sort_values("mean", ascending=False).set_index("attribute")
    )
