"""Recognising answers that are not one pick a task: best–worst, rankings and constant sums.

Fitted as choices they would give confident nonsense, so each is refused by its name.
"""

import re
from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.errors import InputError
from conjoint_core.reading.roles import names, picks
from conjoint_core.reading.roles.role import ALTERNATIVES, Role, Roles
from conjoint_core.reading.tables import families, groups
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.groups import ENOUGH
from conjoint_core.reading.tables.table import Table

BEST_WORST, RANKING, CONSTANT_SUM = "best–worst (MaxDiff)", "ranking", "constant-sum"
_WORST, _BEST = "worst|least", "best|most"
_RANK = "rank|ranks|ranking|ranked|pref|preference|choice|answer|response|q"
_GLANCE = 3_000  # rows


def refusal(file: str, method: str, evidence: str, remedy: str = "") -> InputError:
    return InputError(
        f"{file} holds {method} answers: {evidence}. Conjoint Lab reads only choices of one "
        f"alternative a task. {remedy or 'Export a choice exercise instead.'}"
    )


def refuse_a_worst_pick(roles: Roles, answer: Column, tasks: Integers, chosen: Flags) -> None:
    """Refuse if another column also picks one alternative a task, and never the chosen one."""
    rows = np.flatnonzero(tasks < _GLANCE // 4)
    tasks, chosen, alternative = tasks[rows], chosen[rows], roles.one(*ALTERNATIVES)
    most = np.bincount(tasks).max()
    for whole in roles.open():
        is_named = names.mentions(whole.name, _WORST)
        if whole is answer or names.suggests(whole.name, Role.AVAILABLE):
            continue
        if not is_named and (most < 3 or tasks.max() < ENOUGH or len(whole.values) > most):
            continue
        column = whole.take(rows)
        picked = picks.chosen_rows(column, tasks, alternative.take(rows) if alternative else None)
        if picks.share_with_one(picked, tasks) < 0.8:
            is_worst = is_named and names.mentions(answer.name, _BEST)
        else:
            moves = len(np.unique(groups.positions(tasks)[picked])) > 1
            is_worst = moves and (picked & chosen).sum() <= (0.05 if is_named else 0) * picked.sum()
        if is_worst:
            raise refusal(
                roles.table.name,
                BEST_WORST,
                f"beside “{answer.name}”, “{column.name}” picks a second alternative of each task",
                f"To fit only the first picks, give “{column.name}” the role “ignore”.",
            )


def refuse_in_tasks(table: Table, columns: Sequence[Column], tasks: Integers) -> None:
    """Refuse if one of these columns of a long table holds such answers."""
    sizes = np.bincount(tasks)
    size = int(np.median(sizes))
    order = np.argsort(tasks, kind="stable")
    rows = order[sizes[tasks[order]] == size][: size * _GLANCE].reshape(-1, max(size, 1))
    if size < 2 or len(rows) < 3:
        return
    for column in columns:
        is_named = names.mentions(column.name, _RANK) or names.suggests(column.name, Role.ANSWER)
        method = _method(table.amounts(column)[column.codes[rows]], is_named or len(columns) == 1)
        if any(names.mentions(label, _WORST) for label in column.values[:3]) and size > 2:
            method = BEST_WORST
        if method:
            raise refusal(
                table.name, method, f"see “{column.name}”, from {table.place(rows[0, 0])}"
            )


def refuse_in_rows(table: Table, size: int | None = None, tasks: int = 1) -> None:
    """Refuse if a row holds such answers, in a column for each alternative of so many tasks."""
    columns = list(table.columns.values())
    blocks: dict[str, list[list[Column]]] = {}
    for family in families.of(columns):
        if size and len(family) > size and len(family) % size == 0:
            parts = [family[start : start + size] for start in range(0, len(family), size)]
        else:
            parts = [family]
        for block in parts:
            if len(block) != (size or len(block)) or any(len(c.values) > 101 for c in block):
                continue
            numbers = np.column_stack([table.amounts(c)[c.codes[:_GLANCE]] for c in block])
            if method := _method(numbers, bool(size) or names.mentions(block[0].name, _RANK)):
                blocks.setdefault(method, []).append(block)
    for method, alike in blocks.items():
        if len(alike) >= tasks:
            raise refusal(table.name, method, f"see “{alike[0][0].name}” to “{alike[0][-1].name}”")


def refuse_by_names(table: Table) -> None:
    """Refuse a table with columns such as “best” and “worst”, or Sawtooth's MXD_1_b and MXD_1_w."""
    best = [name for name in table.columns if names.mentions(name, _BEST)]
    for name in table.columns:
        twin = re.sub(r"(?<=\d_)w$", "b", name, flags=re.IGNORECASE)
        if (best and names.mentions(name, _WORST)) or (twin != name and table.has(twin)):
            raise refusal(table.name, BEST_WORST, f"see “{name}”")


def refuse_opposites(table: Table, first: Sequence[Column], second: Sequence[Column]) -> None:
    """Refuse if two sets of answer columns, with positions as their labels, never agree."""
    ours, theirs = (
        np.concatenate([table.amounts(column)[column.codes] for column in columns])
        for columns in (first, second)
    )
    both = np.isfinite(ours) & np.isfinite(theirs)
    same_places = set(ours[both]) == set(theirs[both]) and len(set(ours[both])) > 2
    if both.sum() >= ENOUGH and same_places and np.mean(ours[both] == theirs[both]) < 0.01:
        evidence = f"“{first[0].name}” and “{second[0].name}” never pick the same alternative"
        remedy = "To fit only the best picks, name their columns as the answers."
        raise refusal(table.name, BEST_WORST, evidence, remedy)


def _method(numbers: Floats, may_be_an_answer: bool) -> str | None:
    """The method that these numbers (tasks × alternatives) show.

    Level codes can look like ranks, so those count only where the column `may_be_an_answer`.
    """
    numbers = np.nan_to_num(numbers[np.isfinite(numbers).any(axis=1)], nan=BLANK)
    if len(numbers) < 3 or (numbers == numbers[0]).all():
        return None
    size, ordered = numbers.shape[1], np.sort(numbers, axis=1)

    def mostly(pattern: Sequence[float]) -> bool:
        return bool((ordered == pattern).all(axis=1).mean() > 0.9)

    if mostly(range(1, size + 1)):
        return RANKING if may_be_an_answer else None
    zeros = [0] * (size - 2)
    if size > 2 and (mostly([-1, *zeros, 1]) or mostly([*zeros, 1, 2])):
        return BEST_WORST if may_be_an_answer else None
    totals = numbers.sum(axis=1)
    is_constant = np.isclose(totals, np.median(totals), rtol=0.011).mean() > 0.9
    is_shared_out = len(np.unique(ordered, axis=0)) > 2 and np.mean(ordered[:, -2] > 0) > 0.2
    return CONSTANT_SUM if is_constant and is_shared_out and numbers.min() >= 0 else None
