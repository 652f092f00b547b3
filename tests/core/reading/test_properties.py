"""Seeded properties of every reader: respellings change nothing, and damage is never a crash."""

import csv
import io
import random
from functools import cache

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, read_ratings, read_study
from conjoint_core.rating_simulation import INTENT
from conjoint_core.reading.files import Upload
from tests.support import exports, fuzz
from tests.support.studies import assert_same_choices

seeds = cache(fuzz.simulated_seeds)
READERS = [
    *("long", "Conjointly", "JMP", "SPSS", "Sawtooth", "cho", "ChoiceModelR", "wide"),
    *("Qualtrics, 3 headers", "Qualtrics with its levels", "design tool", "one workbook"),
]
FULL_WIDTH = {code: code + 0xFEE0 for code in range(128) if chr(code).isalnum()}
SPELLINGS = [str, " {}\u00a0".format, lambda cell: cell.translate(FULL_WIDTH)]


def respelled(upload, rng):
    """A text file as another program or person might have saved it."""
    end, encoding = rng.choice(["\n", "\r\n", "\r"]), rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    if upload.name.endswith(".cho"):
        text = upload.content.decode().replace(" ", rng.choice(["   ", "\t", ","]))
        return Upload(upload.name, text.replace("\r\n", end).encode(encoding))
    if not upload.name.endswith(".csv"):
        return upload
    header, *rows = csv.reader(io.StringIO(upload.content.decode()))
    rows = [[rng.choice(SPELLINGS)(cell) for cell in row] for row in rows]
    for extra in ([], header):
        rows.insert(rng.randint(2, len(rows)), extra)
    file, quoting = io.StringIO(), rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(file, delimiter=rng.choice(",;\t|"), lineterminator=end, quoting=quoting)
    writer.writerows([*[["Wave 1"], []] * rng.randrange(2), header, *rows])
    return Upload(upload.name, file.getvalue().encode(encoding))


def shown(study):
    """Each row's levels by name, whatever the order of the attributes."""
    named = (np.array([*a.levels, ""])[study.codes[:, k]] for k, a in enumerate(study.attributes))
    return sorted(map(tuple, named))


@pytest.mark.parametrize("name", READERS)
def test_any_study_survives_its_export_and_a_respelling(name):
    rng = random.Random(name)
    table = exports.small_table(seed=rng.randrange(1000))
    files = [respelled(upload, rng) for upload in exports.LAYOUTS[name](table)]
    found, expected = exports.read(rng.sample(files, len(files))), read_study(table)
    assert shown(found) == shown(expected)
    np.testing.assert_array_equal(found.chosen_rows, expected.chosen_rows)
    assert list(found.respondents) == list(expected.respondents)


@pytest.mark.parametrize("name", exports.rated())
def test_ratings_survive_a_respelling(name):
    upload, order = exports.rated()[name], INTENT if "words" in name else None
    files = upload, respelled(upload, random.Random(name))
    expected, found = (read_ratings(file, order=order) for file in files)
    assert_same_choices(found.study, expected.study)
    assert (found.labels, found.study.attributes) == (expected.labels, expected.study.attributes)
    np.testing.assert_array_equal(found.ranks, expected.ranks)


@pytest.mark.parametrize("name", [*READERS, *exports.rated(), "project"])
def test_damage_gives_sound_data_or_a_message(name):
    cases = range(80 if name == "project" else 5)
    assert {seeds()[name].outcome(f"{name} {case}") for case in cases} <= {"read", "refused"}


def test_a_file_that_crashes_a_compiled_reader_is_only_refused():
    answers, design = exports.spss_files(exports.small_table())
    content = answers.content[:341] + b"\x9a" + answers.content[342:]  # in a variable's type
    with pytest.raises(InputError, match="cannot be opened as an SPSS file"):
        read_study([Upload(answers.name, content), design])


def test_spss_codes_order_a_scale_with_words_at_its_ends():
    frame = pd.DataFrame({"brand": [*"ababab"], "rating": [5.0, 1, 2, 3, 4, 5]})
    words = {"rating": {1: "Poor", 5: "Excellent"}}
    found = read_ratings(exports.sav(frame, variable_value_labels=words))
    assert found.labels == ("Poor", "2", "3", "4", "Excellent")
    np.testing.assert_array_equal(found.values[found.ranks], frame.rating)


def test_a_person_without_tasks_in_a_cho_file_is_listed(table):
    found = read_study(Upload("a.cho", exports.cho(table).content + b"\n99 1 5 0 1\n7\n"))
    assert found.left_out[["respondent", "reason"]].to_numpy().tolist() == [
        ["99", "they have no tasks"]
    ]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [(1, "n/a", "lacks one of"), (2, 1, "repeats the"), (0, 999, "is the only concept")],
)
def test_a_slip_in_a_design_is_named(table, column, cell, message):
    design, answers = exports.sawtooth(table)
    design = design.astype(object)
    design.iloc[4, column] = cell
    with pytest.raises(InputError, match=f"row 6 of d.csv {message}"):
        read_study([exports.csv("d.csv", design), exports.csv("a.csv", answers)])


def test_a_workbook_with_a_chart_and_a_margin_names_its_true_rows(table):
    table.loc[5, "chosen"], file = "maybe", io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        chart = writer.book.add_chart({"type": "bar"})
        chart.add_series({"values": "=data!$C$5:$C$9"})
        writer.book.add_chartsheet().set_chart(chart)
        table.to_excel(writer, sheet_name="data", startrow=3, startcol=2, index=False)
    with pytest.raises(InputError, match=r"row 10 of a\.xlsx\), .* “maybe”"):
        read_study(Upload("a.xlsx", file.getvalue()))
