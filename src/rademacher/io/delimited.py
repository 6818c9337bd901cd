"""Delimited text: CSV, TSV and their regional forms, cut into parts between rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from rademacher.core.errors import InputError
from rademacher.io.files import LONGEST_LINE, File, as_utf_8, decode
from rademacher.io.grid import HEAD_ROWS, Header, Row, commonest, extent, find_header
from rademacher.tables import cells
from rademacher.tables import table as tables
from rademacher.tables.batch import Batch
from rademacher.tables.table import Table

_LONGEST_CELL = 10_000_000
_HEAD_BYTES = 2**22
# In a tie the comma loses, since it may be a decimal mark.
_SEPARATORS = "\t;|,"
_ONE_NUMBER = re.compile(r"[+-]?[\d.]+(,\d+)?([eE][+-]?\d+)? ?%?")


class _Lines(NamedTuple):
    """Whole rows of a file: `size` bytes from `start`, whose first line has this number."""

    start: int
    size: int
    number: int
    line_feeds: int
    """The line feeds among them."""


@dataclass(frozen=True)
class RowParser:
    """Parses the rows below a header."""

    header: Header
    separator: str

    def read(self, file: File, lines: _Lines, names: Sequence[str] | None) -> Batch | None:
        """Return some columns of one part of a file."""
        raw = file.read(lines.start, lines.size)
        file.require_unchanged()
        return self.parse(raw, lines.number, names)

    def parse(self, raw: bytes, first: int, names: Sequence[str] | None = None) -> Batch | None:
        """Return some columns of whole rows, whose first line has the number `first`."""
        if (body := self._plain_rows(raw)) is not None:
            return self.header.table(body, range(first, first + len(body)), names)
        source = self.header.origin.source
        text = io.StringIO(decode(raw, source), newline="\n").readlines()
        width, rows = len(self.header.names), {}
        for number, fields, _ in split_rows(text, self.separator, source, first):
            if (fields and fields[0].strip()) or extent(fields):
                rows[number] = self.header.fitted(number, fields)
            elif width == 1:  # Between the values of a single column, a blank line is a gap.
                rows[number] = [""]
        columns = zip(*rows.values(), strict=True)
        body = pl.DataFrame([pl.Series(str(j), each, pl.String) for j, each in enumerate(columns)])
        return self.header.table(body, list(rows), names)

    def _plain_rows(self, raw: bytes) -> pl.DataFrame | None:
        """Parse with polars, if every line is one full row with no quotes.

        polars does not count a row's fields, number lines or take a stray quote as text, so that
        is checked first.
        """
        if b'"' in raw:
            return None
        # polars forgives one field too many on a last line that has no end.
        raw = raw if raw.endswith(b"\n") else raw + b"\n"
        width, lines = len(self.header.names), _count(raw, "\n")
        if _count(raw, self.separator) != lines * (width - 1):
            return None
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            body = pl.read_csv(raw, has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        is_blank = pl.all().fill_null("").str.strip_chars() == ""
        suspects = body.filter(body[:, :1].select(is_blank).to_series())
        has_blank = len(suspects) and len(suspects.filter(pl.all_horizontal(is_blank)))
        return body if len(body) == lines and not has_blank else None


def open_delimited(file: File) -> Table:
    """Settle the separator and the header, and find where the parts begin."""
    file = as_utf_8(file)
    with file.path.open("rb") as stream:
        top = stream.read(_HEAD_BYTES) + _line(stream, file.name)
        lines = io.StringIO(decode(top, file.name), newline="\n").readlines()
        separator, notes = find_separator(lines, file.name)
        stream.seek(0)
        rows = split_rows(_text_lines(stream, file.name), separator, file.name)
        header = find_header(rows, file.name, "line")
        header = replace(header, notes=header.notes + notes)
        stream.seek(0)
        for _ in range(header.last_line):
            _line(stream, file.name)
        parts = list(_cut(stream, file, separator, header.last_line + 1))
    marks = usual_marks(separator)
    reading = partial(RowParser(header, separator).read, file)
    if len(parts) == 1 and (table := reading(parts[0], None)) is not None:
        return Table.of(table, marks)
    rows_at_most = sum(each.line_feeds for each in parts) + 1
    return Table.in_parts(file.name, parts, reading, most_rows=rows_at_most, usual_marks=marks)


def usual_marks(separator: str | None) -> frozenset[str]:
    """Return the decimal marks to expect. Where semicolons separate, 1.944 may well mean 1944."""
    return frozenset(".,") if separator == ";" else cells.POINT


def find_separator(lines: list[str], source: str) -> tuple[str, tuple[str, ...]]:
    """Choose what splits the most rows alike. A sniffer would be misled by a title."""
    # Every reader of delimited text starts here.
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))

    def fit(separator: str) -> int:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            width, rows = commonest(map(len, islice(filter(None, reader), HEAD_ROWS)))
        except csv.Error:
            return 0
        return rows if width > 1 else 0

    filled = filter(None, map(str.strip, lines))
    is_one_name = not set(next(filled, ",")) & set(_SEPARATORS)
    if is_one_name and all(map(_ONE_NUMBER.fullmatch, filled)):
        note = f"{source} has one column name, so its commas are read as part of the numbers."
        return "\t", (note,) if any("," in line for line in lines) else ()
    best = max(_SEPARATORS, key=fit)
    return best if fit(best) else ",", ()


def _cut(stream: BinaryIO, file: File, separator: str, number: int) -> Iterator[_Lines]:
    """Yield runs of whole rows, up to the last line that is not blank."""
    foot = file.read(max(file.size - _HEAD_BYTES, 0), _HEAD_BYTES)
    blank = foot[len(foot.rstrip()) :].partition(b"\n")[2]
    end = file.size - len(blank)
    while (start := stream.tell()) < end:
        raw = stream.read(min(tables.BATCH_BYTES, end - start))
        raw += b"" if raw.endswith(b"\n") else _line(stream, file.name)
        count = _count(raw, "\n")
        if b'"' in raw and stream.tell() < end:
            # Only the parser knows whether this line ends inside quotes.
            lines = chain(
                io.StringIO(raw.decode("latin-1"), newline="\n"), _text_lines(stream, file.name)
            )
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            try:
                while reader.line_num < count:
                    number_of_row = number + reader.line_num
                    next(reader)
            except csv.Error as error:
                raise _bad_quotes(file.name, number_of_row, error) from None
            count = reader.line_num
        yield _Lines(start, stream.tell() - start, number, count)
        number += count


def _count(raw: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(raw, np.uint8) == ord(character)))


def _line(stream: BinaryIO, source: str) -> bytes:
    line = stream.readline(LONGEST_LINE)
    if len(line) == LONGEST_LINE:
        raise InputError(f"{source} has a line over the limit of 64 MiB. Shorten its long cells.")
    return line


def _text_lines(stream: BinaryIO, source: str) -> Iterator[str]:
    while line := _line(stream, source):
        yield decode(line, source)


def split_rows(lines: Iterable[str], separator: str, source: str, first: int = 1) -> Iterator[Row]:
    """Yield each row, with the spaces that lead its cells."""
    record: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            record.append(line)
            yield line
        # An unclosed quote asks for more, where strict parsing would also refuse the harmless
        # spaces that follow a closing quote.
        if record:
            raise csv.Error("a quote is never closed")

    number = first
    try:
        for fields in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if record[0][0] == " " or any(separator + " " in line for line in record):
                written = next(csv.reader(record, delimiter=separator), [])
                if len(written) == len(fields):
                    pairs = zip(written, fields, strict=True)
                    fields = [own if own.lstrip(" ") == field else field for own, field in pairs]
            yield Row(number, fields, "".join(record))
            number += len(record)
            record.clear()
    except csv.Error as error:
        raise _bad_quotes(source, number, error) from None


def _bad_quotes(source: str, number: int, error: csv.Error) -> InputError:
    return InputError(f"{source}, line {number}: {error}. Check the quotes there.")
