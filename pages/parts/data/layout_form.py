"""The controls that correct what was recognised: files, layout, None and levels."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.data.study import BLANK_LABEL
from conjoint_core.project.reading import Reading
from conjoint_core.reading.options import ENCODINGS, NO_DUAL_RESPONSE, NO_NONE, SEPARATORS, Options
from conjoint_core.reading.roles.role import Role
from pages.parts.data import reading_form
from pages.session.loader import Loader
from pages.ui import widgets
from pages.ui.binding import bound

_WIDTH = 240


def _pick(
    loader: Loader,
    reading: Reading,
    option: str,
    label: str,
    choices: Mapping[str, str],
    guess: str = "As recognised",
    **resets: Any,
) -> None:
    """A menu for one option, whose first entry leaves it to the reader."""
    value = getattr(reading.options, option) or ""
    names = {"": f"{guess} (automatic)" if guess in choices.values() else guess}
    names |= {value: names.get(value, value), **choices}
    bound(
        st.selectbox,
        label,
        value,
        lambda picked: loader.amend(**{option: picked or None}, **resets),
        key=f"option-{option}-{guess}",
        options=list(names),
        format_func=names.__getitem__,
        width=_WIDTH,
    )


def _list(
    loader: Loader,
    reading: Reading,
    option: str,
    label: str,
    choices: list[str],
    guess: tuple[str, ...],
) -> None:
    """Several items in order; nothing changes until they are applied."""
    given = [item for item in getattr(reading.options, option) or () if item in choices]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = st.multiselect(
            label, choices, given or guess, key=f"{option}-{reading.attempt.hex}", wrap=True
        )
        if st.button("Apply", key=f"apply-{option}"):
            reading_form.amend(loader, **{option: picked or None})


def _in_ascii(options: Options) -> dict[str, Any]:
    """The corrections that hold under any encoding."""
    return {
        "roles": {name: role for name, role in options.roles.items() if name.isascii()},
        "levels": {
            name: labels
            for name, labels in options.levels.items()
            if "".join([name, *labels]).isascii()
        },
        "order": options.order if "".join(options.order or ()).isascii() else None,
    }


def files(loader: Loader, reading: Reading) -> None:
    """The sheet, the encoding, the separator and the decimal mark."""
    sheets = [upload.sheets for upload in reading.uploads]
    with st.container(horizontal=True):
        if several := {name: name for names in sheets if len(names) > 1 for name in names}:
            _pick(loader, reading, "sheet", "Sheet", several, roles={}, order=None, levels={})
        if not all(sheets):
            _pick(loader, reading, "encoding", "Encoding", ENCODINGS, **_in_ascii(reading.options))
        if any(upload.format == "text" for upload in reading.uploads):
            separators = {name: name.capitalize() for name in SEPARATORS}
            _pick(loader, reading, "separator", "Separator", separators, roles={}, levels={})
        _pick(
            loader,
            reading,
            "decimal",
            "Decimal mark",
            {".": "Point: 1,299.50", ",": "Comma: 1.299,50"},
        )


def layout(loader: Loader, reading: Reading) -> None:
    """Everything about the layout of choices that the reader guesses."""
    if not reading.tables:
        return
    roles, origin = reading.roles, reading.origin
    widest = list(max(reading.tables, key=lambda table: len(table.columns)).columns)
    by_person = bool(origin.answers) or roles is None
    with st.container(horizontal=True):
        if not origin.answers:
            kinds = {"long": "A row per alternative", "wide": "A row per task"}
            _pick(loader, reading, "layout", "Layout", kinds)
        if by_person:
            guess = origin.version_column or "As recognised"
            _pick(
                loader,
                reading,
                "version_column",
                "Design version column",
                {n: n for n in widest},
                guess,
            )
            people = {"keep": "Use their answers"}
            _pick(loader, reading, "unfinished", "Unfinished people", people, "Leave them out")
        meanings = {"none": "They chose None", "skip": "They were skipped"}
        _pick(loader, reading, "unanswered", "Tasks without a choice", meanings)
        bound(
            st.text_input,
            "The code or word for None",
            reading.options.none or "",
            lambda typed: loader.amend(none=typed.strip() or None),
            key="option-none",
            placeholder="As recognised",
            help=f"Such as 4, 99 or Neither. Type “{NO_NONE}” if the survey had no None option.",
            width=_WIDTH,
        )
    if by_person:
        _list(loader, reading, "answers", "Answer columns, in task order", widest, origin.answers)
    if "alternatives" in origin.applied and not all(map(str.isdigit, origin.alternatives)):
        label = "The alternatives, in the order that the answers count them"
        _list(
            loader, reading, "alternatives", label, list(origin.alternatives), origin.alternatives
        )
    if roles and (asked := roles.one(Role.DUAL_RESPONSE)):
        label, replies = "Dual responses that mean “would buy”", [*asked.values, NO_DUAL_RESPONSE]
        _list(loader, reading, "would_buy", label, replies, ())


def in_typed_order(places: list[float]) -> list[int]:
    """The rows, from 0, in their new order. One whose place was typed moves there; others yield."""
    typed = {row: place for row, place in enumerate(places) if pd.notna(place) and place != row + 1}
    order = [row for row in range(len(places)) if row not in typed]
    free = 0
    for row in sorted(typed, key=typed.__getitem__):
        free = max(free, round(typed[row]) - 1)
        order.insert(free, row)
        free += 1
    return order


def levels(loader: Loader, reading: Reading, study: Study) -> None:
    """A table in which one attribute's levels get other names and places."""
    attributes = {each.name: each for each in study.attributes if len(each.levels) <= 200}
    if not attributes:
        return
    name = widgets.viewed("Attribute", list(attributes), "renamed", width=300)
    given = reading.options.levels
    names = dict(given.get(name) or {x: x for x in attributes[name].levels if x != BLANK_LABEL})
    table = pd.DataFrame(
        {
            "In the file": list(names),
            "Name or price": list(names.values()),
            "Place": range(1, len(names) + 1),
        }
    )
    edited = st.data_editor(
        table,
        hide_index=True,
        disabled=["In the file"],
        key=f"levels-{name}-{reading.attempt.hex}",
        width=600,
    )
    st.caption("Double-click a cell to change it. Levels that get the same name are merged.")
    edited = edited.iloc[in_typed_order(edited["Place"].tolist())].fillna("")
    wanted = dict(zip(edited["In the file"], edited["Name or price"], strict=True))
    others = {other: mapping for other, mapping in given.items() if other != name}
    with st.container(horizontal=True):
        if st.button("Apply these names", type="primary"):
            reading_form.amend(loader, levels={**others, name: wanted})
        if st.button("Back to the file's", disabled=name not in given):
            reading_form.amend(loader, levels=others)
