"""A slider that reports while it is dragged. Streamlit's own waits until it is let go."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st


def _part(suffix: str) -> str:
    return Path(__file__).with_name(f"slider.{suffix}").read_text(encoding="utf-8")


_mount = st.components.v2.component(
    "live_slider", html=_part("html"), css=_part("css"), js=_part("js")
)


def live_slider(
    label: str,
    value: float,
    on_change: Callable[[float, str], object],
    *,
    key: str,
    options: Sequence[float],
    format_func: Callable[[float], str],
) -> None:
    """Show `value`, which must be one of the options, and pass on each new one.

    With each goes the name of its gesture, which all values of one drag share.
    """

    def moved() -> None:
        move = st.session_state[key]["move"]
        on_change(float(move["value"]), f"{key}-{move['gesture']}")

    stops = [{"value": option, "text": format_func(option)} for option in options]
    data = {"label": label, "stops": stops, "place": options.index(value)}
    _mount(key=key, data=data, on_move_change=moved)
