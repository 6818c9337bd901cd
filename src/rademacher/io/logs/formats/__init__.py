"""The formats of logs, one module for each."""

from typing import Protocol

from rademacher.core.errors import listing
from rademacher.io.logs.formats import (
    deepeval,
    helm,
    hyperfine,
    inspect_ai,
    lighteval,
    lm_eval,
    promptfoo,
    pytest_benchmark,
    swebench,
    trec_eval,
)
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Run


class LogFormat(Protocol):
    """What the module of a format defines."""

    TOOL: str
    """The name of the tool that writes the format, for messages."""

    def recognises(self, file: LogFile) -> bool:
        """Tell whether the tool wrote a file, looking at as little of it as possible."""

    def read(self, file: LogFile) -> list[Run]:
        """Return the runs in a recognised file, or none if it scores no single examples."""


FORMATS: tuple[LogFormat, ...] = (
    helm,  # First, as it knows its large files by name, which others would parse.
    trec_eval,  # Before Inspect, as its output too may be named .eval.
    inspect_ai,
    lm_eval,
    promptfoo,
    lighteval,
    deepeval,
    hyperfine,
    pytest_benchmark,
    swebench,
)
"""In the order in which they are tried."""
TOOLS = listing(sorted((each.TOOL for each in FORMATS), key=str.lower), most=len(FORMATS))


def format_of(file: LogFile) -> LogFormat | None:
    """Return the first format that recognises a file."""
    return next((each for each in FORMATS if each.recognises(file)), None)
