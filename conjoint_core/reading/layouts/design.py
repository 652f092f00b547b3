"""A design file with a file of answers: Sawtooth, Qualtrics' own conjoint, and SPSS."""

import re
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers, ranges
from conjoint_core.errors import InputError
from conjoint_core.reading.candidates import Candidate, UnclearError, choose
from conjoint_core.reading.layouts import answer_columns, answers, design_file, sawtooth
from conjoint_core.reading.layouts.answers import Shown
from conjoint_core.reading.layouts.design_file import Design
from conjoint_core.reading.layouts.layout import Recognised
from conjoint_core.reading.layouts.person_rows import FIXED, People, without_extra_headers
from conjoint_core.reading.layouts.sawtooth import Exercise
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import keys, names
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Origin, Table

_VERSION_NAME = re.compile(r"vers(?!ity)|block|set$")
_NO_VERSION = "they have no design version"


def recognise(tables: list[Table], options: Options) -> Recognised | None:
    """The long table from a design and its answers, if two of the tables are those."""
    if options.layout not in (None, "design") or options.attributes:
        return None

    def likelier_answers_first(pair: tuple[Table, Table]) -> tuple[bool, int]:
        return not sawtooth.exercises(pair[1]), -len(pair[1].columns)

    for first, second in sorted(permutations(tables, 2), key=likelier_answers_first):
        design = None if second.is_hidden else design_file.recognise(first)
        if design and _holds_answers(second, design, options):
            long = _joined(design, without_extra_headers(second), options)
            return Recognised(long, [first, second])
    return None


def is_rather_a_design(table: Table, tables: list[Table], options: Options) -> bool:
    """Whether what looks like a long table's answer is an attribute, and another file answers."""
    design = design_file.recognise(table)
    if design is None or keys.is_long(table, options.roles, by_name=True):
        return False
    versions = design.versions.codes if design.versions else np.zeros(len(table))
    tasks = int(pd.Series(design.tasks).groupby(versions).nunique().max())
    size = int(design.positions.max())
    for other in (without_extra_headers(other) for other in tables if other is not table):
        if sawtooth.exercises(other):
            return True
        if answer_columns.runs(other, list(other.columns.values()), tasks, size):
            has_versions = design.versions and _VERSION_NAME.search(design.versions.name.casefold())
            candidates = [
                Candidate(True, 2 if has_versions else 0, "design", f"They are in {other.name}"),
                Candidate(False, 0, "long", f"They are in {table.name}"),
            ]
            return choose(candidates, "Which file has the answers?", "layout")
    return False


def refuse_half(table: Table) -> None:
    """Say so if a lone table is plainly a design, or plainly the answers to one."""
    if sawtooth.exercises(table) or table.has("vers_CBCONJOINT"):
        raise InputError(
            f"{table.name} has answers, but not what was shown. Give it together with the design "
            "file, which has a row for each version, task and concept."
        )
    has_versions = any(design_file.VERSION.match(name.casefold()) for name in table.columns)
    has_people = names.hinted(list(table.columns.values()), Role.RESPONDENT)
    if not has_versions or has_people or keys.is_long(table, {}, by_name=True):
        return
    if design_file.recognise(table):
        raise InputError(
            f"{table.name} is a design: it has no answers. Give it together with the file that "
            "has a row for each respondent."
        )


def _holds_answers(table: Table, design: Design, options: Options) -> bool:
    """Whether several columns hold a few numbers each, which level names and segments do not."""
    if len(table.columns) < min(design.tasks.max(), 4):
        return False
    if sawtooth.exercises(table) or (options.answers and all(map(table.has, options.answers))):
        return True
    table = without_extra_headers(table)
    columns = [answers.as_positions(table, column) for column in table.columns.values()]
    possible = sum(
        len(column.values) <= design.positions.max() + 2 and any(map(str.isdigit, column.values))
        for column in columns
    )
    return possible >= min(len(np.unique(design.tasks)), 3)


