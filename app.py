"""The Conjoint Lab dashboard. Start it with `conjoint-lab` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from pages.shared import saving, server

PAGES = Path(__file__).parent / "pages"


def main() -> None:
    st.set_page_config(layout="wide", page_icon=PAGES / "shared" / "icon.svg")
    st.logo(str(PAGES / "shared" / "logo.svg"))
    st.html(PAGES / "shared" / "style.css")
    page = st.navigation(
        [
            st.Page(PAGES / "data.py", title="Data", icon=":material/upload_file:"),
            st.Page(PAGES / "check.py", title="Check", icon=":material/fact_check:"),
            st.Page(PAGES / "fit.py", title="Fit", icon=":material/tune:"),
            st.Page(PAGES / "partworths.py", title="Partworths", icon=":material/bar_chart:"),
            st.Page(PAGES / "hit_rates.py", title="Hit rates", icon=":material/target:"),
            st.Page(PAGES / "sensitivity.py", title="Sensitivity", icon=":material/ssid_chart:"),
            st.Page(PAGES / "simulator.py", title="Simulator", icon=":material/storefront:"),
            st.Page(PAGES / "segments.py", title="Segments", icon=":material/groups:"),
            st.Page(PAGES / "export.py", title="Export", icon=":material/download:"),
            st.Page(PAGES / "ordinal_path.py", title="Ordinal path", icon=":material/route:"),
        ],
        position="top",
    )
    st.set_page_config(page_title=f"{page.title} · Conjoint Lab")
    with saving.bar():
        page.run()


server.stay_offline()
# Unlike a plain script, an App also runs main() for a link that opens a page directly.
app = st.App(main)
