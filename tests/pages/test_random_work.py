"""Seeded random sequences of decisions, through the project's methods and through the pages."""

import json
import random

import pytest

from conjoint_core import assess
from conjoint_core.cli import main
from conjoint_core.market import scenarios
from conjoint_core.models import AdaptiveSVM, LinearSVM, PooledLogit, TwoStepSVM
from conjoint_core.project.kept import Slot
from conjoint_core.project.setups import Search
from pages.frame import saving
from pages.session.tab import Tab
from tests.support import pages
from tests.support.pages import choose, go, press
from tests.support.projects import (
    amended,
    as_file,
    assert_same_work,
    excluding,
    reopened,
    started,
    tuned,
)

OFFLINE, PRICE = "Offline viewing", "Monthly price"


def change_role(project, rng):
    name, role = rng.choice(
        [
            (OFFLINE, "ignore"),
            (OFFLINE, "levels"),
            (PRICE, "linear"),
            (PRICE, "levels"),
            ("Region", "ignore"),
        ]
    )
    return amended(project, roles={**project.choices.options.roles, name: role})


def change_levels(project, rng):
    names = rng.choice([{"Yes": "Yes", "No": "No"}, {"No": "Never", "Yes": "Always"}])
    return amended(project, levels={OFFLINE: names})


def change_files(project, rng):
    if "panels.csv" in project.choices.files:
        return project.with_reading(project.choices.without_file("panels.csv"))
    ids = project.sample.whole.respondents
    people = ids.to_frame().assign(Panel=rng.choices("AB", k=len(ids)))
    return project.with_reading(project.choices.with_files([as_file(people, "panels.csv")]))


def exclude(project, rng):
    ids = rng.sample(list(project.sample.whole.respondents), rng.randrange(3))
    return excluding(project, rng.choice(["speeder", "random", "by-hand"]), ids, 0.8)


def set_by_hand(project, rng):
    settings = rng.sample(project.model.settings, min(len(project.model.settings), 1))
    return project.with_hand_set({each.name: rng.choice(each.grid) for each in settings})


def search(project, rng):
    grid = rng.choice(
        [None, {each.name: rng.sample(each.grid, 2) for each in project.model.settings}]
    )
    return project.with_search(
        Search(grid=grid, overrules=True) if project.model.settings else None
    )


def edit_plan(project, rng):
    now = project.full_plan.scenarios
    place = rng.randrange(len(now))
    edits = [
        scenarios.added(now, now[place], "Copy"),
        scenarios.removed(now, now[place].name),
        scenarios.with_ours(now, place, "Product 2"),
        scenarios.changed(now, place, none=False),
    ]
    return project.with_plan(scenarios=rng.choice(edits), fixed_cost=float(rng.randrange(3)))


DECISIONS = [
    change_role,
    change_levels,
    change_files,
    exclude,
    set_by_hand,
    search,
    edit_plan,
    lambda project, rng: project.with_holdout(rng.randrange(5)),
    lambda project, rng: project.with_model(
        rng.choice([AdaptiveSVM, LinearSVM, TwoStepSVM, PooledLogit])
    ),
    lambda project, rng: project.with_order(PRICE, rng.choice([-1, 0])),
    lambda project, rng: project.with_clusters({"5": rng.choice("AB"), "6": "A"}),
]


def hand_set(project):
    return {type(each.model): each.fixed for each in project.setups.used if each.fixed}


def assert_the_command_agrees(project, content, tmp_path, capsys):
    (tmp_path / "project.conjoint").write_bytes(content)
    assert main(["fit", str(tmp_path / "project.conjoint"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assessment = assess(project.study, project.model, project.holdout)
    assert found["parameters"] == project.model.parameters
    assert found["excluded"] == sorted(project.sample.excluded)
    assert found["hit_rate_validation"] == assessment.validation.hit_rate().value
    return found


@pytest.mark.parametrize("seed", range(8))
def test_any_sequence_can_be_undone_saved_and_kept(table, seed, tmp_path, capsys):
    rng, tab, slot = random.Random(seed), Tab(), Slot.of("a" * 32, "b" * 32)
    tab.start_with(tuned(started(table)))
    steps = [tab.project]
    for decision in rng.choices(DECISIONS, k=16):
        before = tab.project
        tab.decide("", lambda now, decision=decision: decision(now, rng))
        project = tab.learn(tuned)
        if decision not in (set_by_hand, search):
            assert hand_set(project) == hand_set(before)
        if project.setups.origin == "tuned":
            rates = project.setups.tuning.hit_rates
            assert rates[project.model].value == pytest.approx(max(r.value for r in rates.values()))
            fresh = assess(project.study, project.model, project.holdout).validation.hit_rate()
            assert rates[project.model].value == pytest.approx(fresh.value, abs=0.011)
        slot.write(project, unsaved=True)
        assert_same_work(slot.read()[0], project)
        assert_same_work(reopened(project), project)
        steps[len(tab.history.past) :] = [project]
    assert_the_command_agrees(tab.project, saving.file(tab), tmp_path, capsys)
    for earlier in reversed(steps[:-1]):
        tab.undo()
        assert_same_work(tab.project, earlier)
    for later in steps[1:]:
        tab.redo()
        assert_same_work(tab.project, later)


def view(app, page, name):
    go(app, page).button_group[0].set_value(name)
    return pages.checked(app)


def exclude_someone(app, rng):
    view(app, "check", "Respondents").multiselect[0].select(str(rng.randint(1, 24)))
    return pages.checked(app)


CLICKS = [
    lambda app, rng: choose(go(app, "data"), OFFLINE, rng.choice(["ignore", "levels"])),
    lambda app, rng: choose(go(app, "data"), PRICE, rng.choice(["linear", "levels"])),
    lambda app, rng: choose(go(app, "fit"), "Holdout tasks", rng.randrange(1, 5)),
    lambda app, rng: pages.pick_model(app, rng.choice(["svm", "two-step-svm"])),
    lambda app, rng: pages.slide(app, C=rng.choice([0.25, 4.0])),
    lambda app, rng: press(go(app, "simulator"), "Copy"),
    lambda app, rng: choose(go(app, "simulator"), "Rule", rng.choice(["first", "preference"])),
    exclude_someone,
]
LOOKS = [
    ("check", "Design"),
    ("hit_rates", "Comparison"),
    ("partworths", "One respondent"),
    ("sensitivity", "Map"),
    ("simulator", "Price"),
    ("simulator", "Best product"),
    ("segments", "Preference segments"),
]


@pytest.mark.parametrize("seed", range(3))
def test_the_same_through_the_pages(loaded, seed, tmp_path, capsys):
    rng, tab = random.Random(seed), pages.tab(loaded)
    steps = [tab.project]
    for click in rng.sample(CLICKS, 6):
        click(loaded, rng)
        steps[len(tab.history.past) - 1 :] = [tab.project]
        view(loaded, *rng.choice(LOOKS))
        assert_same_work(tab.project, steps[-1])
        assert len(tab.history.past) == len(steps)
    found = assert_the_command_agrees(tab.project, saving.file(tab), tmp_path, capsys)
    assert go(loaded, "hit_rates").metric[0].value == f"{found['hit_rate_holdout']:.1%}"
    for earlier in reversed(steps[:-1]):
        press(go(loaded, rng.choice(["data", "fit", "simulator"])), "Undo")
        assert_same_work(tab.project, earlier)
