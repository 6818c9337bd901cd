"""A load test's own record of failed requests, whose latencies can make a service look fast."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from rademacher.core.errors import counted, quote
from rademacher.tables.batch import Batch
from rademacher.tables.table import Table
from rademacher.tables.where import meaning

_ERROR = re.compile(r"(is|has)?(err|error|exception|failure|failed)s?(code|msg|message|type)?")
_SUCCESS = re.compile(r"(is)?(success|successful|succeeded)")
_STATUS = re.compile(r"(http|response)?(status|statuscode)|(http|response)code")
_EXIT = re.compile(r"(?i)(exit|return)[\W_]?(code|status)")
_FAILED = re.compile(r"ko|.*(error|fail|timeout|timed.out|exception|refused).*")
_FINE = ("ok", "success", "-", "no error")
_MOST_FAILED = 0.05
_MOST_CODES = 20
_MOST_CONDITIONS = 8

_Judge = Callable[[Collection[str]], list[str]]


@dataclass(frozen=True)
class Failures:
    """How many of the rows one column marks as failed, and the options that leave them out."""

    column: str
    failed: int
    rows: int
    where: str | None
    """None if no row would be left."""

    def __str__(self) -> str:
        found = (
            f"{self.failed:,} of {counted(self.rows, 'row')} ({self.failed / self.rows:.1%}) "
            f"FAILED, by the column {quote(self.column)}. Failures can make a service look fast."
        )
        if self.where is None:
            return found
        return f"{found} To describe only the successes, add {self.where}"


def are_too_many(failed: int, rows: int, tail: float) -> bool:
    """Whether a gate may not pass: failures could fill the quantile's tail, or are not rare."""
    return failed > min(tail, _MOST_FAILED) * rows


def failures_in(table: Table, used: Collection[str]) -> list[Failures]:
    """Count the failures in each column that records them, unless the user has dealt with it."""
    return [
        Failures(
            name,
            sum(counts[x] for x in failed),
            counts.total(),
            leaving_out(name, failed, counts.keys() - failed),
        )
        for name, failed, counts in _judged(table, used, _judge_for)
    ]


def failed_labels(table: Table, used: Collection[str]) -> dict[str, list[str]]:
    """Return the labels that mark a failure in each such column, or in one of exit codes."""

    def judge_for(name: str) -> _Judge | None:
        return _bad_exits if _EXIT.fullmatch(name) else _judge_for(name)

    return {name: failed for name, failed, _ in _judged(table, used, judge_for)}


def _judged(
    table: Table, used: Collection[str], judge_for: Callable[[str], _Judge | None]
) -> Iterator[tuple[str, list[str], Counter[str]]]:
    chosen = {each.column for each in table.conditions if each.is_wanted or not any(each.labels)}
    for name in table.head.names:
        judge = None if name in used or name in chosen else judge_for(name)
        if judge is None or _is_measurement(table.head.column(name).coded.levels):
            continue
        counts = Counter[str]()
        for part in table.map(partial(_counts, name), [name]):
            counts.update(part)
        if failed := sorted(judge(counts)):
            yield name, failed, counts


def _counts(name: str, batch: Batch) -> dict[str, int]:
    return dict(batch.column(name).text.rename("level").value_counts().iter_rows())


def _judge_for(name: str) -> _Judge | None:
    word = re.sub(r"[\W_]", "", name.casefold())
    judges = ((_ERROR, _errors), (_SUCCESS, _not_successes), (_STATUS, _bad_statuses))
    return next((judge for pattern, judge in judges if pattern.fullmatch(word)), None)


def _is_measurement(levels: Collection[str]) -> bool:
    """Whether a column such as "error" holds amounts, as opposed to codes or messages."""
    numbers = [x for x in map(meaning, levels) if isinstance(x, Decimal)]
    return len(numbers) > _MOST_CODES or any(x != x.to_integral_value() for x in numbers)


def _errors(levels: Collection[str]) -> list[str]:
    return [x for x in levels if meaning(x) not in ("", 0, 200) and x.casefold() not in _FINE]


def _not_successes(levels: Collection[str]) -> list[str]:
    return [x for x in levels if meaning(x) == 0]


def _bad_exits(levels: Collection[str]) -> list[str]:
    return [x for x in levels if meaning(x) != 0]


def _bad_statuses(levels: Collection[str]) -> list[str]:
    codes = {x: code for x in levels if isinstance(code := meaning(x), Decimal)}
    # Beside HTTP codes, 0 or an empty cell means that no answer came.
    if any(200 <= code < 600 for code in codes.values()):
        return [x for x in levels if not 100 <= codes.get(x, 0) < 400 and x.casefold() not in _FINE]
    return [x for x in levels if _FAILED.fullmatch(x.casefold()) and x.casefold() not in _FINE]


def leaving_out(name: str, failed: list[str], fine: set[str]) -> str | None:
    """Return the options that keep only a column's `fine` labels, or None if it has none."""
    if not fine:
        return None
    conditions = [f"{name}={min(fine)}"] if len(fine) == 1 else [f"{name}!={x}" for x in failed]
    options = " ".join(f"--where {shlex.quote(each)}" for each in conditions[:_MOST_CONDITIONS])
    return options + (" and so on" if len(conditions) > _MOST_CONDITIONS else "")
