"""JSON Lines, read in parts, and the layouts in which a JSON document holds a table."""

import json
import pickle
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from rademacher.core import cluster, matrix
from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, quote
from rademacher.io.files import File, as_utf_8, decode
from rademacher.io.json_text import is_json, parse_json
from rademacher.tables import table as tables
from rademacher.tables.batch import UNNAMED_INDEX, Batch, check_size
from rademacher.tables.column import Column, Origin
from rademacher.tables.frames import cell_array, flattened, from_records, without_repeats
from rademacher.tables.table import Table

MOST_BYTES = 2**26
"""Of a document or a line, which is parsed whole and then takes up to 25 times as much."""
_MOST_BYTES_KEPT = 2**32
_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats)

_Records = dict[int, dict[str, object]]


class _Lines(NamedTuple):
    start: int
    size: int
    first_line: int


def open_json(file: File) -> Table:
    """Return the table in a JSON document or in JSON Lines."""
    file = as_utf_8(file)
    if file.suffix in (".jsonl", ".ndjson") or _starts_with_record(file):
        return _open_lines(file)
    if file.size > MOST_BYTES:
        raise _too_large(file.name)
    document = parse_json(decode(file.read(), file.name), file.name, _DECODER.decode)
    if is_table(document):
        return Table.of(_tabulate(document, Origin(file.name, "row", range(1, file.size))))
    raise InputError(
        f"{file.name} is JSON, but not a table. Save a list of objects, one for each row, or an "
        "object of lists, one for each column."
    )


def is_table(document: object) -> bool:
    """Whether parsed JSON is laid out as a table: in one of pandas' orients, or as named lists."""
    match document:
        case {"schema": {"fields": list()}, "data": list(rows)}:
            return _all(rows, dict)
        case {"columns": list(), "data": list(rows)} if _all(rows, list):
            return True
        case list():
            return _all(document, dict) or _all(document, list)
        case dict() if _all(document.values(), list):
            return not any(_all(values, dict) for values in document.values())
        case dict() if _all(document.values(), dict):
            return bool(set.intersection(*map(set, document.values())))
    return False


def _all(values: Iterable[object], kind: type) -> bool:
    return set(map(type, values)) == {kind}


def _tabulate(document: Any, origin: Origin) -> Batch:
    match document:
        case {"schema": {"fields": list()} as schema, "data": rows}:
            table, keys = from_records(rows, origin), schema.get("primaryKey")
            keys = keys if isinstance(keys, list) else [keys]
            return Batch(origin, table.columns, index=tuple(n for n in table.names if n in keys))
        case {"columns": list(names), "data": list(rows)} if _all(rows, list):
            return _indexed(_from_rows(rows, names, origin), document.get("index"))
        case [dict(), *_]:
            return from_records(document, origin)
        case [first, *_]:
            return _from_rows(document, range(len(first)), origin)
        case _ if _all(document.values(), list):
            return Batch(origin, [Column(k, cell_array(v), origin) for k, v in document.items()])
    inner = list(dict.fromkeys(key for values in document.values() for key in values))
    check_size(origin.source, *sorted((len(inner), len(document)), reverse=True))
    turned = {key: {name: values.get(key) for name, values in document.items()} for key in inner}
    ways = [(document, turned), (turned, document)]
    fitting = [rows for rows, columns in ways if _is_mixed(rows) and not _is_mixed(columns)] or [
        rows
        for rows, columns in ways
        if len(rows) > len(columns) and _is_numbered(rows) and not _is_numbered(columns)
    ]
    if not fitting:
        raise InputError(
            f"{origin.source} does not show whether {quote(next(iter(document)))} names a column "
            'or a row, since pandas\' orients "columns" and "index" look alike. Save it with '
            'orient="split", or as a list of objects, one for each row.'
        )
    return _indexed(from_records(list(fitting[0].values()), origin), list(fitting[0]))


def _is_mixed(groups: dict[str, dict[str, object]]) -> bool:
    """Whether every group holds both text and other values, as a row can and a column does not."""
    kinds = ({type(v) is str for v in each.values() if v is not None} for each in groups.values())
    return all(len(each) == 2 for each in kinds)


def _is_numbered(keys: Iterable[str]) -> bool:
    return all(key.isdecimal() for key in keys)


