"""The table inside a grid of text: below any title, under a header, without blank rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from rademacher.core.arrays import IntArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.tables import cells, words
from rademacher.tables.batch import UNNAMED_INDEX, Batch, check_size
from rademacher.tables.column import Column, Origin
from rademacher.tables.identifiers import names_an_id

HEAD_ROWS = 50
_FEWEST_TELLING_ROWS = 5
_VERDICT = r"(?i)^(pass(ed)?|fail(ed)?|(in)?correct)$"
_LEVEL = r"(?i)seed|run|trial|fold|repeat|epoch|shots?|metric|level(_\d)?"


class Row(NamedTuple):
    """A row's number in the file, its cells, and the lines that it was written in."""

    number: int
    fields: list[str]
    text: str = ""


@dataclass(frozen=True)
class Header:
    """A grid's header. `names` has an entry for every field: "" where there is no column."""

    origin: Origin
    number: int
    names: tuple[str, ...]
    notes: tuple[str, ...]
    last_line: int = 0
    """Further down than `number` if a name holds a line break."""

    def fitted(self, number: int, fields: list[str]) -> list[str]:
        """Return a row with one field for each name, or refuse one that is ragged."""
        if len(fields) == (width := len(self.names)):
            return fields
        if len(fields) < extent(self.names) or extent(fields) > width:
            raise InputError(
                f"{self.origin.source}, line {number} has {counted(len(fields), 'field')}, but the "
                f"header has {width}; it starts with {quote(fields[0])}. Give every row one "
                "field per column, and quote any cell that holds the separator."
            )
        return (fields + [""] * width)[:width]

    def table(
        self, body: pl.DataFrame, positions: Sequence[int] | IntArray, names: Sequence[str] | None
    ) -> Batch | None:
        """Return the table of some rows of text, one column of `body` for each field."""
        if not body.height:
            return None
        origin = replace(self.origin, positions=positions)
        columns = [Column(*each, origin) for each in zip(self.names, body, strict=True)]
        for place, column in enumerate(columns, start=1):
            if not column.name and not column.is_empty:
                raise _unnamed(self, place)
        return Batch(origin, [c for c in columns if c.name], self.notes).select(names)


def find_header(rows: Iterable[Row], source: str, unit: str) -> Header:
    """Return the first row that reaches the table's right edge, as a title does not."""
    filled = list(islice((row for row in rows if extent(row.fields)), HEAD_ROWS))
    if not filled:
        raise InputError(f"{source} is empty.")
    edge, _ = commonest(extent(row.fields) for row in filled)
    fit = [extent(row.fields) >= edge and not _is_comment(row.fields) for row in filled]
    start = fit.index(True) if any(fit) else 0
    number, fields, text = filled[start]
    names = [name.strip() for name in fields]
    check_size(source, 1, len(names))
    notes = (f"Skipped {counted(start, unit)} above the header of {source}.",) if start else ()
    last_line = number + text.removesuffix("\n").count("\n")
    header = Header(Origin(source, unit, is_written=True), number, tuple(names), notes, last_line)

    body = [row.fields + [""] * len(names) for row in filled[start + 1 :]]
    texts = (pl.Series([row[j] for row in body], dtype=pl.String) for j in range(len(names)))
    columns = {j: Column(names[j], text, header.origin) for j, text in enumerate(texts)}
    used = {j: column for j, column in columns.items() if column.name or not column.is_empty}
    if _is_data(list(used.values())):
        short = f" The {unit} above it has too few names for the columns." if start else ""
        raise InputError(
            f"{source}, {unit} {number} holds values where the column names should be.{short} "
            "Add a header; if these numbers are the names, put a letter in them, as in t0.1."
        )
    if _has_second_header(body):
        raise InputError(
            f"{source}, {unit} {filled[start + 1].number} looks like a second row of column names, "
            "as from a pandas MultiIndex. Join the names in one row, such as a_0 and a_1, or move "
            "the row down if it is an example."
        )
    for place, (j, column) in enumerate(used.items()):
        if not column.name and place > 0 and not column.is_text:
            raise _unnamed(header, j + 1)
        names[j] = column.name or (f"(column {j + 1})" if place else UNNAMED_INDEX)
    return replace(header, names=tuple(names))


def extent(fields: Sequence[str]) -> int:
    """Count the fields up to the last one that is filled."""
    return next((j for j in range(len(fields), 0, -1) if fields[j - 1].strip()), 0)


def _is_comment(fields: Sequence[str]) -> bool:
    """Whether a row is a remark such as "# seed=1, n=2". "#" and "# id" can be names."""
    return fields[0].startswith("#") and any(mark in "".join(fields) for mark in "=:")


def commonest(widths: Iterable[int]) -> tuple[int, int]:
    """Return the commonest width, the larger in a tie, and how often it occurs."""
    return max(Counter(widths).items(), key=lambda item: item[::-1], default=(0, 0))


def _unnamed(header: Header, place: int) -> InputError:
    where = f"{header.origin.source}, {header.origin.unit} {header.number}"
    return InputError(f"{where}: column {place} has no name. Give it one.")


def _has_second_header(body: Sequence[Sequence[str]]) -> bool:
    """Whether the first row starts with a level's name, or with none, in place of an index."""
    if len(body) < 3 or extent(body[0]) < 2:
        return False
    level, *index = (row[0].strip() for row in body)
    if extent(body[1]) == 1 and names_an_id(index[0]):  # The index's own name has a row.
        return True
    if re.fullmatch(_LEVEL, level):
        return level not in index and all(re.search(r"\d", label) for label in index)
    counts_up = len(index) > 2 and index == list(map(str, range(len(index))))
    return counts_up and not re.search(r"\d", level)


def _is_data(columns: Sequence[Column]) -> bool:
    """Whether the supposed header is really the first row of values."""
    numeric = []
    is_unlike_ids = any(c.name.isalpha() and c.text.str.contains(r"\d").all() for c in columns[:1])
    for column in columns:
        # "pass" is a name above 0 and 1, or beside "test" above t1 and t2.
        if re.match(_VERDICT, column.name) and (
            is_unlike_ids or not column.text.str.contains(_VERDICT).any()
        ):
            return False
        if cells.is_value(column.name):
            numeric.append(column)
        elif (
            names_an_id(column.name) or words.is_named(words.RUN, column.name) or not column.is_text
        ):
            return False
    numeric = [column for column in numeric if column.name]
    if not numeric:
        return False
    # An empty corner is how a frame with an index is saved.
    if not columns[0].name and len(columns[0].coded.levels) == len(columns[0]) > 1:
        return False
    # Distinct numbers such as thresholds, above nothing but 0 and 1, are names.
    names = [column.name for column in numeric]
    unlike = sum(not {0, 1} & set(cells.readings(name).values()) for name in names)
    return not (
        len(set(names)) == len(names)
        and (unlike >= 2 or names[:3] == ["0", "1", "2"])
        and len(columns[0]) >= _FEWEST_TELLING_ROWS
        and all(c.is_numeric and np.isin(c.numbers(), (0, 1)).all() for c in numeric)
    )
