"""The pages' logic, without a browser."""

import json
import threading
import time
import tomllib
import weakref
from unittest import mock

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from conjoint_core import LinearSVM, assess, compare, flag_respondents, limits, ordinal_path
from conjoint_core.errors import Cancelled
from conjoint_core.models import MODELS
from conjoint_core.rating_simulation import INTENT, intent_ratings, snack_ratings
from conjoint_core.reading.roles import Role
from conjoint_core.resources import ROOT
from pages.shared import jobs, server, waiting, warm_up
from tests import exports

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
FOLDED = [
    "Change a column's role: attribute, segment, weight or not used",
    "Rename or reorder levels, or enter real prices",
    "Correct how the files are read",
]


def checked(app):
    """Run the page, with the Data page's expanders open."""
    for title in FOLDED:
        app.session_state[title] = True
    app.run()
    assert not app.exception
    return app


def go(app, page):
    return checked(app.switch_page(str(ROOT / "pages" / f"{page}.py")))


def upload(app, table, name="survey.csv"):
    go(app, "data").file_uploader[0].set_value(
        [(name, table.to_csv(index=False).encode(), "text/csv")]
    )
    return checked(app)


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def workspace(app):
    return app.session_state["session"].workspace


def slide(app, **settings):
    """AppTest cannot move a component, so this calls its callback. Chromium drags it for real."""
    for name, value in settings.items():
        workspace(app).set_setting(name, value)
    return go(app, "fit")


def sliders(app):
    shown = [json.loads(each.proto.json) for each in app.get("bidi_component")]
    return [each["stops"][each["place"]]["value"] for each in shown]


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


@pytest.fixture
def app():
    return checked(AppTest.from_string("import app; app.main()", default_timeout=120))


@pytest.fixture
def loaded(app, table):
    return upload(app, table)


@pytest.mark.parametrize("page", PAGES)
def test_empty_pages_say_what_to_do(app, page):
    assert "Upload" in go(app, page).info[0].value


def test_a_slider_refits_and_survives_page_switches(loaded, study):
    assert workspace(loaded).is_tuned
    slide(loaded, C=0.25, theta=0.0)
    expected = assess(study, LinearSVM(C=0.25, theta=0))
    assert checked(loaded).metric[0].value == f"{expected.validation.hit_rate().value:.1%}"
    assert go(loaded, "hit_rates").metric[0].value == f"{expected.holdout.hit_rate().value:.1%}"
    assert sliders(go(loaded, "fit")) == [0.25, 0]
    labelled(loaded.button, "Use the best settings").click()
    assert workspace(checked(loaded)).is_tuned


def test_own_grid_and_the_independent_check(loaded):
    go(loaded, "fit").selectbox(key="search-1").set_value("My own grid")
    checked(loaded).text_input(key=f"grid-C-{LinearSVM.label}").set_value("0.3 much")
    assert "much" in checked(loaded).error[0].value
    loaded.text_input(key=f"grid-C-{LinearSVM.label}").set_value("0 3")
    labelled(checked(loaded).button, "Tune").click()
    assert "C must lie between" in checked(loaded).error[0].value
    loaded.text_input(key=f"grid-C-{LinearSVM.label}").set_value("0.3 3")
    loaded.text_input(key=f"grid-theta-{LinearSVM.label}").set_value("0 5")
    labelled(checked(loaded).button, "Tune").click()
    assert len(workspace(checked(loaded)).tuning.hit_rates) == 4
    assert sliders(loaded)[0] in (0.3, 3)
    labelled(loaded.button, "Check with an independent solver").click()
    assert "cvxpy finds" in checked(loaded).success[0].value


def test_a_new_holdout_is_never_judged_with_settings_that_saw_it(loaded):
    before = workspace(loaded).tuning
    go(loaded, "fit").number_input(key="holdout").set_value(5)
    assert workspace(checked(loaded)).tuning.hit_rates != before.hit_rates
    assert workspace(loaded).is_tuned
    workspace(loaded).set_holdout(1)
    workspace(loaded).stop_tuning()
    assert workspace(loaded).model == LinearSVM()


def test_a_change_of_segments_keeps_the_settings(loaded):
    go(loaded, "fit").number_input(key="holdout").set_value(4)
    slide(checked(loaded), theta=0.0)
    labelled(go(checked(loaded), "data").selectbox, "Region").set_value(Role.IGNORE)
    assert list(workspace(checked(loaded)).study.segments) == ["Household"]
    assert (workspace(loaded).holdout, workspace(loaded).model.theta) == (4, 0)


@pytest.mark.parametrize("keep", ["task > 0", "respondent == 1", "task == 1", "everyone None"])
def test_every_view_draws(app, table, keep):
    upload(app, table.assign(chosen=table.none) if "None" in keep else table.query(keep))
    visit_every_view(app)


