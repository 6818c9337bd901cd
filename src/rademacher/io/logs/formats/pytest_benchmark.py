"""pytest-benchmark's JSON. A benchmark is a candidate, and each round's time is a latency."""

import math

import msgspec

from rademacher.core.errors import InputError, quote
from rademacher.io.logs.documents import shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import NOT_A_SCORE, Attempt, Run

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
    match file.document:
        case {"machine_info": _, "benchmarks": _}:
            return True
        case _:
            return False


def read(file: LogFile) -> list[Run]:
    """Return one run for each benchmark."""
    benchmarks = shaped(file.document, _Report, str(file.path)).benchmarks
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
    notes = [f"{TOOL}'s times are in seconds."]
    if stats.iterations > 1:
        notes.append(
            f"In {file.path}, each time of {name} is the mean of {stats.iterations:,} calls. Its "
            "quantiles are those of such means, whose tail is thinner than one call's."
        )
    return Run(
        source=str(file.path),
        names=(benchmark.fullname, file.path.stem),
        task=TOOL,
        attempts=attempts,
        unusable={"latency": NOT_A_SCORE},
        has_examples=False,
        notes=tuple(notes),
    )
