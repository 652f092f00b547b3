"""Damage exports and project files at random. Each must give sound data or a clear message."""

import argparse
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks.common import header, row
from conjoint_core.reading.files import Upload
from tests.support.fuzz import (
    Seed,
    simulated_seeds,
)

_SMALL_FILE = 40_000  # bytes kept of a real CSV file


def real_seeds(folder: Path) -> dict[str, Seed]:
    """The files of each row of `expected.csv`; of a large CSV file, its first rows."""

    def start(path: Path) -> Upload:
        content = path.read_bytes()
        if path.suffix == ".csv" and len(content) > _SMALL_FILE:
            content = b"\n".join(content[:_SMALL_FILE].splitlines()[:-1])
        return Upload(path.name, content)

    listed = pd.read_csv(folder / "expected.csv")["files"].str.split()
    return {names[0]: Seed([start(folder / name) for name in names]) for names in listed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="real exports, with an expected.csv")
    parser.add_argument("--only", default="", help="the sets of files whose names have this")
    parser.add_argument("--cases", type=int, default=100, help="for each set of files")
    parser.add_argument("--first", type=int, default=0, help="the first case's seed")
    given = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    seeds, faults = simulated_seeds() | (real_seeds(given.data) if given.data else {}), {}
    total, kinds = Counter[str](), ("read", "refused", "faults")
    header(["Files", *map(str.capitalize, kinds), "Slowest, s"])
    for name, seed in (each for each in seeds.items() if given.only in each[0]):
        counts, slowest = Counter[str](), 0.0
        for number in range(given.first, given.first + given.cases):
            start = time.process_time()
            try:
                counts[seed.outcome(f"{name} {number}")] += 1
            except KeyboardInterrupt:
                raise
            except BaseException as error:  # a Rust library's panic is no Exception
                counts["faults"] += 1
                trace = traceback.format_exception(error, limit=-3)
                faults[trace[-2]] = f"\n{name}, case {number}\n{''.join(trace)[:1500]}"
            slowest = max(slowest, time.process_time() - start)
        total += counts
        row(name, *(counts[kind] for kind in kinds), f"{slowest:.2f}")
    row("All", *(total[kind] for kind in kinds), "")
    raise SystemExit("".join(faults.values()) or 0)


if __name__ == "__main__":
    main()
