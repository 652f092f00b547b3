"""The pages, as the steps of a study and the tools beside them."""

from pathlib import Path
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from conjoint_core.resources import ROOT


class Entry(NamedTuple):
    title: str
    purpose: str


STEPS = {
    "data": Entry("Data", "load the survey's export, and see that it was read correctly"),
    "check": Entry("Check", "look at the counts, and at respondents who may not be worth having"),
    "fit": Entry("Fit", "keep the tuned model, or move its settings and watch"),
    "hit_rates": Entry("Hit rates", "see how well the model predicts, and whether one does better"),
    "partworths": Entry("Partworths", "read what people value, and how much"),
    "segments": Entry("Segments", "compare groups, or find people with similar tastes"),
    "simulator": Entry("Simulator", "try products and prices against competitors"),
    "export": Entry("Export", "download the client's workbook and report"),
}
TOOLS = {
    "regularization_path": Entry(
        "Regularization path", "follow the SVM through every C, for choices or for ratings"
    ),
    "sensitivity": Entry(
        "Sensitivity to settings", "see whether the findings depend on the model's settings"
    ),
}
_TOOL_ICONS = {"sensitivity": "ssid_chart", "regularization_path": "route"}


def _path(name: str) -> Path:
    return ROOT / "pages" / f"{name}.py"


def _icon(name: str) -> str:
    symbol = _TOOL_ICONS.get(name) or f"counter_{list(STEPS).index(name) + 1}"
    return f":material/{symbol}:"


def menu() -> StreamlitPage:
    """Show the menu, and return the page that was asked for."""
    names = list(STEPS)
    after_fit = names.index("fit") + 1
    names[after_fit:after_fit] = TOOLS
    titles = {name: entry.title for name, entry in (STEPS | TOOLS).items()}
    pages = [st.Page(_path(name), title=titles[name], icon=_icon(name)) for name in names]
    return st.navigation(pages, position="top")


def switch_to(name: str) -> None:
    st.switch_page(_path(name))


def link(name: str, label: str | None = None) -> None:
    """A link to a page, which by default says what the page is for."""
    title, purpose = (STEPS | TOOLS)[name]
    st.page_link(_path(name), label=label or f"**{title}**: {purpose}", icon=_icon(name))


def overview() -> None:
    """What each page is for."""
    sections = {"The steps of a study": STEPS, "Also here": TOOLS}
    for column, (heading, names) in zip(st.columns(2, gap="large"), sections.items(), strict=True):
        with column.container(gap="xsmall"):
            st.subheader(heading, anchor=False)
            for name in names:
                link(name)


def next_step(title: str) -> None:
    """At the foot of a step, a link to the one after it."""
    for step, following in zip(STEPS.values(), list(STEPS)[1:], strict=False):
        if step.title == title:
            st.divider()
            link(following, f"Next, **{STEPS[following].title}**: {STEPS[following].purpose}")
