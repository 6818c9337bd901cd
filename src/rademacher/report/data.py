"""A result as data for other programs: JSON and CSV."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from rademacher.core.view import plain

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "\0")


def as_json(result: object) -> str:
    """Return one strict JSON object, with names exactly as they were given."""
    return json.dumps(plain(result), indent=2, allow_nan=False) + "\n"


def as_csv(records: Sequence[dict[str, Any]]) -> str:
    """Return a table in which no text is taken for a formula by a spreadsheet."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(records[0])
    writer.writerows(map(inert, record.values()) for record in records)
    return buffer.getvalue()


def csv_header(records: Sequence[dict[str, Any]]) -> bytes:
    """Return the first line of the CSV file of these records."""
    return as_csv(records[:1]).encode(errors="backslashreplace").splitlines(keepends=True)[0]


def inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
