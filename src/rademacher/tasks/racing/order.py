"""The one random order in which every candidate meets the examples."""

from dataclasses import dataclass

import numpy as np

from rademacher.complexity.randomness import Rng, fresh_seed, resolve_seed
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.options import Scope


def seed_of_order(rng: Rng, scope: Scope) -> int:
    """Return the seed of a race's order.

    A benchmark's rows are fixed, so its guarantee rests on the order alone, and the default seed
    must be fresh.
    """
    return fresh_seed() if rng is None and scope == "benchmark" else resolve_seed(rng)


@dataclass(frozen=True, eq=False)
class Order:
    """Independent units: rows or whole groups. Unit i is `rows[starts[i]:starts[i+1]]`."""

    rows: IntArray
    starts: IntArray

    @classmethod
    def shuffled(cls, groups: IntArray, seed: int) -> "Order":
        """Shuffle groups, given as each row's code from 0 upwards."""
        places = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
        return cls(np.argsort(places, kind="stable"), np.append(0, np.cumsum(np.bincount(places))))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def rows_of(self, start: int, stop: int) -> IntArray:
        """Return the rows of a run of units."""
        return self.rows[self.starts[start] : self.starts[stop]]

    def averaged(self, scores: FloatArray, start: int, stop: int) -> FloatArray:
        """Return the mean of each unit in a run, from each candidate's scores on its `rows_of`."""
        if scores.shape[-1] == stop - start:
            return scores
        edges = self.starts[start : stop + 1] - self.starts[start]
        return (np.add.reduceat(scores, edges[:-1], axis=-1) / np.diff(edges)).clip(0.0, 1.0)
