"""Code lengths in nats. Over everything that a code can name, exp(-length) adds up to at most 1,
so a bound at level delta exp(-length) holds for whichever one the data chose."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

FLOAT_NATS = 64 * math.log(2)


def natural_nats(values: ArrayLike) -> float:
    """Code whole numbers k >= 0, each with weight 1 / ((k + 1)(k + 2))."""
    counts = np.asarray(values, dtype=np.float64)
    return float((np.log1p(counts) + np.log(counts + 2)).sum())


def integers_nats(values: ArrayLike) -> float:
    """Code a known number of integers: one at a time, or adaptively, with a bit to say which.

    The adaptive code names the largest size M, then uses the Krichevsky-Trofimov mixture over
    -M, ..., M.
    """
    integers = np.asarray(values, dtype=np.float64).ravel()
    if not len(integers):
        return 0.0
    singly = natural_nats(np.abs(integers)) + math.log(2) * np.count_nonzero(integers)
    largest = np.abs(integers).max()
    counts = np.unique(integers, return_counts=True)[1]
    mixture = special.gammaln(len(integers)) - special.betaln(largest + 0.5, len(integers))
    mixture -= (special.gammaln(counts + 0.5) - special.gammaln(0.5)).sum()
    return math.log(2) + min(singly, natural_nats(largest) + float(mixture))


def subset_nats(chosen: int, among: int) -> float:
    """Code a subset's size, and then which subset of that size it is."""
    log_choose = -special.betaln(chosen + 1, among - chosen + 1) - math.log(among + 1)
    return min(natural_nats(chosen), math.log(among + 1)) + math.log(2) + float(log_choose)


def text_nats(text: str) -> float:
    """Code a text's length, and then its bytes."""
    size = len(text.encode(errors="surrogatepass"))
    return natural_nats(size) + size * math.log(256)


def typical_nats(values: ArrayLike) -> float:
    """Code integers that lie near one another: their median, and then their distances from it."""
    integers = np.asarray(values, dtype=np.float64)
    if not integers.size:
        return 0.0
    middle = np.floor(np.median(integers))
    return integers_nats([middle]) + integers_nats(integers - middle)


def large_integers_nats(values: ArrayLike) -> float:
    """Code integers by their signed numbers of bits, and then all bits after the first."""
    integers = np.asarray(values, dtype=np.float64)
    bits = np.frexp(integers)[1]
    later_bits = float(np.maximum(bits - 1, 0).sum())
    return typical_nats(np.sign(integers) * bits) + math.log(2) * later_bits


def eighths_above(value: float) -> tuple[float, float]:
    """Round up to a multiple of 1/8, and return it with the nats that name it."""
    eighths = math.ceil(8 * value + 1e-6)
    return eighths / 8, natural_nats(eighths)
