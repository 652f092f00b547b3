"""`project.json`, version 1. Saved files depend on every name here and in `Plan`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from conjoint_core.market.plan import Plan
from conjoint_core.reading.roles import Role

FORMAT, VERSION = "conjoint-lab project", 1

Count = Annotated[int, Meta(ge=0, lt=2**53)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]
Text = Annotated[str, Meta(min_length=1)]


class Header(Struct):
    """What every version starts with."""

    format: str
    version: Annotated[int, Meta(ge=1)]


class _Part(Struct, forbid_unknown_fields=True):
    """A misspelt field is damage, and never passed over."""


class Column(_Part):
    name: Text
    role: Role
    labels: list[Text]  # code 1 is the first; 0 is an empty cell
    order: list[str] | None  # of the levels, unless it is the natural one


class LeftOut(_Part):
    respondent: str
    task: str
    reason: str
    file: str
    row: Count


class Data(_Part):
    columns: Annotated[list[Column], Meta(min_length=1)]
    files: Annotated[list[str], Meta(min_length=1, max_length=2**15)]
    joined_file: str | None
    layout: str
    parts: list[str]
    notes: list[str]
    left_out: list[LeftOut]  # before the table was made
    alternatives: list[str]
    decimal: Literal[".", ","] | None
    blanks_are_skips: bool
    would_buy_code: str | None
    none: str | None
    would_buy: list[str] | None
    unanswered: Literal["none", "skip"] | None
    bad_tasks: Literal["skip"] | None
    choices_sha256: str


class Model(_Part):
    name: str  # as `--model` takes it
    values: dict[str, int | float | str]


class Rate(_Part):
    value: Share
    low: float | None
    high: float | None
    tasks: Count
    error: Amount | None


class Tried(_Part):
    model: Model
    hit_rate: Rate


class Tuning(_Part):
    search: Literal["automatic", "paper"]
    grid: dict[str, list[float]] | None
    seconds: Amount
    tried: Annotated[list[Tried], Meta(min_length=1)]


class Results(_Part):
    scale: Amount
    objective: float | None
    hit_rates: dict[Literal["in_sample", "validation", "holdout", "fixed"], Rate]
    respondents: list[str]  # the rows of utilities.csv
    levels: list[str]  # and its columns


class Manifest(Header, forbid_unknown_fields=True):
    name: str
    data: Data
    excluded: list[str]
    holdout: Count
    model: Model
    awaits_tuning: bool
    tunings: list[Tuning]
    results: Results | None
    plan: Plan
    clusters: dict[str, Text]
