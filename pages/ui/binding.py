"""Widgets that show a part of the project, which Undo and other widgets may change too.

Nothing is ever written into a widget. When its value changes from outside, it gets a new key and
starts from that value. So a browser that still has the old one cannot send it back as a decision.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

import pandas as pd
import streamlit as st

from pages.session.tab import tab

Value = TypeVar("Value")
Row = dict[str, Any]


@dataclass
class _Shown:
    """What a widget has in the browser."""

    first: Any
    value: Any
    version: str = field(default_factory=lambda: uuid4().hex[:8])


def _shown(key: str, value: object) -> _Shown:
    shown = tab().shown.get(key)
    if shown is None or shown.value != value or f"{key}-{shown.version}" not in st.session_state:
        shown = tab().shown[key] = _Shown(value, value)
    return shown


def _starting_at(value: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """The argument that gives a widget its first value."""
    if "options" not in options:
        return {"value": value}
    if isinstance(value, list):
        return {"default": value}
    choices = list(options["options"])
    return {"index": choices.index(value) if value in choices else None}


def bound(
    widget: Callable[..., Any],
    label: str,
    value: Value,
    on_change: Callable[[Value], object],
    *,
    key: str,
    **options: Any,
) -> None:
    shown = _shown(key, value)
    own_key = f"{key}-{shown.version}"

    def changed() -> None:
        shown.value = st.session_state[own_key]
        on_change(shown.value)

    widget(label, key=own_key, on_change=changed, **_starting_at(value, options), **options)


def bound_table(
    rows: Callable[[], list[Row]],
    on_change: Callable[[list[Row]], object],
    *,
    key: str,
    columns: Mapping[str, Any],
    **options: Any,
) -> None:
    """A table to edit. `rows` gives them as they are now; keys that are no column go along."""
    shown = _shown(key, (rows(), columns))
    own_key, first_rows = f"{key}-{shown.version}", shown.first[0]

    def changed() -> None:
        on_change(_edited(first_rows, st.session_state[own_key]))
        shown.value = rows(), columns

    table = pd.DataFrame(first_rows, columns=list(columns), dtype=object)
    for name, column in columns.items():
        if column["type_config"]["type"] == "number":
            table[name] = table[name].astype(float)
    st.data_editor(
        table, key=own_key, on_change=changed, column_config=columns, hide_index=True, **options
    )


def _edited(rows: list[Row], edits: Mapping[str, Any]) -> list[Row]:
    """Streamlit reports all edits since the table was first shown."""
    changes = {int(place): cells for place, cells in edits["edited_rows"].items()}
    kept = [
        row | changes.get(place, {})
        for place, row in enumerate(rows)
        if place not in edits["deleted_rows"]
    ]
    return [*kept, *edits["added_rows"]]
