"""Who is analysed: the study as it was read, and the people who are left out of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from conjoint_core.checks.respondents import FLAGS
from conjoint_core.data.study import Study
from conjoint_core.project.reading import Reading
from conjoint_core.reading.roles.role import Role

BY_HAND = "by-hand"
REASONS = {**FLAGS, BY_HAND: "Picked by hand"}


@dataclass(frozen=True)
class Exclusions:
    """Someone stays excluded for as long as they have any reason."""

    by_reason: Mapping[str, frozenset[str]] = field(default_factory=dict)  # ids, by `REASONS`
    random_cut: float | None = None  # under which the random responders were flagged

    @property
    def ids(self) -> frozenset[str]:
        return frozenset().union(*self.by_reason.values())

    def with_reason(
        self, reason: str, ids: Iterable[str], cut: float | None = None
    ) -> "Exclusions":
        """Exactly these people have this reason."""
        random_cut = cut if reason == "random" else self.random_cut
        return _tidied({**self.by_reason, reason: frozenset(ids)}, random_cut)

    def with_only(self, ids: Iterable[str]) -> "Exclusions":
        """Exactly these people are excluded. Those who were not, are now by hand."""
        wanted = frozenset(ids)
        by_reason = {reason: people & wanted for reason, people in self.by_reason.items()}
        by_reason[BY_HAND] = by_reason.get(BY_HAND, frozenset()) | (wanted - self.ids)
        return _tidied(by_reason, self.random_cut)

    def renamed(self, new_ids: Mapping[str, str]) -> "Exclusions":
        by_reason = {
            reason: frozenset(new_ids.get(name, name) for name in people)
            for reason, people in self.by_reason.items()
        }
        return replace(self, by_reason=by_reason)

    def title(self, reason: str) -> str:
        if reason == "random" and self.random_cut is not None:
            return f"{REASONS[reason]}, at the {self.random_cut:.0%} cut"
        return REASONS[reason]

    def reasons_of(self, name: str) -> str:
        return "; ".join(self.title(r) for r, people in self.by_reason.items() if name in people)


def _tidied(by_reason: Mapping[str, frozenset[str]], random_cut: float | None) -> Exclusions:
    in_use = {reason: by_reason[reason] for reason in REASONS if by_reason.get(reason)}
    return Exclusions(in_use, random_cut if "random" in in_use else None)


@dataclass(frozen=True, eq=False)
class Sample:
    """What models are fitted to. Fits hold for as long as a project has the same sample."""

    whole: Study
    excluded: frozenset[str]
    orders: Mapping[str, int]
    study: Study  # without those people, and with those orders

    @staticmethod
    def of(whole: Study, excluded: frozenset[str], orders: Mapping[str, int]) -> "Sample":
        study = whole.without(excluded) if excluded else whole
        return Sample(whole, excluded, orders, study.with_orders(orders) if orders else study)


def new_ids(old: Reading[Any], new: Reading[Any]) -> dict[str, str]:
    """What each person is called now, if another column names the same people."""
    if not (old.roles and new.roles) or len(old.roles.table) != len(new.roles.table):
        return {}
    before, after = (roles.all(Role.RESPONDENT)[0] for roles in (old.roles, new.roles))
    if before.name == after.name:
        return {}
    pairs = pd.DataFrame({"before": before.codes, "after": after.codes}).drop_duplicates()
    if not (pairs["before"].is_unique and pairs["after"].is_unique):
        return {}
    return {before.labels[was]: after.labels[now] for was, now in pairs.to_numpy()}
