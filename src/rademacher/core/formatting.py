"""Numbers and names as a reader sees them. Bounds are rounded outward."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

_MOST_DECIMALS = 12
_EXACT = Context(prec=800)


def printable(text: str) -> str:
    """Spell out control and invisible characters, which could drive a terminal or hide text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@dataclass(frozen=True, slots=True)
class Scale:
    """How to write values of one quantity."""

    decimals: int
    percent: bool = False

    @classmethod
    def showing(cls, margin: float, *, percent: bool = False) -> "Scale":
        """Return a scale with enough decimals for two significant digits of `margin`."""
        shown = 100 * margin if percent else margin
        wanted = 1 - math.floor(math.log10(shown)) if 0 < shown < math.inf else 3
        return cls(min(max(wanted, 1), _MOST_DECIMALS), percent)

    def near(self, value: float) -> str:
        """Write an estimate."""
        return self._write(value, ROUND_HALF_EVEN)

    def down(self, value: float) -> str:
        """Write a lower bound."""
        return self._write(value, ROUND_FLOOR)

    def up(self, value: float) -> str:
        """Write an upper bound."""
        return self._write(value, ROUND_CEILING)

    def _write(self, value: float, rounding: str) -> str:
        if math.isinf(value):
            return "unbounded"
        # The shortest decimal that gives this float, so that 0.3 is not rounded down to 0.29.
        exact = Decimal(repr(float(value))).scaleb(2 if self.percent else 0)
        rounded = exact.quantize(Decimal(1).scaleb(-self.decimals), rounding, _EXACT)
        return f"{rounded:z,f}{'%' if self.percent else ''}"


def confidence(delta: float) -> str:
    """Write 1 - delta without ever rounding it up."""
    if delta < 1e-6:
        return f"confidence 1 - {delta!r}"
    percent = (100 * (1 - Decimal(repr(delta)))).quantize(Decimal("1e-4"), ROUND_FLOOR)
    return f"{percent.normalize():f}% confidence"
