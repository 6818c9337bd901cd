"""Root finding that only ever returns a point it has checked to be on the safe side."""

from collections.abc import Callable

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray

_MOST_STEPS = 200


def safe_root(
    slack: Callable[[float], float],
    *,
    guess: float,
    slope: float,
    limits: tuple[float, float],
    tolerance: float,
) -> float | None:
    """Return x within `limits` with slack(x) >= 0, as small as `tolerance` on slack asks.

    `slack` increases, at a rate of about `slope`. None means that no such x was found.
    Secant steps find the root in a few calls; a step that leaves the bracket bisects it.
    """
    lowest, highest = limits
    unsafe: float | None = None
    safe: float | None = None
    x = min(max(guess, lowest), highest)
    value = slack(x)
    for _ in range(_MOST_STEPS):
        if value >= 0:
            safe = x
            if value <= tolerance or x == lowest:
                break
        else:
            unsafe = x
            if x == highest:
                break
        following = min(max(x + (tolerance / 2 - value) / slope, lowest), highest)
        if safe is not None and unsafe is not None and not unsafe < following < safe:
            following = (unsafe + safe) / 2
        if following in (safe, unsafe):
            break
        next_value = slack(following)
        secant = (next_value - value) / (following - x)
        slope = secant if 0 < secant < np.inf else slope / 2
        x, value = following, next_value
    return safe


def first_integer(
    holds: Callable[[IntArray], BoolArray], low: IntArray, high: IntArray
) -> IntArray:
    """Return, for each entry, the least integer in (low, high] at which `holds` is true, else high.

    `holds` is false and then true as its argument grows.
    """
    while (high - low > 1).any():
        middle = low + (high - low + 1) // 2
        passed = holds(np.asarray(middle))
        low, high = np.where(passed, low, middle), np.where(passed, middle, high)
    return np.asarray(high)


def first_float(holds: Callable[[FloatArray], BoolArray], start: FloatArray) -> FloatArray:
    """Return, for each entry, the least float in (start, 1] at which `holds` is true, else 1.

    `holds` is false and then true as its argument grows. Non-negative floats are ordered as
    their bit patterns are, so 62 halvings reach the last bit at any magnitude.
    """
    below = np.array(start, dtype=np.float64).view(np.int64)
    above = np.ones(below.shape).view(np.int64)
    return first_integer(lambda bits: holds(bits.view(np.float64)), below, above).view(np.float64)
