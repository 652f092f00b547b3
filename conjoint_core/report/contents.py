"""What a report holds: the result tables, labelled once for the workbook and the web page."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from conjoint_core.checks.design import design_problems
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Assessment, Estimate
from conjoint_core.evaluation.group_differences import influences
from conjoint_core.market.market import Market
from conjoint_core.market.plan import Plan, Scenario, base_case, is_example
from conjoint_core.market.untested import untested_sentences
from conjoint_core.models.base import Model
from conjoint_core.result_tables.averages import HEADINGS, average_partworths, ranked_importances
from conjoint_core.result_tables.hit_rates import (
    CHANCE,
    FIXED,
    HOLDOUT,
    IN_SAMPLE,
    VALIDATION,
    Accuracy,
    hit_rates,
    pooled_baseline,
)
from conjoint_core.result_tables.segments import (
    Members,
    bases,
    differences_sentence,
    importances_by_group,
    partworths_by_group,
    with_sizes,
)
from conjoint_core.result_tables.shares import Outcome, outcome_of, shares_by_group
from conjoint_core.results.partworths import Partworths, groups

MOST_GROUPS = 50  # of one segment
EVERYONE = "Everyone"
EXAMPLES = "These products are examples that step through each attribute's levels."
NO_UTILITIES = "Every utility is zero, so there is nothing to simulate."
NOT_MARKET_SHARE = (
    "These are preference shares, not market shares: they assume that everyone knows every "
    "product and can buy it."
)
NO_SHARES = "This scenario has no shares."  # followed by the outcome's problem
_TEST_TITLES = {
    HOLDOUT: "Holdout",
    FIXED: "Fixed tasks",
    VALIDATION: "Validation (tuning flatters it a little)",
    IN_SAMPLE: "In sample (memory, not accuracy)",
}
_LEVEL_AXIS = ["Attribute", "Level"]


@dataclass(frozen=True, eq=False)
class Report:
    """A finished analysis. `study` is the fitted one, perhaps with further segments."""

    name: str
    model: Model
    estimate: Estimate
    assessment: Assessment
    study: Study
    plan: Plan
    excluded: int

    @cached_property
    def raw(self) -> Partworths:
        return self.estimate.with_spread

    @cached_property
    def centred(self) -> Partworths:
        return self.raw.zero_centred()

    @cached_property
    def warnings(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        return [*self.estimate.warnings, *design_problems(self.study), *self.estimate.fit.notes]

    def averages(self, partworths: Partworths) -> pd.DataFrame:
        """The table of average partworths, for `raw` or `centred`."""
        return average_partworths(partworths).rename(columns=HEADINGS).rename_axis(_LEVEL_AXIS)

    @cached_property
    def importances(self) -> pd.DataFrame:
        return ranked_importances(self.raw).rename(columns=HEADINGS).rename_axis("Attribute")

    @cached_property
    def accuracy(self) -> dict[str, Accuracy]:
        return hit_rates(self.assessment)

    @cached_property
    def hit_rates(self) -> pd.DataFrame:
        """A row per test and baseline, with the rates in percent."""
        rows = {_TEST_TITLES[name]: row for name, row in self.accuracy.items() if name != CHANCE}
        if pooled := pooled_baseline(self.assessment):
            first_test = next(iter(rows))
            rows[f"Pooled logit, {first_test.lower()}"] = pooled
        rows[CHANCE] = self.accuracy[CHANCE]
        figures = {}
        for title, row in rows.items():
            rate = row.rate
            low, high = (np.nan, np.nan) if title == CHANCE else (rate.low, rate.high)
            figures[title] = [100 * rate.value, 100 * low, 100 * high, row.rlh, rate.tasks]
        columns = ["Hit rate (%)", "95% interval: from", "95% interval: to", "RLH", "Tasks"]
        return pd.DataFrame.from_dict(figures, "index", columns=columns).rename_axis("Test")

    def _market(self) -> Market:
        if self.estimate.scale == 0:
            raise InputError(NO_UTILITIES)
        return Market(self.estimate, self.plan)

    def caveat(self, scenario: Scenario) -> str:
        """Says so if the analyst has not entered these products, or has entered untested ones."""
        if is_example(scenario, self.study):
            return EXAMPLES
        return " ".join(untested_sentences(self.study, scenario))

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Of every scenario, the base case first."""
        scenarios = self.plan.scenarios or (base_case(self.study),)
        try:
            market = self._market()
        except InputError as error:
            return [Outcome(scenario, None, str(error)) for scenario in scenarios]
        return [outcome_of(market, scenario) for scenario in scenarios]

    @cached_property
    def groups(self) -> dict[str, Members]:
        """The people in each group, for the segments that have few enough groups to report."""
        return {
            name: groups(self.study, name)
            for name, column in self.study.segments.items()
            if isinstance(name, str)
            and (pd.api.types.is_numeric_dtype(column) or column.nunique() <= MOST_GROUPS)
        }

    @cached_property
    def segments(self) -> dict[str, dict[str, pd.DataFrame]]:
        """For each segment its tables by title, with a column per group."""
        return {name: self._by_group(members) for name, members in self.groups.items()}

    @cached_property
    def differences(self) -> dict[str, str]:
        """For each segment, a sentence on which of its differences are beyond chance."""
        influence = influences(self.study) if self.groups else {}
        return {name: differences_sentence(influence, self.study, name) for name in self.groups}

    def _by_group(self, members: Members) -> dict[str, pd.DataFrame]:
        members = with_sizes(members)
        sizes = bases(self.study, members)
        counts = {"Respondents": sizes["respondents"]}
        if self.study.weights is not None:
            counts["Effective base"] = sizes["effective_base"].round().astype(int)
        importances = importances_by_group(self.raw, members)
        partworths = partworths_by_group(self.centred, members)
        tables = {
            "Base sizes": pd.DataFrame(counts).T,
            "Importance (%)": importances.rename_axis("Attribute"),
            "Zero-centred diffs": partworths.rename_axis(_LEVEL_AXIS),
        }
        base = self.outcomes[0]
        if base.shares is not None:
            shares = shares_by_group(self._market(), base.scenario, members)
            tables[f"Preference share (%): {base.scenario.name}"] = shares.rename_axis("Product")
        return tables
