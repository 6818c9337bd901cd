"""Limits that hold at every row, and a stop as soon as a question is decided."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, Question, counted
from rademacher.core.flags import as_given, option
from rademacher.core.options import DEFAULT_DELTA
from rademacher.core.progress import announce
from rademacher.core.scores import Provenance
from rademacher.core.units import Units
from rademacher.io.streams import Stream
from rademacher.io.trials import with_tried_answers
from rademacher.tables import signs
from rademacher.tables.arrivals import Arrivals, with_columns
from rademacher.tables.batch import Batch, stacked
from rademacher.tables.declarations import ASSUMED_RANGE, Demands
from rademacher.tables.options import STREAM_OPTIONS, ReadOptions, takes
from rademacher.tables.pairs import Asked
from rademacher.tables.repeats import ALLOWED
from rademacher.tables.roles import ScoreTable
from rademacher.tables.score_tables import score_tables
from rademacher.tables.table import Table
from rademacher.tasks.watching.monitor import Alarm, Monitor, requiring, within
from rademacher.tasks.watching.result import Outcome, Watch, Watched

DEFAULT_HORIZON = 1_000_000
_HIGHEST_TARGET = 1 - 1e-9
_ASSUMPTIONS = (
    "The rows are in order of time, and none was chosen, moved or left out for its score.",
    "The rows may drift. A true mean is the average, over the rows so far, of each score's "
    "expectation given the earlier rows. It says nothing of later rows.",
    "Looking again at a longer stream is free. Changing the question or the first row is not.",
)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the rows had proved by then. The limits hold wherever one stops."""

    def __init__(self, result: Watch) -> None:
        super().__init__()
        self.result = result


@takes(STREAM_OPTIONS)
def watch(
    scores: object,
    *,
    floor: float | None = None,
    ceiling: float | None = None,
    require: float | None = None,
    epsilon: float | None = None,
    horizon: int | None = None,
    delta: float = DEFAULT_DELTA,
    **options: Any,
) -> Watch:
    """Follow scores as they arrive, and stop as soon as one question is decided.

    The limits hold for every column and at every row at once, so one may look as often as one
    likes. The rows may drift. Give at most one of `floor`, `ceiling`, `require` and `epsilon`.
    docs/proofs/watch.md has the proofs.

    Parameters
    ----------
    scores : path, iterator, data frame or array
        One row per example, in order of time. An iterator yields numbers, rows or dicts. A path
        may be a pipe, or a file that is still being written.
    floor : float, optional
        Raise an alarm if a true mean has provably fallen below this at some point.
    ceiling : float, optional
        Where lower is better: raise an alarm if a true mean has provably risen above this.
    require : float, optional
        Pass once every mean so far is provably at least this good. Fail once any is worse.
    epsilon : float, optional
        Stop once every true mean is within this of its estimate.
    horizon : int, optional
        The most rows that an alarm will see, 1,000,000 by default. A longer stream is an error.
    delta : float, default 0.05
        The chance that any limit is ever wrong; and, apart from that, of any false alarm.
    missing : {"refuse", "worst"}, optional
        What to do about an empty score: refuse it (the default), or give it the worst score.
    **options
        How to read the rows, such as `score`.

    Returns
    -------
    Watch
        Each column's limits, the verdict, and the number of rows that it took.

    Raises
    ------
    InputError
        For a bad cell, a gap or a repeated id before the decision, or a row past the horizon.

    Examples
    --------
    >>> import itertools
    >>> import rademacher as rd
    >>> result = rd.watch(itertools.cycle([1, 1, 1, 0]), require=0.6)
    >>> result.verdict, result.row
    ('pass', 107)
    """
    given = {"floor": floor, "ceiling": ceiling, "require": require, "epsilon": epsilon}
    terms = _terms(given, horizon, checks.delta(delta), ReadOptions(**options))
    monitor = terms.monitor(1)
    # The monitor is replaced once the columns are known, so it is looked up at each call.
    stream = Stream(lambda: monitor.patience())
    head, batches = _with_head(stream.batches(scores, terms.options), stream)
    read = _find_roles(Table.of(head, stream.usual_marks), terms)
    monitor = terms.monitor(len(read.roles.scores))
    arrivals = Arrivals(read, terms.options)
    try:
        for values in chain.from_iterable(map(arrivals.scores, batches)):
            room = len(values) if terms.horizon is None else terms.horizon - monitor.n
            monitor.take(terms.to_unit(values[:room]))
            if monitor.is_decided:
                return _result(monitor, terms, read, ())
            if room < len(values):
                raise Question(
                    f"Row {monitor.n + 1:,} of {head.source} is past the horizon, so a false alarm "
                    "is no longer paid for. Fix a longer horizon, and keep to it.",
                    {"Watch ten times as many rows": {"horizon": 10 * monitor.n}},
                )
            mean = terms.from_unit(monitor.worst / monitor.n)[0]
            announce(f"Row {monitor.n:,}, mean {mean:.4g}")
    except KeyboardInterrupt:
        if not monitor.n:
            raise
        note = f"Interrupted after row {monitor.n:,}. The answer is about the rows so far."
        raise Interrupted(_result(monitor, terms, read, (note,))) from None
    return _result(monitor, terms, read, tuple(stream.notes))


