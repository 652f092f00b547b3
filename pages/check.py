"""Check: counts, the design, and people whose answers may not be worth having."""

from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import InputError, Study, assess, flag_respondents, level_counts
from conjoint_core.checks.counts import position_bias
from conjoint_core.checks.respondents import FEWEST_TASKS, FLAGS, SPEEDING, RespondentFlags
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.models.base import Model
from conjoint_core.progress import Progress, part
from conjoint_core.project.sample import Exclusions
from pages.computing import results
from pages.computing.waiting import compute
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.binding import bound

UNBALANCED = 0.25  # off the mean of an attribute's levels
CUTS: dict[float | None, str] = {
    None: "Clear cases (recommended)",
    **{cut: f"Enough to catch {cut:.0%} of random responders" for cut in (0.5, 0.8, 0.95)},
}
MEANINGS = {
    "speeder": f"They took under {SPEEDING:.0%} of the median time.",
    "same-position": f"They picked one position in all their tasks, at least {FEWEST_TASKS}.",
    "always-none": "They would buy nothing. That may be their true answer, and matters for demand.",
    "random": "Their left-out answers are as hard to predict as guesses.",
}


def show_counts() -> None:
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


def show_design() -> None:
    counts = level_counts(study)
    if not results.problems(project):
        st.success("Every level was shown, and no levels are confounded.")
    uneven = counts[(counts["balance"] - 1).abs() > UNBALANCED].index.unique("attribute")
    st.markdown(
        widgets.literal(f"Levels were shown unevenly in: {', '.join(uneven)}. ")
        + "Rare levels have rougher partworths."
        if len(uneven)
        else "Within each attribute, the levels were shown about equally often."
    )
    dots = charts.Dots("Times shown", counts["shown"])
    levels = counts.index.to_frame(index=False)
    widgets.chart(charts.partworth_plot(levels, [dots], "Times shown", ",.0f"), "balance")


def change_exclusions(decision: str, change: Callable[[Exclusions], Exclusions]) -> None:
    try:
        tab().decide(decision, lambda now: now.with_exclusions(change(now.exclusions)))
    except InputError as error:
        st.toast(widgets.literal(error))


def exclude_flagged(reason: str, ids: Iterable[str], cut: float | None) -> None:
    decision = f"{'excluding' if ids else 'bringing back'} “{FLAGS[reason]}”"
    change_exclusions(decision, lambda now: now.with_reason(reason, ids, cut))


def exclude_only(ids: Iterable[str]) -> None:
    change_exclusions("the change to who is excluded", lambda now: now.with_only(ids))


def show_flags(flags: RespondentFlags, cut: float | None) -> None:
    columns = st.columns(len(FLAGS), border=True)
    for column, (name, title) in zip(columns, FLAGS.items(), strict=True):
        ids, untimed = set(flags.flagged([name], cut)), name == "speeder" and whole.times is None
        column.metric(title, "No timings" if untimed else f"{len(ids):,}")
        column.caption(
            "Give a column the role “Time taken” on the Data page." if untimed else MEANINGS[name]
        )
        out = project.exclusions.by_reason.get(name, frozenset())
        if ids and ids != out:
            label = "Exclude these instead" if out else "Exclude them"
            column.button(
                label, key=f"exclude-{name}", on_click=exclude_flagged, args=(name, ids, cut)
            )
        if out:
            label = "Bring them back" if ids == out else f"Bring back the {len(out):,} excluded"
            advice = "Anyone who is also excluded for another reason stays out."
            back = partial(exclude_flagged, name, (), None)
            column.button(label, key=f"include-{name}", on_click=back, help=advice)


def pick_cut() -> float | None:
    """It starts at the cut under which people were excluded."""
    view, in_force = tab().view, project.exclusions.random_cut
    key = tab().key("cut")
    cut: float | None = view.get(key, in_force)
    cuts = {name: value for value, name in CUTS.items()}
    bound(
        st.selectbox,
        "Flag as random",
        CUTS.get(cut, ""),
        lambda name: view.update({key: cuts[name]}),
        key="cut",
        options=list(cuts),
    )
    return cut


def show_effect(model: Model) -> None:
    holdout = project.holdout

    def outcome(people: Study, progress: Progress) -> tuple[pd.DataFrame, Rate]:
        importances = (
            model.fit(people, progress=part(progress, 0, 0.3)).by_level().importance_summary()
        )
        return importances, assess(
            people, model, holdout, progress=part(progress, 0.3, 1)
        ).honest.hit_rate()

    key = model, holdout
    before = compute(
        tab().cleaning, "before", key, "Fitting to everyone…", lambda p: outcome(whole, p)
    )
    after = compute(tab().jobs, "after", key, "Fitting without them…", lambda p: outcome(study, p))
    names = f"Everyone ({whole.n_respondents:,})", f"After exclusion ({study.n_respondents:,})"
    series = [
        charts.Dots(name, each[0]["mean"])
        for name, each in zip(names, (before, after), strict=True)
    ]
    widgets.chart(
        charts.dot_plot(before[0]["attribute"].tolist(), series, "Importance (%)"), "before_after"
    )
    st.caption(
        f"With the same settings, the hit rate goes from {before[1].value:.1%} to "
        f"{after[1].value:.1%}. Removing people who are hard to predict tends to raise it."
    )


def show_respondents() -> None:
    holdout, doing = project.holdout, "Scoring everyone beside simulated random responders…"
    flags = compute(
        tab().cleaning,
        "flags",
        holdout,
        doing,
        lambda p: flag_respondents(whole, holdout=holdout, progress=p),
    )
    st.caption(
        "Flags remove nobody until you say so. They ignore the holdout, to keep that test honest."
    )
    top, (left, right) = st.container(), st.columns(2, gap="large")
    with left:
        cut = pick_cut()
        if cut is None:
            st.markdown(flags.verdict)
        else:
            share = len(flags.flagged(["random"], cut)) / whole.n_respondents
            st.warning(
                f"This cut flags {share:.0%} of your respondents. Careful people with mild "
                "tastes score low too, so compare the results before and after excluding them."
            )
        if len(flags.fakes):
            widgets.chart(
                charts.consistency(flags.scores, flags.fakes, flags.threshold(cut)), "consistency"
            )
    with top:
        show_flags(flags, cut)
    with right:
        table = flags.table(cut).assign(excluded=whole.respondents.isin(excluded).astype(int))
        bound(
            st.multiselect,
            f"People excluded: {len(excluded):,}",
            table.index[table["excluded"] == 1].tolist(),
            exclude_only,
            key="excluded",
            options=whole.respondents.tolist(),
            placeholder="Nobody; type an id to exclude someone",
            wrap=False,
        )
        with st.container(horizontal=True):
            widgets.download("Everyone's flags", lambda: table, "respondent_flags.csv")
            if excluded:
                widgets.download(
                    "The excluded", lambda: table[table["excluded"] == 1], "excluded.csv"
                )
                st.button("Bring everyone back", on_click=exclude_only, args=((),))
        if excluded:
            show_effect(results.finish_tuning(project).model)


st.title("Check")
project = results.require_study(tuned=False)
study, whole, excluded = project.sample.study, project.sample.whole, project.sample.excluded
after = f", after excluding {len(excluded):,}" if excluded else ""
st.caption(f"{widgets.literal(project.name)} · {study.n_respondents:,} respondents{after}")
results.show_design_problems(project)
VIEWS = {"Counts": show_counts, "Design": show_design, "Respondents": show_respondents}
VIEWS[widgets.views(list(VIEWS), "check-view")]()
