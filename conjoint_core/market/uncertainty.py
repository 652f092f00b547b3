"""How far a market's figures would move with other respondents, or other settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Estimate, estimate
from conjoint_core.evaluation.interactions import find_interactions
from conjoint_core.market.contest import Contest
from conjoint_core.market.market import TIE, Market
from conjoint_core.market.plan import Scenario
from conjoint_core.models import AdaptiveSVM
from conjoint_core.models.base import Model
from conjoint_core.models.coding import Interactions, as_partworths
from conjoint_core.models.mixed_logit.population import Population, learn
from conjoint_core.models.settings import check_range
from conjoint_core.progress import Progress, SideBySide, part, silent
from conjoint_core.results.orders import in_order
from conjoint_core.threads import parallel_map

Measure = Callable[[Market], pd.Series]

_ITERATIONS = 3_000
_KEPT_GROUPS = 4

importances: Measure = Market.importances


@dataclass(frozen=True, eq=False)
class Resamples:
    """Markets as they might really be.

    Each has one draw of everyone's tastes from the mixed logit's posterior, and gives the people
    random weights, which stands for drawing another sample of them (the Bayesian bootstrap).
    """

    study: Study
    interactions: Interactions
    count: int
    _populations: dict[bytes, Population] = field(default_factory=dict)

    def population(self, members: Integers, progress: Progress) -> Population:
        """Of a group alone: with everyone else, its people would be drawn towards them."""
        key = members.tobytes()
        if (population := self._populations.get(key)) is None:
            group = self.study.drawn(members)
            if group.n_tasks == 0:
                raise InputError(
                    "Nobody in this group answered a fitted task, so it has no intervals."
                )
            population = learn(group, self.interactions, progress, None, _ITERATIONS, self.count)
            if population is None:
                raise InputError("Intervals need a mixed logit, which cannot fit so many levels.")
            for old in list(self._populations)[_KEPT_GROUPS - 1 :]:
                self._populations.pop(old, None)
            self._populations[key] = population
        return population

    def measure(
        self, market: Market, measure: Measure, progress: Progress = silent
    ) -> pd.DataFrame:
        """The figures, with a row for each resample."""
        members = np.flatnonzero(market.weights)
        population = self.population(members, part(progress, 0, 0.5))
        people = members[population.people]
        study = self.study.repeated(1).drawn(people)
        steps = SideBySide(part(progress, 0.5, 1), len(population.draws))

        def run(index: int) -> pd.Series:
            steps.of(index)(1.0)
            drawn = as_partworths(population.coding, study, population.draws[index])
            luck = np.random.default_rng(index).standard_exponential(len(people))
            return measure(market.of_others(in_order(drawn), market.weights[people] * luck))

        return pd.DataFrame(parallel_map(run, range(len(population.draws))))

    def intervals(
        self, market: Market, measure: Measure, progress: Progress = silent
    ) -> pd.DataFrame:
        """Each figure's `estimate`, and the `low` and `high` ends of its 95% interval."""
        return _with_interval(measure(market), self.measure(market, measure, progress))


def _with_interval(figures: pd.Series, resampled: pd.DataFrame) -> pd.DataFrame:
    """The middle 95% of the resamples, and of the same moved so that their median is the figure.

    So it holds if either the mixed logit or the model in use is free of bias.
    """
    low, median, high = np.quantile(resampled, [0.025, 0.5, 0.975], axis=0, method="inverted_cdf")
    with np.errstate(invalid="ignore"):
        gap = np.nan_to_num(figures.to_numpy() - median, posinf=0, neginf=0)
    ends = np.vstack([figures, low, high, low + gap, high + gap])
    return pd.DataFrame({"estimate": figures, "low": ends.min(axis=0), "high": ends.max(axis=0)})


def resample(
    estimated: Estimate, model: Model, count: int = 200, *, progress: Progress = silent
) -> Resamples:
    """Run the mixed logit, with fixed seeds and the model's interactions.

    A kernel's interactions have no names, so it gets those that tests find.
    """
    check_range("The number of resamples", count, 20, 2_000, whole=True)
    study, pairs = estimated.fit.study, model.pairs
    if not estimated.fit.is_additive:
        pairs = find_interactions(study, AdaptiveSVM(), part(progress, 0, 0.5))
        progress = part(progress, 0.5, 1)
    resamples = Resamples(study, pairs, int(count))
    resamples.population(np.flatnonzero(study.weights_or_ones), progress)
    return resamples


def offering(scenarios: Iterable[Scenario], product: str) -> list[Scenario]:
    return [each for each in scenarios if product in [p.name for p in each.products]]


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

    resampled = resamples.measure(market, gains, progress)
    return _with_interval(gains(market), resampled).assign(wins=(resampled > TIE).mean())


def across_settings(
    market: Market,
    models: Sequence[Model],
    scenario: Scenario,
    product: str,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row for each model: the leading product, the best scenario and the best price."""
    rows, steps = [], SideBySide(progress, len(models))
    for index, model in enumerate(models):
        estimated = estimate(market.study, model, progress=steps.of(index))
        other = Market(estimated, market.plan, market.people)
        shares = other.shares(scenario).iloc[: len(scenario.products)]
        row = {"share": shares[product], "leading product": shares.idxmax()}
        if len(offering(market.plan.scenarios, product)) > 1:
            row["best scenario"] = by_scenario(other, market.plan.scenarios, product).idxmax()
        if market.plan.price:
            row["best price"] = Contest(other, scenario, product).curves()["profit"].idxmax()
        rows.append(row)
    return pd.DataFrame(rows, pd.Index([model.describe() for model in models], name="settings"))
