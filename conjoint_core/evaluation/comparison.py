"""Several models, each tuned by itself and then tested on the same tasks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Assessment, assess
from conjoint_core.evaluation.tuning import Grid, Tuning, tune
from conjoint_core.models import MODELS, KernelSVM, LinearSVM
from conjoint_core.models.base import Model
from conjoint_core.progress import Progress, part, silent

SIGNIFICANCE = 0.01  # the paper's level


@dataclass(frozen=True, eq=False)
class Trial:
    """A model, the tuning that chose it if any did, and its test."""

    model: Model
    tuning: Tuning | None
    assessment: Assessment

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
    trials = [
        CONTENDERS[name].try_out(
            study, holdout, part(progress, n / len(models), (n + 1) / len(models))
        )
        for n, name in enumerate(models)
    ]
    return standings(trials, models)
