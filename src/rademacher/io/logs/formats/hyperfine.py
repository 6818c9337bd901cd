"""hyperfine's --export-json. A command is a candidate, and each of its times is a latency."""

import math

import msgspec

from rademacher.core.errors import InputError, counted, quote
from rademacher.io.logs.documents import shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import NOT_A_SCORE, Attempt, Run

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
        case _:
            return False


def read(file: LogFile) -> list[Run]:
    """Return one run for each command."""
    export = shaped(file.document, _Export, str(file.path))
    return [_run(result, place, str(file.path)) for place, result in enumerate(export.results, 1)]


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
    notes = ["hyperfine's times are in seconds."]
    if failed := sum(code != 0 for code in codes):
        notes.append(
            f"{command} failed in {failed:,} of {counted(len(times), 'run')}, whose times are "
            "among its latencies. --where exit_code=0 keeps only the runs that succeeded."
        )
    return Run(
        source=source,
        names=(result.command,),
        task="hyperfine",
        attempts=attempts,
        unusable={"latency": NOT_A_SCORE},
        has_examples=False,
        notes=tuple(notes),
    )
