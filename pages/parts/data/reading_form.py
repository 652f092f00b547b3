"""The controls with which an analyst confirms or corrects how a file was read."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from conjoint_core import QuestionError
from conjoint_core.project.reading import Reading
from conjoint_core.reading.building import ratings
from conjoint_core.reading.files import Upload
from conjoint_core.reading.options import UnusedOptionError
from conjoint_core.reading.roles.role import ONE_COLUMN, Role
from conjoint_core.samples import Sample
from pages.frame import saving, server
from pages.session.loader import Loader
from pages.session.tab import Draft
from pages.ui import widgets
from pages.ui.binding import bound
from pages.ui.ending import end_page

_PER_ROW = 4
_EXAMPLES = 3
_MOST_NAMED = 10
_MOST_SHOWN = 32  # columns, past which the unused ones are folded away
CHOICE_ROLES = {
    Role.RESPONDENT: "Respondent id",
    Role.TASK: "Task number",
    Role.ALTERNATIVE: "Alternative number",
    Role.NAMED_ALTERNATIVE: "Alternative name",
    Role.ANSWER: "Answer",
    Role.NONE: "Marks the None row",
    Role.AVAILABLE: "Says what was available",
    Role.LEVELS: "Attribute: levels",
    Role.LINEAR: "Attribute: linear",
    Role.SEGMENT: "Segment",
    Role.WEIGHT: "Weight",
    Role.DUAL_RESPONSE: "Would buy (dual response)",
    Role.SPLIT: "Marks holdout tasks",
    Role.TIME: "Time taken",
    Role.IGNORE: "Not used",
}


RATING_ROLES = {
    Role.ANSWER: "Rating",
    **{role: CHOICE_ROLES[role] for role in ratings.RATING_ROLES[1:] if role in CHOICE_ROLES},
    Role.SPLIT: "Train or test",
}


def choose_files(
    loader: Loader, label: str, samples: Sequence[Sample], template: Callable[[], bytes]
) -> None:
    """Offer an upload and the samples, and read whichever is chosen."""
    # Both controls start afresh after each use, so that the next file replaces this one.
    turn = st.session_state.setdefault("uploads", 0)
    upload_side, sample_side = st.columns([3, 2], gap="large")
    files = upload_side.file_uploader(label, accept_multiple_files=True, key=f"files-{turn}")
    sample: Sample | None = sample_side.selectbox(
        "Or try a sample",
        samples,
        index=None,
        format_func=lambda sample: sample.title,
        placeholder="Choose a simulated study",
        key=f"sample-{turn}",
    )
    sample_side.download_button(
        "Download a template",
        template,
        "simulated_template.csv",
        "text/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    uploads = [Upload(file.name, file.getvalue()) for file in files]
    if sample:
        uploads = [Upload(sample.file_name, sample.path.read_bytes())]
    if uploads:
        with st.spinner("Reading…"):
            loader.add(tuple(uploads))
        server.free_memory()
        st.session_state["uploads"] += 1
        st.rerun()


def ask_about_new_files(loader: Loader) -> None:
    """If files wait for an answer, put the question and end the page."""
    if (draft := loader.draft) is None:
        return
    if draft.alone:
        _ask_whether_to_join(loader, draft, draft.alone)
    elif draft.reading.problem is None:
        _ask_whether_to_replace(loader, draft)


def _ask_whether_to_join(loader: Loader, draft: Draft, alone: Reading) -> None:
    loaded, together = loader.loaded, draft.reading
    assert loaded  # or there would be nothing to join them to
    effects = [
        f"It would add these columns about the respondents: {_listed(columns)}."
        for file, columns in together.origin.joined_columns.items()
        if file in alone.files
    ]
    if together.data and loaded.data:
        effects += [note for note in together.table_notes if note not in loaded.table_notes]
    if loaded.options.levels and not together.options.levels:
        effects.append("It would replace the level names that you typed.")
    parts = [f"{part}." for part in together.origin.parts if part.startswith(alone.files)]
    listed = "".join(f"\n- {widgets.literal(line)}" for line in [*parts, *effects])
    question = widgets.literal(f"Does {alone.name} belong to {loaded.name}?")
    st.warning(f"**{question}** By itself it is no study.\n{listed}", icon=":material/help:")
    with st.container(horizontal=True):
        st.button("Add it to this study", on_click=loader.join)
        st.button("It belongs to another study", on_click=loader.separate)
        st.button("Back to the loaded study", on_click=loader.discard)
    end_page()


def _ask_whether_to_replace(loader: Loader, draft: Draft) -> None:
    project = loader.tab.project
    old = project.name if draft.opened or loader.loaded is None else loader.loaded.name
    lost = "" if loader.tab.is_saved else ", and your work on it is not saved"
    text = f"Opening {draft.reading.name} closes {old}{lost}."
    st.warning(widgets.literal(text), icon=":material/help:")
    with st.container(horizontal=True):
        saving.button()
        st.button("Open the new file", type="primary", on_click=loader.accept)
        st.button("Keep working on this one", on_click=loader.discard)
    end_page()


def file_list(loader: Loader, reading: Reading) -> None:
    """The study's files, if there are several. Each can be removed."""
    if len(reading.files) == 1:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Files", width="content")
        for place, name in enumerate(reading.files):
            can_remove = reading.can_remove(name)
            st.button(
                widgets.literal(name),
                key=f"remove-{place}",
                on_click=loader.remove,
                args=(name,),
                icon=":material/close:" if can_remove else None,
                disabled=not can_remove,
                help="Remove this file" if can_remove else "It is part of the stored choices",
            )


