"""From CSV, SPSS and .cho files, workbooks and DataFrames to tables of text cells."""

import csv
import io
import os
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
from python_calamine import CalamineError

from conjoint_core import limits
from conjoint_core.errors import InputError
from conjoint_core.reading import cho
from conjoint_core.reading.options import Options
from conjoint_core.reading.table import BLANK, Column, Table

PROJECT_MANIFEST = "project.json"
_HEADER_WITHIN = 60  # rows
_SAMPLE_CHARACTERS = 200_000
_SNIFFED_CHARACTERS = 8_000
_QUESTIONNAIRE = 40  # columns, among which survey tools do repeat a name
_SPSS_STARTS = (b"$FL2", b"$FL3")
_ZIP_NAME_AT = 30
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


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


Source = str | os.PathLike[str] | Upload | pd.DataFrame


def load(source: Source) -> Upload | pd.DataFrame:
    return source if isinstance(source, Upload | pd.DataFrame) else _load(Path(source))


def lone_project(sources: Sequence[Source]) -> Upload | None:
    """The project file, if these loaded sources are one and nothing else."""
    only = sources[0] if len(sources) == 1 else None
    return only if isinstance(only, Upload) and only.is_project else None


def read_tables(sources: Sequence[Source], options: Options) -> list[Table]:
    """Every source's table, and a workbook's further sheets unless one is named."""
    if not sources:
        raise InputError("No file was given.")
    loaded = [load(source) for source in sources]
    for name in (s.name for s in loaded if isinstance(s, Upload) and s.is_project):
        raise InputError(
            f"{name} is a project file, which holds a whole study of choices. Open it by itself: "
            "on the Data page, or as a command's only FILE."
        )
    books = [(s.name, sheet_names(s)) for s in loaded if options.sheet and isinstance(s, Upload)]
    books = [(name, sheets) for name, sheets in books if sheets]
    if books and not any(options.sheet in sheets for _, sheets in books):
        raise InputError(
            f"{books[0][0]} has no sheet “{options.sheet}”; it has {', '.join(books[0][1])}."
        )
    tables = [table for source in loaded for table in _read_one(source, options)]
    rows, names = sum(map(len, tables)), ", ".join(table.name for table in tables)
    limits.check(rows, limits.ROWS, names, "rows", "Use a sample of the respondents.")
    return tables


def one_table(tables: list[Table], options: Options) -> Table:
    """The tables, which must have the same columns, stacked; spare sheets are left out."""
    first, *others = stack_alike([table for table in tables if not table.is_spare])
    if others:
        raise InputError(f"{others[0].name} has other columns than {first.name}. Give one of them.")
    unused = (f"{table.name} was not used." for table in tables if table.is_spare)
    return replace(first, decimal=options.decimal or first.decimal).noting(*unused)


def sheet_names(upload: Upload) -> list[str]:
    """The sheets of a workbook; none for any other file."""
    if not upload.content.startswith(_WORKBOOK_STARTS):
        return []
    try:
        with _open_workbook(upload) as book:
            return [str(name) for name in book.sheet_names]
    except InputError:
        return []


def _read_one(source: Upload | pd.DataFrame, options: Options) -> list[Table]:
    if isinstance(source, pd.DataFrame):
        in_index = [name for name in source.index.names if name and name not in source.columns]
        return [_of_frame("the DataFrame", source.reset_index(in_index) if in_index else source)]
    _check_size(source.name, len(source.content))
    if not source.content or source.content.isspace():
        raise InputError(f"{source.name} is empty. Export the survey's choices again.")
    if source.content.startswith(_WORKBOOK_STARTS):
        return _read_workbook(source, options.sheet)
    if source.content.startswith(_SPSS_STARTS):
        return [_read_spss(source)]
    return [_read_text(source, options.encoding)]


def _of_frame(name: str, frame: pd.DataFrame) -> Table:
    columns = [replace(c, name=_text(n)) for n, c in zip(frame, _columns(frame), strict=True)]
    return _table(name, columns, np.arange(1, len(frame) + 1))


def _read_spss(upload: Upload) -> Table:
    """Cells show their value labels, and the table keeps the codes beside them."""
    import pyreadstat

    try:
        _, about = pyreadstat.read_sav(io.BytesIO(upload.content), metadataonly=True)
        cells = (about.number_rows or 0) * about.number_columns
        limits.check(cells, limits.CELLS, upload.name, "cells", "Save only the needed variables.")
        frame, about = pyreadstat.read_sav(
            io.BytesIO(upload.content), disable_datetime_conversion=True
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{upload.name} cannot be opened as an SPSS file. Save it again."
        ) from error
    table = _of_frame(upload.name, frame)
    uncoded = {
        name: table.columns[name] for name in about.variable_value_labels if name in table.columns
    }
    for name, column in uncoded.items():
        words = {
            _text(code): _text(label) for code, label in about.variable_value_labels[name].items()
        }
        table.columns[name] = column.renamed([words.get(code, code) for code in column.labels])
    return replace(table, uncoded=uncoded)


def _check_size(name: str, size: int) -> None:
    remedy = "Remove the columns that the analysis does not need."
    limits.check(size / 1e6, limits.FILE_MEGABYTES, name, "MB", remedy)


