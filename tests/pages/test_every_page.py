"""What holds on every page, whatever the study and the model."""

import pytest
from streamlit.testing.v1 import AppTest

from conjoint_core.models import MODELS
from conjoint_core.models.svm.linear_svm import SVMSettings
from tests.support.pages import (
    checked,
    go,
    pick_model,
    press,
    project,
    sliders,
    tab,
    upload,
)
from tests.support.views import VIEW_KEYS, every_view, shows_results, visit_every_view

PAGES = list(VIEW_KEYS)


@pytest.mark.parametrize("page", PAGES)
def test_empty_pages_say_what_to_do(app, page):
    assert "Upload" in go(app, page).info[0].value


@pytest.mark.parametrize("keep", ["task > 0", "respondent == 1", "task == 1", "everyone None"])
def test_every_view_draws(app, table, keep):
    upload(app, table.assign(chosen=table.none) if "None" in keep else table.query(keep))
    visit_every_view(app)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_works_on_every_page(loaded, name):
    model = project(pick_model(loaded, name)).model
    assert type(model) is MODELS[name]
    assert project(loaded).setups.is_tuned == bool(model.settings)
    assert sliders(loaded) == [model.parameters[setting.name] for setting in model.sliders]
    for page, view in every_view(loaded):
        if view == "How sure":
            press(loaded, "Work out intervals")
        assert not loaded.error, (page, view)
        if page == "sensitivity" and not model.settings:
            assert "has no settings to tune" in loaded.info[0].value
        elif page == "regularization_path" and not isinstance(model, SVMSettings):
            assert "that of the linear SVM" in loaded.info[0].value
        elif view == "Preference segments" and name == "logit":
            assert "Everyone has the same partworths" in loaded.info[0].value
        else:
            assert shows_results(loaded, page), (page, view)


def test_only_looking_is_no_unsaved_work(loaded, table):
    for page in PAGES:
        assert not tab(go(loaded, page)).has_unsaved_work
    assert upload(loaded, table[table.respondent > 14]).metric[0].value == "10"


def test_a_fault_of_ours_gets_words_and_no_traceback():
    script = "from pages.frame.server import apologise; apologise(MemoryError())"
    assert "ran out of memory" in checked(AppTest.from_string(script)).error[0].value
