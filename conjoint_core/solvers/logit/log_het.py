"""The solver of LOG-Het, by accelerated proximal gradients.

With Z the matrix of rows wᵢ − w₀, the best D of trace 1 is ∝ (ZᵀZ)^½, and then Σ zᵢᵀD⁻¹zᵢ is the
square of Z's nuclear norm. The best w₀ is the mean. So, times γ, the problem is

    minimise  γ·‖Z‖²_* − Σ ln P(chosen) + ½·ridge·‖w₀‖²

which needs no ε to keep D invertible. The ridge is the pooled logit's.
"""

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.errors import ConvergenceError
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.logit.multinomial import RIDGE, Tasks, likelihood
from conjoint_core.solvers.svm.linear_svm import CERTIFIED_GAP, Solution

_MOST_STEPS = 50_000
_STEPS_A_ROUND = 10  # between two checks of the gap, and two updates of the metric


def _shrink(deviations: Floats, strength: float) -> tuple[Floats, float]:
    """The Z that minimises ½‖Z − deviations‖² + ½·strength·‖Z‖²_*, and its nuclear norm."""
    squares, axes = np.linalg.eigh(deviations.T @ deviations)
    values, axes = np.sqrt(np.maximum(squares[::-1], 1e-300)), axes[:, ::-1]
    cut = np.max(strength * np.cumsum(values) / (1 + strength * np.arange(1, len(values) + 1)))
    kept = np.maximum(values - cut, 0.0)
    return deviations @ ((axes * (kept / values)) @ axes.T), float(kept.sum())


def solve_log_het(
    tasks: Tasks, gamma: float, start: Floats, tol: float, progress: Progress = silent
) -> Solution:
    """Solve to a relative duality gap of `tol`. The objective is the paper's, not times γ."""
    weights = ahead = start
    people, identity = len(start), np.eye(start.shape[1])
    momentum, length, norm = 1.0, 1.0, np.inf
    for number in range(_MOST_STEPS):
        if number % _STEPS_A_ROUND == 0:
            loss, gradients, (hessian,) = likelihood(tasks, weights, hessians=1)
            mean, pull = weights.mean(axis=0), gradients.sum(axis=0)
            gradients = gradients - pull / people
            objective = gamma * norm**2 + loss + RIDGE * mean @ mean / 2
            # Fenchel's gap, at the multipliers that the likelihood's gradient suggests.
            gap = gamma * norm**2 + np.vdot(weights - mean, gradients)
            gap += np.linalg.eigvalsh(gradients.T @ gradients)[-1] / (4 * gamma)
            gap = abs(gap + np.sum((pull + RIDGE * mean) ** 2) / (2 * RIDGE))
            gap = gap / objective if number else 1.0
            if gap <= (tol if number < _MOST_STEPS / 50 else max(tol, CERTIFIED_GAP)):
                return Solution(weights, float(objective / gamma), float(gap), number)
            progress(float(np.log(min(gap, 1)) / np.log(tol)))
            # Rare levels would slow w₀, so its steps are measured by the pooled Hessian.
            metric = 2 * hessian + RIDGE * identity
            inverse, stiffness = np.linalg.inv(metric), np.linalg.eigvalsh(metric)[-1] / people

        loss, gradients, _ = likelihood(tasks, ahead)
        mean, pull = ahead.mean(axis=0), gradients.sum(axis=0)
        own, gradients, pull = ahead - mean, gradients - pull / people, pull + RIDGE * mean
        while True:
            reach = length / stiffness
            deviations, norm = _shrink(own - reach * gradients, 2 * gamma * reach)
            moved, shift = deviations - own, -length * inverse @ pull
            trial = deviations + (mean + shift)
            # Gradients, unlike values, still tell a safe step when the changes are tiny.
            _, after, _ = likelihood(tasks, trial)
            bend = (
                np.vdot(after - gradients, moved)
                + (after.sum(axis=0) + RIDGE * (mean + shift) - pull) @ shift
            )
            if not bend > np.vdot(moved, moved) / reach + shift @ metric @ shift / length:
                break
            length /= 2
        if np.vdot(trial - ahead, trial - weights) < 0:  # the momentum points uphill
            momentum = 1.0
        following = (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        ahead = trial + (momentum - 1) / following * (trial - weights)
        weights, momentum, length = trial, following, min(1.05 * length, 2.0)
    raise ConvergenceError(f"LOG-Het at γ = {gamma:g} could not be proved optimal. Try a larger γ.")
