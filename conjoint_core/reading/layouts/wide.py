"""A row per task, with a column for each attribute of each alternative: mlogit, Apollo, Biogeme."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, permutations

import numpy as np

from conjoint_core.arrays import Flags
from conjoint_core.data import limits
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.layouts import answers
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import column_kinds
from conjoint_core.reading.roles.key_columns import is_long
from conjoint_core.reading.roles.role import Role, hinted
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column, gather
from conjoint_core.reading.tables.table import Origin, Table

_WORD = r"(?:alt|alternative|option|opt|concept|product|profile)"
_SCHEMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<stem>.*?\D)(?:[\s._-]+{_WORD})?[\s._-]*(?P<key>\d{{1,3}})",
        rf"(?:{_WORD}|[a-z])?[\s._-]*(?P<key>\d{{1,3}})[\s._-]*(?P<stem>\D.*)",
        r"(?P<stem>.+)[\s._-](?P<key>[^\W_]+)",
        r"(?P<key>[^\W_]+)[\s._-](?P<stem>.+)",
        r"(?P<stem>[^.]+)\.(?P<key>.+)",
        r"(?P<stem>.+)_(?P<key>[^_]+)",
        r"(?P<stem>.+)(?-i:(?<=[a-z])(?P<key>[A-F]))",
    )
]
_AVAILABLE = re.compile(r"(is[\s._-]?)?(av|avl|avail|available|availability|offered)")
_FEWEST_TASKS = 3  # a person, for a column that repeats to be their numbers
_ATTRIBUTE = re.compile(r"tt|tc|co|time|cost|price|fare|brand|size|wait|access")


@dataclass(frozen=True)
class _Grid:
    """Columns by attribute and alternative, as one way of splitting their names sees them."""

    keys: tuple[str, ...]  # the alternatives
    stems: dict[str, dict[str, Column]]

    @cached_property
    def names(self) -> set[str]:
        return {column.name for own in self.stems.values() for column in own.values()}

    @property
    def is_numbered(self) -> bool:
        return all(key.isdigit() or len(key) == 1 for key in self.keys)

    @property
    def available(self) -> dict[str, Column]:
        own = (c for stem, c in self.stems.items() if _AVAILABLE.fullmatch(stem.casefold()))
        return next(own, {})

    def place(self, label: str) -> int:
        """The alternative that an answer names, from 1, or one of `answers`' other outcomes."""
        keys = [key.casefold() for key in self.keys]
        if (key := cells.key(label)) in keys:
            return 1 + keys.index(key)
        place = answers.position(label)
        return 1 + keys.index(str(place)) if place > 0 and str(place) in keys else place


def _with_one_column(table: Table, stems: dict[str, dict[str, Column]], keys: set[str]) -> set[str]:
    """Further alternatives that only one attribute describes, as a price does a status quo."""
    columns = list(table.columns.values())
    asked, people = hinted(columns, Role.ANSWER), hinted(columns, Role.RESPONDENT)[:1]
    picked = {cells.key(x) for column in asked for x in column.values[: limits.ALTERNATIVES]}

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
        for stem, own in stems.items()
        if len(keys) > 1 and len(own) == len(keys) + 1 and own.keys() > keys
        for key in own.keys() - keys
        if is_alternative(stem, key)
    }


def _grid(table: Table, scheme: re.Pattern[str]) -> _Grid | None:
    stems: dict[str, dict[str, Column]] = {}
    spelled: dict[str, str] = {}
    for name, column in table.columns.items():
        if match := scheme.fullmatch(name):
            stem, key = (
                spelled.setdefault(x.casefold(), x)
                for x in (match["stem"].strip(" ._-"), match["key"])
            )
            stems.setdefault(stem, {})[key.lstrip("0") or "0"] = column
    counts = Counter(key for own in stems.values() if len(own) > 1 for key in own)
    most = max(counts.values(), default=0)
    common = {key for key, count in counts.items() if count >= max(most / 2, min(most, 2))}
    for stem in filter(lambda stem: _AVAILABLE.fullmatch(stem.casefold()), stems):
        if len(stems[stem].keys() & common) > 1:  # an opt-out has no other column
            common |= stems[stem].keys()
    common |= _with_one_column(table, stems, common)
    stems = {stem: own for stem, own in stems.items() if own.keys() <= common}
    attributes = (own for stem, own in stems.items() if not _AVAILABLE.fullmatch(stem.casefold()))
    keys = list(
        dict.fromkeys(
            key
            for own in [*sorted(attributes, key=len, reverse=True), *stems.values()]
            for key in own
        )
    )
    grid = _Grid(tuple(keys), stems)
    if grid.is_numbered:
        grid = _Grid(tuple(sorted(keys, key=cells.natural_key)), stems)
    return grid if 2 <= len(keys) <= limits.ALTERNATIVES else None


