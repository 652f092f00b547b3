"""What a layout is: a function that recognises its tables and makes one long table of them."""

from collections.abc import Callable
from typing import NamedTuple

from conjoint_core.reading.options import Options
from conjoint_core.reading.tables.table import Table


class Recognised(NamedTuple):
    long: Table  # with a row for each alternative shown
    used: list[Table]  # the tables that it was made from


Layout = Callable[[list[Table], Options], Recognised | None]


def of_one_table(to_long: Callable[[Table, Options], Table | None]) -> Layout:
    """The layout for a function that needs only one table. It is tried on each in turn."""

    def recognise(tables: list[Table], options: Options) -> Recognised | None:
        for table in tables:
            long = None if table.is_hidden else to_long(table, options)
            if long is not None:
                return Recognised(long, [table])
        return None

    return recognise
