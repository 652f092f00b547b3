"""Simulated studies, whose true partworths are known."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data.design import Design
from conjoint_core.data.study import Study


@dataclass(frozen=True, eq=False)
class Simulated:
    """A long table for `read_study`, and the truth behind it: a row per respondent."""

    table: pd.DataFrame
    partworths: Floats  # the levels of all attributes in order, then None if it is offered
    interactions: Mapping[tuple[str, str], Floats] = field(default_factory=dict)  # everyone's


def simulate(
    attributes: Mapping[str, Sequence[str]],
    partworths: Floats,
    *,
    tasks: int,
    alternatives: int,
    rng: np.random.Generator,
    none: bool = False,
    interactions: Mapping[tuple[str, str], Floats] | None = None,
) -> Simulated:
    """Let each respondent choose the highest utility plus Gumbel noise, on a random design.

    A task repeats a level only when the attribute has fewer levels than there are alternatives.
    `interactions` gives, for two attributes, what each pair of their levels adds for everyone.
    """
    people = len(partworths)
    shown = alternatives + 1 if none else alternatives
    shape = people, tasks, shown
    utilities = rng.gumbel(size=shape)
    levels, first = {}, 0
    for name, labels in attributes.items():
        # Each task deals from a shuffled deck, which has every level equally often.
        deck = np.tile(np.arange(len(labels)), math.ceil(alternatives / len(labels)))
        codes = np.full(shape, -1, dtype=np.int16)
        dealt = rng.permuted(np.broadcast_to(deck, (people, tasks, len(deck))), axis=2)
        dealt = dealt[..., :alternatives]
        codes[..., :alternatives] = dealt
        utilities[..., :alternatives] += partworths[np.arange(people)[:, None, None], first + dealt]
        levels[name] = pd.Categorical.from_codes(codes.ravel(), pd.Index(labels))
        first += len(labels)
    for pair, effects in (interactions or {}).items():
        rows, columns = (levels[name].codes.reshape(shape)[..., :alternatives] for name in pair)
        utilities[..., :alternatives] += effects[rows, columns]
    if none:
        utilities[..., -1] += partworths[:, -1:]
    respondent, task, alternative = np.indices(shape, dtype=np.int32).reshape(3, -1) + 1
    chosen = utilities == utilities.max(axis=2, keepdims=True)
    keys = {"respondent": respondent, "task": task, "alternative": alternative}
    table = pd.DataFrame({**keys, "chosen": chosen.ravel().astype(np.int8), **levels})
    if none:
        table["none"] = (alternative == shown).astype(np.int8)
    return Simulated(table, partworths, interactions or {})


def answer(design: Design, utilities: Floats, rng: np.random.Generator) -> Study:
    """Answer each of the design's tasks by the highest of its rows' utilities plus Gumbel noise."""
    noisy = utilities + rng.gumbel(size=len(utilities))
    tasks = np.repeat(np.arange(design.n_tasks), design.task_sizes)
    best_first = np.lexsort([-noisy, tasks])
    firsts = design.task_starts[:-1]
    return Study.answering(design, best_first[firsts] - firsts)


def paper_study(
    *,
    beta: float = 2.0,
    ignored: int = 2,
    respondents: int = 200,
    tasks: int = 12,
    alternatives: int = 3,
    seed: int = 0,
) -> Simulated:
    """Section 4.1.1 of López, Maldonado and Montoya (2017): ten attributes of four levels.

    Partworths come from N((−β, −β/3, β/3, β), βI), with the mean zeroed in `ignored` random
    attributes a person. The paper has β = 2 (low noise) or 0.5 (high), and 2 or 6 ignored.
    """
    rng = np.random.default_rng(seed)
    heeded = rng.permuted(np.tile(np.arange(10) >= ignored, (respondents, 1)), axis=1)
    means = np.where(heeded[:, :, None], np.linspace(-beta, beta, 4), 0.0)
    partworths = rng.normal(means, np.sqrt(beta)).reshape(respondents, -1)
    attributes = {f"Attribute {n}": [f"Level {k}" for k in range(1, 5)] for n in range(1, 11)}
    return simulate(attributes, partworths, tasks=tasks, alternatives=alternatives, rng=rng)


def _tastes(
    means: Sequence[Sequence[float]], people: int, rng: np.random.Generator
) -> list[Floats]:
    """For each attribute, partworths that differ both in how much it matters and by level."""
    return [
        rng.lognormal(-0.15, 0.55, (people, 1)) * rng.normal(mean, 0.35, (people, len(mean)))
        for mean in means
    ]


def camera_study(*, respondents: int = 125, seed: int = 0) -> Simulated:
    """The attributes and size of the paper's camera study, with invented preferences."""
    rng = np.random.default_rng(seed)
    attributes = {
        "Price": ["$200", "$300", "$400", "$500"],
        "Resolution": [f"{count} megapixels" for count in (2, 3, 4, 5)],
        "Battery life": [f"{count} pictures" for count in (150, 300, 450, 600)],
        "Optical zoom": ["2x", "3x", "4x", "5x"],
        "Camera size": ["Medium", "Pocket", "SLR", "Ultra compact"],
    }
    means = [
        (1.3, 0.6, -0.4, -1.5),
        (-1.2, -0.2, 0.5, 0.9),
        (-0.6, 0.0, 0.25, 0.35),
        (-0.6, -0.1, 0.25, 0.45),
        (0.0, 0.4, -0.6, 0.2),
    ]
    tastes = _tastes(means, respondents, rng)
    tastes[-1] += rng.normal(0, 0.7, tastes[-1].shape)
    return simulate(attributes, np.hstack(tastes), tasks=20, alternatives=4, rng=rng)


