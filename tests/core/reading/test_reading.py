"""The same study, however it was saved."""

import io

import numpy as np
import pandas as pd
import pytest

from conjoint_core import LinearSVM, read_study
from conjoint_core.reading.files import Upload
from conjoint_core.reading.tables import cells
from tests.support.studies import SMALL, assert_same_choices, frame_of, from_text


def test_small_file_by_hand():
    study = from_text(SMALL)
    assert study.summary() == {
        "respondents": 2,
        "tasks": 3,
        "choices": [2, 1, 0],
        "none": 0,
        "attributes": {"brand": ["NA", "None", "Zed"], "price": ["$49.50", "$999", "$1,299"]},
    }
    assert list(study.respondents) == ["007", "7"]
    assert study.attributes[1].values == (49.5, 999, 1299)
    assert study.task_table(0).to_dict("list") == {
        "Option 1": ["None", "$999"],
        "Option 2": ["NA", "$1,299"],
    }
    assert study.notes == ()


def test_roles_are_guessed(study):
    assert [a.name for a in study.attributes if not a.linear] == [
        "Monthly price",
        "Advertising",
        "Catalogue",
        "Screens at once",
        "Offline viewing",
    ]
    assert list(study.segments) == ["Household", "Region"]
    assert set(study.weights) == {0.9, 1.3}
    assert study.is_none.sum() == study.n_tasks == 24 * 12


