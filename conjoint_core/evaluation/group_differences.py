"""Which differences between groups of respondents are beyond chance.

No individual model is involved, so nothing was pulled towards any group. Each person has an
*influence*: how far their answers move the pooled logit's partworths. People are independent, so
an analysis of variance can ask whether the influences on an attribute differ between groups.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import Study
from conjoint_core.models.coding import Pairs, coding_of, contrast_blocks
from conjoint_core.results.partworths import NONE
from conjoint_core.solvers.logit.multinomial import respondent_gradients, solve_logit

LEVEL = 0.05  # for all attributes together
_SMALLEST_GROUP = 5  # people; smaller groups are left out of the test


def influences(study: Study) -> dict[str, Floats]:
    """For each attribute, and for None: (respondents, contrasts)."""
    coding = coding_of(study)
    pairs = Pairs(study, coding)
    tasks = pairs, pairs.task_starts, study.respondent_starts
    pooled = solve_logit(*tasks)
    steps = np.linalg.solve(pooled.hessian, respondent_gradients(*tasks, pooled.coefficients).T).T
    names = [*(attribute.name for attribute in study.attributes), NONE]
    blocks = np.split(steps, coding.first_columns[1:], axis=1)
    by_name = zip(names, blocks, contrast_blocks(study, coding), strict=False)
    return {name: block @ contrasts for name, block, contrasts in by_name}


def group_tests(influence: Mapping[str, Floats], members: Mapping[str, Flags]) -> pd.DataFrame:
    """A row per attribute: its `p_value`, and whether it `differs` by Holm's rule at `LEVEL`."""
    groups = [people for people in members.values() if people.sum() >= _SMALLEST_GROUP]
    p_values = pd.Series({name: _p_value(own, groups) for name, own in influence.items()})
    ranked = p_values.dropna().sort_values()
    passes = (ranked <= LEVEL / np.arange(len(ranked), 0, -1)).cummin()
    differs = passes.reindex(p_values.index, fill_value=False).astype(bool)
    return pd.DataFrame({"p_value": p_values, "differs": differs}).rename_axis("attribute")


def _p_value(influence: Floats, groups: list[Flags]) -> float:
    """By Pillai's trace, whose distribution under shuffled groups is near a chi-square."""
    from scipy.special import chdtrc

    if len(groups) < 2:
        return np.nan
    everyone = np.any(groups, axis=0)
    centred = influence - influence[everyone].mean(axis=0)
    variances, axes = np.linalg.eigh(centred[everyone].T @ centred[everyone])
    seen = variances > 1e-9 * variances.max(initial=0)
    if not seen.any():
        return np.nan
    whitened = centred @ axes[:, seen] / np.sqrt(variances[seen])
    trace = sum(np.sum(whitened[people].sum(axis=0) ** 2) / people.sum() for people in groups)
    return float(chdtrc(seen.sum() * (len(groups) - 1), (everyone.sum() - 1) * trace))
