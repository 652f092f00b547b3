"""Simulator: how people would divide between products, and what to launch at what price."""

import streamlit as st

from conjoint_core import InputError
from conjoint_core.market.market import Market
from conjoint_core.market.plan import is_example
from conjoint_core.market.untested import untested_sentences
from conjoint_core.results.partworths import effective_base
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
from pages.parts.sources import switch
from pages.session.tab import tab
from pages.ui import widgets

SHARES, BY_SEGMENT = "Shares", "By segment"
PRODUCT_VIEWS = {
    "Levels": share_views.levels,
    "Price": price_views.price,
    "Willingness to pay": price_views.willingness_to_pay,
    "Best product": best_product.show,
    "How sure": certainty.show,
}
VIEWS_OF_RATINGS = [SHARES, BY_SEGMENT, "Levels", "Price", "Best product"]
BY_FIRST_CHOICE = (
    "Each person takes the product that they would rate highest. Ratings do not say how often "
    "people would pick another or none, so there is no other rule and no None. Willingness to "
    "pay and intervals need a choice study."
)

st.title("Simulator")
rated, facts = switch.shows_ratings(), st.empty()
source = switch.require_source(rated=rated)
study, plan, estimate = source.study, source.plan, source.estimate
if rated:
    st.caption(BY_FIRST_CHOICE)
place, who, people = market_form.controls(source)
scenario = plan.scenarios[place]
editors.products(source, place)
if is_example(scenario, study):
    st.caption(
        "These products are only examples. Double-click a cell to enter yours and its "
        "competitors; the last row adds one."
    )
for sentence in untested_sentences(study, scenario):
    st.warning(widgets.literal(sentence))
files_title = "Upload or download the scenarios"
with st.expander(files_title if rated else f"{files_title}, or the buyers"):
    files.show(source)
try:
    market = Market(estimate or source.utilities, plan, people)
    count = study.n_respondents if people is None else people.sum()
    base = f"n = {count:,}"
    if study.weights is not None and plan.weighted:
        base += f", effective base {effective_base(study, people):,.0f}"
    facts.caption(f"{source.summary} · {widgets.literal(who)}: {base}")
    if changed := market_form.unusual(plan):
        st.caption(widgets.literal(f"Under More settings: {changed}."))
    shares = market.shares(scenario)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        views = VIEWS_OF_RATINGS if rated else [SHARES, BY_SEGMENT, *PRODUCT_VIEWS]
        view = widgets.views(views, "simulator-view")
        if view in PRODUCT_VIEWS:
            market_form.our_product(source, scenario, place)
    if estimate and view in ("Price", "Willingness to pay"):
        order_form.note(tab().project, estimate)
    if view == SHARES:
        share_views.scenarios(market, scenario, shares)
    elif view == BY_SEGMENT:
        share_views.segments(source, market, scenario)
    elif ours := scenario.our_product:
        PRODUCT_VIEWS[view](Focus(source, market, place, ours))
    else:
        st.info("No product in this scenario is ours. Choose one under **Our product**.")
except InputError as error:
    st.error(widgets.literal(error))
