"""The dashboard under strain, on loopback: eight tabs at once, and work that is interrupted.

Any wrong or stale result ends the run. The studies are simulated. Linux only.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from benchmarks.common import header, peak_megabytes, row, status
from tests.support.browser import (
    chromium,
    dashboard,
)
from tests.support.stress import (
    INTERRUPTIONS,
    TABS,
    interrupt,
    many_tabs,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    rounds = parser.parse_args().rounds
    os.environ["STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL"] = "1"  # in place of two minutes
    with tempfile.TemporaryDirectory() as name, chromium() as page:
        folder = Path(name)
        with dashboard(folder) as server:
            header(["Tabs", "Until all are tuned, s", "Peak MB"])
            seconds = many_tabs(page, server, folder, 1_000)
            row(TABS, f"{seconds:.1f}", f"{peak_megabytes(server.process):,.0f}")
            header(["Round", *(f"{way}, s to rest" for way in INTERRUPTIONS), "Threads", "MB"])
            for number in range(1, rounds + 1):
                waits = [interrupt(page, server, folder, way, 1_000) for way in INTERRUPTIONS]
                time.sleep(2)
                threads, size = (status(field, server.process) for field in ("Threads", "VmRSS"))
                row(number, *(f"{wait:.1f}" for wait in waits), threads, f"{size / 1024:,.0f}")
        assert "Traceback" not in (folder / "server.log").read_text()


if __name__ == "__main__":
    main()
