"""The compiled readers of workbooks and SPSS files. `isolated.call` runs this file as a script.

It imports nothing from this package, so that it starts quickly.
"""

import io
import pickle
import sys
from contextlib import suppress
from typing import Any


def _open(content: bytes) -> tuple[Any, list[str]]:
    """The workbook, and the names of its sheets that are no charts."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return book, [sheet.name for sheet in sheets]


def sheet_names(content: bytes) -> list[str]:
    return _open(content)[1]


def sheets(content: bytes, wanted: str | None) -> dict[str, dict[int, list[Any]] | None]:
    """Each sheet's filled rows by their numbers; None for those beside the one that is wanted."""
    book, titles = _open(content)
    by_title: dict[str, dict[int, list[Any]] | None] = dict.fromkeys(titles)
    for title in [wanted] if wanted in by_title else titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        rows = enumerate(sheet.iter_rows() if sheet.height else [], start=1)
        by_title[sheet.name] = {number: row for number, row in rows if row.count("") < len(row)}
    return by_title


def spss(content: bytes, most_cells: int, most_bytes: float) -> tuple[int, int, int, Any]:
    """The counts of rows, columns and bytes; then the cells and value labels, unless too many."""
    import pyreadstat

    def parse(**part: Any) -> Any:
        file = io.BytesIO(content)
        return pyreadstat.read_sav(
            file, disable_datetime_conversion=True, output_format="dict", **part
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
