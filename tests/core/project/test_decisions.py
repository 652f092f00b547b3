"""What each change to a project keeps, and what it invalidates."""

import pytest

from conjoint_core import (
    AdaptiveSVM,
    Best,
    InputError,
    KernelSVM,
    LinearSVM,
    assess,
    estimate,
    read_study,
    tune,
)
from conjoint_core.evaluation.sensitivity import vary
from conjoint_core.market import scenarios
from conjoint_core.market.opening import first_plan
from conjoint_core.project import Results, to_bytes
from conjoint_core.project.setups import Search
from conjoint_core.simulation import menu_study
from tests.support import exports
from tests.support.exports import members
from tests.support.projects import amended, excluding, reopened, started, tuned

PRICE, OFFLINE = "Monthly price", "Offline viewing"
RENAMED = {OFFLINE: {"No": "Online only", "Yes": "Downloads"}}
REORDERED = {OFFLINE: {"Yes": "Yes", "No": "No"}}
SAME_TASKS = {
    "names": lambda project: amended(project, levels=RENAMED),
    "order": lambda project: amended(project, levels=REORDERED),
    "weight": lambda project: amended(project, roles={"weight": "ignore"}),
    "preference segments": lambda project: project.with_clusters({"1": "Loyal"}),
}
OTHER_TASKS = {
    "role": lambda project: amended(project, roles={PRICE: "linear"}),
    "segment": lambda project: amended(project, roles={"Household": "ignore"}),
    "held order": lambda project: project.with_order(PRICE, -1),
    "holdout": lambda project: project.with_holdout(4),
    "exclusion": lambda project: excluding(project, "by-hand", ["3"]),
}


@pytest.fixture
def project(table):
    return tuned(started(table))


def with_copy(project):
    base = project.full_plan.scenarios
    return project.with_plan(scenarios=scenarios.added(base, base[0], "Copy"))


@pytest.mark.parametrize("change", [*SAME_TASKS, *OTHER_TASKS])
def test_settings_that_were_set_by_hand_stay(project, change):
    by_hand = project.with_hand_set({"C": 8.0}).with_hand_set({"theta": 2.0, "covariance": 0})
    by_hand = by_hand.with_interactions([(PRICE, OFFLINE)])
    expected = AdaptiveSVM(C=8, theta=2, covariance=0, interactions=((PRICE, OFFLINE),))
    for before in (by_hand, reopened(by_hand)):
        after = (SAME_TASKS | OTHER_TASKS)[change](before)
        assert (after.model, after.setups.current.search) == (expected, None)
        assert after.setups.origin == "set by hand"


@pytest.mark.parametrize("change", SAME_TASKS)
def test_tuning_holds_for_the_same_tasks(project, change):
    after = SAME_TASKS[change](project)
    assert after.setups == project.setups
    assert tune(after.study).best == after.model


@pytest.mark.parametrize("change", OTHER_TASKS)
def test_other_tasks_tune_what_was_not_set_by_hand(project, change):
    after = OTHER_TASKS[change](project.with_hand_set({"theta": 0.5}))
    assert not after.setups.tunings
    expected = tune(after.study, grid={"theta": [0.5]}, holdout=after.holdout).best
    assert (tuned(after).model, tuned(after).setups.origin) == (expected, "θ set by hand")


def test_a_model_that_is_not_in_use_keeps_its_hand_set_settings_too(project):
    settings = {"C": 4.0, "theta": 1.0, "sigma": 2.0}
    project = project.with_model(KernelSVM).with_hand_set(settings).with_model(LinearSVM)
    assert project.with_holdout(4).with_model(KernelSVM).model.parameters == settings


def test_a_search_that_ends_after_the_tasks_changed_is_not_used(table):
    before = started(table)
    after = before.with_holdout(4)
    assert after.having_searched(before.run_search(), before) is after


def test_a_worse_grid_does_not_replace_the_best():
    project = tuned(started(menu_study(respondents=40).table).with_model(LinearSVM))
    grid = {"C": [64.0], "theta": [0.0]}
    after = tuned(project.with_search(Search(grid=grid, overrules=True)))
    assert LinearSVM(C=64, theta=0) in after.setups.tuning.hit_rates
    assert (after.model, after.setups.origin) == (project.model, "tuned")


def test_looking_at_a_map_finds_a_better_best_and_changes_no_setting(table):
    search = Search(grid={"C": [64.0], "theta": [0.0, 1.0]})
    project = tuned(started(table).with_model(LinearSVM).with_search(search))
    mapped = vary(project.study, project.model, project.model.settings, stride=3)
    after = project.having_tried([mapped], project)
    assert (after.model, after.decisions) == (project.model, project.decisions)
    assert after.setups.tuning.best == mapped.best != after.model
    assert mapped.best.describe() in after.setups.origin


def test_each_reason_for_an_exclusion_stands_by_itself(project):
    both = excluding(excluding(project, "speeder", ["1", "2"]), "random", ["2", "3"], 0.95)
    assert reopened(both).exclusion_table()["reasons"].to_dict() == {
        "1": "Speeders",
        "2": "Speeders; Likely random, at the 95% cut",
        "3": "Likely random, at the 95% cut",
    }
    back = excluding(both, "random", [])
    assert (back.sample.excluded, back.exclusions.random_cut) == ({"1", "2"}, None)
    typed = both.exclusions.with_only(["2", "9"])
    assert typed.by_reason == {"speeder": {"2"}, "random": {"2"}, "by-hand": {"9"}}


