"""The one way in which the reader decides between readings of a file.

Whatever is in doubt, such as the answer column, the respondent or the alternatives of a wide
file, each reading that the table's structure allows becomes a `Candidate`. It scores points for
what it explains, and for a fitting name. A clear lead wins. Anything else is a question.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from conjoint_core.errors import InputError, QuestionError

CLEAR_LEAD = 2  # points
MOST_OFFERED = 6

Reading = TypeVar("Reading")


@dataclass(frozen=True, eq=False)
class Candidate(Generic[Reading]):
    reading: Reading
    score: float
    value: str  # of the option that selects it
    meaning: str  # as it is offered, such as “It is “id””
    is_proven: bool = True  # if not, it is asked about even without a rival


def choose(candidates: Iterable[Candidate[Reading]], question: str, option: str) -> Reading:
    """The reading with a clear lead. Otherwise ask, offering those near it, the likeliest first.

    Candidates must differ in their result. Among equal scores, the earlier is the likelier.
    """
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    close = [candidate for candidate in ranked if candidate.score > ranked[0].score - CLEAR_LEAD]
    if len(close) == 1 and close[0].is_proven:
        return close[0].reading
    answers = {candidate.value: candidate.meaning for candidate in close[:MOST_OFFERED]}
    raise QuestionError(question, option=option, answers=answers)


class UnclearError(InputError):
    """No reading explains the table, so the analyst has to point at its columns."""
