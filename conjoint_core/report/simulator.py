"""The workbook's simulator, in formulas that every spreadsheet program has.

Four sheets: `Simulator` takes the inputs; `Lists` feeds its drop-downs; `Coding` turns each product
into a loading on every partworth; `Workings` has a row per buyer. No label is ever part of a
formula, and labels are compared by EXACT, since MATCH ignores case and expands wildcards. Every
formula is written with its result, so each has a twin here in NumPy.
"""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from conjoint_core.arrays import Floats
from conjoint_core.data.study import Attribute
from conjoint_core.market.levels import has_amounts, offers_of
from conjoint_core.market.market import TIE, Market
from conjoint_core.market.plan import LEAST_EXPONENT, MOST_EXPONENT, Plan, Product, base_case
from conjoint_core.report.contents import EVERYONE, NOT_MARKET_SHARE, Report
from conjoint_core.report.sheets import Book, Sheet
from conjoint_core.results.offers import along, reported_places
from conjoint_core.results.partworths import NONE

YES, NO, READY, NO_SHARE = "Yes", "No", "OK", "–"
# Rows of the Simulator sheet.
OFFER_NONE, EXPONENT, WEIGHTED, GROUP, BASE, EFFECTIVE, STATUS = range(4, 11)
NAMES, SWITCHES, PREFERENCE, FIRST_CHOICE, CHECKS, LEVELS = range(12, 18)

_FEWEST_SLOTS, _SPARE_SLOTS = 6, 2
_LINE = 18  # characters that fit across a product's column
_ABSENT = -1e30  # the utility of what is not offered


def _look_up(cell: str, labels: str, numbers: str) -> str:
    """The number beside the label that is exactly the cell's text, or else 0."""
    return f"SUMPRODUCT(EXACT({labels},{cell})*{numbers})"


def _amounts(attribute: Attribute) -> tuple[float, ...] | None:
    """Its levels' amounts, if there is a line between them."""
    return attribute.values if attribute.linear or has_amounts(attribute) else None


