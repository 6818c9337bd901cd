"""Parquet and Feather files, and folders of Parquet files, as parts of a bounded size."""

import glob
import io
import json
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from rademacher.core.errors import InputError, listing, quote
from rademacher.core.threads import works_for_main_thread
from rademacher.io.files import File, damaged, temporary_copy
from rademacher.tables import table as tables
from rademacher.tables.batch import Batch, check_size
from rademacher.tables.column import Column, Origin
from rademacher.tables.frames import leaves
from rademacher.tables.table import FOOT_ROWS, HEAD_ROWS, Table

_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError)
_ROWS_SAMPLED = 32
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Each message of an Arrow stream starts with this mark, and an empty message ends the stream.
_STREAM_MARK = b"\xff" * 4
_STREAM_END = _STREAM_MARK + bytes(4)
_SPLIT = re.compile(r"(?i)(?:^|[/\\])(train|test|dev|val|validation)[-_./\\]")
_TABLE_LOGS = {
    "_delta_log": "Delta Lake",
    "metadata/[v0-9]*.metadata.json": "Iceberg",
    ".hoodie": "Hudi",
    "snapshot/snapshot-[0-9]*": "Paimon",
    "_spark_metadata": "Spark streaming",
}
"""The formats whose log says which Parquet files are live, by where a table's folder keeps it."""


class Stored(NamedTuple):
    """A Parquet or Feather file, and the columns that its folders' names give it."""

    file: File
    is_feather: bool
    partitions: dict[str, str]

    def reading(self) -> AbstractContextManager[None]:
        """Report any failure inside as damage to this file."""
        kind = "a Feather file" if self.is_feather else "a Parquet file"
        return reporting_damage(self.file.name, kind)

    def saved_index(self) -> list[object]:
        """Return pandas' record of its index: each level's column, or a dict for a mere range."""
        metadata = {} if self.is_feather else pl.read_parquet_metadata(self.file.path)
        match json.loads(metadata.get("pandas", "{}")):
            case {"index_columns": list(saved)}:
                return saved
        return []

    def scan(self) -> tuple[pl.LazyFrame, list[tuple[str, pl.Expr]]]:
        """Return the unread file, and each column's name with the expression that gives it."""
        opener = pl.scan_ipc if self.is_feather else pl.scan_parquet
        scan = opener(self.file.path, glob=False, hive_partitioning=False)
        columns = list(leaves(scan.collect_schema()))
        stored = {name for name, _ in columns}
        return scan, columns + [
            (key, pl.repeat(None if label == _NO_PARTITION else label, pl.len(), dtype=pl.String))
            for key, label in self.partitions.items()
            if key not in stored
        ]


class _Slice(NamedTuple):
    stored: Stored
    rows: range
    names: tuple[str, ...]
    index_names: tuple[str, ...]


def open_columnar(file: File) -> Table:
    """Return the parts of a Parquet or Feather file, or of an Arrow stream."""
    if file.read(0, 4) == _STREAM_MARK:
        if not (raw := file.read()).endswith(_STREAM_END):
            raise InputError(f"{file.name} is an Arrow stream that was cut short. Save it again.")
        # A stream cannot be read in parts, and its copy as Feather can.
        with reporting_damage(file.name, "a Feather file"):
            pl.read_ipc_stream(raw).write_ipc(feather := io.BytesIO())
        feather.seek(0)
        file = temporary_copy(file, lambda: feather)
    start = file.read(0, 4)
    is_feather = start == b"ARRO" or (start != b"PAR1" and file.suffix != ".parquet")
    return _table_of(file.name, [Stored(file, is_feather, {})])


def open_folder(name: str) -> Table:
    """Return the parts of a folder's Parquet files. Folders named KEY=VALUE give a column."""
    top, files = Path(name).expanduser(), []
    for path in sorted(_tables_in(top)):
        pairs = (folder.split("=", 1) for folder in path.parent.relative_to(top).parts)
        partitions = {unquote(pair[0]): unquote(pair[1]) for pair in pairs if len(pair) == 2}
        files.append(Stored(File(str(path), path.resolve(), path.suffix), False, partitions))
    if not files:
        raise InputError(f"{name} holds no Parquet file. Name other tables one by one.")
    _refuse_logged_table(name, files)
    _refuse_splits(name, files, top)
    return _table_of(name, files)


def _refuse_splits(name: str, files: Sequence[Stored], top: Path) -> None:
    """Refuse a data set's training files beside its others. KEY=VALUE folders show in a column."""
    paths = (os.path.relpath(each.file.name, top) for each in files if not each.partitions)
    splits = map(_SPLIT.search, paths)
    if len(found := sorted({split[1].lower() for split in splits if split})) > 1:
        raise InputError(
            f"{name} holds the splits {listing(list(map(quote, found)))}, and a folder is read as "
            "one table. Name one split's file, or move its files to a folder of their own."
        )


def _refuse_logged_table(name: str, files: Sequence[Stored]) -> None:
    """Refuse the files of a table whose folder also keeps replaced, deleted or unfinished rows."""
    for folder in sorted({parent for each in files for parent in each.file.path.parents}):
        for pattern, kind in _TABLE_LOGS.items():
            if glob.glob(pattern, root_dir=folder):
                raise InputError(
                    f"{name} holds files of the {kind} table in {folder}, and only that table's "
                    "log says which rows still count. Load the table with its own library, and "
                    "save it as one Parquet file or pass the data frame."
                )


