"""The numbers that tuning chooses, and the options that only the analyst does."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

from conjoint_core.errors import InputError

SMALLEST_C, LARGEST_C = 1e-9, 2.0**20


@dataclass(frozen=True)
class Setting:
    """A number that tuning can choose."""

    name: str  # the model's field
    symbol: str
    meaning: str  # in a few of an analyst's words
    advice: str
    grid: tuple[float, ...]  # the usual values: the paper's, where it has any
    span: tuple[float, ...]  # what the automatic search may try
    extremes: tuple[float, ...] = ()  # further values that a slider offers
    words: tuple[str, ...] = ()  # for the values 0, 1, …, if it is a choice and has no slider

    def describe(self, value: float) -> str:
        return self.words[int(value)] if self.words else f"{self.symbol} = {spell(value)}"


@dataclass(frozen=True)
class Option:
    """A choice that tuning leaves alone."""

    name: str  # the model's field
    label: str
    advice: str
    parse: Callable[[str], object] = int
    choices: tuple[object, ...] = ()  # what a page offers; without any, it takes a whole number


def spell(value: float) -> str:
    """A setting's value for people: small powers of two are fractions."""
    return f"1/{1 / value:.0f}" if value in powers_of_two(-16, -1) else f"{value:g}"


def powers_of_two(lowest: int, highest: int) -> tuple[float, ...]:
    return tuple(2.0**power for power in range(lowest, highest + 1))


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse anything but a number in this range, and a fraction where none can be."""
    if not isinstance(value, Real) or not low <= value <= high or (whole and value % 1):  # type: ignore[operator]
        must = "be a whole number" if whole else "lie"
        raise InputError(f"{name} must {must} between {low:g} and {high:,.0f}; it is {value}.")


C_SETTING = Setting(
    name="C",
    symbol="C",
    meaning="trust in each answer",
    advice="Low C forgives inconsistent answers and keeps partworths simple. High C tries to "
    "explain every choice, slips included.",
    grid=powers_of_two(-7, 7),
    span=powers_of_two(-7, 11),
)
THETA_SETTING = Setting(
    name="theta",
    symbol="θ",
    meaning="pull towards the average",
    advice="At 0, each person is estimated from their own answers alone. High θ borrows from "
    "everyone else, so people look more alike.",
    grid=powers_of_two(-7, 7),
    span=powers_of_two(-7, 11),
    extremes=(0.0,),
)
