"""The tasks and slices in which the new run is provably worse. See docs/proofs/worse.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rademacher.core.arrays import IntArray
from rademacher.core.budget import Budget, Spend
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import as_given, option
from rademacher.core.measure import Measure
from rademacher.core.scores import Scores
from rademacher.inference.metrics import proved_class
from rademacher.inference.metrics.base import Metric, Unmeasurable
from rademacher.inference.metrics.ratio import RatioOfMeans
from rademacher.io.two_runs import Pair
from rademacher.tasks.comparison.result import Comparison, WorseSlice
from rademacher.tasks.comparison.slicing import (
    Slice,
    SliceFamily,
    families_of,
    large_enough,
    level_name,
    rows_by_code,
)

MOST_SLICES = 1000
MOST_RESAMPLED_SLICES = 100
STATEMENT = "where the new run is worse"
_SHARED_STATEMENT = "upper limits on the gain, overall and in slices"
_NEED_TWO_CLASSES = ("auc", "average-precision", "mcc")
_GAPS_NOTE = "Within a task or slice, gaps count in the new run's favour, in the estimate too."
_STRATA_NOTE = (
    "Within a slice, the gain is averaged over the strata that have rows in it, weighted as asked."
)


def with_worse(
    result: Comparison,
    pair: Pair,
    optimistic: Metric,
    measure: Callable[[Scores], Metric],
    budget: Budget,
    *,
    decides: bool,
) -> Comparison:
    """Add the strata, and the slices of `pair.by`, whose true gain is provably below zero.

    Except with the chance in `budget`, every listed gain is at most its `high`, if the rows meet
    the metric's own hypotheses and the columns were named before the scores were seen. `optimistic`
    has any gaps filled in the new run's favour, and `measure` builds the same metric of other rows.
    If the search `decides`, a slice of `pair.by` that is worse than the margin is a regression.
    """
    strata = optimistic.scores.measure.strata
    columns = {name: column for name, column in pair.by.items() if name != strata}
    if not (count := len(columns) + (strata is not None)):
        return result
    # How many slices one column has may betray the scores within a slice of another. So each
    # column gets an equal share, which it divides alone.
    budget = replace(budget, guarantee=result.guarantee)
    share = budget.split(*[1] * count)[0]
    search = _Search(pair, optimistic, measure, result.ledger[-1].spends[0].inequality)
    families = []
    for name, column in columns.items():
        own, too_small = families_of(name, column, share)
        families += own
        search.note_small(name, too_small)
    most = MOST_SLICES if result.guarantee == "proved" else MOST_RESAMPLED_SLICES
    _refuse_too_many(families, most)
    if strata is not None:
        search.through_strata(strata, share, most)
    listed_only = 0 if strata in pair.by else len(search.found)
    for family in families:
        search.through(family)

    worse = tuple(sorted(search.found, key=lambda each: (each.high, each.name)))
    notes = search.notes
    if search.undefined:
        names, reason = list(map(quote, search.undefined)), next(iter(search.undefined.values()))
        which = "" if len(names) == 1 else " In the first:"
        notes.append(f"The gain cannot be bounded in {listing(names)}.{which} {reason}.")
    if strata is not None and families:
        notes.append(_STRATA_NOTE)
    if worse and result.filled:
        notes.append(_GAPS_NOTE)
    ledgers = result.ledger
    if decides:
        below, above = ledgers
        spends = (*above.spends, *search.spends)
        ledgers = below, Budget(above.delta + budget.delta).ledger(_SHARED_STATEMENT, *spends)
        failing = [each for each in search.found[listed_only:] if each.high < -result.margin]
        if failing and result.verdict != "regression":
            worst = min(failing, key=lambda each: each.high)
            result = replace(result, verdict="regression", needed=None, _failing=worst)
    elif search.spends:
        ledgers += (budget.ledger(STATEMENT, *search.spends),)
    if worse and result.verdict == "pass" and not decides:
        notes.append(
            "The verdict is about all the examples together, where a loss in one part can be "
            "outweighed by the rest. For a slice to fail the gate, name its column with "
            f"{option('by')}, without {option('overall', True)}."
        )
    return replace(
        result,
        worse=worse,
        searched=sum(spend.count for spend in search.spends),
        ledger=ledgers,
        notes=(*result.notes, *notes),
        seed=search.seed if result.seed is None else result.seed,
    )


@dataclass
class _Search:
    """What has been found and paid for so far."""

    pair: Pair
    whole: Metric
    measure: Callable[[Scores], Metric]
    inequality: str
    """The whole sample's, for the ledger of slices none of which needed a limit."""
    found: list[WorseSlice] = field(default_factory=list)
    spends: list[Spend] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    undefined: dict[str, str] = field(default_factory=dict)
    """Slices that have no limit, each with the reason."""
    seed: int | None = None

    @cached_property
    def _loaded(self) -> Scores:
        return self.whole.scores.loaded()

    def through(self, family: SliceFamily) -> None:
        """Bound the gain in each slice that looks worse. All of them are paid for."""
        event, used = _event(family.column), set()
        new, old = np.array([self.pair.new]), np.array([self.pair.old])
        for name, rows in family.slices:
            try:
                metric = self.measure(_take(self._loaded, rows))
                estimate = _gain(metric, self.pair)
                if not estimate < 0:
                    continue
                limit, spend = metric.gain_limits(new, old, ("high",), family.each, event)
            except Unmeasurable as error:
                self.undefined[name] = error.reason
                continue
            used.add(spend.inequality)
            self.seed = self.seed if metric.seed is None else metric.seed
            self._keep(name, metric.n, estimate, limit.item())
        self.spends.append(family.each.spend(event, "; ".join(sorted(used)) or self.inequality))

    def through_strata(self, column: str, budget: Budget, most: int) -> None:
        """Bound the gain in each stratum that is large enough."""
        # This loads parts of SciPy that a comparison without strata should not wait for.
        from rademacher.inference.metrics.stratified import Stratified

        strata = self.whole if isinstance(self.whole, Stratified) else Stratified(self.whole.scores)
        kept = np.flatnonzero(large_enough(strata.sizes, budget.delta))
        self.note_small(column, len(strata.sizes) - len(kept))
        if not len(kept):
            return
        names = [level_name(column, strata.stratum_names[s]) for s in kept.tolist()]
        each = budget.each(len(kept), "strata")
        if strata is self.whole:
            # The metric's own tallies need no rows loaded. It divides its budget by every stratum,
            # but only the limits of those kept are read.
            spend, new, old = each.spend(_event(column), "Gaffke"), self.pair.new, self.pair.old
            undivided = Budget(math.nextafter(spend.level * len(strata.sizes), 0.0))
            (highs,), _ = strata.gains_by_stratum(new, old, ("high",), undivided, spend.event)
            means = strata.stratum_estimates
            gains = strata.units.sign * (means[:, new] - means[:, old])
            for name, s in zip(names, kept.tolist(), strict=True):
                self._keep(name, int(strata.sizes[s]), float(gains[s]), float(highs[s]))
            self.spends.append(spend)
        elif len(kept) <= most:
            members = rows_by_code(self._loaded.companions["stratum"][:, 0], kept)
            self.through(SliceFamily(column, list(map(Slice, names, members)), each))
        else:
            self.notes.append(
                f"The {len(kept):,} strata were not searched for where the new run is worse, as "
                f"the bootstrap's limit is {most:,}. Leave out {as_given('method')} to search them."
            )

    def _keep(self, name: str, n: int, estimate: float, high: float) -> None:
        if high < 0:
            self.found.append(WorseSlice(name, n, estimate, high))

    def note_small(self, column: str, count: int) -> None:
        """Say how many slices of a column were left out for their size."""
        if count:
            self.notes.append(
                f"Not searched, as too small to prove any loss: {counted(count, 'slice')} of "
                f"{quote(column)}. More {self.whole.design.unit}s there, or broader labels, would "
                "help."
            )


