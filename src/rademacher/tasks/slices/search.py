"""Slices whose true mean loss is above that of the rest, with intervals, all at once.

Statement: for i.i.d. rows with losses in [0, 1], with probability at least 1 - delta every slice
returned has a true mean loss between its limits, and above that of the rest of the population.
Derived in docs/proofs/slices.md. Screening and folding only choose among statements that hold
together.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from rademacher.core.arrays import Array, BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Ledger, Spend
from rademacher.core.checks import SMALLEST_DELTA
from rademacher.core.progress import tracked
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inequalities.tally import Tally
from rademacher.tasks.slices.conditions import ColumnSet, Conjunction

# On continuous losses the guess is trusted for this part of the nats that a slice needs.
_TRUST = 0.75
# The ways to fail, and their parts of delta. The end that establishes a finding gets most.
_LOWER = "some slice is truly better than its interval"
_UPPER = "some slice is truly worse than its interval"
_OVERALL = "the overall mean is worse than its limit"
_REST = "the rest of some large level is worse than its limit"
_PARTS = {_LOWER: 13, _UPPER: 1, _OVERALL: 5, _REST: 1}
# Multiples of this add up exactly, so that sums do not depend on the order of the rows.
_STEP = 2.0**-24
# A slice is new if its excess loss is this many times what earlier findings account for.
_NEW_EXCESS = 1.5
_MOST_FAILED_CHECKS = 500
# Below this fraction of the rows, a level's rest is little different from the whole.
_LARGE_LEVEL = 0.1


class SliceMoments(NamedTuple):
    """For each slice: its rows, the sum of their losses, and the sum of the squares."""

    size: Array
    total: FloatArray
    squares: FloatArray

    def take(self, which: Array) -> "SliceMoments":
        """Return the moments of some slices."""
        return SliceMoments(self.size[which], self.total[which], self.squares[which])

    def beta(self) -> tuple[FloatArray, FloatArray]:
        """Return the mean and the a + b of a beta law with the moments of Gaffke's weighted mean.

        For 0/1 losses it is that very law.
        """
        mean = self.total / (self.size + 1)
        variance = (self.squares / (self.size + 1) - mean**2) / (self.size + 2)
        return mean, np.maximum(mean * (1 - mean) / np.maximum(variance, 1e-30) - 1, 1.0)


def may_pass(
    moments: SliceMoments, reference: FloatArray, level: FloatArray, *, trust: float | None = None
) -> BoolArray:
    """Guess whether each lower limit at `level` could be above its reference.

    The guess only screens slices for the exact limit, and never enters a certificate.
    """
    mean, concentration = moments.beta()
    if trust is None:
        trust = 1.0 if np.array_equal(moments.total, moments.squares) else _TRUST
    passes = (mean > reference) & (level > 0)
    a, b = (mean * concentration)[passes], ((1 - mean) * concentration)[passes]
    passes[passes] = special.betainc(a, b, reference[passes]) <= level[passes] ** trust
    return passes


def spare_nats(moments: SliceMoments, reference: FloatArray, level: FloatArray) -> FloatArray:
    """Return roughly the nats that each slice has to spare, without underflow."""
    mean, concentration = moments.beta()
    divergence = special.rel_entr(mean, reference) + special.rel_entr(1 - mean, 1 - reference)
    return concentration * divergence + np.log(level)


def least_detectable(losses: FloatArray, size: int, reference: float, level: float) -> float | None:
    """Return about the least mean loss at which `size` rows, spread like these, would pass."""
    widest = losses.mean() * (1 - losses.mean())
    spread = min(losses.var() / widest, 1.0) if widest > 0 else 1.0
    means = np.linspace(0.0, 1.0, min(size, 10_000) + 1 if spread > 0.999 else 10_001)
    squares = means**2 + spread * means * (1 - means)
    ones = np.ones_like(means)
    moments = SliceMoments(size * ones, size * means, size * squares)
    passes = may_pass(moments, reference * ones, level * ones, trust=1.0)
    # No sample passes unless one that is constant at the worst loss would.
    reachable = reference**size <= level and passes.any()
    return float(means[passes.argmax()]) if reachable else None


class CertifiedSlice(NamedTuple):
    """A certified slice, with limits on its true mean loss."""

    rule: Conjunction
    rows: BoolArray
    least: float
    most: float


@dataclass
class _Shortlist:
    """The slices of one set of columns that passed the screen and have not been dealt with."""

    block: ColumnSet
    index: IntArray
    moments: SliceMoments
    weight: FloatArray
    reference: FloatArray
    evidence: FloatArray
    """Minus infinity once a slice is reported, folded or rejected."""
    explained: FloatArray
    """The loss above the overall limit that findings so far account for."""


@dataclass
class SliceSearch:
    """One sample's search. `run` fills in the fields after `budget`."""

    losses: FloatArray
    width: int
    """The number of columns, including any that offer no condition."""
    budget: Budget
    searched: int = 0
    is_complete: bool = True
    _log_weights: dict[int, list[tuple[float, int]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @cached_property
    def _spends(self) -> dict[str, Spend]:
        """The ledger's lines. A slice's limit is taken at its weight times its line's level."""
        name = EXACT.name_for(binary=self._tally.is_binary)
        parts = zip(_PARTS, self.budget.split(*_PARTS.values()), strict=True)
        return {event: part.spend(event, name) for event, part in parts}

    def _level(self, event: str) -> float:
        return self._spends[event].chance

    def _limit(self, losses: FloatArray, event: str, weight: float = 1.0) -> float:
        """Bound a true mean loss. Over all that an event covers, the weights sum to 1 or less."""
        budget = Budget(self._level(event)).paying(-math.log(weight), "the weights of slices")
        side = EXACT.lower if event == _LOWER else EXACT.upper
        return side(Tally.of_losses(losses), budget, event).value.item()

    @cached_property
    def _tally(self) -> Tally:
        return Tally.of_losses(self.losses)

    @cached_property
    def overall_limit(self) -> float:
        """An upper limit on the true mean loss of the whole population."""
        return self._limit(self.losses, _OVERALL)

    @property
    def fewest_rows(self) -> int:
        """Fewer rows than this cannot be a finding, even if all have the worst loss."""
        n = len(self.losses)
        sizes = np.arange(1, math.ceil(_LARGE_LEVEL * n) + 1)
        enough = sizes * math.log(self.overall_limit) <= np.log(self.budget.delta * sizes / n)
        return int(sizes[enough.argmax()] if enough.any() else sizes[-1])

    @property
    def ledger(self) -> Ledger:
        """How the findings share delta."""
        statement = "every finding is worse than the rest, and in its interval"
        return self.budget.ledger(statement, *self._spends.values())

    def run(self, blocks: Sequence[ColumnSet], *, top: int) -> list[CertifiedSlice]:
        """Return up to `top` distinct findings, the best established first."""
        values = [_stepped(self.losses)]
        if not self._tally.is_binary:
            values.append(_stepped(self.losses**2))
        shortlists = [self._screen(block, values) for block in tracked(blocks, "Searching slices")]
        excess = np.zeros(len(self.losses))
        found: list[CertifiedSlice] = []
        failures = 0
        while shortlists := [s for s in shortlists if (s.evidence > -np.inf).any()]:
            if failures == _MOST_FAILED_CHECKS:
                self.is_complete = False
                break
            shortlist = max(shortlists, key=lambda each: each.evidence.max())
            finding = self._check(shortlist, int(shortlist.evidence.argmax()))
            if finding is None:
                failures += 1
                continue
            if len(found) == top:
                self.is_complete = False
                break
            found.append(finding)
            rows = np.flatnonzero(finding.rows)
            above = values[0][rows].mean() - self.overall_limit
            gain = _stepped(np.maximum(above - excess[rows], 0.0))
            excess[rows] += gain
            for each in shortlists:
                self._fold(each, rows, gain)
        return found

    def detectable(self) -> list[tuple[int, float | None]]:
        """Return, for sizes 10, 100, ..., about the mean loss that a typical slice would need."""
        losses, answers = np.sort(self.losses), []
        for power, parts in sorted(self._log_weights.items()):
            if power > 0 and 10**power <= len(losses) / 2:
                total, count = map(sum, zip(*parts, strict=True))
                level = self._level(_LOWER) * math.exp(total / count)
                needed = least_detectable(losses, 10**power, self.overall_limit, level)
                answers.append((10**power, needed))
        return answers

    def _screen(self, block: ColumnSet, values: Sequence[FloatArray]) -> _Shortlist:
        counts, *histograms = block.histograms([None, *values])
        sums = [block.sums(histogram) for histogram in histograms]
        moments = SliceMoments(block.sums(counts), sums[0], sums[-1])
        weight = block.weights(counts)
        weight[weight * self._level(_UPPER) < SMALLEST_DELTA] = 0.0
        self._record(moments.size, weight)
        reference = self._references(block, moments)
        level = weight * self._level(_LOWER)
        index = np.flatnonzero(may_pass(moments, reference, level))
        moments, reference = moments.take(index), reference[index]
        evidence = spare_nats(moments, reference, level[index])
        explained = np.zeros(len(index))
        return _Shortlist(block, index, moments, weight[index], reference, evidence, explained)

    def _record(self, size: IntArray, weight: FloatArray) -> None:
        seen = (size > 0) & (weight > 0)
        self.searched += int(seen.sum())
        powers = np.rint(np.log10(size[seen])).astype(np.intp)
        totals, counts = np.bincount(powers, np.log(weight[seen])), np.bincount(powers)
        for power in np.flatnonzero(counts).tolist():
            self._log_weights[power].append((totals[power], counts[power]))

    def _references(self, block: ColumnSet, moments: SliceMoments) -> FloatArray:
        """Return for each slice a loss above which it is worse than the rest."""
        reference = np.full(len(moments.size), self.overall_limit)
        if len(block.columns) > 1:
            return reference
        n, column = len(self.losses), block.columns[0]
        for index, condition in enumerate(column.conditions):
            size = int(moments.size[index])
            if condition.is_level and _LARGE_LEVEL * n <= size < n:
                weight = size / (n * self.width) * (1 - 1e-9)
                rest = self._limit(self.losses[~column.rows(condition)], _REST, weight)
                reference[index] = min(self.overall_limit, rest)
        return reference

    def _check(self, shortlist: _Shortlist, at: int) -> CertifiedSlice | None:
        shortlist.evidence[at] = -np.inf
        index, weight = int(shortlist.index[at]), float(shortlist.weight[at])
        rows = shortlist.block.rows(index)
        least = self._limit(self.losses[rows], _LOWER, weight)
        if least <= shortlist.reference[at]:
            return None
        most = self._limit(self.losses[rows], _UPPER, weight)
        return CertifiedSlice(shortlist.block.rule(index), rows, least, most)

    def _fold(self, shortlist: _Shortlist, rows: IntArray, gain: FloatArray) -> None:
        """Drop the slices that stand out only because of rows that are already reported."""
        block, moments = shortlist.block, shortlist.moments
        shortlist.explained += block.sums(block.histograms([gain], rows)[0])[shortlist.index]
        explained = shortlist.explained / moments.size
        level = shortlist.weight * self._level(_LOWER)
        is_new = may_pass(moments, shortlist.reference + explained, level)
        is_new &= moments.total / moments.size - shortlist.reference >= _NEW_EXCESS * explained
        shortlist.evidence[~is_new] = -np.inf


def _stepped(values: FloatArray) -> FloatArray:
    return np.ceil(values / _STEP) * _STEP
