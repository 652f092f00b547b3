"""The pages' logic, without a browser."""

import threading
import time
import weakref
from unittest import mock

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from conjoint_core import LinearSVM, assess, compare, flag_respondents, ordinal_path
from conjoint_core.data import limits
from conjoint_core.models import MODELS
from conjoint_core.progress import Cancelled
from conjoint_core.rating_simulation import INTENT, intent_ratings, snack_ratings
from conjoint_core.reading.roles.role import Role
from pages.computing import waiting, warm_up
from pages.parts.data import layout_form
from pages.session import jobs
from tests.support import exports
from tests.support.pages import (
    amend,
    checked,
    choose,
    decide,
    go,
    labelled,
    press,
    project,
    sign,
    slide,
    sliders,
    tab,
    upload,
)

PAGES = [
    "check",
    "fit",
    "partworths",
    "hit_rates",
    "sensitivity",
    "simulator",
    "segments",
    "export",
]


def visit_every_view(app):
    views = {
        "check": "check",
        "partworths": "partworth",
        "hit_rates": "hit-rate",
        "sensitivity": "sensitivity",
    }
    for page, key in views.items():
        for view in [view for group in go(app, page).button_group for view in group.options]:
            app.button_group(key=f"{key}-view").set_value(view)
            assert checked(app).get("plotly_chart") or app.dataframe or app.info or app.warning
            assert not app.error
    assert go(app, "fit").get("plotly_chart")


@pytest.mark.parametrize("page", PAGES)
def test_empty_pages_say_what_to_do(app, page):
    assert "Upload" in go(app, page).info[0].value


def test_a_slider_refits_and_survives_page_switches(loaded, study):
    assert project(loaded).setups.is_tuned
    slide(loaded, C=0.25, theta=0.0)
    expected = assess(study, LinearSVM(C=0.25, theta=0))
    assert checked(loaded).metric[0].value == f"{expected.validation.hit_rate().value:.1%}"
    assert go(loaded, "hit_rates").metric[0].value == f"{expected.holdout.hit_rate().value:.1%}"
    assert sliders(go(loaded, "fit")) == [0.25, 0]
    labelled(loaded.button, "Use the best settings").click()
    assert project(checked(loaded)).setups.is_tuned


def test_own_grid_and_the_independent_check(loaded):
    labelled(go(loaded, "fit").selectbox, "Search").set_value("My own grid")
    checked(loaded).text_input(key=f"grid-C-{LinearSVM.label}").set_value("0.3 much")
    assert "much" in checked(loaded).error[0].value
    loaded.text_input(key=f"grid-C-{LinearSVM.label}").set_value("0 3")
    labelled(checked(loaded).button, "Tune").click()
    assert "C must lie between" in checked(loaded).error[0].value
    loaded.text_input(key=f"grid-C-{LinearSVM.label}").set_value("0.3 3")
    loaded.text_input(key=f"grid-theta-{LinearSVM.label}").set_value("0 5")
    labelled(checked(loaded).button, "Tune").click()
    tried = project(checked(loaded)).setups.tuning.hit_rates
    assert {LinearSVM(C=C, theta=theta) for C in (0.3, 3) for theta in (0, 5)} < tried.keys()
    labelled(loaded.button, "Check with an independent solver").click()
    assert "cvxpy finds" in checked(loaded).success[0].value


def test_a_new_holdout_is_never_judged_with_settings_that_saw_it(loaded):
    before = project(loaded).setups.tuning
    labelled(go(loaded, "fit").number_input, "Holdout tasks").set_value(5)
    assert project(checked(loaded)).setups.tuning.hit_rates != before.hit_rates
    assert project(loaded).setups.is_tuned
    decide(loaded, lambda now: now.with_holdout(1).with_search(None))
    assert project(loaded).model == LinearSVM()
    assert "Tuning did not finish" in checked(loaded).warning[0].value


def test_a_change_of_segments_keeps_the_settings(loaded):
    labelled(go(loaded, "fit").number_input, "Holdout tasks").set_value(4)
    slide(checked(loaded), theta=0.0)
    labelled(go(checked(loaded), "data").selectbox, "Region").set_value(Role.IGNORE)
    assert list(project(checked(loaded)).study.segments) == ["Household"]
    assert (project(loaded).holdout, project(loaded).model.theta) == (4, 0)


