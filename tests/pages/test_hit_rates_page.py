"""The Hit rates page."""

from conjoint_core import compare
from conjoint_core.data import limits
from conjoint_core.models import MODELS
from conjoint_core.simulation import streaming_study
from pages.computing import warm_up
from tests.support.pages import (
    checked,
    go,
    labelled,
    pick_model,
    project,
    slide,
    standings,
    switch,
    upload,
    use_model,
)


def test_comparing_and_adopting_a_model(loaded, study):
    before = project(pick_model(loaded, "svm")).model
    labelled(go(loaded, "hit_rates").multiselect, "Compare with").set_value(
        ["separate-svm", "two-step-svm"]
    )
    use_model(checked(loaded), "Separate SVMs")
    expected = compare(study, ["separate-svm"]).iloc[0]
    assert project(checked(loaded)).model.describe() == expected.settings
    assert loaded.metric[0].value == f"{expected.hit_rate:.1%}"
    assert project(loaded).setups.tuning.best == before
    use_model(loaded, before.title)
    assert project(checked(loaded)).model == before
    labelled(go(loaded, "fit").number_input, "Holdout tasks").set_value(4)
    assert f"on {4 * 24} tasks" in go(checked(loaded), "hit_rates").caption[1].value
    rate = compare(study, ["two-step-svm"], 4).iloc[0].hit_rate
    assert standings(loaded)["Holdout"][MODELS["two-step-svm"]().title] == f"{rate:.1%}"


def test_hit_rates_say_unasked_when_to_switch(app):
    loaded = pick_model(upload(app, streaming_study(respondents=120).table), "svm")
    slide(loaded, C=128.0, theta=0.0)
    assert "Switch to “Best" in go(loaded, "hit_rates").warning[0].value
    assert (len(loaded.warning), len(loaded.success)) == (1, 0)
    assert standings(loaded)["RLH, new people"].between(0.1, 1).all()
    labelled(loaded.button, "Switch").click()
    assert project(checked(loaded)).model == MODELS["best"]()
    assert not loaded.warning


def test_a_model_that_is_too_large_loses_nothing(loaded, monkeypatch):
    warm_up.prepare(MODELS["kernel-svm"])
    go(pick_model(loaded, "svm"), "hit_rates")
    monkeypatch.setattr(limits, "MODEL_MEGABYTES", 0)
    labelled(go(loaded, "hit_rates").multiselect, "Compare with").set_value(["kernel-svm", "logit"])
    assert "is left out" in checked(loaded).warning[0].value
    assert standings(loaded)["Use"][MODELS["logit"]().title] == "Use this"
    assert "would need about" in switch(go(loaded, "fit"), "Gaussian kernel").error[0].value
    switch(loaded, "The paper's exact form")
    assert project(checked(loaded)).setups.is_tuned
