"""One call from exports or a project file to a study, or to ratings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.project import Project, open_project
from conjoint_core.project.reading import ChoiceReading
from conjoint_core.reading import choice_roles, look_like_ratings, rating_roles
from conjoint_core.reading.building.choices import build_study
from conjoint_core.reading.building.ratings import build_ratings
from conjoint_core.reading.candidates import UnclearError
from conjoint_core.reading.files import Source, load, load_file, lone_project, read_tables
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.role import Role


def read_study(source: Source | Sequence[Source], **options: Any) -> Study:
    """Read choices from a file or DataFrame, or from several in any order.

    The layout is recognised, and the keyword arguments of `Options` correct any guess. Raises
    `InputError` with the cause, place and remedy, or its subclass `QuestionError` when an option
    would settle it. The study's `notes` and `left_out` list what was decided and left out.

    A project file gives its study as it was analysed, without the people who were excluded.
    """
    given, sources = Options(**options), _loaded(source)
    if saved := lone_project(sources):
        return open_project(saved).corrected(given).study
    return build_study(choice_roles(read_tables(sources, given), given), given)


def read_ratings(
    source: Source | Sequence[Source], *, target: str | None = None, **options: Any
) -> Ratings:
    """Read a table with a row for each thing rated, or the ratings of a project file.

    `target` is the column with the rating; by default one that is named like it. A text scale
    raises a `QuestionError` that suggests its `order`, unless that is given.
    """
    given, sources = with_target(Options(**options), target), _loaded(source)
    if saved := lone_project(sources):
        return _ratings_of(open_project(saved), given)
    return build_ratings(rating_roles(read_tables(sources, given), given), given)


def _ratings_of(project: Project, given: Options) -> Ratings:
    reading = project.corrected(given, rated=True).ratings
    assert reading  # or correcting it would have failed
    return reading.result


def with_target(options: Options, target: str | None) -> Options:
    return replace(options, roles={**options.roles, target: Role.ANSWER}) if target else options


def read_ratings_or_project(
    files: Sequence[str], options: Options, *, rated: bool
) -> Ratings | Project:
    """Ratings if the caller says `rated`, or if a column is named like one and none has choices.

    Otherwise a project with the choices.
    """
    uploads = [load_file(Path(file)) for file in files]
    if saved := lone_project(uploads):
        project = open_project(saved)
        if rated or project.choices is None:
            return _ratings_of(project, options)
        return project.corrected(options)
    tables = read_tables(uploads, options)
    if not rated and not look_like_ratings(tables, options):
        roles = choice_roles(tables, options)
        if not isinstance(roles.problem, UnclearError):
            return Project().with_reading(ChoiceReading.of(uploads, options))
    return build_ratings(rating_roles(tables, options), options)


def _loaded(source: Source | Sequence[Source]) -> Sequence[Source]:
    several = isinstance(source, Sequence) and not isinstance(source, str)
    return [load(each) for each in cast(Sequence[Source], source if several else [source])]
