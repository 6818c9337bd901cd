"""The words for a decision threshold."""

from rademacher.core.errors import counted
from rademacher.core.results.base import plain
from rademacher.core.results.thresholds import OperatingPoint, Threshold
from rademacher.report.text import about, confidence, percent
from rademacher.report.views.view import View, scalar_fields, small_print


def rate_name(result: Threshold) -> str:
    """Return the name of the rate that has a target."""
    return "false-positive rate" if result.rate == "false_positive_rate" else result.rate


def threshold_view(result: Threshold) -> View:
    """Give the rule and its promise, or say what could be promised and what would help."""
    side = "at most" if result.rate == "false_positive_rate" else "at least"
    wanted = f"{side} {percent(result.target)}"
    if result.observed is not None:
        answer = [
            ("Flag when", f"score > {result.threshold!r}"),
            (f"True {rate_name(result)}", f"{wanted}, {confidence(result.delta)}"),
            ("On these rows", _performance(result.observed)),
        ]
    else:
        answer = [("Cannot certify", f"a {rate_name(result)} of {wanted}"), *_ways_out(result)]
    title = f"{counted(result.n, 'example')}, {result.positives:,} labelled {result.positive}"
    seen = {f"observed_{name}": value for name, value in (plain(result.observed) or {}).items()}
    record = {k: v for k, v in scalar_fields(result).items() if k != "observed"} | seen
    return View(title, answer, [], small_print(result), [record])


def _performance(point: OperatingPoint) -> str:
    precision = "" if point.precision is None else f"precision {point.precision:.1%}, "
    return (
        f"{point.flagged:,} flagged: {precision}recall {point.recall:.1%}, "
        f"false-positive rate {point.false_positive_rate:.1%}"
    )


def _ways_out(result: Threshold) -> list[tuple[str, str]]:
    lines = []
    if result.attainable is not None:
        caveat = "A target chosen after looking needs fresh rows to be guaranteed."
        lines += [("Within reach", f"about {percent(result.attainable)}"), ("", caveat)]
    if result.more_labels is None:
        lines.append(
            ("More labels", "may not help: no threshold is clearly above it on these rows")
        )
    else:
        lines.append(("More labels", f"roughly {about(result.more_labels)} more may certify it"))
    return lines
