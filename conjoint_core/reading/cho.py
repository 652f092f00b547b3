"""Sawtooth's .cho: whole numbers, with a block for each person and in it one for each task."""

import re
from typing import NoReturn

import numpy as np

from conjoint_core import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.roles import Role
from conjoint_core.reading.table import Column, Origin, Table

_START = re.compile(r"\s*\S+[ \t]+\d+[ \t]+\d+[ \t]+\d+[ \t]+[012][ \t]*[\r\n][\d\s.-]*")


def is_cho(name: str, start: str) -> bool:
    return name.casefold().endswith(".cho") or bool(
        _START.fullmatch(start[:2000]) and "\t" not in start
    )


class _Numbers:
    """The file's words, one after another, each with its line."""

    def __init__(self, name: str, text: str) -> None:
        lines = [line.split() for line in text.splitlines()]
        self.name, self.at = name, 0
        self.words = [word for line in lines for word in line]
        self.lines = np.repeat(np.arange(1, len(lines) + 1), [len(line) for line in lines])

    def refuse(self, problem: str, remedy: str = "Export the file again.") -> NoReturn:
        raise InputError(
            f"Line {self.lines[max(self.at - 1, 0)]} of {self.name} {problem}. {remedy}"
        )

    def take(self, count: int) -> list[str]:
        self.at += count
        if self.at > len(self.words):
            self.at = len(self.words)
            self.refuse("is the last, in the middle of a respondent")
        return self.words[self.at - count : self.at]

    def count(self, what: str, low: int, high: int) -> int:
        (word,) = self.take(1)
        if not (word.isascii() and word.isdecimal() and len(word) < 9 and low <= int(word) <= high):
            self.refuse(f"should give {what}, from {low} to {high:,}, but has “{word}”")
        return int(word)


def to_long(name: str, text: str) -> Table:
    numbers, lines = _Numbers(name, text), []
    rows: list[tuple[str, ...]] = []
    extras = attributes = 0
    while numbers.at < len(numbers.words):
        (person,), first = numbers.take(1), not rows
        extras = numbers.count(
            "the count of extra variables", *((0, 1000) if first else (extras,) * 2)
        )
        attributes = numbers.count(
            "the count of attributes", *((1, 500) if first else (attributes,) * 2)
        )
        tasks = numbers.count("the count of tasks", 0, limits.ALTERNATIVES_PER_RESPONDENT)
        if (none := numbers.count("whether None was offered", 0, 2)) == 2:
            remedy = "Export the design and the answers as CSV files, and give both."
            numbers.refuse(
                "announces dual-response None, which is not read from .cho files", remedy
            )
        about = numbers.take(extras)
        for task in range(1, tasks + 1):
            size = numbers.count("the count of concepts", 1, limits.ALTERNATIVES)
            numbers.count("the depth of preference", 1, 1)
            lines += [
                numbers.lines[min(numbers.at + k * attributes, len(numbers.words) - 1)]
                for k in range(size + none)
            ]
            concepts = [numbers.take(attributes) for _ in range(size)] + [["0"] * attributes] * none
            answer, seconds = numbers.take(2)
            for place, codes in enumerate(concepts, 1):
                rows.append(
                    (
                        person,
                        str(task),
                        str(place),
                        answer,
                        str(int(place > size)),
                        seconds,
                        *codes,
                        *about,
                    )
                )
        limits.check(len(rows), limits.ROWS, name, "alternatives or more", "Use fewer respondents.")
    if not rows:
        raise InputError(f"{name} has no tasks. Export the file again.")
    keys = {
        "Respondent": Role.RESPONDENT,
        "Task": Role.TASK,
        "Concept": Role.ALTERNATIVE,
        "Answer": Role.ANSWER,
        "None": Role.NONE,
        "Seconds": Role.TIME,
    }
    shown = [f"Attribute {number}" for number in range(1, attributes + 1)]
    titles = [*keys, *shown, *(f"Extra {number}" for number in range(1, extras + 1))]
    columns = {
        title: Column.texts(title, own)
        for title, own in zip(titles, zip(*rows, strict=True), strict=True)
    }
    for title in shown:
        columns[title] = columns[title].renamed([x * (x != "0") for x in columns[title].labels])
    roles = {
        **keys,
        **dict.fromkeys(shown, Role.LEVELS),
        **({"Extra 1": Role.IGNORE} if extras else {}),
    }
    origin = Origin(
        "Sawtooth's .cho", parts=(f"{name}: the choices",), roles=roles, blanks_are_skips=True
    )
    return Table(
        columns, (name,), np.zeros(len(rows), np.int16), np.array(lines), ".", origin=origin
    )
