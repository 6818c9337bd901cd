"""The output of trec_eval -q: a measure, a query and a value on each line."""

import math
import re
from collections.abc import Mapping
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
_UNJUDGED = ("unj", "rbp_resid")  # The only measures in which higher is not better.
# A value and the summary are each rounded to four decimals.
_ROUNDING = 0.00011

_Values = dict[str, float]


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
    objections = {measure: _objection(measure, queries, summary) for measure in measures}
    run = Run(
        source=file.source,
        names=(name, file.path.stem) if name else (file.path.stem,),
        task=TOOL,
        attempts=[Attempt(query, values) for query, values in queries.items()],
        headlines={(measure, None): value for measure, value in summary.items()},
        better={measure: "higher" for measure in measures if not measure.startswith(_UNJUDGED)},
        unusable={measure: reason for measure, reason in objections.items() if reason},
    )
    return [run]


def _parse(path: Path) -> tuple[dict[str, _Values], str | None]:
    """Return the values by query and measure, and the run's name."""
    queries: dict[str, _Values] = {}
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


def _objection(measure: str, queries: Mapping[str, _Values], summary: _Values) -> str | None:
    if measure.startswith("num_"):
        return "it counts documents, and its summary is a sum"
    if measure.startswith("gm_"):
        return "its summary is a geometric mean"
    values = [own[measure] for own in queries.values() if measure in own]
    if measure in summary and all(map(math.isfinite, values)):
        mean = fmean(values)
        if abs(mean - summary[measure]) > _ROUNDING:
            return f"its summary is {summary[measure]:g}, but its queries average {mean:.4f}"
    return None
