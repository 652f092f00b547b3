"""The controls that start tuning, and the map of what it found."""

import math

import streamlit as st

from conjoint_core import InputError
from conjoint_core.evaluation.splits import largest_holdout
from conjoint_core.evaluation.tuning import Tuning, parse_values
from conjoint_core.models.settings import spell
from pages.shared import setting_charts, widgets
from pages.shared.state import session
from pages.shared.workspace import Search, Workspace

_AUTOMATIC, _PAPER, _OWN = "Automatic", "The paper's full grid", "My own grid"


def _holdout(workspace: Workspace) -> None:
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
        "The final utilities use all tasks. Changing it tunes and compares all models afresh.",
    )


def show(workspace: Workspace) -> None:
    model = workspace.model
    if not model.settings:
        _holdout(workspace)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox(
            "Search",
            [_AUTOMATIC, _PAPER, _OWN],
            key=session().key("search"),
            persist_state="session",
            help="Automatic tries a few dozen promising settings at most. The full grid tries "
            f"all {math.prod(len(setting.grid) for setting in model.settings)} usual ones, and "
            "takes that much longer.",
        )
        _holdout(workspace)
        pressed = st.button("Tune", type="primary")
    grid = None
    if kind == _OWN:
        typed = {
            setting.name: st.text_input(
                f"Values of {setting.symbol}, separated by spaces",
                " ".join(map(spell, setting.grid[3::2] if len(setting.grid) > 4 else setting.grid)),
                key=f"grid-{setting.name}-{model.title}",
                persist_state="session",
            )
            for setting in model.settings
        }
        try:
            grid = {name: parse_values(text) for name, text in typed.items()}
        except InputError as error:
            st.error(widgets.literal(error))
            return
    if pressed:
        workspace.search = Search("paper" if kind == _PAPER else "automatic", grid)
        st.rerun()


def show_map(workspace: Workspace, tuning: Tuning, height: int = 380) -> None:
    """The hit rates of the settings tried. A click adopts one."""
    current, key = workspace.model, f"map-{workspace.model}"
    if len(current.settings) > 1:
        figure, cells = setting_charts.surface(tuning, current, height)
    else:
        figure, cells = (
            setting_charts.curve(tuning, current.settings[0], current),
            [*tuning.hit_rates],
        )

    def adopt() -> None:
        for point in st.session_state[key]["selection"]["points"]:
            if "customdata" in point:
                workspace.adopt_from(tuning, cells[int(point["customdata"][0])])

    with st.container(key="validation_map"):
        widgets.chart(figure, "validation_map", key=key, on_select=adopt, selection_mode="points")
    caption = (
        f"Validation hit rate of the {len(tuning.hit_rates)} settings tried; click one to use it. "
        f"The best is {tuning.best.describe()}."
    )
    for setting in current.settings[2:]:
        if tuning.surface[setting.name].nunique() > 1:
            caption += f" Each cell shows its best {setting.symbol}."
    if len(current.settings) > 1:
        caption += " The weakest share the darkest colour."
    st.caption(caption)
