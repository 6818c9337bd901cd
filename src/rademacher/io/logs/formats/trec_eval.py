"""The output of trec_eval -q: a measure, a query and a value on each line."""

import math
import re
from pathlib import Path
from statistics import fmean

from rademacher.core.errors import InputError, quote
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run

TOOL = "trec_eval"

# The measure is padded to 22 columns (after a Z, for z-scores), or to 15 in older versions.
# Its parameters are part of its name, as in ndcg_1=3,2=9, and may leave no room for padding.
# A copy that lost the padding is known by its first measure.
_PADDED = re.compile(
    rb"(?=[^\t]{22,23}\t|[^\t]{15}\t)[\w.=,+-]+ +\t\S+\t *-?[\d.]+"
    rb"|(?=[^\t]{22})\w+_[\w.+-]*[=,][\w.=,+-]+\t\S+\t-?\d+\.\d{4}"
)
_USUAL = re.compile(
    rb"(num_(q|ret|rel|rel_ret)|map|ndcg|Rprec|bpref|recip_rank|(P|recall|success|\w+_cut)_\d+)"
    rb"[ \t]+\S+[ \t]+\d+(\.\d{4})?|runid\s+all\s+\S+"
)
_TEXT = ("runid", "relstring")
# A value and the summary are each rounded to four decimals.
_ROUNDING = 0.00011


def recognises(file: LogFile) -> bool:
    """Tell from its first line whether a file is trec_eval's. A table would start with names."""
    line = file.start.partition(b"\n")[0].rstrip()
    return bool(_PADDED.fullmatch(line) or _USUAL.fullmatch(line))


def read(file: LogFile) -> list[Run]:
    """Return the run in a file, or none if it holds only the summary."""
    queries, name = _parse(file.path)
    summary = queries.pop("all", {})
    if not queries:
        return []
    if summary.get("num_q", len(queries)) != len(queries):
        raise InputError(
            f"{file.path} averages over {summary['num_q']:g} queries but lists {len(queries):,}. "
            "With -c, trec_eval may count a query without results as 0 and not list it. Add a "
            "line with the value 0 for each such query."
        )
    measures = dict.fromkeys(measure for values in queries.values() for measure in values)
    objections = {
        measure: _objection(
            measure, [v[measure] for v in queries.values() if measure in v], summary
        )
        for measure in measures
    }
    attempts = [Attempt(query, values) for query, values in queries.items()]
    return [
        Run(
            source=str(file.path),
            names=(name, file.path.stem) if name else (file.path.stem,),
            task="trec_eval",
            attempts=attempts,
            headlines={(measure, None): value for measure, value in summary.items()},
            better=dict.fromkeys(filter(_is_higher_better, measures), "higher"),
            unusable={measure: reason for measure, reason in objections.items() if reason},
        )
    ]


def _parse(path: Path) -> tuple[dict[str, dict[str, float]], str | None]:
    """Return the values by query and measure, and the run's name."""
    queries: dict[str, dict[str, float]] = {}
    name = None
    with path.open(encoding="utf_8_sig", errors="backslashreplace") as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                measure, query, text = line.split(maxsplit=2)
                if measure.startswith(_TEXT):
                    name = text.strip() if measure == "runid" else name
                    continue
                value = float(text)
            except ValueError:
                raise InputError(
                    f"{path}, line {number} is not a measure, a query and a value. Keep only what "
                    "trec_eval -q writes to standard output."
                ) from None
            values = queries.setdefault(query, {})
            if measure in values:
                raise InputError(
                    f"{path}, line {number} repeats {quote(measure)} for the query {quote(query)}."
                    " Put each run in a file of its own."
                )
            values[measure] = value
    return queries, name


def _is_higher_better(measure: str) -> bool:
    """All are, but for those that measure what was left unjudged."""
    return not measure.startswith(("unj", "rbp_resid"))


def _objection(measure: str, values: list[float], summary: dict[str, float]) -> str | None:
    if measure.startswith("num_"):
        return "it counts documents, and its summary is a sum"
    if measure.startswith("gm_"):
        return "its summary is a geometric mean"
    if measure in summary and all(map(math.isfinite, values)):
        mean = fmean(values)
        if abs(mean - summary[measure]) > _ROUNDING:
            return f"its summary is {summary[measure]:g}, but its queries average {mean:.4f}"
    return None
