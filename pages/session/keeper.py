"""Writing a tab's work to the disk, on a thread of its own so that no page waits for it."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

from conjoint_core.project import Project
from conjoint_core.project.kept import Slot

_REFRESH_SECONDS = 600  # work that is in use must not expire


class Keeper:
    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self._writer = ThreadPoolExecutor(1, "keeper")
        self._latest: Future[None] | None = None
        self._asked = 0.0
        self._problem: str | None = None

    def keep(self, project: Project, *, unsaved: bool) -> None:
        """Write this next, in place of anything that still waits."""
        if self._latest:
            self._latest.cancel()
        self._latest = self._writer.submit(self._write, project, unsaved)
        self._asked = time.time()

    def _write(self, project: Project, unsaved: bool) -> None:
        try:
            if project.choices or project.ratings:
                self.slot.write(project, unsaved=unsaved)
            else:
                self.slot.erase()
        except Exception as error:  # whatever it is, the analyst must hear of it
            self._problem = getattr(error, "strerror", None) or type(error).__name__
        else:
            self._problem = None

    @property
    def is_due(self) -> bool:
        """Whether to write although nothing has changed."""
        return self._problem is not None or time.time() - self._asked > _REFRESH_SECONDS

    def problem(self, patience: float | None = 0.0) -> str | None:
        """Why the last write failed. Waits so many seconds for it, or with None until it ends."""
        if self._latest:
            wait([self._latest], patience)
        return self._problem

    def close(self) -> None:
        """Finish what was asked for."""
        self._writer.shutdown()
