"""The Simulator's views of price: the best one, and what levels are worth."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from conjoint_core.market import uncertainty, willingness
from conjoint_core.market.contest import NEARLY, Contest, peak
from conjoint_core.market.opening import possible_prices
from pages.parts.simulator import editors, market_charts
from pages.parts.simulator.focus import Focus
from pages.parts.simulator.market_charts import GOAL_TITLES, interval_dots, price_text
from pages.ui import charts, widgets
from pages.ui.plotting import plain

_NO_PRICE = "Name the price attribute under **More settings**."
_IN_STEPS = (
    "By first choice, people switch one at a time, so the exact peak may rest on a single person. "
    "Read the curves' overall shape."
)
_NO_AMOUNTS = (
    "No attribute of this study has amounts as its levels, so there is no price. If one is a "
    "price in words or codes, enter the real prices {where}."
)


def _peak(curve: pd.Series) -> str:
    """Where a curve peaks, and how flat it is there."""
    low, best, high = peak(curve)
    said = f"**{str(curve.name).capitalize()} peaks at a price of {price_text(best)}**"
    if best in curve.index[[0, -1]]:
        return f"{said}, the end of the range tested for it, so the true peak may lie beyond it."
    if price_text(low) == price_text(high):
        return f"{said}."
    span = f"from {price_text(low)} to {price_text(high)}"
    return f"{said}, and stays within {NEARLY:.0%} of that {span}."


def _needs_price(focus: Focus) -> bool:
    """Whether the plan lacks a price, in which case this says so. It also warns of coded prices."""
    where = "in the file" if focus.source.rated else "on the Data page"
    if (name := focus.source.plan.price) is None:
        has_amounts = possible_prices(focus.source.study)
        st.info(_NO_PRICE if has_amounts else _NO_AMOUNTS.format(where=where))
        return True
    values = focus.contest().price[1].values or ()
    if values == tuple(range(1, len(values) + 1)) and focus.contest().price[1].levels[0] == "1":
        st.warning(
            f"The levels of {widgets.literal(name)} are 1, 2, 3… If those are codes, enter the "
            f"real prices {where} first."
        )
    return False


def price(focus: Focus) -> None:
    if _needs_price(focus):
        return
    verdict, pictures = st.container(), st.container()
    with st.container(width=620):
        editors.costs(focus.source)
    contest = focus.contest()
    curves = focus.compute("curves", "Trying each price…", lambda _: contest.curves())
    now, name = contest.prices(contest.offer[None])[0], contest.price[1].name
    costed = bool(contest.costs(contest.offer[None]).any())
    goals = ["share", "revenue", "profit"] if costed else ["share", "revenue"]
    for column, goal in zip(pictures.columns(len(goals)), goals, strict=True):
        with column:
            number = ".1%" if goal == "share" else ".3~r"
            figure = market_charts.curve(curves[goal], name, GOAL_TITLES[goal], now, number)
            widgets.chart(figure, goal)
    profit = _peak(curves["profit"]) if costed else "For profit, enter costs below."
    verdict.markdown(f"{_peak(curves['revenue'])} {profit}")
    if focus.source.plan.rule == "first":
        pictures.caption(_IN_STEPS)
    pictures.caption("Competitors stay as they are. The dotted line is today's price.")
    widgets.numbers(curves, "price_curves.csv")


def willingness_to_pay(focus: Focus) -> None:
    if _needs_price(focus):
        return
    st.markdown(f"What each level is worth, in place of {widgets.literal(focus.product)}'s own.")
    resamples = focus.resamples()
    measures = {
        "Against competitors": willingness.against_competitors,
        "Simple": willingness.simple,
    }

    def on(find: Callable[[Contest], pd.Series]) -> uncertainty.Measure:
        return lambda market: find(focus.contest(market))

    tables = {name: focus.intervals(name, on(find), resamples) for name, find in measures.items()}
    first = tables["Against competitors"]
    series = [interval_dots(table, name) for name, table in tables.items()]
    title = f"Willingness to pay, in units of {focus.contest().price[1].name}"
    figure = charts.partworth_plot(first.index.to_frame(), series, plain(title, width=90), "+.3~r")
    widgets.chart(figure, "willingness_to_pay")
    st.caption(
        "**Against competitors** is the change of price that would bring the changed product back "
        "to its old share: use it for pricing. A dot or an interval is missing where that price "
        "lies outside the tested range, and a level where it was not tested with this product. "
        "**Simple** is the median person's trade-off, ignoring competitors. "
        f"{willingness.wrong_signed(focus.contest()):.0%} of people do not seem to mind a "
        "higher price; above a fifth, distrust it."
    )
    table = pd.concat([part.add_prefix(f"{name}: ") for name, part in tables.items()], axis=1)
    widgets.numbers(table.where(np.isfinite(table)), "willingness_to_pay.csv")
