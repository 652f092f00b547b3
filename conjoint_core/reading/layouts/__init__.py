"""Each layout is an adapter from the tables as they came to one long table of text.

The adapter says in the table's `Origin` what it knows. Cells are parsed and validated afterwards,
once, for all layouts alike.
"""

from dataclasses import replace

from conjoint_core.errors import InputError
from conjoint_core.reading.layouts import design, embedded, labels, respondents, wide
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import key_columns
from conjoint_core.reading.tables.stacking import stack_alike
from conjoint_core.reading.tables.table import Table


def to_long(tables: list[Table], options: Options) -> Table:
    """Recognise the choices among the tables, and add what the others say about them."""
    tables = sorted(stack_alike(tables), key=lambda table: (table.is_spare, -len(table)))
    table, used = _choices(tables, options)
    for other in (each for each in tables if each not in used):
        joined = labels.apply(table, other) or (
            None if other.is_spare and len(used) == 1 else respondents.join(table, other, options)
        )
        if joined is None and not other.is_spare:
            raise InputError(
                f"{other.name} does not fit with {table.name}. A further file must have the same "
                "columns; or a column of level names for each attribute; or a row for each "
                "respondent, with the same ids."
            )
        table = joined or table.noting(f"{other.name} was not used.")
    table = labels.rename(table, options)
    return replace(table, decimal=options.decimal or table.decimal)


def _choices(tables: list[Table], options: Options) -> tuple[Table, list[Table]]:
    """The long table, and the tables that it was made from."""
    first = tables[0]
    for table in tables:
        if table.origin.roles:
            return table, [table]
    if len(tables) > 1:  # a respondent file may have more rows than the choices
        own = (t for t in tables if not t.is_spare and key_columns.is_long(t, options.roles))
        if long := next(own, None):
            first, tables = long, [long]
        elif options.layout is None and (found := design.join(tables, options)):
            return found
    for table in [] if options.layout == "long" else tables:
        if long := embedded.to_long(table, options) or wide.to_long(table, options):
            return long, [table]
    if options.layout == "wide":
        raise InputError(
            f"{first.name} is not a wide table. That needs an answer column, and columns that "
            "name an attribute and an alternative, such as price_1 and price_2."
        )
    if options.layout is None and not options.roles:
        design.refuse_half(first)
    return first.telling(f"{first.name}: the choices"), [first]
