"""From the `project.json` of any version to today's. Each step takes one version to the next."""

from collections.abc import Callable
from typing import Any

import msgspec

from conjoint_core.errors import InputError
from conjoint_core.project import schema, work

Fields = dict[str, Any]


class NewerError(InputError):
    """The file is sound, but of a later version."""


def current_manifest(stored: Any, name: str) -> schema.Manifest:
    """Check the decoded JSON of the file with this name, and bring it up to date."""
    header = msgspec.convert(stored, schema.Header)
    if header.format != schema.FORMAT:
        raise InputError("It was not saved by Conjoint Lab.")
    if header.version > schema.VERSION:
        raise NewerError(
            f"{name} was saved by a newer Conjoint Lab (file version {header.version}; this one "
            f"reads up to {schema.VERSION}). Update Conjoint Lab to open it."
        )
    for version in range(header.version, schema.VERSION):
        stored = _STEPS[version](stored) | {"version": version + 1}
    return msgspec.convert(stored, schema.Manifest)


class _Scenario1(schema.Part):
    name: str
    products: list[Fields]
    none: bool = False


class _Version1(schema.Header, forbid_unknown_fields=True):
    name: str
    data: Fields
    excluded: list[str]
    holdout: schema.Count
    model: schema.Model
    awaits_tuning: bool
    tunings: list[schema.Tuning]
    results: Fields | None
    plan: Fields
    clusters: Fields


def _from_version_1(stored: Fields) -> Fields:
    old = msgspec.convert(stored, _Version1)
    data = dict(old.data)
    data["sha256"] = data.pop("choices_sha256", None)
    data |= {"uploads": [old.name], "joined_columns": {}, "rating_order": None, "rating_codes": {}}
    decisions = {
        "excluded": {"by-hand": old.excluded},
        "random_cut": None,
        "orders": old.plan.get("ordered", {}),
        "holdout": old.holdout,
        "setups": [_setup_1(old)],
        "tunings": old.tunings,
        "compared": ["best", "logit"],
        "plan": _plan_1(old.plan),
        "rating_plan": {},
        "rating_clusters": {},
        "clusters": old.clusters,
        "rating_path": {},
    }
    return {
        "format": old.format,
        "choices": data,
        "ratings": None,
        "work": msgspec.to_builtins(decisions),
        "results": old.results,
    }


def _setup_1(old: _Version1) -> schema.Setup:
    """Version 1 did not say who chose a setting. The best of a tuning counts as tuned."""
    model = work.unpack_model(old.model)
    if old.awaits_tuning and model.settings:
        return schema.Setup(old.model, [], False, schema.Search("automatic", None, False))
    for tuning in map(work.unpack_tuning, old.tunings):
        given = [name for name, values in (tuning.grid or {}).items() if len(values) == 1]
        if tuning.best == model and len(given) < len(model.settings):
            return schema.Setup(old.model, given, True, None)
    return schema.Setup(old.model, list(model.parameters), False, None)


def _plan_1(plan: Fields) -> Fields:
    """Our product was the base case's first, and its namesakes in the other scenarios."""
    scenarios = msgspec.convert(plan.get("scenarios", []), list[_Scenario1])
    first = scenarios[0].products[0] if scenarios and scenarios[0].products else {}
    for scenario in scenarios:
        scenario.products = [
            product | {"ours": product.get("name") == first.get("name")}
            for product in scenario.products
        ]
    rest = {name: value for name, value in plan.items() if name != "ordered"}
    return {"rule": "preference", **rest, "scenarios": scenarios}


_STEPS: dict[int, Callable[[Fields], Fields]] = {1: _from_version_1}
