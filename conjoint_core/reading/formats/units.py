"""The % and currency signs of an xlsx file. They are in a cell's format: 5% is stored as 0.05."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from conjoint_core.reading.formats import archives

_BUILT_IN = {5: "$0", 6: "$0", 7: "$0.00", 8: "$0.00", 9: "0%", 10: "0.00%", 42: "$0", 44: "$0.00"}
_SIGN = re.compile(r"%|[A-Z]{0,2}[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|SEK|NOK|DKK|kr")
_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*? s="(\d{1,9})"')


class _Unit(NamedTuple):
    sign: str
    is_before: bool
    decimals: int
    factor: int

    def shown(self, number: float) -> str:
        """As Excel shows the number, but never rounded."""
        size = float(f"{abs(number) * self.factor:.15g}")
        digits = f"{size:.{self.decimals}f}"
        if float(digits) != size:
            digits = f"{size:.15g}"
        minus, gap = "-" if number < 0 else "", "" if self.sign == "%" else " "
        return (
            f"{minus}{self.sign}{digits}" if self.is_before else f"{minus}{digits}{gap}{self.sign}"
        )


def restore(content: bytes, sheets: dict[str, tuple[int, dict[int, list[Any]]]]) -> None:
    """Write the signs into the sheets' cells, as `native.sheets` gives them.

    Other kinds of workbook, and those whose formats are damaged, keep their bare numbers.
    """
    with (
        suppress(KeyError, *archives.UNREADABLE),
        zipfile.ZipFile(io.BytesIO(content)) as archive,
    ):
        if units := _units_by_style(archive.read("xl/styles.xml").decode()):
            for title, part in _parts(archive):
                if title in sheets:
                    _restore_sheet(archive.read(part), units, *sheets[title])


def _restore_sheet(
    xml: bytes, units: dict[int, _Unit], first_column: int, rows: dict[int, list[Any]]
) -> None:
    for match in _CELL.finditer(xml):
        unit, row = units.get(int(match[3])), rows.get(int(match[2]))
        if unit is None or row is None:
            continue
        place = column_number(match[1]) - 1 - first_column
        if 0 <= place < len(row) and type(row[place]) in (int, float):
            may_be_none = row[place] == 0 and 2 * (row.count(0) + row.count("")) >= len(row)
            if not may_be_none:  # a None row is known by its plain zeros
                row[place] = unit.shown(row[place])


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _tags(xml: str, name: str) -> Iterator[dict[str, str]]:
    """The XML attributes of each element with this name."""
    for tag in re.findall(rf"<(?:\w+:)?{name}\s[^<>]{{0,2000}}>", xml):
        yield {key: html.unescape(value) for key, value in re.findall(r'(\w+)="([^"]*)"', tag)}


def _parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's title, and its file in the archive."""
    links = _tags(archive.read("xl/_rels/workbook.xml.rels").decode(), "Relationship")
    targets = {link["Id"]: link["Target"] for link in links}
    for sheet in _tags(archive.read("xl/workbook.xml").decode(), "sheet"):
        target = targets[sheet["id"]]
        yield sheet["name"], target[1:] if target.startswith("/") else f"xl/{target}"


def _units_by_style(styles: str) -> dict[int, _Unit]:
    before, _, cell_styles = styles.partition("cellXfs")
    formats = _BUILT_IN | {int(f["numFmtId"]): f["formatCode"] for f in _tags(before, "numFmt")}
    units = (
        _unit(formats.get(int(style.get("numFmtId", 0)), ""))
        for style in _tags(cell_styles.partition("cellXfs")[0], "xf")
    )
    return {style: unit for style, unit in enumerate(units) if unit}


def _unit(code: str) -> _Unit | None:
    """The unit of a format such as `0.0%`, `"$"#,##0.00` or `#,##0 [$€-407]`."""
    code = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r"\1", code.partition(";")[0])
    code = re.sub(r"\[[^\]]*\]|[_*].", "", code)  # colours and padding
    sign, digits = _SIGN.search(code), re.search(r"[0#][0#,]*(?:\.(0*))?", code)
    if not sign or not digits:
        return None
    is_percentage = "%" in re.sub(r'"[^"]*"|\\.', "", code)  # a quoted % is only text
    is_before = sign.start() < digits.start() and sign[0] != "%"
    return _Unit(sign[0], is_before, len(digits[1] or ""), 100 if is_percentage else 1)
