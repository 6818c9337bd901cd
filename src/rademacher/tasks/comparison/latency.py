"""The gate on a quantile of two independent samples, such as two runs' p99 latency."""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Ledger
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.options import UNBOUNDED, Better
from rademacher.core.result import ONE_LOOK
from rademacher.inequalities import quantile_difference
from rademacher.inference.design import STEADY
from rademacher.inference.gate import examples_by_scaling, outcome_of
from rademacher.inference.pilot import DEFAULT_POWER
from rademacher.inference.terms import Gate
from rademacher.io.samples import TimedRun, read_two_samples
from rademacher.report.phrases import percentile
from rademacher.tables.failures import are_too_many
from rademacher.tables.limit import Limit, check_unit, limit_of
from rademacher.tables.options import SAMPLE_OPTIONS, ReadOptions
from rademacher.tables.samples import Sample, notes_on_order
from rademacher.tables.units import Unit
from rademacher.tasks.comparison.result import Comparison, Difference

_INDEPENDENT = (
    "Each run's values are independent draws from one distribution, and the two runs are by design "
    "independent of each other. Drift, warm-up and queueing can break this."
)
_RELATED = (
    "Each run's values are independent draws from one distribution. Drift, warm-up and queueing "
    "can break this. The two runs share examples by design, and the limits allow for that."
)
_APART = "The two runs are by design independent of each other."
_FAILURES_NOTE = (
    "The observed values are of the successes. A pass counts the new run's failures as worse than "
    "any value, and a regression the old run's, so failures can bring about neither."
)
_UNITS = {None: "plain numbers", "s": "durations", "%": "percentages"}


def compare_quantiles(
    scores: object, other: object, reading: ReadOptions, gate: Gate
) -> Comparison:
    """Say whether the new run's quantile is worse than the old run's by more than a margin."""
    better = checks.choice(reading.better or "lower", "better", Better)
    quantile, limit = checks.fraction(gate.quantile, "quantile"), limit_of(gate.margin, "margin")
    budget, shared = gate.for_pass, gate.for_regression
    if shared.delta < quantile_difference.SMALLEST_DELTA:
        smallest = quantile_difference.SMALLEST_DELTA
        raise InputError(f"With quantile, delta must be at least {smallest:g}.")
    before, after = read_two_samples(
        scores,
        other,
        _filtering(reading),
        gate.asked,
        column=gate.column,
        candidate=reading.candidate,
    )
    unit, allowed = _unit_of(before, after, limit), limit[0]

    related = before.shares_examples(after)
    assumptions = [_RELATED if related else _INDEPENDENT]
    if before.sample.order.is_dependent() or after.sample.order.is_dependent():
        budget, shared = (replace(each, guarantee="approximate") for each in (budget, shared))
        assumptions = [STEADY] if related else [STEADY, _APART]
    low, below = _least_gain(before, after, quantile, better, budget, "lower", related)
    loss, above = _least_gain(after, before, quantile, better, shared, "upper", related)
    was, now = before.sample.quantile(quantile), after.sample.quantile(quantile)
    lead = quantile_difference.written_difference(
        *((was, now) if better == "lower" else (now, was))
    )
    gain = Difference(lead, low, 0.0 - loss)
    verdict = outcome_of(gain.low, gain.high, allowed)

    # Failures past the quantile's own tail could fill it.
    tail = 1 - quantile if better == "lower" else quantile
    is_met = verdict == "pass" or (verdict == "inconclusive" and gate.allow_inconclusive)
    if is_met and are_too_many(after.sample.failed, after.sample.n, tail):
        raise InputError(
            f"{after.name} cannot pass with so many failed requests. {_on_failures(after)}"
        )
    needed, advice = None, list[str]()
    if verdict == "inconclusive":
        needed, advice = _needed(
            before, after, quantile, tail, gain, allowed, budget.delta, related
        )

    failures = [f"{run.name}: {_on_failures(run)}" for run in (before, after) if run.sample.failed]
    failures += [_FAILURES_NOTE] * bool(failures)
    on_order = notes_on_order({quote(run.name): run.sample for run in (before, after)})
    # A comparison holds percentages as shares, whatever its metric.
    scaled = _as_share if unit == "%" else float
    return Comparison(
        verdict=verdict,
        gain=Difference(scaled(gain.estimate), scaled(gain.low), scaled(gain.high)),
        margin=scaled(allowed),
        old=before.name,
        new=after.name,
        old_estimate=scaled(was),
        new_estimate=scaled(now),
        needed=needed,
        better=better,
        bounds=UNBOUNDED,
        metric="quantile",
        quantile=quantile,
        quantity=_quantity(after, quantile),
        unit=unit,
        sample=f"{after.sample.n:,} and {counted(before.sample.n, 'row')}",
        old_effective_n=before.sample.order.effective_n,
        new_effective_n=after.sample.order.effective_n,
        allow_inconclusive=gate.allow_inconclusive,
        n=before.sample.n + after.sample.n,
        delta=budget.delta,
        method="exact",
        guarantee=budget.guarantee,
        assumptions=(*assumptions, ONE_LOOK),
        notes=tuple(dict.fromkeys([*failures, *advice, *before.notes, *after.notes, *on_order])),
        ledger=(below, above),
        _row="row",
    )


