"""LOG-Het: a logit whose respondents are drawn together in a learned metric."""

from dataclasses import dataclass

from conjoint_core.arrays import Floats
from conjoint_core.models.base import Climb
from conjoint_core.models.directions import DenseModel
from conjoint_core.models.settings import Setting, check_range, powers_of_two
from conjoint_core.progress import Progress
from conjoint_core.solvers.logit.log_het import solve_log_het
from conjoint_core.solvers.logit.multinomial import Tasks
from conjoint_core.solvers.svm.linear_svm import Solution

_GAMMA = Setting(
    name="gamma",
    symbol="γ",
    meaning="pull towards the average",
    advice="High γ makes people look more alike, most of all in the tastes that vary least.",
    grid=powers_of_two(-7, 7),
    span=powers_of_two(-10, 7),
)


@dataclass(frozen=True, kw_only=True)
class LogHet(DenseModel):
    """Problem (5) of López, Maldonado and Montoya (2017), with the logarithm that it omits:

        minimise Σᵢ (wᵢ − w₀)ᵀ D⁻¹ (wᵢ − w₀) − (1/γ) Σ ln P(chosen)

    over all wᵢ, w₀ and the positive semidefinite D of trace 1. It is convex.

    Parameters
    ----------
    gamma : the pull towards the population, from 2⁻¹² to 2²⁰.
    """

    label = "LOG-Het"
    purpose = "A logit that learns which tastes vary between people, without sampling."
    settings = (_GAMMA,)
    pooling = "gamma"
    climb = Climb(tuple({"gamma": 2.0**power} for power in (-5, -3, -1)), ({"gamma": 1},), 10)

    gamma: float = 2.0**-4

    def __post_init__(self) -> None:
        check_range("γ (gamma)", self.gamma, 2.0**-12, 2.0**20)

    @property
    def rank(self) -> tuple[float, ...]:
        return (-self.gamma,)

    def solve(self, tasks: Tasks, start: Floats, tol: float, progress: Progress) -> Solution:
        return solve_log_het(tasks, self.gamma, start, tol, progress)
