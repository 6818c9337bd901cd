"""What fastexcel does not tell of a workbook, read from its XML before it is loaded.

fastexcel holds every cell up to the farthest one, with a copy of each repeated text, and aborts the
process when memory runs out. It also cannot tell a formula from the value stored beside it, or see
that a cell is shown in percent or as a duration.
"""

import io
import lzma
import posixpath
import re
import string
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import BadZipFile, ZipFile

from rademacher.core.errors import InputError
from rademacher.io.files import damaged
from rademacher.tables.units import Unit

MOST_BYTES = 2**28
MOST_CELLS = 10_000_000
MOST_TEXT = 2**27
_INSTEAD = "save the table as CSV or Parquet"
_DAMAGE = (
    *(BadZipFile, zlib.error, lzma.LZMAError, ParseError),
    *(EOFError, OSError, RuntimeError, ValueError, LookupError),
)
_BUILT_IN_FORMATS = {
    **dict.fromkeys(["9", "10"], "0%"),
    **dict.fromkeys(["18", "19", "20", "21", "45", "46", "47"], "h:mm:ss"),
}
# Quoted or escaped text, and colours and locales in brackets, do not bear on the value.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]')
_SECONDS = {"D": 86_400, "H": 3600, "M": 60, "S": 1}

_Result = Literal["absent", "placeholder", "calculated"]


class _SheetCell(NamedTuple):
    """A cell that holds a value or a formula. Rows and columns count from 1."""

    sheet: str
    row: int
    column: int
    is_percent: bool
    result: _Result | None
    """What is stored for the cell's formula, if it has one."""
    seconds: float | None = None
    """The length of time, if the cell is shown as one."""
    characters: int = 0
    """The text that the cell repeats. A row's first cell may count that of the whole row."""


@dataclass
class SheetFacts:
    """The extent, formulas and units of one sheet. Rows and columns count from 1."""

    height: int = 0
    width: int = 0
    first_column: int = 2**31
    """The leftmost column that holds anything, which is where fastexcel starts."""
    percent_rows: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By column, the rows of the numbers that are shown in percent."""
    seconds: dict[int, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))
    """By column and row, the durations, which fastexcel would round or drop."""
    formulas: dict[tuple[int, _Result], int] = field(default_factory=dict)
    """The first row of a formula, by its column and its kind of result."""

    @property
    def uncalculated(self) -> str | None:
        """A cell whose formula has no value. A 0 is real in a column that has other results."""
        for (column, result), row in self.formulas.items():
            is_real = result != "absent" and (column, "calculated") in self.formulas
            if not is_real:
                return f"{_letters(column)}{row}"
        return None


def survey(raw: bytes, source: str) -> dict[str, SheetFacts]:
    """Refuse a workbook past the limits, or return the facts of each sheet."""
    sheets: dict[str, SheetFacts] = defaultdict(SheetFacts)
    characters = 0
    for cell in _cells(raw, source):
        if (characters := characters + cell.characters) > MOST_TEXT:
            raise InputError(
                f"{source} has over {MOST_TEXT >> 20} MiB of text in its cells, the limit for a "
                f"workbook. Delete the columns of long text, or {_INSTEAD}."
            )
        facts = sheets[cell.sheet]
        if cell.row > facts.height or cell.column > facts.width:
            facts.height, facts.width = max(facts.height, cell.row), max(facts.width, cell.column)
            if sum(each.height * each.width for each in sheets.values()) > MOST_CELLS:
                raise InputError(
                    f"{source} has a sheet that reaches column {_letters(facts.width)} and row "
                    f"{facts.height:,}, which takes it over the limit of {MOST_CELLS:,} cells for "
                    f"a workbook. Delete any stray cells out there, or {_INSTEAD}."
                )
        facts.first_column = min(facts.first_column, cell.column)
        if cell.is_percent:
            facts.percent_rows[cell.column].append(cell.row)
        if cell.seconds is not None:
            facts.seconds[cell.column][cell.row] = cell.seconds
        if cell.result:
            facts.formulas.setdefault((cell.column, cell.result), cell.row)
    return sheets


def _cells(raw: bytes, source: str) -> Iterator[_SheetCell]:
    """Yield the cells that bear on the facts, of a workbook that is a zip archive of XML."""
    if not raw.startswith(b"PK"):
        return
    try:
        with ZipFile(io.BytesIO(raw)) as book:
            parts = [p for p in book.infolist() if re.search(r"\.(xml|rels|bin)$", p.filename)]
            if sum(part.file_size for part in parts) > MOST_BYTES:
                raise InputError(
                    f"{source} unpacks to over {MOST_BYTES >> 20} MiB, the limit for a workbook. "
                    f"Delete what is not needed, or {_INSTEAD}."
                )
            yield from _ods_cells(book) if "content.xml" in book.namelist() else _xlsx_cells(book)
    except InputError:
        raise
    except _DAMAGE as error:
        raise damaged(source, "an Excel workbook", error) from None


def _xlsx_cells(book: ZipFile) -> Iterator[_SheetCell]:
    # XlsxWriter stores 0 for each result, and leaves the calculation to whoever opens the file.
    is_pending = any(
        each.get("fullCalcOnLoad") in ("1", "true") or each.get("calcOnSave") in ("0", "false")
        for each in _elements(book, "xl/workbook.xml", "calcPr")
    )
    links = _elements(book, "xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link.get("Id"): link.attrib["Target"].removeprefix("xl/") for link in links}
    units = _units_of_styles(book)
    sizes = [sum(map(len, s.itertext())) for s in _elements(book, "xl/sharedStrings.xml", "si")]
    for sheet in map(_attributes, _elements(book, "xl/workbook.xml", "sheet")):
        part, row = posixpath.join("xl", targets.get(sheet.get("id"), "")).lstrip("/"), 0
        for cells in _elements(book, part, "row"):
            row = int(cells.get("r", row + 1))
            shared = ("".join(cell.itertext()) for cell in cells if cell.get("t") == "s")
            text = sum(sizes[int(index)] for index in shared if index.strip())
            for place, steps, cell in _notable_cells(cells, f"A{row}", units):
                letters = place.rstrip(string.digits)
                row, column = int(place[len(letters) :]), _column_number(letters) + steps
                held = {_local(child.tag): child.text for child in cell}
                kind, value = cell.get("t", "n"), held.get("v") or ""
                unit = units.get(cell.get("s", "0")) if kind == "n" and value else None
                seconds = float(value) * _SECONDS["D"] if unit == "s" else None
                result = _xlsx_result(held, kind, is_pending) if "f" in held else None
                yield _SheetCell(sheet["name"], row, column, unit == "%", result, seconds, text)
                text = 0


def _notable_cells(
    cells: Element, place: str, units: dict[str, Unit]
) -> list[tuple[str, int, Element]]:
    """Return a row's first and last filled cells, its formulas and its cells with a unit.

    A cell need not state its place, so each comes with the last stated one and the steps from it.
    """
    filled, steps = [], -1
    for cell in cells:
        place, steps = (stated, 0) if (stated := cell.get("r")) else (place, steps + 1)
        if len(cell):
            filled.append((place, steps, cell))
    inner = [
        (place, steps, cell)
        for place, steps, cell in filled[1:-1]
        if _local(cell[0].tag) == "f" or cell.get("s", "0") in units
    ]
    return filled[:1] + inner + filled[1:][-1:]


def _xlsx_result(held: dict[str, str | None], kind: str, is_pending: bool) -> _Result:
    """Say what is stored for a formula. `held` has the text of each of its cell's elements."""
    if held.get("v"):
        return "placeholder" if is_pending and held["v"] == "0" and kind != "b" else "calculated"
    # Text may be calculated and empty, as from =IF(A1, 1, "").
    return "calculated" if held.keys() & {"v", "is"} and kind in ("str", "inlineStr") else "absent"


