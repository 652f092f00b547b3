"""The controls that edit the simulator's plan: scenarios, products, rules and costs."""

import itertools
from dataclasses import replace
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from conjoint_core.arrays import Flags
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.market import levels
from conjoint_core.market.market import reversals
from conjoint_core.market.opening import possible_prices
from conjoint_core.market.plan import (
    LEAST_EXPONENT,
    MOST_EXPONENT,
    RULES,
    Level,
    Plan,
    Product,
    Scenario,
)
from conjoint_core.models.fits import AdditiveFit
from conjoint_core.partworths import levels_of
from conjoint_core.study import Attribute
from pages.shared import widgets
from pages.shared.people import EVERYONE, segment_groups
from pages.shared.state import session
from pages.shared.workspace import Workspace

_NO_PRICE = "(none)"
_ORDERS = {0: "As estimated", -1: "Each is worse than the last", 1: "Each is better than the last"}
_RULE_HELP = (
    "Share of preference divides each person between the products. First choice gives their whole "
    "vote to one. Randomised first choice lets similar products take share from each other."
)


def change(workspace: Workspace, **changes: Any) -> None:
    workspace.plan = replace(workspace.plan, **changes)


def _editor(name: str, frame: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Streamlit keeps edits against a table that must not change while its editor is shown."""
    key = session().key(name)
    if key not in st.session_state or f"{key}-table" not in st.session_state:
        st.session_state[f"{key}-table"] = frame
    edited: pd.DataFrame = st.data_editor(
        st.session_state[f"{key}-table"], key=key, hide_index=True, **options
    )
    return edited


def _turn() -> int:
    """Counts the changes that come from outside the product table, which must then start anew."""
    return int(st.session_state.get("market-turn", 0))


def show(workspace: Workspace, scenarios: list[Scenario], place: int) -> None:
    change(workspace, scenarios=tuple(scenarios))
    st.session_state[session().key("scenario")] = scenarios[place].name
    st.session_state["market-turn"] = _turn() + 1


def add_scenario(workspace: Workspace, scenario: Scenario, name: str) -> None:
    scenarios = list(workspace.plan.scenarios)
    names = (name + f" {number}" * (number > 1) for number in range(1, len(scenarios) + 2))
    free = next(each for each in names if each not in [s.name for s in scenarios])
    show(workspace, [*scenarios, replace(scenario, name=free)], -1)


def _copy(workspace: Workspace, place: int) -> None:
    add_scenario(workspace, workspace.plan.scenarios[place], "New scenario")


def _delete(workspace: Workspace, place: int) -> None:
    scenarios = workspace.plan.scenarios
    show(workspace, [*scenarios[:place], *scenarios[place + 1 :]], 0)


def _rename(workspace: Workspace, place: int, name: str) -> None:
    scenarios, name = list(workspace.plan.scenarios), name.strip()
    if name and name not in [each.name for each in scenarios]:
        scenarios[place] = replace(scenarios[place], name=name)
        show(workspace, scenarios, place)
    else:
        st.toast("Each scenario needs a name of its own.")


def _put(workspace: Workspace, place: int, **changes: Any) -> None:
    scenarios = list(workspace.plan.scenarios)
    scenarios[place] = replace(scenarios[place], **changes)
    change(workspace, scenarios=tuple(scenarios))


def _pick_scenario(workspace: Workspace) -> int:
    names, key = [each.name for each in workspace.plan.scenarios], session().key("scenario")
    if st.session_state.get(key, names[0]) not in names:
        del st.session_state[key]
    place = names.index(
        st.selectbox("Scenario", names, key=key, persist_state="session", width=170)
    )
    widgets.bound(
        st.text_input,
        "Its name",
        names[place],
        lambda name: _rename(workspace, place, name),
        key="scenario-name",
        width=150,
    )
    st.button("Copy", on_click=_copy, args=(workspace, place))
    st.button("Delete", on_click=_delete, args=(workspace, place), disabled=not place)
    return place


def _people(workspace: Workspace) -> tuple[str, Flags | None]:
    study, key = workspace.study, session().key("market-people")
    members = segment_groups(study)
    if st.session_state.get(key) not in members:
        st.session_state[key] = EVERYONE
    who = st.selectbox("People", [EVERYONE, *members], key=key, persist_state="session", width=170)
    return who, members[who].people if who in members else None


def _orders(workspace: Workspace, final: Estimate) -> None:
    if not isinstance(final.fit, AdditiveFit):
        st.caption("A kernel model has no partworths to put in order.")
        return
    st.caption(
        "Noise makes some people seem to prefer, say, a higher price. Where the order is beyond "
        "doubt, you can hold everyone to it."
    )
    utilities = final.utilities
    places = itertools.cycle(st.columns(3))
    for attribute in workspace.study.attributes:
        name, labels = attribute.name, attribute.reported_levels
        broken = {sign: reversals(utilities, name, sign).mean() for sign in (-1, 1)}

        def order(sign: int, name: str = name) -> None:
            ordered = {**workspace.plan.ordered, name: sign}
            change(workspace, ordered={name: sign for name, sign in ordered.items() if sign})

        words = {
            sign: f"{_ORDERS[sign]} ({share:.0%} break this)" for sign, share in broken.items()
        }
        widgets.bound(
            next(places).selectbox,
            widgets.literal(shorten(f"{name}: {' → '.join(labels)}", 55, placeholder=" …")),
            workspace.plan.ordered.get(name, 0),
            order,
            key=session().key(f"order-{name}"),
            options=list(_ORDERS),
            format_func={**_ORDERS, **words}.__getitem__,
        )


def _setting(workspace: Workspace, widget: Any, label: str, name: str, **options: Any) -> None:
    value, key = getattr(workspace.plan, name), session().key(f"market-{name}")
    widgets.bound(
        widget, label, value, lambda x: change(workspace, **{name: x}), key=key, **options
    )


def unusual(plan: Plan, *, additive: bool) -> str:
    """The settings that change every share, which must not be forgotten while hidden."""
    said = [f"the exponent is {plan.exponent:g}"] * (plan.exponent != 1)
    held = "is held in order" if additive else "cannot be held in order under a kernel model"
    said += [f"{name} {held}" for name in plan.ordered]
    return "; ".join(said + ["weights are off"] * (not plan.weighted))


def _more(workspace: Workspace, final: Estimate) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        amounts = possible_prices(workspace.study)
        price = {"options": [None, *amounts], "format_func": lambda name: name or _NO_PRICE}
        _setting(workspace, st.selectbox, "The price attribute", "price", width=260, **price)
        limits = {
            "min_value": LEAST_EXPONENT,
            "max_value": float(MOST_EXPONENT),
            "step": 0.1,
            "width": 160,
        }
        advice = "1 fits the survey's answers. Lower it to flatten the shares."
        _setting(workspace, st.number_input, "Exponent", "exponent", help=advice, **limits)
        if workspace.study.weights is not None:
            _setting(workspace, st.toggle, "Use the respondents' weights", "weighted")
    _orders(workspace, final)


def controls(workspace: Workspace, final: Estimate) -> tuple[int, str, Flags | None]:
    """The place of the scenario shown; and the name and the members of the group."""
    study = workspace.study
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = _pick_scenario(workspace)
        who, people = _people(workspace)
        rule = {"options": list(RULES), "format_func": RULES.__getitem__, "help": _RULE_HELP}
        _setting(workspace, st.selectbox, "Rule", "rule", width=210, **rule)
        widgets.bound(
            st.toggle,
            "Offer None",
            workspace.plan.scenarios[place].none,
            lambda none: _put(workspace, place, none=none),
            key="market-none",
            disabled=not (study.has_none or workspace.plan.scenarios[place].none),
            help=None if study.has_none else "The survey offered no None.",
        )
        more = st.toggle("More settings")
    if more:  # in a closed popover, a widget would miss the value that is set for it
        with st.container(border=True):
            _more(workspace, final)
    return place, who, people


def _cell(attribute: Attribute, level: Level | None, typed: bool) -> Level | None:
    if typed and isinstance(level, str):
        known = dict(zip(attribute.levels, attribute.values or (), strict=True))
        return known.get(level)
    return level if typed or level in attribute.levels else None


def _level(attribute: Attribute, cell: Level) -> Level:
    """A tested amount is kept as its level."""
    named = dict(zip(attribute.values or (), attribute.levels, strict=False))
    return cell if isinstance(cell, str) else named.get(float(cell), float(cell))


def products(workspace: Workspace, place: int) -> Scenario:
    """The table of products. A price, or a linear attribute, takes any amount."""
    scenario, attributes = workspace.plan.scenarios[place], workspace.study.attributes
    columns: dict[str, Any] = {"name": st.column_config.TextColumn("Product", pinned=True)}
    cells = {"name": pd.Series([product.name for product in scenario.products], dtype=str)}
    for index, each in enumerate(attributes):
        own = [product.levels.get(each.name) for product in scenario.products]
        typed = levels.has_amounts(each) and (
            each.linear or each.name == workspace.plan.price or float in map(type, own)
        )
        shown = [_cell(each, level, typed) for level in own]
        cells[f"a{index}"] = pd.Series(shown, dtype=float if typed else object)
        columns[f"a{index}"] = (
            st.column_config.NumberColumn(
                each.name, required=True, default=(each.values or (0,))[0], format="plain"
            )
            if typed
            else st.column_config.SelectboxColumn(
                each.name, options=each.levels, required=True, default=each.levels[0]
            )
        )
    kinds = tuple(own.dtype for own in cells.values())
    name = f"products-{place}-{_turn()}-{hash((attributes, kinds))}"
    table = _editor(name, pd.DataFrame(cells), column_config=columns, num_rows="dynamic")
    numbered = (f"Product {number}" for number in itertools.count(len(table)))
    free = (name for name in numbered if name not in table["name"].tolist())
    edited = tuple(
        Product(
            (title.strip() if isinstance(title, str) else "") or next(free),
            {a.name: _level(a, x) for a, x in zip(attributes, row, strict=True) if pd.notna(x)},
        )
        for title, *row in table.itertuples(index=False)
    )
    _put(workspace, place, products=edited)
    return workspace.plan.scenarios[place]


def our_product(scenario: Scenario, *, shown: bool) -> str:
    """The product that views are about. If it is renamed, the same row takes its place."""
    names, key = [product.name for product in scenario.products], session().key("our-product")
    name, place = st.session_state.get(key, ("", 0))
    place = names.index(name) if name in names else min(place, len(names) - 1)
    st.session_state[key] = names[place], place

    def pick(name: str) -> None:
        st.session_state[key] = name, names.index(name)

    if shown:
        menu = f"{key}-{hash(tuple(names))}"
        widgets.bound(
            st.selectbox, "Our product", names[place], pick, key=menu, options=names, width=220
        )
    return names[place]


def costs(workspace: Workspace) -> None:
    plan, table = workspace.plan, levels_of(workspace.study)
    table = table[~table["attribute"].isin(["", plan.price])].reset_index(drop=True)
    _setting(workspace, st.number_input, "Cost of every unit", "fixed_cost", width=200)
    table["cost"] = [plan.costs.get(name, {}).get(level, 0.0) for name, level in table.to_numpy()]
    names = {"attribute": "Attribute", "level": "Level", "cost": "Extra cost"}
    key = f"costs-{hash((workspace.study.attributes, plan.price))}"
    table = _editor(key, table, column_config=names, disabled=["attribute", "level"], height=240)
    known = {each.name for each in workspace.study.attributes}
    found = {name: dict(own) for name, own in plan.costs.items() if name not in known}
    for name, level, cost in table[np.nan_to_num(table["cost"]) != 0].to_numpy():
        found.setdefault(name, {})[level] = float(cost)
    change(workspace, costs=found)


def forbidden(workspace: Workspace) -> None:
    known = {
        f"{each.name}: {each.levels[int(place)]}": (each.name, each.levels[int(place)])
        for each in workspace.study.attributes
        for place in levels.worth_trying(each)
    }
    in_use, before = {name for name, _ in known.values()}, workspace.plan.forbidden
    idle = [pair for pair in before if not in_use.issuperset(pair[::2])]
    rows = [[": ".join(pair[:2]), ": ".join(pair[2:])] for pair in before if pair not in idle]
    names = ["Never offer", "together with"]
    columns = {name: st.column_config.SelectboxColumn(options=list(known)) for name in names}
    table = pd.DataFrame(rows, columns=names, dtype=object)
    key = f"forbidden-{hash(workspace.study.attributes)}"
    table = _editor(key, table, column_config=columns, num_rows="dynamic")
    pairs = [(*known[a], *known[b]) for a, b in table.to_numpy() if a in known and b in known]
    change(workspace, forbidden=(*pairs, *idle))
