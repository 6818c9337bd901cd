"""An input as batches in order of time, each read only when it is asked for.

A fault is raised after the rows above it, so where the batches are cut never changes what is seen.
"""

import codecs
import csv
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from rademacher.core import cluster
from rademacher.core.arrays import Array
from rademacher.core.errors import InputError
from rademacher.core.scores import Scores
from rademacher.io import delimited, files, grid
from rademacher.io.json_tables import records_in
from rademacher.io.logs.search import Logs
from rademacher.io.open import is_path, open_input
from rademacher.tables import cells
from rademacher.tables import table as tables
from rademacher.tables.batch import Batch
from rademacher.tables.column import Origin
from rademacher.tables.frames import from_records, is_labelled
from rademacher.tables.options import ReadOptions, is_array

_TEXT_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".txt", ".log")
_FILE_HEAD_ROWS, _LIVE_HEAD_ROWS = 1000, 10
_MOST_ITEMS = 4096
_MOST_BYTES = 2**20

_Parser = Callable[[bytes, int], Batch | None]


@dataclass
class Stream:
    """An input whose rows may still be arriving."""

    patience: Callable[[], int]
    """How many more rows are sure to be needed. An iterator is never asked for more."""
    head_rows: int = _FILE_HEAD_ROWS
    """How many rows settle what the columns mean."""
    usual_marks: frozenset[str] = cells.POINT
    notes: list[str] = field(default_factory=list)

    def batches(self, data: Any, options: ReadOptions) -> Iterator[Batch]:
        """Yield the rows of a file, a pipe, an iterator or a table in memory."""
        name = os.fsdecode(data) if isinstance(data, str | os.PathLike) else None
        path = Path(os.path.expanduser(name or ""))
        is_pipe = name == "-" or path.is_fifo() or path.is_char_device()
        if is_pipe or isinstance(data, Iterator):
            self.head_rows = min(_LIVE_HEAD_ROWS, self.patience())
        if isinstance(data, Iterator):
            yield from self._items(data)
        elif name is not None and (is_pipe or _is_plain_text(name, path)):
            yield from self._lines(name)
        else:
            data = {"0": data} if _is_vector(data) else data
            opened = None if isinstance(data, Scores) else open_input(data, options)[0]
            if opened is None or isinstance(opened, Logs) or len(opened) > 1:
                raise InputError(
                    "Logs, Scores and several files do not show the order in which examples were "
                    "scored. Give one table in order of time, or use select."
                )
            self.usual_marks = opened[0].usual_marks
            yield from opened[0].batches()

    def _items(self, items: Iterator[Any]) -> Iterator[Batch]:
        count = 0
        while True:
            wanted = self.patience() if count else self.head_rows
            if not (taken := list(map(_record, islice(items, min(wanted, _MOST_ITEMS))))):
                return
            yield from_records(taken, Origin("the stream", "row", range(count, count + len(taken))))
            count += len(taken)

    def _lines(self, name: str) -> Iterator[Batch]:
        source = "standard input" if name == "-" else name
        blocks, top = _blocks(name, source), b""
        for block in blocks:
            top = (top + block).removeprefix(codecs.BOM_UTF8)
            if top.count(b"\n") >= self.head_rows + (not _is_json(top)):
                break
            _require_short(top, source)
        parse, separator, number = self._parser(top, source)
        rest = b""
        # The first rows come apart from the others, whose keys must not count among their columns.
        *first, others = top.split(b"\n", number - 1 + self.head_rows)
        head = b"".join(line + b"\n" for line in first[number - 1 :])
        for block in chain([head, others], blocks):
            raw = rest + block
            end = _last_row_end(raw, separator)
            yield from _parsed(parse, raw[:end], number, separator)
            rest, number = raw[end:], number + raw.count(b"\n", 0, end)
            _require_short(rest, source)
        if rest.strip():
            if rest.endswith(b"\n"):  # A quote that is never closed would hide every later row.
                parse(rest, number)
            self.notes.append(f"Line {number:,} of {source} has no end yet, so it is not a row.")

    def _parser(self, top: bytes, source: str) -> tuple[_Parser, str | None, int]:
        """Return the parser that the first lines call for, the separator and the first line."""

        def parse_json(raw: bytes, first: int) -> Batch | None:
            records = records_in(raw, source, first)
            origin = Origin(source, "line", list(records))
            return from_records(list(records.values()), origin) if records else None

        if _is_json(top):
            return parse_json, None, 1
        first_lines = top.split(b"\n", self.head_rows + 1)[:-1]
        lines = [files.decode(line, source) + "\n" for line in first_lines]
        separator, notes = delimited.find_separator(lines, source)
        rows: list[grid.Row] = []
        with suppress(InputError):  # The last of these lines may end inside quotes.
            rows.extend(islice(delimited.split_rows(lines, separator, source), grid.HEAD_ROWS))
        header = grid.find_header(rows, source, "line")
        self.usual_marks = delimited.usual_marks(separator)
        self.notes += notes
        return delimited.RowParser(header, separator).parse, separator, header.last_line + 1


