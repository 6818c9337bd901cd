"""Opening a file of records, and writing its parts as new files: all of them or none."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from rademacher.core import checks
from rademacher.core.arrays import BoolArray
from rademacher.core.errors import InputError
from rademacher.core.files import check_folder, drafts_of, write_files
from rademacher.core.options import FirstLine
from rademacher.io.files import File
from rademacher.io.json_text import is_json
from rademacher.io.records.fingerprints import Records
from rademacher.io.records.parquet import ParquetRecords
from rademacher.io.records.text import DelimitedRecords, JsonLineRecords, JsonListRecords, TextFile

_ONLY_DELIMITED = "with JSON or Parquet, which have no header"
WAY_OUT = (
    "Save the examples as JSON Lines, a JSON list, CSV, TSV or Parquet, or split them in Python "
    "by the row numbers that rd.seal(n) gives."
)
# Zip files (Excel and others), old Excel, Feather, NumPy, pickles and SQLite.
_BINARY = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"ARROW1", b"\x93NUMPY", b"\x80", b"SQLite format")
_NEUTRAL_SUFFIXES = ("", ".txt", ".dat")


def open_records(file: File, first_line: FirstLine | None = None) -> Records:
    """Return a file's records, or refuse a format whose records cannot be copied unchanged."""
    start = file.read(0, 16)
    if start.startswith(b"PAR1") or file.suffix in ParquetRecords.suffixes:
        checks.unused(_ONLY_DELIMITED, first_line=first_line)
        return ParquetRecords(file)
    known = (*_NEUTRAL_SUFFIXES, *DelimitedRecords.suffixes, *JsonLineRecords.suffixes)
    if start.startswith(_BINARY) or file.suffix not in known:
        raise InputError(f"{file.name} is in a format that seal cannot copy unchanged. {WAY_OUT}")
    text = TextFile(file)
    top = list(islice(filter(None, map(str.strip, text.lines())), 2))
    looks_like_json = file.suffix in JsonLineRecords.suffixes or "".join(top).startswith(("{", "["))
    if file.suffix in DelimitedRecords.suffixes or not looks_like_json:
        return DelimitedRecords(text, first_line)
    checks.unused(_ONLY_DELIMITED, first_line=first_line)
    if file.suffix in (".jsonl", ".ndjson") or (len(top) == 2 and is_json(top[0])):
        return JsonLineRecords(text)
    if "".join(top).startswith("["):
        return JsonListRecords(text)
    raise InputError(f"{file.name} is not a list with one item for each example. {WAY_OUT}")


def check_targets(targets: Sequence[Path]) -> None:
    """Refuse names that are taken, or that cannot be written, before any work."""
    if len(set(map(os.path.realpath, targets))) < len(targets):
        raise InputError(f"Both parts would be written to {targets[0]}. Give each its own name.")
    for path in targets:
        if str(path) == "-":
            raise InputError("A part cannot go to standard output. Give it a file's name.")
        if os.path.lexists(path) and any(any(drafts_of(each)) for each in targets):
            raise InputError(
                f"{path} is left from a split that was stopped before both parts were written. "
                "Delete the parts that exist, and split again."
            )
        if os.path.lexists(path):
            raise InputError(
                f"{path} already exists, and seal never overwrites. Use another name. If it is "
                "from an earlier split, keep that one: a new split would seal rows already seen."
            )
        check_folder(path)


def check_suffixes(targets: Sequence[Path], records: Records, file: File) -> None:
    """Refuse a name that promises another format, or compression."""
    usual = file.suffix if file.suffix in records.suffixes else records.suffixes[0]
    for path in targets:
        if path.suffix.lower() not in (*records.suffixes, *_NEUTRAL_SUFFIXES):
            raise InputError(
                f"Cannot write {path}: the parts keep the format of {file.name}, uncompressed. "
                f"End the name in {usual}."
            )


def write_parts(
    records: Records, is_searched: BoolArray, *, search: Path, sealed: Path, like: Path
) -> None:
    """Write both parts as new files, which are as private as the file `like`."""
    for draft in (*drafts_of(search), *drafts_of(sealed)):  # A killed writer may have left some.
        draft.unlink()
    # The search's part comes last, so that no search can start on a split that was cut short.
    parts = {sealed: ~is_searched, search: is_searched}
    write_files(
        {path: partial(records.copy, is_kept) for path, is_kept in parts.items()},
        overwrite=False,
        mode=like.stat().st_mode & 0o666 | 0o600,
    )
