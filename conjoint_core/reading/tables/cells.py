"""What cells mean: numbers however they are spelled, yes and no, None, and natural order."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

_YES = "1 true t yes y x ✓ ✔ chosen selected wahr ja j vrai oui verdadero sí si sim vero waar"
_NO = "0 false f no n falsch nein faux non falso não nee onwaar unchosen unselected"
_FLAGS = {
    **dict.fromkeys(_YES.split(), True),
    **dict.fromkeys([*_NO.split(), "not chosen", "not selected"], False),
}
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", ".", "-", "–"})
UNANSWERED = "-99"  # Qualtrics' code for a question that was seen and skipped
_ZERO = re.compile(r"0+([.,]0*)?")
_NONE_WORDS = re.compile(
    r"(none|neither|opt.?out|no.?(choice|purchase|buy)|i (would ?n.?t|would not|choose none))\b"
)

_CURRENCY = r"(?:[a-z]{0,3}[$€£¥₹₩₽₺₪]|usd|eur|gbp|chf|aud|cad|jpy|cny|inr|sek|nok|dkk|kr\.?|rs\.?)"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−]?)\s*(?P<before>{_CURRENCY}?)\s*(?P<late_sign>[-−]?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?P<power>e[-+]?\d+)?"
    r"\s*(?P<after>[^@]*)"
)
_SPELLINGS = {
    # Groups of two before the last thousand are the Indian style.
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?"),
}

# Words that sort by meaning. Only the order within one line matters.
_SCALES = [
    "no, yes",
    "none, very low, low, medium, moderate, average, high, very high",
    "extra small, small, medium, large, extra large",
    "xs, s, m, l, xl, xxl",
    "very poor, poor, fair, average, good, very good, excellent",
    "none, free, basic, standard, plus, premium, deluxe",
    "short, medium, long",
    "slow, medium, standard, fast",
    "never, rarely, sometimes, often, always",
    "daily, weekly, monthly, quarterly, yearly",
    "bronze, silver, gold, platinum",
]
_BEFORE_NUMBERS = re.compile(r"(free|none|no|under|less than|up to)\b|<")


def flag(label: str) -> bool | None:
    """Whether a cell says yes, says no or nothing (False), or says something else (None)."""
    word = re.sub(r"[.,]0+$", "", label.casefold())
    return False if word in MISSING else _FLAGS.get(word)


def key(label: str) -> str:
    """A label as answers and alternatives are matched: “2.0” is “2”, and “NA” is blank."""
    word = label.casefold().removesuffix(".0").removesuffix(",0")
    return "" if word in MISSING else word


def says_none(label: str) -> bool:
    return bool(_NONE_WORDS.match(label.casefold()))


def says_holdout(label: str) -> bool | None:
    """Whether a cell marks its row as held out; None if it says neither."""
    word = label.casefold()
    if word in ("test", "testing", "holdout", "fixed"):
        return True
    if word in ("train", "training", "estimation", "random"):
        return False
    return flag(word)


def is_placeholder(label: str) -> bool:
    """Whether a cell is of the kind that fills a None row: empty, zero or “None”."""
    return not key(label) or bool(_ZERO.fullmatch(label)) or says_none(label)


def _amount(label: str, mark: str) -> tuple[float, str]:
    """A label's number and unit, given the decimal mark: “$1,299” is 1299 and “$”. Or NaN."""
    match = _AMOUNT.fullmatch(label.casefold())
    if not match:
        return math.nan, ""
    digits = re.sub("[ '’]", "", match["digits"])
    if not _SPELLINGS[mark].fullmatch(digits):
        return math.nan, ""
    thousands = "," if mark == "." else "."
    value = float(digits.replace(thousands, "").replace(",", ".") + (match["power"] or ""))
    if match["sign"] in ("-", "−") or match["late_sign"]:
        value = -value
    unit = (match["before"] + match["after"]).removesuffix("s")
    return (value if math.isfinite(value) else math.nan), unit


def leading_number(label: str, mark: str) -> float:
    """The number of a label such as “4” or “1 - Poor”, or NaN."""
    return _amount(label, mark)[0]


def decimal_mark(labels: Iterable[str]) -> str | None:
    """The decimal mark under which more labels are numbers; None if both do equally well."""
    marked = [label for label in labels if "." in label or "," in label]
    with_point = sum(not math.isnan(leading_number(label, ".")) for label in marked)
    with_comma = sum(not math.isnan(leading_number(label, ",")) for label in marked)
    if with_point == with_comma:
        return None
    return "." if with_point > with_comma else ","


def amounts(labels: Sequence[str], mark: str) -> list[float]:
    """Each label's number. NaN where there is none, or its unit is not the usual one."""
    parsed = [_amount(label, mark) for label in labels]
    units = Counter(unit for _, unit in parsed if unit)
    usual = max(sorted(units), key=units.__getitem__, default="")
    # A bare number fits any unit that most labels carry, or a currency; "4" and "4k" do not mix.
    if 2 * units[usual] <= len(labels) and not re.fullmatch(_CURRENCY, usual):
        usual = ""
    return [value if unit in ("", usual) else math.nan for value, unit in parsed]


def natural_key(label: str) -> tuple[list[str | int], str]:
    """Sorts “Plan 2” before “Plan 10”, ignoring case."""
    parts = re.split(r"(\d{1,18})", label.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], label


def id_order(ids: Sequence[str]) -> list[int]:
    """The ids' indices in natural order."""
    if all(map(str.isdecimal, ids)):  # the same order, several times sooner
        return sorted(
            range(len(ids)), key=lambda i: (len(ids[i].lstrip("0")), ids[i].lstrip("0"), ids[i])
        )
    return sorted(range(len(ids)), key=lambda index: natural_key(ids[index]))


def known_scale(labels: Sequence[str]) -> list[str] | None:
    """A common scale, in order, that has all these labels."""
    words = {label.casefold() for label in labels}
    for line in _SCALES:
        scale = line.split(", ")
        if words <= set(scale):
            return scale
    return None


def natural_order(labels: Sequence[str], mark: str) -> list[int]:
    """The labels' indices in the order that a reader expects."""
    words = [label.casefold() for label in labels]
    if scale := known_scale(labels):
        return sorted(range(len(words)), key=lambda index: scale.index(words[index]))

    values = [_amount(word, mark)[0] for word in words]
    has_numbers = not all(map(math.isnan, values))

    def rank(index: int) -> tuple[float, tuple[list[str | int], str]]:
        value = values[index]
        if math.isnan(value):
            value = -math.inf if has_numbers and _BEFORE_NUMBERS.match(words[index]) else math.inf
        return value, natural_key(words[index])

    return sorted(range(len(words)), key=rank)
