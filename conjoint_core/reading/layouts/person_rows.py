"""Survey files with a row per person, as Sawtooth, Qualtrics and SPSS write them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data import limits
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.layouts.answers import as_positions, zero_means
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import column_kinds
from conjoint_core.reading.roles.role import Role, hinted
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import Column, gather
from conjoint_core.reading.tables.table import Origin, Table

_BOOKKEEPING = re.compile(
    r"sys_|.*_cbconjoint$|(start|end|recorded) ?date|(status|progress|finished)$|recipient|"
    r"external ?(data)?ref|location ?l|distribution ?channel|user ?language|.*click( count)?$|"
    r".*page submit$|.*_(random|fixed)\d+|cbc(ran|fix)\d+"
)
_MOST_GUESSED = 25  # further columns; in a longer questionnaire, the analyst picks the segments
_ENOUGH = 8  # people, before a pattern is more than coincidence
_TRIALS = ("survey preview", "survey test", "preview", "test", "spam")
_COMPLETE = ("5", "complete", "qualified/complete", "qualified")  # Sawtooth's status


def without_extra_headers(table: Table) -> Table:
    """Qualtrics puts each question's text, and then an import id, under the column names."""
    columns, count = list(table.columns.values()), 0
    for row in range(min(2, len(table))):
        if np.mean(["importid" in column.text(row).casefold() for column in columns]) > 0.5:
            count = row + 1
    if not count and len(table) > 3:
        plain = [c for c in columns if c.codes[0] and 2 * len(c.values) <= len(table) + 4]
        alone = [(c.codes == c.codes[0]).sum() == 1 and not c.text(0).isdigit() for c in plain]
        count = int(bool(plain) and np.mean(alone) > 0.8)
    return table.take(np.arange(count, len(table))) if count else table


