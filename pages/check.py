"""Check: counts, the design, and people whose answers may not be worth having."""

import streamlit as st

from conjoint_core import level_counts
from conjoint_core.checks.counts import position_bias
from conjoint_core.project import Project
from conjoint_core.wording import counted
from pages.computing import results
from pages.parts.check import respondents
from pages.ui import charts, widgets

UNBALANCED = 0.25  # off the mean of an attribute's levels


def show_counts(project: Project) -> None:
    study = project.sample.study
    counts, bias = level_counts(study), position_bias(study)
    levels, summary = counts.index.to_frame(index=False), study.summary()
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.caption(
            "How often a product with each level was picked when shown. No model is involved."
        )
        dots = charts.Dots("Picked when shown", counts["share"])
        widgets.chart(charts.partworth_plot(levels, [dots], "Share picked", ".1%"), "counts")
    with right:
        if study.has_none:
            refused = summary.get("would_not_buy", summary["none"])
            st.metric(
                "None rate", f"{refused / summary['tasks']:.1%}", help="Of all answered tasks."
            )
        st.markdown(f"**Position.** {bias.verdict}")
        names = [f"Position {place}" for place in bias.table.index]
        series = [
            charts.Dots("Picked", bias.table["share"]),
            charts.Dots("If even", bias.table["expected"]),
        ]
        if names:
            widgets.chart(
                charts.dot_plot(names, series, "Share of picks", number=".1%"), "positions"
            )
    widgets.numbers(counts, "counts.csv")


def show_design(project: Project) -> None:
    counts = level_counts(project.sample.study)
    if not results.problems(project):
        st.success("Every level was shown, and no levels are confounded.")
    uneven = counts[(counts["balance"] - 1).abs() > UNBALANCED].index.unique("attribute")
    if len(uneven):
        named = widgets.literal(f"Levels were shown unevenly in: {', '.join(uneven)}.")
        st.markdown(f"{named} Rare levels have rougher partworths.")
    else:
        st.markdown("Within each attribute, the levels were shown about equally often.")
    dots = charts.Dots("Times shown", counts["shown"])
    levels = counts.index.to_frame(index=False)
    widgets.chart(charts.partworth_plot(levels, [dots], "Times shown", ",.0f"), "balance")


st.title("Check")
project = results.require_study(tuned=False)
people = counted(project.sample.study.n_respondents, "respondent")
if excluded := project.sample.excluded:
    people += f", after excluding {len(excluded):,}"
st.caption(f"{widgets.literal(project.name)} · {people}")
results.show_design_problems(project)
VIEWS = {"Counts": show_counts, "Design": show_design, "Respondents": respondents.show}
VIEWS[widgets.views(list(VIEWS), "check-view")](project)
