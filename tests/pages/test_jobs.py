"""Work in the background: waiting, cancelling and starting again."""

import threading
import time
import weakref
from unittest import mock

import numpy as np
import pytest

from conjoint_core.progress import Cancelled
from pages.computing import waiting
from pages.session import jobs
from tests.support.pages import (
    checked,
    go,
    labelled,
    project,
    tab,
)


def test_cancelled_work_waits_to_be_asked_again(loaded):
    tab(loaded).jobs.stop("fit", project(loaded).model)
    assert "Cancelled" in go(loaded, "partworths").info[0].value
    labelled(loaded.button, "Start again").click()
    assert checked(loaded).get("plotly_chart")


def test_a_lost_connection_stops_only_what_is_running():
    held, release = jobs.Jobs(), threading.Event()
    held.get("done", 1, lambda _: "kept").result()
    running = held.get("running", 1, lambda progress: release.wait(30) and progress(1))
    held.cancel_running()
    release.set()
    assert (held.finished("done", 1), running.cancelled) == ("kept", True)


def test_a_replaced_run_does_not_take_its_slot_back():
    """Streamlit ends such a run by raising from its next call that draws."""
    slots = jobs.Jobs()

    def replaced(progress):
        while not slots.has("fit", "old"):
            time.sleep(0.001)
        slots.get("fit", "new", lambda _: "of the new run")
        raise Cancelled

    with mock.patch.object(waiting, "st") as st:
        st.empty().empty.side_effect = InterruptedError
        with pytest.raises(InterruptedError):
            waiting.wait_for(slots, "fit", "old", "Fitting…", replaced, lambda: None)
    assert slots.has("fit", "new")


def test_a_job_that_nobody_waits_for_stops(monkeypatch):
    monkeypatch.setattr(jobs, "_ABANDONED_AFTER", -1)
    with pytest.raises(Cancelled):
        jobs.Job("key", lambda progress: progress(0.5)).result()


def test_a_cancelled_job_lets_go_of_its_work_without_the_garbage_collector():
    held = []

    def work(progress):
        arrays = np.zeros(9)
        held.append(weakref.ref(arrays))
        raise Cancelled

    job = jobs.Job("key", work)
    assert job.wait(30)
    assert held[0]() is None


def test_new_settings_cancel_the_work_for_the_old(loaded):
    release = threading.Event()
    old = tab(loaded).jobs.get("slot", 1, lambda progress: release.wait(30) and progress(1))
    assert tab(loaded).jobs.get("slot", 2, lambda _: "new").result() == "new"
    release.set()
    with pytest.raises(Cancelled):
        old.result()