def streaming_study(*, respondents: int = 300, seed: int = 0) -> Simulated:
    """Video streaming plans, with None, prices, weights and two segments of which one matters."""
    rng = np.random.default_rng(seed)
    attributes = {
        "Monthly price": ["$6.99", "$9.99", "$12.99", "$15.99", "$19.99"],
        "Advertising": ["Before each show", "During shows", "No adverts"],
        "Catalogue": ["Films", "Films and series", "Films, series and live sport"],
        "Screens at once": ["1", "2", "4"],
        "Offline viewing": ["No", "Yes"],
    }
    means = [
        (1.5, 0.9, 0.1, -0.8, -1.7),
        (0, -0.8, 0.8),
        (-0.8, 0.3, 0.5),
        (-0.3, 0.1, 0.2),
        (-0.3, 0.3),
    ]
    tastes = _tastes(means, respondents, rng)
    household = rng.choice(["Couple", "Family", "Single"], respondents, p=[0.35, 0.25, 0.4])
    tastes[0][household == "Single"] *= 1.5
    tastes[3][household == "Family"] += (-1.0, 0.0, 1.0)
    tastes[2] += rng.normal(0, 0.8, (respondents, 1)) * (-0.5, -0.5, 1.0)
    partworths = np.hstack([*tastes, rng.normal(0.4, 1.3, (respondents, 1))])
    study = simulate(attributes, partworths, tasks=12, alternatives=3, rng=rng, none=True)
    about = {
        "Household": household,
        "Region": rng.choice(["East", "North", "South", "West"], respondents),
        "weight": np.where(household == "Family", 1.3, 0.9),
    }
    owners = study.table["respondent"].to_numpy() - 1
    columns = {name: values[owners] for name, values in about.items()}
    return replace(study, table=study.table.assign(**columns))


def menu_study(*, respondents: int = 250, seed: int = 0) -> Simulated:
    """Set menus, in which the drink must suit the dish and the price the venue."""
    rng = np.random.default_rng(seed)
    attributes = {
        "Dish": ["Burger", "Curry", "Fish", "Steak"],
        "Drink": ["Beer", "Lemonade", "Red wine", "White wine"],
        "Venue": ["Bistro", "Fine dining", "Food hall"],
        "Price": ["$15", "$25", "$40"],
        "Dessert": ["No", "Yes"],
    }
    means = [
        (-0.2, 0, -0.1, 0.3),
        (0.1, -0.3, 0.1, 0.1),
        (0, 0.3, -0.3),
        (0.7, 0.1, -0.8),
        (-0.3, 0.3),
    ]
    pairings = [
        (1.0, 0.8, -0.6, -1.2),
        (1.4, 0.4, -1.4, -0.4),
        (-1.2, -0.2, -1.0, 2.4),
        (-1.2, -1.0, 3.0, -0.8),
    ]
    expectations = [(0, 0, 0), (-0.8, 0, 0.8), (0.8, 0, -0.8)]
    return simulate(
        attributes,
        np.hstack(_tastes(means, respondents, rng)),
        tasks=12,
        alternatives=3,
        rng=rng,
        interactions={
            ("Dish", "Drink"): np.array(pairings),
            ("Venue", "Price"): np.array(expectations),
        },
    )


def with_random_responders(
    table: pd.DataFrame, share: float, *, seed: int = 0
) -> tuple[pd.DataFrame, set[str]]:
    """A simulated table in which the first of the people answer at random, and their ids."""
    count = round(share * table["respondent"].max())
    draws = pd.Series(np.random.default_rng(seed).random(len(table)), table.index)
    lucky = draws == draws.groupby([table["respondent"], table["task"]]).transform("max")
    chosen = np.where(table["respondent"] <= count, lucky, table["chosen"])
    return table.assign(chosen=chosen), {str(number + 1) for number in range(count)}