def _joined(design: Design, table: Table, options: Options) -> Table:
    people, exercise = People(table, options), sawtooth.exercise_for(table, design, options)
    version = _version_column(people, design, exercise, options)
    row_versions, person_versions = _versions(people, design, version)
    design = _numbered_for(table, design, person_versions)
    is_fixed = np.zeros(len(design.table), dtype=np.bool_)
    if design.versions and (exercise or "fixed" in design.versions.name.casefold()):
        is_fixed = design.versions.where(lambda label: cells.key(label) == "0")
        people.leave_out(np.isin(person_versions, row_versions[is_fixed]), _NO_VERSION)
    pairs, task_of_row = np.unique(
        np.column_stack([is_fixed, design.tasks]), axis=0, return_inverse=True
    )
    tasks = [(bool(fixed), int(number)) for fixed, number in pairs]  # the fixed ones last
    titles = {task: f"{FIXED} {task[1]}" if task[0] else str(task[1]) for task in tasks}

    # A task that the file has no answers to is dropped.
    kept = [task for task in tasks if (task in exercise.answers if exercise else not task[0])]
    if not kept:
        raise InputError(f"{table.name} has no answers to the tasks of {design.table.name}.")
    slots = np.array([kept.index(task) if task in kept else -1 for task in tasks])[task_of_row]
    rows, owners = _rows_seen(people, design, slots >= 0, is_fixed, row_versions, person_versions)
    attributes = [column.take(rows) for column in design.attributes]
    shown = Shown(owners, slots[rows], design.positions[rows], attributes)

    notes = list(design.table.notes)
    title = "a design and a row of answers for each person"
    if exercise:
        title += " (Sawtooth)"
        picks = tuple(exercise.answers[task] for task in kept)
        dual_responses = [exercise.dual_responses.get(task) for task in kept]
        if stray := [column.name for column in exercise.answers.values() if column not in picks]:
            notes.append(f"Answers that the design has no task for: {', '.join(stray)}.")
    else:
        others = [c for c in table.columns.values() if c not in (version, people.ids)]
        picks, dual_responses = answer_columns.find(table, others, shown, len(kept), options), []
    if lacking := ", ".join(titles[task] for task in tasks if task not in kept):
        notes.append(f"{table.name} has no answers to these tasks of the design: {lacking}.")
    origin = Origin(
        title,
        parts=(f"{design.table.name}: the design", f"{table.name}: the answers"),
        orders=design.table.origin.orders,
        would_buy="1" if exercise else None,
        version_column=version.name if version else None,
        applied=frozenset({"version_column"} if version else ()),
    )
    used = [version.name] if version else []
    long = people.long(origin, shown, [titles[task] for task in kept], picks, used, dual_responses)
    sources = design.table.name, design.table.row_numbers[rows]
    return replace(long, joined=sources, decimal=design.table.decimal).with_notes(*notes)


def _rows_seen(
    people: People,
    design: Design,
    is_kept: Flags,
    is_fixed: Flags,
    row_versions: Integers,
    person_versions: Integers,
) -> tuple[Integers, Integers]:
    """The design's rows that each person saw, and that person: their version, then fixed tasks."""
    everyone = -1
    audiences = np.where(is_fixed, everyone, row_versions)
    order = np.flatnonzero(is_kept)
    order = order[np.argsort(audiences[order], kind="stable")]
    persons = np.flatnonzero(people.kept)
    wanted = np.column_stack([person_versions[persons], np.full(len(persons), everyone)]).ravel()
    starts = np.searchsorted(audiences[order], wanted, "left")
    counts = np.searchsorted(audiences[order], wanted, "right") - starts
    people.check_size(int(counts.sum()), len(design.attributes))
    return order[ranges(starts, counts)], np.repeat(np.repeat(persons, 2), counts)


def _version_key(label: str) -> str:
    key = cells.key(label)
    return key.lstrip("0") or key[:1]


