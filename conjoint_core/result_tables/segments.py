"""Results by group of respondents.

`members` maps each group's name to a flag per respondent, as `results.partworths.groups` and
`Segmentation.members` give them. Averages use the survey weights.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import CLUSTERS, Study
from conjoint_core.evaluation.group_differences import group_tests
from conjoint_core.result_tables.averages import average_partworths
from conjoint_core.results.partworths import Partworths, describe, effective_base, groups
from conjoint_core.wording import listed

Members = dict[str, Flags]


def with_sizes(members: Members) -> Members:
    """The same groups, named like “North (n = 52)”."""
    return {f"{name} (n = {people.sum():,})": people for name, people in members.items()}


def bases(study: Study, members: Members) -> pd.DataFrame:
    """A row per group: `respondents`, `effective_base`, and weighted `share` of all the groups."""
    totals = np.array([study.weights_or_ones[people].sum() for people in members.values()])
    figures = {
        "respondents": [int(people.sum()) for people in members.values()],
        "effective_base": [effective_base(study, people) for people in members.values()],
        "share": totals / totals.sum(),
    }
    return pd.DataFrame(figures, index=list(members))


def partworths_by_group(partworths: Partworths, members: Members) -> pd.DataFrame:
    """Averages, with a row per `attribute` and `level` and a column per group."""
    return pd.DataFrame(
        {name: average_partworths(partworths, people)["mean"] for name, people in members.items()}
    )


def importances_by_group(partworths: Partworths, members: Members) -> pd.DataFrame:
    """Averages in percent, with a row per `attribute` and a column per group."""
    individual = partworths.importances()
    means = {
        name: describe(partworths.study, individual.to_numpy(), people)["mean"].to_numpy()
        for name, people in members.items()
    }
    return pd.DataFrame(means, individual.columns.rename("attribute"))


def make_up(study: Study, members: Members) -> pd.DataFrame:
    """Who is in each group, by the study's columns that describe respondents.

    A column per group, and a row per `column` and `group` of the study, such as Region and North.
    A cell is the weighted percentage of the column's group that falls in the row's.
    """
    weights = study.weights_or_ones
    rows = {
        (column, label): [100 * weights[group & people].sum() for group in members.values()]
        for column in study.segments.columns.drop(CLUSTERS, errors="ignore")
        for label, people in groups(study, column).items()
    }
    index = pd.MultiIndex.from_tuples(list(rows), names=["column", "group"])
    table = pd.DataFrame(list(rows.values()), index, list(members), dtype=float)
    return table / [weights[group].sum() for group in members.values()]


def differences_sentence(influence: Mapping[str, Floats], study: Study, segment: str) -> str:
    """Which of a segment's differences are beyond chance; `influence` is from `influences`."""
    if segment == CLUSTERS:
        return "These groups were made to differ in their tastes, so no test applies."
    tests = group_tests(influence, groups(study, segment))
    if tests["p_value"].isna().all():
        return "The groups are too small to test whether they differ beyond chance."
    if not tests["differs"].any():
        return "No difference between these groups is beyond chance."
    differing = tests.index[tests["differs"]].tolist()
    sentence = f"These groups differ beyond chance on {listed(differing)}."
    return sentence if tests["differs"].all() else f"{sentence} Other differences could be chance."
