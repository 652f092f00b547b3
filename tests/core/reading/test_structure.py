"""Simulated files whose names say little or mislead, and whose structure says how to read them."""

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, PooledLogit, read_ratings, read_study
from conjoint_core.reading.candidates import UnclearError
from tests.support import exports, surveys
from tests.support.surveys import (
    LEVELS,
    by_person,
    design_and_answers,
    essence,
    long,
    picked,
    question,
    wide,
    with_first_answers,
)

TABLE = long()


def assert_reads_as(files, table=TABLE, **options):
    assert essence(read_study(files, **options)) == essence(read_study(table))


SILENT = {
    "other names": lambda t: t.rename(
        columns={"respondent": "CaseID", "task": "contest_no", "chosen": "Chosen_Plan"}
    ),
    "no names": lambda t: t.assign(chosen=picked(t) * (t.alt == 1)).set_axis(
        [f"V{k}" for k in range(1, 8)], axis=1
    ),
    "no task column": lambda t: t.drop(columns=["task", "alt"]),
    "tasks as rounds": lambda t: t.drop(columns="task"),
    "person and task in a number": lambda t: t.assign(STR=100 * t.respondent + t.task).iloc[:, 2:],
    "person and task in a text": lambda t: t.assign(
        obs=t.respondent.astype(str) + "_" + t.task.astype(str)
    ).iloc[:, 2:],
    "task and alternative in a text": lambda t: t.assign(
        X="set" + t.task.astype(str) + ".alt" + t.alt.astype(str)
    ).drop(columns=["task", "alt"]),
    "a person's tick box named none": lambda t: t.assign(none=t.respondent % 3 // 2),
    "a person's crosses named none": lambda t: t.assign(none=np.where(t.respondent % 3, "", "x")),
    "a number for each profile": lambda t: t.assign(product=t.groupby(list(LEVELS)).ngroup() + 1),
    "the chosen product's code": lambda t: t.assign(
        card_id=t.index + 1000, chosen=surveys.per_task(t, (t.index.to_series() + 1000) * t.chosen)
    ),
    "wide, id_individual": lambda t: wide(t).rename(columns={"respondent": "id_individual"}),
    "wide, any id": lambda t: wide(t).rename(columns={"respondent": "Teilnehmer"}),
    "wide, beside a row id": lambda t: (
        wide(t).rename(columns={"respondent": "who"}).assign(id=range(240))
    ),
    "wide, ticks": lambda t: wide(t, columns=[*LEVELS, "chosen"]).drop(columns="choice"),
    "tasks in a row, lettered": lambda t: surveys.tasks_in_a_row(t, "{a}_{x}{k}"),
    "tasks in a row, task first": lambda t: surveys.tasks_in_a_row(t, "t{n}_{a}_{k}"),
    "tasks in a row, task last": lambda t: surveys.tasks_in_a_row(t, "{a}_{k}_{n}"),
    "lettered answers": lambda t: list(design_and_answers(t)),
    "any version column": lambda t: [
        frame.rename(columns={"Version": name})
        for frame, name in zip(design_and_answers(t), ("Version", "Gruppe"), strict=True)
    ],
}


@pytest.mark.parametrize("kind", SILENT)
def test_read_without_a_question(kind):
    assert_reads_as(SILENT[kind](TABLE))


def test_ragged_tasks_as_rounds():
    ragged = TABLE[(TABLE.alt < 3) | (TABLE.chosen == 1) | (TABLE.task % 2 == 0)]
    assert_reads_as(ragged.drop(columns="task"), ragged)


@pytest.mark.parametrize("arrange", [lambda t: t, wide], ids=["long", "wide"])
def test_with_one_task_each_an_income_is_no_respondent(arrange):
    table = arrange(long(people=200, tasks=1)).drop(columns="task")
    income = 1000 * np.random.default_rng(0).integers(1, 12, 201)[table.respondent]
    study = read_study(table.assign(income=income).rename(columns={"respondent": "id"}))
    assert (study.n_respondents, study.n_tasks, list(study.segments)) == (200, 200, ["income"])


def test_people_and_tasks_that_could_be_swapped_are_a_question():
    table = long(people=10, tasks=12)
    asked = question(table.rename(columns={"respondent": "wer", "task": "wann"}))
    assert list(asked.answers) == ["wer=respondent", "wann=respondent"]


def test_a_task_number_on_every_row_is_named_and_the_runs_are_offered():
    faulty = TABLE.assign(task=TABLE.index % 24 + 1).drop(columns="alt")
    assert "changes in row 2" in question(faulty).problem
    assert essence(with_first_answers(faulty)) == essence(read_study(TABLE))


def test_an_unnamed_answer_between_two_alternatives_is_confirmed():
    pairs = long(size=2)
    assert list(question(pairs.rename(columns={"chosen": "resp"})).answers) == ["resp=answer"]
    assert_reads_as(pairs.rename(columns={"chosen": "resp"}), pairs, roles="resp=answer")


def test_as_many_tasks_as_alternatives_are_a_question():
    table = long(tasks=3)
    frame = surveys.tasks_in_a_row(table, "{a}_{n}_{k}")
    assert len(question(frame).answers) == 2
    assert essence(with_first_answers(frame)) == essence(read_study(table))


@pytest.mark.parametrize("words", [("chosen", "notchosen"), ("selected", "not_selected")])
def test_columns_for_the_chosen_and_the_other(words):
    pairs = long(size=2)
    pairs = pairs.assign(alt=2 - pairs.chosen)
    frame = wide(pairs).drop(columns="choice")
    frame = frame.rename(columns=lambda name: name.replace("1", words[0]).replace("2", words[1]))
    assert_reads_as(frame, pairs)


HIDDEN = (TABLE.index % 4 == 0) & (TABLE.chosen == 0)
AVAILABILITY = {
    "flagged": lambda t: t.assign(av=1 - HIDDEN),
    "zeros": lambda t: t.assign(
        avail=1 - HIDDEN, **{a: t[a].mask(HIDDEN, "0") for a in ("brand", "size")}
    ),
    "negated": lambda t: t.assign(unavailable=np.where(HIDDEN, "x", "")),
    "number first": lambda t: t.assign(av=1 - HIDDEN, chosen=picked(t) * (t.alt == 1)).drop(
        columns="alt"
    ),
}


@pytest.mark.parametrize("style", AVAILABILITY)
def test_unavailable_rows_were_not_shown(style):
    assert_reads_as(AVAILABILITY[style](TABLE), TABLE[~HIDDEN])
    positions = TABLE[TABLE.chosen == 1].alt.value_counts().sort_index().tolist()
    assert read_study(AVAILABILITY[style](TABLE)).summary()["choices"] == positions


def test_availability_under_any_name_is_a_question_and_a_level_is_not():
    asked = question(TABLE.assign(listed=1 - HIDDEN))
    assert list(asked.answers) == ["listed=available", "listed=levels"]
    assert len(read_study(TABLE.assign(available=TABLE.index % 4 > 0)).attributes) == 4
    slip = HIDDEN | (TABLE.index == TABLE.chosen.argmax())
    assert "was not available" in question(TABLE.assign(av=1 - slip)).problem


def shelf(codes, name):
    rng, table = np.random.default_rng(1), long(people=150, size=5)
    products = rng.integers(len(codes), size=len(table))
    table = surveys.with_picks(table, rng.normal(0, 1.5, len(codes))[products])
    return table.drop(columns=["brand", "size"]).assign(**{name: np.array(codes)[products]})


@pytest.mark.parametrize(
    ("codes", "name"),
    [
        (range(1, 61), "product"),
        (range(1, 61), "sku_id"),
        (range(4006381333931, 4006381340000, 101), "x"),
        ([f"Item no {k}" for k in range(400)], "x"),
    ],
)
def test_products_are_levels(codes, name):
    study = read_study(shelf(codes, name))
    assert (study.attributes[1].linear, len(study.attributes[1].levels)) == (False, len(codes))
    assert np.isfinite(PooledLogit().fit(study).partworths.to_numpy()).all()


def test_numbers_that_could_be_codes_are_a_question_and_amounts_are_not():
    for codes in (range(1, 61), range(1007, 1400, 7)):
        assert next(iter(question(shelf(codes, "x")).answers)) == "x=levels"
    assert read_study(shelf(range(1, 61), "minutes")).attributes[1].linear
    table = shelf(range(20, 80), "x")
    assert read_study(surveys.with_picks(table, -table.x / 15)).attributes[1].linear


def catalogued():
    products = TABLE[list(LEVELS)].drop_duplicates(ignore_index=True)
    products.insert(0, "product", products.index + 1)
    return TABLE.merge(products, how="left"), products


def test_a_catalogue_describes_the_products():
    table, products = catalogued()
    assert_reads_as([table.drop(columns=list(LEVELS)), products])
    assert_reads_as([wide(table, "prodID{1}", ["product"]), products[::-1]])
    with pytest.raises(InputError, match=r"is 18 in row \d+ .* no such product"):
        read_study([table.drop(columns=list(LEVELS)), products[:-1]])


def test_a_wide_answer_may_be_the_chosen_products_code():
    table, products = catalogued()
    table = table[surveys.per_task(table, table.duplicated(["respondent", "task", "product"])) == 0]
    frame = wide(table, "option{1}", ["product"])
    frame["choice"] = table.loc[table.chosen == 1, "product"].to_numpy()
    assert_reads_as([frame, products], table.drop(columns="product"))
    assert_reads_as(frame, table.drop(columns=list(LEVELS)))


def test_a_table_that_fits_products_and_people_alike_is_a_question():
    table, products = catalogued()
    table = table[table.respondent <= 18]
    files = [table.drop(columns=list(LEVELS)), products.rename(columns={"product": "Nr"})]
    assert set(question(files).answers) == {"product", "no"}
    assert_reads_as(files, table.drop(columns="product"), catalogue="product")
    assert list(read_study(files, catalogue="no").segments) == list(LEVELS)


@pytest.mark.parametrize("replies", [("Yes", "No"), (1, 2)])
def test_a_dual_response_in_its_own_block(replies):
    design, answers = design_and_answers(TABLE)
    buys = (TABLE.respondent + TABLE.task**2) % 3 > 0
    block = by_person(TABLE, buys, "Q8{x}").map(lambda yes: replies[0] if yes else replies[1])
    files = [design, answers.join(block, on="ID")]
    assert question(files).option == "would_buy"
    assert_reads_as(files, TABLE.assign(would_buy=1 * buys), would_buy=str(replies[0]))
    assert_reads_as(files, would_buy="ignore")


def test_the_answers_that_fit_the_design_are_offered_first():
    design, answers = design_and_answers(TABLE, "Q8{x}")
    scale = pd.Series(np.random.default_rng(0).integers(1, 4, len(TABLE))).where(TABLE.alt == 1)
    people = by_person(TABLE, scale, "Q7{x}").assign(Q6=1 + np.arange(30) % 2)
    people = people[["Q6", *people.columns[:-1]]].join(answers.set_index("ID"))
    offers = question([design, people.rename_axis("ID").reset_index()]).answers
    assert list(offers) == ["|".join(f"Q{n}{x}" for x in "abcdefgh") for n in (8, 7)]


def test_no_preference_is_none_or_a_skip():
    frame = wide(TABLE)
    frame["choice"] = frame["choice"].astype(str).mask(frame.index % 6 == 0, "No preference")
    assert set(question(frame).answers) == {"none", "skip"}
    assert read_study(frame, unanswered="none").summary()["none"] == 40
    assert read_study(frame, unanswered="skip").n_tasks == 200


def test_qualtrics_features_in_each_persons_own_order(table, study):
    frame, count = exports.qualtrics_embedded(table), len(exports.ATTRIBUTES)
    turned = frame.copy()
    for name in frame.filter(regex=r"^f\d"):
        for shift in range(count):
            source, rows = (
                f"f{(int(name[1]) + shift) % count}{name[2:]}",
                frame.index % count == shift,
            )
            turned.loc[rows, name] = frame.loc[rows, source]
    assert essence(read_study(turned)) == essence(study)


def test_a_labels_file_may_list_the_amounts_that_the_design_holds():
    table = TABLE.assign(stars=np.array([3.0, 4.0, 4.5])[TABLE.index**2 // 7 % 3])
    labels = pd.DataFrame({"stars": ["3.0", "4.0", "4.5"], "price": ["$10", "$15", "$20"]})
    levels = read_study([table, labels]).summary()["attributes"]
    assert (levels["stars"], levels["price"]) == (list(labels.stars), list(labels.price))


def test_ratings_with_a_row_for_each_person():
    profiles = TABLE[list(LEVELS)][:12]
    scores = np.random.default_rng(0).integers(1, 8, (20, 12))
    found = read_ratings([profiles, pd.DataFrame(scores).rename(columns=lambda k: f"card{k + 1}")])
    assert (found.study.n_respondents, found.values[found.ranks].tolist()) == (
        20,
        [*scores.ravel()],
    )
    brands = np.array(found.study.attributes[0].levels)[found.study.codes[:, 0]]
    assert brands.tolist() == profiles.brand.tolist() * 20


def test_no_remedy_discards_most_of_the_tasks():
    with pytest.raises(UnclearError, match="most of them"):
        read_study(TABLE.assign(chosen=TABLE.chosen | (TABLE.alt == 1)))


@pytest.mark.parametrize(
    "option",
    [
        {"would_buy": "1"},
        {"answers": "a|b"},
        {"dual_responses": "a|b"},
        {"version_column": "task"},
        {"unfinished": "keep"},
        {"catalogue": "brand"},
        {"sheet": "Data"},
        {"encoding": "cp1250"},
        {"separator": "tab"},
        {"order": "a|b"},
    ],
)
def test_an_option_without_an_effect_is_an_error(option):
    with pytest.raises(InputError, match="has no effect"):
        read_study(TABLE, **option)


def test_pairs_coded_one_and_minus_one():
    pairs = long(size=2)
    assert_reads_as(pairs.assign(chosen=2 * pairs.chosen - 1), pairs)


@pytest.mark.parametrize("answer", ["CBC_Random{n}", "Q{n}"])
def test_a_designs_attribute_that_looks_like_an_answer_is_none(answer):
    design, answers = design_and_answers(TABLE, answer)
    offer = 1 + (design.Version + design.Task**2) % 3
    for attribute in (1 * (design.Concept == offer), offer * (design.Concept == 1)):
        files = [design.assign(x=attribute), answers]
        assert read_study(files).chosen.tolist() == read_study(TABLE).chosen.tolist()
        with pytest.raises(InputError, match="is a design"):
            read_study(files[0])
    files = [frame.rename(columns={"Version": "Gruppe"}) for frame in files]
    if answer == "Q{n}":
        assert set(question(files).answers) == {"design", "long"}
        assert read_study(files, layout="design").n_respondents == 30
