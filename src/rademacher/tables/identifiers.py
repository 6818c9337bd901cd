"""Which column names the examples, and whether each row is an example of its own."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from rademacher.core.arrays import IntArray
from rademacher.core.options import Bounds
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, Column, encode

_SAVED_INDEX = re.compile(r"(?i)\(index( \d+)?\)|unnamed: 0(\.\d+)?|__index_level_\d+__|index|#")
_ID = re.compile(r"(?i:(.*[\W_])?(id|idx|uid|uuid))|.*[a-z](Id|ID)|(?i:qid)")
_NOUNS = "example|instance|item|problem|prompt|question|sample|case"
_EXAMPLE = re.compile(rf"(?i){_NOUNS}|row")
_EXAMPLE_ID = re.compile(rf"(?i)(({_NOUNS}|doc|query|q)[\W_]?)?id")
_TASK = re.compile(r"(?i)(task|dataset|benchmark|subject|subset|suite|source)([\W_]?name)?")
_VERSIONED = re.compile(r"\d|-.*-")  # As models are named, and fold_id is not.
_FEWEST_COUNTED_ROWS = 20


def names_an_id(name: str) -> bool:
    """Whether a column of this name would be expected to hold ids."""
    return any(pattern.fullmatch(name) for pattern in (_SAVED_INDEX, _ID, _EXAMPLE))


def names_example_ids(name: str) -> bool:
    """Whether the name says that the ids are of examples, as question_id does and store_id not."""
    return _EXAMPLE_ID.fullmatch(name) is not None


def holds_ids(column: Column) -> bool:
    """Whether a column is named as ids, and is neither row numbers nor scores under that name."""
    if names_example_ids(column.name):
        return True
    named = names_an_id(column.name) and not is_saved_index(column)
    return named and not (column.is_numeric and _holds_scores(column, (0.0, 1.0)))


def names_a_task(name: str) -> bool:
    """Whether a column of this name would be expected to hold whole data sets."""
    return _TASK.fullmatch(name) is not None


def is_saved_index(column: Column) -> bool:
    """Whether the column is a frame's unnamed index, which may be mere row numbers."""
    return _SAVED_INDEX.fullmatch(column.name) is not None


def id_columns(table: Batch, taken: Collection[str], bounds: Bounds) -> list[Column]:
    """Return the columns that identify rows and so are no candidates, the likeliest id first."""
    free = [column for column in table.columns if column.name not in taken]
    found = [
        column
        for column in free
        if column.name in table.index
        or is_saved_index(column)
        or (names_an_id(column.name) and not _holds_scores(column, bounds))
    ]
    first = next((column for column in free if not is_saved_index(column)), None)
    if all(map(is_saved_index, found)) and first is not None and _looks_like_ids(first, bounds):
        found.append(first)
    return sorted(
        found,
        key=lambda column: (
            is_saved_index(column) and not _repeats_alone(column, found),
            column.name not in table.index,
            column.name.casefold() != "id",
            _ID.fullmatch(column.name) is None,
        ),
    )


def _repeats_alone(index: Column, found: Sequence[Column]) -> bool:
    """Whether an index repeats, with no column named as an id to speak for the rows instead."""
    named = any(names_an_id(other.name) and not is_saved_index(other) for other in found)
    return not named and len(index.coded.levels) < len(index)


def _holds_scores(column: Column, bounds: Bounds) -> bool:
    """Tell a candidate that happens to be called "prompt" or "acc_id" from a column of ids."""
    if not column.is_numeric:
        return not column.is_text and len(column.coded.levels) <= len(column) / 2
    values = column.numbers()
    if ((values < bounds[0]) | (values > bounds[1])).any():
        return False
    if (values % 1 > 0).any():
        return True
    distinct = len(column.coded.levels) == len(column) > 2
    return bool(_EXAMPLE.fullmatch(column.name) or _VERSIONED.search(column.name)) and not distinct


def _looks_like_ids(column: Column, bounds: Bounds) -> bool:
    if column.is_text:
        return "" not in column.coded.levels and len(column.coded.levels) > 0.75 * len(column)
    if not column.is_numeric:
        return False
    values = column.numbers()
    counts_up = values[0] in (0, 1) and (np.diff(values) == 1).all()
    unlike_scores = values[-1] > bounds[1] or len(values) >= _FEWEST_COUNTED_ROWS
    return bool(len(values) > 2 and counts_up and unlike_scores)


def require_labels(column: Column, role: str) -> None:
    """Refuse an empty label."""
    if (row := column.first_row_with(column.coded.levels == "")) is not None:
        raise column.error(
            row,
            f"the {role} is empty. Fill it in, or delete the row if it is not an example.",
        )


def complete_labels(column: Column, role: str) -> Coded:
    """Return a column's labels, refusing an empty one."""
    require_labels(column, role)
    return column.coded


def joint_labels(table: Batch, names: Sequence[str]) -> pl.Series:
    """Return one label a row, which only rows that agree in all these columns share."""
    first, *others = (table.column(name).text for name in names)
    for other in others:
        first = first + "\0" + other
    return first


def joint_codes(batch: Batch, names: Sequence[str]) -> Coded:
    """Return `joint_labels` as codes."""
    return batch.column(names[0]).coded if len(names) == 1 else encode(joint_labels(batch, names))


def repeats_evenly(codes: IntArray) -> bool:
    """Whether several labels recur, most of them equally often, as a design would have them."""
    uses = np.unique(codes, return_counts=True)[1]
    usual = np.sort(uses)[len(uses) // 2]
    return bool(len(uses) > 1 and usual > 1 and np.mean(uses == usual) >= 0.75)
