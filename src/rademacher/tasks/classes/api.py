"""Guarantees for every function of a class at once."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from rademacher.classes.base import Builtin, FunctionClass, as_builtin, is_class
from rademacher.complexity.deviation import (
    population_ceiling,
    population_deviation,
    require_evidence,
    sharp_deviation,
    textbook_deviation,
    tight_deviation,
    variance_deviation,
)
from rademacher.complexity.estimators import best_evidence, upper_bound
from rademacher.complexity.growth import growth_deviation, require_count
from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.complexity.rules import closed_form, known_bounds
from rademacher.core import checks
from rademacher.core.budget import Budget, Ledger
from rademacher.core.cluster import joining
from rademacher.core.errors import InputError, counted
from rademacher.core.estimates import Evidence, Exact, MonteCarlo, Step, shown_value
from rademacher.core.flags import option
from rademacher.core.options import DEFAULT_DELTA, Bounds, ClassName, Form
from rademacher.tables.options import EXAMPLE_OPTIONS, ReadOptions, takes
from rademacher.tasks.classes.result import ClassCertificate, ComplexityKind, PopulationComplexity
from rademacher.tasks.classes.simulated import simulate_population
from rademacher.tasks.classes.subject import assumptions_of, declared_range, subject_of

_STATEMENT = "deviation of every function"
_THEOREMS = {"tight": tight_deviation, "sharp": sharp_deviation, "textbook": textbook_deviation}
_SUPPLIED = "The complexity that was supplied is that of this class, or of a larger one."
_TWO_VALUES = "Every function takes the same two values, on any example."


@takes(EXAMPLE_OPTIONS)
def certify(
    function_class: Any,
    *,
    delta: float = DEFAULT_DELTA,
    bounds: Bounds | None = None,
    sides: int = 2,
    method: Form = "tight",
    complexity: Evidence | PopulationComplexity | None = None,
    population_complexity: float | PopulationComplexity | None = None,
    draws: int | None = None,
    rng: Rng = None,
    kind: ClassName | None = None,
    column: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = None,
    radius: float | None = None,
    depth: int | None = None,
    count: int | None = None,
    constant: float | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> ClassCertificate:
    """Bound how far any function's true mean can be from its sample mean.

    Parameters
    ----------
    function_class
        A class that was fixed before the sample was seen. Or `Scores`, for the finite class of
        their columns; or a path or a data frame, for the class of that `kind` on its numbers.
    delta
        The chance that the guarantee fails.
    bounds
        The range of every function on any example. A table with no range gets its complexity
        alone, and an infinite deviation.
    sides
        2, or 1 to cover only true means above sample means.
    method
        The theorem, chosen before looking. "growth" counts the patterns of a class with two
        values, and needs no signs. The others use the Rademacher complexity: "tight" is usually
        the least of them, "variance" suits rare losses, and "sharp" and "textbook" are simpler.
    complexity
        The complexity, if you have it. By default it is found by the tightest route.
    population_complexity
        What `population_complexity` returned, whose chance of failure is paid out of `delta`; it
        is taken again at half of `delta` if it had more. Or a number that certainly bounds it.
    draws, rng
        The number of sign vectors, and their seed.
    kind
        For a table, the class on its numbers: "finite" (the default, one function a column),
        "thresholds", "intervals", "stumps", "rectangles", "trees", "halfspaces", "lipschitz", "l1",
        "l2" or "kernel".
    column, exclude
        For a table: the columns to use, or those to leave out.
    radius
        For "l1", "l2" and "kernel": the ball's radius. By default, 1.
    depth
        For "trees": the most cuts on the way to a leaf. By default, 2.
    count
        For "intervals": the most intervals in a union. By default, 1.
    constant
        For "lipschitz": the most that a function may change for each unit of the column.
    scheduler
        The address of a Dask scheduler, whose workers then read large files.
    **options
        How to read a table: `where`, `metric`, `filter`, `decimal`, `id` and `allow_repeats`, as
        in `read`. `Scores` take only `allow_repeats`.

    Returns
    -------
    ClassCertificate
        The bound in `deviation`, and the complexity that it rests on in `value`.

    Examples
    --------
    >>> round(rd.certify(rd.Intervals(range(1000)), method="growth").deviation, 3)
    0.105
    """
    delta, sides = checks.delta(delta), checks.count(sides, "sides", most=2)
    checks.choice(method, "method", Form)
    supplied = _supplied(complexity, population_complexity, method, draws=draws, rng=rng)

    reading = {"kind": kind, "column": column, "exclude": exclude, "radius": radius}
    shape = {"depth": depth, "count": count, "constant": constant}
    with joining(scheduler):
        family, bounds, design, notes = subject_of(
            function_class, bounds, scheduler, **reading, **shape, **ReadOptions(**options).given()
        )
        if method == "growth":
            require_count(family, f"Use {option('method', 'tight')}.")
        evidence = _evidence(family, method, draws, rng) if supplied is None else supplied
    budget, paid_sides = Budget(delta), 1 if method == "tight" and family.mirrored else sides
    # The class and the options decide this. The smaller of two bounds would not be free.
    is_free = method == "tight" and supplied is None and draws is None
    worst = family.worst_complexity() if is_free else None
    if isinstance(evidence, PopulationComplexity):
        evidence, deviation, ledger = _by_population(family, evidence, bounds, budget, paid_sides)
    else:
        basis = evidence if worst is None else worst
        deviation, ledger = _deviation(family, basis, bounds, method, budget, paid_sides)
    found, value = _summary(evidence)
    closed = upper_bound(family)
    assumptions = assumptions_of(bounds, design) + family.assumptions
    if supplied is not None:
        assumptions += (_SUPPLIED,)
    if method == "growth":
        assumptions += (_TWO_VALUES,)
    if bounds is None:
        rule = family.range_rule or "A finite class defaults to 0 to 1 only if it lies there."
        notes += (
            "No range was declared, so there is no bound on the deviation. Give one with "
            f"{option('bounds', like='LOW HIGH')}. {rule}",
        )
    return ClassCertificate(
        function_class=family.label,
        kind=found,
        value=value,
        draws=evidence.draws if isinstance(evidence, MonteCarlo) else None,
        seed=evidence.seed if isinstance(evidence, MonteCarlo) else None,
        upper_bound=closed.value,
        derivation=closed.derivation,
        simple_bound=_simple_bound(family, value) if found == "exact" else None,
        deviation=deviation,
        vacuous=bounds is None or deviation >= bounds[1] - bounds[0],
        sides=sides,
        bounds=bounds,
        n=family.n,
        delta=delta,
        method=method,
        guarantee="proved",
        assumptions=assumptions,
        ledger=ledger,
        notes=notes + family.doubts(),
    )


def _supplied(
    complexity: Evidence | PopulationComplexity | None,
    population: float | PopulationComplexity | None,
    method: Form,
    **sampling: Any,
) -> Evidence | PopulationComplexity | float | None:
    """Return the complexity that the caller gave, and refuse options that it leaves unused."""
    if population is None and isinstance(complexity, PopulationComplexity):
        complexity, population = None, complexity
    if population is not None:
        other_form = None if method in ("tight", "sharp") else method
        reason = "with population_complexity"
        checks.unused(reason, complexity=complexity, **sampling, method=other_form)
        if isinstance(population, PopulationComplexity):
            return population
        return checks.non_negative(population, "population_complexity")
    if method == "growth":
        checks.unused("with the method growth, which counts patterns", complexity=complexity)
    if complexity is not None:
        require_evidence(complexity)
        checks.unused("with a complexity that is already known", **sampling)
    return complexity


def _evidence(family: Builtin, method: Form, draws: int | None, rng: Rng) -> Evidence:
    """Growth only shows the complexity, so it draws no signs unless they are asked for."""
    if method == "growth" and draws is None:
        return closed_form(family)
    return best_evidence(family, draws=draws, rng=rng)


def _simple_bound(family: Builtin, exact: float) -> Step | None:
    """Return the least known bound that is not the exact value over again."""
    return next((step for step in known_bounds(family) if step.value > exact * (1 + 1e-9)), None)


def _deviation(
    family: Builtin,
    evidence: Evidence | float,
    bounds: Bounds | None,
    method: Form,
    budget: Budget,
    sides: int,
) -> tuple[float, tuple[Ledger, ...]]:
    """Apply the theorem. A plain number is a bound on the population's complexity."""
    if not isinstance(evidence, float | int) and evidence.n != family.n:
        raise InputError(
            f"That complexity is for {evidence.n:,} examples, and the class has {family.n:,}."
        )
    if bounds is None:
        return math.inf, ()
    shared: dict[str, Any] = {"budget": budget, "span": bounds[1] - bounds[0], "sides": sides}
    if method == "growth":
        # Wider bounds from the caller do not move the class's own two values apart.
        low, high = family.bounds or bounds
        shared["span"] = high - low
        deviation, ledger = growth_deviation(require_count(family), family.n, _STATEMENT, **shared)
    elif isinstance(evidence, float | int):
        deviation, ledger = population_deviation(evidence, family.n, _STATEMENT, **shared)
    elif method == "variance":
        square = family.mean_square_from(bounds[0])
        deviation, ledger = variance_deviation(evidence, _STATEMENT, mean_square=square, **shared)
    else:
        deviation, ledger = _THEOREMS[method](evidence, _STATEMENT, **shared)
    return deviation, (ledger,)


