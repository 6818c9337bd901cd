"""A file that may be a log, of which no more is read than a format asks for."""

import codecs
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from rademacher.core.errors import InputError
from rademacher.io import json_tables
from rademacher.io.files import LONGEST_LINE, format_suffix, open_unpacked
from rademacher.io.json_text import parse_json
from rademacher.io.logs.documents import Object, load_json

_START_BYTES = 4096


class LogFile:
    """A file as the formats see it. A compressed one is seen as what it holds."""

    def __init__(self, path: Path, cache: dict[str, Any] | None = None) -> None:
        self.path, self.source = path, str(path)
        self.suffix = format_suffix(path)
        self.cache = {} if cache is None else cache
        """Shared by the files of one search. A format may keep anything under its tool's name."""

    @cached_property
    def start(self) -> bytes:
        """The first few bytes that are not blank."""
        with open_unpacked(self.path) as stream:
            return stream.read(_START_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()

    @property
    def first_line(self) -> bytes:
        """The first line, if it opens a JSON object."""
        return self._top[0] if self.start.startswith(b"{") else b""

    @cached_property
    def first_record(self) -> Object | None:
        """The JSON object on the first line, if there is a whole one."""
        try:
            return parse_json(self.first_line, self.source)
        except InputError:
            return None

    @cached_property
    def is_document(self) -> bool:
        """Whether the file is meant as one JSON value, rather than as one on each line."""
        if self.suffix in (".jsonl", ".ndjson"):
            return False
        if self.first_line and self._top[1] and self.first_record is not None:
            return False
        if self.suffix == ".json" and not self._is_long_list:
            return self.start[:1] in (b"{", b"[", b"")
        return self.first_line.strip() == b"{" or self.start.startswith(b'{"')

    @cached_property
    def document(self) -> Any:
        """The JSON value, or None if the file is not meant as one."""
        return load_json(self.path) if self.is_document else None

    def has_keys(self, *keys: str) -> bool:
        """Whether the file is one JSON object with all these keys."""
        return isinstance(self.document, dict) and self.document.keys() >= set(keys)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield each line that is not blank, with its number."""
        for number, line in self._pieces():
            if len(line) > LONGEST_LINE:
                raise InputError(f"{self.path}, line {number} is over the limit of 64 MiB.")
            yield number, line

    @property
    def _is_long_list(self) -> bool:
        """Whether the file is a list too large for a table, and unlike HELM's, the only such log.

        Parsing it only to refuse it could take all the memory.
        """
        if not self.start.startswith(b"[") or b'"train_trial_index"' in self.start:
            return False
        with open_unpacked(self.path) as stream:
            return len(stream.read(json_tables.MOST_BYTES + 1)) > json_tables.MOST_BYTES

    @cached_property
    def _top(self) -> tuple[bytes, bool]:
        """The first line that is not blank, and whether anything follows it."""
        lines = (line for _, line in self._pieces())
        return next(lines, b""), next(lines, None) is not None

    def _pieces(self) -> Iterator[tuple[int, bytes]]:
        """Yield the numbered lines that are not blank, cutting up any that is over the limit."""
        with open_unpacked(self.path) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 1), b""), 1):
                if (line := line.removeprefix(codecs.BOM_UTF8)) and not line.isspace():
                    yield number, line