class Simulator:
    """Writes the four sheets. A *slot* is a column for a product, whether offered or spare."""

    def __init__(self, book: Book, front: Sheet, report: Report) -> None:
        self.book, self.front, self.report, self.study = book, front, report, report.study
        self.lists, self.coding = Sheet(book, "Lists"), Sheet(book, "Coding")
        self.workings = Sheet(book, "Workings", 14)
        base = report.outcomes[0]
        self.is_as_planned = base.shares is not None
        self.plan = report.plan if self.is_as_planned else Plan()
        scenario = base.scenario if self.is_as_planned else base_case(self.study)
        self.caveat = report.caveat(scenario)
        self.offered, self.none = len(scenario.products), scenario.none and self.study.has_none
        self.slots = max(_FEWEST_SLOTS, self.offered + _SPARE_SLOTS)
        self.options = self.slots + 1 if self.study.has_none else self.slots  # with None
        spare = range(self.offered + 1, self.slots + 1)
        self.products = [
            *scenario.products,
            *(Product(f"Product {number}", scenario.products[0].levels) for number in spare),
        ]
        self.partworths = Market(report.estimate, self.plan).partworths
        self.utilities = self.partworths.matrix
        self.per_person = len(self.utilities) // self.study.n_respondents  # rows
        self.none_column = self.partworths.values.shape[1] - 1  # if the study has None
        self.weighted = self.plan.weighted and self.study.weights is not None

    def write(self) -> None:
        self._settings()
        self._products()
        self._shares(*self._respondents(self._coding()))
        self._chart()

    def _setting(self, row: int) -> str:
        return self.front.at(row, 1)

    def _choice(self, row: int, column: int, value: str, source: str | list[str]) -> None:
        self.front.put(row, column, value, "choice")
        rule = {"validate": "list", "source": source}
        self.front.cells.data_validation(row, column, row, column, rule)

    def _make_room(self, row: int, labels: Iterable[str]) -> None:
        self.front.cells.set_row(row, 16 * min(max(map(len, labels)) // _LINE + 1, 8))

    def _notes(self) -> list[str]:
        """What the client must know about the sheet before using it."""
        notes = []
        if self.per_person > 1:
            notes.append(f"Each respondent stands for {self.per_person} plausible buyers.")
        if not self.is_as_planned:
            notes.append("The base case could not be simulated.")
        if self.caveat:
            notes.append(self.caveat)
        if self.plan.rule == "randomised":
            notes.append("Randomised first choice is on the Scenarios sheet only.")
        if self.report.warnings:
            notes.append("Read the warnings on the Method sheet.")
        return notes

    def _settings(self) -> None:
        front, study, plan = self.front, self.study, self.plan
        front.cells.hide_gridlines(2)
        front.line("Preference share simulator", "title")
        front.line(f"Edit the yellow cells. {NOT_MARKET_SHARE}")
        front.line(" ".join(self._notes()))
        labels = ["Offer None", "Exponent", "Use weights", "Respondents", "Base", "Effective base"]
        for row, label in enumerate([*labels, "Inputs"], OFFER_NONE):
            front.put(row, 0, label, "heading")
        for row, on, possible, lack in (
            (OFFER_NONE, self.none, study.has_none, "The survey did not offer None."),
            (WEIGHTED, self.weighted, study.weights is not None, "The study has no weights."),
        ):
            self._choice(row, 1, YES if on else NO, [YES, NO] if possible else [NO])
            front.put(row, 2, "" if possible else lack)
        front.put(EXPONENT, 1, plan.exponent, "amount")
        front.put(EXPONENT, 2, "Above 1 sharpens the shares of preference; below 1 flattens them.")
        rule = {
            "validate": "decimal",
            "criteria": "between",
            "minimum": LEAST_EXPONENT,
            "maximum": MOST_EXPONENT,
        }
        front.cells.data_validation(EXPONENT, 1, EXPONENT, 1, rule)
        self._filter()

    def _filter(self) -> None:
        """List the groups in the first columns of Lists, and look up the chosen one."""
        lists, rows = self.lists, {EVERYONE: (0, 0)}
        for segment, (name, members) in enumerate(self.report.groups.items(), 1):
            for group, label in enumerate(members, 1):
                text = f"{name}: {label}"
                rows[f"{text} ({len(rows)})" if text in rows else text] = (segment, group)
        lists.across(0, 0, ["Respondents", "Segment", "Group", "Chosen segment, group"], "header")
        for row, (text, numbers) in enumerate(rows.items(), 1):
            lists.across(row, 0, [text, *numbers])
        names, chosen = lists.at(1, 0, len(rows)), self._setting(GROUP)
        self._make_room(GROUP, rows)
        self._choice(GROUP, 1, EVERYONE, f"={names}")
        segments, members_of = (_look_up(chosen, names, lists.at(1, c, len(rows))) for c in (1, 2))
        lists.formula(1, 3, f"=IF({_look_up(chosen, names, '1')}=0,-1,{segments})", 0)
        lists.formula(2, 3, f"={members_of}", 0)

    def _level_list(self, number: int, part: int) -> str:
        """An attribute's labels (0), their numbers (1) or their amounts (2) on Lists."""
        return self.lists.at(1, 5 + 3 * number + part, len(self.study.attributes[number].levels))

    def _products(self) -> None:
        front = self.front
        labels = ["Product", "Offered", "Share of preference", "First choice", "Levels"]
        for row, label in enumerate(labels, NAMES):
            front.put(row, 0, label, "heading")
        for slot, product in enumerate(self.products):
            front.put(NAMES, slot + 1, product.name, "choice")
            self._choice(SWITCHES, slot + 1, YES if slot < self.offered else NO, [YES, NO])
        self._make_room(NAMES, (product.name for product in self.products))
        self._make_room(CHECKS, (f"Not tested: {each.name}" for each in self.study.attributes))
        if self.study.has_none:
            front.put(NAMES, self.slots + 1, NONE, "centred")
        for number, attribute in enumerate(self.study.attributes):
            row, column, values = LEVELS + number, 5 + 3 * number, _amounts(attribute)
            self.lists.across(0, column, [attribute.name, "Number", "Amount"], "header")
            for place, label in enumerate(attribute.levels):
                amount = values[place] if values else np.nan
                self.lists.across(place + 1, column, [label, place + 1, amount])
            front.put(row, 0, attribute.name)
            self._make_room(row, attribute.levels)
            for slot, product in enumerate(self.products, 1):
                level = product.levels[attribute.name]
                front.put(row, slot, level, "choice")
            rule: dict[str, Any] = {"validate": "list", "source": f"={self._level_list(number, 0)}"}
            if values:
                span = f"from {min(values):.10g} to {max(values):.10g}"
                advice = f"Pick a level, or type an amount {span}."
                rule |= {"show_error": False, "input_message": advice}
            front.cells.data_validation(row, 1, row, self.slots, rule)

    def _place(self, number: int, cell: str, amount: str) -> str:
        """The formula for a level's place among the reported ones, from 1; 0 if not tested."""
        attribute = self.study.attributes[number]
        labels, numbers, amounts = (self._level_list(number, part) for part in range(3))
        level_number = _look_up(cell, labels, numbers)
        if not (values := _amounts(attribute)):
            return f"={level_number}"
        low, high = f"MIN({amounts})", f"MAX({amounts})"
        if attribute.linear:
            first, last = f"INDEX({amounts},1)", f"INDEX({amounts},{len(values)})"
            inside = f"1+({amount}-{first})/({last}-{first})"
        else:
            below = f"MATCH({amount},{amounts},{1 if values[0] < values[-1] else -1})"
            left, right = f"INDEX({amounts},{below})", f"INDEX({amounts},{below}+1)"
            between = f"{below}+IF({amount}={left},0,({amount}-{left})/({right}-{left}))"
            inside = f"IF({level_number}>0,{level_number},{between})"
        return f"=IF(ISNUMBER({amount}),IF(AND({amount}>={low},{amount}<={high}),{inside},0),0)"

    def _amount(self, number: int, cell: str) -> str:
        """The formula for the amount of a level, or of a typed number."""
        labels, numbers, amounts = (self._level_list(number, part) for part in range(3))
        level_number = _look_up(cell, labels, numbers)
        typed = f'IF(ISNUMBER({cell}),{cell},IFERROR(VALUE({cell}&""),"{NO_SHARE}"))'
        return f"=IF({level_number}>0,INDEX({amounts},{level_number}),{typed})"

    def _coding(self) -> Floats:
        """A row per product: its loadings on the partworths, its places, and its amounts.

        Returns the loadings, (products, levels). A loading is 1 for a level that the product has,
        and is split between two levels for an amount that lies between them.
        """
        sheet, attributes = self.coding, self.study.attributes
        names = self.partworths.names
        places, amounts = 1 + len(names), 1 + len(names) + len(attributes)
        kinds = [f"{kind} of {each.name}" for kind in ("Place", "Amount") for each in attributes]
        sheet.across(0, 0, ["Product", *names, *kinds], "header")
        offers = offers_of(self.study, self.products)
        product_loadings = self.partworths.loadings(offers)
        for row, offer in enumerate(offers, 1):
            sheet.put(row, 0, row)
            column = 0
            for number, attribute in enumerate(attributes):
                cell = self.front.at(LEVELS + number, row)
                if values := _amounts(attribute):
                    amount = along(values, offer[number])
                    sheet.formula(row, amounts + number, self._amount(number, cell), amount)
                place = 1 + reported_places(attribute, offer[number])
                text = self._place(number, cell, sheet.at(row, amounts + number))
                sheet.formula(row, places + number, text, place)
                for rank in range(1, len(attribute.reported_levels) + 1):
                    text = f"=MAX(0,1-ABS({sheet.at(row, places + number)}-{rank}))"
                    sheet.formula(row, column + 1, text, product_loadings[row - 1, column])
                    column += 1
            self._interactions(row, product_loadings[row - 1])
            product_places = sheet.at(row, places, 1, len(attributes))
            titles = self.front.at(LEVELS, 0, len(attributes))
            wrong = f'"Not tested: "&INDEX({titles},MATCH(0,{product_places},0))'
            offered = f'{self.front.at(SWITCHES, row)}="{YES}"'
            text = f'=IF({offered},IF(MIN({product_places})>0,"{READY}",{wrong}),"{NO_SHARE}")'
            self.front.formula(
                CHECKS, row, text, READY if row <= self.offered else NO_SHARE, "centred"
            )
        return product_loadings

    def _interactions(self, row: int, loadings: Floats) -> None:
        """A product's loading on None is 0, and on a pair of levels the product of theirs."""
        sheet, columns = self.coding, self.partworths.columns
        column = self.partworths.values.shape[1]
        if self.study.has_none:
            sheet.put(row, column, 0)
        for pair in self.partworths.interactions:
            for levels in itertools.product(
                *(range(columns[i].start, columns[i].stop) for i in pair)
            ):
                text = "=" + "*".join(sheet.at(row, level + 1) for level in levels)
                sheet.formula(row, column + 1, text, loadings[column])
                column += 1

    def _respondents(self, coding: Floats) -> tuple[Floats, Floats, Floats]:
        """Write Workings. Return everyone's weight, shares of preference and first choices.

        Its columns: id, weight in use, top utility, the two rules' denominators, each product's
        utility, None's, the survey's weight, the partworths, and the group in each segment.
        """
        sheet, study, count = self.workings, self.partworths.study, len(self.utilities)
        given = study.weights_or_ones
        weights = given if self.weighted else np.ones(count)
        totals = np.full((count, self.slots + 1), _ABSENT)
        totals[:, : self.offered] = self.utilities @ coding[: self.offered].T
        if self.none:
            totals[:, -1] = self.utilities[:, self.none_column]
        top = totals.max(axis=1, keepdims=True)
        odds, wins = np.exp(self.plan.exponent * (totals - top)), totals >= top - TIE
        results = np.column_stack([weights, top, odds.sum(axis=1), wins.sum(axis=1), totals])
        codes = [
            np.tile(
                sum(number * people for number, people in enumerate(members.values(), 1)),
                self.per_person,
            )
            for members in self.report.groups.values()
        ]
        data = np.column_stack([given, self.utilities, *codes])
        header = ["Respondent", "Weight in use", "Top utility", "Sum of odds", "Tied at the top"]
        header += [f"Utility of product {slot + 1}" for slot in range(self.slots)]
        header += ["Utility of None", "Weight", *self.partworths.names, *self.report.groups]
        sheet.across(0, 0, header, "header")
        sheet.cells.freeze_panes(1, 1)
        formulas = self._row_formulas(coding.shape[1])
        for row, name in enumerate(study.respondents, 1):
            sheet.put(row, 0, str(name))
            for column, (text, value) in enumerate(zip(formulas, results[row - 1], strict=True), 1):
                sheet.formula(row, column, text.replace("#", str(row + 1)), value)
            sheet.across(row, len(formulas) + 1, data[row - 1].tolist())
        return weights, odds / results[:, [2]], wins / results[:, [3]]

    def _row_formulas(self, levels: int) -> list[str]:
        """The formulas of one respondent, with # for the row's number."""

        def cells(column: int, width: int = 1) -> str:
            first = f"{xl_col_to_name(column)}#"
            if width == 1:
                return first
            return f"{first}:{xl_col_to_name(column + width - 1)}#"

        given, totals = 6 + self.slots, cells(5, self.slots + 1)
        weight = f'=IF({self._setting(WEIGHTED)}="{YES}",{cells(given)},1)'
        if segments := len(self.report.groups):
            segment, group = self.lists.at(1, 3), self.lists.at(2, 3)
            codes = cells(given + 1 + self.utilities.shape[1], segments)
            weight += f"*IF({segment}>0,IF(INDEX({codes},1,{segment})={group},1,0),1)"
        partworths = cells(given + 1, levels)
        products = [
            f'=IF({self.front.at(SWITCHES, row)}="{YES}",'
            f"SUMPRODUCT({partworths},{self.coding.at(row, 1, 1, levels)}),{_ABSENT:G})"
            for row in range(1, self.slots + 1)
        ]
        of_none = cells(given + 1 + self.none_column)
        none = f'=IF({self._setting(OFFER_NONE)}="{YES}",{of_none},{_ABSENT:G})'
        return [
            weight,
            f"=MAX({totals})",
            f"=SUMPRODUCT(EXP({self._setting(EXPONENT)}*({totals}-C#)))",
            f"=SUMPRODUCT(1*({totals}>=C#-{TIE:G}))",
            *products,
            none if self.study.has_none else f"={_ABSENT:G}",
        ]

    def _shares(self, weights: Floats, preferences: Floats, firsts: Floats) -> None:
        front, count, exponent = self.front, len(self.utilities), self._setting(EXPONENT)
        weight, top, odds, tied = (self.workings.at(1, column, count) for column in range(1, 5))
        base, effective = np.count_nonzero(weights), weights.sum() ** 2 / (weights @ weights)
        front.formula(
            BASE, 1, f'=COUNTIF({weight},">0")/{self.per_person}', base / self.per_person, "base"
        )
        text = f"=SUM({weight})^2/SUMSQ({weight})/{self.per_person}"
        front.formula(EFFECTIVE, 1, text, effective / self.per_person, "base")
        on = f'COUNTIF({front.at(SWITCHES, 1, 1, self.slots)},"{YES}")'
        ready = f'COUNTIF({front.at(CHECKS, 1, 1, self.slots)},"{READY}")'
        problems = {
            f"{on}=0": "Offer at least one product.",
            f"{ready}<{on}": "Pick a tested level, or an amount within the tested range.",
            f"OR(N({exponent})<{LEAST_EXPONENT},N({exponent})>{MOST_EXPONENT})": (
                f"The exponent must be from {LEAST_EXPONENT} to {MOST_EXPONENT}."
            ),
            f"{self.lists.at(1, 3)}<0": "Pick the respondents from the list.",
        }
        tests = "".join(f'IF({test},"{message}",' for test, message in problems.items())
        front.formula(STATUS, 1, f'={tests}"{READY}"{")" * len(problems)}', READY, "heading")
        red = self.book.workbook.add_format({"font_color": "#C00000", "bold": True})
        for row, last in ((STATUS, 1), (CHECKS, self.slots)):
            test = f'=AND(B{row + 1}<>"{READY}",B{row + 1}<>"{NO_SHARE}")'
            rule = {"type": "formula", "criteria": test, "format": red}
            front.cells.conditional_format(row, 1, row, last, rule)
        for slot in range(self.options):
            is_none, total = slot == self.slots, self.workings.at(1, 5 + slot, count)
            switch = self._setting(OFFER_NONE) if is_none else front.at(SWITCHES, slot + 1)
            shown = f'AND({self._setting(STATUS)}="{READY}",{switch}="{YES}")'
            offered = self.none if is_none else slot < self.offered
            for row, individual, shares in (
                (PREFERENCE, f"EXP({exponent}*({total}-{top}))/{odds}", preferences),
                (FIRST_CHOICE, f"({total}>={top}-{TIE:G})/{tied}", firsts),
            ):
                text = f'=IF({shown},SUMPRODUCT({weight}*{individual})/SUM({weight}),"{NO_SHARE}")'
                share = np.average(shares[:, slot], weights=weights) if offered else NO_SHARE
                front.formula(row, slot + 1, text, share, "share")

    def _chart(self) -> None:
        chart = self.book.workbook.add_chart({"type": "column"})
        for row, colour in ((PREFERENCE, "#2F6DB5"), (FIRST_CHOICE, "#E0A030")):
            series = {
                "name": f"={self.front.at(row, 0)}",
                "categories": f"={self.front.at(NAMES, 1, 1, self.options)}",
                "values": f"={self.front.at(row, 1, 1, self.options)}",
                "fill": {"color": colour},
            }
            chart.add_series(series)
        chart.set_y_axis({"num_format": "0%", "name": "Preference share", "min": 0})
        chart.set_legend({"position": "bottom"})
        chart.set_size({"width": 900, "height": 280})
        self.front.cells.insert_chart(LEVELS + len(self.study.attributes) + 1, 0, chart)
