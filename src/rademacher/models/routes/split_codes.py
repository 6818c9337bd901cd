"""Codes for the splits of trees. Each fixes where every input goes, or marks it as in doubt."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from rademacher.core.arrays import Array, BoolArray, finite_array
from rademacher.core.errors import InputError
from rademacher.inequalities import codes
from rademacher.models.fitted.trees import Splits

# Cells from four times a threshold's size down to below the spacing of float32 values.
_CELL_EXPONENTS = np.arange(2, -31, -1)
# About what one more error costs a bound. It only guides the choice of cells.
_NATS_PER_ERROR = 0.3


def describe_splits(splits: Splits, X: Array, grid: Any) -> tuple[float, BoolArray]:
    """Return the nats that name the splits, and the rows whose side the name leaves in doubt."""
    # Each split names its feature, and the side that missing values take.
    nats = len(splits.features) * math.log(2 * X.shape[1])
    cuts, doubtful = _by_cells(splits, X) if grid is None else _on_grid(splits, X, grid)
    return nats + cuts, doubtful


def shapes_nats(leaves: Sequence[int]) -> float:
    """Code each tree's number of leaves t, and its shape among Catalan(t - 1)."""
    splits = np.asarray(leaves) - 1
    catalan = (
        special.gammaln(2 * splits + 1) - special.gammaln(splits + 1) - special.gammaln(splits + 2)
    )
    return codes.integers_nats(splits) + float(catalan.sum())


def _on_grid(splits: Splits, X: Array, grid: Any) -> tuple[float, BoolArray]:
    """Name how many of the declared levels go left. Values off the grid are in doubt."""
    width = X.shape[1]
    if not hasattr(grid, "__len__") or not len(grid):
        raise InputError("grid must list the values that features can take.")
    if np.ndim(grid[0]) == 0:
        grid = [finite_array(grid, "grid", ndim=1)] * width
    if len(grid) != width:
        raise InputError(f"grid has levels for {len(grid):,} features; the trees take {width:,}.")
    grid = [finite_array(levels, "Each entry of grid", ndim=1) for levels in grid]
    doubtful = np.zeros(len(X), dtype=bool)
    for feature in np.unique(splits.features):
        values = X[:, feature]
        doubtful |= ~(np.isin(values, grid[feature].astype(X.dtype)) | np.isnan(values))
    return sum(math.log(len(grid[feature]) + 1) for feature in splits.features), doubtful


def _by_cells(splits: Splits, X: Array) -> tuple[float, BoolArray]:
    """Name a cell [m 2^e, (m + 1) 2^e) that holds the threshold. Values strictly inside are in
    doubt."""
    finite = np.isfinite(splits.thresholds)
    doubtful = np.zeros(len(X), dtype=bool)
    exponents, multiples = [], []
    for feature in np.unique(splits.features[finite]):
        order = np.argsort(X[:, feature])
        values = X[order, feature].astype(np.float64)
        for threshold in splits.thresholds[finite & (splits.features == feature)]:
            powers = math.frexp(threshold)[1] + _CELL_EXPONENTS
            widths = np.exp2(np.maximum(powers, -1000))
            cells = np.floor(threshold / widths)
            first = np.searchsorted(values, cells * widths, side="right")
            last = np.searchsorted(values, (cells + 1) * widths, side="left")
            best = np.argmin(np.log1p(np.abs(cells)) + _NATS_PER_ERROR * (last - first))
            doubtful[order[first[best] : last[best]]] = True
            exponents.append(math.log2(widths[best]))
            multiples.append(cells[best])
    infinite = int((~finite).sum())
    which = codes.subset_nats(infinite, len(finite)) + infinite * math.log(2)
    return which + codes.typical_nats(exponents) + codes.large_integers_nats(multiples), doubtful
