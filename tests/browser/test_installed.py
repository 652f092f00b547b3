"""The product as users get it: installed outside the checkout, and driven in real Chromium."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from conjoint_core import LinearSVM, Market, estimate, read_study, tune
from conjoint_core.market.plan import base_case
from conjoint_core.resources import ROOT
from conjoint_core.samples import SAMPLES
from tests.support.browser import dashboard, go_to, load, pick, start_the_full_grid, upload


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree as a git repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "conjoint-lab"
    junk = shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache", "dist")
    shutil.copytree(ROOT, folder, ignore=junk)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", *identity, "commit", "--no-gpg-sign", "-m", "test", cwd=folder)
    return folder


def install(target, folder):
    """Install into a new environment that borrows this one's dependencies; give its command."""
    venv.create(folder / "env")
    paths = sysconfig.get_paths(
        "venv", vars=dict.fromkeys(["base", "platbase"], str(folder / "env"))
    )
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = Path(paths["scripts"], Path(sys.executable).name)
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *options, target, cwd=folder)
    root = run(python, "-c", "from conjoint_core.resources import ROOT; print(ROOT)", cwd=folder)
    assert root.startswith(str(folder.resolve()))
    return python.with_name("conjoint-lab")


@pytest.fixture(scope="module")
def server(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source)
    with dashboard(folder, install(next(folder.glob("*.whl")), folder)) as address:
        yield address
    assert "Traceback" not in (folder / "server.log").read_text()


def test_a_link_opens_its_page_on_a_cold_server(server, page):
    page.goto(f"{server}/partworths")
    expect(page.get_by_text("There is no study yet")).to_be_visible()
    page.get_by_role("link", name="load the survey").click()
    expect(page.get_by_text("Start with your")).to_be_visible()


def test_upload_tune_partworths_download(server, page, table):
    odd = {"Films": "<b>*x*</b>", "No adverts": ":red[$5] www.example.com :smile: a->b $6"}
    table = table.replace(odd).rename(columns={"Catalogue": "=1+1"})
    load(page, server, table)
    shown = page.get_by_test_id("stTable").first.inner_text().replace("\u2060", "")
    assert all(label in shown for label in odd.values())
    expect(page.get_by_test_id("stTable").get_by_role("link")).to_have_count(0)

    start_the_full_grid(page)
    expect(page.get_by_text(re.compile(r"of the 4[56]\d settings tried"))).to_be_visible()

    go_to(page, "Partworths")
    expect(page.locator(".ytick").get_by_text("<b>*x*</b>")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download individual utilities").click()
    found = pd.read_csv(download.value.path(), index_col="respondent")
    study = read_study(table)
    expected = estimate(study, tune(study, search="paper").best).utilities
    np.testing.assert_allclose(found, expected.zero_centred().values, atol=1e-6)
    assert "'=1+1: <b>*x*</b>" in found

    other = page.context.new_page()
    other.goto(f"{server}/hit_rates")
    expect(other.get_by_text("There is no study yet")).to_be_visible()


def test_an_edited_price_reaches_the_report_and_a_reopened_project(server, page, table, tmp_path):
    def downloaded(button):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).first.click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    study = read_study(table)
    first, *others = (base := base_case(study)).products
    edited = replace(base, products=(first.with_levels({"Monthly price": 11.5}), *others))
    share = Market(estimate(study, tune(study).best)).shares(edited).iloc[0]
    bar = page.locator(".st-key-shares .bartext").first

    load(page, server, table)
    go_to(page, "Simulator")
    expect(bar).to_be_visible()
    page.get_by_test_id("stDataFrame").first.click(position={"x": 280, "y": 52})
    page.keyboard.press("Enter", delay=200)
    page.locator(".gdg-input").fill("11.5")
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")
    expect(bar).to_have_text(f"{share:.1%}")
    page.get_by_role("button", name="Copy").click()
    expect(bar).to_have_text(f"{share:.1%} (+0.0 points)")
    page.get_by_text("More settings").click()
    expect(page.get_by_role("spinbutton", name="Exponent")).to_have_value("1.00")

    go_to(page, "Export")
    assert f"{share:.1%}" in downloaded("Download report.html").read_text(encoding="utf-8")
    expect(page.locator(".st-key-toolbar")).to_contain_text("Unsaved work")
    project = downloaded("Save project")
    expect(page.locator(".st-key-toolbar")).to_contain_text("Saved")
    page = page.context.new_page()
    page.goto(server)
    upload(page, project)
    expect(page.get_by_text("Tuned and ready")).to_be_visible()
    go_to(page, "Simulator")
    expect(page.locator(".st-key-shares .bartext").first).to_have_text(f"{share:.1%}")


def test_installed_from_a_git_url_it_runs_with_its_samples(source, page, tmp_path):
    command = install(f"git+{source.as_uri()}", tmp_path)
    checked = json.loads(run(command, "check", SAMPLES[1].path, "--json", cwd=tmp_path))
    assert checked["respondents"] == 125
    with dashboard(tmp_path, command) as address:
        page.goto(address)
        pick(page, "Or try a sample", SAMPLES[1].title)
        expect(page.get_by_text("2,500", exact=True)).to_be_visible()
        assert f"URL: {address}" in (tmp_path / "server.log").read_text()


def test_it_fits_where_no_folder_can_be_written(tmp_path):
    """Files stand where numba would make its folders, which stops even an administrator."""
    package = tmp_path / "conjoint_core"
    shutil.copytree(ROOT / package.name, package, ignore=shutil.ignore_patterns("__pycache__"))
    for start in package.rglob("__init__.py"):
        start.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(home))
    script = (
        "import conjoint_core as c, sys;"
        "print(c.__file__, c.LinearSVM().fit(c.read_study(sys.argv[1])).objective, sep='|')"
    )
    said = run(sys.executable, "-c", script, SAMPLES[1].path, cwd=tmp_path, env=os.environ | places)
    origin, objective = said.split("|")
    assert Path(origin).parent.samefile(package)
    assert float(objective) == pytest.approx(LinearSVM().fit(read_study(SAMPLES[1].path)).objective)
