"""The Simulator's “How sure” view: intervals, and whether findings hold under other settings."""

import pandas as pd
import streamlit as st

from conjoint_core.evaluation.sensitivity import near_best
from conjoint_core.market import uncertainty
from conjoint_core.wording import counted
from pages.parts.simulator.focus import Focus
from pages.parts.simulator.market_charts import interval_dots, price_text
from pages.session.tab import tab
from pages.ui import charts, widgets


def _across_settings(focus: Focus) -> None:
    tuning = tab().project.setups.tuning
    if tuning is None or len(tuning.hit_rates) == 1:
        st.caption("No settings were tuned for this model, so there are none to compare.")
        return
    if not st.toggle("Check whether the winner and the best price hold under near-best settings"):
        return
    models = near_best(tuning)
    table = focus.compute(
        "settings",
        f"Refitting under {counted(len(models), 'setting')}…",
        lambda p: uncertainty.across_settings(
            focus.market, models, focus.scenario, focus.product, p
        ),
        tuning,
    )
    for name in table.columns[1:].drop("best price", errors="ignore"):
        counts = table[name].value_counts()
        tally = ", ".join(
            f"{widgets.literal(winner)} in {count}" for winner, count in counts.items()
        )
        holds = "holds" if len(counts) == 1 else "depends on the settings"
        st.markdown(f"- The {name} **{holds}**: {tally} of {len(table)}.")
    if "best price" in table:
        low, high = table["best price"].min(), table["best price"].max()
        holds = "holds within 5%" if high - low <= 0.05 * abs(high) else "depends on the settings"
        st.markdown(
            f"- The best price **{holds}**: it runs from {price_text(low)} to {price_text(high)}."
        )
    widgets.numbers(table, "across_settings.csv")


def _against_the_base_case(focus: Focus, resamples: uncertainty.Resamples) -> None:
    """For each other scenario, how often our product does better there."""
    market, name = focus.market, widgets.literal(focus.product)
    scenarios = market.plan.scenarios
    offering = uncertainty.offering(scenarios, focus.product)
    if lacking := ", ".join(scenario.name for scenario in scenarios if scenario not in offering):
        st.info(f"{name} is not compared in scenarios that lack it: {widgets.literal(lacking)}.")
    if len(offering) < 2 or offering[0] is not scenarios[0]:
        return
    gains = focus.compute(
        "gains",
        "Comparing the scenarios…",
        lambda p: uncertainty.differences(resamples, market, focus.product, p),
        resamples,
    )
    base = widgets.literal(scenarios[0].name)
    for scenario, (gain, low, high, wins) in (100 * gains).iterrows():
        st.markdown(
            f"For {name}, **{widgets.literal(scenario)}** beats {base} in **{wins:.0f}% of "
            f"resamples**: {gain:+.1f} points ({low:+.1f} to {high:+.1f})."
        )


def _plot_intervals(table: pd.DataFrame, title: str, number: str, file_stem: str) -> None:
    dots = interval_dots(table, "Estimate")
    figure = charts.dot_plot(list(table.index), [dots], title, number=number, row_lines=2)
    widgets.chart(figure, file_stem)
    widgets.numbers(table, f"{file_stem}.csv")


def show(focus: Focus) -> None:
    st.caption(
        "Intervals allow for another sample of people, for what each person's answers leave open, "
        "and for the model's own bias. If a dot sits near one end, the truth more likely lies "
        "towards the other."
    )
    if resamples := focus.resamples():
        shares = focus.intervals("shares", lambda market: market.shares(focus.scenario), resamples)
        importances = focus.intervals("importances", uncertainty.importances, resamples)
        _against_the_base_case(focus, resamples)
        left, right = st.columns(2, gap="large")
        with left:
            _plot_intervals(shares, "Share of preference", ".1%", "share_intervals")
        with right:
            _plot_intervals(importances, "Importance (%)", ".1f", "importance_intervals")
    _across_settings(focus)
