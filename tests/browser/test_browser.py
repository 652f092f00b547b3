"""What only a real browser shows: dragging, cancelling, leaving and several tabs at once."""

import re
import sys

import pytest
from playwright.sync_api import expect

from conjoint_core.simulation import paper_study
from tests.support import stress
from tests.support.browser import (
    click_page,
    click_view,
    dashboard,
    go_to,
    load,
    start_the_full_grid,
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with dashboard(folder) as address:
        yield address
    assert "Traceback" not in (folder / "server.log").read_text()


def test_tuning_survives_a_page_switch_and_can_be_cancelled(server, page):
    load(page, server, paper_study(respondents=3000).table)
    start_the_full_grid(page)
    expect(page.get_by_role("progressbar")).to_be_visible()
    click_page(page, "Hit rates")
    expect(page.get_by_role("heading", name="Hit rates")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The one to quote")).to_be_visible()
    go_to(page, "Fit")
    expect(page.get_by_text(re.compile(r"of the \d\d? settings tried"))).to_be_visible()


def test_a_slider_refits_in_mid_drag_and_the_drag_is_one_step(server, page, table):
    load(page, server, table)
    go_to(page, "Fit")
    slider = page.get_by_role("slider", name="θ")
    tuned, box = slider.get_attribute("aria-valuetext"), slider.bounding_box()
    slider.hover()
    page.mouse.down()
    for x, value in ((box["x"] + box["width"], "2048"), (box["x"], "0")):
        page.mouse.move(x, box["y"] + box["height"] / 2, steps=10)
        expect(
            page.get_by_text(re.compile(rf"θ = {value}, [a-z ]+ \(θ set by hand\)"))
        ).to_be_visible()
    page.mouse.up()
    expect(page.get_by_text("Unsaved work")).to_be_visible()
    for button, value in (("Undo", tuned), ("Redo", "0"), ("Use the best settings", tuned)):
        page.get_by_role("button", name=button).first.click()
        expect(slider).to_have_attribute("aria-valuetext", value)


def test_eight_tabs_tune_their_own_studies_at_once(server, page, tmp_path):
    stress.many_tabs(page, server, tmp_path, people=30)  # asserts each tab's utilities and text


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("way", stress.INTERRUPTIONS)
def test_an_interrupted_fit_leaves_no_result_and_no_thread(server, page, tmp_path, way):
    stress.interrupt(page, server, tmp_path, way, people=300)  # asserts page, rest and threads


def test_a_click_on_the_map_adopts_its_cell(server, page, table):
    load(page, server, table)
    go_to(page, "Sensitivity to settings")
    click_view(page, "Map")
    expect(page.get_by_text("click one to use it")).to_be_visible()
    page.locator("[data-test-script-state=notRunning]").wait_for()
    area = page.locator(".st-key-validation_map .nsewdrag")
    corner = {"x": 10, "y": area.bounding_box()["height"] - 5}
    area.click(position=corner, force=True, delay=100)
    expect(
        page.get_by_text(re.compile(r"C = 1/\d{3}, θ = 1/\d{3}, [a-z ]+ \(.*set by hand\)"))
    ).to_be_visible()


def test_the_paths_slider_moves_every_line_and_carries_its_C_to_fit(server, page, table):
    load(page, server, table)
    go_to(page, "Regularization path")
    page.get_by_text("Download the hit rates").wait_for()
    slider = page.get_by_role("slider", name="C:")
    slider.press("Home")
    expect(slider).to_have_attribute("aria-valuetext", re.compile("1/128"))
    page.wait_for_function(
        """() => {
          const plots = [...document.querySelectorAll('.js-plotly-plot')]
          return plots.length === 4 && plots.every(plot => plot.layout?.shapes[0].x0 === 1 / 128)
        }"""
    )
    page.get_by_role("button", name="Use this C").first.click()
    expect(page.get_by_text("C = 1/128, θ")).to_be_visible()
    go_to(page, "Fit")
    expect(page.get_by_role("slider", name="C:")).to_have_attribute("aria-valuetext", "1/128")