@pytest.mark.parametrize(
    ("ids", "message"), [(["nobody"], "no respondent"), (map(str, range(1, 25)), "everyone")]
)
def test_impossible_exclusions_are_refused(project, ids, message):
    with pytest.raises(InputError, match=message):
        excluding(project, "by-hand", ids)


def test_an_exclusion_returns_with_its_person(table):
    files = exports.sawtooth_files(table, lambda a: a.assign(sys_RespStatus=[2, *[5] * 23]))
    project = started(files, unfinished="keep")
    gone, *others = project.study.respondents[:3]
    without = amended(excluding(project, "by-hand", [gone, *others]), unfinished=None)
    assert reopened(without).sample.excluded == without.sample.excluded == set(others)
    assert amended(without, unfinished="keep").sample.excluded == {gone, *others}


def test_exclusions_follow_people_to_another_id_column(table):
    table["panel_code"] = 25 - table["respondent"]
    project = excluding(started(table, roles={"panel_code": "ignore"}), "by-hand", ["1"])
    after = amended(project, roles={"panel_code": "respondent", "respondent": "ignore"})
    assert after.sample.excluded == {"24"}


def test_an_attribute_comes_back_with_all_that_was_said_about_it(project):
    never = (OFFLINE, "No", PRICE, "$6.99")
    typed = {"costs": {OFFLINE: {"Yes": 2.0}}, "forbidden": (never,)}
    project = with_copy(project).with_plan(**typed).with_order(OFFLINE, 1)
    without = amended(project, roles={OFFLINE: "ignore", PRICE: "ignore"})
    assert OFFLINE not in str(without.plan)
    assert without.plan.price is None
    assert OFFLINE.encode() not in members(to_bytes(without))["project.json"]
    back = amended(without, roles={})
    assert (back.plan, back.study.attributes) == (project.plan, project.study.attributes)


def test_example_products_get_a_level_of_a_new_attribute(table):
    project = with_copy(started(table, roles={OFFLINE: "ignore"}))
    assert amended(project, roles={}).plan == with_copy(started(table)).plan


def test_a_held_order_keeps_its_meaning_when_levels_are_reversed(project):
    prices = project.study.attributes[0].levels
    project = project.with_orders({PRICE: -1, OFFLINE: 1})
    after = amended(project, levels={PRICE: {price: price for price in prices[::-1]}, **RENAMED})
    assert after.study.attributes[0].levels == prices[::-1]
    assert after.orders == {PRICE: 1, OFFLINE: 1}


def test_a_saved_projects_scenarios_follow_new_names_and_its_results_go(project):
    study, model = project.study, project.model
    results = Results.of(estimate(study, model), assess(study, model))
    project = reopened(with_copy(project).with_results(results))
    after = amended(project, levels=RENAMED)
    shown = {each.levels[OFFLINE] for each in after.plan.scenarios[1].products}
    assert shown == {"Online only", "Downloads"}
    assert project.with_plan(rule="first").results
    assert after.results is project.with_hand_set({"C": 3.0}).results is None


def test_our_product_moves_in_the_scenarios_that_shared_it(project):
    both = with_copy(project).plan.scenarios
    assert [each.our_product for each in scenarios.with_ours(both, 1, "Product 2")] == [
        "Product 2",
        "Product 2",
    ]


@pytest.mark.parametrize("rival", ["Activation fee", "Price guarantee"])
def test_the_plainest_name_is_taken_for_the_price(table, rival):
    table.insert(4, rival, table["Screens at once"])
    study = read_study(table.drop(columns="Screens at once"))
    assert study.attributes[0].name == rival
    assert first_plan(study).price == PRICE


def test_a_ticked_interaction_waits_for_its_attribute(project):
    ticked = tuned(project.with_interactions([(OFFLINE, PRICE)]))
    assert ticked.model.pairs == reopened(ticked).model.pairs == ((PRICE, OFFLINE),)
    without = tuned(amended(ticked, roles={OFFLINE: "ignore"}))
    assert without.model.pairs == reopened(without).model.pairs == ()
    assert OFFLINE.encode() not in members(to_bytes(without))["project.json"]
    assert tuned(amended(without, roles={})).model == ticked.model
    assert tuned(ticked.with_interactions(None)).model == project.model


def test_found_interactions_are_looked_for_again_on_other_tasks():
    project = tuned(started(menu_study(respondents=80).table))
    assert ("Dish", "Drink") in project.model.pairs
    assert reopened(project).setups == project.setups
    assert project.with_holdout(4).model.pairs == ()
    assert ("Dish", "Drink") in tuned(project.with_holdout(4)).model.pairs
    assert ("Dish", "Drink") not in tuned(amended(project, roles={"Drink": "ignore"})).model.pairs
    assert tuned(project.with_interactions([])).model.pairs == ()
    assert project.with_model(Best).model.pairs == project.model.pairs
