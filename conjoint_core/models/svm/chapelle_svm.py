"""Chapelle and Harchaoui's SVM, in which each person also learns from everyone else's answers."""

from dataclasses import dataclass, replace

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.models.base import Climb
from conjoint_core.models.directions import DenseModel
from conjoint_core.models.settings import C_SETTING, LARGEST_C, SMALLEST_C, check_range
from conjoint_core.progress import Progress
from conjoint_core.solvers.logit.multinomial import Tasks
from conjoint_core.solvers.svm.linear_svm import Solution
from conjoint_core.solvers.svm.squared_hinge import solve_squared_hinge

_OWN = replace(C_SETTING, meaning="trust in one's own answers")
_OTHERS = replace(
    C_SETTING,
    name="C_hat",
    symbol="Ĉ",
    meaning="trust in everyone else's",
    advice="The further Ĉ is above C, the more alike people look.",
    extremes=(0.0,),
)


@dataclass(frozen=True, kw_only=True)
class ChapelleSVM(DenseModel):
    """Problem (4) of López, Maldonado and Montoya (2017), for a respondent with q of all Q tasks:

        minimise ‖w‖² + C/q Σ_own max(0, 1 − w·d)² + Ĉ/(Q − q) Σ_others max(0, 1 − w·d)²

    The objective is the sum over respondents. Time grows with their number times that of the
    distinct differences, which stops growing once a design's versions repeat.

    Parameters
    ----------
    C : the price of one's own choices, from 1e-9 to 2²⁰.
    C_hat : Ĉ, the price of everyone else's, from 0 to 2²⁰.
    """

    label = "Chapelle and Harchaoui's SVM"
    purpose = "Fits each person to their own answers and to everyone else's. Slow in large studies."
    settings = (_OWN, _OTHERS)
    pooling = "C_hat"
    climb = Climb(
        tuple({"C": 2.0**c, "C_hat": 2.0 ** (c + more)} for c in (-2, 2) for more in (-1, 1, 3)),
        ({"C": 1, "C_hat": 1},),
        budget=18,
    )

    C: float = 1.0
    C_hat: float = 1.0

    def __post_init__(self) -> None:
        check_range("C", self.C, SMALLEST_C, LARGEST_C)
        check_range("Ĉ (C-hat)", self.C_hat, 0, LARGEST_C)

    def solve(self, tasks: Tasks, start: Floats, tol: float, progress: Progress) -> Solution:
        counts = np.diff(tasks.respondent_starts)
        own, others = (
            self.C / np.maximum(counts, 1),
            self.C_hat / np.maximum(counts.sum() - counts, 1),
        )
        rows, starts = tasks.differences[:, : start.shape[1]], tasks.starts[tasks.respondent_starts]
        return solve_squared_hinge(rows, starts, own, others, start, tol, progress)
