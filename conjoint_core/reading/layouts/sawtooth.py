"""Sawtooth's names for answer columns: TV_Random3, TV_Fixed1, TV_Random3_none, or CBCRAN3."""

import re
from dataclasses import dataclass, field

from conjoint_core.reading.candidates import Candidate, choose
from conjoint_core.reading.layouts.design_file import Design
from conjoint_core.reading.options import Options
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table

_NAME = re.compile(r"(?:(.*?)_?(random|fixed)|(cbc)(ran|fix))(\d{1,4})(_?none)?")

Task = tuple[bool, int]  # whether it is fixed, and its number


@dataclass
class Exercise:
    name: str
    answers: dict[Task, Column] = field(default_factory=dict)
    dual_responses: dict[Task, Column] = field(default_factory=dict)

    @property
    def random_tasks(self) -> list[Task]:
        return sorted((is_fixed, number) for is_fixed, number in self.answers if not is_fixed)


def exercises(table: Table) -> list[Exercise]:
    by_name: dict[str, Exercise] = {}
    for title, column in table.columns.items():
        if match := _NAME.fullmatch(title.casefold()):
            name = title[: len(match[1] or match[3] or "")]
            exercise = by_name.setdefault(name, Exercise(name))
            task = (match[2] or match[4]).startswith("fix"), int(match[5])
            (exercise.dual_responses if match[6] else exercise.answers)[task] = column
    # A lone “random1” is some other variable.
    return [exercise for exercise in by_name.values() if (False, 2) in exercise.answers]


def exercise_for(table: Table, design: Design, options: Options) -> Exercise | None:
    """The exercise that the design is for; None if the answers have other names."""
    every = exercises(table)
    if options.answers:
        given = [name.casefold() for name in options.answers]
        for exercise in every:
            columns = [exercise.answers[task].name.casefold() for task in exercise.random_tasks]
            if given in ([exercise.name.casefold()], columns):
                return exercise
        return None
    candidates = [
        Candidate(
            e, 2 if e.random_tasks[-1][1] == design.tasks.max() else 0, e.name, f"It is {e.name}"
        )
        for e in every
    ]
    question = f"{table.name} holds several exercises. Which one is {design.table.name} for?"
    return choose(candidates, question, "answers") if candidates else None
