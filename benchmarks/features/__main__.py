"""Run the benchmark, and print a table for each interface."""

import argparse
import os
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks import features
from benchmarks.common import header, in_new_process, row
from benchmarks.features import calls, clicks, commands
from benchmarks.features.inputs import Cost, write

INTERFACES = ("first", "command", "python", "page")


def show(title: str, columns: dict[str, dict[str, Cost]]) -> None:
    """Seconds at each size, and the worst memory and silence of any."""
    runs = list(columns.values())
    silent = any(cost.silence is not None for cost in runs[0].values())
    header([title, *columns, "Peak MB", *["Longest without a bar, s"] * silent])
    for name in runs[0]:
        costs = [run[name] for run in runs]
        waits = [cost.silence for cost in costs if cost.silence is not None]
        row(
            name,
            *(f"{cost.seconds:.{2 if cost.seconds < 10 else 0}f}" for cost in costs),
            f"{max(cost.megabytes for cost in costs):,.0f}",
            *[f"{max(waits):.1f}" if waits else ""] * silent,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=features.__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[100, 1_000, 10_000])
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=INTERFACES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "first" in options.only:
            with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "compiled")):
                usual = write(folder, 1_000)
                starts = ("Very first start, s", "Warm start, s")
                show("Page", {start: clicks.measure(usual, whole=False) for start in starts})
        tiny, sizes = write(folder, 40), {f"{n:,}, s": write(folder, n) for n in options.sizes}
        commands.measure(tiny)  # compiles
        if "command" in options.only:
            show("Command", {size: commands.measure(files) for size, files in sizes.items()})
        for files in sizes.values():
            if not files.project.exists():
                commands.run("fit", files.choices, "--out", files.project.parent)
        if "python" in options.only:
            show("Python", {n: in_new_process(calls.measure, f, tiny) for n, f in sizes.items()})
        if "page" in options.only:
            show("Page", {size: clicks.measure(files) for size, files in sizes.items()})


if __name__ == "__main__":
    main()
