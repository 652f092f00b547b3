"""The product that the Simulator's views are about, and computing results for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from conjoint_core.market import uncertainty
from conjoint_core.market.contest import Contest
from conjoint_core.market.market import Market
from conjoint_core.market.plan import Scenario
from conjoint_core.progress import Progress
from pages.computing.source import Source
from pages.computing.waiting import compute
from pages.session.tab import tab

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Focus:
    """The product that the views are about."""

    source: Source
    market: Market
    place: int  # of the scenario
    product: str

    @property
    def scenario(self) -> Scenario:
        return self.source.plan.scenarios[self.place]

    def contest(self, market: Market | None = None) -> Contest:
        return Contest(market or self.market, self.scenario, self.product)

    def compute(
        self, slot: str, doing: str, work: Callable[[Progress], Result], *more: Any
    ) -> Result:
        """The work's result, kept until the market, the product or anything in `more` changes."""
        people = self.market.weights.tobytes()
        key = self.market.source, self.source.plan, people, self.scenario, self.product, *more
        return compute(self.source.jobs, slot, key, doing, work)

    def resamples(self) -> uncertainty.Resamples | None:
        """The resamples, once the analyst has asked for them."""
        jobs, model, estimate = tab().jobs, tab().project.model, self.market.estimate
        place = st.empty()
        if not jobs.has("resamples", estimate) and not place.button(
            "Work out intervals",
            on_click=jobs.stopped.clear,
            help="Draws the respondents and their tastes anew, 200 times.",
        ):
            return None
        place.empty()
        doing = "Drawing the respondents and their tastes anew…"
        return compute(
            jobs,
            "resamples",
            estimate,
            doing,
            lambda p: uncertainty.resample(estimate, model, progress=p),
        )

    def intervals(
        self, name: str, measure: uncertainty.Measure, resamples: uncertainty.Resamples | None
    ) -> pd.DataFrame:
        """The measure's `estimate`; and its interval, if there are resamples."""

        def work(progress: Progress) -> pd.DataFrame:
            if resamples is None:
                return measure(self.market).to_frame("estimate")
            return resamples.intervals(self.market, measure, progress)

        return self.compute(name, "Working out the figures…", work, resamples)
