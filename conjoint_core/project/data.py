"""A project's data: the mapped columns of the long table, as codes and their labels.

The study is built from them by the same checks as from any file, so no stored number reaches
compiled code as an index.
"""

import hashlib
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.project import schema
from conjoint_core.project.reading import Reading, Stored
from conjoint_core.reading.building import scales
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Origin, Table

AnyReading = TypeVar("AnyReading", bound=Reading[Any])

_LEFT_OUT = ["respondent", "task", "reason", "file", "row"]


def _digest(data: Study | Ratings) -> str:
    """A fingerprint of the answers that models are fitted to."""
    study = data if isinstance(data, Study) else data.study
    answers = study.chosen if isinstance(data, Study) else data.ranks
    digest = hashlib.sha256()
    for array in (study.codes, study.is_none, study.task_starts, answers, study.task_counts):
        digest.update(array.astype("<i8").tobytes())
    return digest.hexdigest()


def header(data: schema.Data) -> list[str]:
    """The columns of the table of cells."""
    coded = [f"column_{number + 1}" for number in range(len(data.columns))]
    if data.joined_file is None:
        return ["file", "row", *coded]
    return ["file", "row", "joined_row", *coded]


def pack(reading: Reading[Any]) -> tuple[schema.Data, pd.DataFrame]:
    roles, options = reading.roles, reading.options
    assert roles  # a project holds only readings that succeeded
    table, origin = roles.table, roles.table.origin
    mapped = roles.all(*(role for role in Role if role != Role.IGNORE))
    orders = {name: list(order) for name, order in origin.orders.items()}
    stored_names = {column.name for column in mapped}
    is_rated = isinstance(reading.result, Ratings)
    data = schema.Data(
        uploads=list(reading.files),
        columns=[
            schema.Column(c.name, roles.of[c.name], list(c.values), orders.get(c.name))
            for c in mapped
        ],
        files=list(table.files),
        joined_file=table.joined[0] if table.joined else None,
        joined_columns={
            file: [name for name in names if name in stored_names]
            for file, names in origin.joined_columns.items()
        },
        layout=origin.title,
        parts=list(origin.parts),
        notes=[*table.notes, *roles.remarks],
        left_out=[
            schema.LeftOut(str(who), str(task), reason, file, int(row))
            for listed in origin.left_out
            for who, task, reason, file, row in listed[_LEFT_OUT].itertuples(index=False)
        ],
        alternatives=list(origin.alternatives),
        decimal=table.decimal,  # type: ignore[arg-type]
        blanks_are_skips=origin.blanks_are_skips,
        would_buy_code=origin.would_buy,
        none=options.none,
        would_buy=None if options.would_buy is None else list(options.would_buy),
        unanswered=options.unanswered,  # type: ignore[arg-type]
        bad_tasks=options.bad_tasks,  # type: ignore[arg-type]
        rating_order=list(options.order) if is_rated and options.order else None,
        rating_codes=scales.codes(table, roles.all(Role.ANSWER)[0]) if is_rated else {},
        sha256=_digest(reading.result),
    )
    joined = [table.joined[1]] if table.joined else []
    cells = [table.row_files + 1, table.row_numbers, *joined, *(c.codes for c in mapped)]
    return data, pd.DataFrame(dict(zip(header(data), cells, strict=True)))


def _within(cells: pd.Series, low: int, high: int) -> np.ndarray:
    if (odd := ~cells.between(low, high).to_numpy()).any():
        raise InputError(
            f"“{cells.name}” in row {odd.argmax() + 2} of its table is not from {low} to {high}."
        )
    return cells.to_numpy()


def unpack(kind: type[AnyReading], data: schema.Data, cells: pd.DataFrame) -> AnyReading:
    options = Options(
        none=data.none,
        would_buy=data.would_buy,
        unanswered=data.unanswered,
        bad_tasks=data.bad_tasks,
        order=data.rating_order,
    )
    reading = kind.of_stored(Stored(tuple(data.uploads), _table(data, cells)), options)
    if _digest(reading.result) != data.sha256:
        raise InputError("Its answers are not the ones that were saved.")
    if isinstance(reading.result, Study) and reading.result.picks.all():
        # Without dual responses the option did nothing, and a correction would now refuse it.
        return replace(reading, options=replace(options, would_buy=None))
    return reading


def _table(data: schema.Data, cells: pd.DataFrame) -> Table:
    names = header(data)[-len(data.columns) :]
    columns = {
        own.name: Column.of(own.name, _within(cells[name], 0, len(own.labels)), ["", *own.labels])
        for own, name in zip(data.columns, names, strict=True)
    }
    if len(columns) < len(names):
        raise InputError("Two of its columns have the same name.")
    if empty := [name for name, column in columns.items() if not column.values]:
        raise InputError(f"Its column “{empty[0]}” is empty.")
    roles = {own.name: own.role for own in data.columns}
    listed = [[getattr(own, name) for name in _LEFT_OUT] for own in data.left_out]
    origin = Origin(
        title=data.layout,
        parts=tuple(data.parts),
        roles=roles,
        orders={own.name: own.order for own in data.columns if own.order is not None},
        left_out=(pd.DataFrame(listed, columns=_LEFT_OUT),) if listed else (),
        blanks_are_skips=data.blanks_are_skips,
        would_buy=data.would_buy_code,
        alternatives=tuple(data.alternatives),
        joined_columns=data.joined_columns,
    )
    uncoded = {
        name: column.relabelled([data.rating_codes.get(label, "") for label in column.labels])
        for name, column in columns.items()
        if data.rating_codes and roles[name] == Role.ANSWER
    }
    joined = data.joined_file
    return Table(
        columns,
        tuple(data.files),
        (_within(cells["file"], 1, len(data.files)) - 1).astype(np.int16),
        cells["row"].to_numpy(np.int64),
        data.decimal or ".",  # it was read so, without a question
        tuple(data.notes),
        origin,
        uncoded=uncoded,
        joined=None if joined is None else (joined, cells["joined_row"].to_numpy(np.int64)),
    )
