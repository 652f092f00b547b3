"""The dashboard as an analyst meets it, timed in Chromium on a study of 1,000 respondents."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.common import arguments, header, row
from conjoint_core.simulation import paper_study
from tests.support.browser import FINDING_THE_FILE, chromium, dashboard, go_to, upload

_THUMB = 15  # pixels
# From a move of the held slider to the frame after the chart has other numbers, and to the
# moment when the whole page, with its validation hit rate, is done.
WATCH = """name => {
  const plot = () => document.querySelector(`.st-key-${name} .js-plotly-plot`)
  const numbers = () => plot()?.data && JSON.stringify([plot().data, plot().layout.shapes])
  const idle = () => document.querySelector('.stApp').dataset.testScriptState === 'notRunning'
  const frame = () => new Promise(requestAnimationFrame)
  const before = numbers()
  window.timing = new Promise(done => document.addEventListener('input', async () => {
    const start = performance.now()
    const patient = () => performance.now() - start < 10000
    while ((numbers() ?? before) === before && patient()) await frame()
    await frame()
    const chart = performance.now() - start
    while (!idle() && patient()) await frame()
    done([chart, performance.now() - start])
  }, {once: true, capture: true}))
}"""


def drag(page: Page, chart: str, number: int, stops: int) -> list[float]:
    """Move a slider, and let go only once the page has answered."""
    slider = page.get_by_role("slider").nth(number)
    box = slider.bounding_box()
    assert box
    step = (box["width"] - _THUMB) / slider.evaluate("each => each.max - 0")
    x, y = box["x"] + _THUMB / 2 + step * int(slider.input_value()), box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(WATCH, chart)
    page.mouse.move(x + stops * step, y)
    times = page.evaluate("window.timing")
    page.mouse.up()
    page.wait_for_timeout(500)
    return [milliseconds / 1000 for milliseconds in times]


def visit(path: Path, folder: Path) -> list[str]:
    with chromium() as page:
        start = time.perf_counter()
        with dashboard(folder) as address:
            page.goto(address)
            page.get_by_text("Start with your").wait_for()
            opened = time.perf_counter()
            page.wait_for_timeout(FINDING_THE_FILE)
            chosen = time.perf_counter()
            upload(page, path)
            page.get_by_text("Tuned and ready").wait_for()
            go_to(page, "Partworths")
            page.locator(".js-plotly-plot").wait_for()
            read = time.perf_counter()
            go_to(page, "Fit")
            page.wait_for_timeout(1000)
            moves = [(slider, way) for way in (-1, 1) for _ in range(3) for slider in (1, 0)]
            chart, whole = np.transpose([drag(page, "fit", *move) for move in moves])
            go_to(page, "Regularization path")
            page.get_by_text("Download the hit rates").wait_for()
            page.wait_for_timeout(1000)
            along = [drag(page, "hit_rate_path", 0, way)[0] for way in (-2, 2) for _ in range(3)]
    waits = [opened - start, read - chosen, np.median(chart), chart.max(), np.median(whole)]
    return [f"{seconds:.2f}" for seconds in [*waits, np.median(along)]]


def main() -> None:
    real = arguments(__doc__).parse_args().data / "ngo_donors.csv"
    first = ["Study", "Command to first page, s", "Upload to tuned partworths, s"]
    on_fit = ["Slider to chart, median s", "Worst s", "Slider to whole page, median s"]
    header([*first, *on_fit, "Path's slider to its last chart, median s"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
        simulated = folder / "simulated.csv"
        paper_study(respondents=1000, alternatives=4).table.to_csv(simulated, index=False)
        row("ngo_donors, very first start", *visit(real, folder))
        row("ngo_donors", *visit(real, folder))
        row("Simulated, 1,000 × 12 × 4, 40 levels", *visit(simulated, folder))


if __name__ == "__main__":
    main()
