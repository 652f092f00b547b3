"""Real ratings: the default against the baselines, and the certificate of every kind of path."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import arguments, header, row, timed
from conjoint_core import InputError, Ratings, ordinal_path, read_ratings
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.model import CHOICES, SVOR
from conjoint_core.ordinal.path import OrdinalPath
from conjoint_core.ordinal.selection import candidates
from conjoint_core.threads import parallel_map

CHECKS = 100  # breakpoints, and as many random values of C
MOST_KERNEL_ROWS = 2_000  # for implicit constraints; a larger one takes minutes


def designs(ratings: Ratings) -> Iterator[Design]:
    for kernel in CHOICES["kernel"]:
        slow = kernel != "linear" and len(ratings.ranks) > MOST_KERNEL_ROWS
        model = SVOR(kernel=kernel, constraints="explicit" if slow else "automatic")
        with suppress(InputError):
            yield from candidates(ratings, model)[0]


def worst_gap(design: Design) -> float:
    path, rng = OrdinalPath(design), np.random.default_rng(0)
    Cs = [*rng.permutation(path.breakpoints)[:CHECKS], *2 ** rng.uniform(-7, 7, CHECKS)]
    return max(path.at(C).duality_gap for C in Cs)


def main() -> None:
    folder = arguments(__doc__).parse_args().data
    studies = {path.stem: read_ratings(path) for path in sorted(folder.glob("*.csv"))}
    first = ["Data", "Rows", "Chosen", "Holdout MAE", "Median", "Least squares", "Seconds"]
    header([*first, "Paths checked", "Worst gap"])
    for name, ratings in studies.items():
        seconds, found = timed(partial(ordinal_path, ratings), 2, budget=5)
        ours, median, *squares = found.selection.table["holdout_mae"].dropna()
        gaps = parallel_map(worst_gap, list(designs(ratings)))
        errors = (f"{error:.3f}" for error in (ours, median, min(squares)))
        chosen = str(found.selection.model).removesuffix(" constraints")
        row(
            name,
            f"{len(ratings.ranks):,}",
            chosen,
            *errors,
            f"{seconds:.2f}",
            len(gaps),
            f"{max(gaps):.0e}",
        )

    if "orca_toy" in studies:
        settings: dict[str, Any] = {
            "sigma": 20**-0.5,
            "constraints": "explicit",
            "standardise": False,
        }
        holdout = ordinal_path(studies["orca_toy"], kernel="gaussian", **settings).selection.holdout
        assert holdout
        print(f"\norca_toy at C = 10: test accuracy {1 - holdout.errors_at(10).zero_one:.6f}")


if __name__ == "__main__":
    main()
