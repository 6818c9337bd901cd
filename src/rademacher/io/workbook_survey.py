"""What fastexcel does not tell of a workbook, read from its XML before it is loaded.

fastexcel holds every cell up to the farthest one, with a copy of each repeated text, and aborts the
process when memory runs out. It also cannot tell a formula from the value stored beside it, or see
that a cell is merged, or is shown in percent or as a duration.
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
from typing import Literal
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


@dataclass
class SheetFacts:
    """The extent, formulas, units and merges of one sheet. Rows and columns count from 1."""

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
    merged: dict[int, list[range]] = field(default_factory=lambda: defaultdict(list))
    """By column, the rows of each merged cell."""

    def require_calculated(self, source: str) -> None:
        """Refuse a formula that has no value. A 0 is real in a column that has other results."""
        for (column, result), row in self.formulas.items():
            if result == "absent" or (column, "calculated") not in self.formulas:
                raise InputError(
                    f"{source}, cell {_letters(column)}{row} has a formula that was never "
                    "calculated. Write values in place of formulas, or recalculate the whole "
                    "workbook in a spreadsheet program and save it."
                )


class Survey:
    """The facts of each sheet of a workbook. One that is past the limits is refused."""

    def __init__(self, raw: bytes, source: str) -> None:
        self.sheets: dict[str, SheetFacts] = defaultdict(SheetFacts)
        self._source, self._characters = source, 0
        if not raw.startswith(b"PK"):  # Only a zip archive holds XML.
            return
        try:
            with ZipFile(io.BytesIO(raw)) as book:
                parts = [p for p in book.infolist() if re.search(r"\.(xml|rels|bin)$", p.filename)]
                if sum(part.file_size for part in parts) > MOST_BYTES:
                    raise InputError(
                        f"{source} unpacks to over {MOST_BYTES >> 20} MiB, the limit for a "
                        f"workbook. Delete what is not needed, or {_INSTEAD}."
                    )
                read = self._read_ods if "content.xml" in book.namelist() else self._read_xlsx
                read(book)
        except InputError:
            raise
        except _DAMAGE as error:
            raise damaged(source, "an Excel workbook", error) from None

    def _count(self, facts: SheetFacts, row: int, column: int) -> None:
        """Count a filled cell, and refuse the workbook if it is now past a limit."""
        if self._characters > MOST_TEXT:
            raise InputError(
                f"{self._source} has over {MOST_TEXT >> 20} MiB of text in its cells, the limit "
                f"for a workbook. Delete the columns of long text, or {_INSTEAD}."
            )
        facts.first_column = min(facts.first_column, column)
        if row > facts.height or column > facts.width:
            facts.height, facts.width = max(facts.height, row), max(facts.width, column)
            if sum(each.height * each.width for each in self.sheets.values()) > MOST_CELLS:
                raise InputError(
                    f"{self._source} has a sheet that reaches column {_letters(facts.width)} and "
                    f"row {facts.height:,}, which takes it over the limit of {MOST_CELLS:,} cells "
                    f"for a workbook. Delete any stray cells out there, or {_INSTEAD}."
                )

    def _read_xlsx(self, book: ZipFile) -> None:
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
            part = posixpath.join("xl", targets.get(sheet.get("id"), "")).lstrip("/")
            facts, row = self.sheets[sheet["name"]], 0
            for cells in _elements(book, part, "row", "mergeCell"):
                if _local(cells.tag) == "mergeCell":
                    corners = list(map(_row_and_column, cells.attrib["ref"].split(":")))
                    facts.merged[corners[0][1]].append(range(corners[0][0], corners[-1][0] + 1))
                    continue
                row = int(cells.get("r", row + 1))
                shared = ("".join(cell.itertext()) for cell in cells if cell.get("t") == "s")
                self._characters += sum(sizes[int(index)] for index in shared if index.strip())
                for place, steps, cell in _notable_cells(cells, f"A{row}", units):
                    row, column = _row_and_column(place, steps)
                    self._count(facts, row, column)
                    _note_cell(facts, row, column, cell, units.get(cell.get("s", "0")), is_pending)

    def _read_ods(self, book: ZipFile) -> None:
        """Survey an OpenDocument file, in which a row or a cell may stand for many."""
        sheet, rows = "", range(1)
        with book.open("content.xml") as stream:
            for event, element in iterparse(stream, ("start", "end")):
                if (event, _local(element.tag)) == ("start", "table"):
                    sheet, rows = _attributes(element).get("name", ""), range(1)
                elif (event, _local(element.tag)) == ("end", "table-row"):
                    rows = _following(rows, _attributes(element).get("number-rows-repeated"))
                    self._read_ods_row(element, self.sheets[sheet], rows)
                    element.clear()

    def _read_ods_row(self, cells: Element, facts: SheetFacts, rows: range) -> None:
        columns = range(1)
        for cell in cells:
            given = _attributes(cell)
            columns = _following(columns, given.get("number-columns-repeated"))
            kind, has_value = given.get("value-type"), any(key.endswith("value") for key in given)
            if not (has_value or kind or "formula" in given):
                continue
            text = sum(map(len, [*cell.itertext(), given.get("string-value", "")]))
            self._characters += text * (rows.stop - rows.start) * (columns.stop - columns.start)
            if spanned := given.get("number-rows-spanned"):
                facts.merged[columns[0]].append(range(rows[0], rows[0] + int(spanned)))
            # The farthest first, so that too many are refused at once.
            for column in reversed(columns):
                self._count(facts, rows[-1], column)
                if kind == "percentage":
                    facts.percent_rows[column] += rows
                if "time-value" in given:
                    facts.seconds[column] |= dict.fromkeys(rows, _iso_seconds(given["time-value"]))
                if "formula" in given and kind == "float" and not has_value:
                    facts.formulas.setdefault((column, "absent"), rows[0])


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


def _note_cell(
    facts: SheetFacts, row: int, column: int, cell: Element, unit: Unit | None, is_pending: bool
) -> None:
    """Record an Excel cell's unit, and what is stored for its formula."""
    held = {_local(child.tag): child.text for child in cell}
    kind, value = cell.get("t", "n"), held.get("v")
    if kind == "n" and value and unit == "%":
        facts.percent_rows[column].append(row)
    if kind == "n" and value and unit == "s":
        facts.seconds[column][row] = float(value) * _SECONDS["D"]
    if "f" not in held:
        return
    result: _Result = "absent"
    if is_pending and value == "0" and kind != "b":
        result = "placeholder"
    # Text may be calculated and empty, as from =IF(A1, 1, "").
    elif value or (held.keys() & {"v", "is"} and kind in ("str", "inlineStr")):
        result = "calculated"
    facts.formulas.setdefault((column, result), row)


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


