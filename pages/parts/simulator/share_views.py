"""The Simulator's views of shares: by scenario, by group, and by the levels of our product."""

import pandas as pd
import streamlit as st

from conjoint_core.market.market import Market
from conjoint_core.market.plan import Scenario
from conjoint_core.result_tables.segments import differences_sentence, with_sizes
from conjoint_core.result_tables.shares import (
    Outcome,
    outcome_of,
    shares_by_group,
    shares_by_scenario,
)
from conjoint_core.results.partworths import groups
from pages.computing import results
from pages.computing.source import Source
from pages.parts.segments import segment_views
from pages.parts.simulator import market_charts
from pages.parts.simulator.focus import Focus
from pages.ui import charts, widgets


def scenarios(market: Market, scenario: Scenario, shares: pd.Series) -> None:
    """The `shares` of the scenario shown, against the base case and beside the others."""
    outcomes = [
        Outcome(other, shares) if other is scenario else outcome_of(market, other)
        for other in market.plan.scenarios
    ]
    base = outcomes[0]
    base_shares = None if base.scenario is scenario else base.shares
    widgets.chart(market_charts.bars(shares, "Share of preference", base_shares), "shares")
    caption = (
        "These are shares of preference, not market shares: they assume that everyone knows of "
        "every product and can get it."
    )
    if base_shares is not None:
        caption += f" Changes are against {widgets.literal(base.scenario.name)}."
    st.caption(caption)
    for other, _, problem in outcomes:
        if problem:
            st.warning(widgets.literal(f"“{other.name}” is left out of the comparison. {problem}"))
    widgets.numbers(shares_by_scenario(outcomes), "shares.csv", "All scenarios, in percent")


def segments(source: Source, market: Market, scenario: Scenario) -> None:
    """The scenario's shares in every group of every segment."""
    study = source.study
    if study.segments.columns.empty:
        segment_views.explain_no_segments(rated=source.rated)
        return
    by_segment = {
        segment: shares_by_group(market, scenario, with_sizes(groups(study, segment))).T
        for segment in study.segments.columns
    }
    table = pd.concat(by_segment, names=["Segment", "Group"])
    st.dataframe(table.round(1))
    st.caption("Shares of preference, in percent, of everyone in each group.")
    if source.rated:
        st.caption(segment_views.UNTESTED)
    else:
        influence = results.group_influences(study)
        for segment in study.segments.columns:
            sentence = differences_sentence(influence, study, segment)
            st.caption(widgets.literal(f"{segment}: {sentence}"))
    widgets.download("Download this table", lambda: table, "shares_by_segment.csv")


def levels(focus: Focus) -> None:
    contest, name = focus.contest(), widgets.literal(focus.product)
    shares = focus.compute("levels", "Trying each level…", lambda _: contest.sensitivity())
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.markdown(f"**{name}, with one level changed at a time**")
        dots = charts.Dots("With this level", shares)
        figure = charts.partworth_plot(
            shares.index.to_frame(), [dots], "Share of preference", ".1%"
        )
        widgets.chart(
            figure.add_vline(contest.share, line_dash="dot", name="Now", showlegend=True),
            "share_by_level",
        )
        widgets.numbers(shares.to_frame(), "share_by_level.csv")
    with right:
        st.markdown(f"**Where its {contest.share:.1%} comes from**")
        widgets.chart(market_charts.bars(contest.sources(), "Share taken from each"), "sources")
        st.caption("What each option would gain if the product were withdrawn.")