TEXTS = {
    "semicolons": lambda t: t.to_csv(index=False, sep=";").replace(".", ","),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "windows": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "old mac": lambda t: t.to_csv(index=False, lineterminator="\r"),
    "title": lambda t: "Streaming, wave 1\n\n" + t.to_csv(index=False),
    "sep line": lambda t: "sep=;\n" + t.to_csv(index=False, sep=";"),
    "empty rows": lambda t: t.to_csv(index=False).replace("\n2,", "\n\n,,,\n2,"),
    "trailing separators": lambda t: (
        t.to_csv(index=False).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "repeated header": lambda t: t[:96].to_csv(index=False) + t[96:].to_csv(index=False),
    "row numbers": lambda t: t.to_csv(),
    "padding": lambda t: t.map(lambda cell: f" {cell}\u00a0").to_csv(index=False),
    "capitals": lambda t: t.to_csv(index=False).upper(),
}


@pytest.mark.parametrize("style", TEXTS)
def test_ways_of_saving(table, study, style):
    found = from_text(TEXTS[style](table))
    assert_same_choices(found, study)
    assert found.attributes[0].values == study.attributes[0].values
    np.testing.assert_array_equal(found.weights, study.weights)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encodings(encoding):
    study = from_text(SMALL.replace("Zed", "Citroën €"), encoding)
    assert study.attributes[0].levels[0] == "Citroën €"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("sign", "€£¥")
def test_a_currency_sign_is_no_sign_of_another_encoding(table, encoding, sign):
    study = from_text(table.to_csv(index=False).replace("$", sign), encoding)
    assert (study.attributes[0].levels[0], study.attributes[0].values[0]) == (f"{sign}6.99", 6.99)


def picked(t):
    return (t.alternative * t.chosen).groupby([t.respondent, t.task]).transform("max")


def with_none_as(t, cell):
    t = t.copy()
    t.loc[t.none == 1, "Monthly price":"Offline viewing"] = cell
    return t.drop(columns="none")


FRAMES = {
    "shuffled": lambda t: t.sample(frac=1, random_state=0),
    "text ids": lambda t: t.assign(respondent="R" + t.respondent.astype(str)),
    "tasks across the file": lambda t: t.assign(task=t.task + 100 * t.respondent),
    "no alternative column": lambda t: t.drop(columns="alternative"),
    "lettered alternatives": lambda t: t.assign(alternative=t.alternative.map(" ABCD".__getitem__)),
    "yes and no": lambda t: t.assign(chosen=t.chosen.map({1: "Yes", 0: "no"})),
    "booleans": lambda t: t.assign(chosen=t.chosen == 1),
    "crosses": lambda t: t.assign(chosen=t.chosen.map({1: "x", 0: None})),
    "number repeated": lambda t: t.assign(chosen=picked(t)),
    "number on the first row": lambda t: t.assign(chosen=picked(t) * (t.alternative == 1)),
    "None without a row": lambda t: t.assign(chosen=picked(t))[t.none == 0].drop(columns="none"),
    "None as an empty row": lambda t: with_none_as(t, ""),
    "None as zeros": lambda t: with_none_as(t, 0),
    "None as NA": lambda t: with_none_as(t, "NA"),
    "ids in the index": lambda t: t.set_index(["respondent", "task"]),
    "copies of the answer": lambda t: t.assign(q7=1 - t.chosen, number=picked(t), z=t.chosen),
    "task times": lambda t: t.assign(seconds=(7 * t.task + t.respondent).where(t.alternative == 1)),
    "1 = yes, 2 = no": lambda t: t.assign(chosen=2 - t.chosen),
    "index kept as a column": lambda t: t.set_index("respondent", drop=False),
    "a column of lists": lambda t: t.assign(tags=[[1]] * len(t)),
    "a segment named like an id": lambda t: t.assign(
        task=t.task + 100 * t.respondent, customer=t.Household
    )[["customer", *t.columns]],
    "design ids": lambda t: t.assign(choice_set=(5 * t.task) % 13, profile_id=t.index % 23)[
        ["choice_set", *t.columns, "profile_id"]
    ],
    "tasks in words": lambda t: t.assign(task=t.task.map(lambda n: "z" * (13 - n))),
    "None beside constants": lambda t: with_none_as(t, "").assign(q=t.none, position=t.alternative),
    "None in words": lambda t: with_none_as(t, "").assign(
        Catalogue=t.Catalogue.replace("", "I would not buy any")
    ),
    "None by its name": lambda t: with_none_as(t, 99).assign(
        alternative=t.alternative.replace(4, "Opt-out")
    ),
    "None only when chosen": lambda t: t[(t.none == 0) | (t.chosen == 1)],
    "None flagged on the task": lambda t: t.assign(none=(picked(t) == 4) * 1)[t.none == 0],
    "unknown names": lambda t: t.rename(
        columns={"respondent": "wer", "task": "wann", "alternative": "Konzept", "chosen": "gewählt"}
    ),
}


@pytest.mark.parametrize("style", FRAMES)
def test_ways_of_arranging(table, study, style):
    found = read_study(FRAMES[style](table))
    assert_same_choices(found, study)
    assert found.attributes == study.attributes


def test_workbook_reads_its_longest_sheet_or_the_one_named(table, study):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        frame_of(SMALL).to_excel(writer, sheet_name="Pilot", index=False)
        table.to_excel(writer, sheet_name="Main", index=False, startrow=2, startcol=1)
    upload = Upload("survey.xlsx", buffer.getvalue())
    assert_same_choices(read_study(upload), study)
    assert "“Pilot”) was not used" in read_study(upload).notes[0]
    assert list(read_study(upload, sheet="Pilot").respondents) == ["007", "7"]


def test_files_with_the_same_columns_are_stacked(table, study, tmp_path):
    table[:480].to_csv(tmp_path / "a.csv", index=False)
    table[480:].iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False, sep=";")
    assert_same_choices(read_study([tmp_path / "a.csv", str(tmp_path / "b.csv")]), study)


def test_the_callers_frame_is_untouched(table):
    before = table.copy()
    read_study(table)
    pd.testing.assert_frame_equal(table, before)


def test_mixed_spellings_merge_with_a_note():
    study = from_text(SMALL.replace("7,1,1,1,Zed,$999", "7,1,1,1,ZED,$999.00"))
    assert_same_choices(study, from_text(SMALL))
    assert "“$999.00” into “$999”" in study.notes[1]


