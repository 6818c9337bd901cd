"""`select` on large files of 50 candidates, against polars reading and summing the same file.

    python benchmarks/bench_scale.py [CASE ...] [--folder FOLDER]

With no case named, all are run. A folder keeps the files for the next run.
"""

from measuring import in_fresh_process, peak_megabytes, report, seconds

# isort: split
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from rademacher.tables.parts.base import MOST_CELLS_HELD

import rademacher as rd

CANDIDATES = 50
FILES = {
    "floats": ("floats", 600_000, "parquet"),
    "csv": ("floats", 163_000, "csv"),
    "binary": ("binary", 20_000_000, "parquet"),
}
_FRESH_ROWS = {"floats": 600_000, "binary": 1_000_000}
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
_WALL_SECONDS = """
import sys, timeit, rademacher as rd
print(min(timeit.repeat(lambda: rd.select(rd.read(sys.argv[1])), number=1, repeat=2)))
"""


def written(folder, kind, rows, suffix):
    """Return the path of a file of scores, writing it unless it is there."""
    path = folder / f"{kind}-{rows}.{suffix}"
    if path.exists():
        return path
    rng = np.random.default_rng(0)
    shape = (CANDIDATES, min(rows, _FRESH_ROWS[kind]))
    if kind == "binary":
        chunk = (rng.integers(256, size=shape, dtype=np.uint8) < 180).astype(np.int8)
    else:
        chunk = rng.random(shape)
    frame = pl.DataFrame({f"model{k}": column for k, column in enumerate(chunk)})
    # Repeated rows cost the readers as much as fresh ones would.
    whole = pl.concat([frame.lazy()] * (rows // shape[1]))
    unfinished = path.with_suffix(f".{os.getpid()}")
    (whole.sink_csv if suffix == "csv" else whole.sink_parquet)(unfinished)
    return unfinished.rename(path)


def ours(path, repeats=2):
    return seconds(lambda: rd.select(path), repeats=repeats), peak_megabytes()


def theirs(path):
    read = pl.read_csv if path.suffix == ".csv" else pl.read_parquet
    return seconds(lambda: read(path).sum(), repeats=2)


def describe(path):
    kind, rows = path.stem.split("-")
    return f"{int(rows):,} rows, {kind}, {path.stat().st_size / 1e6:,.0f} MB of {path.suffix[1:]}"


def against_polars(path):
    (time, memory), polars = in_fresh_process(ours, path), in_fresh_process(theirs, path)
    report(describe(path), f"{time:.2f} s, {memory:.0f} MB; {time / polars:.1f} times polars")


def memory(folder):
    """Peak memory on the files of floats, at ten times the rows."""
    for kind, rows, suffix in (FILES["floats"], FILES["csv"]):
        path = written(folder, kind, 10 * rows, suffix)
        time, peak = in_fresh_process(ours, path, 1)
        report(describe(path), f"{time:.1f} s, {peak:.0f} MB")


def edge(folder):
    """The cost of a row on each side of the size at which scores stop being held in memory."""
    for kind, suffix in (("floats", "parquet"), ("floats", "csv"), ("binary", "parquet")):
        costs = []
        for share in (0.9, 1.1):
            rows = round(share * MOST_CELLS_HELD / CANDIDATES)
            time, _ = in_fresh_process(ours, written(folder, kind, rows, suffix))
            costs.append(time / rows * 1e6)
        figure = "{:.2f} and {:.2f} s a million rows".format(*costs)
        report(f"{kind}, {suffix}: held in memory, and read in parts", figure)


def cores(folder):
    """Wall time with no limit on threads, against one thread."""
    free = {name: value for name, value in os.environ.items() if name not in _THREAD_LIMITS}
    for case in FILES.values():
        path = written(folder, *case)
        command = [sys.executable, "-c", _WALL_SECONDS, path]
        one, every = (float(subprocess.check_output(command, env=e)) for e in (os.environ, free))
        report(describe(path), f"{one / every:.1f} times faster on {os.cpu_count()} cores")


if __name__ == "__main__":
    others = {job.__name__: job for job in (memory, edge, cores)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join([*FILES, *others]))
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.cases or [*FILES, *others]:
            if name in FILES:
                against_polars(written(folder, *FILES[name]))
            else:
                others[name](folder)
