"""The folder of `--out`, in which nothing of the analyst's is ever destroyed.

Each command keeps a record there of what it last wrote. A file that still matches the record may
be replaced or removed; anything else in the way is moved into a subfolder.
"""

import hashlib
import itertools
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import pandas as pd

from conjoint_core.errors import InputError
from conjoint_core.project import FILE_NAME
from conjoint_core.results.csv_files import to_csv


class Outputs(NamedTuple):
    """The names of the files that a command writes."""

    command: str
    always: tuple[str, ...]
    sometimes: tuple[str, ...] = ()


class Written(NamedTuple):
    """What to tell the analyst."""

    lines: Sequence[str] = ()
    notes: Sequence[str] = ()


class _Record(msgspec.Struct):
    """A stored format, which `docs/reference.md` describes."""

    version: Literal[1]
    sha256: dict[str, str]  # by file name


class _Move(NamedTuple):
    source: Path
    target: Path


def csv_files(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    return {f"{name}.csv": to_csv(table) for name, table in tables.items()}


def checked_folder(
    given: Path | None, outputs: Outputs, data: Sequence[str], id_list: Path | None = None
) -> "Folder | None":
    """The folder that was asked for, if any. Refuses one that the run could not write to."""
    if given is None:
        return None
    path, data_files = Path(os.path.realpath(given)), [Path(file) for file in data]
    with _failing_in_words(given):
        nearest = next(each for each in (path, *path.parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    for name in (*outputs.always, *outputs.sometimes):
        # A project is carried forward, so the command can be repeated on its successor.
        if name != FILE_NAME and _is_among(path / name, data_files):
            raise InputError(
                f"{given / name} is this run's data, and {outputs.command} writes a file of that "
                "name. Give --out another folder, or rename the file."
            )
    inputs = [*data_files, id_list] if id_list else data_files
    return Folder(given, path, outputs, inputs)


@dataclass(frozen=True)
class Folder:
    shown: Path  # as the analyst typed it
    path: Path
    outputs: Outputs
    inputs: Sequence[Path]

    @property
    def _record(self) -> Path:
        return self.path / f".conjoint-lab-{self.outputs.command}.json"

    def write(self, files: Mapping[str, bytes]) -> Written:
        """Put these in place of the command's earlier run: all of them, or none."""
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        record = msgspec.json.encode(_Record(version=1, sha256=digests))
        with _failing_in_words(self.shown):
            self.path.mkdir(parents=True, exist_ok=True)
            dropped, kept = self._in_the_way(digests)
            aside = self._unused_subfolder()
            self._swap({**files, self._record.name: record}, dropped, kept, aside)
        lines = [f"Wrote {self.shown / name}" for name in files]
        lines += [
            f"Removed {self.shown / name}, of the earlier run"
            for name in dropped
            if name not in files and name != self._record.name
        ]
        if not kept:
            return Written(lines)
        moved = f"Moved to {self.shown / aside.name}, so that nothing of yours is lost"
        return Written(lines, [f"{moved}: {', '.join(kept)}."])

    def _recorded(self) -> dict[str, str] | None:
        """None if the record is missing, damaged or of a later version: it then proves nothing."""
        try:
            return msgspec.json.decode(self._record.read_bytes(), type=_Record).sha256
        except (OSError, UnicodeError, msgspec.MsgspecError):
            return None

    def _earlier_run(self, recorded: Mapping[str, str] | None) -> set[str]:
        """The files that the command's last run left; without a record, going by their names."""
        present = {entry.name for entry in self.path.iterdir()}
        if recorded is not None:
            return present.intersection(recorded)
        if present.isdisjoint(self.outputs.always):
            return set()
        return present.intersection([*self.outputs.always, *self.outputs.sometimes])

    def _in_the_way(self, new: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """The names of what has to go: what nobody can miss, and what must be kept."""
        recorded = self._recorded()
        dropped, kept = [], []
        for name in sorted({*new, *self._earlier_run(recorded)}):
            file = self.path / name
            is_input = _is_among(file, self.inputs)
            if not os.path.lexists(file) or (is_input and name not in new):
                continue
            digest = _digest(file)
            is_written_again = digest == new.get(name)
            is_our_own = recorded is not None and digest == recorded.get(name) and not is_input
            if digest is not None and (is_written_again or is_our_own):
                dropped.append(name)
            else:
                kept.append(name)
        if recorded is not None:
            dropped.append(self._record.name)
        elif os.path.lexists(self._record):
            kept.append(self._record.name)
        return dropped, kept

    def _unused_subfolder(self) -> Path:
        candidates = (self.path / f"earlier-{number}" for number in itertools.count(1))
        return next(each for each in candidates if not os.path.lexists(each))

    def _swap(
        self, files: Mapping[str, bytes], dropped: list[str], kept: list[str], aside: Path
    ) -> None:
        """Write everything out of sight, then only rename, which is quick and can be undone."""
        stage = self.path / f".conjoint-lab-{uuid.uuid4().hex[:8]}.part"
        moves = [
            *(_Move(self.path / name, aside / name) for name in kept),
            *(_Move(self.path / name, stage / f"old-{name}") for name in dropped),
            *(_Move(stage / name, self.path / name) for name in files),
        ]
        begun: list[_Move] = []
        try:
            stage.mkdir()
            for name, content in files.items():
                (stage / name).write_bytes(content)
            if kept:
                aside.mkdir()
            for move in moves:
                begun.append(move)  # first, since Ctrl-C can come between any two lines
                move.source.rename(move.target)
        except BaseException:
            _undo(begun)  # if even this fails, the stage stays, with the earlier files in it
            shutil.rmtree(stage, ignore_errors=True)
            with suppress(OSError):
                aside.rmdir()
            raise
        shutil.rmtree(stage, ignore_errors=True)


def _undo(moves: Sequence[_Move]) -> None:
    for source, target in reversed(moves):
        if os.path.lexists(target) and not os.path.lexists(source):
            target.rename(source)


def _is_among(file: Path, others: Sequence[Path]) -> bool:
    """Whether it is one of them, by whatever link or spelling."""
    for other in others:
        with suppress(OSError):
            if file.samefile(other):
                return True
    return False


def _digest(file: Path) -> str | None:
    """None for what no command writes: a link, a folder, or a file that cannot be read."""
    if file.is_symlink() or not file.is_file():
        return None
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError:
        return None


@contextmanager
def _failing_in_words(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from error