def _event(column: str) -> str:
    return f"the true gain in a slice of {column} is above its upper limit"


def _refuse_too_many(families: list[SliceFamily], most: int) -> None:
    if (total := sum(len(family.slices) for family in families)) > most:
        method = " with the bootstrap" if most == MOST_RESAMPLED_SLICES else ""
        largest = max(families, key=lambda family: len(family.slices))
        raise InputError(
            f"{as_given('by')} makes {total:,} slices to search, {len(largest.slices):,} of them "
            f"from {quote(largest.column)}, and the limit is {most:,}{method}. Merge that column's "
            f"labels into broader ones, or leave it out of {as_given('by')}."
        )


def _take(scores: Scores, rows: IntArray) -> Scores:
    """Return some rows as a sample of their own, of the strata that they have."""
    companions = {role: own[rows] for role, own in scores.companions.items()}
    measure: Measure = scores.measure
    if measure.strata is not None:
        present, codes = np.unique(companions["stratum"][:, 0], return_inverse=True)
        companions["stratum"] = codes[:, None]
        names = tuple(measure.stratum_names[int(s)] for s in present)
        measure = replace(measure, stratum_names=names)
    return Scores(
        scores.values[rows],
        scores.names,
        bounds=scores.bounds,
        better=scores.better,
        grouped_by=scores.grouped_by,
        metric=scores.metric,
        measure=measure,
        companions=companions,
        borrow=True,
    )


def _gain(metric: Metric, pair: Pair) -> float:
    """Return the observed gain. Refuse a metric whose value there is only a convention."""
    scores, name = metric.scores, metric.words or "the ratio"
    if scores.measure.metric in _NEED_TWO_CLASSES and not np.ptp(scores.companions["label"] * 1.0):
        raise Unmeasurable(f"With one class only, {name} is undefined")
    if (kind := proved_class(scores.measure)) and issubclass(kind, RatioOfMeans):
        lacking = kind(scores).lacking
        for run in (scores.names[pair.old], scores.names[pair.new]):
            if run in lacking:
                raise Unmeasurable(f"For {quote(run)}, {name} has a denominator of 0")
    before, after = (float(metric.estimates[k]) for k in (pair.old, pair.new))
    return metric.units.sign * (after - before)
