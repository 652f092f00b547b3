"""The Fit page."""

from conjoint_core import AdaptiveSVM, KernelSVM, LinearSVM, assess
from conjoint_core.reading.roles.role import Role
from conjoint_core.simulation import menu_study
from tests.support.pages import (
    checked,
    choose,
    decide,
    go,
    labelled,
    press,
    project,
    says,
    slide,
    sliders,
    standings,
    switch,
    upload,
    use_model,
)

EXACT_FORM = "The paper's exact form"


def test_a_slider_refits_and_survives_page_switches(loaded, study):
    assert project(loaded).setups.is_tuned
    slide(loaded, C=0.25, theta=0.0)
    pull = project(loaded).model.covariance
    expected = assess(study, AdaptiveSVM(C=0.25, theta=0, covariance=pull))
    assert checked(loaded).metric[0].value == f"{expected.validation.hit_rate().value:.1%}"
    assert go(loaded, "hit_rates").metric[0].value == f"{expected.holdout.hit_rate().value:.1%}"
    assert sliders(go(loaded, "fit")) == [0.25, 0]
    labelled(loaded.button, "Use the best settings").click()
    assert project(checked(loaded)).setups.is_tuned


def test_own_grid_and_the_independent_check(loaded):
    labelled(switch(go(loaded, "fit"), EXACT_FORM).selectbox, "Search").set_value("My own grid")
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
    assert project(loaded).model == AdaptiveSVM(interactions=())
    assert "Tuning did not finish" in checked(loaded).warning[0].value


def test_a_change_of_segments_keeps_what_was_set_by_hand(loaded):
    labelled(go(loaded, "fit").number_input, "Holdout tasks").set_value(4)
    slide(checked(loaded), theta=0.0)
    labelled(go(checked(loaded), "data").selectbox, "Region").set_value(Role.IGNORE)
    assert list(project(checked(loaded)).study.segments) == ["Household"]
    assert (project(loaded).holdout, project(loaded).model.theta) == (4, 0)


def test_each_model_and_kernel_keeps_its_settings(loaded):
    slide(loaded, theta=0.0)
    slide(switch(loaded, "Gaussian kernel"), sigma=16.0)
    labelled(checked(loaded).selectbox, "Kernel").set_value("polynomial")
    assert list(project(checked(loaded)).model.parameters) == ["C", "theta", "degree"]
    labelled(loaded.selectbox, "Kernel").set_value("gaussian")
    assert project(checked(loaded)).model.sigma == 16
    assert project(switch(loaded, "Gaussian kernel", False)).model.theta == 0
    assert project(switch(loaded, "Gaussian kernel")).model.sigma == 16


def test_the_switches_give_one_form_of_the_svm_at_a_time(loaded):
    default = project(go(loaded, "fit")).model
    assert (type(default), len(sliders(loaded))) == (AdaptiveSVM, 2)
    assert type(project(switch(loaded, EXACT_FORM)).model) is LinearSVM
    assert labelled(loaded.selectbox, "Model").value == "adaptive-svm"
    assert type(project(switch(loaded, "Gaussian kernel")).model) is KernelSVM
    assert (labelled(loaded.toggle, EXACT_FORM).value, len(sliders(loaded))) == (False, 3)
    assert project(switch(loaded, "Gaussian kernel", False)).model == default


def test_interactions_are_found_and_can_be_ticked(app):
    found = project(go(upload(app, menu_study(respondents=80).table), "fit")).model.pairs
    assert ("Dish", "Drink") in found
    assert says(app, "the effect of Drink depends on Dish")
    assert project(choose(app, "Interactions", ["Dish × Venue"])).model.pairs == (
        ("Dish", "Venue"),
    )
    assert project(choose(app, "Interactions", [])).model.pairs == ()
    assert says(app, "no interactions")
    assert project(press(app, "Let the tests choose again")).model.pairs == found
    best = next(title for title in standings(go(app, "hit_rates")).index if "Best" in title)
    assert project(checked(use_model(app, best))).model.pairs == found
