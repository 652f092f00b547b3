"""Small pieces that several pages use."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from conjoint_core import Study
from conjoint_core.export import to_csv

Value = TypeVar("Value")

_MOST_LISTED = 5_000


def literal(text: object) -> str:
    """Text that Markdown shows as it is. A word joiner stops links, emoji and arrows forming."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda match: "\\" + match[0], str(text))
    return re.sub(r"(\\[:@<=~-]|(?<=www))(?=\S)", "\\1\u2060", escaped)


def bound(
    widget: Callable[..., Any],
    label: str,
    value: Value,
    on_change: Callable[[Value], object],
    *,
    key: str,
    **options: Any,
) -> None:
    """Show a widget for a value that lives in the session, where other code may change it too."""
    # Setting it needlessly would snatch a slider from a hand that has already moved on.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: on_change(st.session_state[key]), **options)


def fresh_container(turn: int) -> DeltaGenerator:
    """A container that drops its contents at once on a new turn; Streamlit would only dim them."""
    return [st.container() if place == turn % 2 else st.empty() for place in (0, 1)][turn % 2]


def views(names: Sequence[str], key: str) -> str:
    """A row of buttons that choose what the page shows."""
    return str(
        st.segmented_control(
            "View",
            names,
            default=names[0],
            required=True,
            key=key,
            persist_state="session",
            label_visibility="collapsed",
        )
    )


def respondent(study: Study, key: str, width: int = 260) -> int:
    """Pick a respondent; return their position."""
    if study.n_respondents <= _MOST_LISTED:
        ids = study.respondents.tolist()
        if st.session_state.get(key, ids[0]) not in ids:  # excluded meanwhile
            del st.session_state[key]
        return ids.index(
            st.selectbox("Respondent", ids, key=key, persist_state="session", width=width)
        )
    first = study.respondents[0]
    typed = st.text_input("Respondent id", first, key=key, persist_state="session", width=width)
    if (position := int(study.respondents.get_indexer(pd.Index([typed.strip()]))[0])) < 0:
        st.warning(literal(f"No respondent has the id “{typed}”. This is respondent {first}."))
    return max(position, 0)


def table(cells: pd.DataFrame) -> None:
    """A small table of text, whose long cells wrap."""
    st.table(cells.map(literal).rename(columns=literal), hide_index=True)


def chart(figure: go.Figure, name: str, **options: Any) -> None:
    config: dict[str, Any] = {"displaylogo": False, "modeBarButtons": [["toImage"]]}
    config["toImageButtonOptions"] = {"filename": name}
    st.plotly_chart(figure, config=config, **{"key": name, **options})


def preload() -> None:
    """Unseen elements, whose large scripts the browser loads while the analyst looks for a file."""
    with st.container(key="preload"):
        st.plotly_chart(go.Figure())
        st.dataframe(pd.DataFrame())
        st.metric("Preloading", None)
        st.table(pd.DataFrame())
        st.progress(0)


def folded(title: str, draw: Callable[[], None]) -> None:
    """An expander of many controls, which are slow to draw and so wait until it is first opened."""
    with (place := st.expander(title, key=title, on_change="rerun")):
        if place.open:
            st.session_state[f"{title}-opened"] = True
        if st.session_state.get(f"{title}-opened"):
            draw()


def numbers(table: pd.DataFrame, file_name: str, title: str = "The numbers") -> None:
    """A table to unfold and download."""
    with st.expander(title):
        st.dataframe(table.round(3))
        download("Download this table", lambda: table, file_name)


def download(label: str, table: Callable[[], pd.DataFrame], file_name: str) -> None:
    """A button for a table of numbers, which is made only when it is asked for."""
    st.download_button(
        label,
        lambda: to_csv(table()),
        file_name,
        "text/csv",
        key=f"download-{file_name}",
        on_click="ignore",
        icon=":material/download:",
    )
