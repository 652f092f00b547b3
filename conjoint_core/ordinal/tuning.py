"""Tuning θ and σ. Each value tried is judged at its own best C, along whole paths."""

from dataclasses import replace
from typing import NamedTuple

from conjoint_core.errors import ConvergenceError
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.folds import Split
from conjoint_core.ordinal.forecasts import Forecasts, forecast_all, joined
from conjoint_core.progress import Progress, part

_STEPS = {"sigma": 2.0, "theta": 4.0}  # from one value to the next, as a factor
_MOST_STEPS = 3  # from the first value, either way
_ENOUGH_CASES = 2_000  # left out, to tell two values apart
_FEWEST_FOLDS = 2
_LEAST_GAIN = 0.005  # of the MAE; chasing less only carries the best C to the end of the path


class Trial(NamedTuple):
    design: Design
    folds: list[Forecasts]  # of the first few folds
    mae: float


def _first_folds(splits: list[Split]) -> list[Split]:
    count = len(splits)
    while count > _FEWEST_FOLDS and sum(len(s.left_out) for s in splits[:count]) > _ENOUGH_CASES:
        count -= 1
    return splits[:count]


def tuned(design: Design, names: list[str], splits: list[Split], progress: Progress) -> Trial:
    """Step each named setting up, or else down, for as long as the validation error falls."""
    splits, tried = _first_folds(splits), 0

    def attempt(candidate: Design) -> Trial:
        nonlocal tried
        share = part(progress, 1 - 0.7**tried, 1 - 0.7 ** (tried + 1))
        tried += 1
        folds = forecast_all(candidate, splits, share)
        return Trial(candidate, folds, joined(folds).lowest_mae)

    def climbed(best: Trial, name: str, factor: float) -> Trial:
        for _ in range(_MOST_STEPS):
            model = best.design.model
            model = replace(model, **{name: factor * getattr(model, name)})
            try:
                trial = attempt(Design(design.ratings, model))
            except ConvergenceError:
                break
            if trial.mae >= (1 - _LEAST_GAIN) * best.mae:
                break
            best = trial
        return best

    best = attempt(design)
    for name in names:
        higher = climbed(best, name, _STEPS[name])
        best = climbed(best, name, 1 / _STEPS[name]) if higher is best else higher
    return best
