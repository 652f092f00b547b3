"""Work that is kept on the disk."""

import os
import stat
import sys
import time
from unittest import mock

import pytest

from conjoint_core import AdaptiveSVM, InputError
from conjoint_core.project import kept
from conjoint_core.project.kept import Slot
from conjoint_core.project.reading import RatingReading
from conjoint_core.rating_simulation import snack_ratings
from conjoint_core.reading.options import Options
from pages.session.keeper import Keeper
from tests.support.projects import amended, assert_same_work, excluding, started, tuned

BROWSER, OTHER, TAB = "a" * 32, "b" * 32, "c" * 32


@pytest.fixture
def slot():
    return Slot.of(BROWSER, TAB)


def stamps(slot):
    return {path.name: path.stat().st_ino for path in slot.folder.iterdir()}


def test_choices_and_ratings_come_back_without_a_fit(slot, table):
    ratings = started(snack_ratings(respondents=4).table, RatingReading).ratings
    project = tuned(excluding(started(table), "speeder", ["2"])).with_reading(ratings)
    with mock.patch.object(AdaptiveSVM, "fit", side_effect=AssertionError):
        slot.write(project, unsaved=True)
        found, unsaved = slot.read()
    assert_same_work(found, project)
    assert (found.setups, unsaved) == (project.setups, True)


def test_a_decision_rewrites_no_data_and_a_new_name_no_other_column(slot, table):
    slot.write(project := started(table), unsaved=False)
    before = stamps(slot)
    slot.write(excluding(project.with_hand_set({"C": 2.0}), "speeder", ["2"]), unsaved=True)
    assert dict(stamps(slot).items() - before.items()).keys() == {"work.json"}
    slot.write(amended(project, levels={"Offline viewing": {"No": "Never"}}), unsaved=True)
    assert len(stamps(slot).items() - before.items()) <= 3
    assert len(stamps(slot)) == len(before)


@pytest.mark.skipif(sys.platform == "win32", reason="has no such permissions")
def test_only_this_account_can_read_it(slot, table, keep_folder):
    usual = os.umask(0)
    try:
        slot.write(started(table), unsaved=False)
    finally:
        os.umask(usual)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [keep_folder, *keep_folder.rglob("*")]}
    assert modes == {0o700, 0o600}


def test_a_column_that_loses_its_role_leaves_the_disk(slot, table, keep_folder):
    def on_disk():
        return b"".join(path.read_bytes() for path in slot.folder.iterdir())

    table["email"] = table.respondent.map("p{}@example.org".format)
    slot.write(project := started(table).with_plan(fixed_cost=1.0), unsaved=False)
    assert b"No adverts" in on_disk()
    assert b"example.org" not in on_disk()
    slot.write(amended(project, roles={"Advertising": "ignore"}), unsaved=False)
    assert b"No adverts" not in on_disk()
    assert BROWSER not in str(slot.folder)


def test_no_decision_keeps_a_cell_of_a_column_without_a_role(slot, table):
    table["household"] = (table.respondent // 2).map("h{}@example.org".format)
    table["question"] = table.respondent * 100 + table.task
    table["Region"] = table.Region + "-secret"
    roles = {"household": "respondent", "question": "task", "respondent": "ignore"}
    project = started(table.drop(columns="weight"), roles=roles | {"Region": "ignore"})
    project = project.with_clusters({"h1@example.org": "A"})
    roles |= {"household": "ignore", "respondent": "respondent", "Region": "ignore"}
    slot.write(amended(project, roles=roles), unsaved=True)
    on_disk = b"".join(path.read_bytes() for path in slot.folder.iterdir())
    assert b"example.org" not in on_disk
    assert b"-secret" not in on_disk


def test_nor_does_the_choice_of_people_for_a_path(slot):
    table = snack_ratings(respondents=4).table
    table["email"] = table.respondent.map("p{}@example.org".format)
    roles = {"email": "respondent", "respondent": "ignore"}
    project = started(table, RatingReading, roles=roles)
    project = project.with_path(respondent="p1@example.org")
    roles = {"email": "ignore", "respondent": "respondent"}
    slot.write(project.corrected(Options(roles=roles), rated=True), unsaved=True)
    assert not any(b"example.org" in path.read_bytes() for path in slot.folder.iterdir())


@pytest.mark.parametrize("writes", range(3))
def test_an_interrupted_write_leaves_the_earlier_work(slot, table, writes):
    slot.write(project := started(table), unsaved=False)
    failing = [*[None] * writes, OSError]
    with mock.patch("os.fsync", side_effect=failing), pytest.raises(OSError):  # noqa: PT011
        slot.write(started(table[table.respondent > 3]), unsaved=False)
    assert_same_work(slot.read()[0], project)


def test_another_browser_has_none_of_it(slot, table):
    slot.write(started(table), unsaved=False)
    assert (kept.slots_of(BROWSER), kept.slots_of(OTHER)) == ([slot], [])


@pytest.mark.parametrize(
    ("days", "age", "stays"), [("", 13, True), ("", 15, False), ("0", 0, False)]
)
def test_it_expires_and_nothing_else_is_erased(
    slot, table, keep_folder, monkeypatch, days, age, stays
):
    slot.write(started(table), unsaved=False)
    (foreign := keep_folder / "thesis" / TAB).mkdir(parents=True)
    for folder in (slot.folder, foreign):
        os.utime(folder, (time.time() - age * 86_400,) * 2)
    monkeypatch.setenv(kept.DAYS_VARIABLE, days)
    kept.erase_expired()
    assert (slot.folder.parent.exists(), foreign.exists()) == (stays, True)


def test_a_wrong_number_of_days_is_named(monkeypatch):
    monkeypatch.setenv(kept.DAYS_VARIABLE, "off")
    with pytest.raises(InputError, match="must be a number of days"):
        kept.days_kept()


@pytest.mark.parametrize("pattern", ["work.json", "*.npy"])
def test_damage_gets_a_message(slot, table, pattern):
    slot.write(started(table), unsaved=False)
    path = next(slot.folder.glob(pattern))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot be opened"):
        slot.read()


def test_a_keeper_tells_of_a_failure_and_recovers(slot, table):
    keeper, project = Keeper(slot), started(table)
    with mock.patch("os.fsync", side_effect=OSError(28, "No space left on device")):
        keeper.keep(project, unsaved=True)
        assert (keeper.problem(30), keeper.is_due) == ("No space left on device", True)
    keeper.keep(project, unsaved=True)
    assert (keeper.problem(30), keeper.is_due) == (None, False)
    assert_same_work(slot.read()[0], project)
