"""The answer to "which is best, and what can I promise about it?"."""

from dataclasses import dataclass
from typing import Any

from rademacher.core.options import Better, Bounds, Guarantee
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.scores import Flaky
from rademacher.core.view import View


@dataclass(frozen=True, slots=True)
class Best:
    """The pick."""

    name: str
    """Its name."""
    estimate: float
    """Its value on the rows that certify it. Where those also picked it, this flatters it."""
    bound: float
    """A floor on its true value, or a ceiling if lower is better. It allows for the pick."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """One candidate, with an interval that holds together with all the others."""

    name: str
    """Its name."""
    estimate: float
    """Its value on the sample."""
    low: float
    """Its true value is at least this."""
    high: float
    """Its true value is at most this."""
    rank_low: int | None = None
    """The best true rank that it could have, where 1 is first. None unless ranks were asked for."""
    rank_high: int | None = None
    """The worst, among all the candidates tried."""
    cost: float | None = None
    """Its mean cost on the sample. None unless costs were given."""
    cost_high: float | None = None
    """Its true mean cost is at most this. These ceilings hold together, as a separate statement."""
    affordable: bool | None = None
    """Whether that ceiling is within the budget. False does not prove that it costs too much."""


@dataclass(frozen=True, slots=True)
class Gain:
    """How much better than the baseline a candidate is. The intervals hold together."""

    name: str
    """The candidate."""
    estimate: float
    """Its gain on the sample. Positive is better, whichever way the scores run."""
    low: float
    """Its true gain is at least this."""
    high: float
    """Its true gain is at most this."""


@dataclass(frozen=True, slots=True)
class Stratum:
    """One candidate on one subject. The intervals of all of them hold together."""

    name: str
    """The subject or task."""
    candidate: str
    """The candidate."""
    n: int
    """The number of independent rows in the subject."""
    estimate: float
    """The candidate's value on those rows."""
    low: float
    """Its true value on the subject is at least this."""
    high: float
    """Its true value on the subject is at most this."""


@dataclass(frozen=True, slots=True)
class Bias:
    """How much higher the judge scores the pick than people do, on average."""

    name: str
    """The pick."""
    estimate: float
    """The judge's mean score less people's, on the rows that both scored."""
    low: float
    """The true difference is at least this."""
    high: float
    """The true difference is at most this."""


@dataclass(frozen=True, slots=True)
class Alternative:
    """What another method would have said."""

    method: str
    """The method."""
    guarantee: Guarantee
    """"proved" or "approximate"."""
    name: str
    """Its pick."""
    bound: float
    """Its bound on that pick's true value."""


@dataclass(frozen=True, slots=True)
class ExamplesNeeded:
    """About `n` examples in all would detect a true difference of `gap`."""

    gap: float
    """The true difference between the two leaders, in the scores' units."""
    power: float
    """The chance of detecting it."""
    n: int
    """The examples needed, counting those already scored."""
    guarantee: Guarantee = "approximate"
    """Always "approximate"."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(Guaranteed):
    """The best candidate, those that could still be best, and all of them ranked.

    Attributes
    ----------
    best : Best or None
        The pick's `name` and `estimate`, and the `bound` promised for its true score. None only
        if `afford` was given, and no candidate is certified to be affordable.
    contenders : tuple of str
        The truly best candidate is among these; with `afford`, the best that is truly affordable.
    candidates : tuple of Candidate
        Best first, each with `low` and `high`, and on request `rank_low` and `rank_high`.
    gains : tuple of Gain
        Every other candidate's gain over `baseline`, if one was named.
    require, require_gain, afford : Requirement or None
        Each gate's `value`, and whether it is `met`.
    plan : ExamplesNeeded or None
        About how many examples would separate the leaders, if several could be best.

    Examples
    --------
    >>> result = rd.select({"a": [1, 1, 1, 0] * 100, "b": [1, 0, 0, 0] * 100})
    >>> [(each.name, each.estimate) for each in result.candidates]
    [('a', 0.75), ('b', 0.25)]
    """

    best: Best | None
    vacuous: bool
    """Whether nothing is promised: `best.bound` is the bad end of the range, or `best` is None."""
    contenders: tuple[str, ...]
    candidates: tuple[Candidate, ...]
    better: Better
    """Which way is better: "higher" or "lower"."""
    bounds: Bounds
    """The range that the measured quantity can take."""
    tried: int
    """How many candidates the pick was paid for, in the table or not."""
    grouped_by: str | None
    """The column whose groups were averaged into rows, if any."""
    dropped: int
    """Examples left out because some candidate had no score for them."""
    filled: int = 0
    """Gaps that were given the worst score."""
    plan: ExamplesNeeded | None
    comparison: tuple[Alternative, ...]
    """What each method would have said, if `compare` was asked for."""
    require: Requirement | None
    baseline: str | None = None
    """The candidate that `gains` are measured from, if one was named."""
    gains: tuple[Gain, ...] = ()
    require_gain: Requirement | None = None
    afford: Requirement | None = None
    costs_filled: int = 0
    """Missing costs that were counted as the largest."""
    metric: str = "mean"
    """The metric's name, such as "f1"; or words for a score, where the scores came with them."""
    quantity: str | None = None
    """What is bounded, in words, unless it is the mean of the scores."""
    score: str | None = None
    """The name of the column or the log's metric that every candidate is scored on, if any."""
    scoring_changes: tuple[str, ...] = ()
    """How the candidates' logs differ in the way that they were scored."""
    reduce: str | None = None
    """How each example's repeats were asked to become one score, such as "pass@2"."""
    flaky: tuple[Flaky, ...] = ()
    """For each candidate that has repeats, the examples on which they disagree."""
    limit: str | None = None
    """How much of the data set was run, if a harness's --limit took it in stored order."""
    sample: str = ""
    """How many independent rows there are, and what one is."""
    strata: tuple[Stratum, ...] = ()
    """The results within each subject or task, if `strata` was given."""
    proxy_bias: Bias | None = None
    """How far the judge is from people, if `proxy` was given."""

    def view(self) -> View:
        """Say who won, what can be promised, who else could be best, and what would settle it."""
        from rademacher.tasks.selection.wording import view_of

        return view_of(self)

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.selection.plot import draw

        draw(self, ax)
