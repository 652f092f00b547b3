"""The workbook and the web page. LibreOffice recalculates the workbook's formulas."""

import base64
import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from conjoint_core import AdaptiveSVM, KernelSVM, PooledLogit, read_study
from conjoint_core.market.market import Market
from conjoint_core.market.plan import Plan, Product, Scenario, base_case
from conjoint_core.models.mixed_logit import sampling
from conjoint_core.report import files, web_page, workbook
from conjoint_core.report import simulator as rows
from conjoint_core.resources import ROOT
from conjoint_core.results.partworths import groups
from tests.support.reports import opened, report_of, texts

PRICE = "Monthly price"
ODD = ("=1+1", "<b>", "a*", "ab", "AB", "10", "10.0", "<r>&</r>", '"q"', "?b")


def cell(book, row, column=1):
    return book["Simulator"].cell(row + 1, column + 1)


def assert_shares(book, report, scenario, plan, people=None):
    """Under the rule "buyers", the first choices are the buyers' too."""
    market = Market(report.estimate, plan, people)
    first = Market(report.estimate, replace(plan, rule="first"), people)
    first.partworths = market.partworths
    for row, expected in ((rows.PREFERENCE, market), (rows.FIRST_CHOICE, first)):
        found = [c.value for c in book["Simulator"][row + 1] if isinstance(c.value, int | float)]
        np.testing.assert_allclose(found, expected.shares(scenario), atol=1e-9)


def inputs(report, scenario):
    """The edits that enter a scenario."""
    edits = {(rows.SWITCHES, slot): "No" for slot in range(1, 7)}
    for slot, product in enumerate(scenario.products, 1):
        edits[rows.SWITCHES, slot] = "Yes"
        for row, attribute in enumerate(report.study.attributes, rows.LEVELS):
            edits[row, slot] = product.levels[attribute.name]
    return edits | {(rows.OFFER_NONE, 1): "Yes" if scenario.none else "No"}


@pytest.fixture
def recalculate(tmp_path):
    """Makes a copy of a workbook for each set of edits, without results, and calculates them."""
    if not (program := shutil.which("soffice")):
        give_up = pytest.fail if os.environ.get("REQUIRE_LIBREOFFICE") else pytest.skip
        give_up("LibreOffice (soffice) is not installed, so the formulas cannot be recalculated.")

    def run(file, *changes):
        paths = [tmp_path / f"{number}.xlsx" for number in range(len(changes))]
        for path, edits in zip(paths, changes, strict=True):
            book = opened(file, values=False)
            for place, value in edits.items():
                cell(book, *place).value = value
                if isinstance(value, str):
                    cell(book, *place).data_type = "s"
            book.save(path)
            assert cell(opened(path.read_bytes()), rows.PREFERENCE).value is None
        profile, out = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", tmp_path / "out"
        command = [program, profile, "--headless", "--convert-to", "xlsx", "--outdir", out, *paths]
        english = os.environ | {"LC_ALL": "C.UTF-8"}  # typed amounts have a decimal point
        subprocess.run(command, check=True, capture_output=True, timeout=300, env=english)
        return [opened((out / path.name).read_bytes()) for path in paths]

    return run


def assert_cached_as_calculated(cached, calculated):
    for name in ("Simulator", "Lists", "Coding", "Workings"):
        for own in (own for row in cached[name].iter_rows() for own in row):
            assert calculated[name][own.coordinate].value == pytest.approx(own.value, abs=1e-9)


@pytest.fixture(autouse=True)
def _few_buyers(monkeypatch):
    """Each is a row of formulas, and more of them would only take longer."""
    monkeypatch.setattr(sampling, "_BUYERS", 90)


