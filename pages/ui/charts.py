"""Results as Plotly figures."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from conjoint_core.arrays import Floats
from conjoint_core.evaluation.metrics import Rate
from pages.ui.plotting import BLUE, GREY, ORANGE, figure, plain, style

_LINE_HEIGHT = 19  # pixels
_TALL = 16  # lines, past which the scale goes on top, where it is in view


@dataclass(frozen=True)
class Dots:
    """One value for each row of a dot plot, with a range around it if given."""

    name: str
    values: Any
    low: Any = None
    high: Any = None
    range_name: str | None = None


def _rows(labels: Sequence[str], headings: Sequence[str], least: float) -> tuple[Any, dict, float]:
    """Each row's depth, the axis that names rows and headings, and its length; all in lines."""
    ticks: dict[float, str] = {}
    depths: list[float] = []
    depth = 0.0

    def add(text: str, lines: float) -> float:
        nonlocal depth
        lines = max(lines, text.count("<br>") + 1)
        ticks[depth + lines / 2] = text
        depth += lines
        return depth - lines / 2

    for heading, members in itertools.groupby(zip(headings, labels, strict=True), lambda x: x[0]):
        if depths:  # a gap between groups
            depth += 0.5
        if heading:
            add(f"<b>{plain(heading)}</b>", 1)
        depths += [add(plain(label), least) for _, label in members]
    axis = {"tickvals": list(ticks), "ticktext": list(ticks.values()), "range": [depth + 0.2, -0.2]}
    return np.array(depths), {**axis, "showgrid": False, "zeroline": False}, depth


