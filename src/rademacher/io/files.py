"""Any file or stream as a plain file on disk, which can then be read in parts."""

import bz2
import gzip
import lzma
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from rademacher.core.errors import InputError, quote

# Unlike the zstandard package, this module raises an error when a file ends too soon.
if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

MOST_UNPACKED = 2**32
MOST_BYTES_WHOLE = 2**30
_BLOCK = 2**20
_BLOCKS_SEARCHED = 128
_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, UnicodeError)


@dataclass(frozen=True)
class File:
    """`name` is for messages. `path` may be a temporary copy, which lasts as long as this does."""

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
        try:
            with self.path.open("rb") as stream:
                stream.seek(start)
                return stream.read(size)
        except OSError as error:
            raise unreadable(self.name, error) from None

    @property
    def size(self) -> int:
        """The number of bytes."""
        return self.path.stat().st_size

    def has_changed(self) -> bool:
        """Whether its size or time of writing differs from when this was first asked."""
        status = self.path.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        return stamp != vars(self).setdefault("_stamp", stamp)

    def __getstate__(self) -> dict[str, Any]:
        # A worker's copy must not delete the folder, and its own file may have another time.
        return {"name": self.name, "path": self.path, "suffix": self.suffix, "_folder": None}


def open_file(name: str) -> File:
    """Return a file, or standard input for "-", unpacked if it is compressed."""
    path, source = Path(os.path.expanduser(name)), "standard input" if name == "-" else name
    suffixes = [
        suffix.lower() for suffix in path.suffixes if suffix.lower() not in _PACKED_SUFFIXES
    ]
    file = File(source, path.absolute(), "".join(suffixes[-1:]))
    if name == "-":
        file = _copy(file, lambda: sys.stdin.buffer)
    elif not path.is_file():
        file = _copy(file, lambda: open(path if name else name, "rb"))  # noqa: SIM115
    start, stored = file.read(0, 8), file
    for magic, opener in _OPENERS.items():
        if start.startswith(magic):
            file = _copy(file, lambda: opener(stored.path))  # noqa: B023
    if not file.read(0, _BLOCK).strip():
        raise InputError(f"{source} is empty.")
    return file


def as_utf_8(file: File) -> File:
    """Return a text file in UTF-8, with lines that end in a line feed and no byte-order mark."""
    blocks = (file.read(at * _BLOCK, _BLOCK) for at in range(_BLOCKS_SEARCHED))
    start = file.read(0, _BLOCK)
    sample = next((block for block in blocks if not block.isascii() or not block), b"")
    if len(sample) == _BLOCK and sample != start:
        sample = sample.partition(b"\n")[2]
    if len(sample) > _BLOCK // 2 and b"\0" not in sample:
        sample = sample.rpartition(b"\n")[0] or sample  # The block may end inside a character.
    matches = from_bytes(sample or start, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # Its own ranking puts Windows-1252 above valid UTF-8 that is rich in symbols.
    match = max(matches, key=lambda match: match.encoding == "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise not_text(file.name)
    if (
        match.encoding == "utf_8"
        and not match.bom
        and start.count(b"\r") <= start.count(b"\r\n") + 1 <= start.count(b"\n")
    ):
        return file
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return _copy(file, lambda: file.path.open(encoding=encoding))


def decode(raw: bytes, source: str) -> str:
    """Return the text of some bytes of a file that `as_utf_8` gave."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise not_text(source) from None


def not_text(source: str) -> InputError:
    """Return the error for a file in no known encoding."""
    return InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def unreadable(source: str, error: OSError) -> InputError:
    """Return the error for a file that the system will not give."""
    return InputError(f"{source} cannot be read: {error.strerror or error}. Check the path.")


def damaged(source: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that its library cannot open."""
    reason = quote(str(error).partition("\n")[0])
    return InputError(f"{source} cannot be opened as {kind}: {reason}. Save it again.")


def _copy(file: File, opening: Callable[[], IO[Any]]) -> File:
    folder = tempfile.TemporaryDirectory(prefix="rademacher-")
    path = Path(folder.name, "input")
    try:
        with opening() as stream, path.open("wb") as copy:
            blocks: Iterable[Any] = iter(lambda: stream.read(_BLOCK) or None, None)
            for block in blocks:
                copy.write(block.encode() if isinstance(block, str) else block)
                if copy.tell() > MOST_UNPACKED:
                    raise InputError(
                        f"{file.name} comes to over 4 GiB, the limit for what must first be "
                        "copied. Save it as a plain file, in UTF-8."
                    )
    except OSError as error:
        raise unreadable(file.name, error) from None
    except _DAMAGE as error:
        raise damaged(file.name, "a whole file", error) from None
    return File(file.name, path, file.suffix, folder)
