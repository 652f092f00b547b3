"""The workbook simulator's formulas for attributes that depend on each other.

They read the Coding sheet's places, which count from 1, and the amounts that follow them.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data import restrictions
from conjoint_core.data.conditions import parent_of
from conjoint_core.data.design import NOT_SHOWN, Design, Restriction
from conjoint_core.report.sheets import Sheet

TESTED, UNTESTED = "Yes", "No, so its share is a guess. "


def _among(place: str, levels: Sequence[int]) -> str:
    """The test that a place is at one of these levels, or between two neighbouring ones."""
    runs = groupby(enumerate(sorted(levels)), key=lambda pair: pair[1] - pair[0])
    numbers = ([level + 1 for _, level in run] for _, run in runs)
    return f"OR({','.join(f'AND({place}>={run[0]},{place}<={run[-1]})' for run in numbers)})"


def if_applicable(design: Design, index: int, formula: str, places: Sequence[str]) -> str:
    """The formula for an attribute's place, changed to give `NOT_SHOWN` where it does not apply."""
    parent = parent_of(design, index)
    if parent is None:
        return formula
    return f"=IF({_among(places[parent[0]], parent[1])},{formula.removeprefix('=')},{NOT_SHOWN})"


def _breaks(design: Design, restriction: Restriction, coding: Sheet, row: int, places: int) -> str:
    """The twin of `restrictions.breaks`: a formula that gives 1 or 0."""
    other, tested = design.attributes[restriction.other], restriction.tested
    place, other_place = (
        coding.at(row, places + index) for index in (restriction.attribute, restriction.other)
    )
    is_tested = _among(other_place, tested)
    if other.linear and other.values:
        amount = coding.at(row, places + len(design.attributes) + restriction.other)
        low, high = sorted((other.values[tested[0]], other.values[tested[-1]]))
        is_tested = f"AND({amount}>={low:.15G},{amount}<={high:.15G})"
    has_level = f"ABS({place}-{restriction.level + 1})<1"
    return f"=IF(AND({has_level},{other_place}>0),IF({is_tested},0,1),0)"


def mark_untested(
    design: Design,
    offers: Floats,
    offered: int,
    *,
    front: Sheet,
    coding: Sheet,
    switches: int,
    marks: int,
    places: int,
) -> None:
    """Say under each product whether it lies within what was tested, and if not, why.

    The first `offered` of the `offers` are on. `switches` and `marks` are rows of the `front`
    sheet, and `places` is the first column of places on `coding`, which gets a further column for
    each restriction.
    """
    if not design.restrictions:
        return
    first, count = places + 2 * len(design.attributes), len(design.restrictions)
    reasons = [restrictions.described(design, each) for each in design.restrictions]
    broken = np.column_stack([restrictions.breaks(each, offers) for each in design.restrictions])
    coding.across(0, first, reasons, "header")
    front.put(marks, 0, "Tested together", "heading")
    front.cells.set_row(marks, 96)
    for row, product_breaks in enumerate(broken, 1):
        for number, restriction in enumerate(design.restrictions):
            formula = _breaks(design, restriction, coding, row, places)
            coding.formula(row, first + number, formula, int(product_breaks[number]))
        flags = coding.at(row, first, 1, count)
        reason = f"INDEX({coding.at(0, first, 1, count)},MATCH(1,{flags},0))"
        verdict = f'IF(SUM({flags})=0,"{TESTED}","{UNTESTED}"&{reason})'
        result = UNTESTED + reasons[product_breaks.argmax()] if product_breaks.any() else TESTED
        formula = f'=IF({front.at(switches, row)}="Yes",{verdict},"–")'
        front.formula(marks, row, formula, result if row <= offered else "–", "centred")
    red = front.styles["warning"]
    rule = {"type": "formula", "criteria": f'=LEFT(B{marks + 1},2)="No"', "format": red}
    front.cells.conditional_format(marks, 1, marks, len(offers), rule)
