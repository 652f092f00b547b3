"""The project file reopens whole, and a damaged one is refused."""

import json
from dataclasses import fields, replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, LinearSVM, assess, estimate, read_study, tune
from conjoint_core.cli import main
from conjoint_core.market.plan import Plan, Product, Scenario, base_case
from conjoint_core.models import MODELS, KernelSVM
from conjoint_core.project import Project, Results, open_project, to_bytes
from conjoint_core.reading import choice_roles
from conjoint_core.reading.files import Upload, read_tables
from conjoint_core.reading.long import build_study
from conjoint_core.reading.options import Options
from pages.shared import saving
from tests import exports, test_layouts, test_pages
from tests.exports import members
from tests.test_cli import as_json
from tests.test_pages import checked, go, workspace

VERSION_1 = Path(__file__).parent / "data" / "simulated_version_1.conjoint"
app, loaded, forced = test_pages.app, test_pages.loaded, test_layouts.forced


def started(sources, **options):
    given = Options(**options)
    roles = choice_roles(read_tables(sources if type(sources) is list else [sources], given), given)
    return Project("simulated.csv", roles, given, build_study(roles, given), holdout=2)


def worked_on(table):
    project = started(table)
    ids = project.whole.respondents
    project = replace(project, excluded=frozenset(ids[:2]), holdout=3)
    study, grid = project.study, {"C": [0.25, 1.0], "theta": [2.0, 8.0]}
    tuning = tune(study, LinearSVM(), grid=grid, holdout=3)
    base = base_case(study)
    cheap = Product("=1+1 <b>", {**base.products[0].levels, "Monthly price": 10.5})
    return replace(
        project,
        model=tuning.best,
        tunings=(tuning,),
        results=Results.of(estimate(study, tuning.best), assess(study, tuning.best, 3)),
        plan=Plan((base, Scenario("Launch", (cheap,))), "first", ordered={"Monthly price": -1}),
        clusters={name: f"Segment {1 + place % 2}" for place, name in enumerate(ids)},
    )


def saved(project):
    return Upload("project.conjoint", to_bytes(project))


def assert_identical(found, study):
    for name in (each.name for each in fields(study)):
        ours, theirs = getattr(found, name), getattr(study, name)
        if isinstance(theirs, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_dtype=name != "left_out")
        elif isinstance(theirs, np.ndarray | pd.Index):
            np.testing.assert_array_equal(ours, theirs)
        elif name == "fixed" and theirs:
            assert_identical(ours, theirs)
        else:
            assert ours == theirs


def assert_reopens(project):
    assert_identical(read_study(saved(project)), project.study)
    again = open_project(saved(project))
    assert members(to_bytes(again)) == members(to_bytes(project))
    assert_identical(again.corrected(Options(layout="long")).whole, project.whole)


@pytest.mark.parametrize("layout", exports.LAYOUTS)
def test_every_layout_reopens(table, layout):
    assert_reopens(started(exports.LAYOUTS[layout](table), unanswered="none"))


@pytest.mark.parametrize("style", test_layouts.DUAL)
def test_dual_response_reopens(forced, style):
    assert_reopens(started(test_layouts.DUAL[style](forced)))


def test_corrections_left_out_tasks_and_odd_labels_reopen(table):
    table.loc[(table.respondent == 2) & (table.task == 3), "chosen"] = 1
    name = exports.ATTRIBUTES[0]
    first, second, *_ = read_study(table, bad_tasks="skip").attributes[0].levels
    levels = {name: {second: "=1+1", first: '<b>"é,'}}
    project = started(table, bad_tasks="skip", levels=levels, roles={"Region": "ignore"})
    assert project.whole.attributes[0].levels[:2] == ("=1+1", '<b>"é,')
    assert len(project.whole.left_out) == 1
    assert_reopens(project)
    assert b"=" not in members(to_bytes(project))["data.csv"]


def test_unfinished_people_stay_listed(table):
    files = exports.sawtooth_files(table, lambda a: a.assign(Finished=(a.index > 1) * 1))
    project = started(files)
    assert len(project.whole.left_out) == 2
    assert_reopens(project)


def test_the_work_reopens(table):
    project = worked_on(table)
    found = open_project(saved(project))
    for name in ("name", "excluded", "holdout", "model", "tunings", "plan", "clusters"):
        assert getattr(found, name) == getattr(project, name)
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
        assert open_project(saved(replace(project, model=model))).model == model


def test_a_project_that_was_saved_without_a_decimal_mark_asks_for_none():
    text = b"id;task;chosen;price\n1;1;1;1.499\n1;1;0;1.299\n"
    project = started(Upload("fuel.csv", text), decimal=".")
    unsettled = replace(project.roles, table=replace(project.roles.table, decimal=None))
    assert read_study(saved(replace(project, roles=unsettled, holdout=0))).attributes[0].values == (
        1.299,
        1.499,
    )


def test_a_saved_dual_response_keeps_the_meaning_that_it_was_saved_with(table):
    table["would_buy"] = np.array(["Yes", "No", "-99"])[table["task"].astype(int) % 3]
    read = started(table, would_buy="Yes")
    declining = started(table.replace("-99", "Never"), would_buy="Yes")
    assert read.whole.n_tasks < declining.whole.n_tasks
    columns = dict(declining.roles.table.columns)
    labels = ["-99" if x == "Never" else x for x in columns["would_buy"].labels]
    columns["would_buy"] = columns["would_buy"].renamed(labels)
    stored = replace(declining.roles, table=replace(declining.roles.table, columns=columns))
    assert read_study(saved(replace(declining, roles=stored))).n_tasks == declining.whole.n_tasks


