"""What a workbook's XML says before it is loaded: its size, and its formulas without values.

fastexcel holds every cell up to the farthest one, with a copy of each repeated text, and aborts
the process when memory runs out. It also cannot tell a formula from the value stored beside it.
"""

import io
import lzma
import posixpath
import re
import string
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from xml.parsers import expat

from rademacher.core.errors import InputError
from rademacher.io.files import damaged

MOST_BYTES = 2**28
MOST_TEXT = 2**27
MOST_CELLS = 10_000_000
_INSTEAD = "save the table as CSV or Parquet"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, expat.ExpatError),
    *(EOFError, OSError, RuntimeError, ValueError, LookupError),
)
_ODS_CELLS = ("table-cell", "covered-table-cell")

_PERCENT_FORMATS = ("9", "10")  # The built-in ones.

Attributes = dict[str, str]


@dataclass
class SheetFacts:
    """What fastexcel does not tell about one sheet."""

    uncalculated: str | None = None
    """A cell whose formula has no value."""
    percent_rows: dict[int, list[int]] = field(default_factory=dict)
    """By column, the rows of the numbers that are shown in percent. Both count from 1."""
    first_column: int = 2**31
    """The leftmost column that holds anything, which is where fastexcel starts."""


def survey(raw: bytes, source: str) -> dict[str, SheetFacts]:
    """Refuse a workbook past the limits, or return the facts of each sheet."""
    if not raw.startswith(b"PK"):
        return {}
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            parts = [p for p in archive.infolist() if re.search(r"\.(xml|rels|bin)$", p.filename)]
            if sum(part.file_size for part in parts) > MOST_BYTES:
                raise InputError(
                    f"{source} unpacks to over {MOST_BYTES >> 20} MiB, the limit for a workbook. "
                    f"Delete what is not needed, or {_INSTEAD}."
                )
            book = _Book(archive, source)
            return _OdsTables(book).read() if "content.xml" in book.parts else _read_xlsx(book)
    except InputError:
        raise
    except _DAMAGE as error:
        raise damaged(source, "an Excel workbook", error) from None


class _Book:
    """An archive of XML, and the room that the sheets read so far would take."""

    def __init__(self, archive: zipfile.ZipFile, source: str) -> None:
        self.archive, self.source = archive, source
        self.parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self.text = self.earlier_cells = self.height = self.width = 0

    def parse(
        self,
        part: str,
        start: Callable[[str, Attributes], None],
        end: Callable[[str], None] | None = None,
        text: Callable[[str], None] | None = None,
    ) -> None:
        if part.lower() not in self.parts:
            return
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = text
        with self.archive.open(self.parts[part.lower()]) as stream:
            while chunk := stream.read(2**22):
                parser.Parse(chunk)
        parser.Parse(b"", True)

    def elements(self, part: str, tag: str) -> list[Attributes]:
        found = []

        def start(name: str, attributes: Attributes) -> None:
            if _local(name) == tag:
                found.append(_unprefixed(attributes))

        self.parse(part, start)
        return found

    def start_sheet(self) -> None:
        self.earlier_cells += self.height * self.width
        self.height = self.width = 0

    def reach(self, row: int, column: int) -> None:
        if row <= self.height and column <= self.width:
            return
        self.height, self.width = max(self.height, row), max(self.width, column)
        if self.earlier_cells + self.height * self.width > MOST_CELLS:
            raise InputError(
                f"{self.source} has a sheet that reaches column {_letters(self.width)} and row "
                f"{self.height:,}, which takes it over the limit of {MOST_CELLS:,} cells for a "
                f"workbook. Delete any stray cells out there, or {_INSTEAD}."
            )

    def hold(self, size: int) -> None:
        self.text += size
        if self.text > MOST_TEXT:
            raise InputError(
                f"{self.source} has over {MOST_TEXT >> 20} MiB of text in its cells, the limit "
                f"for a workbook. Delete the columns of long text, or {_INSTEAD}."
            )


def _percent_styles(book: _Book) -> set[str]:
    """Return the numbers of the cell styles that show a value in percent."""
    formats, styles, is_of_cells = set(_PERCENT_FORMATS), list[str](), False

    def start(name: str, attributes: Attributes) -> None:
        nonlocal is_of_cells
        tag = _local(name)
        # A quoted or escaped sign is mere text, and does not scale the value.
        if tag == "numFmt" and "%" in re.sub(r'"[^"]*"|\\.', "", attributes["formatCode"]):
            formats.add(attributes["numFmtId"])
        elif tag in ("cellXfs", "cellStyleXfs"):
            is_of_cells = tag == "cellXfs"
        elif tag == "xf" and is_of_cells:
            styles.append(attributes.get("numFmtId", "0"))

    book.parse("xl/styles.xml", start)
    return {str(number) for number, own in enumerate(styles) if own in formats}


