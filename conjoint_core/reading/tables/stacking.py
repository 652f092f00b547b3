"""Files with the same columns become one table."""

from dataclasses import replace

import numpy as np

from conjoint_core.errors import InputError
from conjoint_core.reading.options import Options
from conjoint_core.reading.tables.table import EMPTY, Column, Table


def one_table(tables: list[Table], options: Options) -> Table:
    """The tables, which must have the same columns, stacked; spare sheets are left out."""
    first, *others = stack_alike([table for table in tables if not table.is_spare])
    if others:
        raise InputError(f"{others[0].name} has other columns than {first.name}. Give one of them.")
    unused = (f"{table.name} was not used." for table in tables if table.is_spare)
    return replace(first, decimal=options.decimal or first.decimal).noting(*unused)


def stack_alike(tables: list[Table]) -> list[Table]:
    """Stack the files that have the same columns."""
    kinds: list[list[Table]] = []
    for table in tables:
        if alike := next((own for own in kinds if _are_alike(own[0], table)), None):
            alike.append(table)
        else:
            kinds.append([table])
    return [alike[0] if len(alike) == 1 else _stack(alike) for alike in kinds]


def _are_alike(first: Table, second: Table) -> bool:
    """Whether each has all the columns that the other fills."""
    return all(
        not one.is_spare
        and {*map(str.casefold, one.columns)}
        <= {*map(str.casefold, (*other.columns, *other.empty))}
        for one, other in ((first, second), (second, first))
    )


def _stack(tables: list[Table]) -> Table:
    first = tables[0]
    keyed = [{name.casefold(): c for name, c in table.columns.items()} for table in tables]
    columns = {}
    blanks = [Column("", np.zeros(len(table), np.int8), [""]) for table in tables]
    for key in dict.fromkeys(key for own in keyed for key in own):
        parts = [own.get(key, blank) for own, blank in zip(keyed, blanks, strict=True)]
        name = next(part.name for part in parts if part.name)
        offsets = np.cumsum([0, *(len(part.labels) for part in parts)])
        codes = np.concatenate(
            [part.codes.astype(np.int64) + offsets[i] for i, part in enumerate(parts)]
        )
        columns[name] = Column.of(name, codes, [label for part in parts for label in part.labels])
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
