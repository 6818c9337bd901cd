"""The wealth of bettors who stake on a fall, with a little new money at each row."""

from rademacher._kernels.compiling import kernel
from rademacher.core.arrays import Array


@kernel
def rows_until_alarm(
    values: Array, wealth: Array, stakes: Array, floor: float, left: int, horizon: int, goal: float
) -> int:
    """Update `wealth`, of columns by bettors, until a column's reaches the goal.

    Return how many rows that took, or 0 if none did. `left` rows of the horizon remain.
    """
    deposit = 1 / horizon
    for row in range(values.shape[0]):
        richest = 0.0
        for column in range(values.shape[1]):
            shortfall, total = floor - values[row, column], 0.0
            for bettor in range(len(stakes)):
                own = (wealth[column, bettor] + deposit) * (1 + stakes[bettor] * shortfall)
                wealth[column, bettor] = own
                total += own
            richest = max(richest, total)
        if richest / len(stakes) + (left - row - 1) * deposit >= goal:
            return row + 1
    return 0