def _read_xlsx(book: _Book) -> dict[str, SheetFacts]:
    shared = [0]

    def start(name: str, _: Attributes) -> None:
        if _local(name) == "si":
            shared.append(0)

    def text(data: str) -> None:
        shared[-1] += len(data.encode())

    book.parse("xl/sharedStrings.xml", start, text=text)
    del shared[0]
    # XlsxWriter stores 0 for each result, and leaves the calculation to whoever opens the file.
    is_pending = any(
        each.get("fullCalcOnLoad") in ("1", "true") or each.get("calcOnSave") in ("0", "false")
        for each in book.elements("xl/workbook.xml", "calcPr")
    )
    links = book.elements("xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link["Id"]: link["Target"] for link in links}
    found, percent_styles = {}, _percent_styles(book)
    for entry in book.elements("xl/workbook.xml", "sheet"):
        part = posixpath.join("xl", targets.get(entry.get("id", ""), "").removeprefix("xl/"))
        sheet = _XlsxSheet(book, shared, percent_styles)
        book.start_sheet()
        book.parse(part.lstrip("/"), sheet.start, sheet.end, sheet.text)
        sheet.facts.uncalculated = sheet.uncalculated(is_pending)
        found[entry["name"]] = sheet.facts
    return found


class _XlsxSheet:
    """One worksheet's cells, as the parser meets them."""

    def __init__(self, book: _Book, shared: list[int], percent_styles: set[str]) -> None:
        self.book, self.shared, self.percent_styles = book, shared, percent_styles
        self.facts, self.style = SheetFacts(), ""
        self.row = self.column = 0
        self.tag = self.kind = self.value = ""
        self.is_formula = self.is_filled = False
        self.without_value: str | None = None
        # For each column of formulas, its first cell, or None once a result other than 0 is seen.
        self.only_zeros: dict[int, str | None] = {}

    def start(self, name: str, attributes: Attributes) -> None:
        self.tag = tag = _local(name)
        if tag == "c":
            if place := attributes.get("r"):
                letters = place.rstrip(string.digits)
                self.row, self.column = int(place[len(letters) :]), _number(letters)
            else:
                self.column += 1
            self.kind, self.value = attributes.get("t", "n"), ""
            self.style = attributes.get("s", "0")
            self.is_formula = self.is_filled = False
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "f":
            self.is_formula = True
        elif tag in ("v", "is"):
            self.is_filled = True

    def text(self, data: str) -> None:
        if self.tag == "v":
            self.value = (self.value + data)[:32]
        if self.tag == "t" or (self.tag == "v" and self.kind == "str"):
            self.book.hold(len(data.encode()))

    def end(self, name: str) -> None:
        self.tag = ""
        if _local(name) != "c":
            return
        if self.is_filled:
            self.book.reach(self.row, self.column)
            self.facts.first_column = min(self.facts.first_column, self.column)
        if self.kind == "n" and self.value and self.style in self.percent_styles:
            self.facts.percent_rows.setdefault(self.column, []).append(self.row)
        if self.kind == "s" and self.value:
            self.book.hold(self.shared[int(self.value)])
        if self.is_formula:
            cell = f"{_letters(self.column)}{self.row}"
            # Text may be calculated and empty, as from =IF(A1, 1, "").
            if not self.value and not (self.is_filled and self.kind in ("str", "inlineStr")):
                self.without_value = self.without_value or cell
            elif self.value == "0" and self.kind != "b":
                self.only_zeros.setdefault(self.column, cell)
            else:
                self.only_zeros[self.column] = None

    def uncalculated(self, is_pending: bool) -> str | None:
        placeholders = filter(None, self.only_zeros.values() if is_pending else ())
        return self.without_value or next(placeholders, None)


class _OdsTables:
    """The sheets of an OpenDocument file, in which a row or a cell may stand for many."""

    def __init__(self, book: _Book) -> None:
        self.book, self.sheet = book, ""
        self.row = self.column = self.copies = 0
        self.rows_repeated = 1
        self.found: dict[str, SheetFacts] = defaultdict(SheetFacts)

    def read(self) -> dict[str, SheetFacts]:
        self.book.parse("content.xml", self.start, self.end, self.text)
        return self.found

    def start(self, name: str, attributes: Attributes) -> None:
        tag, given = _local(name), _unprefixed(attributes)
        if tag == "table":
            self.book.start_sheet()
            self.sheet, self.row = given.get("name", ""), 0
        elif tag == "table-row":
            self.rows_repeated = max(int(given.get("number-rows-repeated", 1)), 1)
            self.row, self.column = self.row + self.rows_repeated, 0
        elif tag in _ODS_CELLS:
            repeated = max(int(given.get("number-columns-repeated", 1)), 1)
            self.column += repeated
            self.copies = repeated * self.rows_repeated
            facts = self.found[self.sheet]
            has_value = any(key.endswith("value") for key in given)
            if has_value or "value-type" in given or "formula" in given:
                self.book.reach(self.row, self.column)
                self.text(given.get("string-value", "") + given.get("formula", ""))
                facts.first_column = min(facts.first_column, self.column - repeated + 1)
            if "formula" in given and not has_value and given.get("value-type", "") == "float":
                facts.uncalculated = facts.uncalculated or f"{_letters(self.column)}{self.row}"
            if given.get("value-type") == "percentage":
                rows = range(self.row - self.rows_repeated + 1, self.row + 1)
                for column in range(self.column - repeated + 1, self.column + 1):
                    facts.percent_rows.setdefault(column, []).extend(rows)
        elif tag == "s":
            self.book.hold(self.copies * max(int(given.get("c", 1)), 1))

    def text(self, data: str) -> None:
        self.book.hold(self.copies * len(data.encode()))

    def end(self, name: str) -> None:
        if _local(name) in _ODS_CELLS:
            self.copies = 0


@cache
def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _unprefixed(attributes: Attributes) -> Attributes:
    return {_local(name): value for name, value in attributes.items()}


@cache
def _number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**k for k, letter in enumerate(letters.upper()[::-1]))


def _letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return _letters(rest) + string.ascii_uppercase[last] if column > 0 else ""
