"""Work outlasts a reload, an outage and a killed server, and stays with its browser and its tab."""

import re
import socket
import threading
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

from conjoint_core.project import open_project
from conjoint_core.rating_simulation import snack_ratings
from tests.support.browser import (
    click_page,
    click_view,
    dashboard,
    free_port,
    go_to,
    load,
    send,
    unfold,
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with dashboard(folder, STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="1") as address:
        yield address
    assert "Traceback" not in (folder / "server.log").read_text()


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def at_rest(page):
    page.wait_for_timeout(300)
    page.locator("[data-test-script-state=notRunning]").wait_for()


def set_theta(page, key="Home"):
    go_to(page, "Fit")
    page.get_by_role("slider", name="θ").press(key)
    expect(shows_theta(page, {"Home": 0, "End": 2048}[key])).to_be_visible()


def shows_theta(page, value):
    return page.get_by_text(re.compile(rf"θ = {value}, [a-z ]+ \(θ set by hand\)"))


def downloaded_project(page):
    with page.expect_download() as download:
        press(page, "Save project")
    return open_project(download.value.path())


def test_a_reload_keeps_the_work_and_its_history_without_asking(server, page, table):
    load(page, server, table)
    set_theta(page)
    page.on("dialog", lambda dialog: pytest.fail(dialog.type))
    page.reload()
    expect(shows_theta(page, 0)).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_text("(tuned)")).to_be_visible()


@pytest.mark.parametrize("width", [1366, 900])
def test_undo_stays_under_the_pointer_and_uncovered(server, page, table, width):
    load(page, server, table)
    set_theta(page)
    page.set_viewport_size({"width": width, "height": 768})
    at_rest(page)
    undo = page.get_by_role("button", name="Undo").first
    place = undo.bounding_box()
    for _ in range(2):  # the slider's move, and opening the file
        undo.click()
        at_rest(page)
        assert undo.bounding_box() == place
        message = page.get_by_text("Undone:").last.bounding_box()
        assert message["y"] > place["y"] + place["height"]
    expect(page.get_by_text("There is no study yet")).to_be_visible()


def test_a_killed_server_gives_back_choices_and_ratings(page, table, tmp_path):
    port = free_port()
    with dashboard(tmp_path, port=port) as address:
        load(page, address, table)
        go_to(page, "Regularization path")
        page.get_by_text("Ratings", exact=True).click()
        send(page, snack_ratings(respondents=4).table, "snacks.csv")
        expect(page.get_by_text("60 ratings by 4 people")).to_be_visible()
        set_theta(page)
        page.wait_for_timeout(2000)
    with dashboard(tmp_path, port=port):
        expect(page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-connection-state", "CONNECTED"
        )
        go_to(page, "Regularization path")
        page.get_by_text("Ratings", exact=True).click()
        expect(page.get_by_text("60 ratings by 4 people")).to_be_visible()
        page.close()
        page = page.context.new_page()
        page.goto(f"{address}/fit")
        expect(shows_theta(page, 0)).to_be_visible()
        expect(page.get_by_text("Unsaved work")).to_be_visible()
    assert "Traceback" not in (tmp_path / "server.log").read_text()


@contextmanager
def proxy(port, target):
    """Passes a local port on to the dashboard's, and cuts every connection as it ends."""
    listener, connections = socket.create_server(("127.0.0.1", port)), []

    def pump(source, sink):
        with suppress(OSError):
            while chunk := source.recv(65_536):
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with suppress(OSError):
            while True:
                pair = listener.accept()[0], socket.create_connection(("127.0.0.1", target))
                connections.extend(pair)
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    yield f"http://127.0.0.1:{port}"
    for each in (listener, *connections):
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()


