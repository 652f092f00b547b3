"""Simulated ratings, whose true partworths are known."""

import numpy as np
import pandas as pd

from conjoint_core.simulation import Simulated

INTENT = (
    "Definitely would not buy",
    "Probably would not buy",
    "Might or might not buy",
    "Probably would buy",
    "Definitely would buy",
)


def snack_ratings(*, respondents: int = 60, profiles: int = 15, seed: int = 0) -> Simulated:
    """Snack bars rated from 1 to 7, by people who differ in taste and in how they use the scale."""
    rng = np.random.default_rng(seed)
    attributes = {
        "Flavour": {"Berry": 0.0, "Chocolate": 0.4, "Peanut": -0.4},
        "Protein": {"5 g": -0.3, "10 g": 0.0, "20 g": 0.3},
        "Sugar": {"Added": -0.2, "None added": 0.2},
        "Price": {"$1.00": 0.7, "$1.50": 0.1, "$2.50": -0.8},
    }
    exercises = rng.random(respondents) < 0.4
    tastes = [
        rng.normal(
            list(levels.values()), 1.0 if name == "Flavour" else 0.4, (respondents, len(levels))
        )
        for name, levels in attributes.items()
    ]
    tastes[1][exercises] += (-0.8, 0.0, 0.8)
    people, profile = np.indices((respondents, profiles)).reshape(2, -1)
    table = pd.DataFrame({"respondent": people + 1, "profile": profile + 1})
    utilities = rng.normal(0, 0.9, respondents)[people] + rng.normal(0, 0.6, len(people))
    for (name, levels), taste in zip(attributes.items(), tastes, strict=True):
        deck = np.tile(np.arange(profiles) % len(levels), (respondents, 1))
        codes = rng.permuted(deck, axis=1).ravel()
        table[name] = np.array(list(levels))[codes]
        utilities += taste[people, codes]
    table["rating"] = 1 + np.searchsorted([-2.2, -1.2, -0.4, 0.4, 1.2, 2.2], utilities)
    table["Exercise"] = np.where(exercises, "Most days", "Less often")[people]
    return Simulated(table, np.hstack(tastes))


def intent_ratings(*, seed: int = 1) -> Simulated:
    """The snack bars again, on a purchase-intent scale in words."""
    snacks = snack_ratings(profiles=12, seed=seed)
    words = np.array(INTENT)[np.clip(snacks.table["rating"] - 2, 0, 4)]
    table = snacks.table.drop(columns="rating").assign(**{"Purchase intent": words})
    return Simulated(table, snacks.partworths)


def hotel_reviews(*, rows: int = 1000, seed: int = 0) -> Simulated:
    """One to five stars from amounts alone, with no respondents. Too warm is as bad as too cold."""
    rng = np.random.default_rng(seed)
    x, coefficients = rng.normal(size=(rows, 4)), np.array([[0.9, -0.6, -0.7, 0.0]])
    utilities = x @ coefficients[0] - 0.5 * x[:, 3] ** 2 + rng.normal(0, 0.7, rows)
    amounts = {
        "Room size (m²)": (26 * np.exp(0.25 * x[:, 0])).round(1),
        "Wait at check-in (minutes)": (8 * np.exp(0.5 * x[:, 1])).round(1),
        "Noise at night (dB)": (38 + 5 * x[:, 2]).round(1),
        "Room temperature (°C)": (21 + 2 * x[:, 3]).round(1),
    }
    stars = 1 + np.searchsorted([-2.6, -1.5, -0.4, 0.9], utilities)
    return Simulated(pd.DataFrame({**amounts, "stars": stars}), coefficients)
