"""An approximate level that credits candidates for erring on the same rows."""

import math

import numpy as np
from scipy import special

from rademacher.complexity.randomness import Stream, row_uniforms
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget
from rademacher.core.scores import Block
from rademacher.inference.metrics.mean import Mean

_DRAWS = 999


def calibrated_budgets(mean: Mean, budget: Budget, *, seed: int) -> tuple[Budget, Budget]:
    """Return one candidate's budget for one-sided and for two-sided bounds on all of them.

    Approximate: the largest standardised error is simulated with Gaussian multipliers, which is
    justified only as n grows (Chernozhukov, Chetverikov and Kato, 2013). Signs in place of
    Gaussians undercover when errors are rare.
    """
    scores = mean.scores
    count, units, means = len(scores.names), mean.units, mean.means

    def normals(stream: Stream, start: int, rows: int) -> FloatArray:
        return special.ndtri(row_uniforms(seed, stream, start=start, rows=rows, width=_DRAWS))

    def sums_and_squares(block: Block) -> FloatArray:
        centred = units.losses(block.values) - means
        multipliers = normals(Stream.MULTIPLIERS, block.start, len(block))
        return np.vstack([multipliers.T @ centred, (centred**2).sum(axis=0)])

    total = scores.sum_blocks(sums_and_squares, columns=max(count, _DRAWS))
    errors, squares = total[:-1], total[-1]
    # A constant column shows nothing of its correlations, so it counts as independent.
    constant = squares <= 1e-24 * scores.n
    errors[:, ~constant] /= np.sqrt(squares[~constant])
    errors[:, constant] = normals(Stream.CONSTANT_COLUMNS, 0, int(constant.sum())).T
    return (
        _budget(errors.max(axis=1), budget, count, sides=1),
        _budget(np.abs(errors).max(axis=1), budget, count, sides=2),
    )


def _budget(largest_errors: FloatArray, budget: Budget, count: int, *, sides: int) -> Budget:
    rank, simulated = math.ceil((1 - budget.delta) * (_DRAWS + 1)), 0.0
    if rank <= _DRAWS:
        simulated = sides * float(special.ndtr(-np.sort(largest_errors)[rank - 1]))
    return budget.simulated(max(simulated, budget.delta / count), "a Gaussian multiplier bootstrap")
