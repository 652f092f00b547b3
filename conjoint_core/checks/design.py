"""What a design cannot reveal. Shrinkage would give such levels plausible numbers all the same."""

from collections.abc import Iterator, Sequence

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data.design import NOT_SHOWN, Design
from conjoint_core.models.coding import Pairs, coding_of

_DEPENDENT = 1e-9  # a column with less of its square outside the earlier ones
_NEARLY = 0.01
_MOST_NAMED = 6  # levels in a sentence
_MOST_PROBLEMS = 12


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    names = [*names[:_MOST_NAMED], f"{more} more"] if more > 0 else names
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _ties(gram: Floats, order: Sequence[int]) -> Iterator[tuple[Floats, bool]]:
    """Sums of columns that no comparison moves, or hardly any; and whether exactly none does."""
    table, swept = gram.copy(), np.zeros(len(gram), dtype=np.bool_)
    for j in order:
        column, rest = table[j].copy(), table[j, j]
        if rest <= _NEARLY * gram[j, j] or gram[j, j] <= _DEPENDENT:
            tie = -column * swept
            tie[j] = 1.0
            yield tie, bool(rest <= _DEPENDENT * max(gram[j, j], 1))
        else:
            column[j] -= 1.0
            table -= np.outer(column, column / rest)
            table[j, j], swept[j] = -1 / rest, True


def design_problems(study: Design) -> list[str]:
    """Sentences that name the levels which were never shown, never vary, or only vary together."""
    coding = coding_of(study)
    gram, spans = (
        Pairs(study, coding).gram(),
        np.split(np.arange(coding.width), coding.first_columns[1:]),
    )
    names, order, unseen = [], [], [f"“{name}: {level}”" for name, level in study.unshown]
    for attribute, own, codes in zip(study.attributes, spans, study.codes.T, strict=False):
        if attribute.linear:
            names.append(f"“{attribute.name}”")
            order += own.tolist()
            continue
        names += [f"“{attribute.name}: {level}”" for level in attribute.levels]
        shown = np.bincount(codes[codes != NOT_SHOWN], minlength=len(own))
        unseen += [names[j] for j in own[shown == 0]]
        # The commonest level follows from the others.
        order += [
            j for j in own[shown > 0] if j != own[shown.argmax()] or np.count_nonzero(shown) == 1
        ]
    names, order = [*names, "None"], [*spans[-1], *order]
    problems = (
        [f"Never shown, so without a partworth of their own: {_listed(unseen)}."] if unseen else []
    )
    for tie, exact in _ties(gram, order):
        alone = np.count_nonzero(np.abs(tie) > 1e-6) == 1
        for attribute, own in zip(study.attributes, spans, strict=False):
            values, counts = np.unique(tie[own].round(6 if exact else 1), return_counts=True)
            if not (attribute.linear or alone) and counts.max() > np.count_nonzero(
                np.abs(tie[own]) < 0.05
            ):
                tie[own] -= values[counts.argmax()]  # the same sum, with fewer levels to name
        tied = [names[j] for j in np.flatnonzero(np.abs(tie) > (1e-6 if exact else 0.2))]
        if len(tied) == 1 and exact:
            problems.append(f"{tied[0]} never varies within a task, so its effect is unknown.")
        elif len(tied) > 1:
            how = "always" if exact else "nearly always"
            problems.append(
                f"{_listed(tied)} are confounded: they {how} change together, so the answers "
                f"can{'not' if exact else ' hardly'} tell their effects apart."
            )
    more = len(problems) - _MOST_PROBLEMS
    return problems[:_MOST_PROBLEMS] + [f"There are {more} more problems of these kinds."] * (
        more > 0
    )
