"""In a file with a row per person, finding the run of columns that holds the answers.

A second run may hold the dual responses.
"""

import re
from collections.abc import Sequence

import numpy as np

from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.candidates import Candidate, UnclearError, choose
from conjoint_core.reading.layouts.answers import UNKNOWN, Shown, as_positions, position
from conjoint_core.reading.options import NO_DUAL_RESPONSE, Options
from conjoint_core.reading.roles import names, other_methods
from conjoint_core.reading.tables import cells, families
from conjoint_core.reading.tables.column import Column, gather
from conjoint_core.reading.tables.table import Table

_MOST_REPLIES = 8  # to a dual response
_SAMPLE = 20_000  # alternatives on which runs are compared
_BUYING = re.compile(r"dual|none|buy|purchas")
_NEGATED = re.compile(r"none|not|(?<![a-z])no.?(buy|pur)")

Run = tuple[Column, ...]  # a column for each task


def find(
    table: Table, columns: Sequence[Column], shown: Shown, tasks: int, options: Options
) -> Run:
    """The answer columns, in task order."""
    if options.answers:
        return _given(table, options.answers, tasks, "answer")
    size = int(shown.positions.max(initial=0))
    other_methods.refuse_in_rows(table, size, tasks)
    dual = {name.casefold() for name in options.dual_responses or ()}
    possible = runs(table, [c for c in columns if c.name.casefold() not in dual], tasks, size)
    if not possible:
        raise UnclearError(
            f"No {tasks} columns of {table.name} look like answers from 1 to {size}, one for each "
            "task. Name the answer columns, in task order."
        )
    if len(possible) > 1:
        possible = sorted(possible[:50], key=lambda run: -_explained(table, run, shown))
        best = [as_positions(table, column) for column in possible[0]]
        for rival in possible[1:]:
            other_methods.refuse_opposites(table, best, [as_positions(table, c) for c in rival])
    candidates = [
        Candidate(
            run,
            0,
            _text(run),
            f"They are {_listed(run)}",
            _names_give_the_order(table, run, columns),
        )
        for run in possible
    ]
    question = f"Which columns of {table.name} are the answers to the {tasks} tasks, in order?"
    return choose(candidates, question, "answers")


def runs(table: Table, columns: Sequence[Column], tasks: int, size: int) -> list[Run]:
    """The runs that could answer so many tasks of this size: by their names, or side by side."""
    few = [column for column in columns if len(column.values) <= 2 * size + _MOST_REPLIES]
    places = {column: list(map(position, as_positions(table, column).values)) for column in few}
    fitting = [column for column in few if _could_answer(places[column], size)]
    order = {column: place for place, column in enumerate(table.columns.values())}

    def windows(listed: list[Column]) -> list[Run]:
        every = (tuple(listed[start : start + tasks]) for start in range(len(listed) - tasks + 1))
        return [run for run in every if {1, size} <= {p for column in run for p in places[column]}]

    def reach(run: Run) -> int:
        """The number of its columns in which someone chose the last alternative."""
        return sum(size in places[column] for column in run)

    by_name = [run for family in families.of(fitting) for run in windows(family)]
    as_filed = [tuple(sorted(run, key=order.__getitem__)) for run in by_name]
    # A file's order may dispute the names', but Q1, Q10, Q11, Q2 is only a sorted file.
    disputed = [run for run in as_filed if [c.name for c in run] != sorted(c.name for c in run)]
    side_by_side = [
        run
        for run in windows(fitting)
        if order[run[-1]] - order[run[0]] < tasks
        and all(set(named).isdisjoint(run) or reach(run) > reach(named) for named in by_name)
    ]
    return list(dict.fromkeys([*by_name, *disputed, *side_by_side]))


def _could_answer(places: list[int], size: int) -> bool:
    """One stray value is a fault to report later; it must not hide its column."""
    stray = sum(place == UNKNOWN or place > size + 1 for place in places)
    return bool(places) and stray <= (1 if len(places) > 2 else 0)


def _names_give_the_order(table: Table, run: Run, others: Sequence[Column]) -> bool:
    """Whether the names count the tasks. V3 to V8 do not, if V1 is the id or the version."""
    if len(run) == 1:
        return True
    for family in families.of(list(table.columns.values())):
        if set(run) <= set(family):
            return set(family) <= set(others)
    return False


