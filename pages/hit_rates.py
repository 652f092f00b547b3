"""Hit rates: how often the model predicts a choice, and how far each figure can be trusted."""

from functools import partial

import streamlit as st

from conjoint_core import Study
from conjoint_core.evaluation.analysis import Assessment
from conjoint_core.evaluation.metrics import chance
from conjoint_core.evaluation.splits import holdout_tasks
from conjoint_core.project import Project
from conjoint_core.result_tables.hit_rates import (
    CHANCE,
    FIXED,
    HOLDOUT,
    IN_SAMPLE,
    VALIDATION,
    Accuracy,
    hit_rates,
    hit_rates_by_respondent,
)
from conjoint_core.wording import counted
from pages.computing import results
from pages.parts.hit_rates import comparison
from pages.parts.segments import segment_views
from pages.ui import charts, widgets

MOST_DRAWN = 30  # groups
MEANINGS = {
    HOLDOUT: "**The one to quote.** Each person's last tasks, kept out of tuning and fitting.",
    VALIDATION: "The remaining tasks, each left out in turn. Tuning flatters it a little.",
    IN_SAMPLE: "Tasks that the model has seen. It shows memory, not accuracy.",
}


def show_headlines(tests: dict[str, Accuracy]) -> None:
    for column, (name, meaning) in zip(st.columns(3, border=True), MEANINGS.items(), strict=True):
        if name in tests:
            rate = tests[name].rate
            column.metric(name, f"{rate.value:.1%}")
            tasks = counted(rate.tasks, "task")
            column.caption(f"95% interval: {rate.interval}, on {tasks}.  \n{meaning}")
        else:
            column.metric(name, None)
            column.caption("No task is held out. Set **Holdout tasks** on the Fit page.")


def show_tasks(project: Project, assessment: Assessment) -> None:
    held, numbers = holdout_tasks(project.study, project.holdout), project.study.task_numbers
    tables = {VALIDATION: assessment.validation.by_task(numbers[~held])}
    if assessment.holdout:
        tables[HOLDOUT] = assessment.holdout.by_task(numbers[held])
    st.caption("A low start suggests that people were learning; a falling end, that they tired.")
    widgets.chart(charts.by_task(tables, chance(project.study).hit_rate().value), "by_task")


def show_respondents(assessment: Assessment) -> None:
    table = hit_rates_by_respondent(assessment)
    st.caption("Each person has only a few tasks, so single hit rates are rough.")
    picture, numbers = st.columns([3, 2], gap="large")
    with picture:
        widgets.chart(charts.by_respondent(table[VALIDATION]), "by_respondent")
    with numbers:
        percent = st.column_config.NumberColumn(format="%.0f%%")
        st.dataframe(100 * table, height=300, column_config=dict.fromkeys(table.columns, percent))
        widgets.download("Download this table", lambda: table, "hit_rates_by_respondent.csv")


def show_segments(study: Study, assessment: Assessment) -> None:
    if members := segment_views.pick_groups(study):
        rates = segment_views.show_hit_rates(study, members, assessment)
        if drawn := dict(list(rates.items())[:MOST_DRAWN]):
            dots = charts.rates("Hit rate, with its 95% interval", list(drawn.values()))
            figure = charts.dot_plot(list(drawn), [dots], "Hit rate", number=".1%", row_lines=2)
            widgets.chart(figure, "by_segment")
        if len(members) > MOST_DRAWN:
            st.caption(f"The chart has the first {MOST_DRAWN} groups; the table has all.")


st.title("Hit rates")
project = results.require_study()
facts = [results.summary(project)]
if project.study.weights is not None:
    facts.append("hit rates are not weighted")
st.caption(" · ".join(facts))
assessment = results.assessment(project)
tests = hit_rates(assessment)
show_headlines(tests)
if fixed := tests.get(FIXED):
    st.markdown(
        f"On the **fixed tasks**, which no fit ever sees, the hit rate is {fixed.rate}, and "
        f"predicted shares are off by {100 * fixed.share_error:.1f} points on average."
    )
if project.study.dual_responses is not None:
    st.caption(
        "Hit rates count the picks. The “would buy” answers shape the utilities, and None's."
    )
VIEWS = {
    "Comparison": partial(comparison.show, project, tests[CHANCE]),
    "By task": partial(show_tasks, project, assessment),
    "By respondent": partial(show_respondents, assessment),
    "By segment": partial(show_segments, project.study, assessment),
}
VIEWS[widgets.views(list(VIEWS), "hit-rate-view")]()
