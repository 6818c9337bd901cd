"""Whole processes of the commands that read large inputs, beside another version of the package.

    python benchmarks/bench_commands.py [CASE ...] [--baseline SRC] [--repeats N] [--folder FOLDER]

Each time is the least CPU time, user and system, of runs that take turns on one thread.
"""

from measuring import in_fresh_process, report, whole_process

# isort: split
import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from bench_logs import write_logs

CASES = {
    "cdf": "cdf latency.parquet --column latency",
    "complexity": "complexity wide.parquet --class finite --draws 64",
    "logs": "select logs",
    "compare": "compare old.csv new.csv --margin 0.1",
    "groups": "select grouped.parquet --group topic",
    "jsonl": "select wide.jsonl",
}


def write_inputs(folder):
    rng = np.random.default_rng(0)
    pl.DataFrame({"latency": rng.lognormal(size=25_000_000)}).write_parquet(
        folder / "latency.parquet"
    )
    wide = pl.DataFrame({f"model{k}": rng.random(500_000) for k in range(50)})
    wide.write_parquet(folder / "wide.parquet")
    wide.head(150_000).write_ndjson(folder / "wide.jsonl")
    wide.with_columns(topic=pl.int_range(pl.len()) // 10).write_parquet(folder / "grouped.parquet")
    for name in ("old", "new"):
        run = pl.DataFrame({"id": rng.permutation(1_000_000), "score": rng.random(1_000_000)})
        run.with_columns(id="q" + pl.col("id").cast(pl.String)).write_csv(folder / f"{name}.csv")
    (folder / "logs").mkdir()
    write_logs(folder / "logs", 100)


def run(case, folder, source=None):
    version = [] if source is None else [f"PYTHONPATH={source.resolve()}"]
    command = [sys.executable, "-m", "rademacher", *CASES[case].split()]
    return whole_process(["env", f"--chdir={folder}", *version, *command])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--baseline", type=Path, help="the src folder of another version")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--folder", type=Path, help="keeps the files for the next run")
    arguments = parser.parse_args()
    sources = [None, *filter(None, [arguments.baseline])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "logs").exists():
            in_fresh_process(write_inputs, folder)
        for case in arguments.cases or CASES:
            runs = [[run(case, folder, each) for each in sources] for _ in range(arguments.repeats)]
            (time, peak), *others = np.min(runs, axis=0)
            ratios = (
                f"; {time / own:.2f} times the baseline, at {mb:.0f} MB" for own, mb in others
            )
            report(CASES[case], f"{time:.2f} s, {peak:.0f} MB{''.join(ratios)}")
