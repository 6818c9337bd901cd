"""What a stream has proved so far."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rademacher.core.arrays import Array
from rademacher.core.errors import counted
from rademacher.core.formatting import confidence
from rademacher.core.options import Better, Bounds
from rademacher.core.result import NOT_MET, Guaranteed
from rademacher.core.view import Sheet, Verdict, View, plain
from rademacher.inference.gate import INCONCLUSIVE
from rademacher.report.phrases import interval_cells, score_scale

Outcome = Literal["pass", "fail", "inconclusive"]
_STATUS = {None: 0, "pass": 0, "fail": NOT_MET, "inconclusive": INCONCLUSIVE}


@dataclass(frozen=True, slots=True)
class Watched:
    """One column, after the last row that was read."""

    name: str
    """The column's name."""
    estimate: float
    """The mean of its scores."""
    low: float
    """The lower limit of its true mean so far."""
    high: float
    """The upper limit."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Watch(Guaranteed):
    """Limits that hold at every row, and the answer to the question that was asked."""

    candidates: tuple[Watched, ...]
    """Each column's `name`, `estimate`, `low` and `high`, in the input's order."""
    verdict: Outcome | None
    """"pass", "fail" or "inconclusive". An alarm is "fail", and the lack of one is None."""
    finished: bool
    """Whether the question was decided, or the alarm raised."""
    row: int | None
    """How many rows that took."""
    culprit: str | None
    """The column that raised the alarm or failed."""
    question: str | None
    """"floor", "ceiling", "require" or "epsilon", if one was given."""
    target: float | None
    """The value that was given for it."""
    horizon: int | None
    """The number of rows over which a false alarm is paid for."""
    better: Better
    """Which way is better."""
    bounds: Bounds
    """The range of a score."""
    filled: int
    """The number of gaps, which count as the worst score."""
    _rows: Array = field(compare=False)
    _trail: Array = field(compare=False)

    def __bool__(self) -> bool:
        """Whether the exit status is 0, so that `assert result` is a gate."""
        return self.exit_status == 0

    @property
    def exit_status(self) -> int:
        """3 for an alarm or a failure, 4 while undecided, and else 0."""
        return _STATUS[self.verdict]

    def view(self) -> View:
        """Return the verdict, and each column's limits."""
        narrowest = min(each.high - each.low for each in self.candidates)
        scale = score_scale(narrowest / 2, self.bounds, self.candidates[0].name)
        rows = [(each.name, *interval_cells(each, scale)) for each in self.candidates]
        caption = "The true mean over the rows that were read"
        sheet = Sheet(caption, ("Column", "Mean", "At least", "At most"), rows)
        answer = [("Read", f"{counted(self.n, 'row')}; {confidence(self.delta)} at every row")]
        if self.finished:
            answer.append(("", "any later rows were not read"))
        if self.filled:
            answer.append(("", f"{counted(self.filled, 'gap')} counted as the worst score"))
        if self.horizon is not None and self.finished:
            answer.append(("Alarm", "for a stretch of rows, which the table's mean can hide"))
        if self.horizon is not None:
            chance = f"chance at most {self.delta:g} over {counted(self.horizon, 'row')}"
            answer.append(("False alarm", chance))
        records = plain(self.candidates)
        return View("Watch", answer, [sheet], self.small_print(), records, verdict=self.headline())

    def headline(self) -> Verdict | None:
        """Return the answer to the question, in one word and one sentence."""
        if self.target is None:
            return None
        target, rows = f"{self.target:.12g}", counted(self.n, "row")
        good, bad = ("above", "below") if self.better == "higher" else ("below", "above")
        culprit = f"column {self.culprit}" if str(self.culprit).isdigit() else self.culprit
        if self.horizon is not None and self.finished:
            fall = f"the true mean of {culprit} has been {bad} {target} at some point"
            return Verdict("FAIL", f"alarm at row {self.n:,}: {fall}")
        if self.horizon is not None:
            return Verdict(
                "NO ALARM", f"{rows} do not show that a true mean has been {bad} {target}"
            )
        if self.verdict == "fail":
            return Verdict("FAIL", f"after {rows}, the mean of {culprit} is {bad} {target}")
        subject = "every mean" if len(self.candidates) > 1 else "the mean"
        claim = f"{subject} is {good} {target}"
        if self.question == "epsilon":
            claim = f"{subject} is known to within {target}"
        if self.finished:
            return Verdict("PASS", f"after {rows}, {claim}")
        return Verdict("INCONCLUSIVE", f"after {rows}, it is not yet shown that {claim}")

    def draw(self, ax: Any) -> None:
        """Draw the band over time."""
        from rademacher.tasks.watching.plot import band

        band(self, ax)
