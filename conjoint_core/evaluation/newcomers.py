"""How well a model predicts people whom it has not seen, which is what a simulator does."""

from weakref import WeakKeyDictionary

import numpy as np

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import Study
from conjoint_core.evaluation.analysis import calibrate
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.models.base import Model
from conjoint_core.models.buyers import buyers_of
from conjoint_core.progress import Progress, part, silent

_FEWEST_PEOPLE = 10
_MOST_ROWS = 30_000  # that are predicted; a larger study gives a sample of its people
_MOST_BUYERS = 1_000
_TASKS_AT_ONCE = 250

_HALVES: WeakKeyDictionary[Study, list[Study]] = WeakKeyDictionary()  # which models then share


def predict_newcomers(
    study: Study, model: Model, *, progress: Progress = silent
) -> Predictions | None:
    """Fit each half of the people, and predict the other's choices by the buyers' shares.

    The predictions' utilities are the logarithms of those shares. None with too few people.
    """
    answered = np.flatnonzero(study.task_counts)
    if len(answered) < _FEWEST_PEOPLE or not study.product_picks.any():
        return None
    shuffled = np.random.default_rng(0).permutation(answered)
    if study not in _HALVES:
        _HALVES[study] = [study.drawn(np.sort(shuffled[half::2])) for half in (0, 1)]
    count = max(len(answered) * _MOST_ROWS // len(study.codes), _FEWEST_PEOPLE)
    tested = study.select(np.isin(study.task_respondents, shuffled[:count]))
    log_shares = np.empty(len(tested.codes))
    for number, half in enumerate(_HALVES[study]):
        tasks = ~np.isin(tested.task_respondents, shuffled[number::2])  # those of the other half
        report = part(progress, number / 2, (number + 1) / 2)
        log_shares[tested.rows_of(tasks)] = _log_shares(half, model, tested.select(tasks), report)
    return Predictions(tested, log_shares)


def _log_shares(known: Study, model: Model, tasks: Study, progress: Progress) -> Floats:
    """For each row of `tasks`, ln of its share among the buyers of a fit to the `known` people."""
    fit = model.fit(known, progress=part(progress, 0, 0.4))
    buyers, scale = buyers_of(fit, part(progress, 0.4, 0.6)), 0.0
    if buyers is None or not fit.is_additive:
        estimated = calibrate(fit, model, progress=part(progress, 0.6, 0.8))
        buyers, scale = estimated.buyers, estimated.scale
    per_person = max(_MOST_BUYERS // known.n_respondents, 1)
    matrix = buyers.matrix[: min(per_person * known.n_respondents, 4 * _MOST_BUYERS)]
    owners = np.arange(len(matrix)) % known.n_respondents
    shares = []
    for first in range(0, tasks.n_tasks, _TASKS_AT_ONCE):
        progress(0.8 + 0.2 * first / tasks.n_tasks)
        starts = tasks.task_starts[first : first + _TASKS_AT_ONCE + 1]
        rows = slice(starts[0], starts[-1])
        utilities = buyers.row_loadings(tasks, rows) @ matrix.T
        if not fit.is_additive:
            is_product: Flags = ~tasks.is_none[rows]
            beyond = fit.beyond_partworths(tasks.codes[rows][is_product].astype(np.float64))
            utilities[is_product] += scale * beyond[owners].T
        odds = np.exp(np.clip(utilities, -60, 60, out=utilities), dtype=np.float32)
        totals = np.add.reduceat(odds, starts[:-1] - starts[0])
        shares.append((odds / np.repeat(totals, np.diff(starts), axis=0)).mean(axis=1))
    return np.log(np.maximum(np.concatenate(shares), 1e-12, dtype=np.float64))
