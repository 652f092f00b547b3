"""Each stated limit refuses a file that is really past it, in little memory.

The cases run in one child process with a cap on its memory:
`python -m tests.core.reading.test_limits`.
"""

import io
import json
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, read_ratings, read_study
from conjoint_core.data import limits
from conjoint_core.reading.files import Upload
from conjoint_core.resources import ROOT
from tests.support import exports
from tests.support.exports import csv, members

MEMORY = 1_200 * 10**6  # above what the imports take
HEADER = b"id,task,chosen,brand\n"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")


def text(content):
    return [Upload("survey.csv", content)]


def large_file(folder):
    with (path := folder / "large.csv").open("wb") as sparse:
        sparse.truncate(limits.FILE_MEGABYTES * 10**6 + 1)
    return [path]


def long_table(tasks, size, **attributes):
    rows = np.arange(tasks * size)
    keys = {"id": 1, "task": rows // size, "chosen": (rows % size == 0) * 1}
    shown = {name: [f"x{k}" for k in rows % count] for name, count in attributes.items()}
    return [pd.DataFrame(keys | shown)]


def sheet(cells, shared=b"x"):
    parts = members(exports.workbook("a.xlsx", a=pd.DataFrame({"a": ["x"]})).content)
    parts["xl/worksheets/sheet1.xml"] = b"<worksheet><sheetData>%s</sheetData></worksheet>" % cells
    parts["xl/sharedStrings.xml"] = b"<sst><si><t>%s</t></si></sst>" % shared
    return [Upload("survey.xlsx", exports.zipped(parts))]


def stray(cell):
    return sheet(b'<row><c r="A1"><v>1</v></c></row><row><c s="1" r="%s"><v>1</v></c></row>' % cell)


def repeated_cells(columns):
    rows = (
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value="1" '
        f'table:number-columns-repeated="{columns}" office:value-type="float"/></table:table-row>'
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table table:name="a">{rows}</table:table>',
    }
    return [Upload("survey.ods", exports.zipped(parts))]


def announcing(name, content, member, megabytes):
    """An archive whose directory gives this member's size; `zipfile` never unpacks more."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as written:
        for own, data in members(content).items():
            written.writestr(own, data)
        written.getinfo(member).file_size = megabytes * 10**6 + 1
    return [Upload(name, file.getvalue())]


def saved():
    return (ROOT / "tests" / "data" / "simulated_version_1.conjoint").read_bytes()


def project_with(body):
    parts = members(saved())
    parts["data.csv"] = parts["data.csv"].partition(b"\n")[0] + b"\n" + body
    return [Upload("project.conjoint", exports.zipped(parts))]


def spss(frame, rows, **options):
    """A file whose header announces this many rows."""
    content = exports.sav(frame, **options).content
    return [Upload("survey.sav", content[:80] + struct.pack("<i", rows) + content[84:])]


def design_and_answers(people, tasks, concepts, questions):
    rows, ids = np.arange(tasks * concepts), np.arange(people)
    design = {"Version": 1, "Task": 1 + rows // concepts, "Concept": 1 + rows % concepts}
    answers = {f"TV_Random{task + 1}": 1 + (ids + task) % 2 for task in range(tasks)}
    answers |= {f"About {k}x": ids % 2 for k in range(questions)}
    return [
        csv("design.csv", pd.DataFrame(design | {"Brand": rows % 3})),
        csv("answers.csv", pd.DataFrame({"sys_RespNum": ids} | answers)),
    ]


def wide():
    names = ",".join(f"price_{k}" for k in range(1, 101))
    return text(f"choice,{names}\n1{',1' * 100}\n".encode() + b"1,1\n2,1\n" * 50_001)


def cho():
    person = b"1 1000 1 4000 1\n" + b"1 " * 1000 + (b"100 1\n" + b"1 " * 102) * 4000
    return [Upload("survey.cho", person * 2)]


CASES = {  # the files, and the end of what is said of them
    "megabytes": (large_file, "MB; the limit is 500."),
    "rows": (lambda _: text(HEADER + b"1,1,1,a\n" * 10_001_000), "rows; the limit is 10,000,000"),
    "columns": (lambda _: text(b"a," * 10_001 + b"\n1,2\n"), "columns; the limit is 10,000"),
    "short rows": (lambda _: text(b"a," * 9_000 + b"\n1" * 10**6), "the limit is 500,000,000"),
    "levels": (lambda _: long_table(1500, 2, brand=801), "levels; the limit is 800"),
    "all levels": (
        lambda _: long_table(500, 2, **dict.fromkeys("abcdef", 190)),
        "levels in all; the limit is 1,000",
    ),
    "alternatives": (lambda _: long_table(3, 101, brand=3), "alternatives; the limit is 100"),
    "one respondent": (lambda _: long_table(2001, 2, brand=3), "rows; the limit is 4,000"),
    "ranks": (lambda _: [pd.DataFrame({"rating": range(102), "a": 1})], "the limit is 101"),
    "workbook unpacked": (
        lambda _: announcing("a.xlsx", sheet(b"")[0].content, "xl/sharedStrings.xml", 1000),
        "MB unpacked; the limit is 1,000",
    ),
    "stray cell": (lambda _: stray(b"XFD1000000"), "cells; the limit is 100,000,000"),
    "nearer stray cell": (lambda _: stray(b"ZZ1000000"), "cells; the limit is 100,000,000"),
    "shared text": (
        lambda _: sheet(b'<row><c t="s"><v>0</v></c></row>' * 10**5, b"x" * 30_000),
        "MB unpacked; the limit is 1,000",
    ),
    "repeated cells": (lambda _: repeated_cells(16_000), "too large"),
    "fewer repeated cells": (lambda _: repeated_cells(90), "too large"),
    "SPSS cells": (
        lambda _: spss(pd.DataFrame(np.ones((2, 20))).add_prefix("q"), 6 * 10**6),
        "cells; the limit is 100,000,000",
    ),
    "SPSS unpacked": (
        lambda _: spss(pd.DataFrame({"q": ["x" * 200]}), 6 * 10**6, compress=True),
        "MB unpacked; the limit is 1,000",
    ),
    "design × people": (
        lambda _: design_and_answers(10_001, 10, 100, 0),
        "rows; the limit is 10,000,000",
    ),
    "design × questions": (
        lambda _: design_and_answers(1000, 10, 100, 510),
        "cells; the limit is 500,000,000",
    ),
    "wide": (lambda _: wide(), "rows; the limit is 10,000,000"),
    "cho": (lambda _: cho(), "cells; the limit is 500,000,000"),
    **{
        member: (
            lambda _, given=(member, size): announcing("project.conjoint", saved(), *given),
            f"MB unpacked; the limit is {size:,}",
        )
        for member, size in {"project.json": 100, "data.csv": 1000, "utilities.csv": 500}.items()
    },
    "project rows": (lambda _: project_with(b"1\n" * 10_000_001), "the limit is 10,000,000"),
    "project row": (lambda _: project_with(b"1," * 10**7 + b"\n"), "too few or too many cells"),
}
READERS = {"ranks": read_ratings}


@pytest.fixture(scope="module")
def refusals():
    command = [sys.executable, "-m", "tests.core.reading.test_limits"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return {case: message for case, _, message in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_refused_in_little_memory(refusals, case):
    assert CASES[case][1] in refusals[case]


def main():
    """Print each case's processor seconds and message."""
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (used + MEMORY,) * 2)
    for case, (make, _) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            files, start, message = make(Path(folder)), time.process_time(), "It was read."
            try:
                READERS.get(case, read_study)(files)
            except InputError as error:
                message = str(error)
            print(json.dumps([case, round(time.process_time() - start, 2), message]), flush=True)


if __name__ == "__main__":
    main()
