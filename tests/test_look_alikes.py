"""Simulated files in which one thing looks like another, and must not be taken for it."""

import itertools

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, QuestionError, read_study
from tests.helpers import assert_same_choices, from_text

BRANDS = ["Acme", "Bolt", "Cask"]


def long(**levels):
    rng = np.random.default_rng(0)
    keys = itertools.product(range(1, 41), range(1, 9), (1, 2, 3))
    table = pd.DataFrame(keys, columns=["respondent", "task", "alt"])
    table["chosen"] = (table["alt"] == rng.integers(1, 4, 320).repeat(3)).astype(int)
    return table.assign(**{name: rng.choice(own, len(table)) for name, own in levels.items()})


def wide(answers=2, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(itertools.product(range(1, 41), range(1, 9)), columns=["id", "task"])
    levels = {"brand": BRANDS, "size": ["small", "large"], "rent": [10, 20, 30]}
    shown = {f"{name}_{k}": rng.choice(own, 320) for name, own in levels.items() for k in (1, 2)}
    return table.assign(choice=rng.integers(1, answers + 1, 320), **shown)


def names(study):
    return [each.name for each in study.attributes]


@pytest.mark.parametrize("questions", [3, 30])
def test_a_question_with_an_attributes_name_leaves_the_attribute_alone(questions):
    rng = np.random.default_rng(1)
    design = long(Brand=BRANDS, Price=[10, 20, 30]).drop(columns="chosen")
    people = {"sys_RespNum": range(1, 41), "sys_CBCVersion_CBC": range(1, 41)}
    people |= {f"CBC_Random{task}": rng.integers(1, 4, 40) for task in range(1, 9)}
    people |= {f"Q{number}": rng.integers(1, 6, 40) for number in range(questions)}
    people["Brand"] = rng.choice(BRANDS, 40)
    study = read_study([design.rename(columns={"respondent": "Version"}), pd.DataFrame(people)])
    assert names(study) == ["Brand", "Price"]
    assert ("Brand (respondent)" in study.segments) == (questions == 3)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_ticked_boxes_do_not_prove_a_decimal_comma(separator):
    table = long(brand=BRANDS, price=["$799", "$999", "$1,299"])
    table["devices"] = np.array(["1", "1,2", "2,3"])[table["respondent"] % 3]
    with pytest.raises(QuestionError, match="decimal mark or a thousands"):
        from_text(table.to_csv(index=False, sep=separator))
    table["weight"] = 0.5 + table["respondent"] % 2
    study = from_text(table.to_csv(index=False, sep=separator))
    assert study.attributes[1].values == (799, 999, 1299)


def test_prices_in_a_labels_file_do_not_take_the_designs_decimal_mark(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("brand;price\nAcme;999 EUR\nBolt;1.299 EUR\n")
    files = [long(brand=[1, 2], price=[1, 2]), labels]
    with pytest.raises(QuestionError, match=r"1\.299"):
        read_study(files)
    assert read_study(files, decimal=",").attributes[1].values == (999, 1299)


def test_a_dummy_counts_from_zero_beside_codes_that_count_from_one():
    coded = long(brand=[1, 2, 3], wifi=[0, 1])
    labels = pd.DataFrame({"brand": BRANDS, "wifi": ["No", "Yes", None]})
    coded.loc[coded["alt"] == 3, ["brand", "wifi"]] = 0
    spelled = coded.assign(
        brand=np.array(["", *BRANDS])[coded["brand"]],
        wifi=np.where(coded["brand"], np.array(["No", "Yes"])[coded["wifi"]], ""),
    )
    study, expected = read_study([coded, labels]), read_study(spelled)
    assert study.has_none
    assert study.attributes == expected.attributes
    assert_same_choices(study, expected)
    coded.loc[coded["task"] == 1, "brand"] = 0
    with pytest.raises(InputError, match="In “wifi”, 0 could be the first name"):
        read_study([coded, labels])


def test_an_opt_out_with_only_a_price_does_not_cost_the_attribute():
    table = wide(answers=3)
    study = read_study(table.assign(rent_3=0))
    assert names(study) == ["brand", "size", "rent"]
    assert_same_choices(study, read_study(table))


def test_two_waves_that_both_count_from_one_are_not_merged():
    for files in ([wide(), wide(seed=1)], pd.concat([wide(), wide(seed=1)])):
        with pytest.raises(InputError, match="listed twice"):
            read_study(files)
    with pytest.raises(InputError, match="Respondent 1 is in two files"):
        read_study([wide().drop(columns="task")] * 2)
    again = read_study(pd.concat([wide(), wide(seed=1)]), roles={"task": "ignore"})
    assert set(again.task_counts) == {16}


def test_waves_stack_though_one_has_an_empty_column():
    table = long(brand=BRANDS, price=[10, 20, 30])
    table["region"] = np.array(["", "North", "", "South"])[
        (table["respondent"] > 20) * (1 + 2 * (table["respondent"] % 2))
    ]
    study = read_study([table[:480], table[480:]])
    assert_same_choices(study, read_study(table))
    pd.testing.assert_frame_equal(study.segments, read_study(table).segments)
    assert not any("empty" in note for note in study.notes)


def test_a_word_inside_another_does_not_make_a_column_personal():
    table = long(brand=BRANDS, price=[10, 20, 30])
    usable, personal = ["Ethnicity", "Electricity supplier", "Smartphone"], ["City", "home_city"]
    for count, name in enumerate([*usable, *personal, "Telephone"], 2):
        table[name] = "Group " + (table["respondent"] % count).astype(str)
    assert list(read_study(table).segments) == usable
