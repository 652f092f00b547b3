"""The controls that edit the simulator's plan: its scenarios, its rule and its settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from conjoint_core import InputError
from conjoint_core.arrays import Flags
from conjoint_core.market import scenarios
from conjoint_core.market.opening import possible_prices
from conjoint_core.market.plan import LEAST_EXPONENT, MOST_EXPONENT, RULES, Plan, Scenario
from conjoint_core.market.scenarios import Scenarios
from conjoint_core.project import Project
from pages.parts.segments.people import EVERYONE, segment_groups
from pages.session.tab import tab
from pages.ui import widgets
from pages.ui.binding import bound

_NO_PRICE = "(none)"
_RULE_HELP = (
    "Plausible buyers is the most accurate: each respondent stands for several people who could "
    "have given their answers. The other rules use the exported utilities. Share of preference "
    "divides each person between the products, which you can check by hand. First choice gives "
    "their whole vote to one. Randomised first choice lets similar products compete more."
)


def change(decision: str, **changes: Any) -> None:
    tab().decide(decision, lambda project: project.with_plan(**changes))


def edit_scenarios(decision: str, edit: Callable[[Scenarios], Scenarios]) -> None:
    try:
        change(decision, scenarios=edit(tab().project.full_plan.scenarios))
    except InputError as error:
        st.toast(widgets.literal(error))


def _show_scenario(place: int) -> None:
    tab().view[tab().key("scenario")] = place


def add_scenario(scenario: Scenario, name: str) -> None:
    edit_scenarios("adding a scenario", lambda now: scenarios.added(now, scenario, name))
    _show_scenario(len(tab().project.plan.scenarios) - 1)


def _copy(place: int) -> None:
    add_scenario(tab().project.full_plan.scenarios[place], "New scenario")


def _delete(name: str) -> None:
    edit_scenarios("deleting a scenario", lambda now: scenarios.removed(now, name))
    _show_scenario(0)


def _rename(place: int, name: str) -> None:
    edit_scenarios("renaming a scenario", lambda now: scenarios.renamed(now, place, name))


def _offer_none(place: int, none: bool) -> None:
    edit_scenarios("the change to None", lambda now: scenarios.changed(now, place, none=none))


def _pick_scenario(plan: Plan) -> int:
    names = [each.name for each in plan.scenarios]
    place = min(tab().view.get(tab().key("scenario"), 0), len(names) - 1)
    bound(
        st.selectbox,
        "Scenario",
        names[place],
        lambda name: _show_scenario(names.index(name)),
        key="scenario",
        options=names,
        width=170,
    )
    rename = partial(_rename, place)
    bound(st.text_input, "Its name", names[place], rename, key="scenario-name", width=150)
    st.button("Copy", on_click=_copy, args=(place,))
    st.button("Delete", on_click=_delete, args=(names[place],), disabled=place == 0)
    return place


def _people(project: Project) -> tuple[str, Flags | None]:
    members = segment_groups(project.study)
    who = widgets.viewed("People", [EVERYONE, *members], "market-people", width=170)
    return who, members[who].people if who in members else None


def setting(plan: Plan, widget: Any, label: str, name: str, **options: Any) -> None:
    """A widget for one of the plan's fields."""

    def set_to(value: object) -> None:
        change(f"the change to “{label}”", **{name: value})

    bound(widget, label, getattr(plan, name), set_to, key=f"market-{name}", **options)


def unusual(plan: Plan) -> str:
    """The settings that change every share, which must not be forgotten while hidden."""
    said = [f"the exponent is {plan.exponent:g}"] if plan.exponent != 1 else []
    if not plan.weighted:
        said.append("weights are off")
    return "; ".join(said)


def _more(project: Project) -> None:
    plan = project.plan
    with st.container(horizontal=True, vertical_alignment="bottom"):
        amounts = possible_prices(project.study)
        price = {"options": [None, *amounts], "format_func": lambda name: name or _NO_PRICE}
        setting(plan, st.selectbox, "The price attribute", "price", width=260, **price)
        if specific := [
            a.name for a in project.study.attributes if a.condition and a.name in amounts
        ]:
            bound(
                st.multiselect,
                "For products without it, the price is",
                [name for name in plan.other_prices if name in specific],
                lambda names: change("the change to the prices", other_prices=tuple(names)),
                key="market-other-prices",
                options=specific,
                width=300,
            )
        limits = {
            "min_value": LEAST_EXPONENT,
            "max_value": float(MOST_EXPONENT),
            "step": 0.1,
            "width": 160,
        }
        advice = "1 fits the survey's answers. Lower it to flatten the shares."
        setting(plan, st.number_input, "Exponent", "exponent", help=advice, **limits)
        if project.study.weights is not None:
            setting(plan, st.toggle, "Use the respondents' weights", "weighted")


def controls(project: Project) -> tuple[int, str, Flags | None]:
    """The place of the scenario shown; and the name and the members of the group."""
    study, plan = project.study, project.plan
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = _pick_scenario(plan)
        who, people = _people(project)
        rule = {"options": list(RULES), "format_func": RULES.__getitem__, "help": _RULE_HELP}
        setting(plan, st.selectbox, "Rule", "rule", width=210, **rule)
        bound(
            st.toggle,
            "Offer None",
            plan.scenarios[place].none,
            partial(_offer_none, place),
            key=f"market-none-{place}",
            disabled=not (study.has_none or plan.scenarios[place].none),
            help=None if study.has_none else "The survey offered no None.",
        )
        more = st.toggle("More settings")
    if more:
        with st.container(border=True):
            _more(project)
    return place, who, people


def our_product(scenario: Scenario, place: int) -> None:
    """A menu for the product that views are about."""

    def pick(name: str | None) -> None:
        edit_scenarios(
            "the choice of our product", lambda now: scenarios.with_ours(now, place, name)
        )

    bound(
        st.selectbox,
        "Our product",
        scenario.our_product,
        pick,
        key=f"our-product-{place}",
        options=[product.name for product in scenario.products],
        placeholder="Choose ours",
        width=220,
    )