@pytest.mark.parametrize("keep", ["task > 0", "respondent == 1", "task == 1", "everyone None"])
def test_every_view_draws(app, table, keep):
    upload(app, table.assign(chosen=table.none) if "None" in keep else table.query(keep))
    visit_every_view(app)


@pytest.mark.parametrize("name", list(MODELS)[1:])
def test_every_model_works_on_every_page(loaded, name):
    labelled(go(loaded, "fit").selectbox, "Model").set_value(name)
    model = project(checked(loaded)).model
    assert type(model) is MODELS[name]
    assert project(loaded).setups.is_tuned == bool(model.settings)
    assert sliders(loaded) == list(model.parameters.values())
    visit_every_view(loaded)


def test_each_model_and_kernel_keeps_its_settings(loaded):
    slide(loaded, theta=0.0)
    labelled(checked(loaded).selectbox, "Model").set_value("kernel-svm")
    slide(checked(loaded), sigma=16.0)
    labelled(checked(loaded).selectbox, "Kernel").set_value("polynomial")
    assert list(project(checked(loaded)).model.parameters) == ["C", "theta", "degree"]
    labelled(loaded.selectbox, "Kernel").set_value("gaussian")
    assert project(checked(loaded)).model.sigma == 16
    labelled(loaded.selectbox, "Model").set_value("svm")
    assert project(checked(loaded)).model.theta == 0
    labelled(loaded.selectbox, "Model").set_value("kernel-svm")
    assert project(checked(loaded)).model.sigma == 16


def test_comparing_and_adopting_a_model(loaded, study):
    before = project(loaded).model
    labelled(go(loaded, "hit_rates").multiselect, "Compare with").set_value(
        ["separate-svm", "two-step-svm"]
    )
    checked(loaded).button(key="use-separate-svm").click()
    expected = compare(study, ["separate-svm"]).iloc[0]
    assert project(checked(loaded)).model.describe() == expected.settings
    assert loaded.metric[0].value == f"{expected.hit_rate:.1%}"
    assert project(loaded).setups.tuning.best == before
    loaded.button(key="use-svm").click()
    assert project(checked(loaded)).model == before
    labelled(go(loaded, "fit").number_input, "Holdout tasks").set_value(4)
    assert f"on {4 * 24} tasks" in go(checked(loaded), "hit_rates").caption[1].value
    rate = compare(study, ["two-step-svm"], 4).iloc[0].hit_rate
    assert any(text.value.startswith(f"**{rate:.1%}**") for text in loaded.markdown)


def test_hit_rates_say_unasked_when_to_switch(loaded):
    slide(loaded, C=128.0, theta=0.0)
    assert "You would do better to switch" in go(loaded, "hit_rates").warning[0].value
    labelled(loaded.button, "Switch").click()
    assert project(checked(loaded)).model == MODELS["best"]()
    assert not loaded.warning


def test_a_model_that_is_too_large_loses_nothing(loaded, monkeypatch):
    warm_up.prepare(MODELS["kernel-svm"])
    monkeypatch.setattr(limits, "MODEL_MEGABYTES", 0)
    labelled(go(loaded, "hit_rates").multiselect, "Compare with").set_value(["kernel-svm", "logit"])
    assert "is left out" in checked(loaded).warning[0].value
    assert loaded.button(key="use-logit")
    labelled(go(loaded, "fit").selectbox, "Model").set_value("kernel-svm")
    assert "would need about" in checked(loaded).error[0].value
    labelled(loaded.selectbox, "Model").set_value("svm")
    assert project(checked(loaded)).setups.is_tuned


def test_cancelled_work_waits_to_be_asked_again(loaded):
    tab(loaded).jobs.stop("fit", project(loaded).model)
    assert "Cancelled" in go(loaded, "partworths").info[0].value
    labelled(loaded.button, "Start again").click()
    assert checked(loaded).get("plotly_chart")


