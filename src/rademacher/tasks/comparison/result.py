"""The answer to "is the new run worse than the old?"."""

import math
from dataclasses import dataclass
from typing import Any

from rademacher.core.errors import listing
from rademacher.core.flags import option
from rademacher.core.formatting import Scale
from rademacher.core.options import Better, Bounds, Scope
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.scores import Flaky
from rademacher.core.view import LOW_FIGURE, Sheet, Verdict, View, plain, scalar_fields
from rademacher.inference.gate import INCONCLUSIVE, Outcome
from rademacher.report.phrases import (
    Wording,
    about,
    are_shares,
    first_ids,
    flaky_lines,
    stated_confidence,
    those_that_apply,
)

# A figure this small is a rounding error, and must not set the number of decimals.
_ROUNDING = 1e-13


@dataclass(frozen=True, slots=True)
class Difference:
    """How much better the new run is. `low` and `high` each hold at delta."""

    estimate: float
    """The gain on the sample. Positive is better."""
    low: float
    """The true gain is at least this."""
    high: float
    """The true gain is at most this."""


@dataclass(frozen=True, slots=True)
class Changes:
    """The ids of the examples that got better and worse: at most the first 100,000 of each."""

    fixed: tuple[str, ...]
    """The examples on which the new run is better."""
    broken: tuple[str, ...]
    """The examples on which it is worse."""


