"""Which columns hold ids, and labels read from one column or several."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial

import numpy as np
import polars as pl

from rademacher.core.arrays import FloatArray
from rademacher.core.options import DEFAULT_BOUNDS, Bounds
from rademacher.tables import words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, Column, encode

_SAVED_INDEX = re.compile(r"(?i)\(index( \d+)?\)|unnamed: 0(\.\d+)?|__index_level_\d+__|#")
_FEWEST_COUNTED_ROWS = 20


def names_an_id(name: str) -> bool:
    """Whether a column of this name could be expected to hold ids."""
    patterns = f"{words.ID}|{words.EXAMPLE_ID}|{words.POSITION}|{words.EXAMPLE}"
    return bool(_SAVED_INDEX.fullmatch(name)) or words.is_named(patterns, name)


def names_example_ids(name: str) -> bool:
    """Whether the name says that the ids are of examples, as question_id does and store_id not."""
    return words.is_named(words.EXAMPLE_ID, name)


def with_name(pattern: str, columns: Iterable[Column]) -> list[Column]:
    """Return the columns whose names match a pattern of `words`."""
    return [column for column in columns if words.is_named(pattern, column.name)]


def holds_ids(column: Column, bounds: Bounds = DEFAULT_BOUNDS) -> bool:
    """Whether a column is named as ids and its contents agree. Row numbers are not meant."""
    if is_saved_index(column) or not names_an_id(column.name):
        return False
    if names_example_ids(column.name) or column.is_text:
        return True
    if not column.is_numeric:  # Ids such as 17 and 17b, or scores with a few bad cells.
        return len(column.coded.levels) > len(column) / 2
    values = column.numbers()
    if (values % 1 > 0).any():
        return bool(words.is_named(words.ID, column.name) and _leaves(values, bounds))
    if words.is_named(words.POSITION, column.name):
        return _numbers_rows(values)
    is_distinct = len(column.coded.levels) == len(column) > 2
    if words.is_named(words.EXAMPLE, column.name):
        return is_distinct or _leaves(values, bounds)
    # A declared range of ratings is narrow. In a wide one, whole numbers could be anything.
    return is_distinct or _leaves(values, bounds if bounds[1] <= 10 else DEFAULT_BOUNDS)


def is_saved_index(column: Column) -> bool:
    """Whether the column is a frame's unnamed index, which may be mere row numbers."""
    if column.name.casefold() == "index":
        return not column.is_numeric or _numbers_rows(column.numbers())
    return _SAVED_INDEX.fullmatch(column.name) is not None


def id_columns(batch: Batch, taken: Collection[str], bounds: Bounds) -> list[Column]:
    """Return the columns that identify rows and so are no candidates, the likeliest id first."""
    free = [column for column in batch.columns if column.name not in taken]
    found = [
        c
        for c in free
        if c.name in batch.index or is_saved_index(c) or holds_ids(c, bounds) or _counts_rows(c)
    ]
    first = next((column for column in free if not is_saved_index(column)), None)
    if all(map(is_saved_index, found)) and first is not None and _looks_like_ids(first, bounds):
        found.append(first)
    return sorted(found, key=partial(_unlikelihood, batch, found))


def _unlikelihood(batch: Batch, found: Sequence[Column], column: Column) -> tuple[int, ...]:
    """Rank a column among those that could be the examples' ids. The least is the likeliest."""
    distinct = len(column.coded.levels) if len(found) > 1 else 0
    # An index that repeats must be looked at, unless a real id speaks for the rows.
    is_spoken_for = distinct == batch.n or any(map(holds_ids, found))
    return (
        distinct == 1,
        is_saved_index(column) and is_spoken_for,
        column.name not in batch.index,
        column.name.casefold() != "id",
        not names_example_ids(column.name),
        not words.is_named(words.ID, column.name),
        -distinct,
    )


def _leaves(values: FloatArray, bounds: Bounds) -> bool:
    return bool(((values < bounds[0]) | (values > bounds[1])).any())


def _numbers_rows(values: FloatArray) -> bool:
    """Whether these could be the numbers of rows, perhaps shuffled, repeated or started again."""
    steps = np.diff(values)
    if (values % 1 > 0).any() or (np.nanmax(values, initial=0) <= 1 and len(values) > 2):
        return False
    is_ordered = (steps == 1).sum() > len(steps) / 2 or (steps >= 0).all()
    return bool(is_ordered or len(np.unique(values)) > len(values) / 2)


def _counts_rows(column: Column) -> bool:
    """Whether a column goes up by 1 for so long that it can only be numbering the rows."""
    if len(column) < _FEWEST_COUNTED_ROWS or column.is_text:
        return False
    values = column.readable_numbers()
    return bool(values[1] - values[0] == 1 and not values[0] % 1 and (np.diff(values) == 1).all())


def _looks_like_ids(column: Column, bounds: Bounds) -> bool:
    """Whether a table's first column names its rows, whatever it is called."""
    if column.is_text:
        return "" not in column.coded.levels and len(column.coded.levels) > 0.75 * len(column)
    values = column.readable_numbers()
    counts_up = values[0] in (0, 1) and (np.diff(values) == 1).all()
    return bool(len(values) > 2 and counts_up and values[-1] > bounds[1])


def require_labels(column: Column, role: str) -> None:
    """Refuse an empty label."""
    problem = f"the {role} is empty. Fill it in, or delete the row if it is not an example."
    column.refuse_levels(column.coded.levels == "", problem)


def complete_labels(column: Column, role: str) -> Coded:
    """Return a column's labels, refusing an empty one."""
    require_labels(column, role)
    return column.coded


def candidate_names(batch: Batch, named: Column | None, way_out: str) -> list[str]:
    """Return the name of each row of a table of candidates, or its number if no column has one."""
    if named is None:
        return list(map(str, range(batch.n)))
    column = batch.column(named.name)
    require_labels(column, "candidate")
    column.refuse(~column.text.is_first_distinct(), f"the candidate is repeated. {way_out}")
    return column.text.to_list()


def joint_labels(table: Batch, names: Sequence[str]) -> pl.Series:
    """Return one label a row, which only rows that agree in all these columns share."""
    first, *others = (table.column(name).text for name in names)
    for other in others:
        first = first + "\0" + other
    return first


def joint_codes(batch: Batch, names: Sequence[str]) -> Coded:
    """Return `joint_labels` as codes."""
    return batch.column(names[0]).coded if len(names) == 1 else encode(joint_labels(batch, names))
