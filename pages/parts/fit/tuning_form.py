"""The controls that start tuning, and the map of what it found."""

import math
from functools import partial

import streamlit as st

from conjoint_core import InputError
from conjoint_core.evaluation.splits import largest_holdout
from conjoint_core.evaluation.tuning import Tuning, parse_values
from conjoint_core.models.base import Model
from conjoint_core.models.settings import spell
from conjoint_core.project import Project
from conjoint_core.project.setups import Search
from conjoint_core.wording import counted
from pages.computing import results
from pages.parts.fit import setting_charts
from pages.session.tab import tab
from pages.ui import widgets
from pages.ui.binding import bound

_AUTOMATIC, _PAPER, _OWN = "Automatic", "The paper's full grid", "My own grid"


def _set_holdout(holdout: int) -> None:
    tab().decide("the change to the holdout", lambda project: project.with_holdout(holdout))


def _holdout(project: Project) -> None:
    bound(
        st.number_input,
        "Holdout tasks",
        project.holdout,
        _set_holdout,
        key="holdout",
        min_value=0,
        max_value=largest_holdout(project.study),
        width=150,
        help="Each person's last tasks are kept out of tuning, to give an honest hit rate. "
        "The final utilities use all tasks. Changing it tunes afresh whatever you have not set "
        "by hand.",
    )


def show(project: Project) -> None:
    model = project.model
    if not model.settings:
        _holdout(project)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox(
            "Search",
            [_AUTOMATIC, _PAPER, _OWN],
            key=tab().key("search"),
            persist_state="session",
            help="Automatic tries a few dozen promising settings at most. The full grid tries "
            f"all {math.prod(len(setting.grid) for setting in model.settings)} usual ones, and "
            "takes that much longer.",
        )
        _holdout(project)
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
            for setting in model.sliders
        }
        try:
            grid = {setting.name: list(setting.grid) for setting in model.settings}
            grid |= {name: parse_values(text) for name, text in typed.items()}
        except InputError as error:
            st.error(widgets.literal(error))
            return
    if pressed:
        results.start_tuning(
            Search("paper" if kind == _PAPER else "automatic", grid, overrules=True)
        )
        st.rerun()


def show_map(current: Model, tuning: Tuning, height: int = 380) -> None:
    """The hit rates of the settings tried. A click adopts one."""
    key = f"map-{current}"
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
                picked = cells[int(point["customdata"][0])].parameters
                tab().decide("the pick on the map", partial(Project.with_hand_set, values=picked))

    with st.container(key="validation_map"):
        widgets.chart(figure, "validation_map", key=key, on_select=adopt, selection_mode="points")
    tried = counted(len(tuning.hit_rates), "setting")
    caption = (
        f"Validation hit rate of the {tried} tried; click one to use it. "
        f"The best is {tuning.best.describe()}."
    )
    for setting in current.settings[2:]:
        if tuning.surface[setting.name].nunique() > 1:
            choices = " and ".join(setting.words)
            if choices:
                caption += f" A cell tried with both {choices} shows the better."
            else:
                caption += f" Each cell shows its best {setting.symbol}."
    if len(current.settings) > 1:
        caption += " The weakest share the darkest colour."
    st.caption(caption)
