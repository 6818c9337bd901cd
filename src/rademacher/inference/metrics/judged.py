"""People's mean score, from a judge on every row and people on a random few.

docs/proofs/judge.md has the statements and proofs.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from rademacher.core.arrays import BoolArray, FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Certificate, Limit
from rademacher.core.errors import listing, quote
from rademacher.core.flags import as_given, option
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inequalities.strata import StratumSample, stratified_lower
from rademacher.inequalities.tally import count_on_grid, grid_steps
from rademacher.inference.design import Design
from rademacher.inference.metrics.base import BOTH_SIDES, Metric, Side, Sides, Unmeasurable

# The judge's weight is a whole number of twentieths, so 0/1 scores fall exactly on the grid.
_UNIT = 20
_TRUST, _PAIRED_TRUST = 13, 8
# With fewer labels than these, the judge widens the range by more than it cuts the variance.
_FEWEST_LABELS, _FEWEST_PAIRED_LABELS = 30, 150
_FEWEST_UNLABELLED = 100
_MOST_SLOTS_AT_ONCE = 2**21
_BINS = 32
FALSE_ALARM = 1e-6
"""The chance that rows which were labelled at random are refused."""


class _Term(NamedTuple):
    """One stratum: (human . people's scores + judge . the judge's) / 20, over some rows.

    `patterns` chooses the rows by who has a label: 0 neither, 1 the first of `pair`, 2 the second,
    3 both. The coefficients are whole numbers, one for each of the pair.
    """

    pair: tuple[int, int]
    patterns: tuple[int, ...]
    human: tuple[int, int] = (0, 0)
    judge: tuple[int, int] = (0, 0)

    @property
    def low(self) -> int:
        return sum(min(c, 0) for c in (*self.human, *self.judge))

    @property
    def span(self) -> int:
        return sum(map(abs, (*self.human, *self.judge)))

    @property
    def reach(self) -> int:
        """A power of two that holds the span, so that scaling by it is exact."""
        return 1 << (self.span - 1).bit_length()


def trust(labelled: int, unlabelled: int, *, paired: bool = False) -> int:
    """Return the judge's weight in twentieths, from the counts alone. 0 leaves the judge out."""
    fewest = _FEWEST_PAIRED_LABELS if paired else _FEWEST_LABELS
    if labelled < fewest or unlabelled < max(labelled, _FEWEST_UNLABELLED):
        return 0
    return round((_PAIRED_TRUST if paired else _TRUST) * unlabelled / (labelled + unlabelled))


