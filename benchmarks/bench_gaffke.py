"""Gaffke's limit against its plain twin in the tests."""

import sys
from pathlib import Path

from measuring import report, seconds

# isort: split
import numpy as np

from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.inequalities.tally import Tally

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import plain_gaffke

LEVELS = (0.05, 1e-5)


def on_grid(losses):
    grid, (counts,) = Tally.of_losses(losses).rounded_up()
    return grid[counts > 0], counts[counts > 0].astype(float)


def cases(rng):
    """Yield a name, a way to draw losses, and how many samples to time."""
    yield "1,000 paired 0/1", lambda: rng.choice([0, 0.5, 1], 1000, p=[0.1, 0.8, 0.1]), 60
    yield "30 floats", lambda: rng.beta(2, 5, 30), 60
    yield "500 floats", lambda: rng.beta(2, 5, 500), 60
    yield "2,000 paired floats", lambda: rng.normal(0.5, 0.05, 2000), 60
    yield "600,000 floats", lambda: rng.beta(2, 2, 600_000), 6
    yield "600,000 paired floats", lambda: rng.normal(0.5, 0.05, 600_000), 6


def compare(name, samples):
    def singly(bound):
        return [[bound(*sample, delta=level) for sample in samples] for level in LEVELS]

    twin = seconds(lambda: singly(plain_gaffke.gaffke_upper), repeats=5)
    ours = seconds(lambda: singly(gaffke_upper), repeats=5)
    each = 1000 * ours / len(samples) / len(LEVELS)
    report(f"Gaffke, {name}", f"{each:.2f} ms a limit, {twin / ours:.1f} times as fast")


if __name__ == "__main__":
    for name, losses, count in cases(np.random.default_rng(0)):
        compare(name, [on_grid(losses()) for _ in range(count)])
