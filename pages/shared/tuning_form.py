"""The controls that start tuning."""

import streamlit as st

from conjoint_core import InputError
from conjoint_core.evaluation.splits import largest_holdout
from conjoint_core.evaluation.tuning import parse_values
from conjoint_core.models.base import spell
from pages.shared import widgets
from pages.shared.state import Search, Workspace, session

_AUTOMATIC, _PAPER, _OWN = "Automatic", "The paper's full grid", "My own grid"


def show(workspace: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox(
            "Search",
            [_AUTOMATIC, _PAPER, _OWN],
            key=session().key("search"),
            persist_state="session",
            help="Automatic tries a few dozen promising settings. The paper's grid tries all "
            "powers of two from 1/128 to 128, and takes several times as long.",
        )
        widgets.bound(
            st.number_input,
            "Holdout tasks",
            workspace.holdout,
            workspace.set_holdout,
            key="holdout",
            min_value=0,
            max_value=largest_holdout(workspace.study),
            width=150,
            help="Each person's last tasks are kept out of tuning, to give an honest hit rate. "
            "The final utilities use all tasks.",
        )
        pressed = st.button("Tune", type="primary")
    grid = None
    if kind == _OWN:
        typed = {
            setting.name: st.text_input(
                f"Values of {setting.symbol}, separated by spaces",
                " ".join(map(spell, setting.grid[3::2])),
                key=f"grid-{setting.name}",
                persist_state="session",
            )
            for setting in workspace.model.settings
        }
        try:
            grid = {name: parse_values(text) for name, text in typed.items()}
        except InputError as error:
            st.error(widgets.literal(error))
            return
    if pressed:
        workspace.search = Search("paper" if kind == _PAPER else "automatic", grid)
        st.rerun()
