"""The command, from the start of its process to the end."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.common import peak_megabytes
from benchmarks.features.inputs import Cost, Files
from tests.support.browser import COMMAND


def run(*arguments: str | Path) -> Cost:
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen([COMMAND, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(IndexError):  # an ending process has no memory left
                peak = peak_megabytes(process.pid)
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"conjoint-lab failed on {arguments}")
    return Cost(time.perf_counter() - start, peak)


def measure(files: Files) -> dict[str, Cost]:
    return {
        "`check`": run("check", files.choices),
        "`check --flags`": run("check", files.choices, "--flags"),
        "`fit`": run("fit", files.choices),
        "`fit --out`, with reports": run("fit", files.choices, "--out", files.project.parent),
        "`fit` on the saved project": run("fit", files.project),
        "`fit --model best`": run("fit", files.choices, "--model", "best"),
        "`path`": run("path", files.ratings),
    }
