"""Results as Plotly figures, in colours that colour-blind readers can tell apart."""

import html
import itertools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from conjoint_core.evaluation.metrics import Rate
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.models.base import Model, Setting, spell

# Okabe and Ito's palette. Series also differ in their symbol.
BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#8A8F98"
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", GREY)
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star")
SURFACE_DEPTH = 0.06  # hit rates further below the best share the darkest colour
_LINE_HEIGHT = 19  # pixels
_LABEL_WIDTH = 38  # characters
_TALL = 16  # lines, past which the scale goes on top, where it is in view


def _text(label: object, *, whole: bool = False) -> str:
    """A user's label, wrapped, and with nothing that Plotly would take for markup."""
    lines = textwrap.wrap(str(label), _LABEL_WIDTH)
    if len(lines) > 5 and not whole:  # similar labels tend to differ at their start or their end
        lines = [lines[0], lines[1] + " …", *lines[-2:]]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def _figure(traces: list[dict[str, Any]], height: float, **layout: Any) -> go.Figure:
    for axis in ("xaxis", "yaxis"):
        layout[axis] = {"automargin": True, "fixedrange": True, **layout.get(axis, {})}
    legend = {"orientation": "h", "itemclick": False, "itemdoubleclick": False}
    legend |= {"xref": "container", "x": 0.5, "xanchor": "center"}
    legend |= {"yref": "container", "y": 1, "yanchor": "top"}
    margin = {"l": 4, "r": 12, "t": 30, "b": 0}
    margin |= layout.pop("margin", {})
    return go.Figure(traces, {"height": height, "margin": margin, "legend": legend, **layout})


def _style(index: int, size: int = 9) -> dict[str, Any]:
    symbol = _SYMBOLS[index % len(_SYMBOLS)]
    return {"color": _COLOURS[index % len(_COLOURS)], "symbol": symbol, "size": size}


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
        depth += 0.5 * bool(depths)
        if heading:
            add(f"<b>{_text(heading)}</b>", 1)
        depths += [add(_text(label), least) for _, label in members]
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
    names = [_text(label, whole=True) for label in labels]
    traces = []
    for index, dots in enumerate(series):
        y, marker = depths + apart * (index - (len(series) - 1) / 2), _style(index)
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
                "opacity": 0.4,
                "hoverinfo": "skip",
                "name": dots.range_name,
                "showlegend": bool(dots.range_name),
                "legendrank": 2000,
            }
            traces.append(bar)
        points = {"x": np.asarray(dots.values), "y": y, "mode": "markers", "marker": marker}
        words = {
            "name": _text(dots.name),
            "text": names,
            "hovertemplate": hover + "<extra></extra>",
        }
        traces.append({**points, **words, "customdata": ends})
    xaxis = {"title": title, "showgrid": True, "zeroline": True, "zerolinecolor": GREY}
    xaxis |= {"side": "top"} if length > _TALL else {}
    xaxis |= {"rangemode": "tozero", "tickformat": ".0%" if "%" in number else None}
    height = 110 + 20 * (len(series) // 4) + _LINE_HEIGHT * length
    # Margins that are wide enough from the start spare Plotly a second drawing.
    widest = max(len(line) for text in axis["ticktext"] for line in re.split("<.+?>", text))
    margin = {"l": 20 + 6 * widest, **({"t": 90} if length > _TALL else {"b": 60})}
    layout = {"margin": margin, "showlegend": True, "hovermode": "closest"}
    return _figure(traces, height, xaxis=xaxis, yaxis=axis, **layout)


def partworth_plot(
    levels: pd.DataFrame, series: Sequence[Dots], title: str, number: str = ".1f"
) -> go.Figure:
    """A dot plot with a row per level, grouped by attribute."""
    headings = levels["attribute"].tolist()
    return dot_plot(levels["level"].tolist(), series, title, headings=headings, number=number)


def population(summary: pd.DataFrame) -> Dots:
    """The mean and spread from one of `Partworths`' summaries."""
    return Dots("Average", summary["mean"], summary["low"], summary["high"], "Middle 80% of people")


def rates(name: str, found: Sequence[Rate]) -> Dots:
    values, low, high, _ = zip(*found, strict=True)
    return Dots(name, values, low, high)


def _ticks(tried: pd.Index, setting: Setting) -> list[float]:
    """The values tried, and any that a search stepped over, so that distances are true."""
    if not set(tried) <= set(setting.span):
        return tried.tolist()
    return [value for value in setting.span if tried.min() <= value <= tried.max()]


def surface(tuning: Tuning, current: Model) -> go.Figure:
    """Validation hit rate over the first two settings, marking the best and the current ones."""
    across, up = current.settings[:2]
    tried = tuning.surface.pivot_table("hit_rate", up.name, across.name, "max")
    table = tried.reindex(index=_ticks(tried.index, up), columns=_ticks(tried.columns, across))
    best = tuning.hit_rates[tuning.best]
    hover = f"{across.symbol} = %{{x}}, {up.symbol} = %{{y}}: %{{z:.1%}}"
    heat = {
        "type": "heatmap",
        "x": [spell(float(value)) for value in table.columns],
        "y": [spell(value) for value in table.index],
        "z": table.to_numpy(),
        "zmin": max(min(*tuning.hit_rates.values(), best - 0.001), best - SURFACE_DEPTH),
        "zmax": best,
        "colorscale": "Viridis",
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "colorbar": {"tickformat": ".1%", "thickness": 12, "outlinewidth": 0},
        "hovertemplate": hover + "<extra></extra>",
    }
    traces: list[dict[str, Any]] = [heat]
    star = {
        "symbol": "star",
        "size": 11,
        "color": "black",
        "line": {"color": "white", "width": 0.5},
    }
    ring = {"symbol": "square-open", "size": 18, "color": _COLOURS[5], "line": {"width": 2.5}}
    for name, model, marker in (("Best", tuning.best, star), ("Current", current, ring)):
        x, y = (model.parameters[setting.name] for setting in (across, up))
        if x in table.columns and y in table.index:
            where = {"x": [spell(x)], "y": [spell(y)], "mode": "markers", "hoverinfo": "skip"}
            traces.append({**where, "name": name, "marker": marker, "showlegend": True})
    xaxis, yaxis = (
        {
            "title": f"{s.symbol}: {s.meaning}",
            "type": "category",
            "showgrid": False,
            "range": [-0.5, n - 0.5],
        }
        for s, n in zip((across, up), table.shape[::-1], strict=True)
    )
    return _figure(traces, 380, xaxis=xaxis, yaxis=yaxis)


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
                "marker": _style(index),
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
    return _figure(traces, 360, xaxis=xaxis, yaxis=yaxis)


def by_respondent(hit_rates: pd.Series) -> go.Figure:
    """How many respondents have each hit rate, to the nearest ten points."""
    counts = np.bincount(np.floor(10 * hit_rates.dropna() + 0.5).astype(int), minlength=11)
    bars = {
        "type": "bar",
        "x": np.arange(11) / 10,
        "y": counts,
        "marker": {"color": BLUE},
        "hovertemplate": "About %{x:.0%}: %{y} respondents<extra></extra>",
    }
    xaxis = {"title": "Validation hit rate", "tickformat": ".0%", "dtick": 0.1}
    return _figure([bars], 360, xaxis=xaxis, yaxis={"title": "Respondents"})
