"""How far a market's figures would move with other respondents, or other settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers
from conjoint_core.data import limits
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Estimate, estimate
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.market.contest import Contest
from conjoint_core.market.market import TIE, Market
from conjoint_core.market.plan import Scenario
from conjoint_core.models.base import Model
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.models.mixed_logit.posterior import Draws, posterior
from conjoint_core.models.settings import check_range
from conjoint_core.progress import Progress, SideBySide, part, silent
from conjoint_core.threads import parallel_map

Measure = Callable[[Market], pd.Series]

_RUNS = 8  # of refits that start from the one before; the number of threads changes no result
_KEPT_GROUPS = 4


@dataclass(frozen=True, eq=False)
class Resamples:
    """Refits, each with the respondents that were drawn for it.

    Refits show how far a figure moves with other respondents, but all share the model's bias.
    So each resample is also measured on a draw from the `posterior`, which is not shrunken.
    """

    study: Study
    refits: list[tuple[Integers, Estimate]]
    _posteriors: dict[bytes, Draws] = field(default_factory=dict)

    def _posterior(self, members: Integers, progress: Progress) -> Draws:
        """Of a group alone: with everyone else, its people would be drawn towards them."""
        key = members.tobytes()
        if (found := self._posteriors.get(key)) is None:
            found = posterior(self.study.drawn(members), len(self.refits), progress)
            for old in list(self._posteriors)[_KEPT_GROUPS - 1 :]:
                self._posteriors.pop(old, None)
            self._posteriors[key] = found
        return found

    def measure(
        self, market: Market, measure: Measure, progress: Progress = silent
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The figures under the refits, and under the posterior.

        Each has a row for each resample in which somebody of the market's group was drawn.
        """
        group = np.ones(len(market.weights), np.bool_) if market.people is None else market.people
        drawn = self._posterior(np.flatnonzero(group), part(progress, 0, 0.5))
        places = np.cumsum(group) - 1  # anyone outside the group has no weight, so any place
        shares = SideBySide(part(progress, 0.5, 1), len(self.refits))

        def run(index: int) -> list[pd.Series]:
            people, refit = self.refits[index]
            shares.of(index)(1.0)
            counted = market.weights[people] > 0
            if not counted.any():
                return []
            fit = drawn.in_place_of(refit.fit, refit.scale, index, places[people])
            both = refit, replace(refit, fit=fit, scale=1.0)
            return [measure(Market(each, market.plan, counted)) for each in both]

        rows = [row for pair in parallel_map(run, range(len(self.refits))) for row in pair]
        return pd.DataFrame(rows[::2]), pd.DataFrame(rows[1::2])

    def intervals(
        self, market: Market, measure: Measure, progress: Progress = silent
    ) -> pd.DataFrame:
        """Each figure's `estimate`, and the `low` and `high` ends of its 95% interval."""
        return _with_interval(measure(market), self.measure(market, measure, progress))


def _with_interval(found: pd.Series, draws: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """It spans the estimate and the middle 95% of each set of draws: it holds if either does."""
    quantiles = np.quantile(np.array(draws), [0.025, 0.975], axis=1, method="inverted_cdf")
    ends = np.vstack([found, *quantiles])
    return pd.DataFrame({"estimate": found, "low": ends.min(axis=0), "high": ends.max(axis=0)})


def resample(
    estimated: Estimate, model: Model, count: int = 200, *, progress: Progress = silent
) -> Resamples:
    """Draw respondents with replacement and refit, with seeds that are fixed.

    The settings stay. The logit scale is found anew, from the drawn people's out-of-fold scores.
    """
    check_range("The number of resamples", count, 20, 2_000, whole=True)
    study, additive = estimated.fit.study, isinstance(estimated.fit, AdditiveFit)
    kept = 12 * estimated.utilities.values.size + (0 if additive else 6 * study.codes.nbytes)
    remedy = "Use fewer resamples or respondents."
    limits.check(count * kept / 1e6, limits.MODEL_MEGABYTES, "The resampling", "MB", remedy)
    everyone, first = np.arange(study.n_respondents), 0.3 if model.quick else 0.1
    drawn = posterior(study, count, part(progress, 0, first))
    samples = np.sort(np.random.default_rng(0).choice(everyone, (int(count), len(everyone))))
    runs, shares = np.array_split(samples, _RUNS), SideBySide(part(progress, first, 1), _RUNS)

    def calibrated(people: Integers, fit: Fit) -> tuple[Integers, Estimate]:
        scores = estimated.validation.utilities[study.rows_of_people(people)]
        scale = Predictions(study.drawn(people), scores).logit_scale(estimated.scale)
        if isinstance(fit, AdditiveFit):  # its partworths are enough, without the tasks
            bare = fit.study.select(np.zeros(fit.study.n_tasks, dtype=np.bool_))
            fit = AdditiveFit(bare, None, None, fit.coding, fit.coefficients)
        return people, Estimate(fit, scale, estimated.validation)

    def run(index: int) -> list[tuple[Integers, Estimate]]:
        own = list(runs[index])
        return list(map(calibrated, own, model.refits(study, own, shares.of(index))))

    refits = [refit for own in parallel_map(run, range(_RUNS)) for refit in own]
    return Resamples(study, refits, {everyone.tobytes(): drawn})


def importances(market: Market) -> pd.Series:
    """The weighted mean of each respondent's, in percent."""
    counted = replace(market.partworths, study=replace(market.study, weights=market.weights))
    return counted.importance_summary().set_index("attribute")["mean"]


def offering(scenarios: Iterable[Scenario], product: str) -> list[Scenario]:
    return [each for each in scenarios if product in [own.name for own in each.products]]


def by_scenario(market: Market, scenarios: Iterable[Scenario], product: str) -> pd.Series:
    """The product's share in each scenario that has it."""
    return pd.Series({s.name: market.shares(s)[product] for s in offering(scenarios, product)})


def differences(
    resamples: Resamples, market: Market, product: str, progress: Progress = silent
) -> pd.DataFrame:
    """Each scenario's gain in the product's share over the base case, and how often it `wins`.

    Like the interval's low end, `wins` is the lower of the refits' and the posterior's.
    """
    scenarios = offering(market.plan.scenarios, product)
    if len(scenarios) < 2 or scenarios[0] is not market.plan.scenarios[0]:
        raise InputError(f"“{product}” must be in the base case, and in a scenario to compare.")

    def gains(market: Market) -> pd.Series:
        shares = by_scenario(market, scenarios, product)
        return shares.iloc[1:] - shares.iloc[0]

    draws = resamples.measure(market, gains, progress)
    wins = np.min([(own > TIE).mean() for own in draws], axis=0)
    return _with_interval(gains(market), draws).assign(wins=wins)


def across_settings(
    market: Market,
    models: Sequence[Model],
    scenario: Scenario,
    product: str,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row for each model: the leading product, the best scenario and the best price."""
    rows, shares = [], SideBySide(progress, len(models))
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
