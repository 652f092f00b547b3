"""Data: load a study, and check that it was read correctly."""

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.samples import SAMPLES, template
from pages.shared import reading_form, results, server, widgets
from pages.shared.state import session

state = session()


def show_counts(study: Study) -> None:
    def span(low: int, high: int) -> str:
        return f"{low}" if low == high else f"{low} to {high}"

    sizes, none = study.task_sizes, study.summary()["none"]
    figures = {
        "Respondents": f"{study.n_respondents:,}",
        "Answered tasks": f"{study.n_tasks:,}",
        "Tasks a person": span(study.task_counts.min(), study.task_counts.max()),
        "Options a task" + " (with None)" * study.has_none: span(sizes.min(), sizes.max()),
        "Chose None": f"{none / study.n_tasks:.1%}" if study.has_none else "Not offered",
    }
    for column, (label, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(label, value, border=True)


def show_attributes(study: Study) -> None:
    levels = {
        attribute.name: f"Linear, from {attribute.levels[0]} to {attribute.levels[-1]}"
        if attribute.linear
        else " · ".join(attribute.levels)
        for attribute in study.attributes
    }
    widgets.table(pd.DataFrame({"Attribute": list(levels), "Levels": list(levels.values())}))


def show_task(study: Study) -> None:
    with st.container(horizontal=True):
        person = widgets.respondent(study, state.key("respondent"))
        first, last = study.respondent_starts[person : person + 2]
        task = st.selectbox(
            "Task",
            range(first, last),
            format_func=study.task_ids.__getitem__,
            width=140,
            key=state.key(f"task-{first}-{last}"),
            persist_state="session",
        )
    table = study.task_table(task)
    chosen = table.columns[study.chosen[task]]
    table = table.rename(columns={chosen: f"✓ {chosen} (chosen)"})
    widgets.table(table.rename_axis("Attribute").reset_index())


st.title("Data")
reading_form.choose_files(
    state,
    "Upload your survey: CSV or Excel, with a row for each alternative shown",
    SAMPLES,
    template,
)
server.compile_in_background()

reading, workspace = state.reading, state.workspace
if reading is None:
    st.info(
        "Start with your survey's choices, or a sample. The file needs columns for the "
        "respondent, the task, the answer and each attribute; their names and order are up to "
        "you. It stays on this computer."
    )
    st.stop()

st.header(widgets.literal(reading.name), anchor=False)
if reading.problem or workspace is None:
    reading_form.problem(state, reading)
    reading_form.roles(state, reading, reading_form.CHOICE_ROLES)
    st.stop()

study = workspace.study
if sample := next((sample for sample in SAMPLES if sample.file_name == reading.name), None):
    st.caption(f"Simulated data: {sample.description}")
show_counts(study)
status = st.container()
if study.notes:
    st.info(
        "\n".join(f"- {widgets.literal(note)}" for note in study.notes), title="How it was read"
    )
st.subheader("Column roles", anchor=False)
reading_form.roles(state, reading, reading_form.CHOICE_ROLES)
st.subheader("Attributes", anchor=False)
show_attributes(study)
st.subheader("A task, as the respondent saw it", anchor=False)
show_task(study)

# Last, so that the whole page can be used while tuning runs.
with status:
    results.finish_tuning(workspace)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Tuned and ready.**" if workspace.is_tuned else "**Ready.**", width="content")
        widgets.link("partworths", "See the partworths")
        widgets.link("fit", "Adjust the fit", "tune")
