"""The Comparison view: which models to compare, how they stand, and whether to switch."""

from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import PooledLogit
from conjoint_core.evaluation.comparison import CONTENDERS, SIGNIFICANCE, Trial, standings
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


def _verdict(compared: list[Trial], table: pd.DataFrame, kind: str) -> str:
    """How the model in use, which comes first, stands against the best and the pooled logit."""
    ours, best = table.iloc[0], table[table["is_best"]].iloc[0]
    lead = f"{100 * (best['hit_rate'] - ours['hit_rate']):.1f} points"
    if ours["is_best"]:
        said = f"On {kind} tasks, **the model in use has the highest hit rate** of these."
    elif ours["is_worse"]:
        said = f"On {kind} tasks, **{best.name} predicts better** than the model in use, by {lead}."
    else:
        said = f"On {kind} tasks, {best.name} leads the model in use by {lead}, "
        said += "which **could be chance**."
    for pooled in (trial for trial in compared[1:] if isinstance(trial.model, PooledLogit)):
        gain = compared[0].assessment.honest.lead_over(pooled.assessment.honest)
        interval = f" (95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f})"
        said += (
            f" Against giving everyone the same partworths, the model in use scores "
            f"{100 * gain.value:+.1f} points{interval if pd.notna(gain.low) else ''}."
        )
    return said


def _advise(project: Project, current: str, trial: Trial) -> None:
    """Say in a sentence whether to switch to the most accurate model."""
    if current == "best" or (best := trials.finished(project, "best")) is None:
        return
    ours, theirs = trial.assessment.honest, best.assessment.honest
    if not theirs.outdoes(ours):
        st.success(f"No need to switch: “{best.model.title}” does not clearly predict better here.")
        return
    rates = f"{theirs.hit_rate().value:.1%} of unseen choices against {ours.hit_rate().value:.1%}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"You would do better to switch to “{best.model.title}”: it predicts {rates}.")
        st.button("Switch", type="primary", on_click=trials.adopt, args=("best", current))


def _title_in_use(name: str, trial: Trial) -> str:
    title = CONTENDERS[name].title if name in CONTENDERS else trial.model.title
    if trial.model.settings and not trial.tuning:
        return f"{title}, in use with other settings"
    return f"{title}, in use"


def show(project: Project, guess: Accuracy) -> None:
    """`guess` is how well chance does on the tasks that the models are compared on."""
    current, trial = trials.in_use(project)
    advice = st.container()
    _choose(project)
    with st.container():
        trials.run(project)
    project = tab().project  # with what the comparison has found
    with advice:
        _advise(project, current, trial)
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
        st.markdown(_verdict(compared, table, kind.lower()))
    standings_table.show(table, [current, *others], kind, partial(trials.adopt, before=current))
    st.caption(
        f"Chance scores {guess.rate.value:.1%}, with an RLH of {guess.rlh:.3f}. RLH is the "
        "typical probability that a model gave to the chosen option. Time covers tuning and "
        f"testing. “Worse” is by a paired t test across respondents, at {SIGNIFICANCE:.0%}. The "
        "winner of many models owes a little of its lead to luck."
    )
    table = table.sort_values("hit_rate", ascending=False, kind="stable")
    dots = charts.Dots(
        f"{kind} hit rate", table["hit_rate"], table["low"], table["high"], "95% interval"
    )
    figure = charts.dot_plot(list(table.index), [dots], "Hit rate", number=".1%", row_lines=1.6)
    widgets.chart(figure.update_xaxes(rangemode="normal"), "hit_rates")
    widgets.download("Download this table", lambda: table, "model_comparison.csv")
