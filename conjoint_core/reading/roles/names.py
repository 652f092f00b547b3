"""What columns' names suggest. A name only decides between readings that the structure allows."""

import re
from collections.abc import Sequence

from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables.column import Column

_ID = "(?:id|ident|identifier|num|number|no|nr|index|idx|key)"
_PERSON = (
    "resp|respondent|participant|subject|subj|person|panell?ist|individual|indiv|user|customer"
    "|consumer"
)
_CASE = "(?:response|case|interview|household|hh)"
_WHOLE_NAMES = {  # the strongest first
    Role.RESPONDENT: [
        f"(?:sys|{_ID})?(?:{_PERSON}){_ID}?|{_CASE}{_ID}|{_ID}{_CASE}",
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
    Role.AVAILABLE: [
        "(?:is|was|alt)?(?:un|not)?(?:av|avl|avail|available|availability|offered|shown|displayed)"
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
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_NAMELESS = re.compile(r"([a-z]|var|col|column|field|unnamed)?\d*")

# Single words of a longer name, for `mentions`.
_ANSWER_WORDS = "chosen|choice|chose|selected|picked|preferred"
POSITION_WORDS = "alt|alternative|concept|option|profile|position|pos|place|slot|side|order|card"
TASK_WORDS = "task|set|question|scenario|situation|screen|round|trial|contest|choice|obs|card"
DESIGN_WORDS = "vers|version|block|design|survey"
PRODUCT_WORDS = "product|prod|sku|item|upc|ean|gtin|barcode|article|brand|model|mode|code"
AMOUNT_WORDS = (
    "price|prices|cost|costs|fee|fare|rent|tax|wage|salary|income|premium|rate|discount|time|tt|tc"
    "|co|wait|access|headway|duration|delay|min|mins|minutes|hours|days|weeks|months|years|age"
    "|distance|range|km|miles|size|weight|kg|gb|speed|percent|amount|count|preis|prix|precio"
)


def plain(name: str) -> str:
    """A name as it is compared: only its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "no"))


def suggests(name: str, role: Role, *, weak: bool = True) -> bool:
    """Whether the whole name is usual for the role. “id” is a weak sign, “respondent” a strong."""
    patterns = _WHOLE_NAMES[role] if weak else _WHOLE_NAMES[role][:1]
    return any(re.fullmatch(pattern, plain(name)) for pattern in patterns)


def hinted(columns: Sequence[Column], role: Role) -> list[Column]:
    """The columns whose whole names suggest the role, the likeliest first."""
    return [
        column
        for pattern in _WHOLE_NAMES[role]
        for column in columns
        if re.fullmatch(pattern, plain(column.name))
    ]


def mentions(name: str, words: str) -> bool:
    """Whether the name has one of the words: “Chosen_Plan” and “planChosen” mention “chosen”."""
    return any(re.fullmatch(words, word.casefold()) for word in _WORD.findall(name))


def answer_points(name: str) -> int:
    """How much a name speaks for the answer: “chosen” most, then “y”, then “Chosen_Plan”."""
    if suggests(name, Role.ANSWER, weak=False):
        return 7
    if suggests(name, Role.ANSWER):
        return 4
    return 3 if mentions(name, _ANSWER_WORDS) and not suggests(name, Role.TASK) else 0


def is_nameless(name: str) -> bool:
    """Such as “V3” or “Column 3”, which a program gives in place of a name."""
    return bool(_NAMELESS.fullmatch(plain(name)))
