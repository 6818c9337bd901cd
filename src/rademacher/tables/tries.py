"""An example's repeated tries: their pass@K or pass^K, and whether they disagree."""

import math
from dataclasses import replace

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.flags import option
from rademacher.core.options import UNBOUNDED
from rademacher.core.scores import Flaky
from rademacher.tables import words
from rademacher.tables.arrange import Arranged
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


def with_tries_checked(cells: Arranged) -> Arranged:
    """Check the tries and list the flaky examples, while gaps can still be told from scores."""
    options, ids, notes, tries = cells.options, cells.examples["id"], cells.notes, cells.tries
    assert tries is not None
    if options.passes:
        if options.bounds not in (None, (0, 1), UNBOUNDED):
            raise InputError(
                f"{options.reduce} is for scores of 0 or 1. Leave out {option('bounds')}, or "
                f"{option('reduce')}."
            )
        notes += (
            f"Each example's score is its {options.reduce}, estimated from all its repeats. "
            "They must be independent, and their number must not depend on how they went.",
        )
    # Rows that share a key may be only a group. A log lists its own flaky examples, as its reducer
    # may have made the tries equal.
    first, flaky = cells.inputs[0], list(cells.provenance.flaky)
    pattern = f"{words.EXAMPLE_ID}|{words.TASK_ID}"
    are_examples = all(words.is_named(pattern, name) for name in first.roles.key)
    lists_flaky = first.table.log is None and (options.reduce or options.id or are_examples)

    most, fewest = np.zeros(len(ids.levels)), np.full(len(ids.levels), np.inf)
    for k, name in enumerate(cells.names):
        rows = np.flatnonzero(tries[:, min(k, tries.shape[1] - 1)])
        own, values = ids.take(rows), np.asarray(cells.arrays["scores"][rows, k], dtype=np.float64)
        matrix.release(cells.arrays["scores"], tries)
        if options.passes:
            _check_passes(cells, k, rows, values, options.passes.k)
        if lists_flaky and (found := flaky_of(name, own, values, len(cells.names))):
            flaky.append(found)
        scored = own.codes[~np.isnan(values)]
        counts = np.bincount(own.codes)[scored]
        most[scored] = np.maximum(most[scored], counts)
        fewest[scored] = np.minimum(fewest[scored], counts)
    is_uneven = bool((fewest < most).any())
    provenance = replace(cells.provenance, has_uneven_tries=is_uneven, flaky=tuple(flaky))
    return replace(cells, provenance=provenance, notes=notes)


def _check_passes(cells: Arranged, k: int, rows: Array, values: FloatArray, needed: int) -> None:
    """Refuse tries of candidate k that are not 0 or 1, and an example that has too few."""
    ids, name = cells.examples["id"], cells.options.reduce
    if (is_graded := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        at = int(is_graded.argmax())
        raise InputError(
            f"{cells.place(int(rows[at]), k)}: the score is {values[at]:g}, and {name} needs each "
            f"try to be 0 or 1. Score them as pass or fail, or use {option('reduce', 'mean')}."
        )
    counts = np.bincount(ids.codes[rows])
    is_scored = np.bincount(ids.codes[rows], ~np.isnan(values)) > 0
    if len(short := np.flatnonzero(is_scored & (counts < needed))):
        fewest = int(short[counts[short].argmin()])
        raise InputError(
            f"In {cells.source}, {quote(cells.names[k])} has "
            f"{counted(int(counts[fewest]), 'repeat')} of the id {quote(ids.levels[fewest])}, "
            f"and {name} needs {needed:,} ({counted(len(short), 'such id')} in all). Run more, "
            f"or lower K. In a table, {option('id')} names the column that repeats share."
        )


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
