"""Choosing the scope, constraints and C by validation, and testing that choice on a holdout."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from conjoint_core import limits
from conjoint_core.arrays import Flags, Integers
from conjoint_core.errors import ConvergenceError, InputError, Progress, Shares, part, silent
from conjoint_core.ordinal.baselines import MEDIAN, baselines
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.forecasts import Errors, Forecasts, errors_of, forecast, joined
from conjoint_core.ordinal.model import AUTOMATIC, SVOR
from conjoint_core.ratings import Ratings
from conjoint_core.threads import parallel_map

FOLDS = 5
HOLDOUT = -1  # in place of a fold
_FEWEST_FOR_A_HOLDOUT = 10  # tasks
_FEWEST_RATERS = 20  # in a sample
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


def _affordable(ratings: Ratings, model: SVOR) -> tuple[Ratings, list[str]]:
    """A random sample of the raters, if the individual scope may be needed but cannot take all.

    Where people differ, a pooled path on everyone predicts far worse than that.
    """
    counts, most = ratings.study.task_counts, limits.INDIVIDUAL_PATH_POINTS
    people = np.count_nonzero(counts)
    if model.scope != AUTOMATIC or ratings.against is not None or counts.sum() <= most:
        return ratings, []
    order = np.random.default_rng(0).permutation(np.flatnonzero(counts))
    taken = order[np.cumsum(counts[order]) <= most / 2]  # near the limit, it takes minutes
    if len(taken) < _FEWEST_RATERS or counts.sum() < FOLDS * people:
        return ratings, []
    note = (
        f"People differ, and the individual path takes {most:,} ratings at most, so this one uses "
        f"a random {len(taken):,} of the {people:,} people. The pooled scope uses everyone."
    )
    return ratings.of_people(np.isin(np.arange(len(counts)), taken)), [note]


def candidates(ratings: Ratings, model: SVOR) -> tuple[list[Design], list[str]]:
    """The designs left open, the likeliest to win first; and why any others are out."""
    ratings, notes = _affordable(ratings, model)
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

    validation: Forecasts
    holdout: Forecasts | None  # from a path on all other cases
    rivals: tuple[Forecasts, ...]  # every candidate's validation
    baselines: dict[str, tuple[Errors, Errors | None]]  # in validation, and on the holdout
    skipped: tuple[str, ...]

    @property
    def model(self) -> SVOR:
        return self.validation.design.model

    @property
    def best_C(self) -> float:
        return self.validation.best_C

    def held_out_ranks(self, C: float) -> Integers:
        """Every case's prediction by a path that has not seen it."""
        ranks = np.empty(len(self.validation.design.points), dtype=np.int64)
        for each in filter(None, (self.validation, self.holdout)):
            ranks[each.cases] = each.ranks_at(C)
        return ranks

    @property
    def table(self) -> pd.DataFrame:
        """The chosen model first, then the baselines, then the candidates that lost."""
        tested = self.holdout and self.holdout.errors_at(self.best_C)
        rows = {str(self.model): (self.best_C, self.validation.errors_at(self.best_C), tested)}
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
            return self.skipped
        useless = "This model predicts unseen ratings no better than their median does, so its "
        return (*self.skipped, useless + "partworths say little.")


def select(ratings: Ratings, model: SVOR, *, progress: Progress = silent) -> Selection:
    """Cross-validate every candidate along its whole path, outside the holdout."""
    everyone, (designs, skipped) = ratings, candidates(ratings, model)
    ratings = designs[0].ratings
    folds = folds_of(ratings)
    splits = [
        ((folds != HOLDOUT) & (folds != k), np.flatnonzero(folds == k))
        for k in np.unique(folds[folds != HOLDOUT])
    ]
    tested = folds != HOLDOUT, np.flatnonzero(folds == HOLDOUT)

    def run(
        design: Design, splits: list[tuple[Flags, Integers]], progress: Progress
    ) -> list[Forecasts]:
        shares, _ = Shares(progress, len(splits)), design.kernel
        return parallel_map(
            lambda k: forecast(design, *splits[k], shares.of(k)), range(len(splits))
        )

    # The likeliest winner's holdout runs beside its folds, where a core would otherwise idle.
    costs = np.array(
        [(1 + 30 * d.individual) * (1 + (d.model.constraints == "implicit")) for d in designs]
    )
    marks = 0.9 * np.append(0, np.cumsum(costs)) / costs.sum()
    extra = [tested] * bool(len(tested[1]))
    rivals: list[Forecasts] = []
    holdout = None
    for index, design in enumerate(designs):
        try:
            own = extra * (not index) + splits
            found = run(design, own, part(progress, *marks[index : index + 2]))
        except ConvergenceError as failure:
            if design is designs[-1] and not rivals:
                raise
            skipped.append(f"{_NOT_TRIED} {design.model}: {failure}")
            continue
        finally:
            design.forget_kernel()
        holdout = found.pop(0) if extra and not index else holdout
        rivals.append(joined(found))
    # Of equals, the simplest comes last.
    best = min(reversed(rivals), key=lambda each: round(each.errors_at(each.best_C).mae, 9))
    if ratings is not everyone and not best.design.individual:
        return select(everyone, replace(model, scope="pooled"), progress=part(progress, 0.9, 1))
    if ratings.study.weights is not None and not best.design.individual:
        skipped.append("A pooled path counts every rating alike, so the weights play no part.")
    if extra and best.design is not designs[0]:
        holdout = forecast(best.design, *tested, part(progress, 0.9, 1))

    def judge(splits: list[tuple[Flags, Integers]]) -> dict[str, Errors]:
        guesses = [dict(baselines(best.design, *split)) for split in splits]
        cases = np.concatenate([split[1] for split in splits])
        return {
            name: errors_of(ratings, cases, np.concatenate([g[name] for g in guesses]))
            for name in guesses[0]
        }

    on_holdout = judge(extra) if extra else {}
    plain = {name: (errors, on_holdout.get(name)) for name, errors in judge(splits).items()}
    return Selection(best, holdout, tuple(rivals), plain, tuple(skipped))
