"""Four ways to pick a rule and pay for the pick. Proofs: docs/proofs/rules.md."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from rademacher.complexity.randomness import Stream, row_uniforms
from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import InputError, counted
from rademacher.inequalities.binomial import clopper_pearson_in_nats
from rademacher.inequalities.hypergeometric import limit_at, union_nats
from rademacher.tasks.rules.inputs import Labels
from rademacher.tasks.rules.rule import Rule
from rademacher.tasks.rules.search import STILL_AVAILABLE, CutGrid, Optimum, RuleFamily, RuleSearch

# About a minute of one core.
MOST_STEPS = 1.2e10
# A step in logarithms costs about this many steps of a search.
_SOFT_STEPS = 8
EVENT = "the rule's true error is above its bound"
RATES = (1.0, 1 / 2, 1 / 4, 1 / 8, 1 / 16)
# Sums of weights are exact, and each of the logarithms above them is good to about 1e-16.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class LabelledPoints:
    """Labelled points, and the kind of rule to look for."""

    family: RuleFamily
    points: FloatArray
    names: tuple[str, ...]
    labels: Labels

    def search(
        self, grid: CutGrid | None = None, rows: BoolArray | slice = slice(None)
    ) -> RuleSearch:
        """Prepare a search of some rows, by default with cuts at their own values."""
        points, weights = self.points[rows], np.where(self.labels.is_positive[rows], 1.0, -1.0)
        return self.family.search(grid or CutGrid.at(points, self.names), points, weights)

    def rule(self, found: Optimum) -> Rule:
        """Return a search's best rule, with the user's labels."""
        negative, positive, _ = self.labels
        inside, outside = (positive, negative) if found.positive else (negative, positive)
        return Rule(found.regions, inside, outside)

    def mistakes(self, rule: Rule) -> BoolArray:
        """Mark the rows that a rule gets wrong. Bounds count these, and never a search's score."""
        is_inside = self.labels.is_positive == (rule.inside == self.labels.positive)
        return np.not_equal(rule.covers(self.points), is_inside)

    def fifth(self, seed: int) -> BoolArray:
        """Mark a random 20% of the rows, and at least one."""
        n = len(self.points)
        draws = row_uniforms(seed, Stream.SPLIT, start=0, rows=n, width=1)[:, 0]
        marked = np.zeros(n, dtype=bool)
        marked[np.argsort(draws, kind="stable")[: max(n // 5, 1)]] = True
        return marked


class Pick(NamedTuple):
    """A rule and its limit, how many rows each was found on, and a sentence that explains how."""

    rule: Rule
    limit: Limit[float]
    picked_on: int
    certified_on: int
    certified_errors: int
    explanation: str


def by_compression(sample: LabelledPoints, budget: Budget) -> Pick:
    """Pick on all rows, and pay for the rule's shape and for the rows that give its cuts."""
    found = sample.family.compressed(_best(sample.search()), sample.points, sample.names)
    rule, n = sample.rule(found), len(sample.points)
    errors = int(sample.mistakes(rule).sum())
    ties = [int((sample.points[:, cut.column] == cut.cut).sum()) for cut in found.cuts]
    shapes = sample.family.shapes
    limit = compression_limit(errors, n, shapes=shapes, ties=ties, budget=budget)
    explanation = "The bound is for the cuts exactly as written. Rounding one makes another rule."
    return Pick(rule, limit, n, max(n - len(ties), 0), errors, explanation)


def by_prior(sample: LabelledPoints, seed: int, budget: Budget) -> Pick:
    """Pick on all rows among a fifth's cuts, and pay by how well the rule does on that fifth."""
    marked = sample.fifth(seed)
    aside = sample.search(rows=marked)
    rule = sample.rule(
        _best(sample.search(aside.grid), also=aside.steps() * _SOFT_STEPS * len(RATES))
    )
    mistakes = sample.mistakes(rule)
    score = int(sample.labels.is_positive[marked].sum()) - int(mistakes[marked].sum())
    errors, rows = int(mistakes[~marked].sum()), int((~marked).sum())
    limit = prior_limit(errors, rows, aside=aside, score=score, budget=budget)
    explanation = (
        f"A random 20% ({counted(len(marked) - rows, 'row')}) gave the cuts and a prior. The rule "
        f"was picked on all rows, and the bound counts its {counted(errors, 'error')} on the other "
        f"{rows:,}. It is for the cuts exactly as written."
    )
    return Pick(rule, limit, len(marked), rows, errors, explanation)


def by_split(sample: LabelledPoints, seed: int, budget: Budget) -> Pick:
    """Pick on a fifth of the rows, and count errors on the rest, at no further price."""
    marked = sample.fifth(seed)
    rule = sample.rule(_best(sample.search(rows=marked)))
    errors, rows = int(sample.mistakes(rule)[~marked].sum()), int((~marked).sum())
    explanation = (
        f"The rule was picked on a random 20% ({counted(len(marked) - rows, 'row')}), and the "
        f"bound counts its {counted(errors, 'error')} on the other {rows:,}."
    )
    limit = binomial_limit(errors, rows, budget)
    return Pick(rule, limit, len(marked) - rows, rows, errors, explanation)


def by_growth(sample: LabelledPoints, log_patterns: Callable[[int], float], budget: Budget) -> Pick:
    """Pick on all rows, and pay for every pattern that the class can make."""
    rule, n = sample.rule(_best(sample.search())), len(sample.points)
    errors = int(sample.mistakes(rule).sum())
    share = budget.each(2 if sample.family.indicator else 1, "the label inside")
    share = share.paying(union_nats(n, log_patterns), "the class's patterns")
    spend = share.spend(EVENT, "hypergeometric tail")
    limit = Limit(limit_at(errors, n, nats=spend.total_nats), spend)
    explanation = "The bound holds for every rule of the class with this many errors on the sample."
    return Pick(rule, limit, n, n, errors, explanation)


def _best(search: RuleSearch, *, also: float = 0.0) -> Optimum:
    """Run a search, unless it and the steps that are to follow would take too long."""
    if search.steps() + also > MOST_STEPS:
        raise InputError(
            "An exact search of this class would take more than about a minute. Round the "
            "features so that they take fewer values, or use fewer features or rows. The "
            f"cheapest method is split, which searches a fifth of the rows. {STILL_AVAILABLE}"
        )
    return search.best()


def binomial_limit(errors: int, rows: int, budget: Budget) -> Limit[float]:
    """Return the Clopper-Pearson limit for a rule that is independent of these rows."""
    spend = budget.spend(EVENT, "Clopper-Pearson")
    if errors >= rows:
        return Limit(1.0, spend)
    return Limit(clopper_pearson_in_nats([errors], rows, nats=[spend.total_nats]).item(), spend)


def compression_limit(
    errors: int, n: int, *, shapes: int, ties: Sequence[int], budget: Budget
) -> Limit[float]:
    """Bound the error of any rule that is one of `shapes` shapes, with its cuts at sample values.

    On n independent rows, with c cuts that share their values with `ties` rows each, and M the
    product of those, the error is at most CP(errors, n - c, delta b / (shapes n^c)), where
    b = (1 + M / (1 + c ln n)) / 2. It holds for all such rules at once. This is a sample
    compression bound, and the credit b for ties is derived in docs/proofs/rules.md.
    """
    tuples = len(ties) * math.log(n)
    credit = math.log((1 + math.prod(ties) / (1 + tuples)) / 2)
    share = budget.each(shapes, "the rule's shape")
    nats = (tuples - credit) * (1 + _ROUNDING)
    return binomial_limit(errors, n - len(ties), share.paying(nats, "the rows that give its cuts"))


def prior_limit(
    errors: int, rows: int, *, aside: RuleSearch, score: float, budget: Budget
) -> Limit[float]:
    """Bound the error of any rule of `aside`, from its errors on the other, independent rows.

    With `score` its score on the rows set aside, its prior is the mean over `RATES` of
    exp(rate x score), normalised over all rules. Its error is at most CP(errors, rows, delta x
    prior), for all rules at once: a weighted union bound, given the rows set aside.
    """
    log_prior = logsumexp([rate * score - aside.log_sum(rate) for rate in RATES])
    nats = max(math.log(len(RATES)) - float(log_prior), 0.0) + _ROUNDING * len(aside.weights)
    return binomial_limit(errors, rows, budget.paying(nats, "the rule's weight in the prior"))
