"""Whatever its names, a sound file can be read by pointing at its columns, also as a command."""

import shlex

import numpy as np
import pytest

from conjoint_core import InputError, read_study
from conjoint_core.cli import main
from conjoint_core.project import Project, open_project, to_bytes
from conjoint_core.project.reading import ChoiceReading
from conjoint_core.reading.candidates import UnclearError
from conjoint_core.reading.files import Upload
from conjoint_core.reading.options import Options
from tests.support import surveys
from tests.support.command import as_json
from tests.support.exports import csv
from tests.support.surveys import LEVELS, essence, long

TABLE = long(tasks=4)


def nameless(frame):
    return frame.set_axis([f"V{k}" for k in range(1, frame.shape[1] + 1)], axis=1)


def columns(first, count):
    return [f"V{k}" for k in range(first, first + count)]


def attributes(first, count):
    return {name: columns(first + place * count, count) for place, name in enumerate(LEVELS)}


def with_ticks():
    return surveys.wide(TABLE, columns=[*LEVELS, "chosen"]).drop(columns="choice")


POINTED = {
    "runs": (
        lambda: TABLE.drop(columns=["task", "alt"]),
        {"roles": "V1=respondent|(every 3 rows)=task|V5=answer"},
    ),
    "rounds": (
        lambda: TABLE.drop(columns="task"),
        {"roles": "V1=respondent|(each round of V2)=task|V6=answer"},
    ),
    "wide": (
        lambda: surveys.wide(TABLE),
        {"roles": "V1=respondent|V12=answer", "attributes": attributes(3, 3)},
    ),
    "ticks": (
        with_ticks,
        {"roles": "V1=respondent", "answers": columns(12, 3), "attributes": attributes(3, 3)},
    ),
    "tasks in a row": (
        lambda: surveys.tasks_in_a_row(TABLE, "{a}{n}.{k}"),
        {"answers": columns(2, 4), "attributes": attributes(6, 12)},
    ),
}


@pytest.mark.parametrize("kind", POINTED)
def test_pointing_reads_the_file_and_survives_saving(kind):
    make, options = POINTED[kind]
    reading = ChoiceReading.of([csv("a.csv", nameless(make()))], Options(**options))
    assert essence(reading.result) == essence(read_study(TABLE))
    saved = Upload("project.conjoint", to_bytes(Project().with_reading(reading)))
    reopened = open_project(saved).choices
    assert essence(reopened.amended(bad_tasks="skip").result) == essence(reading.result)


def test_a_person_who_is_also_the_task():
    table = long(people=5, tasks=1)
    frame = nameless(table.drop(columns="task"))
    for roles in ("V1=respondent|(each person)=task", "(each task)=respondent|V1=task"):
        assert essence(read_study(frame, roles=f"{roles}|V6=answer")) == essence(read_study(table))


def test_a_block_of_dual_responses():
    design, answers = surveys.design_and_answers(TABLE)
    likely = 1 + (TABLE.respondent + TABLE.task**2) % 5
    block = surveys.by_person(TABLE, likely, "Q9{x}")
    found = read_study(
        [design, answers.join(block, on="ID")], dual_responses=list(block), would_buy="4|5"
    )
    assert essence(found) == essence(read_study(TABLE.assign(would_buy=1 * (likely > 3))))


def test_all_missing_roles_are_asked_for_at_once():
    with pytest.raises(UnclearError, match=r"who answered, or which task .* was chosen"):
        read_study(nameless(surveys.wide(TABLE)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributes": "a=V3;V4|b=V6"}, "“a” has 2, “b” has 1"),
        ({"attributes": "a=V3;V3"}, "named twice"),
        ({"attributes": "a"}, "NAME=COLUMN"),
        ({"attributes": "a=V3;V4;V5", "answers": "V2|V12"}, "2 answer columns"),
        ({"roles": "(every 1 rows)=task"}, "from 2 to 100 rows"),
    ],
)
def test_wrong_pointing_is_named(options, message):
    with pytest.raises(InputError, match=message):
        read_study(nameless(surveys.wide(TABLE)), **options)


def test_the_command_points_and_takes_its_own_offers(tmp_path, capsys):
    path = str(tmp_path / "a.csv")
    nameless(surveys.wide(TABLE)).to_csv(path, index=False, sep=" ")
    flags = ["--separator", "space", "--role", "V1=respondent"]
    for name, listed in attributes(3, 3).items():
        flags += ["--attributes", f"{name}={';'.join(listed)}"]
    assert main(["check", path, *flags]) == 1
    offer = shlex.split(capsys.readouterr().err.partition("give ")[2].rstrip(".\n"))
    expected = np.bincount(TABLE.alt, TABLE.chosen)[1:].tolist()
    assert as_json(capsys, "check", path, *flags, *offer)["choices"] == expected
