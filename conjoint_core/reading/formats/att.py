"""Sawtooth's .att, which lists the names of a .cho file's levels, one a line."""

from dataclasses import replace

import numpy as np

from conjoint_core.reading.formats import grid
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table


def is_att(name: str) -> bool:
    return name.casefold().endswith(".att")


def read(name: str, text: str) -> Table:
    """A table of one column, with the lines that are not empty."""
    lines = [grid.as_text(line).strip('"') for line in text.splitlines()]
    filled = np.flatnonzero([bool(line) for line in lines])
    table = Table.of_file(name, [Column.of("Name", filled, lines)], filled + 1)
    return replace(table, is_spare=True)
