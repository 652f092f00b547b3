"""What the common interface promises, for each model behind it."""

import threading

import numpy as np
import pytest

from conjoint_core import (
    AdaptiveSVM,
    Best,
    ChapelleSVM,
    CovarianceSVM,
    HierarchicalBayes,
    InputError,
    KernelSVM,
    LinearSVM,
    LogHet,
    assess,
    estimate,
    read_study,
)
from conjoint_core.models import MODELS
from conjoint_core.progress import Cancelled
from tests.support.studies import from_text

# Every model in MODELS is tested: with these settings if it is listed, or else with its defaults.
SETTINGS = {
    LinearSVM: [{"C": 2, "theta": 8}],
    KernelSVM: [{"C": 8, "theta": 8}, {"kernel": "polynomial", "C": 0.1, "theta": 8}],
    CovarianceSVM: [{"C": 8, "theta": 64}],
    HierarchicalBayes: [{"iterations": 400, "chains": 2}],
}
ALL = [kind(**settings) for kind in MODELS.values() for settings in SETTINGS.get(kind, [{}])]
# These run a sampler, so two routes to a fit need not agree closely.
NOT_EXACT = (AdaptiveSVM, Best, CovarianceSVM, HierarchicalBayes)
EXACT = [model for model in ALL if not isinstance(model, NOT_EXACT)]


@pytest.mark.parametrize("model", EXACT, ids=str)
def test_a_fold_equals_a_fit_without_its_tasks(study, model):
    left_out = (study.task_numbers == 3) | (study.task_respondents == 5)
    refitter, tasks = model.refitter(study).without(left_out), study.select(left_out)
    refitter.fit(model.untuned)
    expected = model.fit(study.select(~left_out)).utilities(tasks)
    np.testing.assert_allclose(refitter.fit(model).utilities(tasks), expected, atol=0.02)


@pytest.mark.parametrize("model", ALL, ids=str)
def test_left_out_answers_cannot_reach_their_own_prediction(table, model):
    first = read_study(table)
    table["chosen"] = np.where(table.task == 12, table.alternative == 1, table.chosen).astype(int)
    found = []
    for study in (first, read_study(table)):
        found.append(assess(study, model, 1).holdout.utilities)
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("model", EXACT, ids=str)
def test_level_order_and_row_order_do_not_matter(table, model):
    first = model.fit(read_study(table)).partworths["Advertising: No adverts"]
    table = table.replace({"No adverts": "Ad-free"}).sample(frac=1, random_state=1)
    second = model.fit(read_study(table)).partworths["Advertising: Ad-free"]
    np.testing.assert_allclose(second, first, atol=1e-3)


@pytest.mark.parametrize("model", ALL, ids=str)
@pytest.mark.parametrize("keep", ["respondent == 1", "task == 1", "always None", "constant"])
def test_degenerate_studies(table, model, keep):
    if keep == "constant":
        table["Screens at once"] = np.where(table.none, "", "1")
    else:
        table = table.assign(chosen=table.none) if "None" in keep else table.query(keep)
    found = estimate(read_study(table), model)
    assert np.isfinite(found.utilities.values).all()
    assert all(len(detail.table) for detail in found.details)


@pytest.mark.parametrize("model", ALL, ids=str)
def test_identical_alternatives(model):
    study = from_text(
        "id,task,chosen,brand\nx,1,1,a\nx,1,0,a\nx,2,0,b\nx,2,1,b\n", roles={"brand": "levels"}
    )
    if isinstance(model, ChapelleSVM | LogHet | HierarchicalBayes | Best):
        with pytest.raises(InputError, match="alternatives differ"):
            model.fit(study)
    else:
        np.testing.assert_allclose(model.fit(study).partworths, 0, atol=1e-12)


@pytest.mark.parametrize("model", ALL, ids=str)
def test_progress_is_a_share_and_can_cancel(study, model):
    seen, before = [], threading.active_count()
    estimate(study, model, progress=seen.append)
    assert 0 <= min(seen) < 0.3
    assert 0.99 < max(seen) <= 1 + 1e-9

    def cancel(done):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        estimate(study, model, progress=cancel)
    assert threading.active_count() <= before
