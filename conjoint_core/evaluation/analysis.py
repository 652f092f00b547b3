"""The two results of a model: utilities to report, and an honest test of them."""

import time
from dataclasses import dataclass, replace
from functools import cached_property

from conjoint_core.data.study import Study
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.evaluation.splits import holdout_tasks, training_of
from conjoint_core.evaluation.validation import Validation
from conjoint_core.models.base import Model
from conjoint_core.models.buyers import buyers_of
from conjoint_core.models.fits import Detail, Fit
from conjoint_core.progress import Progress, part, silent
from conjoint_core.results.partworths import Partworths

NO_SIGNAL = (
    "The model cannot tell products apart, so every utility is zero: either it predicts left-out "
    "answers no better than chance, or every answer is None. Check that the answers were read "
    "correctly, and tune the settings."
)
_WEAK_SIGNAL = (
    "The model does not find the picked product clearly more often than a guess would, so the "
    "partworths, shares and prices may be noise. Check that the answers were read correctly, and "
    "tune the settings; otherwise the study needs more answers."
)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fit, and the factor that turns its scores into logit utilities.

    The factor comes from out-of-fold scores. Fitted on the training tasks it is several times
    too large. It is 0 when the model predicts no better than chance, or nobody picked a product.
    """

    fit: Fit
    scale: float
    validation: Predictions

    @cached_property
    def utilities(self) -> Partworths:
        """Partworths on the logit scale."""
        return self.fit.by_level().scaled(self.scale)

    @cached_property
    def buyers(self) -> Partworths:
        """Plausible buyers; or the utilities, where there can be none."""
        buyers = buyers_of(self.fit) if self.scale else None
        return buyers or self.utilities

    @property
    def with_spread(self) -> Partworths:
        """The utilities, with summaries that take the spread of tastes from the buyers."""
        return replace(self.utilities, buyers=self.buyers)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Why the utilities cannot be trusted, if they cannot."""
        if self.scale == 0:
            return (NO_SIGNAL,)
        return () if self.validation.tells_products_apart() else (_WEAK_SIGNAL,)

    @property
    def details(self) -> tuple[Detail, ...]:
        """The tables that only this kind of model has."""
        return self.fit.details(self.scale)

    def predict(self, study: Study) -> Predictions:
        return Predictions(study, self.fit.utilities(study), self.scale)


@dataclass(frozen=True, eq=False)
class Assessment:
    """A model fitted without the holdout tasks, and how well it predicts."""

    in_sample: Predictions
    validation: Predictions
    holdout: Predictions | None
    fixed: Predictions | None = None
    seconds: float = 0.0

    @property
    def honest(self) -> Predictions:
        """The holdout predictions; or else those of the fixed tasks, or else of validation."""
        return self.holdout or self.fixed or self.validation

    @property
    def honest_name(self) -> str:
        return "Holdout" if self.holdout else "Fixed-task" if self.fixed else "Validation"


def estimate(study: Study, model: Model, *, progress: Progress = silent) -> Estimate:
    """Fit to all the study's tasks, and calibrate the logit scale out of fold."""
    fit = model.fit(study, progress=part(progress, 0, 0.3))
    return calibrate(fit, model, progress=part(progress, 0.3, 1))


def calibrate(fit: Fit, model: Model, *, progress: Progress = silent) -> Estimate:
    """Find the logit scale of a fit of this model."""
    validation = Validation(fit.study).predictions(model, progress)
    scale = validation.logit_scale() if fit.study.product_picks.any() else 0.0
    return Estimate(fit, scale, replace(validation, scale=scale))


def assess(
    study: Study, model: Model, holdout: int | None = None, *, progress: Progress = silent
) -> Assessment:
    """Fit and calibrate without each respondent's last `holdout` tasks, then predict them."""
    started = time.perf_counter()
    held = holdout_tasks(study, holdout)
    training = training_of(study, holdout)
    trained = estimate(training, model, progress=progress)
    test = trained.predict(study.select(held)) if held.any() else None
    in_sample, fixed = (
        trained.predict(training),
        trained.predict(study.fixed) if study.fixed else None,
    )
    return Assessment(in_sample, trained.validation, test, fixed, time.perf_counter() - started)
