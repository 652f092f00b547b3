"""What can go wrong, in words for the analyst."""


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
