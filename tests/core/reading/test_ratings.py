"""Reading ratings."""

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, QuestionError, read_ratings
from conjoint_core.rating_simulation import INTENT, hotel_reviews, intent_ratings, snack_ratings
from conjoint_core.reading.files import Upload


def from_text(text, **options):
    return read_ratings(Upload("ratings.csv", text.encode()), **options)


def with_scale(labels, **options):
    rows = "".join(f"{'ab'[k % 2]};{label}\n" for k, label in enumerate(labels))
    return from_text("brand;rating\n" + rows, **options)


def test_roles_are_guessed():
    table = snack_ratings(respondents=6).table
    table = table.assign(top_box=table.rating > 5, partition=0, row=range(len(table)))
    found = read_ratings(table)
    assert [each.name for each in found.study.attributes] == [
        "Flavour",
        "Protein",
        "Sugar",
        "Price",
    ]
    assert list(found.study.segments) == ["Exercise"]
    assert (found.study.n_respondents, found.has_respondents, found.is_test) == (6, True, None)
    np.testing.assert_array_equal(found.values[found.ranks], table.rating)
    assert sum("is not used" in note for note in found.study.notes) == 4


def test_amounts_without_respondents_and_the_files_own_split():
    table = hotel_reviews(rows=60).table.assign(id=range(60), split=["Train", "train", "TEST"] * 20)
    found = read_ratings(table)
    assert [each.linear for each in found.study.attributes] == [True] * 4
    assert not found.has_respondents
    np.testing.assert_array_equal(found.is_test, np.arange(60) % 3 == 2)


def test_a_file_as_people_save_it_reads_like_a_clean_one():
    table = hotel_reviews(rows=40).table
    messy = "Reviews;;;;\r\n\r\n" + table.to_csv(index=False, sep=";", decimal=",").upper()
    clean, found = read_ratings(table), read_ratings(Upload("x.csv", messy.encode("utf-16")))
    np.testing.assert_array_equal(found.ranks, clean.ranks)
    assert [a.values for a in found.study.attributes] == [a.values for a in clean.study.attributes]


@pytest.mark.parametrize(
    ("labels", "values"),
    [
        (["10", "0", "5"], [10, 0, 5]),
        (["-2", "+2", "0"], [-2, 2, 0]),
        (["1,5", "3", "3,0"], [1.5, 3, 3]),
        (["5 - Excellent", "1 - Poor", "3"], [5, 1, 3]),
        (["2 stars", "1 star", "10 stars"], [2, 1, 10]),
    ],
)
def test_numbers_order_themselves(labels, values):
    found = with_scale(labels)
    np.testing.assert_array_equal(found.values[found.ranks], values)


@pytest.mark.parametrize(
    "scale",
    [
        INTENT,
        ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"),
        ("Very unlikely", "Somewhat unlikely", "Somewhat likely", "Very likely"),
        ("Poor", "Fair", "Good", "Very good", "Excellent"),
    ],
)
def test_a_text_scale_is_suggested_and_never_assumed(scale):
    labels = [*sorted(scale), "Don't know"]
    with pytest.raises(QuestionError, match="Don't know") as asked:
        with_scale(labels)
    (order,) = asked.value.answers
    assert order == "|".join(scale)
    found = with_scale(labels, order=order.upper())
    assert [found.labels[rank] for rank in found.ranks] == labels[:-1]
    assert "left out: 1," in found.study.notes[0]


def test_a_label_that_nobody_used_keeps_its_place():
    found = with_scale(["bad", "good"], order=["bad", "fine", "good"])
    np.testing.assert_array_equal(found.values[found.ranks], [1, 3])


@pytest.mark.parametrize("odd", ["99", "oops"])
def test_a_stray_value_in_a_number_scale_is_asked_about(odd):
    with pytest.raises(QuestionError, match=f"“{odd}”, in row 6") as asked:
        with_scale(["1", "2", "3", "4", odd, "", "n/a"])
    assert list(asked.value.answers) == ["1|2|3|4"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.rename(columns={"rating": "q7"}), {}, "named like a rating"),
        (lambda t: t, {"target": "q7"}, "no column “q7”"),
        (lambda t: t.assign(rating=3), {}, "two different ratings"),
        (lambda t: t.assign(rating=np.arange(len(t)) / 7), {}, "the limit is 101"),
        (lambda t: t[["respondent", "rating"]], {}, "No column"),
        (lambda t: t.assign(respondent=t.respondent.mask(t.index == 4)), {}, "empty in row 5"),
        (lambda t: t, {"roles": {"Sugar": "none"}}, "which ratings do not have"),
        (lambda t: t, {"roles": {"Sugar": "holdout"}}, "train or test"),
        (lambda t: t, {"order": "1|2|2"}, "twice"),
        (lambda t: t, {"order": "1|two|3"}, "names “two”"),
    ],
)
def test_bad_input(change, options, message):
    with pytest.raises(InputError, match=message):
        read_ratings(change(snack_ratings(respondents=8).table), **options)


def test_the_intent_sample_is_found_by_its_name():
    found = read_ratings(intent_ratings().table, order=INTENT)
    assert found.labels == INTENT


@pytest.mark.parametrize("odd", ["9", "-1", "-9", "6 Don't know"])
def test_a_code_for_no_answer_is_not_taken_for_a_rating(odd):
    with pytest.raises(QuestionError) as caught:
        with_scale(["1", "2", "3", "4", "5", odd])
    assert list(caught.value.answers) == ["1|2|3|4|5"]
    assert with_scale(["2", "3", "4", "5", odd], order="1|2|3|4|5").study.n_tasks == 4


def test_two_columns_named_like_a_rating_are_not_settled_silently():
    with pytest.raises(InputError, match=r"More than one.*Star rating, Purchase intent"):
        from_text("brand,Star rating,Purchase intent\na,3,1\nb,4,2\na,4,3\n")


def test_columns_on_one_scale_are_read_alike_and_lone_codes_get_a_note():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 15, (300, 2)), columns=["x1", "x2"])
    table["rating"] = rng.integers(1, 6, 300)
    table["x1"] = table.x1.replace(4, 5)  # a gap, which x2 lacks
    study = read_ratings(table).study
    assert [attribute.linear for attribute in study.attributes] == [True, True]
    study = read_ratings(table.assign(x1=100 * table.x1)).study
    assert [attribute.linear for attribute in study.attributes] == [True, False]
    assert any("15 numbers in “x2” look like codes" in note for note in study.notes)
    study = read_ratings(table, roles={"x2": "levels"}).study
    assert (study.attributes[1].linear, study.notes) == (False, ())
