"""An unseen component: it names the browser and the tab, and guards what was typed."""

from pathlib import Path
from typing import NamedTuple

import streamlit as st

from conjoint_core.project.kept import is_token

_KEY = "browser"
_SCRIPTS = (Path(__file__).with_name(name) for name in ("typing.js", "browser.js"))
_mount = st.components.v2.component(
    _KEY, js="\n".join(path.read_text(encoding="utf-8") for path in _SCRIPTS)
)


class Identity(NamedTuple):
    secret: str | None  # of the browser; None if it stores nothing for this site
    slot: str | None  # that this tab had before it was reloaded
    others: frozenset[str]  # the slots of the browser's other tabs, connected or not


def is_there() -> bool:
    """False when a test runs the pages without a browser."""
    return st.context.url is not None


def identity(tab_id: str) -> Identity | None:
    """The browser's answer to this tab, once it has come."""
    answer = st.session_state.get(_KEY, {}).get("identity")
    if not isinstance(answer, dict) or answer.get("tab") != tab_id:
        return None
    secret, slot = answer.get("secret"), answer.get("slot")
    others = frozenset(filter(is_token, answer.get("others") or ()))
    return Identity(secret if is_token(secret) else None, slot if is_token(slot) else None, others)


def mount(tab_id: str, *, ask: bool, slot: str | None, warn_on_leaving: bool) -> None:
    data = {"tab": tab_id, "ask": ask, "slot": slot, "warn": warn_on_leaving}
    _mount(key=_KEY, data=data, on_identity_change=lambda: None)
