"""Random signs and normals from a counter-based stream, which batches and threads cannot change."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from rademacher.classes.signs import Signs, words_for
from rademacher.complexity.randomness import WORDS_PER_COUNTER, Stream, counter_stream, row_uniforms
from rademacher.core.arrays import FloatArray
from rademacher.core.progress import tracked

_MOST_DRAWS_AT_ONCE = 1024
_MOST_WORDS_AT_ONCE = 2**21
# The draw is the second word of Philox's counter, and the block of 256 rows is the first.
_NEXT_DRAW = 2**64
_ROWS_PER_COUNTER = 256


def random_signs(seed: int, *, n: int, first: int, count: int, row: int = 0) -> Signs:
    """Return draws `first` onward, for n rows from `row`, a multiple of 256.

    Each sign depends only on the seed, its draw and its row.
    """
    width = words_for(n)
    counters = -(-width // WORDS_PER_COUNTER)
    generator = counter_stream(seed, Stream.SIGNS).advance(
        first * _NEXT_DRAW + row // _ROWS_PER_COUNTER
    )
    words = np.empty((count, width), dtype="<u8")
    for draw in range(count):
        words[draw] = generator.random_raw(width)
        generator.advance(_NEXT_DRAW - counters)
    return Signs.trimmed(words, n)


@dataclass(frozen=True)
class RandomSigns:
    """Draws of signs that are made only when some rows are asked for, on any machine."""

    seed: int
    draws: range

    def __len__(self) -> int:
        return len(self.draws)

    def rows(self, start: int, n: int) -> Signs:
        """Return the signs of n examples from `start`."""
        lead = start % _ROWS_PER_COUNTER
        signs = random_signs(
            self.seed, n=lead + n, first=self.draws[0], count=len(self), row=start - lead
        )
        return signs.rows(lead, n)


def sign_sources(seed: int, *, draws: int, batch: int) -> Iterator[RandomSigns]:
    """Yield the draws in batches of at most `batch`, none of them made yet."""
    batch = min(max(batch, 8), _MOST_DRAWS_AT_ONCE)
    for first in tracked(range(0, draws, batch), "Drawing signs"):
        yield RandomSigns(seed, range(first, min(first + batch, draws)))


def sign_batches(seed: int, *, n: int, draws: int) -> Iterator[Signs]:
    """Yield the draws in batches whose size does not grow with their number."""
    for source in sign_sources(seed, draws=draws, batch=_MOST_WORDS_AT_ONCE // words_for(n)):
        yield source.rows(0, n)


def normal_batches(seed: int, *, n: int, draws: int) -> Iterator[FloatArray]:
    """Yield a row of n standard normals for each draw. A row depends only on its seed and draw."""
    batch = min(max(_MOST_WORDS_AT_ONCE // n, 1), _MOST_DRAWS_AT_ONCE)
    for first in tracked(range(0, draws, batch), "Drawing normals"):
        rows = min(batch, draws - first)
        yield special.ndtri(row_uniforms(seed, Stream.MULTIPLIERS, start=first, rows=rows, width=n))


def all_signs(n: int) -> Iterator[Signs]:
    """Yield each of the 2^n sign vectors once."""
    for first in tracked(range(0, 2**n, _MOST_DRAWS_AT_ONCE), "Trying all signs"):
        words = np.arange(first, min(first + _MOST_DRAWS_AT_ONCE, 2**n), dtype="<u8")
        yield Signs(words[:, None], n)