def dot_plot(
    labels: Sequence[str],
    series: Sequence[Dots],
    title: str,
    *,
    headings: Sequence[str] | None = None,
    number: str = ".1f",
    row_lines: float = 1.0,
) -> go.Figure:
    """A row per label, under its heading if it has one. `number` is a d3 format."""
    apart = 0.4 if len(series) > 1 else 0.0
    least = max(row_lines, apart * len(series) + 0.6)
    depths, axis, length = _rows(labels, headings or [""] * len(labels), least)
    names = [plain(label, whole=True) for label in labels]
    traces = []
    for index, dots in enumerate(series):
        y, marker = depths + apart * (index - (len(series) - 1) / 2), style(index)
        hover = f"%{{text}}<br>%{{fullData.name}}: %{{x:{number}}}"
        ends = None
        if dots.low is not None:
            ends = np.column_stack([dots.low, dots.high])
            hover += f" (%{{customdata[0]:{number}}} to %{{customdata[1]:{number}}})"
            bar = {
                "x": np.column_stack([ends, np.full(len(y), np.nan)]).ravel(),
                "y": np.repeat(y, 3),
                "mode": "lines",
                "line": {"color": marker["color"], "width": 6},
                "opacity": 0.45,
                "hoverinfo": "skip",
                "name": dots.range_name,
                "showlegend": bool(dots.range_name),
                "legendrank": 2000,
            }
            traces.append(bar)
        points = {"x": np.asarray(dots.values), "y": y, "mode": "markers", "marker": marker}
        words = {
            "name": plain(dots.name),
            "text": names,
            "hovertemplate": hover + "<extra></extra>",
        }
        traces.append({**points, **words, "customdata": ends})
    xaxis = {"title": title, "showgrid": True, "zeroline": True, "zerolinecolor": GREY}
    if length > _TALL:
        xaxis["side"] = "top"
    xaxis |= {"rangemode": "tozero", "tickformat": ".0%" if "%" in number else None}
    height = 110 + 20 * (len(series) // 4) + _LINE_HEIGHT * length
    # Margins that are wide enough from the start spare Plotly a second drawing.
    widest = max(len(line) for text in axis["ticktext"] for line in re.split("<.+?>", text))
    margin = {"l": 20 + 6 * widest, **({"t": 90} if length > _TALL else {"b": 60})}
    layout = {"margin": margin, "showlegend": True, "hovermode": "closest"}
    return figure(traces, height, xaxis=xaxis, yaxis=axis, **layout)


def partworth_plot(
    levels: pd.DataFrame, series: Sequence[Dots], title: str, number: str = ".1f"
) -> go.Figure:
    """A dot plot with a row per level, grouped by attribute."""
    headings = levels["attribute"].tolist()
    return dot_plot(levels["level"].tolist(), series, title, headings=headings, number=number)


def population(summary: pd.DataFrame) -> Dots:
    """The mean and spread from one of `Partworths`' summaries."""
    return Dots("Average", summary["mean"], summary["low"], summary["high"], "Middle 80% of people")


def rates(name: str, hit_rates: Sequence[Rate]) -> Dots:
    values, low, high, *_ = zip(*hit_rates, strict=True)
    return Dots(name, values, low, high)


def interactions(effects: pd.DataFrame) -> go.Figure:
    """One pair of attributes: a row for each level of the first, a column for the second's."""
    reach = max(effects.abs().to_numpy().max(), 1e-9)
    rows, columns = ([plain(label) for label in labels] for labels in effects.axes)
    heat = {
        "type": "heatmap",
        "z": effects.to_numpy(),
        "text": [[f"{row} with {column}" for column in columns] for row in rows],
        "zmin": -reach,
        "zmax": reach,
        "colorscale": [[0, ORANGE], [0.5, "#F5F5F5"], [1, BLUE]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{z:+.2f}" if len(columns) <= 10 else None,
        "hovertemplate": "%{text}: %{z:+.2f}<extra></extra>",
    }
    yaxis, xaxis = (
        {"title": plain(axis.name), "tickvals": list(range(len(labels))), "ticktext": labels}
        | {"showgrid": False, "zeroline": False}
        for axis, labels in zip(effects.axes, (rows, columns), strict=True)
    )
    height = 120 + max(34, 220 // len(rows)) * len(rows)
    return figure([heat], height, xaxis=xaxis, yaxis={**yaxis, "autorange": "reversed"})


def by_task(kinds: dict[str, pd.DataFrame], chance: float) -> go.Figure:
    """Hit rates against the task's number, from `Predictions.by_task` tables."""
    traces = []
    for index, (name, table) in enumerate(kinds.items()):
        value = table["value"]
        errors = {"array": table["high"] - value, "arrayminus": value - table["low"], "width": 0}
        traces.append(
            {
                "x": table.index + 1,
                "y": value,
                "error_y": errors,
                "mode": "markers",
                "marker": style(index),
                "name": name,
                "hovertemplate": "Task %{x}: %{y:.1%}",
            }
        )
    last = max(table.index.max() for table in kinds.values()) + 1
    line = {"color": GREY, "dash": "dash"}
    traces.append(
        {"x": [0.5, last + 0.5], "y": [chance] * 2, "mode": "lines", "line": line, "name": "Chance"}
    )
    xaxis = {
        "title": "Task, in each respondent's order",
        "dtick": 1 + last // 30,
        "range": [0.5, last + 0.5],
    }
    yaxis = {"title": "Hit rate", "tickformat": ".0%", "range": [0, 1.02]}
    return figure(traces, 360, xaxis=xaxis, yaxis=yaxis)


def by_respondent(hit_rates: pd.Series) -> go.Figure:
    """How many respondents have each hit rate, to the nearest ten points."""
    counts = np.bincount(np.floor(10 * hit_rates.dropna() + 0.5).astype(int), minlength=11)
    bars = {
        "type": "bar",
        "x": np.arange(11) / 10,
        "y": counts,
        "marker": {"color": BLUE},
        "hovertemplate": "Respondents at about %{x:.0%}: %{y}<extra></extra>",
    }
    xaxis = {"title": "Validation hit rate", "tickformat": ".0%", "dtick": 0.1}
    return figure([bars], 360, xaxis=xaxis, yaxis={"title": "Respondents"})


def consistency(people: Floats, fakes: Floats, cut: float) -> go.Figure:
    """Where real people's scores lie beside those of simulated random responders."""
    traces: list[dict[str, Any]] = [
        {
            "type": "histogram",
            "x": scores[~np.isnan(scores)],
            "histnorm": "percent",
            "xbins": {"size": 0.25},
            "name": name,
            "marker": {"color": shade},
            "opacity": 0.65,
        }
        for name, scores, shade in (
            ("Your respondents", people, BLUE),
            ("Simulated, random", fakes, ORANGE),
        )
    ]
    axes: dict[str, Any] = {
        "xaxis": {"title": "How predictable their answers are"},
        "yaxis": {"title": "% of people"},
    }
    drawn = figure(traces, 300, barmode="overlay", **axes)
    if not np.isnan(cut):
        drawn.add_vline(cut, line={"color": GREY, "dash": "dash"}, name="Cut", showlegend=True)
    return drawn
