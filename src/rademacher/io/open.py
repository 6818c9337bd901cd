"""Whatever a command is given, opened one way: files, folders, logs, standard input and frames."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core import checks, cluster
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import as_given, option
from rademacher.io.files import open_file
from rademacher.io.logs.search import Logs, find_logs, refuse_streamed_log
from rademacher.tables import independence, repeats, summaries
from rademacher.tables.arrays import array_options, with_arrays
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column, Origin
from rademacher.tables.frames import from_frame, plain_array
from rademacher.tables.options import ReadOptions, is_array
from rademacher.tables.shapes import refuse_folds, refuse_tallies
from rademacher.tables.table import Table

FilePath = str | os.PathLike[str]
Opened = Logs | list[Table]

_ALREADY_OPEN: ContextVar[dict[tuple[str, ...], Opened] | None] = ContextVar("open", default=None)
_ONLY_FOR_LOGS = "with an ordinary table, only with evaluation logs"


def open_input(data: Any, options: ReadOptions) -> tuple[Opened, ReadOptions]:
    """Return the logs or the tables in an input.

    Options that hold arrays come back as the names of columns that were added for them.
    """
    if paths := paths_in(data, options):
        if isinstance(tables := _open_paths(tuple(paths)), Logs):
            return tables, options
    elif cluster.is_dask(data):
        tables = [_open_dask(data)]
    else:
        batch, options = with_arrays(data, options)
        tables = [Table.of(batch)]
    checks.unused(_ONLY_FOR_LOGS, filter=options.filter)
    if options.label is None:
        way_out = f"For a metric such as f1, name the column of true labels with {option('label')}"
        checks.unused(f"{_ONLY_FOR_LOGS}. {way_out}", metric=options.metric)
    return tables, options


@contextmanager
def opening_once() -> Iterator[None]:
    """Parse each file once, however often it is read meanwhile. Standard input needs that."""
    token = _ALREADY_OPEN.set({})
    try:
        yield
    finally:
        _ALREADY_OPEN.reset(token)


def _open_paths(paths: tuple[str, ...]) -> Opened:
    known = _ALREADY_OPEN.get()
    if known is not None and paths in known:
        return known[paths]
    if (logs := find_logs(paths)) is not None:
        _refuse_cluster()
    tables = map(_open_path, paths)
    if known is None:
        return logs or list(tables)
    return known.setdefault(paths, logs or [table.in_memory() for table in tables])


def open_table(data: Any, options: ReadOptions) -> Table:
    """Return one table, ready to read. Logs give one row for each candidate and example."""
    opened, options = open_input(data, options)
    if isinstance(opened, Logs):
        from rademacher.io.logs.to_table import table_of_examples

        return table_of_examples(opened, options)
    if len(opened) > 1:
        raise InputError("Only logs can be read together here. Put the rows in one table.")
    return opened[0].prepared(options)


def check_examples(
    table: Table, options: ReadOptions, *, numbers: Sequence[str], used: Sequence[str]
) -> tuple[str, ...]:
    """Refuse folds, summaries, tallies and repeated ids, or return a note on allowed repeats."""
    refuse_folds(table.head, options)
    numbers, used = ([table.head.column(name).name for name in each] for each in (numbers, used))
    summaries.refuse_summary_row(table, numbers)
    refuse_tallies(table.head, [*numbers, *used], options)
    repeat = repeats.find_repeat(table, id=options.id, used=[*numbers, *used])
    return repeats.refuse_or_note(repeat, allowed=options.allow_repeats)


def read_examples(
    table: Table, options: ReadOptions, *, score: str, used: Sequence[str], label: str | None = None
) -> Batch:
    """Return a column of numbers and some others, of a table with one example in each row.

    `label` is the one among those whose classes the numbers are to tell apart.
    """
    table = table.with_letters([score])
    notes = check_examples(table, options, numbers=[score], used=used)
    batch = table.load([score, *used])
    numbers = batch.column(score).readable_numbers()[:, None]
    if np.isfinite(numbers).all():  # Else the command refuses the cell, in its own words.
        truth = None if label is None else batch.column(label)
        notes += independence.check_rows(table, options, numbers, [score, *used], truth)
    return replace(batch, notes=table.notes + notes, index=())


def is_path(data: object) -> bool:
    """Whether data is a path, or several."""
    items = data if isinstance(data, list | tuple | set) and data else [data]
    return all(isinstance(item, str | os.PathLike) for item in items) or hasattr(data, "__next__")


def paths_in(data: Any, options: ReadOptions) -> list[str]:
    """Return the paths that data is, if it is any. Refuse arrays as options of files or Dask."""
    # Beside an array of labels, a list of words is predictions.
    is_named = is_path(data) and not is_array(options.label)
    is_on_disk = isinstance(data, str | os.PathLike) or (
        isinstance(data, list | tuple) and is_path(data) and all(map(os.path.isfile, data))
    )
    if is_named or is_on_disk or cluster.is_dask(data):
        way_out = "as an array with files or Dask. Put it in the table, and give its column's name"
        checks.unused(way_out, **array_options(options))
    return distinct_paths(data) if is_named else []


def distinct_paths(path: FilePath | Iterable[FilePath]) -> list[str]:
    """Return one path or several as a list, refusing a repeat."""
    paths: dict[str, str] = {}
    for each in path if isinstance(path, Iterable) and not isinstance(path, str) else [path]:
        if not isinstance(each, str | os.PathLike) or "\0" in (name := os.fsdecode(each)):
            raise InputError(f"{quote(each)} is not a path.")
        if (real := os.path.realpath(name)) in paths:
            raise InputError(f"{name} is given twice. Give each file once.")
        paths[real] = name
    if not paths:
        raise InputError("There is no file to read. Give at least one path.")
    return list(paths.values())


def _open_path(name: str) -> Table:
    """Open a file of a table, or a folder of Parquet files. Each reader loads when it is needed."""
    if os.path.isdir(os.path.expanduser(name)):
        from rademacher.io.columnar import open_folder

        return open_folder(name)
    file = open_file(name)
    if name == "-" or not os.path.isfile(os.path.expanduser(name)):
        _refuse_cluster()
        refuse_streamed_log(file)
    suffix, start = file.suffix, file.read(0, 4)
    if suffix in (".parquet", ".feather", ".arrow") or start in (b"PAR1", b"ARRO", b"\xff" * 4):
        from rademacher.io.columnar import open_columnar

        return open_columnar(file)
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".ods") or start in (b"PK\3\4", b"\xd0\xcf\x11\xe0"):
        from rademacher.io.excel import read_workbook

        return Table.of(read_workbook(file))
    if suffix in (".jsonl", ".ndjson", ".json") or start[:2] in (b'{"', b"[{"):
        from rademacher.io.json_tables import open_json

        return open_json(file)
    from rademacher.io.delimited import open_delimited

    return open_delimited(file)


def _refuse_cluster() -> None:
    if cluster.reads_files.get():
        raise InputError(
            f"{as_given('scheduler')} cannot be used with input that cannot be read in parts. Give "
            "files or folders of tables, which its workers can see."
        )


def _open_dask(data: Any) -> Table:
    """Return a Dask array, frame or series, with one part for each of its own."""
    if hasattr(data, "chunks"):
        if data.ndim not in (1, 2):
            raise InputError(f"A Dask array needs one row per example, not {data.ndim} dimensions.")
        array = data[:, None] if data.ndim == 1 else data.rechunk({1: -1})
        pieces, name = array.to_delayed().ravel(), "the Dask array"
        rows = array.shape[0] if isinstance(array.shape[0], int) else None
    else:
        frame = data.to_frame() if data.ndim == 1 else data
        pieces, name, rows = frame.to_delayed(), "the Dask frame", None
    parts = [(f"part {index} of {name}", piece) for index, piece in enumerate(pieces)]
    return Table.in_parts(name, parts, _read_dask, most_rows=rows, is_remote=True)


def _read_dask(part: tuple[str, Any], names: Sequence[str] | None) -> Batch | None:
    origin, piece = Origin(part[0]), part[1]
    if not len(piece):
        return None
    if not hasattr(piece, "columns"):
        columns = [Column(str(j), values, origin) for j, values in enumerate(plain_array(piece).T)]
        return Batch(origin, columns).select(names)
    # Dask numbers each partition's rows afresh, so an unnamed index of integers is no id.
    is_numbered = piece.index.name is None and piece.index.dtype.kind in "iu"
    return from_frame(piece.reset_index(drop=True) if is_numbered else piece, origin).select(names)
