"""Size limits, set well above real studies. `docs/data.md` lists them for users."""

import math

from conjoint_core.errors import InputError

FILE_MEGABYTES = 500
UNPACKED_MEGABYTES = 1_000
READER_MEGABYTES = 8_000  # of memory, for the process that opens a workbook or an SPSS file
ROWS = 10_000_000
COLUMNS = 10_000
CELLS = 500_000_000  # of a text file, and of the long table that any layout becomes
SHEET_CELLS = 100_000_000  # of a workbook or an SPSS file
LEVELS = 800  # of one attribute
ALL_LEVELS = 1_000
ALTERNATIVES = 100  # in one task
ALTERNATIVES_PER_RESPONDENT = 4_000
KERNEL_AMOUNTS = 2_000  # different values of a linear attribute; memory grows with their square
PAIRS_OF_VALUES = 1_000_000  # of two attributes that interact
RANKS = 101
PATH_SAMPLES = 500_000  # of a linear path: ratings times the thresholds that see them
KERNEL_PATH_SAMPLES = 60_000  # the same, of any other path
KERNEL_PATH_PROFILES = 5_000
DENSE_INDIVIDUAL_PATH_POINTS = 4_000  # where a kernel has nearly as many profiles as ratings
INDIVIDUAL_PATH_WORK = 2e10  # samples times the operations of one event: about a minute a path
INDIVIDUAL_PATH_MEGABYTES = 600  # of the engine's rows, for each thread
CHOICE_PATH_CELLS = 30_000_000  # comparisons times coded columns: about two minutes
CHOICE_PATH_COLUMNS = 40  # past this, an event costs their square, and the limit shrinks to match
PATH_MEGABYTES = 250  # past this, a stored path keeps only some of its solutions
MODEL_MEGABYTES = 2_000  # for one fit; the linear and two-step SVMs and the logit need no limit

FEWER_COLUMNS = "Remove the columns that the analysis does not need."


def check(amount: float, limit: int, subject: str, unit: str, remedy: str) -> None:
    """Refuse an amount past its limit: “<subject> has <amount> <unit>…”."""
    if amount > limit:
        amount = math.ceil(amount)
        raise InputError(f"{subject} has {amount:,} {unit}; the limit is {limit:,}. {remedy}")


def check_rows(rows: float, subject: str) -> None:
    check(rows, ROWS, subject, "rows", "Use a sample of the respondents.")


def check_columns(columns: int, subject: str) -> None:
    check(columns, COLUMNS, subject, "columns", FEWER_COLUMNS)


def check_table(rows: int, columns: int, subject: str) -> None:
    """Refuse the table with a row for each alternative that a file would become."""
    subject += ", with a row for each alternative shown,"
    check_rows(rows, subject)
    check(rows * columns, CELLS, subject, "cells", FEWER_COLUMNS)


def check_unpacked(size: int, subject: str, remedy: str) -> None:
    check(size / 1e6, UNPACKED_MEGABYTES, subject, "MB unpacked", remedy)


def check_memory(size: float, model: str) -> None:
    """Refuse a fit that would need this many bytes."""
    if size / 1e6 > MODEL_MEGABYTES:
        raise InputError(
            f"{model} would need about {size / 1e6:,.0f} MB for this study; the limit is "
            f"{MODEL_MEGABYTES:,}. Use the heterogeneity-controlled SVM, which takes any "
            "size, or fewer respondents, tasks a person or levels."
        )
