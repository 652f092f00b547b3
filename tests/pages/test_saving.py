"""Saving and reopening a project in the dashboard."""

from unittest import mock

import pytest

from conjoint_core import read_study
from pages.frame import saving
from tests.support import pages
from tests.support.damaged_projects import DAMAGE
from tests.support.pages import choose, decide, go, sign, tab
from tests.support.projects import (
    VERSION_1,
    assert_identical,
    excluding,
)


def drop(app, content):
    return pages.drop(app, "project.conjoint", content)


def test_the_app_reopens_tuned_and_shows_unsaved_work(loaded):
    before = tab(loaded).project
    with mock.patch("conjoint_core.project.contents.tune", side_effect=AssertionError):
        after = tab(drop(loaded, saving.file(tab(loaded)))).project
        assert after is not before
        assert after.setups == before.setups
        assert after.results.hit_rates.keys() >= {"validation", "holdout"}
        assert "Saved" in sign(go(loaded, "partworths"))
        assert "Unsaved work" in sign(choose(go(loaded, "data"), "Region", "ignore"))
    assert tab(loaded).project.setups.is_tuned
    assert "Region" not in tab(loaded).project.study.segments


def test_work_is_saved_only_as_far_as_a_file_holds_it(loaded):
    def exclude(name):
        decide(loaded, lambda now: excluding(now, "by-hand", [name]))

    exclude("1")
    with mock.patch.object(saving, "to_bytes", side_effect=MemoryError), pytest.raises(MemoryError):
        saving.file(tab(loaded))
    assert tab(loaded).has_unsaved_work
    with mock.patch.object(saving, "to_bytes", side_effect=lambda _: exclude("2")):
        saving.file(tab(loaded))
    assert tab(loaded).has_unsaved_work
    saving.file(tab(loaded))
    assert tab(loaded).is_saved


@pytest.mark.parametrize("message", ["cut short", "newer Conjoint Lab"])
def test_a_bad_file_replaces_nothing(app, message):
    before = tab(drop(app, VERSION_1.read_bytes())).project
    assert_identical(before.study, read_study(VERSION_1))
    assert message in drop(app, DAMAGE[message]).error[0].value
    assert tab(app).project is before
    assert "Saved" in sign(app)  # on a page that ended early
