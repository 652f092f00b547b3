"""`project.json`. Saved files depend on every name here, and in `Plan` and `PathRequest`.

Any change needs a new `VERSION` and a step in `migrations`.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from conjoint_core.market.plan import Plan
from conjoint_core.ordinal.model import PathRequest
from conjoint_core.reading.roles.role import Role

FORMAT, VERSION = "conjoint-lab project", 2

Count = Annotated[int, Meta(ge=0, lt=2**53)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]
Text = Annotated[str, Meta(min_length=1)]


class Header(Struct):
    """What every version starts with."""

    format: str
    version: Annotated[int, Meta(ge=1)]


class Part(Struct, forbid_unknown_fields=True):
    """A misspelt field is damage, and never passed over."""


class Column(Part):
    name: Text
    role: Role
    labels: list[Text]  # code 1 is the first; 0 is an empty cell
    order: list[str] | None  # of the levels, unless it is the natural one


class LeftOut(Part):
    respondent: str
    task: str
    reason: str
    file: str
    row: Count


class Data(Part):
    """A table of choices or of ratings, without its cells."""

    uploads: Annotated[list[str], Meta(min_length=1)]  # the names of all files that it came from
    columns: Annotated[list[Column], Meta(min_length=1)]
    files: Annotated[list[str], Meta(min_length=1, max_length=2**15)]  # those of its rows
    joined_file: str | None
    joined_columns: dict[str, list[str]]  # by respondent file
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
    rating_order: list[str] | None
    rating_codes: dict[str, str]  # the SPSS code behind each label
    sha256: str
    depends_on: dict[str, str] = {}  # by attribute, its parent; the others always apply


class Model(Part):
    name: str  # as `--model` takes it
    values: dict[str, int | float | str]
    interactions: tuple[tuple[str, str], ...] = ()


class Rate(Part):
    value: Share
    low: float | None
    high: float | None
    tasks: Count
    error: Amount | None


class Tried(Part):
    model: Model
    hit_rate: Rate


class Tuning(Part):
    search: Literal["automatic", "paper"]
    grid: dict[str, list[float]] | None
    seconds: Amount
    tried: Annotated[list[Tried], Meta(min_length=1)]


class Search(Part):
    kind: Literal["automatic", "paper"]
    grid: dict[str, list[float]] | None
    overrules: bool


class Setup(Part):
    model: Model
    by_hand: list[str]
    tuned: bool
    search: Search | None
    ticked: tuple[tuple[str, str], ...] | None = None


class Work(Part):
    excluded: dict[str, list[str]]  # ids, by reason
    random_cut: Share | None
    orders: dict[str, Literal[1, -1]]
    holdout: Count | None
    setups: Annotated[list[Setup], Meta(min_length=1)]  # the one in use first
    tunings: list[Tuning]
    compared: list[str]
    plan: Plan
    rating_plan: Plan
    rating_clusters: dict[str, Text]
    clusters: dict[str, Text]
    rating_path: PathRequest


class Results(Part):
    scale: Amount
    objective: float | None
    hit_rates: dict[Literal["in_sample", "validation", "holdout", "fixed"], Rate]
    respondents: list[str]  # the rows of utilities.csv
    levels: list[str]  # and its columns


class Manifest(Header, forbid_unknown_fields=True):
    choices: Data | None
    ratings: Data | None
    work: Work
    results: Results | None
