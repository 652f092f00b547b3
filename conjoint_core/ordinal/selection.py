"""Choosing the scope, constraints and C by validation, and assessing that choice on a holdout.

1. `candidates` lists the designs that the settings leave open and the size limits allow.
2. `folds_of` sets a holdout aside, and deals the other cases into folds.
3. `_contest` cross-validates each design along its whole path. The lowest mean absolute error
   (MAE) at any C wins, and the winner predicts the holdout.
4. The baselines are judged on the same folds and holdout.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Integers
from conjoint_core.data.ratings import Ratings
from conjoint_core.errors import ConvergenceError, InputError
from conjoint_core.ordinal.baselines import MEDIAN, baselines
from conjoint_core.ordinal.design import Design, most_individual_points
from conjoint_core.ordinal.forecasts import Errors, Forecasts, errors_of, forecast, joined
from conjoint_core.ordinal.model import AUTOMATIC, SVOR
from conjoint_core.progress import Progress, SideBySide, part, silent
from conjoint_core.threads import parallel_map

Split = tuple[Flags, Integers]  # the cases that are seen, and those that are predicted

FOLDS = 5
HOLDOUT = -1  # in place of a fold
_FEWEST_FOR_A_HOLDOUT = 10  # tasks
_FEWEST_RATERS = 20  # in a sample
_MOST_VALIDATED = 0.3  # as a share of what the individual path takes; the time is quadratic
_NOT_TRIED = "Not every scope and kind of constraint was tried."


def folds_of(ratings: Ratings) -> Integers:
    """Each case's fold. A fifth of the tasks, or the file's own test rows, are the `HOLDOUT`.

    Tasks are dealt out in turn within each respondent, or without those within each rank. They
    are shuffled first, by a fixed seed and in a way that ignores the order of the file's rows.
    """
    study, tasks = ratings.study, ratings.tasks
    firsts = np.searchsorted(tasks, np.arange(study.n_tasks))
    owners, ranks = study.task_respondents, ratings.ranks[firsts]
    shuffled = np.empty(study.n_tasks)
    by_content = np.lexsort([ranks, *study.codes[ratings.shown[firsts]].T, owners])
    shuffled[by_content] = np.random.default_rng(0).random(study.n_tasks)
    several_people = owners[0] != owners[-1]
    order = np.lexsort([shuffled, owners if several_people else ranks])
    if ratings.is_test is not None:
        held = ratings.is_test[firsts][order]
    elif len(order) >= _FEWEST_FOR_A_HOLDOUT:
        held = np.arange(len(order)) % FOLDS == FOLDS // 2
    else:
        held = np.zeros(len(order), dtype=np.bool_)
    if (~held).sum() < 2:
        raise InputError("Validation needs at least two ratings or tasks outside the holdout.")
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.where(held, HOLDOUT, np.cumsum(~held) % FOLDS)
    # The second stage of a dual response shares the fold of the pick before it.
    pick_of_task = np.flatnonzero(study.picks)[np.cumsum(study.picks) - 1]
    return folds[pick_of_task][tasks]


def _sample(ratings: Ratings, most: int) -> Flags | None:
    """Random people with this many cases at most; None if that is everyone, or too few to judge."""
    counts = np.bincount(ratings.owners, minlength=ratings.study.n_respondents)
    order = np.random.default_rng(0).permutation(np.flatnonzero(counts))
    taken = order[np.cumsum(counts[order]) <= most]
    if not _FEWEST_RATERS <= len(taken) < len(order) or ratings.study.n_tasks < FOLDS * len(order):
        return None
    return np.isin(np.arange(len(counts)), taken)


def _how_many(people: Flags, ratings: Ratings) -> str:
    return (
        f"a random {people.sum():,} of the {np.count_nonzero(ratings.study.task_counts):,} people"
    )


def candidates(ratings: Ratings, model: SVOR) -> tuple[list[Design], list[str]]:
    """The designs left open, the likeliest to win first; and why any others are out."""
    most, notes = most_individual_points(ratings, model), []
    # Where people differ, a pooled path on everyone predicts far worse than one on some of them.
    rated = ratings.against is None
    if model.scope == AUTOMATIC and rated and (people := _sample(ratings, most)) is not None:
        notes.append(
            f"People differ, and the individual path takes {most:,} ratings at most, so this one "
            f"uses {_how_many(people, ratings)}. To cover the others, trace one segment at a time."
        )
        ratings = ratings.of_people(people)
    if model.scope != AUTOMATIC:
        scopes = [model.scope]
    elif ratings.owners[0] != ratings.owners[-1]:
        scopes = ["individual", "pooled"]
    else:
        scopes = ["pooled"]
    if model.constraints != AUTOMATIC:
        kinds = [model.constraints]
    elif len(np.unique(ratings.ranks)) > 2:
        kinds = ["implicit", "explicit"]
    else:  # with two ranks, both kinds are the same
        kinds = ["explicit"]
    designs, refusals = [], {}
    for scope in scopes:
        for kind in kinds:
            try:
                designs.append(Design(ratings, replace(model, scope=scope, constraints=kind)))
            except InputError as refusal:
                refusals[str(refusal)] = last_refusal = refusal
    if not designs:
        raise last_refusal
    return designs, [*notes, *(f"{_NOT_TRIED} {why}" for why in refusals)]


@dataclass(frozen=True, eq=False)
class Selection:
    """The design with the lowest cross-validated MAE, and how it stands beside the others."""

    design: Design  # on all cases that its path can take
    in_validation: Flags  # (its cases,) whether validation or the holdout used them
    validation: Forecasts
    holdout: Forecasts | None  # from a path on all other cases
    rivals: tuple[Forecasts, ...]  # every candidate's validation
    baselines: dict[str, tuple[Errors, Errors | None]]  # in validation, and on the holdout
    remarks: tuple[str, ...]

    @property
    def model(self) -> SVOR:
        return self.design.model

    @property
    def best_C(self) -> float:
        return self.validation.best_C

    def held_out_ranks(self, C: float) -> Integers:
        """Every case's prediction by a path that has not seen it; −1 outside validation."""
        ranks = np.empty(len(self.validation.design.points), dtype=np.int64)
        for forecasts in filter(None, (self.validation, self.holdout)):
            ranks[forecasts.cases] = forecasts.ranks_at(C)
        everyone = np.full(len(self.in_validation), -1)
        everyone[self.in_validation] = ranks
        return everyone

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


