"""The tail of a sum of independent terms whose ranges differ."""

import math

from scipy import special

_PINELIS = math.factorial(5) * (math.e / 5) ** 5


def unit_margin(nats: float) -> float:
    """Return t with P(S - E S > t sqrt(v)) <= exp(-nats).

    S is a sum of independent terms, each in a fixed interval, and v is the sum of the intervals'
    squared lengths. The tail is at most exp(-2 t^2), by Hoeffding (1963), Theorem 2. It is also at
    most 5! (e/5)^5 P(Z > 2 t) for a standard normal Z, by Pinelis (2006), "On normal domination of
    (super)martingales". Neither depends on the data, so the smaller t is free.
    """
    normal = -float(special.ndtri_exp(-nats - math.log(_PINELIS)))
    return min(math.sqrt(nats / 2), normal / 2)
