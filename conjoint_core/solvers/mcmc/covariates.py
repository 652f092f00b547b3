"""What is known about a respondent shifts the mean of their coefficients:

    wᵢ ~ N(m + Γᵀzᵢ, Σ)

Most traits, such as a region, bear on few tastes or on none. So each entry of Γ has a
spike-and-slab prior (George and McCulloch 1997): it is exactly 0, or with the chance π it is normal
with the variance ψ. Each trait learns its own π and ψ, so one that is noise shifts next to nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.solvers.compiled.compiling import compiled

_CHANCE_PRIOR = 0.25, 4.0  # π is beta
_VARIANCE_PRIOR = 2.0, 0.4  # ψ is inverse gamma, with this shape and scale


class Covariates(NamedTuple):
    values: Floats  # (respondents, covariates) z, each column centred
    traits: Integers  # (covariates,) from 0; the groups of one trait share a number


@compiled
def _draw_effects(
    effects: Floats,
    evidence: Floats,
    gram: Floats,
    precision: Floats,
    variances: Floats,
    thresholds: Floats,
    normals: Floats,
) -> None:
    """Draw each entry of Γ in turn. `evidence` is Zᵀ·residuals·Σ⁻¹, and is kept up to date."""
    for k in range(effects.shape[0]):
        for j in range(effects.shape[1]):
            from_data = gram[k, k] * precision[j, j]
            pull = evidence[k, j] + from_data * effects[k, j]
            in_all = from_data + 1 / variances[k]
            log_bayes_factor = (pull * pull / in_all - math.log(in_all * variances[k])) / 2
            new = 0.0
            if log_bayes_factor > thresholds[k, j]:
                new = pull / in_all + normals[k, j] / math.sqrt(in_all)
            change, effects[k, j] = new - effects[k, j], new
            if change != 0.0:
                for row in range(effects.shape[0]):
                    for column in range(effects.shape[1]):
                        evidence[row, column] -= change * gram[row, k] * precision[j, column]


class Effects:
    """One chain's Γ."""

    def __init__(self, covariates: Covariates, columns: int) -> None:
        self._z, self._traits = covariates
        self._gram = self._z.T @ self._z
        self._entries = np.bincount(self._traits) * columns  # of each trait
        self.values = np.zeros((len(self._traits), columns))

    def draw(self, residuals: Floats, precision: Floats, rng: np.random.Generator) -> Floats:
        """Draw π, ψ and Γ, given everyone's wᵢ − m − Γᵀzᵢ. Return the change in their Γᵀzᵢ."""
        before, traits = self.values.copy(), self._traits
        active = np.bincount(traits, np.count_nonzero(before, axis=1))
        squares = np.bincount(traits, (before**2).sum(axis=1))
        # The log-odds of a beta draw, from two gamma draws, since π itself may round to 0.
        on = rng.standard_gamma(_CHANCE_PRIOR[0] + active) + 1e-300
        off = rng.standard_gamma(_CHANCE_PRIOR[1] + self._entries - active)
        shape, scale = _VARIANCE_PRIOR
        variances = (scale + squares / 2) / rng.standard_gamma(shape + active / 2)
        thresholds = rng.logistic(size=before.shape) - np.log(on / off)[traits, None]
        evidence = self._z.T @ residuals @ precision
        normals = rng.standard_normal(before.shape)
        _draw_effects(
            self.values, evidence, self._gram, precision, variances[traits], thresholds, normals
        )
        return self._z @ (self.values - before)
