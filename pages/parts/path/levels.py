"""Which levels get a line in a chart of partworths against C."""

import pandas as pd
import streamlit as st

from conjoint_core import Study
from conjoint_core.arrays import Flags
from conjoint_core.results.partworths import levels_of

_MOST_LINES = 12  # drawn unasked


def pick_levels(study: Study, partworths: pd.DataFrame) -> tuple[Flags, list[str]]:
    """Flag the levels of the attributes that the analyst picks, and name each one's attribute.

    At first they are those with the largest `partworths`, which has a column for each level.
    """
    attributes = levels_of(study)["attribute"].replace("", "None")
    sizes = pd.Series(partworths.abs().max().to_numpy()).groupby(attributes, sort=False)
    largest_first = sizes.agg(["max", "size"]).sort_values("max", ascending=False, kind="stable")
    names, have_room = attributes.unique().tolist(), largest_first["size"].cumsum() <= _MOST_LINES
    usual = [name for name in names if have_room[name] or name == largest_first.index[0]]
    # The first choice stays, or the chart would change its lines whenever the path does.
    key = f"lines-{hash(tuple(names))}"
    usual = st.session_state.setdefault(f"usual-{key}", usual)
    picked = st.multiselect("Attributes", names, usual, key=key, persist_state="session")
    is_picked = attributes.isin(picked).to_numpy()
    return is_picked, attributes[is_picked].tolist()
