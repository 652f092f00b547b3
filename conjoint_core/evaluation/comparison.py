"""Several models, each tuned by itself and then tested on the same tasks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Assessment, assess
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.evaluation.newcomers import predict_newcomers
from conjoint_core.evaluation.tuning import Grid, Tuning, tune
from conjoint_core.models import MODELS, KernelSVM, LinearSVM
from conjoint_core.models.base import Model
from conjoint_core.progress import Progress, part, silent

SIGNIFICANCE = 0.01  # the paper's level
_NOTICEABLE = 0.002  # of RLH


@dataclass(frozen=True, eq=False)
class Trial:
    """A model, the tuning that chose it if any did, and its test."""

    model: Model
    tuning: Tuning | None
    assessment: Assessment
    newcomers: Predictions | None = None  # see `predict_newcomers`

    @property
    def seconds(self) -> float:
        return self.assessment.seconds + (self.tuning.seconds if self.tuning else 0.0)


@dataclass(frozen=True, eq=False)
class Contender:
    """A model whose settings are tuned, except those that `fixed` gives."""

    title: str
    model: Model
    fixed: Mapping[str, float] = field(default_factory=dict)

    @property
    def grid(self) -> Grid:
        return {name: [value] for name, value in self.fixed.items()}

    def try_out(
        self, study: Study, holdout: int | None = None, progress: Progress = silent
    ) -> Trial:
        """Tune without the holdout tasks, then predict them."""
        model, tuning = self.model, None
        if model.settings:
            tuning = tune(
                study, model, grid=self.grid, holdout=holdout, progress=part(progress, 0, 0.9)
            )
            model, progress = tuning.best, part(progress, 0.9, 1)
        return Trial(model, tuning, assess(study, model, holdout, progress=progress))


def _plain(model: Model) -> Contender:
    return Contender(model.title, model)


CONTENDERS = {
    **{name: _plain(model()) for name, model in MODELS.items()},
    "polynomial-svm": _plain(KernelSVM(kernel="polynomial")),
    "separate-svm": Contender("Separate SVMs", LinearSVM(), {"theta": 0.0}),
    "separate-kernel-svm": Contender("Separate kernel SVMs", KernelSVM(), {"theta": 0.0}),
}


def standings(trials: Sequence[Trial], titles: Iterable[str]) -> pd.DataFrame:
    """A row per trial, in their order. `p_value` is that of the paired test against the best.

    Without a holdout, `hit_rate`, its interval and `rlh` are those of validation.
    """
    tests = [trial.assessment.honest for trial in trials]
    rates = [test.hit_rate() for test in tests]
    best = max(range(len(trials)), key=lambda index: rates[index].value)
    table = pd.DataFrame(
        {
            "settings": [trial.model.describe() for trial in trials],
            "in_sample": [trial.assessment.in_sample.hit_rate().value for trial in trials],
            "hit_rate": [rate.value for rate in rates],
            "low": [rate.low for rate in rates],
            "high": [rate.high for rate in rates],
            "rlh": [test.rlh() for test in tests],
            "rlh_newcomers": [t.newcomers.rlh() if t.newcomers else math.nan for t in trials],
            "seconds": [trial.seconds for trial in trials],
            "p_value": [test.p_value(tests[best]) for test in tests],
            "is_best": [index == best for index in range(len(trials))],
        },
        index=pd.Index(titles, name="model"),
    )
    return table.assign(is_worse=table["p_value"] < SIGNIFICANCE)


def compare(
    study: Study,
    models: Sequence[str] = tuple(MODELS),
    holdout: int | None = None,
    *,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The `standings` of models named in `CONTENDERS`."""
    if not models or not set(models) <= CONTENDERS.keys():
        raise InputError(f"Name a list of models from {', '.join(CONTENDERS)}; not {models!r}.")
    trials = []
    for place, name in enumerate(models):
        report = part(progress, place / len(models), (place + 1) / len(models))
        trial = CONTENDERS[name].try_out(study, holdout, part(report, 0, 0.8))
        newcomers = predict_newcomers(study, trial.model, progress=part(report, 0.8, 1))
        trials.append(replace(trial, newcomers=newcomers))
    return standings(trials, models)


class Advice(NamedTuple):
    switch_to: int | None  # a trial's place
    text: str


def advice(trials: Sequence[Trial], titles: Sequence[str]) -> Advice:
    """Whether to leave the first trial's model for another, and why.

    Two things count, each by the test of `standings`: predicting the respondents' unseen choices,
    and predicting new people's. Another model must clearly win one, and not clearly lose the other.
    """
    ours, others = trials[0], range(1, len(trials))
    rates = [trial.assessment.honest.hit_rate().value for trial in trials]
    verdicts = {
        place: (_on_tasks(trials[place], ours), _on_people(trials[place], ours)) for place in others
    }
    winners = [place for place in others if max(verdicts[place]) == 1]
    if not winners:
        text = "No need to switch: none of the models compared clearly predicts better."
        if rates[0] < max(rates):
            leader, lead = titles[rates.index(max(rates))], 100 * (max(rates) - rates[0])
            text += f" “{leader}” leads by {lead:.1f} points, which could be chance."
        return Advice(None, text)
    best = max(winners, key=lambda place: (sum(verdicts[place]), rates[place]))
    on_tasks, on_people = verdicts[best]
    theirs, title = trials[best], titles[best]
    by_tasks = f"{rates[best]:.1%} of your respondents' unseen choices, against {rates[0]:.1%}"
    if on_people == 0:
        return Advice(best, f"Switch to “{title}”: it predicts {by_tasks}. That is beyond chance.")
    assert theirs.newcomers
    assert ours.newcomers
    by_people = f"an RLH of {theirs.newcomers.rlh():.3f}, against {ours.newcomers.rlh():.3f}"
    if on_people == -1:
        text = f"“{title}” predicts {by_tasks}, but does worse on new people: {by_people}."
        return Advice(None, f"{text} For shares and prices, no need to switch.")
    if on_tasks == -1:
        text = (
            f"“{title}” does better on new people, with {by_people}, but predicts only {by_tasks}."
        )
        return Advice(None, f"{text} No need to switch, unless only overall shares matter.")
    text = f"Switch to “{title}”: its shares predict new people better, with {by_people}."
    return Advice(best, f"{text} It also predicts {by_tasks}." if on_tasks else text)


def _on_tasks(theirs: Trial, ours: Trial) -> int:
    """1 if theirs clearly has the higher hit rate, −1 if ours has, and otherwise 0."""
    first, second = theirs.assessment.honest, ours.assessment.honest
    if not first.p_value(second) < SIGNIFICANCE:
        return 0
    return 1 if first.lead_over(second).value > 0 else -1


def _on_people(theirs: Trial, ours: Trial) -> int:
    """The same, of the RLH on new people. A gap under `_NOTICEABLE` moves no share visibly."""
    first, second = theirs.newcomers, ours.newcomers
    if not (first and second and first.rlh_p_value(second) < SIGNIFICANCE):
        return 0
    gap = first.rlh() - second.rlh()
    if abs(gap) < _NOTICEABLE:
        return 0
    return 1 if gap > 0 else -1
