"""Fit: move the settings and watch the answer, or let tuning choose them."""

from functools import partial

import streamlit as st

from conjoint_core import LinearSVM
from conjoint_core.evaluation.metrics import chance
from conjoint_core.models.base import Fit, Setting, spell
from pages.shared import charts, results, tuning_form, widgets
from pages.shared.state import Workspace


def adopt(workspace: Workspace, setting: Setting, value: float) -> None:
    workspace.model = workspace.model.with_settings({setting.name: value})


def show_sliders(workspace: Workspace) -> None:
    for setting in workspace.model.settings:
        value = workspace.model.parameters[setting.name]
        widgets.bound(
            st.select_slider,
            f"**{setting.symbol}: {setting.meaning}**",
            value,
            partial(adopt, workspace, setting),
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
        f"{100 * (rate - tuning.hit_rates[tuning.best]):+.1f} against tuned"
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


def show_surface(workspace: Workspace) -> None:
    if (tuning := workspace.tuning) is None:
        st.info("Press Tune to find the settings that predict best, and to see a map of them.")
        return
    widgets.chart(charts.surface(tuning, workspace.model), "validation_surface")
    st.caption(
        f"Validation hit rate of the {len(tuning.hit_rates)} settings tried. "
        f"The best is {tuning.best.describe()}. Settings over "
        f"{100 * charts.SURFACE_DEPTH:.0f} points behind it share the darkest colour."
    )
    if not workspace.is_tuned:
        st.button("Use the best settings", on_click=setattr, args=(workspace, "model", tuning.best))


def show_check(workspace: Workspace, fit: Fit) -> None:
    model, study = workspace.model, workspace.study
    st.markdown(
        f"The fit on all tasks has the objective **{fit.objective:,.8g}**. Its duality gap of "
        f"**{fit.duality_gap:.0e}** proves that no fit is better by more than that share."
    )
    if not isinstance(model, LinearSVM):
        return
    asked = st.button("Check with an independent solver", help="cvxpy; it can take half a minute.")
    if asked or workspace.has_job("reference", model):
        doing = "Solving the same problem with cvxpy…"
        other = results.compute(
            workspace, "reference", model, doing, lambda _: model.reference_fit(study)
        )
        apart = abs(other.objective - fit.objective) / fit.objective
        (st.success if apart < 1e-5 else st.warning)(
            f"cvxpy finds **{other.objective:,.8g}**, a relative difference of {apart:.0e}. No "
            f"partworth differs by more than {abs(other.weights - fit.weights).max():.0e}."
        )


st.title("Fit")
workspace = results.require_workspace()
st.caption(results.summary(workspace))
controls, picture = st.columns([5, 6], gap="large")
with controls:
    show_sliders(workspace)
    hit_rates = st.container()
    tuning_form.show(workspace)
with picture:
    fit = results.fit(workspace)
    summary = fit.by_level().zero_centred().summary()
    title = "Partworth (zero-centred diffs)"
    widgets.chart(charts.partworth_plot(summary, [charts.population(summary)], title), "fit")
with hit_rates:
    show_hit_rates(workspace)
with controls:
    show_surface(workspace)
    with st.expander("Is this fit exact?"):
        show_check(workspace, fit)