def _filtering(reading: ReadOptions) -> ReadOptions:
    """Return the options that choose rows, refusing those that are about paired scores."""
    given = reading.given()
    kept = {name: given.pop(name) for name in SAMPLE_OPTIONS if name in given}
    checks.unused("with quantile. Name the values with column", score=given.pop("score", None))
    rest = {name: value for name, value in given.items() if name not in ("better", "candidate")}
    checks.unused("with quantile, which compares two independent samples of values", **rest)
    return ReadOptions(**kept)


def _unit_of(before: TimedRun, after: TimedRun, margin: Limit) -> Unit | None:
    """Return the values' unit, refusing a margin that could be read in another."""
    units = ["s" if run.is_logged_time else run.sample.unit for run in (before, after)]
    if units[0] != units[1]:
        raise InputError(
            f"{quote(before.name)} holds {_UNITS[units[0]]} and {quote(after.name)} holds "
            f"{_UNITS[units[1]]}. Write both in one unit."
        )
    unit = "s" if after.is_logged_time else after.sample.unit
    # A log's times are plain numbers of seconds, so the margin may be one too.
    if not (before.is_logged_time and after.is_logged_time and margin[1] is None):
        check_unit(margin, after.column or after.name, unit, "margin")
    return unit


def _least_gain(
    rival: TimedRun,
    run: TimedRun,
    q: float,
    better: Better,
    budget: Budget,
    end: str,
    related: bool,
) -> tuple[float, Ledger]:
    """Return a lower limit on how much better `run` is than `rival`, whose failures are left out.

    The run's own failures count as the worst of values, so they cannot help it.
    """
    beyond = "below" if end == "lower" else "above"
    tails = "union" if related else "product"
    spend = budget.spend(
        f"the true gain is {beyond} its {end} limit", f"order statistics, by a {tails} of two tails"
    )
    values, rivals = run.sample.as_independent, rival.sample.as_independent
    never = np.full(_independent_rows(run.sample) - len(values), np.inf)
    samples: tuple[FloatArray, FloatArray]
    if better == "lower":
        samples = rivals, np.append(values, never)
    else:
        samples = np.append(-never, values), rivals
    least = quantile_difference.difference_lower(*samples, q, delta=spend.chance, related=related)
    return least, budget.ledger(f"{end} limit on the gain", spend)


def _independent_rows(sample: Sample) -> int:
    """Count the rows that a limit rests on. Failures keep their share of them, rounded up."""
    return -(-sample.n * len(sample.as_independent) // len(sample.values))


def _needed(
    before: TimedRun,
    after: TimedRun,
    q: float,
    tail: float,
    gain: Difference,
    margin: float,
    delta: float,
    related: bool,
) -> tuple[int | None, list[str]]:
    """Return the rows in all that would decide, or else bound the gain; and a note on them."""
    n, distance = before.sample.n + after.sample.n, abs(gain.estimate + margin)
    is_promising = gain.estimate >= -margin
    run = after if is_promising else before
    if run.sample.failed > tail * run.sample.n:
        return None, [f"{run.name} failed too often to have a {percentile(q)}, however many rows."]
    width = gain.estimate - gain.low if is_promising else gain.high - gain.estimate
    if math.isfinite(width):
        if not 1e-9 * width < distance < math.inf:
            return None, []
        scaled = examples_by_scaling(n, width, distance, delta=delta, power=DEFAULT_POWER)
        return max(scaled, math.ceil(1.2 * n)), []
    samples = before.sample, after.sample
    old_rows, new_rows = map(_independent_rows, samples)
    each = quantile_difference.rows_to_bound(old_rows, new_rows, q, delta, related)
    if each is None or each <= min(old_rows, new_rows):
        return None, []  # It is the failures that leave the limit unbounded.
    rows = [sample.rows_worth(each) for sample in samples]
    takes = f"{each:,} in each run"
    if rows != [each, each]:
        takes = f"about {rows[0]:,} in the old run and {rows[1]:,} in the new"
    note = (
        f"Too few rows to bound a difference of {percentile(q)}: that takes {takes}, "
        "and deciding may take more. A quantile nearer the median needs fewer."
    )
    return max(before.sample.n, rows[0]) + max(after.sample.n, rows[1]), [note]


def _quantity(after: TimedRun, q: float) -> str:
    """Name what is compared. The headline shows it, so the new run's failures belong here."""
    name = percentile(q) + (f" of {after.column}" if after.column else "")
    return name + (
        f", {after.sample.failed:,} of {after.sample.n:,} new requests failed"
        * bool(after.sample.failed)
    )


def _on_failures(run: TimedRun) -> str:
    return " ".join(map(str, run.failures))


def _as_share(percent: float) -> float:
    return float(Decimal(repr(percent)).scaleb(-2))
