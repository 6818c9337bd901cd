"""What `arena` costs beside `select`, and its margins beside a normal approximation's."""

from measuring import report, seconds, whole_process

# isort: split
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

import rademacher as rd

MODELS = 20
NAMES = np.array([f"model-{k:02}" for k in range(MODELS)])


def draw(rng, n):
    """Return each vote's models, and whether the first won. Some models play far more often."""
    popularity = np.geomspace(1, 8, MODELS)
    a, b = rng.choice(MODELS, (2, 2 * n), p=popularity / popularity.sum())
    a, b = a[a != b][:n], b[a != b][:n]
    strength = rng.normal(0, 0.5, MODELS)
    return a, b, rng.random(n) < special.expit(strength[a] - strength[b])


def table(a, b, won):
    winner = np.where(won, "model_a", "model_b")
    return pl.DataFrame({"model_a": NAMES[a], "model_b": NAMES[b], "winner": winner})


def margins(rng):
    a, b, won = draw(rng, 20_000)
    wins = np.zeros((MODELS, MODELS))
    np.add.at(wins, (np.where(won, a, b), np.where(won, b, a)), 1)
    counts = np.maximum(wins + wins.T, 1)
    errors = np.sqrt((wins * wins.T / counts**3).sum(axis=1)) / (MODELS - 1)
    normal = -special.ndtri(0.025 / MODELS) * errors.mean()
    ours = np.mean([(each.high - each.low) / 2 for each in rd.arena(table(a, b, won)).candidates])
    report(
        "Half-width, over a normal approximation's",
        f"{ours:.3f} / {normal:.3f} = {ours / normal:.2f}",
    )


def costs(rng, folder):
    n, votes, few, scores = 10**6, folder / "votes.csv", folder / "few.csv", folder / "scores.csv"
    table(*draw(rng, n)).write_csv(votes)
    table(*draw(rng, n // 10)).write_csv(few)
    pl.DataFrame({name: rng.integers(2, size=n) for name in NAMES[:3]}).write_csv(scores)
    ours, peer = seconds(partial(rd.arena, votes)), seconds(partial(rd.select, scores))
    report(
        "A million votes, over select on three columns of 0/1", f"{ours / peer:.2f} ({ours:.2f} s)"
    )
    report(
        "Ten times the votes, in times the time", f"{ours / seconds(partial(rd.arena, few)):.1f}"
    )
    command = [sys.executable, "-m", "rademacher"]
    ours, peer = (whole_process([*command, *c])[0] for c in (["arena", votes], ["select", scores]))
    report("The whole command, over select's", f"{ours / peer:.2f}")


if __name__ == "__main__":
    margins(np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as scratch:
        costs(np.random.default_rng(0), Path(scratch))
