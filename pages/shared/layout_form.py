"""The controls that correct what was recognised: files, layout, None and levels."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.reading.options import ENCODINGS, NO_FOLLOW_UP, NO_NONE, Options
from conjoint_core.reading.roles import Role
from conjoint_core.reading.table import Origin
from conjoint_core.study import BLANK_LABEL
from pages.shared import reading_form, widgets
from pages.shared.state import Reader
from pages.shared.workspace import Reading

_WIDTH = 240


def _pick(
    session: Reader,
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
    widgets.bound(
        st.selectbox,
        label,
        value,
        lambda picked: session.amend(**{option: picked or None}, **resets),
        key=f"option-{option}-{guess}",
        options=list(names),
        format_func=names.__getitem__,
        width=_WIDTH,
    )


def _list(
    session: Reader,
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
            label, choices, given or guess, key=f"{option}-{id(reading)}", wrap=True
        )
        if st.button("Apply", key=f"apply-{option}"):
            reading_form.amend(session, **{option: picked or None})


def _in_ascii(options: Options) -> dict[str, Any]:
    """The corrections that hold under any encoding."""
    return {
        "roles": {name: role for name, role in options.roles.items() if name.isascii()},
        "levels": {n: own for n, own in options.levels.items() if "".join([n, *own]).isascii()},
        "order": options.order if "".join(options.order or ()).isascii() else None,
    }


def files(session: Reader, reading: Reading) -> None:
    """The sheet, the encoding and the decimal mark."""
    sheets = [upload.sheets for upload in reading.uploads]
    with st.container(horizontal=True):
        if several := {name: name for own in sheets if len(own) > 1 for name in own}:
            _pick(session, reading, "sheet", "Sheet", several, roles={}, order=None, levels={})
        if not all(sheets):
            _pick(session, reading, "encoding", "Encoding", ENCODINGS, **_in_ascii(reading.options))
        _pick(
            session,
            reading,
            "decimal",
            "Decimal mark",
            {".": "Point: 1,299.50", ",": "Comma: 1.299,50"},
        )


def layout(session: Reader, reading: Reading) -> None:
    """Everything about the layout of choices that the reader guesses."""
    if not reading.tables:
        return
    roles = reading.roles
    origin = roles.table.origin if roles else Origin()
    widest = list(max(reading.tables, key=lambda table: len(table.columns)).columns)
    by_person = bool(origin.answers) or roles is None
    with st.container(horizontal=True):
        if not origin.answers:
            kinds = {"long": "A row per alternative", "wide": "A row per task"}
            _pick(session, reading, "layout", "Layout", kinds)
        if by_person:
            guess = origin.version_column or "As recognised"
            _pick(
                session,
                reading,
                "version_column",
                "Design version column",
                {n: n for n in widest},
                guess,
            )
            people = {"keep": "Use their answers"}
            _pick(session, reading, "unfinished", "Unfinished people", people, "Leave them out")
        meanings = {"none": "They chose None", "skip": "They were skipped"}
        _pick(session, reading, "unanswered", "Tasks without a choice", meanings)
        widgets.bound(
            st.text_input,
            "The code or word for None",
            reading.options.none or "",
            lambda typed: session.amend(none=typed.strip() or None),
            key="option-none",
            placeholder="As recognised",
            help=f"Such as 4, 99 or Neither. Type “{NO_NONE}” if the survey had no None option.",
            width=_WIDTH,
        )
    if by_person:
        _list(session, reading, "answers", "Answer columns, in task order", widest, origin.answers)
    if origin.alternatives and not all(map(str.isdigit, origin.alternatives)):
        label = "The alternatives, in the order that the answers count them"
        _list(
            session, reading, "alternatives", label, list(origin.alternatives), origin.alternatives
        )
    if roles and (asked := roles.one(Role.FOLLOW_UP)):
        label, replies = "Dual responses that mean “would buy”", [*asked.values, NO_FOLLOW_UP]
        _list(session, reading, "would_buy", label, replies, ())


def levels(session: Reader, reading: Reading, study: Study) -> None:
    """A table in which one attribute's levels get other names and places."""
    attributes = {each.name: each for each in study.attributes if len(each.levels) <= 200}
    if not (
        name := st.selectbox("Attribute", list(attributes), width=300, key=session.key("renamed"))
    ):
        return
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
        key=f"levels-{name}-{id(reading)}",
        width=600,
    )
    st.caption("Double-click a cell to change it. Levels that get the same name are merged.")
    edited = edited.sort_values("Place", kind="stable").fillna("")
    wanted = dict(zip(edited["In the file"], edited["Name or price"], strict=True))
    others = {own: mapping for own, mapping in given.items() if own != name}
    with st.container(horizontal=True):
        if st.button("Apply these names", type="primary"):
            reading_form.amend(session, levels={**others, name: wanted})
        if st.button("Back to the file's", disabled=name not in given):
            reading_form.amend(session, levels=others)
