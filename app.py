"""The Conjoint Lab dashboard. Start it with `conjoint-lab` or `streamlit run app.py`."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from pages.frame import keeping, server, toolbar
from pages.ui import navigation
from pages.ui.ending import PageEnded

FRAME = Path(__file__).parent / "pages" / "frame"


def main() -> None:
    st.set_page_config(layout="wide", page_icon=FRAME / "icon.svg")
    st.logo(str(FRAME / "logo.svg"))
    st.html(FRAME / "style.css")
    page = navigation.menu()
    st.set_page_config(page_title=f"{page.title} · Conjoint Lab")
    server.stop_work_when_the_tab_goes()
    if not keeping.connect():
        return
    with toolbar.around_the_page(), suppress(PageEnded):
        page.run()
        navigation.next_step(page.title)


server.stay_offline()
server.deliver_every_download()
# Unlike a plain script, an App also runs main() for a link that opens a page directly.
app = st.App(main, lifespan=server.expire_kept_work, on_script_error=server.apologise)
