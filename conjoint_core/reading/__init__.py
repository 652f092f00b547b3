"""Reading: files become tables of text, a layout makes one long, and roles build the study."""

from dataclasses import replace

from conjoint_core.reading.building.ratings import guess_rating_roles
from conjoint_core.reading.layouts import labels, to_long
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.of_choices import guess_roles
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables.stacking import one_table
from conjoint_core.reading.tables.structure import UNANSWERED
from conjoint_core.reading.tables.table import Table


def choice_roles(tables: list[Table], options: Options) -> Roles:
    roles = guess_roles(to_long(tables, options), options.roles)
    if asked := roles.one(Role.DUAL_RESPONSE):  # here, since a saved table must keep its meaning
        columns = roles.table.columns | {asked.name: asked.without(UNANSWERED)}
        roles.table = replace(roles.table, columns=columns)
    return roles


def rating_roles(tables: list[Table], options: Options) -> Roles:
    return guess_rating_roles(labels.rename(one_table(tables, options), options), options)
