"""How long work reports to its caller, and how the caller stops it."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called often with the fraction of the work that is done. It raises `Cancelled` to stop it."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work."""


def silent(_done: float) -> None:
    """The progress callback of callers who do not care."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Report a step's own progress as the stretch from `start` to `end` of the whole."""
    return lambda done: progress(start + done * (end - start))


class SideBySide:
    """The progress of equal steps that run side by side."""

    def __init__(self, progress: Progress, count: int) -> None:
        self._progress, self._done = progress, [0.0] * count

    def of(self, step: int) -> Progress:
        def report(done: float) -> None:
            self._done[step] = done
            self._progress(sum(self._done) / len(self._done))

        return report
