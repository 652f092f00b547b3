"""Work on a background thread, which outlives a page switch and can be cancelled."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from conjoint_core.errors import ConjointError
from conjoint_core.progress import Cancelled, Progress

Result = TypeVar("Result")

_ABANDONED_AFTER = 30.0  # seconds without anyone waiting, as when the tab was closed


class Job(Generic[Result]):
    """Starts `work` at once. `key` names its inputs, so that a stale job can be recognised."""

    def __init__(self, key: Hashable, work: Callable[[Progress], Result]) -> None:
        self.key = key
        self.share_done = 0.0
        self.cancelled = False
        self._watched = time.monotonic()
        self._future: Future[Result] = Future()
        threading.Thread(target=self._run, args=(work,), name="job", daemon=True).start()

    def _run(self, work: Callable[[Progress], Result]) -> None:
        try:
            self._future.set_result(work(self._report))
        except (Cancelled, ConjointError) as ending:  # its traceback would keep the work's arrays
            self._future.set_exception(ending.with_traceback(None))
        except Exception as error:
            self._future.set_exception(error)

    def _report(self, share_done: float) -> None:
        if time.monotonic() - self._watched > _ABANDONED_AFTER:
            self.cancel()
        if self.cancelled:
            raise Cancelled
        self.share_done = min(max(self.share_done, share_done), 1.0)

    def cancel(self) -> None:
        self.cancelled = True

    def wait(self, seconds: float) -> bool:
        """Wait a while, and say whether the work has ended."""
        self._watched = time.monotonic()
        return bool(wait([self._future], seconds).done)

    @property
    def succeeded(self) -> bool:
        return self._future.done() and self._future.exception() is None

    def result(self) -> Result:
        """What the work returned; or raise what it raised."""
        return self._future.result()


class Jobs:
    """Named slots that hold one job each."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job[Any]] = {}
        self._inputs: Hashable = None
        self.turns = 0
        self.stopped: dict[str, Hashable] = {}  # the keys of jobs that the analyst cancelled

    def get(self, slot: str, key: Hashable, work: Callable[[Progress], Result]) -> Job[Result]:
        """The job in this slot if its key still holds; otherwise a new one in its place."""
        job = self._jobs.get(slot)
        if job is None or job.cancelled or job.key != key:
            self.cancel(slot)
            self.stopped.pop(slot, None)
            job = self._jobs[slot] = Job(key, work)
        return job

    def has(self, slot: str, key: Hashable) -> bool:
        return slot in self._jobs and self._jobs[slot].key == key

    def finished(self, slot: str, key: Hashable) -> Any:
        """The result of this job if it has ended well; otherwise None."""
        job = self._jobs[slot] if self.has(slot, key) else None
        return job.result() if job and job.succeeded else None

    def found(self, key: Hashable) -> Any:
        """The same, of a job with this key in any slot."""
        jobs = (job for job in list(self._jobs.values()) if job.succeeded and job.key == key)
        return next((job.result() for job in jobs), None)

    def turn(self, inputs: Hashable) -> int:
        """Count how often the inputs have changed, and cancel running work when they do."""
        if inputs != self._inputs:
            self._inputs, self.turns = inputs, self.turns + 1
            self.cancel_running()
        return self.turns

    def cancel_running(self) -> None:
        for slot in list(self._jobs):
            self.cancel_unfinished(slot)

    def cancel_unfinished(self, slot: str) -> None:
        if (job := self._jobs.get(slot)) and not job.succeeded:
            self.cancel(slot)

    def cancel(self, slot: str) -> None:
        if job := self._jobs.pop(slot, None):
            job.cancel()

    def stop(self, slot: str, key: Hashable) -> None:
        """Cancel a job, and keep pages from starting it again unasked."""
        self.stopped[slot] = key
        self.cancel(slot)

    def close(self) -> None:
        for slot in list(self._jobs):
            self.cancel(slot)
