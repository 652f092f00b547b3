"""Interactions: what two levels add when a product has both.

`effects` is indexed by the first attribute, its level, the second attribute and its level, with
the strongest first.
"""

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.models.fits import Detail
from pages.ui import charts, widgets

_MOST_DRAWN, _MOST_OF_A_PAIR = 12, 4
_ATTRIBUTES = (0, 2)  # their places in the index


def _plot_strongest(effects: pd.Series, pairs: list[tuple[str, str]]) -> None:
    by_pair = effects.groupby(level=list(_ATTRIBUTES), sort=False)
    strongest = by_pair.head(_MOST_OF_A_PAIR).head(_MOST_DRAWN)
    places = pd.Series([pairs.index((first, second)) for first, _, second, _ in strongest.index])
    strongest = strongest.iloc[places.to_numpy().argsort(kind="stable")]
    labels = [f"{one} with {other}" for _, one, _, other in strongest.index]
    headings = [f"{first} × {second}" for first, _, second, _ in strongest.index]
    dots = charts.Dots("The strongest interactions", strongest)
    title = "Added utility (logit scale)"
    figure = charts.dot_plot(labels, [dots], title, headings=headings, number="+.2f")
    widgets.chart(figure, "interactions")


def _plot_one_pair(study: Study, effects: pd.Series, pairs: list[tuple[str, str]]) -> None:
    first, second = st.selectbox("Attributes, strongest first", pairs, format_func=" × ".join)
    levels = {attribute.name: list(attribute.reported_levels) for attribute in study.attributes}
    table = effects.xs((first, second), level=_ATTRIBUTES).unstack()
    table = table.loc[levels[first], levels[second]].rename_axis(index=first, columns=second)
    widgets.chart(charts.interactions(table), "pair")


def show(study: Study, detail: Detail) -> None:
    effects = detail.table["effect"]
    pairs = list(dict.fromkeys((first, second) for first, _, second, _ in effects.index))
    left, right = st.columns(2, gap="large")
    with left:
        _plot_strongest(effects, pairs)
    with right:
        _plot_one_pair(study, effects, pairs)
    widgets.numbers(detail.table, f"{detail.name}.csv")
