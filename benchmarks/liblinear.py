"""The fastest peer: problem (6) as one sparse SVM for scikit-learn's LIBLINEAR."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from conjoint_core.arrays import Floats, Integers

ACCURACY = 1e-4  # of the objective, relative to the optimum
TOLERANCES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6)


class Liblinear:
    """Rows [√(θ/(N(1+θ)))·d, 0, …, d/√(1+θ), …, 0], with every other row and label negated.

    The matrix is laid out here, outside any timing; a fit only scales it for θ.
    """

    def __init__(self, differences: Floats, starts: Integers) -> None:
        self.people, self.columns = len(starts) - 1, differences.shape[1]
        self.labels = np.where(np.arange(len(differences)) % 2, 1.0, -1.0)
        shared = sparse.coo_matrix(differences * self.labels[:, None])
        owners = np.repeat(np.arange(self.people), np.diff(starts))[shared.row]
        own = sparse.coo_matrix(
            (shared.data, (shared.row, shared.col + self.columns * owners)),
            shape=(len(differences), self.people * self.columns),
        )
        self._matrix = sparse.hstack([shared, own], format="csr")

    def matrix(self, theta: float) -> Any:
        scaled = self._matrix.copy()
        is_shared = scaled.indices < self.columns
        scaled.data *= np.where(is_shared, np.sqrt(theta / self.people), 1) / np.sqrt(1 + theta)
        return scaled

    def fit(self, matrix: Any, C: float, tol: float, passes: int) -> Any:
        """Stops at the tolerance or after so many passes, whichever comes first."""
        svc = LinearSVC(
            loss="hinge", fit_intercept=False, C=C, tol=tol, max_iter=passes, random_state=0
        )
        with warnings.catch_warnings(action="ignore"):
            return svc.fit(matrix, self.labels)

    def objective(self, matrix: Any, svc: Any) -> float:
        w = svc.coef_[0]
        return float(w @ w / 2 + svc.C * np.maximum(0, 1 - self.labels * (matrix @ w)).sum())

    def loosest(self, matrix: Any, C: float, optimum: float, passes: int) -> tuple[float, bool]:
        """The loosest tolerance that reaches the optimum, and whether one does in these passes."""
        for tol in TOLERANCES:
            svc = self.fit(matrix, C, tol, passes)
            if self.objective(matrix, svc) <= optimum * (1 + ACCURACY):
                return tol, True
            if svc.n_iter_ >= passes:
                break
        return tol, False
