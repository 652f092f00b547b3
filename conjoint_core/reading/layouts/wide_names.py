"""The ways to read a wide table's column names as an attribute and an alternative."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.layouts import answers
from conjoint_core.reading.roles import names
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

NO_COLUMN = "-"  # in the option `attributes`, for an alternative that lacks the attribute
CHOSEN = "chosen|selected|picked|preferred|winner|accepted"
_PASSED_OVER = rf"(?:not?n?|un)[\s._-]?(?:{CHOSEN})\d?|rejected\d?|other\d?|loser"
_WORD = r"(?:alt|alternative|option|opt|concept|product|profile)"
_SCHEMES = [  # each splits a name into the attribute (stem) and the alternative (key)
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<stem>.*?\D)(?:[\s._-]+{_WORD})?[\s._-]*(?P<key>\d{{1,3}})",  # price_1
        rf"(?:{_WORD}|[a-z])?[\s._-]*(?P<key>\d{{1,3}})[\s._-]*(?P<stem>\D.*)",  # alt1.price
        rf"(?P<stem>.+?)[\s._-]*(?P<key>{_PASSED_OVER}|{CHOSEN})",  # price_not_chosen
        rf"(?P<key>{_PASSED_OVER}|{CHOSEN})[\s._-]*(?P<stem>.+)",
        r"(?P<stem>.+)[\s._-](?P<key>[^\W_]+)",  # price_car
        r"(?P<key>[^\W_]+)[\s._-](?P<stem>.+)",  # CAR_COST
        r"(?P<stem>[^.]+)\.(?P<key>.+)",  # price.air_france
        r"(?P<stem>.+)_(?P<key>[^_]+)",  # price_air france
        r"(?P<stem>.+)(?-i:(?<=[a-z])(?P<key>[A-F]))",  # priceA
    )
]
_ATTRIBUTE = re.compile(r"tt|tc|co|time|cost|price|fare|brand|size|wait|access")

Stems = dict[str, dict[str, Column]]  # columns by attribute, and then by alternative


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns by attribute and alternative."""

    keys: tuple[str, ...]  # the alternatives, in order
    stems: Stems

    @cached_property
    def names(self) -> set[str]:
        return {column.name for by_key in self.stems.values() for column in by_key.values()}

    @property
    def is_numbered(self) -> bool:
        return all(key.isdigit() or len(key) == 1 for key in self.keys)

    @cached_property
    def availability(self) -> str | None:
        """The stem that says which alternatives were offered, as in CAR_AV."""
        for stem, by_key in self.stems.items():
            is_negated = names.plain(stem).startswith(("un", "not"))
            has_flags = any(column.is_flag() for column in by_key.values())
            if names.suggests(stem, Role.AVAILABLE) and has_flags and not is_negated:
                return stem
        return None

    @cached_property
    def likeness(self) -> float:
        """The share of attributes whose columns hold the same kind of values."""
        return float(np.mean([_are_alike(list(by_key.values())) for by_key in self.stems.values()]))

    @property
    def points(self) -> int:
        """How much speaks for these being alternatives, before any answer is looked at."""
        signs = {
            "has availability": (3, self.availability),
            "is numbered": (3, self.is_numbered),
            "has alike columns": (2, self.likeness > 0.7),
            "has a usual attribute": (2, any(_ATTRIBUTE.fullmatch(s.lower()) for s in self.stems)),
            "is transposed": (-3, all(re.search(rf"(?i){_WORD}\W?\d", s) for s in self.stems)),
            "may be transposed": (-1, all(re.match(r"(?i)a\d", stem) for stem in self.stems)),
        }
        return sum(points for points, holds in signs.values() if holds)

    def place(self, label: str) -> int:
        """The alternative that an answer names, from 1, or one of `answers`' other outcomes."""
        keys = [key.casefold() for key in self.keys]
        if (key := cells.key(label)) in keys:
            return 1 + keys.index(key)
        place = answers.position(label)
        return 1 + keys.index(str(place)) if place > 0 and str(place) in keys else place

    def columns(self) -> dict[str, list[Column | None]]:
        """Each attribute's columns, in the alternatives' order."""
        return {stem: list(map(by_key.get, self.keys)) for stem, by_key in self.stems.items()}


def attributes_text(columns: Mapping[str, Sequence[Column | None]]) -> str:
    """The option `attributes` as one text, for the answer to a question."""
    return "|".join(
        f"{stem}=" + ";".join(column.name if column else NO_COLUMN for column in listed)
        for stem, listed in columns.items()
    )


