"""Given rows and training rows, counted in the cells of a fitted partition."""

from dataclasses import dataclass

from rademacher.core.arrays import Array, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class CellCounts:
    """A partition fixed by the fit: each given row's cell, and each cell's count of training rows.

    `kept_share` is the chance that a training row was counted, which is below 1 for a bag.
    `bag` holds the positions, among the training rows, of those that were. `weights` is how much
    each given row counts, if the training rows did not count equally.
    """

    of_rows: IntArray
    trained: Array
    kept_share: float = 1.0
    bag: IntArray | None = None
    weights: FloatArray | None = None
