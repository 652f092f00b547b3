"""Reading: from the files that a survey tool exports to a checked study, in five steps.

1. `formats` turns each file into `tables` of text.
2. One of the `layouts` makes a long table of them, with a row for each alternative shown.
3. `additions` brings in what further files say about levels, products and respondents.
4. `roles` says what each column of the long table is for.
5. `building` checks the cells, and makes the study or the ratings.

`candidates` has the rule by which any step decides or asks, and `options` the analyst's answers.
"""

from dataclasses import replace

from conjoint_core.errors import InputError
from conjoint_core.reading import additions
from conjoint_core.reading.additions import labels
from conjoint_core.reading.candidates import UnclearError
from conjoint_core.reading.layouts import find_choices, rated_profiles
from conjoint_core.reading.options import NO_DUAL_RESPONSE, Options, check_applied
from conjoint_core.reading.roles import keys, other_methods
from conjoint_core.reading.roles.of_choices import guess_roles
from conjoint_core.reading.roles.of_ratings import guess_rating_roles, has_scale
from conjoint_core.reading.roles.role import ATTRIBUTES, Role, Roles
from conjoint_core.reading.tables import cells
from conjoint_core.reading.tables.stacking import one_table, stack_alike
from conjoint_core.reading.tables.table import Table

# These say how to treat something wherever it occurs, or have been checked against the files.
_FOR_ANY_TABLE = {"roles", "levels", "decimal", "sheet", "encoding", "separator"}
_FOR_ANY_CHOICES = {"layout", "none", "unanswered", "bad_tasks"}


def choice_roles(tables: list[Table], options: Options) -> Roles:
    """The long table of choices that the tables make, with a role for each column."""
    tables = sorted(stack_alike(tables), key=lambda table: (table.is_spare, -len(table)))
    try:
        roles = _roles_of(tables, options)
    except UnclearError:
        _refuse_other_methods(tables)
        raise
    if isinstance(roles.problem, UnclearError):
        _refuse_other_methods(tables)
    if roles.problem:
        return roles

    applied = _FOR_ANY_TABLE | _FOR_ANY_CHOICES | roles.table.origin.applied
    if _has_a_dual_response(roles) or options.would_buy == (NO_DUAL_RESPONSE,):
        applied.add("would_buy")
    check_applied(options, applied, roles.table.name)
    # Not left to `building`, because projects that were saved with a −99 must keep its meaning.
    if dual_response := roles.one(Role.DUAL_RESPONSE):
        roles.table = roles.table.with_columns(dual_response.without(cells.UNANSWERED))
    return roles


def rating_roles(tables: list[Table], options: Options) -> Roles:
    """The table of ratings that the tables make, with a role for each column."""
    is_whole = has_scale(tables[0]) and tables[-1].is_spare
    table = None if is_whole else rated_profiles.to_long(tables, options)
    table = one_table([table] if table else tables, options)
    check_applied(options, {"order", *_FOR_ANY_TABLE, *table.origin.applied}, table.name)
    return guess_rating_roles(labels.rename(table, options), options)


def look_like_ratings(tables: list[Table], options: Options) -> bool:
    if not (has_scale(tables[0]) or rated_profiles.has_them(tables)):
        return False
    return not any(keys.is_long(table, options.roles) for table in tables)


def _has_a_dual_response(roles: Roles) -> bool:
    """In a column of its own, or as a None flag on rows that describe products."""
    if roles.one(Role.DUAL_RESPONSE):
        return True
    flag = roles.one(Role.NONE)
    if flag is None:
        return False
    flagged = flag.where(cells.flag)
    return any(len(column.take(flagged).values) > 1 for column in roles.all(*ATTRIBUTES))


def _roles_of(tables: list[Table], options: Options) -> Roles:
    long, used = find_choices(tables, options)
    for other in (table for table in tables if table not in used):
        try:
            long = additions.add(
                long, other, options, may_be_a_copy=other.is_spare and len(used) == 1
            )
        except InputError:
            # If the choices themselves are in doubt, that comes first.
            roles = keys.given_roles(long, options.roles, strict=False)
            try:
                keys.find_keys(roles)
            except InputError as problem:
                return replace(roles, problem=problem.with_traceback(None))
            raise
    long = labels.rename(long, options)
    return guess_roles(replace(long, decimal=options.decimal or long.decimal), options)


def _refuse_other_methods(tables: list[Table]) -> None:
    """Tables that cannot be read as choices may hold another kind of answers."""
    for table in tables:
        other_methods.refuse_by_names(table)
        other_methods.refuse_in_rows(table)