def test_the_ordinal_path_from_a_text_scale_to_every_view(app):
    go(app, "ordinal_path").file_uploader[0].set_value(
        [("words.csv", intent_ratings().table.head(96).to_csv(index=False).encode(), "text/csv")]
    )
    assert "needs confirming" in checked(app).warning[0].value
    assert app.multiselect[0].value == list(INTENT)
    labelled(app.button, "Use this order").click()
    ratings = project(checked(app)).ratings.result
    expected = ordinal_path(ratings)
    assert sliders(app) == [expected.best_C]
    assert app.metric[0].value == f"{expected.cv_mae:.2f}"
    decide(app, lambda now: now.with_path(rated=True, C=32.0))  # as the slider would
    assert checked(app).metric[0].value == f"{expected.selection.validation.errors_at(32).mae:.2f}"
    for view, drawn in (("Along the path", 4), ("Against baselines", 0), ("At this C", 3)):
        app.button_group(key="path-view").set_value(view)
        assert len(checked(app).get("plotly_chart")) == drawn
    labelled(app.selectbox, "People").set_value("One respondent")
    labelled(checked(app).selectbox, "Kernel").set_value("gaussian")
    assert any("One set of average effects" in text.value for text in checked(app).markdown)


def test_the_ordinal_path_of_the_loaded_choices(loaded, monkeypatch):
    monkeypatch.setattr(limits, "INDIVIDUAL_PATH_POINTS", 100)
    go(loaded, "ordinal_path").button_group(key="path-source").set_value("The loaded choice study")
    assert "The individual path has" in checked(loaded).warning[0].value
    assert float(loaded.metric[0].value) < 0.45
    labelled(loaded.selectbox, "Scope").set_value("individual")
    assert "Use the pooled scope" in checked(loaded).error[0].value


def test_exclusion_refits_and_can_be_undone(loaded, study):
    before = go(loaded, "hit_rates").metric[0].value
    go(loaded, "check").button_group(key="check-view").set_value("Respondents")
    wide = "Enough to catch 95% of random responders"
    labelled(checked(loaded).selectbox, "Flag as random").set_value(wide)
    checked(loaded).button(key="exclude-random").click()
    flagged = flag_respondents(study).flagged(["random"], 0.95)
    assert project(checked(loaded)).sample.excluded == set(flagged)
    assert any("the hit rate goes from" in caption.value for caption in loaded.caption)
    assert f"{24 - len(flagged)} respondents" in go(loaded, "partworths").caption[0].value
    labelled(go(loaded, "data").selectbox, "Region").set_value(Role.IGNORE)
    assert project(checked(loaded)).study.n_respondents == 24 - len(flagged)
    labelled(go(loaded, "check").button, "Bring everyone back").click()
    assert go(checked(loaded), "hit_rates").metric[0].value == before


def test_files_can_arrive_one_by_one_and_guesses_be_corrected(app, table):
    design, answers = exports.sawtooth(table)
    assert "is a design" in upload(app, design, "design.csv").error[0].value
    upload(app, answers.assign(sys_RespStatus=[2, *[5] * 23]), "answers.csv")
    assert project(app).study.attributes[4].levels == ("1", "2")
    press(upload(app, exports.labels(table), "labels.csv"), "Add it to this study")
    assert project(app).study.attributes[4].levels == ("No", "Yes")
    assert project(app).study.n_respondents == 23
    labelled(app.selectbox, "Unfinished people").set_value("keep")
    assert project(checked(app)).study.n_respondents == 24
    assert any("fixed tasks" in text.value for text in go(app, "hit_rates").markdown)
    visit_every_view(app)


def test_a_faulty_table_is_not_stacked_on_the_loaded_one(app):
    table = snack_ratings(respondents=4).table
    for name, own in (("good.csv", table), ("flat.csv", table.assign(rating=3))):
        content = own.to_csv(index=False).encode()
        go(app, "ordinal_path").file_uploader[0].set_value([(name, content, "text/csv")])
        checked(app)
    assert app.error
    assert project(app).ratings.name == "good.csv"


