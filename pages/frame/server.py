"""What Streamlit's server needs beyond its settings."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache

import streamlit as st
from streamlit import net_util
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.scriptrunner import get_script_run_ctx

from conjoint_core import InputError
from conjoint_core.project import kept
from pages.session.tab import Tab, tab

_SWEEP_SECONDS = 3_600


def stay_offline() -> None:
    """Stop Streamlit's only call home that no setting covers.

    When a foreign web page tries to connect, Streamlit asks a web service for this machine's
    public address, to compare the two. On loopback the answer can never matter.
    """
    for look_up in ("get_internal_ip", "get_external_ip"):
        setattr(net_util, look_up, lambda: None)


@cache
def deliver_every_download() -> None:
    """Keep a finished download's message, which Streamlit drops if a run starts just then.

    The button would spin for three minutes, and no file would come.
    """
    name = "_is_retained_on_clear"
    if usual := getattr(forward_msg_queue, name, None):

        def is_kept(message: ForwardMsg, *others: object) -> bool:
            return message.HasField("backend_operation_response") or usual(message, *others)

        setattr(forward_msg_queue, name, is_kept)


def free_memory() -> None:
    """Drop this tab's uploads, which Streamlit keeps while it is open, and any closed studies."""
    gc.collect()
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


@st.cache_resource(scope="session", on_release=Tab.stop_work, show_spinner=False)
def stop_work_when_the_tab_goes() -> Tab:
    """Streamlit releases a tab's cache as its connection ends, and has no other sign of that."""
    return tab()


@asynccontextmanager
async def expire_kept_work(_app: object) -> AsyncIterator[None]:
    """For as long as the server runs, whether or not anyone visits."""

    async def sweep() -> None:
        while True:
            with suppress(InputError):  # a wrong number of days, which every page names
                await asyncio.to_thread(kept.erase_expired)
            await asyncio.sleep(_SWEEP_SECONDS)

    sweeping = asyncio.create_task(sweep())
    yield
    sweeping.cancel()


def apologise(error: Exception) -> bool:
    """Show words in place of a traceback, which Streamlit still prints in the terminal."""
    cause = (
        "This computer ran out of memory."
        if isinstance(error, MemoryError)
        else "That is a fault in Conjoint Lab; the terminal that started it has the details."
    )
    st.error(f"This page could not be finished. {cause} Your study is still loaded.")
    return True
