"""Classes written outside the engine, adapted to it and checked as they run."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rademacher.classes import formulas
from rademacher.classes.family import Family, by_blocks
from rademacher.classes.signs import Signs, words_for
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, finite_array
from rademacher.core.errors import InputError
from rademacher.core.estimates import Bounded
from rademacher.core.options import Bounds

# The check on a claimed count. A true claim is refused with at most this chance.
_FALSE_ALARM = 1e-9
_CHECK_DRAWS = 64
_CHECK_SEARCHES = 8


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
        words = np.random.default_rng(0).integers(
            2**64, size=(draws, words_for(self.n)), dtype="u8"
        )
        signs, ends = Signs.trimmed(words, self.n), self.envelope()
        centred = self.maximise(signs) - signs.totals() * ends.centre[0]
        return np.asarray(centred / (2 * ends.radii[0] * self.n))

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
        parts = signs.few_at_a_time(self.n)
        sums = np.concatenate([self._call(few.dense(0, self.n)) for few in parts])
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
        return by_blocks(lambda few: self._call(few.copy()), weights, self.n)

    def _require_whole_steps(self, sums: FloatArray, signs: Signs) -> None:
        """A two-valued function's signed sum is the low end's, plus a whole number of spans."""
        low, high = self.bounds or (0.0, 1.0)
        steps = (sums - low * signs.totals()) / (high - low)
        # Generous enough for sums that were taken in float32.
        rounding = 1e-6 * self.n * max(abs(low), abs(high)) / (high - low)
        if np.abs(steps - np.rint(steps)).max() > rounding:
            raise InputError(
                f"{self.label} sets binary = True, but its signed sums are impossible for the "
                f"values {low:g} and {high:g}. Correct its bounds, or remove binary."
            )

    def _call(self, signs: FloatArray) -> FloatArray:
        # Read first, as a caller's method may overwrite its argument.
        totals, sizes = signs.sum(axis=1), np.abs(signs).sum(axis=1)
        method = "suprema" if self.obstacle is None else "search"
        name = f"The result of {self.label}.{method}"
        sums = finite_array(getattr(self._source, method)(signs), name, ndim=1)
        if len(sums) != len(signs):
            raise InputError(f"{name} has {len(sums):,} values for {len(signs):,} rows of signs.")
        if self.bounds is not None:
            low, high = self.bounds
            excess = np.abs(sums - totals * (low + high) / 2)
            if (excess > sizes * (high - low) / 2 * (1 + 1e-9)).any():
                raise InputError(
                    f"{name} is impossible for values from {low:g} to {high:g}. Correct its bounds."
                )
        return sums.astype(np.float64)
