"""The default model, and what it learns about the population."""

import gc
import weakref
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from conjoint_core import AdaptiveSVM, Best, LinearSVM, Market, estimate, read_study, tune
from conjoint_core.data.traits import trait_values
from conjoint_core.evaluation.newcomers import predict_newcomers
from conjoint_core.evaluation.splits import training_of
from conjoint_core.models.mixed_logit import population
from conjoint_core.models.mixed_logit.population import population_of
from conjoint_core.simulation import simulate
from conjoint_core.solvers.mcmc.covariates import Covariates, Effects
from tests.support.crowds import BRAND, shelf, study_of, table_of, tastes_of, true_shares
from tests.support.definitions import coded, comparisons


@pytest.fixture(scope="module")
def grouped():
    """The young like brand A more and B less. Region is noise."""
    rng, tastes = np.random.default_rng(2), tastes_of(400, spread=0.8)
    is_young = rng.random(400) < 0.5
    tastes[is_young, BRAND] += (0.8, -0.8, 0, 0)
    segments = {
        "Age": np.where(is_young, "Young", "Old"),
        "Region": rng.choice(["East", "North", "West"], 400),
    }
    return study_of(tastes, tasks=6, **segments), tastes, is_young


def test_it_solves_the_papers_problem_on_its_features(grouped):
    study, model = grouped[0].of_people(np.arange(400) < 40), AdaptiveSVM(C=2, theta=8)
    learned, (pairs, owners) = population_of(study), comparisons(study)
    assert learned.shifts.any()
    variances, axes = np.linalg.eigh(learned.covariance)
    root = (axes * np.sqrt(np.abs(variances)))[:, variances > 1e-8]
    differences = pairs @ coded(study)
    added = 0.5 * (differences * learned.shifts[owners]).sum(axis=1)
    features = np.column_stack([differences @ root, added])

    w, w0 = cp.Variable((40, features.shape[1])), cp.Variable((1, features.shape[1]))
    margins = cp.sum(cp.multiply(features, w[owners]), axis=1)
    penalty = cp.sum_squares(w) + 8 * cp.sum_squares(w - np.ones((40, 1)) @ w0)
    best = cp.Problem(cp.Minimize(penalty / 2 + 2 * cp.sum(cp.pos(1 - margins)))).solve(cp.CLARABEL)
    fit = model.fit(study)
    assert fit.objective == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(pairs @ fit.utilities(study), margins.value, atol=2e-3)


def test_with_equal_pull_and_no_segments_it_is_the_papers_model(table):
    study = read_study(table.drop(columns=["Household", "Region"]))
    ours = AdaptiveSVM(C=2, theta=8, covariance=0).fit(study)
    papers = LinearSVM(C=2, theta=8).fit(study)
    assert ours.objective == pytest.approx(papers.objective, rel=1e-10)
    np.testing.assert_allclose(ours.coefficients, papers.coefficients, atol=1e-6)


def test_validation_chooses_the_pull(study):
    tuning = tune(study)
    assert {type(model) for model in tuning.hit_rates} == {AdaptiveSVM}
    assert {model.covariance for model in tuning.hit_rates} == {0, 1}


def test_a_refitter_follows_the_models_interactions(study):
    plain = AdaptiveSVM(interactions=())
    paired, refitter = (
        plain.with_interactions([("Advertising", "Catalogue")]),
        plain.refitter(study),
    )
    for model in (plain, paired):
        assert refitter.fit(model).objective == pytest.approx(model.fit(study).objective, rel=1e-5)


def test_the_effect_of_a_trait_has_the_posterior_of_importance_sampling():
    rng, count = np.random.default_rng(0), 400_000
    z = np.repeat([-0.5, 0.5], 15)[:, None]
    covariance = np.array([[1.0, 0.4], [0.4, 0.8]])
    tastes = z * [1.6, 0.0] + rng.multivariate_normal([0, 0], covariance, 30)
    precision = np.linalg.inv(covariance)

    chances, variances = rng.beta(0.25, 4, (count, 1)), 0.4 / rng.standard_gamma(2, (count, 1))
    prior = (rng.random((count, 2)) < chances) * rng.normal(0, np.sqrt(variances), (count, 2))
    squares = np.einsum("ij,jk,ik->i", prior, precision, prior)
    likelihoods = np.exp(prior @ precision @ (z.T @ tastes)[0] - (z**2).sum() * squares / 2)

    effects, residuals, draws = Effects(Covariates(z, np.zeros(1, int)), 2), tastes.copy(), []
    for _ in range(12_000):
        residuals -= effects.draw(residuals, precision, rng)
        draws.append(effects.values[0].copy())
    expected = np.average(prior, axis=0, weights=likelihoods)
    assert expected[0] > 0.1
    np.testing.assert_allclose(np.mean(draws, axis=0), expected, atol=0.04)
    active = np.average(prior != 0, axis=0, weights=likelihoods)
    np.testing.assert_allclose(np.mean(np.array(draws) != 0, axis=0), active, atol=0.04)


