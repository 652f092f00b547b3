"""Results by group of respondents, as the Partworths, Hit rates and Segments pages show them."""

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.evaluation.analysis import Assessment
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.result_tables.segments import (
    Members,
    bases,
    differences_sentence,
    importances_by_group,
    partworths_by_group,
    with_sizes,
)
from conjoint_core.results.partworths import Partworths, groups
from pages.computing import results
from pages.computing.source import Source
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.charts import Dots

CENTRED = "Zero-centred diffs"
UNTESTED = "Differences between groups are not tested for ratings, so small ones may be chance."
_MOST_DRAWN = 8  # groups in one chart
_SMALL_BASE = 30


def scaled(source: Source, utilities: Partworths) -> Partworths:
    """The source's utilities on the scale that the analyst picks."""
    if source.rated:
        raw = "Raw utilities add up to the model's score, which is neither a logit nor a rating."
    else:
        raw = "Raw utilities are on the logit scale, so use them in a simulator."
    scale = st.radio(
        "Scale",
        [CENTRED, source.raw_scale],
        horizontal=True,
        key="rating-scale" if source.rated else "scale",
        persist_state="session",
        help="Zero-centred diffs give everyone the same overall range, so use them to compare "
        f"people and groups. {raw}",
    )
    return utilities.zero_centred() if scale == CENTRED else utilities


def file_name(shown: Partworths, stem: str) -> str:
    return f"{stem}_zero_centred.csv" if shown.is_zero_centred else f"{stem}.csv"


def plot_partworths(
    shown: Partworths, source: Source, levels: pd.DataFrame, series: list[Dots]
) -> None:
    scale, number = (CENTRED, ".1f") if shown.is_zero_centred else (source.raw_scale, ".2f")
    figure = charts.partworth_plot(levels, series, f"{source.measure}: {scale.lower()}", number)
    widgets.chart(figure, "partworths")


def plot_importances(names: pd.Index, series: list[Dots]) -> None:
    figure = charts.dot_plot(names.tolist(), series, "Importance (%)", row_lines=2)
    widgets.chart(figure, "importances")


def explain_no_segments(*, rated: bool) -> None:
    where = "where you uploaded the ratings" if rated else "on the Data page"
    st.info(
        "This study has no segments. Add a column that describes each respondent, such as "
        f"region, and give it the role Segment {where}. Or find preference segments on the "
        "Segments page."
    )


def pick_groups(study: Study, *, rated: bool = False) -> Members:
    """The groups of the column that the analyst picks; none if the study has no such column."""
    if study.segments.columns.empty:
        explain_no_segments(rated=rated)
        return {}
    segment = widgets.viewed("Segment", list(study.segments.columns), "segment", width=300)
    return groups(study, segment)


def show_differences(source: Source) -> None:
    """Say which differences are beyond chance, for the column that `pick_groups` shows."""
    if source.rated:
        st.caption(UNTESTED)
        return
    study = source.study
    picked = tab().view.get(tab().key("segment"))
    segment = picked if picked in study.segments else study.segments.columns[0]
    influence = results.group_influences(study)
    st.markdown(f"**{widgets.literal(differences_sentence(influence, study, str(segment)))}**")


def show_bases(study: Study, members: Members, more: pd.DataFrame | None = None) -> None:
    """A row for each group with its size, and any `more` columns of text."""
    sizes = bases(study, members)
    cells = {"Group": sizes.index, "Respondents": sizes["respondents"].map("{:,}".format)}
    if study.weights is None:
        cells["Share"] = sizes["share"].map("{:.1%}".format)
    else:
        cells["Effective base"] = sizes["effective_base"].map("{:,.0f}".format)
        cells["Weighted share"] = sizes["share"].map("{:.1%}".format)
    table = pd.DataFrame(cells) if more is None else pd.DataFrame(cells).join(more)
    if len(table) > _MOST_DRAWN:
        st.dataframe(table, hide_index=True, height=300)
    else:
        widgets.table(table)
    if small := int((sizes["effective_base"].round() < _SMALL_BASE).sum()):
        base = "a base" if study.weights is None else "an effective base"
        st.caption(
            f"Groups with {base} under {_SMALL_BASE}: {small:,} of {len(sizes):,}. Their figures "
            "are rough."
        )


def show_hit_rates(study: Study, members: Members, assessment: Assessment) -> dict[str, Rate]:
    """Show each group's size and its hit rate on unseen tasks, and return those rates."""
    rates = assessment.honest.by_group(members)
    title = f"{assessment.honest_name} hit rate"
    if study.weights is not None:
        title += " (not weighted)"
    cells = {
        title: [f"{rate.value:.1%}" for rate in rates.values()],
        "95% interval": [rate.interval for rate in rates.values()],
        "Tasks": [f"{rate.tasks:,}" for rate in rates.values()],
    }
    more = pd.DataFrame(cells, index=list(rates)).reindex(list(members), fill_value="no tasks")
    show_bases(study, members, more)
    figures = pd.DataFrame(list(rates.values()), index=list(rates)).add_prefix("hit_rate_")
    widgets.download(
        "Download bases and hit rates",
        lambda: bases(study, members).join(figures).rename_axis("group"),
        "segment_hit_rates.csv",
    )
    return rates


def show_partworths(shown: Partworths, source: Source, members: Members) -> None:
    """Each group's average partworths and importances."""
    members = with_sizes(members)
    picked = list(members)
    if len(members) > _MOST_DRAWN:
        picked = st.multiselect(
            "Groups to draw",
            picked,
            picked[:_MOST_DRAWN],
            max_selections=_MOST_DRAWN,
            key=tab().key(f"groups-{hash(tuple(members))}"),
            persist_state="session",
        )
    means = partworths_by_group(shown, members)
    left, right = st.columns([3, 2])
    with left:
        levels = means.index.to_frame(index=False)
        plot_partworths(shown, source, levels, [Dots(name, means[name]) for name in picked])
    with right:
        importances = importances_by_group(shown, members)
        plot_importances(importances.index, [Dots(name, importances[name]) for name in picked])
        widgets.numbers(importances, "segment_importances.csv", "Importances")
    widgets.numbers(means, file_name(shown, "segment_partworths"))