@dataclass(frozen=True)
class _Terms:
    """The question, checked, and the map from scores to the range 0 to 1 with 1 the best."""

    question: str | None
    value: float
    horizon: int | None
    delta: float
    options: ReadOptions

    def __post_init__(self) -> None:
        # Any nearer to 1, rounding could not tell the target from the best score.
        if self.question not in (None, "epsilon") and self.to_unit(self.value) > _HIGHEST_TARGET:
            raise InputError(
                f"{self.question} is within a billionth of the range from the best possible score, "
                "which is too near to judge. Ask for less, or declare narrower bounds."
            )

    @property
    def units(self) -> Units:
        return Units(self.options.score_range, self.options.better or "higher")

    def to_unit(self, values: Any) -> FloatArray:
        units = self.units
        return np.subtract(values, units.worst, dtype=np.float64) / (units.sign * units.span)

    def from_unit(self, values: FloatArray) -> FloatArray:
        units = self.units
        return np.clip(units.worst + units.sign * units.span * values, *units.bounds)

    def monitor(self, columns: int) -> Monitor:
        budget, target = Budget(self.delta), float(self.to_unit(self.value))
        if self.horizon is not None:
            return Monitor(columns, budget, alarm=Alarm(target, self.horizon, columns, budget))
        if self.question == "epsilon":
            return Monitor(columns, budget, within(self.value / self.units.span))
        return Monitor(columns, budget, requiring(target) if self.question else None)


def _terms(
    given: dict[str, float | None], horizon: int | None, delta: float, options: ReadOptions
) -> _Terms:
    asked = [name for name, value in given.items() if value is not None]
    if len(asked) > 1:
        raise InputError(f"Ask one question at a time, not {' and '.join(map(as_given, asked))}.")
    if options.missing == "drop":
        raise InputError(
            f"Dropping rows could hide a fall. Use {option('missing', 'worst')} in place of "
            f"{option('missing', 'drop')}."
        )
    if options.rows == "candidates":
        raise InputError(
            f"watch takes every row as one example. Leave out {option('rows', 'candidates')}."
        )
    low, high = options.score_range
    if not np.isfinite(high - low):
        raise InputError("watch needs finite bounds: the least and the most that a score could be.")
    question, value = next(iter(asked), None), low
    if question == "epsilon":
        value = checks.inside(given[question], question, (0.0, high - low))
    elif question is not None:
        value = checks.number(given[question], question)
        if not low < value < high:
            raise InputError(
                f"{as_given(question)} must lie strictly between the bounds, {low:g} and {high:g}, "
                f"not {value:g}. Write a percentage as a fraction, or declare the range with "
                f"{option('bounds', like='LOW HIGH')}."
            )
    if question not in ("floor", "ceiling"):
        checks.unused("without a floor or a ceiling, as limits hold for ever", horizon=horizon)
        return _Terms(question, value, None, delta, options)
    if options.better == ("lower" if question == "floor" else "higher"):
        other = "ceiling" if question == "floor" else "floor"
        raise Question(
            f"Where {options.better} is better, the alarm is a {other}.",
            {f"Watch a {other}": {question: None, other: value}},
        )
    options = replace(options, better="lower") if question == "ceiling" else options
    horizon = checks.count(DEFAULT_HORIZON if horizon is None else horizon, "horizon")
    return _Terms(question, value, horizon, delta, options)


