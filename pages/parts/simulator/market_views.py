"""What the Simulator page shows about one product."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import streamlit as st

from conjoint_core.evaluation.sensitivity import near_best
from conjoint_core.market import uncertainty, willingness
from conjoint_core.market.contest import NEARLY, Contest, peak
from conjoint_core.market.market import Market
from conjoint_core.market.opening import possible_prices
from conjoint_core.market.plan import Scenario
from conjoint_core.market.search import GOALS, Found, search
from conjoint_core.progress import Progress
from conjoint_core.project import Project
from pages.computing.waiting import compute
from pages.parts.simulator import market_charts, market_form, market_tables
from pages.session.tab import tab
from pages.ui import charts, widgets
from pages.ui.plotting import plain

Result = TypeVar("Result")

_RESAMPLES, _SLOW_RESAMPLES = 200, 100
_TITLES = {
    "share": "Share of preference, %",
    "revenue": "Revenue per person",
    "profit": "Profit per person",
}
_NO_PRICE = "Name the price attribute under **More settings**."
_NO_AMOUNTS = (
    "No attribute of this study has amounts as its levels, so there is no price. If one is a "
    "price in words or codes, enter the real prices on the Data page."
)


@dataclass(frozen=True, eq=False)
class Focus:
    """The product that the views are about."""

    project: Project
    market: Market
    place: int  # of the scenario
    product: str

    @property
    def scenario(self) -> Scenario:
        return self.project.plan.scenarios[self.place]

    def contest(self, market: Market | None = None) -> Contest:
        return Contest(market or self.market, self.scenario, self.product)

    def compute(
        self, slot: str, doing: str, work: Callable[[Progress], Result], *more: Any
    ) -> Result:
        people = self.market.weights.tobytes()
        key = self.market.estimate, self.project.plan, people, self.scenario, self.product, *more
        return compute(tab().jobs, slot, key, doing, work)

    def resamples(self) -> uncertainty.Resamples | None:
        """The refits, once the analyst has asked for them."""
        jobs, model, estimate = tab().jobs, self.project.model, self.market.estimate
        count = _RESAMPLES if model.quick else _SLOW_RESAMPLES
        wait = "" if model.quick else " With this model it can take a minute."
        place = st.empty()
        if not jobs.has("resamples", estimate) and not place.button(
            "Work out intervals",
            on_click=jobs.stopped.clear,
            help=f"Draws respondents anew and refits, {count} times.{wait}",
        ):
            return None
        place.empty()
        doing = f"Refitting on {count} resamples of the respondents…"
        return compute(
            jobs,
            "resamples",
            estimate,
            doing,
            lambda p: uncertainty.resample(estimate, model, count, progress=p),
        )

    def intervals(
        self, name: str, measure: uncertainty.Measure, refits: uncertainty.Resamples | None
    ) -> pd.DataFrame:
        """The measure's `estimate`; and its interval, if there are refits."""

        def work(progress: Progress) -> pd.DataFrame:
            if refits is None:
                return measure(self.market).to_frame("estimate")
            return refits.intervals(self.market, measure, progress)

        return self.compute(name, "Working out the figures…", work, refits)


def _dots(table: pd.DataFrame, name: str) -> charts.Dots:
    table = table.where(np.isfinite(table))
    return charts.Dots(name, table["estimate"], table.get("low"), table.get("high"), "95% interval")


def _amount(price: float) -> str:
    if abs(price) < 1:
        return f"{price:.3g}"
    return f"{price:,.0f}" if abs(price) >= 1000 else f"{price:.2f}"


def _peak(curve: pd.Series) -> str:
    """Where a curve peaks, and how flat it is there."""
    low, best, high = peak(curve)
    said = f"**{str(curve.name).capitalize()} peaks at a price of {_amount(best)}**"
    if best in curve.index[[0, -1]]:
        return f"{said}, the end of the tested range, so the true peak may lie beyond it."
    if _amount(low) == _amount(high):
        return f"{said}."
    return f"{said}, and stays within {NEARLY:.0%} of that from {_amount(low)} to {_amount(high)}."


