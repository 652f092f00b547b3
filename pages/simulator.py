"""Simulator: how people would divide between products, and what to launch at what price."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from conjoint_core import InputError
from conjoint_core.evaluation.analysis import NO_SIGNAL
from conjoint_core.market.market import Market
from conjoint_core.partworths import groups
from pages.shared import market_charts, market_form, market_views, results, widgets
from pages.shared.market_views import Focus
from pages.shared.state import session


def show_shares(focus: Focus) -> None:
    base, scenarios = None, workspace.plan.scenarios
    with suppress(InputError):  # it is reported when the base case itself is shown
        base = market.shares(scenarios[0]) if place else None
    widgets.chart(market_charts.bars(shares, "Share of preference", base), "shares")
    against = f" Changes are against {widgets.literal(scenarios[0].name)}." * (base is not None)
    st.caption(
        "These are shares of preference, not market shares: they assume that everyone knows of "
        f"every product and can get it.{against}"
    )
    if len(scenarios) > 1:
        table = pd.DataFrame({each.name: 100 * market.shares(each) for each in scenarios})
        widgets.numbers(table, "shares.csv", "All scenarios, in percent")
    else:
        widgets.numbers((100 * shares).to_frame(focus.scenario.name), "shares.csv", "In percent")


def show_segments(focus: Focus) -> None:
    rows = {
        (name, f"{group} (n = {members.sum():,})"): Market(final, market.plan, members).shares(
            focus.scenario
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


VIEWS = {
    "Shares": show_shares,
    "By segment": show_segments,
    "Levels": market_views.levels,
    "Price": market_views.price,
    "Willingness to pay": market_views.worth,
    "Best product": market_views.best_product,
    "How sure": market_views.certainty,
}

st.title("Simulator")
workspace = results.require_workspace()
study, final, facts = workspace.study, results.final(workspace), st.empty()
if final.scale == 0:
    st.warning(NO_SIGNAL)
    st.stop()
results.show_design_problems(workspace)
market_form.start(workspace)
place, who, people = market_form.controls(workspace, final)
scenario = market_form.products(workspace, place)
try:
    market = Market(final, workspace.plan, people)
    weighted = study.weights is not None and workspace.plan.weighted
    base = (
        f", effective base {market.weights.sum() ** 2 / (market.weights**2).sum():,.0f}" * weighted
    )
    count = study.n_respondents if people is None else people.sum()
    facts.caption(f"{results.summary(workspace)} · {widgets.literal(who)}: {count:,} people{base}")
    if changed := market_form.unusual(workspace.plan):
        st.caption(widgets.literal(f"Under More settings: {changed}."))
    shares, names = market.shares(scenario), [product.name for product in scenario.products]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view, key = widgets.views(list(VIEWS), "simulator-view"), session().key("our-product")
        if st.session_state.get(key) not in names:
            st.session_state[key] = names[0]
        if view not in ("Shares", "By segment"):
            st.selectbox("Our product", names, key=key, persist_state="session", width=220)
    VIEWS[view](Focus(workspace, market, scenario, st.session_state[key]))
except InputError as error:
    st.error(widgets.literal(error))
