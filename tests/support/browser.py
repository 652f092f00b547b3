"""Starting the dashboard on loopback and driving it in Chromium, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
FINDING_THE_FILE = 4_000  # milliseconds that an analyst takes, which no timing counts
COMMAND = Path(sys.executable).with_name("conjoint-lab")


class Address(str):
    """Where a dashboard answers, and the id of its process."""

    process: int


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


@contextmanager
def dashboard(
    folder: Path, command: Path = COMMAND, port: int | None = None, **variables: str
) -> Iterator[Address]:
    """Run `conjoint-lab` in a folder, which also takes its kept work. It ends by being killed."""
    port = port or free_port()
    environment = os.environ | {"CONJOINT_LAB_KEEP_DIR": str(folder / "kept")} | variables
    with (folder / "server.log").open("a") as log:
        arguments = [str(command), "--port", str(port), "--no-browser"]
        server = subprocess.Popen(arguments, cwd=folder, stdout=log, stderr=log, env=environment)
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                        break
                time.sleep(0.1)
            address = Address(f"http://127.0.0.1:{port}")
            address.process = server.pid
            yield address
        finally:
            server.kill()
            server.wait()


@contextmanager
def chromium() -> Iterator[Page]:
    """A tab at laptop size, in the Chromium on PATH or else Playwright's own."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        yield context.new_page()


def open_empty(page: Page, server: str) -> None:
    """Open the dashboard as another browser would, to which no kept work comes back."""
    page.add_init_script("if (!window.name) { localStorage.clear(); window.name = 'opened'; }")
    page.goto(server)


def upload(page: Page, path: Path) -> None:
    page.locator("input[type=file]").set_input_files(path)


def click_page(page: Page, name: str) -> None:
    page.get_by_test_id("stTopNavLink").filter(has_text=name).last.click()


def click_view(page: Page, name: str) -> None:
    page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()


def pick(page: Page, menu: str, option: str) -> None:
    page.get_by_role("combobox", name=menu).click()
    page.get_by_role("option", name=option).first.click()


def go_to(page: Page, name: str) -> None:
    click_page(page, name)
    page.get_by_role("heading", name=name, exact=True).wait_for()
    page.locator("[data-test-script-state=notRunning]").wait_for()


def unfold(page: Page, expander: str) -> None:
    page.get_by_text(expander).click()
    page.wait_for_timeout(1000)  # a menu that is opened while it unfolds closes again


def send(page, table, name="survey.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("input[type=file]").set_input_files(file)


def load(page, server, table):
    """Upload a table in the browser, and wait for its tuning."""
    page.goto(server)
    send(page, table)
    expect(page.get_by_text("Tuned and ready")).to_be_visible()


def start_the_full_grid(page):
    go_to(page, "Fit")
    unfold(page, "Tune in another way")
    pick(page, "Search", "The paper's full grid")
    page.get_by_role("button", name="Tune", exact=True).click()