def test_a_file_of_segments_keeps_the_names_that_were_typed(loaded, table):
    names = {"No": "Online only", "Yes": "Downloads"}
    amend(loaded, levels={"Offline viewing": names})
    people = table[["respondent"]].drop_duplicates()
    upload(loaded, people.assign(Panel=["A", "B"] * 12), "panels.csv")
    study = project(press(loaded, "Add it to this study")).study
    assert "Panel" in study.segments
    assert study.attributes[4].levels == ("Online only", "Downloads")


def test_a_lost_connection_stops_only_what_is_running():
    held, release = jobs.Jobs(), threading.Event()
    held.get("done", 1, lambda _: "kept").result()
    running = held.get("running", 1, lambda progress: release.wait(30) and progress(1))
    held.cancel_running()
    release.set()
    assert (held.finished("done", 1), running.cancelled) == ("kept", True)


def test_a_confounded_design_is_named_beside_the_results(app, table):
    upload(app, table.assign(Twin=table["Offline viewing"]))
    assert "confounded" in app.warning[0].value
    assert "confounded" in go(app, "partworths").warning[0].value


def test_new_data_asks_before_it_clears_unsaved_work(loaded, table):
    slide(loaded, theta=0.0)
    before = project(loaded)
    assert "is not saved" in upload(loaded, table[table.respondent > 14]).warning[0].value
    labelled(loaded.button, "Keep working on this one").click()
    assert project(checked(loaded)) is before
    assert loaded.metric[0].value == "24"
    labelled(upload(loaded, table[table.respondent > 14]).button, "Open the new file").click()
    assert project(checked(loaded)).setups.is_tuned
    assert "10 respondents" in go(loaded, "partworths").caption[0].value


def test_only_looking_is_no_unsaved_work(loaded, table):
    for page in PAGES:
        assert not tab(go(loaded, page)).has_unsaved_work
    assert upload(loaded, table[table.respondent > 14]).metric[0].value == "10"


def test_ratings_dropped_on_the_data_page_find_their_page(loaded):
    before = project(loaded)
    upload(loaded, snack_ratings(respondents=4).table, "snacks.csv")
    labelled(loaded.button, "Open it as ratings").click()
    assert checked(loaded).title[0].value == "Ordinal path"
    assert project(loaded).ratings.name == "snacks.csv"
    assert (project(loaded).choices, tab(loaded).drafts) == (before.choices, {})


def test_roles_can_be_corrected(loaded):
    labelled(loaded.selectbox, "Monthly price").set_value(Role.LINEAR)
    assert project(checked(loaded)).study.attributes[0].linear
    assert "Segment: Household, Region." in loaded.info[0].value.replace("\\", "")
    assert any("straight line" in caption.value for caption in go(loaded, "partworths").caption)


def test_a_bad_file_loses_nothing_and_can_be_mended(loaded, table):
    before = project(loaded)
    table.loc[:3, "chosen"] = 1
    upload(loaded, table, "faulty.csv")
    assert "more than one alternative is chosen" in loaded.warning[0].value
    assert project(loaded) is before
    assert "needs attention" in go(loaded, "fit").warning[0].value
    go(loaded, "data")
    labelled(loaded.button, "Go on without them").click()
    assert project(checked(loaded)).study.n_tasks == before.study.n_tasks - 1
    upload(loaded, table.drop(columns="chosen"))
    assert "which alternative was chosen" in loaded.error[0].value
    labelled(loaded.button, "Back to the loaded study").click()
    assert not checked(loaded).error


def test_a_replaced_run_does_not_take_its_slot_back():
    """Streamlit ends such a run by raising from its next call that draws."""
    slots = jobs.Jobs()

    def replaced(progress):
        while not slots.has("fit", "old"):
            time.sleep(0.001)
        slots.get("fit", "new", lambda _: "of the new run")
        raise Cancelled

    with mock.patch.object(waiting, "st") as st:
        st.empty().empty.side_effect = InterruptedError
        with pytest.raises(InterruptedError):
            waiting.wait_for(slots, "fit", "old", "Fitting…", replaced, lambda: None)
    assert slots.has("fit", "new")


