"""The buttons beside every page's title: Undo, Redo, saving and kept work."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.frame import keeping, kept_list, saving
from pages.session.tab import Tab, tab
from pages.ui import widgets


def _to_undo(this_tab: Tab) -> str | None:
    if this_tab.drafts:
        return f"the attempt to read {next(iter(this_tab.drafts.values())).reading.name}"
    return this_tab.history.present.decision if this_tab.history.past else None


def _undo() -> None:
    if decision := _to_undo(tab()):
        tab().undo()
        st.toast(widgets.literal(f"Undone: {decision}"), icon=":material/undo:", duration="short")


def _undo_and_redo(this_tab: Tab) -> None:
    last, undone = _to_undo(this_tab), this_tab.history.undone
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
        on_click=this_tab.redo,
        disabled=not undone,
        help=widgets.literal(
            f"Bring back {undone[-1].decision}" if undone else "There is nothing to bring back"
        ),
    )


def _sign(place: DeltaGenerator, this_tab: Tab) -> None:
    if this_tab.has_unsaved_work:
        place.badge(
            "Unsaved work", icon=":material/edit:", color="gray" if this_tab.keeper else "orange"
        )
    elif this_tab.is_saved:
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
    this_tab = tab()
    with st.container(key="toolbar", horizontal=True, vertical_alignment="center", width="content"):
        sign = st.container(key="sign", width="content").empty()
        _sign(sign, this_tab)
        _undo_and_redo(this_tab)
        saving.button("save-project")
        if st.button("Kept work", icon=":material/history:", key="kept-work"):
            kept_list.show()
    warning = st.container().empty()
    _warn(warning, keeping.problem(patience=0))
    yield
    _sign(sign, this_tab)
    _warn(warning, keeping.problem())
