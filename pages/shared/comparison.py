"""The comparison of models on the Hit rates page."""

from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import ConjointError, PooledLogit
from conjoint_core.evaluation.comparison import CONTENDERS, SIGNIFICANCE, Trial, standings
from conjoint_core.evaluation.metrics import chance
from pages.shared import charts, results, widgets
from pages.shared.waiting import wait_for
from pages.shared.workspace import Workspace

_CURRENT = "current"
_WIDTHS = (3.3, 1.1, 2.3, 0.9, 0.9, 2.3, 1.1)


def _current(workspace: Workspace) -> tuple[str, Trial]:
    """The model in use, under the name of the contender that it is, if any."""
    model = workspace.model
    for name, trial in workspace.trials.items():
        if trial.model == model:
            return name, trial
    tuning = workspace.tuning if workspace.is_tuned else None
    trial = Trial(model, tuning, results.assessment(workspace))
    if not model.settings or (tuning and tuning.is_automatic):
        for name, contender in CONTENDERS.items():
            if contender.model == model.untuned and not contender.fixed:
                workspace.trials[name] = trial
                return name, trial
    return _CURRENT, trial


def _choose(workspace: Workspace) -> None:
    def compare(names: list[str]) -> None:
        for name in set(workspace.compared) - set(names):
            workspace.jobs.cancel(f"trial-{name}")
        workspace.compared = names

    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.bound(
            st.multiselect,
            "Compare with",
            workspace.compared,
            compare,
            key="compared",
            options=list(CONTENDERS),
            format_func=lambda name: CONTENDERS[name].title,
            wrap=True,
            placeholder="Choose other models",
            help="Each is tuned by itself, without the holdout tasks, and then tested on them.",
        )
        st.button("All models", on_click=compare, args=(list(CONTENDERS),))


def _run(workspace: Workspace) -> None:
    """Try out the chosen models that have no result yet. Cancelling keeps those that do."""

    def cancel() -> None:
        for name in missing:
            workspace.jobs.cancel(f"trial-{name}")
        workspace.jobs.stop("trials", wanted)

    missing = [name for name in workspace.compared if name not in workspace.trials]
    wanted = tuple(workspace.compared), workspace.holdout
    if missing and workspace.jobs.stopped.get("trials") == wanted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"Cancelled before: {', '.join(CONTENDERS[name].title for name in missing)}.")
            st.button("Go on", on_click=workspace.jobs.stopped.clear)
        return
    holdout = workspace.holdout
    for name in missing:
        contender, left = CONTENDERS[name], len(missing) - missing.index(name) - 1
        doing = f"Testing: {contender.title}" + f", with {left} more to go" * bool(left) + "…"
        results.prepare(workspace, contender.model)
        try:
            work = partial(contender.try_out, workspace.study, holdout)
            trial = wait_for(workspace.jobs, f"trial-{name}", holdout, doing, work, cancel)
        except ConjointError as error:
            st.warning(widgets.literal(f"{contender.title} is left out. {error}"))
            continue
        if workspace.holdout == holdout:
            workspace.trials[name] = trial
            if trial.tuning and not contender.fixed:
                workspace.tuned.setdefault(contender.model, trial.tuning)


def _adopt(workspace: Workspace, name: str, before: str) -> None:
    trial = workspace.trials[name]
    if before in CONTENDERS and before not in workspace.compared:
        workspace.compared = [before, *workspace.compared]
    workspace.adopt(trial.model)
    if "trials" in workspace.jobs.stopped:
        workspace.jobs.stop("trials", (tuple(workspace.compared), workspace.holdout))


