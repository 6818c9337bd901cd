"""An example's repeated tries: their pass@K or pass^K, and whether they disagree."""

import math

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.options import UNBOUNDED
from rademacher.core.scores import Flaky
from rademacher.tables import identifiers, words
from rademacher.tables.arrange import Cells
from rademacher.tables.column import Coded
from rademacher.tables.options import Passes

_MOST_FLAKY_IDS = 100_000


def pass_rates(right: Array, tries: Array, passes: Passes) -> FloatArray:
    """Return the share of each example's K-subsets of tries in which any passes, or all do.

    With m >= K independent tries, c of them right, that is 1 - C(m - c, K) / C(m, K) for pass@K
    and C(c, K) / C(m, K) for pass^K. Both are unbiased if m does not depend on the outcomes. Chen
    et al. (2021), equation 1; Yao et al. (2024); docs/proofs/tries.md. NaN stays NaN.
    """
    is_scored, rates = ~np.isnan(right), np.full(len(right), np.nan)
    pairs = np.column_stack([right[is_scored], tries[is_scored]]).astype(np.int64)
    distinct, places = np.unique(pairs, axis=0, return_inverse=True)
    shares = []
    for c, m in distinct.tolist():
        # Only an example that is all gaps has m < K, and its filled tries all pass or all fail.
        k = min(passes.k, m)
        subsets = math.comb(m, k)
        good = math.comb(c, k) if passes.needs_all else subsets - math.comb(m - c, k)
        shares.append(good / subsets)
    rates[is_scored] = np.array(shares)[places.ravel()]
    return rates


def check_passes(cells: Cells, passes: Passes) -> None:
    """Refuse tries that are not 0 or 1, and an example that has fewer than K."""
    ids, name = cells.examples["id"], cells.options.reduce
    if cells.options.bounds not in (None, (0, 1), UNBOUNDED):
        raise InputError(f"{name} is for scores of 0 or 1. Leave out bounds, or leave out reduce.")
    for k, candidate in enumerate(cells.names):
        rows, values = _tries_of(cells, k)
        if (is_graded := (values != 0) & (values != 1) & ~np.isnan(values)).any():
            at = int(is_graded.argmax())
            raise InputError(
                f"{cells.place(int(rows[at]), k)}: the score is {values[at]:g}, and {name} needs "
                "each try to be 0 or 1. Score them as pass or fail, or use --reduce mean."
            )
        counts = np.bincount(ids.codes[rows])
        is_scored = np.bincount(ids.codes[rows], ~np.isnan(values)) > 0
        if len(short := np.flatnonzero(is_scored & (counts < passes.k))):
            fewest = int(short[counts[short].argmin()])
            raise InputError(
                f"In {cells.source}, {quote(candidate)} has "
                f"{counted(int(counts[fewest]), 'repeat')} of the id {quote(ids.levels[fewest])}, "
                f"and {name} needs {passes.k:,} ({counted(len(short), 'such id')} in all). Run "
                "more, or lower K. In a table, --id names the column that repeats share."
            )


def _tries_of(cells: Cells, k: int) -> tuple[Array, Array]:
    """Return the rows that hold a candidate's tries, and their scores."""
    assert cells.tries is not None
    rows = np.flatnonzero(cells.tries[:, min(k, cells.tries.shape[1] - 1)])
    values = np.asarray(cells.planes["scores"][rows, k], dtype=np.float64)
    matrix.release(cells.planes["scores"], cells.tries)
    return rows, values


def are_uneven(cells: Cells) -> bool:
    """Whether two candidates that scored an example differ in their number of tries at it."""
    codes, levels = cells.examples["id"]
    most, fewest = np.zeros(len(levels)), np.full(len(levels), np.inf)
    for k in range(len(cells.names)):
        rows, values = _tries_of(cells, k)
        scored = codes[rows][~np.isnan(values)]
        counts = np.bincount(codes[rows])[scored]
        most[scored] = np.maximum(most[scored], counts)
        fewest[scored] = np.minimum(fewest[scored], counts)
    return bool((fewest < most).any())


def flaky_in_table(cells: Cells) -> tuple[Flaky, ...]:
    """List each candidate's flaky examples, unless the rows that share a key are only a group."""
    options, key = cells.options, cells.inputs[0].roles.key
    are_examples = all(
        identifiers.names_example_ids(name) or words.is_named(words.TASK_ID, name) for name in key
    )
    if not (options.reduce or options.id or are_examples):
        return ()
    (codes, levels), found = cells.examples["id"], []
    for k, name in enumerate(cells.names):
        rows, values = _tries_of(cells, k)
        found.append(flaky_of(name, Coded(codes[rows], levels), values, len(cells.names)))
    return tuple(filter(None, found))


def flaky_of(name: str, ids: Coded, values: FloatArray, candidates: int) -> Flaky | None:
    """Return the examples whose scored tries differ, or None if no example has two."""
    is_scored = ~np.isnan(values)
    codes, values = ids.codes[is_scored], values[is_scored]
    if not (repeated := int((np.bincount(codes) > 1).sum())):
        return None
    one_try = np.empty(len(ids.levels))
    one_try[codes] = values
    flaky = np.unique(codes[values != one_try[codes]])
    listed = ids.levels.gather(flaky[: _MOST_FLAKY_IDS // candidates])
    return Flaky(name, len(flaky), repeated, tuple(each.replace("\0", "/") for each in listed))