def _with_head(batches: Iterator[Batch], stream: Stream) -> tuple[Batch, Iterator[Batch]]:
    """Return the first rows, and every batch. A fault among those rows waits for its turn."""
    taken: list[Batch] = []
    fault = None
    try:
        for batch in batches:
            taken.append(batch)
            if sum(each.n for each in taken) >= stream.head_rows:
                break
    except InputError as error:
        fault = error
    if not taken:
        raise fault or InputError("The input has no whole row yet. Run again once it has one.")

    def every_batch() -> Iterator[Batch]:
        yield from chain(taken, batches)
        if fault is not None:
            raise fault

    names = list(dict.fromkeys(name for each in taken for name in each.names))
    first = [with_columns(each.first(stream.head_rows), names) for each in taken]
    return stacked(first, taken[0].source).first(stream.head_rows), every_batch()


def _find_roles(head: Table, terms: _Terms) -> ScoreTable:
    """Return the columns' roles, once the first rows leave no doubt of them or of the direction."""
    is_numbered = all(name == str(place) for place, name in enumerate(head.head.names))

    def read(options: ReadOptions, _: Asked) -> ScoreTable:
        if terms.question == "floor" and options.better == "lower":
            raise InputError("A floor is for scores where higher is better.")
        reading = replace(options, rows="examples") if is_numbered else options
        found = score_tables([head], reading)[0]
        names = found.roles.scores
        columns = map(found.table.head.column, names)
        provenance = Provenance(
            score=names[0] if options.score and len(names) == 1 and not is_numbered else None,
            has_direction=options.better is not None,
            has_range=options.bounds is not None or all(map(signs.is_binary, columns)),
        )
        # A floor itself says that higher is better, so only a name that says otherwise is doubted.
        demands = Demands(is_gate=terms.question == "require")
        demands.check(provenance, options.better or "higher", names, options)
        # An offered answer must read these rows. The caller's own may decide before a fault.
        if options is not terms.options:
            list(Arrivals(found, options).scores(head.head))
        return found

    return with_tried_answers(read, [[head]], terms.options, Asked())


def _result(monitor: Monitor, terms: _Terms, read: ScoreTable, notes: tuple[str, ...]) -> Watch:
    names, options, alarm = read.roles.scores, terms.options, monitor.alarm
    unit, (rows, trail) = monitor.limits(), monitor.trail()
    order = [0, 2, 1] if options.better == "lower" else [0, 1, 2]
    verdict: Outcome | None = None
    culprit = None
    if alarm is not None and monitor.is_decided:
        verdict, culprit = "fail", names[alarm.column]
    elif terms.question in ("require", "epsilon"):
        verdict = "pass" if monitor.is_decided else "inconclusive"
        target = terms.to_unit(terms.value)
        if terms.question == "require" and monitor.is_decided and unit[0].min() < target:
            verdict, culprit = "fail", names[int(unit[2].argmin())]
    budget = Budget(terms.delta)
    ledger = [budget.ledger("the limits", monitor.spend)]
    if alarm is not None:
        ledger.append(budget.ledger("the alarm", alarm.spend))
    if gaps := int(monitor.gaps.sum()):
        notes += (f"{counted(gaps, 'gap')} took the worst score, and the best in the other limit.",)
    columns = zip(names, *terms.from_unit(unit)[order].tolist(), strict=True)
    return Watch(
        candidates=tuple(Watched(*each) for each in columns),
        verdict=verdict,
        finished=monitor.is_decided,
        row=monitor.n if monitor.is_decided else None,
        culprit=culprit,
        question=terms.question,
        target=None if terms.question is None else terms.value,
        horizon=terms.horizon,
        better=options.better or "higher",
        bounds=options.score_range,
        filled=gaps,
        _rows=rows,
        _trail=terms.from_unit(trail)[order],
        n=monitor.n,
        delta=terms.delta,
        method="confidence sequence",
        guarantee="proved",
        assumptions=(*_ASSUMPTIONS, *([] if options.bounds else [ASSUMED_RANGE])),
        notes=(*read.roles.notes, *([ALLOWED] if options.allow_repeats else []), *notes),
        ledger=tuple(ledger),
    )