@pytest.mark.parametrize(
    ("kind", "rule", "pairs"),
    [
        ("levels", "preference", ()),
        ("falling", "buyers", ((PRICE, "Catalogue"), ("Advertising", "Catalogue"))),
        ("linear", "buyers", ((PRICE, "Screens at once"),)),
    ],
)
@pytest.mark.slow
def test_the_simulator_gives_the_markets_shares(study, recalculate, kind, rule, pairs):
    price, *others = study.attributes
    if kind == "falling":
        price = replace(price, levels=price.levels[::-1], values=price.values[::-1])
    study = replace(study, attributes=(replace(price, linear=kind == "linear"), *others))
    first, second, third = base_case(study).products
    base = Scenario("Today", (first, second.with_levels({PRICE: 8.5}), third), none=True)
    plan = Plan((base,), rule, exponent=0.8)
    report = report_of(study.with_orders({PRICE: -1}), plan, AdaptiveSVM(interactions=pairs))
    file, top = workbook(report), max(study.attributes[0].values)
    twins = (first.with_levels({PRICE: 11.25}), Product("Twin", {**first.levels, PRICE: 11.25}))
    other = Scenario("Other", (*twins, third.with_levels({PRICE: top}), second), none=False)
    edits = inputs(report, other) | {
        (rows.LEVELS, 2): "11.25",  # a cell in text format keeps what is typed as text
        (rows.EXPONENT, 1): 2.5,
        (rows.WEIGHTED, 1): "No",
        (rows.GROUP, 1): "Region: North",
    }
    same, changed, fewer = recalculate(file, {}, edits, {(rows.SWITCHES, 1): "No"})
    assert_shares(opened(file), report, base, plan)
    assert_cached_as_calculated(opened(file), same)
    north = groups(study, "Region")["North"]
    assert_shares(changed, report, other, replace(plan, exponent=2.5, weighted=False), north)
    assert cell(changed, rows.BASE).value == north.sum()
    assert_shares(fewer, report, replace(base, products=base.products[1:]), plan)


@pytest.mark.slow
def test_the_simulator_refuses_bad_inputs(study, recalculate):
    bad = [
        ({(rows.LEVELS, 1): 99}, "tested range"),
        ({(rows.LEVELS, 1): "1"}, "tested range"),
        ({(rows.LEVELS, 1): None}, "tested range"),
        ({(rows.LEVELS + 1, 2): "*"}, "tested level"),
        ({(rows.EXPONENT, 1): "high"}, "exponent"),
        ({(rows.GROUP, 1): "Region: north"}, "from the list"),
        ({(rows.SWITCHES, slot): "No" for slot in (1, 2, 3)}, "at least one"),
    ]
    unused = {(rows.LEVELS, 5): 99}
    *books, fine = recalculate(workbook(report_of(study)), *(edits for edits, _ in bad), unused)
    for book, (_, message) in zip(books, bad, strict=True):
        assert message in cell(book, rows.STATUS).value
        assert {cell(book, rows.PREFERENCE, slot).value for slot in range(1, 8)} == {"–"}
    assert cell(books[0], rows.CHECKS).value == f"Not tested: {PRICE}"
    assert cell(fine, rows.STATUS).value == "OK"


@pytest.fixture
def odd():
    """A simulated study without None or weights, whose labels look like anything but text."""
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(30), range(10), range(3)])
    table = index.to_frame(index=False, name=["respondent", "task", "alternative"]) + 1
    codes = random.integers(len(ODD), size=len(table))
    scores = (codes / 2 + random.gumbel(size=len(table))).reshape(-1, 3)
    table["chosen"] = (scores == scores.max(axis=1, keepdims=True)).ravel().astype(int)
    table["brand"] = [f"Brand {chr(65 + code)}" for code in codes]
    table["size"] = random.choice(["small", "large"], len(table))
    study = read_study(table)
    brand, size = study.attributes
    return replace(
        study,
        attributes=(replace(brand, name="=2+2", levels=ODD), replace(size, name="<script>")),
        respondents=pd.Index([f"={name}" for name in study.respondents]),
        segments=pd.DataFrame({"<i>": pd.Categorical(["a*", "ab", "AB"] * 10)}, study.respondents),
    )


def offering(labels):
    products = (Product(label, {"=2+2": label, "<script>": "small"}) for label in labels)
    return Scenario("<b>", tuple(products))


@pytest.mark.slow
def test_odd_labels_are_looked_up_exactly(odd, recalculate):
    plan = Plan((offering(ODD[:4]),))
    report, other = report_of(odd, plan), offering(ODD[4:])
    file = workbook(report)
    same, changed = recalculate(file, {}, inputs(report, other) | {(rows.GROUP, 1): "<i>: a*"})
    assert_cached_as_calculated(opened(file), same)
    assert_shares(same, report, plan.scenarios[0], plan)
    assert_shares(changed, report, other, plan, groups(odd, "<i>")["a*"])


