"""What ten checks cost beside one, and how often an equal model passes five."""

from measuring import whole_process

# isort: split
import sys
import tempfile
from bisect import bisect_left
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

import rademacher as rd

NAMES = [f"m{k}" for k in range(10)]


def runs(rng, n, names):
    """Return two equally good runs, in which 8% of the answers differ."""
    old = {name: rng.integers(2, size=n) for name in names}
    return old, {name: old[name] ^ (rng.random(n) < 0.08) for name in names}


def cost_of_ten(folder, n):
    for name, run in zip(("old", "new"), runs(np.random.default_rng(0), n, NAMES), strict=True):
        pl.DataFrame({"id": [f"q{i}" for i in range(n)]} | run).write_csv(folder / f"{name}.csv")
    times = []
    for count in 1, 10:
        text = "".join(f'[[check]]\nscore = "{name}"\n' for name in NAMES[:count])
        (folder / "checks.toml").write_text(text)
        flags = "compare old.csv new.csv --checks checks.toml --margin 0.05 --better higher"
        command = ["env", f"--chdir={folder}", sys.executable, "-m", "rademacher", *flags.split()]
        times.append(min(whole_process(command)[0] for _ in range(2)))
    return times[1] / times[0]


def is_blocked(n, flipped, broken):
    old = np.arange(n) < broken
    new = ~old & (np.arange(n) < flipped)
    return not rd.compare({"old": old, "new": new}, margin=0.015)


def passing_share(n=3000, share=0.08, checks=5):
    """Sum over how many answers flip, and how many may break, for independent metrics."""
    flips = stats.binom(n, share)
    chance = 0.0
    for flipped in range(int(flips.ppf(1e-5)), int(flips.isf(1e-5))):
        too_many = bisect_left(range(flipped + 1), True, key=partial(is_blocked, n, flipped))
        chance += flips.pmf(flipped) * stats.binom.cdf(too_many - 1, flipped, 0.5)
    return chance**checks


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for n in 3000, 100_000:
            print(f"{n:,} rows: ten checks take {cost_of_ten(Path(scratch), n):.1f} times one")
    print(f"An equal model passes five checks {passing_share():.1%} of the time")
