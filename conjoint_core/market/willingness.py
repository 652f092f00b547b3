"""Willingness to pay for each level, in place of the one that a product has."""

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data.design import NOT_SHOWN
from conjoint_core.errors import InputError
from conjoint_core.market.contest import Contest
from conjoint_core.market.market import TIE

_HALVINGS = 20


def _changes(contest: Contest) -> tuple[Floats, pd.MultiIndex]:
    offers, names = contest.variants()
    other = (offers != contest.offer).any(axis=1)
    other &= names.get_level_values(0) != contest.price[1].name
    other &= offers[:, contest.price[0]] != NOT_SHOWN  # or it would have another price attribute
    if not other.any():
        raise InputError(
            "Willingness to pay needs an attribute beside the price, with another level that was "
            "tested at the product's price."
        )
    return offers[other], names[other]


def price_slopes(contest: Contest) -> Floats:
    """For each of those who choose, the least-squares line through the product's tested prices."""
    prices = contest.tested_prices
    if contest.price[1].linear:
        prices = prices[[0, -1]]
    offers = contest.priced(np.tile(contest.offer, (len(prices), 1)), prices)
    centred = prices - prices.mean()
    slopes = contest.market.utilities(offers) @ centred / (centred @ centred)
    return np.where(np.abs(slopes) * np.ptp(prices) < TIE, 0.0, slopes)


def _weights(contest: Contest, slopes: Floats) -> Floats:
    weights = contest.market.weights
    return np.tile(weights, len(slopes) // len(weights))


def wrong_signed(contest: Contest) -> float:
    """The share of people who are not put off by a higher price."""
    slopes = price_slopes(contest)
    return float(np.average(slopes >= 0, weights=_weights(contest, slopes)))


def simple(contest: Contest) -> pd.Series:
    """The weighted median, over people, of the change in utility ÷ −price slope."""
    slopes, (offers, names), market = price_slopes(contest), _changes(contest), contest.market
    gains = market.utilities(offers) - market.utilities(contest.offer[None])
    weights = _weights(contest, slopes)
    counted = weights > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        worth = np.where(np.abs(gains) < TIE, 0.0, gains / (0.0 - slopes[:, None]))[counted]
        # The middle of the two medians, as a spreadsheet gives it for an even count.
        lower, upper = (
            np.quantile(x, 0.5, axis=0, weights=weights[counted], method="inverted_cdf")
            for x in (worth, -worth)
        )
        median = (lower - upper) / 2
    return pd.Series(np.where(np.isfinite(median), median, np.nan), names, name="simple")


def against_competitors(contest: Contest) -> pd.Series:
    """The nearest change of price that returns the changed product to its old share.

    It is infinite where no price does that which was tested with the product, before and after
    the change.
    """
    (offers, names), grid = _changes(contest), contest.price_grid(2)
    if not contest.is_price_tested(contest.offer[None])[0]:
        raise InputError(
            f"“{contest.product.name}” was not tested at its price, so there is no willingness "
            "to pay from there. Give it a tested price."
        )
    now = contest.prices(contest.offer[None])[0]
    gains = contest.shares(offers) - contest.share
    signs = np.sign(gains) * (np.abs(gains) > TIE)

    def overshot(prices: Floats) -> Floats:
        return signs * (contest.shares(contest.priced(offers, prices)) - contest.share) <= 0

    steps = signs[:, None] * (grid - now)
    reached = np.column_stack([overshot(np.full(len(offers), price)) for price in grid])
    far = np.where(reached & (steps > 0), steps, np.inf).min(axis=1)
    near = np.where(steps < far[:, None], steps, 0).max(axis=1)
    found = np.isfinite(far)
    far = np.where(found, far, near)
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        past = overshot(now + signs * middle)
        near, far = np.where(past, near, middle), np.where(past, middle, far)
    found &= contest.is_price_tested(contest.priced(offers, now + signs * (near + far) / 2))
    change = np.where(found | (signs == 0), (near + far) / 2, np.inf)
    return pd.Series(signs * change, names, name="against competitors")
