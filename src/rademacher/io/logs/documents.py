"""The JSON documents of logs: loading them within limits, and checking their fields."""

import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from rademacher.core.errors import InputError, quote
from rademacher.io.files import open_unpacked, reading
from rademacher.io.json_text import parse_json

LARGEST = 2 * 2**30
"""Bytes in one document."""
DEEPEST = 200

Object = dict[str, Any]
_Shape = TypeVar("_Shape")


def load_json(path: Path) -> object:
    """Return the one JSON value in a file."""
    with reading(str(path)), open_unpacked(path) as stream:
        raw = read_document(stream, str(path))
    return parse_document(raw, str(path))


def read_document(stream: IO[bytes], source: str) -> bytearray:
    """Return the bytes of a stream, or refuse one that is too large for a document."""
    raw = bytearray()
    while block := stream.read(2**20):
        raw += block
        if len(raw) > LARGEST:
            raise InputError(
                f"{source} holds more than {LARGEST:,} bytes of JSON, which is the limit."
                " Split the run, or export its scores as CSV."
            )
    return raw


def parse_document(raw: bytes | bytearray, source: str) -> object:
    """Return the JSON value in some bytes, if it is shallow enough for code that recurses."""
    document = parse_json(raw, source)
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(DEEPEST):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    if level:
        raise InputError(f"{source} is nested more than {DEEPEST} deep, which is the limit.")
    return document


def digest(value: object) -> str:
    """Return a short fingerprint of a JSON value that ignores the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def shaped(value: object, shape: type[_Shape], source: str) -> _Shape:
    """Return a JSON value as a Struct or other type, or say where it departs from that."""
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise InputError(f"{source}: {error}. Use the file as its harness wrote it.") from None


def required(parent: Mapping[str, Any], key: str, kind: type, source: str) -> Any:
    """Return a field that must be there and be of one kind."""
    return shaped(parent.get(key), kind, f"{source}, {quote(key)}")


def optional(parent: Mapping[str, Any], key: str, kind: type, source: str) -> Any:
    """Return a field of one kind, or an empty one if it is absent or null."""
    return kind() if parent.get(key) is None else required(parent, key, kind, source)


def objects(value: object, what: str, source: str) -> list[Object]:
    """Return a list of objects, which is empty for null."""
    return [] if value is None else shaped(value, list[Object], f"{source}, {what}")


def finite(value: object) -> float | None:
    """Return a JSON number or boolean as a float, and None for anything else."""
    try:
        return float(value) if isinstance(value, int | float) and math.isfinite(value) else None
    except OverflowError:
        return None


def as_score(value: object) -> object:
    """Return a float, None for null and NaN, or else the value as it is."""
    if isinstance(value, float) and math.isnan(value):
        return None
    number = finite(value)
    if number is None and isinstance(value, int | float):
        return "infinity"
    return value if number is None else number
