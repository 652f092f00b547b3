"""The table of compared models, with a button to use each."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

_USE = "Use this"


def _against_the_highest(row: pd.Series) -> str:
    if row["is_best"]:
        return "Highest"
    if pd.isna(row["p_value"]):
        return "Too few people to test"
    verdict = "Worse" if row["is_worse"] else "Not clearly worse"
    p_value = "p < 0.001" if row["p_value"] < 0.001 else f"p = {row['p_value']:.3f}"
    return f"{verdict} ({p_value})"


def _interval(row: pd.Series) -> str:
    return "no interval" if pd.isna(row["low"]) else f"{row['low']:.1%} to {row['high']:.1%}"


def show(
    standings: pd.DataFrame, names: Sequence[str], test: str, on_use: Callable[[str], None]
) -> None:
    """Show the `standings`, whose first row is the model in use, with the highest on top.

    `names` has the name for `on_use` of each row. `test` says which tasks the hit rate is of.
    """
    order = (-standings["hit_rate"].to_numpy()).argsort(kind="stable")
    ranked, ranked_names = standings.iloc[order], [names[place] for place in order]
    # A click gives a row's number, so another order of rows must be another widget.
    key = f"use-{'-'.join(ranked_names)}"

    def use_clicked() -> None:
        on_use(ranked_names[st.session_state[key]["row"]])

    # What decides comes first, since a narrow window has to scroll to the rest. Hit rates
    # are text, because the browser rounds a half differently from the page's other figures.
    cells = {
        "Model": ranked.index,
        "Use": [None if place == 0 else _USE for place in order],
        test: ranked["hit_rate"].map("{:.1%}".format),
        "95% interval": ranked.apply(_interval, axis=1),
        "Against the highest": ranked.apply(_against_the_highest, axis=1),
        "In sample": ranked["in_sample"].map("{:.1%}".format),
        "RLH": ranked["rlh"],
        "RLH, new people": ranked["rlh_newcomers"],
        "Time": ranked["seconds"],
        "Settings": ranked["settings"],
    }
    columns: dict[str, Any] = {
        "Use": st.column_config.ButtonColumn("", width=90, on_click=use_clicked, key=key),
        test: st.column_config.TextColumn(alignment="right"),
        "In sample": st.column_config.TextColumn(alignment="right"),
        "RLH, new people": st.column_config.NumberColumn(format="%.3f"),
        "RLH": st.column_config.NumberColumn(format="%.3f"),
        "Time": st.column_config.NumberColumn(format="%.1f s"),
    }
    st.dataframe(
        pd.DataFrame(cells),
        hide_index=True,
        height="content",
        placeholder="",
        column_config=columns,
    )
