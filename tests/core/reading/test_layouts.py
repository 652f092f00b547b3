"""Every layout gives the study that the long table does."""

import io
import itertools

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from conjoint_core import InputError, LinearSVM, QuestionError, assess, read_study
from conjoint_core.reading import layouts
from conjoint_core.reading.files import Upload
from conjoint_core.reading.layouts.layout import of_one_table
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables.column import Column, gather
from conjoint_core.reading.tables.table import Origin
from tests.support import exports
from tests.support.dual_response import DUAL, dual_sawtooth
from tests.support.exports import ATTRIBUTES, LAYOUTS, csv, sawtooth_files, workbook
from tests.support.studies import assert_same_study, from_text

MODEL = LinearSVM(C=1, theta=4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_in_any_order_of_files(table, study, layout):
    for files in itertools.permutations(LAYOUTS[layout](table)):
        assert_same_study(exports.read(files), study)


@pytest.mark.parametrize("layout", ["Sawtooth", "Qualtrics, 3 headers", "design tool", "wide"])
def test_layouts_as_people_save_them(table, study, layout):
    def resaved(upload):
        if not upload.name.endswith(".csv"):
            return upload
        frame = pd.read_csv(io.BytesIO(upload.content), dtype=str, keep_default_na=False)
        text = "Export of 3 May\r\n\r\n" + frame.rename(columns=" {} ".format).to_csv(
            index=False, sep=";", lineterminator="\r\n\r\n"
        )
        return Upload(upload.name, text.upper().encode("utf-16"))

    found = read_study([resaved(upload) for upload in LAYOUTS[layout](table)])
    assert MODEL.fit(found).objective == pytest.approx(MODEL.fit(study).objective, rel=1e-9)


def test_fixed_tasks_only_test(table):
    found = read_study(sawtooth_files(table))
    assert (found.fixed.n_tasks, found.fixed.summary()["choices"]) == (24, [6, 6, 6])
    fixed = assess(found, MODEL).fixed
    odds = np.exp(fixed.scale * fixed.utilities.reshape(24, 4))
    shares = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)
    assert fixed.share_error() == pytest.approx(np.abs(shares - 0.25).mean())
    assert read_study(table.assign(holdout=table.task == 5)).fixed.n_tasks == 24


def test_who_and_what_is_left_out_is_listed(table):
    def edit(answers):
        answers = answers.astype(object).assign(sys_RespStatus=[2, *[5] * 23])
        answers.loc[1, "sys_CBCVersion_TV"] = answers.loc[2, "TV_Random7"] = None
        return answers

    found = read_study(sawtooth_files(table, edit))
    assert found.left_out.to_numpy().tolist() == [
        ["1", "", "they did not finish the survey", "answers.csv", 2],
        ["2", "", "they have no design version", "answers.csv", 3],
        ["3", "7", "nothing was chosen", "answers.csv", 4],
    ]
    assert (found.n_respondents, found.n_tasks) == (22, 22 * 12 - 1)
    assert read_study(sawtooth_files(table, edit), unfinished="keep").n_respondents == 23
    assert "10.0.0" not in repr(found)


def test_several_exercises_or_runs_of_answers_are_a_question(table, study):
    def second(answers):
        other = answers.filter(like="TV").rename(columns=lambda name: name.replace("TV", "Radio"))
        return answers.join(other[::-1].reset_index(drop=True))

    with pytest.raises(QuestionError, match="several exercises"):
        read_study(sawtooth_files(table, second))
    assert_same_study(read_study(sawtooth_files(table, second), answers="tv"), study)
    tool = exports.design_tool(table)
    tool.insert(13, "Q3.13", tool["Q3.1"])
    with pytest.raises(QuestionError) as asked:
        read_study(tool)
    assert_same_study(read_study(tool, answers=next(iter(asked.value.answers))), study)


def test_a_repeated_task_is_not_counted_twice(table):
    table.loc[table.task == 12, ATTRIBUTES] = table.loc[table.task == 1, ATTRIBUTES].to_numpy()
    found = read_study(exports.design_tool(table))
    assert (found.n_tasks, set(found.left_out.reason)) == (24 * 11, {"it repeats an earlier task"})


