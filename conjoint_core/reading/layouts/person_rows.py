"""What all files with a row per person share, as Sawtooth, Qualtrics and SPSS write them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data import limits
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.layouts import answer_columns
from conjoint_core.reading.layouts.answers import Shown, as_positions, zero_means
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import column_kinds, names
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import Column, gather
from conjoint_core.reading.tables.table import Origin, Table

FIXED = "Fixed"  # starts the title of a fixed task
_BOOKKEEPING = re.compile(
    r"sys_|.*_cbconjoint$|(start|end|recorded) ?date|(status|progress|finished)$|recipient|"
    r"external ?(data)?ref|location ?l|distribution ?channel|user ?language|.*click( count)?$|"
    r".*page submit$|.*_(random|fixed)\d+|cbc(ran|fix)\d+"
)
_MOST_GUESSED = 25  # further columns; in a longer questionnaire, the analyst picks the segments
_ENOUGH = 8  # people, before a pattern is more than coincidence
_TRIALS = ("survey preview", "survey test", "preview", "test", "spam")
_COMPLETE = ("5", "complete", "qualified/complete", "qualified")  # Sawtooth's status
_UNFINISHED = "they did not finish the survey"


def without_extra_headers(table: Table) -> Table:
    """Qualtrics puts each question's text, and then an import id, under the column names."""
    columns, count = list(table.columns.values()), 0
    for row in range(min(2, len(table))):
        if np.mean(["importid" in column.text(row).casefold() for column in columns]) > 0.5:
            count = row + 1
    if not count and len(table) > 3:
        # Without import ids, the question texts are the cells that no respondent repeats.
        repeating = [c for c in columns if c.codes[0] and 2 * len(c.values) <= len(table) + 4]
        alone = [(c.codes == c.codes[0]).sum() == 1 and not c.text(0).isdigit() for c in repeating]
        if alone and np.mean(alone) > 0.8:
            count = 1
    return table.take(np.arange(count, len(table))) if count else table


def person_ids(table: Table, options: Options) -> Column:
    """The column that is given or named as the id; or one that numbers people; or else the row."""
    for name, role in options.roles.items():
        if role == Role.RESPONDENT and table.has(name):
            return table.column(name)
    columns = list(table.columns.values())
    named = [c for c in names.hinted(columns, Role.RESPONDENT) if 2 * len(c.values) > len(table)]
    if named:
        return min(named, key=lambda column: "@" in column.values[0])  # ids reach the exports
    for column in columns:
        is_distinct = len(column.values) == len(table) > _ENOUGH
        if is_distinct and not names.mentions(column.name, names.DESIGN_WORDS):
            is_counter = np.ptp(table.amounts(column)[1:]) < 3 * len(table)
            if names.mentions(column.name, "id") or (is_counter and column.values[0].isdecimal()):
                return column
    return Column.numbers("Row", table.row_numbers)


