"""A tab takes up kept work and files without losing its own, and stays within memory."""

import threading
from unittest import mock

import pytest

from conjoint_core.project import kept
from conjoint_core.project.kept import Slot
from conjoint_core.project.reading import ChoiceReading
from pages.frame import browser, keeping
from pages.session import history
from pages.session.loader import Loader
from pages.session.tab import Draft, Tab
from tests.support.projects import as_file, excluding, started

BROWSER = "a" * 32


@pytest.fixture
def slot(table):
    slot = Slot.of(BROWSER, "b" * 32)
    slot.write(started(table[table.respondent <= 10]), unsaved=True)
    return slot


@pytest.fixture
def link(monkeypatch):
    """Of a tab whose browser has answered, and names a slot that holds nothing."""
    link = keeping.Link(Tab(), "session")
    monkeypatch.setattr(keeping, "link", lambda: link)
    monkeypatch.setattr(keeping, "is_open", lambda _slot: False)
    monkeypatch.setattr(browser, "is_there", lambda: True)
    monkeypatch.setattr(browser, "mount", mock.Mock())
    monkeypatch.setattr(
        browser, "identity", lambda _tab: browser.Identity(BROWSER, "c" * 32, frozenset())
    )
    yield link
    link.tab.give_up_keeper()


def work_in(link, table):
    keeping.connect()
    link.tab.decide("opening a file", lambda _: started(table))
    return link.tab.project


def test_a_click_while_work_is_opening_waits_for_it(link, slot, monkeypatch):
    read, projects_shown = Slot.read, []

    def run_page():
        keeping.connect()
        projects_shown.append(link.tab.project)

    click = threading.Thread(target=run_page)

    def slow_read(slot):
        click.start()
        click.join(0.5)
        return read(slot)

    monkeypatch.setattr(Slot, "read", slow_read)
    monkeypatch.setattr(
        browser, "identity", lambda _tab: browser.Identity(BROWSER, slot.name, frozenset())
    )
    keeping.connect()
    click.join()
    link.tab.give_up_keeper()
    assert projects_shown == [link.tab.project]
    assert kept.slots_of(BROWSER) == [slot]


def test_work_that_cannot_be_opened_leaves_the_tab_its_slot(link, slot, table):
    project, slot_before = work_in(link, table), link.slot
    next(slot.folder.glob("*.npy")).unlink()
    assert "cannot be opened" in keeping.take(link, slot)
    assert (link.tab.project, link.slot) == (project, slot_before)


def test_opening_other_work_never_drops_work_that_is_not_kept(link, slot, table):
    with mock.patch("os.fsync", side_effect=OSError(28, "No space left on device")):
        project = work_in(link, table)
        assert "Save the project first" in keeping.take(link, slot)
    assert link.tab.project is project


def test_a_file_that_waits_does_not_follow_into_other_work(table):
    tab = Tab(drafts={ChoiceReading: Draft(started(table).choices)})
    tab.carry_on_from(Tab())
    assert not tab.drafts


def test_exclusions_count_against_the_memory_for_undo(table, monkeypatch):
    monkeypatch.setattr(history, "_MOST_ROWS", 3 * len(table))
    tab = Tab()
    tab.start_with(started(table))
    for person in tab.project.study.respondents[:10]:
        tab.decide("excluding", lambda now, person=person: excluding(now, "speeder", [person]))
    assert len(tab.history.past) == 4


@pytest.mark.parametrize("together", [True, False])
def test_a_respondent_file_may_have_the_name_of_the_choices(table, together):
    people = table[["respondent", "Region"]].drop_duplicates()
    files = [as_file(table.drop(columns="Region")), as_file(people)]
    loader = Loader(Tab(), ChoiceReading)
    if together:
        loader.add(files)
    else:
        loader.add(files[:1])
        loader.add(files[1:])
        loader.join()
    assert loader.loaded.files == ("simulated.csv", "simulated (2).csv")
    assert "Region" in loader.tab.project.study.segments
    loader.remove("simulated (2).csv")
    assert loader.latest.files == ("simulated.csv",)
    assert "Region" not in loader.tab.project.study.segments
