"""Writing and opening the zip archive that a project file is."""

import io
import zipfile
from collections.abc import Callable, Mapping
from typing import IO

import msgspec
import numpy as np
import pandas as pd

from conjoint_core.data import limits
from conjoint_core.errors import InputError
from conjoint_core.project import data, migrations, schema, work
from conjoint_core.project.contents import Project, Results
from conjoint_core.project.reading import ChoiceReading, RatingReading
from conjoint_core.reading.files import PROJECT_MANIFEST, Source, Upload, load
from conjoint_core.reading.formats.archives import UNREADABLE

CHOICES, RATINGS, _UTILITIES = "data.csv", "ratings.csv", "utilities.csv"
_CHUNK = 2**20  # bytes
_MEGABYTES = {
    PROJECT_MANIFEST: 100,
    CHOICES: limits.UNPACKED_MEGABYTES,
    RATINGS: limits.UNPACKED_MEGABYTES,
    _UTILITIES: 500,
}


def to_bytes(project: Project) -> bytes:
    """The project as a file. Of the data, it has only the columns that have a role."""
    tables: dict[str, pd.DataFrame] = {}
    choices = ratings = results = None
    if project.choices:
        choices, tables[CHOICES] = data.pack(project.choices)
    if project.ratings:
        ratings, tables[RATINGS] = data.pack(project.ratings)
    if found := project.results:
        utilities = found.utilities
        tables[_UTILITIES] = utilities.set_axis(_level_header(utilities.shape[1]), axis=1)
        rates = {name: work.pack_rate(rate) for name, rate in found.hit_rates.items()}
        names = utilities.index.tolist(), utilities.columns.tolist()
        results = schema.Results(found.scale, found.objective, rates, *names)  # type: ignore[arg-type]
    manifest = schema.Manifest(
        schema.FORMAT, schema.VERSION, choices, ratings, work.pack(project), results
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(PROJECT_MANIFEST, msgspec.json.format(to_json(manifest), indent=1))
        for name, table in tables.items():
            archive.writestr(name, table.to_csv(index=False, lineterminator="\n"))
    return file.getvalue()


def open_project(source: Source) -> Project:
    """Open a project file. Raises `InputError` if it is damaged or of a newer version."""
    if not isinstance(upload := load(source), Upload):
        raise InputError("A DataFrame is no project file.")
    try:
        with zipfile.ZipFile(io.BytesIO(upload.content)) as archive:
            return _unpack(archive, upload.name)
    except migrations.NewerError:
        raise
    except (InputError, msgspec.MsgspecError) as error:
        raise _damaged(upload, str(error)) from error
    except UNREADABLE as error:
        raise _damaged(upload, "It is cut short, altered or another kind of file") from error


def rebuilt(manifest: schema.Manifest, cells: Callable[[str, list[str]], pd.DataFrame]) -> Project:
    """The project without its results. `cells` gives `CHOICES` or `RATINGS`, under a header."""
    if not (manifest.choices or manifest.ratings):
        raise InputError("It holds neither choices nor ratings.")
    project = Project()
    if stored := manifest.choices:
        table = cells(CHOICES, data.header(stored))
        project = project.with_reading(data.unpack(ChoiceReading, stored, table))
    if stored := manifest.ratings:
        table = cells(RATINGS, data.header(stored))
        project = project.with_reading(data.unpack(RatingReading, stored, table))
    return work.unpack(manifest.work, project)


def _damaged(upload: Upload, cause: str) -> InputError:
    return InputError(
        f"{upload.name} is damaged and was not opened. {cause.rstrip('. ')}. Use another copy of "
        "it, or start again from the survey's export."
    )


def to_json(stored: object) -> bytes:
    return msgspec.json.encode(stored, enc_hook=_plain)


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


def _unpack(archive: zipfile.ZipFile, file_name: str) -> Project:
    with _member(archive, PROJECT_MANIFEST) as member:
        text = member.read(_MEGABYTES[PROJECT_MANIFEST] * 10**6)  # whatever the stream holds
    manifest = migrations.current_manifest(msgspec.json.decode(text), file_name)
    project = rebuilt(manifest, lambda name, header: _numbers(archive, name, header, np.int32))
    if manifest.results is None:
        return project
    if manifest.results.respondents != project.study.respondents.tolist():
        raise InputError("Its utilities are of other respondents than its data.")
    return project.with_results(_results(archive, manifest.results))