def _needs_price(focus: Focus) -> bool:
    if (name := focus.project.plan.price) is None:
        st.info(_NO_PRICE if possible_prices(focus.project.study) else _NO_AMOUNTS)
        return True
    values = focus.contest().price[1].values or ()
    if values == tuple(range(1, len(values) + 1)) and focus.contest().price[1].levels[0] == "1":
        st.warning(
            f"The levels of {widgets.literal(name)} are 1, 2, 3… If those are codes, enter the "
            "real prices on the Data page first."
        )
    return False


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


def price(focus: Focus) -> None:
    if _needs_price(focus):
        return
    verdict, pictures = st.container(), st.container()
    with st.container(width=620):
        market_tables.costs(focus.project)
    contest = focus.contest()
    curves = focus.compute("curves", "Trying each price…", lambda _: contest.curves())
    now, name = contest.prices(contest.offer[None])[0], contest.price[1].name
    costed = bool(contest.costs(contest.offer[None]).any())
    for column, (goal, title) in zip(pictures.columns(2 + costed), _TITLES.items(), strict=False):
        with column:
            number = ".1%" if goal == "share" else ".3~r"
            widgets.chart(market_charts.curve(curves[goal], name, title, now, number), goal)
    profit = _peak(curves["profit"]) if costed else "For profit, enter costs below."
    verdict.markdown(f"{_peak(curves['revenue'])} {profit}")
    pictures.caption("Competitors stay as they are. The dotted line is today's price.")
    widgets.numbers(curves, "price_curves.csv")


def worth(focus: Focus) -> None:
    if _needs_price(focus):
        return
    st.markdown(f"What each level is worth, in place of {widgets.literal(focus.product)}'s own.")
    refits = focus.resamples()
    measures = {"Against competitors": willingness.against_competitors}
    if focus.market.is_additive:
        measures["Simple"] = willingness.simple

    def on(find: Callable[[Contest], pd.Series]) -> uncertainty.Measure:
        return lambda market: find(focus.contest(market))

    tables = {name: focus.intervals(name, on(find), refits) for name, find in measures.items()}
    first = tables["Against competitors"]
    series = [_dots(table, name) for name, table in tables.items()]
    title = f"Willingness to pay, in units of {focus.project.plan.price}"
    figure = charts.partworth_plot(first.index.to_frame(), series, plain(title, width=90), "+.3~r")
    widgets.chart(figure, "willingness_to_pay")
    st.caption(
        "**Against competitors** is the change of price that would bring the changed product back "
        "to its old share: use it for pricing. A dot or an interval is missing where that price "
        "lies outside the tested range. "
        + (
            "**Simple** is the median person's trade-off, ignoring competitors. "
            f"{willingness.wrong_signed(focus.contest()):.0%} of people do not seem to mind a "
            "higher price; above a fifth, distrust it."
            if focus.market.is_additive
            else willingness.NO_SLOPE
        )
    )
    table = pd.concat([own.add_prefix(f"{name}: ") for name, own in tables.items()], axis=1)
    widgets.numbers(table.where(np.isfinite(table)), "willingness_to_pay.csv")


def _ranking(found: Found, price: str | None) -> pd.DataFrame:
    shown = pd.DataFrame([product.levels for product in found.products]).astype(str)
    shown = shown[sorted(shown.columns, key=lambda name: name != price)]
    figures = found.outcomes.assign(share=100 * found.outcomes["share"]).rename(columns=_TITLES)
    table = pd.concat([figures.drop(columns=shown.columns, errors="ignore"), shown], axis=1)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="Rank"))


def best_product(focus: Focus) -> None:
    project, key = focus.project, tab().key
    with st.container(horizontal=True):
        goals = GOALS if project.plan.price else GOALS[:1]
        goal = st.selectbox(
            "Search for the most",
            goals,
            format_func=str.capitalize,
            key=key("goal"),
            persist_state="session",
            width=170,
        )
        names = [each.name for each in project.study.attributes]
        fixed = st.multiselect(
            "Keep as they are",
            names,
            placeholder="Nothing: try every level",
            key=key("kept"),
            persist_state="session",
        )
    found_here = st.container()
    left, right = st.columns(2, gap="large")
    with left:
        market_tables.costs(project)
    with right:
        st.caption("Pairs of levels that no product may have. Click the empty row to add one.")
        market_tables.forbidden(project)
    contest = focus.contest()
    with found_here:
        found = focus.compute(
            "search",
            "Searching…",
            lambda p: search(contest, goal, fixed=fixed, progress=p),
            goal,
            fixed,
        )
        st.markdown(
            f"The best of **all {found.possible:,} products**."
            if found.is_exhaustive
            else f"Trying all {found.possible:,} products would be slow, so this is a "
            "**heuristic** search, which improves one level at a time. A better one may exist."
        )
        if goal != "profit" or not project.plan.costs:
            st.caption(
                "This favours costly features. Give levels their costs, and search for profit."
            )
        if any(each.linear for each in project.study.attributes):
            st.caption(
                "Amounts are tried at up to nine values. The Price view finds the exact price."
            )
        table = _ranking(found, project.plan.price)
        st.dataframe(table.round(2), height=215)
        whole = project.full_plan.scenarios[focus.place]
        products = (
            each.with_levels(found.products[0].levels) if each.name == focus.product else each
            for each in whole.products
        )
        arguments = replace(whole, products=tuple(products)), f"Most {goal}"
        with st.container(horizontal=True):
            st.button(
                "Make the first a scenario", on_click=market_form.add_scenario, args=arguments
            )
            widgets.download("Download this table", lambda: table, "best_products.csv")


