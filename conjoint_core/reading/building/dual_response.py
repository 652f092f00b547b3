"""Dual-response None: after picking a product, people say whether they would really buy it."""

import re
from dataclasses import replace

import numpy as np

from conjoint_core.arrays import Flags, Integers, ranges, starts_of
from conjoint_core.data.study import NOT_SHOWN, Study
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.options import NO_DUAL_RESPONSE, Options
from conjoint_core.reading.roles.names import suggests
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import Table

NOT_ASKED, BUYS, DECLINES = -1, 0, 1  # the last two are places in the dual response task
_NEGATIVE = re.compile(r"\b(no|not|none|never)\b|n.t\b")
_BUYING = re.compile(r"buy|purchas")
_MOST_ANSWERS = 11


def _positive(table: Table, column: Column, keys: set[str], options: Options) -> set[str]:
    """The answers, as `cells.key` spells them, that mean “would buy”."""
    if options.would_buy:
        given = set(map(cells.key, options.would_buy))
        if not given & keys:
            raise InputError(
                f"“{column.name}” has no answer “{options.would_buy[0]}”; it has "
                f"{', '.join(sorted(keys))}."
            )
        return given
    if table.origin.would_buy and keys <= {"0", "1", "2"}:
        return {table.origin.would_buy}
    name = column.name.casefold()
    in_words = not any(map(str.isdigit, keys))
    # Under a name such as “none” or “would_not_buy”, a yes declines.
    yes_declines = bool(
        suggests(column.name, Role.NONE) or _NEGATIVE.search(re.sub("[_.]", " ", name))
    )
    is_flag = all(cells.flag(key) is not None for key in keys)
    if is_flag and (in_words or yes_declines or _BUYING.search(name)):
        return {key for key in keys if cells.flag(key) != yes_declines}
    positive = {key for key in keys if not _NEGATIVE.search(key)}
    if in_words and len(keys) == 2 and len(positive) == 1:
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
    """For each task, `BUYS`, `DECLINES` or `NOT_ASKED`: from the chosen row, or else from any."""
    column = table.tidy(column)
    codes = groups.first_filled(tasks, column.codes)
    on_pick = chosen & (column.codes != BLANK)
    codes[tasks[on_pick]] = column.codes[on_pick]
    keys = [cells.key(label) for label in column.labels]
    replies = {keys[code] for code in np.unique(codes[tasks[chosen]])} - {""}
    if not replies or options.would_buy == (NO_DUAL_RESPONSE,):
        return np.full(len(codes), NOT_ASKED)
    if len(replies) == 1 and cells.flag(min(replies)) and not table.origin.would_buy:
        keys = [key or "0" for key in keys]  # a column of crosses says no by its blanks
        replies.add("0")
    elif replies == {"0", "1", "2"}:
        replies.remove("0")  # beside 1 and 2, a 0 is a skip
    positive = _positive(table, column, replies, options)
    meanings = np.full(len(keys), NOT_ASKED)
    for code, key in enumerate(keys):
        if key in replies:
            meanings[code] = BUYS if key in positive else DECLINES
    return meanings[codes]


def with_dual_responses(study: Study, said: Integers) -> Study:
    """Put after each pick that was asked about a task of two rows: that pick, and None."""
    asked = (said != NOT_ASKED) & ~study.is_none[study.chosen_rows]
    if not asked.any():
        return study
    stages = np.where(asked, 2, 1)
    tasks = np.repeat(np.arange(study.n_tasks), stages)  # the old task behind each new one
    is_dual = np.diff(tasks, prepend=-1) == 0
    sizes = np.where(is_dual, 2, study.task_sizes[tasks])
    starts = starts_of(sizes)
    rows = ranges(np.where(is_dual, study.chosen_rows[tasks], study.task_starts[tasks]), sizes)
    nones = starts[:-1][is_dual] + 1
    rows[nones] = 0  # any row will do, as it is overwritten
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
        chosen=np.where(is_dual, said[tasks], study.chosen[tasks]),
        task_ids=study.task_ids[tasks],
        respondent_starts=starts_of(stages)[study.respondent_starts],
        dual_responses=is_dual,
        places=None if study.places is None else study.places[rows],
        notes=(*study.notes, note),
    )
