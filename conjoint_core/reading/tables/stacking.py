"""Files with the same columns become one table."""

from dataclasses import replace

import numpy as np

from conjoint_core.errors import InputError
from conjoint_core.reading.options import Options
from conjoint_core.reading.tables.column import BLANK, Column
from conjoint_core.reading.tables.table import EMPTY, Table


def one_table(tables: list[Table], options: Options) -> Table:
    """The tables, which must have the same columns, stacked; spare sheets are left out."""
    first, *others = stack_alike([table for table in tables if not table.is_spare])
    if others:
        raise InputError(f"{others[0].name} has other columns than {first.name}. Give one of them.")
    unused = (f"{table.name} was not used." for table in tables if table.is_spare)
    return replace(first, decimal=options.decimal or first.decimal).with_notes(*unused)


def stack_alike(tables: list[Table]) -> list[Table]:
    """Stack the files that have the same columns."""
    kinds: list[list[Table]] = []
    for table in tables:
        for kind in kinds:
            if _are_alike(kind[0], table):
                kind.append(table)
                break
        else:
            kinds.append([table])
    return [kind[0] if len(kind) == 1 else _stack(kind) for kind in kinds]


def _are_alike(first: Table, second: Table) -> bool:
    if first.is_spare or second.is_spare:
        return False
    return _has_columns_of(first, second) and _has_columns_of(second, first)


def _has_columns_of(table: Table, other: Table) -> bool:
    """Whether the table has, filled or empty, every column that the other fills."""
    names = {name.casefold() for name in (*table.columns, *table.empty)}
    return all(name.casefold() in names for name in other.columns)


def _stack(tables: list[Table]) -> Table:
    first = tables[0]
    by_key = [{name.casefold(): c for name, c in table.columns.items()} for table in tables]
    columns = {}
    for key in dict.fromkeys(key for keyed in by_key for key in keyed):
        codes: list[np.ndarray] = []
        labels = [""]
        for table, keyed in zip(tables, by_key, strict=True):
            if key in keyed:
                codes.append(keyed[key].codes.astype(np.int64) + len(labels))
                labels += keyed[key].labels
            else:
                codes.append(np.full(len(table), BLANK))
        name = next(keyed[key].name for keyed in by_key if key in keyed)
        columns[name] = Column.of(name, np.concatenate(codes), labels)
    outdated = set(map(EMPTY.format, columns))
    return Table(
        columns,
        files=tuple(table.name for table in tables),
        row_files=np.repeat(np.arange(len(tables), dtype=np.int16), [len(t) for t in tables]),
        row_numbers=np.concatenate([table.row_numbers for table in tables]),
        decimal=first.decimal if len({table.decimal for table in tables}) == 1 else None,
        notes=tuple(note for table in tables for note in table.notes if note not in outdated),
        origin=replace(
            first.origin, parts=tuple(x for table in tables for x in table.origin.parts)
        ),
    )
