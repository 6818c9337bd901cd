"""Whole processes of `select` on files of 50 candidates, against polars on the same files.

    python benchmarks/bench_scale.py [CASE ...] [--times N] [--repeats N] [--folder FOLDER]

polars reads the files, pivots or joins them if it must, and sums them. Each time is the least CPU
time, user and system, of runs that take turns on one thread. With no case named, all are run.
"""

from measuring import in_fresh_process, report, whole_process

# isort: split
import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

CANDIDATES = 50
JOINED_FILES = 5
# More rows repeat these, which costs the readers as much as fresh ones would.
_FRESH_ROWS = 1_000_000
_POLARS = {
    "wide": "read(paths[0])",
    "long": "read(paths[0]).pivot('model', index='id', values='score')",
    "joined": "functools.reduce(lambda a, b: a.join(b, on='id'), map(read, paths))",
}


class Case(NamedTuple):
    shape: str
    rows: int
    suffix: str
    is_binary: bool = False

    def __str__(self):
        kind = "0/1" if self.is_binary else "floats"
        return f"{self.shape} {self.suffix}, {self.rows:,} x {CANDIDATES} {kind}"


CASES = {
    "small": Case("wide", 200, "csv"),
    "parquet": Case("wide", 600_000, "parquet"),
    "csv": Case("wide", 350_000, "csv"),
    "long": Case("long", 200_000, "parquet"),
    "joined": Case("joined", 200_000, "parquet"),
    "binary": Case("wide", 20_000_000, "parquet", is_binary=True),
}


def tables(case):
    """Return the unwritten table of each of a case's files."""
    rng, size = np.random.default_rng(0), (CANDIDATES, min(case.rows, _FRESH_ROWS))
    columns = (rng.random(size) < 0.7).astype(np.int8) if case.is_binary else rng.random(size)
    fresh = pl.LazyFrame({f"model{k}": column for k, column in enumerate(columns)})
    rounds = range(-(-case.rows // size[1]))
    # Exact copies of real-valued rows would be refused.
    parts = [fresh if case.is_binary else fresh.select(pl.all() * 0.999999**k) for k in rounds]
    wide = pl.concat(parts).head(case.rows)
    if case.shape == "wide":
        return [wide]
    names, wide = fresh.collect_schema().names(), wide.with_row_index("id")
    if case.shape == "joined":
        return [wide.select("id", *names[k::JOINED_FILES]) for k in range(JOINED_FILES)]
    return [pl.concat(wide.select("id", model=pl.lit(name), score=name) for name in names)]


def written(case, folder):
    """Return the paths of a case's files, writing them unless they are there."""
    own = folder / "-".join(map(str, case))
    if not own.exists():
        unfinished = Path(tempfile.mkdtemp(dir=folder))
        for number, table in enumerate(tables(case)):
            sink = table.sink_csv if case.suffix == "csv" else table.sink_parquet
            sink(unfinished / f"scores{number}.{case.suffix}")
        unfinished.rename(own)
    return sorted(own.iterdir())


def ours(case, paths):
    layout = ["--candidate", "model", "--score", "score"] if case.shape == "long" else []
    return whole_process([sys.executable, "-m", "rademacher", "select", *paths, *layout])


def theirs(case, paths):
    program = (
        "import functools, sys, polars; "
        f"read, paths = polars.read_{case.suffix}, sys.argv[1:]; {_POLARS[case.shape]}.sum()"
    )
    return whole_process([sys.executable, "-c", program, *paths])


def against_polars(case, folder, repeats):
    paths = in_fresh_process(written, case, folder)
    runs = [(ours(case, paths), theirs(case, paths)) for _ in range(repeats)]
    (time, peak), (polars, _) = np.min(runs, axis=0)
    report(str(case), f"{time:.2f} s, {peak:.0f} MB; {time / polars:.1f} times polars")


def alone(case, folder):
    time, peak = ours(case, in_fresh_process(written, case, folder))
    report(str(case), f"{time:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keeps the files for the next run")
    parser.add_argument("--times", type=int, default=10, help="the rows, for memory; 0 skips it")
    arguments = parser.parse_args()
    for name in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            case, folder = CASES[name], arguments.folder or Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            if arguments.repeats:
                against_polars(case, folder, arguments.repeats)
            # The table of 0/1 scores already has a billion cells.
            if arguments.times and not case.is_binary:
                alone(case._replace(rows=arguments.times * case.rows), folder)