def _record(item: Any) -> Mapping[Any, Any]:
    """Return a number, a row or a dict as a dict. Columns without names are numbered from 0."""
    item = item.tolist() if hasattr(item, "tolist") and not hasattr(item, "keys") else item
    if hasattr(item, "_asdict"):
        return item._asdict()
    if hasattr(item, "keys"):
        return dict(item)
    values: Sequence[Any] = item if is_array(item) else [item]
    return {str(place): value for place, value in enumerate(values)}


def _is_vector(data: Any) -> bool:
    """Whether data is one score for each row, with no name."""
    if is_labelled(data) or is_path(data) or cluster.is_dask(data):
        return False
    if isinstance(data, Sequence):
        return not any(map(is_array, data[:1]))
    return getattr(data, "ndim", None) == 1


def _is_plain_text(name: str, path: Path) -> bool:
    """Whether a file is UTF-8 with line feeds, to which a writer may be adding."""
    if path.suffix.lower() not in _TEXT_SUFFIXES or not path.is_file():
        return False
    start = files.File(name, path, path.suffix).read(0, _MOST_BYTES)
    try:
        text = codecs.getincrementaldecoder("utf_8")().decode(start)
    except UnicodeDecodeError:
        return False
    return "\0" not in text and ("\n" in text or "\r" not in text)


def _is_json(top: bytes) -> bool:
    return top.lstrip().startswith(b"{")


def _blocks(name: str, source: str) -> Iterator[bytes]:
    """Yield bytes as they arrive, without waiting for a buffer to fill."""
    path = os.path.expanduser(name)
    with (
        files.reading(source),
        nullcontext(sys.stdin.buffer) if name == "-" else open(path, "rb") as stream,
    ):
        while block := stream.read1(min(tables.BATCH_BYTES, _MOST_BYTES)):  # type: ignore[union-attr]
            yield block


def _require_short(raw: bytes, source: str) -> None:
    if len(raw) > files.LONGEST_LINE:
        raise InputError(f"{source} has a row over the limit of 64 MiB. Check its quotes.")


def _row_ends(raw: bytes, separator: str | None) -> Array:
    """Return the offset after each line feed that is outside quotes."""
    ends = np.flatnonzero(np.frombuffer(raw, np.uint8) == ord("\n")) + 1
    if separator is None or b'"' not in raw:
        return ends
    # A row that takes in the empty line after the last is still inside its quotes.
    lines = [*raw.decode("latin-1").replace("\r", " ").split("\n")[:-1], ""]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return ends[[reader.line_num - 1 for _ in reader if reader.line_num < len(lines)]]
    except csv.Error:  # The parser will name the line.
        return ends


def _last_row_end(raw: bytes, separator: str | None) -> int:
    """Return where the whole rows end. Blank lines wait: only between rows are they gaps."""
    filled = raw[: raw.rfind(b"\n") + 1].rstrip()
    whole = raw[: raw.find(b"\n", len(filled)) + 1] if filled else b""
    return int(_row_ends(whole, separator).max(initial=0)) if b'"' in whole else len(whole)


def _parsed(parse: _Parser, raw: bytes, number: int, separator: str | None) -> Iterator[Batch]:
    """Yield the rows in some lines, up to the first that cannot be parsed."""
    try:
        batch = parse(raw, number) if raw else None
    except InputError:
        if len(ends := _row_ends(raw, separator)) < 2:
            raise
        cut = int(ends[len(ends) // 2 - 1])
        yield from _parsed(parse, raw[:cut], number, separator)
        yield from _parsed(parse, raw[cut:], number + raw.count(b"\n", 0, cut), separator)
    else:
        if batch is not None:
            yield batch
