"""What survives when a loaded study is corrected, in the dashboard and in a saved project."""

from dataclasses import replace

import pytest

from conjoint_core import LinearSVM, Plan, read_study
from conjoint_core.market.opening import opening_plan
from conjoint_core.project import open_project
from conjoint_core.reading.files import Upload
from conjoint_core.reading.options import Options
from pages.shared import saving
from tests import exports
from tests.test_pages import checked, go, labelled, slide, upload, workspace
from tests.test_simulator_page import opened, view

PRICE, OFFLINE = "Monthly price", "Offline viewing"
RENAMED = {OFFLINE: {"No": "Online only", "Yes": "Downloads"}}


def amend(app, **changes):
    go(app, "fit").session_state["session"].amend(**changes)
    return workspace(app)


def test_a_held_order_keeps_its_meaning_when_levels_are_reversed(table):
    work = workspace(app := opened(table))
    work.plan = replace(work.plan, ordered={PRICE: -1, OFFLINE: 1})
    prices = work.study.attributes[0].levels
    after = amend(app, levels={PRICE: {price: price for price in prices[::-1]}, **RENAMED})
    assert after.study.attributes[0].levels == prices[::-1]
    assert after.plan.ordered == {PRICE: 1, OFFLINE: 1}


def test_scenarios_do_without_an_ignored_attribute_and_ask_for_a_new_one(table):
    labelled((app := opened(table)).button, "Copy").click()
    typed = {"costs": {OFFLINE: {"Yes": 2.0}}, "forbidden": ((OFFLINE, "No", PRICE, "$6.99"),)}
    workspace(app).plan = replace(workspace(checked(app)).plan, **typed)
    assert len(amend(app, roles={OFFLINE: "ignore"}).plan.scenarios) == 2
    view(go(app, "simulator"), "Best product")
    assert not [each for each in go(app, "export").warning if "no shares" in each.value]
    plan = amend(app, roles={}).plan
    assert plan == replace(plan, **typed)
    assert len([each for each in go(app, "export").warning if "no shares" in each.value]) == 2


def test_new_names_keep_settings_that_were_set_by_hand(table):
    app = slide(go(opened(table), "fit"), C=8.0, theta=2.0)
    after = amend(app, levels=RENAMED)
    assert (after.model, after.search) == (LinearSVM(C=8, theta=2), None)


def test_names_outlast_another_encoding(table):
    amend(app := opened(table), levels=RENAMED)
    labelled(go(app, "data").selectbox, "Encoding").set_value("cp1250")
    assert workspace(checked(app)).reading.options.encoding == "cp1250"
    assert workspace(app).study.attributes[4].levels == ("Online only", "Downloads")


def test_exclusions_outlast_the_loss_of_one_of_them(table):
    design, answers = exports.sawtooth(table)
    app = upload(opened(table), design, "design.csv")
    upload(app, answers.assign(sys_RespStatus=[2, *[5] * 23]), "answers.csv")
    work = amend(app, unfinished="keep")
    gone, *others = work.whole.respondents[:3]
    work.exclude([gone, *others])
    assert amend(app, unfinished=None).excluded == set(others)


def test_a_saved_projects_scenarios_follow_new_names(table):
    project = open_project(Upload("project.conjoint", saving.file(workspace(opened(table)))))
    corrected = project.corrected(Options(levels=RENAMED))
    shown = {each.levels[OFFLINE] for each in corrected.plan.scenarios[0].products}
    assert shown == {"Online only", "Downloads"}
    assert corrected.is_tuned
    assert project.results
    assert corrected.results is None


@pytest.mark.parametrize("rival", ["Activation fee", "Price guarantee"])
def test_the_plainest_name_is_taken_for_the_price(table, rival):
    table.insert(4, rival, table["Screens at once"])
    study = read_study(table.drop(columns="Screens at once"))
    assert study.attributes[0].name == rival
    assert opening_plan(study, Plan()).price == PRICE
