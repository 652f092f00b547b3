"""Finding each task's answer in a long table, and the tasks that cannot be used."""

from collections.abc import Callable

import numpy as np

from conjoint_core import limits
from conjoint_core.arrays import Flags
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading import structure
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import ALTERNATIVES, ATTRIBUTES, Role, Roles
from conjoint_core.reading.table import BLANK, Column

_RARE = 0.02  # gaps in fewer of an attribute's cells are slips, not design
_FEW_SKIPS, _SHARE_OF_SKIPS = 20, 0.05  # more unanswered tasks than both need explaining


class Screening:
    """The rows that are chosen, that are None, and that are `kept`.

    `took_none` flags the rows of tasks that were answered with a None that has no row.
    """

    def __init__(self, roles: Roles, options: Options) -> None:
        self._table, self._options = roles.table, options
        self._respondent, self._task = roles.all(Role.RESPONDENT)[0], roles.all(Role.TASK)[0]
        self.tasks = structure.group(self._respondent.codes, self._task)
        self.kept = np.ones(len(self.tasks), dtype=np.bool_)
        self.notes: list[str] = []
        answer, alternative = roles.all(Role.ANSWER)[0], roles.one(*ALTERNATIVES)
        self.chosen = structure.chosen_rows(answer, self.tasks, alternative)
        flag, attributes = roles.one(Role.NONE), roles.all(*ATTRIBUTES)
        self.is_none = structure.none_rows(flag, alternative, attributes, self.tasks)
        self.took_none = np.zeros_like(self.kept)
        self._check_none(flag, attributes)
        self._check_sizes(alternative)
        self._check_answers(answer)
        for attribute in attributes:
            self._check_gaps(attribute)
        if not self.kept.any():
            raise InputError(
                f"No task in {self._table.name} is left with an answer. Check that "
                f"“{answer.name}” is the column that marks the chosen alternative."
            )
        people = len(self._respondent.values) - len(self._respondent.take(self.kept).values)
        if people:
            self.notes.append(
                f"Respondents left out because no task of theirs remains: {people:,}."
            )

    def _count(self, rows: Flags) -> np.ndarray:
        """For each row, the number of flagged rows in its task."""
        return np.bincount(self.tasks, rows)[self.tasks]

    def _name(self, row: int) -> str:
        task, respondent = self._task.text(row), self._respondent.text(row)
        return f"task {task} of respondent {respondent} ({self._table.place(row)})"

    def _drop(self, rows: Flags, reason: str) -> None:
        if (rows := rows & self.kept).any():
            count, first = len(np.unique(self.tasks[rows])), self._name(int(rows.argmax()))
            self.notes.append(f"Tasks left out because {reason}: {count:,}. The first is {first}.")
            self.kept &= self._count(rows) == 0

    def _refuse(
        self, rows: Flags, reason: str, detail: Callable[[int], str] = lambda _: ""
    ) -> None:
        """Stop at the tasks of these rows, or leave them out if the analyst asked for that."""
        if (rows := rows & self.kept).any() and self._options.bad_tasks != "skip":
            row, count = int(rows.argmax()), len(np.unique(self.tasks[rows]))
            raise QuestionError(
                f"In {self._name(row)}, {reason}{detail(row)}. Tasks like this: {count:,} of "
                f"{self.tasks.max() + 1:,}. Correct them in the file, or leave them out.",
                option="bad_tasks",
                answers={"skip": "Go on without them"},
            )
        self._drop(rows, reason)

    def _check_none(self, flag: Column | None, attributes: list[Column]) -> None:
        """Recognise marks that record a None answer, and not an option that was offered."""
        marks, sizes = self._count(self.is_none), self._count(self.kept)
        if not marks.any():
            return
        whole_tasks = (marks == sizes)[self.is_none].all()
        only_when_chosen = self.chosen[self.is_none].all() and not marks.all()
        if whole_tasks:
            follows_a_pick = bool(self.chosen[self.is_none].any())
        elif only_when_chosen:
            follows_a_pick = any(len(c.take(self.is_none).values) > 1 for c in attributes)
        else:
            return
        if flag and follows_a_pick:
            raise InputError(
                f"“{flag.name}” says None in {self._name(int(self.is_none.argmax()))}, where a "
                "product was chosen too. Such dual-response None is not supported: ignore the "
                "column to analyse the products that were picked."
            )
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
            places = structure.group(self.tasks, self._table.tidy(alternative))
            self._refuse(np.bincount(places)[places] > 1, "an alternative is listed twice")
        self._refuse(self.is_none & (self._count(self.is_none) > 1), "None is listed twice")

    def _check_answers(self, answer: Column) -> None:
        choices = self._count(self.chosen)
        if flags := structure.yes_and_no(answer, self.tasks):
            odd = flags[1]
        else:
            numbers, most = self._table.amounts(answer)[answer.codes], np.bincount(self.tasks).max()
            zeros = (numbers == 0) & (choices == 0)
            if zeros.any() and np.nanmax(numbers) == most - 1 and self.tasks.max() > _FEW_SKIPS:
                raise InputError(
                    f"“{answer.name}” runs from 0 to {most - 1}, as in "
                    f"{self._table.place(int(zeros.argmax()))}, but the alternatives count from 1. "
                    "Add 1 to the answers, or add an alternative column that counts from 0."
                )
            # With no None row, the number after the last alternative's stands for None.
            none = numbers == most + 1
            none &= np.mean(self._count(none) > 0) > _RARE / 2  # a stray one is a slip
            none |= answer.where(structure.says_none)
            none &= ~self.is_none.any() & (choices == 0)
            odd = answer.where(lambda label: structure.key(label) not in ("", "0"))
            odd &= ~none & (choices == 0) & ~self.took_none
            self.took_none |= self._count(none) > 0
        choices += self.took_none
        self._refuse(
            odd,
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