def _verdict(trials: list[Trial], table: pd.DataFrame, kind: str) -> str:
    ours, best = table.iloc[0], table[table["is_best"]].iloc[0]
    lead = f"{100 * (best['hit_rate'] - ours['hit_rate']):.1f} points"
    if ours["is_best"]:
        said = f"On {kind} tasks, **the model in use has the highest hit rate** of these."
    elif ours["is_worse"]:
        said = f"On {kind} tasks, **{best.name} predicts better** than the model in use, by {lead}."
    else:
        said = f"On {kind} tasks, {best.name} leads the model in use by {lead}, "
        said += "which **could be chance**."
    for pooled in (trial for trial in trials[1:] if isinstance(trial.model, PooledLogit)):
        gain = trials[0].assessment.honest.lead_over(pooled.assessment.honest)
        interval = f" (95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f})"
        said += (
            f" Against giving everyone the same partworths, the model in use scores "
            f"{100 * gain.value:+.1f} points{interval if pd.notna(gain.low) else ''}."
        )
    return said


def _advise(workspace: Workspace, current: str, trial: Trial) -> None:
    """Say in a sentence whether to switch to the most accurate model."""
    if current == "best" or (best := workspace.trials.get("best")) is None:
        return
    ours, theirs = trial.assessment.honest, best.assessment.honest
    if not theirs.outdoes(ours):
        st.success(f"No need to switch: “{best.model.title}” does not clearly predict better here.")
        return
    rates = f"{theirs.hit_rate().value:.1%} of unseen choices against {ours.hit_rate().value:.1%}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"You would do better to switch to “{best.model.title}”: it predicts {rates}.")
        st.button("Switch", type="primary", on_click=_adopt, args=(workspace, "best", current))


def _test(row: pd.Series) -> str:
    if row["is_best"]:
        return "**Highest**"
    if pd.isna(row["p_value"]):
        return "Too few people to test"
    p = "p < 0.001" if row["p_value"] < 0.001 else f"p = {row['p_value']:.3f}"
    return f"{'Worse' if row['is_worse'] else 'Not clearly worse'} ({p})"


def show(workspace: Workspace) -> None:
    current, trial = _current(workspace)
    advice = st.container()
    _choose(workspace)
    with st.container():
        _run(workspace)
    with advice:
        _advise(workspace, current, trial)
    others = [name for name in workspace.compared if name != current and name in workspace.trials]
    names, trials = [current, *others], [trial, *(workspace.trials[name] for name in others)]
    titles = [CONTENDERS[name].title if name in CONTENDERS else trial.model.title for name in names]
    untuned = ", not tuned" * bool(trial.model.settings and not trial.tuning)
    table = standings(trials, [f"{titles[0]}, in use{untuned}", *titles[1:]])
    kind = trial.assessment.honest_name
    if others:
        st.markdown(_verdict(trials, table, kind.lower()))

    heads = (
        "Model",
        "In sample",
        f"{kind} (95% interval)",
        "RLH",
        "Time",
        "Against the highest",
        "",
    )
    with st.container(border=True, gap="xsmall"):
        for column, head in zip(st.columns(_WIDTHS), heads, strict=True):
            column.markdown(f"**{head}**" * bool(head))
        for place in table["hit_rate"].to_numpy().argsort(kind="stable")[::-1]:
            row, rate = table.iloc[place], trials[place].assessment.honest.hit_rate()
            *columns, last = st.columns(_WIDTHS, vertical_alignment="center")
            cells = (
                f"{row.name}" + f"  \n:small[{row['settings']}]" * bool(row["settings"]),
                f"{row['in_sample']:.1%}",
                f"**{rate.value:.1%}** ({rate.interval})",
                f"{row['rlh']:.3f}",
                f"{row['seconds']:.1f} s",
                _test(row),
            )
            for column, cell in zip(columns, cells, strict=True):
                column.markdown(cell)
            if place:
                arguments = workspace, names[place], current
                last.button("Use this", key=f"use-{names[place]}", on_click=_adopt, args=arguments)
    guess = chance(trial.assessment.honest.study)
    st.caption(
        f"Chance scores {guess.hit_rate().value:.1%}, with an RLH of {guess.rlh():.3f}. RLH is the "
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
