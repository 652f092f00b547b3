"""What every model offers. A new one needs only a `label`, a `purpose` and `fit`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from conjoint_core.arrays import Flags
from conjoint_core.data.study import Study
from conjoint_core.models.coding import Interactions
from conjoint_core.models.fits import Fit
from conjoint_core.models.settings import Option, Setting
from conjoint_core.progress import Progress, silent


@dataclass(frozen=True)
class Climb:
    """How the automatic search explores a model's settings."""

    seeds: tuple[dict[str, float], ...] = ()  # where it starts
    ridges: tuple[dict[str, int], ...] = ()  # steps in several settings that keep a fit good
    budget: int = 25  # the most settings that it tries


class Refitter:
    """Fits one study again and again, as validation and tuning do.

    This one starts from scratch each time. A subclass can prepare once what its fits share, start
    each from the one before, and be less exact than `Model.fit`.
    """

    def __init__(self, study: Study) -> None:
        self.study = study

    def without(self, tasks: Flags) -> "Refitter":
        """Another, which never sees these tasks' answers. Several threads may ask at once."""
        return Refitter(self.study.select(~tasks))

    def fit(self, model: Any, progress: Progress = silent) -> Fit:
        """Fit the model that made this refitter, with any values of its settings."""
        return model.fit(self.study, progress=progress)


@dataclass(frozen=True)
class Model(ABC):
    """Settings that can be fitted to a study."""

    label: ClassVar[str]
    purpose: ClassVar[str]  # a sentence that helps an analyst to choose
    options: ClassVar[tuple[Option, ...]] = ()
    pooling: ClassVar[str | None] = None  # the setting that draws people together
    quick: ClassVar[bool] = False  # whether hundreds of settings take only seconds

    @abstractmethod
    def fit(self, study: Study, *, progress: Progress = silent) -> Fit:
        """Fit to every task of the study. Call `progress` often: that is how a fit is cancelled."""

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        """Override this if many fits of one study can share work."""
        return Refitter(study)

    @property
    def title(self) -> str:
        return self.label

    @property
    def settings(self) -> tuple[Setting, ...]:
        """The fields that tuning chooses and sliders move."""
        return ()

    @property
    def sliders(self) -> tuple[Setting, ...]:
        """The settings that are numbers, and not choices."""
        return tuple(setting for setting in self.settings if not setting.words)

    @property
    def climb(self) -> Climb:
        return Climb()

    @property
    def parameters(self) -> dict[str, float]:
        """The value of each setting."""
        return {setting.name: getattr(self, setting.name) for setting in self.settings}

    @property
    def untuned(self) -> Self:
        """The model with its options, and its default settings and interactions."""
        names = [*self.parameters, "interactions"] if self.takes_interactions else self.parameters
        return self.with_settings({name: getattr(type(self), name) for name in names})

    def describe(self) -> str:
        """The settings in a line, such as “C = 1/4, θ = 8”."""
        return ", ".join(each.describe(getattr(self, each.name)) for each in self.settings)

    def __str__(self) -> str:
        return f"{self.title}: {self.describe()}" if self.settings else self.title

    def with_settings(self, values: Mapping[str, Any]) -> Self:
        return replace(self, **values)

    @property
    def takes_interactions(self) -> bool:
        """A model does if it has the field `interactions`: pairs of attribute names, or None."""
        return hasattr(self, "interactions")

    @property
    def leaves_interactions_open(self) -> bool:
        """Whether `tune` is to find them."""
        return getattr(self, "interactions", ()) is None

    @property
    def pairs(self) -> Interactions:
        """The interactions that it fits."""
        return getattr(self, "interactions", None) or ()

    def with_interactions(self, pairs: Iterable[Sequence[str]] | None) -> Self:
        """A model that takes none stays as it is."""
        if not self.takes_interactions:
            return self
        named = None if pairs is None else tuple((first, second) for first, second in pairs)
        return self.with_settings({"interactions": named})

    @property
    def rank(self) -> tuple[float, ...]:
        """Sorts the most cautious settings first, and those with similar solutions together."""
        return tuple(self.parameters.values())
