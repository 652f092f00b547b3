"""The project file reopens whole, and a damaged one is refused."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from conjoint_core import InputError, LinearSVM, assess, estimate, read_ratings, read_study, tune
from conjoint_core.cli import main
from conjoint_core.market.plan import Product, Scenario
from conjoint_core.models import MODELS, AdaptiveSVM, KernelSVM
from conjoint_core.ordinal.model import SVOR
from conjoint_core.project import Results, open_project, to_bytes
from conjoint_core.project.reading import RatingReading
from conjoint_core.project.setups import Search, Setup
from conjoint_core.rating_simulation import INTENT, intent_ratings, snack_ratings
from conjoint_core.reading.files import Upload
from conjoint_core.reading.options import Options
from tests.support import exports
from tests.support.command import as_json
from tests.support.damaged_projects import DAMAGE, with_json
from tests.support.dual_response import DUAL
from tests.support.exports import members
from tests.support.projects import (
    VERSION_1,
    VERSION_2,
    as_file,
    assert_identical,
    assert_same_work,
    excluding,
    reopened,
    saved,
    started,
    tuned,
)


def worked_on(table):
    project = started(table).with_model(LinearSVM).with_holdout(3).with_order("Monthly price", -1)
    ids = project.study.respondents
    project = excluding(excluding(project, "speeder", ids[:2]), "random", ids[1:3], 0.95)
    project = tuned(project.with_search(Search(grid={"C": [0.25, 1.0], "theta": [2.0, 8.0]})))
    project = project.with_model(KernelSVM).with_hand_set({"sigma": 2.0}).with_model(LinearSVM)
    study, model, base = project.study, project.model, project.plan.scenarios[0]
    cheap = Product("=1+1 <b>", {**base.products[0].levels, "Monthly price": 10.5}, ours=True)
    scenarios = base, Scenario("Launch", (cheap,))
    return (
        project.with_plan(scenarios=scenarios, rule="first")
        .with_clusters({name: f"Segment {1 + place % 2}" for place, name in enumerate(ids)})
        .with_compared(["hb"])
        .with_reading(started(snack_ratings(respondents=4).table, RatingReading).ratings)
        .with_path(model=SVOR(kernel="gaussian", sigma=2.0), respondent="2", C=0.5)
        .with_results(Results.of(estimate(study, model), assess(study, model, 3)))
    )


def with_table(project, **changes):
    """As if its table had been saved so."""
    roles = project.choices.roles
    roles = replace(roles, table=replace(roles.table, **changes))
    return replace(project, choices=replace(project.choices, roles=roles))


def assert_reopens(project):
    assert_identical(read_study(saved(project)), project.study)
    again = open_project(saved(project))
    assert members(to_bytes(again)) == members(to_bytes(project))
    assert_identical(again.corrected(Options(layout="long")).study, project.study)


@pytest.mark.parametrize("layout", exports.LAYOUTS)
def test_every_layout_reopens(table, layout):
    assert_reopens(started(exports.LAYOUTS[layout](table), unanswered="none"))


@pytest.mark.parametrize("style", DUAL)
def test_dual_response_reopens(forced, style):
    assert_reopens(started(DUAL[style](forced)))


def test_corrections_left_out_tasks_and_odd_labels_reopen(table):
    table.loc[(table.respondent == 2) & (table.task == 3), "chosen"] = 1
    name = exports.ATTRIBUTES[0]
    first, second, *_ = read_study(table, bad_tasks="skip").attributes[0].levels
    levels = {name: {second: "=1+1", first: '<b>"é,'}}
    project = started(table, bad_tasks="skip", levels=levels, roles={"Region": "ignore"})
    assert project.study.attributes[0].levels[:2] == ("=1+1", '<b>"é,')
    assert len(project.study.left_out) == 1
    assert_reopens(project)
    assert b"=" not in members(to_bytes(project))["data.csv"]


def test_unfinished_people_stay_listed(table):
    files = exports.sawtooth_files(table, lambda a: a.assign(Finished=(a.index > 1) * 1))
    project = started(files)
    assert len(project.study.left_out) == 2
    assert_reopens(project)


def test_the_work_reopens(table):
    project = worked_on(table)
    found = open_project(saved(project))
    assert_same_work(found, project)
    assert (found.setups, found.exclusions) == (project.setups, project.exclusions)
    pd.testing.assert_frame_equal(
        found.results.utilities, project.results.utilities, check_exact=True
    )
    assert found.results.hit_rates == project.results.hit_rates
    assert found.model.fit(found.study).objective == project.results.objective


def test_every_model_reopens(table):
    project = started(table)
    others = [
        KernelSVM(kernel="polynomial").with_settings({"degree": 3.0}),
        MODELS["hb"](iterations=400, seed=5),
    ]
    for model in [*(kind() for kind in MODELS.values()), *others]:
        model = model.with_interactions([("Advertising", "Catalogue")])
        assert reopened(project.using(Setup(model))).model == model


def test_a_project_that_was_saved_without_a_decimal_mark_asks_for_none():
    text = b"id;task;chosen;price\n1;1;1;1.499\n1;1;0;1.299\n"
    project = started(Upload("fuel.csv", text), decimal=".")
    assert read_study(saved(with_table(project, decimal=None))).attributes[0].values == (
        1.299,
        1.499,
    )


def test_a_saved_dual_response_keeps_the_meaning_that_it_was_saved_with(table):
    table["would_buy"] = np.array(["Yes", "No", "-99"])[table["task"].astype(int) % 3]
    read = started(table, would_buy="Yes")
    declining = started(table.replace("-99", "Never"), would_buy="Yes")
    assert read.study.n_tasks < declining.study.n_tasks
    columns = dict(declining.choices.roles.table.columns)
    labels = ["-99" if x == "Never" else x for x in columns["would_buy"].labels]
    columns["would_buy"] = columns["would_buy"].relabelled(labels)
    stored = with_table(declining, columns=columns)
    assert read_study(saved(stored)).n_tasks == declining.study.n_tasks


def test_only_mapped_columns_are_carried(table):
    table = table.assign(email=table.respondent.map("p{}@example.org".format))
    table = table.assign(Diet=table.respondent.map(lambda n: ["vegan", "halal"][n % 2]))
    text = b"".join(members(to_bytes(started(table, roles={"Diet": "ignore"}))).values())
    assert b"Region" in text
    assert not any(secret in text for secret in (b"example.org", b"vegan", b"Diet"))


def test_version_2_still_opens():
    project = open_project(VERSION_2)
    study, pair = project.study, ("Monthly price", "Advertising")
    assert (study.n_respondents, study.n_tasks, study.chosen.sum()) == (22, 264, 403)
    assert project.exclusions.by_reason == {"speeder": {"1", "2"}}
    assert (project.holdout, project.orders) == (3, {"Monthly price": -1})
    assert project.model == AdaptiveSVM(C=16, theta=256, covariance=0, interactions=(pair,))
    setup = project.setups.current
    assert (setup.by_hand, setup.tuned, setup.ticked) == ({"theta"}, True, (pair,))
    assert len(project.setups.tuning.hit_rates) == 7
    assert (project.plan.rule, project.compared) == ("buyers", ("hb",))
    assert project.plan.scenarios[1].products[0].levels["Monthly price"] == 10.5
    assert set(project.clusters.values()) == {"Segment 1", "Segment 2"}
    assert project.results.objective == 5331.44628375941
    assert project.ratings.result.ranks.sum() == 199
    assert (project.rating_path.model, project.rating_path.C) == (SVOR(theta=2), 0.5)
    assert project.rating_work.clusters == {"1": "A", "2": "A", "3": "B", "4": "B"}
    assert_same_work(reopened(project), project)


def test_version_1_still_opens():
    project = open_project(VERSION_1)
    assert (project.sample.whole.n_respondents, project.study.n_respondents, project.holdout) == (
        24,
        22,
        3,
    )
    assert project.setups.is_tuned
    assert project.exclusions.by_reason == {"by-hand": {"1", "2"}}
    assert [each.our_product for each in project.plan.scenarios] == ["Product 1", None]
    assert len(project.setups.tuning.hit_rates) == 4
    assert len(project.clusters) == 24
    assert_same_work(reopened(project), project)
    assert (project.plan.rule, project.orders) == ("first", {"Monthly price": -1})
    assert project.plan.scenarios[1].products[0].name == "=1+1 <b>"
    assert type(project.model) is LinearSVM
    assert read_study(VERSION_1).attributes[0].order == -1
    # In version 1 an order held in the simulator only, so the saved results are without it.
    estimated = estimate(read_study(VERSION_1).with_orders({"Monthly price": 0}), project.model)
    assert estimated.fit.objective == pytest.approx(project.results.objective, rel=1e-6)
    pd.testing.assert_frame_equal(estimated.utilities.frame(), project.results.utilities, atol=1e-3)


def test_ratings_reopen_alone_and_beside_choices(table):
    project = started(intent_ratings().table, RatingReading, order=INTENT[::-1])
    assert_identical(read_ratings(saved(project)), project.ratings.result)
    with pytest.raises(InputError, match="holds no choices"):
        read_study(saved(project))
    with pytest.raises(InputError, match="holds no ratings"):
        read_ratings(saved(started(table)))
    both = project.with_reading(started(table).choices)
    assert_same_work(reopened(both), both)


def test_ratings_keep_the_codes_behind_their_labels(tmp_path):
    table = snack_ratings(respondents=6).table
    table = table.rename(columns=lambda name: name.replace(" ", "_")).assign(rating=table.rating**2)
    words = {1: "Awful", 49: "Lovely"}
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels={"rating": words})
    project = started(Upload("a.sav", (tmp_path / "a.sav").read_bytes()), RatingReading)
    assert read_ratings(saved(project)).values.tolist() == [1, 4, 9, 16, 25, 36, 49]


def test_a_reopened_project_takes_a_respondent_file_and_gives_it_up(table):
    people = table[["respondent"]].drop_duplicates().assign(Panel=["A", "B"] * 12)[1:]
    before = reopened(started(table))
    joined = before.with_reading(before.choices.with_files([as_file(people, "panels.csv")]))
    assert joined.study.segments["Panel"].count() == 23
    reading = reopened(joined).choices
    assert reading.files == ("simulated.csv", "panels.csv")
    assert [reading.can_remove(name) for name in reading.files] == [False, True]
    assert_identical(reading.without_file("panels.csv").result, before.study)


@pytest.mark.parametrize(
    ("changes", "origin", "by_hand"),
    [
        ({}, "tuned", set()),
        ({"model": {"name": "svm", "values": {"C": 3}}}, "set by hand", {"C", "theta"}),
        ({"awaits_tuning": True}, "not tuned", set()),
    ],
)
def test_version_1_settings_get_an_origin(changes, origin, by_hand):
    setups = open_project(Upload("project.conjoint", with_json(**changes))).setups
    assert (setups.origin, setups.current.by_hand) == (origin, by_hand)
    assert (setups.current.search is not None) == ("awaits_tuning" in changes)


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named(message):
    with pytest.raises(InputError, match=message):
        read_study(Upload("project.conjoint", DAMAGE[message]))


def test_a_project_is_known_when_renamed_and_opens_alone(table):
    assert read_study(Upload("a.zip", VERSION_1.read_bytes())).n_respondents == 22
    with pytest.raises(InputError, match="Open it by itself"):
        read_study([VERSION_1, table])


def test_commands_use_the_project_unless_flags_override(tmp_path, capsys):
    project, path = open_project(VERSION_1), str(VERSION_1)
    with mock.patch("conjoint_core.project.contents.tune", side_effect=AssertionError):
        found = as_json(capsys, "fit", path, "--out", str(tmp_path))
        assert as_json(capsys, "fit", str(tmp_path / "project.conjoint")) == found
        other = as_json(capsys, "fit", path, "--C", "4")
    assert (found["parameters"], found["excluded"]) == (project.model.parameters, ["1", "2"])
    assert found["orders"] == {"Monthly price": -1}
    settings = [f"--{name}={value}" for name, value in project.model.parameters.items()]
    free = as_json(capsys, "fit", path, "--prefer", "Monthly price=none", *settings)
    assert free["hit_rate_holdout"] == pytest.approx(project.results.hit_rates["holdout"].value)
    assert other["parameters"] == project.model.parameters | {"C": 4}
    assert open_project(tmp_path / "project.conjoint").plan == project.plan
    assert {"report.xlsx", "report.html"} <= {file.name for file in tmp_path.iterdir()}
    assert as_json(capsys, "fit", path, "--model", "logit")["model"] == "logit"
    retuned = as_json(capsys, "fit", path, "--holdout", "5")["parameters"]
    assert retuned == tune(project.study, LinearSVM(), holdout=5).best.parameters
    checks = as_json(capsys, "check", path, "--role", "Monthly price=linear")
    assert (checks["respondents"], checks["linear"]) == (22, ["Monthly price"])
    assert main(["path", path, "--respondent", "3"]) == 0
