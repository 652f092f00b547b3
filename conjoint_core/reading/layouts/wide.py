"""A row per task, with a column for each attribute of each alternative: mlogit, Apollo, Biogeme."""

from itertools import islice, permutations

import numpy as np

from conjoint_core.arrays import Flags
from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.candidates import Candidate, choose
from conjoint_core.reading.layouts import answers, wide_answer
from conjoint_core.reading.layouts.wide_names import Grid
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import column_kinds, find_people, implied, names
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column, gather
from conjoint_core.reading.tables.table import Origin, Table

_FEWEST_TASKS = 3  # a person, for a column that repeats to be their numbers
_MOST_ORDERS = 720


def to_long(table: Table, options: Options) -> Table | None:
    recognised = wide_answer.recognise(table, options)
    if recognised is None:
        return None
    grid, answer = recognised
    width = len(table.columns) - len(grid.names) + len(grid.stems)
    limits.check_table(len(table) * len(grid.keys), width, table.name)
    stems = {stem: listed for stem, listed in grid.columns().items() if stem != grid.availability}
    offered, notes = _offered(table, grid), []
    if not offered.all():
        notes.append(
            f"Alternatives that were not available, and so are left out: {(~offered).sum():,}."
        )
    rows, places = np.nonzero(offered)

    used = grid.names | {answer.name if isinstance(answer, Column) else ""}
    rest = [column for name, column in table.columns.items() if name not in used]
    is_picked_first = isinstance(answer, Column) and answer.name == implied.FIRST_ALTERNATIVE
    kind = Role.ALTERNATIVE if grid.is_numbered or is_picked_first else Role.NAMED_ALTERNATIVE
    made = {kind: Column.of("Alternative", places, grid.keys)}
    roles: dict[str, str] = {}
    person = _person(table, rest, options)
    roles[person.name] = Role.RESPONDENT
    if person.name == implied.EACH_TASK:
        notes.append(f"No column of {table.name} says who answered, so each row is one person.")
    if task := _task_column(table, rest, person, options):
        roles[task.name] = Role.TASK
    else:
        made[Role.TASK] = Column.numbers("Task", groups.positions(person.codes)[rows])
    for stem in _about_the_person(stems, person):
        roles[stem] = Role.IGNORE
        notes.append(f"“{stem}” is not used: it never changes between a person's tasks.")
    if len(stems) == 1 and names.suggests(min(stems), Role.ALTERNATIVE):
        roles[min(stems)] = Role.LEVELS  # option1, option2 hold the products, and nothing else does
    if person not in rest:
        rest.append(person)
    if isinstance(answer, Column):
        roles[answer.name] = Role.ANSWER
        rest.append(_as_names(table, grid, answer, options))
        if not grid.is_numbered and not options.alternatives:
            _ask_for_the_order(table, grid, answer, offered)
    else:
        roles[answer] = Role.ANSWER
    if is_picked_first:
        notes.append("The file does not say where the pick stood, so positions mean nothing.")

    columns = [column.take(rows) for column in rest]
    columns += [gather(stem, listed, places, rows) for stem, listed in stems.items()]
    origin = Origin(
        "a wide table, with a row for each task",
        parts=(f"{table.name}: the choices",),
        roles=roles,
        orders=table.orders_of(stems),
        alternatives=grid.keys,
        blanks_are_skips=isinstance(answer, Column),
        applied=frozenset({"alternatives", "answers", "attributes"}),
    )
    return table.to_long(rows, made, columns, origin).with_notes(*notes)


def _offered(table: Table, grid: Grid) -> Flags:
    """Rows × alternatives: those marked as available, whose cells are not all empty."""
    offered = np.ones((len(table), len(grid.keys)), dtype=np.bool_)
    for place, key in enumerate(grid.keys):
        columns = {stem: by_key[key] for stem, by_key in grid.stems.items() if key in by_key}
        if flag := columns.pop(grid.availability or "", None):
            if not flag.is_flag():
                where = table.place(int(flag.where(lambda x: cells.flag(x) is None).argmax()))
                raise InputError(
                    f"“{flag.name}” says what was available, so it needs 1 or 0 in {where}."
                )
            offered[:, place] = flag.where(cells.flag)
        if columns:  # an alternative without any is None
            offered[:, place] &= np.any([c.codes != BLANK for c in columns.values()], axis=0)
    return offered


def _given(table: Table, options: Options, role: Role) -> Column | None:
    for name in (name for name, given in options.roles.items() if given == role):
        is_a_part = table.has(implied.source_of(name) or name)
        if is_a_part:
            return implied.with_named(table, [name]).column(name)
    return None


