"""The controls that hold everyone to an attribute's order, and the suggestion to do so."""

from functools import partial
from textwrap import shorten

import streamlit as st

from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.market.levels import cheaper_is_better
from conjoint_core.project import Project
from conjoint_core.results.orders import reversals
from conjoint_core.wording import listed
from pages.session.tab import tab
from pages.ui import widgets
from pages.ui.binding import bound

_ORDERS = {0: "As estimated", -1: "Earlier levels are better", 1: "Later levels are better"}
_LONGEST_LABEL = 250  # characters
_WORTH_SUGGESTING = 0.05  # of the people


def _set_order(name: str, order: int) -> None:
    tab().decide(f"the order of {name}", lambda project: project.with_order(name, order))


def menus(project: Project) -> None:
    st.caption(
        "Noise makes some people seem to prefer, say, a higher price. Where the order is beyond "
        "doubt, hold everyone to it. It then holds in partworths, hit rates, shares and exports."
    )
    for attribute in project.study.attributes:
        levels = " → ".join(attribute.reported_levels)
        label = shorten(f"{attribute.name}: {levels}", _LONGEST_LABEL, placeholder=" …")
        words, menu = st.columns([2, 1], vertical_alignment="center")
        words.markdown(widgets.literal(label))
        bound(
            menu.selectbox,
            widgets.literal(f"The order of {attribute.name}"),
            attribute.order,
            partial(_set_order, attribute.name),
            key=f"order-{attribute.name}",
            options=list(_ORDERS),
            format_func=_ORDERS.__getitem__,
            label_visibility="collapsed",
        )


def note(project: Project, estimate: Estimate) -> None:
    """Say which orders are held. If the price has none and people break it, offer it."""
    study, price = project.study, project.plan.price
    if held := [attribute.name for attribute in study.attributes if attribute.order]:
        st.caption(widgets.literal(f"Held in order: {listed(held)}. Change that on the Data page."))
    if price is None or price in held:
        return
    index = study.attribute_index(price)
    order = cheaper_is_better(study.attributes[index])
    share = reversals(estimate.utilities, index, order).mean()
    if share >= _WORTH_SUGGESTING:
        with st.container(horizontal=True, vertical_alignment="center"):
            text = (
                f"{share:.0%} of people seem to prefer a higher {price} at some step. That is "
                "usually noise, unless price signals quality."
            )
            st.caption(widgets.literal(text), width="content")
            label = "Hold everyone to “cheaper is better”"
            st.button(label, on_click=_set_order, args=(price, order), key="cheaper-is-better")
