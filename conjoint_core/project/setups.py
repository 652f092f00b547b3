"""The models that the analyst has used, and where each of their settings came from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from conjoint_core.evaluation.tuning import Grid, SearchKind, Tuning
from conjoint_core.models import AdaptiveSVM
from conjoint_core.models.base import Model
from conjoint_core.models.coding import Interactions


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
    tuned: bool = False  # whether tuning chose the rest
    search: Search | None = None  # asked for, and not finished
    ticked: Interactions | None = None  # the interactions, if they were chosen by hand

    @staticmethod
    def new(model: Model) -> "Setup":
        return Setup(
            model.with_interactions(model.pairs), search=Search() if model.settings else None
        )

    @property
    def finds_interactions(self) -> bool:
        return self.ticked is None and self.model.untuned.leaves_interactions_open

    @property
    def fixed(self) -> dict[str, float]:
        """The values that the search must leave as they are."""
        if self.search and self.search.overrules:
            return {}
        return {name: x for name, x in self.model.parameters.items() if name in self.by_hand}

    @property
    def is_all_by_hand(self) -> bool:
        return self.by_hand == self.model.parameters.keys() and not self.finds_interactions

    def with_hand_set(self, values: Mapping[str, float]) -> "Setup":
        setup = replace(
            self, model=self.model.with_settings(values), by_hand=self.by_hand | set(values)
        )
        if setup.is_all_by_hand:
            return replace(setup, tuned=False, search=None)
        return replace(setup, search=self.search and replace(self.search, overrules=False))

    def with_best_of(self, tuning: Tuning) -> "Setup":
        """End the search."""
        best = tuning.best_with(self.fixed)
        return replace(self, model=best, by_hand=frozenset(self.fixed), tuned=True, search=None)

    def afresh(self, attributes: Collection[str], earlier: Tuning | None) -> "Setup":
        """For other tasks. What was tuned may have seen the new holdout, so it goes.

        What was set by hand stays, and a ticked interaction waits until its attributes are back.
        """
        pairs = [pair for pair in self.ticked or () if set(pair) <= set(attributes)]
        if not self.tuned or self.is_all_by_hand:
            return replace(self, model=self.model.with_interactions(pairs))
        kept = {name: self.model.parameters[name] for name in self.by_hand}
        model = self.model.untuned.with_settings(kept).with_interactions(pairs)
        search = self.search or Search(earlier.search if earlier else "automatic")
        return replace(self, model=model, tuned=False, search=search)

    def admits(self, tuning: Tuning) -> bool:
        """Whether the tuning has this setup's interactions, or may yet give it its own."""
        is_open = self.finds_interactions and (self.search is not None or not self.tuned)
        return is_open or tuning.best.pairs == self.model.pairs


@dataclass(frozen=True)
class Setups:
    """A setup for each model that was used, and all settings that were tried on today's tasks."""

    used: tuple[Setup, ...] = (Setup.new(AdaptiveSVM()),)  # the one in use first
    tunings: Mapping[Model, Tuning] = field(default_factory=dict)  # by the untuned model

    @property
    def current(self) -> Setup:
        return self.used[0]

    @property
    def tuning(self) -> Tuning | None:
        return self.tunings.get(self.current.model.untuned)

    def using(self, setup: Setup) -> "Setups":
        """Put this one in use. If an earlier tuning covers its search, take that one's best."""
        untuned, search = setup.model.untuned, setup.search
        earlier = self.tunings.get(untuned)
        if search and earlier and earlier.covers(search.kind) and not (search.grid or setup.fixed):
            setup = setup.with_best_of(earlier)
        others = (each for each in self.used if each.model.untuned != untuned)
        return replace(self, used=(setup, *others))

    def resuming(self, model: Model) -> "Setups":
        """Use this model as it was last used, or else tune it.

        A model that does not look for interactions itself starts with those in use.
        """
        setup = self.setup_of(model) or Setup.new(model.untuned)
        pairs = self.current.model.pairs
        is_new = setup not in self.used
        if is_new and pairs and setup.model.takes_interactions and not setup.finds_interactions:
            setup = replace(setup, model=setup.model.with_interactions(pairs), ticked=pairs)
        return self.using(setup)

    def setup_of(self, model: Model) -> Setup | None:
        return next((each for each in self.used if each.model.untuned == model.untuned), None)

    def with_ticked(self, ticked: Interactions | None, attributes: Collection[str]) -> "Setups":
        """Choose the interactions of the model in use; with None, leave them to the model."""
        setup, untuned = replace(self.current, ticked=ticked), self.current.model.untuned
        if ticked == self.current.ticked:
            return self
        setup = setup.afresh(attributes, self.tuning)
        if setup.finds_interactions:
            setup = replace(setup, search=setup.search or Search())
        others = {model: tuning for model, tuning in self.tunings.items() if model != untuned}
        return replace(self, tunings=others).using(setup)

    def having_tried(self, *tunings: Tuning) -> "Setups":
        earlier = dict(self.tunings)
        for tuning in tunings:
            untuned, setup = tuning.best.untuned, self.setup_of(tuning.best)
            if setup and not setup.admits(tuning):
                continue
            is_alike = untuned in earlier and earlier[untuned].best.pairs == tuning.best.pairs
            earlier[untuned] = earlier[untuned].merged(tuning) if is_alike else tuning
        return replace(self, tunings=earlier).using(self.current)

    def after_tasks_changed(self, attributes: Collection[str]) -> "Setups":
        earlier = self.tunings
        return Setups(tuple(s.afresh(attributes, earlier.get(s.model.untuned)) for s in self.used))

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
        if setup.by_hand >= {each.name for each in setup.model.sliders}:
            return "set by hand"
        if by_hand := [each.symbol for each in settings if each.name in setup.by_hand]:
            return f"{' and '.join(by_hand)} set by hand"
        if self.is_tuned:
            return "tuned"
        if setup.tuned and self.tuning:
            return f"tuned, but the best tried since is {self.tuning.best.describe()}"
        return "not tuned"
