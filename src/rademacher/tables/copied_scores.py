"""Real-valued rows of scores that were copied wholesale. `copies` has the rule for how many."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rademacher.core import matrix
from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import Question
from rademacher.tables import repeats
from rademacher.tables.copies import FEWEST_RICH_ROWS, refuse_copies
from rademacher.tables.options import ReadOptions

# Copies are sought in this many columns, and in about this many rows.
_KEY_COLUMNS = 16
_KEY_ROWS = 20_000
_FIRST_ROWS = 1000
# Whole numbers, halves, quarters, fifths and tenths are ratings, which repeat by nature.
_RATING_STEPS = 20


def check_copies(values: Any, options: ReadOptions, source: str) -> tuple[str, ...]:
    """Refuse wholesale copies among a matrix's real-valued rows, or note that they were allowed."""
    if values.dtype.kind != "f":
        return ()
    rows = _some_real_rows(values)

    def are_rich(distinct: IntArray) -> bool:
        # Rows that repeat by nature also have neighbours that agree in half of the columns.
        if len(distinct) < FEWEST_RICH_ROWS or rows.shape[1] < 2:
            return False
        halves = (_hashes(rows[distinct, half::2]) for half in (0, 1))
        return all(len(np.unique(half)) > 0.98 * len(distinct) for half in halves)

    if not len(rows) or not refuse_copies(keys := _hashes(rows), are_rich, allow_repeats=True):
        return ()
    share = 1 - len(np.unique(keys)) / len(keys)
    found = f"In {source}, {share:.0%} of the real-valued rows are copies of others"
    if options.allow_repeats:
        return (f"{found}. {repeats.ALLOWED}",)
    raise Question(
        f"{found}, which is more than chance explains. Copies are not new examples. Give the rows "
        "as they were before any oversampling or duplication, or add the examples' ids.",
        repeats.INSIST,
    )


def _some_real_rows(values: Any) -> Array:
    """Return the real-valued rows. Of many, choose by content, which keeps copies together."""
    step = -(-values.shape[1] // _KEY_COLUMNS)
    columns = deciding = slice(None, None, step)
    if (one_in := len(values) // _KEY_ROWS + 1) > 1:
        # One column with varied values can choose the rows, and is far quicker to read.
        first = np.asarray(values[:_FIRST_ROWS])[:, columns]
        counts = [len(np.unique(each)) for each in first.T]
        if max(counts) > _FIRST_ROWS / 2:
            deciding = slice(k := step * int(np.argmax(counts)), k + 1)
    choose = partial(_real_rows, columns, deciding, one_in)
    return np.concatenate(list(matrix.map_slabs(choose, values)))


def _real_rows(columns: slice, deciding: slice, one_in: int, _start: int, slab: Array) -> Array:
    rows = slab[:, columns]
    if one_in > 1:
        rows = rows[np.flatnonzero(_hashes(slab[:, deciding]) < 2**64 // one_in)]
    steps = rows.astype(np.float64) * _RATING_STEPS
    return np.asarray(rows[(np.abs(steps - np.rint(steps)) > 1e-5).any(axis=1)])


def _hashes(rows: Array) -> Array:
    return pl.DataFrame(rows.astype(np.float64, copy=False), orient="row").hash_rows().to_numpy()
