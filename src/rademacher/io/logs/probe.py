"""A look at a file that reads no more of it than is asked for."""

import bz2
import codecs
import gzip
import json
import lzma
import zlib
from collections.abc import Callable
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import Any

from rademacher.io.files import zstd
from rademacher.io.logs import documents
from rademacher.io.logs.formats.lm_eval import LONGEST_LINE

DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstd.ZstdError)
_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_START = 4096


class Probe:
    """A file that may be a log. A compressed one is seen as what it holds."""

    def __init__(self, path: Path, suffix: str | None = None) -> None:
        self.path = path
        self.packed = path.suffix.lower() in _OPENERS
        plain = path.with_suffix("") if self.packed else path
        self.suffix = plain.suffix.lower() if suffix is None else suffix

    @cached_property
    def start(self) -> bytes:
        """The first few bytes that are not blank."""
        with self._open() as file:
            return file.read(_START).removeprefix(codecs.BOM_UTF8).lstrip()

    @property
    def first_object(self) -> bytes:
        """The first line, if it opens a JSON object."""
        return self._lines[0] if self.start.startswith(b"{") else b""

    @cached_property
    def is_document(self) -> bool:
        """Whether this is meant as one JSON value, rather than as one on each line."""
        if self.suffix in (".jsonl", ".ndjson"):
            return False
        first = self.first_object
        if first and self._lines[1] and is_json(first):
            return False
        if self.suffix == ".json":
            return self.start[:1] in (b"{", b"[", b"")
        return first.strip() == b"{" or self.start.startswith(b'{"')

    @cached_property
    def document(self) -> object:
        """The JSON value, or None if the file is not one."""
        if not self.is_document:
            return None
        if not self.packed:
            return documents.load_json(self.path)
        raw = bytearray()
        with self._open() as file:
            while block := file.read(2**20):
                raw += block
                if len(raw) > documents.LARGEST:
                    raise documents.too_large(str(self.path))
        return documents.parse_json(raw, str(self.path))

    @cached_property
    def _lines(self) -> tuple[bytes, bool]:
        """The first line that is not blank, and whether anything follows it."""
        with self._open() as file:
            chunks = iter(lambda: file.readline(LONGEST_LINE), b"")
            lines = (line for c in chunks if (line := c.removeprefix(codecs.BOM_UTF8)).strip())
            return next(lines, b""), next(lines, None) is not None

    def _open(self) -> BufferedReader:
        return BufferedReader(_OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb"))


def is_json(line: str | bytes) -> bool:
    """Whether a line is one whole JSON value."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