def amend(loader: Loader, **changes: object) -> None:
    """For a button beside an input: a callback would be given the input as it was before."""
    loader.amend(**changes)
    st.rerun()


def order(loader: Loader, reading: Reading, suggested: Sequence[str]) -> None:
    """Confirm or change the order of a rating's labels."""
    if not (reading.roles and (column := reading.roles.one(Role.ANSWER))):
        return
    labels = dict.fromkeys([*suggested, *reading.roles.table.tidy(column).values])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = st.multiselect(
            "The scale, from lowest to highest",
            list(labels),
            suggested,
            key=f"order-{reading.attempt.hex}",
            wrap=True,
            help="To reorder, remove labels and add them back in the right order. A label that "
            "is left out counts as unanswered.",
        )
        if st.button("Use this order", type="primary"):
            amend(loader, order=picked)
        if st.button("Use it reversed"):
            amend(loader, order=picked[::-1])


def problem(loader: Loader, reading: Reading) -> None:
    """Say why the files were not read, and offer the ways on."""
    question = reading.problem if isinstance(reading.problem, QuestionError) else None
    if question:
        st.warning(widgets.literal(question.problem), icon=":material/help:")
    else:
        st.error(widgets.literal(reading.problem), icon=":material/error:")
    if reading.roles and reading.roles.remarks:
        st.caption(widgets.literal(" ".join(reading.roles.remarks)))
    with st.container(horizontal=True, vertical_alignment="center"):
        if question and question.option != "order":
            for value, meaning in question.answers.items():
                label, changes = widgets.literal(meaning), {question.option: value}
                st.button(label, key=f"answer-{value}", on_click=loader.amend, kwargs=changes)
        if isinstance(reading.problem, UnusedOptionError):
            st.button("Leave it out", on_click=loader.amend, kwargs={reading.problem.option: None})
        if loader.loaded:
            st.button("Back to the loaded study", on_click=loader.discard)
            loaded = widgets.literal(loader.loaded.name)
            st.caption(f"{loaded} stays loaded as it was last read.")


def other_roles(reading: Reading) -> list[str]:
    """What became of the columns that are neither the choices, an attribute nor a weight."""
    said = []
    for role in (Role.SEGMENT, Role.TIME, Role.IGNORE):
        if names := reading.roles and [n for n, given in reading.roles.of.items() if given == role]:
            said.append(f"{CHOICE_ROLES[role]}: {_listed(names)}.")
    return said


def _listed(names: Sequence[str]) -> str:
    listed, more = ", ".join(names[:_MOST_NAMED]), len(names) - _MOST_NAMED
    return f"{listed}, and {more:,} more" if more > 0 else listed


def roles(loader: Loader, reading: Reading, names: dict[Role, str]) -> None:
    """A selector for each column's role."""
    if reading.roles is None:
        return
    st.caption(
        "Check each guess. An attribute with **levels** gets a partworth for each; a **linear** "
        "one gets a single slope, which suits amounts with many different values."
    )
    columns = reading.roles.table.columns
    if len(columns) > _MOST_SHOWN:
        unused = [name for name in columns if reading.roles.of.get(name) in (None, Role.IGNORE)]
        more = st.multiselect(
            f"Columns that are not used ({len(unused):,}): pick any to give them a role",
            unused,
            key=f"unused-{reading.attempt.hex}",
        )
        columns = {n: column for n, column in columns.items() if n not in unused or n in more}
    for index, (name, column) in enumerate(columns.items()):
        if index % _PER_ROW == 0:
            row = st.columns(_PER_ROW)
        examples = ", ".join(column.values[:_EXAMPLES])
        if len(column.values) > _EXAMPLES:
            examples += ", …"
        with row[index % _PER_ROW]:
            bound(
                st.selectbox,
                widgets.literal(name),
                reading.roles.of.get(name),
                partial(_set_role, loader, name),
                key=f"role-{name}",
                options=list(names),
                format_func=names.get,
                placeholder="Choose a role",
                help=f"Holds {widgets.literal(examples)}",
            )


def _set_role(loader: Loader, name: str, role: Role | None) -> None:
    """A role that only one column can have moves here, and its old column is guessed again."""
    if (reading := loader.latest) is None:
        return
    rivals = next((same for same in ONE_COLUMN if role in same), ())
    given = {n: r for n, r in reading.options.roles.items() if n != name and r not in rivals}
    answers = role == Role.ANSWER or (reading.roles and reading.roles.of.get(name) == Role.ANSWER)
    order = None if answers else reading.options.order
    loader.amend(roles={**given, name: role} if role else given, order=order)
