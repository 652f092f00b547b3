"""The Fit page."""

from conjoint_core import LinearSVM, assess
from conjoint_core.reading.roles.role import Role
from tests.support.pages import (
    checked,
    decide,
    go,
    labelled,
    project,
    slide,
    sliders,
)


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
