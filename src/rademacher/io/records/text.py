"""The records of CSV, TSV and JSON files, each with the very text that it was written in."""

import codecs
import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from rademacher.core.arrays import BoolArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.io.delimited import LONGEST_CELL, find_separator, split_rows
from rademacher.io.files import LONGEST_LINE, File, encoding_of, not_text, unreadable
from rademacher.io.grid import HEAD_ROWS, extent, find_header
from rademacher.io.json_tables import MOST_BYTES
from rademacher.io.json_text import parse_json
from rademacher.io.records.fingerprints import Fingerprints, Record, Wanted, fingerprints_of
from rademacher.tables.frames import flattened

_HEAD_LINES = 2000
_BETWEEN_ITEMS = re.compile(r"\s*,?\s*")
_CANONICAL = json.JSONEncoder(sort_keys=True)


class TextFile:
    """A text file whose lines can be written back byte for byte."""

    def __init__(self, file: File) -> None:
        self.file, self._encoding = file, encoding_of(file)

    def lines(self) -> Iterator[str]:
        """Yield each line with its own ending."""
        name = self.file.name
        try:
            with self.file.path.open(encoding=self._encoding, newline="") as stream:
                while line := stream.readline(LONGEST_LINE):
                    if len(line) == LONGEST_LINE:
                        raise InputError(
                            f"{name} has a line over the limit of 64 MiB. Save it as Parquet, or "
                            "as JSON Lines with one example on each line."
                        )
                    yield line
        except UnicodeError:
            raise not_text(name) from None
        except OSError as error:
            raise unreadable(name, error) from None

    def write(self, pieces: Iterable[str], target: Path) -> None:
        """Write some text in the file's own encoding."""
        encoding = self._encoding
        if self.file.read(0, 2) == codecs.BOM_UTF16_BE:  # "utf_16" would write the other order.
            encoding, pieces = "utf_16_be", chain("\ufeff", pieces)
        with target.open("w", encoding=encoding, newline="") as stream:
            stream.writelines(pieces)


class _WrittenRow(NamedTuple):
    number: int
    fields: list[str]
    text: str


class DelimitedRecords:
    """The rows of a CSV or TSV file. Every part gets the header, and any title above it."""

    suffixes = (".csv", ".tsv", ".tab")

    def __init__(self, text: TextFile) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
        self._text, self._name = text, text.file.name
        self._separator, _ = find_separator(list(islice(text.lines(), _HEAD_LINES)), self._name)
        filled = ((row.number, row.fields) for row in self._all_rows() if extent(row.fields))
        self._header = find_header(list(islice(filled, HEAD_ROWS)), self._name, "line")

    def fingerprints(self, is_wanted: Wanted) -> Fingerprints:
        """Check every row, and return what tells them apart."""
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

    def _all_rows(self) -> Iterator[_WrittenRow]:
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            for line in self._text.lines():
                taken.append(line)
                yield line

        for number, fields in split_rows(remembered(), self._separator, self._name, 1):
            yield _WrittenRow(number, fields, "".join(taken))
            taken.clear()

    def _examples(self) -> Iterator[_WrittenRow]:
        below = (row for row in self._all_rows() if row.number > self._header.number)
        return (row for row in below if extent(row.fields))

    def _record(self, row: _WrittenRow) -> Record:
        names, filled = self._header.names, extent(row.fields)
        if len(row.fields) < extent(names) or filled > len(names):
            raise InputError(
                f"{self._name}, line {row.number} has {counted(len(row.fields), 'field')}, but the "
                f"header has {len(names)}; it starts with {quote(row.fields[0])}. Give every row "
                "one field per column, and quote any cell that holds the separator."
            )
        content = "\0".join(map(str.strip, row.fields[:filled]))
        if row.fields == list(names):
            raise InputError(f"{self._name}, line {row.number} repeats the header. Delete it.")
        return row.number, content, dict(zip(names, row.fields, strict=False))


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
        self._spans = list(self._find_items(len(parse_json(self._whole, name))))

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

    def _find_items(self, count: int) -> Iterator[slice]:
        decoder, end = json.JSONDecoder(), self._whole.index("[") + 1
        for _ in range(count):
            gap = _BETWEEN_ITEMS.match(self._whole, end)
            assert gap is not None
            _, end = decoder.raw_decode(self._whole, gap.end())
            yield slice(gap.end(), end)


def _json_record(text: str, source: str, unit: str, position: int) -> Record:
    def decode(text: str) -> Record:
        value = json.loads(text)
        return position, _CANONICAL.encode(value), flattened(value) if type(value) is dict else {}

    return parse_json(text, f"{source}, {unit} {position}", decode)
