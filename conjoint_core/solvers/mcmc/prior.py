"""The prior of the mixed logit.

Respondent i has the coefficients wᵢ, one for each column of the design:

    wᵢ ~ N(m, Σ),    m | Σ ~ N(0, 100·Σ),    Σ ~ inverse Wishart(ν, ν·diag(v))

This is the model of Rossi, Allenby and McCulloch (2005), with two additions. The variances v may be
learned, each from a Gamma(2, 2) prior. And a column may be skewed: with the skew s, the choices
follow the *taste* w + s·√(w² + 1) in place of the coefficient w. `covariates` lets m differ
between respondents.
"""

from dataclasses import dataclass

import numpy as np

from conjoint_core.arrays import Floats, Integers

MEAN_PRECISION = 0.01  # of m, in respondents
VARIANCE_SHAPE = 2.0  # the shape and the rate of the gamma prior on a learned variance


@dataclass(frozen=True, eq=False)
class Prior:
    freedom: float  # ν
    groups: Integers  # (columns,) those that share a learned variance; empty if all of v is 1
    skews: Floats  # (columns,) from −1 to 1

    @property
    def columns(self) -> int:
        return len(self.skews)

    @staticmethod
    def standard(columns: int) -> "Prior":
        """The default of R's bayesm."""
        return Prior(columns + 3.0, np.empty(0, np.int64), np.zeros(columns))

    @staticmethod
    def learned(groups: Integers, skews: Floats) -> "Prior":
        """The data say how much each group of columns varies between people."""
        return Prior(2.0 * len(groups) + 5, groups, skews)
