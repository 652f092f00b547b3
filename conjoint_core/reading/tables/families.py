"""Families of columns, whose names differ in one counter only: Q7_1, Q7_2… or Q8a, Q8b…"""

import re
from collections.abc import Iterator, Sequence

from conjoint_core.reading.tables.column import Column

# A number; or a letter that stands alone, or that ends the name.
_COUNTER = re.compile(r"\d{1,9}|(?<![a-z])[a-z](?![a-z])|[a-z]$")

Pattern = tuple[str, str]  # what stands before and after the counter


def counters(name: str) -> Iterator[tuple[Pattern, int | str]]:
    """Each way to read the name as a pattern and a counter."""
    name = name.lower()
    for match in _COUNTER.finditer(name):
        counter = int(match[0]) if match[0].isdecimal() else match[0]
        yield (name[: match.start()], name[match.end() :]), counter


def by_pattern(columns: Sequence[Column]) -> list[tuple[Pattern, dict[int | str, Column]]]:
    """The families of two or more, each in its counter's order. Letters must run a, b, c…"""
    members: dict[tuple[Pattern, type], dict[int | str, Column]] = {}
    for column in columns:
        for pattern, counter in counters(column.name):
            members.setdefault((pattern, type(counter)), {})[counter] = column
    families = []
    for (pattern, kind), family in members.items():
        order = sorted(family, key=lambda counter: str(counter).zfill(9))
        is_alphabet = order == [chr(ord("a") + place) for place in range(len(order))]
        if len(family) > 1 and (kind is int or is_alphabet):
            families.append((pattern, {counter: family[counter] for counter in order}))
    return families


def of(columns: Sequence[Column]) -> list[list[Column]]:
    return [list(family.values()) for _, family in by_pattern(columns)]