def test_many_amounts_are_linear_but_codes_are_levels(table):
    rng = np.random.default_rng(0)
    products = table[table.none == 0].drop(columns="none")
    products = products[products.groupby(["respondent", "task"]).chosen.transform("sum") == 1]
    products = products.assign(
        minutes=rng.uniform(5, 90, len(products)).round(1), model=rng.integers(1, 16, len(products))
    )
    linear = {a.name for a in read_study(products).attributes if a.linear}
    assert linear == {"minutes"}
    corrected = read_study(products, roles={"monthly price": "Linear", "minutes": "ignore"})
    assert {a.name for a in corrected.attributes if a.linear} == {"Monthly price"}


def test_named_alternatives_are_an_attribute():
    study = from_text(
        "id,set,alt,choice,cost\n1,1,car,bus,3\n1,1,bus,bus,2\n1,2,bus,car,3\n1,2,car,car,2\n"
    )
    assert study.summary()["attributes"]["alt"] == ["bus", "car"]
    assert study.chosen.tolist() == [0, 1]


def test_a_blank_beside_filled_cells_is_a_level(table, study):
    found = read_study(table.replace({"Offline viewing": {"No": ""}}))
    assert found.attributes[-1].levels == ("Yes", "(blank)")
    assert LinearSVM().fit(found).objective == pytest.approx(LinearSVM().fit(study).objective)


def test_personal_columns_reach_no_result(table):
    mails = table.respondent.astype(str) + "@example.com"
    study = read_study(table.assign(contact=mails, email=mails))
    assert list(study.segments) == ["Household", "Region"]
    assert sum("could identify people" in note for note in study.notes) == 2


def test_unanswered_tasks_are_counted(table):
    table.loc[(table.respondent == 2) | ((table.respondent == 5) & (table.task == 3)), "chosen"] = 0
    study = read_study(table)
    assert (study.n_respondents, study.n_tasks) == (23, 24 * 12 - 13)
    assert any("nothing was chosen: 13" in note for note in study.notes)
    assert any("no task of theirs remains: 1" in note for note in study.notes)


@pytest.mark.parametrize(
    ("labels", "values"),
    [
        (["1.299,00 €", "999,50 €"], [1299, 999.5]),
        (["$1,299.00", "-$5", "12"], [1299, -5, 12]),
        (["1 299,5", "2,25"], [1299.5, 2.25]),
        (["1'299.50", "1e3", ".5"], [1299.5, 1000, 0.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1 dollar", "2 dollars"], [1, 2]),
        (["BEV75", "3 kg", "4 kg", "500 g"], [np.nan, np.nan, np.nan, np.nan]),
    ],
)
def test_number_spellings(labels, values):
    np.testing.assert_array_equal(cells.amounts(labels, cells.decimal_mark(labels) or "."), values)


@pytest.mark.parametrize(
    "labels",
    [
        ["Low", "Medium", "High"],
        ["Free", "$5", "$10"],
        ["Plan 2", "plan 9", "Plan 10"],
        ["-2", "0.5", "3", "20", "Unlimited"],
    ],
)
def test_natural_order(labels):
    backwards = labels[::-1]
    assert [backwards[i] for i in cells.natural_order(backwards, ".")] == labels


def test_a_mistyped_level_and_an_empty_column_are_pointed_out(table):
    table.loc[9, "Advertising"] = "No adverst"
    notes = " ".join(read_study(table.assign(Comment="")).notes)
    assert "“No adverst” of “Advertising” hardly ever appears. Check row 10" in notes
    assert "“Comment” is not used: it is empty" in notes


def test_attributes_are_not_lost_to_their_name_or_place(table):
    renamed = table.rename(columns={"Catalogue": "Selection", "alternative": "brand"})
    names = [attribute.name for attribute in read_study(renamed).attributes]
    assert names[0] == "brand"
    assert "Selection" in names


def test_alternatives_numbered_from_zero():
    study = from_text("id,task,alt,chosen,a\n1,1,0,1,x\n1,1,1,1,y\n1,2,0,0,y\n1,2,1,0,x\n")
    assert study.chosen.tolist() == [1, 0]


def test_everyone_chose_none(table):
    study = read_study(table.assign(chosen=table.none))
    assert (len(study.attributes), study.summary()["none"]) == (5, study.n_tasks)
