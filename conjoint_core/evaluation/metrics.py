"""How well utilities predict choices: hit rates, likelihoods and the logit scale."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats, Integers, sums
from conjoint_core.data.study import Study
from conjoint_core.solvers.compiled.compiling import compiled
from conjoint_core.wording import counted

_TIE = 1e-9  # of the largest utility
_CLEARLY = 3  # standard errors, since tuning flatters validation a little
_WIDEST_SPREAD = 20.0  # logits within a typical task; reached only if no choice is ever missed


class Rate(NamedTuple):
    """A share of tasks, with its 95% interval. The interval needs two respondents."""

    value: float
    low: float
    high: float
    tasks: int
    error: float  # the standard error

    @property
    def interval(self) -> str:
        return "no interval" if np.isnan(self.low) else f"{self.low:.1%} to {self.high:.1%}"

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.interval}) of {counted(self.tasks, 'task')}"


@compiled
def _hits(utilities: Floats, starts: Integers, chosen: Integers, out: Floats) -> None:
    slack = 0.0
    for utility in utilities:
        slack = max(slack, _TIE * abs(utility))
    for task in range(len(out)):
        own = utilities[starts[task] : starts[task + 1]]
        best = own[0]
        for utility in own:
            best = max(best, utility)
        tied = 0
        for utility in own:
            tied += utility >= best - slack
        out[task] = (own[chosen[task]] >= best - slack) / tied


def task_hits(study: Study, utilities: Floats) -> Floats:
    """For each pick, 1 if it had the highest utility; ties share it. Dual responses get 0."""
    out = np.empty(study.n_tasks)
    _hits(utilities, study.task_starts, study.chosen, out)
    return out if study.dual_responses is None else out * study.picks


def rate(totals: Floats, counts: Integers, floor: float = 0.0) -> Rate:
    """The share Σtotals / Σcounts, from one entry a respondent.

    A person's tasks are not independent, so the standard error is taken across respondents.
    """
    from scipy.special import stdtrit

    totals, counts = totals[counts > 0], counts[counts > 0]
    people, tasks = len(counts), int(counts.sum())
    value = float(totals.sum() / tasks)
    if people < 2:
        return Rate(value, np.nan, np.nan, tasks, np.nan)
    error = np.sqrt(people / (people - 1) * np.sum((totals - value * counts) ** 2)) / tasks
    margin = float(stdtrit(people - 1, 0.975) * error)
    if floor == 0 and value in (0, 1):  # no spread to go by: the exact binomial bound, on people
        margin = 1 - 0.025 ** (1 / people)
    return Rate(value, max(value - margin, floor), min(value + margin, 1.0), tasks, float(error))


def _log_probabilities(study: Study, utilities: Floats) -> Floats:
    """The logit's ln P of every row."""
    firsts, sizes = study.task_starts[:-1], study.task_sizes
    shifted = utilities - np.repeat(np.maximum.reduceat(utilities, firsts), sizes)
    return shifted - np.repeat(np.log(np.add.reduceat(np.exp(shifted), firsts)), sizes)


