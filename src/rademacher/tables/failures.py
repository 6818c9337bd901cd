"""A load test's own record of failed requests, whose latencies can make a service look fast."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from rademacher.core.errors import InputError, Question, counted, listing, nearest, quote
from rademacher.core.flags import option
from rademacher.tables.batch import Batch
from rademacher.tables.options import ReadOptions
from rademacher.tables.table import Table
from rademacher.tables.where import meaning

_ERROR = re.compile(r"(is|has)?(err|error|exception|failure|failed)s?(code|msg|message|type)?")
_COUNT = re.compile(r"(err|error|exception|failure)(?P<plural>s)?")
_SUCCESS = re.compile(r"(is)?(success|successful|succeeded)")
_STATUS = re.compile(r"(http|response)?(status|statuscode)|(http|response)code")
_EXIT = re.compile(r"(?i)(exit|return)[\W_]?(code|status)")
_FAILED = re.compile(r"ko|.*(error|fail|timeout|timed.out|exception|refused).*")
_WENT_WELL = ("ok", "success", "succeeded", "complete", "completed", "done", "finished", "passed")
_FINE = (*_WENT_WELL, "-", "no error")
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
    is_doubtful: bool = False
    """Whether the column may count something else, such as the wrong words of a transcript."""

    def __str__(self) -> str:
        if self.is_doubtful:
            return (
                f"Column {quote(self.column)} is not 0 in {self.failed:,} of "
                f"{counted(self.rows, 'row')}. If those requests failed, they can make a service "
                f"look fast. Say which with {option('failures')} or {option('not_failures')}."
            )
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


def failures_in(table: Table, used: Collection[str], options: ReadOptions) -> list[Failures]:
    """Count the failures in each column that records them, unless the user has dealt with it."""
    return [each for each, _ in _judged(table, used, options)]


def failed_labels(
    table: Table, used: Collection[str], options: ReadOptions
) -> dict[str, list[str]]:
    """Return the labels that mark a failure in each such column, or in one of exit codes."""
    found = list(_judged(table, used, options, reads_exits=True))
    ask_if_doubtful([each for each, _ in found])
    return {each.column: labels for each, labels in found}


def ask_if_doubtful(found: Sequence[Failures]) -> None:
    """Refuse to run a gate beside a column that may or may not mark failed requests."""
    if names := [each.column for each in found if each.is_doubtful]:
        raise Question(
            f"Did a request fail where {listing(list(map(quote, names)))} is not 0? Such a column "
            "may count something else, as word errors.",
            {"Those requests failed": {"failures": names}, "They did not": {"not_failures": names}},
        )


def require_declared_columns(options: ReadOptions, columns: Collection[str]) -> None:
    """Refuse a declaration about failures that names none of the input's columns, or is double."""
    marking, others = _folded(options.failures), _folded(options.not_failures)
    either = f"{option('failures')} or {option('not_failures')}"
    if unknown := sorted((marking | others) - _folded(columns)):
        raise InputError(
            f"There is no column {quote(unknown[0])} for {either}. The nearest names are "
            f"{nearest(unknown[0], columns)}."
        )
    if both := marking & others:
        raise InputError(f"Give {quote(min(both))} to {either}, not both.")


def _folded(names: Collection[str] | None) -> set[str]:
    return {name.casefold() for name in names or ()}


def _judged(
    table: Table, used: Collection[str], options: ReadOptions, *, reads_exits: bool = False
) -> Iterator[tuple[Failures, list[str]]]:
    """Yield what each column records of failures, with the labels that mark them."""
    chosen = {each.column for each in table.conditions if each.is_wanted or not any(each.labels)}
    for name in table.head.names:
        is_declared = name.casefold() in _folded(options.failures)
        judge = _judge_for(name, is_declared=is_declared, reads_exits=reads_exits)
        if judge is None or name.casefold() in _folded(options.not_failures):
            continue
        has_role = name in used or name in chosen
        if not is_declared and (has_role or _is_measurement(table.head.column(name).coded.levels)):
            continue
        counts = Counter[str]()
        for part in table.map(partial(_counts, name), [name]):
            counts.update(part)
        if failed := sorted(judge(counts)):
            where = leaving_out(name, failed, counts.keys() - failed)
            is_doubtful = not is_declared and _may_be_counts(name, failed)
            total = sum(counts[x] for x in failed)
            yield Failures(name, total, counts.total(), where, is_doubtful), failed


def _may_be_counts(name: str, failed: Collection[str]) -> bool:
    """Whether a column such as "errors" holds small whole numbers, and no codes or messages.

    Under a name in the singular, 0 and 1 say whether there was an error.
    """
    named = _COUNT.fullmatch(name.strip().casefold())
    numbers = [meaning(x) for x in failed]
    if not named or not all(isinstance(x, Decimal) and x > 0 for x in numbers):
        return False
    are_flags = numbers == [1] and not (named["plural"] and min(failed)[0].isdigit())
    return not are_flags and min(map(Decimal, numbers)) < 100


def _counts(name: str, batch: Batch) -> dict[str, int]:
    return dict(batch.column(name).text.rename("level").value_counts().iter_rows())


def _judge_for(name: str, *, is_declared: bool, reads_exits: bool) -> _Judge | None:
    """Return the function that picks the labels of failures, if a column records them."""
    word = re.sub(r"[\W_]", "", name.casefold())
    if reads_exits and _EXIT.fullmatch(name):
        return lambda levels: [x for x in levels if meaning(x) != 0]
    # A column such as "passed" usually grades the answer, unless the user says otherwise.
    if _SUCCESS.fullmatch(word) or (is_declared and word.removeprefix("is") in _WENT_WELL):
        return lambda levels: [x for x in levels if meaning(x) == 0]
    if _STATUS.fullmatch(word):
        return partial(_bad_statuses, is_declared=is_declared)
    return _errors if is_declared or _ERROR.fullmatch(word) else None


def _is_measurement(levels: Collection[str]) -> bool:
    """Whether a column such as "error" holds amounts, as opposed to codes or messages."""
    numbers = [x for x in map(meaning, levels) if isinstance(x, Decimal)]
    return len(numbers) > _MOST_CODES or any(x != x.to_integral_value() for x in numbers)


def _errors(levels: Collection[str]) -> list[str]:
    return [x for x in levels if meaning(x) not in ("", 0, 200) and x.casefold() not in _FINE]


def _bad_statuses(levels: Collection[str], *, is_declared: bool) -> list[str]:
    codes = {x: code for x in levels if isinstance(code := meaning(x), Decimal)}
    # Beside HTTP codes, 0 or an empty cell means that no answer came.
    if any(200 <= code < 600 for code in codes.values()):
        return [x for x in levels if not 100 <= codes.get(x, 0) < 400 and x.casefold() not in _FINE]
    if is_declared:
        return _errors(levels)
    return [x for x in levels if _FAILED.fullmatch(x.casefold()) and x.casefold() not in _FINE]


def leaving_out(name: str, failed: list[str], fine: set[str]) -> str | None:
    """Return the options that keep only a column's `fine` labels, or None if it has none."""
    if not fine:
        return None
    conditions = [f"{name}={min(fine)}"] if len(fine) == 1 else [f"{name}!={x}" for x in failed]
    options = option("where", conditions[:_MOST_CONDITIONS] if conditions[1:] else conditions[0])
    return options + (" and so on" if len(conditions) > _MOST_CONDITIONS else "")
