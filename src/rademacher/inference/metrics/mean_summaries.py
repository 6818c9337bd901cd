"""The sums and tallies behind a mean, gathered in as few passes as memory allows, and kept.

The first pass takes every column's total and tally, and the products of all pairs. Those say which
paired tests are worth running, and a second pass tallies them. That holds for scores in parts with
up to 2,048 candidates and 2**27 slots of tallies (512 MB). There is a tally for each candidate and
each pair tested, of 8,193 to 131,073 slots as rows grow, so at least 1,023 fit, which is enough for
any selection among 204 candidates, or 341 without a baseline. More take further passes.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inequalities.tally import Tally, grid_steps
from rademacher.inference.metrics.mean_pass import ALONE, Request, Series, losses_of

_MOST_SLOTS = 2**27
_MOST_MULTIPLIED = 2048
# A pass over memory is cheap, so less is gathered ahead of need.
_MOST_SLOTS_IN_MEMORY = 2**24
_MOST_MULTIPLIED_IN_MEMORY = 256
_MOST_SLOTS_IN_A_TALLY = 2**20


class Summaries:
    """What has been gathered from one table. Columns are numbered as in a `Series`."""

    def __init__(self, scores: Scores) -> None:
        self._scores, self._count = scores, len(scores.names)
        in_memory = isinstance(scores, Scores)
        self._has_gaps = (
            scores.best_case is not None if isinstance(scores, Scores) else scores.filled > 0
        )
        self._most_slots = _MOST_SLOTS_IN_MEMORY if in_memory else _MOST_SLOTS
        most_multiplied = _MOST_MULTIPLIED_IN_MEMORY if in_memory else _MOST_MULTIPLIED
        self._multiplies = self._count <= most_multiplied and scores.shared_errors is None
        self._totals: FloatArray | None = None
        self._products: dict[int, Array] = {}
        self._squares: Array = np.empty(0)
        self._tallies: dict[Series, Array] = {}
        self._expected: list[Series] = []
        if scores.shared_errors is not None:
            self._keep_products(range(self._count), scores.shared_errors)

    def __getstate__(self) -> dict[str, Any]:
        # A statistic sent to a cluster may refer to the mean. It need not take the tallies along.
        return vars(self) | {"_tallies": {}}

    @property
    def _steps(self) -> int:
        # The paired losses of 0/1 scores are 0, 1/2 and 1.
        return 2 if self._scores.is_binary else grid_steps(self._scores.n)

    @property
    def _room(self) -> int:
        """How many tallies may be held."""
        return max(self._most_slots // (2 * self._steps + 1), 1)

    def totals(self, columns: IntArray) -> FloatArray:
        """Sum these columns: their errors if scores are 0/1, else their heights in the range."""
        if self._scores.shared_errors is not None and columns.max() < self._count:
            return self._squares[columns].astype(np.float64)
        if self._totals is None:
            # Whoever asks for the means soon asks for their limits.
            wants_tallies = not self._scores.is_binary and self._count <= self._room
            self._gather([(k, ALONE) for k in range(self._count)] if wants_tallies else [])
        assert self._totals is not None
        return self._totals[columns]

    def squared_distances(self, rivals: IntArray) -> FloatArray:
        """Sum the squared differences in loss between each rival (row) and every column."""
        wanted = rivals.tolist()
        if self._multiplies and self._totals is None:
            self._gather([])
        elif not self._products.keys() >= set(wanted):
            self._multiply(rivals)
        cross = np.array([self._products[k] for k in wanted])
        return np.maximum(self._squares[rivals, None] + self._squares - 2 * cross, 0.0)

    def expect(self, series: Iterable[Series]) -> None:
        """Have the next pass tally these too, if there is room."""
        self._expected += series

    def tallies(self, series: list[Series]) -> Iterator[Tally]:
        """Yield the tallies of these series, a few at a time."""
        width = min(max(_MOST_SLOTS_IN_A_TALLY // (2 * self._steps + 1), 1), self._room)
        for first in range(0, len(series), width):
            batch = series[first : first + width]
            if not all(map(self._is_known, batch)):
                ahead = series[first : first + self._room]
                if len(self._tallies.keys() | set(ahead)) > self._room:
                    self._tallies.clear()
                self._gather(ahead)
            yield Tally(np.array([self._counts(each) for each in batch], dtype=np.int64))

    def _is_known(self, series: Series) -> bool:
        is_implied = self._scores.shared_errors is not None and max(series) < self._count
        return is_implied or series in self._tallies

    def _counts(self, series: Series) -> Array:
        if series in self._tallies:
            return self._tallies[series]
        # The errors that a pair shares say how often each of the two errs alone.
        own, rival = series
        losses, wins = self._squares[[own, rival]] - self._products[own][rival]
        return np.array([wins, 0, self._scores.n - wins - losses, 0, losses])

    def _gather(self, needed: list[Series]) -> None:
        """Make one pass, for these tallies, the expected ones, and the sums if they are unknown."""
        wanted = [s for s in dict.fromkeys(needed + self._expected) if not self._is_known(s)]
        room, is_first = self._room - len(self._tallies), self._totals is None
        request = Request(
            n=self._scores.n,
            is_binary=self._scores.is_binary,
            steps=self._steps,
            series=wanted[:room],
            totals=is_first,
            products=is_first and self._multiplies,
            has_gaps=self._has_gaps,
        )
        found = self._scores.sum_parts(request)
        self._expected = []
        self._tallies.update(zip(request.series, found.tallies(), strict=True))
        if request.totals:
            self._totals = found.totals
        if request.products:
            self._keep_products(range(self._count), found.products)

    def _multiply(self, rivals: IntArray) -> None:
        """Make a pass for the products of a table too wide to multiply all its pairs."""
        units, is_binary = Units(self._scores.bounds, self._scores.better), self._scores.is_binary

        def products(block: Array, _start: int) -> FloatArray:
            losses = losses_of(block, units, is_binary=is_binary)
            squares = np.einsum("ij,ij->j", losses, losses)
            return np.vstack([losses[:, rivals].T @ losses, squares], dtype=np.float64)

        total = self._scores.sum_blocks(products)
        self._keep_products(rivals.tolist(), total[:-1], squares=total[-1])

    def _keep_products(
        self, rivals: Iterable[int], products: Array, squares: Array | None = None
    ) -> None:
        self._products = dict(zip(rivals, products, strict=True))
        self._squares = np.diag(products) if squares is None else squares
