"""When the reader cannot tell, the analyst sees the first rows and points at the columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from conjoint_core.data import limits
from conjoint_core.project.reading import Reading
from conjoint_core.reading.layouts.wide_names import NO_COLUMN
from conjoint_core.reading.roles import implied
from conjoint_core.reading.roles.role import KEYS, Role
from conjoint_core.reading.tables.table import Table
from pages.parts.data import reading_form
from pages.session.loader import Loader
from pages.ui import widgets

_ROWS, _COLUMNS, _TABLES = 6, 300, 3  # shown
_WIDTH = 260
_ALTERNATIVE, _TASK, _PERSON = "One alternative", "One task", "One person"
_RUNS = "(every so many rows)"
_MEANINGS = {
    implied.EACH_TASK: "No column: each task is another person",
    implied.EACH_PERSON: "No column: each person has one task",
    implied.FIRST_ALTERNATIVE: "No column: the first alternative is the chosen one",
    NO_COLUMN: "(this alternative has none)",
    _RUNS: "No column: every so many rows are a task",
}
_CLEARED: dict[str, Any] = {
    "layout": None,
    "answers": None,
    "dual_responses": None,
    "version_column": None,
    "alternatives": None,
    "attributes": {},
}


def form(loader: Loader, reading: Reading) -> None:
    """Ask for everything at once. Nothing changes until it is applied."""
    tables = [table for table in reading.tables if not table.is_hidden]
    for table in tables[:_TABLES]:
        _first_rows(table)
    key = f"point-{reading.survey.hex}-{len(tables)}"
    table = tables[0]
    if len(tables) > 1:
        widest = max(range(len(tables)), key=lambda index: len(tables[index].columns))
        index = st.selectbox(
            "The file with the answers",
            range(len(tables)),
            widest,
            format_func=lambda index: tables[index].name,
            key=f"{key}-file",
            width=2 * _WIDTH,
        )
        table, key = tables[index], f"{key}-{index}"
    kinds = [_ALTERNATIVE, _TASK, _PERSON]
    likely = _PERSON if reading.origin.answers or (tables[1:] and not reading.roles) else kinds[0]
    if reading.origin.blanks_are_skips and reading.origin.alternatives:
        likely = _TASK
    kind = st.radio("What is a row?", kinds, kinds.index(likely), horizontal=True, key=f"{key}-row")
    fields = _Fields(table, reading, f"{key}-{kind}")
    if kind == _ALTERNATIVE:
        changes = fields.of_alternatives()
    elif kind == _TASK:
        changes = fields.of_tasks()
    else:
        changes = fields.of_people(may_have_design=len(tables) > 1)
    if st.button("Read it this way", type="primary", disabled=changes is None, key=f"{key}-read"):
        reading_form.amend(loader, **(_CLEARED | (changes or {})))


def _first_rows(table: Table) -> None:
    rows = range(min(_ROWS, len(table)))
    columns = list(table.columns.values())[:_COLUMNS]
    cells = {column.name: [column.text(row) for row in rows] for column in columns}
    st.caption(f"{widgets.literal(table.name)} has {len(table):,} rows, and starts like this:")
    st.dataframe(pd.DataFrame(cells, index=table.row_numbers[:_ROWS]))


class _Fields:
    """The fields for each kind of row. They give the changed options, or None until complete."""

    def __init__(self, table: Table, reading: Reading, key: str) -> None:
        self._table, self._reading, self._key = table, reading, key
        self._names = list(table.columns)

    def of_alternatives(self) -> dict[str, Any] | None:
        columns = self._table.columns.values()
        parts = [part.name for column in columns for part in implied.parts(column)]
        rounds = [
            implied.round_name(c) for c in columns if 1 < len(c.values) <= limits.ALTERNATIVES
        ]
        with st.container(horizontal=True):
            person = self._one("Who answered", Role.RESPONDENT, [implied.EACH_TASK], parts)
            task = self._one("Which task", Role.TASK, [implied.EACH_PERSON, _RUNS], parts + rounds)
            if task == _RUNS:
                rows = st.number_input(
                    "Rows a task", 2, limits.ALTERNATIVES, key=f"{self._key}-rows", width=130
                )
                task = implied.every_name(rows)
            answer = self._one("What was chosen", Role.ANSWER)
        if not (person and task and answer):
            return None
        if task == person:
            task = implied.EACH_PERSON
        roles = {person: Role.RESPONDENT, task: Role.TASK, answer: Role.ANSWER}
        return {"layout": "long", "roles": self._with_other_roles(roles)}

    def of_tasks(self) -> dict[str, Any] | None:
        with st.container(horizontal=True):
            person = self._one("Who answered", Role.RESPONDENT, [implied.EACH_TASK])
            label = "What was chosen: one column, or a tick for each alternative"
            answers = self._several(label, "answers", [implied.FIRST_ALTERNATIVE])
            dual_response = self._one("Would they buy it? (if asked)", Role.DUAL_RESPONSE)
        attributes = self._attributes("Its columns, one for each alternative, in their order")
        if not (person and answers):
            return None
        roles = {person: Role.RESPONDENT}
        if dual_response:
            roles[dual_response] = Role.DUAL_RESPONSE
        if len(answers) == 1:
            roles[answers.pop()] = Role.ANSWER
        roles = self._with_other_roles(roles)
        return {
            "layout": "wide",
            "roles": roles,
            "answers": answers or None,
            "attributes": attributes,
        }

    def of_people(self, *, may_have_design: bool) -> dict[str, Any] | None:
        changes: dict[str, Any] = {}
        with st.container(horizontal=True):
            person = self._one("Who answered (if a column says)", Role.RESPONDENT)
            if may_have_design:
                changes["version_column"] = self._one("Which version they saw (if several)", None)
        answers = self._several("The answers, in task order", "answers")
        label = "Whether they would buy each pick, in task order (if asked)"
        changes["dual_responses"] = self._several(label, "dual_responses") or None
        label = "Its columns: the first task's alternatives, then the second's, and so on"
        changes["attributes"] = self._attributes(label)
        roles = self._with_other_roles({person: Role.RESPONDENT} if person else {})
        return {**changes, "answers": answers, "roles": roles} if answers else None

    def _with_other_roles(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        """Earlier corrections stay, unless they are about the keys or about another layout."""
        earlier = self._reading.options.roles.items()
        kept = {n: role for n, role in earlier if role not in KEYS and n in self._names}
        return {**kept, **roles}

    def _one(
        self, label: str, role: Role | None, before: Sequence[str] = (), after: Sequence[str] = ()
    ) -> str | None:
        """A menu of the columns, which starts at the one that has the role."""
        choices, roles = [*before, *self._names, *after], self._reading.roles
        column = roles.one(role) if roles and role else None
        name = column.name if column else None
        if role is None:
            name = self._reading.origin.version_column
        return st.selectbox(
            label,
            choices,
            choices.index(name) if name in choices else None,
            format_func=lambda choice: _MEANINGS.get(choice, choice),
            placeholder="Choose a column",
            key=f"{self._key}-{role}",
            width=_WIDTH,
        )

    def _several(self, label: str, option: str, before: Sequence[str] = ()) -> list[str]:
        given = getattr(self._reading.options, option) or getattr(self._reading.origin, option, ())
        return self._columns(label, given, option, before)

    def _columns(
        self, label: str, given: Sequence[str], key: str, before: Sequence[str] = ()
    ) -> list[str]:
        return list(
            st.multiselect(
                label,
                [*before, *self._names],
                [name for name in dict.fromkeys(given) if name in (*before, *self._names)],
                format_func=lambda choice: _MEANINGS.get(choice, choice),
                placeholder="Choose columns",
                key=f"{self._key}-{key}",
                wrap=True,
            )
        )

    def _attributes(self, label: str) -> dict[str, list[str]]:
        """A line for each attribute, and always an empty one more."""
        st.caption("List the attributes, unless the column names or a design file give them.")
        given, attributes = list(self._reading.options.attributes.items()), {}
        for line in range(len(self._names)):
            name, columns = given[line] if line < len(given) else ("", ())
            with st.container(horizontal=True):
                name = st.text_input(
                    f"Attribute {line + 1}", name, key=f"{self._key}-name-{line}", width=_WIDTH
                ).strip()
                picked = self._columns(label, columns, f"columns-{line}", [NO_COLUMN])
            if picked:
                title = name if name and name not in attributes else f"Attribute {line + 1}"
                attributes[title] = picked
            elif line >= len(given) and not st.session_state.get(f"{self._key}-columns-{line + 1}"):
                break
        return attributes