@pytest.mark.parametrize("style", DUAL)
def test_dual_response(forced, style):
    found = read_study(DUAL[style](forced))
    assert (found.summary()["tasks"], found.summary()["would_not_buy"]) == (288, 72)
    # By the definition: pick > each other concept, and pick > None or None > pick.
    picked = forced[forced.chosen == 1].assign(task=lambda t: t.task + 100)
    none = picked.assign(
        alternative=4, none=1, chosen=1 - picked.buys, **dict.fromkeys(ATTRIBUTES, "")
    )
    expected = read_study(
        pd.concat([forced, picked.assign(chosen=1 * picked.buys), none]).drop(columns="buys")
    )
    assert MODEL.fit(found).objective == pytest.approx(MODEL.fit(expected).objective, rel=1e-9)


def test_both_stages_stay_together_and_hit_rates_count_picks(forced):
    assessment = assess(read_study(dual_sawtooth(forced)), MODEL, 2)
    assert (assessment.holdout.study.n_tasks, assessment.holdout.hit_rate().tasks) == (96, 48)
    assert assessment.validation.hit_rate().tasks == 240


def test_an_unnamed_dual_response_is_a_question(forced):
    frame = forced.drop(columns="buys").assign(q9=forced.chosen * forced.buys)
    with pytest.raises(QuestionError, match="dual-response"):
        read_study(frame)
    found = [
        read_study(frame, would_buy=code).summary().get("would_not_buy")
        for code in ("1", "0", "ignore")
    ]
    assert found == [72, 216, None]


def test_spss_value_labels_settle_the_answers_and_the_dual_response(forced, tmp_path):
    answers = exports.people(forced, "Q{}", "id", "version").astype(float)
    said = forced.groupby(["respondent", "task"]).buys.first().unstack()
    answers = answers.assign(**{f"Buy{t}": 1.0 + said[t].to_numpy() for t in said})
    words = {f"Q{t}": {1: "This one", 2: "That one", 3: "The other"} for t in said}
    words |= {f"Buy{t}": {1: "No", 2: "Yes"} for t in said}
    pyreadstat.write_sav(answers, tmp_path / "a.sav", variable_value_labels=words)
    found = read_study([tmp_path / "a.sav", workbook("d.xlsx", design=exports.design(forced))])
    assert_same_study(found, read_study(dual_sawtooth(forced)))


BIOGEME = """ID,TRAIN_AV,CAR_AV,SM_AV,TRAIN_TT,TRAIN_CO,SM_TT,SM_CO,CAR_TT,CAR_CO,CHOICE
1,1,1,1,112,48,63,52,117,65,2
1,1,0,1,103,48,60,49,0,0,1
1,0,1,1,0,0,67,58,117,52,3
2,1,1,1,130,36,63,42,90,84,0
2,1,1,1,103,40,63,52,72,52,3
"""


def test_availability_removes_alternatives_and_keeps_their_places():
    with pytest.raises(QuestionError, match="Which alternative is which") as asked:
        from_text(BIOGEME)
    found = from_text(BIOGEME, alternatives=next(iter(asked.value.answers)))
    assert found.task_sizes.tolist() == [3, 2, 2, 3]
    assert found.summary()["choices"] == [1, 1, 2]
    assert found.attributes[0].levels == ("TRAIN", "SM", "CAR")
    assert "0" not in found.attributes[1].levels
    assert found.left_out.reason.tolist() == ["nothing was chosen"]
    with pytest.raises(QuestionError, match=r"row 3 .* “CAR”"):
        from_text(BIOGEME, alternatives="car|sm|train")


def test_partial_profiles(table):
    hidden = (table.task % 2 == 0) & (table.none == 0)
    expected = read_study(table.assign(Catalogue=table.Catalogue.mask(hidden, "")))
    codes = table.Catalogue.map({x: k for k, x in enumerate(["", *expected.attributes[2].levels])})
    found = read_study(table.assign(Catalogue=codes.mask(hidden, 0)))
    np.testing.assert_array_equal(found.codes, expected.codes)


def test_a_respondent_file_adds_segments_and_weights(table, study):
    about = table.groupby("respondent")[["Region", "weight"]].first().reset_index()
    about = about.assign(
        respondent=about.respondent.map("{:04}".format), email="x" + about.index.astype(str)
    )
    choices = csv("c.csv", table.drop(columns=["Household", "Region", "weight"]))
    found = read_study([csv("people.csv", about[::-1]), choices])
    pd.testing.assert_frame_equal(found.segments, study.segments[["Region"]])
    np.testing.assert_array_equal(found.weights, study.weights)
    partly = read_study([csv("people.csv", about.drop(columns="weight")[1:]), choices])
    assert "Respondents without a row in people.csv: 1, such as 1." in partly.notes


