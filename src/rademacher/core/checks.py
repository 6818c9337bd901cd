"""Checks of options at the public boundary. Each returns the value in its plain type."""

import math
from collections.abc import Hashable
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from rademacher.core.errors import InputError, quote
from rademacher.core.flags import as_given
from rademacher.core.options import Bounds

SMALLEST_DELTA = 1e-300
LARGEST_DELTA = 0.5
LARGEST_COUNT = 10**15
# Squares of longer or shorter ranges would overflow or underflow.
WIDEST_RANGE = 1e100

_Choice = TypeVar("_Choice", bound=str)


def number(value: object, name: str) -> float:
    """Require a finite real number."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{as_given(name)} must be a finite number, not {quote(value)}.")
    return float(value)


def positive(value: object, name: str) -> float:
    """Require a finite number above zero."""
    result = number(value, name)
    if result <= 0:
        raise InputError(f"{as_given(name)} must be above 0, not {result:g}.")
    return result


def fraction(value: object, name: str) -> float:
    """Require a number strictly between 0 and 1."""
    result = number(value, name)
    if not 0 < result < 1:
        hint = f" For {result:g}%, write {result / 100:g}." if 1 < result < 100 else ""
        raise InputError(f"{as_given(name)} must be between 0 and 1, not {result:g}.{hint}")
    return result


def count(value: object, name: str, *, least: int = 1, most: int = LARGEST_COUNT) -> int:
    """Require a whole number within limits."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{as_given(name)} must be a whole number, not {quote(value)}.")
    if not least <= int(value) <= most:
        raise InputError(
            f"{as_given(name)} must be between {least:,} and {most:,}, not {int(value):,}."
        )
    return int(value)


def delta(value: object) -> float:
    """Require a failure probability, and catch a confidence level given in its place."""
    result = number(value, "delta")
    if not SMALLEST_DELTA <= result <= LARGEST_DELTA:
        raise InputError(
            f"{as_given('delta')} is the chance that the guarantee fails, from {SMALLEST_DELTA:g} "
            f"to {LARGEST_DELTA}; it cannot be {result:g}. For 95% confidence, use 0.05."
        )
    return result


def bounds(value: Any, name: str = "bounds") -> Bounds:
    """Require a declared range: two finite numbers, the lower one first."""
    name = as_given(name)
    try:
        low, high = value
    except (TypeError, ValueError):
        raise InputError(f"{name} must be two numbers, low and high, not {quote(value)}.") from None
    low, high = number(low, f"The low end of {name}"), number(high, f"The high end of {name}")
    if low >= high:
        raise InputError(f"{name} must go from low to high, not from {low:g} to {high:g}.")
    if not 1 / WIDEST_RANGE <= high - low <= WIDEST_RANGE:
        raise InputError(
            f"The length of {name} must be from {1 / WIDEST_RANGE:g} to {WIDEST_RANGE:g}, not "
            f"{high - low:g}. Change the units."
        )
    return low, high


def choice(value: _Choice, name: str, allowed: object) -> _Choice:
    """Require one of the values of the Literal type `allowed`."""
    options = get_args(allowed)
    if not isinstance(value, str) or value not in options:
        raise InputError(
            f"{as_given(name)} must be one of {', '.join(options)}; not {quote(value)}."
        )
    return value


def inside(value: object, name: str, limits: Bounds) -> float:
    """Require a value that the range of the scores makes neither trivial nor impossible."""
    result = number(value, name)
    low, high = limits
    if not low < result < high:
        percent = low < result / 100 < high
        hint = f" For {result:g}%, write {result / 100:g}." if percent and high <= 1 else ""
        raise InputError(
            f"{as_given(name)} is in the scores' own units and must be strictly between "
            f"{low:g} and {high:g}, not {result:g}.{hint}"
        )
    return result


def unused(reason: str, **options: object) -> None:
    """Refuse options that would otherwise be ignored."""
    given = [as_given(name) for name, value in options.items() if value is not None]
    if given:
        raise InputError(f"{' and '.join(given)} cannot be used {reason}.")


def tried(value: object, present: int) -> int:
    """Return the number of candidates tried in all, which includes those in the table."""
    if value is None:
        return present
    result = count(value, "tried")
    if result < present:
        raise InputError(
            f"{as_given('tried')} counts every candidate, so it cannot be {result:,} when the "
            f"table has {present:,}."
        )
    return result


def non_negative(value: object, name: str) -> float:
    """Require a finite number that is not below zero."""
    result = number(value, name)
    if result < 0:
        raise InputError(f"{as_given(name)} cannot be negative, and it is {result:g}.")
    return result


def switch(value: object, name: str) -> None:
    """Require True or False. Any text is true to Python, even "false"."""
    if not (isinstance(value, Hashable) and value in {True, False, None}):
        raise InputError(f"{name} is True or False, not {quote(value)}.")
