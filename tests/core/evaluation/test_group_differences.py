"""Which differences between groups are called beyond chance."""

import numpy as np
import pytest

from conjoint_core.data.study import CLUSTERS
from conjoint_core.evaluation.group_differences import group_tests, influences
from conjoint_core.result_tables.segments import differences_sentence
from tests.support.crowds import BRAND, study_of, tastes_of


def test_groups_drawn_by_lot_differ_one_time_in_twenty():
    influence, rng = influences(study_of(tastes_of(200))), np.random.default_rng(0)
    alarms = []
    for _ in range(600):
        lots = rng.choice(3, 200, p=[0.6, 0.3, 0.1])
        tests = group_tests(influence, {str(lot): lots == lot for lot in range(3)})
        alarms.append(tests["differs"].any())
    assert np.mean(alarms) == pytest.approx(0.05, abs=0.025)


def test_a_true_difference_is_found_in_its_attribute_alone():
    verdicts = []
    for seed in range(20):
        tastes, is_young = tastes_of(200, seed=seed), np.arange(200) < 80
        tastes[is_young, BRAND] += (0.8, -0.8, 0, 0)
        influence = influences(study_of(tastes, seed=100 + seed))
        verdicts.append(group_tests(influence, {"Young": is_young, "Old": ~is_young})["differs"])
    brand, price, pack = np.mean(verdicts, axis=0)
    assert brand >= 0.9
    assert max(price, pack) <= 0.15


def test_the_sentence():
    tastes, people = tastes_of(200), np.arange(200)
    tastes[:80, BRAND] += (1, -1, 0, 0)
    study = study_of(
        tastes,
        Age=np.where(people < 80, "Young", "Old"),
        Lot=np.where(people % 2, "Odd", "Even"),
        Rare=np.where(people < 3, "Yes", "No"),
    ).with_clusters({"1": "Loyal"})
    expected = {
        "Age": "differ beyond chance on Brand. Other",
        "Lot": "No difference",
        "Rare": "too small",
        CLUSTERS: "no test applies",
    }
    for segment, words in expected.items():
        sentence = differences_sentence(influences(study), study, segment)
        assert words in sentence.replace("“", "").replace("”", "")