def _fit(table: Table, grid: _Grid, options: Options) -> tuple[int, Column | None] | None:
    """How much speaks for this grid, and its answer column; none if each alternative has a flag."""
    others = [column for name, column in table.columns.items() if name not in grid.names]
    score = 3 * bool(grid.available) + 3 * grid.is_numbered
    score += 2 * any(_ATTRIBUTE.fullmatch(stem.casefold()) for stem in grid.stems)
    given = [
        table.column(n) for n, role in options.roles.items() if role == Role.ANSWER and table.has(n)
    ]
    named, size = given or hinted(others, Role.ANSWER), len(grid.keys)
    for column in named or others:
        if len(column.values) > 3 * size:
            continue
        places = np.array([grid.place(label) for label in column.labels])[column.codes]
        by_name = (
            not grid.is_numbered
            and column.where(lambda x: x.casefold() in map(str.casefold, grid.keys)).mean() > 0.5
        )
        valid = ((places > 0) & (places <= size + 1)) | (places == answers.NONE)
        if (
            valid.mean() > 0.5
            and len(np.unique(places[valid])) > (len(table) > 1)
            and (named or by_name)
        ):
            top = places[valid].max()
            if by_name or top >= size or grid.is_numbered:
                return score + 6 * by_name + 2 * (top == size), column
    flags = [
        own
        for stem, own in grid.stems.items()
        if hinted([Column(stem, np.empty(0, np.int8), [""])], Role.ANSWER)
    ]
    return (score + 6, None) if flags and len(grid.stems) > 1 and not named else None


def _recognise(table: Table, options: Options) -> tuple[_Grid, Column | None] | None:
    grids = {g.keys: g for scheme in reversed(_SCHEMES) if (g := _grid(table, scheme))}
    if options.alternatives:
        wanted = [name.casefold() for name in options.alternatives]
        grids = {
            keys: _Grid(tuple(sorted(keys, key=lambda key: wanted.index(key.casefold()))), g.stems)
            for keys, g in grids.items()
            if sorted(map(str.casefold, keys)) == sorted(wanted)
        }
        if not grids:
            raise InputError(
                f"The columns of {table.name} do not name exactly these alternatives: "
                f"{', '.join(options.alternatives)}."
            )
    fits = [(*fit, grid) for grid in grids.values() if (fit := _fit(table, grid, options))]
    if not fits or (options.layout != "wide" and is_long(table, options.roles)):
        return None
    best = [fit for fit in fits if fit[0] == max(score for score, *_ in fits)]
    if len(best) > 1:
        raise QuestionError(
            f"Which part of the column names in {table.name} names the alternatives?",
            option="alternatives",
            answers={"|".join(g.keys): f"They are {', '.join(g.keys)}" for *_, g in best},
        )
    return best[0][2], best[0][1]


def _named_answer(table: Table, grid: _Grid, answer: Column, options: Options) -> Column:
    """The answers as the alternatives' names, “None” or blanks."""
    keys, places = grid.keys, [grid.place(label) for label in answer.labels]
    zeros = [cells.key(label) == "0" and "0" not in keys for label in answer.labels]
    if any(zeros) and max(places) == len(keys) - 1:
        raise InputError(
            f"“{answer.name}” in {table.name} runs from 0 to {len(keys) - 1}, but the "
            "alternatives count from 1, and 0 means a skip. Add 1 to the answers."
        )
    spelled = {answers.SKIPPED: "", answers.NONE: "None", **dict(enumerate(keys, 1))}
    if np.mean(np.array(places)[answer.codes] == len(keys) + 1) > 0.01 and not options.none:
        spelled[len(keys) + 1] = "None"
    zero = answers.zero_means(table, [answer], options) if any(zeros) else ""
    cells_ = zip(answer.labels, places, zeros, strict=True)
    return answer.relabelled([zero if is_zero else spelled.get(p, x) for x, p, is_zero in cells_])


def _check_order(
    table: Table, grid: _Grid, answer: Column, offered: Flags, options: Options
) -> None:
    """Numbers count named alternatives in column order, unless availability rules that out."""
    places = np.array([grid.place(label) for label in answer.labels])[answer.codes] - 1
    rows = np.flatnonzero((places >= 0) & (places < len(grid.keys)))
    if options.alternatives or offered[rows, places[rows]].mean() > 0.99:
        return
    orders = islice(permutations(range(len(grid.keys))), 720)
    possible = [own for own in orders if offered[rows, np.array(own)[places[rows]]].mean() > 0.99]
    if names := [[grid.keys[place] for place in own] for own in possible[:6]]:
        raise QuestionError(
            f"If “{answer.name}” counts {', '.join(grid.keys)} in that order, people chose what "
            f"was not available. In which order does {table.name} count them?",
            option="alternatives",
            answers={"|".join(own): f"It is {', '.join(own)}" for own in names},
        )


