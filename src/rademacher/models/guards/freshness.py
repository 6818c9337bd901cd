"""Training rows passed as a hold-out.

docs/guides/models.md explains each test and what it can miss.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse, special

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.models.fitted.cells import CellCounts
from rademacher.models.fitted.gradients import gradient_terms
from rademacher.models.fitted.memory import (
    ClassMeans,
    KeptRows,
    Leaves,
    LinearFit,
    Memory,
    ScalerMoments,
    memories,
)
from rademacher.models.fitted.rows import Streamed
from rademacher.tables.copies import FALSE_ALARM

_FEWEST_ROWS = 30
_SIGN_DRAWS = 48
_COLUMNS_COMPARED = 64
# A direction this much shorter than the longest may be only rounding error.
_LEAST_LENGTH = 1e-5


def require_unseen(name: str, model: Any, X: Any, y: Array, *, way_out: str) -> None:
    """Refuse rows that some part of the model shows that it was fitted on."""
    if isinstance(X, Streamed):
        X, y = X.kept, X.kept_targets
    for memory in memories(model, X, y):
        if _recognises(memory):
            raise InputError(
                f"{quote(name)} was fitted on these rows, or on many of them: its {memory.part} "
                f"remembers them. They are no hold-out. {way_out}"
            )


def _recognises(memory: Memory) -> bool:
    match memory:
        case Leaves(cells=cells):
            return _match_exactly(cells) or _are_too_even(cells)
        case KeptRows():
            return _holds_the_rows(memory)
        case ScalerMoments():
            return _has_their_moments(memory)
        case ClassMeans():
            return _has_their_class_means(memory)
        case LinearFit():
            return _gradient_vanishes(memory) or _interpolates(memory)


def _match_exactly(partitions: list[CellCounts]) -> bool:
    """Whether the rows give every cell its very training count, against odds of a million."""
    log_chances = []
    for cells in partitions:
        if cells.weights is not None:
            return False
        if cells.bag is not None and cells.bag[-1] >= len(cells.of_rows):
            return False
        counted = cells.of_rows if cells.bag is None else cells.of_rows[cells.bag]
        trained, n = cells.trained, len(counted)
        if not np.array_equal(np.bincount(counted, minlength=len(trained)), trained):
            return False
        # No law of the rows makes these counts likelier than their own shares do.
        terms = special.xlogy(trained, trained / n) - special.gammaln(trained + 1)
        log_chances.append(special.gammaln(n + 1) + terms.sum())
    # Each bag is a new test, where trees that share their rows may repeat one another.
    bagged = partitions and partitions[0].bag is not None
    log_chance = sum(log_chances) if bagged else min(log_chances, default=0.0)
    return bool(log_chance < math.log(FALSE_ALARM))


def _are_too_even(partitions: list[CellCounts]) -> bool:
    """Whether the rows match the training counts more closely than independent rows could.

    Whatever the cells' true chances are, Pearson's statistic of fresh rows is on average at least
    its degrees of freedom. It is pooled over the partitions, and judged in its lower tail.
    """
    partitions = [cells for cells in partitions if len(cells.trained) > 1]
    if not partitions or (n := len(partitions[0].of_rows)) < _FEWEST_ROWS:
        return False
    # Random signs on the rows show how much the partitions repeat one another.
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (n, _SIGN_DRAWS))
    signs -= signs.mean(axis=0)
    signed = np.zeros(_SIGN_DRAWS)
    pearson = noise = bagging = freedom = 0.0
    for cells in partitions:
        weights = np.ones(n) if cells.weights is None else cells.weights
        ratio, size = weights.sum() / cells.trained.sum(), len(cells.trained)
        counts, expected = np.bincount(cells.of_rows, weights, size), ratio * cells.trained
        # Counts are whole numbers, so even a perfect match is not infinitely unlikely.
        floor = np.minimum(1 / expected, 1).sum() / 4
        pearson += max(((counts - expected) ** 2 / expected).sum(), floor)
        noise += ((np.bincount(cells.of_rows, weights**2, size) - counts**2 / n) / expected).sum()
        bagging += ratio * (size - 1) * (1 - cells.kept_share)
        freedom += size - 1
        members = sparse.csr_array(
            (weights.astype(np.float32), (cells.of_rows, np.arange(n))), (size, n)
        )
        signed += (1 / expected) @ (members @ signs) ** 2
    if noise <= 0:
        return False
    freedom = min(freedom, 2 * noise**2 / max(signed.var(), 1e-300))
    return bool(special.chdtr(freedom, freedom * pearson / (noise + bagging)) < FALSE_ALARM)


def _gradient_vanishes(memory: LinearFit) -> bool:
    """Whether the rows' gradients cancel more closely than those of independent rows could.

    On fresh rows, their whitened sum has a squared length like a noncentral chi-square. So the
    central one's lower tail bounds the chance of a sum this small.
    """
    given, n = _matrix(memory.given), len(memory.residuals)
    if given is None or n < _FEWEST_ROWS:
        return False
    terms = gradient_terms(memory.model, given, memory.residuals)
    if not np.isfinite(terms).all():
        return False
    terms /= np.maximum(np.abs(terms).max(axis=0), np.finfo(np.float64).tiny)
    directions, lengths, _ = np.linalg.svd(terms, full_matrices=False)
    sums = directions[:, lengths > _LEAST_LENGTH * lengths[0]].sum(axis=0)
    # Discrete rows can cancel exactly by chance, so count the sum as no less than a row's step.
    squared_length = max(sums @ sums, len(sums) / (2 * n))
    return bool(len(sums) and special.chdtr(len(sums), squared_length) < FALSE_ALARM)


def _interpolates(memory: LinearFit) -> bool:
    """Whether least squares fits the rows exactly, and they are as many as its free parameters."""
    model, n = memory.model, len(memory.residuals)
    if n < _FEWEST_ROWS or not hasattr(model, "rank_") or n - model.rank_ not in (0, 1):
        return False
    return bool(
        np.abs(memory.residuals).max() < _LEAST_LENGTH * np.ptp(model.predict(memory.given))
    )


def _holds_the_rows(memory: KeptRows) -> bool:
    kept, given = _matrix(memory.kept), _matrix(memory.given)
    if kept is None or given is None or kept.shape[1] != given.shape[1] or not kept.shape[0]:
        return False
    keys = _keys(kept, given)
    distinct, codes = np.unique(np.concatenate(keys), return_inverse=True)
    kept_codes, given_codes = np.split(codes, [kept.shape[0]])
    trained, counts = (np.bincount(c, minlength=len(distinct)) for c in (kept_codes, given_codes))
    is_kept = trained > 0
    matches = CellCounts(
        (np.cumsum(is_kept) - 1)[given_codes[is_kept[given_codes]]], trained[is_kept]
    )
    return _are_too_even([matches]) or _match_though_unique(trained, counts, _least_ties(kept))


def _match_though_unique(trained: IntArray, counts: IntArray, kept_ties: int) -> bool:
    """Whether rows that occur just twice lie across the two sets too often for a random split."""
    across = int(((trained == 1) & (counts == 1)).sum())
    within = kept_ties + int((counts > 1).sum())
    share = counts.sum() / (counts.sum() + trained.sum())
    # An SVM keeps only some rows, so its training set may be as large as any hold-out.
    chance = 0.5 if share > 0.5 else 2 * share * (1 - share)
    return bool(across and special.betainc(across, within + 1, chance) < FALSE_ALARM)


def _least_ties(kept: Any) -> int:
    """Count the repeats in the most varied column. An SVM may keep one of two equal rows, so whole
    rows would understate how often they repeat by nature, and so would a single feature."""
    if kept.shape[1] == 1:
        gaps = np.diff(np.unique(_dense(kept)))
        return len(gaps) - len(np.unique(gaps.astype(np.float32)))
    columns = np.sort(_dense(kept[:, :_COLUMNS_COMPARED]).astype(np.float32), axis=0)
    return int((np.diff(columns, axis=0) == 0).sum(axis=0).min())


def _keys(kept: Any, given: Any) -> list[Array]:
    """Return a number that equal rows share, even if rounding moved their last bits."""
    directions = np.random.default_rng(0).normal(size=(kept.shape[1], 2))
    kept, given = (np.nan_to_num(rows @ directions) for rows in (kept, given))
    # An offset that no row has, so that none is left with nothing but rounding error.
    centre = kept.mean(axis=0) + math.pi * kept.std(axis=0)
    return [(rows - centre).astype(np.float32).view(np.uint64).ravel() for rows in (kept, given)]


def _has_their_moments(memory: ScalerMoments) -> bool:
    given = _matrix(memory.given)
    if given is None or sparse.issparse(given) or (memory.n != len(given)).any():
        return False
    if not _has_many_levels(given):
        return False
    spread = np.sqrt(memory.variances)
    found = np.array([given.mean(axis=0) - memory.means, given.std(axis=0) - spread])
    return bool((np.abs(found) <= 1e-7 * spread).all())


def _has_their_class_means(memory: ClassMeans) -> bool:
    given, sizes = _matrix(memory.given), memory.members.sum(axis=1, keepdims=True)
    if given is None or sparse.issparse(given) or not sizes.all() or not _has_many_levels(given):
        return False
    errors = memory.members @ given / sizes - memory.means
    return bool((np.abs(errors) <= 1e-6 * given.std(axis=0)).all())


def _has_many_levels(rows: FloatArray) -> bool:
    """A few levels, such as those of a balanced design, can give equal moments by chance."""
    return max(len(np.unique(column)) for column in rows.T[:_COLUMNS_COMPARED]) >= _FEWEST_ROWS


def _matrix(rows: Any) -> Any:
    """Return rows as a matrix of floats, or None if they are not numbers."""
    if sparse.issparse(rows):
        return rows.tocsr()
    try:
        matrix = np.asarray(rows, dtype=np.float64)
    except (TypeError, ValueError):
        return None
    return np.nan_to_num(matrix, nan=-math.pi) if matrix.ndim == 2 else None


def _dense(matrix: Any) -> FloatArray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