def test_only_mapped_columns_are_carried(table):
    table = table.assign(email=table.respondent.map("p{}@example.org".format))
    table = table.assign(Diet=table.respondent.map(lambda n: ["vegan", "halal"][n % 2]))
    text = b"".join(members(to_bytes(started(table, roles={"Diet": "ignore"}))).values())
    assert b"Region" in text
    assert not any(secret in text for secret in (b"example.org", b"vegan", b"Diet"))


def test_version_1_still_opens():
    project = open_project(VERSION_1)
    assert (project.whole.n_respondents, project.study.n_respondents, project.holdout) == (
        24,
        22,
        3,
    )
    assert project.is_tuned
    assert (project.plan.rule, project.plan.ordered) == ("first", {"Monthly price": -1})
    assert project.plan.scenarios[1].products[0].name == "=1+1 <b>"
    final = estimate(read_study(VERSION_1), project.model)
    assert final.fit.objective == pytest.approx(project.results.objective, rel=1e-6)
    pd.testing.assert_frame_equal(final.utilities.frame(), project.results.utilities, atol=1e-3)


def rezipped(name, edit):
    parts = members(VERSION_1.read_bytes())
    parts[name] = edit(parts[name])
    return exports.zipped({own: content for own, content in parts.items() if content})


def with_json(**changes):
    return rezipped("project.json", lambda text: json.dumps(json.loads(text) | changes))


DAMAGE = {
    "cut short": VERSION_1.read_bytes()[:-40],
    "no data.csv": rezipped("data.csv", lambda _: None),
    "not the ones that were saved": rezipped("data.csv", lambda t: b"\n".join(t.split(b"\n")[:-5])),
    "is not from 0 to": rezipped("data.csv", lambda text: text[:-1] + b"999\n"),
    "too few or too many": rezipped("data.csv", lambda text: text + b"1,2\n"),
    "no valid number": rezipped("data.csv", lambda text: text[:-1] + b"x\n"),
    "a row of numbers": rezipped("utilities.csv", lambda t: b"\n".join(t.split(b"\n")[:3])),
    "holdout must be": with_json(holdout=12),
    "no respondent": with_json(excluded=["nobody"]),
    "no model": with_json(model={"name": "oracle", "values": {}}),
    "C must lie": with_json(model={"name": "svm", "values": {"C": -1}}),
    "no rule": with_json(plan={"rule": "luck"}),
    "Expected `array`": with_json(tunings=3),
    "newer Conjoint Lab": with_json(version=2, data="anything"),
}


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
    with mock.patch("conjoint_core.cli.fit.tune", side_effect=AssertionError):
        found = as_json(capsys, "fit", path, "--out", str(tmp_path))
        assert as_json(capsys, "fit", str(tmp_path / "project.conjoint")) == found
        other = as_json(capsys, "fit", path, "--C", "4")
    assert (found["parameters"], found["excluded"]) == (project.model.parameters, ["1", "2"])
    assert found["hit_rate_holdout"] == pytest.approx(project.results.hit_rates["holdout"].value)
    assert other["parameters"] == project.model.parameters | {"C": 4}
    assert open_project(tmp_path / "project.conjoint").plan == project.plan
    assert {"report.xlsx", "report.html"} <= {file.name for file in tmp_path.iterdir()}
    assert as_json(capsys, "fit", path, "--model", "logit")["model"] == "logit"
    retuned = as_json(capsys, "fit", path, "--holdout", "5")["parameters"]
    assert retuned == tune(project.study, LinearSVM(), holdout=5).best.parameters
    checks = as_json(capsys, "check", path, "--role", "Monthly price=linear")
    assert (checks["respondents"], checks["linear"]) == (22, ["Monthly price"])
    assert main(["path", path, "--respondent", "3"]) == 0


def drop(app, content):
    go(app, "data").file_uploader[0].set_value([("project.conjoint", content, "application/zip")])
    return checked(app)


def sign(app):
    return next(text.value for text in app.markdown if "-badge[" in text.value)


def test_the_app_reopens_tuned_and_shows_unsaved_work(loaded):
    before = workspace(loaded)
    with mock.patch("pages.shared.results.tune", side_effect=AssertionError):
        after = workspace(drop(loaded, saving.file(before)))
        assert after is not before
        assert (after.model, after.tuning, after.is_tuned) == (before.model, before.tuning, True)
        assert after.reading.project.results.hit_rates.keys() >= {"validation", "holdout"}
        assert "Saved" in sign(go(loaded, "partworths"))
        go(loaded, "data").selectbox(key="role-Region").set_value("ignore")
        assert "Unsaved work" in sign(checked(loaded))
    assert workspace(loaded).is_tuned
    assert "Region" not in workspace(loaded).study.segments


def test_work_is_saved_only_as_far_as_a_file_holds_it(loaded):
    work = workspace(loaded)
    work.exclude(["1"])
    with mock.patch.object(saving, "to_bytes", side_effect=MemoryError), pytest.raises(MemoryError):
        saving.file(work)
    assert work.has_unsaved_work
    with mock.patch.object(saving, "to_bytes", side_effect=lambda _: work.exclude(["2"])):
        saving.file(work)
    assert work.has_unsaved_work
    saving.file(work)
    assert work.is_saved


@pytest.mark.parametrize("message", ["cut short", "newer Conjoint Lab"])
def test_a_bad_file_replaces_nothing(app, message):
    before = workspace(drop(app, VERSION_1.read_bytes()))
    assert_identical(before.study, read_study(VERSION_1))
    assert message in drop(app, DAMAGE[message]).error[0].value
    assert workspace(app) is before
    assert "Saved" in sign(app)  # on a page that stopped early
