"""The geometry of a bar chart, which `templates/bars.svg` draws."""

import math
from typing import NamedTuple

import pandas as pd

WIDTH = 760
_LEFT, _RIGHT, _TOP, _ROW = 340, 700, 40, 24  # pixels: the bars' room, and a row's height
_LONGEST = 42  # characters of a label


class Bar(NamedTuple):
    heading: bool  # a group's name, without a bar
    label: str
    y: int
    x: float = 0
    width: float = 0
    value: float = math.nan


class Bars(NamedTuple):
    title: str
    unit: str
    rows: list[Bar]
    zero: float
    height: int


def _short(label: object, longest: int = _LONGEST) -> str:
    """A label that fits, without the control characters that XML forbids."""
    text = "".join(c if c >= " " else " " for c in str(label))
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"


def bars(title: str, values: pd.Series, unit: str = "") -> Bars:
    """A bar per value. With two index levels, the first one heads a group."""
    known = [0.0, *values.dropna()]
    low, span = min(known), (max(known) - min(known)) or 1.0

    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (value - low) / span, 1)

    rows: list[Bar] = []
    group = None
    for label, value in values.items():
        if isinstance(label, tuple):
            if label[0] != group:
                group = label[0]
                rows.append(Bar(True, _short(group), _TOP + _ROW * len(rows)))
            label = label[1]
        start, end = sorted((x(0), x(0 if math.isnan(value) else value)))
        y = _TOP + _ROW * len(rows)
        rows.append(Bar(False, _short(label), y, start, round(end - start, 1), value))
    return Bars(_short(title, 80), unit, rows, x(0), _TOP + _ROW * len(rows) + 8)
