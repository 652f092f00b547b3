"""The analyst's corrections to how a file is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from conjoint_core.errors import InputError

CHOICES = {"decimal": (".", ","), "unanswered": ("none", "skip"), "bad_tasks": ("skip",)}


@dataclass(frozen=True)
class Options:
    """Keyword arguments of `read_study` and `read_ratings`. None leaves it to the reader."""

    roles: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    decimal: str | None = None
    unanswered: str | None = None
    bad_tasks: str | None = None
    order: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(
                    f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}."
                )