class People:
    """The respondents who are `kept`, and a list of who and what was left out."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self._options = table, options
        self.ids = person_ids(table, options)
        self.kept = np.ones(len(table), dtype=np.bool_)
        self._left_out: list[pd.DataFrame] = []
        by_name = {name.casefold(): column for name, column in table.columns.items()}
        for column in filter(None, map(by_name.get, ("status", "distributionchannel"))):
            trials = column.where(lambda label: cells.key(label) in _TRIALS)
            if not trials.all():
                self.leave_out(trials, "they only previewed or tested the survey")
        if options.unfinished == "keep":
            return
        if (finished := by_name.get("finished")) and finished.is_flag():
            self.leave_out(~finished.where(cells.flag), _UNFINISHED)
        if status := by_name.get("sys_respstatus"):
            complete = status.where(lambda label: cells.key(label) in _COMPLETE)
            if complete.any():
                self.leave_out(~complete, _UNFINISHED)

    def leave_out(self, people: Flags, reason: str) -> None:
        self.list_as_left_out(np.flatnonzero(people & self.kept), "", reason)
        self.kept &= ~people

    def list_as_left_out(self, rows: Integers, task: object, reason: str) -> None:
        self._left_out.append(self.table.left_out(rows, self.ids, task, reason))

    def check_size(self, rows: int, attributes: int) -> None:
        """Refuse a long table that would be empty, or too large."""
        if not self.kept.any():
            raise InputError(
                f"Nobody in {self.table.name} is left: they did not finish, or have no design "
                "version. Keep the unfinished, or export the completed interviews."
            )
        limits.check_table(rows, attributes, self.table.name)

    def long(
        self,
        origin: Origin,
        shown: Shown,
        titles: Sequence[str],
        answers: Sequence[Column],
        used: Collection[str],
        dual_responses: Sequence[Column | None] = (),
    ) -> Table:
        """The long table. `titles`, `answers` and `dual_responses` have an entry for each task.

        `used` names the columns that the layout has read. The others may describe the people, or
        hold the dual responses if the layout knows of none.
        """
        table, options = self.table, self._options
        is_sawtooth = origin.would_buy is not None
        is_fixed = np.array([title.startswith(FIXED) for title in titles])
        made = {
            Role.TASK: Column.of("Task", shown.tasks, titles),
            Role.ALTERNATIVE: Column.numbers("Alternative", shown.positions),
            Role.ANSWER: self._answer(answers, shown, is_sawtooth),
        }
        if is_fixed.any():
            made[Role.SPLIT] = Column.numbers("Fixed task", is_fixed.astype(np.int8)[shown.tasks])
        random = tuple(column for column, fixed in zip(answers, is_fixed, strict=True) if not fixed)
        taken = {*used, self.ids.name, *(column.name for column in answers)}
        if options.dual_responses or not any(dual_responses):
            rest = [
                column
                for name, column in table.columns.items()
                if name not in taken and not _BOOKKEEPING.match(name.casefold())
            ]
            block = iter(answer_columns.dual_responses(table, rest, random, options))
            dual_responses = [None if fixed else next(block, None) for fixed in is_fixed]
            origin = replace(origin, would_buy=None)
        if any(dual_responses):
            made[Role.DUAL_RESPONSE] = gather(
                "Dual response", dual_responses, shown.tasks, shown.people
            )
            taken |= {column.name for column in dual_responses if column}

        further = self._further(taken, shown.attributes)
        limits.check_table(len(shown.people), len(shown.attributes) + len(further), table.name)
        roles: dict[str, str] = {self.ids.name: Role.RESPONDENT}
        notes = []
        if not is_sawtooth:
            first, last = random[0].name, random[-1].name
            notes.append(f"The answers are read from {first} to {last}, in task order.")
        if len(further) > _MOST_GUESSED:
            for column in further:
                if not (names.suggests(column.name, Role.WEIGHT) or column_kinds.is_timing(column)):
                    roles[column.name] = Role.IGNORE
            notes.append(f"{table.name} has many other columns. Pick the segments among them.")
        origin = replace(
            origin,
            roles=roles,
            left_out=tuple(self._left_out),
            blanks_are_skips=True,
            answers=tuple(column.name for column in random),
            applied=origin.applied | {"answers", "dual_responses", "unfinished"},
        )
        about = [column.take(shown.people) for column in further]
        columns = [self.ids.take(shown.people), *shown.attributes, *about]
        return table.to_long(shown.people, made, columns, origin).with_notes(*notes)

    def _further(self, taken: Collection[str], attributes: Sequence[Column]) -> list[Column]:
        """The columns that may describe people. One with an attribute's name is renamed."""
        given = {name.casefold() for name in self._options.roles}
        shown = {column.name.casefold() for column in attributes}
        further = []
        for name, column in self.table.columns.items():
            is_wanted = name.casefold() in given or column_kinds.is_timing(column)
            if name in taken or (_BOOKKEEPING.match(name.casefold()) and not is_wanted):
                continue
            title = f"{name} (respondent)" if name.casefold() in shown else name
            further.append(replace(column, name=title))
        return further

    def _answer(self, answers: Sequence[Column], shown: Shown, is_sawtooth: bool) -> Column:
        """The code after the last alternative's is None: always in Sawtooth, else if common."""
        table, tasks = self.table, shown.tasks
        zero = zero_means(table, answers, self._options)
        answer = gather(
            "Answer", [as_positions(table, c, zero) for c in answers], tasks, shown.people
        )
        sizes = (
            pd.Series(shown.positions).groupby([shown.people, tasks]).transform("max").to_numpy()
        )
        numbers = table.amounts(answer)[answer.codes]
        past = numbers == sizes + 1
        if self._options.none is not None or not past.any():
            return answer
        if is_sawtooth:
            return answer.with_label(past, "None")
        if past.mean() <= 0.01:
            return answer
        skips_the_last = not np.isin(tasks[past], tasks[numbers == sizes]).any()
        if skips_the_last and len(np.unique(shown.people[past])) >= _ENOUGH:
            size, name = int(sizes[past.argmax()]), answers[tasks[past.argmax()]].name
            raise QuestionError(
                f"“{name}” in {table.name} has the answer {size + 1} but never {size}, the last "
                f"alternative. If {size + 1} stands for that one, change it to {size} in the file.",
                option="none",
                answers={str(size + 1): f"{size + 1} means None"},
            )
        return answer.with_label(past, "None")
