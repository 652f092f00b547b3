"""Choosing the scope, constraints and C by validation, and testing that choice on a holdout."""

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
    settled = np.lexsort([ranks, *study.codes[ratings.shown[firsts]].T, owners])
    shuffled[settled] = np.random.default_rng(0).random(study.n_tasks)
    order = np.lexsort([shuffled, owners if owners[0] != owners[-1] else ranks])
    held = (np.arange(len(order)) % FOLDS == FOLDS // 2) & (len(order) >= _FEWEST_FOR_A_HOLDOUT)
    held = held if ratings.is_test is None else ratings.is_test[firsts][order]
    if (~held).sum() < 2:
        raise InputError("Validation needs at least two ratings or tasks outside the holdout.")
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.where(held, HOLDOUT, np.cumsum(~held) % FOLDS)
    return folds[np.flatnonzero(study.picks)[np.cumsum(study.picks) - 1]][tasks]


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
    owners, ranks = ratings.owners, len(np.unique(ratings.ranks))
    scopes = [*["individual"] * bool(owners[0] != owners[-1]), "pooled"]
    kinds = [*["implicit"] * (ranks > 2), "explicit"]
    designs, refusals = [], {}
    for scope in scopes if model.scope == AUTOMATIC else [model.scope]:
        for kind in kinds if model.constraints == AUTOMATIC else [model.constraints]:
            try:
                designs.append(Design(ratings, replace(model, scope=scope, constraints=kind)))
            except InputError as refusal:
                refusals[str(refusal)] = last = refusal
    if not designs:
        raise last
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
        for each in filter(None, (self.validation, self.holdout)):
            ranks[each.cases] = each.ranks_at(C)
        everyone = np.full(len(self.in_validation), -1)
        everyone[self.in_validation] = ranks
        return everyone

    @property
    def table(self) -> pd.DataFrame:
        """The chosen model first, then the baselines, then the candidates that lost."""
        assessment = self.holdout and self.holdout.errors_at(self.best_C)
        rows = {str(self.model): (self.best_C, self.validation.errors_at(self.best_C), assessment)}
        rows |= {name: (np.nan, *errors) for name, errors in self.baselines.items()}
        for rival in self.rivals:
            figures = rival.best_C, rival.errors_at(rival.best_C), None
            rows.setdefault(str(rival.design.model), figures)
        return pd.DataFrame(
            [(C, *cv, *(test or (np.nan, np.nan))) for C, cv, test in rows.values()],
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
        curves = " If the effects may be curved, try the Gaussian kernel."
        return (*self.remarks, useless + curves * (self.model.kernel == "linear"))


def _contest(
    designs: list[Design], splits: list[Split], assessment: Split | None, progress: Progress
) -> tuple[list[Forecasts], Forecasts | None, list[str]]:
    """Each design's validation, the best first; that one's holdout; and why any others failed."""

    def run(design: Design, splits: list[Split], progress: Progress) -> list[Forecasts]:
        steps, _ = SideBySide(progress, len(splits)), design.kernel
        return parallel_map(lambda k: forecast(design, *splits[k], steps.of(k)), range(len(splits)))

    costs = [
        (1 + 10 * d.individual) * (1 + 2 * (d.model.constraints == "implicit")) for d in designs
    ]
    marks = 0.9 * np.cumsum([0, *costs]) / sum(costs)
    rivals: list[Forecasts] = []
    holdout, failures = None, []
    for index, design in enumerate(designs):
        # The likeliest winner's holdout runs beside its folds, where a core would otherwise idle.
        extra = [assessment] if assessment and not index else []
        try:
            found = run(design, extra + splits, part(progress, *marks[index : index + 2]))
        except ConvergenceError as failure:
            if design is designs[-1] and not rivals:
                raise
            failures.append(f"{_NOT_TRIED} {design.model}: {failure}")
            continue
        finally:
            design.forget_kernel()
        holdout = found.pop(0) if extra else holdout
        rivals.insert(0, joined(found))  # of equals, the simplest wins
    rivals.sort(key=lambda each: round(each.errors_at(each.best_C).mae, 9))
    if assessment and rivals[0].design is not designs[0]:
        holdout = forecast(rivals[0].design, *assessment, part(progress, 0.9, 1))
    return rivals, holdout, failures


def _baseline_errors(design: Design, splits: list[Split]) -> dict[str, Errors]:
    guesses = [dict(baselines(design, *split)) for split in splits]
    cases = np.concatenate([split[1] for split in splits])
    return {
        name: errors_of(design.ratings, cases, np.concatenate([each[name] for each in guesses]))
        for name in guesses[0]
    }


def select(ratings: Ratings, model: SVOR, *, progress: Progress = silent) -> Selection:
    """Cross-validate every candidate along its whole path, outside the holdout."""
    whole, notes = candidates(ratings, model)
    traced, designs, people = whole[0].ratings, whole, None
    if model.scope == AUTOMATIC and whole[0].individual:
        people = _sample(traced, int(_MOST_VALIDATED * most_individual_points(traced, model)))
    if people is not None:
        some = traced.of_people(people)
        designs = [Design(some, design.model) for design in whole]
        notes.append(
            f"The errors and the best C come from {_how_many(people, ratings)}, to save time. "
            "Set the scope to individual to validate on all."
        )
    folds = folds_of(designs[0].ratings)
    splits = [
        ((folds != HOLDOUT) & (folds != k), np.flatnonzero(folds == k))
        for k in np.unique(folds[folds != HOLDOUT])
    ]
    assessment = (folds != HOLDOUT, np.flatnonzero(folds == HOLDOUT)) if HOLDOUT in folds else None
    rivals, holdout, failures = _contest(designs, splits, assessment, progress)
    best = rivals[0].design
    if best.ratings is not ratings and not best.individual:
        return select(ratings, replace(model, scope="pooled"), progress=part(progress, 0.9, 1))
    if ratings.study.weights is not None and not best.individual:
        notes.append(
            "A pooled path counts every rating alike. The weights apply only to the mean of "
            "individual partworths: for those, set the scope to individual."
        )
    on_holdout = _baseline_errors(best, [assessment]) if assessment else {}
    plain = {
        name: (errors, on_holdout.get(name))
        for name, errors in _baseline_errors(best, splits).items()
    }
    used = np.ones(len(traced.ranks), dtype=np.bool_) if people is None else people[traced.owners]
    design = whole[designs.index(best)]
    return Selection(design, used, rivals[0], holdout, tuple(rivals), plain, (*notes, *failures))
