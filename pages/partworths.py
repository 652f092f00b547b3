"""Partworths: what people value, on average, by segment and one by one."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core.models.fits import Detail
from conjoint_core.results.partworths import FIGURES, Partworths, describe, effective_base
from pages.computing import results
from pages.parts.segments import segment_views
from pages.parts.segments.segment_views import file_name, plot_importances
from pages.ui import charts, widgets
from pages.ui.charts import Dots

MOST_INTERACTIONS = 12  # in one chart


def plot(shown: Partworths, levels: pd.DataFrame, series: list[Dots]) -> None:
    segment_views.plot_partworths(shown, estimate.fit.measure, levels, series)


def show_population(shown: Partworths) -> None:
    summary = shown.summary()
    st.caption("Further right is liked more. Compare levels within one attribute, not across them.")
    plot(shown, summary, [charts.population(summary)])
    slopes = shown.slopes()
    for name in slopes:
        slope = describe(study, slopes[[name]].to_numpy())["mean"][0]
        st.caption(
            f"{widgets.literal(name)} is a straight line: on this scale, each extra unit changes "
            f"its partworth by {slope:+.3g} on average."
        )
    table = summary.set_index(["attribute", "level"]).rename(columns=FIGURES)
    widgets.numbers(table, file_name(shown, "average_partworths"))


def show_importance(shown: Partworths) -> None:
    summary = shown.importance_summary().sort_values("mean", ascending=False)
    st.caption(
        "An attribute's share of the gap between a person's best and worst product, averaged "
        "over people. It depends on the levels that were tested."
    )
    plot_importances(summary["attribute"], [charts.population(summary)])
    widgets.numbers(summary.set_index("attribute").rename(columns=FIGURES), "importances.csv")


def show_respondent(shown: Partworths) -> None:
    person = widgets.respondent(study)
    name = f"Respondent {study.respondents[person]}"
    summary, importance = shown.summary(), shown.importance_summary()
    left, right = st.columns([3, 2])
    with left:
        plot(shown, summary, [charts.population(summary), Dots(name, shown.values[person])])
    with right:
        own = Dots(name, shown.importances().iloc[person])
        plot_importances(importance["attribute"], [charts.population(importance), own])


def show_segments(shown: Partworths) -> None:
    if members := segment_views.pick_groups(study):
        segment_views.show_partworths(shown, estimate.fit.measure, members)
        segment_views.show_bases(study, members)


def show_interactions(detail: Detail) -> None:
    effects = detail.table["effect"]
    strongest = effects.groupby(level=[0, 2], sort=False).head(4).head(MOST_INTERACTIONS)
    labels = [f"{one} with {other}" for _, one, _, other in strongest.index]
    pairs = list(dict.fromkeys((first, second) for first, _, second, _ in effects.index))
    left, right = st.columns(2, gap="large")
    with left:
        order = sorted(range(len(labels)), key=lambda i: pairs.index(strongest.index[i][::2]))
        headings = [" × ".join(strongest.index[i][::2]) for i in order]
        dots = Dots("The strongest interactions", strongest.iloc[order])
        title = "Added utility (logit scale)"
        figure = charts.dot_plot(
            [labels[i] for i in order], [dots], title, headings=headings, number="+.2f"
        )
        widgets.chart(figure, "interactions")
    with right:
        first, second = st.selectbox("Attributes, strongest first", pairs, format_func=" × ".join)
        levels = {each.name: list(each.reported_levels) for each in study.attributes}
        table = (
            effects.xs((first, second), level=(0, 2)).unstack().loc[levels[first], levels[second]]
        )
        widgets.chart(charts.interactions(table.rename_axis(index=first, columns=second)), "pair")
    widgets.numbers(detail.table, f"{detail.name}.csv")


def show_detail(detail: Detail, _shown: Partworths) -> None:
    st.caption(detail.explanation)
    if detail.name == "interactions":
        show_interactions(detail)
    else:
        st.dataframe(detail.table.round(3))
        widgets.download("Download this table", lambda: detail.table, f"{detail.name}.csv")


st.title("Partworths")
project = results.require_study()
study, heading = project.study, st.empty()
estimate = results.require_utilities(project)
utilities, holdout = estimate.utilities, results.assessment(project).holdout
facts = [results.summary(project), f"{study.n_respondents:,} respondents"]
if study.weights is not None:
    facts.append(f"weighted, effective base {effective_base(study):,.0f}")
if holdout:
    unweighted = " (not weighted)" * (study.weights is not None)
    facts.append(f"holdout hit rate {holdout.hit_rate().value:.1%}{unweighted}")
heading.caption(" · ".join(facts))
for note in estimate.fit.notes:
    st.info(note)
VIEWS: dict[str, Callable[[Partworths], None]] = {
    "Population": show_population,
    "Importance": show_importance,
    "One respondent": show_respondent,
    "By segment": show_segments,
    **{detail.title: partial(show_detail, detail) for detail in estimate.details},
}
with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
    view = widgets.views(list(VIEWS), "partworth-view")
    shown = segment_views.scaled(utilities)
    widgets.download("Download individual utilities", shown.frame, file_name(shown, "utilities"))
VIEWS[view](shown)
if count := utilities.indifferent().sum():
    st.caption(
        f"Respondents who prefer no level to another, usually because they always chose None: "
        f"{count:,}. They have raw utilities, but no zero-centred diffs or importances."
    )
