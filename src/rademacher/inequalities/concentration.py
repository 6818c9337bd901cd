"""Deviations of a mean, or of the largest of many, from its expectation. All are one-sided."""

import math


def hoeffding(n: int, *, delta: float, span: float) -> float:
    """Return t with P(true mean > sample mean + t) <= delta.

    The n values are independent, each in an interval of length `span`.
    Hoeffding (1963), Theorem 2.
    """
    return span * math.sqrt(-math.log(delta) / (2 * n))


def self_bounded(observed: float, n: int, *, delta: float, step: float) -> float:
    """Return U with P(E Z > U) <= delta, given the `observed` value of Z.

    n Z / step is a self-bounding function of n independent inputs, as the largest of several
    means of values in [0, step] is. Boucheron, Lugosi and Massart (2013), Theorem 6.12.
    """
    term = -step * math.log(delta) / n
    return observed + term + math.sqrt(term * (term + 2 * observed))


def bousquet(n: int, *, delta: float, span: float, variance: float, expected_gap: float) -> float:
    """Return t with P(Z > E Z + t) <= delta, for Z the largest gap between true and sample means.

    The n examples are i.i.d.; each function has a range of `span` and at most this `variance`;
    E Z <= `expected_gap`. Bousquet (2002), Theorem 2.3.
    """
    rate = -math.log(delta) / n
    return math.sqrt(2 * rate * (variance + 2 * span * expected_gap)) + span * rate / 3
