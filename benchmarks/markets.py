"""Errors of shares, cannibalisation, prices and gaps between groups, against simulated truth.

Each study is judged on 60 random markets of five products and None. The first two products are
siblings. The truth is that of the study's own respondents, with their true tastes.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.bayesm import run_bayesm
from benchmarks.common import header, row
from benchmarks.simulated_markets import KINDS, PRICES, Crowd, random_markets
from conjoint_core import Market, Plan, Study, estimate, read_study, tune
from conjoint_core.arrays import Floats, Integers
from conjoint_core.models import MODELS
from conjoint_core.models.coding import as_partworths, coding_of
from conjoint_core.results.partworths import Partworths

COST = 1.5
PLACES = np.linspace(0, len(PRICES) - 1, 41)
FIGURES = ["Share", "Cannibalisation", "Profit lost, %", "Group gap found, %", "Gap from noise"]


class Simulator(NamedTuple):
    """Utilities with a row for each person, or for each of several draws of everyone."""

    of_offers: Callable[[Floats], Floats]
    of_none: Floats

    def chances(self, offers: Floats | Integers) -> Floats:
        utilities = np.column_stack([self.of_offers(offers.astype(float)), self.of_none])
        return np.asarray(softmax(utilities, axis=1))

    def profits(self, market: Integers) -> Floats:
        """Of the first product, without its sibling, at each price."""
        offers = np.tile(market[0], (len(PLACES), 1)).astype(float)
        offers[:, 1] = PLACES
        rivals = np.exp(self.of_offers(market[2:].astype(float))).sum(axis=1) + np.exp(self.of_none)
        odds = np.exp(self.of_offers(offers))
        return np.asarray(
            (odds / (odds + rivals[:, None])).mean(axis=0) * (PLACES + PRICES[0] - COST)
        )


def of_partworths(partworths: Partworths) -> Simulator:
    return Simulator(partworths.of_offers, partworths.values[:, -1])


def measured(simulator: Simulator, market: Integers, sides: list[np.ndarray]) -> list[Floats]:
    """The shares; how much of the first one comes from its sibling; and the gaps between sides."""
    chances = simulator.chances(market)
    shares, without = chances.mean(axis=0), simulator.chances(market[1:]).mean(axis=0)
    by_person = chances.reshape(-1, len(sides[0]), len(shares)).mean(axis=0)
    gaps = [by_person[side].mean(axis=0) - by_person[~side].mean(axis=0) for side in sides]
    return [shares, (without[0] - shares[1]) / shares[0], *gaps]


def errors(simulator: Simulator, crowd: Crowd, study: Study, markets: Integers) -> list[float]:
    truth = Simulator(crowd.utilities, crowd.partworths[:, -1])
    sides = [crowd.in_group, study.segments["Region"].isin(["East", "West"]).to_numpy()]
    found, true = (
        [np.array(figure) for figure in zip(*(measured(s, m, sides) for m in markets), strict=True)]
        for s in (simulator, truth)
    )
    lost = [
        1 - (profits := truth.profits(market))[simulator.profits(market).argmax()] / profits.max()
        for market in markets
    ]
    return [
        100 * np.abs(found[0] - true[0]).mean(),
        100 * np.abs(found[1] - true[1]).mean(),
        100 * float(np.mean(lost)),
        100 * np.vdot(found[2], true[2]) / np.vdot(true[2], true[2]),
        100 * np.abs(found[3]).mean(),
    ]


def simulators(study: Study, options: argparse.Namespace) -> dict[str, Simulator]:
    found = {}
    for name in options.models:
        model = MODELS[name]()
        estimated = estimate(study, tune(study, model).best if model.settings else model)
        for rule in options.rules:
            found[f"{name}, {rule}"] = of_partworths(Market(estimated, Plan(rule=rule)).partworths)
    if options.bayesm:
        reference, coding = run_bayesm(study, options.bayesm, holdout=0), coding_of(study)
        draws = reference.draws.reshape(-1, coding.width)
        for name, rows in (("means", reference.coefficients), ("draws", draws)):
            found[f"bayesm's {name}"] = of_partworths(as_partworths(coding, study, rows))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["adaptive-svm"])
    parser.add_argument("--rules", nargs="+", default=["buyers", "preference"])
    parser.add_argument("--respondents", type=int, default=400)
    parser.add_argument("--studies", type=int, default=3, help="of each kind")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--bayesm", type=int, default=0, metavar="ITERATIONS")
    options, rows = parser.parse_args(), []
    for kind in options.kinds:
        for seed in range(options.first_seed, options.first_seed + options.studies):
            rng = np.random.default_rng([seed, list(KINDS).index(kind)])
            crowd = KINDS[kind](options.respondents, rng)
            study, markets = read_study(crowd.table(rng)), random_markets(60, rng)
            for name, simulator in simulators(study, options).items():
                rows.append([kind, name, *errors(simulator, crowd, study, markets)])
    table = pd.DataFrame(rows, columns=["kind", "name", *FIGURES])
    table.loc[table["kind"] != "groups", FIGURES[3]] = np.nan
    by_kind = table.groupby(["kind", "name"], sort=False).mean()
    overall = pd.concat({"all": by_kind.groupby("name", sort=False).mean()})
    header(["Market", "Shares from", *FIGURES])
    for names, figures in pd.concat([by_kind, overall]).iterrows():
        row(*names, *(f"{x:.2f}".replace("nan", "") for x in figures))  # type: ignore[misc]


if __name__ == "__main__":
    main()
