"""A decision threshold with a guarantee."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rademacher.core.errors import counted
from rademacher.core.formatting import confidence
from rademacher.core.options import Rate
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import Verdict, View, plain, scalar_fields
from rademacher.report.phrases import about, percent
from rademacher.tables.units import in_percent


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    """How the rule "score > threshold" did on the sample. None of it is guaranteed.

    Attributes
    ----------
    threshold : float
        The score that a row must exceed, or with `reverse` stay below.
    flagged : int
        The number of rows that exceed it.
    precision : float or None
        The share of flagged rows that are positive. None if no row is flagged.
    recall, false_positive_rate : float
        The shares of positive and of negative rows that are flagged.
    """

    threshold: float
    flagged: int
    precision: float | None
    recall: float
    false_positive_rate: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Threshold(Guaranteed):
    """If `certified`, flagging when score > `threshold` truly meets `target` for `rate`.

    Attributes
    ----------
    rate : {"precision", "recall", "false_positive_rate"}
        The rate that has a target.
    target : float
        The least precision or recall, or the greatest false-positive rate.
    certified : bool
        Whether a threshold was found.
    threshold : float or None
        The number to use, unrounded and with a strict ``>``. None unless `certified`.
    reverse : bool
        Whether low scores mark the positives, so that the rule is score < `threshold`.
    in_percent : bool
        Whether the scores are written in percent. `threshold` is then a fraction, 0.45 for 45%.
    observed : OperatingPoint or None
        How the rule did on these rows.
    attainable : float or None
        If not `certified`, about the hardest target that these rows could certify. No guarantee.
    more_labels : int or None
        If not `certified`, about how many more rows would certify `target`. No guarantee, and
        None if more may not help.
    positive : str
        The label that is flagged.
    positives : int
        The number of rows with that label, out of `n`.
    curve : tuple of OperatingPoint
        The sample's trade-off at up to 100 thresholds, highest first.
    verdict : {"pass", "inconclusive"} or None
        The gate's answer, or None without `gate`. Inconclusive does not prove that no threshold
        meets the target.

    Examples
    --------
    >>> import rademacher as rd
    >>> result = rd.threshold(list(range(200)), [0] * 100 + [1] * 100, recall=0.999)
    >>> result.certified, result.attainable
    (False, 0.97)
    """

    rate: Rate
    target: float
    certified: bool
    threshold: float | None
    reverse: bool = False
    in_percent: bool = False
    observed: OperatingPoint | None
    attainable: float | None
    more_labels: int | None
    positive: str
    positives: int
    curve: tuple[OperatingPoint, ...]
    verdict: Literal["pass", "inconclusive"] | None = None
    _score_name: str = field(default="score", compare=False)

    @property
    def gates(self) -> tuple[Requirement, ...]:
        """With `gate`, the one requirement: that the target is certified."""
        return () if self.verdict is None else (Requirement(self.target, self.certified),)

    def view(self) -> View:
        """Give the rule and its promise, or say what could be promised and what would help."""
        wanted = _wanted(self)
        if self.observed is not None:
            answer = [
                ("Flag when", f"score {_cut(self, self.observed)}"),
                (f"True {rate_name(self)}", f"{wanted}, {confidence(self.delta)}"),
                ("On these rows", _performance(self.observed)),
            ]
        else:
            answer = [("Cannot certify", f"a {rate_name(self)} of {wanted}"), *_ways_out(self)]
        title = f"{counted(self.n, 'example')}, {self.positives:,} labelled {self.positive}"
        seen = {f"observed_{name}": value for name, value in (plain(self.observed) or {}).items()}
        record = {k: v for k, v in scalar_fields(self).items() if k != "observed"} | seen
        if self.verdict is None:
            del record["verdict"]
        headline = None if self.verdict is None else Verdict(self.verdict.upper(), _headline(self))
        return View(title, answer, [], self.small_print(), [record], verdict=headline)

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.thresholds.plot import trade_off

        trade_off(self, ax)


def rate_name(result: Threshold) -> str:
    """Return the name of the rate that has a target."""
    return "false-positive rate" if result.rate == "false_positive_rate" else result.rate


def _wanted(result: Threshold) -> str:
    side = "at most" if result.rate == "false_positive_rate" else "at least"
    return f"{side} {percent(result.target)}"


def _cut(result: Threshold, point: OperatingPoint) -> str:
    side = "<" if result.reverse else ">"
    if result.in_percent:
        return f"{side} {in_percent(point.threshold)} ({result.threshold!r} as a fraction)"
    return f"{side} {result.threshold!r}"


def _headline(result: Threshold) -> str:
    promise = f"a true {rate_name(result)} of {_wanted(result)}"
    if (point := result.observed) is not None:
        # A rule can meet its target by flagging nothing or everything, so the count belongs here.
        return (
            f"flagging when {result._score_name} {_cut(result, point)} has {promise}; it flags "
            f"{point.flagged:,} of {counted(result.n, 'example')}"
        )
    remedy = "more labels may not help"
    if result.more_labels is not None:
        remedy = f"roughly {about(result.more_labels)} more labels may certify one"
    return f"no threshold on {result._score_name} is certified to have {promise}; {remedy}"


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
