"""What workbooks and project files share as zip archives."""

import lzma
import zipfile
import zlib

START = b"PK\x03\x04"
UNREADABLE = (  # all that `zipfile` raises on a damaged one
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
