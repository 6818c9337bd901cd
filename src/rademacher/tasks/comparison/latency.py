"""The gate on a quantile of two samples, such as two runs' p99 latency."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, Question, counted, listing, quote
from rademacher.core.flags import as_given, option
from rademacher.core.options import UNBOUNDED, Better
from rademacher.core.result import ONE_LOOK
from rademacher.core.scores import Provenance
from rademacher.inequalities import quantile_difference
from rademacher.inference.design import STEADY
from rademacher.inference.gate import outcome_of
from rademacher.inference.terms import Gate
from rademacher.io.samples import TimedRun, read_two_samples
from rademacher.report.phrases import percentile
from rademacher.tables.declarations import require_alike
from rademacher.tables.failures import are_too_many
from rademacher.tables.options import SAMPLE_OPTIONS, ReadOptions
from rademacher.tables.samples import Sample, notes_on_order
from rademacher.tables.units import Limit, Unit, check_unit, limit_of
from rademacher.tables.words import is_cost, suggests_higher
from rademacher.tasks.comparison.conclusion import rows_to_decide, spend_on
from rademacher.tasks.comparison.result import Comparison, Difference

_INDEPENDENT = (
    "Each run's values are independent draws from one distribution, and the two runs are by design "
    "independent of each other. Drift, warm-up and queueing can break this."
)
_RELATED = (
    "Each run's values are independent draws from one distribution. Drift, warm-up and queueing "
    "can break this. The two runs may share examples, and the limits allow for that."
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
    quantile, limit = checks.fraction(gate.quantile, "quantile"), limit_of(gate.margin, "margin")
    budget, shared = gate.for_pass, gate.for_regression
    if shared.delta < (smallest := quantile_difference.SMALLEST_DELTA):
        raise InputError(f"For a quantile, {as_given('delta')} must be at least {smallest:g}.")
    before, after = _read(scores, other, reading, gate)
    changes = after.changes_from(before)
    require_alike(Provenance(changes=changes), allow_changes=reading.allow_changes)
    unit, allowed = _unit_of(before, after, limit), limit[0]
    better = checks.choice(reading.better or _direction(before, after, quantile), "better", Better)

    related = before.shares_examples(after)
    assumptions = [_RELATED if related else _INDEPENDENT]
    if before.sample.order.is_dependent() or after.sample.order.is_dependent():
        budget, shared = (replace(each, guarantee="approximate") for each in (budget, shared))
        assumptions = [STEADY] if related else [STEADY, _APART]
    inequality = f"order statistics, by a {'union' if related else 'product'} of two tails"
    below, lower = spend_on("lower", budget, inequality)
    above, upper = spend_on("upper", shared, inequality)
    least_gain = partial(quantile_difference.difference_lower, q=quantile, related=related)
    low = least_gain(*_against(before.sample, after.sample, better), delta=below.chance)
    loss = least_gain(*_against(after.sample, before.sample, better), delta=above.chance)
    was, now = before.sample.quantile(quantile), after.sample.quantile(quantile)
    ordered = (was, now) if better == "lower" else (now, was)
    gain = Difference(quantile_difference.written_difference(*ordered), low, 0.0 - loss)
    verdict = outcome_of(gain.low, gain.high, allowed)

    # Failures past the quantile's own tail could fill it.
    tail = 1 - quantile if better == "lower" else quantile
    is_met = verdict == "pass" or (verdict == "inconclusive" and gate.allow_inconclusive)
    if is_met and are_too_many(after.sample.failed, after.sample.n, tail):
        raise InputError(
            f"{after.name} cannot pass with so many failed requests. {_on_failures(after)}"
        )
    notes = [f"{run.name}: {_on_failures(run)}" for run in (before, after) if run.sample.failed]
    if notes:
        notes.append(_FAILURES_NOTE)
    needed, n = None, before.sample.n + after.sample.n
    if verdict == "inconclusive":
        run, end = (after, gain.low) if gain.estimate >= -allowed else (before, gain.high)
        if run.sample.failed > tail * run.sample.n:
            name = percentile(quantile)
            notes.append(f"{run.name} failed too often to have a {name}, however many rows.")
        elif math.isfinite(gain.estimate - end):
            needed = rows_to_decide(n, gain, allowed, gate.delta)
        else:
            needed, advice = _rows_to_bound(before.sample, after.sample, quantile, gate, related)
            notes += advice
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
        scoring_changes=changes,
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
        n=n,
        delta=budget.delta,
        method="exact",
        guarantee=budget.guarantee,
        assumptions=(*assumptions, ONE_LOOK),
        notes=tuple(dict.fromkeys([*notes, *before.notes, *after.notes, *on_order])),
        ledger=(lower, upper),
        _row="row",
    )


def _read(scores: object, other: object, reading: ReadOptions, gate: Gate) -> Sequence[TimedRun]:
    """Read the old run and the new, refusing the options that are about paired scores."""
    given = reading.given()
    names = (*SAMPLE_OPTIONS, "id") if isinstance(reading.id, str) else SAMPLE_OPTIONS
    kept = {name: given.pop(name) for name in names if name in given}
    clash = f"with {as_given('quantile')}"
    advice = f"In its place, name the values with {option('column')}"
    checks.unused(f"{clash}. {advice}", score=given.get("score"))
    elsewhere = ("better", "candidate", "allow_changes")
    rest = {name: value for name, value in given.items() if name not in elsewhere}
    advice = "Leave that out"
    if gate.among > 1:
        advice += ", and write it only in the checks that it is for"
    checks.unused(f"{clash}, which compares two samples of values. {advice}", **rest)
    return read_two_samples(
        scores,
        other,
        ReadOptions(**kept),
        gate.asked,
        column=gate.column,
        candidate=reading.candidate,
    )


def _direction(before: TimedRun, after: TimedRun, q: float) -> Better:
    """Adopt the logs' direction. Otherwise lower is better, unless something suggests not."""
    if before.better is not None and before.better == after.better:
        return before.better
    doubtful = [quote(run.title) for run in (before, after) if _may_be_higher(run, q)]
    if not doubtful:
        return "lower"
    raise Question(
        f"Is a higher or a lower {percentile(q)} better in {listing([*dict.fromkeys(doubtful)])}? "
        "Nothing says so, and the wrong guess would reverse the answer.",
        {"Higher is better": {"better": "higher"}, "Lower is better": {"better": "lower"}},
    )


