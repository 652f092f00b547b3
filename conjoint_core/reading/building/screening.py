"""Finding each task's answer in a long table, and the tasks that cannot be used."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags
from conjoint_core.data import limits
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.building import dual_response
from conjoint_core.reading.candidates import UnclearError
from conjoint_core.reading.options import NO_NONE, Options
from conjoint_core.reading.roles import none_rows, picks
from conjoint_core.reading.roles.role import ALTERNATIVES, ATTRIBUTES, Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import BLANK, Column

_RARE = 0.02  # gaps in fewer of an attribute's cells are slips, not design
_FEW_SKIPS, _SHARE_OF_SKIPS = 20, 0.05  # more unanswered tasks than both need explaining


class Screening:
    """The rows that are chosen, that are None, and that are `kept`.

    `took_none` flags the rows of tasks that were answered with a None that has no row.
    `verdicts` has each task's dual response.
    """

    def __init__(self, roles: Roles, options: Options) -> None:
        self._table, self._options = roles.table, options
        self._respondent, self._task = roles.all(Role.RESPONDENT)[0], roles.all(Role.TASK)[0]
        self.tasks = roles.tasks()
        self.kept = np.ones(len(self.tasks), dtype=np.bool_)
        self.left_out: list[pd.DataFrame] = []
        self.verdicts = np.full(self.tasks.max() + 1, dual_response.NOT_ASKED)
        answer, alternative = roles.all(Role.ANSWER)[0], roles.one(*ALTERNATIVES)
        self.chosen = picks.chosen_rows(answer, self.tasks, alternative)
        flag, attributes = roles.one(Role.NONE), roles.all(*ATTRIBUTES)
        self.is_none = none_rows.find(flag, alternative, attributes, self.tasks)
        self._names_none = self._find_named_none(answer, alternative, attributes)
        self.took_none = np.zeros_like(self.kept)
        self._check_none(flag, attributes)
        self._check_sizes(alternative)
        self._check_answers(answer)
        if available := roles.one(Role.AVAILABLE):
            self._refuse(~available.where(cells.flag), "the chosen alternative was not available")
        if asked := roles.one(Role.DUAL_RESPONSE):
            self._dual_response(asked)
        for attribute in attributes:
            self._check_gaps(attribute)
        if not self.kept.any():
            raise InputError(
                f"No task in {self._table.name} is left with an answer. Check that "
                f"“{answer.name}” is the column that marks the chosen alternative."
            )
        gone = np.bincount(self._respondent.codes, self.kept)[self._respondent.codes] == 0
        firsts = groups.first_rows(self._respondent.codes, gone)
        self.left_out.append(
            self._table.left_out(firsts, self._respondent, "", "no task of theirs remains")
        )

    def _find_named_none(
        self, answer: Column, alternative: Column | None, attributes: list[Column]
    ) -> Flags:
        """Apply the analyst's word on None; flag the answers that use it."""
        name = cells.key(self._options.none or "")
        if name == NO_NONE:
            self.is_none = np.zeros_like(self.kept)
        if name in ("", NO_NONE):
            return np.zeros_like(self.kept)

        def says_so(column: Column) -> Flags:
            return column.where(lambda label: cells.key(label) == name)

        # A number is a position, or else fills a whole row; a word may stand in any one cell.
        said, per_attribute = says_so(answer), [says_so(column) for column in attributes]
        combine = np.all if name.isdigit() else np.any
        self.is_none = np.zeros_like(said) | combine(per_attribute, axis=0)
        if alternative:
            self.is_none |= says_so(alternative)
        if not (said.any() or self.is_none.any()):
            raise InputError(
                f"No answer or alternative in {self._table.name} is “{self._options.none}”."
            )
        return said

    def _dual_response(self, column: Column) -> None:
        self.verdicts = dual_response.verdicts(
            self._table, column, self.tasks, self.chosen & self.kept, self._options
        )

    def _count(self, rows: Flags) -> np.ndarray:
        """For each row, the number of flagged rows in its task."""
        return np.bincount(self.tasks, rows)[self.tasks]

    def _name(self, row: int) -> str:
        task, respondent = self._task.text(row), self._respondent.text(row)
        return f"task {task} of respondent {respondent} ({self._table.place(row)})"

    def _drop(self, rows: Flags, reason: str) -> None:
        if (rows := rows & self.kept).any():
            firsts = groups.first_rows(self.tasks, rows)
            names = np.array(self._task.labels, dtype=object)[self._task.codes[firsts]]
            self.left_out.append(self._table.left_out(firsts, self._respondent, names, reason))
            self.kept &= self._count(rows) == 0

    def _refuse(
        self, rows: Flags, reason: str, detail: Callable[[int], str] = lambda _: ""
    ) -> None:
        """Stop at the tasks of these rows, or leave them out if the analyst asked for that."""
        if (rows := rows & self.kept).any() and self._options.bad_tasks != "skip":
            row, count = int(rows.argmax()), len(np.unique(self.tasks[rows]))
            total = self.tasks.max() + 1
            fault = f"In {self._name(row)}, {reason}{detail(row)}."
            fault += f" Tasks like this: {count:,} of {total:,}."
            if 2 * count > total:
                raise UnclearError(
                    f"{fault} That is most of them, so check which columns are the respondent, "
                    "the task and the answer, or correct the file."
                )
            raise QuestionError(
                f"{fault} Correct them in the file, or leave them out.",
                option="bad_tasks",
                answers={"skip": "Go on without them"},
            )
        self._drop(rows, reason)

    def _check_none(self, flag: Column | None, attributes: list[Column]) -> None:
        """Recognise None marks that record an answer, and not an option that was offered.

        A flag on all of a task's rows, or a row that is there only when chosen, says “they chose
        None”. If such a task has a pick too, the mark is a dual response.
        """
        marks, sizes = self._count(self.is_none), self._count(self.kept)
        if not marks.any():
            return
        whole_tasks = (marks == sizes)[self.is_none].all()
        only_when_chosen = self.chosen[self.is_none].all() and not marks.all()
        declined = self._count(self.is_none & self.chosen) > 0
        if (
            not (whole_tasks or only_when_chosen)
            and declined.mean() > _RARE
            and (self._count(self.chosen)[declined] == 2).all()
        ):
            # None is only ever marked beside a pick: it is the second stage of a dual response.
            self.verdicts[self.tasks[self.is_none]] = self.chosen[self.is_none]
            self.kept, self.chosen = self.kept & ~self.is_none, self.chosen & ~self.is_none
            self.is_none = np.zeros_like(self.is_none)
            return
        if whole_tasks:
            follows_a_pick = bool(self.chosen[self.is_none].any())
        elif only_when_chosen:
            follows_a_pick = any(len(c.take(self.is_none).values) > 1 for c in attributes)
        else:
            return
        if flag and follows_a_pick:
            self._dual_response(flag)
            self.is_none = np.zeros_like(self.is_none)
            return
        self.took_none = marks > 0
        if not whole_tasks:
            self.kept, self.chosen = self.kept & ~self.is_none, self.chosen & ~self.is_none
        self.is_none = np.zeros_like(self.is_none)

    def _check_sizes(self, alternative: Column | None) -> None:
        sizes = self._count(self.kept)
        if np.mean(sizes == 1) > 0.5:
            raise InputError(
                f"In {self._table.name}, “{self._task.name}” puts nearly every row in a task of "
                "its own. The file needs a row for each alternative, and the alternatives that "
                "were shown together need the same task number."
            )
        subject = f"The {self._name(int(sizes.argmax()))}"
        remedy = "Check the respondent and task columns."
        limits.check(sizes.max(), limits.ALTERNATIVES, subject, "alternatives", remedy)
        self._refuse(sizes == 1, "there is only one alternative")
        if alternative:
            places = groups.split(self.tasks, self._table.tidy(alternative))
            self._refuse(np.bincount(places)[places] > 1, "an alternative is listed twice")
        self._refuse(self.is_none & (self._count(self.is_none) > 1), "None is listed twice")

    def _read_named_answers(self, answer: Column, choices: np.ndarray) -> Flags:
        """For answers that name an alternative: note those for None, and flag the unreadable."""
        numbers, most = self._table.amounts(answer)[answer.codes], np.bincount(self.tasks).max()
        unpicked = choices == 0
        zeros = (numbers == 0) & unpicked
        counts_from_zero = zeros.any() and np.nanmax(numbers) == most - 1
        if counts_from_zero and not self._names_none.any() and self.tasks.max() > _FEW_SKIPS:
            raise InputError(
                f"“{answer.name}” runs from 0 to {most - 1}, as in "
                f"{self._table.place(int(zeros.argmax()))}, but the alternatives count from 1. "
                "Add 1 to the answers, or add an alternative column that counts from 0."
            )
        if self.is_none.any():
            means_none = np.zeros_like(unpicked)
        elif self._options.none:
            means_none = self._names_none & unpicked
        else:
            means_none = answer.where(cells.says_none)
            past_the_last = numbers == most + 1
            if np.mean(self._count(past_the_last) > 0) > _RARE / 2:  # a stray one is a slip
                means_none |= past_the_last
            means_none &= unpicked
        is_filled = answer.where(lambda label: cells.key(label) not in ("", "0"))
        unreadable = is_filled & unpicked & ~means_none & ~self.took_none
        self.took_none |= self._count(means_none) > 0
        return unreadable

    def _check_answers(self, answer: Column) -> None:
        choices = self._count(self.chosen)
        marks = picks.marks(answer, self.tasks)
        unreadable = marks.unreadable if marks else self._read_named_answers(answer, choices)
        choices += self.took_none
        self._refuse(
            unreadable,
            f"“{answer.name}” is neither yes, no nor one of the alternatives",
            lambda row: f" (it is “{answer.text(row)}”)",
        )
        self._refuse(choices > 1, "more than one alternative is chosen")
        unanswered = (choices == 0) & self.kept
        if self._means_none(unanswered):
            self.took_none |= unanswered
        else:
            self._drop(unanswered, "nothing was chosen")

    def _means_none(self, unanswered: Flags) -> bool:
        """Whether tasks without a choice are None answers, which some tools write that way."""
        if self.is_none.any() or self.took_none.any() or not self.chosen.any():
            return False
        if self._options.unanswered is None and (
            self._table.origin.blanks_are_skips or self._options.none
        ):
            return False
        count, total = len(np.unique(self.tasks[unanswered])), self.tasks.max() + 1
        if self._options.unanswered is None and count > max(_FEW_SKIPS, _SHARE_OF_SKIPS * total):
            raise QuestionError(
                f"Nothing is chosen in {count:,} of {total:,} tasks, such as "
                f"{self._name(int(unanswered.argmax()))}. Some tools record None that way.",
                option="unanswered",
                answers={"none": "They chose None", "skip": "They skipped these tasks"},
            )
        return self._options.unanswered == "none"

    def _check_gaps(self, attribute: Column) -> None:
        gaps = (attribute.codes == BLANK) & ~self.is_none & self.kept
        if gaps.sum() <= max(1, _RARE * len(gaps)):
            self._refuse(gaps, f"“{attribute.name}” is empty for an alternative")
