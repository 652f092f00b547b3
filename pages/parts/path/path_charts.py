"""Charts of a path."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from conjoint_core.arrays import Floats, Integers
from conjoint_core.evaluation.choice_path import SIDES
from conjoint_core.models.settings import spell
from pages.ui.plotting import BLUE, GREY, ORANGE, RED, colour, figure, plain

MOST_DRAWN = 400  # values of C, and breakpoints
MOST_DOTS = 1_500
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_HEIGHT, _TALL = 330, 360


def thinned(Cs: Floats) -> Floats:
    """All of these values, or if they are many, the first in each narrow band of the log scale."""
    if len(Cs) <= MOST_DRAWN:
        return Cs
    return Cs[np.unique(np.searchsorted(Cs, np.geomspace(Cs[0], Cs[-1], MOST_DRAWN)[:-1]))]


def sampled(table: pd.DataFrame) -> pd.DataFrame:
    """A piecewise-linear table, at enough values of C to draw it on a log scale."""
    Cs = table.index.to_numpy()
    drawn = np.union1d(thinned(Cs), np.geomspace(Cs[0], Cs[-1], 120))
    return pd.DataFrame({name: np.interp(drawn, Cs, table[name]) for name in table}, drawn)


def _along(
    traces: list[dict[str, Any]], yaxis: dict[str, Any], ends: Floats, C: float, best: float | None
) -> go.Figure:
    lowest, highest = math.ceil(math.log2(ends[0])), math.floor(math.log2(ends[-1]))
    every = 2 + (highest - lowest) // 16
    ticks = [2.0**power for power in range(lowest, highest + 1, every)]
    xaxis = {"title": "C", "type": "log", "range": np.log10(ends), "showgrid": False}
    xaxis |= {"tickvals": ticks, "ticktext": [spell(tick) for tick in ticks]}
    marks = [(C, {"color": RED}), *([(best, {"color": GREY, "dash": "dot"})] if best else [])]
    shapes = [
        {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}
        for x, line in marks
    ]
    rug = {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True}
    drawn = figure(
        traces,
        _HEIGHT,
        xaxis=xaxis,
        yaxis=yaxis,
        yaxis2=rug,
        shapes=shapes,
        showlegend=True,
        margin={"t": 10},
    )
    beside = {"xref": "paper", "x": 1.02, "xanchor": "left", "yref": "paper", "orientation": "v"}
    return drawn.update_layout(legend={**beside, "itemclick": "toggle", "tracegroupgap": 2})


def _line_traces(table: pd.DataFrame, groups: Sequence[str]) -> list[dict[str, Any]]:
    traces = []
    for place, (name, group) in enumerate(zip(table.columns, groups, strict=True)):
        dash = _DASHES[list(groups[:place]).count(group) % len(_DASHES)]
        shade = colour(list(dict.fromkeys(groups)).index(group))
        line = {"color": shade, "dash": dash, "width": 1.8}
        hover = "%{fullData.name}<br>C = %{x:.3g}: %{y:.3g}<extra></extra>"
        values = {"x": table.index, "y": table.iloc[:, place], "mode": "lines", "line": line}
        traces.append({**values, "name": plain(name), "hovertemplate": hover})
    return traces


def lines(
    table: pd.DataFrame,
    groups: Sequence[str],
    title: str,
    breakpoints: Floats,
    C: float,
    best: float | None,
    faint: pd.DataFrame | None = None,
) -> go.Figure:
    """A line for each column against C, coloured by its group, over a rug of the breakpoints.

    A `faint` table, which has the same columns, is drawn behind it for comparison.
    """
    traces = _line_traces(table, groups)
    if faint is not None:
        for behind in _line_traces(faint, groups):
            name = f"{behind['name']}, on average"
            traces.insert(0, behind | {"name": name, "opacity": 0.3, "showlegend": False})
    if len(breakpoints):
        x, tick = thinned(breakpoints), {"symbol": "line-ns-open", "color": GREY, "size": 7}
        rug = {"x": x, "y": np.full(len(x), 0.015), "yaxis": "y2", "mode": "markers"}
        traces.append({**rug, "marker": tick, "name": "Breakpoints", "hoverinfo": "x"})
    return _along(traces, {"title": title}, table.index[[0, -1]].to_numpy(), C, best)


def validation(
    errors: pd.Series,
    baselines: Mapping[str, float],
    title: str,
    last: float,
    C: float,
    best: float,
) -> go.Figure:
    """A step function from each of its C onwards, beside the baselines' constant errors."""
    Cs = errors.index.to_numpy()
    x = np.union1d(thinned(Cs), [best, last])
    y, ends = errors.to_numpy()[np.searchsorted(Cs, x, "right") - 1], x[[0, -1]]
    step = {"x": x, "y": y, "mode": "lines", "line": {"color": BLUE, "shape": "hv"}}
    hover = "C = %{x:.3g}: %{y:.3f}<extra></extra>"
    traces: list[dict[str, Any]] = [{**step, "name": "This model", "hovertemplate": hover}]
    star = {"symbol": "star", "size": 13, "color": ORANGE}
    traces.append(
        {"x": [best], "y": y[x == best], "mode": "markers", "marker": star, "name": "Best C"}
    )
    for place, (name, error) in enumerate(baselines.items()):
        line = {"color": colour(place + 2), "dash": "dash", "width": 1.5}
        traces.append(
            {
                "x": ends,
                "y": [error] * 2,
                "mode": "lines",
                "line": line,
                "name": name.replace(", ", ",<br>"),
            }
        )
    return _along(traces, {"title": title}, ends, C, None)


