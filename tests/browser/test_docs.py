"""The manual's first study can be followed in a browser."""

import re

import pytest
from playwright.sync_api import expect

from conjoint_core.resources import ROOT
from tests.support.browser import click_view, dashboard, go_to

DOCS = ROOT / "docs"


def test_the_first_study_can_be_followed(page, tmp_path):
    """Each step's page shows the words that the step has in bold, and its rounded figures."""
    text = (DOCS / "first-study.md").read_text(encoding="utf-8")
    steps = dict(re.findall(r"## \d\. ([\w ]+)\n(.*?)(?=\n## )", text, re.DOTALL))
    seen = []

    def look(words):
        expect(page.get_by_text(words).first).to_be_visible()
        page.locator("[data-test-script-state=notRunning]").wait_for()
        values = page.locator("input").evaluate_all("all => all.map(each => each.value)")
        seen.append(" ".join([page.inner_text("body"), *values]).replace("\u2060", ""))

    def data():
        page.get_by_role("combobox", name="Or try a sample").click()
        look("Streaming plans")
        page.get_by_role("option", name="Streaming plans").click()
        look("Tuned and ready")

    def check():
        click_view(page, "Respondents")
        look("Exclude them")

    def hit_rates():
        look("No need to switch")
        holdout = re.search(r"Holdout\s+([\d.]+)%", seen[-1])[1]
        quoted = re.search(r"about (\d+)%", steps["Hit rates"])[1]
        assert float(holdout) == pytest.approx(int(quoted), abs=1.5)

    def simulator():
        look("shares of preference")
        for view, words in (("Price", "Revenue peaks"), ("How sure", "Work out intervals")):
            click_view(page, view)
            look(words)

    acts = {"Data": data, "Check": check, "Hit rates": hit_rates, "Simulator": simulator}
    assert len(steps) == 8
    with dashboard(tmp_path) as address:
        page.goto(address)
        for name, step in steps.items():
            go_to(page, name)
            acts.get(name, lambda name=name: look("Method note" if name == "Export" else "Next,"))()
            bold = re.findall(r"\*\*(.+?)\*\*", " ".join(step.split()))
            assert [words for words in bold if words not in " ".join(seen)] == []
            seen.clear()
