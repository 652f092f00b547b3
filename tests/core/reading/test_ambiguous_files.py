"""Exports that invite a wrong reading: each reads rightly, or is asked about."""

import numpy as np
import pandas as pd
import pytest

from conjoint_core import QuestionError, read_study
from tests.support import exports
from tests.support.exports import csv, sawtooth_files
from tests.support.studies import assert_same_study

ANSWERS = [f"Q3.{task}" for task in range(1, 13)]


def question(*files, **options):
    with pytest.raises(QuestionError) as caught:
        read_study(list(files), **options)
    return caught.value


def with_answers(table, **recoded):
    frame = exports.design_tool(table)
    frame[ANSWERS] = exports.picks(table).to_numpy()
    frame[ANSWERS] = frame[ANSWERS].replace({int(old[1:]): new for old, new in recoded.items()})
    return csv("survey.csv", frame)


def test_answers_numbered_out_of_order(table, study):
    names = ["Q1", "Q2", "Q30", *(f"Q{number}" for number in range(3, 12))]
    frame = exports.design_tool(table).rename(columns=dict(zip(ANSWERS, names, strict=True)))
    assert "|".join(names) in question(csv("survey.csv", frame)).answers
    assert_same_study(read_study(csv("survey.csv", frame), answers=names), study)


def test_a_numbered_grid_does_not_outrank_unnumbered_answers(table):
    names = [f"pick{letter}" for letter in "abcdefghijkl"]
    frame = exports.design_tool(table).rename(columns=dict(zip(ANSWERS, names, strict=True)))
    grid = {f"Q9_{k}": 1 + (frame.index + k) % 3 for k in range(12)}
    assert len(question(csv("survey.csv", frame.assign(**grid))).answers) == 2


def test_many_zeros_are_no_silent_skips(table, study):
    wide = csv("wide.csv", exports.wide(table, answer=lambda place: int(place) % 4))
    for file in (with_answers(table, _4=0), wide):
        assert "add 1" in str(question(file))
        assert_same_study(read_study(file, unanswered="none"), study)
        assert_same_study(read_study(file, none="0"), study)
        assert not read_study(file, unanswered="skip").has_none


def test_a_gap_in_the_codes_invents_no_none(table):
    assert question(with_answers(table, _3=4), answers=ANSWERS).option == "none"


def test_any_yes_or_no_beside_the_answers_is_not_a_dual_response(table, study):
    frame = exports.design_tool(table)
    for k, name in enumerate(ANSWERS):
        frame.insert(frame.columns.get_loc(name) + 1, f"check{k}", ["yes", "no"] * 12)
    assert question(csv("survey.csv", frame)).option == "would_buy"
    assert_same_study(read_study(csv("survey.csv", frame), would_buy="ignore"), study)


@pytest.mark.parametrize("name", ["buy", "purchased", "fixed", "score"])
def test_what_never_changes_within_a_person_is_a_segment(table, study, name):
    found = read_study(table.assign(**{name: table.respondent.astype(int) % 2}))
    assert name in found.segments
    assert_same_study(found, study)


def test_contact_details_and_previews_stay_out(table):
    frame = exports.design_tool(table)
    frame = frame.assign(
        Q8=[f"p{k}@example.org" * (k % 2) for k in frame.index],
        Q9=2025550100 + 7 * frame.index,
        Status=["Survey Preview"] * 4 + ["IP Address"] * 20,
    )
    found = read_study(csv("survey.csv", frame))
    assert (found.n_respondents, list(found.segments)) == (20, [])
    assert found.left_out["reason"].str.contains("previewed").sum() == 4


def test_a_persons_numbered_columns_are_no_attribute(table, study):
    frame = exports.wide(table)
    grid = {f"Q5_{k}": (frame.respondent * k) % 5 for k in (1, 2, 3)}
    assert_same_study(read_study(frame.assign(**grid)), study)


def test_names_of_other_things_make_no_sawtooth_exercise(table, study):
    def renamed(answers):
        return answers.rename(columns=lambda name: name.replace("TV_Random", "Q")).assign(random1=1)

    assert_same_study(read_study(sawtooth_files(table, renamed)), study)


def test_codes_from_zero_keep_their_names(table, study):
    shown = exports.coded(table)
    shown[exports.ATTRIBUTES] -= 1
    shown = shown.assign(chosen=np.repeat(exports.picks(table).to_numpy().ravel(), 3))
    files = [csv("long.csv", shown.drop(columns="none")), csv("names.csv", exports.labels(table))]
    assert_same_study(read_study(files), study)


def test_a_long_respondent_file_with_row_numbers(table):
    ids = np.arange(2_000, 0, -1)
    about = pd.DataFrame({"": ids[::-1], "respondent": ids, "half": np.where(ids > 12, "b", "a")})
    found = read_study([csv("choices.csv", table), csv("people.csv", about)])
    assert found.segments["half"].tolist() == ["a"] * 12 + ["b"] * 12


def test_availability_disputes_the_order_of_named_alternatives():
    rng, modes = np.random.default_rng(0), ("car", "rail", "bus")
    frame = pd.DataFrame({f"{m}_cost": rng.integers(1, 5, 90) for m in modes})
    frame = frame.assign(id=frame.index // 9, car_av=frame.index % 2, rail_av=1, bus_av=1)
    frame["choice"] = rng.integers(1, 3 + frame.car_av)
    assert set(question(csv("trips.csv", frame)).answers) == {"rail|bus|car", "bus|rail|car"}


def test_one_cell_in_capitals_makes_no_attribute_of_a_small_studys_segment(table):
    few = table[table.respondent <= 4].copy()
    clean = read_study(few)
    few.loc[0, "Household"] = few.loc[0, "Household"].upper()
    assert_same_study(read_study(few), clean)
