"""Classes written outside the engine, adapted to it and checked as they run."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rademacher.classes import formulas
from rademacher.classes.family import Family
from rademacher.classes.signs import Signs, words_for
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array, plain_tensors
from rademacher.core.errors import InputError
from rademacher.core.estimates import Bounded
from rademacher.core.options import Bounds

# The check on a claimed count. A true claim is refused with at most this chance.
_FALSE_ALARM = 1e-9
_CHECK_DRAWS = 64
_CHECK_SEARCHES = 8
_PROBE_DRAWS = 8


class Foreign(Family):
    """An object with `n`, `bounds`, and `suprema` or `search`. `FunctionClass` lists the rest."""

    def __init__(self, source: Any, bounds: Bounds | None) -> None:
        self._source = source
        self.label = type(source).__name__
        self.n = checks.count(source.n, f"{self.label}.n")
        self.declare(bounds if (own := getattr(source, "bounds", None)) is None else own)
        self._binary = getattr(source, "binary", False) is True
        self._dimension: int | None = None
        self._growth: Callable[[int], float] | None = None
        if self._binary:
            self._read_claims()

    def _read_claims(self) -> None:
        ends = self.envelope()
        claim = f"{self.label} takes only the values {ends.low[0]:g} and {ends.high[0]:g}"
        if (dimension := getattr(self._source, "vc_dimension", None)) is not None:
            self._dimension = checks.count(dimension, f"{self.label}.vc_dimension", least=0)
            claim += f", and its VC dimension is at most {self._dimension:,}"
        if (growth := getattr(self._source, "log_growth", None)) is not None:
            if not callable(growth):
                raise InputError(f"{self.label}.log_growth must be a method that takes m.")
            self._growth = growth
            claim += ", and log_growth bounds its patterns on any examples"
        self.assumptions = (f"{claim}, as it claims.",)

    def is_two_valued(self) -> bool:
        if self._binary:
            _ = self._trial
        return self._binary

    @cached_property
    def vc_dimension(self) -> int | None:  # type: ignore[override]
        """The claimed dimension, unless random signs contradict it."""
        return None if self.log_patterns(self.n) is None else self._dimension

    def log_patterns(self, m: int) -> float | None:
        if self._dimension is None and self._growth is None:
            return None
        self._require_plausible_count()
        return self._claimed(m)

    def _claimed(self, m: int) -> float:
        logs = [m * math.log(2)]
        if self._dimension is not None:
            logs.append(formulas.log_sauer(m, self._dimension))
        if self._growth is not None:
            logs.append(checks.non_negative(self._growth(m), f"{self.label}.log_growth({m})"))
        return min(logs)

    @cached_property
    def _trial(self) -> FloatArray:
        """A few centred suprema of a binary class, over n times its span. They test its claims."""
        draws = _CHECK_DRAWS if self.obstacle is None else _CHECK_SEARCHES
        signs, ends = Signs.trimmed(self._random_words(draws), self.n), self.envelope()
        centred = self.maximise(signs) - signs.totals() * ends.centre[0]
        return np.asarray(centred / (2 * ends.radii[0] * self.n))

    def _random_words(self, draws: int) -> Array:
        return np.random.default_rng(0).integers(2**64, size=(draws, words_for(self.n)), dtype="u8")

    @cached_property
    def _probe(self) -> FloatArray:
        """Suprema for signs that are all alike, for a few random ones, and for their opposites.

        Random signs nearly cancel, so only the first kind shows whether sums reach the range.
        """
        words = self._random_words(1 + _PROBE_DRAWS)
        words[0] = 0
        signs = Signs.trimmed(words, self.n)
        sums = np.array([signs.map_dense(self._call), (-signs).map_dense(self._call)])
        # Generous enough for sums that were taken in float32.
        rounding = 1e-5 * max(np.abs(sums).max(), self.n * self._largest_value)
        if sums.sum(axis=0).min() < -rounding:
            raise InputError(
                f"{self.label}.suprema cannot be a maximum: its results for some signs and for "
                "their opposites add up to less than 0. Return the largest signed sum."
            )
        return sums

    @property
    def _largest_value(self) -> float:
        return max(map(abs, self.bounds or (0.0,)))

    def doubts(self) -> tuple[str, ...]:
        """Say if the suprema look like means. Nothing proves it: they are the sums of F / n.

        A mean never exceeds the largest value, and its draws lie close together. Sums of sparse
        indicators are as small, but move in large steps. Below 1 / n of the largest value, even
        means would stand for a negligible complexity.
        """
        if self.obstacle is not None or getattr(self._source, "returns_sums", False) is True:
            return ()
        sums, largest = np.unique(self._probe), self._largest_value
        is_small = largest / self.n < np.abs(sums).max() <= largest * (1 + 1e-6)
        is_coarse = len(sums) > 1 and np.diff(sums).min() > 2 * largest / math.sqrt(self.n)
        if not is_small or is_coarse:
            return ()
        return (
            f"{self.label}.suprema seems to return means: over {self.n:,} examples, no result "
            f"that was tried exceeds {largest:g} in size. It must return the sum, not the mean, "
            "or the guarantee is false. If it does, narrow its bounds, or set returns_sums = True.",
        )

    def _require_plausible_count(self) -> None:
        """Refuse a count whose Massart bound lies below McDiarmid's lower limit."""
        allowed = math.sqrt(self._claimed(self.n) / (2 * self.n))
        error = math.sqrt(-math.log(_FALSE_ALARM) / (2 * self.n * len(self._trial)))
        if self._trial.mean() - error > allowed:
            raise InputError(
                f"{self.label} fits random signs too well for the count that it claims: its "
                f"complexity is about {self._trial.mean():.3g} of its range, and the claim allows "
                f"{allowed:.3g}. Correct its vc_dimension or log_growth, or remove them."
            )

    def closed_form(self) -> Bounded:
        return self.count_bound() or self.half_range()

    @property
    def obstacle(self) -> Family | None:
        return None if hasattr(self._source, "suprema") else self

    def maximise(self, signs: Signs) -> FloatArray:
        if self.obstacle is None:
            _ = self._probe
        sums = signs.map_dense(self._call)
        if self._binary:
            self._require_whole_steps(sums, signs)
        return sums

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        self.require_suprema()
        if getattr(self._source, "real_weights", False) is not True:
            raise InputError(
                f"The suprema of {self.label} are known only for signs. If its suprema method is "
                "right for any real weights, set real_weights = True on it."
            )
        return self._call(weights.copy())

    def _require_whole_steps(self, sums: FloatArray, signs: Signs) -> None:
        """A two-valued function's signed sum is the low end's, plus a whole number of spans."""
        low, high = self.bounds or (0.0, 1.0)
        steps = (sums - low * signs.totals()) / (high - low)
        # Generous enough for sums that were taken in float32.
        rounding = 1e-6 * self.n * max(abs(low), abs(high)) / (high - low)
        if np.abs(steps - np.rint(steps)).max() > rounding:
            raise InputError(
                f"{self.label} sets binary = True, but its signed sums are impossible for the "
                f"values {low:g} and {high:g}. Return the sum, not the mean; or correct its "
                "bounds, or remove binary."
            )

    def _call(self, signs: FloatArray) -> FloatArray:
        # Read first, as a caller's method may overwrite its argument.
        totals, sizes = signs.sum(axis=1), np.abs(signs).sum(axis=1)
        method = "suprema" if self.obstacle is None else "search"
        name = f"The result of {self.label}.{method}"
        result = plain_tensors(getattr(self._source, method)(signs))
        if (shape := np.asarray(result, dtype=object).shape) != (len(signs),):
            raise InputError(
                f"{name} must have one value per draw, but its shape is {shape} for "
                f"{len(signs):,} rows of signs."
            )
        sums = finite_array(result, name, ndim=1)
        if self.bounds is not None:
            low, high = self.bounds
            excess = np.abs(sums - totals * (low + high) / 2)
            # Signs that are all alike can reach the limit, so rounding must not pass it.
            rounding = 1e-4 * (high - low) + 1e-12 * self._largest_value
            if (excess > sizes * ((high - low) / 2 + rounding)).any():
                raise InputError(
                    f"{name} is impossible for values from {low:g} to {high:g}. Return the sum, "
                    "not the mean, or correct its bounds."
                )
        return sums.astype(np.float64)
