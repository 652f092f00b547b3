"""Small pieces that several pages use."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from conjoint_core import Study
from conjoint_core.results.csv_files import to_csv
from pages.session.tab import tab
from pages.ui.binding import bound

Value = TypeVar("Value")

_MOST_LISTED = 5_000


def literal(text: object) -> str:
    """Text that Markdown shows as it is. A word joiner stops links, emoji and arrows forming."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda match: "\\" + match[0], str(text))
    return re.sub(r"(\\[:@<=~-]|(?<=www))(?=\S)", "\\1\u2060", escaped)


def viewed(label: str, options: Sequence[Value], key: str, **more: Any) -> Value:
    """A menu for what to look at. If the option that was picked goes, it shows the first."""
    view, key = tab().view, tab().key(key)
    value = view[key] if view.get(key) in options and key in view else options[0]
    bound(
        st.selectbox, label, value, partial(view.__setitem__, key), key=key, options=options, **more
    )
    return value


def fresh_container(turn: int) -> DeltaGenerator:
    """A container that drops its contents at once on a new turn; Streamlit would only dim them.

    It alternates between two places on the page, and an empty element clears the other one.
    """
    if turn % 2 == 0:
        container = st.container()
        st.empty()
        return container
    st.empty()
    return st.container()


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


def bound_respondent(
    study: Study, name: str, on_change: Callable[[str], object], key: str, width: int = 260
) -> None:
    """A menu of the respondents; or, if that would be too long, a box to type an id in."""

    def pick(typed: str) -> None:
        if typed.strip() in study.respondents:
            on_change(typed.strip())
        else:
            st.toast(literal(f"No respondent has the id “{typed}”."))

    if study.n_respondents <= _MOST_LISTED:
        ids = study.respondents.tolist()
        bound(st.selectbox, "Respondent", name, pick, key=key, options=ids, width=width)
    else:
        bound(st.text_input, "Respondent id", name, pick, key=key, width=width)


def respondent(study: Study) -> int:
    """Pick a respondent to look at; return their position."""
    view, key = tab().view, tab().key("respondent")
    name = view[key] if view.get(key) in study.respondents else study.respondents[0]
    bound_respondent(study, name, partial(view.__setitem__, key), key)
    return study.respondents.tolist().index(name)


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
