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
from pages.computing.source import Source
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


def edit_scenarios(source: Source, decision: str, edit: Callable[[Scenarios], Scenarios]) -> None:
    try:
        source.change_plan(decision, scenarios=edit(source.latest_plan().scenarios))
    except InputError as error:
        st.toast(widgets.literal(error))


def _show_scenario(source: Source, place: int) -> None:
    tab().view[source.key("scenario")] = place


def add_scenario(source: Source, scenario: Scenario, name: str) -> None:
    edit_scenarios(source, "adding a scenario", lambda now: scenarios.added(now, scenario, name))
    _show_scenario(source, len(source.latest_plan().scenarios) - 1)


def _copy(source: Source, place: int) -> None:
    add_scenario(source, source.latest_plan().scenarios[place], "New scenario")


def _delete(source: Source, name: str) -> None:
    edit_scenarios(source, "deleting a scenario", lambda now: scenarios.removed(now, name))
    _show_scenario(source, 0)


def _rename(source: Source, place: int, name: str) -> None:
    edit_scenarios(source, "renaming a scenario", lambda now: scenarios.renamed(now, place, name))


def _offer_none(source: Source, place: int, none: bool) -> None:
    edit_scenarios(
        source, "the change to None", lambda now: scenarios.changed(now, place, none=none)
    )


def _pick_scenario(source: Source) -> int:
    names = [each.name for each in source.plan.scenarios]
    place = min(tab().view.get(source.key("scenario"), 0), len(names) - 1)
    bound(
        st.selectbox,
        "Scenario",
        names[place],
        lambda name: _show_scenario(source, names.index(name)),
        key=source.key("scenario"),
        options=names,
        width=170,
    )
    rename = partial(_rename, source, place)
    bound(
        st.text_input, "Its name", names[place], rename, key=source.key("scenario-name"), width=150
    )
    st.button("Copy", on_click=_copy, args=(source, place))
    st.button("Delete", on_click=_delete, args=(source, names[place]), disabled=place == 0)
    return place


def _people(source: Source) -> tuple[str, Flags | None]:
    members = segment_groups(source.study)
    who = widgets.viewed("People", [EVERYONE, *members], "market-people", width=170)
    return who, members[who].people if who in members else None


def setting(source: Source, widget: Any, label: str, name: str, **options: Any) -> None:
    """A widget for one of the plan's fields."""

    def set_to(value: object) -> None:
        source.change_plan(f"the change to “{label}”", **{name: value})

    bound(
        widget,
        label,
        getattr(source.plan, name),
        set_to,
        key=source.key(f"market-{name}"),
        **options,
    )


def unusual(plan: Plan) -> str:
    """The settings that change every share, which must not be forgotten while hidden."""
    said = [f"the exponent is {plan.exponent:g}"] if plan.exponent != 1 else []
    if not plan.weighted:
        said.append("weights are off")
    return "; ".join(said)


def _exponent(source: Source) -> None:
    limits = {
        "min_value": LEAST_EXPONENT,
        "max_value": float(MOST_EXPONENT),
        "step": 0.1,
        "width": 160,
    }
    advice = "1 fits the survey's answers. Lower it to flatten the shares."
    setting(source, st.number_input, "Exponent", "exponent", help=advice, **limits)


def _other_prices(source: Source, amounts: list[str]) -> None:
    specific = [a.name for a in source.study.attributes if a.condition and a.name in amounts]
    if specific:
        bound(
            st.multiselect,
            "For products without it, the price is",
            [name for name in source.plan.other_prices if name in specific],
            lambda names: source.change_plan("the change to the prices", other_prices=tuple(names)),
            key="market-other-prices",
            options=specific,
            width=300,
        )


def _more(source: Source) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        amounts = possible_prices(source.study)
        price = {"options": [None, *amounts], "format_func": lambda name: name or _NO_PRICE}
        setting(source, st.selectbox, "The price attribute", "price", width=260, **price)
        _other_prices(source, amounts)
        if not source.rated:
            _exponent(source)
        if source.study.weights is not None:
            setting(source, st.toggle, "Use the respondents' weights", "weighted")


def _rule_and_none(source: Source, place: int) -> None:
    study, plan = source.study, source.plan
    rule = {"options": list(RULES), "format_func": RULES.__getitem__, "help": _RULE_HELP}
    setting(source, st.selectbox, "Rule", "rule", width=210, **rule)
    bound(
        st.toggle,
        "Offer None",
        plan.scenarios[place].none,
        partial(_offer_none, source, place),
        key=f"market-none-{place}",
        disabled=not (study.has_none or plan.scenarios[place].none),
        help=None if study.has_none else "The survey offered no None.",
    )


def controls(source: Source) -> tuple[int, str, Flags | None]:
    """The place of the scenario shown; and the name and the members of the group."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = _pick_scenario(source)
        who, people = _people(source)
        if not source.rated:
            _rule_and_none(source, place)
        more = st.toggle("More settings")
    if more:
        with st.container(border=True):
            _more(source)
    return place, who, people


def our_product(source: Source, scenario: Scenario, place: int) -> None:
    """A menu for the product that views are about."""

    def pick(name: str | None) -> None:
        edit_scenarios(
            source, "the choice of our product", lambda now: scenarios.with_ours(now, place, name)
        )

    bound(
        st.selectbox,
        "Our product",
        scenario.our_product,
        pick,
        key=source.key(f"our-product-{place}"),
        options=[product.name for product in scenario.products],
        placeholder="Choose ours",
        width=220,
    )
