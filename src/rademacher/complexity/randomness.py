"""Seeds, and random numbers addressed by row so that blocking cannot change them."""

import secrets
from enum import IntEnum

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray

Rng = int | np.random.Generator | None

WORDS_PER_COUNTER = 4
# Not 0, 42 or another common seed: data that was made or shuffled with the same seed could
# depend on our draws. Changing it would move every sealed part.
BUILT_IN_SEED = 18_920_403
# Drawn seeds stay exact in JSON readers that hold numbers as doubles.
_SEED_BITS = 48


class Stream(IntEnum):
    """What random numbers are for. One seed gives each purpose independent numbers."""

    SIGNS = 0
    SPLIT = 1
    MULTIPLIERS = 2
    CONSTANT_COLUMNS = 3


def resolve_seed(rng: Rng) -> int:
    """Return the seed that repeats a run. With no `rng` it is the built-in one.

    Any fixed seed is valid for independent rows, and candidates that were not tuned on them. A
    rerun can then neither fish for a pass nor move a sealed row into the search.
    """
    if rng is None:
        return BUILT_IN_SEED
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**_SEED_BITS))
    return checks.count(rng, "The seed", least=0, most=2**64 - 1)


def fresh_seed() -> int:
    """Return a new seed, for a guarantee that rests on our own draws alone."""
    return secrets.randbits(_SEED_BITS)


def counter_stream(seed: int, stream: Stream) -> np.random.Philox:
    """Return a generator whose raw output NumPy keeps the same across releases."""
    return np.random.Philox(key=np.array([seed, stream], dtype=np.uint64))


def row_uniforms(seed: int, stream: Stream, *, start: int, rows: int, width: int) -> FloatArray:
    """Return `width` uniforms, strictly inside (0, 1), for each of `rows` rows from `start`."""
    counters = -(-width // WORDS_PER_COUNTER)
    generator = counter_stream(seed, stream).advance(start * counters)
    words = generator.random_raw(rows * counters * WORDS_PER_COUNTER)
    top_bits = words.reshape(rows, counters * WORDS_PER_COUNTER)[:, :width] >> np.uint64(12)
    return (top_bits + 0.5) * 2.0**-52
