"""How far a market's figures would move with other respondents, or other settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from conjoint_core import limits
from conjoint_core.arrays import Integers
from conjoint_core.errors import InputError, Progress, Shares, silent
from conjoint_core.evaluation.analysis import Estimate, estimate
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.market.contest import Contest
from conjoint_core.market.market import TIE, Market
from conjoint_core.market.plan import Scenario
from conjoint_core.models.base import Model
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.models.settings import check_range
from conjoint_core.threads import parallel_map

Measure = Callable[[Market], pd.Series]


@dataclass(frozen=True, eq=False)
class Resamples:
    """Refits, each with the respondents that were drawn for it."""

    refits: list[tuple[Integers, Estimate]]

    def measure(
        self, market: Market, measure: Measure, progress: Progress = silent
    ) -> pd.DataFrame:
        """A row for each resample in which somebody of the market's group was drawn."""
        shares = Shares(progress, len(self.refits))

        def run(index: int) -> pd.Series | None:
            people, refit = self.refits[index]
            shares.of(index)(1.0)
            counted = market.weights[people] > 0
            return measure(Market(refit, market.plan, counted)) if counted.any() else None

        return pd.DataFrame(
            [x for x in parallel_map(run, range(len(self.refits))) if x is not None]
        )

    def intervals(
        self, market: Market, measure: Measure, progress: Progress = silent
    ) -> pd.DataFrame:
        """Each figure's `estimate`, and the `low` and `high` ends of its 95% interval."""
        return _with_interval(measure(market), self.measure(market, measure, progress))


def _with_interval(found: pd.Series, draws: pd.DataFrame) -> pd.DataFrame:
    low, high = np.quantile(draws.to_numpy(), [0.025, 0.975], axis=0, method="inverted_cdf")
    return pd.DataFrame({"estimate": found, "low": low, "high": high})


def resample(
    final: Estimate, model: Model, count: int = 200, *, progress: Progress = silent
) -> Resamples:
    """Draw respondents with replacement and refit, with seeds that are fixed.

    The settings stay. The logit scale is found anew, from the drawn people's out-of-fold scores.
    """
    check_range("The number of resamples", count, 20, 2_000, whole=True)
    study, additive = final.fit.study, isinstance(final.fit, AdditiveFit)
    kept = 8 * final.utilities.values.size + (0 if additive else 6 * study.codes.nbytes)
    remedy = "Use fewer resamples or respondents."
    limits.check(count * kept / 1e6, limits.MODEL_MEGABYTES, "The resampling", "MB", remedy)
    shares = Shares(progress, count)

    def refit(seed: int) -> tuple[Integers, Estimate]:
        rng = np.random.default_rng(seed)
        people = np.sort(rng.integers(study.n_respondents, size=study.n_respondents))
        drawn, rows = study.drawn(people), study.rows_of_people(people)
        fit = model.fit(drawn, progress=shares.of(seed))
        scale = Predictions(drawn, final.validation.utilities[rows]).logit_scale(final.scale)
        if isinstance(fit, AdditiveFit):  # its partworths are enough, without the tasks
            bare = drawn.select(np.zeros(drawn.n_tasks, dtype=np.bool_))
            fit = AdditiveFit(bare, None, None, fit.coding, fit.weights)
        shares.of(seed)(1.0)
        return people, Estimate(fit, scale, final.validation)

    return Resamples(parallel_map(refit, range(count)))


def importances(market: Market) -> pd.Series:
    """The weighted mean of each respondent's, in percent."""
    table = market.partworths.importances()
    weights = market.weights * table.notna().all(axis=1).to_numpy()
    return pd.Series(
        weights @ table.fillna(0).to_numpy() / (weights.sum() or np.nan), table.columns
    )


def offering(scenarios: Iterable[Scenario], product: str) -> list[Scenario]:
    return [each for each in scenarios if product in [own.name for own in each.products]]


def by_scenario(market: Market, scenarios: Iterable[Scenario], product: str) -> pd.Series:
    """The product's share in each scenario that has it."""
    return pd.Series({s.name: market.shares(s)[product] for s in offering(scenarios, product)})


def differences(
    resamples: Resamples, market: Market, product: str, progress: Progress = silent
) -> pd.DataFrame:
    """Each scenario's gain in the product's share over the base case, and how often it `wins`."""
    scenarios = offering(market.plan.scenarios, product)
    if len(scenarios) < 2 or scenarios[0] is not market.plan.scenarios[0]:
        raise InputError(f"“{product}” must be in the base case, and in a scenario to compare.")

    def gains(market: Market) -> pd.Series:
        shares = by_scenario(market, scenarios, product)
        return shares.iloc[1:] - shares.iloc[0]

    draws = resamples.measure(market, gains, progress)
    return _with_interval(gains(market), draws).assign(wins=(draws > TIE).mean())


def across_settings(
    market: Market,
    models: Sequence[Model],
    scenario: Scenario,
    product: str,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row for each model: the leading product, the best scenario and the best price."""
    rows, shares = [], Shares(progress, len(models))
    for index, model in enumerate(models):
        own = Market(
            estimate(market.study, model, progress=shares.of(index)), market.plan, market.people
        )
        found = own.shares(scenario).iloc[: len(scenario.products)]
        row = {"share": found[product], "leading product": found.idxmax()}
        if len(offering(market.plan.scenarios, product)) > 1:
            row["best scenario"] = by_scenario(own, market.plan.scenarios, product).idxmax()
        if market.plan.price:
            row["best price"] = Contest(own, scenario, product).curves()["profit"].idxmax()
        rows.append(row)
    return pd.DataFrame(rows, pd.Index([model.describe() for model in models], name="settings"))