def _load(path: Path) -> Upload:
    try:
        _check_size(path.name, path.stat().st_size)
        return Upload(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error


def _decode(upload: Upload, encoding: str | None) -> tuple[str, str]:
    """The file's encoding and text."""
    if encoding:
        try:
            return encoding, upload.content.decode(encoding)
        except UnicodeError as error:
            raise InputError(
                f"{upload.name} is not in the encoding {encoding}. Pick another."
            ) from error
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(upload.content, cp_isolation=encodings).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{upload.name} is neither a workbook nor text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as “CSV UTF-8” or as an Excel workbook, or pick its encoding."
        )
    return match.encoding, str(match)


def _read_text(upload: Upload, encoding: str | None) -> Table:
    if len(upload.content) > limits.ROWS:
        ends = upload.content.count(b"\n") or upload.content.count(b"\r")
        limits.check(
            ends - _HEADER_WITHIN,
            limits.ROWS + 1000,
            upload.name,
            "rows",
            "Use a sample of the respondents.",
        )
    encoding, sample = _decode(upload, encoding)
    if cho.is_cho(upload.name, sample[:_SNIFFED_CHARACTERS]):
        return cho.to_long(upload.name, sample.lstrip("\ufeff"))
    sample = sample[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Sniffer().sniff(
        sample[:_SNIFFED_CHARACTERS], delimiters=[",", ";", "\t", "|"]
    )
    separator = (dialect and dialect.delimiter) or ","
    try:
        lines = csv.reader(
            io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True
        )
        widths = [len(line) for line in islice(lines, _HEADER_WITHIN)]
        limits.check(max(widths, default=0), limits.COLUMNS, upload.name, "columns", "Remove some.")
        frame = pd.read_csv(
            io.BytesIO(upload.content),
            encoding=encoding,
            sep=separator,
            header=None,
            names=range(max(widths, default=0) + 1),
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            nrows=limits.ROWS + _HEADER_WITHIN + 1,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise _malformed(upload.name, str(error), separator) from error

    columns = _columns(frame)
    header = _find_header(upload.name, columns)
    for column in columns[widths[header] :]:
        if len(overflowing := np.flatnonzero(column.codes[header:])):
            raise _malformed(upload.name, f"in line {header + overflowing[0] + 1}", separator)
    table = _under_header(upload.name, columns, header)
    marks = Counter(filter(None, (column.own_mark() for column in table.columns.values())))
    unproved = "." if separator == "," or len(marks) > 1 else None
    return replace(table, decimal=next(iter(marks)) if len(marks) == 1 else unproved)


def _malformed(name: str, problem: str, separator: str) -> InputError:
    if line := re.search(r"in line (\d+)", problem):
        return InputError(
            f"Row {line[1]} of {name} has more cells than the header. Put quotation marks around "
            f"any text that contains “{separator}”, or save the file again from a spreadsheet."
        )
    row = re.search(r"at row (\d+)", problem)
    place = f"row {int(row[1]) + 1} of {name}" if row else name
    return InputError(f"A quotation mark in {place} is never closed. Close it or remove it.")


@contextmanager
def _open_workbook(upload: Upload) -> Iterator[pd.ExcelFile]:
    try:
        if upload.content.startswith(b"PK"):
            items = zipfile.ZipFile(io.BytesIO(upload.content)).infolist()
            unpacked = sum(item.file_size for item in items) / 1e6
            remedy = "Save the sheet with the choices as CSV."
            limits.check(unpacked, limits.UNPACKED_MEGABYTES, upload.name, "MB unpacked", remedy)
        with pd.ExcelFile(io.BytesIO(upload.content), engine="calamine") as book:
            yield book
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{upload.name} cannot be opened as a workbook: it is damaged, has a password or is "
            "another kind of file. Save it again as .xlsx or CSV."
        ) from error


def _check_extent(name: str, sheet: bytes) -> None:
    """A sheet is read as one rectangle, so a stray cell far away would take all memory."""
    last_row = re.compile(rb'<row r="(\d{1,8})"').match(sheet, max(sheet.rfind(b'<row r="'), 0))
    far = set(re.findall(rb'<c r="([A-Z]{3})\d+"[^>/]*>', sheet))
    width = max((sum((c - 64) * 26**k for k, c in enumerate(x[::-1])) for x in far), default=0)
    remedy = "Delete the cells far from the table, or save it as CSV."
    limits.check(width * int(last_row[1]) if last_row else 0, limits.CELLS, name, "cells", remedy)


def _read_workbook(upload: Upload, sheet: str | None) -> list[Table]:
    with _open_workbook(upload) as book:
        if upload.content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(upload.content))
            for item in (name for name in archive.namelist() if "worksheets/" in name):
                _check_extent(upload.name, archive.read(item))
        several, wanted = len(book.sheet_names) > 1, [sheet] if sheet in book.sheet_names else None
        sheets = pd.read_excel(book, sheet_name=wanted, header=None, dtype=object, na_filter=False)
    tables: list[Table] = []
    for title in sorted(sheets, key=lambda title: -len(sheets[title])):
        name, columns = upload.name + f" (sheet “{title}”)" * several, _columns(sheets[title])
        try:
            table = _under_header(name, columns, _find_header(name, columns))
        except InputError:
            if not tables:
                raise
            tables[0] = tables[0].noting(*[f"{name} was not used."] * bool(len(sheets[title])))
        else:
            tables.append(replace(table, is_spare=bool(tables)))
    return tables


