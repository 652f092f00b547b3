"""Intervals, and results across settings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from conjoint_core import (
    AdaptiveSVM,
    InputError,
    KernelSVM,
    LinearSVM,
    PooledLogit,
    estimate,
    read_study,
    threads,
)
from conjoint_core.evaluation.interactions import find_interactions
from conjoint_core.market import uncertainty
from conjoint_core.market.market import Market
from conjoint_core.market.plan import Plan, Product, Scenario, base_case
from conjoint_core.results.orders import reversals
from conjoint_core.simulation import camera_study, menu_study, simulate, streaming_study
from tests.support.markets import by_hand

MODEL = LinearSVM(C=1, theta=16)


@pytest.fixture(scope="module")
def cameras():
    return estimate(read_study(camera_study(respondents=60).table), MODEL)


def test_intervals_surround_shares_and_tell_scenarios_apart(cameras):
    study, resamples = cameras.fit.study, uncertainty.resample(cameras, MODEL, 40)
    base = base_case(study)
    dearer = (base.products[0].with_levels({"Price": "$500"}), *base.products[1:])
    market = Market(cameras, Plan((base, Scenario("Dearer", dearer), replace(base, name="Same"))))
    found = resamples.intervals(market, lambda each: each.shares(base))
    assert (found["low"] < found["estimate"]).all()
    assert (found["estimate"] < found["high"]).all()
    gains = uncertainty.differences(resamples, market, "Product 1")
    assert gains.loc["Dearer", "high"] < 0
    assert gains.loc["Same"].tolist() == [0, 0, 0, 0]


@pytest.mark.slow
def test_intervals_narrow_with_the_root_of_the_number_of_people():
    widths = []
    for people in (60, 540):
        estimated = estimate(read_study(camera_study(respondents=people).table), MODEL)
        base, resamples = (
            base_case(estimated.fit.study),
            uncertainty.resample(estimated, MODEL, 100),
        )
        shares = resamples.measure(Market(estimated), lambda market, b=base: market.shares(b))
        assert len(shares) == 100
        widths.append(shares.std().mean())
    assert widths[0] / widths[1] == pytest.approx(3, rel=0.3)


def test_threads_change_no_interval(cameras, monkeypatch):
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        resamples = uncertainty.resample(cameras, MODEL, 20)
        found.append(resamples.intervals(Market(cameras), uncertainty.importances))
    pd.testing.assert_frame_equal(*found, check_exact=True)


@pytest.fixture(scope="module")
def divided():
    """People agree about size. Of brand, half like one and half the other, so it averages to 0."""
    rng, fans = np.random.default_rng(0), np.arange(200) < 100
    brand = np.where(fans, 0.7, -0.7) + rng.normal(0, 0.5, 200)
    truth = np.column_stack([brand, -brand, np.full(200, 0.5), np.full(200, -0.5)])
    attributes = {"Brand": ["a", "b"], "Size": ["big", "small"]}
    study = read_study(simulate(attributes, truth, tasks=8, alternatives=2, rng=rng).table)
    return study, brand, fans


def test_an_interval_reaches_the_truth_that_a_biased_model_misses(divided):
    study, brand, _ = divided
    market = Market(estimate(study, PooledLogit()))
    resamples = uncertainty.resample(market.estimate, PooledLogit(), 40)
    truth = 100 * np.mean(np.abs(brand) / (np.abs(brand) + 0.5))
    assert market.importances()["Brand"] < truth - 10
    found, low, high = resamples.intervals(market, uncertainty.importances).loc["Brand"]
    assert low < found < truth < high < truth + 15


def test_a_groups_interval_is_not_drawn_towards_everyone_else(divided):
    study, brand, fans = divided
    estimated = estimate(study, MODEL)
    pair = Scenario("Pair", tuple(Product(b, {"Brand": b, "Size": "big"}) for b in "ab"))
    resamples = uncertainty.resample(estimated, MODEL, 100)
    for group in (fans, ~fans):
        found = resamples.intervals(Market(estimated, people=group), lambda each: each.shares(pair))
        _, low, high = found.loc["a"]
        truth = np.mean(1 / (1 + np.exp(-2 * brand[group])))
        assert low < truth < high
        assert min(truth - low, high - truth) < 0.1  # on the side away from everyone else


def test_a_kernels_intervals_have_the_interactions_that_tests_find():
    study, model = read_study(menu_study(respondents=120).table), KernelSVM(C=8, theta=32, sigma=1)
    resamples = uncertainty.resample(estimate(study, model), model, 20)
    assert resamples.interactions == find_interactions(study, AdaptiveSVM()) != ()


def test_every_resample_keeps_an_order(study):
    estimated = estimate(study.with_orders({"Monthly price": -1}), MODEL)
    price = study.attribute_index("Monthly price")

    def reversed_people(market):
        return pd.Series([reversals(market.partworths, price, -1).sum()])

    resamples = uncertainty.resample(estimated, MODEL, 20)
    assert not resamples.measure(Market(estimated), reversed_people).any(axis=None)


@pytest.mark.parametrize("model", [MODEL, KernelSVM()])
def test_a_group_of_one_with_none_and_a_linear_price(model):
    table = streaming_study(respondents=6).table
    estimated = estimate(study := read_study(table, roles={"Monthly price": "linear"}), model)
    market, base = Market(estimated, people=np.arange(6) == 2), base_case(study)
    found = uncertainty.resample(estimated, model, 20).intervals(market, lambda m: m.shares(base))
    assert ((found["low"] >= 0) & (found["low"] < found["high"]) & (found["high"] <= 1)).all()


def test_a_group_without_answers_has_no_interval(study):
    estimated = estimate(study.select(study.task_respondents > 0), MODEL)
    market = Market(estimated, people=np.arange(24) == 0)
    with pytest.raises(InputError, match="Nobody in this group"):
        uncertainty.resample(estimated, MODEL, 20).intervals(market, uncertainty.importances)


def test_importances_are_averaged_after_each_persons_own():
    people = by_hand([0, 1, 0, 0, -3, 0], [0, 6, 0, 0, -2, 0], [0] * 6, weights=[3.0, 1.0, 9.0])
    assert uncertainty.importances(
        Market(people, Plan(rule="preference"))
    ).tolist() == pytest.approx([37.5, 62.5])


def test_across_settings_refits_each(cameras):
    base, other = base_case(cameras.fit.study), LinearSVM(C=4, theta=128)
    market = Market(cameras, Plan((base,), price="Price"))
    table = uncertainty.across_settings(market, [MODEL, other], base, "Product 2")
    assert table["share"].iloc[0] == pytest.approx(market.shares(base)["Product 2"])
    assert table["share"].iloc[1] != table["share"].iloc[0]
    assert table["best price"].between(200, 500).all()
