"""The order of a rating's labels."""

import re
from collections.abc import Sequence

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data import limits
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

_CODES_FOR_NO_ANSWER = (-999, -99, -98, 77, 88, 97, 98, 99, 998, 999, 9999)
_SMALL_CODES = (-9, -8, -7, -1, 8, 9)  # the same, if they stand apart
_SHORT_SCALE = 20  # the largest size of a rating beside which those are suspect
_NO_ANSWER = re.compile(
    r"(do ?n.?t|do not) know|prefer not|no (answer|opinion)|not applicable|refus|can.?t say"
)
_NEUTRAL = re.compile(r"neither|neutral|might|may or|undecided|unsure|not sure|average|fair|ok\b")
_NEGATIVE = re.compile(r"\b(not|no|never|dis\w+|un\w+|poor|bad|terrible|awful|hate|low)\b|n.t\b")
_STRONG = re.compile(r"definitely|strongly|extremely|completely|at all|excellent|terrible|awful")
_MILD = re.compile(r"probably|somewhat|slightly|fairly|quite")
_DEGREES = {
    **dict.fromkeys(["none", "never"], -5),
    **dict.fromkeys(["mild", "rarely", "seldom"], -1),
    **dict.fromkeys(["moderate", "medium", "sometimes"], 0),
    **dict.fromkeys(["severe", "always"], 5),
}


def _warmth(label: str) -> float:
    """A first guess at how favourable a survey's answer is."""
    words = label.casefold()
    if words in _DEGREES:
        return _DEGREES[words]
    if _NEUTRAL.search(words):
        return 0.0
    if _STRONG.search(words):
        strength = 4
    elif _MILD.search(words):
        strength = 1
    else:
        strength = 3 if "very" in words else 2
    return -strength if _NEGATIVE.search(words) else strength


def _ask(table: Table, column: Column, problem: str, likely: Sequence[str]) -> QuestionError:
    if rest := [x for x in column.values if x not in likely and x.casefold() not in cells.MISSING]:
        place = table.place(column.first_row(rest[0]))
        problem += f" “{rest[0]}”, in {place}, may be no rating; labels that the order leaves out "
        problem += "count as unanswered."
    meaning = "If this is right from lowest to highest"
    return QuestionError(problem, option="order", answers={"|".join(likely): meaning})


def _without_small_codes(values: list[float]) -> list[float]:
    """Drop the codes that stand apart from an unbroken scale: −9, 1, 2, 3, 8, 9 gives 1, 2, 3."""
    top = max((x for x in values if x not in _SMALL_CODES), default=np.inf)
    while top + 1 in values:
        top += 1
    rest = [x for x in values if x <= top]
    unsigned = [x for x in rest if x >= 0 or x not in _SMALL_CODES]
    if unsigned and 0 <= unsigned[0] < top - 2:
        rest = unsigned
    return rest if len(rest) > 2 and set(np.diff(rest)) == {1} else values


def _suspects(numbers: dict[str, float]) -> set[str]:
    """The labels that look like “no answer”: by their words, or by a code off the scale's end."""
    worded = {label for label in numbers if _NO_ANSWER.search(label.casefold())}
    values = sorted({x for label, x in numbers.items() if label not in worded and np.isfinite(x)})
    usual = [x for x in values if x not in _CODES_FOR_NO_ANSWER]
    if len(usual) <= 2:
        return worded
    if max(map(abs, usual)) > _SHORT_SCALE:  # it may well hold 77 or 99
        lowest, highest = (0 if usual[0] >= 0 else -np.inf), (100 if usual[-1] <= 100 else np.inf)
        usual = [x for x in values if x in usual or lowest <= x <= highest]
    else:
        usual = _without_small_codes(usual)
    return worded | {label for label, x in numbers.items() if x in values and x not in usual}


def codes(table: Table, column: Column) -> dict[str, str]:
    """The code behind each label of an SPSS file, which often has words for only the two ends."""
    if (coded := table.uncoded.get(column.name)) is None:
        return {}
    return {column.text(row): coded.text(row) for row in np.unique(coded.codes, True)[1]}


def scale(table: Table, column: Column, order: Sequence[str] | None) -> tuple[list[str], Floats]:
    """The labels that are ratings, from lowest to highest, and their values.

    `column` is tidied. Numbers order themselves; the analyst has to confirm any other order.
    """
    labels = [label for label in column.values if label.casefold() not in cells.MISSING]
    remedy = "Group its values, or choose another column."
    limits.check(len(labels), limits.RANKS, f"The rating “{column.name}”", "values", remedy)
    mark, coded = table.mark(column), codes(table, column)
    numbers = {label: cells.leading_number(label, mark) for label in labels}
    if coded and np.isnan(list(numbers.values())).any():
        numbers = {label: cells.leading_number(coded[label], ".") for label in labels}
    if order is not None:
        return _given(column, numbers, order)
    numbered = sorted((x for x in labels if not np.isnan(numbers[x])), key=numbers.__getitem__)
    suspects = _suspects(numbers)
    usual = [label for label in numbered if label not in suspects]
    if 2 * len(numbered) > len(labels):
        values = np.array([numbers[label] for label in usual])
        backwards = bool(usual) and _warmth(usual[0]) > 0 > _warmth(usual[-1])
        if len(usual) == len(labels) and (np.diff(values) > 0).all() and not backwards:
            return usual, values
        ends = sorted({*labels} - {*numbered, *suspects}, key=lambda x: (_warmth(x), x))
        if len(ends) == 2 and usual and values[0] in (1, 2) and _warmth(ends[0]) < _warmth(ends[1]):
            usual = [ends[0], *usual, ends[1]]  # words stand in for the first and last numbers
        if backwards:
            usual.reverse()
        raise _ask(table, column, f"Confirm the scale of “{column.name}”.", usual)
    likely = [label for label in labels if label not in suspects]
    likely = [likely[index] for index in cells.natural_order(likely, mark)]
    if not cells.known_scale(likely):
        likely.sort(key=_warmth)
    problem = f"The rating “{column.name}” is text, so its order needs confirming."
    raise _ask(table, column, problem, likely)


def _given(
    column: Column, numbers: dict[str, float], order: Sequence[str]
) -> tuple[list[str], Floats]:
    """An order may name labels that nobody used: they keep their place in the scale."""
    spelled = {label.casefold(): label for label in numbers}
    labels = [
        spelled.get(words.casefold(), words) for words in (" ".join(x.split()) for x in order)
    ]
    unknown = [label for label in labels if label not in numbers]
    if len(set(labels)) < len(labels):
        raise InputError(f"The order of “{column.name}” names a label twice.")
    if unknown and (left_out := numbers.keys() - set(labels) - _suspects(numbers)):
        raise InputError(
            f"The order names “{unknown[0]}”, which “{column.name}” does not have, and leaves out "
            f"“{min(left_out)}”. Spell the labels as the file does, with | between them."
        )
    values = np.array([numbers.get(label, np.nan) for label in labels])
    return labels, values if (np.diff(values) > 0).all() else np.arange(1.0, len(labels) + 1)
