"""The analyst's corrections to how files are read."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields

from conjoint_core.errors import InputError

NO_NONE, NO_DUAL_RESPONSE, NO_CATALOGUE = "no", "ignore", "no"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
CHOICES = {
    "separator": tuple(SEPARATORS),
    "decimal": (".", ","),
    "unanswered": ("none", "skip"),
    "bad_tasks": ("skip",),
    "unfinished": ("skip", "keep"),
    "layout": ("long", "wide", "design"),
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
_LISTS = ("answers", "alternatives", "dual_responses", "would_buy", "order")
_ASSIGNMENT = re.compile(r"(.+?)=([\w-]+)(?:\||$)")


@dataclass(frozen=True)
class Options:
    """Keyword arguments of `read_study` and `read_ratings`. None leaves a matter to the reader.

    A list may also be one text with | between its items.

    Parameters
    ----------
    roles : column name to role, for columns whose guessed role is wrong; or as one text,
        "id=respondent|q7=answer". `roles.implied` lists further names, such as "(every 3 rows)".
    sheet : the workbook sheet to read.
    encoding : of text, SPSS and Stata files; one of `ENCODINGS`.
    separator : between the cells of text files; one of `SEPARATORS`.
    decimal : "." or ",", for numbers such as 1.299 when nothing else in the file settles it.
    layout : "long", "wide" or "design" (with a file of answers), where several could be.
    answers : in a file with a row per person, the answer columns in task order; or an exercise.
    dual_responses : in such a file, the columns that say whether each pick would be bought.
    version_column : in such a file, the column that says which version of the design was shown.
    alternatives : in a wide file, their names in the order that the answers count them.
    attributes : in a file with a row per task or person, each attribute's columns, by task and
        then by alternative; or as one text, "brand=a;b|price=c;d".
    catalogue : the column whose products a further file describes; "no" if it is about people.
    none : the label or code that means None; "no" if the survey had no None.
    would_buy : the answers to a dual-response question that mean “would buy”; or "ignore".
    unanswered : "none" or "skip": what a task without a choice means, if None has no row.
    bad_tasks : "skip" leaves faulty tasks out.
    unfinished : "keep" uses the answers of people who did not finish the survey.
    levels : for each attribute, old name to new name or real price, in the order wanted.
    order : a rating scale's labels from lowest to highest.
    """

    roles: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    layout: str | None = None
    answers: Sequence[str] | None = None
    dual_responses: Sequence[str] | None = None
    version_column: str | None = None
    alternatives: Sequence[str] | None = None
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    catalogue: str | None = None
    none: str | None = None
    would_buy: Sequence[str] | None = None
    unanswered: str | None = None
    bad_tasks: str | None = None
    unfinished: str | None = None
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    order: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for name, allowed in {**CHOICES, "encoding": tuple(ENCODINGS)}.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(
                    f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}."
                )
        for name in _LISTS:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, _items(value, "|"))
        object.__setattr__(self, "roles", _roles(self.roles))
        object.__setattr__(self, "attributes", _attributes(self.attributes))
        object.__setattr__(self, "levels", self.levels or {})


def _items(listed: object, separator: str) -> tuple[str, ...]:
    items = listed if isinstance(listed, list | tuple) else str(listed).split(separator)
    return tuple(str(item).strip() for item in items)


def _roles(roles: Mapping[str, str] | str | None) -> Mapping[str, str]:
    if not isinstance(roles, str):
        return roles or {}
    if _ASSIGNMENT.sub("", roles):
        raise InputError(f"A role is given as COLUMN=ROLE, such as price=linear, not “{roles}”.")
    return dict(_ASSIGNMENT.findall(roles))


def _attributes(given: Mapping[str, object] | str | None) -> Mapping[str, Sequence[str]]:
    if not isinstance(given, str):
        return {name: _items(columns, ";") for name, columns in (given or {}).items()}
    pairs = [item.partition("=") for item in given.split("|") if item]
    if not all(name and columns for name, _, columns in pairs):
        raise InputError(f"An attribute is given as NAME=COLUMN;COLUMN, not “{given}”.")
    return {name.strip(): _items(columns, ";") for name, _, columns in pairs}


class UnusedOptionError(InputError):
    """An option was given that has nothing to act on in these files."""

    def __init__(self, option: str, files: str) -> None:
        self.option = option
        super().__init__(
            f"The option “{option.replace('_', '-')}” has no effect on {files}: "
            f"{_NEEDS.get(option, 'it is for choices')}. Leave it out."
        )


_NEEDS = {
    "sheet": "it needs a workbook",
    "encoding": "it needs a text, SPSS or Stata file",
    "separator": "it needs a text file",
    "answers": "it needs a row for each person or task; otherwise give the role “answer”",
    "dual_responses": "it needs a row for each person",
    "version_column": "it needs a design with versions, and a file of answers",
    "alternatives": "it needs a row for each task",
    "attributes": "it needs a row for each person or task",
    "catalogue": "no further file lists the values of that column",
    "would_buy": "no dual response was found, so say which columns hold it",
    "unfinished": "it needs a row for each person",
    "order": "it is for ratings",
}


def check_applied(options: Options, applied: Collection[str], files: str) -> None:
    """Refuse any option that was given and is not among those applied."""
    for option in fields(options):
        if getattr(options, option.name) and option.name not in applied:
            raise UnusedOptionError(option.name, files)
