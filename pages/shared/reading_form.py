"""The controls with which an analyst confirms or corrects how a file was read."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from conjoint_core import QuestionError
from conjoint_core.reading import rated
from conjoint_core.reading.files import Upload
from conjoint_core.reading.roles import ONE_COLUMN, Role
from conjoint_core.samples import Sample
from pages.shared import server, widgets
from pages.shared.state import Reader
from pages.shared.workspace import Reading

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
    Role.LEVELS: "Attribute: levels",
    Role.LINEAR: "Attribute: linear",
    Role.SEGMENT: "Segment",
    Role.WEIGHT: "Weight",
    Role.FOLLOW_UP: "Would buy (dual response)",
    Role.SPLIT: "Marks holdout tasks",
    Role.TIME: "Time taken",
    Role.IGNORE: "Not used",
}


RATING_ROLES = {
    Role.ANSWER: "Rating",
    **{role: CHOICE_ROLES[role] for role in rated.RATING_ROLES[1:] if role in CHOICE_ROLES},
    Role.SPLIT: "Train or test",
}


def choose_files(
    session: Reader, label: str, samples: Sequence[Sample], template: Callable[[], bytes]
) -> None:
    """Offer an upload and the samples, and read whichever is chosen."""
    # Both controls start afresh after each use, so that the next file replaces this one.
    turn = st.session_state.setdefault("uploads", 0)
    own, ours = st.columns([3, 2], gap="large")
    files = own.file_uploader(label, accept_multiple_files=True, key=f"files-{turn}")
    sample: Sample | None = ours.selectbox(
        "Or try a sample",
        samples,
        index=None,
        format_func=lambda sample: sample.title,
        placeholder="Choose a simulated study",
        key=f"sample-{turn}",
    )
    ours.download_button(
        "Download a template",
        template,
        "simulated_template.csv",
        "text/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    uploads = [Upload(file.name, file.getvalue()) for file in files]
    if uploads := [Upload(sample.file_name, sample.path.read_bytes())] if sample else uploads:
        with st.spinner("Reading…"):
            session.add(tuple(uploads))
        server.free_memory()
        st.session_state["uploads"] += 1
        st.rerun()


def amend(session: Reader, **changes: object) -> None:
    """For a button beside an input: a callback would be given the input as it was before."""
    session.amend(**changes)
    st.rerun()


def order(session: Reader, reading: Reading, suggested: Sequence[str]) -> None:
    """Confirm or change the order of a rating's labels."""
    if not (reading.roles and (column := reading.roles.one(Role.ANSWER))):
        return
    labels = dict.fromkeys([*suggested, *reading.roles.table.tidy(column).values])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = st.multiselect(
            "The scale, from lowest to highest",
            list(labels),
            suggested,
            key=f"order-{id(reading)}",
            wrap=True,
            help="To reorder, remove labels and add them back in the right order. A label that "
            "is left out counts as unanswered.",
        )
        if st.button("Use this order", type="primary"):
            amend(session, order=picked)
        if st.button("Use it reversed"):
            amend(session, order=picked[::-1])


def problem(session: Reader, reading: Reading) -> None:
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
                st.button(meaning, on_click=session.amend, kwargs={question.option: value})
        if session.loaded:
            st.button("Back to the loaded study", on_click=session.discard_reading)
            loaded = widgets.literal(session.loaded.name)
            st.caption(f"{loaded} stays loaded as it was last read.")


def other_roles(reading: Reading) -> list[str]:
    """What became of the columns that are neither the choices, an attribute nor a weight."""
    said = []
    for role in (Role.SEGMENT, Role.TIME, Role.IGNORE):
        if names := reading.roles and [n for n, own in reading.roles.of.items() if own == role]:
            more = f", and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
            said.append(f"{CHOICE_ROLES[role]}: {', '.join(names[:_MOST_NAMED])}{more}.")
    return said


def roles(session: Reader, reading: Reading, names: dict[Role, str]) -> None:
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
            key=f"unused-{id(reading)}",
        )
        columns = {n: column for n, column in columns.items() if n not in unused or n in more}
    for index, (name, column) in enumerate(columns.items()):
        if index % _PER_ROW == 0:
            row = st.columns(_PER_ROW)
        examples = ", ".join(column.values[:_EXAMPLES]) + ", …" * (len(column.values) > _EXAMPLES)
        with row[index % _PER_ROW]:
            widgets.bound(
                st.selectbox,
                widgets.literal(name),
                reading.roles.of.get(name),
                partial(_set_role, session, reading, name),
                key=f"role-{name}",
                options=list(names),
                format_func=names.get,
                placeholder="Choose a role",
                help=f"Holds {widgets.literal(examples)}",
            )


def _set_role(session: Reader, reading: Reading, name: str, role: Role | None) -> None:
    """A role that only one column can have moves here, and its old column is guessed again."""
    rivals = next((same for same in ONE_COLUMN if role in same), ())
    given = {n: r for n, r in reading.options.roles.items() if n != name and r not in rivals}
    answers = role == Role.ANSWER or (reading.roles and reading.roles.of.get(name) == Role.ANSWER)
    order = None if answers else reading.options.order
    session.amend(roles={**given, name: role} if role else given, order=order)
