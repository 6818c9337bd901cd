"""Exact searches of a class, and sums over all of its rules.

Rows weigh +1 if they have the positive label and -1 if not. A rule's score is the weight of the
rows that it calls positive, so its errors are the positive rows less its score.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from rademacher._kernels.rule_sweeps import sweep
from rademacher.classes.ordered import Intervals, Stumps, Thresholds
from rademacher.classes.shapes import Rectangles, Trees
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError
from rademacher.core.progress import tracked
from rademacher.tasks.rules.rule import CutCondition, Region, Relation, Rule

# A call from Python costs about as much as this many updates of a tree's node.
_CALL_STEPS = 1000
STILL_AVAILABLE = (
    'For a rule of this class that you find yourself, with k mistakes, rd.risk_bound(F, loss="zero-'
    'one", errors=k) still bounds the true error. For intervals or rectangles with either label '
    "inside, give it F | (1 - F)."
)


@dataclass(frozen=True)
class CutGrid:
    """The cuts that a search may use. Bin j of a feature is above cut j - 1, and up to cut j."""

    names: tuple[str, ...]
    cuts: tuple[FloatArray, ...]

    @classmethod
    def at(cls, points: FloatArray, names: tuple[str, ...]) -> "CutGrid":
        """Cut at every value of these rows but the largest, which would divide nothing."""
        return cls(names, tuple(np.unique(column)[:-1] for column in points.T))

    def bins(self, points: FloatArray) -> IntArray:
        """Return each row's bin, with one line for each feature."""
        return np.array(list(map(np.searchsorted, self.cuts, points.T)), dtype=np.int64)

    def condition(self, column: int, relation: Relation, cut: int) -> CutCondition:
        """Return a comparison with one of the cuts."""
        return CutCondition(column, self.names[column], relation, float(self.cuts[column][cut]))


class Optimum(NamedTuple):
    """A search's best rule: its regions, whether they get the positive label, and its cuts."""

    regions: tuple[Region, ...]
    positive: bool
    cuts: tuple[CutCondition, ...]


class RuleSearch(ABC):
    """All rules of one kind with cuts on a grid, on some weighted rows."""

    def __init__(self, grid: CutGrid, points: FloatArray, weights: FloatArray) -> None:
        self.grid, self.bins, self.weights = grid, grid.bins(points), weights
        self.sizes = [len(cuts) for cuts in grid.cuts]

    @abstractmethod
    def best(self) -> Optimum:
        """Return a rule with the highest score: a constant, unless another is strictly better."""

    @abstractmethod
    def log_sum(self, rate: float) -> float:
        """Return the logarithm of the sum, over all rules, of exp(rate x score)."""

    @abstractmethod
    def steps(self) -> float:
        """Estimate the work of `best` or `log_sum`, in updates of a tree's node."""


class StumpSearch(RuleSearch):
    """A search of stumps: the two constants, and either side of each cut."""

    def best(self) -> Optimum:
        return self._best_stump(self.weights)[1]

    def log_sum(self, rate: float) -> float:
        total = self.weights.sum()
        below = np.concatenate(list(self._below(self.weights)))
        return float(logsumexp(rate * np.concatenate([[0.0, total], below, total - below])))

    def steps(self) -> float:
        return self.bins.size

    def _below(self, weights: FloatArray) -> Iterator[FloatArray]:
        """Yield the weight at or below each cut, for each feature."""
        for bins, size in zip(self.bins, self.sizes, strict=True):
            yield np.bincount(bins, weights, size + 1).cumsum(dtype=np.float64)[:size]

    def _best_stump(self, weights: FloatArray) -> tuple[float, Optimum]:
        total = float(weights.sum())
        score, found = max(total, 0.0), Optimum(((),) if total > 0 else (), True, ())
        for column, below in enumerate(self._below(weights)):
            sides: dict[Relation, FloatArray] = {"<=": below, ">": total - below}
            for relation, scores in sides.items():
                if scores.max(initial=-math.inf) > score:
                    score = float(scores.max())
                    condition = self.grid.condition(column, relation, int(scores.argmax()))
                    found = Optimum(((condition,),), True, (condition,))
        return score, found


