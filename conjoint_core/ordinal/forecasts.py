"""Predictions of unseen ratings, and their errors, as exact functions of C."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.data.ratings import Ratings
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.folds import Split
from conjoint_core.ordinal.individual import individual_crossings
from conjoint_core.progress import Progress, SideBySide, silent
from conjoint_core.solvers.svor.crossings import Crossings, crossings
from conjoint_core.threads import parallel_map

_NARROW = 1e-6  # a piece this short, relative to its C, is rounding


class Errors(NamedTuple):
    mae: float  # in the ratings' own units
    zero_one: float  # the share that are not exactly right


def errors_of(ratings: Ratings, cases: Integers, predicted: Integers) -> Errors:
    actual, values = ratings.ranks[cases], ratings.values
    misses = np.abs(values[predicted] - values[actual])
    return Errors(float(misses.mean()), float(np.mean(predicted != actual)))


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Some cases' predicted ranks at the first C, and each change after it, in order of C."""

    design: Design
    cases: Integers
    moves: Crossings

    def ranks_at(self, C: float) -> Integers:
        moves = self.moves
        made = slice(np.searchsorted(moves.Cs, C))
        ways = np.bincount(moves.points[made], (moves.after - moves.before)[made], len(self.cases))
        return moves.first + ways.astype(np.int64)

    def errors_at(self, C: float) -> Errors:
        return errors_of(self.design.ratings, self.cases, self.ranks_at(C))

    def confusion_at(self, C: float) -> pd.DataFrame:
        return confusion(self.design.ratings, self.cases, self.ranks_at(C))

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The `mae` and `zero_one` error from each `C` up to the next, where they change."""
        moves, model, ratings = self.moves, self.design.model, self.design.ratings
        actual, values = ratings.ranks[self.cases[moves.points]], ratings.values

        def errors_under(ranks: Integers) -> Floats:
            """(moves, 2) the absolute and zero-one error of the case that moves."""
            return np.column_stack([np.abs(values[ranks] - values[actual]), ranks != actual])

        changes = (errors_under(moves.after) - errors_under(moves.before)) / len(self.cases)
        at_first = errors_of(ratings, self.cases, moves.first)
        errors = np.vstack([at_first, changes]).cumsum(axis=0).round(10)
        Cs = np.append(model.first_C, moves.Cs)
        wide = np.append(moves.Cs, model.last_C) > Cs * (1 + _NARROW)
        if not wide.any():
            wide[-1] = True
        Cs, errors = Cs[wide], errors[wide]
        Cs[0] = model.first_C
        differs = np.append(True, np.diff(errors, axis=0).any(axis=1))
        return pd.DataFrame(errors[differs], pd.Index(Cs[differs], name="C"), list(Errors._fields))

    @cached_property
    def best_C(self) -> float:
        """The geometric centre of the widest piece with the lowest MAE."""
        mae = self.curve["mae"]
        mae = mae[mae.diff() != 0]
        edges = np.log([*mae.index, self.design.model.last_C])
        piece = np.argmax(np.where(mae <= mae.min() + 1e-9, np.diff(edges), -1.0))
        return float(np.exp(edges[piece : piece + 2].mean()))

    @property
    def lowest_mae(self) -> float:
        """Rounded, so that equally good models tie."""
        return round(self.errors_at(self.best_C).mae, 9)


def confusion(ratings: Ratings, cases: Integers, predicted: Integers) -> pd.DataFrame:
    """Counts, with a row for each actual rating and a column for each predicted one."""
    size, labels = len(ratings.labels), ratings.labels
    counts = np.bincount(size * ratings.ranks[cases] + predicted, minlength=size**2)
    rows, columns = (pd.Index(labels, name=name) for name in ("Actual", "Predicted"))
    return pd.DataFrame(counts.reshape(size, size), rows, columns)


def forecast(
    design: Design, seen: Flags, cases: Integers, progress: Progress = silent
) -> Forecasts:
    """Follow the path on the `seen` cases, and note what it predicts for the others."""
    ranks, model = design.ratings.ranks[seen], design.model
    if ranks.min() == ranks.max():
        nothing = np.empty(0, dtype=np.int64)
        moves = Crossings(np.full(len(cases), ranks[0]), np.empty(0), nothing, nothing, nothing)
    else:
        samples, predicted = design.samples(seen)
        points = design.points[cases]
        if design.is_person_by_person:
            moves = individual_crossings(design, samples, points, progress)
        else:
            moves = crossings(design.kernel, samples, model.first_C, model.last_C, points, progress)
        # The solvers number only the classes that they have seen.
        moves = moves._replace(
            first=predicted[moves.first],
            before=predicted[moves.before],
            after=predicted[moves.after],
        )
    return joined([Forecasts(design, cases, moves)])


def forecast_all(design: Design, splits: Sequence[Split], progress: Progress) -> list[Forecasts]:
    """A forecast for each split, side by side."""
    # Built once here, before the threads share it.
    _ = design.coordinates if design.is_person_by_person else design.kernel
    steps = SideBySide(progress, len(splits))
    try:
        return parallel_map(lambda k: forecast(design, *splits[k], steps.of(k)), range(len(splits)))
    finally:
        design.forget_kernel()


def joined(folds: Sequence[Forecasts]) -> Forecasts:
    """The forecasts of several folds as one, with the changes in order of C."""
    offsets = np.cumsum([0, *(len(fold.cases) for fold in folds)])
    shifted = [
        fold.moves._replace(points=fold.moves.points + offset)
        for fold, offset in zip(folds, offsets, strict=False)
    ]
    first, Cs, points, before, after = map(np.concatenate, zip(*shifted, strict=True))
    order = np.argsort(Cs, kind="stable")
    moves = Crossings(first, Cs[order], points[order], before[order], after[order])
    return Forecasts(folds[0].design, np.concatenate([fold.cases for fold in folds]), moves)
