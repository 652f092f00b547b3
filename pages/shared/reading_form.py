"""The controls with which an analyst confirms or corrects how a file was read."""

from functools import partial

import streamlit as st

from conjoint_core import QuestionError
from conjoint_core.reading.files import sheet_names
from conjoint_core.reading.roles import ONE_COLUMN, Role
from pages.shared import widgets
from pages.shared.state import Session
from pages.shared.workspace import Reading

_PER_ROW = 4
_EXAMPLES = 3
_ROLES = {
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
    Role.IGNORE: "Not used",
}


def problem(session: Session, reading: Reading) -> None:
    """Say why the files were not read, and offer the ways on."""
    question = reading.problem if isinstance(reading.problem, QuestionError) else None
    if question:
        st.warning(widgets.literal(question.problem), icon=":material/help:")
    else:
        st.error(widgets.literal(reading.problem), icon=":material/error:")
    if reading.roles and reading.roles.remarks:
        st.caption(widgets.literal(" ".join(reading.roles.remarks)))
    with st.container(horizontal=True, vertical_alignment="center"):
        if question:
            for value, meaning in question.answers.items():
                st.button(meaning, on_click=session.amend, kwargs={question.option: value})
        if session.workspace:
            st.button("Back to the loaded study", on_click=session.discard_reading)
            loaded = widgets.literal(session.workspace.reading.name)
            st.caption(f"The other pages still show {loaded} as it was last read.")


def roles(session: Session, reading: Reading) -> None:
    """A selector for each column's role, and for the sheet of a workbook."""
    if len(sheets := sheet_names(reading.uploads[0])) > 1:
        widgets.bound(
            st.selectbox,
            "Sheet",
            reading.options.sheet,
            lambda sheet: session.amend(sheet=sheet, roles={}),
            key="sheet",
            options=sheets,
            placeholder="The longest",
            width=300,
        )
    if reading.roles is None:
        return
    st.caption(
        "Check each guess. An attribute with **levels** gets a partworth for each; a **linear** "
        "one gets a single slope, which suits amounts with many different values."
    )
    for index, (name, column) in enumerate(reading.roles.table.columns.items()):
        if index % _PER_ROW == 0:
            row = st.columns(_PER_ROW)
        examples = ", ".join(column.values[:_EXAMPLES]) + ", …" * (len(column.values) > _EXAMPLES)
        with row[index % _PER_ROW]:
            widgets.bound(
                st.selectbox,
                widgets.literal(name),
                reading.roles.of.get(name),
                partial(_set_role, session, reading, name),
                key=f"role-{index}",
                options=list(_ROLES),
                format_func=_ROLES.get,
                placeholder="Choose a role",
                help=f"Holds {widgets.literal(examples)}",
            )


def _set_role(session: Session, reading: Reading, name: str, role: Role | None) -> None:
    """A role that only one column can have moves here, and its old column is guessed again."""
    rivals = next((same for same in ONE_COLUMN if role in same), ())
    given = {n: r for n, r in reading.options.roles.items() if n != name and r not in rivals}
    session.amend(roles={**given, name: role} if role else given)
