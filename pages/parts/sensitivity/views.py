"""The Sensitivity page's views, each of the project's current model."""

from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from conjoint_core import KernelSVM, tune
from conjoint_core.evaluation.sensitivity import pooling, rankings, vary
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.models.base import Model
from conjoint_core.models.settings import Setting, spell
from conjoint_core.progress import Progress
from conjoint_core.project import Project
from conjoint_core.wording import counted
from pages.computing import results
from pages.computing.waiting import compute
from pages.parts.fit import setting_charts, tuning_form
from pages.session.tab import tab
from pages.ui import charts, widgets

MOST_PAIRS_NAMED = 5


def _varied(
    project: Project, model: Model, settings: tuple[Setting, ...], stride: int = 1
) -> Tuning:
    """The hit rates along these settings, with the model's others fixed."""
    study, holdout = project.sample.study, project.holdout
    names = " and ".join(setting.symbol for setting in settings)

    def work(progress: Progress) -> Tuning:
        return vary(study, model, settings, stride=stride, holdout=holdout, progress=progress)

    key = model, stride, holdout
    tuning = compute(
        tab().jobs, f"vary-{names}-{model.title}", key, f"Trying values of {names}…", work
    )
    results.remember(project, tuning)
    return tuning


def _best_when_first_asked(project: Project, model: Model) -> Model:
    """The best settings known at the first call, so that charts stay put on finding better ones."""
    known = tab().project.setups.tunings.get(model.untuned)
    best = known.best if known else model.untuned
    key = model.untuned, project.holdout
    return tab().jobs.get(f"centre-{model.title}", key, lambda _: best).result()


def _tuned_kernel(project: Project) -> Model:
    kernel = KernelSVM()
    known = project.setups.tunings.get(kernel)
    if not (known and known.covers("automatic")):
        results.prepare(kernel)
        work = partial(tune, project.sample.study, kernel, holdout=project.holdout)
        doing = "Tuning the kernel SVM…"
        tuning = compute(tab().jobs, "kernel", project.holdout, doing, lambda p: work(progress=p))
        results.remember(project, tuning)
    return _best_when_first_asked(project, kernel)


def _show_curve(project: Project, model: Model, setting: Setting) -> None:
    tuning = _varied(project, model, (setting,))
    widgets.chart(setting_charts.curve(tuning, setting, model), f"hit_rate_by_{setting.name}")
    held = [
        other.describe(model.parameters[other.name])
        for other in model.settings
        if other is not setting
    ]
    st.caption(", ".join([model.title, *held]))
    table = tuning.surface.set_index(setting.name)[["hit_rate", "low", "high"]]
    widgets.numbers(table.sort_index(), f"hit_rate_by_{setting.name}.csv")


def show_curves(project: Project) -> None:
    st.caption(
        "Each chart moves one setting and holds the others. Where a curve is flat, the exact "
        "value does not matter."
    )
    model = project.model
    lacks_sigma = "theta" in model.parameters and len(model.sliders) == 2
    with_sigma = lacks_sigma and st.toggle(
        "Add σ, from a tuned Gaussian kernel SVM",
        key=tab().key("sigma"),
        persist_state="session",
    )
    curves = [(model, setting) for setting in model.sliders]
    if with_sigma:
        kernel = _tuned_kernel(project)
        curves.append((kernel, kernel.settings[-1]))
    for column, (owner, setting) in zip(st.columns(max(len(curves), 2)), curves, strict=False):
        with column:
            _show_curve(project, owner, setting)


def _mapped(project: Project, heading: DeltaGenerator) -> Tuning:
    """Try the map's settings, and return all that were tried.

    That can find better settings, so this rewrites the page's `heading` too.
    """
    model = project.model
    finer = (
        model.quick
        or len(model.settings) < 2
        or st.toggle(
            "Try every value, which takes about four times as long",
            key=tab().key("finer"),
            persist_state="session",
        )
    )
    centre, axes = _best_when_first_asked(project, model), model.settings[:2]
    around = model.with_settings({axis.name: centre.parameters[axis.name] for axis in axes})
    on_the_map = _varied(project, around, axes, 1 if finer else 2)
    heading.caption(results.summary(tab().project))
    return tab().project.setups.tuning or on_the_map


def show_map(project: Project, heading: DeltaGenerator) -> None:
    tuning_form.show_map(project.model, _mapped(project, heading), height=470)


def show_pooling(project: Project) -> None:
    study, model = project.sample.study, project.model
    doing = "Refitting as people draw together…"
    refits = compute(
        tab().jobs, "pooling", model, doing, lambda p: pooling(study, model, progress=p)
    )
    names = [f"{name}: {level}" for name, level in refits.levels.to_numpy() if name]
    level = st.selectbox(
        "Level",
        range(len(names)),
        int(pd.Series(refits.spreads[:, : len(names)].mean(axis=0)).fillna(0).argmax()),
        format_func=names.__getitem__,
        key=tab().key(f"level-{len(names)}"),
        persist_state="session",
        width=400,
    )
    value, symbol = model.parameters[refits.setting.name], refits.setting.symbol
    widgets.chart(setting_charts.drawing_together(refits, level, value), "drawing_together")
    spreads = dict(zip(refits.values, refits.spreads[:, level], strict=True))
    ends_and_current = sorted({refits.values[0], refits.values[-1], value})
    told = (f"{spreads[stop]:.1f} at {symbol} = {spell(stop)}" for stop in ends_and_current)
    st.caption(
        f"Each thin line is one person, refitted at each {symbol} with the other settings held. "
        f"Everyone's standard deviation is {', '.join(told)}."
    )


def show_ranking(project: Project, heading: DeltaGenerator) -> None:
    tuning = _mapped(project, heading)
    study = project.sample.study
    key = frozenset(tuning.hit_rates), project.holdout
    doing = "Refitting at every near-best setting…"
    ranked = compute(
        tab().jobs, "ranking", key, doing, lambda p: rankings(study, tuning, progress=p)
    )
    table, ranks, unsettled = ranked.importances, ranked.ranks, ranked.unsettled
    if table.isna().any(axis=None):
        st.info("Nobody prefers one level to another, so there are no importances to rank.")
        return
    scope = f"the {len(table)} of {ranked.tried} settings within one standard error of the best"
    if len(table) == 1:
        tried = counted(ranked.tried, "setting")
        st.info(f"Of {tried}, no other comes within one standard error of the best.")
    elif not unsettled:
        st.success(f"**The ranking holds** in all {scope}.")
    else:
        pairs = [f"{first} and {second}" for first, second in unsettled[:MOST_PAIRS_NAMED]]
        more = len(unsettled) - len(pairs)
        named = widgets.literal("; ".join(pairs))
        if more:
            named += f"; and {counted(more, 'more pair')}"
        st.warning(f"**The ranking does not hold** across {scope}. These change places: {named}.")
    labels = [
        f"{name} (rank {low:.0f} to {high:.0f})" if high > low else f"{name} (rank {low:.0f})"
        for name, low, high in zip(table.columns, ranks.min(), ranks.max(), strict=True)
    ]
    name = f"Best: {ranked.best.describe()}"
    dots = charts.Dots(name, table.iloc[0], table.min(), table.max(), "Near-best settings")
    widgets.chart(charts.dot_plot(labels, [dots], "Importance (%)", row_lines=1.6), "ranking")
    st.caption(
        "This shows what the settings could change, not what another sample of people would."
    )
    widgets.numbers(table, "importances_by_setting.csv")