def _version_column(
    people: People, design: Design, exercise: Exercise | None, options: Options
) -> Column | None:
    """The column whose values are the design's versions."""
    table = people.table
    if design.versions is None:
        return None
    if options.version_column:
        return table.column(options.version_column)
    known, candidates = set(map(_version_key, design.versions.values)) - {"0"}, []
    for column in table.columns.values():
        name = column.name.casefold()
        values = set(map(_version_key, table.uncoded.get(column.name, column).values))
        is_named = bool(_VERSION_NAME.search(name))
        is_namesake = name == design.versions.name.casefold() and not names.is_nameless(name)
        is_of_exercise = is_named and exercise and name.endswith(f"_{exercise.name.casefold()}")
        is_known = len(values & known) > (0.5 if is_named else 0.9) * len(values)
        covers = len(values & known) >= 0.6 * min(len(known), len(table))
        is_an_answer = column.name in (options.answers or ()) or (
            exercise and column in exercise.answers.values()
        )
        if is_named or is_namesake or (is_known and covers and len(known) > 1 and not is_an_answer):
            signs = [(6, is_of_exercise), (4, is_namesake), (3, is_named), (2, is_known)]
            score = sum(points for points, holds in signs if holds)
            is_proven = is_named or is_namesake or column is not people.ids
            candidates.append(
                Candidate(column, score, column.name, f"It is {column.name}", is_proven)
            )
    if candidates:
        candidates.sort(key=lambda candidate: _unevenness(candidate.reading, people))
        question = f"Which column of {table.name} says which version of the design a person saw?"
        return choose(candidates, question, "version_column")
    if len(known) > 1:
        raise UnclearError(
            f"No column of {table.name} says which version of {design.table.name} a person saw. "
            "Export it with the answers, or name the version column."
        )
    return None


def _unevenness(column: Column, people: People) -> tuple[bool, float]:
    """Versions are dealt out evenly, and are seldom the id."""
    counts = np.bincount(column.codes)[1:]
    return column is people.ids, float(counts.std() / counts.mean())


def _versions(people: People, design: Design, column: Column | None) -> tuple[Integers, Integers]:
    """Each design row's version and each person's, as the same codes."""
    table = people.table
    if design.versions is None:
        return np.ones(len(design.table), dtype=np.int64), np.ones(len(table), dtype=np.int64)
    row_versions = design.versions.codes.astype(np.int64)
    codes = {_version_key(label): code for code, label in enumerate(design.versions.values, 1)}
    if column is None:
        return row_versions, np.full(len(table), codes[max(codes)])
    column = table.uncoded.get(column.name, column)
    people.leave_out(column.where(lambda label: not cells.key(label)), _NO_VERSION)
    seen = np.array([codes.get(_version_key(label), -1) for label in column.labels])[column.codes]
    if len(lost := np.flatnonzero(people.kept & (seen < 0))):
        raise InputError(
            f"“{column.name}” is {column.text(lost[0])} in {table.place(lost[0])}, and "
            f"{design.table.name} has no such version. Use the design that was in the field."
        )
    return row_versions, seen


def _numbered_for(table: Table, design: Design, person_versions: Integers) -> Design:
    """Where task numbers run on from version to version, start them again in each.

    They stay if the file has a column for each, which only that version's people fill.
    """
    versions, (tasks, numbers) = design.versions, pd.factorize(design.tasks)
    if not versions or len({*versions.values} - {"0"}) < 2:
        return design
    if not groups.is_constant(tasks, versions.codes):
        return design
    of_one_version = 0
    for column in table.columns.values():
        answering = person_versions[column.where(answers.position) & (person_versions > 0)]
        if len(answering) > 1 and not np.ptp(answering):
            of_one_version += 1
    if of_one_version >= len(numbers):
        return design
    ranks = pd.Series(design.tasks).groupby(versions.codes).rank(method="dense")
    return replace(design, tasks=ranks.to_numpy(dtype=np.int64))
