"""The words for a search of slices."""

from rademacher.core.errors import counted
from rademacher.core.results.slices import Slices
from rademacher.report.text import Scale, confidence
from rademacher.report.views.view import Sheet, View, small_print

_FIELDS = ("rule", "n", "estimate", "low", "high", "rest")


def slices_view(result: Slices) -> View:
    """Say where the scores are worst, or else what could have been detected."""
    widths = [finding.high - finding.low for finding in result.findings]
    margin = min(widths, default=(result.bounds[1] - result.bounds[0]) / 10) / 2
    scale = Scale.of_scores(margin, result.bounds)
    answer = _worst(result, scale) if result.findings else _nothing(result, scale)
    records = [{name: getattr(each, name) for name in _FIELDS} for each in result.findings]
    return View(
        title=(
            f"{counted(result.n, 'example')}, {counted(len(result.columns), 'column')}, "
            f"depth {result.depth}, {result.better} is better"
        ),
        answer=answer,
        sheets=[_findings(result, scale)] if result.findings else [],
        small_print=small_print(result),
        records=records or [dict.fromkeys(_FIELDS)],
    )


def _basis(result: Slices) -> str:
    searched = counted(result.searched, "slice")
    return f"{confidence(result.delta)}, allowing for the search of {searched}"


def _worst(result: Slices, scale: Scale) -> list[tuple[str, str]]:
    worst = result.findings[0]
    return [
        ("Worst slice", worst.rule),
        (
            "",
            f"{scale.near(worst.estimate)} on {counted(worst.n, 'example')}, against "
            f"{scale.near(worst.rest)} on the rest",
        ),
        ("True score", f"{scale.down(worst.low)} to {scale.up(worst.high)}, worse than the rest"),
        ("", _basis(result)),
    ]


def _nothing(result: Slices, scale: Scale) -> list[tuple[str, str]]:
    reach = [
        f"{each.n:,} examples scoring about {scale.near(each.estimate)} or worse"
        for each in result.detectable
        if each.estimate is not None
    ] or ["little or nothing with so few examples"]
    return [
        ("No finding", "cannot tell whether any slice is worse than the rest"),
        ("", _basis(result)),
        ("Overall", scale.near(result.overall)),
        *(("" if row else "Could have found", text) for row, text in enumerate(reach)),
        ("To see more", "add examples, or plan a search of fewer columns or less depth"),
    ]


def _findings(result: Slices, scale: Scale) -> Sheet:
    return Sheet(
        caption="Each is worse than the rest. The findings and intervals all hold at once.",
        header=("Slice", "Examples", "Estimate", "Low", "High"),
        rows=[
            (
                each.rule,
                f"{each.n:,}",
                scale.near(each.estimate),
                scale.down(each.low),
                scale.up(each.high),
            )
            for each in result.findings
        ],
    )
