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
from conjoint_core.project import Project
from pages.computing.waiting import compute
from pages.session.tab import tab

Result = TypeVar("Result")

_RESAMPLES, _SLOW_RESAMPLES = 200, 100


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
        """The work's result, kept until the market, the product or anything in `more` changes."""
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