def test_a_job_that_nobody_waits_for_stops(monkeypatch):
    monkeypatch.setattr(jobs, "_ABANDONED_AFTER", -1)
    with pytest.raises(Cancelled):
        jobs.Job("key", lambda progress: progress(0.5)).result()


def test_a_cancelled_job_lets_go_of_its_work_without_the_garbage_collector():
    held = []

    def work(progress):
        arrays = np.zeros(9)
        held.append(weakref.ref(arrays))
        raise Cancelled

    job = jobs.Job("key", work)
    assert job.wait(30)
    assert held[0]() is None


def test_a_fault_of_ours_gets_words_and_no_traceback():
    script = "from pages.frame.server import apologise; apologise(MemoryError())"
    assert "ran out of memory" in checked(AppTest.from_string(script)).error[0].value


def test_new_settings_cancel_the_work_for_the_old(loaded):
    release = threading.Event()
    old = tab(loaded).jobs.get("slot", 1, lambda progress: release.wait(30) and progress(1))
    assert tab(loaded).jobs.get("slot", 2, lambda _: "new").result() == "new"
    release.set()
    with pytest.raises(Cancelled):
        old.result()


def test_a_file_that_shares_some_ids_is_joined_only_if_asked_and_can_be_removed(loaded, table):
    before = project(loaded)
    people = table[["respondent"]].drop_duplicates().assign(Panel=["A", "B"] * 12)[4:]
    asked = upload(loaded, people, "panels.csv").warning[0].value.replace("\\", "")
    assert all(words in asked for words in ("belong to survey.csv", "Panel", "without a row"))
    assert project(press(loaded, "It belongs to another study")) is before
    assert loaded.error
    press(upload(press(loaded, "Undo"), people, "panels.csv"), "Add it to this study")
    assert "Panel" in project(loaded).study.segments
    loaded.button(key="remove-1").click()
    assert project(checked(loaded)).name == "survey.csv"
    assert "Panel" not in project(loaded).study.segments
    assert "Panel" in project(press(loaded, "Undo")).study.segments


def test_the_data_page_shows_exclusions_and_a_reason_is_taken_back_alone(app, table, study):
    random = flag_respondents(study).flagged(["random"], 0.95)
    fast = table.respondent.isin([int(random[0])])
    go(upload(app, table.assign(duration=np.where(fast, 10, 600))), "check")
    app.button_group(key="check-view").set_value("Respondents")
    checked(app).button(key="exclude-speeder").click()
    choose(checked(app), "Flag as random", "Enough to catch 95% of random responders")
    app.button(key="exclude-random").click()
    shown = go(checked(app), "data").warning[0].value
    assert f"Speeders: 1\n- Likely random, at the 95% cut: {len(random)}" in shown
    go(app, "check").button(key="include-random").click()
    assert project(checked(app)).sample.excluded == {random[0]}


def test_fit_and_the_map_name_the_same_best(loaded):
    def best_named(app):
        return next(
            text.value.split("The best is ")[1]
            for text in app.caption
            if "The best is" in text.value
        )

    before = project(loaded).model
    go(loaded, "sensitivity").button_group(key="sensitivity-view").set_value("Map")
    assert best_named(checked(loaded)) == best_named(go(loaded, "fit"))
    assert (project(loaded).model, sign(loaded)) == (before, "")


def test_names_outlast_another_encoding(loaded):
    amend(loaded, levels={"Offline viewing": {"No": "Online only", "Yes": "Downloads"}})
    assert project(choose(go(loaded, "data"), "Encoding", "cp1250")).choices.options.encoding
    assert project(loaded).study.attributes[4].levels == ("Online only", "Downloads")


@pytest.mark.parametrize(
    ("places", "order"),
    [
        ([1, 2, 1], [2, 0, 1]),
        ([3, 2, 3], [1, 2, 0]),
        ([2, 1, 3], [1, 0, 2]),
        ([1, 1, 1], [1, 2, 0]),
        ([99, np.nan, -1], [2, 1, 0]),
    ],
)
def test_a_level_goes_to_the_place_that_was_typed(places, order):
    assert layout_form.in_typed_order(places) == order