@dataclass(frozen=True, slots=True)
class WorseSlice:
    """A task or slice in which the true gain is at most `high`, which is below zero."""

    name: str
    """The task, or the slice's rule in words."""
    n: int
    """The number of independent rows in it."""
    estimate: float
    """The gain on those rows."""
    high: float
    """A ceiling on the true gain there, which allows for the search."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Guaranteed):
    """A verdict on a new run against an old one.

    Attributes
    ----------
    verdict : str
        "pass", "regression" or "inconclusive". A wrong one has a chance of at most `delta`.
    gain : Difference
        The new run's value less the old one's, signed so that positive is better.
    margin : float
        How much worse the new run may be.
    old, new : str
        The runs' names.
    old_estimate, new_estimate : float
        Their values on the sample.
    fixed, broken : int or None
        How many examples got better and worse; `changes` has their ids. None where one example has
        no score of its own, as for AUC or a quantile. Recall counts only positives, specificity
        only negatives, and a proxy only what people scored. A gap makes no change.
    needed : int or None
        About how many examples in all would decide an inconclusive comparison.
    worse : tuple of WorseSlice
        Where the new run is provably worse, among the `searched` tasks or slices.

    Examples
    --------
    >>> result = rd.compare({"main": [1] * 200, "pr": [1, 0] * 100}, margin=0.01)
    >>> result.verdict, result.gain.estimate, result.broken
    ('regression', -0.5, 100)
    """

    verdict: Outcome
    gain: Difference
    margin: float
    old: str
    new: str
    old_estimate: float
    new_estimate: float
    better: Better
    """Which way is better: "higher" or "lower"."""
    bounds: Bounds
    """The range that the measured quantity can take. For a quantile, 5e99 stands for no end."""
    metric: str
    """The metric's name, such as "f1"; or words for a score, where the scores came with them."""
    quantity: str | None
    """What is bounded, in words, unless it is the mean of the scores."""
    sample: str
    """How many independent rows there are, and what one is."""
    score: str | None = None
    """The name of the column or the log's metric that was compared, if it has one."""
    scoring_changes: tuple[str, ...] = ()
    """How the runs were scored differently, which `allow_changes` let through."""
    reduce: str | None = None
    """How each example's repeats were asked to become one score, such as "pass@2"."""
    flaky: tuple[Flaky, ...] = ()
    """For each candidate that has repeats, the examples on which they disagree."""
    limit: str | None = None
    """How much of the data set was run, if a harness's --limit took it in stored order."""
    fixed: int | None = None
    broken: int | None = None
    changes: Changes | None = None
    """Which examples got better and worse, where `fixed` and `broken` are known."""
    needed: int | None = None
    worse: tuple[WorseSlice, ...] = ()
    searched: int = 0
    """How many tasks or slices were searched for `worse`."""
    wins: bool = False
    """Whether the gain is wins less losses. Each run's estimate is then the share that it won."""
    relative: bool = False
    """Whether the gains and the margin are shares of the old run's true mean."""
    quantile: float | None = None
    """The quantile that was compared, if any."""
    unit: str | None = None
    """The unit of a quantile's values, if it is known: "%", or "s" for seconds."""
    old_effective_n: int | None = None
    """If the old run's values depend on their neighbours, about how many independent ones they are
    worth. The verdict on a quantile is then approximate."""
    new_effective_n: int | None = None
    """The same for the new run."""
    unpaired: bool = False
    """Whether the runs were separate arms. `n` then counts both."""
    scope: Scope = "population"
    """"benchmark" if the claim is about these very examples. `needed` then counts evaluations."""
    dropped: int = 0
    """Examples left out because some candidate had no score for them."""
    filled: int = 0
    """Gaps that were given the worst score."""
    allow_inconclusive: bool = False
    """Whether an inconclusive verdict meets the gate."""
    _failing: WorseSlice | None = None
    """The slice that made the verdict a regression, where the whole did not."""
    _row: str = "example"
    _among: str = ""
    _is_graded: bool = False
    _has_ids: bool = True
    _could_count_wins: bool = False

    @property
    def gates(self) -> tuple[Requirement, ...]:
        """The one requirement, which only a pass meets unless `allow_inconclusive`."""
        is_allowed = self.verdict == "inconclusive" and self.allow_inconclusive
        return (Requirement(0.0 - self.margin, self.verdict == "pass" or is_allowed),)

    @property
    def exit_status(self) -> int:
        """0 for a pass, 3 for a regression, and 4 if the examples do not decide."""
        status = super().exit_status
        return INCONCLUSIVE if status and self.verdict == "inconclusive" else status

    def view(self) -> View:
        """Lead with the verdict; then the gain, what changed, and what would decide."""
        words, rows = wording_of(self), self.sample
        if self.dropped:
            rows += f"{'' if self.unpaired else ' that both complete'} ({self.dropped:,} dropped)"
        if self.filled:
            rows += f" (gaps filled: {self.filled:,})"
        gain = {f"gain_{name}": value for name, value in plain(self.gain).items()}
        return View(
            title=f"{self.new} against {self.old}: {rows}, {self.better} is better",
            verdict=Verdict(self.verdict.upper(), _headline(self, words)),
            answer=_answer(self, words),
            sheets=[_worse(self, words)] if self.worse else [],
            small_print=self.small_print(),
            records=[scalar_fields(self) | gain],
            figure_size=(LOW_FIGURE[0], LOW_FIGURE[1] + 0.3 * min(len(self.worse), 10)),
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.comparison.plot import gain_against_margin

        gain_against_margin(self, ax)


def wording_of(result: Comparison) -> Wording:
    """Return how to write this result's figures."""
    gain = result.gain
    is_share = are_shares(result.bounds, result.score) or result.unit == "%"
    is_share = is_share or result.wins or result.relative
    sizes = [gain.high - gain.low, result.margin]
    if not is_share:  # Values may be far smaller than the margin.
        sizes += [result.old_estimate, result.new_estimate]
    width = min((each for each in map(abs, sizes) if _ROUNDING < each < math.inf), default=0.0)
    words = Wording(Scale.showing(width, percent=is_share), result.unit, result.relative)
    words = words.precise_enough(gain.low, gain.high, result.margin)
    if result._failing is None:
        return words
    return words.precise_enough(-math.inf, result._failing.high, result.margin)


def figures_of(result: Comparison) -> tuple[str, str, str, str]:
    """Write the old value, the new value, the gain's limits and the margin, for a table's row."""
    words = wording_of(result)
    limits = words.limits(result.gain.low, result.gain.high)
    return *_observed(result, words), limits, words.margin_cell(result.margin)


def _observed(result: Comparison, words: Wording) -> tuple[str, str]:
    """Write the old run's value on the sample, and the new run's."""
    scale = words.scale
    unit = "" if scale.percent else words.unit
    if result.relative:
        is_share = are_shares(result.bounds, result.score)
        scale = Scale.showing(result.old_estimate / 10, percent=is_share)
    return scale.near(result.old_estimate) + unit, scale.near(result.new_estimate) + unit


def _headline(result: Comparison, words: Wording) -> str:
    is_unknown = result.verdict == "inconclusive" and math.isinf(result.gain.low)
    facts = {
        result.quantity or result.score or "mean score": True,
        "unpaired": result.unpaired,
        "on these examples only": result.scope == "benchmark",
        "gaps filled": result.filled,
        "gaps dropped": result.dropped,
        "NOT scored alike": result.scoring_changes,
        str(result.limit): result.limit,
        "approximate": result.guarantee == "approximate",
        "cannot tell": is_unknown and _dependent_runs(result),
        "as neighbouring values are dependent": _dependent_runs(result),
    }
    aside = those_that_apply(facts)
    wanted = words.wanted(result.margin)
    if (failing := result._failing) is not None:
        claim = words.claim("regression", -math.inf, failing.high)
        return f"{result.new} {claim} {result.old} where {failing.name} ({aside}); {wanted}"
    claim = words.claim(result.verdict, result.gain.low, result.gain.high)
    if not result.worse:
        return f"{result.new} {claim} {result.old} ({aside}); {wanted}"
    link = "It is" if result.verdict == "regression" else "But it is"
    where = f"{link} provably worse in {listing([each.name for each in result.worse], most=1)}"
    return f"{result.new} {claim} {result.old} overall ({aside}); {wanted}. {where}"


def _dependent_runs(result: Comparison) -> list[str]:
    """Say what each run whose values depend on their neighbours is worth."""
    runs = (result.old, result.old_effective_n), (result.new, result.new_effective_n)
    return [
        f"{name} is worth about {count:,} independent rows"
        for name, count in runs
        if count is not None
    ]


def _answer(result: Comparison, words: Wording) -> list[tuple[str, str]]:
    gain, (old, new) = result.gain, _observed(result, words)
    gaps = ", with gaps at the worst score" if result.filled else ""
    if result.wins:
        old, new, gaps = f"wins {old}", f"wins {new}", ", gaps aside" if result.filled else ""
    lines = [
        ("Gain", words.gain(gain.estimate, gain.low, gain.high)),
        ("", f"{stated_confidence(result)} each; positive is better"),
        ("Observed", f"{result.old} {old}, {result.new} {new}{gaps}"),
    ]
    if dependent := _dependent_runs(result):
        lines.append(("Dependent", "; ".join(dependent)))
    if result.changes is not None:
        lines += _changed(result, result.changes.broken)
    lines += flaky_lines(result.flaky)
    if result.searched:
        found = f"{len(result.worse):,}" if result.worse else "none"
        lines.append(("Provably worse in", f"{found} of {result.searched:,} searched"))
    if result.verdict == "inconclusive":
        lines.append(("To decide", _to_decide(result)))
        if result._could_count_wins:
            wins = f"{option('wins', True)} gates on how many got worse, however little each moved"
            lines.append(("Next time", wins))
            lines.append(("", "choose it beforehand: choosing now would void the guarantee"))
        if result.allow_inconclusive:
            lines.append(("Gate", "met, since an inconclusive verdict is allowed"))
    return lines


def _changed(result: Comparison, broken: tuple[str, ...]) -> list[tuple[str, str]]:
    # A score that moved a little was neither fixed nor broken.
    up, down = ("better", "worse") if result._is_graded else ("fixed", "broken")
    tally = f"{result.fixed:,} {up}, {result.broken:,} {down}"
    gaps = ", gaps aside" if result.filled else ""
    lines = [("Changed", f"{tally}, of {result._among}{gaps}")]
    if broken:
        named = first_ids(broken, result.broken or 0)
        places = "" if result._has_ids else " (positions, from 0)"
        lines.append((down.capitalize(), named + places))
    return lines


def _to_decide(result: Comparison) -> str:
    if result.needed is None and result.filled:
        return "score the gaps; more examples with as many gaps may not help"
    if result.needed is None and math.isinf(result.gain.low):
        return "no margin would pass on this sample, as the loss has no limit"
    if result.needed is None:
        return "no number of examples can be named; a wider margin may decide"
    return f"about {about(result.needed)} {result._row}s in all (approximate)"


def _worse(result: Comparison, words: Wording) -> Sheet:
    scale, amount = words.scale, words.amount
    caption = "Where the new run is provably worse. These hold at once, allowing for the search."
    rows = [
        (each.name, f"{each.n:,}", amount(scale.near(each.estimate)), amount(scale.up(each.high)))
        for each in result.worse
    ]
    return Sheet(caption, ("Where", "n", "Gain", "At most"), rows)
