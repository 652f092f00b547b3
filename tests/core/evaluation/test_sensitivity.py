"""Comparing models, and comparing one model's settings."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from conjoint_core import InputError, KernelSVM, LinearSVM, PooledLogit, assess, compare, tune
from conjoint_core.evaluation.sensitivity import Rankings, pooling, rankings, values_around, vary
from conjoint_core.models.settings import C_SETTING


def test_the_comparison_is_a_paired_t_test_on_the_same_tasks(study):
    table = compare(study, ["logit", "svm"], holdout=4)
    models = PooledLogit(), tune(study, LinearSVM(), holdout=4).best
    first, second = (assess(study, model, 4).holdout for model in models)
    assert table.hit_rate.tolist() == [first.hit_rate().value, second.hit_rate().value]
    assert table.rlh.tolist() == [first.rlh(), second.rlh()]
    expected = stats.ttest_rel(first.by_respondent(), second.by_respondent()).pvalue
    assert table.p_value[~table.is_best].item() == pytest.approx(expected)
    assert table.p_value[table.hit_rate.idxmax()] == 1


@pytest.mark.parametrize("names", [[], ["oracle"], "svm"])
def test_unknown_models(study, names):
    with pytest.raises(InputError, match="Name a list"):
        compare(study, names)


def test_values_reach_past_the_one_in_use():
    assert values_around(C_SETTING, 1.0) == list(C_SETTING.grid)
    assert values_around(C_SETTING, 256.0, stride=2) == [4.0**k for k in range(-3, 6)]
    assert 0.3 in values_around(C_SETTING, 0.3)


def test_a_curve_moves_one_setting_and_has_the_intervals_of_a_refit(study):
    model = KernelSVM(C=8, theta=4, sigma=2)
    curve = vary(study, model, model.settings[2:]).surface.set_index("sigma")
    assert curve.index.sort_values().tolist() == [1, 2, 4, 8]
    assert (curve[["C", "theta"]] == [8, 4]).all(axis=None)
    expected = assess(study, KernelSVM(C=8, theta=4, sigma=4)).validation.hit_rate()
    np.testing.assert_allclose(curve.loc[4, ["hit_rate", "low", "high"]], expected[:3], atol=0.005)


def test_people_draw_together(study):
    found = pooling(study, LinearSVM(C=0.5, theta=3))
    spreads = found.spreads[:, :-1].mean(axis=1)
    assert spreads[-1] < 0.05 * spreads[0]
    expected = LinearSVM(C=0.5, theta=3).fit(study).by_level().zero_centred().values
    np.testing.assert_allclose(found.followed[found.values.index(3)], expected, atol=1)


def test_rankings_cover_exactly_the_settings_within_a_standard_error(study):
    tuning = tune(study, LinearSVM())
    found, best = rankings(study, tuning), tuning.hit_rates[tuning.best]
    near = [m.describe() for m, r in tuning.hit_rates.items() if r.value >= best.value - best.error]
    assert 1 < len(near) < len(tuning.hit_rates)
    assert sorted(found.importances.index) == sorted(near)
    expected = tuning.best.fit(study).by_level().importance_summary()["mean"]
    np.testing.assert_allclose(found.importances.iloc[0], sorted(expected)[::-1], atol=0.2)


def test_unsettled_pairs_by_hand():
    table = pd.DataFrame([[50, 30, 20], [45, 25, 30]], columns=["a", "b", "c"])
    assert Rankings(LinearSVM(), 9, table).unsettled == [("b", "c")]
    assert Rankings(LinearSVM(), 9, table[:1]).unsettled == []
