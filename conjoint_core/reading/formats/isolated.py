"""A damaged file can crash a compiled reader, so each runs in a process of its own."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from conjoint_core import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.formats import native

Result = TypeVar("Result")


def call(reader: Callable[..., Result], *arguments: object, failure: str) -> Result:
    """What one of `native`'s readers returns. However it fails, `failure` is the message."""
    request = pickle.dumps((reader.__name__, arguments, limits.READER_MEGABYTES * 10**6))
    command = [sys.executable, "-P", native.__file__]
    try:
        done = subprocess.run(command, input=request, capture_output=True, check=True)
    except subprocess.CalledProcessError as error:
        error.add_note(error.stderr.decode(errors="replace"))
        raise InputError(failure) from error
    return pickle.loads(done.stdout)
