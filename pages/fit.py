"""Fit: move the settings and watch the answer, or let tuning choose them."""

from functools import partial

import streamlit as st

from conjoint_core import LinearSVM
from conjoint_core.evaluation.metrics import chance
from conjoint_core.models import MODELS
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.models.settings import spell
from conjoint_core.project.work import model_name
from pages.shared import charts, results, tuning_form, widgets
from pages.shared.slider import live_slider
from pages.shared.waiting import compute
from pages.shared.workspace import Workspace


def show_model(workspace: Workspace) -> None:
    model = workspace.model
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.bound(
            st.selectbox,
            "Model",
            model_name(model),
            lambda name: workspace.switch_to(MODELS[name]),
            key="model",
            options=list(MODELS),
            format_func=lambda name: MODELS[name].label,
            width=280,
        )
        for option in model.options:
            menu = partial(st.selectbox, options=option.choices, format_func=spell_option)
            widgets.bound(
                menu if option.choices else partial(st.number_input, min_value=0, max_value=10**9),
                option.label,
                getattr(model, option.name),
                partial(workspace.set_option, option.name),
                key=f"option-{option.name}",
                help=option.advice,
                width=140,
            )
        st.caption(model.purpose)


def spell_option(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value).capitalize()


def show_sliders(workspace: Workspace) -> None:
    for setting in workspace.model.settings:
        value = workspace.model.parameters[setting.name]
        live_slider(
            f"{setting.symbol}: {setting.meaning}",
            value,
            partial(workspace.set_setting, setting.name),
            key=f"setting-{setting.name}",
            options=sorted({value, *setting.span, *setting.extremes}),
            format_func=spell,
        )
        st.caption(setting.advice)


def show_hit_rates(workspace: Workspace) -> None:
    tested, tuning = results.assessment(workspace), workspace.tuning
    rate = tested.validation.hit_rate().value
    validation, in_sample, guess = st.columns(3)
    validation.metric(
        "Validation",
        f"{rate:.1%}",
        f"{100 * (rate - tuning.hit_rates[tuning.best].value):+.1f} against tuned"
        if tuning and not workspace.is_tuned
        else None,
        delta_color="off",
        help="The share of answers predicted while each was left out of the fit. Higher is better.",
    )
    in_sample.metric(
        "In sample",
        f"{tested.in_sample.hit_rate().value:.1%}",
        help="The share of answers that the fit reproduces after seeing them. Not an accuracy.",
    )
    guess.metric("Chance", f"{chance(tested.validation.study).hit_rate().value:.1%}")


def show_tuning(workspace: Workspace) -> None:
    if tuning := workspace.tuning:
        st.button(
            "Use the best settings",
            on_click=workspace.adopt,
            args=(tuning.best,),
            disabled=workspace.is_tuned,
        )
    elif workspace.model.settings:
        st.button("Find the best settings", on_click=workspace.start_tuning)
    more = "Tune in another way, or change" if workspace.model.settings else "Change"
    with st.expander(f"{more} the holdout"):
        tuning_form.show(workspace)


def show_check(workspace: Workspace, fit: Fit) -> None:
    model, study = workspace.model, workspace.study
    st.markdown(
        f"The fit on all tasks has the objective **{fit.objective:,.8g}**. Its duality gap of "
        f"**{fit.duality_gap:.0e}** proves that no fit is better by more than that share."
    )
    if not (isinstance(model, LinearSVM) and isinstance(fit, AdditiveFit)):
        return
    asked = st.button(
        "Check with an independent solver",
        on_click=workspace.jobs.stopped.clear,
        help="cvxpy; it can take half a minute.",
    )
    if asked or workspace.jobs.has("reference", model):
        doing = "Solving the same problem with cvxpy…"
        other = compute(
            workspace.jobs, "reference", model, doing, lambda _: model.reference_fit(study)
        )
        assert fit.objective
        assert other.objective
        apart = abs(other.objective - fit.objective) / fit.objective
        (st.success if apart < 1e-5 else st.warning)(
            f"cvxpy finds **{other.objective:,.8g}**, a relative difference of {apart:.0e}. No "
            f"partworth differs by more than {abs(other.weights - fit.weights).max():.0e}."
        )


st.title("Fit")
workspace = results.require_workspace(tuned=False)
heading = st.empty()
heading.caption(results.summary(workspace))
show_model(workspace)
waiting, body = st.container(), widgets.fresh_container(workspace.switches)
with waiting:
    results.finish_tuning(workspace)
heading.caption(results.summary(workspace))
controls, picture = body.columns([5, 6], gap="large")
with controls:
    show_sliders(workspace)
    hit_rates = st.container()
    show_tuning(workspace)
with picture:
    fit = results.fit(workspace)
    summary = fit.by_level().zero_centred().summary()
    title = f"{fit.measure} (zero-centred diffs)"
    widgets.chart(charts.partworth_plot(summary, [charts.population(summary)], title), "fit")
    for note in fit.notes:
        st.info(note)
with hit_rates:
    show_hit_rates(workspace)
with controls:
    if workspace.tuning:
        tuning_form.show_map(workspace, workspace.tuning)
    if fit.duality_gap is not None:
        with st.expander("Is this fit exact?"):
            show_check(workspace, fit)
    else:
        for detail in fit.details():
            st.caption(detail.explanation)
            widgets.numbers(detail.table, f"{detail.name}.csv", detail.title)
