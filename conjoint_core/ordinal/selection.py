"""Choosing the model and C by validation, and assessing that choice on a holdout.

1. `candidates` lists the designs that the settings leave open and the size limits allow.
2. `splits_of` sets a holdout aside, and deals the other cases into folds.
3. `_contest` tunes θ and σ, and cross-validates each design along its whole path. The lowest mean
   absolute error (MAE) at any C wins, and the winner predicts the holdout.
4. The baselines are judged on the same folds and holdout.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Integers
from conjoint_core.data.ratings import Ratings
from conjoint_core.errors import ConvergenceError, InputError
from conjoint_core.ordinal.baselines import MEDIAN, baselines
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.folds import Split, splits_of
from conjoint_core.ordinal.forecasts import Errors, Forecasts, errors_of, forecast_all, joined
from conjoint_core.ordinal.model import AUTOMATIC, SVOR
from conjoint_core.ordinal.size import advice, excess
from conjoint_core.ordinal.tuning import tuned
from conjoint_core.progress import Progress, part, silent

LONGEST_UNBANDED = 11  # ranks; the time of implicit constraints grows with their square


def _kinds_of_constraints(ratings: Ratings, model: SVOR) -> list[str]:
    """They depend on the scale alone, so that a smaller study never takes a slower way."""
    ranks = len(np.unique(ratings.ranks))
    if model.constraints != AUTOMATIC:
        return [model.constraints]
    if ranks > LONGEST_UNBANDED:
        return ["banded"]
    if ranks > 2:
        return ["implicit", "explicit"]
    return ["explicit"]  # with two ranks, all kinds are the same


def candidates(ratings: Ratings, model: SVOR) -> tuple[list[Design], list[str]]:
    """The designs left open, the likeliest to win first; and why any others are out.

    Raises InputError, with advice, if all are too large.
    """
    if model.scope != AUTOMATIC:
        scopes = [model.scope]
    elif ratings.owners[0] != ratings.owners[-1]:
        scopes = ["individual", "pooled"]
    else:
        scopes = ["pooled"]
    designs: list[Design] = []
    notes = []
    for scope in scopes:
        kinds = _kinds_of_constraints(ratings, model)
        options = [Design(ratings, replace(model, scope=scope, constraints=k)) for k in kinds]
        sizes = [excess(design) for design in options]
        designs += [design for design, size in zip(options, sizes, strict=True) if not size]
        if size := sizes[-1]:  # of the smallest design, so the whole scope is out
            if not designs and scope == scopes[-1]:
                raise InputError(f"{size} {advice(options[-1], size, may_pool=True)}")
            remedy = advice(options[-1], size, may_pool=False)
            notes.append(f"The {scope} scope was not tried. {size} {remedy}")
        elif sizes[0]:
            notes.append(f"In the {scope} scope, implicit constraints were not tried. {sizes[0]}")
    return designs, notes


@dataclass(frozen=True, eq=False)
class Selection:
    """The design with the lowest cross-validated MAE, and how it stands beside the others."""

    validation: Forecasts
    holdout: Forecasts | None  # from a path on all other cases
    rivals: tuple[Forecasts, ...]  # every candidate's validation
    baselines: dict[str, tuple[Errors, Errors | None]]  # in validation, and on the holdout
    remarks: tuple[str, ...]

    @property
    def design(self) -> Design:
        return self.validation.design

    @property
    def model(self) -> SVOR:
        return self.design.model

    @property
    def best_C(self) -> float:
        return self.validation.best_C

    def held_out_ranks(self, C: float) -> Integers:
        """Every case's prediction by a path that has not seen it."""
        ranks = np.empty(len(self.design.points), dtype=np.int64)
        for forecasts in filter(None, (self.validation, self.holdout)):
            ranks[forecasts.cases] = forecasts.ranks_at(C)
        return ranks

    @property
    def table(self) -> pd.DataFrame:
        """The chosen model first, then the baselines, then the candidates that lost."""
        missing = Errors(np.nan, np.nan)
        best_C = self.best_C
        on_holdout = self.holdout.errors_at(best_C) if self.holdout else missing
        rows = {str(self.model): (best_C, *self.validation.errors_at(best_C), *on_holdout)}
        for name, (validated, assessed) in self.baselines.items():
            rows[name] = (np.nan, *validated, *(assessed or missing))
        for rival in self.rivals:
            figures = rival.best_C, *rival.errors_at(rival.best_C), *missing
            rows.setdefault(str(rival.design.model), figures)
        return pd.DataFrame(
            list(rows.values()),
            index=pd.Index(list(rows), name="model"),
            columns=["best_C", "cv_mae", "cv_zero_one", "holdout_mae", "holdout_zero_one"],
        )

    @property
    def notes(self) -> tuple[str, ...]:
        errors = self.table["holdout_mae" if self.holdout else "cv_mae"]
        if errors.iloc[0] < errors[MEDIAN]:
            return self.remarks
        useless = (
            "This model predicts unseen ratings no better than their median does, so do not rely "
            "on its partworths. Check the columns' roles and the scale's order."
        )
        if self.model.kernel == "linear":
            useless += " If the effects may be curved, try the Gaussian kernel."
        return (*self.remarks, useless)


