"""The window in which the analyst sees, opens and erases the work that is kept."""

import math
import time
from contextlib import suppress

import streamlit as st

from conjoint_core.project import kept
from conjoint_core.project.kept import Slot
from pages.frame import keeping
from pages.ui import widgets


def _ago(moment: float) -> str:
    minutes = (time.time() - moment) / 60
    if minutes < 2:
        return "just now"
    if minutes < 120:
        return f"{minutes:.0f} minutes ago"
    return (
        f"{minutes / 60:.0f} hours ago" if minutes < 48 * 60 else f"{minutes / 1440:.0f} days ago"
    )


def _describe(slot: Slot, where: str) -> str:
    days = math.ceil((slot.expires - time.time()) / 86_400)
    ending = "within a day" if days <= 1 else f"in {days} days"
    facts = [where, f"used {_ago(slot.used)}", f"{slot.size() / 1e6:,.1f} MB", f"expires {ending}"]
    return f"**{widgets.literal(slot.title())}**  \n:small[{' · '.join(facts)}]"


def _row(this_link: keeping.Link, slot: Slot) -> None:
    is_own = slot == this_link.slot
    is_elsewhere = keeping.is_open(slot) and not is_own
    where = "In this tab" if is_own else "In another tab" if is_elsewhere else "Not open"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_describe(slot, where), width="stretch")
        label = "Open a copy" if is_elsewhere else "Open"
        if not is_own and st.button(label, key=f"open-{slot.name}"):
            if problem := keeping.take(this_link, slot, as_copy=slot.name in this_link.others):
                st.error(widgets.literal(problem))
            else:
                st.rerun()
        advice = "Close that tab first, or erase it there." if is_elsewhere else None
        with st.popover("Erase", key=f"ask-{slot.name}", disabled=is_elsewhere, help=advice):
            closing = " The study is closed here too." if is_own else ""
            st.write(f"This cannot be undone.{closing} Saved project files are not touched.")
            if st.button("Erase for good", key=f"erase-{slot.name}", type="primary"):
                keeping.erase(slot)
                st.rerun()


@st.dialog("Kept work", width="medium")
def show() -> None:
    this_link = keeping.link()
    if this_link.secret is None:
        cause = this_link.problem or "Keeping is turned off here."
        st.info(widgets.literal(f"{cause} Save the project before you close or reload this tab."))
        return
    st.caption(
        "Each tab's work is kept on the computer that runs Conjoint Lab, and only this browser "
        "can open it. It has the columns that have a role, and is erased when it has not been "
        f"used for {kept.days_kept():g} days. To keep it longer or pass it on, save the project."
    )
    keeping.problem()  # waits for the last decision to be written
    slots = kept.slots_of(this_link.secret)
    if not slots:
        st.info("Nothing is kept.")
    for slot in slots:
        with suppress(FileNotFoundError):  # its tab has just replaced a file
            _row(this_link, slot)
