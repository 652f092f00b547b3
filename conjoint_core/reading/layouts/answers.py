"""Cells that name the chosen alternative, and finding the columns that hold them."""

import re
from collections.abc import Iterator, Sequence

from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading import structure
from conjoint_core.reading.options import Options
from conjoint_core.reading.table import Column, Table

SKIPPED, NONE, UNKNOWN = 0, -1, -2
_PLACE = re.compile(r"(?:\D*?[\s#_.-]?(\d{1,3})|(?:.*[\s_])?([a-l]))\W*")
_WORDS = {"left": 1, "right": 2, "first": 1, "second": 2, "third": 3, "fourth": 4}
_MOST_OFFERED = 6


def position(label: str) -> int:
    """The place, from 1, that a cell such as “2”, “choice2” or “Car B” names."""
    key = structure.key(label)
    if key in ("", "0", "-99"):  # the last is Qualtrics' “seen but unanswered”
        return SKIPPED
    if structure.says_none(key):
        return NONE
    if match := _PLACE.fullmatch(key):
        return int(match[1]) if match[1] else ord(match[2]) - ord("a") + 1
    return next((place for word, place in _WORDS.items() if word in key.split()), UNKNOWN)


def as_positions(table: Table, column: Column) -> Column:
    """The column with “1”, “2”, “None” or blanks. Other cells stay, to be reported."""
    if (codes := table.uncoded.get(column.name)) and UNKNOWN in map(position, column.values):
        column = codes
    spelled = {SKIPPED: "", NONE: "None"}
    places = zip(column.labels, map(position, column.labels), strict=True)
    return column.renamed([x if p == UNKNOWN else spelled.get(p, str(p)) for x, p in places])


def numbered_runs(columns: Sequence[Column]) -> Iterator[list[Column]]:
    """Columns whose names differ in one number only, in that number's order."""
    families: dict[tuple[str, str], dict[int, Column]] = {}
    for column in columns:
        for match in re.finditer(r"\d{1,9}", name := column.name.casefold()):
            family = name[: match.start()], name[match.end() :]
            families.setdefault(family, {})[int(match[0])] = column
    return ([own[number] for number in sorted(own)] for own in families.values())


def given(table: Table, names: Sequence[str], tasks: int) -> list[Column]:
    """The columns that the analyst named."""
    if len(names) != tasks:
        raise InputError(
            f"The design has {tasks} tasks, so it needs {tasks} answer columns of {table.name}, "
            f"in task order; {len(names)} were named."
        )
    return [table.column(name) for name in names]


def find(
    table: Table, columns: Sequence[Column], tasks: int, size: int, options: Options
) -> list[Column]:
    """The one run of columns that can hold the answers to these tasks of `size` alternatives."""
    if options.answers:
        return given(table, options.answers, tasks)
    # A stray cell is a fault to report later; it must not hide its column.
    places = {c.name: [position(x) for x in as_positions(table, c).values] for c in columns}
    fitting = [
        column
        for column in columns
        if (own := places[column.name])
        and sum(p == UNKNOWN or p > size + 1 for p in own) <= (len(own) > 2)
    ]
    names = {column.name for column in fitting}
    runs = [run for run in numbered_runs(fitting) if len(run) >= tasks]
    if not runs:
        order = [place for place, column in enumerate(columns) if column.name in names]
        runs = [
            fitting[k : k + tasks]
            for k in range(len(fitting) - tasks + 1)
            if order[k + tasks - 1] - order[k] < tasks
        ]
    windows = {
        tuple(column.name for column in run[k : k + tasks]): run[k : k + tasks]
        for run in runs
        for k in range(len(run) - tasks + 1)
        if {1, size} <= {place for column in run[k : k + tasks] for place in places[column.name]}
    }
    if len(windows) == 1:
        return next(iter(windows.values()))
    if not windows:
        raise InputError(
            f"No {tasks} columns of {table.name} look like answers from 1 to {size}, one for each "
            "task. Name the answer columns, in task order."
        )
    offered = list(windows)[:_MOST_OFFERED]
    raise QuestionError(
        f"Several runs of columns in {table.name} could be the answers to the {tasks} tasks.",
        option="answers",
        answers={"|".join(own): f"They are {own[0]} to {own[-1]}" for own in offered},
    )


def proposal(columns: Sequence[Column]) -> str:
    """A note on columns that nothing but their order links to the tasks."""
    return f"The answers are read from {columns[0].name} to {columns[-1].name}, in task order."


def follow_ups(
    table: Table, columns: Sequence[Column], answers: Sequence[Column]
) -> list[Column | None]:
    """A second run of columns, with one beside each answer, that has two replies at most."""
    places, taken = {name: k for k, name in enumerate(table.columns)}, {c.name for c in answers}
    for run in numbered_runs([c for c in columns if c.name not in taken and len(c.values) <= 3]):
        if len(run) != len(answers) or len(run) < 2:
            continue
        beside = all(
            places[b.name] == places[a.name] + 1 for a, b in zip(answers, run, strict=True)
        )
        named = re.search(r"dual|none|buy|purchas", run[0].name.casefold())
        if (beside or named) and len({x.casefold() for c in run for x in c.values} - {"0"}) <= 2:
            return [*run]
    return [None] * len(answers)
