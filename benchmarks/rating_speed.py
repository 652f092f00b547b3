"""Simulated ratings with the default settings: tuning, validation and the path, on all cores."""

import time

import numpy as np

from benchmarks.common import header, row
from conjoint_core import Ratings, ordinal_path, read_ratings
from conjoint_core.rating_simulation import snack_ratings

STUDIES = [(30, 20), (300, 20), (1_000, 16)]  # people, and ratings each
SCALES = {"1 to 7": 7, "0 to 10": 10, "0 to 100": 100}


def simulated(people: int, profiles: int, top: int) -> Ratings:
    """Snack ratings from 1 to 7; for a longer scale, each is spread evenly over its part of it."""
    table = snack_ratings(respondents=people, profiles=profiles).table
    if top != 7:
        blurred = table["rating"] - np.random.default_rng(0).random(len(table))
        table["rating"] = (blurred * top / 7).round().astype(int)
    return read_ratings(table)


def main() -> None:
    ordinal_path(simulated(3, 8, 7))  # loads the compiled code
    first = ["People × ratings", "Scale", "Chosen", "Seconds", "Processor seconds"]
    header([*first, "Holdout MAE", "Least squares", "Gap at the best C"])
    for people, profiles in STUDIES:
        for scale, top in SCALES.items():
            ratings = simulated(people, profiles, top)
            clock, processor = time.perf_counter(), time.process_time()
            analysis = ordinal_path(ratings)
            times = f"{time.perf_counter() - clock:.1f}", f"{time.process_time() - processor:.1f}"
            ours, _, *squares = analysis.selection.table["holdout_mae"].dropna()
            chosen = str(analysis.selection.model).removesuffix(" constraints")
            errors = f"{ours:.2f}", f"{min(squares):.2f}"
            gap = f"{analysis.at(analysis.best_C).duality_gap:.0e}"
            row(f"{people:,} × {profiles}", scale, chosen, *times, *errors, gap)


if __name__ == "__main__":
    main()
