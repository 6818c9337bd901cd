"""JSON text as a value, with one error for all the ways in which that fails."""

import json
from collections.abc import Callable
from typing import Any

from rademacher.core.errors import InputError


def parse_json(
    text: str | bytes | bytearray, source: str, decode: Callable[[Any], Any] = json.loads
) -> Any:
    """Return the JSON value in some text. NaN is allowed, since Python's tools write it."""
    try:
        return decode(text)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to read. Flatten it.") from None
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in error.doc.strip() else ""
        column = error.colno if line else error.pos + 1
        raise InputError(
            f"{source} is truncated or is not JSON ({line}column {column}: "
            f"{error.msg.removesuffix(' at')}). Copy the file again, or write it again."
        ) from None
    except ValueError as error:
        raise InputError(f"{source} cannot be read as JSON: {error}. Write it again.") from None


def is_json(text: str | bytes) -> bool:
    """Whether some text is one whole JSON value."""
    try:
        parse_json(text, "")
    except InputError:
        return False
    return True
