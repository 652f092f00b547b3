"""Hit rates: how often the model predicts a choice, and how far each figure can be trusted."""

import pandas as pd
import streamlit as st

from conjoint_core.evaluation.analysis import Assessment
from conjoint_core.evaluation.metrics import Predictions, chance
from conjoint_core.evaluation.splits import holdout_tasks
from pages.computing import results
from pages.parts.hit_rates import comparison
from pages.parts.segments import segment_views
from pages.ui import charts, widgets

MOST_DRAWN = 30  # groups
MEANINGS = {
    "Holdout": "**The one to quote.** Each person's last tasks, kept out of tuning and fitting.",
    "Validation": "The remaining tasks, each left out in turn. Tuning flatters it a little.",
    "In sample": "Tasks that the model has seen. It shows memory, not accuracy.",
}


def kinds(assessment: Assessment) -> dict[str, Predictions]:
    found = zip(
        MEANINGS, (assessment.holdout, assessment.validation, assessment.in_sample), strict=True
    )
    return {name: predictions for name, predictions in found if predictions}


def show_headlines(ours: dict[str, Predictions]) -> None:
    for column, (name, meaning) in zip(st.columns(3, border=True), MEANINGS.items(), strict=True):
        if name in ours:
            rate = ours[name].hit_rate()
            column.metric(name, f"{rate.value:.1%}")
            column.caption(f"95% interval: {rate.interval}, on {rate.tasks:,} tasks.  \n{meaning}")
        else:
            column.metric(name, None)
            column.caption("No task is held out. Set **Holdout tasks** on the Fit page.")


def show_comparison(_ours: dict[str, Predictions]) -> None:
    comparison.show(project)


def show_tasks(ours: dict[str, Predictions]) -> None:
    held, numbers = holdout_tasks(project.study, project.holdout), project.study.task_numbers
    tables = {"Validation": ours["Validation"].by_task(numbers[~held])}
    if "Holdout" in ours:
        tables["Holdout"] = ours["Holdout"].by_task(numbers[held])
    st.caption("A low start suggests that people were learning; a falling end, that they tired.")
    widgets.chart(charts.by_task(tables, chance(project.study).hit_rate().value), "by_task")


def show_respondents(ours: dict[str, Predictions]) -> None:
    table = pd.DataFrame({name: predictions.by_respondent() for name, predictions in ours.items()})
    st.caption("Each person has only a few tasks, so single hit rates are rough.")
    picture, numbers = st.columns([3, 2], gap="large")
    with picture:
        widgets.chart(charts.by_respondent(table["Validation"]), "by_respondent")
    with numbers:
        percent = st.column_config.NumberColumn(format="%.0f%%")
        st.dataframe(100 * table, height=300, column_config=dict.fromkeys(ours, percent))
        widgets.download("Download this table", lambda: table, "hit_rates_by_respondent.csv")


def show_segments(_ours: dict[str, Predictions]) -> None:
    if members := segment_views.pick_groups(project.study):
        assessment = results.assessment(project)
        segment_views.show_hit_rates(project.study, members, assessment)
        if rates := dict(list(assessment.honest.by_group(members).items())[:MOST_DRAWN]):
            dots = charts.rates("Hit rate, with its 95% interval", list(rates.values()))
            figure = charts.dot_plot(list(rates), [dots], "Hit rate", number=".1%", row_lines=2)
            widgets.chart(figure, "by_segment")
        if len(members) > MOST_DRAWN:
            st.caption(f"The chart has the first {MOST_DRAWN} groups; the table has all.")


st.title("Hit rates")
project = results.require_study()
unweighted = " · hit rates are not weighted" * (project.study.weights is not None)
st.caption(results.summary(project) + unweighted)
predictions = kinds(results.assessment(project))
show_headlines(predictions)
if fixed := results.assessment(project).fixed:
    st.markdown(
        f"On the **fixed tasks**, which no fit ever sees, the hit rate is {fixed.hit_rate()}, and "
        f"predicted shares are off by {100 * fixed.share_error():.1f} points on average."
    )
if project.study.dual_responses is not None:
    st.caption(
        "Hit rates count the picks. The “would buy” answers shape the utilities, and None's."
    )
VIEWS = {
    "Comparison": show_comparison,
    "By task": show_tasks,
    "By respondent": show_respondents,
    "By segment": show_segments,
}
VIEWS[widgets.views(list(VIEWS), "hit-rate-view")](predictions)
