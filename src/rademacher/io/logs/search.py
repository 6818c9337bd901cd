"""The logs among some files and folders, recognised by what they hold.

Reading a CSV file passes through here, so the formats are imported only where they are used.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rademacher.core.errors import InputError, counted, listing
from rademacher.io.files import CompressionError, File, decompressor_of, reading
from rademacher.io.logs.runs import Run

MOST_FILES = 100_000
_START_BYTES = 4096
_CSV_LINE = re.compile(rb"[^{\[]*[,;]")  # A separator, before anything that could open JSON.
_WORKING_FOLDERS = frozenset({"_temporary", "_delta_log", "__MACOSX", "__pycache__"})


@dataclass(frozen=True)
class Logs:
    """The runs that were found, and what a reader should know about the search."""

    source: str
    runs: Sequence[Run]
    notes: tuple[str, ...]
    unread: tuple[str, ...] = ()
    """Why each log that was found and not read was left out."""


class _UnknownFormatError(InputError):
    """A JSON document is neither a log nor a table."""


class _CompressedLogError(InputError):
    """A log is compressed."""


def find_logs(names: Sequence[str]) -> Logs | None:
    """Return the runs in files and folders, or None if these are all ordinary tables."""
    runs: list[Run] = []
    tables: list[str] = []
    others: list[Path] = []
    compressed: list[InputError] = []
    cache: dict[str, Any] = {}
    has_summaries = False
    for path, is_named in _files(names):
        try:
            with reading(str(path)):
                found = _runs_in(path, cache)
        except (_UnknownFormatError, _CompressedLogError) as error:
            if is_named:
                raise
            found = None
            compressed += [error] if isinstance(error, _CompressedLogError) else []
        if found is None and is_named:
            tables.append(str(path))
        elif not found:
            others.append(path)
        has_summaries |= found == []
        runs += found or ()
    source = listing(names, most=3)
    if not runs:
        if compressed:
            raise compressed[0]
        if not has_summaries and all(map(_has_tables, filter(_is_folder, names))):
            return None
        from rademacher.io.logs.formats import TOOLS

        raise InputError(
            f"There is no log with scores of single examples in {source}. The logs that can be "
            f"read are those of {TOOLS}. lm-eval needs --log_samples, lighteval "
            "--save-details and trec_eval -q. Name ordinary tables one by one."
        )
    if tables:
        raise InputError(
            f"{tables[0]} is missing or is not an evaluation log, so it cannot be joined with "
            f"{runs[0].source}. Give only logs, or only tables."
        )
    used = set(map(os.path.realpath, {path for run in runs for path in run.companions}))
    passed = [str(path) for path in others if os.path.realpath(path) not in used]
    note = f"Passed over {counted(len(passed), 'file')} with no logged examples: {listing(passed)}."
    unread = tuple(f"Left out: {error}" for error in compressed)
    return Logs(source, runs, (note, *unread) if passed else unread, unread)


def refuse_streamed_log(file: File) -> None:
    """Refuse a log that came through a pipe, which `find_logs` cannot look into."""
    from rademacher.io.logs import formats, log_file

    log = log_file.LogFile(file.path)
    log.suffix = file.suffix or (".json" if file.read(0, 1) == b"[" else "")
    try:
        found = formats.format_of(log)
    except InputError:
        return  # The reader of tables says what is wrong, under the file's own name.
    if found is not None:
        raise InputError(
            f"{file.name} holds a log of {found.TOOL}. Logs are named and checked by their place "
            "among other files, so give the path of the file that was written, or of its folder."
        )


def _is_folder(name: str) -> bool:
    return name not in ("", "-") and os.path.isdir(os.path.expanduser(name))


def _has_tables(folder: str) -> bool:
    from rademacher.io.columnar import has_tables

    return has_tables(folder)


def _files(names: Sequence[str]) -> Iterable[tuple[Path, bool]]:
    """Return each file once, and whether it was named rather than found in a folder."""
    files: dict[str, tuple[Path, bool]] = {}
    for name in names:
        top, is_folder = Path(os.path.expanduser(name)), _is_folder(name)
        for path in _walk(top) if is_folder else [top]:
            files.setdefault(os.path.realpath(path), (path, not is_folder))
            if len(files) > MOST_FILES:
                raise InputError(f"{name} has over {MOST_FILES:,} files. Name a smaller folder.")
    return files.values()


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    visited = set()
    for folder, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        wanted = (name for name in folders if name[0] != "." and name not in _WORKING_FOLDERS)
        folders[:] = [] if real in visited else sorted(wanted)
        visited.add(real)
        yield from (Path(folder, name) for name in sorted(files) if name[0] != ".")


def _runs_in(path: Path, cache: dict[str, Any]) -> list[Run] | None:
    """Return a file's runs, or None if it is no log."""
    # Looking into a pipe would use it up.
    if str(path) == "-" or not os.path.isfile(path):
        return None
    with path.open("rb") as stream:
        start = stream.readline(_START_BYTES)
    if path.suffix.lower() == ".csv" and _CSV_LINE.match(start):
        return None
    from rademacher.io.json_tables import is_table
    from rademacher.io.logs import formats, log_file

    file = log_file.LogFile(path, cache)
    try:
        found = formats.format_of(file)
    except CompressionError:
        return None
    if found is not None and decompressor_of(start):
        raise _CompressedLogError(
            f"{path} is a compressed log of {found.TOOL}. Unpack it where it is."
        )
    if found is not None:
        return found.read(file)
    if file.is_document and not is_table(file.document):
        raise _UnknownFormatError(
            f"{path} is JSON in an unknown format. The logs that can be read are those of "
            f"{formats.TOOLS}. A table in JSON is a list of objects, or has one on each line."
        )
    return None
