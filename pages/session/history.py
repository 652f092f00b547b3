"""A tab's projects, one after each decision, to undo and redo."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from conjoint_core.project import Project

_MOST_STEPS = 100
_MOST_ROWS = 5_000_000  # of all earlier readings and samples, which stay in memory


class Step(NamedTuple):
    project: Project
    decision: str = ""  # that led to it, in a few words


@dataclass(frozen=True)
class History:
    present: Step
    past: tuple[Step, ...] = ()  # the latest last
    undone: tuple[Step, ...] = ()  # the same
    gesture: Hashable = None  # that made the present step, such as a drag

    def after(self, step: Step, gesture: Hashable = None) -> "History":
        """All the steps of one gesture count as one."""
        if gesture is not None and gesture == self.gesture:
            return replace(self, present=step)
        return History(step, _affordable((*self.past, self.present)), (), gesture)

    def revised(self, project: Project) -> "History":
        """With another project in the present step."""
        return replace(self, present=self.present._replace(project=project))

    def back(self) -> "History":
        return History(self._informed(self.past[-1]), self.past[:-1], (*self.undone, self.present))

    def forward(self) -> "History":
        past = (*self.past, self.present)
        return History(self._informed(self.undone[-1]), past, self.undone[:-1])

    def _informed(self, step: Step) -> Step:
        """Undo takes back decisions, and not what is known about the settings."""
        now = self.present.project
        return step._replace(project=step.project.having_tried(now.setups.tunings.values(), now))


def _affordable(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The latest steps that memory allows, and always the last."""
    rows: dict[object, int] = {}
    for count, step in enumerate(reversed(steps)):
        for reading in (step.project.choices, step.project.ratings):
            if reading and reading.roles:
                rows[reading] = len(reading.roles.table)
        if step.project.choices and (sample := step.project.sample).excluded:
            rows[sample] = len(sample.study.codes)  # a copy without the excluded
        if count == 0:
            allowed = sum(rows.values()) + _MOST_ROWS
        if count == _MOST_STEPS or sum(rows.values()) > allowed:
            return steps[-count:]
    return steps
