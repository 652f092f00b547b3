"""Ordinal path: move C along the exact path of ordinal regression on ratings or choices."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from conjoint_core.errors import Progress
from conjoint_core.ordinal.analysis import in_scope
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.forecasts import confusion
from conjoint_core.ordinal.model import SVOR
from conjoint_core.ordinal.path import OrdinalPath
from conjoint_core.ordinal.selection import Selection, candidates, select
from conjoint_core.partworths import levels_of
from pages.shared import charts, ordinal_form, path_charts, server, widgets
from pages.shared.state import ratings_session
from pages.shared.waiting import compute

STOPS = (2.0 ** np.linspace(-7, 7, 141)).tolist()
MOST_LINES = 14  # drawn unasked
ERRORS = {"mae": "Mean absolute error", "zero_one": "Share not exactly right"}


@dataclass(frozen=True, eq=False)
class Drawn:
    """A path, with what its charts need whatever the slider says."""

    path: OrdinalPath
    lines: pd.DataFrame
    sizes: pd.DataFrame


def traced(design: Design) -> Drawn:
    def work(progress: Progress) -> Drawn:
        path = OrdinalPath(design, progress)
        return Drawn(path, path_charts.sampled(path.table.iloc[:, 1:]), path.sizes())

    return compute(jobs, "path", (*inputs[:2], design.model), "Tracing the path…", work)


def slider() -> float:
    best = selection.best_C if selection else 1.0
    # A C that the analyst chose while validation ran is kept; otherwise the best one takes over.
    chosen = st.session_state.setdefault("path-C", {})
    if chosen.get("for") != (wanted := hash(inputs)):
        chosen.clear()
        chosen["for"] = wanted
    C = chosen.get("C", best)
    left, *figures = st.columns([5, 1.3, 1.3, 1.4], gap="medium", vertical_alignment="center")
    with left:
        widgets.bound(
            st.select_slider,
            "**C: trust in each rating**",
            C,
            lambda value: chosen.update(C=value),
            key=f"path-slider-{wanted}-{best}",
            options=sorted({C, best, *STOPS}),
            format_func=lambda value: (
                f"{value:.4g}" + " (best)" * bool(selection and value == best)
            ),
        )
    errors = selection.validation.errors_at(C) if selection else None
    figures[0].metric(
        "Validation error",
        errors and f"{errors.mae:.3f}",
        help="How far the predicted rating is from the actual one, on average, for ratings that "
        "were left out of the fit (MAE). Lower is better.",
    )
    figures[1].metric("Exactly right", errors and f"{1 - errors.zero_one:.1%}")
    figures[2].button("Use the best C", on_click=chosen.clear, disabled=not selection or best == C)
    return float(C)


def show_point() -> None:
    levels, measure = (
        levels_of(ratings.study),
        "Partworth" if model.kernel == "linear" else "Average effect",
    )
    left, middle, right = st.columns([8, 9, 8])
    with left:
        st.markdown(f"**{measure}s**")
        dots = charts.Dots("Everyone", path.partworths(point))
        if path.design.individual:
            dots = charts.population(path.individual_partworths(point).summary())
        widgets.chart(charts.partworth_plot(levels, [dots], measure, ".2f"), "partworths_at_C")
    with middle:
        st.markdown("**Scores against the thresholds**")
        fits = point.predicted == ratings.ranks
        figure = path_charts.scores(
            point.scores, ratings.ranks, fits, point.thresholds, ratings.labels
        )
        widgets.chart(figure, "scores")
        some = f"{path_charts.MOST_DOTS:,} of the" if len(fits) > path_charts.MOST_DOTS else "The"
        st.caption(f"{some} ratings that the model has seen. Each band predicts one rating.")
    with right:
        st.markdown(f"**Predictions of {'left-out' if selection else 'seen'} ratings**")
        seen = np.arange(len(fits)), point.predicted
        counts = selection.validation.confusion_at(C) if selection else confusion(ratings, *seen)
        widgets.chart(path_charts.confusion(counts), "confusion")
        st.caption("Right predictions lie on the diagonal.")


def show_path() -> None:
    best, breakpoints = selection.best_C if selection else None, path.breakpoints
    count, attributes = (
        len(path.threshold_names),
        levels_of(ratings.study)["attribute"].replace("", "None"),
    )
    st.caption(f"The red line is the slider's C{', and the dotted one the best' * bool(best)}.")
    (first, second), (third, fourth) = st.columns(2, gap="large"), st.columns(2, gap="large")
    with first:
        names = attributes.unique().tolist()
        usual = (
            attributes[: MOST_LINES + 1]
            .unique()
            .tolist()[: -1 if len(attributes) > MOST_LINES else None]
        )
        picked = st.multiselect(
            "Attributes",
            names,
            usual or names[:1],
            key=f"lines-{hash(tuple(names))}",
            persist_state="session",
        )
        own = attributes.isin(picked).to_numpy()
        table, groups = drawn.lines.iloc[:, count:].loc[:, own], attributes[own].tolist()
        widgets.chart(
            path_charts.lines(table, groups, "Partworth", breakpoints, C, best), "partworth_paths"
        )
    with second:
        error = st.selectbox(
            "Validation error",
            ERRORS,
            format_func=ERRORS.__getitem__,
            key="path-error",
            persist_state="session",
        )
        if selection:
            plain = {
                name: getattr(errors, error) for name, (errors, _) in selection.baselines.items()
            }
            curve = selection.validation.curve[error]
            figure = path_charts.validation(
                curve, plain, ERRORS[error], model.last_C, C, selection.best_C
            )
            widgets.chart(figure, "validation_curve")
        else:
            st.info("The validation curve appears here when validation has ended.")
    with third:
        table = drawn.lines.iloc[:, :count].set_axis(path.threshold_names, axis=1).iloc[:, ::-1]
        figure = path_charts.lines(table, list(table.columns), "Threshold", breakpoints, C, best)
        widgets.chart(figure, "threshold_paths")
    with fourth:
        table = drawn.sizes.set_axis(["On the margin", "Inside it, or wrong"], axis=1)
        figure = path_charts.lines(
            table, list(table.columns), "Ratings × thresholds", breakpoints[:0], C, best
        )
        widgets.chart(figure, "set_sizes")
        st.caption(f"At this C: {point.on_margin:,.0f} and {point.in_error:,.0f}.")


def show_baselines() -> None:
    if selection is None:
        st.info("The comparison appears here when validation has ended.")
        return
    table = selection.table
    cells = {
        "Model": [f"{table.index[0]} (in use)", *table.index[1:]],
        "Best C": table["best_C"].map("{:.3g}".format),
        "Validation error": table["cv_mae"].map("{:.3f}".format),
        "Holdout error": table["holdout_mae"].map("{:.3f}".format),
        "Holdout, exactly right": (1 - table["holdout_zero_one"]).map("{:.1%}".format),
    }
    widgets.table(pd.DataFrame(cells).replace(["nan", "nan%"], ""))
    st.caption(
        "Errors are mean absolute errors, in the scale's own steps. Validation chose the model and "
        "its C, which flatters it a little; the holdout had no part in that, so quote it."
    )
    widgets.download("Download this table", lambda: table, "ordinal_comparison.csv")


def verdict(selection: Selection) -> str:
    table, kind = selection.table, "holdout" if selection.holdout else "cv"
    errors = table[f"{kind}_mae"]
    median, *squares = errors[list(selection.baselines)]
    held = selection.holdout and len(selection.holdout.cases) * ratings.weight
    cases = f"{held:,.0f} holdout" if held else "validation"
    return (
        f" At the best C, its error on {cases} cases is **{errors.iloc[0]:.3f}**, against "
        f"{median:.3f} for the median and {min(squares):.3f} for least squares."
    )


def show_downloads() -> None:
    found, at, known = path, point, selection  # a download runs later, outside this script
    with st.container(horizontal=True):
        widgets.download("Download the path", lambda: found.table, "path.csv")
        widgets.download(
            "Download the predictions at this C",
            lambda: found.predictions(at, known.held_out_ranks(at.C) if known else None),
            "predictions.csv",
        )
        if found.design.individual:
            table = lambda: found.individual_partworths(at).frame().dropna()  # noqa: E731
            widgets.download("Download individual partworths", table, "rating_partworths.csv")
    st.caption(f"No fit at this C is better by more than a share of {at.duality_gap:.0e}.")


st.title("Ordinal path")
jobs = ratings_session().jobs
source, key = ordinal_form.data(ratings_session())
who, asked = ordinal_form.settings(source, key)
inputs = source, tuple(who.items()), asked
status, body = st.container(), widgets.fresh_container(jobs.turn(inputs))
with status:
    if SVOR not in server.PREPARED:
        doing = "Preparing the path's solver, which is slow only the first time…"
        compute(jobs, "prepare", SVOR, doing, lambda _: server.prepare_paths())
    designs, _ = compute(
        jobs,
        "designs",
        inputs,
        "Checking the size…",
        lambda _: candidates(in_scope(source, **who), asked),
    )
    selection: Selection | None = jobs.finished("selection", inputs)
    drawn = traced(selection.validation.design if selection else designs[0])
path, model, ratings = drawn.path, drawn.path.model, drawn.path.ratings
with body:
    width = f", σ = {model.sigma:g}" if model.sigma else ""
    said = f"**{model}**{width}: {len(path.breakpoints):,} breakpoints."
    st.markdown(
        said
        + (
            verdict(selection)
            if selection
            else " Validation may still change the model." * (len(designs) > 1)
        )
    )
    for note in selection.notes if selection else ():
        st.warning(widgets.literal(note))
    C = slider()
    point = path.at(C)
    VIEWS = {
        "At this C": show_point,
        "Along the path": show_path,
        "Against baselines": show_baselines,
    }
    VIEWS[widgets.views(list(VIEWS), "path-view")]()
    show_downloads()
if selection is None:  # last, so that the whole page can be used meanwhile
    with status:
        doing = "Validating: predicting left-out ratings along the whole path…"
        compute(
            jobs,
            "selection",
            inputs,
            doing,
            lambda p: select(in_scope(source, **who), asked, progress=p),
        )
    st.rerun()
