"""Answers that name no position: the chosen product's own name, or “No preference”."""

import numpy as np

from conjoint_core.arrays import Flags, Integers
from conjoint_core.errors import QuestionError
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import none_rows, picks
from conjoint_core.reading.roles.role import ALTERNATIVES, ATTRIBUTES, Role, Roles
from conjoint_core.reading.tables import cells, groups
from conjoint_core.reading.tables.column import Column

_FEWEST = 3  # tasks with the same answer, before it is an option and no slip
_MOST_LABELS = 3


def minus_one_as_no(roles: Roles, tasks: Integers) -> None:
    """In pairs coded 1 and −1, the 1 is a yes. It would otherwise name the first alternative."""
    answer = roles.all(Role.ANSWER)[0]
    is_signed = set(map(cells.key, answer.values)) == {"1", "-1"}
    if is_signed and not groups.is_constant(tasks, answer.codes):
        labels = ["0" if cells.key(label) == "-1" else label for label in answer.labels]
        roles.table = roles.table.with_columns(answer.relabelled(labels))


def as_positions(roles: Roles, tasks: Integers, product: Column) -> None:
    """Rewrite answers that name a cell of `product`, such as its code, as that row's position."""
    answer = roles.all(Role.ANSWER)[0]
    chosen = picks.chosen_rows(answer, tasks, product)
    position = roles.one(*ALTERNATIVES) or Column.numbers("", groups.positions(tasks))
    codes = np.where(chosen, position.codes.astype(np.int64) + len(answer.labels), 0)
    codes = np.where(np.bincount(tasks, chosen)[tasks] > 0, codes, answer.codes)
    labels = [*answer.labels, *position.labels]
    roles.table = roles.table.with_columns(Column.of(answer.name, codes, labels))


def settle(roles: Roles, tasks: Integers, chosen: Flags, options: Options) -> None:
    """Ask what a recurring answer that is no alternative means, and write that in its place."""
    answer, sizes = roles.all(Role.ANSWER)[0], np.bincount(tasks)
    unpicked = np.bincount(tasks, chosen) == 0
    if options.none or not 0 < unpicked.mean() < 0.6 or picks.marks(answer, tasks):
        return
    said = groups.first_filled(tasks, answer.codes)[unpicked]
    counts, numbers = np.bincount(said, minlength=len(answer.labels)), roles.table.amounts(answer)
    odd = [
        label
        for label, count, number in zip(answer.labels, counts, numbers, strict=True)
        if count >= _FEWEST and cells.key(label) and not cells.says_none(label)
        if not 0 <= number <= sizes.max() + 1 and label not in roles.table.origin.alternatives
    ]
    if not 0 < len(odd) <= _MOST_LABELS:
        return
    flag, alternative = roles.one(Role.NONE), roles.one(*ALTERNATIVES)
    if none_rows.find(flag, alternative, roles.all(*ATTRIBUTES), tasks).any():
        return
    rows = answer.where(odd.__contains__)
    if options.unanswered:
        meaning = "None" if options.unanswered == "none" else ""
        roles.table = roles.table.with_columns(answer.with_label(rows, meaning))
        roles.remarks.append(f"The answer “{'” or “'.join(odd)}” counts as {meaning or 'a skip'}.")
    elif not options.bad_tasks:
        raise QuestionError(
            f"In {len(np.unique(tasks[rows])):,} of {len(sizes):,} tasks the answer is "
            f"“{'” or “'.join(odd)}”, as in {roles.table.place(int(rows.argmax()))}. That is no "
            "alternative. What does it mean?",
            option="unanswered",
            answers={"skip": "They gave no choice", "none": "They chose None"},
        )
