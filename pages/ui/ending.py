"""Ending a page early.

`st.stop` would do so too, but nothing can be drawn after it, and Streamlit then keeps the state of
widgets that the browser has dropped.
"""

from typing import NoReturn


class PageEnded(Exception):
    """Caught by `app.main`."""


def end_page() -> NoReturn:
    raise PageEnded
