"""Fit: move the settings and watch the answer, or let tuning choose them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from conjoint_core import LinearSVM
from conjoint_core.evaluation.metrics import chance
from conjoint_core.models import MODELS, model_name
from conjoint_core.models.base import Model
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.models.settings import Option, Setting, spell
from conjoint_core.project import Project
from pages.computing import results
from pages.computing.waiting import compute
from pages.parts.fit import tuning_form
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.binding import bound
from pages.ui.slider import live_slider


def set_model(name: str) -> None:
    tab().decide("the change of model", lambda project: project.with_model(MODELS[name]))


def set_option(option: Option, value: object) -> None:
    decision = f"the change to “{option.label}”"
    tab().decide(decision, lambda project: project.with_options({option.name: value}))


def set_setting(setting: Setting, value: float, gesture: str) -> None:
    decision = f"moving {setting.symbol}"
    tab().decide(decision, lambda project: project.with_hand_set({setting.name: value}), gesture)


def show_option(option: Option, value: object) -> None:
    widget: Callable[..., object] = partial(st.number_input, min_value=0, max_value=10**9)
    more: dict[str, Any] = {"key": f"option-{option.name}", "help": option.advice, "width": 140}
    if option.choices:
        widget = partial(st.selectbox, format_func=spell_option)
        more["options"] = list(dict.fromkeys([*option.choices, value]))
    bound(widget, option.label, value, partial(set_option, option), **more)


def show_model(model: Model) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.selectbox,
            "Model",
            model_name(model),
            set_model,
            key="model",
            options=list(MODELS),
            format_func=lambda name: MODELS[name].label,
            width=280,
        )
        for option in model.options:
            show_option(option, getattr(model, option.name))
        st.caption(model.purpose)


def spell_option(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value).capitalize()


def show_sliders(project: Project) -> None:
    for setting in project.model.settings:
        value = project.model.parameters[setting.name]
        live_slider(
            f"{setting.symbol}: {setting.meaning}",
            value,
            partial(set_setting, setting),
            key=f"setting-{setting.name}",
            options=sorted({value, *setting.span, *setting.extremes}),
            format_func=spell,
        )
        st.caption(setting.advice)


def show_hit_rates(project: Project) -> None:
    assessment, setups = results.assessment(project), tab().project.setups
    rate, tuning, lead = assessment.validation.hit_rate().value, setups.tuning, None
    if tuning and tuning.best != project.model:
        lead = f"{100 * (rate - tuning.hit_rates[tuning.best].value):+.1f} against the best"
    validation, in_sample, guess = st.columns(3)
    validation.metric(
        "Validation",
        f"{rate:.1%}",
        lead,
        delta_color="off",
        help="The share of answers predicted while each was left out of the fit. Higher is better.",
    )
    in_sample.metric(
        "In sample",
        f"{assessment.in_sample.hit_rate().value:.1%}",
        help="The share of answers that the fit reproduces after seeing them. Not an accuracy.",
    )
    guess.metric("Chance", f"{chance(assessment.validation.study).hit_rate().value:.1%}")


def show_tuning(project: Project) -> None:
    if project.model.settings:
        tuning = project.setups.tuning
        verb = "Use" if tuning and tuning.covers("automatic") else "Find"
        st.button(
            f"{verb} the best settings",
            on_click=results.start_tuning,
            disabled=verb == "Use" and project.setups.is_tuned,
        )
    more = "Tune in another way, or change" if project.model.settings else "Change"
    with st.expander(f"{more} the holdout"):
        tuning_form.show(project)


def show_check(project: Project, fit: Fit) -> None:
    model, study = project.model, project.sample.study
    st.markdown(
        f"The fit on all tasks has the objective **{fit.objective:,.8g}**. Its duality gap of "
        f"**{fit.duality_gap:.0e}** proves that no fit is better by more than that share."
    )
    if not (isinstance(model, LinearSVM) and isinstance(fit, AdditiveFit)):
        return
    asked = st.button(
        "Check with an independent solver",
        on_click=tab().jobs.stopped.clear,
        help="cvxpy; it can take half a minute.",
    )
    if asked or tab().jobs.has("reference", model):
        doing = "Solving the same problem with cvxpy…"
        other = compute(tab().jobs, "reference", model, doing, lambda _: model.reference_fit(study))
        assert fit.objective
        assert other.objective
        apart = abs(other.objective - fit.objective) / fit.objective
        largest_gap = abs(other.coefficients - fit.coefficients).max()
        announce = st.success if apart < 1e-5 else st.warning
        announce(
            f"cvxpy finds **{other.objective:,.8g}**, a relative difference of {apart:.0e}. No "
            f"partworth differs by more than {largest_gap:.0e}."
        )


st.title("Fit")
project = results.require_study(tuned=False)
heading = st.empty()
heading.caption(results.summary(project))
show_model(project.model)
waiting, body = st.container(), widgets.fresh_container(tab().jobs.turns)
with waiting:
    project = results.finish_tuning(project)
heading.caption(results.summary(project))
controls, picture = body.columns([5, 6], gap="large")
with controls:
    show_sliders(project)
    hit_rates = st.container()
    show_tuning(project)
with picture:
    fit = results.fit(project)
    summary = fit.by_level().zero_centred().summary()
    title = f"{fit.measure} (zero-centred diffs)"
    widgets.chart(charts.partworth_plot(summary, [charts.population(summary)], title), "fit")
    for note in fit.notes:
        st.info(note)
with hit_rates:
    show_hit_rates(project)
project = tab().project  # which now counts these settings as tried
with controls:
    if (tuning := project.setups.tuning) and len(tuning.hit_rates) > 1:
        tuning_form.show_map(project.model, tuning)
    if fit.duality_gap is not None:
        with st.expander("Is this fit exact?"):
            show_check(project, fit)
    else:
        for detail in fit.details():
            st.caption(detail.explanation)
            widgets.numbers(detail.table, f"{detail.name}.csv", detail.title)
