"""Rows that were copied, as opposed to rows that repeat by nature.

docs/guides/models.md has the tests.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from rademacher.core import matrix
from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import Question
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import ALLOWED, INSIST

FALSE_ALARM = 1e-6
# A few stray duplicates are in most real data, and hardly move a bound.
_LEAST_EXCESS = 0.05
# A sample of half of a finite population, drawn with replacement, repeats less than this.
_RICH_REPEATS = 0.25
FEWEST_RICH_ROWS = 50
_FACTORS = (2, 3, 5, 7)
# Real duplicates are somewhat commoner in one class than another, but not this many times.
_LOPSIDED = 5
# Copies are sought in this many columns, and in about this many rows.
_KEY_COLUMNS = 16
_KEY_ROWS = 20_000
_FIRST_ROWS = 1000
# Whole numbers, halves, quarters, fifths and tenths are ratings, which repeat by nature.
_RATING_STEPS = 20


def refuse_copies(
    keys: Array,
    are_rich: Callable[[IntArray], bool],
    *,
    allow_repeats: bool,
    classes: IntArray | None = None,
) -> tuple[str, ...]:
    """Refuse wholesale copies of rows, or return a note if the user insists.

    Only equal rows share a key. `are_rich` says whether the distinct rows at some positions are
    too varied for many of them to repeat by nature. `classes` numbers each row's class, and is
    given only if the rows are too varied for one class alone to repeat by nature.
    """
    _, first, uses = np.unique(keys, return_index=True, return_counts=True)
    repeats = len(keys) - len(first)
    are_copies = repeats >= _LEAST_EXCESS * len(keys) and (
        _are_regular(uses) or (repeats >= _RICH_REPEATS * len(keys) and are_rich(first))
    )
    if not (are_copies or (classes is not None and _are_oversampled(uses, classes[first]))):
        return ()
    found = f"{repeats:,} of the {len(keys):,} rows are copies of others"
    if allow_repeats:
        return (f"{found}. As you insisted, they count as independent draws.",)
    row = int(first[uses.argmax()])
    again = int(np.flatnonzero(keys == keys[row])[1])
    raise Question(
        f"{found}, which is more than chance explains: counting from 0, row {again:,} repeats row "
        f"{row:,}. Copies are not new examples. Give the rows as they were before any oversampling "
        "or duplication.",
        INSIST,
    )


def _are_oversampled(uses: IntArray, classes: IntArray) -> bool:
    """Whether the distinct rows that repeat lie mostly in the rarest classes, by Fisher's test.

    Draws with replacement from a finite population repeat as often in one class as in another.
    """
    from scipy.stats import hypergeom

    sizes, repeated = np.bincount(classes), np.bincount(classes, uses > 1)
    rarest_first = np.argsort(sizes, kind="stable")
    rows, hits = (np.cumsum(each[rarest_first])[:-1] for each in (sizes, repeated))
    other_rows, other_hits = sizes.sum() - rows, repeated.sum() - hits
    suspect = (hits > _LEAST_EXCESS * rows) & (hits * other_rows > _LOPSIDED * other_hits * rows)
    chances = hypergeom.sf(hits[suspect] - 1, sizes.sum(), repeated.sum(), rows[suspect])
    return bool((chances < FALSE_ALARM / len(sizes)).any())


def _are_regular(uses: IntArray) -> bool:
    """Whether the numbers of times that rows occur are too alike to be Poisson counts."""
    for factor in _FACTORS:
        # A Poisson count above zero is a multiple of any of these at most half of the time.
        multiples = int((uses % factor == 0).sum())
        if multiples and special.betainc(multiples, len(uses) - multiples + 1, 0.5) < FALSE_ALARM:
            return True
    seen = np.append(np.bincount(uses), 0)
    counts = np.flatnonzero(seen[2:]) + 2
    return any(_spike_chance(seen, k) < FALSE_ALARM / len(counts) for k in counts.tolist())


def _spike_chance(seen: IntArray, k: int) -> float:
    """Return the chance that so many rows occur k times, and so few k - 1 or k + 1 times.

    For any mixture of Poisson counts, Cauchy-Schwarz gives p(k - 1) p(k + 1) / p(k)^2 at least
    k / (k + 1). Given the distinct rows and the rows in these three cells, only that ratio matters.
    """
    fewer, exact, more = seen[k - 1 : k + 2]
    fewest = min(fewer, more)
    moved = np.arange(-fewest, exact // 2 + 1)
    cells = np.array([fewer + moved, exact - 2 * moved, more + moved])
    logs = moved * np.log(k / (k + 1)) - special.gammaln(cells + 1).sum(axis=0)
    return float(special.softmax(logs)[: fewest + 1].sum())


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
        return (f"{found}. {ALLOWED}",)
    raise Question(
        f"{found}, which is more than chance explains. Copies are not new examples. Give the rows "
        "as they were before any oversampling or duplication, or add the examples' ids.",
        INSIST,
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

    def choose(_start: int, slab: Array) -> Array:
        rows = slab[:, columns]
        if one_in > 1:
            rows = rows[np.flatnonzero(_hashes(slab[:, deciding]) < 2**64 // one_in)]
        steps = rows.astype(np.float64) * _RATING_STEPS
        return np.asarray(rows[(np.abs(steps - np.rint(steps)) > 1e-5).any(axis=1)])

    return np.concatenate(list(matrix.map_slabs(choose, values)))


def _hashes(rows: Array) -> Array:
    return pl.DataFrame(rows.astype(np.float64, copy=False), orient="row").hash_rows().to_numpy()
