"""The groups of people that a page can be narrowed to."""

from typing import NamedTuple

from conjoint_core import Study
from conjoint_core.arrays import Flags
from conjoint_core.results.partworths import groups

EVERYONE = "Everyone"


class Group(NamedTuple):
    segment: tuple[str, str]  # the column, and the group within it
    people: Flags


def segment_groups(study: Study) -> dict[str, Group]:
    """Every group of every segment, by its label in a list."""
    return {
        f"{name}: {group}": Group((name, group), people)
        for name in study.segments.columns
        for group, people in groups(study, name).items()
    }