def has_tables(folder: str | Path) -> bool:
    """Whether `open_folder` would find a file to read."""
    return any(_tables_in(Path(folder).expanduser()))


def _tables_in(top: Path) -> Iterator[Path]:
    # Writers keep unfinished work and copies under names that start with "_" or ".".
    for path in chain(top.rglob("*.parquet"), top.rglob("*.pq")):
        names = path.relative_to(top).parts
        if not path.is_dir() and not any(
            name[0] == "." or (name[0] == "_" and "=" not in name) for name in names
        ):
            yield path


def _table_of(name: str, files: Sequence[Stored]) -> Table:
    slices = [each for stored in files for each in _slices(stored)]
    for one, other in pairwise(slices):
        if one.stored is not other.stored and (odd := set(one.names) ^ set(other.names)):
            raise InputError(
                f"{one.stored.file.name} and {other.stored.file.name} differ in the columns "
                f"{listing(list(map(quote, sorted(odd))))}. A folder is read as one table: move "
                "out the files that are no part of it, or name files to join them by their ids."
            )
    return Table.in_parts(name, slices, _load, most_rows=sum(len(each.rows) for each in slices))


def _slices(stored: Stored) -> list[_Slice]:
    with stored.reading():
        scan, columns = stored.scan()
        rows, names = scan.select(pl.len()).collect().item(), tuple(name for name, _ in columns)
        width = _row_bytes(scan, rows)
        saved = stored.saved_index()
    index = tuple(name for name in names if name in saved or name.startswith("__index_level_"))
    check_size(stored.file.name, 1, len(names))
    step = max(8 * tables.BATCH_BYTES // width, 1)
    cuts = {*range(0, rows, step), rows}
    if rows > 2 * max(HEAD_ROWS, FOOT_ROWS):  # Both ends are loaded with all their columns.
        cuts |= {HEAD_ROWS, rows - FOOT_ROWS}
    return [_Slice(stored, range(*ends), names, index) for ends in pairwise(sorted(cuts))]


def _row_bytes(scan: pl.LazyFrame, rows: int) -> int:
    """Estimate a loaded row's memory. A file's size says little, since text compresses so well."""
    types = scan.collect_schema().dtypes()
    # Bytes are scored as they are. Anything else may become float64, or an object.
    widths = [
        2 if t in (pl.Boolean, pl.Int8, pl.UInt8) else 8 if t.is_numeric() else 64 for t in types
    ]
    if not (varying := [j for j, width in enumerate(widths) if width == 64]):
        return max(sum(widths), 64)
    starts = {0, rows // 2, max(rows - _ROWS_SAMPLED, 0)} if rows > _ROWS_SAMPLED else {0}
    samples = (scan.slice(at, _ROWS_SAMPLED).select(pl.nth(varying)).collect() for at in starts)
    return sum(widths) + max(int(each.estimated_size()) // max(len(each), 1) for each in samples)


def _load(part: _Slice, names: Sequence[str] | None) -> Batch:
    part.stored.file.require_unchanged()
    with part.stored.reading():
        scan, columns = part.stored.scan()
        if names is not None:
            by_name = dict(columns)
            columns = [(name, by_name[name]) for name in dict.fromkeys(names)]
        # Numbered, so that Batch is the one to refuse a repeated name.
        wanted = [each.alias(str(j)) for j, (_, each) in enumerate(columns)]
        frame = scan.slice(part.rows.start, len(part.rows)).select(wanted).collect()
        series = list(map(_with_far_dates_as_text, frame))
    origin = Origin(part.stored.file.name, "row", range(part.rows.start + 1, part.rows.stop + 1))
    loaded = [Column(name, each, origin) for (name, _), each in zip(columns, series, strict=True)]
    index = tuple(name for name in part.index_names if names is None or name in names)
    return Batch(origin, loaded, index=index)


def _with_far_dates_as_text(values: pl.Series) -> pl.Series:
    """Return a column that Python can hold: dates beyond its years become their stored numbers."""
    if values.dtype not in (pl.Date, pl.Datetime):
        return values
    near = values.dt.year().is_between(1, 9999).fill_null(False) | values.is_null()
    if near.all():
        return values
    stored = values.to_physical().cast(pl.String) + " (out of range)"
    return stored.scatter(near.arg_true(), [d and str(d) for d in values.filter(near)])


class _Silence:
    """Points standard error nowhere while any thread is inside. Rust writes to it directly."""

    def __init__(self) -> None:
        self._lock, self._inside, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            if self._inside == 1:
                with suppress(OSError), open(os.devnull, "wb") as nowhere:
                    self._undo.callback(os.close, saved := os.dup(2))
                    self._undo.callback(os.dup2, saved, 2)
                    os.dup2(nowhere.fileno(), 2)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


_SILENCE = _Silence()


@contextmanager
def reporting_damage(source: str, kind: str) -> Iterator[None]:
    """Turn polars' failures into one error, without the text that a panic prints."""
    with _SILENCE if works_for_main_thread() else nullcontext():
        try:
            yield
        except _ERRORS as error:
            raise damaged(source, kind, error) from None
