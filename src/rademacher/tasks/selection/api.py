"""Pick the best of many candidates, and say what can be promised about it."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, get_args

from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.core import checks
from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.core.budget import Budget, Certificate, Ledger
from rademacher.core.cluster import joining
from rademacher.core.errors import InputError
from rademacher.core.estimates import MonteCarlo
from rademacher.core.flags import as_given, option
from rademacher.core.options import DEFAULT_DELTA, UNBOUNDED, MeanMethod, SelectMethod
from rademacher.core.progress import one_job
from rademacher.core.result import Requirement
from rademacher.core.scores import Scores
from rademacher.inequalities.mean_bounds import EXACT, MEAN_BOUNDS
from rademacher.inference import adaptive, finite_class, union
from rademacher.inference.calibration import calibrated_budgets
from rademacher.inference.metrics import metric_of
from rademacher.inference.metrics.base import Metric
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.pilot import DEFAULT_POWER, Pairing, checked_gap
from rademacher.inference.split import LEARNING_SHARE, learn_then_bound
from rademacher.inference.union import assumptions_of
from rademacher.io.costs import read_costed
from rademacher.io.scores import read_scores
from rademacher.tables.declarations import Demands
from rademacher.tables.options import METRIC_OPTIONS, ReadOptions, takes
from rademacher.tasks.selection.additions import Baseline, with_details, with_gains, with_ranks
from rademacher.tasks.selection.costs import within_cost
from rademacher.tasks.selection.result import (
    Alternative,
    Best,
    Candidate,
    ExamplesNeeded,
    Selection,
)

# About how many long loops share the progress bar: reading, the means, their limits, and pairs.
_LOOPS = 4
# These look at every column, and draw random numbers.
RANDOMISED = ("rademacher", "split", "calibrated", "adaptive")
BOUND_OF = MEAN_BOUNDS | dict.fromkeys(RANDOMISED, EXACT)


@takes(METRIC_OPTIONS)
def select(
    scores: object,
    *,
    delta: float = DEFAULT_DELTA,
    method: SelectMethod = "exact",
    compare: bool = False,
    tried: int | None = None,
    require: float | None = None,
    baseline: str | None = None,
    require_gain: float | None = None,
    ranks: bool = False,
    cost: object = None,
    afford: float | None = None,
    gap: float | None = None,
    rng: Rng = None,
    scheduler: str | None = None,
    **options: Any,
) -> Selection:
    """Find the best candidate, with a bound on its true score that allows for the pick.

    The examples must be independent draws, and the candidates fixed before they were scored.

    Parameters
    ----------
    scores : Scores, array, data frame, dict of columns, path or list of paths
        One row per example and one column per candidate, or anything else that `read` takes.
        Unless `bounds` and `better` say otherwise, scores lie in [0, 1] and higher is better.
    delta : float, default 0.05
        The chance that each statement fails. 0.05 gives 95% confidence.
    method : str, default "exact"
        Choose it before looking. "exact" suits almost every case. "adaptive" is tighter among
        many similar candidates, and keeps fewer contenders. "split" weighs the candidates on a
        random fifth of the rows and certifies on the rest. Both depend on the seed.
        "betting", "hoeffding" and "rademacher" are other proved bounds. "calibrated" and
        "bootstrap" are approximate; the last serves any metric, and scores with no known range.
    compare : bool, default False
        Also show what every method gives, in `comparison`. Quoting the best is not covered.
    tried : int, optional
        How many candidates were tried in all, if the table holds only some.
    require : float, optional
        A gate: `require.met` says whether the pick's true score is certified to be this good.
    baseline : str, optional
        A candidate, chosen before looking. `gains` then bounds every other one's gain over it.
    require_gain : float, optional
        A gate: whether every gain over `baseline` is certified to be at least this. It can be
        negative. For two runs, `compare` is sharper.
    ranks : bool, default False
        Also bound every candidate's true rank, for all at once.
    cost : str or table, optional
        What each score cost: a column of a long table or of each file, a log's metric, or a table
        with a column for each candidate, matched by name and id. It needs `afford` and `largest`.
    afford : float, optional
        A budget, set before looking. The pick is the best candidate whose true mean cost is
        certified to be at most this. If there is none, `best` is None.
    largest : float, optional
        The most that one example could cost, known without looking. Without `cost`, the most rows
        that a cluster could have, or the most that a denominator could be.
    gap : float, optional
        The difference to plan more examples for, when several candidates could be best. By
        default, 2% of the range, or less if the table can already detect that.
    rng : int or numpy.random.Generator, optional
        The seed of a method that draws at random. By default a built-in one, which is reported.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then read large files.
    **options
        How to read the table and what to measure, as in `read`.

    Returns
    -------
    Selection
        The pick and its bound in `best`, those that could still be best in `contenders`, and
        every candidate's interval in `candidates`.

    Raises
    ------
    InputError
        If a score is missing or outside `bounds`, or an option does not fit the table.

    Examples
    --------
    >>> right = {"small": [1] * 700 + [0] * 300, "large": [1] * 900 + [0] * 100}
    >>> result = rd.select(right, require=0.85)
    >>> result.best.name, round(result.best.bound, 2), result.contenders, result.require.met
    ('large', 0.88, ('large',), True)

    With a column of true labels, the other columns are predictions:

    >>> table = {"y": [0, 1] * 200, "sharp": [0, 1] * 200, "eager": [1, 1] * 200}
    >>> rd.select(table, label="y", metric="f1").best.name
    'sharp'
    """
    delta = checks.delta(delta)
    checks.choice(method, "method", SelectMethod)
    if baseline is None:
        checks.unused("without a baseline", require_gain=require_gain)
    if tried is not None and method in RANDOMISED:
        raise InputError(
            f"{as_given('tried')} cannot be used with the {method} method, which needs every "
            "candidate's scores. Use exact, betting or hoeffding."
        )
    if cost is None:
        checks.unused("without cost", afford=afford)
    else:
        afford, largest = _checked_budget(afford, options.pop("largest", None), method)
        reason = "with cost, as the answer would ignore the budget"
        checks.unused(reason, compare=compare or None, gap=gap, require_gain=require_gain)
    with joining(scheduler), one_job(_LOOPS):
        reading, needs_range = ReadOptions(**options), method != "bootstrap"
        is_gate = require is not None or require_gain is not None
        if cost is None:
            table = read_scores(scores, reading, needs_range=needs_range, is_gate=is_gate)
        else:
            demands = Demands(needs_range, is_gate)
            table, costs = read_costed(scores, cost, largest, reading, demands)
        seed, budget = resolve_seed(rng), Budget(delta)
        measure = partial(measured, method=method, seed=seed)
        metric = measure(table)
        units = metric.units
        if not isinstance(metric, Mean):
            reason = "here, only with a proved method on a mean of independent scores"
            checks.unused(reason, gap=gap, compare=compare or None)
        gap = None if gap is None else checked_gap(gap, units)
        require = None if require is None else checks.inside(require, "require", units.bounds)
        compared = [m for m in get_args(MeanMethod) if tried is None or m not in RANDOMISED]
        # A shortlist by a judge's scores is a pick among them all.
        present = len(table.names) + table.provenance.passed_over
        methods = Methods(metric, budget, checks.tried(tried, present), seed)
        base = None if baseline is None else Baseline.named(str(baseline), metric, measure)

        pick, best_certificate = methods.best(method)
        best = Best(table.names[pick], best_certificate.estimate, methods.bad_end(best_certificate))
        intervals = methods.intervals(method)
        kept, contenders_ledger = methods.contenders(method)
        rivals = [table.names[k] for k in metric.ranking if kept[k] and k != pick]
        uses_seed = method in RANDOMISED or (compare and tried is None)
        # With every score at the worst, the candidates are tied however many rows there are.
        can_plan = isinstance(metric, Mean) and not math.isclose(
            metric.means.min(), 1.0, rel_tol=1e-12
        )
        gate = None
        if require is not None:
            gate = Requirement(require, units.is_as_good(best.bound, require))
        selection = Selection(
            best=best,
            vacuous=best.bound == units.worst,
            contenders=(best.name, *rivals),
            candidates=_ranked(metric, intervals),
            plan=methods.examples_needed(gap) if rivals and can_plan else None,
            comparison=tuple(map(methods.alternative, compared)) if compare else (),
            require=gate,
            better=units.better,
            bounds=units.bounds,
            tried=methods.tried,
            grouped_by=table.grouped_by,
            dropped=table.dropped,
            filled=table.filled,
            metric=table.metric or table.measure.metric,
            quantity=metric.words,
            score=table.provenance.score,
            scoring_changes=table.provenance.changes,
            limit=table.provenance.limit,
            reduce=table.provenance.reduce,
            flaky=table.provenance.flaky,
            sample=metric.design.describe(metric.n),
            n=metric.n,
            delta=delta,
            method=method,
            guarantee=best_certificate.ledger.guarantee,
            seed=seed if uses_seed else metric.seed,
            assumptions=assumptions_of(metric),
            notes=table.notes
            + metric.notes
            + _notes(table, method, methods.tried, pick == metric.ranking[0]),
            ledger=(best_certificate.ledger, intervals.ledger, contenders_ledger),
        )
        selection = with_details(selection, metric)
        if ranks:
            selection = with_ranks(selection, metric, measure)
        if base is not None:
            selection = with_gains(selection, base, require_gain)
        if afford is None:
            return selection
        # Costs have a declared range, so they never need the bootstrap.
        price = measured(costs, "exact" if method == "bootstrap" else method, seed)
        return within_cost(selection, metric, price, afford)


def _checked_budget(afford: object, largest: object, method: SelectMethod) -> tuple[float, float]:
    if afford is None or largest is None:
        raise InputError(
            f"{as_given('cost')} needs {option('afford', like='X')}, the most that the mean cost "
            f"may be, and {option('largest', like='N')}, the most that one example could cost. "
            "Neither can be read off the sample."
        )
    if method in RANDOMISED:
        raise InputError(
            f"{as_given('cost')} cannot be used with the {method} method, whose bound does not "
            "cover a pick within a budget. Use exact, betting or hoeffding."
        )
    return checks.positive(afford, "afford"), checks.positive(largest, "largest")


def _ranked(metric: Metric, intervals: Certificate[FloatArray]) -> tuple[Candidate, ...]:
    estimates, lows, highs = (
        values.tolist() for values in (intervals.estimate, intervals.low, intervals.high)
    )
    names = metric.scores.names
    return tuple(Candidate(names[k], estimates[k], lows[k], highs[k]) for k in metric.ranking)


def _notes(scores: Scores, method: SelectMethod, tried: int, is_winner: bool) -> tuple[str, ...]:
    notes = []
    if scores.n == 1 and not scores.measure.has_only_accuracies:
        notes.append(
            "There is only one row. Each row must be one example: a table of averages says "
            "nothing about uncertainty, so give the scores that were averaged."
        )
    if scores.bounds == UNBOUNDED and scores.measure.label is None and len(scores.names) > 1:
        notes.append(
            "With no range declared, every column of numbers is a candidate. Exclude any that is "
            "not, such as a latency or a cost."
        )
    if method == "split" or (method == "adaptive" and not is_winner):
        notes.append(
            f"Candidates are weighed on a random {LEARNING_SHARE:.0%} of the rows and certified on "
            "the rest, so the pick may not top the table, which uses all rows and the exact method."
        )
    if tried > len(scores.names):
        notes.append(
            f"{tried - len(scores.names):,} of the candidates tried are not in the table. "
            "Any of them could also be best."
        )
    return tuple(notes)


def measured(scores: Scores, method: SelectMethod, seed: int) -> Metric:
    """Return the metric of these scores, under the bound that a method asks for."""
    metric = metric_of(scores, seed=seed, approximate=method == "bootstrap")
    if isinstance(metric, Mean):
        return metric.by(BOUND_OF[method])
    if method not in ("exact", "bootstrap"):
        raise InputError(
            f"The {method} method serves only a mean of independent scores. Leave out "
            f"{option('method')}, to use exact."
        )
    return metric


@dataclass(frozen=True)
class Methods:
    """Each method's theorems on one table, sharing the simulations that they need."""

    metric: Metric
    budget: Budget
    tried: int
    seed: int

    @property
    def mean(self) -> Mean:
        """The metric, for the methods that serve only a plain mean."""
        assert isinstance(self.metric, Mean)
        return self.metric

    def _by(self, method: SelectMethod) -> Metric:
        return self.mean.by(BOUND_OF[method]) if isinstance(self.metric, Mean) else self.metric

    @cached_property
    def _complexity(self) -> MonteCarlo:
        return finite_class.complexity_of(self.mean, seed=self.seed)

    @cached_property
    def _calibrated(self) -> tuple[Budget, Budget]:
        return calibrated_budgets(self.mean, self.budget, seed=self.seed)

    def _each(self, method: SelectMethod, sides: int) -> Budget:
        if method == "calibrated":
            return self._calibrated[sides - 1]
        return self.budget.each(self.tried, "candidates")

    def best(self, method: SelectMethod) -> tuple[int, Certificate[float]]:
        """Return the pick, and the limit on its bad side."""
        winner = int(self.metric.ranking[0])
        if method == "split":
            return learn_then_bound(self.mean, self.budget, seed=self.seed)
        if method == "adaptive":
            return adaptive.bound_pick(self.mean, self.budget, seed=self.seed)
        if method == "rademacher":
            return winner, finite_class.bound_best(self.mean, self._complexity, self.budget)
        return winner, union.bound_best(self._by(method), self._each(method, 1))

    def intervals(self, method: SelectMethod) -> Certificate[FloatArray]:
        """Return intervals that hold for all candidates at once."""
        if method == "rademacher":
            return finite_class.bound_all(self.mean, self._complexity, self.budget)
        return union.bound_all(self._by(method), self._each(method, 2))

    def contenders(self, method: SelectMethod) -> tuple[BoolArray, Ledger]:
        """Mark the candidates that could be best."""
        if method == "adaptive":
            return adaptive.could_be_best(self.mean, self.budget, seed=self.seed)
        return union.could_be_best(self.metric, self.budget, tried=self.tried)

    def bad_end(self, certificate: Certificate[float]) -> float:
        """Return the limit that is a promise."""
        return getattr(certificate, self.metric.bad_side)

    def alternative(self, method: SelectMethod) -> Alternative:
        """Say what another method would have promised."""
        pick, certificate = self.best(method)
        name = self.mean.scores.names[pick]
        return Alternative(method, certificate.ledger.guarantee, name, self.bad_end(certificate))

    def examples_needed(self, gap: float | None) -> ExamplesNeeded:
        """Say about how many examples would separate the leaders."""
        pairing = Pairing.observe(self.mean, self.budget, tried=self.tried, power=DEFAULT_POWER)
        span = self.mean.units.span
        gap = gap or span * pairing.next_gap(self.mean.scores.n)
        return ExamplesNeeded(gap, DEFAULT_POWER, pairing.examples_for(gap / span))