def _person(table: Table, rest: list[Column], options: Options) -> Column:
    person = _given(table, options, Role.RESPONDENT)
    if person is None and implied.EACH_TASK not in options.roles:
        person = find_people.respondent(rest, options.roles, table.name)
    return person or Column.numbers(implied.EACH_TASK, _row_ids(table))


def _row_ids(table: Table) -> np.ndarray:
    """The spreadsheet's row numbers, unless several files would repeat them."""
    return table.row_numbers if len(table.files) == 1 else np.arange(1, len(table) + 1)


def _task_column(
    table: Table, rest: list[Column], person: Column, options: Options
) -> Column | None:
    """One that never repeats for a person; or else one that screening will say repeats."""
    taken = {name.casefold() for name in options.roles} | {person.name.casefold()}
    named = [c for c in names.hinted(rest, Role.TASK) if c.name.casefold() not in taken]
    if (given := _given(table, options, Role.TASK)) in rest:
        return given
    repeats = {c: groups.positions(groups.split(person.codes, c)) > 1 for c in named}
    people = len(person.values)
    for column, again in repeats.items():
        if not again.any():
            return column
    for column, again in repeats.items():
        everyone_repeats_one = again.mean() < 1 / 3 and len(set(person.codes[again])) > 0.9 * people
        if (~again).sum() >= _FEWEST_TASKS * people and not everyone_repeats_one:
            return column
    if (mixed := groups.disagreeing(person.codes, table.row_files + 1)).any():
        row = int(mixed.argmax())
        raise InputError(
            f"Respondent {person.text(row)} is in two files, as in {table.place(row)}. Give "
            "different people different ids, or number the tasks."
        )
    return None


def _about_the_person(stems: dict[str, list[Column | None]], person: Column) -> list[str]:
    """The stems that are really numbered questions, such as Q5_1 to Q5_3."""
    if len(person.codes) < _FEWEST_TASKS * len(person.values):
        return []
    personal = [
        stem
        for stem, listed in stems.items()
        if all(column_kinds.same_per_person(column, person) for column in listed if column)
    ]
    return personal if len(personal) < len(stems) else []


def _as_names(table: Table, grid: Grid, answer: Column, options: Options) -> Column:
    """The answers as the alternatives' names, “None” or blanks."""
    size, places = len(grid.keys), [grid.place(label) for label in answer.labels]
    zeros = [label for label in answer.values if cells.key(label) == "0" and "0" not in grid.keys]
    if zeros and max(places) == size - 1:
        raise InputError(
            f"“{answer.name}” in {table.name} runs from 0 to {size - 1}, but the alternatives "
            "count from 1, and 0 means a skip. Add 1 to the answers."
        )
    by_place = {answers.SKIPPED: "", answers.NONE: "None", **dict(enumerate(grid.keys, 1))}
    if np.mean(np.array(places)[answer.codes] == size + 1) > 0.01 and not options.none:
        by_place[size + 1] = "None"
    spelled = {x: by_place.get(place, x) for x, place in zip(answer.labels, places, strict=True)}
    if zeros:
        spelled |= dict.fromkeys(zeros, answers.zero_means(table, [answer], options))
    return answer.relabelled(list(spelled.values()))


def _ask_for_the_order(table: Table, grid: Grid, answer: Column, offered: Flags) -> None:
    """Numbers may count named alternatives in any order under which picks were available."""
    if not any(map(str.isdigit, answer.values)):
        return
    places = np.array([grid.place(label) for label in answer.labels])[answer.codes] - 1
    rows = np.flatnonzero((places >= 0) & (places < len(grid.keys)))[:20_000]
    as_filed = tuple(range(len(grid.keys)))
    alphabetical = tuple(sorted(as_filed, key=lambda place: grid.keys[place].casefold()))
    orders = dict.fromkeys([as_filed, alphabetical, *islice(permutations(as_filed), _MOST_ORDERS)])
    possible = [
        [grid.keys[place] for place in order]
        for order in orders
        if offered[rows, np.array(order)[places[rows]]].mean() > 0.99
    ]
    candidates = [
        Candidate(
            None,
            0,
            "|".join(order),
            ", ".join(f"{number} is {key}" for number, key in enumerate(order, 1)),
            is_proven=tuple(order) == grid.keys,
        )
        for order in possible
    ]
    if candidates:
        question = f"“{answer.name}” in {table.name} gives numbers. Which alternative is which?"
        choose(candidates, question, "alternatives")