def gap_between(estimated, group, scenario):
    inside, outside = (Market(estimated, people=x).shares(scenario) for x in (group, ~group))
    return inside.iloc[0] - outside.iloc[0]


@pytest.mark.parametrize("model", [AdaptiveSVM(), Best()], ids=str)
def test_a_true_gap_between_groups_is_kept_and_none_is_invented(grouped, model):
    study, tastes, is_young = grouped
    scenario, estimated = shelf("A $3 Can", "B $3 Can"), estimate(study, model)
    truth = true_shares(tastes[is_young], scenario) - true_shares(tastes[~is_young], scenario)
    assert gap_between(estimated, is_young, scenario) == pytest.approx(truth[0], rel=0.2)

    unaware = estimate(replace(study, segments=study.segments[["Age"]]), model)
    for region in ("East", "North", "West"):
        group = (study.segments["Region"] == region).to_numpy()
        without_column = gap_between(unaware, group, scenario)
        assert gap_between(estimated, group, scenario) == pytest.approx(without_column, abs=0.02)


def test_preference_segments_never_feed_back(study):
    clustered = study.with_clusters({name: f"S{int(name) % 2}" for name in study.respondents})
    np.testing.assert_array_equal(trait_values(clustered)[0], trait_values(study)[0])
    first, second = (AdaptiveSVM().fit(each).coefficients for each in (study, clustered))
    np.testing.assert_array_equal(first, second)


def test_the_holdouts_answers_reach_no_interaction_covariance_or_group_effect():
    table = table_of(tastes_of(60), Age=np.repeat(["Young", "Old"], 30))
    score = ((table.Brand == "A") == (table.Pack == "Can")) + (
        table.Age == "Old"
    ) * table.alternative / 9
    score += table.alternative / 99
    is_top = score == score.groupby([table.respondent, table.task]).transform("max")
    altered = table.assign(chosen=np.where(table.task > 5, is_top, table.chosen).astype(int))
    first, second = (tune(read_study(each), holdout=5) for each in (table, altered))
    assert first.hit_rates == second.hit_rates
    assert ("Brand", "Pack") in tune(read_study(altered), holdout=0).best.pairs


def test_what_is_remembered_goes_with_its_study():
    study = study_of(tastes_of(20))
    training = training_of(study, 2)
    assert training_of(study, 2) is training
    assert training_of(study, 3).n_tasks == 20 * 7
    predict_newcomers(study, AdaptiveSVM())
    learned = [weakref.ref(population_of(each)) for each in (study, training_of(study, 3))]
    assert population_of(study) is learned[0]()
    del study, training
    gc.collect()
    assert [reference() for reference in learned] == [None, None]


def test_a_large_study_learns_from_a_sample_and_gives_everyone_buyers(grouped, monkeypatch):
    monkeypatch.setattr(population, "_MOST_PEOPLE", 250)
    study, tastes, is_young = replace(grouped[0]), *grouped[1:]
    estimated, scenario = estimate(study, AdaptiveSVM()), shelf("A $3 Can", "B $3 Can")
    assert len(population_of(study).people) == 250
    for group in (is_young, ~is_young):
        shares = Market(estimated, people=group).shares(scenario)
        np.testing.assert_allclose(shares, true_shares(tastes[group], scenario), atol=0.06)


@pytest.mark.slow
def test_with_too_many_levels_for_a_covariance_it_is_the_papers_model():
    rng = np.random.default_rng(0)
    attributes = {name: [f"{name}{k}" for k in range(120)] for name in "xy"}
    truth = np.tile(rng.normal(size=240), (80, 1))
    table = simulate(attributes, truth, tasks=6, alternatives=4, rng=rng).table
    study = read_study(table, roles=dict.fromkeys(attributes, "levels"))
    model = tune(study).best
    estimated = estimate(study, model)
    papers = LinearSVM(C=model.C, theta=model.theta).fit(study)
    assert estimated.fit.objective == pytest.approx(papers.objective)
    assert estimated.buyers is estimated.utilities
