"""Partworths: what people value, on average, by segment and one by one."""

import pandas as pd
import streamlit as st

from conjoint_core.evaluation.analysis import NO_SIGNAL
from conjoint_core.partworths import Partworths, describe, effective_base, groups
from pages.shared import charts, results, widgets
from pages.shared.charts import Dots
from pages.shared.state import session

CENTRED, RAW = "Zero-centred diffs", "Raw (logit)"
MOST_GROUPS = 7  # in one chart
FIGURES = {
    "mean": "Average",
    "sd": "Standard deviation",
    "low": "10th percentile",
    "high": "90th percentile",
}


def file_name(stem: str) -> str:
    return f"{stem}_zero_centred.csv" if scale == CENTRED else f"{stem}.csv"


def plot(levels: pd.DataFrame, series: list[Dots]) -> None:
    number = ".1f" if scale == CENTRED else ".2f"
    figure = charts.partworth_plot(levels, series, f"Partworth: {scale.lower()}", number)
    widgets.chart(figure, "partworths")


def plot_importances(names: pd.Series, series: list[Dots]) -> None:
    figure = charts.dot_plot(names.tolist(), series, "Importance (%)", row_lines=2)
    widgets.chart(figure, "importances")


def show_numbers(table: pd.DataFrame, name: str, title: str = "The numbers") -> None:
    with st.expander(title):
        st.dataframe(table.round(3))
        widgets.download("Download this table", lambda: table, name)


def show_population(shown: Partworths) -> None:
    summary = shown.summary()
    st.caption("Further right is liked more. Compare levels within one attribute, not across them.")
    plot(summary, [charts.population(summary)])
    slopes = shown.slopes()
    for name in slopes:
        slope = describe(study, slopes[[name]].to_numpy())["mean"][0]
        st.caption(
            f"{widgets.literal(name)} is a straight line: on this scale, each extra unit changes "
            f"its partworth by {slope:+.3g} on average."
        )
    table = summary.set_index(["attribute", "level"]).rename(columns=FIGURES)
    show_numbers(table, file_name("average_partworths"))


def show_importance(shown: Partworths) -> None:
    summary = shown.importance_summary().sort_values("mean", ascending=False)
    st.caption(
        "An attribute's share of the gap between a person's best and worst product, averaged "
        "over people. It depends on the levels that were tested."
    )
    plot_importances(summary["attribute"], [charts.population(summary)])
    show_numbers(summary.set_index("attribute").rename(columns=FIGURES), "importances.csv")


def show_respondent(shown: Partworths) -> None:
    person = widgets.respondent(study, session().key("respondent"))
    name = f"Respondent {study.respondents[person]}"
    summary, importance = shown.summary(), shown.importance_summary()
    left, right = st.columns([3, 2])
    with left:
        plot(summary, [charts.population(summary), Dots(name, shown.values[person])])
    with right:
        own = Dots(name, shown.importances().iloc[person])
        plot_importances(importance["attribute"], [charts.population(importance), own])


def show_segments(shown: Partworths) -> None:
    if study.segments.columns.empty:
        st.info(
            "This study has no segments. Add a column that describes each respondent, such as "
            "region, and give it the role Segment on the Data page."
        )
        return
    key = session().key("segment")
    segment = st.selectbox(
        "Segment", study.segments.columns, key=key, persist_state="session", width=300
    )
    members = {
        f"{label} (n = {people.sum():,})": people
        for label, people in groups(study, segment).items()
    }
    picked = list(members)
    if len(members) > MOST_GROUPS:
        picked = st.multiselect(
            "Groups to draw",
            picked,
            picked[:MOST_GROUPS],
            max_selections=MOST_GROUPS,
            key=f"{key}-{segment}",
            persist_state="session",
        )
    levels = shown.summary()[["attribute", "level"]]
    means = pd.DataFrame({name: shown.summary(people)["mean"] for name, people in members.items()})
    left, right = st.columns([3, 2])
    with left:
        plot(levels, [Dots(name, means[name]) for name in picked])
    with right:
        attributes = pd.Series([each.name for each in study.attributes], name="attribute")
        importances = pd.DataFrame(
            {n: shown.importance_summary(p)["mean"] for n, p in members.items()}
        )
        plot_importances(attributes, [Dots(name, importances[name]) for name in picked])
        show_numbers(importances.set_axis(attributes), "segment_importances.csv", "Importances")
    if study.weights is not None:
        bases = (
            f"{name}: {effective_base(study, people):,.0f}" for name, people in members.items()
        )
        st.caption(widgets.literal(f"Effective bases after weighting. {'; '.join(bases)}."))
    show_numbers(means.set_axis(pd.MultiIndex.from_frame(levels)), file_name("segment_partworths"))


st.title("Partworths")
workspace = results.require_workspace()
study, final = workspace.study, results.final(workspace)
utilities, holdout = final.utilities, results.assessment(workspace).holdout
facts = [results.summary(workspace), f"{study.n_respondents:,} respondents"]
if study.weights is not None:
    facts.append(f"weighted, effective base {effective_base(study):,.0f}")
if holdout:
    unweighted = " (not weighted)" * (study.weights is not None)
    facts.append(f"holdout hit rate {holdout.hit_rate().value:.1%}{unweighted}")
st.caption(" · ".join(facts))
if final.scale == 0:
    st.warning(NO_SIGNAL)
    widgets.link("fit", "Go to Fit")
    st.stop()

VIEWS = {
    "Population": show_population,
    "Importance": show_importance,
    "One respondent": show_respondent,
    "By segment": show_segments,
}
with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
    view = widgets.views(list(VIEWS), "partworth-view")
    scale = st.radio(
        "Scale",
        [CENTRED, RAW],
        horizontal=True,
        key="scale",
        persist_state="session",
        help="Zero-centred diffs give everyone the same overall range, so use them to compare "
        "people and groups. Raw utilities are on the logit scale, so use them in a simulator.",
    )
    shown = utilities.zero_centred() if scale == CENTRED else utilities
    widgets.download("Download individual utilities", shown.frame, file_name("utilities"))
VIEWS[view](shown)
if count := utilities.indifferent().sum():
    st.caption(
        f"Respondents who prefer no level to another, usually because they always chose None: "
        f"{count:,}. They have raw utilities, but no zero-centred diffs or importances."
    )
