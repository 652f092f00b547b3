"""What the Regularization path page shows of a path of ratings."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.forecasts import confusion
from conjoint_core.ordinal.path import OrdinalPath, PathPoint
from conjoint_core.ordinal.selection import Selection
from conjoint_core.progress import Progress, part
from conjoint_core.results.partworths import levels_of
from conjoint_core.wording import counted
from pages.parts.path import path_charts
from pages.parts.path.levels import pick_levels
from pages.ui import charts, widgets

_ERRORS = {"mae": "Average miss", "zero_one": "Share not exactly right"}
_NOT_YET = "This appears when the model has been tested."


class Drawn(NamedTuple):
    """A path, with what its charts need whatever the slider says."""

    path: OrdinalPath
    partworths: pd.DataFrame
    thresholds: pd.DataFrame
    sizes: pd.DataFrame


class Shown(NamedTuple):
    drawn: Drawn
    point: PathPoint  # at the slider's C
    selection: Selection | None  # once validation has ended
    who: Mapping[str, Any]  # as for `in_scope`


def traced(design: Design, progress: Progress) -> Drawn:
    path = OrdinalPath(design, part(progress, 0, 0.9))
    lines, names = path_charts.sampled(path.table.iloc[:, 1:]), path.threshold_names
    thresholds = lines.iloc[:, : len(names)].set_axis(names, axis=1).iloc[:, ::-1]
    sizes = path.sizes(progress=part(progress, 0.9, 1))
    sizes = sizes.set_axis(["On the margin", "Inside it, or wrong"], axis=1)
    return Drawn(path, lines.iloc[:, len(names) :], thresholds, sizes)


def _measure(design: Design) -> str:
    return "Partworth" if design.model.kernel == "linear" else "Average effect"


def _whose(who: Mapping[str, Any]) -> str:
    """The people in the scope, for a legend."""
    if "respondent" in who:
        return f"Respondent {who['respondent']}"
    if "segment" in who:
        return ": ".join(who["segment"])
    return "Everyone"


def verdict(design: Design, selection: Selection | None, who: Mapping[str, Any]) -> None:
    """The model in plain words, and how well it predicts. `who` is as for `in_scope`."""
    measures = f"{_measure(design).lower()}s"
    said = (
        f"Each person has their own {measures}" if design.individual else f"One set of {measures}"
    )
    if "segment" in who:
        said += widgets.literal(f", in {': '.join(who['segment'])}")
    if "respondent" in who:
        said += widgets.literal(f", for respondent {who['respondent']}")
    if selection is None:
        st.markdown(f"**{said}.** This is a first look: testing may still change the model and C.")
        return
    errors = selection.table["holdout_mae" if selection.holdout else "cv_mae"]
    median, *squares = errors[list(selection.baselines)]
    count = len((selection.holdout or selection.validation).cases)
    result = (
        f"At the best C, predictions of {counted(count, 'unseen rating')} are off by "
        f"**{errors.iloc[0]:.2f}** points on average, against {min(squares):.2f} for "
        f"least squares and {median:.2f} for always guessing the median."
    )
    st.markdown(f"**{said}.** {result}")
    for note in selection.notes:
        st.warning(widgets.literal(note))


def _at_this_C(shown: Shown) -> None:
    path, point, selection = shown.drawn.path, shown.point, shown.selection
    ratings, measure = path.ratings, _measure(path.design)
    left, middle, right = st.columns([8, 9, 8])
    with left:
        st.markdown(
            f"**{measure}s**", help="What each level adds to the score. Higher is liked more."
        )
        partworths = path.partworths(point)
        dots = charts.Dots(_whose(shown.who), partworths)
        if path.design.individual:
            dots = charts.population(path.individual_partworths(point).summary())
        figure = charts.partworth_plot(levels_of(ratings.study), [dots], measure, ".2f")
        widgets.chart(figure, "partworths_at_C")
        if not path.design.individual and not partworths.any():
            st.caption("At this C, the model finds no effect of any attribute.")
    with middle:
        is_right = point.predicted == ratings.ranks
        some = ""
        if len(is_right) > path_charts.MOST_DOTS:
            some = f", for {path_charts.MOST_DOTS:,} of them"
        meaning = f"A dot for each rating that the model has seen{some}. The thresholds cut the "
        meaning += "scores into bands, and each band predicts one rating."
        st.markdown("**Scores against the thresholds**", help=meaning)
        figure = path_charts.scores(
            point.scores, ratings.ranks, is_right, point.thresholds, ratings.labels
        )
        widgets.chart(figure, "scores")
    with right:
        title = f"**Predictions of {'left-out' if selection else 'seen'} ratings**"
        st.markdown(title, help="Counts of ratings. Right predictions lie on the diagonal.")
        seen = np.arange(len(is_right)), point.predicted
        counts = (
            selection.validation.confusion_at(point.C) if selection else confusion(ratings, *seen)
        )
        widgets.chart(path_charts.confusion(counts), "confusion")


def _along_the_path(shown: Shown) -> None:
    drawn, point, selection = shown.drawn, shown.point, shown.selection
    path, breakpoints = drawn.path, drawn.path.breakpoints
    model, marks = path.model, (point.C, selection.best_C if selection else None)
    if selection:
        st.caption("The red line is the slider's C, and the dotted one the best.")
    else:
        st.caption("The red line is the slider's C.")
    (first, second), (third, fourth) = st.columns(2, gap="large"), st.columns(2, gap="large")
    with first:
        is_picked, groups = pick_levels(path.ratings.study, drawn.partworths)
        table = drawn.partworths.loc[:, is_picked]
        figure = path_charts.lines(table, groups, _measure(path.design), breakpoints, *marks)
        widgets.chart(figure, "partworth_paths")
    with second:
        options: dict[str, Any] = {"format_func": _ERRORS.__getitem__, "key": "path-error"}
        error = st.selectbox(
            "Error on left-out ratings", _ERRORS, persist_state="session", **options
        )
        if selection:
            plain = {name: getattr(each, error) for name, (each, _) in selection.baselines.items()}
            curve, ends = (
                selection.validation.curve[error],
                (model.last_C, point.C, selection.best_C),
            )
            figure = path_charts.validation(curve, plain, _ERRORS[error], *ends)
            widgets.chart(figure, "validation_curve")
        else:
            st.info(_NOT_YET)
    with third:
        st.markdown("**Thresholds between the ratings**")
        table = drawn.thresholds
        figure = path_charts.lines(table, list(table.columns), "Score", breakpoints, *marks)
        widgets.chart(figure, "threshold_paths")
    with fourth:
        meaning = (
            "The margin is a distance of 1 from a threshold. Only ratings on it, inside it or "
        )
        meaning += "on the wrong side shape the model. Each counts once for each such threshold."
        st.markdown("**Ratings that shape the model**", help=meaning)
        table = drawn.sizes
        figure = path_charts.lines(table, list(table.columns), "Count", breakpoints[:0], *marks)
        widgets.chart(figure, "set_sizes")
    width = f", σ = {model.sigma:g}" if model.sigma else ""
    st.caption(
        f"{model}, {model.kernel} kernel{width}. The path bends at "
        f"{counted(len(breakpoints), 'breakpoint')} and is exact between them. At this C, "
        f"{point.on_margin:,.0f} are on the "
        f"margin and {point.in_error:,.0f} inside it or wrong; the duality gap is "
        f"{point.duality_gap:.0e}."
    )


def _against_baselines(shown: Shown) -> None:
    if shown.selection is None:
        st.info(_NOT_YET)
        return
    table = shown.selection.table
    cells = {
        "Model": [f"{table.index[0]} (in use)", *table.index[1:]],
        "Best C": table["best_C"].map("{:.3g}".format),
        "Average miss, validation": table["cv_mae"].map("{:.3f}".format),
        "Average miss, holdout": table["holdout_mae"].map("{:.3f}".format),
        "Exactly right, holdout": (1 - table["holdout_zero_one"]).map("{:.1%}".format),
    }
    widgets.table(pd.DataFrame(cells).replace(["nan", "nan%"], ""))
    st.caption(
        "The average miss is the mean absolute error, in the scale's own points. Validation chose "
        "the model and its C, which flatters it a little. The holdout had no part in that, so "
        "quote it."
    )
    widgets.download("Download this table", lambda: table, "ordinal_comparison.csv")


VIEWS = {
    "At this C": _at_this_C,
    "Along the path": _along_the_path,
    "Against baselines": _against_baselines,
}


def downloads(shown: Shown) -> None:
    path, point, selection = shown.drawn.path, shown.point, shown.selection

    def predictions() -> pd.DataFrame:
        return path.predictions(point, selection.held_out_ranks(point.C) if selection else None)

    with st.container(horizontal=True):
        label = f"Download the {_measure(path.design).lower()}s at this C"
        widgets.download(label, lambda: path.partworth_table(point), "rating_partworths.csv")
        widgets.download("Download the predictions at this C", predictions, "predictions.csv")
        widgets.download("Download the whole path", lambda: path.table, "path.csv")
