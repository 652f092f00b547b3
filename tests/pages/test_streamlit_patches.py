"""`app.py` patches Streamlit. Each probe has a new process, where nothing else can have done so.

The probes also run without `app.py`, to show when Streamlit no longer needs a patch.
"""

import subprocess
import sys
import tomllib

from conjoint_core.data import limits
from conjoint_core.resources import ROOT

KEPT_MESSAGES = """
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

download, text, queue = ForwardMsg(), ForwardMsg(), ForwardMsgQueue()
download.backend_operation_response.deferred_file.url = "/media/project.conjoint"
text.delta.new_element.markdown.body = "From the run before"
queue.enqueue(download)
queue.enqueue(text)
queue.clear(retain_lifecycle_msgs=True)
print([message.WhichOneof("type") for message in queue.flush()])
"""

LOOK_UPS = """
from unittest import mock
from streamlit.web.server.server_util import is_url_from_allowed_origins

with mock.patch("requests.get") as get, mock.patch("socket.socket") as opened:
    get.return_value.text = "192.0.2.1"
    assert not is_url_from_allowed_origins("https://foreign.invalid")
print(f"request: {get.called}, socket: {opened.called}")
"""


def printed_by(script):
    ran = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.strip()


def test_a_finished_download_outlives_the_start_of_a_run():
    assert printed_by(KEPT_MESSAGES) == "[]"
    assert printed_by(f"import app\n{KEPT_MESSAGES}") == "['backend_operation_response']"


def test_a_foreign_page_causes_no_look_up():
    assert printed_by(LOOK_UPS) == "request: True, socket: True"
    assert printed_by(f"import app\n{LOOK_UPS}") == "request: False, socket: False"


def test_the_settings_keep_everything_on_this_machine():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["server"]["maxUploadSize"] == limits.FILE_MEGABYTES
    assert config["browser"]["gatherUsageStats"] is False
