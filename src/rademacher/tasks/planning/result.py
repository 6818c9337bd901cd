"""How many examples a question needs."""

from dataclasses import dataclass
from typing import Any

from rademacher.core.errors import counted
from rademacher.core.formatting import confidence
from rademacher.core.options import Bounds
from rademacher.core.result import Guaranteed
from rademacher.core.view import Sheet, View, plain
from rademacher.inference.design import design_of
from rademacher.report.phrases import about, difference, percent, score_scale


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """The margin, or the detectable gap, that `n` examples give."""

    n: int
    """A number of examples."""
    margin: float
    """The epsilon, or the gap, that they give."""


@dataclass(frozen=True, kw_only=True, repr=False)
class AccuracyPlan(Guaranteed):
    """With `n` examples, every estimate is within `epsilon` of the truth.

    Examples
    --------
    >>> rd.sample_size(epsilon=0.05, candidates=100, method="hoeffding").n
    1659
    """

    epsilon: float
    """The accuracy that was asked for, in the scores' units."""
    candidates: int | None
    """How many candidates it covers. None for an infinite class."""
    function_class: str | None
    """The infinite class that it covers, if any."""
    bounds: Bounds
    """The range of a score, or of the class's functions."""
    curve: tuple[CurvePoint, ...]
    """The accuracy at other sizes."""

    def view(self) -> View:
        """Say how many examples bring every estimate within epsilon."""
        low, high = self.bounds
        epsilon = difference(self.epsilon, self.bounds)
        subject = self.function_class or counted(self.candidates or 1, "candidate")
        return View(
            title=f"{subject}, values from {low:g} to {high:g}, {self.method} method",
            answer=[
                ("Examples needed", f"{self.n:,}"),
                ("Then", f"every estimate is within {epsilon} of the truth"),
                ("", confidence(self.delta)),
            ],
            sheets=[_curve(self, "Margin", self.epsilon)],
            small_print=self.small_print(),
            records=plain(self.curve),
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.planning.plot import margin_curve

        margin_curve(self, ax)


@dataclass(frozen=True, kw_only=True, repr=False)
class GapPlan(Guaranteed):
    """About `n` examples detect a true difference of `gap` with probability `power`.

    Examples
    --------
    >>> pilot = {"a": [1, 1, 1, 0] * 50, "b": [1, 0, 0, 1] * 50}
    >>> plan = rd.sample_size(pilot, gap=0.05)
    >>> plan.pair, plan.n > plan.pilot_n
    (('a', 'b'), True)
    """

    gap: float
    """The true difference to detect, in the scores' units."""
    power: float
    """The chance of detecting it."""
    candidates: int
    """How many candidates were tried in all."""
    pair: tuple[str, str]
    """The pilot's leader and runner-up."""
    pilot_n: int
    """The pilot's size."""
    detectable_gap: float
    """About the least gap that the pilot's size detects with that power."""
    bounds: Bounds
    """The declared range of a score."""
    grouped_by: str | None
    """The column whose groups were averaged into rows, if any."""
    dropped: int = 0
    """Examples left out because some candidate had no score for them."""
    filled: int = 0
    """Gaps that were given the worst score."""
    curve: tuple[CurvePoint, ...]
    """The detectable gap at other sizes."""
    _score: str | None = None

    def view(self) -> View:
        """Say how many examples would detect a gap, and what the pilot already can."""
        gap, detected = (
            difference(x, self.bounds, self._score) for x in (self.gap, self.detectable_gap)
        )
        design = design_of(self.grouped_by)
        pilot = design.describe(self.pilot_n)
        if self.dropped:
            pilot += f" ({self.dropped:,} dropped)"
        if self.filled:
            pilot += f" ({counted(self.filled, 'gap')} filled with the worst score)"
        return View(
            title=f"{counted(self.candidates, 'candidate')}, {pilot}",
            answer=[
                (f"{design.unit.capitalize()}s needed", f"about {about(self.n)} in all"),
                ("To detect", f"a gap of {gap}, {100 * self.power:g}% of the time"),
                ("", confidence(self.delta)),
                ("The pilot detects", f"about {detected}"),
                ("Pairing taken from", " and ".join(self.pair)),
            ],
            sheets=[_curve(self, "Detectable gap", self.gap, self._score)],
            small_print=self.small_print(),
            records=plain(self.curve),
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.planning.plot import margin_curve

        margin_curve(self, ax)


@dataclass(frozen=True, slots=True)
class PassPoint:
    """About the chance that an equally good model passes with `n` examples."""

    n: int
    """A number of examples."""
    power: float
    """The chance of passing with them."""


@dataclass(frozen=True, kw_only=True, repr=False)
class GatePlan(Guaranteed):
    """With about `n` examples, an equally good model passes `compare` with probability `power`.

    Attributes
    ----------
    n : int
        The examples needed in all, or the groups or clusters where those are what is independent.
    margin : float
        How much worse the new run may be.
    old, new : str
        The pilot's two runs.
    pilot_n, pilot_power : int, float
        The pilot's size, and about the chance of passing at that size.
    curve : tuple of PassPoint
        That chance at other sizes.

    Examples
    --------
    >>> pilot = {"main": [1, 0] + [1] * 98, "pr": [0, 1] + [1] * 98}
    >>> plan = rd.sample_size(pilot, margin=0.05)
    >>> plan.old, plan.new, plan.n > plan.pilot_n
    ('main', 'pr', True)
    """

    margin: float
    power: float
    """The chance of passing that was asked for."""
    old: str
    new: str
    pilot_n: int
    pilot_power: float
    bounds: Bounds
    """The range that the measured quantity can take."""
    metric: str
    """The metric's name, such as "f1"; or words for a score, where the scores came with them."""
    quantity: str | None
    """What is bounded, in words, unless it is the mean of the scores."""
    sample: str
    """How many independent rows the pilot has, and what one is."""
    dropped: int = 0
    """Examples left out because some candidate had no score for them."""
    filled: int = 0
    """Gaps that were given the worst score."""
    curve: tuple[PassPoint, ...]
    _score: str | None = None
    _row: str = "example"

    @property
    def _rows(self) -> str:
        return f"{self._row.capitalize()}s"

    def view(self) -> View:
        """Say how many examples let an equal model pass, and how often it would today."""
        pilot = self.sample
        if self.dropped:
            pilot += f" ({self.dropped:,} dropped)"
        if self.filled:
            pilot += f" ({counted(self.filled, 'gap')} filled)"
        margin = difference(self.margin, self.bounds, self._score)
        if self.quantity:
            margin += f" in {self.quantity}"
        rows = [(f"{point.n:,}", _roughly(point.power)) for point in self.curve]
        header = (self._rows, "An equal model passes")
        return View(
            title=f"A gate planned from {self.new} against {self.old}: {pilot}",
            answer=[
                (f"{self._rows} needed", f"about {about(self.n)} in all (approximate)"),
                ("Then", f"an equally good model passes {percent(self.power)} of the time"),
                ("The gate", f"a margin of {margin}, at {confidence(self.delta)}"),
                ("At the pilot's size", f"it passes {_roughly(self.pilot_power)} of the time"),
            ],
            sheets=[Sheet("What other sample sizes give.", header, rows, text_columns=0)],
            small_print=self.small_print(),
            records=plain(self.curve),
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.planning.plot import passing_curve

        passing_curve(self, ax)


def _roughly(chance: float) -> str:
    if chance < 0.01:
        return "under 1%"
    return "over 99%" if chance > 0.99 else f"about {chance:.0%}"


def _curve(
    plan: AccuracyPlan | GapPlan, heading: str, target: float, score: str | None = None
) -> Sheet:
    scale = score_scale(target / 2, plan.bounds, score)
    rows = [(f"{point.n:,}", scale.up(point.margin)) for point in plan.curve]
    return Sheet("What other sample sizes give.", ("Examples", heading), rows, text_columns=0)
