"""What a design cannot reveal. Shrinkage would give such levels plausible numbers all the same."""

from collections.abc import Iterator, Sequence

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data.design import NOT_SHOWN, Design
from conjoint_core.models.coding import Pairs, coding_of
from conjoint_core.wording import counted

_DEPENDENT = 1e-9  # a column with less of its square outside the earlier ones
_NEARLY = 0.01
_MOST_NAMED = 6  # levels in a sentence
_MOST_PROBLEMS = 12


def _listed(names: Sequence[str]) -> str:
    """“a, b and c”, with the names past the first few only counted."""
    if len(names) > _MOST_NAMED:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _ties(gram: Floats, order: Sequence[int]) -> Iterator[tuple[Floats, bool]]:
    """Each combination of columns that (nearly) never varies within a task, and if it is exact.

    `gram` is XᵀX, (columns, columns), where a row of X is the difference between two alternatives
    of a task. The sweep operator regresses each column, in `order`, on the earlier ones. If little
    of it is left, the column minus its regression is a tie: a multiplier for each column.
    """
    table, swept = gram.copy(), np.zeros(len(gram), dtype=np.bool_)
    for j in order:
        column, rest = table[j].copy(), table[j, j]
        if rest <= _NEARLY * gram[j, j] or gram[j, j] <= _DEPENDENT:
            tie = np.where(swept, -column, 0.0)
            tie[j] = 1.0
            yield tie, bool(rest <= _DEPENDENT * max(gram[j, j], 1))
        else:
            column[j] -= 1.0
            table -= np.outer(column, column / rest)
            table[j, j], swept[j] = -1 / rest, True


def _tied_columns(study: Design, spans: Sequence[Integers], tie: Floats, exact: bool) -> Integers:
    """The columns that take part in a tie, as few as possible. `spans` are each attribute's.

    Adding a constant to all of an attribute's multipliers leaves a tie a tie. So the commonest
    multiplier is subtracted, wherever that turns more of them into zero.
    """
    tie = tie.copy()
    is_single = np.count_nonzero(np.abs(tie) > 1e-6) == 1
    for attribute, columns in zip(study.attributes, spans, strict=False):
        if attribute.linear or is_single:
            continue
        values, counts = np.unique(tie[columns].round(6 if exact else 1), return_counts=True)
        zeros = np.count_nonzero(np.abs(tie[columns]) < 0.05)
        if counts.max() > zeros:
            tie[columns] -= values[counts.argmax()]
    return np.flatnonzero(np.abs(tie) > (1e-6 if exact else 0.2))


def _confounded(names: Sequence[str], exact: bool) -> str:
    how_often, can = ("always", "cannot") if exact else ("nearly always", "can hardly")
    return (
        f"{_listed(names)} are confounded: they {how_often} change together, so the answers "
        f"{can} tell their effects apart."
    )


def design_problems(study: Design) -> list[str]:
    """Sentences that name the levels which were never shown, never vary, or only vary together."""
    coding = coding_of(study)
    gram = Pairs(study, coding).gram()
    # The coded columns of each attribute, and last those of None.
    spans = np.split(np.arange(coding.width), coding.first_columns[1:])
    names: list[str] = []  # of every column
    to_test = spans[-1].tolist()
    unseen = [f"“{name}: {level}”" for name, level in study.unshown]
    for attribute, columns, codes in zip(study.attributes, spans, study.codes.T, strict=False):
        if attribute.linear:
            names.append(f"“{attribute.name}”")
            to_test += columns.tolist()
            continue
        names += [f"“{attribute.name}: {level}”" for level in attribute.levels]
        times_shown = np.bincount(codes[codes != NOT_SHOWN], minlength=len(columns))
        unseen += [names[column] for column in columns[times_shown == 0]]
        shown = columns[times_shown > 0].tolist()
        if len(shown) > 1:  # the commonest level follows from the others, which is no fault
            shown.remove(columns[times_shown.argmax()])
        to_test += shown
    names.append("None")

    problems = []
    if unseen:
        problems.append(f"Never shown, so without a partworth of their own: {_listed(unseen)}.")
    for tie, exact in _ties(gram, to_test):
        tied = [names[column] for column in _tied_columns(study, spans, tie, exact)]
        if len(tied) == 1 and exact:
            problems.append(f"{tied[0]} never varies within a task, so its effect is unknown.")
        elif len(tied) > 1:
            problems.append(_confounded(tied, exact))
    more = len(problems) - _MOST_PROBLEMS
    if more <= 0:
        return problems
    rest = counted(more, "more problem")
    return [
        *problems[:_MOST_PROBLEMS],
        f"There {'is' if more == 1 else 'are'} {rest} of these kinds.",
    ]
