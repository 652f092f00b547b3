"""The ways in which survey tools arrange choices. Each becomes one long table of text.

To add a layout, write a function that returns None unless the table is its own, and otherwise
the long table from `Table.to_long`, with the roles that it is sure of. List it in `LAYOUTS`, in
`of_one_table`. It need not parse or check cells: `building` does that once, for all layouts.
"""

from conjoint_core.reading.candidates import UnclearError
from conjoint_core.reading.layouts import design, embedded, tasks_in_a_row, wide
from conjoint_core.reading.layouts.layout import Layout, Recognised, of_one_table
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles import keys
from conjoint_core.reading.tables.table import Table

# The first that recognises the tables reads them. If none does, the longest is a long table.
LAYOUTS: list[Layout] = [
    design.recognise,
    of_one_table(embedded.to_long),
    of_one_table(tasks_in_a_row.to_long),
    of_one_table(wide.to_long),
]


def find_choices(tables: list[Table], options: Options) -> Recognised:
    """Find the choices among the tables, which come longest first."""
    for table in tables:
        if table.origin.roles:  # a .cho file or a project's stored table
            return Recognised(table, [table])
    if len(tables) > 1 and not options.attributes and options.layout != "design":
        for table in tables:  # a respondent file may have more rows than the choices
            if table.is_spare or not keys.is_long(table, options.roles):
                continue
            if options.layout or not design.is_rather_a_design(table, tables, options):
                tables = [table]
            break
    if options.layout != "long":
        for layout in LAYOUTS:
            if recognised := layout(tables, options):
                return recognised
    longest = tables[0]
    if options.layout == "wide":
        raise UnclearError(
            f"{longest.name} is not a wide table. That needs an answer column, and columns that "
            "name an attribute and an alternative, such as price_1 and price_2. "
            "Otherwise name the columns of each attribute."
        )
    if options.layout == "design":
        raise UnclearError(
            "No design with its answers was found. That needs one file with a row for each "
            "version, task and concept, and one with a row for each person."
        )
    if options.layout is None and not options.roles:
        design.refuse_half(longest)
    return Recognised(longest.with_part(f"{longest.name}: the choices"), [longest])
