"""Predicting new people, and the one piece of advice."""

import re

import numpy as np
import pytest

from conjoint_core import AdaptiveSVM, LinearSVM, PooledLogit, estimate
from conjoint_core.evaluation.analysis import Assessment
from conjoint_core.evaluation.comparison import Trial, advice
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.evaluation.newcomers import predict_newcomers
from tests.support.crowds import study_of, tastes_of
from tests.support.definitions import coded

TASTES = tastes_of(200)


@pytest.fixture(scope="module")
def study():
    return study_of(TASTES)


def test_a_newcomers_chances_are_the_shares_among_the_other_halfs_buyers(study):
    predicted = predict_newcomers(study, LinearSVM())
    shuffled = np.random.default_rng(0).permutation(200)
    for known, new in ((shuffled[::2], shuffled[1::2]), (shuffled[1::2], shuffled[::2])):
        buyers = estimate(study.drawn(np.sort(known)), LinearSVM()).buyers.values[:1000]
        rows = study.rows_of_people(new)
        odds = np.exp(coded(study)[rows] @ buyers.T).reshape(-1, 3, len(buyers))
        shares = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=2)
        np.testing.assert_allclose(predicted.probabilities()[rows], shares.ravel(), atol=1e-5)


def test_newcomers_are_predicted_about_as_well_as_the_true_shares_allow(study):
    odds = np.exp(coded(study) @ TASTES.T).reshape(-1, 3, 200)
    truth = np.log((odds / odds.sum(axis=1, keepdims=True)).mean(axis=2)).ravel()
    best = Predictions(study, truth).rlh()
    assert predict_newcomers(study, AdaptiveSVM()).rlh() == pytest.approx(best, abs=0.005)


def test_too_few_people_give_no_prediction(study):
    assert predict_newcomers(study.of_people(np.arange(200) < 9), PooledLogit()) is None


GOOD, POOR = 0.0, 2.0  # the noise in a model's utilities; −POOR is as poor, with other misses


@pytest.mark.parametrize(
    ("noises", "switch_to", "words"),
    [
        ([(GOOD, GOOD)], None, "clearly predicts better.$"),
        ([(GOOD, GOOD), (POOR, POOR)], None, "clearly predicts better.$"),
        ([(POOR, GOOD), (-POOR, GOOD)], None, "“B” leads by .* could be chance"),
        ([(POOR, GOOD), (POOR, GOOD), (GOOD, GOOD)], 2, "Switch to “C”.* beyond chance"),
        ([(POOR, None), (GOOD, None)], 1, "Switch to “B”.* beyond chance"),
        ([(POOR, GOOD), (GOOD, POOR)], None, "worse on new people.* no need to switch"),
        ([(GOOD, POOR), (POOR, GOOD)], None, "predicts only .* No need to switch"),
        ([(GOOD, POOR), (GOOD, GOOD)], 1, r"new people better, with [^“]* against 0\.\d+\.$"),
        ([(POOR, POOR), (GOOD, POOR), (GOOD, GOOD)], 2, "new people better.* It also predicts"),
        ([(POOR, GOOD), (GOOD, POOR), (1.0, GOOD)], 2, "Switch to “C”"),
    ],
)
def test_advice(study, noises, switch_to, words):
    """Each model has a noise on the respondents' tasks, and one on new people."""
    truth = (coded(study) * np.repeat(TASTES, 30, axis=0)).sum(axis=1)
    noise = np.random.default_rng(0).normal(size=len(truth))

    def trial(on_tasks, on_people):
        tested = Predictions(study, truth + on_tasks * noise)
        newcomers = None if on_people is None else Predictions(study, truth + on_people * noise)
        return Trial(PooledLogit(), None, Assessment(tested, tested, tested), newcomers)

    given = advice([trial(*pair) for pair in noises], "ABC")
    assert given.switch_to == switch_to
    assert re.search(words, given.text)
