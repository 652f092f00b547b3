"""Scenarios and preference segments that were made on ratings."""

from dataclasses import replace

import pytest

from conjoint_core.data.study import CLUSTERS
from conjoint_core.market import scenarios
from conjoint_core.project.reading import RatingReading
from conjoint_core.rating_simulation import snack_ratings
from tests.support.projects import assert_same_work, reopened, started


def with_rating_work(project):
    plan = project.rating_work.full_plan
    more = scenarios.added(plan.scenarios, plan.scenarios[0], "Launch")
    project = project.with_plan(rated=True, scenarios=more, costs={"Sugar": {"Added": 0.1}})
    return project.with_clusters({"1": "Segment 1", "2": "Segment 2"}, rated=True)


@pytest.fixture
def rated():
    return with_rating_work(started(snack_ratings(respondents=4).table, RatingReading))


def with_role(project, column, role):
    return project.with_reading(project.ratings.amended(roles={column: role}))


def test_it_is_saved_alone_and_beside_choices(rated, table):
    both = rated.with_reading(started(table).choices)
    for project in (rated, both):
        assert_same_work(reopened(project), project)
        assert reopened(project).rating_work == rated.rating_work


def test_it_leaves_the_work_on_choices_alone(rated, table):
    before = started(table).with_reading(rated.ratings)
    after = with_rating_work(before)
    assert after.choice_decisions == before.choice_decisions
    assert after.rating_decisions != before.rating_decisions
    assert after.with_plan(fixed_cost=1).with_clusters({"1": "A"}).rating_work == after.rating_work


def test_other_ratings_start_afresh(rated):
    other = started(snack_ratings(respondents=4, seed=1).table, RatingReading)
    assert rated.with_reading(other.ratings).rating_work == other.rating_work


def test_an_unused_attribute_lies_dormant_and_is_not_saved(rated):
    without = with_role(rated, "Sugar", "ignore")
    assert without.rating_work.plan(without.ratings.result).costs == {}
    assert "Sugar" not in repr(reopened(without).rating_work)
    assert with_role(without, "Sugar", "levels").rating_work == rated.rating_work


def test_segments_lie_dormant_without_the_respondent_column(rated):
    assert CLUSTERS in rated.rating_work.study(rated.ratings.result).segments
    unused = dict.fromkeys(["respondent", "Exercise"], "ignore")
    pooled = rated.with_reading(rated.ratings.amended(roles=unused))
    assert CLUSTERS not in pooled.rating_work.study(pooled.ratings.result).segments
    assert reopened(pooled).rating_work == replace(rated.rating_work, clusters={})
