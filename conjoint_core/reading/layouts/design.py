"""A design file with a file of answers: Sawtooth, Qualtrics' own conjoint, and SPSS."""

import re
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers, ranges
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.layouts import answers
from conjoint_core.reading.layouts.layout import Recognised
from conjoint_core.reading.layouts.person_rows import People, without_extra_headers
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.key_columns import is_long
from conjoint_core.reading.roles.role import Role, hinted
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Origin, Table

_VERSION = re.compile(r"vers|block|question.?set")
_SAWTOOTH = re.compile(r"(?:(.*?)_?(random|fixed)|(cbc)(ran|fix))(\d{1,4})(_?none)?")
_PREFIX = re.compile(r"att\w* ?\d+ ?[-:–] ?(?=.)", re.IGNORECASE)
_SLIPS = 0.05  # a fault in more of its rows means that a table is no design


@dataclass(frozen=True)
class _Design:
    table: Table
    versions: Column | None  # None if there is just one
    tasks: Integers  # (rows,) each task's number
    positions: Integers
    attributes: list[Column]


def _numbers(column: Column) -> Integers | None:
    """The column as small whole numbers; letters count from 1."""
    keys = [cells.key(label) for label in column.labels]
    found = [
        int(key) if key.isdecimal() and len(key) < 9 else answers.position(key) for key in keys
    ]
    return np.array(found)[column.codes] if column.is_full and min(found) >= 0 else None


def _check_keys(table: Table, version: Column, task: Column, concept: Column) -> None:
    """Name a slip in what is otherwise a design; it would hide the design, or change a task."""
    tasks = groups.split(version.codes, task)
    places = groups.split(tasks, concept)
    gaps = [column.where(lambda x: not cells.key(x)) for column in (version, task, concept)]
    keys = f"“{version.name}”, “{task.name}” and “{concept.name}”"
    faults = {
        f"lacks one of {keys}": np.any(gaps, axis=0),
        f"repeats the {keys} of an earlier row": groups.positions(places) > 1,
        f"is the only concept of its “{version.name}” and “{task.name}”": (
            np.bincount(tasks)[tasks] == 1
        ),
    }
    for fault, rows in faults.items():
        if 0 < rows.mean() < _SLIPS:
            place = table.place(int(rows.argmax()))
            raise InputError(f"In the design, {place} {fault}. Correct the row or remove it.")


def _design(table: Table) -> _Design | None:
    """The table as a design: version, task and concept tell its rows apart, and nothing else."""
    columns = list(table.columns.values())
    version = next((c for c in columns if _VERSION.match(c.name.casefold())), None)
    rest = [column for column in columns if column is not version]
    concepts = hinted(rest, Role.ALTERNATIVE) + hinted(rest, Role.ANSWER)
    named = list(zip(hinted(rest, Role.TASK), concepts, strict=False))[:1]
    tried: list[tuple[Column | None, Column, Column]] = [(version, *keys) for keys in named]
    if version and named and not hinted(rest, Role.RESPONDENT):
        _check_keys(table, version, *named[0])
    if len(columns) > 3:
        tried += [(columns[0], columns[1], columns[2]), (None, columns[0], columns[1])]
    for version, task, concept in tried:
        numbers, places = _numbers(task), _numbers(concept)
        if numbers is None or places is None or (version and not version.is_full):
            continue
        tasks = groups.split(version.codes if version else 0 * numbers, task)
        if np.median(np.bincount(tasks)) < 2 or groups.split(tasks, concept).max() < len(table) - 1:
            continue
        if places.max() > np.bincount(tasks).max() + 1:  # they run on from task to task
            places = pd.Series(places).groupby(tasks).rank().to_numpy(dtype=np.int64)
        attributes = [column for column in columns if column not in (version, task, concept)]
        if attributes:
            return _Design(table, version, numbers, places + (places.min() == 0), attributes)
    return None


def _numbered_for(table: Table, design: _Design, seen: Integers) -> _Design:
    """Tasks that run on from version to version start again, unless each has its own column."""
    versions, (tasks, numbers) = design.versions, pd.factorize(design.tasks)
    if not versions or len({*versions.values} - {"0"}) < 2:
        return design
    if groups.disagreeing(tasks, versions.codes).any():
        return design
    answering = (seen[c.where(answers.position) & (seen > 0)] for c in table.columns.values())
    if sum(len(own) > 1 and not np.ptp(own) for own in answering) >= len(numbers):
        return design
    ranks = pd.Series(design.tasks).groupby(versions.codes).rank(method="dense")
    return replace(design, tasks=ranks.to_numpy(dtype=np.int64))


