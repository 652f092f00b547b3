"""Writing and opening the zip archive that a project file is."""

import io
import zipfile
from collections.abc import Mapping
from typing import IO

import msgspec
import numpy as np
import pandas as pd

from conjoint_core import limits
from conjoint_core.errors import InputError
from conjoint_core.evaluation.splits import holdout_tasks
from conjoint_core.project import data, schema, work
from conjoint_core.project.contents import Project, Results
from conjoint_core.reading.files import PROJECT_MANIFEST, Source, Upload, load
from conjoint_core.reading.formats.archives import UNREADABLE
from conjoint_core.reading.long import build_study

_DATA, _UTILITIES = "data.csv", "utilities.csv"
_CHUNK = 2**20  # bytes
_MEGABYTES = {PROJECT_MANIFEST: 100, _DATA: limits.UNPACKED_MEGABYTES, _UTILITIES: 500}


class _NewerError(InputError):
    """The file is sound, but of a later version."""


def to_bytes(project: Project) -> bytes:
    """The project as a file. Of the data, it has only the columns that have a role."""
    stored, cells = data.pack(project)
    tables, results = {_DATA: cells}, None
    if found := project.results:
        utilities = found.utilities
        tables[_UTILITIES] = utilities.set_axis(_level_header(utilities.shape[1]), axis=1)
        rates = {name: work.pack_rate(rate) for name, rate in found.hit_rates.items()}
        names = utilities.index.tolist(), utilities.columns.tolist()
        results = schema.Results(found.scale, found.objective, rates, *names)  # type: ignore[arg-type]
    manifest = schema.Manifest(
        format=schema.FORMAT,
        version=schema.VERSION,
        name=project.name,
        data=stored,
        excluded=sorted(project.excluded),
        holdout=project.holdout,
        model=work.pack_model(project.model),
        awaits_tuning=project.awaits_tuning,
        tunings=[work.pack_tuning(each) for each in project.tunings],
        results=results,
        plan=project.plan,
        clusters=dict(project.clusters),
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        text = msgspec.json.encode(manifest, enc_hook=_plain)
        archive.writestr(PROJECT_MANIFEST, msgspec.json.format(text, indent=1))
        for name, table in tables.items():
            archive.writestr(name, table.to_csv(index=False, lineterminator="\n"))
    return file.getvalue()


def open_project(source: Source) -> Project:
    """Open a project file. Raises `InputError` if it is damaged or of a newer version."""
    if not isinstance(upload := load(source), Upload):
        raise InputError("A DataFrame is no project file.")
    try:
        with zipfile.ZipFile(io.BytesIO(upload.content)) as archive:
            return _unpack(archive, _manifest(archive, upload.name))
    except _NewerError:
        raise
    except (InputError, msgspec.MsgspecError) as error:
        raise _damaged(upload, str(error)) from error
    except UNREADABLE as error:
        raise _damaged(upload, "It is cut short, altered or another kind of file") from error


def _damaged(upload: Upload, cause: str) -> InputError:
    return InputError(
        f"{upload.name} is damaged and was not opened. {cause.rstrip('. ')}. Use another copy of "
        "it, or start again from the survey's export."
    )


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    raise NotImplementedError(f"{type(value)} cannot be saved.")


def _level_header(count: int) -> list[str]:
    return [f"level_{number + 1}" for number in range(count)]


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    if name not in archive.namelist():
        raise InputError(f"It has no {name}.")
    item = archive.getinfo(name)
    if item.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"Its {name} is packed in an unknown way.")
    limits.check(item.file_size / 1e6, _MEGABYTES[name], f"Its {name}", "MB unpacked", "")
    return archive.open(item)


def _manifest(archive: zipfile.ZipFile, name: str) -> schema.Manifest:
    with _member(archive, PROJECT_MANIFEST) as member:
        text = member.read(_MEGABYTES[PROJECT_MANIFEST] * 10**6)  # whatever the stream holds
    header = msgspec.json.decode(text, type=schema.Header)
    if header.format != schema.FORMAT:
        raise InputError("It was not saved by Conjoint Lab.")
    if header.version > schema.VERSION:
        raise _NewerError(
            f"{name} was saved by a newer Conjoint Lab (file version {header.version}; this one "
            f"reads up to {schema.VERSION}). Update Conjoint Lab to open it."
        )
    return msgspec.json.decode(text, type=schema.Manifest)


def _measure(archive: zipfile.ZipFile, name: str, header: list[str]) -> None:
    """Count the rows and cells of a table without holding it."""
    rows = commas = 0
    with _member(archive, name) as member:
        first = member.readline(_CHUNK)
        while chunk := member.read(_CHUNK):
            rows, commas = rows + chunk.count(b"\n"), commas + chunk.count(b",")
            limits.check(rows, limits.ROWS, f"Its {name}", "rows or more", "")
    if first.strip() != ",".join(header).encode() or not rows:
        raise InputError(f"Its {name} is empty, or has other columns than {PROJECT_MANIFEST}.")
    if not 0 <= commas - rows * (len(header) - 1) < len(header):
        raise InputError(f"Its {name} has a row with too few or too many cells.")


def _numbers(archive: zipfile.ZipFile, name: str, header: list[str], kind: type) -> pd.DataFrame:
    _measure(archive, name, header)
    try:
        with io.TextIOWrapper(_member(archive, name), "utf-8") as text:
            cells: np.ndarray = np.loadtxt(text, kind, None, ",", skiprows=1, ndmin=2)
        return pd.DataFrame(cells, columns=header, copy=False)
    except ValueError as error:
        raise InputError(f"Its {name} has a cell that is missing or no valid number.") from error


def _results(archive: zipfile.ZipFile, stored: schema.Results) -> Results:
    values = _numbers(archive, _UTILITIES, _level_header(len(stored.levels)), np.float64).to_numpy()
    if len(values) != len(stored.respondents) or not np.isfinite(values).all():
        raise InputError(f"Its {_UTILITIES} does not have a row of numbers for each respondent.")
    utilities = pd.DataFrame(values, pd.Index(stored.respondents, name="respondent"), stored.levels)
    rates = {str(name): work.unpack_rate(rate) for name, rate in stored.hit_rates.items()}
    return Results(utilities, stored.scale, stored.objective, rates)


def _unpack(archive: zipfile.ZipFile, manifest: schema.Manifest) -> Project:
    cells = _numbers(archive, _DATA, data.header(manifest.data), np.int32)
    roles, options = data.unpack(manifest.data, cells)
    whole = build_study(roles, options)
    if data.digest(whole) != manifest.data.choices_sha256:
        raise InputError("Its choices are not the ones that were saved.")
    work.check_plan(manifest.plan)
    project = Project(
        name=manifest.name,
        roles=roles,
        options=options,
        whole=whole,
        holdout=manifest.holdout,
        excluded=frozenset(manifest.excluded),
        model=work.unpack_model(manifest.model),
        awaits_tuning=manifest.awaits_tuning,
        tunings=tuple(map(work.unpack_tuning, manifest.tunings)),
        results=_results(archive, manifest.results) if manifest.results else None,
        plan=manifest.plan,
        clusters=manifest.clusters,
    )
    study = project.study  # refuses exclusions that are nobody, or everybody
    holdout_tasks(study, project.holdout)  # and a holdout that leaves nothing
    if manifest.results and manifest.results.respondents != study.respondents.tolist():
        raise InputError("Its utilities are of other respondents than its data.")
    return project
