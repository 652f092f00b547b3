"""Data: load a study, and check that it was read correctly."""

from functools import partial

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.project import Project
from conjoint_core.project.reading import ChoiceReading, RatingReading, Reading
from conjoint_core.reading import look_like_ratings
from conjoint_core.reading.candidates import UnclearError
from conjoint_core.reading.options import Options
from conjoint_core.samples import SAMPLES, template
from pages.computing import results, warm_up
from pages.parts.data import dependence_form, layout_form, order_form, pointing, reading_form
from pages.parts.sources import switch
from pages.session.loader import Loader
from pages.session.tab import tab
from pages.ui import navigation, widgets
from pages.ui.ending import end_page

CORRECTIONS, POINTING = "Correct how the files are read", "Point at the columns yourself"


def show_counts(study: Study) -> None:
    def span(low: int, high: int) -> str:
        return f"{low}" if low == high else f"{low} to {high}"

    picks, summary = study.picks, study.summary()
    sizes, counts = study.task_sizes[picks], study.pick_counts
    options = "Options a task (with None)" if summary["none"] else "Options a task"
    figures = {
        "Respondents": f"{study.n_respondents:,}",
        "Answered tasks": f"{summary['tasks']:,}",
        "Tasks a person": span(counts.min(), counts.max()),
        options: span(sizes.min(), sizes.max()),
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
    st.subheader("A task, as the respondent saw it", anchor=False)
    with st.container(horizontal=True):
        person = widgets.respondent(study)
        first, last = study.respondent_starts[person : person + 2]
        task = st.selectbox(
            "Task",
            [task for task in range(first, last) if study.picks[task]],
            format_func=study.task_ids.__getitem__,
            width=140,
            key=tab().key(f"task-{first}-{last}"),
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
        would = "would" if study.chosen[task + 1] == 0 else "would not"
        st.caption(f"They then said that they {would} buy it.")


def show_reading(reading: Reading, study: Study) -> None:
    origin = reading.origin
    parts = [f"{part}." for part in origin.parts if len(origin.parts) > 1]
    lines = [f"Read as {origin.title}.", *parts, *study.notes]
    lines += reading_form.other_roles(reading)
    st.info("\n".join(f"- {widgets.literal(line)}" for line in lines), title="How it was read")
    if len(study.left_out):
        listed = study.left_out.set_index("respondent")
        widgets.download("Download what was left out", lambda: listed, "left_out.csv")


def show_exclusions(project: Project) -> None:
    exclusions, sample = project.exclusions, project.sample
    if not sample.excluded:
        return
    counts = {reason: len(ids & sample.excluded) for reason, ids in exclusions.by_reason.items()}
    lines = [
        f"- {exclusions.title(reason)}: {count:,}" for reason, count in counts.items() if count
    ]
    if sum(counts.values()) > len(sample.excluded):
        lines.append("\nSome people have several reasons.")
    left = f"{len(sample.excluded):,} excluded, so results are of {sample.study.n_respondents:,}"
    st.warning("\n".join(lines), title=f"Respondents: {left}")
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download("Download who and why", project.exclusion_table, "excluded.csv")
        navigation.link("check", "Change this on the Check page")


def show_corrections(loader: Loader, reading: Reading) -> None:
    if any(not upload.is_project for upload in reading.uploads):
        layout_form.files(loader, reading)
    layout_form.layout(loader, reading)


def can_point(reading: Reading) -> bool:
    """A project's stored table and a .cho file say themselves what their columns are."""
    return bool(reading.tables) and not any(table.origin.roles for table in reading.tables)


def offer_ratings(loader: Loader, reading: Reading) -> None:
    if reading.tables and look_like_ratings(list(reading.tables), Options()):
        st.info("This file seems to hold ratings, which have a page of their own.")
        if st.button("Open it as ratings", type="primary"):
            Loader(tab(), RatingReading).add(reading.uploads)
            loader.discard()
            switch.turn_to_ratings()
            navigation.switch_to("regularization_path")


st.title("Data")
loader = Loader(tab(), ChoiceReading)
reading_form.choose_files(
    loader,
    "Upload a saved project, or your export's files as they are: CSV, Excel, SPSS, Stata or .cho",
    SAMPLES,
    template,
)
warm_up.compile_in_background()
reading_form.ask_about_new_files(loader)
reading, project = loader.latest, tab().project
if reading is None:
    if project.ratings:
        navigation.link(
            "regularization_path", widgets.literal(f"Go on with the ratings in {project.name}")
        )
    st.info(
        "Start with your survey's choices, or a sample. Exports from Sawtooth, Qualtrics, "
        "Conjointly, JMP and SPSS are read as they are, and so are long and wide tables. Drop any "
        "design, labels or respondent file together with the answers. Nothing leaves the computer "
        "that runs Conjoint Lab."
    )
    navigation.overview()
    widgets.preload()
    end_page()

st.header(widgets.literal(reading.name), anchor=False)
reading_form.file_list(loader, reading)
if reading.problem:
    offer_ratings(loader, reading)
    reading_form.problem(loader, reading)
    if isinstance(reading.problem, UnclearError) and can_point(reading):
        pointing.form(loader, reading)
        widgets.folded(CORRECTIONS, partial(show_corrections, loader, reading))
        end_page()
    show_corrections(loader, reading)
    reading_form.roles(loader, reading, reading_form.CHOICE_ROLES)
    if can_point(reading):
        widgets.folded(POINTING, partial(pointing.form, loader, reading))
    end_page()

study = project.sample.whole
if sample := next((sample for sample in SAMPLES if sample.file_name == reading.name), None):
    st.caption(f"Simulated data: {sample.description}")
if reading.stored:
    st.caption(f"Reopened, with only the columns that were in use. {results.summary(project)}")
show_counts(study)
was_pointed_at = bool(reading.options.layout or reading.options.answers)
if was_pointed_at:  # one task shows best whether that went right
    show_task(study)
show_exclusions(project)
results.show_design_problems(project)
status = st.empty()
if project.setups.current.search:
    status.progress(0.0, results.TUNING)
show_reading(reading, study)
st.subheader("Attributes", anchor=False)
show_attributes(study)
dependence_form.summary(study)
widgets.folded(
    "Change a column's role: attribute, segment, weight or not used",
    partial(reading_form.roles, loader, reading, reading_form.CHOICE_ROLES),
)
widgets.folded(
    "Rename or reorder levels, or enter real prices",
    partial(layout_form.levels, loader, reading, study),
)
widgets.folded(
    "Say which levels are better, as in “cheaper is better”", partial(order_form.menus, project)
)
widgets.folded(
    "Say which products an attribute applies to",
    partial(dependence_form.menus, loader, reading, study),
)
widgets.folded(CORRECTIONS, partial(show_corrections, loader, reading))
if can_point(reading):
    widgets.folded(POINTING, partial(pointing.form, loader, reading))
if not was_pointed_at:
    show_task(study)

# Last, so that the whole page can be used while tuning runs.
with status.container():
    is_tuned = results.finish_tuning(project).setups.current.tuned
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Tuned and ready.**" if is_tuned else "**Ready.**", width="content")
        navigation.link("check", "Check the data")
        navigation.link("partworths", "Skip to the partworths")
