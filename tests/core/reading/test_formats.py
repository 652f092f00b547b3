"""What each kind of file knows beyond its cells."""

import io

import pandas as pd
import pytest

from conjoint_core import read_study
from conjoint_core.reading.files import Upload
from tests.support import exports
from tests.support.surveys import essence, long, wide

TABLE = long(people=8)


def workbook(edit, **sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        for title, frame in sheets.items():
            frame.to_excel(writer, sheet_name=title, index=False, startcol=1, startrow=2)
        edit(writer.book, writer.sheets)
    return Upload("a.xlsx", file.getvalue())


@pytest.mark.parametrize("arrange", [lambda t: t, wide], ids=["long", "wide"])
def test_a_hidden_sheet_is_read_only_when_named(arrange):
    file = workbook(lambda _, sheets: sheets["Old"].hide(), New=TABLE, Old=arrange(long(people=20)))
    assert read_study(file).n_respondents == 8
    assert "hidden sheet “Old”) was not used" in read_study(file).notes[0]
    assert read_study(file, sheet="Old").n_respondents == 20


@pytest.mark.parametrize(
    ("code", "levels"),
    [
        (9, ["5%", "7.5%", "990%"]),
        ('"$"#,##0.00', ["$0.05", "$0.075", "$9.90"]),
        ("#,##0.00\\ [$€-407]", ["0.05 €", "0.075 €", "9.90 €"]),
        ('0.0"%"', ["0.05%", "0.075%", "9.9%"]),
        ("[$-409]0.00", ["0.05", "0.075", "9.9"]),
    ],
)
def test_excels_signs_are_kept_and_nothing_is_rounded(code, levels):
    def edit(book, sheets):
        sheets["a"].set_column("G:G", None, book.add_format({"num_format": code}))

    table = TABLE.assign(price=TABLE.price.map({10: 0.05, 15: 0.075, 20: 9.9}))
    assert read_study(workbook(edit, a=table)).summary()["attributes"]["price"] == levels


@pytest.mark.parametrize("version", [114, 118])
def test_stata_with_value_labels_in_their_order(version):
    file, order = io.BytesIO(), ["Cask", "Acme", "Bolt"]
    table = TABLE.assign(brand=pd.Categorical(TABLE.brand, order))
    table.to_stata(file, write_index=False, version=version)
    study = read_study(Upload("a.dta", file.getvalue()))
    assert essence(study) == essence(read_study(TABLE))
    assert list(study.attributes[0].levels) == order


def test_spss_keeps_the_order_of_value_labels_in_a_wide_file():
    words = {1: "Cask", 2: "Acme", 3: "Bolt"}
    frame = wide(
        TABLE.assign(brand=TABLE.brand.map({v: k for k, v in words.items()}))
    ).infer_objects()
    file = exports.sav(frame, variable_value_labels={f"brand_{k}": words for k in (1, 2, 3)})
    assert list(read_study(file).attributes[0].levels) == list(words.values())


def test_spss_takes_an_encoding():
    content = exports.sav(TABLE).content.replace(b"Acme", "Тула".encode("cp1251"))
    assert "Тула" in read_study(Upload("a.sav", content), encoding="cp1251").attributes[0].levels


@pytest.mark.parametrize("with_titles", [False, True])
def test_an_att_file_names_the_levels_of_a_cho_file(table, study, with_titles):
    lines = []
    for title, levels in exports.names(table).items():
        lines += [title, *levels] if with_titles else levels
    found = read_study([Upload("study.att", "\r\n".join(lines).encode()), exports.cho(table)])
    assert essence(found) == essence(study)
    assert (found.attributes[0].name == "Monthly price") == with_titles


def test_an_att_file_that_does_not_fit_does_not_stop_the_load(table):
    found = read_study([Upload("study.att", b"Acme\nBolt\n"), exports.cho(table)])
    assert any("study.att was not used" in note for note in found.notes)


def test_tabs_and_line_breaks_in_a_question_are_no_separators(table, study):
    frame = exports.design_tool(table)
    texts = [["Which would you pick?" + "\n\t\t<td>\tx;y" * 60] * frame.shape[1]]
    file = exports.csv("q.csv", pd.concat([pd.DataFrame(texts, columns=frame.columns), frame]))
    assert essence(read_study(file)) == essence(study)


def test_the_separator_can_be_named():
    file = Upload("a.txt", TABLE.to_csv(index=False, sep=" ").encode())
    assert essence(read_study(file, separator="space")) == essence(read_study(TABLE))