def _open_settings(design: Design, asked: SVOR) -> list[str]:
    """The settings of this design that the analyst has left to tuning."""
    names = []
    if asked.kernel == "gaussian" and asked.sigma is None:
        names.append("sigma")
    if design.individual and asked.theta is None:
        names.append("theta")
    return names


def _relative_time(design: Design) -> int:
    """Roughly how long its validation takes, for the progress bar."""
    for_scope = 11 if design.individual else 1
    for_constraints = 1 if design.model.constraints == "explicit" else 6
    return for_scope * for_constraints


def _contest(
    designs: list[Design],
    asked: SVOR,
    splits: list[Split],
    holdout_split: Split | None,
    progress: Progress,
) -> tuple[list[Forecasts], Forecasts | None, list[str]]:
    """Each design's validation, the best first; that one's holdout; and why any others failed."""
    times = [_relative_time(design) for design in designs]
    marks = 0.95 * np.cumsum([0, *times]) / sum(times)
    tuned_models: dict[str, SVOR] = {}  # a scope is tuned once, under its first constraints
    rivals: list[Forecasts] = []
    holdout, failures = None, []
    for index, design in enumerate(designs):
        share = part(progress, marks[index], marks[index + 1])
        folds: list[Forecasts] = []
        scope, constraints = design.model.scope, design.model.constraints
        # The likeliest winner's holdout runs beside its folds, where a core would otherwise idle.
        extra = [holdout_split] if holdout_split and index == 0 else []
        try:
            if scope in tuned_models:
                model = replace(tuned_models[scope], constraints=constraints)
                design = Design(design.ratings, model)
            elif names := _open_settings(design, asked):
                design, folds, _ = tuned(design, names, splits, part(share, 0, 0.6))
                tuned_models[scope], share = design.model, part(share, 0.6, 1)
            folds = folds + forecast_all(design, splits[len(folds) :] + extra, share)
        except ConvergenceError as failure:
            if index == len(designs) - 1 and not rivals:
                raise
            failures.append(f"One candidate was dropped. {design.model}: {failure}")
            continue
        if extra:
            holdout = folds.pop()
        rivals.insert(0, joined(folds))  # of equals, the simplest wins
    rivals.sort(key=lambda rival: rival.lowest_mae)
    if holdout_split and (holdout is None or holdout.design is not rivals[0].design):
        (holdout,) = forecast_all(rivals[0].design, [holdout_split], part(progress, 0.95, 1))
    return rivals, holdout, failures


def _baseline_errors(design: Design, splits: list[Split]) -> dict[str, Errors]:
    guesses = [dict(baselines(design, *split)) for split in splits]
    cases = np.concatenate([split.left_out for split in splits])
    return {
        name: errors_of(design.ratings, cases, np.concatenate([guess[name] for guess in guesses]))
        for name in guesses[0]
    }


def _remarks(best: Design, asked: SVOR) -> list[str]:
    """On the winner. They suggest only what the size limits allow."""
    ratings, remarks = best.ratings, []
    if asked.constraints == AUTOMATIC and best.model.constraints == "banded":
        remarks.append(
            f"The scale has over {LONGEST_UNBANDED} points in use, so it was cut into bands, each "
            "of which predicts its median. Errors are in the scale's own points."
        )
    if ratings.study.weights is not None and not best.individual and best.has_cases.sum() > 1:
        remark = "A pooled path counts every rating alike, whatever the weights."
        individual = Design(ratings, replace(best.model, scope="individual"))
        if not excess(individual):
            remark += " They apply to the mean of individual partworths: set the scope for those."
        remarks.append(remark)
    return remarks


def select(ratings: Ratings, model: SVOR, *, progress: Progress = silent) -> Selection:
    """Cross-validate every candidate along its whole path, outside the holdout."""
    designs, skipped = candidates(ratings, model)
    splits, holdout_split = splits_of(ratings)
    rivals, holdout, failures = _contest(designs, model, splits, holdout_split, progress)
    best = rivals[0].design
    on_holdout = _baseline_errors(best, [holdout_split]) if holdout_split else {}
    baseline_errors = {
        name: (errors, on_holdout.get(name))
        for name, errors in _baseline_errors(best, splits).items()
    }
    remarks = *skipped, *_remarks(best, model), *failures
    return Selection(rivals[0], holdout, tuple(rivals), baseline_errors, remarks)