def test_odd_labels_stay_text(odd):
    made = files(report_of(odd, Plan((offering(ODD),))))
    book = opened(made["report.xlsx"], values=False)
    for name in ("Simulator", "Scenarios", "Partworths", "Segments", "Lists"):
        cells = [own for row in book[name].iter_rows() for own in row]
        assert set(ODD) <= {own.value for own in cells if own.data_type == "s"}
    assert book["Raw utilities"]["A2"].data_type == "s"
    page = made["report.html"].decode()
    assert not re.search("<(b|i|r|script)>", page)
    assert all(label in unescape(page) for label in ODD)


def test_the_sheets_hold_the_results(study):
    report = report_of(study)
    sheets = pd.read_excel(
        io.BytesIO(workbook(report)), sheet_name=None, index_col=0, engine="openpyxl"
    )
    utilities = report.estimate.utilities
    np.testing.assert_allclose(sheets["Raw utilities"], utilities.values, atol=1e-12)
    np.testing.assert_allclose(sheets["Zero-centred utilities"], utilities.zero_centred().values)
    assert sheets["Importances"].iloc[1:, 0].sum() == pytest.approx(100)
    holdout = report.assessment.holdout.hit_rate().value
    assert sheets["Validation"].loc["Holdout"].iloc[0] == pytest.approx(100 * holdout)
    assert any(f"predicted {holdout:.1%}" in str(text) for text in sheets["Method"].index)


def test_the_page_is_self_contained_and_its_charts_download(study):
    report = replace(report_of(study), study=study.with_clusters({"1": "Loyal"}), excluded=7)
    page = web_page(report).decode()
    links = re.findall(r'(?:href|src)="([^#][^"]*)"', page)
    assert len(links) == page.count("<svg") == 4
    charts = [base64.b64decode(link.removeprefix("data:image/svg+xml;base64,")) for link in links]
    drawn = [text for chart in charts for text in ElementTree.fromstring(chart).itertext()]
    for share in Market(report.estimate).shares(base_case(study)):
        assert f"{share:.1%}" in drawn
    assert f"North (n = {groups(study, 'Region')['North'].sum()})" in page
    assert "Loyal (n = 1)" in page
    assert "excluded before the analysis: 7" in page


def test_a_kernel_model_says_why_it_has_no_simulator(study):
    book = opened(workbook(report_of(study, model=KernelSVM())))
    assert "kernel model" in texts(book["Simulator"])[1]
    assert "Workings" not in book
    assert "Preference share (%)" in texts(book["Scenarios"])


def test_a_large_study_keeps_its_summaries(study, monkeypatch):
    monkeypatch.setattr(sys.modules[workbook.__module__], "MOST_RESPONDENTS", 10)
    book = opened(workbook(report_of(study)))
    assert "the limits are 10 " in texts(book["Simulator"])[1]
    assert "Raw utilities" not in book
    assert PRICE in texts(book["Importances"])


def test_a_stale_scenario_is_named_and_stops_nothing(study):
    stale = Scenario("Old", (Product("Gone", {"Colour": "red"}),))
    made = files(report_of(study, Plan((stale,)), PooledLogit()))
    assert "“Gone” cannot be simulated" in made["report.html"].decode()
    assert "products are examples" in " ".join(texts(opened(made["report.xlsx"])["Simulator"]))


def test_example_products_are_called_so_until_they_are_edited(study):
    first, *others = (base := base_case(study)).products
    edited = Scenario("Ours", (first.with_levels({PRICE: 11.5}), *others))
    made = files(report_of(study, Plan((base, edited)), PooledLogit()))
    assert made["report.html"].decode().count("products are examples") == 1
    for sheet in ("Simulator", "Scenarios"):
        assert " ".join(texts(opened(made["report.xlsx"])[sheet])).count("are examples") == 1


def test_a_model_without_signal_is_reported_as_such(study):
    report = report_of(study)
    made = files(replace(report, estimate=replace(report.estimate, scale=0.0)))
    assert "no better than chance" in made["report.html"].decode()
    assert "no better than chance" in " ".join(texts(opened(made["report.xlsx"])["Method"]))


def test_the_wheel_ships_the_templates(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        for name in ("report.html", "bars.svg"):
            assert f"conjoint_core/report/templates/{name}" in wheel.namelist()


def test_a_kernel_has_shares_under_an_order(study):
    outcome = report_of(study.with_orders({PRICE: -1}), model=KernelSVM()).outcomes[0]
    assert (outcome.problem, outcome.shares.sum()) == ("", pytest.approx(1))
