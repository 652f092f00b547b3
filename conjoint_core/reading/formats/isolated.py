"""A damaged file can crash a compiled reader, so each runs in a process of its own."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.formats import native

Result = TypeVar("Result")
_LEAST_MEMORY, _GROWTH = 1_500 * 10**6, 300  # bytes, and more for each byte of the file


def call(reader: Callable[..., Result], content: bytes, *options: object, failure: str) -> Result:
    """What one of `native`'s readers returns. However it fails, `failure` is the message."""
    memory = min(_LEAST_MEMORY + _GROWTH * len(content), limits.READER_MEGABYTES * 10**6)
    try:
        done = subprocess.run(
            [sys.executable, "-P", native.__file__],
            input=pickle.dumps((reader.__name__, (content, *options), memory)),
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread would reserve memory
            capture_output=True,
            check=True,
        )
    except subprocess.CalledProcessError as error:
        error.add_note(error.stderr.decode(errors="replace"))
        raise InputError(failure) from error
    return pickle.loads(done.stdout)
