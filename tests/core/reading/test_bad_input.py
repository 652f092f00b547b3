"""Every fault gets a message with its cause and place."""

import pytest

from conjoint_core import InputError, QuestionError, read_study
from conjoint_core.reading.files import Upload
from tests.support.studies import SMALL, assert_same_choices, from_text

FAULTS = {
    "is empty": "\n \n",
    "header but no rows": SMALL.splitlines()[0],
    "No table was found": "Dear team\nthe data follows\n",
    "No column .* which alternative was chosen": SMALL.replace("chosen", "x"),
    "No column .* describes the alternatives": "id,task,alt,chosen\n1,1,1,1\n1,1,2,0\n",
    "a model's utilities": "ID,RLH,A_1,A_2\n1,0.5,1.2,-1.2\n",
    "two columns named “brand”": SMALL.replace("price", "brand"),
    "“task” is empty in row 4 of survey.csv": SMALL.replace("007,2,1", "007,,1"),
    "Row 3 of survey.csv has more cells": SMALL.replace('NA,"$1,299"', "NA,$1,299"),
    "quotation mark in row 8 of survey.csv": SMALL.replace("NA,$49.50", 'NA,"$49.50'),
    "task of its own": "id,task,chosen,brand\n1,1,1,a\n1,2,0,b\n1,3,0,a\n1,4,1,b\n",
    r"task 2 of respondent 007 \(row 4 .* more than one": SMALL.replace("2,3,0", "2,3,1"),
    r"row 5 .* listed twice": SMALL.replace("007,2,3", "007,2,2"),
    r"row 9 .* only one alternative": SMALL + "8,1,1,1,Zed,$999\n",
    r"row 6 .* “price” is empty": SMALL.replace("NA,$999", "NA,"),
    "No task .* is left with an answer": "id,task,chosen,a\n1,1,0,x\n1,1,0,y\n",
}


@pytest.mark.parametrize("message", FAULTS)
def test_faulty_text(message):
    with pytest.raises(InputError, match=message):
        from_text(FAULTS[message])


@pytest.mark.parametrize(
    ("column", "cell", "roles", "message"),
    [
        ("chosen", "maybe", {}, "row 6 .* neither yes, no .* “maybe”"),
        ("chosen", 2, {}, "row 6 .* neither yes, no .* “2”"),
        ("Monthly price", "cheap", {"Monthly price": "linear"}, "row 6 .* has “cheap”"),
        ("Region", "Moon", {"Region": "segment"}, "changes to “Moon” in row 6"),
        ("weight", 2.5, {}, "changes to “2.5” in row 6"),
        ("none", "perhaps", {"none": "none"}, "row 6 .* has “perhaps”"),
        ("Region", "North", {"Regoin": "segment"}, "no column “Regoin”"),
        ("Region", "North", {"Region": "group"}, "“group” is no role"),
        ("Region", "North", {"task": "task", "Region": "task"}, "both have the role"),
    ],
)
def test_faulty_cell(table, column, cell, roles, message):
    table.loc[5, column] = cell
    with pytest.raises(InputError, match=message):
        read_study(table, roles=roles)


@pytest.mark.parametrize("role", ["weight", "linear"])
@pytest.mark.parametrize("factor", [1e300, 1e-300])
def test_numbers_that_would_overflow_or_vanish(table, role, factor):
    with pytest.raises(InputError, match="too extreme"):
        read_study(table.assign(weight=table.weight * factor), roles={"weight": role})


def test_negative_weight(table):
    table.loc[table.respondent == 2, "weight"] = -1
    with pytest.raises(InputError, match="row 49 of the DataFrame"):
        read_study(table)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"PK\x03\x04 cut off", "cannot be opened as a workbook"), (bytes(range(256)), "neither")],
)
def test_not_a_table(content, message):
    with pytest.raises(InputError, match=message):
        read_study(Upload("survey.xlsx", content))


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv cannot be opened"):
        read_study(tmp_path / "absent.csv")


def test_bad_tasks_can_be_left_out():
    study = from_text(SMALL.replace("2,3,0", "2,3,1"), bad_tasks="skip")
    assert study.n_tasks == 2
    assert "more than one alternative is chosen: 1" in study.notes[0]


def test_an_ambiguous_number_is_a_question():
    text = "id;task;chosen;price\n1;1;1;999\n1;1;0;1.299\n"
    with pytest.raises(QuestionError, match=r"“1\.299” in column “price”, row 3"):
        from_text(text)
    assert from_text(text, decimal=",").attributes[0].values == (999, 1299)
    assert from_text(text, decimal=".").attributes[0].values == (1.299, 999)


def test_many_unanswered_tasks_are_a_question(table, study):
    products = table[table.none == 0].drop(columns="none")
    with pytest.raises(QuestionError, match="record None that way"):
        read_study(products)
    assert_same_choices(read_study(products, unanswered="none"), study)
    skipped = read_study(products, unanswered="skip")
    assert skipped.n_tasks == study.n_tasks - study.summary()["none"]


def test_answers_that_would_be_misread_are_refused(table):
    products = table[table.none == 0]
    with pytest.raises(InputError, match="runs from 0 to 2"):
        read_study(products.assign(chosen=products.task % 3))
