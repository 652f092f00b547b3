"""Bringing all scenarios in from a table, and taking them and the buyers out."""

from functools import partial

import streamlit as st

from conjoint_core import InputError
from conjoint_core.project.products import products_table, read_products
from conjoint_core.reading.files import Upload
from conjoint_core.wording import counted
from pages.computing.source import Source
from pages.session.tab import tab
from pages.ui import widgets


def _take(source: Source, key: str) -> None:
    view, file = tab().view, st.session_state[key]
    view["product-uploads"] = view.get("product-uploads", 0) + 1  # which empties the uploader
    if file is None:
        return
    ours = source.plan.scenarios[0].our_product
    try:
        scenarios = read_products(Upload(file.name, file.getvalue()), source.study, ours)
    except InputError as error:
        view["product-problem"] = f"{error} Your scenarios are as they were."
    else:
        source.change_plan(f"the scenarios from {file.name}", scenarios=scenarios)
        st.toast(f"Read {counted(len(scenarios), 'scenario')}. Undo brings back the earlier ones.")


def show(source: Source) -> None:
    key = f"products-file-{tab().id}-{tab().view.get('product-uploads', 0)}"
    upload, downloads = st.columns([3, 2], vertical_alignment="bottom")
    upload.file_uploader(
        "Replace all scenarios by a table with the columns scenario, product and each attribute",
        key=key,
        on_change=_take,
        args=(source, key),
    )
    with downloads:
        table = partial(products_table, source.study, source.plan.scenarios)
        widgets.download("Download the scenarios as such a table", table, "products.csv")
        if source.estimate:
            widgets.download(
                "Download the plausible buyers", source.estimate.buyers.frame, "buyers.csv"
            )
    if problem := tab().view.pop("product-problem", None):
        st.error(widgets.literal(problem))
