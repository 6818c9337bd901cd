"""`watch` against `select` on as many rows, and how soon its alarm catches a fall."""

from measuring import report, seconds

# isort: split
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import rademacher as rd

# No question here is decided, so every row is read.
QUESTIONS = {"floor": 0.85}, {"require": 0.9}, {"epsilon": 0.0005}


def delay(seed):
    chances = np.repeat([0.92, 0.85], [2000, 8000])
    scores = np.random.default_rng(seed).random(len(chances)) < chances
    return rd.watch(scores, floor=0.9, horizon=100_000).row - 2000


if __name__ == "__main__":
    scores = 1.0 * (np.random.default_rng(0).random(10**6) < 0.9)
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "all.csv"), Path(folder, "tenth.csv")
        table = pl.DataFrame({"id": np.arange(len(scores)), "ok": scores})
        table.write_csv(paths[0])
        table.head(10**5).write_csv(paths[1])
        arrays = scores[:, None], scores[: 10**5, None]
        for kind, (whole, tenth) in {"CSV": paths, "array": arrays}.items():
            peer = seconds(partial(rd.select, whole))
            for question in QUESTIONS:
                ours, small = (seconds(partial(rd.watch, x, **question)) for x in (whole, tenth))
                ratios = f"{ours / peer:.1f} times select, {ours / small:.1f} times a tenth"
                report(f"1,000,000 rows, {kind}, {question}", f"{ours:.3f} s: {ratios}")
    report("Median delay, 0.92 to 0.85", f"{np.median(list(map(delay, range(400)))):.0f} rows")
