"""The Respondents view: flags, excluding people, and what that does to the results."""

from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import InputError, Study, assess, flag_respondents
from conjoint_core.checks.respondents import FEWEST_TASKS, FLAGS, SPEEDING, RespondentFlags
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.progress import Progress, part
from conjoint_core.project import Project
from conjoint_core.project.sample import Exclusions
from pages.computing import results
from pages.computing.waiting import compute
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.binding import bound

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


def show_flags(project: Project, flags: RespondentFlags, cut: float | None) -> None:
    columns = st.columns(len(FLAGS), border=True)
    for column, (name, title) in zip(columns, FLAGS.items(), strict=True):
        ids = set(flags.flagged([name], cut))
        untimed = name == "speeder" and project.sample.whole.times is None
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


def pick_cut(project: Project) -> float | None:
    """A menu of `CUTS`, which starts at the one under which people were excluded."""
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


def show_effect(project: Project) -> None:
    """Importances and the hit rate, with and without the excluded people."""
    model, holdout = project.model, project.holdout
    whole, kept = project.sample.whole, project.sample.study

    def outcome(study: Study, progress: Progress) -> tuple[pd.DataFrame, Rate]:
        fit = model.fit(study, progress=part(progress, 0, 0.3))
        importances = fit.by_level().importance_summary()
        assessment = assess(study, model, holdout, progress=part(progress, 0.3, 1))
        return importances, assessment.honest.hit_rate()

    key = model, holdout
    before, rate_before = compute(
        tab().cleaning, "before", key, "Fitting to everyone…", partial(outcome, whole)
    )
    after, rate_after = compute(
        tab().jobs, "after", key, "Fitting without them…", partial(outcome, kept)
    )
    series = [
        charts.Dots(f"Everyone ({whole.n_respondents:,})", before["mean"]),
        charts.Dots(f"After exclusion ({kept.n_respondents:,})", after["mean"]),
    ]
    figure = charts.dot_plot(before["attribute"].tolist(), series, "Importance (%)")
    widgets.chart(figure, "before_after")
    st.caption(
        f"With the same settings, the hit rate goes from {rate_before.value:.1%} to "
        f"{rate_after.value:.1%}. Removing people who are hard to predict tends to raise it."
    )


def show(project: Project) -> None:
    whole, excluded = project.sample.whole, project.sample.excluded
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
        cut = pick_cut(project)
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
        show_flags(project, flags, cut)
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
            show_effect(results.finish_tuning(project))
