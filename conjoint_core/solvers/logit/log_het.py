"""The solver of LOG-Het, by accelerated proximal gradients.

LOG-Het is the model of Evgeniou, Pontil and Toubia (2007), and problem (5) in López, Maldonado
and Montoya (2017). It is a logit with partworths wᵢ for each respondent, and the penalty
Σ (wᵢ − w₀)ᵀD⁻¹(wᵢ − w₀), in which w₀ and a matrix D of trace 1 are estimated too.

With Z the matrix of *deviations* wᵢ − w₀, the best D is ∝ (ZᵀZ)^½, and then the penalty is the
square of Z's nuclear norm. The best w₀ is the mean. So, times γ, the problem is

    minimise  γ·‖Z‖²_* − Σ ln P(chosen) + ½·ridge·‖w₀‖²

which needs no ε to keep D invertible. The ridge is the pooled logit's. Each step is:

1. From a point `ahead` of the partworths, go down the likelihood's gradient: w₀ in the metric of
   the pooled Hessian, and Z plainly.
2. Apply the penalty, by shrinking Z's singular values.
3. If the likelihood curved more than the step's length allows, halve the length and go to 1.
4. Look ahead along the step by Nesterov's momentum, which restarts when it points uphill.

Every few steps, the duality gap says whether to stop. Partworths, deviations and their gradients
are (respondents, columns).
"""

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.logit.multinomial import RIDGE, Tasks, likelihood
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, Solution

_MOST_STEPS = 50_000
_PATIENCE = 1_000  # steps, after which a certified gap will do
_STEPS_A_ROUND = 10  # between two checks of the gap, and two updates of the metric


def _shrink(deviations: Floats, strength: float) -> tuple[Floats, float]:
    """The Z that minimises ½‖Z − deviations‖² + ½·strength·‖Z‖²_*, and its nuclear norm."""
    squares, axes = np.linalg.eigh(deviations.T @ deviations)
    singular, axes = np.sqrt(np.maximum(squares[::-1], 1e-300)), axes[:, ::-1]
    counts = np.arange(1, len(singular) + 1)
    cut = np.max(strength * np.cumsum(singular) / (1 + strength * counts))
    kept = np.maximum(singular - cut, 0.0)
    return deviations @ ((axes * (kept / singular)) @ axes.T), float(kept.sum())


def _duality_gap(partworths: Floats, gradients: Floats, gamma: float, norm: float) -> float:
    """Fenchel's absolute gap, at the multipliers that the likelihood's gradients suggest."""
    mean, total = partworths.mean(axis=0), gradients.sum(axis=0)
    centred = gradients - total / len(partworths)
    gap = gamma * norm**2 + np.vdot(partworths - mean, centred)
    gap += np.linalg.eigvalsh(centred.T @ centred)[-1] / (4 * gamma)
    return float(abs(gap + np.sum((total + RIDGE * mean) ** 2) / (2 * RIDGE)))


def solve_log_het(
    tasks: Tasks, gamma: float, start: Floats, tol: float, progress: Progress = silent
) -> Solution:
    """Solve to a relative duality gap of `tol`. The objective is the paper's, not times γ."""
    partworths = ahead = start
    people, identity = len(start), np.eye(start.shape[1])
    momentum, length = 1.0, 1.0
    norm = np.inf  # ‖Z‖_*, which the first step finds
    for number in range(_MOST_STEPS):
        if number % _STEPS_A_ROUND == 0:
            loss, gradients, (hessian,) = likelihood(tasks, partworths, hessians=1)
            mean = partworths.mean(axis=0)
            objective = gamma * norm**2 + loss + RIDGE * mean @ mean / 2
            gap = 1.0
            if number > 0:
                gap = _duality_gap(partworths, gradients, gamma, norm) / objective
            enough = tol if number < _PATIENCE else max(tol, CERTIFIED_GAP)
            if gap <= enough:
                return Solution(partworths, float(objective / gamma), float(gap), number)
            progress(float(np.log(min(gap, 1)) / np.log(tol)))
            # Rare levels would slow w₀, so its steps are measured by the pooled Hessian.
            metric = 2 * hessian + RIDGE * identity
            inverse, stiffness = np.linalg.inv(metric), np.linalg.eigvalsh(metric)[-1] / people

        _, gradients, _ = likelihood(tasks, ahead)
        mean, total = ahead.mean(axis=0), gradients.sum(axis=0)
        deviations = ahead - mean
        deviation_gradients = gradients - total / people
        mean_gradient = total + RIDGE * mean
        while True:
            reach = length / stiffness
            shrunk, norm = _shrink(deviations - reach * deviation_gradients, 2 * gamma * reach)
            deviation_step = shrunk - deviations
            mean_step = -length * inverse @ mean_gradient
            trial = shrunk + (mean + mean_step)
            # Gradients, unlike values, still tell a safe step when the changes are tiny.
            _, new_gradients, _ = likelihood(tasks, trial)
            new_mean_gradient = new_gradients.sum(axis=0) + RIDGE * (mean + mean_step)
            curvature = np.vdot(new_gradients - deviation_gradients, deviation_step)
            curvature += (new_mean_gradient - mean_gradient) @ mean_step
            allowed = np.vdot(deviation_step, deviation_step) / reach
            allowed += mean_step @ metric @ mean_step / length
            if not curvature > allowed:
                break
            length /= 2
        if np.vdot(trial - ahead, trial - partworths) < 0:  # the momentum points uphill
            momentum = 1.0
        next_momentum = (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        ahead = trial + (momentum - 1) / next_momentum * (trial - partworths)
        partworths, momentum = trial, next_momentum
        length = min(1.05 * length, 2.0)
    raise ConvergenceError(f"LOG-Het at γ = {gamma:g} could not be proved optimal. Try a larger γ.")
