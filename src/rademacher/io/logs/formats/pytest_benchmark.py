"""pytest-benchmark's JSON. A benchmark is a candidate, and each round's time is a latency."""

import math

import msgspec

from rademacher.core.errors import InputError, quote
from rademacher.io.logs.documents import shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run, timed_run

TOOL = "pytest-benchmark"


class _Stats(msgspec.Struct):
    rounds: int
    iterations: int = 1
    """The calls in one round, whose time is their mean."""
    data: list[float] | None = None


class _Benchmark(msgspec.Struct):
    fullname: str
    stats: _Stats
    group: object = None
    params: dict[str, object] | None = None


class _Report(msgspec.Struct):
    benchmarks: list[_Benchmark]


def recognises(file: LogFile) -> bool:
    """Tell whether a file is a saved run."""
    return file.has_keys("machine_info", "benchmarks")


def read(file: LogFile) -> list[Run]:
    """Return one run for each benchmark."""
    benchmarks = shaped(file.document, _Report, file.source).benchmarks
    if not benchmarks:
        raise InputError(f"{file.path} has no benchmarks. {TOOL} leaves out those that fail.")
    return [_run(each, file) for each in benchmarks]


def _run(benchmark: _Benchmark, file: LogFile) -> Run:
    stats, name = benchmark.stats, quote(benchmark.fullname)
    if stats.data is None:
        raise InputError(
            f"{file.path} has only {TOOL}'s summary of {name}, and no times of single rounds. "
            "Run it again with --benchmark-json FILE, or add --benchmark-save-data."
        )
    times = stats.data
    if not times or len(times) != stats.rounds or not all(map(math.isfinite, times)):
        raise InputError(f"{file.path} lacks a time for some round of {name}. Save it again.")
    metadata = {**(benchmark.params or {}), "group": benchmark.group}
    attempts = [
        # The third rounds of two benchmarks have nothing in common, so they share no id.
        Attempt(f"{benchmark.fullname}-{k}", {"latency": time}, metadata=metadata, latency=time)
        for k, time in enumerate(times, 1)
    ]
    notes = []
    if stats.iterations > 1:
        notes.append(
            f"In {file.path}, each time of {name} is the mean of {stats.iterations:,} calls. Its "
            "quantiles are those of such means, whose tail is thinner than one call's."
        )
    return timed_run(TOOL, file.source, (benchmark.fullname, file.path.stem), attempts, notes)
