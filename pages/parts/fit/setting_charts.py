"""Charts of what a model's settings do.

Where a click adopts settings, each point's first `customdata` is its model's place in a list.
"""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from conjoint_core.evaluation.sensitivity import Pooling
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.models.base import Model
from conjoint_core.models.settings import Setting, spell
from conjoint_core.wording import counted
from pages.ui.plotting import BLUE, GREY, ORANGE, RED, figure

_DEPTH = 0.06  # hit rates further below the best share a colour, unless that is most of them
_STAR = {"symbol": "star", "size": 12, "color": "black", "line": {"color": "white", "width": 0.5}}
_RING = {"symbol": "square-open", "size": 18, "color": RED, "line": {"width": 2.5}}


def _ticks(tried: pd.Series, setting: Setting) -> list[float]:
    """The values tried, and any that a search stepped over, so that distances are true."""
    values = sorted(set(tried))
    if not set(values) <= set(setting.span):
        return values
    places = np.searchsorted(setting.span, values)
    stride = np.gcd.reduce(np.diff(places)) or 1
    return list(setting.span[places[0] : places[-1] + 1 : stride])


def _axis(setting: Setting, ticks: list[float]) -> dict[str, Any]:
    """An axis on which a value's position is its place among the ticks."""
    every = 1 + len(ticks) // 13
    return {
        "title": f"{setting.symbol}: {setting.meaning}",
        "tickvals": list(range(0, len(ticks), every)),
        "ticktext": [spell(value) for value in ticks[::every]],
        "range": [-0.5, len(ticks) - 0.5],
        "showgrid": False,
        "zeroline": False,
    }


def _mark(name: str, x: float, y: float) -> dict[str, Any]:
    marker = _RING if name == "In use" else _STAR
    return {
        "x": [x],
        "y": [y],
        "mode": "markers",
        "hoverinfo": "skip",
        "name": name,
        "marker": marker,
    }


def surface(tuning: Tuning, current: Model, height: int) -> tuple[go.Figure, list[Model]]:
    """Validation hit rate over the first two settings, and the best model in each cell."""
    across, up = current.settings[:2]
    table, models = tuning.surface, list(tuning.hit_rates)
    xs, ys = (_ticks(table[setting.name], setting) for setting in (across, up))
    table = table.loc[table.groupby([across.name, up.name])["hit_rate"].idxmax()]
    columns, rows = np.searchsorted(xs, table[across.name]), np.searchsorted(ys, table[up.name])
    rates = np.full((len(ys), len(xs)), np.nan)
    rates[rows, columns] = table["hit_rate"]
    best = table["hit_rate"].max()
    heat = {
        "type": "heatmap",
        "z": rates,
        "zmin": max(min(np.nanmin(rates), best - 0.001), min(best - _DEPTH, np.nanmedian(rates))),
        "zmax": best,
        "colorscale": "Viridis",
        "xgap": 1,
        "ygap": 1,
        "colorbar": {"tickformat": ".1%", "thickness": 12, "outlinewidth": 0},
        "hoverinfo": "skip",
    }
    # A heat map's cells cannot be selected, so invisible points stand in for them.
    targets = {
        "x": columns,
        "y": rows,
        "mode": "markers",
        "marker": {"color": "rgba(0,0,0,0)", "size": 14},
        "customdata": [[place] for place in table.index],
        "text": [
            f"{models[i].describe()}: {rate:.1%}"
            for i, rate in zip(table.index, table["hit_rate"], strict=True)
        ],
        "hovertemplate": "%{text}<extra></extra>",
        "showlegend": False,
    }
    traces = [heat, targets]
    for name, model in (("Best", tuning.best), ("In use", current)):
        x, y = (model.parameters[setting.name] for setting in (across, up))
        if x in xs and y in ys:
            traces.append(_mark(name, xs.index(x), ys.index(y)))
    axes = {"xaxis": _axis(across, xs), "yaxis": _axis(up, ys)}
    layout = {"hovermode": "closest", "hoverdistance": 50, "showlegend": True, **axes}
    return figure(traces, height, **layout), models


def curve(tuning: Tuning, setting: Setting, current: Model) -> go.Figure:
    """Validation hit rate against the one setting that varies, with its interval."""
    table = tuning.surface.sort_values(setting.name)
    ticks = _ticks(table[setting.name], setting)
    x = np.searchsorted(ticks, table[setting.name])
    band = {
        "x": np.r_[x, x[::-1]],
        "y": np.r_[table["low"], table["high"][::-1]],
        "mode": "none",
        "fill": "toself",
        "fillcolor": "rgba(86,180,233,0.3)",
        "hoverinfo": "skip",
        "name": "95% interval",
    }
    line = {
        "x": x,
        "y": table["hit_rate"],
        "mode": "lines+markers",
        "line": {"color": BLUE},
        "customdata": table.reset_index()[["index", "low", "high"]].to_numpy().tolist(),
        "text": [f"{setting.symbol} = {spell(value)}" for value in table[setting.name]],
        "hovertemplate": "%{text}: %{y:.1%} (%{customdata[1]:.1%} to %{customdata[2]:.1%})"
        "<extra></extra>",
        "showlegend": False,
    }
    traces = [band, line]
    for name, model in (("Highest on this curve", tuning.best), ("In use", current)):
        if rate := tuning.hit_rates.get(model):
            traces.append(_mark(name, ticks.index(model.parameters[setting.name]), rate.value))
    yaxis = {"title": "Validation hit rate", "tickformat": ".1~%"}
    return figure(traces, 380, xaxis=_axis(setting, ticks), yaxis=yaxis, hovermode="closest")


def drawing_together(pooling: Pooling, level: int, current: float) -> go.Figure:
    """Some respondents' partworths for one level, along the setting that pools them."""
    x = np.arange(len(pooling.values))
    people = pooling.followed[:, :, level].T
    lines = {
        "x": np.tile(np.r_[x, np.nan], len(people)),
        "y": np.column_stack([people, np.full(len(people), np.nan)]).ravel(),
        "mode": "lines",
        "line": {"color": "#56B4E9", "width": 1},
        "opacity": 0.6,
        "hoverinfo": "skip",
        "name": counted(len(people), "respondent"),
    }
    mean = {
        "x": x,
        "y": pooling.means[:, level],
        "mode": "lines+markers",
        "line": {"color": ORANGE, "width": 3},
        "name": "Everyone's average",
        "text": [f"{pooling.setting.symbol} = {spell(value)}" for value in pooling.values],
        "hovertemplate": "%{text}: %{y:.1f}<extra></extra>",
    }
    yaxis = {"title": "Zero-centred diffs", "zerolinecolor": GREY}
    drawn = figure([lines, mean], 420, xaxis=_axis(pooling.setting, pooling.values), yaxis=yaxis)
    line = {"color": RED, "dash": "dash"}
    return drawn.add_vline(pooling.values.index(current), line=line, name="In use", showlegend=True)
