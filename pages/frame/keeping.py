"""Giving each tab a slot on the disk, and the work that it held.

A slot has one tab at a time, so no tab overwrites another's work.
"""

import threading
from dataclasses import dataclass, field
from uuid import uuid4
from weakref import WeakValueDictionary

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from conjoint_core import InputError
from conjoint_core.project import Project, kept
from conjoint_core.project.kept import Slot
from pages.frame import browser
from pages.session.keeper import Keeper
from pages.session.tab import Tab, tab
from pages.ui import widgets

_PATIENCE = 1.0  # seconds that the end of a page waits to hear that a write failed


@dataclass(eq=False)
class Link:
    """A tab's connection to its browser's kept work."""

    tab: Tab
    session: str
    secret: str | None = None  # None while nothing can be kept
    is_settled: bool = False
    problem: str | None = None  # why nothing can be kept
    others: frozenset[str] = frozenset()  # slots of the tabs that were alive when this one began
    # A click starts a new run at once, while the last one may still be reading the disk.
    opening: threading.RLock = field(default_factory=threading.RLock)

    @property
    def slot(self) -> Slot | None:
        return self.tab.keeper.slot if self.tab.keeper else None


_HOLDERS: WeakValueDictionary[Slot, Link] = WeakValueDictionary()
_HOLDING = threading.RLock()


def link() -> Link:
    if "link" not in st.session_state:
        context = get_script_run_ctx()
        st.session_state["link"] = Link(tab(), context.session_id if context else "")
    return st.session_state["link"]


def is_open(slot: Slot) -> bool:
    """Whether a connected tab holds it."""
    holder = _HOLDERS.get(slot)
    return holder is not None and runtime.get_instance().is_active_session(holder.session)


def connect() -> bool:
    """Bring back this tab's work. False until the browser has said which that is."""
    if not browser.is_there():
        return True
    this_link = link()
    with st.container(), this_link.opening:
        if not this_link.is_settled:
            _settle(this_link)
        if (
            this_link.secret and this_link.tab.keeper is None
        ):  # it is new, or another tab took its slot
            _hold(this_link, Slot.of(this_link.secret, uuid4().hex))
    if this_link.tab.keeper and this_link.tab.keeper.is_due:
        this_link.tab.keep()
    is_kept = this_link.tab.keeper is not None and this_link.tab.keeper.problem() is None
    browser.mount(
        this_link.tab.id,
        ask=not this_link.is_settled,
        slot=this_link.slot.name if this_link.slot else None,
        warn_on_leaving=this_link.tab.has_unsaved_work and not is_kept,
    )
    return this_link.is_settled


def _settle(this_link: Link) -> None:
    try:
        is_on = kept.days_kept() > 0
    except InputError as error:
        this_link.problem, is_on = str(error), False
    identity = browser.identity(this_link.tab.id)
    if not is_on:
        this_link.is_settled = True
    elif identity and identity.secret is None:
        this_link.problem, this_link.is_settled = "This browser lets the page store nothing.", True
    elif identity and identity.secret:
        with st.spinner("Opening your work…"):
            this_link.secret, this_link.is_settled, this_link.others = (
                identity.secret,
                True,
                identity.others,
            )
            slots = kept.slots_of(identity.secret)
            if identity.slot:
                slots = [slot for slot in slots if slot.name == identity.slot]
            else:
                slots = [s for s in slots if not (is_open(s) or s.name in identity.others)]
            problem = take(this_link, slots[0]) if slots else None
        if problem:
            st.error(widgets.literal(problem))


def take(this_link: Link, slot: Slot, *, as_copy: bool = False) -> str | None:
    """Carry on with a slot's work, or with a copy if it is open elsewhere. Say why not."""
    assert this_link.secret
    if (
        this_link.tab.has_unsaved_work
        and this_link.tab.keeper
        and this_link.tab.keeper.problem(patience=None)
    ):
        return (
            "The work in this tab is not being kept, so it would be lost. Save the project first."
        )
    with this_link.opening:
        holder = _HOLDERS.get(slot)
        if holder is None:
            try:
                project, unsaved = slot.read()
            except InputError as error:
                return str(error)
        with _HOLDING:
            holder = _HOLDERS.get(slot, holder)  # another tab may have read it sooner
            is_copy = as_copy or is_open(slot)
            _release(this_link)
            if holder is None:
                this_link.tab.start_with(project, unsaved=unsaved)
            else:
                if not is_copy:
                    _release(holder)
                this_link.tab.carry_on_from(
                    holder.tab
                )  # it still has the history and unused columns
            _hold(this_link, Slot.of(this_link.secret, uuid4().hex) if is_copy else slot)
    return None


def _hold(this_link: Link, slot: Slot) -> None:
    _HOLDERS[slot], this_link.tab.keeper = this_link, Keeper(slot)
    this_link.tab.keep()


def _release(holder: Link) -> None:
    if slot := holder.slot:
        _HOLDERS.pop(slot, None)
    holder.tab.give_up_keeper()


def erase(slot: Slot) -> None:
    """Also from the memory of the tab that holds it, which would otherwise keep it again."""
    with _HOLDING:
        if holder := _HOLDERS.get(slot):
            _release(holder)
            holder.tab.start_with(Project())
        slot.erase()


def problem(patience: float = _PATIENCE) -> str | None:
    """Why this tab's work is not being kept, although it should be."""
    this_link, project = link(), tab().project
    if not (project.choices or project.ratings):
        return None
    return this_link.tab.keeper.problem(patience) if this_link.tab.keeper else this_link.problem
