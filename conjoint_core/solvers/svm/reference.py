"""The problem of `linear_svm`, as the paper writes it, for cvxpy.

It is slow, and independent of our own solver. All respondents' partworths form one long vector.
"""

from typing import Any

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.errors import ConvergenceError


def solve_with_cvxpy(
    differences: Floats, starts: Integers, C: float, theta: float, **clarabel: Any
) -> tuple[Floats, float]:
    """Return the partworths, one row a respondent, and the objective that Clarabel reports."""
    import cvxpy as cp  # half a second, so not before it is needed
    from scipy import sparse

    people, columns = len(starts) - 1, differences.shape[1]
    owners = np.repeat(np.arange(people), np.diff(starts))
    rows, row_columns = np.nonzero(differences)
    stacked = sparse.csr_array(
        (differences[rows, row_columns], (rows, owners[rows] * columns + row_columns)),
        shape=(len(differences), people * columns),
    )
    for_everyone = sparse.kron(np.ones((people, 1)), sparse.identity(columns), format="csr")

    w = cp.Variable(people * columns)
    w0 = cp.Variable(columns)
    slack = cp.Variable(len(differences), nonneg=True)
    penalty = cp.sum_squares(w) + theta * cp.sum_squares(w - for_everyone @ w0)
    problem = cp.Problem(cp.Minimize(penalty / 2 + C * cp.sum(slack)), [stacked @ w >= 1 - slack])
    try:
        problem.solve(solver=cp.CLARABEL, **clarabel)
    except cp.SolverError as error:
        raise ConvergenceError("The reference solver gave up at these settings.") from error
    if problem.status != cp.OPTIMAL:
        raise ConvergenceError(f"The reference solver ended with the status “{problem.status}”.")
    return np.reshape(np.asarray(w.value), (people, columns)), float(problem.value)
