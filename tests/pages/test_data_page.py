"""The Data page."""

import numpy as np
import pytest

from conjoint_core import read_study
from conjoint_core.rating_simulation import snack_ratings
from conjoint_core.reading.roles.role import Role
from pages.parts.data import layout_form
from tests.support import exports, surveys
from tests.support.pages import (
    amend,
    checked,
    choose,
    go,
    labelled,
    press,
    project,
    slide,
    tab,
    upload,
)
from tests.support.views import visit_every_view


def test_files_can_arrive_one_by_one_and_guesses_be_corrected(app, table):
    design, answers = exports.sawtooth(table)
    assert "is a design" in upload(app, design, "design.csv").error[0].value
    upload(app, answers.assign(sys_RespStatus=[2, *[5] * 23]), "answers.csv")
    assert project(app).study.attributes[4].levels == ("1", "2")
    press(upload(app, exports.labels(table), "labels.csv"), "Add it to this study")
    assert project(app).study.attributes[4].levels == ("No", "Yes")
    assert project(app).study.n_respondents == 23
    labelled(app.selectbox, "Unfinished people").set_value("keep")
    assert project(checked(app)).study.n_respondents == 24
    assert any("fixed tasks" in text.value for text in go(app, "hit_rates").markdown)
    visit_every_view(app)


def test_a_file_of_segments_keeps_the_names_that_were_typed(loaded, table):
    names = {"No": "Online only", "Yes": "Downloads"}
    amend(loaded, levels={"Offline viewing": names})
    people = table[["respondent"]].drop_duplicates()
    upload(loaded, people.assign(Panel=["A", "B"] * 12), "panels.csv")
    study = project(press(loaded, "Add it to this study")).study
    assert "Panel" in study.segments
    assert study.attributes[4].levels == ("Online only", "Downloads")


def test_a_confounded_design_is_named_beside_the_results(app, table):
    upload(app, table.assign(Twin=table["Offline viewing"]))
    assert "confounded" in app.warning[0].value
    assert "confounded" in go(app, "partworths").warning[0].value


def test_new_data_asks_before_it_clears_unsaved_work(loaded, table):
    slide(loaded, theta=0.0)
    before = project(loaded)
    assert "is not saved" in upload(loaded, table[table.respondent > 14]).warning[0].value
    labelled(loaded.button, "Keep working on this one").click()
    assert project(checked(loaded)) is before
    assert loaded.metric[0].value == "24"
    labelled(upload(loaded, table[table.respondent > 14]).button, "Open the new file").click()
    assert project(checked(loaded)).setups.is_tuned
    assert "10 respondents" in go(loaded, "partworths").caption[0].value


def test_ratings_dropped_on_the_data_page_find_their_page(loaded):
    before = project(loaded)
    upload(loaded, snack_ratings(respondents=4).table, "snacks.csv")
    labelled(loaded.button, "Open it as ratings").click()
    assert checked(loaded).title[0].value == "Regularization path"
    assert project(loaded).ratings.name == "snacks.csv"
    assert (project(loaded).choices, tab(loaded).drafts) == (before.choices, {})


def test_roles_can_be_corrected(loaded):
    labelled(loaded.selectbox, "Monthly price").set_value(Role.LINEAR)
    assert project(checked(loaded)).study.attributes[0].linear
    assert "Segment: Household, Region." in loaded.info[0].value.replace("\\", "")
    assert any("straight line" in caption.value for caption in go(loaded, "partworths").caption)


def test_a_bad_file_loses_nothing_and_can_be_mended(loaded, table):
    before = project(loaded)
    table.loc[:3, "chosen"] = 1
    upload(loaded, table, "faulty.csv")
    assert "more than one alternative is chosen" in loaded.warning[0].value
    assert project(loaded) is before
    assert "needs attention" in go(loaded, "fit").warning[0].value
    go(loaded, "data")
    labelled(loaded.button, "Go on without them").click()
    assert project(checked(loaded)).study.n_tasks == before.study.n_tasks - 1
    upload(loaded, table.drop(columns="chosen"))
    assert "which alternative was chosen" in loaded.error[0].value
    labelled(loaded.button, "Back to the loaded study").click()
    assert not checked(loaded).error


def test_a_file_that_shares_some_ids_is_joined_only_if_asked_and_can_be_removed(loaded, table):
    before = project(loaded)
    people = table[["respondent"]].drop_duplicates().assign(Panel=["A", "B"] * 12)[4:]
    asked = upload(loaded, people, "panels.csv").warning[0].value.replace("\\", "")
    assert all(words in asked for words in ("belong to survey.csv", "Panel", "without a row"))
    assert project(press(loaded, "It belongs to another study")) is before
    assert loaded.error
    press(upload(press(loaded, "Undo"), people, "panels.csv"), "Add it to this study")
    assert "Panel" in project(loaded).study.segments
    loaded.button(key="remove-1").click()
    assert project(checked(loaded)).name == "survey.csv"
    assert "Panel" not in project(loaded).study.segments
    assert "Panel" in project(press(loaded, "Undo")).study.segments


def test_names_outlast_another_encoding(loaded):
    amend(loaded, levels={"Offline viewing": {"No": "Online only", "Yes": "Downloads"}})
    assert project(choose(go(loaded, "data"), "Encoding", "cp1250")).choices.options.encoding
    assert project(loaded).study.attributes[4].levels == ("Online only", "Downloads")


@pytest.mark.parametrize(
    ("places", "order"),
    [
        ([1, 2, 1], [2, 0, 1]),
        ([3, 2, 3], [1, 2, 0]),
        ([2, 1, 3], [1, 0, 2]),
        ([1, 1, 1], [1, 2, 0]),
        ([99, np.nan, -1], [2, 1, 0]),
    ],
)
def test_a_level_goes_to_the_place_that_was_typed(places, order):
    assert layout_form.in_typed_order(places) == order


def test_an_unclear_file_is_read_by_pointing(app):
    table = surveys.long()
    frame = surveys.wide(table)
    upload(app, frame.set_axis([f"V{k}" for k in range(1, 13)], axis=1))
    assert app.dataframe[0].value.shape == (6, 12)
    labelled(app.radio, "What is a row?").set_value("One task")
    assert labelled(checked(app).button, "Read it this way").disabled
    choose(app, "Who answered", "V1").multiselect[0].set_value(["V12"])
    for line, first in enumerate((3, 6, 9), 1):
        checked(app).multiselect[line].set_value([f"V{first + k}" for k in range(3)])
    study = project(press(checked(app), "Read it this way")).study
    assert surveys.essence(study) == surveys.essence(read_study(table))
    assert app.subheader[0].value == "A task, as the respondent saw it"


def test_runs_of_rows_can_be_pointed_at(app):
    table = surveys.long(people=2, tasks=2)
    upload(app, table.drop(columns=["task", "alt"]))
    choose(choose(app, "Which task", "(every so many rows)"), "Rows a task", 3)
    study = project(press(app, "Read it this way")).study
    assert surveys.essence(study) == surveys.essence(read_study(table))


def test_an_option_without_an_effect_can_be_dropped(loaded):
    assert "has no effect" in go(amend(loaded, would_buy="1"), "data").error[0].value
    assert not press(loaded, "Leave it out").error
