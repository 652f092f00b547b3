"""The Simulator page, without a browser."""

from dataclasses import replace

import pytest

from conjoint_core import Product, Scenario
from conjoint_core.models import MODELS
from conjoint_core.project.products import products_table
from tests.support.pages import (
    amend,
    checked,
    choose,
    decide,
    drop,
    go,
    labelled,
    press,
    project,
    started,
    upload,
)


def opened(table, model="svm"):
    app = decide(upload(started(), table), lambda now: now.with_model(MODELS[model]))
    return go(app, "simulator")


def plan_with(app, **changes):
    return project(decide(app, lambda now: now.with_plan(**changes))).plan


def view(app, name):
    app.button_group(key="simulator-view").set_value(name)
    assert not checked(app).error
    return app


@pytest.mark.parametrize("model", ["adaptive-svm", "svm", "kernel-svm"])
def test_every_view_draws(table, model):
    app = opened(table, model)
    for name in app.button_group(key="simulator-view").options[:-1]:
        assert view(app, name).get("plotly_chart") or len(app.dataframe) > 1


def test_the_best_product_becomes_a_scenario_that_beats_the_base_case(table):
    app = view(opened(table), "Best product")
    labelled(app.button, "Make the first a scenario").click()
    assert [each.name for each in project(checked(app)).plan.scenarios] == [
        "Base case",
        "Most share",
    ]
    labelled(view(app, "How sure").button, "Work out intervals").click()
    assert any("**100% of resamples**" in each.value for each in checked(app).markdown)
    app.toggle[-1].set_value(True)
    assert any("best scenario **holds**" in each.value for each in checked(app).markdown)
    assert view(app, "Willingness to pay").get("plotly_chart")


def test_scenarios_outlast_other_pages_and_a_new_reading(table):
    app = opened(table)
    labelled(app.button, "Copy").click()
    plan = project(checked(app)).plan
    assert (len(plan.scenarios), plan.price) == (2, "Monthly price")
    go(app, "fit")
    amend(app, roles={"Monthly price": "linear"})
    assert project(go(app, "simulator")).plan == plan
    assert not app.error


def test_scenarios_and_costs_follow_a_renamed_level(table):
    app = choose(opened(table), "Rule", "preference")  # buyers are drawn anew in another coding
    shares = app.dataframe[-1].value
    never = ("Offline viewing", "No", "Screens at once", "4")
    costs = {"Offline viewing": {"Yes": 2.0}}
    plan_with(app, costs=costs, forbidden=(never,))
    go(app, "fit")
    amend(app, levels={"Offline viewing": {"Yes": "No", "No": "Never"}})
    plan = project(go(app, "simulator")).plan
    assert (plan.costs, plan.forbidden[0][1]) == ({"Offline viewing": {"No": 2.0}}, "Never")
    assert app.dataframe[-1].value.to_numpy() == pytest.approx(shares.to_numpy(), abs=0.01)


def test_scenarios_stay_when_a_new_reading_reorders_the_rows(table):
    app = go(opened(table.sample(frac=1, random_state=0)), "fit")
    plan = plan_with(app, fixed_cost=1.0)
    amend(app, roles={"alternative": "ignore"})
    assert project(app).plan == plan


def test_only_a_price_is_taken_for_the_price(table):
    names = {"Monthly price": "Coffee", "Screens at once": "Monthly fee"}
    assert project(opened(table.rename(columns=names))).plan.price == "Monthly fee"


@pytest.mark.parametrize(
    ("products", "message"),
    [((), "no product"), ((Product("Old", {"Colour": "Red"}),), "It has no")],
)
def test_a_scenario_that_does_not_fit_the_study_gets_a_message(table, products, message):
    app = go(opened(table), "fit")
    plan_with(app, scenarios=(Scenario("Base", products),))
    assert message in go(app, "simulator").error[0].value


def test_a_renamed_product_is_followed_and_wins_nothing_by_its_name(table):
    app = view(opened(table), "How sure")
    labelled(app.selectbox, "Our product").set_value("Product 3")
    base = project(checked(app)).plan.scenarios[0]
    renamed = replace(base, products=(*base.products[:2], replace(base.products[2], name="Ours")))
    plan_with(go(app, "fit"), scenarios=(renamed, replace(base, name="Old")))
    labelled(view(go(app, "simulator"), "How sure").button, "Work out intervals").click()
    assert labelled(checked(app).selectbox, "Our product").value == "Ours"
    assert "lack it: Old" in app.info[0].value
    assert not any("of resamples" in each.value for each in app.markdown)


def test_an_order_outlasts_a_kernel_model_and_a_faulty_scenario_is_named(table):
    app = go(opened(table, "kernel-svm"), "fit")
    scenarios = (*project(app).plan.scenarios, Scenario("Empty", ()))
    plan_with(decide(app, lambda now: now.with_order("Monthly price", -1)), scenarios=scenarios)
    labelled(go(app, "simulator").toggle, "More settings").set_value(True)
    assert not checked(app).error
    assert project(app).orders == {"Monthly price": -1}
    assert "“Empty” is left out" in app.warning[-1].value


def test_deleting_our_product_in_a_copy_leaves_it_ours_in_the_base_case(table):
    app = press(view(opened(table), "Price"), "Copy")
    base, copy = project(app).plan.scenarios
    plan_with(app, scenarios=(base, replace(copy, products=copy.products[1:])))
    assert "No product in this scenario is ours" in checked(app).info[0].value
    assert not app.get("plotly_chart")
    choose(choose(app, "Our product", "Product 3"), "Scenario", "Base case")
    assert labelled(app.selectbox, "Our product").value == "Product 1"
    assert [each.our_product for each in project(app).plan.scenarios] == ["Product 1", "Product 3"]


def test_looking_at_another_price_attribute_loses_no_cost(table):
    app, costs = view(opened(table), "Price"), {"Screens at once": {"4": 2.0}}
    plan_with(app, costs=costs)
    labelled(app.toggle, "More settings").set_value(True)
    choose(checked(app), "The price attribute", "Screens at once")
    assert project(choose(app, "The price attribute", "Monthly price")).plan.costs == costs


def test_a_table_replaces_the_scenarios_unless_it_has_a_fault(loaded):
    base = project(go(loaded, "simulator")).plan.scenarios[0]
    assert labelled(loaded.selectbox, "Rule").value == "buyers"
    scenarios = (replace(base, name="Today"), replace(base, name="Two", products=base.products[:2]))
    table = products_table(project(loaded).study, scenarios)
    drop(loaded, "products.csv", table.to_csv().encode(), "simulator")
    assert project(loaded).plan.scenarios == scenarios
    table.iloc[1, 1] = "Pop-ups"
    problem = drop(loaded, "products.csv", table.to_csv().encode(), "simulator").error[0].value
    assert "row 3" in problem
    assert "Pop" in problem
    assert project(loaded).plan.scenarios == scenarios
