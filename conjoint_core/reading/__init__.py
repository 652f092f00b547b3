"""Reading: files become tables of text, a layout makes one long, and roles build the study."""

from conjoint_core.reading.guess import guess_roles
from conjoint_core.reading.layouts import labels, to_long
from conjoint_core.reading.options import Options
from conjoint_core.reading.rated import guess_rating_roles
from conjoint_core.reading.roles import Roles
from conjoint_core.reading.stacking import one_table
from conjoint_core.reading.table import Table


def choice_roles(tables: list[Table], options: Options) -> Roles:
    return guess_roles(to_long(tables, options), options.roles)


def rating_roles(tables: list[Table], options: Options) -> Roles:
    return guess_rating_roles(labels.rename(one_table(tables, options), options), options)
