"""Separate SVMs, blended afterwards with their mean."""

from dataclasses import dataclass, replace

from conjoint_core.arrays import Flags
from conjoint_core.data.study import Study
from conjoint_core.models.base import Climb, Model, Refitter
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.models.settings import C_SETTING, LARGEST_C, SMALLEST_C, Setting, check_range
from conjoint_core.models.svm.linear_svm import LinearSVM
from conjoint_core.progress import Progress, silent

_TENTHS = tuple(tenths / 10 for tenths in range(11))
_GAMMA = Setting(
    name="gamma",
    symbol="γ",
    meaning="weight of one's own answers",
    advice="At 1, each person keeps the partworths from their own answers. At 0, everyone gets "
    "the average.",
    grid=_TENTHS,
    span=_TENTHS,
)


@dataclass(frozen=True, kw_only=True)
class TwoStepSVM(Model):
    """Evgeniou, Boussios and Zacharia (2005): γ·wᵢ + (1 − γ)·mean(w), from separate SVMs.

    The objective and the duality gap are those of the separate SVMs, summed.

    Parameters
    ----------
    C : the price of explaining a choice badly, from 1e-9 to 2²⁰.
    gamma : the weight of a respondent's own SVM, from 0 to 1.
    """

    label = "Two-step SVM"
    purpose = "Fits each person alone, then blends their partworths with the average."
    settings = (C_SETTING, _GAMMA)
    pooling, quick = "gamma", True
    climb = Climb(tuple({"C": 2.0**c, "gamma": g} for c in (-7, -4, -2, 1) for g in (0.2, 0.5)))

    C: float = 1.0
    gamma: float = 0.5

    def __post_init__(self) -> None:
        check_range("C", self.C, SMALLEST_C, LARGEST_C)
        check_range("γ (gamma)", self.gamma, 0, 1)

    @property
    def separate(self) -> LinearSVM:
        return LinearSVM(C=self.C, theta=0.0)

    def blend(self, separate: Fit) -> AdditiveFit:
        assert isinstance(separate, AdditiveFit)
        own = separate.coefficients
        return replace(
            separate, coefficients=self.gamma * own + (1 - self.gamma) * own.mean(axis=0)
        )

    def fit(self, study: Study, *, progress: Progress = silent) -> AdditiveFit:
        return self.blend(self.separate.fit(study, progress=progress))

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _Blending(self.separate.refitter(study, progress))


class _Blending(Refitter):
    def __init__(self, separate: Refitter) -> None:
        super().__init__(separate.study)
        self._separate = separate

    def without(self, tasks: Flags) -> Refitter:
        return _Blending(self._separate.without(tasks))

    def fit(self, model: TwoStepSVM, progress: Progress = silent) -> AdditiveFit:
        return model.blend(self._separate.fit(model.separate, progress))