def test_an_outage_that_outlasts_the_session_loses_nothing(server, page, table):
    port, target = free_port(), int(server.rpartition(":")[2])
    app = page.get_by_test_id("stApp")
    with proxy(port, target) as address:
        load(page, address, table)
        set_theta(page)
    expect(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
    page.wait_for_timeout(4000)  # the server forgets a session after one second here
    with proxy(port, target):
        other = page.context.new_page()  # which must not take the work of a tab that is only away
        other.goto(address)
        expect(other.get_by_text("Start with your")).to_be_visible()
        expect(app).to_have_attribute("data-test-connection-state", "CONNECTED")
        at_rest(page)
        go_to(page, "Partworths")
        expect(shows_theta(page, 0)).to_be_visible()


def test_tabs_keep_apart_and_another_browser_sees_nothing(server, page, table):
    load(page, server, table)
    set_theta(page)
    second = page.context.new_page()
    second.goto(server)
    expect(second.get_by_text("Start with your")).to_be_visible()
    press(second, "Kept work")
    press(second, "Open a copy")
    expect(second.get_by_role("heading", name="survey.csv")).to_be_visible()
    set_theta(second, "End")
    for tab, value in ((page, 0), (second, 2048)):
        tab.reload()
        expect(shows_theta(tab, value)).to_be_visible()
    stranger = page.context.browser.new_page()
    stranger.goto(server)
    press(stranger, "Kept work")
    expect(stranger.get_by_text("Nothing is kept")).to_be_visible()


def test_erasing_leaves_nothing(page, table, tmp_path):
    with dashboard(tmp_path) as address:
        load(page, address, table)
        press(page, "Kept work")
        expect(page.get_by_text("expires in 14 days")).to_be_visible()
        assert list((tmp_path / "kept").rglob("*.npy"))
        press(page, "Erase")
        press(page, "Erase for good")
        expect(page.get_by_text("Start with your")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Start with your")).to_be_visible()
        assert not [path for path in (tmp_path / "kept").rglob("*") if path.is_file()]


@pytest.mark.parametrize("way", ["turned off", "failing"])
def test_without_keeping_the_browser_asks_before_leaving(page, table, tmp_path, way):
    if way == "failing":
        (tmp_path / "kept").touch()
    with dashboard(tmp_path, CONJOINT_LAB_KEEP_DAYS="14" if way == "failing" else "0") as address:
        load(page, address, table)
        set_theta(page)
        expect(page.get_by_text("Your work is not being kept")).to_have_count(int(way == "failing"))
        with page.expect_event("dialog") as asked:
            page.evaluate("setTimeout(() => location.reload())")
        asked.value.dismiss()
        assert not (tmp_path / "kept").is_dir()


@pytest.mark.parametrize("way", ["Back to the loaded study", "Keep working on this one"])
def test_a_page_that_ended_early_changes_no_role(server, page, table, way):
    load(page, server, table)
    set_theta(page)
    go_to(page, "Data")
    unfold(page, "Change a column's role")
    send(page, table[: 0 if "Back" in way else 480], "other.csv")
    press(page, way)
    expect(page.get_by_role("heading", name="survey.csv")).to_be_visible()
    at_rest(page)
    if not page.get_by_role("combobox", name="Region").is_visible():
        unfold(page, "Change a column's role")
    unfold(page, "Rename or reorder levels")
    at_rest(page)
    expect(page.get_by_role("combobox", name="Region")).to_have_value("Segment")
    found = downloaded_project(page)
    assert (found.study.n_respondents, len(found.study.attributes), found.model.theta) == (24, 5, 0)


def type_a_price(page, price):
    at_rest(page)
    products = page.get_by_test_id("stDataFrame").first
    products.hover(position={"x": 270, "y": 52})
    page.wait_for_timeout(300)  # a table takes no click until it has seen the pointer arrive
    products.click(position={"x": 280, "y": 52})
    page.wait_for_timeout(700)
    if not page.locator(".gdg-input").count():  # a click opens a cell that was selected already
        page.keyboard.press("Enter")
    page.locator(".gdg-input").fill(str(price))
    page.wait_for_timeout(100)


def test_a_click_elsewhere_enters_what_was_typed(server, page, table):
    def prices(project):
        return [each.products[0].levels["Monthly price"] for each in project.plan.scenarios]

    load(page, server, table)
    go_to(page, "Simulator")
    type_a_price(page, 10.5)
    assert prices(downloaded_project(page)) == [10.5]
    type_a_price(page, 11.5)
    press(page, "Copy")
    expect(page.get_by_role("textbox", name="Its name")).to_have_value("New scenario")
    type_a_price(page, 12.5)
    click_view(page, "Price")
    page.get_by_role("spinbutton", name="Cost of every unit").fill("3")
    click_page(page, "Export")
    expect(page.get_by_text("Method note")).to_be_visible()
    go_to(page, "Simulator")
    assert prices(downloaded_project(page)) == [11.5, 12.5]
    type_a_price(page, 13.5)
    click_page(page, "Export")
    expect(page.get_by_text("Method note")).to_be_visible()
    found = downloaded_project(page)
    assert (prices(found), found.plan.fixed_cost) == ([11.5, 13.5], 3)
    go_to(page, "Simulator")
    press(page, "Undo")
    at_rest(page)
    expect(page.get_by_test_id("stDataFrame").first).to_contain_text("12.5")
