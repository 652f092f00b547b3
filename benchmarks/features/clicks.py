"""The pages, in Chromium: from each click until the page is still again."""

import time
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Page

from benchmarks.common import peak_megabytes, reset_peak
from benchmarks.features.inputs import Cost, Files
from tests.support.browser import (
    FINDING_THE_FILE,
    Address,
    chromium,
    click_page,
    click_view,
    dashboard,
    upload,
)

# The page is still once neither the script nor the drawing has moved for half a second. That wait
# is not counted. The thin line that moves during any long run does not count as a progress bar.
_WATCH = """() => { window.watched = (async () => {
  const has = (selector) => document.querySelector(selector), now = () => performance.now()
  await new Promise(go => ['pointerup', 'keydown', 'change'].forEach(
    name => document.addEventListener(name, go, {once: true, capture: true})))
  let start = now(), moved = start, shown = start, silence = 0
  const observer = new MutationObserver(() => moved = now())
  observer.observe(has('[data-testid=stMain]'), {childList: true, subtree: true})
  while (now() - moved < 500) {
    await new Promise(done => setTimeout(done, 15))
    if (!has('[data-test-script-state=notRunning]')) moved = now()
    if (has('[data-testid=stSkeleton]')) moved = now()
    silence = Math.max(silence, moved - shown)
    if (has('.stSpinner, .stProgress:not(.st-key-preload *)')) shown = now()
  }
  observer.disconnect()
  return [(moved - start) / 1000, silence / 1000]
})() }"""
_PAGES = ["Check", "Fit", "Hit rates", "Partworths", "Segments", "Simulator", "Export"]
_VIEWS = {
    "Check": ["Design", "Respondents"],
    "Hit rates": ["By task", "By respondent", "By segment"],
    "Partworths": ["Importance", "One respondent", "By segment"],
    "Segments": ["Preference segments"],
    "Simulator": [
        "By segment",
        "Levels",
        "Price",
        "Willingness to pay",
        "Best product",
        "How sure",
    ],
    "Sensitivity to settings": ["Map", "People drawing together", "Importance ranking"],
}


class _Tab:
    def __init__(self, page: Page, server: Address) -> None:
        self.page, self.server = page, server
        self.costs: dict[str, Cost] = {}

    def step(self, name: str, act: Callable[[], object]) -> None:
        reset_peak(self.server.process)
        self.page.evaluate(_WATCH)
        act()
        seconds, silence = self.page.evaluate("window.watched")
        if self.page.get_by_test_id("stAlertContentError").count():
            raise SystemExit(f"{name}: {self.page.get_by_test_id('stAlert').all_inner_texts()}")
        self.costs[name] = Cost(seconds, peak_megabytes(self.server.process), silence)

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button).first.click()

    def download(self, name: str, button: str) -> None:
        reset_peak(self.server.process)
        start = time.perf_counter()
        with self.page.expect_download() as download:
            self.press(button)
        download.value.path()
        self.costs[name] = Cost(time.perf_counter() - start, peak_megabytes(self.server.process))

    def visit(self, name: str) -> None:
        """The first visit, the same again with every result at hand, and then each view."""
        self.step(name, partial(click_page, self.page, name))
        self.step(f"{name}, rerun", partial(click_page, self.page, name))
        for view in _VIEWS.get(name, ()):
            self.step(f"{name}: {view}", partial(click_view, self.page, view))


def measure(files: Files, *, whole: bool = True) -> dict[str, Cost]:
    """A whole job on a new server, or only its first minute."""
    with chromium() as page:
        start = time.perf_counter()
        with dashboard(files.choices.parent) as server:
            page.goto(server)
            page.get_by_text("Start with your").wait_for()
            tab = _Tab(page, server)
            tab.costs["Start"] = Cost(time.perf_counter() - start, peak_megabytes(server.process))
            page.wait_for_timeout(FINDING_THE_FILE)
            tab.step("Upload and tune", lambda: upload(page, files.choices))
            if whole:
                _job(tab, files)
            else:
                tab.step("Hit rates", partial(click_page, page, "Hit rates"))
            tab.step("Path of the choices", partial(click_page, page, "Regularization path"))
            tab.step("Ordinal path, empty", page.get_by_text("Ratings", exact=True).click)
            tab.step("Ordinal path: upload", lambda: upload(page, files.ratings))
            tab.step("Ordinal path, rerun", partial(click_page, page, "Regularization path"))
    return tab.costs


def _job(tab: _Tab, files: Files) -> None:
    page = tab.page
    tab.step("Data, rerun", partial(click_page, page, "Data"))
    for name in [*_PAGES, "Sensitivity to settings"]:
        tab.visit(name)
        if name == "Simulator":
            tab.step("Simulator: intervals", lambda: tab.press("Work out intervals"))
        elif name == "Export":
            tab.download("Download the workbook", "report.xlsx")
            tab.download("Download the HTML report", "report.html")
            tab.download("Save the project", "Save project")
    tab.step("Fit, on return", partial(click_page, page, "Fit"))
    tab.step("Fit: a slider", lambda: page.get_by_role("slider").first.press("ArrowLeft"))
    tab.step("Fit: back to the best", lambda: tab.press("Use the best settings"))
    tab.step("Data, on return", partial(click_page, page, "Data"))
    tab.step("Open a project", lambda: upload(page, files.project))
