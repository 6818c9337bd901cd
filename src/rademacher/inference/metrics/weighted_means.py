"""Weighted means under a design: ratios, clusters and strata."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy import sparse

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import listing, quote
from rademacher.core.flags import as_given
from rademacher.core.scores import Scores
from rademacher.inference.metrics.base import Unmeasurable
from rademacher.inference.metrics.weighted import (
    EVERY_NUMBER,
    Summed,
    crossed,
    fields,
    known_range,
    observed,
    scattered,
)


class Quotient(Summed):
    """A ratio of sums, as is a mean over clusters. A row is a numerator and a denominator."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        known, is_ratio = known_range(scores), scores.measure.per is not None
        self.bounds = known or EVERY_NUMBER
        self.sees_only_the_sample = is_ratio or known is None
        if is_ratio:
            low, high = self.bounds
            self.bounds = (0.0 if low >= 0 else -math.inf, 0.0 if high <= 0 else math.inf)
        sizes = scores.companions["per" if is_ratio else "size"]
        self._sizes = np.broadcast_to(sizes, scores.values.shape)
        if empty := list(compress(scores.names, self._sizes.sum(axis=0) == 0)):
            raise Unmeasurable(
                f"{quote(scores.measure.per)} is 0 on every row for {listing(empty)}, so there is "
                "no ratio to resample",
                "Leave those candidates out",
            )

    def table(self, column: int) -> FloatArray:
        values, sizes = self.scores.values[:, column], self._sizes[:, column]
        return fields(values if self.scores.measure.per else values * sizes, sizes)

    def terms(self, table: FloatArray) -> sparse.csc_array:
        return sparse.csc_array(table.T)

    def of_sums(self, sums: FloatArray) -> FloatArray:
        return sums[0] / sums[1]

    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        """Offer an observed row, or a cluster of one example at either end of a known range."""
        if self.sees_only_the_sample:
            return observed(tables)
        single = [[[end, 1.0] for end in self.bounds]]
        return [np.vstack([single, np.stack([table, table], axis=1)]) for table in tables]


class StrataMean(Summed):
    """A fixed average of the strata's means. A row is a stratum and a score.

    Balanced accuracy is one, whose strata are the true classes.
    """

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        measure, known = scores.measure, known_range(scores)
        self.bounds, self.sees_only_the_sample = known or EVERY_NUMBER, known is None
        names = measure.stratum_names or measure.classes
        self._strata = scores.companions["stratum" if measure.strata else "label"][:, 0]
        self._sizes = np.bincount(self._strata.astype(np.int64), minlength=len(names))
        # The one pseudo-row can stand for the unseen spread of one stratum only.
        if not self._sizes.all() or np.count_nonzero(self._sizes == 1) > 1:
            small = list(map(quote, compress(names, self._sizes < 2)))
            raise Unmeasurable(
                "The bootstrap needs two rows of each "
                f"{'stratum' if measure.strata else 'class'}, and {listing(small)} have fewer",
                f"Merge them, or leave out {as_given('method')} for a proved bound",
            )
        shares = self._sizes if measure.weights == "rows" else np.ones(len(names))
        self._shares = shares / shares.sum()

    def table(self, column: int) -> FloatArray:
        return fields(self._strata, self.scores.values[:, column])

    def shapes(self, table: FloatArray, counts: FloatArray) -> FloatArray:
        """Give a stratum of n rows a total of n - 2, at which its mean has the unbiased variance.

        Flat weights give (n - 1) / (n + 1) of that, and over many strata the shortfall adds up.
        """
        sizes = self._sizes[table[:, 0].astype(np.int64)]
        return counts * np.maximum(sizes - 2, 0.2) / sizes

    def terms(self, table: FloatArray) -> sparse.csc_array:
        (stratum, score), count = table.T, len(self._sizes)
        slots = fields(stratum, count + stratum)
        return scattered(slots, fields(score, np.ones(len(table))), 2 * count)

    def of_sums(self, sums: FloatArray) -> FloatArray:
        totals, sizes = np.split(sums, 2)
        return self._shares @ (totals / sizes)

    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        if self.sees_only_the_sample:
            return observed(tables)
        return [crossed(np.arange(len(self._sizes)), self.bounds)] * len(tables)