def _iso_seconds(duration: str) -> float:
    """Return the length of a duration such as "PT01H02M03.5S"."""
    parts = re.findall(r"([0-9.]+)([DHMS])", duration)
    seconds = sum(float(count) * _SECONDS[unit] for count, unit in parts)
    return -seconds if duration.startswith("-") else seconds


def _following(earlier: range, repeats: str | None) -> range:
    """Return the rows or columns of an element that comes after those of an earlier one."""
    return range(earlier.stop, earlier.stop + max(int(repeats or 1), 1))


def _elements(book: ZipFile, part: str, *tags: str) -> Iterator[Element]:
    """Yield a part's elements with these tags, if it exists. Each is emptied after its turn."""
    names = {name.lower().replace("\\", "/"): name for name in book.namelist()}
    if part.lower() in names:
        with book.open(names[part.lower()]) as stream:
            for _, element in iterparse(stream):
                if _local(element.tag) in tags:
                    yield element
                    element.clear()


@cache
def _local(name: str) -> str:
    """Return a name without its XML namespace."""
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


def _row_and_column(place: str, steps: int = 0) -> tuple[int, int]:
    """Return the numbers of a cell such as "B7", or of the one some steps to its right."""
    letters = place.rstrip(string.digits)
    return int(place[len(letters) :]), _column_number(letters) + steps


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**k for k, letter in enumerate(letters.upper()[::-1]))


def _letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return _letters(rest) + string.ascii_uppercase[last] if column > 0 else ""
