"""Straining a dashboard with many tabs and with interrupted work, on simulated studies."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect

from conjoint_core import estimate, read_study, tune
from conjoint_core.simulation import camera_study, paper_study
from tests.support.browser import (
    Address,
    click_page,
    go_to,
    open_empty,
    pick,
    upload,
)

TABS = 8
_PATIENCE = 20  # seconds; after 30, a job that nobody waits for stops anyway


def _study(folder: Path, tab: int, people: int) -> Path:
    table = camera_study(respondents=people + tab, seed=tab).table
    path = folder / f"secret{tab}.csv"
    table.rename(columns={"Camera size": f"secret{tab}"}).to_csv(path, index=False)
    return path


def _check_utilities(page: Page, path: Path) -> None:
    """The tab gives the tuned utilities of this file, and shows nothing of another."""
    go_to(page, "Partworths")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download individual utilities").click()
    study = read_study(path)
    expected = estimate(study, tune(study).best).utilities.zero_centred()
    found = pd.read_csv(download.value.path(), index_col="respondent")
    np.testing.assert_allclose(found, expected.values, atol=1e-6)
    assert set(re.findall(r"secret\d", page.content())) == {path.stem}


def many_tabs(first: Page, server: Address, folder: Path, people: int) -> float:
    """Seconds until every tab has tuned its own study."""
    tabs = {first.context.new_page(): _study(folder, tab, people) for tab in range(TABS)}
    for page in tabs:
        open_empty(page, server)
    for page in tabs:
        expect(page.get_by_text("Start with your")).to_be_visible()
    start = time.perf_counter()
    for page, path in tabs.items():
        upload(page, path)
    for page in tabs:
        expect(page.get_by_text("Tuned and ready")).to_be_visible()
    seconds = time.perf_counter() - start
    for page, path in tabs.items():
        _check_utilities(page, path)
        page.close()
    return seconds


def _cancel(page: Page, _small: Path) -> None:
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled: fitting the model")).to_be_visible()


def _switch_page_and_model(page: Page, _small: Path) -> None:
    go_to(page, "Check")
    click_page(page, "Fit")
    pick(page, "Model", "Pooled logit")
    expect(page.get_by_text("Standard errors")).to_be_visible()


def _upload_again(page: Page, small: Path) -> None:
    go_to(page, "Data")
    upload(page, small)
    page.get_by_role("button", name="Open the new file").click()
    expect(page.get_by_text("Tuned and ready")).to_be_visible()
    _check_utilities(page, small)


INTERRUPTIONS: dict[str, Callable[[Page, Path], None]] = {
    "Cancel": _cancel,
    "Switch page and model": _switch_page_and_model,
    "Upload again": _upload_again,
    "Close the tab": lambda page, _: page.close(),
}


def _is_at_work(server: Address) -> bool:
    """Whether the server uses over a tenth of a core."""

    def ticks() -> int:
        return sum(map(int, Path(f"/proc/{server.process}/stat").read_text().split()[13:15]))

    before = ticks()
    time.sleep(0.5)
    return ticks() - before > 0.05 * os.sysconf("SC_CLK_TCK")


def _threads(server: Address) -> set[str]:
    """The ids of the server's threads."""
    return {task.name for task in Path(f"/proc/{server.process}/task").iterdir()}


def interrupt(first: Page, server: Address, folder: Path, way: str, people: int) -> float:
    """Interrupt a long fit in a new tab. Give the seconds that the server then takes to rest.

    Every thread that started with the fit must have ended by then. Linux only.
    """
    if not (large := folder / f"large_{people}.csv").exists():
        paper_study(respondents=people).table.to_csv(large, index=False)
    page = first.context.new_page()
    open_empty(page, server)
    upload(page, large)
    expect(page.get_by_role("heading", name=large.name)).to_be_visible()
    click_page(page, "Fit")
    pick(page, "Model", "Hierarchical Bayes")
    threads_before = _threads(server)
    pick(page, "Iterations", "200,000")  # minutes of work
    page.wait_for_timeout(1500)  # for the bar of the shorter fit to go
    expect(page.get_by_text("Fitting the model…")).to_be_visible()
    fit_threads = _threads(server) - threads_before
    assert fit_threads, "The fit started no thread."
    INTERRUPTIONS[way](page, _study(folder, 0, 30))
    start = rested = time.perf_counter()
    while _is_at_work(server) and rested - start < _PATIENCE:
        rested = time.perf_counter()
    assert not _is_at_work(server), f"The fit went on after: {way}"
    left = fit_threads & _threads(server)
    assert not left, f"{len(left)} of the fit's {len(fit_threads)} threads outlived: {way}"
    page.close()
    return rested - start