@pytest.mark.parametrize("name", list(MODELS)[1:])
def test_every_model_works_on_every_page(loaded, name):
    go(loaded, "fit").selectbox(key="model").set_value(name)
    model = workspace(checked(loaded)).model
    assert type(model) is MODELS[name]
    assert workspace(loaded).is_tuned == bool(model.settings)
    assert sliders(loaded) == list(model.parameters.values())
    visit_every_view(loaded)


def test_each_model_and_kernel_keeps_its_settings(loaded):
    slide(loaded, theta=0.0)
    checked(loaded).selectbox(key="model").set_value("kernel-svm")
    slide(checked(loaded), sigma=16.0)
    checked(loaded).selectbox(key="option-kernel").set_value("polynomial")
    assert list(workspace(checked(loaded)).model.parameters) == ["C", "theta", "degree"]
    loaded.selectbox(key="option-kernel").set_value("gaussian")
    assert workspace(checked(loaded)).model.sigma == 16
    loaded.selectbox(key="model").set_value("svm")
    assert workspace(checked(loaded)).model.theta == 0
    loaded.selectbox(key="model").set_value("kernel-svm")
    assert workspace(checked(loaded)).model.sigma == 16


def test_comparing_and_adopting_a_model(loaded, study):
    before = workspace(loaded).model
    go(loaded, "hit_rates").multiselect(key="compared").set_value(["separate-svm", "two-step-svm"])
    checked(loaded).button(key="use-separate-svm").click()
    expected = compare(study, ["separate-svm"]).iloc[0]
    assert workspace(checked(loaded)).model.describe() == expected.settings
    assert loaded.metric[0].value == f"{expected.hit_rate:.1%}"
    assert workspace(loaded).tuning.best == before
    loaded.button(key="use-svm").click()
    assert workspace(checked(loaded)).model == before
    go(loaded, "fit").number_input(key="holdout").set_value(4)
    trials = workspace(go(checked(loaded), "hit_rates")).trials.values()
    assert {trial.assessment.holdout.study.n_tasks for trial in trials} == {4 * 24}


def test_hit_rates_say_unasked_when_to_switch(loaded):
    workspace(loaded).adopt(LinearSVM(C=128, theta=0))
    assert "You would do better to switch" in go(loaded, "hit_rates").warning[0].value
    labelled(loaded.button, "Switch").click()
    assert workspace(checked(loaded)).model == MODELS["best"]()
    assert not loaded.warning


def test_a_model_that_is_too_large_loses_nothing(loaded, monkeypatch):
    warm_up.prepare(MODELS["kernel-svm"])
    monkeypatch.setattr(limits, "MODEL_MEGABYTES", 0)
    go(loaded, "hit_rates").multiselect(key="compared").set_value(["kernel-svm", "logit"])
    assert "is left out" in checked(loaded).warning[0].value
    assert loaded.button(key="use-logit")
    go(loaded, "fit").selectbox(key="model").set_value("kernel-svm")
    assert "would need about" in checked(loaded).error[0].value
    loaded.selectbox(key="model").set_value("svm")
    assert workspace(checked(loaded)).is_tuned


def test_cancelled_work_waits_to_be_asked_again(loaded):
    workspace(loaded).jobs.stop("fit", workspace(loaded).model)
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
    ratings = checked(app).session_state["ratings-session"].ratings
    expected = ordinal_path(ratings)
    assert sliders(app) == [expected.best_C]
    assert app.metric[0].value == f"{expected.cv_mae:.2f}"
    app.session_state["path-C"].update(dict.fromkeys(range(9), 32.0))  # as the slider would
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
    checked(loaded).button(key="flag-random").click()
    flagged = flag_respondents(study).flagged(["random"], 0.95)
    assert workspace(checked(loaded)).excluded == set(flagged)
    assert any("the hit rate goes from" in caption.value for caption in loaded.caption)
    assert f"{24 - len(flagged)} respondents" in go(loaded, "partworths").caption[0].value
    labelled(go(loaded, "data").selectbox, "Region").set_value(Role.IGNORE)
    assert workspace(checked(loaded)).study.n_respondents == 24 - len(flagged)
    labelled(go(loaded, "check").button, "Bring everyone back").click()
    assert go(checked(loaded), "hit_rates").metric[0].value == before


def test_files_can_arrive_one_by_one_and_guesses_be_corrected(app, table):
    design, answers = exports.sawtooth(table)
    assert "is a design" in upload(app, design, "design.csv").error[0].value
    upload(app, answers.assign(sys_RespStatus=[2, *[5] * 23]), "answers.csv")
    assert workspace(app).study.attributes[4].levels == ("1", "2")
    upload(app, exports.labels(table), "labels.csv")
    assert workspace(app).study.attributes[4].levels == ("No", "Yes")
    assert workspace(app).study.n_respondents == 23
    labelled(app.selectbox, "Unfinished people").set_value("keep")
    assert workspace(checked(app)).study.n_respondents == 24
    assert any("fixed tasks" in text.value for text in go(app, "hit_rates").markdown)
    visit_every_view(app)


