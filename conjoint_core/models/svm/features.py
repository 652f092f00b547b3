"""From a study's answers to the rows of the linear SVM, and from its solution back."""

import numpy as np

from conjoint_core.arrays import Floats, Integers
from conjoint_core.data.study import Study
from conjoint_core.models.coding import Pairs, centre


class Features:
    """The rows that the paper's solver gets, made when they are asked for.

    Each is a difference d times a `root` of the covariance, which is the same as measuring lengths
    by xᵀΣ⁻¹x. If traits bear on tastes, one more column says what they add to that difference.
    """

    def __init__(self, study: Study, pairs: Pairs, root: Floats | None, shifts: Floats | None):
        self.study, self.pairs, self._root, self._shifts = study, pairs, root, shifts
        self._owners = np.repeat(np.arange(study.n_respondents), np.diff(pairs.respondent_starts))

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.pairs.shape
        columns = columns if self._root is None else self._root.shape[1]
        return rows, columns if self._shifts is None else columns + 1

    def __getitem__(self, rows: slice | Integers, /) -> Floats:
        differences = self.pairs[rows]
        features = differences if self._root is None else differences @ self._root
        if self._shifts is None:
            return features
        added = np.einsum("ij,ij->i", differences, self._shifts[self._owners[rows]])
        return np.column_stack([features, added])

    def coefficients(self, solved: Floats) -> Floats:
        """Everyone's coefficients of these features, as those of the coded columns."""
        tastes = solved if self._shifts is None else solved[:, :-1]
        coded = tastes.copy() if self._root is None else tastes @ self._root.T
        if self._shifts is not None:
            coded += solved[:, -1:] * self._shifts
        centre(self.pairs.coding, coded)  # the optimum is centred, but a point near it need not be
        return coded
