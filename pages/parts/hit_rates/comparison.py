"""The Comparison view: which models to compare, how they stand, and whether to switch."""

from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import PooledLogit
from conjoint_core.evaluation.comparison import CONTENDERS, SIGNIFICANCE, Trial, advice, standings
from conjoint_core.project import Project
from conjoint_core.result_tables.hit_rates import Accuracy
from pages.parts.hit_rates import standings_table, trials
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.binding import bound


def _choose(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.multiselect,
            "Compare with",
            list(project.compared),
            trials.choose,
            key="compared",
            options=list(CONTENDERS),
            format_func=lambda name: CONTENDERS[name].title,
            wrap=True,
            placeholder="Choose other models",
            help="Each is tuned by itself, without the holdout tasks, and then tested on them.",
        )
        st.button("All models", on_click=trials.choose, args=(list(CONTENDERS),))


def _advise(names: list[str], compared: list[Trial], titles: list[str]) -> None:
    """The model in use comes first in each list."""
    place, text = advice(compared, titles)
    if place is None:
        st.success(text)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(text)
        st.button("Switch", type="primary", on_click=trials.adopt, args=(names[place], names[0]))


def _against_pooling(compared: list[Trial]) -> None:
    for pooled in (trial for trial in compared[1:] if isinstance(trial.model, PooledLogit)):
        gain = compared[0].assessment.honest.lead_over(pooled.assessment.honest)
        interval = f" (95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f})"
        st.markdown(
            f"Against giving everyone the same partworths, the model in use scores "
            f"{100 * gain.value:+.1f} points{interval if pd.notna(gain.low) else ''}."
        )


def _title_in_use(name: str, trial: Trial) -> str:
    title = CONTENDERS[name].title if name in CONTENDERS else trial.model.title
    if trial.model.settings and not trial.tuning:
        return f"{title}, in use with other settings"
    return f"{title}, in use"


def show(project: Project, guess: Accuracy) -> None:
    """`guess` is how well chance does on the tasks that the models are compared on."""
    top = st.container()
    _choose(project)
    with st.container():
        current, trial = trials.in_use(project)
        trials.run(project)
    project = tab().project  # with what the comparison has found
    others = {
        name: other
        for name in project.compared
        if name != current and (other := trials.finished(project, name))
    }
    compared = [trial, *others.values()]
    titles = [_title_in_use(current, trial), *(CONTENDERS[name].title for name in others)]
    table = standings(compared, titles)
    kind = trial.assessment.honest_name
    if others:
        with top:
            _advise([current, *others], compared, titles)
        _against_pooling(compared)
    standings_table.show(table, [current, *others], kind, partial(trials.adopt, before=current))
    st.caption(
        f"Chance scores {guess.rate.value:.1%}, with an RLH of {guess.rlh:.3f}. RLH is the "
        "typical probability that a model gave to the chosen option. For new people, it is that "
        "of its shares for people whom it has not seen, which is what a simulator predicts. "
        f"“Worse” is by a paired t test across respondents, at {SIGNIFICANCE:.0%}. The "
        "winner of many models owes a little of its lead to luck."
    )
    table = table.sort_values("hit_rate", ascending=False, kind="stable")
    dots = charts.Dots(
        f"{kind} hit rate", table["hit_rate"], table["low"], table["high"], "95% interval"
    )
    figure = charts.dot_plot(list(table.index), [dots], "Hit rate", number=".1%", row_lines=1.6)
    widgets.chart(figure.update_xaxes(rangemode="normal"), "hit_rates")
    widgets.download("Download this table", lambda: table, "model_comparison.csv")
