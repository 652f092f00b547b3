"""What a column of a long table can be for, and which columns have which role."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from conjoint_core.arrays import Integers
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading.tables import groups
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table


class Role(StrEnum):
    RESPONDENT = "respondent"
    TASK = "task"
    ALTERNATIVE = "alternative"
    NAMED_ALTERNATIVE = "named-alternative"  # car, bus, train: the name is an attribute too
    ANSWER = "answer"
    NONE = "none"
    AVAILABLE = "available"
    LEVELS = "levels"
    LINEAR = "linear"
    SEGMENT = "segment"
    WEIGHT = "weight"
    DUAL_RESPONSE = "dual-response"
    SPLIT = "holdout"
    TIME = "time"
    IGNORE = "ignore"


KEYS = (Role.RESPONDENT, Role.TASK, Role.ANSWER)
ALTERNATIVES = (Role.ALTERNATIVE, Role.NAMED_ALTERNATIVE)
ATTRIBUTES = (Role.NAMED_ALTERNATIVE, Role.LEVELS, Role.LINEAR)
ONE_COLUMN = (  # roles that at most one column can have
    *(
        (role,)
        for role in Role
        if role not in (*ALTERNATIVES, *ATTRIBUTES, Role.SEGMENT, Role.IGNORE)
    ),
    ALTERNATIVES,
)


def roles_text(given: Mapping[str, str], more: Mapping[str, str]) -> str:
    """The roles so far and some more, as the text that answers a question: “a=task|b=answer”."""
    return "|".join(f"{name}={role}" for name, role in {**given, **more}.items())


@dataclass
class Roles:
    """The roles of a table's columns, and remarks on guesses that an analyst should know of."""

    table: Table
    of: dict[str, Role] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    given: Mapping[str, str] = field(default_factory=dict)  # by the analyst
    problem: InputError | None = None  # what stopped the guessing

    @staticmethod
    def known(table: Table, given: Mapping[str, str]) -> "Roles":
        """The roles that the analyst gives, and those of the table's origin that do not clash."""
        roles = Roles(table, given=given)
        for name, role in given.items():
            roles.set(name, role)
        taken = [role for same in ONE_COLUMN if roles.one(*same) for role in same]
        for name, role in table.origin.roles.items():
            if name not in roles.of and role not in taken:
                roles.of[name] = Role(role)
        return roles

    def set(self, name: str, role: str) -> None:
        """Give a role to a column that the analyst names."""
        column = self.table.column(name)
        if role.casefold() not in list(Role):
            raise InputError(f"“{role}” is no role for “{name}”; use one of {', '.join(Role)}.")
        self.of[column.name] = Role(role.casefold())

    def check(self, usable: Collection[Role], data: str) -> None:
        """Refuse a role that this kind of data has no use for, and one that is given twice."""
        if odd := self.one(*set(Role).difference(usable)):
            raise InputError(
                f"“{odd.name}” has the role “{self.of[odd.name]}”, which {data} do not have. Use "
                f"one of {', '.join(usable)}."
            )
        for same in ONE_COLUMN:
            if len(twins := self.all(*same)) > 1:
                raise InputError(
                    f"Columns “{twins[0].name}” and “{twins[1].name}” both have the role "
                    f"“{same[0]}”. Give one of them another role."
                )

    def all(self, *roles: Role) -> list[Column]:
        """The columns with any of these roles, in file order."""
        return [column for name, column in self.table.columns.items() if self.of.get(name) in roles]

    def one(self, *roles: Role) -> Column | None:
        return next(iter(self.all(*roles)), None)

    def open(self) -> list[Column]:
        """The columns that have no role yet."""
        return [column for name, column in self.table.columns.items() if name not in self.of]

    def ignore(self, column: Column, reason: str) -> None:
        self.of[column.name] = Role.IGNORE
        self.remarks.append(f"Column “{column.name}” is not used: {reason}.")

    def use(self, column: Column, role: Role) -> None:
        """Give a role to a column that was ignored."""
        self.of[column.name] = role
        self.remarks = [
            remark for remark in self.remarks if f"“{column.name}” is not" not in remark
        ]

    def tasks(self) -> Integers:
        """Each row's task, numbered from 0 across all respondents."""
        return groups.split(self.all(Role.RESPONDENT)[0].codes, self.all(Role.TASK)[0])

    def question(self, problem: str, column: Column, offers: Mapping[Role, str]) -> QuestionError:
        """The question which of these roles a column has. The likeliest comes first."""
        answers = {
            roles_text(self.given, {column.name: role}): meaning for role, meaning in offers.items()
        }
        return QuestionError(problem, option="roles", answers=answers)
