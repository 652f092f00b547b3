"""A project's models, tunings and hit rates, to and from their stored form."""

import math
from dataclasses import asdict, fields

import msgspec

from conjoint_core.errors import InputError
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.market.plan import LEAST_EXPONENT, MOST_EXPONENT, RULES, Plan
from conjoint_core.models import MODELS
from conjoint_core.models.base import Model
from conjoint_core.models.settings import check_range
from conjoint_core.project import schema


def model_name(model: Model) -> str:
    return next(name for name, kind in MODELS.items() if type(model) is kind)


def pack_model(model: Model) -> schema.Model:
    return schema.Model(model_name(model), asdict(model))


def unpack_model(stored: schema.Model) -> Model:
    if (kind := MODELS.get(stored.name)) is None:
        raise InputError(f"There is no model “{stored.name}”.")
    if odd := sorted(stored.values.keys() - {each.name for each in fields(kind)}):
        raise InputError(f"The model “{stored.name}” has no setting “{odd[0]}”.")
    model = msgspec.convert(stored.values, kind, strict=False)
    if not 0 < getattr(model, "tol", 0.5) < 1:
        raise InputError("The model's “tol” must lie between 0 and 1.")
    return model


def pack_rate(rate: Rate) -> schema.Rate:
    """JSON has null for a NaN."""
    return schema.Rate(rate.value, rate.low, rate.high, rate.tasks, rate.error)


def unpack_rate(stored: schema.Rate) -> Rate:
    low, high, error = (
        math.nan if value is None else value for value in (stored.low, stored.high, stored.error)
    )
    return Rate(stored.value, low, high, stored.tasks, error)


def pack_tuning(tuning: Tuning) -> schema.Tuning:
    return schema.Tuning(
        tuning.search,
        {name: list(values) for name, values in tuning.grid.items()} if tuning.grid else None,
        tuning.seconds,
        [schema.Tried(pack_model(m), pack_rate(rate)) for m, rate in tuning.hit_rates.items()],
    )


def unpack_tuning(stored: schema.Tuning) -> Tuning:
    rates = {unpack_model(each.model): unpack_rate(each.hit_rate) for each in stored.tried}
    if len({model.untuned for model in rates}) > 1:
        raise InputError("One of its tunings mixes several models.")
    return Tuning(rates, stored.seconds, stored.search, stored.grid)


def check_plan(plan: Plan) -> None:
    """Levels are left to the simulator: they may have been renamed since a product was made."""
    if plan.rule not in RULES:
        raise InputError(f"The simulator has no rule “{plan.rule}”.")
    check_range("The simulator's exponent", plan.exponent, LEAST_EXPONENT, MOST_EXPONENT)
    if not set(plan.ordered.values()) <= {1, -1}:
        raise InputError("An ordered attribute's direction must be 1 or -1.")