def _units_of_styles(book: ZipFile) -> dict[str, Unit]:
    """Return the unit of each numbered cell style that shows a percentage or a length of time."""
    codes = _BUILT_IN_FORMATS | {
        each.attrib["numFmtId"]: _LITERALS.sub("", each.attrib["formatCode"].lower())
        for each in _elements(book, "xl/styles.xml", "numFmt")
    }
    styles = (style for group in _elements(book, "xl/styles.xml", "cellXfs") for style in group)
    shown = (codes.get(style.get("numFmtId", ""), "") for style in styles)
    return {
        str(number): "%" if "%" in code else "s"
        for number, code in enumerate(shown)
        if "%" in code or (re.search(r"[hs[]", code) and not re.search("[yd]", code))
    }


def _ods_cells(book: ZipFile) -> Iterator[_SheetCell]:
    """Yield the cells of an OpenDocument file, in which a row or a cell may stand for many."""
    sheet, rows = "", range(1)
    with book.open("content.xml") as stream:
        for event, element in iterparse(stream, ("start", "end")):
            if (event, _local(element.tag)) == ("start", "table"):
                sheet, rows = _attributes(element).get("name", ""), range(1)
            elif (event, _local(element.tag)) == ("end", "table-row"):
                rows = _following(rows, _attributes(element).get("number-rows-repeated"))
                yield from _ods_row(element, sheet, rows)
                element.clear()


def _ods_row(cells: Element, sheet: str, rows: range) -> Iterator[_SheetCell]:
    columns = range(1)
    for cell in cells:
        given = _attributes(cell)
        columns = _following(columns, given.get("number-columns-repeated"))
        kind, has_value = given.get("value-type"), any(key.endswith("value") for key in given)
        if not (has_value or kind or "formula" in given):
            continue
        is_absent = "formula" in given and kind == "float" and not has_value
        result: _Result | None = "absent" if is_absent else None
        text = sum(map(len, [*cell.itertext(), given.get("string-value", "")]))
        seconds = _iso_seconds(given["time-value"]) if "time-value" in given else None
        # The farthest first, so that too many are refused at once.
        for row in reversed(rows):
            for column in reversed(columns):
                yield _SheetCell(sheet, row, column, kind == "percentage", result, seconds, text)


def _iso_seconds(duration: str) -> float:
    """Return the length of a duration such as "PT01H02M03.5S"."""
    parts = re.findall(r"([0-9.]+)([DHMS])", duration)
    seconds = sum(float(count) * _SECONDS[unit] for count, unit in parts)
    return -seconds if duration.startswith("-") else seconds


def _following(earlier: range, repeats: str | None) -> range:
    """Return the rows or columns of an element that comes after those of an earlier one."""
    return range(earlier.stop, earlier.stop + max(int(repeats or 1), 1))


def _elements(book: ZipFile, part: str, tag: str) -> Iterator[Element]:
    """Yield the elements with a tag in a part, if that exists. Each is emptied after its turn."""
    names = {name.lower().replace("\\", "/"): name for name in book.namelist()}
    if part.lower() in names:
        with book.open(names[part.lower()]) as stream:
            for _, element in iterparse(stream):
                if _local(element.tag) == tag:
                    yield element
                    element.clear()


@cache
def _local(name: str) -> str:
    """Return a name without its XML namespace."""
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**k for k, letter in enumerate(letters.upper()[::-1]))


def _letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return _letters(rest) + string.ascii_uppercase[last] if column > 0 else ""