def _explained(table: Table, run: Run, shown: Shown) -> float:
    """How much more often some levels are picked than others, as a chi-squared sum.

    Real answers depend on what was shown, and the replies to other questions do not.
    """
    sample = shown.take((shown.tasks < len(run)) & (np.arange(len(shown.tasks)) < _SAMPLE))
    answer = gather("", [as_positions(table, c) for c in run], sample.tasks, sample.people)
    picked = table.amounts(answer)[answer.codes] == sample.positions
    usual = np.bincount(sample.positions, picked) / np.maximum(np.bincount(sample.positions), 1)
    surprise = picked - usual[sample.positions]
    return sum(
        float((np.bincount(c.codes, surprise) ** 2 / np.maximum(np.bincount(c.codes), 1)).sum())
        for c in sample.attributes
    )


def _given(table: Table, given: Sequence[str], tasks: int, what: str) -> Run:
    if len(given) != tasks:
        raise InputError(
            f"There are {tasks} tasks, so {tasks} {what} columns of {table.name} are needed, in "
            f"task order; {len(given)} were named."
        )
    run = tuple(map(table.column, given))
    if len(set(run)) < len(run):
        raise InputError(f"The {what} columns name one column twice.")
    return run


def _text(run: Run) -> str:
    return "|".join(column.name for column in run)


def _listed(run: Run) -> str:
    return ", ".join(column.name for column in run)


def dual_responses(table: Table, columns: Sequence[Column], answers: Run, options: Options) -> Run:
    """The run that says whether each pick would be bought, or an empty one."""
    if options.dual_responses:
        return _given(table, options.dual_responses, len(answers), "dual-response")
    if options.would_buy == (NO_DUAL_RESPONSE,) or len(answers) < 2:
        return ()
    few = [c for c in columns if c not in answers and len(c.values) <= _MOST_REPLIES]
    by_replies: dict[frozenset[str], list[Column]] = {}
    for column in few:
        by_replies.setdefault(_replies([column]), []).append(column)
    blocks: dict[frozenset[Column], Run] = {}
    for block in [*families.of(few), *by_replies.values()]:
        if len(block) == len(answers):
            blocks.setdefault(frozenset(block), tuple(block))
    candidates = [
        Candidate(run, points, _text(run), f"They are {_listed(run)}")
        for run in blocks.values()
        if (points := _dual_points(table, run, answers, options)) is not None
    ]
    if not candidates:
        return ()
    if options.would_buy:
        question = f"Which columns of {table.name} say whether each pick would really be bought?"
        return choose(candidates, question, "dual_responses")
    run = max(candidates, key=lambda candidate: candidate.score).reading
    name = run[0].name.casefold()
    if _BUYING.search(name) and not _NEGATED.search(name):  # under “none1”, a yes could mean either
        return run
    replies = sorted(_replies(run), key=lambda reply: (not cells.flag(reply), reply))
    raise QuestionError(
        f"In {table.name}, another question is asked once for each task: {run[0].name} to "
        f"{run[-1].name}. Does it ask whether they would really buy their pick?",
        option="would_buy",
        answers={
            **{reply: f"“{reply}” means that they would buy" for reply in replies},
            NO_DUAL_RESPONSE: "It is no such question",
        },
    )


def _replies(columns: Sequence[Column]) -> frozenset[str]:
    keys = {cells.key(label) for column in columns for label in column.values}
    return frozenset(keys - {"", cells.UNANSWERED})


def _dual_points(table: Table, run: Run, answers: Run, options: Options) -> int | None:
    """Points for a run as the dual response; None if nothing speaks for it."""
    order = {column: place for place, column in enumerate(table.columns.values())}
    replies = _replies(run)
    is_named = bool(_BUYING.search(run[0].name.casefold()))
    follows_each = all(order[b] == order[a] + 1 for a, b in zip(answers, run, strict=True))
    is_yes_or_no = len(replies) > 1 and len(replies - {"0"}) <= 2
    has_yes = any(names.mentions(reply, "yes|buy|purchase") for reply in replies)
    is_as_given = bool(replies & set(map(cells.key, options.would_buy or ())))
    if not (is_named or is_yes_or_no or has_yes or is_as_given):
        return None
    signs = [is_named, is_named, follows_each, len(replies) <= 3, is_as_given]
    return 2 * sum(signs)
