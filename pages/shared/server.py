"""What is done once for the whole server, whatever the number of browser tabs."""

import functools
import threading

from streamlit import net_util

from conjoint_core import LinearSVM, estimate, read_study
from conjoint_core.simulation import camera_study


def stay_offline() -> None:
    """Stop Streamlit's only call home that no setting covers.

    When a foreign web page tries to connect, Streamlit asks a web service for this machine's
    public address, to compare the two. On loopback the answer can never matter.
    """
    for look_up in ("get_internal_ip", "get_external_ip"):
        setattr(net_util, look_up, lambda: None)


@functools.cache
def compile_in_background() -> None:
    """Fit a toy study, so that the solver is compiled or loaded by the time a file arrives."""

    def fit() -> None:
        estimate(read_study(camera_study(respondents=3).table), LinearSVM()).validation.hit_rate()

    threading.Thread(target=fit, name="compile", daemon=True).start()
