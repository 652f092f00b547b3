"""The Simulator's search for the best product."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from conjoint_core.market.search import GOALS, Found, search
from conjoint_core.wording import counted
from pages.parts.simulator import editors, market_form
from pages.parts.simulator.focus import Focus
from pages.parts.simulator.market_charts import GOAL_TITLES
from pages.ui import widgets


def _ranking(best: Found, price: str | None) -> pd.DataFrame:
    shown = pd.DataFrame([product.levels for product in best.products]).astype(str)
    shown = shown[sorted(shown.columns, key=lambda name: name != price)]
    figures = best.outcomes.assign(share=100 * best.outcomes["share"]).rename(columns=GOAL_TITLES)
    table = pd.concat([figures.drop(columns=shown.columns, errors="ignore"), shown], axis=1)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="Rank"))


def _show_result(focus: Focus, goal: str, best: Found) -> None:
    source = focus.source
    st.markdown(
        f"The best of **all {counted(best.possible, 'product')}**."
        if best.is_exhaustive
        else f"Trying all {best.possible:,} products would be slow, so this is a "
        "**heuristic** search, which improves one level at a time. A better one may exist."
    )
    if goal != "profit" or not source.plan.costs:
        st.caption("This favours costly features. Give levels their costs, and search for profit.")
    if any(attribute.linear for attribute in source.study.attributes):
        st.caption("Amounts are tried at up to nine values. The Price view finds the exact price.")
    if focus.market.study.restrictions:
        st.caption("Levels that were never tested together are left out. The Data page lists them.")
    table = _ranking(best, source.plan.price)
    st.dataframe(table.round(2), height=215)
    whole = source.latest_plan().scenarios[focus.place]
    products = (
        product.with_levels(best.products[0].levels) if product.name == focus.product else product
        for product in whole.products
    )
    arguments = source, replace(whole, products=tuple(products)), f"Most {goal}"
    with st.container(horizontal=True):
        st.button("Make the first a scenario", on_click=market_form.add_scenario, args=arguments)
        widgets.download("Download this table", lambda: table, "best_products.csv")


def show(focus: Focus) -> None:
    source = focus.source
    with st.container(horizontal=True):
        goals = GOALS if source.plan.price else GOALS[:1]
        goal = st.selectbox(
            "Search for the most",
            goals,
            format_func=str.capitalize,
            key=source.key("goal"),
            persist_state="session",
            width=170,
        )
        names = [attribute.name for attribute in source.study.attributes]
        fixed = st.multiselect(
            "Keep as they are",
            names,
            placeholder="Nothing: try every level",
            key=source.key("kept"),
            persist_state="session",
        )
    above_the_editors = st.container()
    left, right = st.columns(2, gap="large")
    with left:
        editors.costs(source)
    with right:
        st.caption("Pairs of levels that no product may have. Click the empty row to add one.")
        editors.forbidden(source)
    contest = focus.contest()
    with above_the_editors:
        best = focus.compute(
            "search",
            "Searching…",
            lambda p: search(contest, goal, fixed=fixed, progress=p),
            goal,
            fixed,
        )
        _show_result(focus, goal, best)
