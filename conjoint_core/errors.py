"""What can go wrong, and how long work reports to its caller."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called often with the share of the work that is done. It raises `Cancelled` to stop the work."""


class ConjointError(Exception):
    """A failure whose message is written for the analyst."""


class InputError(ConjointError, ValueError):
    """Data or settings that cannot be used. The message names the cause, place and remedy."""


class QuestionError(InputError):
    """The file can be read once the analyst decides something.

    `answers` maps each value that `read_study`'s `option` may take to what it means.
    """

    def __init__(self, problem: str, *, option: str, answers: dict[str, str]) -> None:
        self.problem, self.option, self.answers = problem, option, answers
        super().__init__(self.explain(f"{option}="))

    def explain(self, spelling: str) -> str:
        """The problem and its answers, with the option as the caller's interface spells it."""
        ways = (f'{meaning}: give {spelling}"{value}".' for value, meaning in self.answers.items())
        return " ".join([self.problem, *ways])


class ConvergenceError(ConjointError):
    """A solver could not certify its answer, so none is given."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work."""


def silent(_done: float) -> None:
    """The progress callback of callers who do not care."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Report a step's own progress as the stretch from `start` to `end` of the whole."""
    return lambda done: progress(start + done * (end - start))


class Shares:
    """The progress of equal steps that run side by side."""

    def __init__(self, progress: Progress, count: int) -> None:
        self._progress, self._done = progress, [0.0] * count

    def of(self, step: int) -> Progress:
        def report(done: float) -> None:
            self._done[step] = done
            self._progress(sum(self._done) / len(self._done))

        return report
