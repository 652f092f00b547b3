"""Data: load a study, and check that it was read correctly."""

from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.reading.rated import has_scale
from conjoint_core.reading.table import Origin
from conjoint_core.samples import SAMPLES, template
from pages.shared import (
    layout_form,
    navigation,
    reading_form,
    results,
    saving,
    warm_up,
    widgets,
)
from pages.shared.state import ratings_session, session
from pages.shared.workspace import Reading

state = session()


def show_counts(study: Study) -> None:
    def span(low: int, high: int) -> str:
        return f"{low}" if low == high else f"{low} to {high}"

    picks, summary = study.picks, study.summary()
    sizes, counts = study.task_sizes[picks], study.pick_counts
    figures = {
        "Respondents": f"{study.n_respondents:,}",
        "Answered tasks": f"{summary['tasks']:,}",
        "Tasks a person": span(counts.min(), counts.max()),
        "Options a task" + " (with None)" * bool(summary["none"]): span(sizes.min(), sizes.max()),
    }
    if "would_not_buy" in summary:
        figures["Would not buy their pick"] = f"{summary['would_not_buy'] / (~picks).sum():.1%}"
    else:
        none = f"{summary['none'] / summary['tasks']:.1%}"
        figures["Chose None"] = none if study.has_none else "Not offered"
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
            [task for task in range(first, last) if study.picks[task]],
            format_func=study.task_ids.__getitem__,
            width=140,
            key=state.key(f"task-{first}-{last}"),
            persist_state="session",
        )
    if task is None:
        st.info("This person answered only fixed tasks.")
        return
    table = study.task_table(task)
    chosen = table.columns[study.chosen[task]]
    table = table.rename(columns={chosen: f"✓ {chosen} (chosen)"})
    widgets.table(table.rename_axis("Attribute").reset_index())
    if task + 1 < last and not study.picks[task + 1]:
        st.caption(f"They then said that they would {'not ' * int(study.chosen[task + 1])}buy it.")


def show_reading(reading: Reading, study: Study) -> None:
    origin = reading.roles.table.origin if reading.roles else Origin()
    parts = [f"{part}." for part in origin.parts if len(origin.parts) > 1]
    lines = [f"Read as {origin.title}.", *parts, *study.notes]
    lines += reading_form.other_roles(reading)
    st.info("\n".join(f"- {widgets.literal(line)}" for line in lines), title="How it was read")
    if len(study.left_out):
        listed = study.left_out.set_index("respondent")
        widgets.download("Download what was left out", lambda: listed, "left_out.csv")


def show_corrections(reading: Reading) -> None:
    if not any(upload.is_project for upload in reading.uploads):
        layout_form.files(state, reading)
    layout_form.layout(state, reading)


def offer_ratings(reading: Reading) -> None:
    if reading.tables and has_scale(reading.tables[0]):
        st.info("This file seems to hold ratings, which have a page of their own.")
        if st.button("Open it as ratings", type="primary"):
            ratings_session().add(reading.uploads)
            state.discard_reading()
            navigation.switch_to("ordinal_path")


st.title("Data")
reading_form.choose_files(
    state,
    "Upload a saved project, or your export as it is: CSV, Excel, SPSS or .cho, one or several",
    SAMPLES,
    template,
)
warm_up.compile_in_background()
saving.confirm_replacing(state)
reading, workspace = state.reading, state.workspace
if reading is None:
    st.info(
        "Start with your survey's choices, or a sample. Exports from Sawtooth, Qualtrics, "
        "Conjointly, JMP and SPSS are read as they are, and so are long and wide tables. Drop any "
        "design, labels or respondent file together with the answers. Nothing leaves the computer "
        "that runs Conjoint Lab."
    )
    navigation.overview()
    widgets.preload()
    st.stop()

st.header(widgets.literal(reading.name), anchor=False)
if reading.problem or workspace is None:
    offer_ratings(reading)
    reading_form.problem(state, reading)
    show_corrections(reading)
    reading_form.roles(state, reading, reading_form.CHOICE_ROLES)
    st.stop()

study = workspace.whole
if sample := next((sample for sample in SAMPLES if sample.file_name == reading.name), None):
    st.caption(f"Simulated data: {sample.description}")
if reading.project:
    st.caption(
        f"Opened from {widgets.literal(reading.uploads[0].name)}, which holds only the columns "
        f"that were in use. {results.summary(workspace)}"
    )
show_counts(study)
results.show_design_problems(workspace)
status = st.empty()
if workspace.search:
    status.progress(0.0, results.TUNING)
show_reading(reading, study)
st.subheader("Attributes", anchor=False)
show_attributes(study)
widgets.folded(
    "Change a column's role: attribute, segment, weight or not used",
    partial(reading_form.roles, state, reading, reading_form.CHOICE_ROLES),
)
widgets.folded(
    "Rename or reorder levels, or enter real prices",
    partial(layout_form.levels, state, reading, study),
)
widgets.folded("Correct how the files are read", partial(show_corrections, reading))
st.subheader("A task, as the respondent saw it", anchor=False)
show_task(study)

# Last, so that the whole page can be used while tuning runs.
with status.container():
    results.finish_tuning(workspace)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Tuned and ready.**" if workspace.is_tuned else "**Ready.**", width="content")
        navigation.link("check", "Check the data")
        navigation.link("partworths", "Skip to the partworths")
