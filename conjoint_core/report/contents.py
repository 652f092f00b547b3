"""The figures of a report, worked out once for all its files."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from conjoint_core.arrays import Flags
from conjoint_core.checks.design import design_problems
from conjoint_core.clusters import bases
from conjoint_core.data.study import Study
from conjoint_core.errors import ConvergenceError, InputError
from conjoint_core.evaluation.analysis import Assessment, Estimate
from conjoint_core.evaluation.metrics import Predictions, chance
from conjoint_core.market.market import Market, usable
from conjoint_core.market.plan import Plan, Scenario, base_case, is_example
from conjoint_core.models import PooledLogit
from conjoint_core.models.base import Model
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.results.partworths import FIGURES, Partworths, describe, groups

MOST_GROUPS = 50  # of one segment
EVERYONE = "Everyone"
EXAMPLES = "These products are examples that step through each attribute's levels."
NO_UTILITIES = "Every utility is zero, so there is nothing to simulate."
NOT_MARKET_SHARE = (
    "These are preference shares, not market shares: they assume that everyone knows every "
    "product and can buy it."
)


class Outcome(NamedTuple):
    """A scenario's shares in percent, or else why it has none."""

    scenario: Scenario
    shares: pd.Series | None
    problem: str = ""

    @property
    def products(self) -> pd.DataFrame:
        """A row per product and a column per attribute."""
        products = self.scenario.products
        levels = [
            {name: x if isinstance(x, str) else f"{x:.10g}" for name, x in each.levels.items()}
            for each in products
        ]
        return pd.DataFrame(levels, pd.Index([each.name for each in products], name="Product"))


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
        return self.estimate.utilities

    @cached_property
    def centred(self) -> Partworths:
        return self.raw.zero_centred()

    @property
    def is_additive(self) -> bool:
        return isinstance(self.estimate.fit, AdditiveFit)

    @cached_property
    def warnings(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        return [*self.estimate.warnings, *design_problems(self.study), *self.estimate.fit.notes]

    def averages(self, partworths: Partworths) -> pd.DataFrame:
        table = partworths.summary().set_index(["attribute", "level"])
        return table.rename(columns=FIGURES).rename_axis(["Attribute", "Level"])

    @cached_property
    def importances(self) -> pd.DataFrame:
        table = self.raw.importance_summary().sort_values("mean", ascending=False)
        return table.set_index("attribute").rename(columns=FIGURES).rename_axis("Attribute")

    @cached_property
    def hit_rates(self) -> pd.DataFrame:
        """A row per test, with the rates in percent."""
        assessment = self.assessment
        rows = {
            "Holdout": assessment.holdout,
            "Fixed tasks": assessment.fixed,
            "Validation (tuning flatters it a little)": assessment.validation,
            "In sample (memory, not accuracy)": assessment.in_sample,
        }
        unseen, which = assessment.honest.study, next(name for name in rows if rows[name])
        if assessment.holdout or assessment.fixed:
            with suppress(ConvergenceError):  # a missing baseline must not cost the report
                pooled = PooledLogit().fit(assessment.in_sample.study).utilities(unseen)
                rows[f"Pooled logit, {which.lower()}"] = Predictions(unseen, pooled)
        rows["Chance"] = chance(unseen)
        figures = {}
        for name, found in rows.items():
            if found:
                rate = found.hit_rate()
                ends = (np.nan, np.nan) if name == "Chance" else (rate.low, rate.high)
                figures[name] = [*(100 * x for x in (rate.value, *ends)), found.rlh(), rate.tasks]
        columns = ["Hit rate (%)", "95% interval: from", "95% interval: to", "RLH", "Tasks"]
        return pd.DataFrame.from_dict(figures, "index", columns=columns).rename_axis("Test")

    def _market(self, people: Flags | None = None) -> Market:
        if self.estimate.scale == 0:
            raise InputError(NO_UTILITIES)
        return Market(self.estimate, usable(self.plan, self.estimate), people)

    def caveat(self, scenario: Scenario) -> str:
        """Says so if the analyst has not entered these products."""
        return EXAMPLES * is_example(scenario, self.study)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Of every scenario, the base case first."""
        found = []
        for scenario in self.plan.scenarios or (base_case(self.study),):
            try:
                found.append(Outcome(scenario, 100 * self._market().shares(scenario)))
            except InputError as error:
                found.append(Outcome(scenario, None, f"This scenario has no shares. {error}"))
        return found

    @cached_property
    def groups(self) -> dict[str, dict[str, Flags]]:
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

    def _by_group(self, members: dict[str, Flags]) -> dict[str, pd.DataFrame]:
        sizes, base = bases(self.study, members), self.outcomes[0]
        named = {f"{name} (n = {own.sum():,})": own for name, own in members.items()}
        counts = {"Respondents": sizes["respondents"]}
        if self.study.weights is not None:
            counts["Effective base"] = sizes["effective_base"].round().astype(int)

        def table(figures: Callable[[Flags], ArrayLike], rows: pd.Index) -> pd.DataFrame:
            return pd.DataFrame({x: np.asarray(figures(own)) for x, own in named.items()}, rows)

        importances = self.raw.importances().rename_axis(columns="Attribute")
        tables = {
            "Base sizes": pd.DataFrame(counts).set_axis(list(named)).T,
            "Importance (%)": table(
                lambda own: describe(self.study, importances.to_numpy(), own)["mean"],
                importances.columns,
            ),
            "Zero-centred diffs": table(
                lambda own: self.centred.summary(own)["mean"], self.averages(self.centred).index
            ),
        }
        if base.shares is not None:
            values = self._market().values_in(base.scenario)
            tables[f"Preference share (%): {base.scenario.name}"] = table(
                lambda own: 100 * self._market(own).split(values),
                base.shares.index.rename("Product"),
            )
        return tables
