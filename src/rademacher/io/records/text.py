"""The records of CSV, TSV and JSON files, each with the very text that it was written in."""

import codecs
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, compress, islice, takewhile, zip_longest
from pathlib import Path
from typing import TypeVar

from rademacher.core.arrays import BoolArray
from rademacher.core.errors import InputError, Question, quote
from rademacher.core.options import FirstLine
from rademacher.io.delimited import find_separator, split_rows
from rademacher.io.files import LONGEST_LINE, File, encoding_of, reading
from rademacher.io.grid import HEAD_ROWS, Header, Row, extent, find_header
from rademacher.io.json_tables import MOST_BYTES
from rademacher.io.json_text import parse_json
from rademacher.io.records.fingerprints import Fingerprints, Record, Wanted, fingerprints_of
from rademacher.tables.cells import is_value, spell
from rademacher.tables.column import Origin
from rademacher.tables.frames import flattened
from rademacher.tables.words import names_row_numbers

_HEAD_LINES = 2000
_BETWEEN_ITEMS = re.compile(r"\s*,?\s*")
_CANONICAL = json.JSONEncoder(sort_keys=True)
_SENTENCE_WORDS = 4

_Cell = TypeVar("_Cell")
_numbers_rows = lru_cache(maxsize=2**16)(names_row_numbers)


class TextFile:
    """A text file whose lines can be written back byte for byte."""

    def __init__(self, file: File) -> None:
        self.file, self._encoding = file, encoding_of(file)

    def lines(self) -> Iterator[str]:
        """Yield each line with its own ending."""
        name, path = self.file.name, self.file.path
        with reading(name), path.open(encoding=self._encoding, newline="") as stream:
            while line := stream.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(
                        f"{name} has a line over the limit of 64 MiB. Save it as Parquet, or as "
                        "JSON Lines with one example on each line."
                    )
                yield line

    def write(self, pieces: Iterable[str], target: Path) -> None:
        """Write some text in the file's own encoding."""
        encoding = self._encoding
        if self.file.read(0, 2) == codecs.BOM_UTF16_BE:  # "utf_16" would write the other order.
            encoding, pieces = "utf_16_be", chain("\ufeff", pieces)
        with target.open("w", encoding=encoding, newline="") as stream:
            stream.writelines(pieces)


class DelimitedRecords:
    """The rows of a CSV or TSV file. Every part gets the header, and any title above it.

    In a file with no header, the columns are named by their places: "1", "2" and so on.
    """

    suffixes = (".csv", ".tsv", ".tab")

    def __init__(self, text: TextFile, first_line: FirstLine | None) -> None:
        self._text, self._name = text, text.file.name
        self._separator, _ = find_separator(list(islice(text.lines(), _HEAD_LINES)), self._name)
        rows = list(islice((row for row in self._all_rows() if extent(row.fields)), HEAD_ROWS))
        if first_line == "example":
            self._header = Header(Origin(self._name, "line"), 0, (), ())
        else:
            self._header = find_header(rows, self._name, "line")
        self._is_doubtful = first_line is None and _may_be_an_example(self._header, rows)

    def fingerprints(self, is_wanted: Wanted) -> Fingerprints:
        """Check every row, and return what tells them apart."""
        # A name that the user gave, or an id's, shows a header.
        if self._is_doubtful and not any(map(is_wanted, self._header.names)):
            raise Question(
                f"Does line {self._header.number} of {self._name} name the columns? It starts with "
                f"{quote(self._header.names[0])}, and reads like the lines below it. A header goes "
                "into both parts, so the search would see a sealed example.",
                {
                    "The file has no header": {"first_line": "example"},
                    "It is the header": {"first_line": "header"},
                },
            )
        found = fingerprints_of(map(self._record, self._examples()), "line", is_wanted)
        if not self._header.notes:
            return found
        note = (
            f"Line {self._header.number} of {self._name} was taken as the header. Both parts have "
            "it and the lines above it."
        )
        return replace(found, notes=(note,))

    def copy(self, is_kept: BoolArray, target: Path) -> None:
        """Write the header and some of the rows."""
        top = takewhile(lambda row: row.number <= self._header.number, self._all_rows())
        rows = chain(top, compress(self._examples(), is_kept))
        self._text.write((row.text for row in rows), target)

    def _all_rows(self) -> Iterator[Row]:
        return split_rows(self._text.lines(), self._separator, self._name)

    def _examples(self) -> Iterator[Row]:
        below = (row for row in self._all_rows() if row.number > self._header.number)
        return (row for row in below if extent(row.fields))

    def _record(self, row: Row) -> Record:
        if not self._header.number:
            content = "\0".join(map(str.strip, row.fields[: extent(row.fields)]))
            return row.number, content, {str(j): cell for j, cell in enumerate(row.fields, 1)}
        names, fields = self._header.names, self._header.fitted(row.number, row.fields)
        if row.fields == list(names):
            raise InputError(f"{self._name}, line {row.number} repeats the header. Delete it.")
        named = list(zip(names, fields, strict=True))
        content = "\0".join(cell.strip() for _, cell in _without_row_number(named))
        return row.number, content, dict(named)


