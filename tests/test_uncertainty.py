"""Intervals, and results across settings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from conjoint_core import LinearSVM, estimate, read_study
from conjoint_core.market import uncertainty
from conjoint_core.market.market import Market
from conjoint_core.market.plan import Plan, Scenario, base_case
from conjoint_core.simulation import camera_study
from tests.test_market import by_hand

MODEL = LinearSVM(C=1, theta=16)


@pytest.fixture(scope="module")
def cameras():
    return estimate(read_study(camera_study(respondents=60).table), MODEL)


def test_resamples_are_refits_of_the_people_drawn(cameras):
    study, refits = cameras.fit.study, uncertainty.resample(cameras, MODEL, 40)
    people, refit = refits.refits[3]
    table = camera_study(respondents=60).table
    drawn = pd.concat(
        table[table.respondent == p + 1].assign(respondent=k) for k, p in enumerate(people)
    )
    np.testing.assert_allclose(
        refit.fit.partworths, MODEL.fit(read_study(drawn)).partworths, atol=1e-6
    )

    base = base_case(study)
    dearer = (base.products[0].with_levels({"Price": "$500"}), *base.products[1:])
    market = Market(cameras, Plan((base, Scenario("Dearer", dearer), replace(base, name="Same"))))
    found = refits.intervals(market, lambda each: each.shares(base))
    assert (found["low"] < found["estimate"]).all()
    assert (found["estimate"] < found["high"]).all()
    gains = uncertainty.differences(refits, market, "Product 1")
    assert gains.loc["Dearer", "high"] < 0
    assert gains.loc["Same"].tolist() == [0, 0, 0, 0]


def test_importances_are_averaged_after_each_persons_own():
    people = by_hand([0, 1, 0, 0, -3, 0], [0, 6, 0, 0, -2, 0], [0] * 6, weights=[3.0, 1.0, 9.0])
    assert uncertainty.importances(Market(people)).tolist() == pytest.approx([37.5, 62.5])


def test_across_settings_refits_each(cameras):
    base, other = base_case(cameras.fit.study), LinearSVM(C=4, theta=128)
    market = Market(cameras, Plan((base,), price="Price"))
    table = uncertainty.across_settings(market, [MODEL, other], base, "Product 2")
    assert table["share"].iloc[0] == pytest.approx(market.shares(base)["Product 2"])
    assert table["share"].iloc[1] != table["share"].iloc[0]
    assert table["best price"].between(200, 500).all()
