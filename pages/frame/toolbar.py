"""The buttons beside every page's title: Undo, Redo, saving and kept work."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.frame import keeping, kept_list, saving
from pages.session.tab import Tab, tab
from pages.ui import widgets


def _to_undo(own: Tab) -> str | None:
    if own.drafts:
        return f"the attempt to read {next(iter(own.drafts.values())).reading.name}"
    return own.history.present.decision if own.history.past else None


def _undo() -> None:
    if decision := _to_undo(tab()):
        tab().undo()
        st.toast(widgets.literal(f"Undone: {decision}"), icon=":material/undo:", duration="short")


def _undo_and_redo(own: Tab) -> None:
    last, undone = _to_undo(own), own.history.undone
    st.button(
        "Undo",
        icon=":material/undo:",
        on_click=_undo,
        disabled=last is None,
        help=widgets.literal(f"Take back {last}" if last else "There is nothing to take back"),
    )
    st.button(
        "Redo",
        icon=":material/redo:",
        on_click=own.redo,
        disabled=not undone,
        help=widgets.literal(
            f"Bring back {undone[-1].decision}" if undone else "There is nothing to bring back"
        ),
    )


def _sign(place: DeltaGenerator, own: Tab) -> None:
    if own.has_unsaved_work:
        place.badge(
            "Unsaved work", icon=":material/edit:", color="gray" if own.keeper else "orange"
        )
    elif own.is_saved:
        place.badge("Saved", icon=":material/check:", color="gray")
    else:
        place.empty()


def _warn(place: DeltaGenerator, problem: str | None) -> None:
    if problem:
        place.error(
            widgets.literal(f"{problem.rstrip('.')}. Save the project before you leave this tab."),
            title="Your work is not being kept",
        )


@contextmanager
def around_the_page() -> Iterator[None]:
    """The buttons come first, so that they work while the page waits for a fit.

    All are always there, so that none moves from under the pointer.
    """
    own = tab()
    with st.container(key="toolbar", horizontal=True, vertical_alignment="center", width="content"):
        sign = st.container(key="sign", width="content").empty()
        _sign(sign, own)
        _undo_and_redo(own)
        saving.button("save-project")
        if st.button("Kept work", icon=":material/history:", key="kept-work"):
            kept_list.show()
    warning = st.container().empty()
    _warn(warning, keeping.problem(patience=0))
    yield
    _sign(sign, own)
    _warn(warning, keeping.problem())
