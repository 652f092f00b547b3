"""Reading a study: files become a table of text, columns get roles, a layout builds the study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from conjoint_core.ratings import Ratings
from conjoint_core.reading.files import Source, read_table
from conjoint_core.reading.guess import guess_roles
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
from conjoint_core.reading.rated import build_ratings, guess_rating_roles, rating_column
from conjoint_core.reading.roles import Role
from conjoint_core.reading.table import Table
from conjoint_core.study import Study


def read_study(
    source: Source | Sequence[Source],
    *,
    roles: Mapping[str, str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    unanswered: str | None = None,
    bad_tasks: str | None = None,
) -> Study:
    """Read a long table, with a row for each alternative shown.

    Parameters
    ----------
    source : a CSV file, a workbook or a DataFrame; or a list of them with the same columns.
    roles : column name to role, for columns whose guessed role is wrong.
    sheet : the workbook sheet to read; by default the longest.
    decimal : "." or ",", for numbers such as 1.299 when nothing else in the file settles it.
    unanswered : "none" or "skip": what a task without a choice means, if None has no row.
    bad_tasks : "skip" leaves faulty tasks out.

    Raises `InputError` with the cause, place and remedy, or its subclass `QuestionError` when
    one of the last three options would settle it. The study's `notes` list what was left out.
    """
    options = Options(roles or {}, sheet, decimal, unanswered, bad_tasks)
    return build_study(guess_roles(_table(source, options), options.roles), options)


def read_ratings(
    source: Source | Sequence[Source],
    *,
    target: str | None = None,
    order: str | Sequence[str] | None = None,
    roles: Mapping[str, str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Ratings:
    """Read a table with a row for each thing rated. The other options are `read_study`'s.

    Parameters
    ----------
    target : the column with the rating; by default one that is named like it.
    order : a text scale's labels from lowest to highest, as a list or with | between them.
        Without it, a text scale raises a `QuestionError` that suggests one.
    """
    options = rating_options(Options(roles or {}, sheet, decimal), target, order)
    return build_ratings(guess_rating_roles(_table(source, options), options), options)


def rating_options(
    options: Options, target: str | None, order: str | Sequence[str] | None
) -> Options:
    roles = {**options.roles, **({target: Role.ANSWER} if target else {})}
    labels = order.split("|") if isinstance(order, str) else order
    return replace(options, roles=roles, order=None if labels is None else tuple(map(str, labels)))


def read_ratings_or_choices(
    sources: Sequence[Source], options: Options, *, rated: bool
) -> Ratings | Study:
    """Choices if the file has respondents, tasks and an answer, unless the caller says `rated`."""
    table = read_table(sources, options)
    if not rated:
        roles = guess_roles(table, options.roles)
        answer, keys = roles.one(Role.ANSWER), roles.all(Role.RESPONDENT, Role.TASK)
        if answer and len(keys) == 2 and (rating_column(table) is not answer or answer.is_flag()):
            return build_study(roles, options)
    return build_ratings(guess_rating_roles(table, options), options)


def _table(source: Source | Sequence[Source], options: Options) -> Table:
    several = isinstance(source, Sequence) and not isinstance(source, str)
    return read_table(cast(Sequence[Source], source if several else [source]), options)
