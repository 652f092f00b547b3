"""What the benchmarks share: their studies, a stopwatch and Markdown tables."""

import argparse
import re
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np

from conjoint_core import Study, read_study
from conjoint_core.evaluation.splits import holdout_tasks
from conjoint_core.simulation import paper_study

Result = TypeVar("Result")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of real studies as CSV files")
    return parser


def training(study: Study) -> Study:
    """The tasks that tuning sees by default."""
    return study.select(~holdout_tasks(study, None))


def speed_studies(folder: Path) -> dict[str, Study]:
    """The paper's 200 × 10 × 3 training set, and two real studies."""
    real = {name: read_study(folder / f"{name}.csv") for name in ("cars_us", "ngo_donors")}
    return {"paper": training(read_study(paper_study(seed=100).table)), **real}


def timed(
    work: Callable[[], Result], repeats: int = 1, budget: float = 1.0
) -> tuple[float, Result]:
    """The shortest of up to `repeats` runs in seconds; no more start once `budget` is spent."""
    times: list[float] = []
    while not times or (len(times) < repeats and sum(times) < budget):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def status(field: str, process: int | str = "self") -> int:
    """A number from Linux's account of a process, such as `Threads`, or `VmRSS` in kilobytes."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0])


def peak_megabytes(process: int | str = "self") -> float:
    return status("VmHWM", process) / 1024


def reset_peak(process: int | str = "self") -> None:
    Path(f"/proc/{process}/clear_refs").write_text("5")


def in_new_process(work: Callable[..., Result], *given: object) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *given).result()


def geometric_mean(ratios: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(ratios)))))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(names: Sequence[str]) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