def _may_be_an_example(header: Header, rows: Sequence[Row]) -> bool:
    """Whether the row that was taken for a header reads like the rows of text below it."""
    below = [row.fields for row in rows if row.number > header.number]
    is_alike = False
    for name, *column in zip_longest(header.names, *below, fillvalue=""):
        texts = [cell.strip() for cell in column if cell.strip()]
        if not name or not texts:
            continue
        if all(map(is_value, texts)) and not is_value(name):
            return False
        is_sentence = len(name.split()) >= _SENTENCE_WORDS or name.endswith((".", "?", "!"))
        is_alike |= is_sentence or _without_digits(name) in map(_without_digits, texts)
        if len(header.names) == 1:  # Only one word above longer lines stands out as a name.
            is_alike |= " " in name or not any(" " in text for text in texts)
    return is_alike


def _without_digits(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _without_row_number(named: Collection[tuple[str, _Cell]]) -> list[tuple[str, _Cell]]:
    """Return a record's named cells without its row number, in which even copies differ."""
    rest = [(n, cell) for n, cell in named if not (_numbers_rows(n) and spell(cell).isdecimal())]
    return rest or list(named)


class JsonLineRecords:
    """The values of a JSON Lines file."""

    suffixes = (".jsonl", ".ndjson", ".json")

    def __init__(self, text: TextFile) -> None:
        self._text = text

    def fingerprints(self, is_wanted: Wanted) -> Fingerprints:
        """Check every line, and return what tells them apart."""
        name, lines = self._text.file.name, enumerate(self._text.lines(), 1)
        records = (_json_record(line, name, "line", at) for at, line in lines if line.strip())
        return fingerprints_of(records, "line", is_wanted)

    def copy(self, is_kept: BoolArray, target: Path) -> None:
        """Write some of the lines."""
        self._text.write(compress(filter(str.strip, self._text.lines()), is_kept), target)


class JsonListRecords:
    """The items of one JSON list, which is held whole. Its parts keep its layout."""

    suffixes = (".json",)

    def __init__(self, text: TextFile) -> None:
        name = text.file.name
        if text.file.size > MOST_BYTES:
            raise InputError(
                f"{name} is over the limit of 64 MiB for a JSON list. Save it as JSON Lines."
            )
        self._text, self._whole = text, "".join(text.lines())
        self._spans: list[slice] = []
        decoder, end = json.JSONDecoder(), self._whole.index("[") + 1
        for _ in parse_json(self._whole, name):
            gap = _BETWEEN_ITEMS.match(self._whole, end)
            assert gap is not None
            _, end = decoder.raw_decode(self._whole, gap.end())
            self._spans.append(slice(gap.end(), end))

    def fingerprints(self, is_wanted: Wanted) -> Fingerprints:
        """Return what tells the items apart."""
        name, spans = self._text.file.name, enumerate(self._spans, 1)
        records = (_json_record(self._whole[span], name, "item", at) for at, span in spans)
        return fingerprints_of(records, "item", is_wanted)

    def copy(self, is_kept: BoolArray, target: Path) -> None:
        """Write a list of some of the items."""
        whole, spans = self._whole, self._spans
        comma = whole[spans[0].stop : spans[1].start]
        items = comma.join(whole[span] for span in compress(spans, is_kept))
        self._text.write([whole[: spans[0].start], items, whole[spans[-1].stop :]], target)


def _json_record(text: str, source: str, unit: str, position: int) -> Record:
    def decode(text: str) -> Record:
        value = json.loads(text)
        if type(value) is not dict:
            return position, _CANONICAL.encode(value), {}
        content = _CANONICAL.encode(dict(_without_row_number(value.items())))
        return position, content, flattened(value)

    return parse_json(text, f"{source}, {unit} {position}", decode)