class Judged(Metric):
    """The mean of y, as E(y - w f) on labelled rows plus w E(f) on the rest, for a judge f.

    Rows are i.i.d., and which have labels does not depend on their scores. The two sets of rows
    are then independent strata. A poor judge costs width, never validity.
    """

    assumptions = (
        "The rows that people scored were chosen at random, and the judge was not tuned on them.",
    )

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        # Losses, where lower is better, are the scores rescaled to [0, 1].
        self._scale = Units(scores.bounds, "lower")
        survey = scores.sum_blocks(partial(_survey, self._scale), columns=1)
        self._sums, binned = survey[:3], survey[3:].reshape(2, _BINS, len(scores.names))
        self.labelled = binned[0].sum(axis=0).astype(np.int64)
        _require_labels(scores, self.labelled)
        _require_random_labels(scores, *binned)
        fewest, most = self.labelled.min(), self.labelled.max()
        some = f"{fewest:,} to {most:,}" if fewest < most else f"{most:,}"
        self.design = Design(after=f" ({some} scored by people)")
        self.trusts = np.array([trust(m, scores.n - m) for m in self.labelled.tolist()])
        if alone := [quote(scores.names[k]) for k in np.flatnonzero(self.trusts == 0).tolist()]:
            self.notes = (
                f"People's scores alone bound {listing(alone)}. A judge helps only with at least "
                f"{_FEWEST_LABELS} rows that people scored, and as many that they did not "
                f"({_FEWEST_UNLABELLED} or more).",
            )

    @property
    def words(self) -> str:
        return "mean human score"

    @property
    def estimates(self) -> FloatArray:
        human, judge, rest = self._sums
        shift = rest / np.maximum(self.n - self.labelled, 1) - judge / self.labelled
        rescaled = human / self.labelled + self.trusts / _UNIT * shift
        return np.clip(self.scores.bounds[0] + self.units.span * rescaled, *self.scores.bounds)

    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        if rivals is None:
            plans = [_alone(k, int(self.trusts[k])) for k in columns.tolist()]
            estimates = self.estimates[columns]
        else:
            first, second = (columns, rivals)[:: self.units.sign]
            shared = self.scores.sum_blocks(partial(_count_shared, first, second))
            plans = list(map(self._pair_plan, first.tolist(), second.tolist(), shared.tolist()))
            estimates = self.estimates[first] - self.estimates[second]
        has_strata = any(len(plan) > 1 for plan in plans)
        name = "Gaffke over labelled and unlabelled rows" if has_strata else "Gaffke"
        spend = each.spend(event, name)
        found = self._bound(plans, sides, spend.chance, paired=rivals is not None)
        for row, side in zip(found, sides, strict=True):
            if rivals is None:
                rescaled = np.clip(row, 0.0, 1.0)
                limits = self._scale.interval(rescaled, rescaled)[side == "high"]
            else:
                limits = self.units.span * np.clip(row, -1.0, 1.0)
            # A limit must hold the estimate, which is clipped and may weigh the judge otherwise.
            row[:] = (np.minimum if side == "low" else np.maximum)(limits, estimates)
        return Limit(found, spend)

    def bias(self, each: Budget) -> Certificate[FloatArray]:
        """Bound each true mean of the judge's score minus people's, on both sides."""
        spend = each.each(2, "sides").spend("any true bias is outside its interval", "Gaffke")
        plans = [[_Term((k, k), (3,), (-_UNIT, 0), (_UNIT, 0))] for k in range(len(self.labelled))]
        low, high = self.units.span * np.clip(self._bound(plans, BOTH_SIDES, spend.chance), -1, 1)
        estimate = self.units.span * (self._sums[1] - self._sums[0]) / self.labelled
        ledger = each.ledger("the judge's bias", spend)
        return Certificate(estimate=estimate, low=low, high=high, n=self.n, ledger=ledger)

    def _pair_plan(self, a: int, b: int, shared: int) -> list[_Term]:
        """Return strata whose means add up to a's true mean minus b's. Only counts choose them."""
        own, other = int(self.labelled[a]), int(self.labelled[b])
        rest: tuple[int, ...]
        if 2 * shared >= min(own, other):
            w, rest = trust(shared, self.n - shared, paired=True), (0, 1, 2)
            terms = [_Term((a, b), (3,), (_UNIT, -_UNIT), (-w, w))]
        else:
            # Few rows have both labels. Those count for the candidate with fewer.
            w, rest = trust(min(own, other), self.n - (own + other - shared)), (0,)
            mine, theirs = ((1, 3), (2,)) if own <= other else ((1,), (2, 3))
            terms = [
                _Term((a, b), mine, (_UNIT, 0), (-w, 0)),
                _Term((a, b), theirs, (0, -_UNIT), (0, w)),
            ]
        return [*terms, _Term((a, b), rest, judge=(w, -w))] if w else terms

    def _bound(
        self, plans: Sequence[list[_Term]], sides: Sides, level: float, *, paired: bool = False
    ) -> FloatArray:
        """Bound the sum of each plan's means, for scores rescaled to [0, 1]."""
        found = []
        tallies = self._tallies([term for plan in plans for term in plan])
        for plan in plans:
            counted_terms = [(term, next(tallies)) for term in plan]
            for side in sides:
                strata = [_stratum(*each, side) for each in counted_terms]
                limit = stratified_lower(strata, level=level, paired=paired)
                found.append(limit if side == "low" else -limit)
        return np.reshape(found, (len(plans), len(sides))).T

    def _tallies(self, terms: list[_Term]) -> Iterator[IntArray]:
        steps = 2 * grid_steps(self.n)
        for batch in batches(terms, _MOST_SLOTS_AT_ONCE // (2 * steps)):
            statistic = partial(_tally, batch, self._scale, steps)
            reads = len({k for term in batch for k in term.pair})
            yield from self.scores.sum_blocks(statistic, columns=1, reads=reads)


def _alone(k: int, w: int) -> list[_Term]:
    """Return strata whose means add up to k's true mean, for a judge of weight w."""
    residual = _Term((k, k), (3,), (_UNIT, 0), (-w, 0))
    return [residual, _Term((k, k), (0,), judge=(w, 0))] if w else [residual]


def _has_label(block: Block, columns: int | IntArray) -> BoolArray:
    return ~np.isnan(block.companions["human"][:, columns])


def _survey(scale: Units, block: Block) -> FloatArray:
    """Sum people's scores, and the judge's on labelled and other rows; then bin the last two."""
    found = []
    for k in block.candidates:
        judge, known = scale.losses(block.scores_of(k)), _has_label(block, k)
        human = scale.losses(block.companions["human"][known, k])
        bins = np.minimum(judge * _BINS, _BINS - 1).astype(np.int64) + _BINS * ~known
        sums = human.sum(), judge[known].sum(), judge[~known].sum()
        found.append(np.append(sums, np.bincount(bins, minlength=2 * _BINS)))
    return np.array(found).T


def _count_shared(first: IntArray, second: IntArray, block: Block) -> IntArray:
    return (_has_label(block, first) & _has_label(block, second)).sum(axis=0)


def _tally(terms: Sequence[_Term], scale: Units, steps: int, block: Block) -> IntArray:
    tallies = []
    for term in terms:
        patterns = _has_label(block, term.pair[0]) + 2 * _has_label(block, term.pair[1])
        rows = np.flatnonzero(np.isin(patterns, term.patterns))
        total = np.full(len(rows), float(-term.low))
        columns = [block.companions["human"][:, k] for k in term.pair]
        columns += [block.scores_of(k) for k in term.pair]
        for weight, column in zip((*term.human, *term.judge), columns, strict=True):
            if weight:
                total += weight * scale.losses(column[rows])
        tallies.append(count_on_grid(np.clip(total, 0, term.span)[:, None] / term.reach, steps)[0])
    return np.array(tallies)


def _stratum(term: _Term, tally: IntArray, side: Side) -> StratumSample:
    """Return the rows rounded down for a lower limit, or rounded up and negated for an upper."""
    slots = np.flatnonzero(tally)
    points = (slots + (side == "high")) // 2
    values = (points * term.reach / (len(tally) // 2) + term.low) / _UNIT
    low, high = term.low / _UNIT, (term.low + term.span) / _UNIT
    sample = StratumSample(values, tally[slots], low, high, 1.0)
    return sample if side == "low" else sample.negated()


def _require_labels(scores: Scores, labelled: IntArray) -> None:
    if bare := [quote(scores.names[k]) for k in np.flatnonzero(labelled == 0).tolist()]:
        raise Unmeasurable(
            f"People scored no row of {listing(bare)}, so the judge's errors there are unknown",
            "Have people score some rows chosen at random, or exclude the candidate, which is "
            "still paid for, since a shortlist is a pick too. To bound the judge's own score, "
            f"give its column as {option('score')} and leave out {as_given('proxy')}",
        )


def _require_random_labels(scores: Scores, labelled: FloatArray, rest: FloatArray) -> None:
    """Compare the two sets' shares of judge's scores below each of a fixed grid of cuts.

    Rows labelled at random are drawn without replacement, so Chernoff's bound holds for the share
    in either set (Hoeffding, 1963, Theorem 4).
    """
    below = np.cumsum([labelled, rest], axis=1)
    sizes, below = below[:, -1:], below[:, :-1]
    shares, overall = below / np.maximum(sizes, 1), below.sum(axis=0) / scores.n
    divergence = special.rel_entr(shares, overall) + special.rel_entr(1 - shares, 1 - overall)
    nats = (sizes * np.where(sizes > 0, divergence, 0.0)).max(axis=0)
    if nats.max() > math.log(2 * nats.size / FALSE_ALARM):
        cut, k = np.unravel_index(nats.argmax(), nats.shape)
        low, high = scores.bounds
        raise Unmeasurable(
            f"The rows of {quote(scores.names[k])} that people scored were not chosen at random: "
            f"the judge gives less than {low + (high - low) * (cut + 1) / _BINS:.3g} to "
            f"{shares[0, cut, k]:.0%} of them and to {shares[1, cut, k]:.0%} of the rest",
            "Have people score rows chosen at random, and empty their other scores",
        )