class TreeSearch(StumpSearch):
    """A search of trees: the two constants, and each cut with a stump or leaf on either side."""

    def best(self) -> Optimum:
        score, found = self._best_stump(self.weights)
        for column, scores in enumerate(self._by_root(self.weights, soft=False)):
            if scores.max(initial=-math.inf) > score:
                score, found = float(scores.max()), self._grow(column, int(scores.argmax()))
        return found

    def log_sum(self, rate: float) -> float:
        weights = rate * self.weights
        roots = self._by_root(weights, soft=True)
        return float(logsumexp(np.concatenate([[0.0, weights.sum()], *roots])))

    def steps(self) -> float:
        rows = len(self.weights)
        children = sum(rows * size.bit_length() + 2 * size + _CALL_STEPS for size in self.sizes)
        return 2 * len(self.sizes) * children

    def _by_root(self, weights: FloatArray, *, soft: bool) -> Iterator[FloatArray]:
        """Yield the combined score of the trees under each cut, for each feature."""
        for column in tracked(range(len(self.sizes)), "Searching"):
            order = np.argsort(self.bins[column])
            stops = np.bincount(self.bins[column], minlength=self.sizes[column] + 1).cumsum()[:-1]
            left = self._children(order, stops, weights, soft)
            right = self._children(order[::-1], len(order) - stops[::-1], weights, soft)
            yield left + right[::-1]

    def _children(self, order: Any, stops: IntArray, weights: FloatArray, soft: bool) -> FloatArray:
        """Combine the scores of all stumps on the first rows of `order`, up to each stop."""
        join = np.logaddexp if soft else np.maximum
        ordered = weights[order]
        totals = np.append(0.0, ordered.cumsum())[stops]
        scores: FloatArray = join(0.0, totals)
        for bins, size in zip(self.bins, self.sizes, strict=True):
            readings = sweep(bins[order], ordered, stops, size, False, soft)
            scores = join(scores, join(readings[:, 1], totals + readings[:, 2]))
        return scores

    def _grow(self, column: int, cut: int) -> Optimum:
        left = self.bins[column] <= cut
        below, above = (self.grid.condition(column, side, cut) for side in ("<=", ">"))
        regions: list[Region] = []
        cuts = [below]
        for root, rows in ((below, left), (above, ~left)):
            child = self._best_stump(self.weights * rows)[1]
            cuts += child.cuts
            for region in child.regions:
                implied = any((c.column, c.relation) == (column, root.relation) for c in region)
                regions.append(region if implied else (root, *region))
        return Optimum(tuple(regions), True, tuple(cuts))


