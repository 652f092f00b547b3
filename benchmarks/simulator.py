"""The simulator on 1,000 and 10,000 simulated respondents: an edit, resampling and the search."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import header, row, timed
from conjoint_core import Contest, LinearSVM, Market, Product, Scenario, estimate, read_study
from conjoint_core.market.search import search
from conjoint_core.market.uncertainty import resample
from conjoint_core.simulation import Simulated, simulate
from tests.support.browser import chromium, dashboard, go_to, upload

SIZES = (5, 5, 5, 5, 5, 4, 4, 2)  # 100,000 products
MODEL = LinearSVM(C=2, theta=32)
CHART = "() => JSON.stringify(document.querySelector('.st-key-shares .js-plotly-plot').data)"


def simulated(people: int) -> Simulated:
    rng = np.random.default_rng(7)
    names = ["Price", *(f"Feature {k}" for k in range(1, len(SIZES)))]
    attributes = {
        n: [str(10 * k + 10) for k in range(s)] for n, s in zip(names, SIZES, strict=True)
    }
    tastes = rng.normal(rng.normal(0, 0.6, sum(SIZES)), 0.6, (people, sum(SIZES)))
    return simulate(attributes, tastes, tasks=12, alternatives=4, rng=rng)


def edits(path: Path) -> list[float]:
    """From Enter in the first product's price to new numbers in the chart."""
    with dashboard(path.parent) as address, chromium() as page:
        page.goto(address)
        upload(page, path)
        page.get_by_text("Tuned and ready").wait_for()
        go_to(page, "Simulator")
        page.locator(".st-key-shares .js-plotly-plot").wait_for()
        page.get_by_test_id("stDataFrame").first.click(position={"x": 230, "y": 52})
        waits = []
        for price in range(21, 30):
            before = page.evaluate(CHART)
            page.keyboard.press("Enter")
            page.locator(".gdg-input").fill(str(price))
            page.wait_for_timeout(200)
            start = time.perf_counter()
            page.keyboard.press("Enter")
            page.wait_for_function(f"before => ({CHART})() !== before", arg=before)
            waits.append(time.perf_counter() - start)
            page.wait_for_timeout(500)
            page.keyboard.press("ArrowUp")
        return waits


def main() -> None:
    header(
        ["Respondents", "Edit to chart, median s", "200 resamples, s", "Search, s", "Heuristic, s"]
    )
    for people in (1_000, 10_000):
        table, rng = simulated(people).table, np.random.default_rng(8)
        estimated = estimate(study := read_study(table), MODEL)
        first = Product("0", {each.name: each.levels[0] for each in study.attributes})
        rivals = (
            replace(
                first,
                name=str(k),
                levels={a.name: str(rng.choice(a.levels)) for a in study.attributes},
            )
            for k in range(1, 6)
        )
        contest = Contest(Market(estimated), Scenario("Five rivals", (first, *rivals)), first.name)
        (every, best), (climb, climbed) = (
            timed(partial(search, contest, exhaustive=how)) for how in (True, False)
        )
        same = " (the same best)" if climbed.products[0] == best.products[0] else " (worse)"
        refits, _ = timed(partial(resample, estimated, MODEL))
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(path := Path(folder) / "study.csv", index=False)
            edit = np.median(edits(path))
        row(f"{people:,}", f"{edit:.2f}", f"{refits:.1f}", f"{every:.1f}", f"{climb:.2f}{same}")


if __name__ == "__main__":
    main()