def test_the_analysts_names_prices_and_order(table):
    prices = dict(zip("45123", ["$6.99", "$9.99", "$12.99", "$15.99", "$19.99"], strict=True))
    found = read_study(
        exports.cho(table), levels={"attribute 1": prices, "Attribute 5": {"2": "Yes", "1": "No"}}
    )
    assert found.attributes[0].values == (6.99, 9.99, 12.99, 15.99, 19.99)
    assert found.attributes[4].levels == ("Yes", "No")
    np.testing.assert_array_equal(found.codes[:, 0], read_study(table).codes[:, 0])


@pytest.mark.parametrize("cell", ["Keine", "99"])
def test_none_by_any_name(table, study, cell):
    table.loc[table.none == 1, ATTRIBUTES] = cell
    assert_same_study(read_study(table.drop(columns="none")), study)
    assert_same_study(
        read_study(table.drop(columns="none").sample(frac=1, random_state=0), none=cell), study
    )
    assert not read_study(table.drop(columns="none"), none="no").has_none


def test_a_rating_that_follows_the_choice_is_no_attribute(table, study):
    assert (
        read_study(table.assign(rating=3 * table.chosen + table.index % 3)).attributes
        == study.attributes
    )


def test_an_encoding_can_be_picked():
    text = "id,task,chosen,brand\n1,1,1,Москва\n1,1,0,Тула\n"
    found = read_study(Upload("x.csv", text.encode("cp1251")), encoding="cp1251")
    assert found.attributes[0].levels == ("Москва", "Тула")


def replaced(upload, old, new):
    return Upload(upload.name, upload.content.replace(old, new, 1))


FAULTS = {
    "is a design: it has no answers": lambda t: sawtooth_files(t)[:1],
    "has answers, but not what was shown": lambda t: sawtooth_files(t)[1:2],
    r"is 7 in row 2 of answers.csv, and design.csv has no such": lambda t: sawtooth_files(
        t, lambda a: a.replace({99: 7})
    ),
    "No column of answers.csv says which version": lambda t: sawtooth_files(
        t, lambda a: a.drop(columns="sys_CBCVersion_TV")
    ),
    r"row 3 of answers.csv with row \d+ of design.csv.* “9”": lambda t: sawtooth_files(
        t, lambda a: a.assign(TV_Random2=a.TV_Random2.mask(a.index == 1, 9))
    ),
    "labels.xlsx names only 4 levels": lambda t: [
        exports.cho(t),
        workbook("labels.xlsx", x=exports.labels(t)[:4]),
    ],
    "Line 3 of study.cho should give the count of concepts": lambda t: [
        replaced(exports.cho(t), b"\n3 1\r", b"\nx 1\r")
    ],
    "in the middle of a respondent": lambda t: [Upload("study.cho", exports.cho(t).content[:500])],
    "dual-response None, which is not read": lambda t: [
        replaced(exports.cho(t), b"12 1\r", b"12 2\r")
    ],
    "other.csv does not fit": lambda t: [
        csv("c.csv", t),
        csv("other.csv", pd.DataFrame({"a": ["x", "x"], "b": 1})),
    ],
    "cannot be opened as an SPSS file": lambda t: [Upload("a.sav", b"$FL2 cut off")],
    "runs from 0 to 2": lambda t: [csv("w.csv", exports.wide(t, answer=lambda place: place % 3))],
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults(table, message):
    with pytest.raises(InputError, match=message):
        read_study(FAULTS[message](table))


def test_a_new_layout_is_one_function_in_the_list(monkeypatch):
    def duels(table, options):
        if list(table.columns) != ["judge", "won", "lost"]:
            return None
        rows, places = np.divmod(np.arange(2 * len(table)), 2)
        made = {
            Role.RESPONDENT: table.column("judge").take(rows),
            Role.TASK: Column.numbers("Duel", rows),
            Role.ANSWER: Column.numbers("Won", 1 - places),
        }
        wine = gather("Wine", [table.column("won"), table.column("lost")], places, rows)
        return table.to_long(rows, made, [wine], Origin("duels"))

    monkeypatch.setattr(layouts, "LAYOUTS", [of_one_table(duels), *layouts.LAYOUTS])
    found = from_text("judge,won,lost\n1,Rioja,Soave\n1,Soave,Tokaj\n2,Rioja,Tokaj\n")
    assert (found.n_respondents, found.codes.ravel().tolist()) == (2, [0, 1, 1, 2, 0, 2])