class People:
    """The respondents who count, and those who were left out."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self._options = table, options
        columns = list(table.columns.values())
        named = [
            table.column(n)
            for n, r in options.roles.items()
            if r == Role.RESPONDENT and table.has(n)
        ]
        unique = [c for c in hinted(columns, Role.RESPONDENT) if 2 * len(c.values) > len(table)]
        unique.sort(key=lambda column: "@" in column.values[0])  # ids reach the exports
        self.ids = next(iter(named + unique), None) or Column.numbers("Row", table.row_numbers)
        self.kept = np.ones(len(table), dtype=np.bool_)
        self._left_out: list[pd.DataFrame] = []
        for column in (
            c for c in columns if c.name.casefold() in ("status", "distributionchannel")
        ):
            trials = column.where(lambda label: cells.key(label) in _TRIALS)
            self.leave_out(trials & ~trials.all(), "they only previewed or tested the survey")
        for column in [] if options.unfinished == "keep" else columns:
            if column.name.casefold() == "finished" and column.is_flag():
                self.leave_out(~column.where(cells.flag), "they did not finish the survey")
            elif column.name.casefold() == "sys_respstatus":
                complete = column.where(lambda label: cells.key(label) in _COMPLETE)
                self.leave_out(~complete & complete.any(), "they did not finish the survey")

    def leave_out(self, people: Flags, reason: str) -> None:
        self.note(np.flatnonzero(people & self.kept), "", reason)
        self.kept &= ~people

    def note(self, rows: Integers, tasks: object, reason: str) -> None:
        self._left_out.append(self.table.left_out(rows, self.ids, tasks, reason))

    def check_size(self, rows: int, attributes: int) -> None:
        if not self.kept.any():
            raise InputError(
                f"Nobody in {self.table.name} is left: they did not finish, or have no design "
                "version. Keep the unfinished, or export the completed interviews."
            )
        limits.check_table(rows, attributes, self.table.name)

    def _further(
        self, used: Collection[str], shown: Collection[str]
    ) -> tuple[list[Column], dict[str, str]]:
        """The columns that may describe people, with the roles of those that are not guessed."""
        named = {name.casefold() for name in self._options.roles}
        found = [
            replace(column, name=f"{name} (respondent)") if name.casefold() in shown else column
            for name, column in self.table.columns.items()
            if name not in (*used, self.ids.name)
            and (
                name.casefold() in named
                or column_kinds.is_timing(column)
                or not _BOOKKEEPING.match(name.casefold())
            )
        ]
        special = {*hinted(found, Role.WEIGHT), *filter(column_kinds.is_timing, found)}
        ignored = [c for c in found if c not in special] if len(found) > _MOST_GUESSED else []
        return found, dict.fromkeys((column.name for column in ignored), Role.IGNORE)

    def _answer(
        self, answers: Sequence[Column], places: tuple[Integers, Integers, Integers], *, sure: bool
    ) -> Column:
        """The code after the last alternative's is None: in Sawtooth for `sure`, else if common."""
        table, (rows, slots, positions) = self.table, places
        zero = zero_means(table, answers, self._options)
        answer = gather("Answer", [as_positions(table, c, zero) for c in answers], slots, rows)
        sizes = pd.Series(positions).groupby([rows, slots]).transform("max").to_numpy()
        beyond = table.amounts(answer)[answer.codes] - sizes
        past = beyond == 1
        if self._options.none is not None or past.mean() <= 0.01 * (not sure):
            return answer
        recoded = not (sure or np.isin(slots[past], slots[beyond == 0]).any())
        if recoded and len(np.unique(rows[past])) >= _ENOUGH:
            size, name = int(sizes[past.argmax()]), answers[slots[past.argmax()]].name
            raise QuestionError(
                f"“{name}” in {table.name} has the answer {size + 1} but never {size}, the last "
                f"alternative. If {size + 1} stands for that one, change it to {size} in the file.",
                option="none",
                answers={str(size + 1): f"{size + 1} means None"},
            )
        codes = np.where(past, len(answer.labels), answer.codes)
        return Column.of(answer.name, codes, [*answer.labels, "None"])

    def long(
        self,
        origin: Origin,
        places: tuple[Integers, Integers, Integers],
        tasks: Sequence[str],
        attributes: Sequence[Column],
        answers: Sequence[Column],
        dual_responses: Sequence[Column | None],
        used: Collection[str],
    ) -> Table:
        """The long table. `places` has each row's person, task slot and position from 1.

        `tasks`, `answers` and `dual_responses` go by slot; a task whose name starts “Fixed” is one.
        """
        table, (rows, slots, positions) = self.table, places
        answer = self._answer(answers, places, sure=origin.would_buy is not None)
        made = {
            Role.TASK: Column.of("Task", slots, tasks),
            Role.ALTERNATIVE: Column.numbers("Alternative", positions),
            Role.ANSWER: answer,
        }
        if any(fixed := [name.startswith("Fixed") for name in tasks]):
            made[Role.SPLIT] = Column.numbers("Fixed task", np.array(fixed, dtype=np.int64)[slots])
        if any(dual_responses):
            made[Role.DUAL_RESPONSE] = gather("Dual response", dual_responses, slots, rows)
        taken = {*used, *(column.name for column in (*answers, *dual_responses) if column)}
        further, roles = self._further(taken, {column.name.casefold() for column in attributes})
        limits.check_table(len(rows), len(attributes) + len(further), table.name)
        notes = []
        if roles:
            notes.append(
                f"{table.name} has many other columns, so none is a segment until you make it one."
            )
        origin = replace(
            origin,
            roles={**roles, self.ids.name: Role.RESPONDENT},
            left_out=tuple(self._left_out),
            blanks_are_skips=True,
            answers=tuple(c.name for c, own in zip(answers, fixed, strict=True) if not own),
        )
        own = [self.ids.take(rows), *attributes, *(column.take(rows) for column in further)]
        return table.to_long(rows, made, own, origin).with_notes(*notes)
