"""The file that tells a harness which (candidate, id) pairs to score next."""

import csv
import io
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from rademacher.core.errors import InputError
from rademacher.core.files import write_files
from rademacher.core.flags import as_given
from rademacher.report.data import inert
from rademacher.report.files import check_destination
from rademacher.report.overwriting import refuse_overwriting

_HEADER = ["candidate", "id"]
_SIGNED_WORD = re.compile(r"[-+@][\w./:-]*")


def check_todo(
    path: Path, *, state: Path, inputs: Sequence[Path], names: Collection[str], ids: Collection[str]
) -> None:
    """Refuse to replace anything but a list of this race's pairs."""
    given = as_given("next")
    if os.path.realpath(path) == os.path.realpath(state):
        raise InputError(f"{path} is both the state and {given}. Use another name for {given}.")
    refuse_overwriting(path, [each for each in inputs if not each.is_dir()])
    if path.suffix.lower() != ".csv":
        raise InputError(f"Cannot write {path}: {given} is a CSV file, so it must end in .csv.")
    check_destination(path)
    if path.exists() and not _lists_pairs(path, _spellings(names), _spellings(ids)):
        raise InputError(
            f"{path} holds something other than this race's (candidate, id) pairs, and would be "
            f"overwritten. Move it, or use another name for {given}."
        )


def write_todo(path: Path, pairs: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    """Replace the file whole, unless it already lists just these pairs. Return any note."""
    text, rows = io.StringIO(), [tuple(map(_cell, pair)) for pair in pairs]
    # Lines end in a bare line feed, as a script must match them.
    csv.writer(text, lineterminator="\n").writerows([_HEADER, *rows])
    content = text.getvalue().encode()
    if not path.exists() or path.read_bytes() != content:
        write_files({path: content})
    if rows == list(pairs):
        return ()
    return (
        f"In {path}, a name or id that a spreadsheet would run as a formula starts with an "
        "apostrophe. Remove that to match it.",
    )


def _cell(text: str) -> str:
    """Return text that is no formula. A word such as -1 or @cf/llama calls nothing, and stays."""
    return text if _SIGNED_WORD.fullmatch(text) else str(inert(text))


def _spellings(texts: Collection[str]) -> set[str]:
    return {*texts, *map(_cell, texts)}


def _lists_pairs(path: Path, names: set[str], ids: set[str]) -> bool:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = filter(None, csv.reader(file))
            return next(rows, _HEADER) == _HEADER and all(
                len(row) == 2 and row[0] in names and row[1] in ids for row in rows
            )
    except (OSError, UnicodeError, csv.Error):
        return False
