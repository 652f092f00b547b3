"""Cells that name the chosen alternative, and finding the columns that hold them."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.options import NO_DUAL_RESPONSE, Options
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

SKIPPED, NONE, UNKNOWN = 0, -1, -2
_PLACE = re.compile(r"(?:\D*?[\s#_.-]?(\d{1,3})|(?:.*[\s_])?([a-l]))\W*")
_WORDS = {"left": 1, "right": 2, "first": 1, "second": 2, "third": 3, "fourth": 4}
_MOST_OFFERED = 6
_MOST_REPLIES = 8


def position(label: str) -> int:
    """The place, from 1, that a cell such as “2”, “choice2” or “Car B” names."""
    key = cells.key(label)
    if key in ("", "0", cells.UNANSWERED):
        return SKIPPED
    if re.fullmatch(r"[-−]\d+", key):
        return UNKNOWN
    if cells.says_none(key):
        return NONE
    if match := _PLACE.fullmatch(key):
        return int(match[1]) if match[1] else ord(match[2]) - ord("a") + 1
    return next((place for word, place in _WORDS.items() if word in key.split()), UNKNOWN)


def as_positions(table: Table, column: Column, zero: str = "") -> Column:
    """The column with “1”, “2”, “None” or blanks. Other cells stay, to be reported."""
    if (codes := table.uncoded.get(column.name)) and UNKNOWN in map(position, column.values):
        column = codes
    spelled = {SKIPPED: "", NONE: "None"}
    places = zip(column.labels, map(position, column.labels), strict=True)
    names = [x if p == UNKNOWN else spelled.get(p, str(p)) for x, p in places]
    zeros = (cells.key(label) == "0" for label in column.labels)
    return column.relabelled(
        [zero if is_zero else x for x, is_zero in zip(names, zeros, strict=True)]
    )


def zero_means(table: Table, columns: Sequence[Column], options: Options) -> str:
    """“None” or a blank. A few zeros are skips; many could be None, or the first alternative."""
    zeros = np.array([column.where(lambda x: cells.key(x) == "0") for column in columns])
    answered = sum(np.count_nonzero(column.codes) for column in columns)
    if options.unanswered is None and options.none != "0" and zeros.sum() > max(20, answered / 10):
        slot, row = np.argwhere(zeros)[0]
        raise QuestionError(
            f"{zeros.sum():,} of {answered:,} answers are 0, such as “{columns[slot].name}” in "
            f"{table.place(row)}. If 0 is the first alternative, add 1 to every answer in the "
            "file. Otherwise say what it means.",
            option="unanswered",
            answers={"none": "They chose None", "skip": "They skipped these tasks"},
        )
    if options.none == "0":
        return "0"
    return "None" if options.unanswered == "none" else ""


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


def _windows(
    columns: Sequence[Column],
    fitting: list[Column],
    places: dict[str, list[int]],
    tasks: int,
    size: int,
) -> list[tuple[str, ...]]:
    """The runs that could be the answers. Numbered names win, unless the file's order disputes."""
    order = {column.name: place for place, column in enumerate(columns)}

    def within(run: list[Column]) -> list[tuple[str, ...]]:
        found = (tuple(c.name for c in run[k : k + tasks]) for k in range(len(run) - tasks + 1))
        return [own for own in found if {1, size} <= {p for name in own for p in places[name]}]

    def full(window: tuple[str, ...]) -> int:
        return sum(size in places[name] for name in window)

    numbered = [own for run in numbered_runs(fitting) for own in within(run)]
    side_by_side = [own for own in within(fitting) if order[own[-1]] - order[own[0]] < tasks]
    rivals = [
        rival
        for rival in side_by_side
        if all(set(own).isdisjoint(rival) or full(rival) > full(own) for own in numbered)
    ]
    as_filed = [tuple(sorted(own, key=order.__getitem__)) for own in numbered]
    # Q1, Q10, Q11, Q2 is only a sorted file.
    moved = [own for own in as_filed if list(own) != sorted(own)]
    return list(dict.fromkeys([*numbered, *moved, *rivals]))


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
    windows = _windows(columns, fitting, places, tasks, size)
    if len(windows) == 1:
        return [table.columns[name] for name in windows[0]]
    if not windows:
        raise InputError(
            f"No {tasks} columns of {table.name} look like answers from 1 to {size}, one for each "
            "task. Name the answer columns, in task order."
        )
    raise QuestionError(
        f"Several runs of columns in {table.name} could be the answers to the {tasks} tasks.",
        option="answers",
        answers={"|".join(own): f"They are {', '.join(own)}" for own in windows[:_MOST_OFFERED]},
    )


def proposal(columns: Sequence[Column]) -> str:
    """A note on columns that nothing but their order links to the tasks."""
    return f"The answers are read from {columns[0].name} to {columns[-1].name}, in task order."


def dual_responses(
    table: Table, columns: Sequence[Column], answers: Sequence[Column], options: Options
) -> list[Column | None]:
    """A second run of columns, with one beside each answer: a yes or no, or named like buying."""
    places, taken = {name: k for k, name in enumerate(table.columns)}, {c.name for c in answers}
    few = [c for c in columns if c.name not in taken and len(c.values) <= _MOST_REPLIES]

    def is_named(run: list[Column]) -> bool:
        return bool(re.search(r"dual|none|buy|purchas", run[0].name.casefold()))

    def replies_in(run: list[Column]) -> set[str]:
        return {cells.key(x) for c in run for x in c.values} - {"", cells.UNANSWERED}

    for run in sorted(numbered_runs(few), key=lambda x: (not is_named(x), len(replies_in(x)) > 3)):
        if len(run) != len(answers) or len(run) < 2:
            continue
        beside = all(
            places[b.name] == places[a.name] + 1 for a, b in zip(answers, run, strict=True)
        )
        named, replies, name = is_named(run), replies_in(run), run[0].name.casefold()
        if not (named or (beside and (options.would_buy or len(replies - {"0"}) <= 2))):
            continue
        # Under a name such as “none1” or “would_not_buy1”, a yes could mean either.
        if not (
            options.would_buy
            or (named and not re.search(r"none|not|(?<![a-z])no.?(buy|pur)", name))
        ):
            meanings = {key: f"“{key}” means that they would buy" for key in sorted(replies)}
            raise QuestionError(
                f"In {table.name}, another question follows each answer: {run[0].name} to "
                f"{run[-1].name}. Does it ask whether they would really buy their pick?",
                option="would_buy",
                answers={**meanings, NO_DUAL_RESPONSE: "It is no such question"},
            )
        return [*run]
    return [None] * len(answers)
