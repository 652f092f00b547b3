"""Work that the dashboard keeps by itself. `docs/project-file.md` has the format.

It is a project file taken apart, so that a decision rewrites only a small index. Each column of the
data is a file named by its contents, which is written once.
"""

import hashlib
import io
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import pandas as pd
import platformdirs

from conjoint_core.errors import InputError
from conjoint_core.project import archive, data, migrations, schema, work
from conjoint_core.project.contents import Project
from conjoint_core.project.reading import Reading

DAYS_VARIABLE, FOLDER_VARIABLE = "CONJOINT_LAB_KEEP_DAYS", "CONJOINT_LAB_KEEP_DIR"
_USUAL_DAYS = 14
_DAY = 86_400  # seconds
_INDEX = "work.json"
_TOKEN = re.compile("[0-9a-f]{32}")


class _Table(msgspec.Struct):
    """The names of the files that hold a table."""

    description: str
    columns: list[str]


class _Index(msgspec.Struct):
    version: int  # of the project file
    name: str
    unsaved: bool
    tables: dict[str, _Table]  # by the project file's name for each
    work: Any


_WRITTEN: WeakKeyDictionary[Reading[Any], _Table] = WeakKeyDictionary()


def is_token(text: object) -> bool:
    return isinstance(text, str) and _TOKEN.fullmatch(text) is not None


def days_kept() -> float:
    """How long unused work stays; 0 if none is kept."""
    text = os.environ.get(DAYS_VARIABLE, "").strip() or str(_USUAL_DAYS)
    if not re.fullmatch(r"\d{1,4}(\.\d+)?", text):
        raise InputError(f"{DAYS_VARIABLE} must be a number of days, or 0; it is “{text}”.")
    return float(text)


def _root() -> Path:
    usual = platformdirs.user_state_path("conjoint-lab", appauthor=False) / "kept"
    return Path(os.environ.get(FOLDER_VARIABLE) or usual)


def _folders_in(folder: Path) -> list[Path]:
    """Only those that we can have made, in case the root is a folder with other things in it."""
    with suppress(OSError):
        return [path for path in folder.iterdir() if is_token(path.name)]
    return []


@dataclass(frozen=True)
class Slot:
    """The folder that holds one tab's work."""

    folder: Path

    @staticmethod
    def of(browser: str, name: str) -> "Slot":
        assert is_token(name)
        return Slot(_shelf(browser) / name)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_filled(self) -> bool:
        return os.path.exists(self.folder / _INDEX)  # noqa: PTH110 (Path's raises if it is barred)

    @property
    def used(self) -> float:
        """When it was last written."""
        return self.folder.stat().st_mtime

    @property
    def expires(self) -> float:
        return self.used + days_kept() * _DAY

    def title(self) -> str:
        try:
            return self._index().name
        except (OSError, msgspec.MsgspecError):
            return "Work that cannot be read"

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.iterdir())

    def erase(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def write(self, project: Project, *, unsaved: bool) -> None:
        """Whenever this is interrupted, the folder holds either the earlier work or this."""
        for folder in (self.folder.parent.parent, self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        readings = {archive.CHOICES: project.choices, archive.RATINGS: project.ratings}
        tables = {name: self._write_table(own) for name, own in readings.items() if own}
        index = _Index(schema.VERSION, project.name, unsaved, tables, work.pack(project))
        self._write_file(_INDEX, archive.to_json(index))
        needed = {_INDEX, *(name for table in tables.values() for name in _files_of(table))}
        for path in self.folder.iterdir():
            if path.name not in needed:
                path.unlink(missing_ok=True)

    def _write_table(self, reading: Reading[Any]) -> _Table:
        table = _WRITTEN.get(reading)
        if table and all((self.folder / name).exists() for name in _files_of(table)):
            return table
        description, cells = data.pack(reading)
        table = _WRITTEN[reading] = _Table(
            self._write_once(archive.to_json(description), ".json"),
            [self._write_once(_array_bytes(cells[name]), ".npy") for name in cells],
        )
        return table

    def _write_once(self, content: bytes, suffix: str) -> str:
        name = hashlib.sha256(content).hexdigest() + suffix
        if not (self.folder / name).exists():
            self._write_file(name, content)
        return name

    def _write_file(self, name: str, content: bytes) -> None:
        descriptor, partial = tempfile.mkstemp(dir=self.folder)  # for this account alone
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(self.folder / name)

    def read(self) -> tuple[Project, bool]:
        """The project, and whether it had unsaved work."""
        try:
            index = self._index()
            described = {
                name: msgspec.json.decode(self._read_file(table.description))
                for name, table in index.tables.items()
            }
            stored = {
                "format": schema.FORMAT,
                "version": index.version,
                "choices": described.get(archive.CHOICES),
                "ratings": described.get(archive.RATINGS),
                "work": index.work,
                "results": None,
            }

            def cells(name: str, header: list[str]) -> pd.DataFrame:
                files = map(self._read_file, index.tables[name].columns)
                columns = (np.load(io.BytesIO(content)) for content in files)
                return pd.DataFrame(dict(zip(header, columns, strict=True)))

            manifest = migrations.current_manifest(stored, index.name)
            return archive.rebuilt(manifest, cells), index.unsaved
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"The work that was kept cannot be opened. {cause}") from error

    def _index(self) -> _Index:
        return msgspec.json.decode((self.folder / _INDEX).read_bytes(), type=_Index)

    def _read_file(self, name: str) -> bytes:
        content = (self.folder / Path(name).name).read_bytes()
        if hashlib.sha256(content).hexdigest() != Path(name).stem:
            raise InputError("One of its files was altered.")
        return content


def _files_of(table: _Table) -> Iterator[str]:
    yield table.description
    yield from table.columns


def _array_bytes(column: pd.Series) -> bytes:
    file = io.BytesIO()
    np.save(file, column.to_numpy())
    return file.getvalue()


def _shelf(browser: str) -> Path:
    """A browser's folder. Its name does not give away the secret that opens it."""
    return _root() / hashlib.sha256(browser.encode()).hexdigest()[:32]


def slots_of(browser: str) -> list[Slot]:
    """This browser's kept work, the latest first."""
    _erase_expired(_shelf(browser))
    slots = (Slot(folder) for folder in _folders_in(_shelf(browser)))
    return sorted((slot for slot in slots if slot.is_filled), key=lambda slot: -slot.used)


def erase_expired() -> None:
    """Of every browser. With keeping off, that is everything."""
    for shelf in _folders_in(_root()):
        _erase_expired(shelf)
        with suppress(OSError):  # it is not empty
            shelf.rmdir()


def _erase_expired(shelf: Path) -> None:
    for slot in map(Slot, _folders_in(shelf)):
        with suppress(OSError):
            if slot.expires <= time.time():
                slot.erase()
