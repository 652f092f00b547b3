"""Finding the pairs of attributes that interact.

Each pair gets a score test. The model under test is a logit on the main effects and on everyone's
own out-of-fold utilities; without those, camps of people with different tastes would pass for
interactions. The scores are summed by respondent, since one person's tasks are not independent.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse

from conjoint_core.arrays import Floats
from conjoint_core.data import limits
from conjoint_core.data.study import NOT_SHOWN, Study
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.evaluation.validation import Validation
from conjoint_core.models.base import Model
from conjoint_core.models.coding import (
    Interactions,
    Pairs,
    coded_rows,
    coding_of,
    pair_coding,
    pair_size,
)
from conjoint_core.progress import Progress, part, silent
from conjoint_core.solvers.logit.multinomial import solve_logit

_LEVEL = 0.01  # of the tests of all pairs together
_BEYOND_DOUBT, _CLEAR_LOSS = 1e-8, 0.05  # p-values, of a pair and of a fall in validation
_MOST_FOUND = 6
_MOST_ROWS = 200_000  # of a large study, whose other people are not needed
_MOST_CELLS = 10_000_000  # rows times coded columns, which the tests hold in memory
_PEOPLE_FOR_A_CONTRAST = 4  # a pair with more contrasts cannot be tested
_MOST_COLUMNS = 300  # of the main effects, and of any one pair


def find_interactions(study: Study, model: Model, progress: Progress = silent) -> Interactions:
    """Add the clearest pair to the model, again and again, while validation supports it.

    One at a time, since in a design with few distinct tasks many pairs stand for the same effect.
    """
    if len(study.attributes) < 2 or coding_of(study).width > _MOST_COLUMNS:
        return ()
    study = _sample(study)
    if study.picks.sum() < 2:
        return ()

    def validated(pairs: Interactions) -> Predictions:
        start = 1 - 0.3 ** len(pairs)  # each round takes 70% of the progress that is left
        report = part(progress, start, start + 0.7 * (1 - start))
        predicted = Validation(study).predictions(model.with_interactions(pairs), report)
        return replace(predicted, scale=predicted.logit_scale())

    included: Interactions = ()
    predictions = validated(included)
    while len(included) < _MOST_FOUND:
        p_values = dict(pair_tests(predictions, included))
        clearest = min(p_values, key=p_values.__getitem__, default=None)
        if clearest is None or p_values[clearest] > _LEVEL / len(p_values):
            break
        with_it = validated((*included, clearest))
        if not _is_worth_having(p_values[clearest], with_it, predictions):
            break
        included, predictions = (*included, clearest), with_it
    return included


def _sample(study: Study) -> Study:
    """The study itself; or, if it is large, as many of its people as the tests need."""
    most_rows = min(_MOST_ROWS, _MOST_CELLS // coding_of(study).width)
    if len(study.codes) <= most_rows:
        return study
    size = study.n_respondents * most_rows // len(study.codes)
    shuffled = np.random.default_rng(0).permutation(study.n_respondents)
    return study.drawn(np.sort(shuffled[:size]))


def _is_worth_having(p_value: float, with_it: Predictions, without: Predictions) -> bool:
    """A pair also adds noise to each person's fit, which can hide a true gain from validation."""
    if with_it.rlh() > without.rlh():
        return True
    return p_value < _BEYOND_DOUBT and with_it.rlh_p_value(without) > _CLEAR_LOSS


def pair_tests(
    predictions: Predictions, included: Interactions = ()
) -> Iterator[tuple[tuple[str, str], float]]:
    """The p-value of each further pair that the design and the number of people let us test."""
    from scipy.special import chdtrc

    study = predictions.study
    logit = _Logit(predictions, included)
    for first, second in combinations(range(len(study.attributes)), 2):
        one, other = study.attributes[first], study.attributes[second]
        if (one.name, other.name) in included:
            continue
        values, levels = pair_size(one, other)
        if values > limits.PAIRS_OF_VALUES or levels > _MOST_COLUMNS:
            continue
        coding = pair_coding(one, other)
        if not 0 < coding.contrasts.shape[1] <= study.n_respondents / _PEOPLE_FOR_A_CONTRAST:
            continue
        codes = study.codes[:, [first, second]]
        rows = np.flatnonzero((codes != NOT_SHOWN).all(axis=1))
        cells = codes[rows, 0] * len(other.levels) + codes[rows, 1]
        shape = len(study.codes), len(coding.contrasts)
        columns = sparse.csr_array((coding.values[cells], (rows, coding.columns[cells])), shape)
        scores = logit.efficient_scores(columns) @ coding.contrasts
        variances, axes = np.linalg.eigh(scores.T @ scores)
        seen = variances > 1e-6 * study.n_tasks  # the rest is confounded with the main effects
        if seen.any():
            statistic = np.sum((scores.sum(axis=0) @ axes[:, seen]) ** 2 / variances[seen])
            yield (one.name, other.name), float(chdtrc(seen.sum(), statistic))


class _Logit:
    """The model under test, fitted."""

    def __init__(self, predictions: Predictions, included: Interactions) -> None:
        study = predictions.study
        coding = coding_of(study, interactions=included)
        everything = np.arange(len(study.codes))
        individual = predictions.scale * predictions.utilities
        x = np.column_stack([coded_rows(coding, study, everything), individual])
        pairs, start = Pairs(study, coding), np.append(np.zeros(coding.width), 1.0)
        differences = x[pairs.winners] - x[pairs.losers]
        solution = solve_logit(differences, pairs.task_starts, study.respondent_starts, start)
        chances = Predictions(study, x @ solution.coefficients).probabilities()
        means = np.add.reduceat(chances[:, None] * x, study.task_starts[:-1])
        surprises = -chances
        surprises[study.chosen_rows] += 1.0
        # (respondents, rows): sums each respondent's surprises, times any column.
        self._by_respondent = sparse.csr_array((surprises, everything, study.respondent_row_starts))
        self._centred = chances[:, None] * (x - np.repeat(means, study.task_sizes, axis=0))
        gradients = np.asarray(self._by_respondent @ x, np.float64)
        self._steps = np.linalg.solve(solution.hessian, gradients.T).T

    def efficient_scores(self, columns: sparse.csr_array) -> Floats:
        """(respondents, columns): the gradient of the log-likelihood in some further columns.

        The part that the fitted columns could take up is projected out.
        """
        explained = self._steps @ (columns.T @ self._centred).T
        return np.asarray((self._by_respondent @ columns).toarray() - explained)
