"""A project's decisions, to and from their stored form."""

import math
from dataclasses import asdict, fields, replace

import msgspec

from conjoint_core.errors import InputError
from conjoint_core.evaluation.comparison import CONTENDERS
from conjoint_core.evaluation.metrics import Rate
from conjoint_core.evaluation.tuning import Grid, Tuning
from conjoint_core.market import opening
from conjoint_core.market.plan import LEAST_EXPONENT, MOST_EXPONENT, RULES, Plan
from conjoint_core.models import MODELS, model_name
from conjoint_core.models.base import Model
from conjoint_core.models.settings import check_range
from conjoint_core.ordinal.model import PathRequest
from conjoint_core.project import schema
from conjoint_core.project.contents import Project
from conjoint_core.project.rating_work import RatingWork
from conjoint_core.project.reading import RatingReading
from conjoint_core.project.sample import REASONS, Exclusions
from conjoint_core.project.setups import Search, Setup, Setups
from conjoint_core.reading.roles.role import Role


def pack(project: Project) -> schema.Work:
    """What is dormant is left out, since the columns that could bring it back are."""
    exclusions, plan, holdout = project.exclusions, project.full_plan, project.asked_holdout
    clusters = {}
    orders, setups = dict(project.orders), list(project.setups.used)
    if project.choices and (roles := project.choices.roles):
        exclusions = exclusions.with_only(project.sample.excluded)
        stored = {n for n, role in roles.of.items() if role != Role.IGNORE}
        plan = opening.limited_to(plan, stored)
        orders = {name: order for name, order in orders.items() if name in stored}
        setups = [_limited_to(setup, stored) for setup in setups]
        holdout = None if holdout is None else project.holdout
        ids = set(project.sample.whole.respondents.tolist())
        clusters = {name: label for name, label in project.clusters.items() if name in ids}
    rating_work = project.rating_work
    if project.ratings:
        rating_work = rating_work.to_store(project.ratings.result)
    return schema.Work(
        excluded={reason: sorted(ids) for reason, ids in exclusions.by_reason.items()},
        random_cut=exclusions.random_cut,
        orders={name: 1 if order > 0 else -1 for name, order in orders.items()},
        holdout=holdout,
        setups=[_pack_setup(setup) for setup in setups],
        tunings=[_pack_tuning(tuning) for tuning in project.setups.tunings.values()],
        compared=list(project.compared),
        plan=plan,
        rating_plan=rating_work.full_plan,
        rating_clusters=dict(rating_work.clusters),
        clusters=clusters,
        rating_path=_pack_path(project.rating_path, project.ratings),
    )


def _limited_to(setup: Setup, attributes: set[str]) -> Setup:
    if setup.ticked is None:
        return setup
    return replace(setup, ticked=tuple(pair for pair in setup.ticked if set(pair) <= attributes))


def _pack_path(path: PathRequest, reading: RatingReading | None) -> PathRequest:
    """Without a group or a person from a column that is no longer used."""
    if reading is None or reading.roles is None:
        return path
    if path.segment and reading.roles.of.get(path.segment[0]) == Role.IGNORE:
        path = replace(path, segment=None)
    if path.respondent not in reading.result.study.respondents:
        path = replace(path, respondent=None)
    return path


def unpack(stored: schema.Work, project: Project) -> Project:
    """Make the stored decisions in a project that has only its data."""
    project = replace(project, rating_path=stored.rating_path)
    if project.ratings and stored.rating_plan.scenarios:
        project = replace(
            project, rating_work=RatingWork(stored.rating_plan, stored.rating_clusters)
        )
    if project.choices is None:
        return project
    project = project.with_exclusions(_unpack_exclusions(stored))
    project = project.with_orders(stored.orders)
    if stored.holdout is not None:
        project = project.with_holdout(stored.holdout)
    if unknown := set(stored.compared) - CONTENDERS.keys():
        raise InputError(f"There is no model “{min(unknown)}” to compare with.")
    _check_plan(stored.plan)
    tunings = {tuning.best.untuned: tuning for tuning in map(unpack_tuning, stored.tunings)}
    return replace(
        project,
        setups=Setups(tuple(map(_unpack_setup, stored.setups)), tunings),
        compared=tuple(stored.compared),
        full_plan=stored.plan if stored.plan.scenarios else project.full_plan,
        clusters=stored.clusters,
    )


def _unpack_exclusions(stored: schema.Work) -> Exclusions:
    exclusions = Exclusions()
    for reason, ids in stored.excluded.items():
        if reason not in REASONS:
            raise InputError(f"“{reason}” is no reason to exclude someone.")
        exclusions = exclusions.with_reason(reason, ids, stored.random_cut)
    return exclusions


def _pack_grid(grid: Grid | None) -> dict[str, list[float]] | None:
    return {name: list(values) for name, values in grid.items()} if grid else None


def _pack_setup(setup: Setup) -> schema.Setup:
    search = None
    if asked := setup.search:
        search = schema.Search(asked.kind, _pack_grid(asked.grid), asked.overrules)
    return schema.Setup(
        _pack_model(setup.model), sorted(setup.by_hand), setup.tuned, search, setup.ticked
    )


def _unpack_setup(stored: schema.Setup) -> Setup:
    model, search = unpack_model(stored.model), None
    if unknown := set(stored.by_hand) - model.parameters.keys():
        raise InputError(f"The model “{stored.model.name}” has no setting “{min(unknown)}”.")
    if asked := stored.search:
        search = Search(asked.kind, asked.grid, asked.overrules)
    return Setup(model, frozenset(stored.by_hand), stored.tuned, search, stored.ticked)


def _pack_model(model: Model) -> schema.Model:
    values = {name: value for name, value in asdict(model).items() if name != "interactions"}
    return schema.Model(model_name(model), values, model.pairs)


def unpack_model(stored: schema.Model) -> Model:
    if (kind := MODELS.get(stored.name)) is None:
        raise InputError(f"There is no model “{stored.name}”.")
    if odd := sorted(stored.values.keys() - {each.name for each in fields(kind)}):
        raise InputError(f"The model “{stored.name}” has no setting “{odd[0]}”.")
    model = msgspec.convert(stored.values, kind, strict=False).with_interactions(
        stored.interactions
    )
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


def _pack_tuning(tuning: Tuning) -> schema.Tuning:
    return schema.Tuning(
        tuning.search,
        _pack_grid(tuning.grid),
        tuning.seconds,
        [schema.Tried(_pack_model(m), pack_rate(rate)) for m, rate in tuning.hit_rates.items()],
    )


def unpack_tuning(stored: schema.Tuning) -> Tuning:
    rates = {unpack_model(each.model): unpack_rate(each.hit_rate) for each in stored.tried}
    if len({model.untuned for model in rates}) > 1:
        raise InputError("One of its tunings mixes several models.")
    return Tuning(rates, stored.seconds, stored.search, stored.grid)


def _check_plan(plan: Plan) -> None:
    """Levels are left to the simulator: they may have been renamed since a product was made."""
    if plan.rule not in RULES:
        raise InputError(f"The simulator has no rule “{plan.rule}”.")
    check_range("The simulator's exponent", plan.exponent, LEAST_EXPONENT, MOST_EXPONENT)
