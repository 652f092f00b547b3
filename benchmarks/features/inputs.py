"""The simulated files that are timed, and what is measured of a step."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from conjoint_core.rating_simulation import snack_ratings
from conjoint_core.simulation import simulate

_BICYCLES = {
    "Price": [f"€{amount}" for amount in (900, 1300, 1800, 2400, 3100)],
    "Brand": [f"Brand {letter}" for letter in "ABCDEF"],
    "Range": ["40 km", "70 km", "100 km", "140 km"],
    "Frame": ["Cargo", "City", "Folding"],
    "Warranty": ["1 year", "2 years", "5 years"],
    "Gears": ["Derailleur", "Hub"],
    "Tracker": ["No", "Yes"],
}


class Files(NamedTuple):
    choices: Path
    ratings: Path

    @property
    def project(self) -> Path:
        """Where `conjoint-lab fit --out` saves the choices."""
        return self.choices.with_suffix("") / "project.conjoint"


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the process's peak during the step
    silence: float | None = None  # on a page, the longest wait without a progress bar


def write(folder: Path, people: int) -> Files:
    """Electric bicycles in 13 tasks of 3 and None; and a tenth as many people rating 14 snacks."""
    rng = np.random.default_rng(2027)
    count = sum(map(len, _BICYCLES.values())) + 1
    means = np.r_[np.linspace(1.2, -1.2, 5), rng.normal(0, 0.5, count - 5)]
    shared = rng.normal(size=(people, 3)) @ rng.normal(0, 0.35, (3, count))
    tastes = rng.normal(means + shared, 0.4)
    table = simulate(_BICYCLES, tastes, tasks=13, alternatives=3, rng=rng, none=True).table
    owners = table["respondent"].to_numpy() - 1
    table["Commutes"] = np.where(shared[:, 11] > 0, "Daily", "Rarely")[owners]
    table["weight"] = rng.lognormal(0, 0.3, people).round(3)[owners]
    files = Files(folder / f"bicycles_{people}.csv", folder / f"snacks_{people}.csv")
    table.to_csv(files.choices, index=False)
    rated = snack_ratings(respondents=people // 10, profiles=14, seed=2027)
    rated.table.to_csv(files.ratings, index=False)
    return files