def _from_rows(rows: list[list[object]], names: Sequence[object], origin: Origin) -> Batch:
    for row, values in enumerate(rows):
        if len(values) != len(names):
            raise InputError(
                f"{origin.place(row)} has a length of {len(values):,}, not {len(names):,}. "
                "Give each row one value for each column."
            )
    columns = zip(names, zip(*rows, strict=True), strict=True)
    return Batch(origin, [Column(str(name), cell_array(each), origin) for name, each in columns])


def _indexed(table: Batch, labels: object) -> Batch:
    """Return a table with its rows' labels as its index, unless they only count the rows."""
    if not isinstance(labels, list) or list(map(str, labels)) == list(map(str, range(table.n))):
        return table
    index = Column(UNNAMED_INDEX, cell_array(labels), table.origin)
    return Batch(table.origin, [index, *table.columns], index=(UNNAMED_INDEX,))


def _starts_with_record(file: File) -> bool:
    with file.path.open("rb") as stream:
        lines = filter(bytes.strip, iter(partial(stream.readline, MOST_BYTES), b""))
        first, has_more = next(lines, b""), any(lines)
    return has_more and first.lstrip().startswith(b"{") and is_json(first)


def _open_lines(file: File) -> Table:
    """Parse every line and gather the keys, so that all parts have the same columns."""
    parts: list[_Lines | Array] = []
    # Parsing is slow, so parts are kept, pickled, while they fit. Dask's workers parse their own.
    room = 0 if cluster.reads_files.get() else min(file.size, _MOST_BYTES_KEPT)
    free = matrix.zeros((room,), np.uint8)
    keys, rows, line = dict[str, object](), 0, 1
    with file.path.open("rb") as stream:
        while block := stream.read(tables.BATCH_BYTES) + (rest := stream.readline(MOST_BYTES)):
            if len(rest) == MOST_BYTES:
                raise _too_large(f"A line of {file.name}")
            lines = _Lines(stream.tell() - len(block), len(block), line)
            records = records_in(block, file.name, line)
            own = dict.fromkeys(chain.from_iterable(records.values()))
            keys, rows, line = keys | own, rows + len(records), line + block.count(b"\n")
            check_size(file.name, 1, len(keys))
            # Rare keys would make a part's columns far larger than its text.
            is_dense = len(records) * len(own) <= len(block)
            if is_dense and len(packed := pickle.dumps(_as_columns(records, own))) <= len(free):
                kept, free = np.split(free, [len(packed)])
                kept[:] = np.frombuffer(packed, np.uint8)
                matrix.release(kept)
                parts.append(kept)
            else:
                parts.append(lines)
    if {"doc_id", "filtered_resps"} <= keys.keys():
        raise InputError(
            f"{file.name} holds lm-eval samples, which are read only from plain files in UTF-8. "
            "Give the path of the file that the harness wrote."
        )
    return Table.in_parts(file.name, parts, partial(_load, file, tuple(keys)), most_rows=rows)


def _load(
    file: File, keys: Sequence[str], part: _Lines | Array, names: Sequence[str] | None
) -> Batch | None:
    names = keys if names is None else names
    if isinstance(part, _Lines):
        records = records_in(file.read(part.start, part.size), file.name, part.first_line)
        check_size(file.name, len(records), len(names))
        lines, columns = _as_columns(records, names)
    else:
        lines, columns = pickle.loads(part.data)
        matrix.release(part)
    if not lines:
        return None
    check_size(file.name, len(lines), len(names))
    origin, gaps = Origin(file.name, "line", lines), cell_array([None] * len(lines))
    return Batch(origin, [Column(name, columns.get(name, gaps), origin) for name in names])


def _as_columns(records: _Records, names: Iterable[str]) -> tuple[list[int], dict[str, Array]]:
    columns = {name: cell_array([each.get(name) for each in records.values()]) for name in names}
    return list(records), columns


def records_in(raw: bytes, source: str, first: int) -> _Records:
    """Return the flattened record on each line of JSON Lines, by the line's number."""

    def flat(line: str) -> dict[str, object]:
        return flattened(_DECODER.decode(line))

    lines = enumerate(decode(raw, source).split("\n"), first)
    return {n: parse_json(line, f"{source}, line {n}", flat) for n, line in lines if line.strip()}


def _too_large(what: str) -> InputError:
    return InputError(
        f"{what} is over the limit of 64 MiB for one piece of JSON. Save the table as JSON Lines, "
        "with one row on each line, or as Parquet."
    )
