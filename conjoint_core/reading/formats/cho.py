"""Sawtooth's .cho: whole numbers, with a block for each person and in it one for each task."""

import io
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, NoReturn

import numpy as np

from conjoint_core.arrays import ranges
from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.roles import other_methods
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Origin, Table

_START = re.compile(r"\s*\S+[ \t]+\d+[ \t]+\d+[ \t]+\d+[ \t]+[012][ \t]*[\r\n][\d\s.-]*")
_WORD = re.compile(r"[^\s,;\ufeff\x1a]+")  # a spreadsheet may have put separators between them
_DUAL_RESPONSE = 2


def is_cho(name: str, start: str) -> bool:
    return name.casefold().endswith(".cho") or bool(
        _START.fullmatch(start[:2000]) and "\t" not in start
    )


class _Words:
    """The file's words as codes into `labels`, each with its line, and a place among them."""

    def __init__(self, name: str, text: str) -> None:
        known, codes, counts = {"": BLANK}, array("i"), array("i")
        for line in io.StringIO(text, newline=None):
            words = _WORD.findall(line)
            codes.extend([known.setdefault(word, len(known)) for word in words])
            counts.append(len(words))
        self.name, self.at, self.labels, self.codes = name, 0, list(known), np.array(codes)
        self.lines = np.repeat(np.arange(1, len(counts) + 1, dtype=np.int32), counts)

    def refuse(self, problem: str, remedy: str = "Export the file again.") -> NoReturn:
        raise InputError(f"Line {self.lines[self.at - 1]} of {self.name} {problem}. {remedy}")

    def skip(self, count: int) -> int:
        """Pass over some words, and give the place of the first."""
        self.at += count
        if self.at > len(self.codes):
            self.at = len(self.codes)
            self.refuse("is the last, in the middle of a respondent")
        return self.at - count

    def count(self, what: str, low: int, high: int) -> int:
        word = self.labels[self.codes[self.skip(1)]]
        if not (word.isascii() and word.isdecimal() and len(word) < 9 and low <= int(word) <= high):
            allowed = f"from {low} to {high:,}" if low < high else f"which is {low}"
            self.refuse(f"should give {what}, {allowed}, but has “{word}”")
        return int(word)

    def column(self, title: str, places: np.ndarray) -> Column:
        return Column.of(title, self.codes[places], self.labels)


class _Task(NamedTuple):
    person: int  # the place of the id, which four counts and the extra variables follow
    number: int  # 0 stands in for a person without tasks
    start: int  # the place of its first level
    concepts: int
    none: int


def _tasks(words: _Words, extras: int, attributes: int) -> Iterator[_Task]:
    while words.at < len(words.codes):
        person = words.skip(1)
        words.count("the count of extra variables", extras, extras)
        words.count("the count of attributes", attributes, attributes)
        tasks = words.count("the count of tasks", 0, limits.ALTERNATIVES_PER_RESPONDENT)
        if (none := words.count("whether None was offered", 0, 2)) == _DUAL_RESPONSE:
            remedy = "Export the design and the answers as CSV files, and give both."
            words.refuse("announces dual-response None, which is not read from .cho files", remedy)
        words.skip(extras)
        if not tasks:
            yield _Task(person, 0, person, 0, 0)
        for number in range(1, tasks + 1):
            concepts = words.count("the count of concepts", 1, limits.ALTERNATIVES)
            if words.count("the depth of preference", 1, limits.ALTERNATIVES) > 1:
                evidence = f"line {words.lines[words.at - 1]} asks for more than the first choice"
                raise other_methods.refusal(words.name, other_methods.RANKING, evidence)
            yield _Task(person, number, words.skip(concepts * attributes + 2), concepts, none)


def to_long(name: str, text: str) -> Table:
    words = _Words(name, text)
    if not len(words.codes):
        raise InputError(f"{name} is empty. Export the file again.")
    words.skip(1)
    extras = words.count("the count of extra variables", 0, limits.ALL_LEVELS)
    attributes, words.at = words.count("the count of attributes", 1, limits.ALL_LEVELS), 0
    tasks = np.array(list(_tasks(words, extras, attributes)))
    sizes = tasks[:, 3] + tasks[:, 4]
    if not sizes.any():
        raise InputError(f"{name} has no tasks. Export the file again.")
    limits.check_table(sizes.sum(), extras + attributes, name)
    person, number, start, concepts, _ = np.repeat(tasks, sizes, axis=0).T
    place = ranges(np.zeros_like(sizes), sizes)
    first, answer = start + place * attributes, start + concepts * attributes
    is_none = place == concepts
    keys = {
        Role.RESPONDENT: words.column("Respondent", person),
        Role.TASK: Column.numbers("Task", number),
        Role.ALTERNATIVE: Column.numbers("Concept", place + 1),
        Role.ANSWER: words.column("Answer", answer),
        Role.NONE: Column.numbers("None", is_none.astype(np.int8)),
        Role.TIME: words.column("Seconds", answer + 1),
    }
    shown = [
        Column.of(
            f"Attribute {k + 1}",
            np.where(is_none, BLANK, words.codes.take(first + k, mode="clip")),
            words.labels,
        ).without("0")
        for k in range(attributes)
    ]
    items = [c for c in shown if set(c.values) == {"1", "-1"} and np.mean(c.codes == BLANK) > 0.5]
    if len(items) > max(2, attributes / 2):
        evidence = "each item is coded 1 in one task and −1 in the next"
        raise other_methods.refusal(name, other_methods.BEST_WORST, evidence)
    about = [words.column(f"Extra {k + 1}", person + 5 + k) for k in range(extras)]
    origin = Origin(
        "Sawtooth's .cho",
        parts=(f"{name}: the choices",),
        roles={column.name: role for role, column in keys.items()}
        | {column.name: Role.LEVELS for column in shown}
        | {column.name: Role.IGNORE for column in about[:1]},  # the interview's duration
        blanks_are_skips=True,
    )
    idle = tasks[sizes == 0, 0]
    nobody = Table.of_file(name, [], words.lines[idle]).left_out(
        np.arange(len(idle)), words.column("Respondent", idle), "", "they have no tasks"
    )
    table = Table.of_file(name, [*keys.values(), *shown, *about], words.lines[first])
    return replace(table, origin=replace(origin, left_out=(nobody,)))
