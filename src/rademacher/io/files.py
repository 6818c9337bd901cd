"""Any file or stream as a plain file on disk, which can then be read in parts."""

import codecs
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from io import BufferedReader, FileIO
from pathlib import Path
from typing import IO, Any

from rademacher.core.errors import InputError, quote
from rademacher.tables.table import changed

MOST_UNPACKED = 2**32
MOST_BYTES_WHOLE = 2**30
LONGEST_LINE = 2**26
# Unlike the zstandard package, these modules raise an error when a file ends too soon.
ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"

_BLOCK = 2**20
_BLOCKS_SEARCHED = 128
_DECOMPRESSORS = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": ZSTD_MODULE,
}
"""The module that opens a file, by the file's first bytes."""
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_Opening = Callable[[], AbstractContextManager[IO[Any]]]


class CompressionError(InputError):
    """A compressed file is cut short or damaged."""


@dataclass(frozen=True)
class File:
    """An input file.

    `name` is for messages. `path` may be a temporary copy, which lasts as long as this object.
    """

    name: str
    path: Path
    suffix: str
    _folder: Any = field(default=None, repr=False)

    def read(self, start: int = 0, size: int | None = None) -> bytes:
        """Return some bytes, or all of a file that is small enough to hold."""
        if size is None and (size := self.size) > MOST_BYTES_WHOLE:
            raise InputError(
                f"{self.name} is over the limit of 1 GiB for its format. Save it as Parquet or CSV."
            )
        with reading(self.name), self.path.open("rb") as stream:
            stream.seek(start)
            return stream.read(size)

    @property
    def size(self) -> int:
        """The number of bytes."""
        return self.path.stat().st_size

    def require_unchanged(self) -> None:
        """Refuse a file whose size or time of writing differs from when this was first called."""
        with reading(self.name):
            status = self.path.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        if stamp != vars(self).setdefault("_stamp", stamp):
            raise changed(self.name)

    def __getstate__(self) -> dict[str, Any]:
        # A worker's copy must not delete the folder, and its own file may have another time.
        return {"name": self.name, "path": self.path, "suffix": self.suffix, "_folder": None}


def open_file(name: str) -> File:
    """Return a file, or standard input for "-", unpacked if it is compressed."""
    path, source = Path(os.path.expanduser(name)), "standard input" if name == "-" else name
    file = File(source, path.absolute(), format_suffix(path))
    if name == "-":
        file = temporary_copy(file, lambda: sys.stdin.buffer)
    elif not path.is_file():
        file = temporary_copy(file, lambda: open(path if name else name, "rb"))  # noqa: SIM115
    if decompressor_of(file.read(0, 8)):
        file = temporary_copy(file, lambda: open_unpacked(file.path, source))
    if not file.read(0, _BLOCK).strip():
        raise InputError(f"{source} is empty.")
    return file


def format_suffix(path: Path) -> str:
    """Return the suffix that names a file's format: ".csv" for "scores.CSV.gz"."""
    suffixes = [each for each in map(str.lower, path.suffixes) if each not in _COMPRESSED_SUFFIXES]
    return suffixes[-1] if suffixes else ""


def decompressor_of(start: bytes) -> str | None:
    """Return the name of the module that unpacks a file with this start, or None if it is plain."""
    return next((name for magic, name in _DECOMPRESSORS.items() if start.startswith(magic)), None)


@contextmanager
def open_unpacked(path: Path, source: str | None = None) -> Iterator[IO[bytes]]:
    """Open a file's bytes, which are unpacked as they are read if it is compressed."""
    with BufferedReader(FileIO(path), _BLOCK) as stream:
        if (module := decompressor_of(stream.peek(8))) is None:
            yield stream
            return
        try:
            with import_module(module).open(stream) as unpacked:
                yield unpacked
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Each module has error classes of its own.
            raise CompressionError(damaged(source or str(path), "a whole file", error)) from None


def encoding_of(file: File) -> str:
    """Return a text file's encoding, judged from where it first departs from ASCII."""
    places = range(0, min(file.size, _BLOCKS_SEARCHED * _BLOCK), _BLOCK)
    place = next((at for at in places if not file.read(at, _BLOCK).isascii()), 0)
    sample = file.read(place, 2 * _BLOCK)
    with suppress(UnicodeDecodeError):
        # Unless the file ends there, the sample may end inside a character.
        is_last = place + len(sample) == file.size
        if "\0" not in codecs.getincrementaldecoder("utf_8")().decode(sample, is_last):
            return "utf_8_sig" if file.read(0, 3) == codecs.BOM_UTF8 else "utf_8"
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=["utf_16", "cp1252"], threshold=1.0).best()
    if match is None or "\0" in str(match):
        raise _not_text(file.name)
    return match.encoding


def as_utf_8(file: File) -> File:
    """Return a text file in UTF-8, with lines that end in a line feed and no byte-order mark."""
    encoding, start = encoding_of(file), file.read(0, _BLOCK)
    if len(start) == _BLOCK:
        start = start.removesuffix(b"\r")  # Its line feed may be in the next block.
    if encoding == "utf_8" and start.count(b"\r") == start.count(b"\r\n"):
        return file
    return temporary_copy(file, lambda: file.path.open(encoding=encoding))


def decode(raw: bytes, source: str) -> str:
    """Return the text of some bytes of a file that `as_utf_8` gave."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise _not_text(source) from None


def _not_text(source: str) -> InputError:
    return InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Name the source if the system will not give it, or its text cannot be decoded."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{source} cannot be read: {reason}. Check the path.") from None
    except UnicodeError:
        raise _not_text(source) from None


def damaged(source: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that its library cannot open."""
    reason = quote(str(error).partition("\n")[0])
    return InputError(f"{source} cannot be opened as {kind}: {reason}. Save it again.")


def temporary_copy(file: File, opening: _Opening) -> File:
    """Return a temporary copy of a stream of bytes, or of text in UTF-8."""
    try:
        folder = tempfile.TemporaryDirectory(prefix="rademacher-")
        with (path := Path(folder.name, "input")).open("wb") as copy:
            for block in _blocks(file.name, opening):
                copy.write(block)
                if copy.tell() > MOST_UNPACKED:
                    raise InputError(
                        f"{file.name} comes to over 4 GiB, the limit for what must first be "
                        "copied. Save it as a plain file, in UTF-8."
                    )
    except OSError as error:
        raise InputError(
            f"Cannot write a temporary copy of {file.name}: {error.strerror}. Set TMPDIR to a "
            "folder with room."
        ) from None
    return File(file.name, path, file.suffix, folder)


def _blocks(source: str, opening: _Opening) -> Iterator[bytes]:
    """Yield a stream's bytes. Only a failure to read them is blamed on the source."""
    with reading(source), opening() as stream:
        while block := stream.read(_BLOCK):
            yield block.encode() if isinstance(block, str) else block
