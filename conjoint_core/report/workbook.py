"""report.xlsx: the results as sheets."""

import io

import pandas as pd
from xlsxwriter import Workbook

from conjoint_core.market.plan import RULES
from conjoint_core.report.contents import NO_SHARES, NO_UTILITIES, NOT_MARKET_SHARE, Report
from conjoint_core.report.method import method_note
from conjoint_core.report.sheets import Book, Sheet
from conjoint_core.report.simulator import Simulator

MOST_RESPONDENTS = 10_000  # for the simulator and the sheets with a row per respondent
MOST_UTILITIES = 300_000  # the same: respondents times levels
_NOT_ADDITIVE = (
    "This workbook has no simulator. In a kernel model a level's worth depends on the product's "
    "other levels, so adding up partworths would give wrong shares. The Scenarios sheet has the "
    "model's own shares. Simulate others in Conjoint Lab, or export a model without a kernel."
)
_WIDE = 120  # characters in a line of a paragraph


def too_large(report: Report) -> str:
    """Why the workbook leaves out individual results; empty if it does not."""
    people, levels = report.raw.matrix.shape
    if people <= MOST_RESPONDENTS and people * levels <= MOST_UTILITIES:
        return ""
    return (
        f"The workbook has no simulator and no individual results: the study has {people:,} "
        f"respondents and {people * levels:,} utilities, and the limits are {MOST_RESPONDENTS:,} "
        f"and {MOST_UTILITIES:,}. Its averages and scenarios count everyone, and utilities.csv "
        "has everyone's utilities."
    )


def without_simulator(report: Report) -> str:
    """Why the workbook has no simulator; empty if it has one."""
    if report.estimate.scale == 0:
        return NO_UTILITIES
    return too_large(report) or ("" if report.estimate.fit.is_additive else _NOT_ADDITIVE)


def workbook(report: Report) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as opened:
        book = Book(opened)
        _method(Sheet(book, "Method", _WIDE), report)
        reason = without_simulator(report)
        front = Sheet(book, "Simulator", _WIDE if reason else 32, 19)
        _summaries(book, report)
        if not too_large(report):
            _individuals(book, report)
        if reason:
            _paragraphs(front, "No simulator", [reason])
        else:
            Simulator(book, front, report).write()
    return file.getvalue()


def _paragraphs(sheet: Sheet, title: str, paragraphs: list[str]) -> None:
    sheet.cells.hide_gridlines(2)
    sheet.line(title, "heading")
    for text in paragraphs:
        sheet.cells.set_row(sheet.free, min(15 * (len(text) // _WIDE + 2), 400))
        sheet.line(text, "paragraph")


def _method(sheet: Sheet, report: Report) -> None:
    sheet.line(f"Conjoint analysis of {report.name}", "title")
    sheet.line("")
    if report.warnings:
        _paragraphs(sheet, "Read this first", report.warnings)
    _paragraphs(sheet, "Method note", method_note(report))


def _summaries(book: Book, report: Report) -> None:
    sheet = Sheet(book, "Scenarios", width=26)
    sheet.line(f"{RULES[report.plan.rule]}, as exported. {NOT_MARKET_SHARE}")
    sheet.line("")
    for outcome in report.outcomes:
        sheet.line(outcome.scenario.name, "title")
        if caveat := report.caveat(outcome.scenario):
            sheet.line(caveat)
        sheet.table(outcome.products)
        if outcome.shares is None:
            sheet.line(f"{NO_SHARES} {outcome.problem}")
        else:
            percent = 100 * outcome.shares
            sheet.table(percent.rename_axis("Product").to_frame("Preference share (%)"))
    sheet, measure = Sheet(book, "Partworths", width=26), report.estimate.fit.measure
    sheet.table(report.averages(report.centred), f"{measure}: zero-centred diffs")
    sheet.table(report.averages(report.raw), f"{measure}: raw (logit scale)")
    for detail in report.estimate.details:
        sheet.line(detail.title, "heading")
        sheet.line(detail.explanation)
        sheet.table(detail.table)
    Sheet(book, "Importances").table(report.importances, "Importance (%)")
    Sheet(book, "Validation", 40).table(report.hit_rates, "Hit rates, not weighted")
    if report.segments:
        sheet = Sheet(book, "Segments", width=26)
        for segment, tables in report.segments.items():
            sheet.line(segment, "title")
            sheet.line(report.differences[segment])
            for title, table in tables.items():
                sheet.table(table, title, first=2)


def _individuals(book: Book, report: Report) -> None:
    tables: dict[str, pd.DataFrame] = {
        "Raw utilities": report.raw.frame(),
        "Zero-centred utilities": report.centred.frame(),
        "Individual importances": report.raw.importances(),
    }
    for name, table in tables.items():
        sheet = Sheet(book, name, 14)
        sheet.table(table.rename_axis("Respondent"))
        sheet.cells.freeze_panes(1, 1)
