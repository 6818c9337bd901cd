"""hyperfine's --export-json. A command is a candidate, and each of its times is a latency."""

import math

import msgspec

from rademacher.core.errors import InputError, counted, quote
from rademacher.core.flags import option
from rademacher.io.logs.documents import shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run, timed_run

TOOL = "hyperfine"


class _Result(msgspec.Struct):
    command: str
    times: list[float]
    exit_codes: list[int | None] | None = None
    """None stands for a run that ended without a code. Early versions have no list."""
    parameters: dict[str, str] = {}


class _Export(msgspec.Struct):
    results: list[_Result]


def recognises(file: LogFile) -> bool:
    """Tell whether a file is an export."""
    match file.document:
        case {"results": [{"command": _, "times": _} | {"command": _, "stddev": _}, *_]}:
            return True
    return False


def read(file: LogFile) -> list[Run]:
    """Return one run for each command."""
    results = shaped(file.document, _Export, file.source).results
    return [_run(result, place, file.source) for place, result in enumerate(results, 1)]


def _run(result: _Result, place: int, source: str) -> Run:
    times, command = result.times, quote(result.command)
    codes = [0] * len(times) if result.exit_codes is None else result.exit_codes
    if not times or len(codes) != len(times) or not all(map(math.isfinite, times)):
        raise InputError(f"{source} lacks a time for some run of {command}. Export it again.")
    attempts = [
        Attempt(
            # The third runs of two commands have nothing in common, so they share no id.
            id=f"{place}-{number}",
            scores={"latency": time},
            metadata={**result.parameters, "exit_code": code},
            latency=time,
        )
        for number, (time, code) in enumerate(zip(times, codes, strict=True), 1)
    ]
    notes = []
    if failed := sum(code != 0 for code in codes):
        notes.append(
            f"{command} failed in {failed:,} of {counted(len(times), 'run')}, whose times are "
            f"among its latencies. {option('where', 'exit_code=0')} keeps only the runs that "
            "succeeded."
        )
    return timed_run(TOOL, source, (result.command,), attempts, notes)