def _exercises(table: Table) -> dict[str, dict[tuple[bool, int, bool], Column]]:
    """Sawtooth's columns by exercise, and by (fixed, task, whether it is the dual response)."""
    found: dict[str, dict[tuple[bool, int, bool], Column]] = {}
    for name, column in table.columns.items():
        if match := _SAWTOOTH.fullmatch(name.casefold()):
            key = (match[2] or match[4]).startswith("fix"), int(match[5]), bool(match[6])
            found.setdefault(name[: len(match[1] or match[3] or "")], {})[key] = column
    return {name: own for name, own in found.items() if (False, 2, False) in own}


def _exercise(table: Table, design: _Design, options: Options) -> str | None:
    """Which of the file's Sawtooth exercises the design is for."""
    found = _exercises(table)
    if options.answers:
        given = [name.casefold() for name in options.answers]
        for name, own in found.items():
            random = [own[key].name.casefold() for key in sorted(own) if not (key[0] or key[2])]
            if given in ([name.casefold()], random):
                return name
        return None
    counts = {
        name: max((task for fixed, task, _ in own if not fixed), default=0)
        for name, own in found.items()
    }
    fitting = [name for name, count in counts.items() if count == design.tasks.max()] or list(found)
    if len(fitting) > 1:
        raise QuestionError(
            f"{table.name} holds several exercises. Which one is {design.table.name} for?",
            option="answers",
            answers={name: f"It is {name}" for name in fitting},
        )
    return next(iter(fitting), None)


def _version_column(
    table: Table, design: _Design, exercise: str | None, options: Options
) -> Column | None:
    if options.version_column or design.versions is None:
        return table.column(options.version_column) if options.version_column else None
    known = set(map(cells.key, design.versions.values))
    named = [
        c for c in table.columns.values() if re.search(r"vers(?!ity)|block|set$", c.name.casefold())
    ]
    own = [c for c in named if exercise and c.name.casefold().endswith(f"_{exercise.casefold()}")]
    same = [
        c for c in table.columns.values() if c.name.casefold() == design.versions.name.casefold()
    ]
    fitting = [
        c
        for c in named
        if len(known & set(map(cells.key, table.uncoded.get(c.name, c).values))) > len(c.values) / 2
    ]
    if len(found := own or same or fitting or named) > 1:
        raise QuestionError(
            f"Which column of {table.name} says which version of the design a person saw?",
            option="version_column",
            answers={column.name: f"It is {column.name}" for column in found},
        )
    if not found and len(known - {"0"}) > 1:
        raise InputError(
            f"No column of {table.name} says which version of {design.table.name} a person saw. "
            "Export it with the answers, or name the version column."
        )
    return next(iter(found), None)


def _attributes(design: _Design, rows: Integers) -> list[Column]:
    """In Sawtooth's designs, the code 0 means “not shown”."""
    found = []
    for column in design.attributes:
        if prefix := _PREFIX.match(column.name):
            column = column.without("0")
        found.append(replace(column.take(rows), name=column.name[prefix.end() if prefix else 0 :]))
    return found


def _versions(people: People, design: _Design, column: Column | None) -> tuple[Integers, Integers]:
    """Each design row's version and each person's, as the same codes."""
    if design.versions is None:
        return np.ones(len(design.table), dtype=np.int64), np.ones(len(people.kept), dtype=np.int64)
    own, table = design.versions.codes.astype(np.int64), people.table
    known = {
        cells.key(x).lstrip("0") or "0": code for code, x in enumerate(design.versions.values, 1)
    }
    if column is None:
        return own, np.full(len(people.kept), known[max(known)])
    column = table.uncoded.get(column.name, column)
    keys = [cells.key(label) for label in column.labels]
    people.leave_out(
        np.array([not key for key in keys])[column.codes], "they have no design version"
    )
    seen = np.array([known.get(key.lstrip("0") or "0", -1) for key in keys])[column.codes]
    if len(lost := np.flatnonzero(people.kept & (seen < 0))):
        raise InputError(
            f"“{column.name}” is {column.text(lost[0])} in {table.place(lost[0])}, and "
            f"{design.table.name} has no such version. Use the design that was in the field."
        )
    return own, seen