def hit_rates(surface: pd.DataFrame, C: float, best: float) -> go.Figure:
    """A tuning's `surface` over C, with the band of its intervals."""
    x, (rate, low, high) = surface["C"], (100 * surface[n] for n in ("hit_rate", "low", "high"))
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    band = {"fill": "tonexty", "fillcolor": "rgba(27, 132, 198, 0.18)", "name": "95% interval"}
    hover = "C = %{x:.3g}: %{y:.1f}%<extra></extra>"
    curve = {"mode": "lines", "line": {"color": BLUE}, "hovertemplate": hover}
    star = {"mode": "markers", "marker": {"symbol": "star", "size": 13, "color": ORANGE}}
    traces: list[dict[str, Any]] = [
        {**edge, "y": low, "showlegend": False},
        {**edge, **band, "y": high},
        {**curve, "x": x, "y": rate, "name": "Hit rate"},
        {**star, "x": [best], "y": rate[x == best], "name": "Best C", "hovertemplate": hover},
    ]
    return _along(traces, {"title": "Hit rate (%)"}, x.to_numpy()[[0, -1]], C, best)


def moves(table: pd.DataFrame, ends: Floats, C: float, best: float | None) -> go.Figure:
    """A row for each of a respondent's tasks, coloured by its side of the margin at each C."""
    stretches: dict[str, tuple[list[float], list[str | None]]] = {s: ([], []) for s in SIDES}
    for task, its_moves in table.groupby("task", sort=False):
        Cs = np.clip([*its_moves["C"], ends[-1]], *ends)
        for side, first, last in zip(its_moves["to"], Cs, Cs[1:], strict=False):
            x, y = stretches[side]
            x += [first, last, np.nan]
            y += [plain(task), plain(task), None]
    traces: list[dict[str, Any]] = [
        {
            "x": x,
            "y": y,
            "mode": "lines",
            "line": {"color": colour(place), "width": 9},
            "name": f"{side.capitalize()} the margin",
            "hovertemplate": "Task %{y}, C = %{x:.3g}<extra>%{fullData.name}</extra>",
        }
        for place, (side, (x, y)) in enumerate(stretches.items())
    ]
    order = [plain(task) for task in table["task"].unique()[::-1]]
    yaxis = {"title": "Task", "type": "category", "categoryarray": order, "showgrid": False}
    return _along(traces, yaxis, ends, C, best)


def _ranks_axis(labels: Sequence[str], title: str) -> dict[str, Any]:
    every = 1 + len(labels) // 16
    ticks = {
        "tickvals": list(range(0, len(labels), every)),
        "ticktext": [plain(x, width=16) for x in labels[::every]],
    }
    return {
        "title": title,
        "showgrid": False,
        "zeroline": False,
        "range": [-0.5, len(labels) - 0.5],
        **ticks,
    }


def scores(
    values: Floats, ranks: Integers, right: np.ndarray, thresholds: Floats, labels: Sequence[str]
) -> go.Figure:
    """Each case's score on the row of its actual rating, with the thresholds between the bands."""
    rng = np.random.default_rng(0)
    drawn, heights = (
        rng.permutation(len(values))[:MOST_DOTS],
        ranks + rng.uniform(-0.3, 0.3, len(ranks)),
    )
    traces: list[dict[str, Any]] = [
        {
            "x": values[cases],
            "y": heights[cases],
            "mode": "markers",
            "marker": {"color": shade, "size": 4, "opacity": 0.7, "symbol": symbol},
            "name": name,
            "hoverinfo": "x",
        }
        for name, cases, shade, symbol in (
            ("Right", drawn[right[drawn]], BLUE, "circle"),
            ("Wrong", drawn[~right[drawn]], ORANGE, "x"),
        )
    ]
    x, y = np.repeat(thresholds, 3), np.tile([-0.5, len(labels) - 0.5, np.nan], len(thresholds))
    traces.append(
        {"x": x, "y": y, "mode": "lines", "line": {"color": GREY, "width": 1}, "name": "Thresholds"}
    )
    low, high = min(values.min(), thresholds[0]), max(values.max(), thresholds[-1])
    room = max(0.05 * (high - low), 0.05)
    xaxis = {
        "title": "Score",
        "showgrid": False,
        "zeroline": False,
        "range": [low - room, high + room],
    }
    return figure(traces, _TALL, xaxis=xaxis, yaxis=_ranks_axis(labels, "Actual"))


def confusion(counts: pd.DataFrame) -> go.Figure:
    labels = counts.index.tolist()
    heat = {
        "type": "heatmap",
        "z": counts.where(counts > 0).to_numpy(),
        "zmin": 0,
        "text": [[f"Actual {plain(a)}, predicted {plain(b)}" for b in labels] for a in labels],
        "colorscale": [[0, "#EAF3F9"], [1, BLUE]],
        "showscale": False,
        "hoverongaps": False,
        "xgap": 1,
        "ygap": 1,
        "texttemplate": "%{z}" if len(labels) <= 12 else None,
        "hovertemplate": "%{text}: %{z}<extra></extra>",
    }
    across = down = labels
    if max(map(len, labels)) > 3:  # too long to stand side by side
        across = [str(place + 1) for place in range(len(labels))]
        down = [f"{label} ({number})" for label, number in zip(labels, across, strict=True)]
    axes: dict[str, Any] = {
        "xaxis": _ranks_axis(across, "Predicted"),
        "yaxis": _ranks_axis(down, "Actual"),
    }
    return figure([heat], _TALL, **axes)
