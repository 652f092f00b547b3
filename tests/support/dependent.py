"""Simulated studies in which attributes depend on each other, as long tables."""

import numpy as np
import pandas as pd

PRICES = {
    "Value": (1.4, 1.7, 2.0, 2.3, 2.6),
    "Mainstream": (2.8, 3.4, 4.0, 4.6, 5.2),
    "Premium": (5.6, 6.8, 8.0, 9.2, 10.4),
}


def answered(columns, utilities, tasks=10, size=3):
    """Rows of products as tasks, with the picks of people who all have these utilities."""
    rows = np.arange(len(utilities))
    noisy = (utilities + np.random.default_rng(9).gumbel(size=len(rows))).reshape(-1, size)
    keys = {
        "respondent": rows // (size * tasks) + 1,
        "task": rows // size % tasks + 1,
        "alternative": rows % size + 1,
        "chosen": (noisy == noisy.max(axis=1, keepdims=True)).ravel().astype(int),
    }
    return pd.DataFrame(keys | columns)


def drinks(people=100):
    """Each brand has its own prices, and Value never comes in glass."""
    rng, count = np.random.default_rng(1), 30 * people
    brand = rng.choice(list(PRICES), count)
    price = np.array([rng.choice(PRICES[name]) for name in brand])
    pack = np.where(brand == "Value", rng.choice(["Can", "Plastic"], count), "")
    pack = np.where(pack == "", rng.choice(["Can", "Glass", "Plastic"], count), pack)
    worth = pd.Series(brand).map({"Value": 0, "Mainstream": 1.5, "Premium": 4}).to_numpy()
    columns = {"Brand": brand, "Price": [f"${amount:.2f}" for amount in price], "Pack": pack}
    return answered(columns, worth - 0.8 * price + 1.0 * (pack == "Glass"))


def travel(people=100, filler=""):
    """Only cars have a price, and only buses a fare. Wifi is empty where there is none.

    The ranges are 3 for Mode, and 1 for each of the others: Mode's importance is 50%.
    """
    rng, count = np.random.default_rng(2), 30 * people
    is_car, has_wifi = rng.random((2, count)) < 0.5
    step = rng.integers(3, size=count)
    columns = {
        "Mode": np.where(is_car, "Car", "Bus"),
        "Car price": np.where(is_car, np.array(["10", "20", "30"])[step], filler),
        "Bus fare": np.where(is_car, filler, np.array(["2", "3", "4"])[step]),
        "Wifi": np.where(has_wifi, "Free", ""),
    }
    return answered(columns, 3.0 * is_car - 0.5 * step + 1.0 * has_wifi)