def _across_settings(focus: Focus) -> None:
    tuning = focus.project.setups.tuning
    if tuning is None or len(tuning.hit_rates) == 1:
        st.caption("No settings were tuned for this model, so there are none to compare.")
        return
    if not st.toggle("Check whether the winner and the best price hold under near-best settings"):
        return
    models = near_best(tuning)
    table = focus.compute(
        "settings",
        f"Refitting under {len(models)} settings…",
        lambda p: uncertainty.across_settings(
            focus.market, models, focus.scenario, focus.product, p
        ),
        tuning,
    )
    for name in table.columns[1:].drop("best price", errors="ignore"):
        counts = table[name].value_counts()
        found = ", ".join(f"{widgets.literal(x)} in {count}" for x, count in counts.items())
        holds = "holds" if len(counts) == 1 else "depends on the settings"
        st.markdown(f"- The {name} **{holds}**: {found} of {len(table)}.")
    if "best price" in table:
        low, high = table["best price"].min(), table["best price"].max()
        holds = "holds within 5%" if high - low <= 0.05 * abs(high) else "depends on the settings"
        st.markdown(
            f"- The best price **{holds}**: it runs from {_amount(low)} to {_amount(high)}."
        )
    widgets.numbers(table, "across_settings.csv")


def certainty(focus: Focus) -> None:
    kernel = " A kernel model understates strong interactions, so its intervals can miss."
    st.caption(
        "Intervals allow for another sample of people, and for the model's pull towards the "
        "average. If a dot sits near one end, the truth more likely lies towards the other."
        + kernel
        * (not focus.market.is_additive)
    )
    if refits := focus.resamples():
        market, name = focus.market, widgets.literal(focus.product)
        shares = focus.intervals("shares", lambda each: each.shares(focus.scenario), refits)
        importances = focus.intervals("importances", uncertainty.importances, refits)
        scenarios = market.plan.scenarios
        offering = uncertainty.offering(scenarios, focus.product)
        if lacking := ", ".join(each.name for each in scenarios if each not in offering):
            st.info(
                f"{name} is not compared in scenarios that lack it: {widgets.literal(lacking)}."
            )
        if len(offering) > 1 and offering[0] is scenarios[0]:
            gains = focus.compute(
                "gains",
                "Comparing the scenarios…",
                lambda p: uncertainty.differences(refits, market, focus.product, p),
                refits,
            )
            base = widgets.literal(market.plan.scenarios[0].name)
            for scenario, (gain, low, high, wins) in (100 * gains).iterrows():
                st.markdown(
                    f"For {name}, **{widgets.literal(scenario)}** beats {base} in **{wins:.0f}% of "
                    f"resamples**: {gain:+.1f} points ({low:+.1f} to {high:+.1f})."
                )
        shown = (
            (shares, "Share of preference", ".1%", "share"),
            (importances, "Importance (%)", ".1f", "importance"),
        )
        for column, (table, title, number, stem) in zip(
            st.columns(2, gap="large"), shown, strict=True
        ):
            with column:
                figure = charts.dot_plot(
                    list(table.index), [_dots(table, "Estimate")], title, number=number, row_lines=2
                )
                widgets.chart(figure, f"{stem}_intervals")
                widgets.numbers(table, f"{stem}_intervals.csv")
    _across_settings(focus)
