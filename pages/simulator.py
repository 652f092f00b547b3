"""Simulator: how people would divide between products, and what to launch at what price."""

import pandas as pd
import streamlit as st

from conjoint_core import InputError
from conjoint_core.market.market import Market, usable
from conjoint_core.market.plan import is_example
from conjoint_core.results.partworths import effective_base, groups
from pages.computing import results
from pages.parts.simulator import market_charts, market_form, market_tables, market_views
from pages.parts.simulator.market_views import Focus
from pages.ui import widgets


def show_shares() -> None:
    scenarios, found, faults = project.plan.scenarios, {}, []
    for each in scenarios:
        try:
            found[each.name] = shares if each is scenario else market.shares(each)
        except InputError as fault:
            faults.append(f"“{each.name}” is left out of the comparison. {fault}")
    base = found.get(scenarios[0].name) if place else None
    widgets.chart(market_charts.bars(shares, "Share of preference", base), "shares")
    against = f" Changes are against {widgets.literal(scenarios[0].name)}." * (base is not None)
    st.caption(
        "These are shares of preference, not market shares: they assume that everyone knows of "
        f"every product and can get it.{against}"
    )
    for text in faults:
        st.warning(widgets.literal(text))
    widgets.numbers(100 * pd.DataFrame(found), "shares.csv", "All scenarios, in percent")


def show_segments() -> None:
    rows = {
        (name, f"{group} (n = {members.sum():,})"): Market(estimate, market.plan, members).shares(
            scenario
        )
        for name in study.segments.columns
        for group, members in groups(study, name).items()
    }
    if not rows:
        st.info(
            "This study has no segments. Add a column on the Data page, or find some on the "
            "Segments page."
        )
        return
    table = 100 * pd.DataFrame(rows).T.rename_axis(["Segment", "Group"])
    st.dataframe(table.round(1))
    st.caption("Shares of preference, in percent, of everyone in each group.")
    widgets.download("Download this table", lambda: table, "shares_by_segment.csv")


MARKET_VIEWS = {"Shares": show_shares, "By segment": show_segments}
PRODUCT_VIEWS = {
    "Levels": market_views.levels,
    "Price": market_views.price,
    "Willingness to pay": market_views.worth,
    "Best product": market_views.best_product,
    "How sure": market_views.certainty,
}

st.title("Simulator")
project = results.require_study()
study, facts = project.study, st.empty()
estimate = results.require_utilities(project)
place, who, people = market_form.controls(project, estimate)
scenario = project.plan.scenarios[place]
market_tables.products(project, place)
if is_example(scenario, study):
    st.caption(
        "These products are only examples. Double-click a cell to enter yours and its "
        "competitors; the last row adds one."
    )
try:
    market = Market(estimate, usable(project.plan, estimate), people)
    weighted = study.weights is not None and project.plan.weighted
    base = f", effective base {effective_base(study, people):,.0f}" * weighted
    count = study.n_respondents if people is None else people.sum()
    facts.caption(f"{results.summary(project)} · {widgets.literal(who)}: n = {count:,}{base}")
    if changed := market_form.unusual(project.plan, additive=market.is_additive):
        st.caption(widgets.literal(f"Under More settings: {changed}."))
    shares = market.shares(scenario)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = widgets.views([*MARKET_VIEWS, *PRODUCT_VIEWS], "simulator-view")
        if view in PRODUCT_VIEWS:
            market_form.our_product(scenario, place)
    if view in MARKET_VIEWS:
        MARKET_VIEWS[view]()
    elif ours := scenario.our_product:
        PRODUCT_VIEWS[view](Focus(project, market, place, ours))
    else:
        st.info("No product in this scenario is ours. Choose one under **Our product**.")
except InputError as error:
    st.error(widgets.literal(error))
