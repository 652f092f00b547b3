from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from conjoint_core import InputError, LinearSVM, PooledLogit, assess, estimate, read_study, tune
from conjoint_core.evaluation.metrics import Predictions, chance
from conjoint_core.evaluation.splits import default_holdout, folds, holdout_tasks
from conjoint_core.evaluation.tuning import parse_values
from conjoint_core.evaluation.validation import Validation
from conjoint_core.models.base import Climb
from conjoint_core.progress import Cancelled
from conjoint_core.simulation import camera_study, paper_study
from tests.support.studies import SMALL, from_text


def test_hit_rate_and_rlh_by_hand():
    study = from_text(SMALL)  # chosen: second of 2, first of 3, first of 2
    predictions = Predictions(study, np.log([1, 3, 2, 2, 1, 1, 4]))
    assert predictions.hits.tolist() == [1, 0.5, 0]
    assert predictions.hit_rate().value == 0.5
    assert predictions.by_respondent().to_dict() == {"007": 0.75, "7": 0}
    assert predictions.by_task(study.task_numbers)["value"].tolist() == [0.5, 0.5]
    assert predictions.rlh() == pytest.approx((3 / 4 * 2 / 5 * 1 / 5) ** (1 / 3))
    assert chance(study).hit_rate().value == pytest.approx((1 / 2 + 1 / 3 + 1 / 2) / 3)


def test_intervals_are_across_respondents(study):
    ours, pooled = (assess(study, model).validation for model in (LinearSVM(), PooledLogit()))
    own = ours.by_respondent()
    assert ours.hit_rate()[1:3] == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval())
    paired = stats.ttest_rel(own, pooled.by_respondent()).confidence_interval()
    assert ours.lead_over(pooled)[1:3] == pytest.approx(paired)


def test_scale_by_hand():
    rows = "".join(f"1,{t},{int(t < 3)},a\n1,{t},{int(t == 3)},b\n" for t in range(4))
    study = from_text("id,task,chosen,brand\n" + rows)
    assert Predictions(study, np.tile([2.0, 0], 4)).logit_scale() == pytest.approx(np.log(3) / 2)
    assert Predictions(study, np.tile([0, 2.0], 4)).logit_scale() == 0
    assert 5 < Predictions(study, np.array([1.0, 0, 1, 0, 1, 0, 0, 1])).logit_scale() <= 20


def test_scale_maximises_the_out_of_fold_likelihood(study):
    found = estimate(study, LinearSVM(C=4, theta=8))
    best = optimize.minimize_scalar(lambda s: -replace(found.validation, scale=s).rlh(), (0.1, 1))
    assert found.scale == pytest.approx(best.x, rel=1e-4)
    assert found.predict(study).logit_scale() > 1.5 * found.scale
    np.testing.assert_allclose(found.utilities.frame(), found.scale * found.fit.partworths)


def test_splits_with_unequal_tasks():
    study = from_text(SMALL)
    assert holdout_tasks(study, 1).tolist() == [False, True, False]
    assert [fold.tolist() for fold in folds(study)] == [[True, False, True], [False, True, False]]
    assert default_holdout(read_study(camera_study(respondents=2).table)) == 4
    with pytest.raises(InputError, match="from 0 to 1"):
        holdout_tasks(study, 2)


@pytest.mark.parametrize("model", [LinearSVM(C=0.5, theta=4), LinearSVM(theta=0), PooledLogit()])
def test_validation_equals_independent_refits(table, model):
    study = read_study(table[table.task <= 3 + table.respondent % 4])
    found = Validation(study).predictions(model).utilities
    for task in range(6):
        out = study.task_numbers == task
        expected = model.fit(study.select(~out)).utilities(study.select(out))
        np.testing.assert_allclose(found[study.rows_of(out)], expected, atol=5e-3)


def test_holdout_answers_touch_neither_tuning_nor_scale(study):
    held = holdout_tasks(study, 3)
    changed = replace(study, chosen=np.where(held, (study.chosen + 1) % 4, study.chosen))
    first, second = (tune(each, LinearSVM(), holdout=3) for each in (study, changed))
    assert first.hit_rates == second.hit_rates
    before, after = (assess(each, first.best, 3).holdout for each in (study, changed))
    np.testing.assert_array_equal(before.utilities, after.utilities)
    assert before.scale == after.scale
    assert before.hit_rate().value > after.hit_rate().value


@pytest.mark.slow
def test_automatic_search_matches_the_papers_grid_with_a_fraction_of_the_fits():
    study = read_study(paper_study(seed=50).table)
    full, automatic = tune(study, LinearSVM(), search="paper"), tune(study, LinearSVM())
    powers = [2.0**power for power in range(-7, 8)]
    assert sorted(set(full.surface["C"])) == sorted(set(full.surface["theta"])) == powers
    assert len(full.hit_rates) == 225 >= 4 * len(automatic.hit_rates)
    assert automatic.surface.hit_rate.max() >= full.surface.hit_rate.max() - 0.003
    assessment = assess(study, automatic.best)
    rate = assessment.validation.hit_rate().value
    assert rate == pytest.approx(automatic.hit_rates[automatic.best].value, abs=0.002)
    assert 0.58 < assessment.holdout.hit_rate().value < 0.72 < assessment.in_sample.hit_rate().value


def test_own_grid_and_fixed_settings(study):
    own = tune(study, LinearSVM(), grid={"C": [0.3, 3], "theta": [0, 5, 5]})
    assert {(m.C, m.theta) for m in own.hit_rates} == {(0.3, 0), (0.3, 5), (3, 0), (3, 5)}
    assert own.hit_rates[own.best] == max(own.hit_rates.values())
    fixed = tune(study, LinearSVM(), grid={"C": [0.3]}).surface
    assert set(fixed["C"]) == {0.3}
    assert fixed["theta"].nunique() >= 15


@pytest.mark.parametrize(
    "grid", [{"C": []}, {"gamma": [1]}, {"C": [-1]}, {"C": range(1, 99), "theta": range(99)}]
)
def test_bad_grids(study, grid):
    with pytest.raises(InputError):
        tune(study, LinearSVM(), grid=grid)


def test_typed_grids():
    assert parse_values(" 1/8, 0.5; 2  1e2") == [0.125, 0.5, 2, 100]
    with pytest.raises(InputError, match="“0,5” is not a number"):
        parse_values("0,5 2")


def test_tuning_reports_progress_and_can_be_cancelled(study):
    seen = []

    def progress(done):
        seen.append(done)
        if done > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        tune(study, LinearSVM(), search="paper", progress=progress)
    assert seen[0] < 0.01
    assert 0.3 < max(seen) < 0.4


@pytest.mark.parametrize("keep", ["respondent == 1", "task == 1", "respondent < 3 and task < 3"])
def test_tiny_studies(table, keep):
    study = read_study(table.query(keep))
    found = estimate(study, tune(study, LinearSVM()).best)
    assert np.isfinite(found.utilities.values).all()
    assert found.validation.hit_rate().tasks == study.n_tasks


def test_a_model_that_names_no_seeds_is_searched_from_its_defaults(study):
    class Unseeded(LinearSVM):
        climb = Climb(budget=6)

    tried = tune(study, Unseeded()).hit_rates
    assert Unseeded() in tried
    assert len(tried) > 1