@dataclass(frozen=True, eq=False)
class Predictions:
    """A score for every row of some tasks, and the factor that makes it a logit utility."""

    study: Study
    utilities: Floats
    scale: float = 1.0

    @property
    def hits(self) -> Floats:
        return task_hits(self.study, self.utilities)

    def probabilities(self) -> Floats:
        """Of every row, under the logit."""
        return np.exp(_log_probabilities(self.study, self.scale * self.utilities))

    def _totals(self) -> Floats:
        return sums(self.study.task_respondents, self.hits, self.study.n_respondents)

    def hit_rate(self) -> Rate:
        return rate(self._totals(), self.study.pick_counts)

    def lead_over(self, other: "Predictions") -> Rate:
        """The difference in hit rate on the same tasks, with a paired interval."""
        return rate(self._totals() - other._totals(), self.study.pick_counts, floor=-1.0)

    def p_value(self, other: "Predictions") -> float:
        """Of the two-sided paired t test, across respondents, that the hit rates are equal."""
        return self._p_value(self.lead_over(other))

    def rlh_p_value(self, other: "Predictions") -> float:
        """The same, that the RLHs are."""
        gains = self._log_likelihoods() - other._log_likelihoods()
        return self._p_value(rate(gains, self.study.pick_counts, floor=-np.inf))

    def _p_value(self, lead: Rate) -> float:
        from scipy.special import stdtr

        if lead.error == 0:
            return 1.0 if lead.value == 0 else 0.0
        people = np.count_nonzero(self.study.pick_counts)
        return float(2 * stdtr(people - 1, -abs(lead.value) / lead.error))

    def _log_likelihoods(self) -> Floats:
        """Of each respondent's picks."""
        study = self.study
        logs = _log_probabilities(study, self.scale * self.utilities)[study.chosen_rows]
        return sums(study.task_respondents, logs * study.picks, study.n_respondents)

    def rlh(self) -> float:
        """Root likelihood: the geometric mean of the chosen alternatives' probabilities."""
        return float(np.exp(self._log_likelihoods().sum() / self.study.picks.sum()))

    def tells_products_apart(self) -> bool:
        """Whether it finds the picked product clearly more often than a guess among products.

        Knowing how often people choose None beats chance too, but says nothing about levels.
        """
        study, picked = self.study, self.study.product_picks
        lowest = -1 - 2 * np.abs(self.utilities).max()
        hits = task_hits(study, np.where(study.is_none, lowest, self.utilities))[picked]
        guesses = 1 / np.add.reduceat(~study.is_none, study.task_starts[:-1], dtype=int)[picked]
        if (guesses == 1).all():  # one product against None: only that choice reveals levels
            hits, declined = self.hits, 1 - picked.mean()
            guesses = np.full(len(hits), max(declined, 1 - declined))
        return bool((hits - guesses).sum() > _CLEARLY * np.sqrt(guesses @ (1 - guesses)))

    def share_error(self) -> float:
        """The mean gap between predicted and observed weighted shares, over like tasks.

        It has a meaning only for fixed tasks, where everyone saw the same alternatives. Tasks that
        are not alike are matched by their turn, and their alternatives by position.
        """
        study, rows = self.study, self.study.rows_of(self.study.picks)
        observed = np.zeros(len(rows))
        observed[study.chosen_rows] = 1.0
        gaps = self.probabilities() - observed
        weights = study.weights_or_ones
        weights = np.repeat(weights[study.task_respondents], study.task_sizes)
        shown = pd.util.hash_pandas_object(pd.DataFrame(study.codes), index=False).to_numpy()
        by_content = np.add.reduceat(shown, study.task_starts[:-1]), shown
        tasks, places = min(
            by_content,
            (study.task_numbers, study.positions),
            key=lambda keys: len(np.unique(keys[0][study.picks])),
        )
        cells = [np.repeat(tasks, study.task_sizes)[rows], places[rows]]
        totals = (
            pd.DataFrame({"gap": (weights * gaps)[rows], "base": weights[rows]})
            .groupby(cells)
            .sum()
        )
        return float((totals["gap"] / totals["base"]).abs().mean())

    def by_respondent(self) -> pd.Series:
        """Each respondent's hit rate; missing for one who has none of these tasks."""
        counts = pd.Series(self.study.pick_counts, index=self.study.respondents)
        return self._totals() / counts.where(counts > 0)

    def by_group(self, members: dict[str, Flags]) -> dict[str, Rate]:
        """Each group's unweighted hit rate; a group with none of these tasks is left out."""
        totals, counts = self._totals(), self.study.pick_counts
        return {
            name: rate(totals[people], counts[people])
            for name, people in members.items()
            if counts[people].any()
        }

    def by_task(self, numbers: Integers) -> pd.DataFrame:
        """The `Rate` of the tasks that share each number; a respondent has one of each at most."""
        picks = self.study.picks
        rates = {
            number: rate(np.asarray(hits), np.ones(len(hits), dtype=np.int64))
            for number, hits in pd.Series(self.hits[picks]).groupby(numbers[picks])
        }
        return pd.DataFrame(list(rates.values()), index=list(rates))

    def logit_scale(self, near: float = 0.0) -> float:
        """The factor s ≥ 0 under which softmax(s·utilities) makes the choices likeliest."""
        study, firsts = self.study, self.study.task_starts[:-1]
        losses = self.utilities - np.repeat(self.utilities[study.chosen_rows], study.task_sizes)
        spread = np.mean(np.maximum.reduceat(losses, firsts) - np.minimum.reduceat(losses, firsts))
        if spread <= _TIE * np.abs(self.utilities).max():
            return 0.0
        # The log-likelihood is concave: Newton's method, kept inside a bracket.
        low, high = 0.0, _WIDEST_SPREAD / spread
        scale = min(near, high)
        for _ in range(100):
            weighted = np.exp(_log_probabilities(study, scale * losses)) * losses
            expected = np.add.reduceat(weighted, firsts)
            slope = -expected.sum()
            low, high = (scale, high) if slope > 0 else (low, scale)
            step = slope / max((weighted * losses).sum() - (expected**2).sum(), 1e-300)
            if min(abs(step), high - low) <= 1e-10 * high:
                break
            scale = scale + step if low < scale + step < high else (low + high) / 2
        return float(scale)


def chance(study: Study) -> Predictions:
    """The predictions of a blind guess."""
    return Predictions(study, np.zeros(len(study.codes)))
