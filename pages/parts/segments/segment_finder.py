"""The view in which the analyst finds preference segments, judges them and puts them to use."""

import pandas as pd
import streamlit as st

from conjoint_core import InputError, clusters
from conjoint_core.clusters import Segmentation
from conjoint_core.data.study import CLUSTERS
from conjoint_core.progress import Progress
from conjoint_core.result_tables.segments import make_up
from pages.computing.source import Source
from pages.computing.waiting import compute
from pages.parts.segments import segment_views
from pages.ui import widgets

_MEANINGS = {
    "Stable": "much the same people each time",
    "Loose": "a core stays, but many members change",
    "Unstable": "do not report it",
}


def _find(source: Source) -> dict[int, Segmentation] | str:
    """The segmentations, or why there are none."""
    if source.is_pooled:
        return "With the same partworths for everyone, there are no preference segments."

    def work(progress: Progress) -> dict[int, Segmentation] | str:
        try:
            return clusters.find_segments(source.utilities, progress=progress)
        except InputError as error:
            return str(error)

    doing = "Finding preference segments, and testing their stability…"
    return compute(source.jobs, "clusters", source.utilities, doing, work)


def _pick(source: Source, segmentations: dict[int, Segmentation]) -> Segmentation:
    in_use = len(set(source.clusters.values()))
    best = clusters.suggested(segmentations)
    count = st.selectbox(
        "Number of segments",
        list(segmentations),
        list(segmentations).index(in_use if in_use in segmentations else best),
        format_func=lambda count: f"{count} (suggested)" if count == best else str(count),
        key=source.key(f"cluster-count-{best}-{len(segmentations)}"),
        persist_state="session",
        width=200,
        help="The suggested number separates people best, if possible without a segment that is "
        "unstable or under 5%. Another number may suit your purpose better.",
    )
    return segmentations[count]


def _use(source: Source, labels: dict[str, str]) -> None:
    decision = "the filter of preference segments" if labels else "removing the filter"
    source.change_clusters(decision, labels)


def _remove_button(source: Source) -> None:
    if source.clusters:
        st.button("Remove the filter", on_click=_use, args=(source, {}))


def _show_quality(source: Source, chosen: Segmentation) -> None:
    figures = (
        f"Their separation is {chosen.separation:.2f} out of 1; simulated people without segments "
        f"reach {chosen.cloud_separation:.2f}."
    )
    if chosen.is_distinct:
        st.caption(f"These segments lie well apart, which suggests real types. {figures}")
    else:
        st.warning(
            "These segments may be slices of one crowd, with no gaps between them. Use them "
            f"to describe how tastes vary, but do not present them as natural types. {figures}"
        )
    words = [
        f"{verdict} ({overlap:.0%} overlap): {_MEANINGS[verdict]}"
        for verdict, overlap in zip(chosen.verdicts(), chosen.stability, strict=True)
    ]
    more = pd.DataFrame({"Stability": words}, index=chosen.names)
    segment_views.show_bases(chosen.study, chosen.members(), more)
    st.caption(
        f"Stability is how well a segment comes back in {clusters.RESAMPLES} resamples of the "
        "respondents. The method, k-means, cuts even a single crowd into pieces, and those can "
        "be stable too. One person's segment is uncertain, as it rests on a few answers."
    )
    if chosen.unassigned:
        st.caption(
            "Respondents who prefer no level to another, usually because they "
            f"{source.cause_of_indifference}: {chosen.unassigned:,}. They are in no segment; a "
            "filter lists them as (blank)."
        )


def _comparison(segmentations: dict[int, Segmentation]) -> pd.DataFrame:
    rows = {
        count: {
            "Separation (silhouette)": segmentation.separation,
            "Separation of one simulated crowd": segmentation.cloud_separation,
            "Lowest stability (%)": 100 * segmentation.stability.min(),
            "Smallest segment (%)": 100 * segmentation.shares().min(),
        }
        for count, segmentation in segmentations.items()
    }
    return pd.DataFrame(rows).T.rename_axis("Segments")


def show(source: Source) -> None:
    with st.container():
        segmentations = _find(source)
    if isinstance(segmentations, str):
        st.info(segmentations)
        _remove_button(source)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = _pick(source, segmentations)
        labels = chosen.by_id()
        in_use = labels == source.clusters
        st.button(
            "Use as a filter everywhere",
            type="primary",
            disabled=in_use,
            on_click=_use,
            args=(source, labels),
        )
        _remove_button(source)
        widgets.download(
            "Download membership", lambda: chosen.membership().to_frame(), "segment_membership.csv"
        )
    with st.container():
        if in_use:
            st.success(f"Wherever a page offers segments, pick “{CLUSTERS}”.")
        elif source.clusters:
            st.info(
                "The filter holds other segments than these, found with another number, model "
                "or set of respondents. It stays as it is until you replace or remove it."
            )
    _show_quality(source, chosen)
    members = chosen.members()
    st.subheader("What they prefer")
    segment_views.show_partworths(source.utilities.zero_centred(), source, members)
    profile = make_up(source.study, {**members, "All segments": chosen.assigned >= 0})
    if not profile.empty:
        st.subheader("Who they are")
        st.caption("The percentage of each segment that falls in each group of your own columns.")
        percent = st.column_config.NumberColumn(format="%.0f%%")
        st.dataframe(
            profile, width="content", column_config=dict.fromkeys(profile.columns, percent)
        )
        widgets.download("Download this table", lambda: profile, "segment_make_up.csv")
    widgets.numbers(
        _comparison(segmentations), "segment_numbers.csv", "Compare numbers of segments"
    )