def test_a_faulty_table_is_not_stacked_on_the_loaded_one(app):
    table = snack_ratings(respondents=4).table
    for name, own in (("good.csv", table), ("flat.csv", table.assign(rating=3))):
        content = own.to_csv(index=False).encode()
        go(app, "ordinal_path").file_uploader[0].set_value([(name, content, "text/csv")])
        checked(app)
    assert app.error
    assert app.session_state["ratings-session"].loaded.name == "good.csv"


def test_a_file_of_segments_keeps_the_names_that_were_typed(loaded, table):
    names = {"No": "Online only", "Yes": "Downloads"}
    loaded.session_state["session"].amend(levels={"Offline viewing": names})
    people = table[["respondent"]].drop_duplicates()
    study = workspace(upload(loaded, people.assign(Panel=["A", "B"] * 12), "panels.csv")).study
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
    before = workspace(slide(loaded, theta=0.0))
    assert "is not saved" in upload(loaded, table[table.respondent > 14]).warning[0].value
    labelled(loaded.button, "Keep working on this one").click()
    assert workspace(checked(loaded)) is before
    assert loaded.metric[0].value == "24"
    labelled(upload(loaded, table[table.respondent > 14]).button, "Open the new file").click()
    assert workspace(checked(loaded)).is_tuned
    assert "10 respondents" in go(loaded, "partworths").caption[0].value


def test_only_looking_is_no_unsaved_work(loaded, table):
    for page in PAGES:
        assert not workspace(go(loaded, page)).has_unsaved_work
    assert upload(loaded, table[table.respondent > 14]).metric[0].value == "10"


def test_ratings_dropped_on_the_data_page_find_their_page(loaded):
    before = workspace(loaded)
    upload(loaded, snack_ratings(respondents=4).table, "snacks.csv")
    labelled(loaded.button, "Open it as ratings").click()
    assert checked(loaded).title[0].value == "Ordinal path"
    assert loaded.session_state["ratings-session"].loaded.name == "snacks.csv"
    assert loaded.session_state["session"].reading is before.reading


def test_roles_can_be_corrected(loaded):
    labelled(loaded.selectbox, "Monthly price").set_value(Role.LINEAR)
    assert workspace(checked(loaded)).study.attributes[0].linear
    assert "Segment: Household, Region." in loaded.info[0].value.replace("\\", "")
    assert any("straight line" in caption.value for caption in go(loaded, "partworths").caption)


def test_a_bad_file_loses_nothing_and_can_be_mended(loaded, table):
    before = workspace(loaded)
    table.loc[:3, "chosen"] = 1
    upload(loaded, table, "faulty.csv")
    assert "more than one alternative is chosen" in loaded.warning[0].value
    assert workspace(loaded) is before
    assert "needs attention" in go(loaded, "fit").warning[0].value
    go(loaded, "data")
    labelled(loaded.button, "Go on without them").click()
    assert workspace(checked(loaded)).study.n_tasks == before.study.n_tasks - 1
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
    script = "from pages.shared.server import apologise; apologise(MemoryError())"
    assert "ran out of memory" in checked(AppTest.from_string(script)).error[0].value


def test_new_settings_cancel_the_work_for_the_old(loaded):
    release = threading.Event()
    old = workspace(loaded).jobs.get("slot", 1, lambda progress: release.wait(30) and progress(1))
    assert workspace(loaded).jobs.get("slot", 2, lambda _: "new").result() == "new"
    release.set()
    with pytest.raises(Cancelled):
        old.result()


def test_a_finished_download_outlives_the_start_of_a_run():
    from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
    from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

    download, text, queue = ForwardMsg(), ForwardMsg(), ForwardMsgQueue()
    download.backend_operation_response.deferred_file.url = "/media/project.conjoint"
    text.delta.new_element.markdown.body = "From the run before"
    server.deliver_every_download()
    queue.enqueue(download)
    queue.enqueue(text)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [download]


def test_nothing_leaves_the_machine():
    from streamlit.web.server.server_util import is_url_from_allowed_origins

    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["server"]["maxUploadSize"] == limits.FILE_MEGABYTES
    assert config["browser"]["gatherUsageStats"] is False
    server.stay_offline()
    with mock.patch("requests.get") as get, mock.patch("socket.socket") as opened:
        assert not is_url_from_allowed_origins("https://foreign.invalid")
    assert not get.called
    assert not opened.called
