"""Simulator: how people would divide between products, and what to launch at what price."""

import streamlit as st

from conjoint_core import InputError
from conjoint_core.market.market import Market
from conjoint_core.market.plan import is_example
from conjoint_core.market.untested import untested_sentences
from conjoint_core.results.partworths import effective_base
from pages.computing import results
from pages.parts.data import order_form
from pages.parts.simulator import (
    best_product,
    certainty,
    editors,
    files,
    market_form,
    price_views,
    share_views,
)
from pages.parts.simulator.focus import Focus
from pages.ui import widgets

SHARES, BY_SEGMENT = "Shares", "By segment"
PRODUCT_VIEWS = {
    "Levels": share_views.levels,
    "Price": price_views.price,
    "Willingness to pay": price_views.willingness_to_pay,
    "Best product": best_product.show,
    "How sure": certainty.show,
}

st.title("Simulator")
project = results.require_study()
study, facts = project.study, st.empty()
estimate = results.require_utilities(project)
place, who, people = market_form.controls(project)
scenario = project.plan.scenarios[place]
editors.products(project, place)
if is_example(scenario, study):
    st.caption(
        "These products are only examples. Double-click a cell to enter yours and its "
        "competitors; the last row adds one."
    )
for sentence in untested_sentences(study, scenario):
    st.warning(widgets.literal(sentence))
with st.expander("Upload or download the scenarios, or the buyers"):
    files.show(project, estimate)
try:
    market = Market(estimate, project.plan, people)
    count = study.n_respondents if people is None else people.sum()
    base = f"n = {count:,}"
    if study.weights is not None and project.plan.weighted:
        base += f", effective base {effective_base(study, people):,.0f}"
    facts.caption(f"{results.summary(project)} · {widgets.literal(who)}: {base}")
    if changed := market_form.unusual(project.plan):
        st.caption(widgets.literal(f"Under More settings: {changed}."))
    shares = market.shares(scenario)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = widgets.views([SHARES, BY_SEGMENT, *PRODUCT_VIEWS], "simulator-view")
        if view in PRODUCT_VIEWS:
            market_form.our_product(scenario, place)
    if view in ("Price", "Willingness to pay"):
        order_form.note(project, estimate)
    if view == SHARES:
        share_views.scenarios(market, scenario, shares)
    elif view == BY_SEGMENT:
        share_views.segments(study, market, scenario)
    elif ours := scenario.our_product:
        PRODUCT_VIEWS[view](Focus(project, market, place, ours))
    else:
        st.info("No product in this scenario is ours. Choose one under **Our product**.")
except InputError as error:
    st.error(widgets.literal(error))