def _text(value: object) -> str:
    """A cell as text, without padding or the noise that floating point adds to a number."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    text = " ".join(str(value).split())
    return text if text.isascii() else unicodedata.normalize("NFC", text).strip("\ufeff\u200b")


def _columns(frame: pd.DataFrame) -> list[Column]:
    """Each column's cells, as yet without a name."""
    columns = []
    for _, cells in frame.items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            codes, values = cells.array.codes, cells.cat.categories
        else:
            try:  # a float32's own text has none of the noise that it gains as a float64
                codes, values = pd.factorize(cells.astype(str) if cells.dtype == "f4" else cells)
            except TypeError:  # cells that hold lists
                codes, values = pd.factorize(cells.astype(str))
        columns.append(Column.of("", codes, [_text(value) for value in values.tolist()]))
    return columns


def _find_header(name: str, columns: list[Column]) -> int:
    """The first row that is nearly as full as any; rows above it are a title."""
    filled = np.sum([column.codes[:_HEADER_WITHIN] != BLANK for column in columns], axis=0)
    if not columns or filled.max(initial=0) < 2:
        raise InputError(
            f"No table was found in {name}. It needs a header, and columns for the answer and "
            "the attributes, each in a cell of its own."
        )
    # R and pandas write row numbers in a first column without a name.
    unnamed = (
        (filled == filled.max() - 1) & (filled > 1) & (columns[0].codes[:_HEADER_WITHIN] == BLANK)
    )
    return int(np.argmax((filled >= 0.75 * filled.max()) | unnamed))


def _under_header(name: str, columns: list[Column], header: int) -> Table:
    """Name the columns from their header row, and keep the rows below it."""
    repeats = np.logical_and.reduce([column.codes == column.codes[header] for column in columns])
    rows = np.flatnonzero(~repeats[header:]) + header
    named = [replace(column.take(rows), name=column.text(header)) for column in columns]
    notes = []
    if any(column.codes[:header].any() for column in columns):
        notes.append(f"The text above the header, row {header + 1} of {name}, was left out.")
    if repeats.sum() > 1:
        notes.append(f"Repeats of the header in {name} were left out: {repeats.sum() - 1}.")
    table = _table(name, named, rows + 1)
    return replace(table, notes=(*notes, *table.notes))


def _table(name: str, columns: list[Column], numbers: np.ndarray) -> Table:
    """Drop empty rows and columns, and make sure that each column has a name of its own."""
    named: dict[str, Column] = {}
    for position, column in enumerate(columns, start=1):
        title = column.name or f"Column {position}"
        if not column.values:
            continue
        if title in named and len(columns) > _QUESTIONNAIRE:
            title += f" (column {position})"
        if title in named:
            raise InputError(f"{name} has two columns named “{title}”. Rename or remove one.")
        named[title] = replace(column, name=title)
    if not named:
        raise InputError(f"{name} has a header but no rows under it. Export the choices again.")
    empty = [
        f"Column “{c.name}” is not used: it is empty." for c in columns if c.name and not c.values
    ]
    table = Table(named, (name,), np.zeros(len(numbers), np.int16), numbers, ".", tuple(empty))
    filled = np.logical_or.reduce([column.codes != BLANK for column in named.values()])
    return table if filled.all() else table.take(filled)


def stack_alike(tables: list[Table]) -> list[Table]:
    """Stack the files that have the same columns."""
    kinds: dict[object, list[Table]] = {}
    for table in tables:
        kinds.setdefault(
            table if table.is_spare else frozenset(map(str.casefold, table.columns)), []
        ).append(table)
    return [alike[0] if len(alike) == 1 else _stack(alike) for alike in kinds.values()]


def _stack(tables: list[Table]) -> Table:
    first = tables[0]
    keyed = [{name.casefold(): c for name, c in table.columns.items()} for table in tables]
    columns = {}
    for name in first.columns:
        parts = [own[name.casefold()] for own in keyed]
        offsets = np.cumsum([0, *(len(part.labels) for part in parts)])
        codes = np.concatenate(
            [part.codes.astype(np.int64) + offsets[i] for i, part in enumerate(parts)]
        )
        columns[name] = Column.of(name, codes, [label for part in parts for label in part.labels])
    return Table(
        columns,
        files=tuple(table.name for table in tables),
        row_files=np.repeat(np.arange(len(tables), dtype=np.int16), [len(t) for t in tables]),
        row_numbers=np.concatenate([table.row_numbers for table in tables]),
        decimal=first.decimal if len({table.decimal for table in tables}) == 1 else None,
        notes=tuple(note for table in tables for note in table.notes),
        origin=replace(
            first.origin, parts=tuple(x for table in tables for x in table.origin.parts)
        ),
    )
