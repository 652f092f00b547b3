"""What can be given to read, and which format's reader gets it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.reading.formats import grid, labelled, text, workbook
from conjoint_core.reading.options import Options, UnusedOptionError
from conjoint_core.reading.tables.table import Table

PROJECT_MANIFEST = "project.json"
_ZIP_NAME_AT = 30
_FORMATS_OF_OPTIONS = {
    "sheet": {"workbook"},
    "encoding": {"text", "labelled"},
    "separator": {"text"},
}


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory."""

    name: str
    content: bytes

    @property
    def is_project(self) -> bool:
        """By its name, or by the first member of its archive in case it was renamed."""
        first = self.content.startswith(PROJECT_MANIFEST.encode(), _ZIP_NAME_AT)
        return self.name.lower().endswith(".conjoint") or (first and self.content[:2] == b"PK")

    @property
    def format(self) -> str:
        """“workbook”, “labelled” (SPSS or Stata) or “text”, by how the file starts."""
        if self.content.startswith(workbook.STARTS):
            return "workbook"
        if labelled.is_spss(self.content) or labelled.is_stata(self.content):
            return "labelled"
        return "text"

    @cached_property
    def sheets(self) -> list[str]:
        """The names of a workbook's sheets; none for any other file."""
        with suppress(InputError):
            if self.format == "workbook":
                return workbook.sheet_names(self.name, self.content)
        return []


Source = str | os.PathLike[str] | Upload | pd.DataFrame


def load(source: Source) -> Upload | pd.DataFrame:
    return source if isinstance(source, Upload | pd.DataFrame) else load_file(Path(source))


def lone_project(sources: Sequence[Source]) -> Upload | None:
    """The project file, if these loaded sources are one and nothing else."""
    only = sources[0] if len(sources) == 1 else None
    return only if isinstance(only, Upload) and only.is_project else None


def read_tables(sources: Sequence[Source], options: Options) -> list[Table]:
    """Every source's table, and a workbook's further sheets unless one is named."""
    if not sources:
        raise InputError("No file was given.")
    loaded = [load(source) for source in sources]
    uploads = [source for source in loaded if isinstance(source, Upload)]
    if projects := [upload for upload in uploads if upload.is_project]:
        raise InputError(
            f"{projects[0].name} is a project file, which holds a whole study. Open it by itself: "
            "on the Data page, or as a command's only FILE."
        )
    books = [upload for upload in uploads if options.sheet and upload.sheets]
    if books and not any(options.sheet in book.sheets for book in books):
        raise InputError(
            f"{books[0].name} has no sheet “{options.sheet}”; it has {', '.join(books[0].sheets)}."
        )
    tables = [table for source in loaded for table in _read_one(source, options)]
    rows, names = sum(map(len, tables)), ", ".join(table.name for table in tables)
    limits.check_rows(rows, names)
    for option, formats in _FORMATS_OF_OPTIONS.items():
        if getattr(options, option) and formats.isdisjoint(upload.format for upload in uploads):
            raise UnusedOptionError(option, names)
    return tables


def _read_one(source: Upload | pd.DataFrame, options: Options) -> list[Table]:
    if isinstance(source, pd.DataFrame):
        in_index = [name for name in source.index.names if name and name not in source.columns]
        return [
            grid.of_frame("the DataFrame", source.reset_index(in_index) if in_index else source)
        ]
    _check_size(source.name, len(source.content))
    if not source.content or source.content.isspace():
        raise InputError(f"{source.name} is empty. Export the survey's choices again.")
    if source.format == "workbook":
        return workbook.read(source.name, source.content, options.sheet)
    if source.format == "labelled":
        return [labelled.read(source.name, source.content, options.encoding)]
    return [text.read(source.name, source.content, options.encoding, options.separator)]


def _check_size(name: str, size: int) -> None:
    limits.check(size / 1e6, limits.FILE_MEGABYTES, name, "MB", limits.FEWER_COLUMNS)


def load_file(path: Path) -> Upload:
    try:
        _check_size(path.name, path.stat().st_size)
        return Upload(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
