"""Dual-response None: after picking a product, people say whether they would really buy it."""

import re
from dataclasses import replace

import numpy as np

from conjoint_core.arrays import Flags, Integers, ranges, starts_of
from conjoint_core.data.study import NOT_SHOWN, Study
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.options import NO_DUAL_RESPONSE, Options
from conjoint_core.reading.roles.role import Role, hinted
from conjoint_core.reading.tables import cells, structure
from conjoint_core.reading.tables.table import Column, Table

NOT_ASKED, BUYS, DECLINES = -1, 0, 1  # the last two are places in the dual response task
_NEGATIVE = re.compile(r"\b(no|not|none|never)\b|n.t\b")
_BUYING = re.compile(r"buy|purchas")
_MOST_ANSWERS = 11


def _positive(table: Table, column: Column, keys: set[str], options: Options) -> set[str]:
    """The answers, as `structure.key` spells them, that mean “would buy”."""
    if options.would_buy:
        given = set(map(structure.key, options.would_buy))
        if not given & keys:
            raise InputError(
                f"“{column.name}” has no answer “{options.would_buy[0]}”; it has "
                f"{', '.join(sorted(keys))}."
            )
        return given
    if table.origin.would_buy and keys <= {"0", "1", "2"}:
        return {table.origin.would_buy}
    name, is_flag = column.name.casefold(), all(cells.flag(key) is not None for key in keys)
    words = not any(map(str.isdigit, keys))
    asks_for_none = bool(hinted([column], Role.NONE) or _NEGATIVE.search(re.sub("[_.]", " ", name)))
    if is_flag and (words or asks_for_none or _BUYING.search(name)):
        return {key for key in keys if cells.flag(key) != asks_for_none}
    if (
        words
        and len(keys) == 2
        and len(positive := {k for k in keys if not _NEGATIVE.search(k)}) == 1
    ):
        return positive
    answers = {key: f"“{key}” means that they would buy" for key in sorted(keys)[:_MOST_ANSWERS]}
    raise QuestionError(
        f"“{column.name}” in {table.name} looks like a dual-response None, asked after each pick. "
        "Which answer means that the person would buy it? Name several with | between them.",
        option="would_buy",
        answers={**answers, NO_DUAL_RESPONSE: "It is no such question"},
    )


def verdicts(
    table: Table, column: Column, tasks: Integers, chosen: Flags, options: Options
) -> Integers:
    """For each task, what was said of its pick: on the chosen row, or else on any."""
    column = table.tidy(column)
    codes = structure.per_group(tasks, column.codes)
    own = chosen & (column.codes > 0)
    codes[tasks[own]] = column.codes[own]
    keys = [structure.key(label) for label in column.labels]
    present = {keys[code] for code in np.unique(codes[tasks[chosen]])} - {""}
    if not present or options.would_buy == (NO_DUAL_RESPONSE,):
        return np.full(len(codes), NOT_ASKED)
    # A column of crosses says no by its blanks; beside 1 and 2, a 0 is a skip.
    crosses = len(present) == 1 and cells.flag(min(present)) and not table.origin.would_buy
    keys = [key or "0" * bool(crosses) for key in keys]
    skips = {"", *["0"] * (present == {"0", "1", "2"})}
    positive = _positive(table, column, {*present, *["0"] * bool(crosses)} - skips, options)
    meanings = [
        NOT_ASKED if key in skips else BUYS if key in positive else DECLINES for key in keys
    ]
    return np.array(meanings)[codes]


def with_dual_responses(study: Study, said: Integers) -> Study:
    """Put after each pick that was asked about a task of two rows: that pick, and None."""
    asked = (said != NOT_ASKED) & ~study.is_none[study.chosen_rows]
    if not asked.any():
        return study
    tasks = np.repeat(np.arange(study.n_tasks), 1 + asked)
    follows = np.diff(tasks, prepend=-1) == 0
    sizes = np.where(follows, 2, study.task_sizes[tasks])
    starts = starts_of(sizes)
    rows = ranges(np.where(follows, study.chosen_rows[tasks], study.task_starts[tasks]), sizes)
    nones = starts[:-1][follows] + 1
    rows[nones] = 0
    codes, is_none = study.codes[rows], study.is_none[rows]
    codes[nones], is_none[nones] = NOT_SHOWN, True
    note = (
        f"Dual-response None: of {asked.sum():,} picks that were asked about, "
        f"{(said[asked] == DECLINES).sum():,} would not be bought."
    )
    return replace(
        study,
        codes=codes,
        is_none=is_none,
        has_none=True,
        task_starts=starts,
        chosen=np.where(follows, said[tasks], study.chosen[tasks]),
        task_ids=study.task_ids[tasks],
        respondent_starts=starts_of(1 + asked)[study.respondent_starts],
        dual_responses=follows,
        places=None if study.places is None else study.places[rows],
        notes=(*study.notes, note),
    )