def _by_population(
    family: Builtin,
    population: PopulationComplexity,
    bounds: Bounds | None,
    budget: Budget,
    sides: int,
) -> tuple[float, float, tuple[Ledger, ...]]:
    """Return a ceiling on the population's complexity, the deviation, and a ledger for both."""
    if (population.function_class, population.n) != (family.label, family.n):
        raise InputError(
            f"That population complexity is for {population.function_class} on "
            f"{counted(population.n, 'example')}, not {family.label} on {family.n:,}. Compute it "
            "for this class, on samples of this size."
        )
    # Neither share depends on the sample.
    share = min(population.delta, budget.delta / 2)
    first, rest = budget.split(share, budget.delta - share)
    ceiling, paid = population._ceiling_at(first)
    deviation, ledgers = _deviation(family, ceiling, bounds, "sharp", rest, sides)
    ledgers = tuple(budget.ledger(_STATEMENT, *paid.spends, *each.spends) for each in ledgers)
    return ceiling, deviation, ledgers


def population_complexity(
    source: FunctionClass | Callable[[np.random.Generator], FunctionClass],
    *,
    delta: float = DEFAULT_DELTA,
    samples: int | None = None,
    rng: Rng = None,
) -> PopulationComplexity:
    """Bound the complexity averaged over all samples of the same size.

    Parameters
    ----------
    source : FunctionClass or callable
        The class on the one sample that you have, which gives an upper limit. Or a function that
        takes a random generator and returns the class on a fresh sample, which gives limits on
        both sides. The class needs a declared range.
    delta : float, default 0.05
        The chance that the limits fail.
    samples : int, optional
        How many fresh samples a callable is asked for. By default, 200.
    rng : int or numpy.random.Generator, optional
        The seed. By default it is a built-in one, and the result records it.

    Returns
    -------
    PopulationComplexity
        The `estimate`, between `low` and `high`. `certify` accepts it as `population_complexity`.

    Examples
    --------
    >>> def fresh(rng):
    ...     return rd.Thresholds(rng.random(100))
    >>> found = rd.population_complexity(fresh, samples=20, rng=0)
    >>> found.low < rd.exact(rd.Thresholds(range(100))).value < found.high
    True
    """
    delta, seed = checks.delta(delta), resolve_seed(rng)
    if callable(source) and not is_class(source):
        samples = checks.count(200 if samples is None else samples, "samples", most=10**7)
        return simulate_population(source, delta, samples, seed)
    checks.unused("with a class on one sample", samples=samples)
    family = as_builtin(source)
    low, high = declared_range(family, None)
    evidence = best_evidence(family, draws=None, rng=seed)
    ceiling_at = partial(population_ceiling, evidence, span=high - low)
    ceiling, ledger = ceiling_at(Budget(delta))
    return PopulationComplexity(
        function_class=family.label,
        estimate=shown_value(evidence),
        low=0.0,
        high=ceiling,
        samples=1,
        n=family.n,
        delta=delta,
        method="one sample",
        guarantee="proved",
        assumptions=assumptions_of((low, high)) + family.assumptions,
        _ceiling_at=ceiling_at,
        ledger=(ledger,),
        seed=seed if isinstance(evidence, MonteCarlo) else None,
    )


def representativeness(function_class: FunctionClass, truth: Any, *, sides: int = 2) -> float:
    """Return the true largest gap between a true mean and a sample mean: what `certify` bounds.

    Parameters
    ----------
    function_class : Finite, L1Ball, L2Ball, Thresholds or Intervals
        The class on the sample.
    truth : array or callable
        The true mean of each column for the first three, and the true CDF for the last two.
    sides : {2, 1}, default 2
        With 1, only true means above sample means count.

    Returns
    -------
    float
        The largest gap over all the functions.

    Examples
    --------
    >>> rd.representativeness(rd.Finite([[0, 1], [1, 1]]), [0.5, 0.75])
    0.25
    """
    above, below = as_builtin(function_class).largest_gaps(truth)
    return above if checks.count(sides, "sides", most=2) == 1 else max(above, below)


def _summary(evidence: Evidence | float) -> tuple[ComplexityKind, float]:
    if isinstance(evidence, float | int):
        return "population", evidence
    kinds: dict[type, ComplexityKind] = {Exact: "exact", MonteCarlo: "monte_carlo"}
    return kinds.get(type(evidence), "upper_bound"), shown_value(evidence)
