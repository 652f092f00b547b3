"""What depends on what in the design, and the controls that say when an attribute applies."""

import itertools
from functools import partial

import streamlit as st

from conjoint_core import Study
from conjoint_core.data.conditions import condition_sentences
from conjoint_core.data.restrictions import restriction_sentences
from conjoint_core.project.reading import Reading
from conjoint_core.reading.building.conditions import POSITION
from conjoint_core.reading.options import ALWAYS
from pages.session.loader import Loader
from pages.ui import widgets
from pages.ui.binding import bound


def summary(study: Study) -> None:
    sentences = [*condition_sentences(study), *restriction_sentences(study)]
    if not sentences:
        return
    lines = [f"- {widgets.literal(sentence)}" for sentence in sentences]
    lines.append("\nThe Simulator stays inside this, and marks products that you enter outside it.")
    st.info("\n".join(lines), title="Attributes that depend on each other")


def _title(parent: str) -> str:
    if parent == ALWAYS:
        return "Applies to every product"
    if parent == POSITION:
        return "Depends on the position in the task"
    return f"Depends on {parent}"


def menus(loader: Loader, reading: Reading, study: Study) -> None:
    st.caption(
        "A parking fee applies only to cars, so it depends on the mode of travel. It then counts "
        "for the modes where it varies in the file. If it applies to every product, an empty cell "
        "is a level, which means “without this feature”."
    )

    def set_parent(name: str, parent: str) -> None:
        loader.amend(applies={**reading.options.applies, name: parent})

    attributes = [attribute for attribute in study.attributes if attribute.name != POSITION]
    places = itertools.cycle(st.columns(3))
    for attribute in attributes:
        parents = [other.name for other in attributes if other != attribute and not other.linear]
        bound(
            next(places).selectbox,
            widgets.literal(attribute.name),
            attribute.condition.parent if attribute.condition else ALWAYS,
            partial(set_parent, attribute.name),
            key=f"applies-{attribute.name}",
            options=[ALWAYS, *parents, POSITION],
            format_func=_title,
        )
