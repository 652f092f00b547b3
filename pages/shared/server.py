"""What Streamlit's server needs beyond its settings, and the compiling that all tabs share."""

import functools
import gc
import threading

import streamlit as st
from streamlit import net_util
from streamlit.runtime.scriptrunner import get_script_run_ctx

from conjoint_core import LinearSVM, ordinal_path, read_ratings, read_study
from conjoint_core.errors import silent
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.models.base import Model
from conjoint_core.ordinal.model import SVOR
from conjoint_core.rating_simulation import snack_ratings
from conjoint_core.simulation import camera_study
from pages.shared.state import RatingsSession, Session, ratings_session, session

PREPARED: set[type] = set()


def stay_offline() -> None:
    """Stop Streamlit's only call home that no setting covers.

    When a foreign web page tries to connect, Streamlit asks a web service for this machine's
    public address, to compare the two. On loopback the answer can never matter.
    """
    for look_up in ("get_internal_ip", "get_external_ip"):
        setattr(net_util, look_up, lambda: None)


def free_memory() -> None:
    """Drop this tab's uploads, which Streamlit keeps while it is open, and any closed studies."""
    gc.collect()
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def _stop_work(tab: tuple[Session, RatingsSession]) -> None:
    tab[0].stop_work()
    tab[1].jobs.close()


@st.cache_resource(scope="session", on_release=_stop_work, show_spinner=False)
def stop_work_when_the_tab_goes() -> tuple[Session, RatingsSession]:
    """Streamlit releases a tab's cache as its connection ends, and has no other sign of that."""
    return session(), ratings_session()


def apologise(error: Exception) -> bool:
    """Show words in place of a traceback, which Streamlit still prints in the terminal."""
    cause = (
        "This computer ran out of memory."
        if isinstance(error, MemoryError)
        else "That is a fault in Conjoint Lab; the terminal that started it has the details."
    )
    st.error(f"This page could not be finished. {cause} Your study is still loaded.")
    return True


def prepare(kind: type[Model]) -> None:
    """Fit a toy study, so that the model's code is compiled or loaded."""
    toy, model = read_study(camera_study(respondents=3).table), kind()
    fit = model.folds(toy, silent)(toy.task_numbers == 0)(model, silent)
    Predictions(toy, fit.utilities(toy)).hit_rate()
    PREPARED.add(kind)


def prepare_paths() -> None:
    """The same for the engine of ordinal paths."""
    ordinal_path(read_ratings(snack_ratings(respondents=2, profiles=6).table)).at(1.0)
    PREPARED.add(SVOR)


@functools.cache
def compile_in_background() -> None:
    """Have the first model ready by the time a file arrives."""
    threading.Thread(target=prepare, args=(LinearSVM,), name="compile", daemon=True).start()