def _may_be_higher(run: TimedRun, q: float) -> bool:
    if run.better != "higher" and (run.sample.unit == "s" or is_cost(run.title)):
        return False
    # A low quantile is the bad tail only where higher is better.
    return q < 0.5 or run.is_logged_score or suggests_higher(run.title)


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


def _against(rival: Sample, run: Sample, better: Better) -> tuple[FloatArray, FloatArray]:
    """Return two samples whose difference of quantiles is how much better `run` is than `rival`.

    The rival's failures are left out. The run's count as the worst values, so they cannot help it.
    """
    values, rivals = run.as_independent, rival.as_independent
    never = np.full(_independent_rows(run) - len(values), np.inf)
    if better == "lower":
        return rivals, np.append(values, never)
    return np.append(-never, values), rivals


def _independent_rows(sample: Sample) -> int:
    """Count the rows that a limit rests on. Failures keep their share of them, rounded up."""
    return -(-sample.n * len(sample.as_independent) // len(sample.values))


def _rows_to_bound(
    before: Sample, after: Sample, q: float, gate: Gate, related: bool
) -> tuple[int | None, list[str]]:
    """Return the rows in all that would give the gain a finite limit, and a note on them."""
    old_rows, new_rows = _independent_rows(before), _independent_rows(after)
    each = quantile_difference.rows_to_bound(old_rows, new_rows, q, gate.delta, related)
    if each is None or each <= min(old_rows, new_rows):
        return None, []  # It is the failures that leave the limit unbounded.
    rows = [before.rows_worth(each), after.rows_worth(each)]
    takes = f"{each:,} in each run"
    if rows != [each, each]:
        takes = f"about {rows[0]:,} in the old run and {rows[1]:,} in the new"
    note = (
        f"Too few rows to bound a difference of {percentile(q)}: that takes {takes}, "
        "and deciding may take more. A quantile nearer the median needs fewer."
    )
    return max(before.n, rows[0]) + max(after.n, rows[1]), [note]


def _quantity(after: TimedRun, q: float) -> str:
    """Name what is compared. The headline shows it, so the new run's failures belong here."""
    name = percentile(q) + (f" of {after.column}" if after.column else "")
    failed = f", {after.sample.failed:,} of {after.sample.n:,} new requests failed"
    return name + failed if after.sample.failed else name


def _on_failures(run: TimedRun) -> str:
    return " ".join(map(str, run.failures))


def _as_share(percent: float) -> float:
    return float(Decimal(repr(percent)).scaleb(-2))
