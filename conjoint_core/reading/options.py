"""The analyst's corrections to how files are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from conjoint_core.errors import InputError

NO_NONE, NO_DUAL_RESPONSE = "no", "ignore"
ALWAYS = "always"  # in place of the attribute that another depends on
CHOICES = {
    "decimal": (".", ","),
    "unanswered": ("none", "skip"),
    "bad_tasks": ("skip",),
    "unfinished": ("skip", "keep"),
    "layout": ("long", "wide"),
}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (old Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
_LISTS = ("answers", "alternatives", "would_buy", "order")


@dataclass(frozen=True)
class Options:
    """Keyword arguments of `read_study` and `read_ratings`. None leaves a matter to the reader.

    A list may also be one text with | between its items.

    Parameters
    ----------
    roles : column name to role, for columns whose guessed role is wrong.
    sheet : the workbook sheet to read.
    encoding : of text files; one of `ENCODINGS`.
    decimal : "." or ",", for numbers such as 1.299 when nothing else in the file settles it.
    layout : "long" or "wide", for a table that could be either.
    answers : in a file with a row per person, the answer columns in task order; or an exercise.
    version_column : in such a file, the column that says which version of the design was shown.
    alternatives : in a wide file, their names in the order that the answers count them.
    none : the label or code that means None; "no" if the survey had no None.
    would_buy : the answers to a dual-response question that mean “would buy”; or "ignore".
    unanswered : "none" or "skip": what a task without a choice means, if None has no row.
    bad_tasks : "skip" leaves faulty tasks out.
    unfinished : "keep" uses the answers of people who did not finish the survey.
    levels : for each attribute, old name to new name or real price, in the order wanted.
    applies : for each attribute, the one whose levels say which products have it; or "position",
        or "always".
    order : a rating scale's labels from lowest to highest.
    """

    roles: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    layout: str | None = None
    answers: Sequence[str] | None = None
    version_column: str | None = None
    alternatives: Sequence[str] | None = None
    none: str | None = None
    would_buy: Sequence[str] | None = None
    unanswered: str | None = None
    bad_tasks: str | None = None
    unfinished: str | None = None
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    order: Sequence[str] | None = None
    applies: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, allowed in {**CHOICES, "encoding": tuple(ENCODINGS)}.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(
                    f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}."
                )
        for name in _LISTS:
            if (value := getattr(self, name)) is not None:
                items = value if isinstance(value, list | tuple) else str(value).split("|")
                object.__setattr__(self, name, tuple(str(item).strip() for item in items))
        object.__setattr__(self, "roles", self.roles or {})
        object.__setattr__(self, "levels", self.levels or {})
        object.__setattr__(self, "applies", self.applies or {})
