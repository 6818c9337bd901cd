"""Real values as small integers."""

import numpy as np

from rademacher._kernels.compiling import kernel
from rademacher.core.arrays import Array


@kernel
def round_to_grid(values: Array, centres: Array, step: float) -> Array:
    """Return each value's distance from its row's centre, in whole steps, as float32."""
    grid = np.empty(values.shape, np.float32)
    per_step = 1 / step
    for i in range(values.shape[0]):
        row, rounded, centre = values[i], grid[i], centres[i]
        for k in range(len(row)):
            rounded[k] = np.rint((row[k] - centre) * per_step)
    return grid
