"""Flags for people whose answers may not be worth having. Flagging removes nobody."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats, sums
from conjoint_core.checks.mixture import Mix, mix_of
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.evaluation.splits import holdout_tasks
from conjoint_core.evaluation.tuning import tune
from conjoint_core.evaluation.validation import Validation
from conjoint_core.models import LinearSVM
from conjoint_core.models.base import Model
from conjoint_core.progress import Progress, part, silent

FLAGS = {
    "speeder": "Speeders",
    "same-position": "Always the same position",
    "always-none": "Always None",
    "random": "Likely random",
}
SPEEDING = 0.4  # of the median time
FEWEST_TASKS = 4  # before “always” means anything
_FAKES, _SHARE_OF_FAKES = 400, 0.2  # in all; and in one fit, of the real people
_MOST_TUNED = 500  # people


@dataclass(frozen=True, eq=False)
class RespondentFlags:
    """Judged on the tasks outside the holdout, so that cleaning cannot flatter the hit rate."""

    study: Study
    plain: pd.DataFrame  # a row per respondent; `speeder`, `same-position` and `always-none`
    scores: Floats  # how much better than chance their left-out answers were predicted
    fakes: Floats  # the same, of simulated people who answer at random

    @cached_property
    def _mix(self) -> Mix | None:
        return mix_of(self.scores, self.fakes)

    @property
    def verdict(self) -> str:
        """What the study can say about random responders."""
        if self._mix is None:
            return (
                "This study cannot tell random responders from careful people, whose scores are "
                "too close to those of guessers. So nobody is flagged as random."
            )
        if not self._mix.share:
            return "The scores give no clear sign of random responders."
        return (
            f"About {self._mix.share:.0%} of respondents or more score like random responders. "
            "Only the clear cases are flagged, so that few careful people are lost."
        )

    def threshold(self, cut: float | None = None) -> float:
        """The score below which someone is very likely a guesser; NaN if there is none.

        With a `cut`, the score that catches this share of guessers, whoever else it catches.
        """
        if cut is None:
            return self._mix.threshold if self._mix else np.nan
        return float(np.quantile(self.fakes, cut)) if len(self.fakes) else np.nan

    def table(self, cut: float | None = None) -> pd.DataFrame:
        """A column of 1 and 0 for each of `FLAGS`, and the `consistency` score."""
        flags = self.plain.assign(random=self.scores < self.threshold(cut)).astype(int)
        return flags.assign(consistency=self.scores)

    def flagged(self, names: Iterable[str], cut: float | None = None) -> list[str]:
        """The ids of those with any of these flags."""
        names = list(names)
        if unknown := set(names) - FLAGS.keys():
            raise InputError(f"There is no flag “{min(unknown)}”; use {', '.join(FLAGS)}.")
        return self.study.respondents[self.table(cut)[names].any(axis=1)].tolist()


def _with_fakes(study: Study, count: int, rng: np.random.Generator) -> Study:
    """The study, and then simulated people who see real people's tasks and answer at random."""
    copied = rng.choice(np.flatnonzero(study.task_counts), count)
    mixed = study.drawn(np.append(np.arange(study.n_respondents), copied))
    guesses = rng.integers(mixed.task_sizes[study.n_tasks :])
    return replace(mixed, chosen=np.append(study.chosen, guesses))


def _consistency(predicted: Predictions) -> Floats:
    """Each person's advantage of the chosen alternative, in standard deviations of guessing."""
    study, utilities = predicted.study, predicted.utilities
    firsts, sizes, owners = study.task_starts[:-1], study.task_sizes, study.task_respondents
    centred = utilities - np.repeat(np.add.reduceat(utilities, firsts) / sizes, sizes)
    lead = sums(owners, centred[study.chosen_rows], study.n_respondents)
    variance = sums(owners, np.add.reduceat(centred**2, firsts) / sizes, study.n_respondents)
    return lead / np.sqrt(np.where(variance > 0, variance, np.nan))


def _scores(study: Study, model: Model, progress: Progress) -> tuple[Floats, Floats]:
    """The `_consistency` of each respondent, and of simulated guessers who were fitted with them.

    Only a few guessers join at a time, so that they hardly move the fit. A respondent's score is
    the mean over these rounds.
    """
    people, rng = study.n_respondents, np.random.default_rng(0)
    count = max(round(_SHARE_OF_FAKES * people), 10)
    rounds = min(math.ceil(_FAKES / count), 20)
    by_round = []
    for number in range(rounds):
        mixed = _with_fakes(study, count, rng)
        step = part(progress, number / rounds, (number + 1) / rounds)
        by_round.append(_consistency(Validation(mixed).predictions(model, step)))
    scores = np.array(by_round)
    fakes = scores[:, people:].ravel()
    return scores[:, :people].mean(axis=0), fakes[~np.isnan(fakes)]


def _plain_flags(seen: Study, picks: Study) -> pd.DataFrame:
    """The flags that need no model. `picks` are the `seen` tasks without the dual responses."""
    everyone = range(seen.n_respondents)
    positions = pd.Series(picks.positions[picks.chosen_rows]).groupby(picks.task_respondents)
    picked = positions.agg(["min", "max", "size"]).reindex(everyone)
    never_varies = (picked["min"] == picked["max"]) & (picked["size"] >= FEWEST_TASKS)
    would_not_buy = ~seen.picks & (seen.chosen == 1)
    refusals = np.bincount(seen.task_respondents[would_not_buy], minlength=seen.n_respondents)
    refuses_every_pick = refusals >= picked["size"].clip(lower=FEWEST_TASKS)
    times = pd.Series(seen.times, everyone, dtype=float)
    flags = {  # None has a negative position
        "speeder": times < SPEEDING * times.dropna().median(),
        "same-position": never_varies & (picked["min"] >= 0),
        "always-none": (never_varies & (picked["min"] < 0)) | refuses_every_pick,
    }
    return pd.DataFrame(flags).set_axis(seen.respondents)


def flag_respondents(
    study: Study, *, holdout: int | None = None, random: bool = True, progress: Progress = silent
) -> RespondentFlags:
    """Flag everyone. Scoring `random` responders tunes and cross-validates the linear SVM."""
    seen = study.select(~holdout_tasks(study, holdout))
    picks = seen.select(seen.picks)
    plain = _plain_flags(seen, picks)
    if not random or picks.n_tasks < 2:
        return RespondentFlags(study, plain, np.full(study.n_respondents, np.nan), np.empty(0))
    answered = np.flatnonzero(picks.task_counts)
    some = picks.drawn(np.sort(np.random.default_rng(0).permutation(answered)[:_MOST_TUNED]))
    model = tune(some, LinearSVM(), holdout=0, progress=part(progress, 0, 0.6)).best
    return RespondentFlags(study, plain, *_scores(picks, model, part(progress, 0.6, 1)))
