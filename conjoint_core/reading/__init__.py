"""Reading a study: files become a table of text, columns get roles, a layout builds the study."""

from collections.abc import Mapping, Sequence

from conjoint_core.reading.files import Source, read_table
from conjoint_core.reading.guess import guess_roles
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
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
    sources = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    options = Options(roles or {}, sheet, decimal, unanswered, bad_tasks)
    return build_study(guess_roles(read_table(sources, options), options.roles), options)