def pointed(
    table: Table, attributes: Mapping[str, Sequence[str]]
) -> dict[str, list[Column | None]]:
    """The columns that the analyst names for each attribute."""
    counts = {len(listed) for listed in attributes.values()}
    if len(counts) > 1 or min(counts) < 2:
        raise InputError(
            "Each attribute needs as many columns as the others, one for each alternative, but "
            + ", ".join(f"“{name}” has {len(listed)}" for name, listed in attributes.items())
            + f". Write {NO_COLUMN} for an alternative that lacks the attribute."
        )
    every = [name.casefold() for listed in attributes.values() for name in listed]
    if twice := [n for n, count in Counter(every).items() if count > 1 and n != NO_COLUMN]:
        raise InputError(f"The column “{twice[0]}” is named twice among the attributes.")
    return {
        stem: [None if name == NO_COLUMN else table.column(name) for name in listed]
        for stem, listed in attributes.items()
    }


def grids(columns: Sequence[Column]) -> list[Grid]:
    """The different grids that the schemes make of these columns."""
    distinct: dict[frozenset[frozenset[str]], Grid] = {}
    for scheme in _SCHEMES:
        if grid := _grid(columns, scheme):
            by_attribute = (
                frozenset(c.name for c in keyed.values()) for keyed in grid.stems.values()
            )
            distinct.setdefault(frozenset(by_attribute), grid)
    return list(distinct.values())


def _are_alike(columns: Sequence[Column]) -> bool:
    """Whether each column shares a value with another."""
    counts = Counter(label for column in columns for label in column.values[:500])
    shared = [any(counts[label] > 1 for label in column.values[:500]) for column in columns]
    return len(columns) == 1 or sum(shared) > 0.6 * len(shared)


def _grid(columns: Sequence[Column], scheme: re.Pattern[str]) -> Grid | None:
    stems: Stems = {}
    spelled: dict[str, str] = {}  # the first spelling of each stem and key
    for column in columns:
        if match := scheme.fullmatch(column.name):
            parts = match["stem"].strip(" ._-"), match["key"]
            stem, key = (spelled.setdefault(part.casefold(), part) for part in parts)
            stems.setdefault(stem, {})[key.lstrip("0") or "0"] = column

    # The alternatives are the keys that most stems have. Stems with other keys are no attributes.
    counts = Counter(key for by_key in stems.values() if len(by_key) > 1 for key in by_key)
    most = max(counts.values(), default=0)
    common = {key for key, count in counts.items() if count >= max(most / 2, min(most, 2))}
    available = [stem for stem in stems if names.suggests(stem, Role.AVAILABLE)]
    for stem in available:
        if len(stems[stem].keys() & common) > 1:  # an opt-out has no other column
            common |= stems[stem].keys()
    common |= _with_one_column(columns, stems, common)
    stems = {stem: by_key for stem, by_key in stems.items() if by_key.keys() <= common}

    fullest_first = sorted(stems, key=lambda stem: (stem in available, -len(stems[stem])))
    grid = Grid(tuple(dict.fromkeys(key for stem in fullest_first for key in stems[stem])), stems)
    if grid.is_numbered:
        grid = replace(grid, keys=tuple(sorted(grid.keys, key=cells.natural_key)))
    if len(stems) == 1 and (names.is_nameless(min(stems)) or not grid.likeness):
        return None  # V1, V2, V3 are only columns
    return grid if 2 <= len(grid.keys) <= limits.ALTERNATIVES else None


def _with_one_column(columns: Sequence[Column], stems: Stems, keys: set[str]) -> set[str]:
    """Further alternatives that only one attribute describes, as a price does a status quo."""
    answer_columns = names.hinted(columns, Role.ANSWER)
    picked = {
        cells.key(x) for column in answer_columns for x in column.values[: limits.ALTERNATIVES]
    }
    people = names.hinted(columns, Role.RESPONDENT)[:1]

    def is_alternative(stem: str, key: str) -> bool:
        """And not the last of some questions about the person, such as Q1 to Q3."""
        if key.isdigit() and _ATTRIBUTE.fullmatch(stem.casefold()):
            return True
        first = stems[stem][min(keys)]
        varies = any(groups.disagreeing(ids.codes, first.codes).mean() > 0.1 for ids in people)
        is_fixed = len(stems[stem][key].values) == 1
        return key.casefold() in picked and (varies or is_fixed or not key.isdigit())

    return {
        key
        for stem, by_key in stems.items()
        if len(keys) > 1 and len(by_key) == len(keys) + 1 and by_key.keys() > keys
        for key in by_key.keys() - keys
        if is_alternative(stem, key)
    }
