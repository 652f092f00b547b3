"""Reading: from the files that a survey tool exports to a checked study, in five steps.

1. `formats` turns each file into `tables` of text.
2. One of the `layouts` makes a long table of them, with a row for each alternative shown.
3. `additions` brings in what further files say about levels and respondents.
4. `roles` says what each column of the long table is for.
5. `building` checks the cells, and makes the study or the ratings.

`options` holds the analyst's corrections to any step.
"""

from dataclasses import replace

from conjoint_core.errors import InputError
from conjoint_core.reading.additions import labels, respondents
from conjoint_core.reading.layouts import find_choices
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.of_choices import guess_roles
from conjoint_core.reading.roles.of_ratings import guess_rating_roles
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables.cells import UNANSWERED
from conjoint_core.reading.tables.stacking import one_table, stack_alike
from conjoint_core.reading.tables.table import Table


def choice_roles(tables: list[Table], options: Options) -> Roles:
    """The long table of choices that the tables make, with a role for each column."""
    roles = guess_roles(_long_table(tables, options), options.roles)
    # Not left to `building`, because projects that were saved with a −99 must keep its meaning.
    if dual_response := roles.one(Role.DUAL_RESPONSE):
        columns = roles.table.columns | {dual_response.name: dual_response.without(UNANSWERED)}
        roles.table = replace(roles.table, columns=columns)
    return roles


def rating_roles(tables: list[Table], options: Options) -> Roles:
    """The table of ratings that the tables make, with a role for each column."""
    return guess_rating_roles(labels.rename(one_table(tables, options), options), options)


def _long_table(tables: list[Table], options: Options) -> Table:
    """Find the choices among the tables, and add what the others say about them."""
    tables = sorted(stack_alike(tables), key=lambda table: (table.is_spare, -len(table)))
    long, used = find_choices(tables, options)
    for other in tables:
        if other in used:
            continue
        joined = labels.apply(long, other)
        # Beside a sheet that is a whole study, a sheet with the same ids may be an older copy.
        if joined is None and (not other.is_spare or len(used) > 1):
            joined = respondents.join(long, other, options)
        if joined is not None:
            long = joined
        elif other.is_spare:
            long = long.with_notes(f"{other.name} was not used.")
        else:
            raise InputError(
                f"{other.name} does not fit with {long.name}. A further file must have the same "
                "columns; or a column of level names for each attribute; or a row for each "
                "respondent, with the same ids."
            )
    long = labels.rename(long, options)
    return replace(long, decimal=options.decimal or long.decimal)
