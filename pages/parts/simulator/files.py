"""Bringing all scenarios in from a table, and taking them and the buyers out."""

from functools import partial

import streamlit as st

from conjoint_core import InputError
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.project import Project
from conjoint_core.project.products import products_table, read_products
from conjoint_core.reading.files import Upload
from conjoint_core.wording import counted
from pages.parts.simulator import market_form
from pages.session.tab import tab
from pages.ui import widgets


def _take(key: str) -> None:
    view, project, file = tab().view, tab().project, st.session_state[key]
    view["product-uploads"] = view.get("product-uploads", 0) + 1  # which empties the uploader
    if file is None:
        return
    ours = project.plan.scenarios[0].our_product
    try:
        scenarios = read_products(Upload(file.name, file.getvalue()), project.study, ours)
    except InputError as error:
        view["product-problem"] = f"{error} Your scenarios are as they were."
    else:
        market_form.change(f"the scenarios from {file.name}", scenarios=scenarios)
        st.toast(f"Read {counted(len(scenarios), 'scenario')}. Undo brings back the earlier ones.")


def show(project: Project, estimate: Estimate) -> None:
    key = f"products-file-{tab().id}-{tab().view.get('product-uploads', 0)}"
    upload, downloads = st.columns([3, 2], vertical_alignment="bottom")
    upload.file_uploader(
        "Replace all scenarios by a table with the columns scenario, product and each attribute",
        key=key,
        on_change=_take,
        args=(key,),
    )
    with downloads:
        table = partial(products_table, project.study, project.plan.scenarios)
        widgets.download("Download the scenarios as such a table", table, "products.csv")
        widgets.download("Download the plausible buyers", estimate.buyers.frame, "buyers.csv")
    if problem := tab().view.pop("product-problem", None):
        st.error(widgets.literal(problem))