class BoxSearch(RuleSearch):
    """A search of boxes: a run of bins in one or two features, with either label inside."""

    def __init__(self, grid: CutGrid, points: FloatArray, weights: FloatArray) -> None:
        super().__init__(grid, points, weights)
        # The sweep is quadratic in the outer feature. An interval has one outer bin.
        by_size = sorted(range(len(self.sizes)), key=self.sizes.__getitem__)
        self._inner = by_size.pop()
        self._outer = by_size.pop() if by_size else None
        self._width = self.sizes[self._inner] + 1
        outer_bins = 0 if self._outer is None else self.bins[self._outer]
        edges = 1 if self._outer is None else self.sizes[self._outer] + 1

        keys = outer_bins * self._width + self.bins[self._inner]
        cells, cell_of_row = np.unique(keys, return_inverse=True)
        self._cell_weights = np.bincount(cell_of_row, weights).astype(np.float64)
        self._leaves = cells % self._width
        self._starts = np.searchsorted(cells // self._width, np.arange(edges + 1))

    def best(self) -> Optimum:
        total = float(self.weights.sum())
        score, found = max(total, 0.0), Optimum(((),) if total > 0 else (), True, ())
        for sign, first, scores in self._by_edge(1.0, soft=False):
            if scores.max() > score:
                score, found = float(scores.max()), self._box(sign, first, int(scores.argmax()))
        return found

    def log_sum(self, rate: float) -> float:
        sums = [np.logaddexp.reduce(scores) for _, _, scores in self._by_edge(rate, soft=True)]
        return float(logsumexp(sums))

    def steps(self) -> float:
        rows = (self._starts[-1] - self._starts[:-1]).astype(np.float64)
        # A run takes twice the arithmetic of a prefix, and there are two labellings.
        return 4 * float((rows * self._width.bit_length() + 2 * self._width + _CALL_STEPS).sum())

    def _by_edge(self, rate: float, *, soft: bool) -> Iterator[tuple[int, int, FloatArray]]:
        """Yield a labelling, a first outer bin, and the combined score for each last one."""
        for first in tracked(range(len(self._starts) - 1), "Searching"):
            start = self._starts[first]
            leaves, stops = self._leaves[start:], self._starts[first + 1 :] - start
            for sign in (1, -1):
                weights = sign * rate * self._cell_weights[start:]
                runs = sweep(leaves, weights, stops, self._width, True, soft)[:, 3]
                yield sign, first, runs if sign > 0 else runs + rate * self._cell_weights.sum()

    def _box(self, sign: int, first: int, further: int) -> Optimum:
        """Return the best box whose outer bins are `first` and the `further` after it."""
        strip = slice(self._starts[first], self._starts[first + further + 1])
        sums = np.bincount(self._leaves[strip], sign * self._cell_weights[strip], self._width)
        walk = np.append(0.0, sums.cumsum())
        high = int((walk[1:] - np.minimum.accumulate(walk[:-1])).argmax())
        spans = {self._inner: (int(walk[: high + 1].argmin()), high)}
        if self._outer is not None:
            spans[self._outer] = (first, first + further)
        conditions = []
        for column, (low, high) in sorted(spans.items()):
            if low > 0:
                conditions.append(self.grid.condition(column, ">", low - 1))
            if high < self.sizes[column]:
                conditions.append(self.grid.condition(column, "<=", high))
        return Optimum((tuple(conditions),), sign > 0, tuple(conditions))


@dataclass(frozen=True)
class RuleFamily:
    """How to search a class, and how many shapes its rules have apart from their cuts."""

    search: type[RuleSearch]
    shapes: int
    indicator: bool = False
    """Whether the class counts only sets, so that the choice of the label inside is extra."""

    def compressed(self, found: Optimum, points: FloatArray, names: tuple[str, ...]) -> Optimum:
        """Return a rule of one of the shapes that labels these rows as `found` does.

        The two shapes of an indicator have all of their cuts, so open sides must be closed.
        """
        if not self.indicator:
            return found
        if self.search is StumpSearch:
            if found.cuts:
                return found
            cut = CutCondition(0, names[0], "<=" if found.regions else ">", float(points.max()))
            return Optimum(((cut,),), True, (cut,))
        covered = Rule((found.cuts,), True, False).covers(points)
        cuts: list[CutCondition] = []
        for column, values in enumerate(points[covered].T):
            cuts.append(CutCondition(column, names[column], ">=", float(values.min())))
            cuts.append(CutCondition(column, names[column], "<=", float(values.max())))
        return Optimum((tuple(cuts),), found.positive and bool(found.regions), tuple(cuts))


def family_of(F: Any) -> RuleFamily:
    """Return a class's family, or refuse a class that has no exact search."""
    if isinstance(F, Thresholds):
        return RuleFamily(StumpSearch, 2, indicator=True)
    if isinstance(F, Intervals):
        if F.count > 1:
            raise _no_search(F.label, "Intervals(z), with count=1")
        return RuleFamily(BoxSearch, 2, indicator=True)
    if isinstance(F, Rectangles):
        if F.points.shape[1] > 2:
            raise _no_search(F.label, "Rectangles on two features, or Trees(X, depth=2)")
        return RuleFamily(BoxSearch, 2, indicator=True)
    if isinstance(F, Stumps | Trees):
        features = F.points.shape[1]
        stumps = 2 * features + 2
        if isinstance(F, Stumps) or F.depth == 1:
            return RuleFamily(StumpSearch, stumps)
        if F.depth > 2:
            raise _no_search(f"trees of depth {F.depth}", "Trees(X, depth=2)")
        return RuleFamily(TreeSearch, 2 + features * stumps**2)
    raise InputError(
        "best_rule searches Thresholds, Intervals, Stumps, Rectangles and Trees, and not "
        f"{type(F).__name__}. For another class, rd.risk_bound bounds every rule at once."
    )


def _no_search(label: str, instead: str) -> InputError:
    return InputError(f"best_rule has no exact search of {label}. Use {instead}. {STILL_AVAILABLE}")