def _joined(design: _Design, table: Table, options: Options) -> Table:
    people, exercise = People(table, options), _exercise(table, design, options)
    version = _version_column(table, design, exercise, options)
    own, seen = _versions(people, design, version)
    design = _numbered_for(table, design, seen)
    fixed = np.zeros(len(own), dtype=np.bool_)
    if design.versions and (exercise is not None or "fixed" in design.versions.name.casefold()):
        fixed = design.versions.where(lambda label: cells.key(label) == "0")
        people.leave_out(np.isin(seen, own[fixed]), "they have no design version")
    tasks, slots = np.unique(np.column_stack([fixed, design.tasks]), axis=0, return_inverse=True)
    count, notes = int((tasks[:, 0] == 0).sum()), []
    if exercise is None:
        columns = [c for c in table.columns.values() if c not in (version, people.ids)]
        found = answers.find(table, columns, count, int(design.positions.max()), options)
        picks: list[Column | None] = [*found, *[None] * (len(tasks) - count)]
        asked = answers.dual_responses(table, columns, found, options)
        notes.append(answers.proposal(found))
    else:
        named = _exercises(table)[exercise]
        picks, asked = (
            [named.get((bool(f), task, dual)) for f, task in tasks] for dual in (False, True)
        )
        if stray := [c for (f, task, dual), c in named.items() if not dual and c not in picks]:
            notes.append(
                f"Answers that the design has no task for: {', '.join(c.name for c in stray)}."
            )
    titles = [f"Fixed {task}" if is_fixed else str(task) for is_fixed, task in tasks]
    if lacking := [title for title, column in zip(titles, picks, strict=True) if not column]:
        notes.append(
            f"{table.name} has no answers to these tasks of the design: {', '.join(lacking)}."
        )
    usable = [slot for slot, column in enumerate(picks) if column]

    # Everyone sees their own version's rows, and then the fixed ones.
    order = np.flatnonzero(np.isin(slots, usable))
    order = order[np.argsort(np.where(fixed, -1, own)[order], kind="stable")]
    keys, persons = np.where(fixed, -1, own)[order], np.flatnonzero(people.kept)
    wanted = np.column_stack([seen[persons], np.full(len(persons), -1)]).ravel()
    firsts, lasts = (np.searchsorted(keys, wanted, side) for side in ("left", "right"))
    people.check_size(int((lasts - firsts).sum()), len(design.attributes))
    rows, owners = (
        order[ranges(firsts, lasts - firsts)],
        np.repeat(np.repeat(persons, 2), lasts - firsts),
    )
    title = "a design and a row of answers for each person"
    if exercise is not None:
        title += " (Sawtooth)"
    origin = Origin(
        title,
        parts=(f"{design.table.name}: the design", f"{table.name}: the answers"),
        would_buy="1" if exercise is not None else None,
        version_column=version.name if version else None,
    )
    places = owners, np.searchsorted(usable, slots[rows]), design.positions[rows]
    asked += [None] * (len(picks) - len(asked))
    long = people.long(
        origin,
        places,
        [titles[slot] for slot in usable],
        _attributes(design, rows),
        [column for column in picks if column],
        [asked[slot] for slot in usable],
        [version.name] if version else [],
    )
    sources = design.table.name, design.table.row_numbers[rows]
    return replace(long, joined=sources, decimal=design.table.decimal).with_notes(
        *design.table.notes, *notes
    )


def recognise(tables: list[Table], options: Options) -> Recognised | None:
    """The long table from a design and its answers, if two of the tables are those."""
    if options.layout:
        return None
    pairs = permutations(tables, 2)
    for first, second in sorted(
        pairs, key=lambda two: (not _exercises(two[1]), -len(two[1].columns))
    ):
        design = _design(first)
        if (
            design
            and len(second.columns) >= min(design.tasks.max(), 4)
            and _holds_answers(second, design)
        ):
            long = _joined(design, without_extra_headers(second), options)
            return Recognised(long, [first, second])
    return None


def _holds_answers(table: Table, design: _Design) -> bool:
    """Level names never repeat in a column, and a respondent file has no run of answers."""
    if _exercises(table):
        return True
    table = without_extra_headers(table)
    columns = [answers.as_positions(table, column) for column in table.columns.values()]
    few = sum(
        0 < len(c.values) <= design.positions.max() + 2 and any(map(str.isdigit, c.values))
        for c in columns
    )
    return few >= min(len(np.unique(design.tasks)), 3)


def refuse_half(table: Table) -> None:
    """Say so if a lone table is plainly a design, or plainly the answers to one."""
    names = [name.casefold() for name in table.columns]
    if _exercises(table) or "vers_cbconjoint" in names:
        raise InputError(
            f"{table.name} has answers, but not what was shown. Give it together with the design "
            "file, which has a row for each version, task and concept."
        )
    nameless = not hinted(list(table.columns.values()), Role.RESPONDENT)
    if nameless and any(map(_VERSION.match, names)) and not is_long(table, {}) and _design(table):
        raise InputError(
            f"{table.name} is a design: it has no answers. Give it together with the file that "
            "has a row for each respondent."
        )
