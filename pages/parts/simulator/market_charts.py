"""The simulator's charts, and how its views label prices and goals."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pages.ui import charts
from pages.ui.plotting import BLUE, GREY, RED, figure, plain

GOAL_TITLES = {
    "share": "Share of preference, %",
    "revenue": "Revenue per person",
    "profit": "Profit per person",
}


def interval_dots(table: pd.DataFrame, name: str) -> charts.Dots:
    """The dots of a table from `Focus.intervals`. What is infinite is not drawn."""
    table = table.where(np.isfinite(table))
    return charts.Dots(name, table["estimate"], table.get("low"), table.get("high"), "95% interval")


def price_text(price: float) -> str:
    if abs(price) < 1:
        return f"{price:.3g}"
    return f"{price:,.0f}" if abs(price) >= 1000 else f"{price:.2f}"


def bars(shares: pd.Series, title: str, base: pd.Series | None = None) -> go.Figure:
    """A bar for each option. With a `base`, its label says what has changed."""
    texts = [f"{share:.1%}" for share in shares]
    if base is not None:
        gains = 100 * (shares - base.reindex(shares.index))
        changes = [" (new)" if pd.isna(gain) else f" ({gain:+.1f} points)" for gain in gains]
        texts = [text + change for text, change in zip(texts, changes, strict=True)]
    names = [plain(name) for name in shares.index]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": shares.tolist(),
        "y": list(range(len(shares))),
        "text": texts,
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": BLUE},
        "hoverinfo": "skip",
    }
    xaxis = {"title": title, "tickformat": ".0%", "range": [0, 1.3 * max(shares.max(), 0.01)]}
    yaxis = {"tickvals": trace["y"], "ticktext": names, "autorange": "reversed"}
    return figure([trace], 90 + 36 * len(shares), xaxis=xaxis, yaxis=yaxis, margin={"t": 10})


def curve(values: pd.Series, price: str, title: str, now: float, number: str) -> go.Figure:
    """Against the price, with a line at the product's own."""
    trace = {
        "x": values.index.tolist(),
        "y": values.tolist(),
        "mode": "lines",
        "line": {"color": BLUE},
        "hovertemplate": f"At %{{x:.4~g}}: %{{y:{number}}}<extra></extra>",
    }
    yaxis = {"title": title, "rangemode": "tozero", "tickformat": ".0%" if "%" in number else None}
    drawn = figure(
        [trace], 300, xaxis={"title": plain(price)}, yaxis=yaxis | {"zerolinecolor": GREY}
    )
    return drawn.add_vline(now, line={"color": RED, "dash": "dot"})
