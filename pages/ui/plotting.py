"""What all charts share: safe labels, a layout, and colours for colour-blind readers."""

import html
import textwrap
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's palette, with a blue that shows on dark too. Series also differ in their symbol.
BLUE, ORANGE, RED, GREY = "#1B84C6", "#E69F00", "#D55E00", "#8A8F98"
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", RED, GREY)
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star")
_LABEL_WIDTH = 38  # characters


def plain(label: object, *, whole: bool = False, width: int = _LABEL_WIDTH) -> str:
    """A user's label, wrapped, and with nothing that Plotly would take for markup."""
    lines = textwrap.wrap(str(label), width)
    if len(lines) > 5 and not whole:  # similar labels tend to differ at their start or their end
        lines = [lines[0], lines[1] + " …", *lines[-2:]]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def figure(traces: list[dict[str, Any]], height: float, **layout: Any) -> go.Figure:
    for axis in ("xaxis", "yaxis"):
        layout[axis] = {"automargin": True, "fixedrange": True, **layout.get(axis, {})}
    legend = {"orientation": "h", "itemclick": False, "itemdoubleclick": False}
    legend |= {"xref": "container", "x": 0.5, "xanchor": "center"}
    legend |= {"yref": "container", "y": 1, "yanchor": "top"}
    margin = {"l": 4, "r": 12, "t": 30, "b": 0}
    margin |= layout.pop("margin", {})
    return go.Figure(traces, {"height": height, "margin": margin, "legend": legend, **layout})


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def style(index: int, size: int = 9) -> dict[str, Any]:
    symbol = _SYMBOLS[index % len(_SYMBOLS)]
    return {"color": colour(index), "symbol": symbol, "size": size}
