"""The compiled readers of workbooks, SPSS and Stata files.

`isolated.call` runs this file as a script. It imports nothing from this package, so that it
starts quickly.
"""

import io
import pickle
import sys
from contextlib import suppress
from typing import Any


def _open(content: bytes) -> tuple[Any, dict[str, bool]]:
    """The workbook, and whether each of its sheets is hidden. Charts are left out."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return book, {sheet.name: sheet.visible != SheetVisibleEnum.Visible for sheet in sheets}


def sheet_names(content: bytes) -> list[str]:
    return list(_open(content)[1])


def sheets(content: bytes, wanted: str | None) -> tuple[dict[str, bool], dict[str, Any]]:
    """Whether each sheet is hidden; and the cells of the one that is wanted, or else of all.

    A sheet's cells are the index of its first column, and its filled rows by their numbers.
    """
    book, is_hidden = _open(content)
    cells = {}
    for title in [wanted] if wanted in is_hidden else is_hidden:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        rows = enumerate(sheet.iter_rows() if sheet.height else [], start=1)
        filled = {number: row for number, row in rows if row.count("") < len(row)}
        cells[sheet.name] = (sheet.start[1] if filled else 0), filled
    return is_hidden, cells


def labelled(
    content: bytes, is_spss: bool, encoding: str | None, most_cells: int, most_bytes: float
) -> tuple[int, int, int, Any]:
    """The counts of rows, columns and bytes; then the cells and value labels, unless too many."""
    import pyreadstat

    read: Any = pyreadstat.read_sav if is_spss else pyreadstat.read_dta

    def parse(**part: Any) -> Any:
        file = io.BytesIO(content)
        return read(
            file, encoding=encoding, disable_datetime_conversion=True, output_format="dict", **part
        )

    _, about = parse(metadataonly=True)
    rows, columns, first = about.number_rows, about.number_columns, about.column_names[0]
    if not rows:  # the header need not say
        rows = len(parse(usecols=[first], row_limit=most_cells // columns + 1)[0][first])
    size = rows * sum(about.variable_storage_width.values())
    fits = rows * columns <= most_cells and size <= most_bytes
    return rows, columns, size, (parse()[0], about.variable_value_labels) if fits else None


if __name__ == "__main__":
    reader, arguments, memory = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    pickle.dump(globals()[reader](*arguments), sys.stdout.buffer)
