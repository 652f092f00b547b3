"""The comparison of models on the Hit rates page."""

from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import ConjointError, PooledLogit, assess, tune
from conjoint_core.evaluation.comparison import CONTENDERS, SIGNIFICANCE, Trial, standings
from conjoint_core.evaluation.metrics import chance
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.project import Project
from conjoint_core.project.setups import Setup
from pages.computing import results
from pages.computing.waiting import wait_for
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.binding import bound

_CURRENT = "current"
_WIDTHS = (3.3, 1.1, 2.3, 0.9, 0.9, 2.3, 1.1)


def _tuning(project: Project, name: str) -> Tuning | None:
    """All that was tried of the contender's model, if that includes the search that it needs."""
    contender = CONTENDERS[name]
    known = project.setups.tunings.get(contender.model)
    is_searched = tab().jobs.finished(f"search-{name}", project.holdout) is not None
    return (
        known
        if known and (is_searched or (known.covers("automatic") and not contender.fixed))
        else None
    )


def _setup(project: Project, name: str) -> Setup | None:
    """The contender with its best settings; None until it has been tuned."""
    contender = CONTENDERS[name]
    if not contender.model.settings:
        return Setup(contender.model)
    if (tuning := _tuning(project, name)) is None:
        return None
    return Setup(contender.model).with_hand_set(contender.fixed).with_best_of(tuning)


def _finished(project: Project, name: str) -> Trial | None:
    if (setup := _setup(project, name)) is None:
        return None
    assessment = tab().jobs.found(results.assessment_key(project, setup.model))
    return Trial(setup.model, _tuning(project, name), assessment) if assessment else None


def _current(project: Project) -> tuple[str, Trial]:
    """The model in use, under the name of the contender that it is, if any."""
    assessment, key = results.assessment(project), results.assessment_key(project, project.model)
    for name in CONTENDERS:
        if (setup := _setup(project, name)) and setup.model == project.model:
            tab().jobs.get(f"test-{name}", key, lambda _: assessment).result()  # outlasts a switch
            return name, Trial(project.model, _tuning(project, name), assessment)
    return _CURRENT, Trial(project.model, None, assessment)


def _cancel(names: Iterable[str]) -> None:
    for name in names:
        for slot in (f"search-{name}", f"test-{name}"):
            tab().jobs.cancel_unfinished(slot)


def _compare(names: list[str]) -> None:
    _cancel(set(tab().project.compared) - set(names))
    tab().decide("the choice of models to compare", lambda project: project.with_compared(names))


def _choose(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.multiselect,
            "Compare with",
            list(project.compared),
            _compare,
            key="compared",
            options=list(CONTENDERS),
            format_func=lambda name: CONTENDERS[name].title,
            wrap=True,
            placeholder="Choose other models",
            help="Each is tuned by itself, without the holdout tasks, and then tested on them.",
        )
        st.button("All models", on_click=_compare, args=(list(CONTENDERS),))


def _try_out(project: Project, name: str, doing: str, cancel: Callable[[], None]) -> None:
    contender, jobs = CONTENDERS[name], tab().jobs
    study, holdout = project.sample.study, project.holdout
    results.prepare(contender.model)
    if _setup(project, name) is None:
        search = partial(tune, study, contender.model, grid=contender.grid, holdout=holdout)
        found = wait_for(
            jobs, f"search-{name}", holdout, doing, lambda p: search(progress=p), cancel
        )
        project = results.remember(project, found)
    if (setup := _setup(project, name)) and _finished(project, name) is None:
        test = partial(assess, study, setup.model, holdout)
        key = results.assessment_key(project, setup.model)
        wait_for(jobs, f"test-{name}", key, doing, lambda p: test(progress=p), cancel)


def _run(project: Project) -> None:
    """Try out the chosen models that have no result yet. Cancelling keeps those that do."""

    def cancel() -> None:
        _cancel(missing)
        jobs.stop("trials", wanted)

    missing = [name for name in project.compared if _finished(project, name) is None]
    jobs, wanted = tab().jobs, (project.compared, project.holdout)
    if missing and jobs.stopped.get("trials") == wanted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"Cancelled before: {', '.join(CONTENDERS[name].title for name in missing)}.")
            st.button("Go on", on_click=jobs.stopped.clear)
        return
    for place, name in enumerate(missing, 1):
        title, left = CONTENDERS[name].title, len(missing) - place
        doing = f"Testing: {title}, with {left} more to go…" if left else f"Testing: {title}…"
        try:
            _try_out(tab().project, name, doing, cancel)
        except ConjointError as error:
            st.warning(widgets.literal(f"{title} is left out. {error}"))


def _adopt(name: str, before: str) -> None:
    def switched(project: Project) -> Project:
        if before in CONTENDERS and before not in project.compared:
            project = project.with_compared([before, *project.compared])
        setup = _setup(project, name)
        return project.using(setup) if setup else project

    own = tab()
    own.decide("the change of model", switched)
    if "trials" in own.jobs.stopped:
        own.jobs.stop("trials", (own.project.compared, own.project.holdout))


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


def _advise(project: Project, current: str, trial: Trial) -> None:
    """Say in a sentence whether to switch to the most accurate model."""
    if current == "best" or (best := _finished(project, "best")) is None:
        return
    ours, theirs = trial.assessment.honest, best.assessment.honest
    if not theirs.outdoes(ours):
        st.success(f"No need to switch: “{best.model.title}” does not clearly predict better here.")
        return
    rates = f"{theirs.hit_rate().value:.1%} of unseen choices against {ours.hit_rate().value:.1%}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"You would do better to switch to “{best.model.title}”: it predicts {rates}.")
        st.button("Switch", type="primary", on_click=_adopt, args=("best", current))


def _test(row: pd.Series) -> str:
    if row["is_best"]:
        return "**Highest**"
    if pd.isna(row["p_value"]):
        return "Too few people to test"
    p = "p < 0.001" if row["p_value"] < 0.001 else f"p = {row['p_value']:.3f}"
    return f"{'Worse' if row['is_worse'] else 'Not clearly worse'} ({p})"


def show(project: Project) -> None:
    current, trial = _current(project)
    advice = st.container()
    _choose(project)
    with st.container():
        _run(project)
    project = tab().project  # with what the comparison has found
    with advice:
        _advise(project, current, trial)
    others = {
        name: found
        for name in project.compared
        if name != current and (found := _finished(project, name))
    }
    names, trials = [current, *others], [trial, *others.values()]
    own = CONTENDERS[current].title if current in CONTENDERS else trial.model.title
    is_untuned = trial.model.settings and not trial.tuning
    in_use = f"{own}, in use with other settings" if is_untuned else f"{own}, in use"
    table = standings(trials, [in_use, *(CONTENDERS[name].title for name in others)])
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
                arguments = names[place], current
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
