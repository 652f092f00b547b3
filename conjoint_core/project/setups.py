"""The models that the analyst has used, and where each of their settings came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from conjoint_core.evaluation.tuning import Grid, SearchKind, Tuning
from conjoint_core.models import LinearSVM
from conjoint_core.models.base import Model


@dataclass(frozen=True)
class Search:
    """A request to tune."""

    kind: SearchKind = "automatic"
    grid: Grid | None = None
    overrules: bool = False  # whether settings that were set by hand are tuned too


@dataclass(frozen=True)
class Setup:
    """A model with its settings."""

    model: Model
    by_hand: frozenset[str] = frozenset()  # names of settings
    tuned: bool = False  # whether tuning chose the others
    search: Search | None = None  # asked for, and not finished

    @staticmethod
    def new(model: Model) -> "Setup":
        return Setup(model, search=Search() if model.settings else None)

    @staticmethod
    def by_hand_alone(model: Model) -> "Setup":
        return Setup(model, frozenset(model.parameters))

    @property
    def fixed(self) -> dict[str, float]:
        """The values that the search must leave as they are."""
        if self.search and self.search.overrules:
            return {}
        return {name: x for name, x in self.model.parameters.items() if name in self.by_hand}

    @property
    def is_all_by_hand(self) -> bool:
        return self.by_hand == self.model.parameters.keys()

    def with_hand_set(self, values: Mapping[str, float]) -> "Setup":
        setup = replace(
            self, model=self.model.with_settings(values), by_hand=self.by_hand | set(values)
        )
        if setup.is_all_by_hand:
            return replace(setup, tuned=False, search=None)
        return replace(setup, search=self.search and replace(self.search, overrules=False))

    def with_best_of(self, tuning: Tuning) -> "Setup":
        """End the search."""
        return Setup(tuning.best_with(self.fixed), frozenset(self.fixed), tuned=True)

    def for_other_tasks(self, known: Tuning | None) -> "Setup":
        """Tuned settings may have seen the new holdout, so they go. Hand-set ones stay."""
        if not self.tuned:
            return self
        kept = {name: self.model.parameters[name] for name in self.by_hand}
        search = self.search or Search(known.search if known else "automatic")
        return Setup(self.model.untuned.with_settings(kept), self.by_hand, search=search)


@dataclass(frozen=True)
class Setups:
    """A setup for each model that was used, and all settings that were tried on today's tasks."""

    used: tuple[Setup, ...] = (Setup.new(LinearSVM()),)  # the one in use first
    tunings: Mapping[Model, Tuning] = field(default_factory=dict)  # by the untuned model

    @property
    def current(self) -> Setup:
        return self.used[0]

    @property
    def tuning(self) -> Tuning | None:
        return self.tunings.get(self.current.model.untuned)

    def using(self, setup: Setup) -> "Setups":
        """Put this one in use. A search that was done before ends at once."""
        untuned, search = setup.model.untuned, setup.search
        known = self.tunings.get(untuned)
        if search and known and known.covers(search.kind) and not (search.grid or setup.fixed):
            setup = setup.with_best_of(known)
        others = (each for each in self.used if each.model.untuned != untuned)
        return replace(self, used=(setup, *others))

    def resuming(self, model: Model) -> "Setups":
        """Use this model as it was last used, or else tune it."""
        earlier = (each for each in self.used if each.model.untuned == model.untuned)
        return self.using(next(earlier, Setup.new(model.untuned)))

    def having_tried(self, *tunings: Tuning) -> "Setups":
        known = dict(self.tunings)
        for tuning in tunings:
            untuned = tuning.best.untuned
            known[untuned] = known[untuned].merged(tuning) if untuned in known else tuning
        return replace(self, tunings=known).using(self.current)

    def for_other_tasks(self) -> "Setups":
        return Setups(
            tuple(each.for_other_tasks(self.tunings.get(each.model.untuned)) for each in self.used)
        )

    @property
    def is_tuned(self) -> bool:
        """Whether tuning chose every setting in use, and none better has been tried since."""
        setup, tuning = self.current, self.tuning
        is_best = tuning is not None and tuning.best == setup.model
        return setup.tuned and not setup.by_hand and is_best

    @property
    def origin(self) -> str:
        """Where the settings in use came from, in a few words; nothing if there are none."""
        setup, settings = self.current, self.current.model.settings
        if not settings:
            return ""
        if setup.is_all_by_hand:
            return "set by hand"
        if by_hand := [each.symbol for each in settings if each.name in setup.by_hand]:
            return f"{' and '.join(by_hand)} set by hand"
        if self.is_tuned:
            return "tuned"
        if setup.tuned and self.tuning:
            return f"tuned, but the best tried since is {self.tuning.best.describe()}"
        return "not tuned"
