"""Simulated files in which one thing looks like another, and must not be taken for it."""

import itertools

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, PooledLogit, QuestionError, assess, read_ratings, read_study
from tests.support.studies import assert_same_choices, from_text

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


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_ticked_boxes_do_not_prove_a_decimal_comma(separator):
    table = long(brand=BRANDS, price=["$799", "$999", "$1,299"])
    table["devices"] = np.array(["1", "1,2", "2,3"])[table["respondent"] % 3]
    with pytest.raises(QuestionError, match="decimal mark or a thousands"):
        from_text(table.to_csv(index=False, sep=separator))
    table["weight"] = 0.5 + table["respondent"] % 2
    study = from_text(table.to_csv(index=False, sep=separator))
    assert study.attributes[1].values == (799, 999, 1299)


def test_prices_in_a_labels_file_do_not_take_the_designs_decimal_mark(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("brand;price\nAcme;1.099 EUR\nBolt;1.299 EUR\n")
    files = [long(brand=[1, 2], price=[1, 2]), labels]
    with pytest.raises(QuestionError, match="decimal mark"):
        read_study(files)
    assert read_study(files, decimal=",").attributes[1].values == (1099, 1299)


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
    priced = read_study(table.assign(rent_3=10 + table["id"] % 3))
    assert names(priced) == [*names(study), "Position in the task"]
    assert [each.name for each in priced.attributes if each.condition] == ["brand", "size"]
    questions = {f"Q{k}": table["id"] // k % 4 for k in (1, 2, 3)}
    assert list(read_study(table.assign(**questions)).segments) == list(questions)


def test_two_waves_that_both_count_from_one_are_not_merged():
    for files in ([wide(), wide(seed=1)], pd.concat([wide(), wide(seed=1)])):
        with pytest.raises(InputError, match="listed twice"):
            read_study(files)
    with pytest.raises(InputError, match="Respondent 1 is in two files"):
        read_study([wide().drop(columns="task")] * 2)
    again = read_study(pd.concat([wide(), wide(seed=1)]), roles={"task": "ignore"})
    assert set(again.task_counts) == {16}
    assert_same_choices(read_study(wide().replace({"task": {8: 2}})), read_study(wide()))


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
    usable, personal = ["Ethnicity", "Electricity supplier", "Smartphone"], ["City", "HomeCity"]
    for count, name in enumerate([*usable, *personal, "Telephone"], 2):
        table[name] = "Group " + (table["respondent"] % count).astype(str)
    assert list(read_study(table).segments) == usable


def blocked(blocks, *, running=False):
    """A design of six tasks a block, and a row of answers for each of 60 people."""
    rng = np.random.default_rng(2)
    keys = itertools.product(range(1, blocks + 1), range(1, 7), (1, 2, 3))
    design = pd.DataFrame(keys, columns=["Block", "Task", "Concept"])
    design["Task"] += 6 * (design["Block"] - 1) * running
    design = design.assign(brand=rng.choice(BRANDS, len(design)), kg=rng.choice(3, len(design)) + 5)
    people = pd.DataFrame({"id": range(1, 61), "Block": np.arange(60) % blocks + 1})
    return design, people.assign(**{f"Q{task}": rng.integers(1, 4, 60) for task in range(1, 7)})


@pytest.mark.parametrize("blocks", [2, 3])
def test_task_numbers_may_run_on_from_block_to_block(blocks):
    design, people = blocked(blocks, running=True)
    apart = {
        f"Q{6 * block + task}": people[f"Q{task}"].where(people["Block"] == block + 1)
        for block, task in itertools.product(range(blocks), range(1, 7))
    }
    ticks = {f"aware_{k}": people["id"] // k % 2 for k in range(1, 19)}
    for answers in (people.assign(**ticks), people[["id", "Block"]].assign(**apart)):
        assert_same_choices(read_study([design, answers]), read_study(list(blocked(blocks))))


def test_a_negative_code_is_no_alternative():
    design, people = blocked(3)
    people.loc[:9, "Q1"] = -1
    with pytest.raises(InputError, match="-1"):
        read_study([design, people])
    assert read_study([design, people], bad_tasks="skip").n_tasks == 350
    assert read_study([design, people], none="-1").summary()["none"] == 10


def test_a_dual_response_survives_a_skip_a_third_reply_and_a_negative_name():
    design, people = blocked(3)
    people = people.assign(**{f"buy{task}": ["Yes", "Yes", "No"] * 20 for task in range(1, 7)})
    people.loc[2, "buy1"] = "-99"
    assert read_study([design, people]).summary()["would_not_buy"] == 119
    negative = people.rename(columns=lambda name: name.replace("buy", "would_not_buy"))
    unsure = people.replace("-99", "Not sure")
    for answers, would_buy, count in ((negative, "No", 240), (unsure, "Yes", 120)):
        with pytest.raises(QuestionError, match=r"would (really )?buy"):
            read_study([design, answers])
        found = read_study([design, answers], would_buy=would_buy).summary()
        assert found["would_not_buy"] == count


def test_the_dual_response_is_not_taken_for_the_question_before_it():
    design, people = blocked(3)
    columns = {"id": people["id"], "Block": people["Block"]}
    for k in range(1, 7):
        sure, buy = people["id"] % 7 + 1, [1, 1, 2] * 20
        columns |= {f"Q{k}": people[f"Q{k}"], f"sure{k}": sure, f"buy{k}": buy}
    study = read_study([design, pd.DataFrame(columns)], would_buy="1")
    assert study.summary()["would_not_buy"] == 120


def test_fixed_tasks_are_matched_whatever_their_ids():
    table = long(brand=BRANDS, price=[10, 20, 30]).assign(holdout=lambda t: 1 * (t["task"] == 8))
    table.loc[table["task"] == 8, ["brand", "price"]] = [
        ("Acme", 30),
        ("Bolt", 20),
        ("Cask", 10),
    ] * 40
    running = table.assign(task=8 * table["respondent"] + table["task"])
    errors = [assess(read_study(t), PooledLogit()).fixed.share_error() for t in (table, running)]
    assert errors[0] == pytest.approx(errors[1])
    assert errors[1] < 0.15


def rated(scale=(1, 2, 3, 4, 5), **more):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"respondent": np.arange(240) // 12, "brand": rng.choice(BRANDS, 240)})
    columns = {"rating": scale, **more}
    return table.assign(**{name: rng.choice(own, 240) for name, own in columns.items()})


def test_a_rated_feature_that_is_ticked_or_blank_has_two_levels():
    assert read_ratings(rated(wifi=["x", ""])).study.attributes[1].levels == ("x", "(blank)")


def test_other_answers_card_numbers_and_timings_do_not_describe_what_is_rated():
    table = rated(
        purchase_intent=range(5),
        stars=range(3),
        screen=[13, 15],
        scenario=range(12),
        seconds=range(99),
    )
    with pytest.raises(InputError, match="More than one column"):
        read_ratings(table)
    assert names(read_ratings(table, roles={"rating": "answer"}).study) == [
        "brand",
        "stars",
        "screen",
    ]


@pytest.mark.parametrize(
    ("labels", "suggested"),
    [
        ("1|2|3|4|5|8|9", "1|2|3|4|5"),
        ("-9|-8|1|2|3|4|5|9", "1|2|3|4|5"),
        ("-99|0|25|50|99|100|999", "0|25|50|99|100"),
        ("Very likely|2|3|4|Very unlikely", "Very unlikely|2|3|4|Very likely"),
        ("1 - Would buy|2 - Might|3 - Would not", "3 - Would not|2 - Might|1 - Would buy"),
    ],
)
def test_a_doubtful_scale_is_put_to_the_analyst(labels, suggested):
    with pytest.raises(QuestionError) as asked:
        read_ratings(rated(labels.split("|")))
    assert list(asked.value.answers) == [suggested]
