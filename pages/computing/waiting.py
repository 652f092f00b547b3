"""Waiting for a job, with a progress bar and a way to cancel."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar

import streamlit as st

from conjoint_core.errors import ConjointError
from conjoint_core.progress import Cancelled, Progress
from pages.session.jobs import Jobs
from pages.ui import widgets
from pages.ui.ending import end_page

Result = TypeVar("Result")

_QUIET_SECONDS = 0.4  # a bar that only flashes is worse than none
_REDRAW_SECONDS = 0.2


def wait_for(
    jobs: Jobs,
    slot: str,
    key: Hashable,
    doing: str,
    work: Callable[[Progress], Result],
    on_cancel: Callable[[], None],
    quiet: float = _QUIET_SECONDS,
) -> Result:
    """Wait for the work. Any click interrupts the wait, and the work goes on meanwhile."""
    place = st.empty()
    while True:
        job = jobs.get(slot, key, work)
        if not job.wait(quiet):
            row = place.container(horizontal=True, vertical_alignment="bottom")
            bar = row.progress(job.share_done, doing)
            row.button("Cancel", on_click=on_cancel, key=f"cancel-{slot}-{id(job)}")
            while not job.wait(_REDRAW_SECONDS):
                bar.progress(job.share_done, doing)
            place.empty()
        with suppress(Cancelled):  # taken for abandoned, as when the computer slept
            return job.result()
        place.empty()  # ends a run that a newer one has replaced, before it takes the slot back


def compute(
    jobs: Jobs,
    slot: str,
    key: Hashable,
    doing: str,
    work: Callable[[Progress], Result],
    quiet: float = _QUIET_SECONDS,
) -> Result:
    """The work's result. If it fails or is cancelled, say so and end the page here."""
    if slot in jobs.stopped and jobs.stopped[slot] == key:
        st.info(f"Cancelled: {doing[0].lower()}{doing[1:].rstrip('…')}.")
        st.button("Start again", on_click=jobs.stopped.clear)
        end_page()
    try:
        return wait_for(jobs, slot, key, doing, work, lambda: jobs.stop(slot, key), quiet)
    except ConjointError as error:
        st.error(widgets.literal(error))
        end_page()