def _task_column(
    table: Table, rest: list[Column], people: Column, options: Options
) -> Column | None:
    """One that never repeats for a person; or else one that screening will say repeats."""
    roles = {table.column(name): role for name, role in options.roles.items() if table.has(name)}
    given = [column for column, role in roles.items() if role == Role.TASK]
    named = [*given, *(column for column in hinted(rest, Role.TASK) if column not in roles)]
    repeats = {c: groups.positions(groups.split(people.codes, c)) > 1 for c in named}

    def is_faulty(column: Column) -> bool:
        """Its repeats are not by design, as when everyone sees one task twice."""
        again = repeats[column]
        planned = again.mean() < 1 / 3 and len(set(people.codes[again])) > 0.9 * len(people.values)
        return (~again).sum() >= _FEWEST_TASKS * len(people.values) and not planned

    unique = (column for column in named if not repeats[column].any())
    if task := next(unique, None) or next(filter(is_faulty, named), None):
        return task
    if (mixed := groups.disagreeing(people.codes, table.row_files + 1)).any():
        raise InputError(
            f"Respondent {people.text(row := int(mixed.argmax()))} is in two files, as in "
            f"{table.place(row)}. Give different people different ids, or number the tasks."
        )
    return None


def to_long(table: Table, options: Options) -> Table | None:
    if not (found := _recognise(table, options)):
        return None
    (grid, answer), notes = found, []
    keys = grid.keys
    width = len(table.columns) - len(grid.names) + len(grid.stems)
    limits.check_table(len(table) * len(keys), width, table.name)
    offered = np.ones((len(table), len(keys)), dtype=np.bool_)
    for key, column in grid.available.items():
        if not column.is_flag():
            where = table.place(int(column.where(lambda x: cells.flag(x) is None).argmax()))
            raise InputError(
                f"“{column.name}” says what was available, so it needs 1 or 0 in {where}."
            )
        offered[:, keys.index(key)] = column.where(cells.flag)
    stems = {
        stem: [own.get(key) for key in keys]
        for stem, own in grid.stems.items()
        if own is not grid.available
    }
    shown = [
        np.any([c.codes > 0 for c in own if c], axis=0) for own in zip(*stems.values(), strict=True)
    ]
    for place, filled in enumerate(shown):
        if np.any(filled):  # an alternative that never shows a level is None
            offered[:, place] &= filled
    if not offered.all():
        notes.append(
            f"Alternatives that were not available, and so are left out: {(~offered).sum():,}."
        )
    rows, places = np.nonzero(offered)

    rest = [c for name, c in table.columns.items() if name not in grid.names and c is not answer]
    given = {role: table.column(n) for n, role in options.roles.items() if table.has(n)}
    person = given.get(Role.RESPONDENT) or next(iter(hinted(rest, Role.RESPONDENT)), None)
    kind = Role.ALTERNATIVE if grid.is_numbered else Role.NAMED_ALTERNATIVE
    made = {kind: Column.of("Alternative", places, keys)}
    roles: dict[str, str] = {person.name: Role.RESPONDENT} if person else {}
    if person is None:
        made[Role.RESPONDENT] = Column.numbers("Row", table.row_numbers[rows])
        notes.append(
            f"No column of {table.name} is named like an id, so each row counts as one person."
        )
    people = person or Column.numbers("Row", np.arange(len(table)))
    if task := _task_column(table, rest, people, options):
        roles[task.name] = Role.TASK
    else:
        numbers = groups.positions(people.codes.astype(np.int64))
        made[Role.TASK] = Column.numbers("Task", numbers[rows])
    if person and len(table) >= 3 * len(person.values):
        personal = [
            stem
            for stem, own in stems.items()
            if all(column_kinds.same_per_person(column, person) for column in own if column)
        ]
        for stem in personal if len(personal) < len(stems) else []:
            roles[stem] = Role.IGNORE
            notes.append(f"“{stem}” is not used: it never changes between a person's tasks.")
    if answer:
        roles[answer.name] = Role.ANSWER
        rest.append(_named_answer(table, grid, answer, options))
        if not grid.is_numbered and any(map(str.isdigit, answer.values)):
            _check_order(table, grid, answer, offered, options)
            meanings = ", ".join(f"{place} is {key}" for place, key in enumerate(keys, 1))
            notes.append(f"In “{answer.name}”, {meanings}: the order of the columns. Check that.")
    columns = [
        *(c.take(rows) for c in rest),
        *(gather(stem, own, places, rows) for stem, own in stems.items()),
    ]
    origin = Origin(
        "a wide table, with a row for each task",
        parts=(f"{table.name}: the choices",),
        roles=roles,
        alternatives=keys,
        blanks_are_skips=answer is not None,
    )
    return table.to_long(rows, made, columns, origin).with_notes(*notes)
