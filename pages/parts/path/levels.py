"""Which levels get a line in a chart of partworths against C."""

import streamlit as st

from conjoint_core import Study
from conjoint_core.arrays import Flags
from conjoint_core.results.partworths import levels_of

_MOST_LINES = 14  # drawn unasked


def pick_levels(study: Study) -> tuple[Flags, list[str]]:
    """Flag the levels of the attributes that the analyst picks, and name each one's attribute."""
    attributes = levels_of(study)["attribute"].replace("", "None")
    names = attributes.unique().tolist()
    usual = [name for name in names if name not in set(attributes[_MOST_LINES:])]
    key = f"lines-{hash(tuple(names))}"
    picked = st.multiselect(
        "Attributes", names, usual or names[:1], key=key, persist_state="session"
    )
    is_picked = attributes.isin(picked).to_numpy()
    return is_picked, attributes[is_picked].tolist()