def _relative_time(design: Design) -> int:
    """Roughly how long its validation takes, for the progress bar."""
    for_scope = 11 if design.individual else 1
    for_constraints = 3 if design.model.constraints == "implicit" else 1
    return for_scope * for_constraints


def _contest(
    designs: list[Design], splits: list[Split], holdout_split: Split | None, progress: Progress
) -> tuple[list[Forecasts], Forecasts | None, list[str]]:
    """Each design's validation, the best first; that one's holdout; and why any others failed."""

    def run(design: Design, splits: list[Split], progress: Progress) -> list[Forecasts]:
        _ = design.kernel  # built once here, before the threads share it
        steps = SideBySide(progress, len(splits))
        return parallel_map(lambda k: forecast(design, *splits[k], steps.of(k)), range(len(splits)))

    times = [_relative_time(design) for design in designs]
    marks = 0.9 * np.cumsum([0, *times]) / sum(times)
    rivals: list[Forecasts] = []
    holdout, failures = None, []
    for index, design in enumerate(designs):
        # The likeliest winner's holdout runs beside its folds, where a core would otherwise idle.
        extra = [holdout_split] if holdout_split and index == 0 else []
        try:
            forecasts = run(design, extra + splits, part(progress, marks[index], marks[index + 1]))
        except ConvergenceError as failure:
            if design is designs[-1] and not rivals:
                raise
            failures.append(f"{_NOT_TRIED} {design.model}: {failure}")
            continue
        finally:
            design.forget_kernel()
        if extra:
            holdout = forecasts.pop(0)
        rivals.insert(0, joined(forecasts))  # of equals, the simplest wins
    rivals.sort(key=lambda rival: round(rival.errors_at(rival.best_C).mae, 9))
    if holdout_split and rivals[0].design is not designs[0]:
        holdout = forecast(rivals[0].design, *holdout_split, part(progress, 0.9, 1))
    return rivals, holdout, failures


def _baseline_errors(design: Design, splits: list[Split]) -> dict[str, Errors]:
    guesses = [dict(baselines(design, *split)) for split in splits]
    cases = np.concatenate([split[1] for split in splits])
    return {
        name: errors_of(design.ratings, cases, np.concatenate([guess[name] for guess in guesses]))
        for name in guesses[0]
    }


def select(ratings: Ratings, model: SVOR, *, progress: Progress = silent) -> Selection:
    """Cross-validate every candidate along its whole path, outside the holdout."""
    full_designs, notes = candidates(ratings, model)
    traced, designs, sampled = full_designs[0].ratings, full_designs, None
    if model.scope == AUTOMATIC and full_designs[0].individual:
        sampled = _sample(traced, int(_MOST_VALIDATED * most_individual_points(traced, model)))
    if sampled is not None:
        some = traced.of_people(sampled)
        designs = [Design(some, design.model) for design in full_designs]
        notes.append(
            f"The errors and the best C come from {_how_many(sampled, ratings)}, to save time. "
            "Set the scope to individual to validate on all."
        )
    folds = folds_of(designs[0].ratings)
    splits = [
        ((folds != HOLDOUT) & (folds != k), np.flatnonzero(folds == k))
        for k in np.unique(folds[folds != HOLDOUT])
    ]
    holdout_split = (
        (folds != HOLDOUT, np.flatnonzero(folds == HOLDOUT)) if HOLDOUT in folds else None
    )
    rivals, holdout, failures = _contest(designs, splits, holdout_split, progress)
    best = rivals[0].design
    if best.ratings is not ratings and not best.individual:
        # It won on a sample of the people, but a pooled path has room for everyone.
        return select(ratings, replace(model, scope="pooled"), progress=part(progress, 0.9, 1))
    if ratings.study.weights is not None and not best.individual:
        notes.append(
            "A pooled path counts every rating alike. The weights apply only to the mean of "
            "individual partworths: for those, set the scope to individual."
        )
    on_holdout = _baseline_errors(best, [holdout_split]) if holdout_split else {}
    baseline_errors = {
        name: (errors, on_holdout.get(name))
        for name, errors in _baseline_errors(best, splits).items()
    }
    in_validation = (
        np.ones(len(traced.ranks), dtype=np.bool_) if sampled is None else sampled[traced.owners]
    )
    design = full_designs[designs.index(best)]
    return Selection(
        design,
        in_validation,
        rivals[0],
        holdout,
        tuple(rivals),
        baseline_errors,
        (*notes, *failures),
    )
