"""Sensitivity: what the settings do to the hit rate, the partworths and the ranking."""

from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import KernelSVM, tune
from conjoint_core.evaluation.analysis import NO_SIGNAL
from conjoint_core.evaluation.sensitivity import pooling, rankings, vary
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.models.base import Model
from conjoint_core.models.settings import Setting, spell
from conjoint_core.progress import Progress
from pages.computing import results
from pages.computing.waiting import compute
from pages.parts.fit import setting_charts, tuning_form
from pages.session.tab import tab
from pages.ui import charts, navigation, widgets
from pages.ui.ending import end_page

MOST_PAIRS_NAMED = 5


def varied(model: Model, settings: tuple[Setting, ...], stride: int = 1) -> Tuning:
    """The hit rates along these settings, with the model's others fixed."""
    names = " and ".join(setting.symbol for setting in settings)

    def work(progress: Progress) -> Tuning:
        return vary(study, model, settings, stride=stride, holdout=holdout, progress=progress)

    key = model, stride, holdout
    found = compute(jobs, f"vary-{names}-{model.title}", key, f"Trying values of {names}…", work)
    results.remember(project, found)
    return found


def best_when_first_asked(own: Model) -> Model:
    """Charts that are laid out around it stay put when they find a better one."""
    known = tab().project.setups.tunings.get(own.untuned)
    best = known.best if known else own.untuned
    return jobs.get(f"centre-{own.title}", (own.untuned, holdout), lambda _: best).result()


def tuned_kernel() -> Model:
    kernel = KernelSVM()
    known = project.setups.tunings.get(kernel)
    if not (known and known.covers("automatic")):
        results.prepare(kernel)
        work = partial(tune, study, kernel, holdout=holdout)
        doing = "Tuning the kernel SVM…"
        found = compute(jobs, "kernel", holdout, doing, lambda p: work(progress=p))
        results.remember(project, found)
    return best_when_first_asked(kernel)


def show_curves() -> None:
    st.caption(
        "Each chart moves one setting and holds the others. Where a curve is flat, the exact "
        "value does not matter."
    )
    lacks_sigma = "theta" in model.parameters and len(model.settings) == 2
    with_sigma = lacks_sigma and st.toggle(
        "Add σ, from a tuned Gaussian kernel SVM",
        key=tab().key("sigma"),
        persist_state="session",
    )
    curves = [(model, setting) for setting in model.settings]
    if with_sigma:
        kernel = tuned_kernel()
        curves.append((kernel, kernel.settings[-1]))
    for column, (own, setting) in zip(st.columns(max(len(curves), 2)), curves, strict=False):
        with column:
            found = varied(own, (setting,))
            widgets.chart(setting_charts.curve(found, setting, own), f"hit_rate_by_{setting.name}")
            held = (
                f"{s.symbol} = {spell(own.parameters[s.name])}"
                for s in own.settings
                if s is not setting
            )
            st.caption(", ".join([own.title, *held]))
            table = found.surface.set_index(setting.name)[["hit_rate", "low", "high"]]
            widgets.numbers(table.sort_index(), f"hit_rate_by_{setting.name}.csv")


def mapped() -> Tuning:
    """All settings that were tried, once the map's are among them."""
    finer = (
        model.quick
        or len(model.settings) < 2
        or st.toggle(
            "Try every value, which takes about four times as long",
            key=tab().key("finer"),
            persist_state="session",
        )
    )
    centre, axes = best_when_first_asked(model), model.settings[:2]
    around = model.with_settings({each.name: centre.parameters[each.name] for each in axes})
    found = varied(around, axes, 1 if finer else 2)
    heading.caption(results.summary(tab().project))
    return tab().project.setups.tuning or found


def show_map() -> None:
    tuning_form.show_map(model, mapped(), height=470)


def show_pooling() -> None:
    doing = "Refitting as people draw together…"
    found = compute(jobs, "pooling", model, doing, lambda p: pooling(study, model, progress=p))
    names = [f"{name}: {level}" for name, level in found.levels.to_numpy() if name]
    level = st.selectbox(
        "Level",
        range(len(names)),
        int(pd.Series(found.spreads[:, : len(names)].mean(axis=0)).fillna(0).argmax()),
        format_func=names.__getitem__,
        key=tab().key(f"level-{len(names)}"),
        persist_state="session",
        width=400,
    )
    value, symbol = model.parameters[found.setting.name], found.setting.symbol
    widgets.chart(setting_charts.drawing_together(found, level, value), "drawing_together")
    spreads = dict(zip(found.values, found.spreads[:, level], strict=True))
    told = (
        f"{spreads[x]:.1f} at {symbol} = {spell(x)}"
        for x in sorted({*found.values[:: len(spreads) - 1], value})
    )
    st.caption(
        f"Each thin line is one person, refitted at each {symbol} with the other settings held. "
        f"Everyone's standard deviation is {', '.join(told)}."
    )


def show_ranking() -> None:
    tuning = mapped()
    key = frozenset(tuning.hit_rates), holdout
    doing = "Refitting at every near-best setting…"
    found = compute(jobs, "ranking", key, doing, lambda p: rankings(study, tuning, progress=p))
    table, ranks, unsettled = found.importances, found.ranks, found.unsettled
    if table.isna().any(axis=None):
        st.info("Nobody prefers one level to another, so there are no importances to rank.")
        return
    scope = f"the {len(table)} of {found.tried} settings within one standard error of the best"
    if len(table) == 1:
        st.info(f"Of {found.tried} settings, no other comes within one standard error of the best.")
    elif not unsettled:
        st.success(f"**The ranking holds** in all {scope}.")
    else:
        pairs = [f"{first} and {second}" for first, second in unsettled[:MOST_PAIRS_NAMED]]
        more = len(unsettled) - len(pairs)
        named = widgets.literal("; ".join(pairs)) + f"; and {more} more pairs" * bool(more)
        st.warning(f"**The ranking does not hold** across {scope}. These change places: {named}.")
    labels = [
        f"{name} (rank {low:.0f}" + f" to {high:.0f}" * (high > low) + ")"
        for name, low, high in zip(table.columns, ranks.min(), ranks.max(), strict=True)
    ]
    name = f"Best: {found.best.describe()}"
    dots = charts.Dots(name, table.iloc[0], table.min(), table.max(), "Near-best settings")
    widgets.chart(charts.dot_plot(labels, [dots], "Importance (%)", row_lines=1.6), "ranking")
    st.caption(
        "This shows what the settings could change, not what another sample of people would."
    )
    widgets.numbers(table, "importances_by_setting.csv")


st.title("Sensitivity")
project = results.require_study()
study, model, holdout = project.sample.study, project.model, project.holdout
jobs, heading = tab().jobs, st.empty()
heading.caption(results.summary(project))
if not study.product_picks.any():
    st.warning(NO_SIGNAL)
    end_page()
if not model.settings:
    st.info(f"{model.title} has no settings to tune. Choose another model to see what they do.")
    navigation.link("fit")
    end_page()
VIEWS = {
    "One setting at a time": show_curves,
    "Map": show_map,
    "People drawing together": show_pooling,
    "Importance ranking": show_ranking,
}
VIEWS[widgets.views(list(VIEWS), "sensitivity-view")]()
