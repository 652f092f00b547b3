"""What a column of a long table can be for, and the names that suggest each role."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from conjoint_core.errors import InputError
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table


class Role(StrEnum):
    RESPONDENT = "respondent"
    TASK = "task"
    ALTERNATIVE = "alternative"
    NAMED_ALTERNATIVE = "named-alternative"  # car, bus, train: the name is an attribute too
    ANSWER = "answer"
    NONE = "none"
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

_ID = "(?:id|ident|identifier|num|number|no|nr|index|idx|key)"
_HINTS = {  # the strongest first
    Role.RESPONDENT: [
        "(?:sys)?(?:resp|respondent|participant|subject|subj|person|panell?ist|individual|indiv"
        f"|user|customer|consumer){_ID}?|(?:response|case|interview|household|hh){_ID}",
        "id|[pru]id|uuid|record|serial|case|household",
    ],
    Role.TASK: [
        f"(?:choice|cbc)?task{_ID}?",
        f"(?:choice|cbc)?(?:set|question|ques|qes|scenario|situation|screen){_ID}?",
        f"(?:obs|observation|round|trial|card){_ID}?|chid|choiceid|[gq]id|cs|csid|str",
    ],
    Role.ALTERNATIVE: [
        f"(?:alt|alternati(?:ve|va|ef)|concepto?|konzept|position){_ID}?",
        f"(?:option|profile|product|card){_ID}?|label",
    ],
    Role.ANSWER: [
        "(?:is|was)?(?:chosen|choice|chose|choose|selected|selection|pick|picked|answer|response)"
        "(?:indicator|flag|made|alt|alternative|concept|option)?",
        "y|res|codedans|preferred|best|bought|winner",
    ],
    Role.NONE: [
        "(?:is|asc)?(?:none|optout|nochoice|nobuy|nopurchase|outside(?:good)?)"
        "(?:option|alt|alternative|flag|row|indicator|dummy|asc)?"
    ],
    Role.DUAL_RESPONSE: [
        "dual(?:response)?(?:none)?|(?:would|will|really|actually)(?:not|you)?(?:buy|purchase)(?:it)?",
        "buy|purchased?",
    ],
    Role.SPLIT: ["(?:is)?(?:holdout|fixed)(?:task)?|split"],
    Role.TIME: [
        r"(?:sys)?elapsed(?:time)?|duration(?:in)?(?:sec|seconds|min|minutes)?|seconds|loi|"
        r".*lengthofinterview.*|(?:response|interview|total|task|answer)(?:time|duration|seconds)|"
        r"time(?:taken|spent)"
    ],
    Role.WEIGHT: ["(?:resp|respondent|sample|sampling|survey|case|final)?(?:weights?|wgt|wts?)"],
}


def plain(name: str) -> str:
    """A column's name as it is compared: only its letters and digits."""
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "no"))


def hinted(columns: Sequence[Column], role: Role, *, weak: bool = True) -> list[Column]:
    """The columns whose names suggest the role, the likeliest first."""
    patterns = _HINTS[role] if weak else _HINTS[role][:1]
    return [
        column
        for pattern in patterns
        for column in columns
        if re.fullmatch(pattern, plain(column.name))
    ]


@dataclass
class Roles:
    """The roles of a table's columns, and remarks on guesses that an analyst should know of."""

    table: Table
    of: dict[str, Role] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @staticmethod
    def known(table: Table, given: Mapping[str, str]) -> "Roles":
        """The roles that the analyst gives, and those of the table's origin that do not clash."""
        roles = Roles(table)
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
