"""Zip archives of JSON documents, in Deflate or Zstandard."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from rademacher.core.errors import InputError, quote
from rademacher.io.files import ZSTD_MODULE
from rademacher.io.logs.documents import parse_document, read_document

zstd = import_module(ZSTD_MODULE)
MOST_UNPACKED = 16 * 2**30
"""Bytes over all the members that are read. Each is also held to the limit for a document."""

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the two fields after it.
_DAMAGE = (BadZipFile, struct.error, zlib.error, zstd.ZstdError)
_BAD_FIELDS = (EOFError, OSError, OverflowError, RuntimeError, ValueError)
"""What zipfile raises where it trusts a damaged offset, size or flag."""


class Archive:
    """An open archive. Of several members with one name, the last counts."""

    def __init__(self, file: IO[bytes], source: str) -> None:
        self._file = file
        self._source = source
        self._unpacked = 0
        with _reporting_damage(source):
            self._zip = ZipFile(file)
        self._members = {member.filename: member for member in self._zip.infolist()}

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def get(self, name: str) -> object:
        """Return the JSON value in a member, or None if there is no such member."""
        return self.load(name) if name in self else None

    def load(self, name: str) -> object:
        """Return the JSON value in a member."""
        source = f"{self._source}, member {quote(name)},"
        if name not in self:
            raise InputError(f"{source} is missing. Use the file as its harness wrote it.")
        member = self._members[name]
        self._unpacked += member.file_size
        if self._unpacked > MOST_UNPACKED:
            raise InputError(
                f"{self._source} unpacks to more than {MOST_UNPACKED:,} bytes, which is the limit."
                " Split the run, or export its scores as CSV."
            )
        with _reporting_damage(source), self._open(member) as stream:
            raw = read_document(stream, source)
            if len(raw) != member.file_size or zlib.crc32(raw) != member.CRC:
                raise BadZipFile("its size or checksum is not the one stated")
        return parse_document(raw, source)

    def _open(self, member: ZipInfo) -> IO[bytes]:
        if member.compress_type in (ZIP_STORED, ZIP_DEFLATED):
            return self._zip.open(member)
        if member.compress_type != _ZSTANDARD:
            raise BadZipFile("it is packed with neither Deflate nor Zstandard")
        # zipfile has no Zstandard before Python 3.14, and then reads only one frame of it.
        self._file.seek(member.header_offset)
        self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), 1)
        return zstd.open(BytesIO(self._file.read(member.compress_size)))


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_DAMAGE, *_BAD_FIELDS) as error:
        raise InputError(
            f"{source} is truncated or damaged: {quote(error)}."
            " Copy the file again, or finish the run."
        ) from None
