"""Fit: move the settings and watch the answer, or let tuning choose them."""

import streamlit as st

from conjoint_core import LinearSVM
from conjoint_core.evaluation.metrics import chance
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.project import Project
from pages.computing import results
from pages.computing.waiting import compute
from pages.parts.fit import model_form, tuning_form
from pages.session.tab import tab
from pages.ui import charts, widgets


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
model_form.model_menu(project.model)
waiting, body = st.container(), widgets.fresh_container(tab().jobs.turns)
with waiting:
    project = results.finish_tuning(project)
heading.caption(results.summary(project))
controls, picture = body.columns([5, 6], gap="large")
with controls:
    model_form.sliders(project.model)
    hit_rates = st.container()
    show_tuning(project)
    model_form.interactions(project)
with picture:
    fit = results.fit(project)
    summary = results.with_spread(project).zero_centred().summary()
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
