"""The answer to "where is this model worst?"."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rademacher.core.errors import counted
from rademacher.core.formatting import Scale, confidence
from rademacher.core.options import Better, Bounds, Guarantee
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import Sheet, Verdict, View
from rademacher.report.phrases import figure_for_rows, interval_cells, score_scale


@dataclass(frozen=True, slots=True)
class Term:
    """One condition of a rule.

    Attributes
    ----------
    column : str
        The column that it tests.
    relation : {"=", "<", ">", "missing"}
        The test. A missing value meets no other.
    value : str, float or None
        The label, number or cut. None for "missing".
    """

    column: str
    relation: str
    value: str | float | None


@dataclass(frozen=True, slots=True)
class Finding:
    """A slice that is worse than the rest. All findings and their intervals hold together.

    Attributes
    ----------
    rule : str
        The slice in words, such as "region = NA and length > 250".
    n : int
        The number of rows in it.
    estimate : float
        Their mean score. The search favours slices in which this is unluckily bad.
    low, high : float
        Limits on the slice's true mean score, which allow for the search.
    rest : float
        The mean score of the sample's other rows.
    terms : tuple of Term
        The rule's conditions, all of which a row must meet.
    """

    rule: str
    n: int
    estimate: float
    low: float
    high: float
    rest: float
    terms: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Detectable:
    """About how bad a typical slice of some size must look to be found.

    Attributes
    ----------
    n : int
        The number of rows in the slice.
    estimate : float or None
        The mean score on those rows from which it would be found. None if from none.
    guarantee : str
        Always "approximate".
    """

    n: int
    estimate: float | None
    guarantee: Guarantee = "approximate"


@dataclass(frozen=True, kw_only=True, repr=False)
class Slices(Guaranteed):
    """The slices that are worse than the rest, worst first.

    Attributes
    ----------
    findings : tuple of Finding
        With probability at least 1 - `delta`, all are truly worse than the rest and in their
        intervals. An empty tuple does not prove that no slice is worse.
    overall : float
        The mean score of all `n` rows.
    detectable : tuple of Detectable
        For 10, 100, ... rows, about the mean score at which a slice would be found.
    searched : int
        The number of non-empty slices searched.
    columns : tuple of str
        The columns sliced by.
    depth : int
        The most columns in one rule.
    better : {"higher", "lower"}
        Which way is better.
    bounds : (float, float)
        The declared range of a score.
    verdict : {"pass", "fail"} or None
        The gate's answer: "fail" if there is a finding. None without `gate`. A "pass" proves
        nothing, and is printed as NO FINDING.

    Examples
    --------
    >>> import rademacher as rd
    >>> result = rd.slices([1, 1, 1, 0] * 50, {"region": ["EU"] * 100 + ["SA"] * 100})
    >>> result.findings, result.overall
    ((), 0.75)
    """

    findings: tuple[Finding, ...]
    overall: float
    detectable: tuple[Detectable, ...]
    searched: int
    columns: tuple[str, ...]
    depth: int
    better: Better
    bounds: Bounds
    verdict: Literal["pass", "fail"] | None = None
    _is_complete: bool = True
    _score_name: str | None = field(default=None, compare=False)

    @property
    def gates(self) -> tuple[Requirement, ...]:
        """With `gate`, the one requirement: that there are 0 findings."""
        return () if self.verdict is None else (Requirement(0, not self.findings),)

    def view(self) -> View:
        """Say where the scores are worst, or else what could have been detected."""
        widths = [finding.high - finding.low for finding in self.findings]
        margin = min(widths, default=(self.bounds[1] - self.bounds[0]) / 10) / 2
        scale = score_scale(margin, self.bounds, self._score_name)
        answer = _worst(self, scale) if self.findings else _nothing(self, scale)
        records = [{name: getattr(each, name) for name in _FIELDS} for each in self.findings]
        return View(
            title=(
                f"{counted(self.n, 'example')}, {counted(len(self.columns), 'column')}, "
                f"depth {self.depth}, {self.better} is better"
            ),
            verdict=None if self.verdict is None else _verdict(self, scale),
            answer=answer,
            sheets=[_findings(self, scale)] if self.findings else [],
            small_print=self.small_print(),
            figure_size=figure_for_rows(len(self.findings)),
            records=records or [dict.fromkeys(_FIELDS)],
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.slices.plot import slice_intervals

        slice_intervals(self, ax)


_FIELDS = ("rule", "n", "estimate", "low", "high", "rest")


def _basis(result: Slices) -> str:
    searched = counted(result.searched, "slice")
    return f"{confidence(result.delta)}, allowing for the search of {searched}"


def _verdict(result: Slices, scale: Scale) -> Verdict:
    if result.findings:
        return Verdict("FAIL", _failure(result, scale))
    return Verdict("NO FINDING", _no_finding(result, scale))


def _worse(result: Slices) -> str:
    return "worse than the rest" + (f" on {result._score_name}" if result._score_name else "")


def _failure(result: Slices, scale: Scale) -> str:
    worst, others = result.findings[0], len(result.findings) - 1
    more = f"; {counted(others, 'other slice')} found too" if others else ""
    return (
        f"{worst.rule} is {_worse(result)}: its true score is {scale.down(worst.low)} to "
        f"{scale.up(worst.high)}, and the other examples average {scale.near(worst.rest)}{more}"
    )


def _no_finding(result: Slices, scale: Scale) -> str:
    """Say that nothing was found, and what could be there all the same."""
    reach = [(each.n, each.estimate) for each in result.detectable if each.estimate is not None]
    if not result._is_complete:
        missed = "the search stopped early, so even a large one could have been missed"
    elif not reach:
        missed = "with so few examples, even a very bad one could have been missed"
    else:
        sizes = ", or ".join(
            f"of {size:,} examples scoring better than about {scale.near(score)}"
            for size, score in dict([reach[0], reach[-1]]).items()
        )
        missed = f"a slice {sizes}, could have been missed (overall {scale.near(result.overall)})"
    return f"no slice was found to be {_worse(result)}; {missed}"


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
        rows=[(each.rule, f"{each.n:,}", *interval_cells(each, scale)) for each in result.findings],
    )
