"""Size limits, set well above real studies. `docs/data.md` lists them for users."""

from conjoint_core.errors import InputError

FILE_MEGABYTES = 500
UNPACKED_MEGABYTES = 1_000
ROWS = 10_000_000
COLUMNS = 10_000
CELLS = 100_000_000  # of a sheet or an SPSS file
LEVELS = 200  # of one attribute
ALL_LEVELS = 1_000
ALTERNATIVES = 100  # in one task
ALTERNATIVES_PER_RESPONDENT = 4_000
KERNEL_AMOUNTS = 2_000  # different values of a linear attribute; memory grows with their square
RANKS = 101
PATH_SAMPLES = 500_000  # of a linear pooled path: ratings times the thresholds that see them
KERNEL_PATH_SAMPLES = 60_000  # the same, of any other path
KERNEL_PATH_PROFILES = 5_000
INDIVIDUAL_PATH_POINTS = 4_000
PATH_MEGABYTES = 600
MODEL_MEGABYTES = 2_000  # for one fit; the linear and two-step SVMs and the logit need no limit


def check(amount: float, limit: int, subject: str, unit: str, remedy: str) -> None:
    """Refuse an amount past its limit: “<subject> has <amount> <unit>…”."""
    if amount > limit:
        raise InputError(f"{subject} has {amount:,.0f} {unit}; the limit is {limit:,}. {remedy}")


def check_memory(size: float, model: str) -> None:
    """Refuse a fit that would need this many bytes."""
    if size / 1e6 > MODEL_MEGABYTES:
        raise InputError(
            f"{model} would need about {size / 1e6:,.0f} MB for this study; the limit is "
            f"{MODEL_MEGABYTES:,}. Use the heterogeneity-controlled SVM (svm), which takes any "
            "size, or fewer respondents, tasks a person or levels."
        )
