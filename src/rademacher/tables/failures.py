"""A load test's own record of failed requests, whose latencies can make a service look fast."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Literal

from rademacher.core.errors import InputError, Question, counted, listing, nearest, quote
from rademacher.core.flags import option
from rademacher.tables.batch import Batch
from rademacher.tables.options import ReadOptions
from rademacher.tables.table import Table
from rademacher.tables.where import meaning
from rademacher.tables.words import evident_pair, is_named

# Patterns for `is_named`: first of columns, and then of their labels.
_ERROR = (
    r"(is|has)?_?(err|error|exception|failure|failed)s?"
    r"_?(code|msg|message|type|reason|name|kind|class|text|details?)?"
)
_FLAG = r"(is|was)?_?(timed?_?out|errored|crashed|cancell?ed|aborted|throttled|rate_?limited)"
_SUCCESS = r"(is|was|request|response)?_?(success|successful|succeeded)"
_STATUS = r"(http|response|grpc)?_?status(_?code)?|(http|response|grpc)_?code"
_EXIT = r"(exit|return)_?(code|status)"
_QUALIFIED = r".+_({0})|({0})_(old|new|main|pr|before|after|base|baseline)"
"""A name such as pr_error, which may be about another run, or about no request at all."""
_WENT_WELL = (
    r"(200_|status_?code_)?ok(ay)?|success(ful)?|succeeded|completed?|done|finished|pass(ed)?"
    r"|no_?error|cached|(status_?code_)?unset"
)
_WENT_BADLY = (
    r"ko|false|.*(error|fail|timed?_?out|exception|refused|rate_?limit|throttl|cancel|abort"
    r"|unavailable|exceeded|exhausted).*"
)
_TRUE = r"true|yes|[ty]"
_COUNT = re.compile(r"(err|error|exception|failure)(?P<plural>s)?")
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
    doubt: str | None = None
    """What those rows hold, if it may mean something else, such as a transcript's wrong words."""
    has_plain_label: bool = False
    """Whether the column also has a label such as "error", and so surely records failures."""

    def __str__(self) -> str:
        if self.doubt:
            return (
                f"In {self.failed:,} of {counted(self.rows, 'row')}, {self.doubt}. If those "
                "requests failed, they can make a service look fast. Say which with "
                f"{option('failures')} or {option('not_failures')}."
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


def may_record_failures(name: str) -> bool:
    """Whether a column's name is one such as "status" or "pr_error"."""
    return _judge_for(name, is_declared=False, reads_exits=True) is not None


def failures_in(table: Table, used: Collection[str], options: ReadOptions) -> list[Failures]:
    """Count the failures in each column that records them, unless the user has dealt with it."""
    return [each for each, _ in _judged(table, used, options)]


def failed_labels(
    table: Table, used: Collection[str], options: ReadOptions, beside: Table | None = None
) -> dict[str, list[str]]:
    """Return the labels that mark a failure in each such column, or in one of exit codes.

    `beside` is the other run's table, if it has its own.
    """
    found = list(_judged(table, used, options, beside, reads_exits=True))
    ask_if_doubtful([each for each, _ in found], options)
    return {each.column: labels for each, labels in found}


def declaring(
    keyword: Literal["failures", "not_failures"], columns: Iterable[str], options: ReadOptions
) -> dict[str, list[str]]:
    """Return the answer that adds columns to those that the user has already declared."""
    return {keyword: [*(getattr(options, keyword) or ()), *columns]}


def ask_if_doubtful(found: Sequence[Failures], options: ReadOptions) -> None:
    """Refuse to run a gate beside a column that may or may not mark failed requests."""
    if doubts := {each.column: each.doubt for each in found if each.doubt}:
        answers = {"Those requests failed": declaring("failures", doubts, options)}
        advice = f"If other rows failed, leave them out with {option('where')}."
        if any(each.doubt and each.has_plain_label for each in found):
            advice = "The column also records failures, so write 'ok' for any request that did not."
        else:
            answers["They did not"] = declaring("not_failures", doubts, options)
        raise Question(
            f"Did a request fail where {', or where '.join(doubts.values())}? That may mean "
            f"something else. {advice}",
            answers,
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
    table: Table,
    used: Collection[str],
    options: ReadOptions,
    beside: Table | None = None,
    *,
    reads_exits: bool = False,
) -> Iterator[tuple[Failures, list[str]]]:
    """Yield what each column records of failures, with the labels that mark them."""
    chosen = {each.column for each in table.conditions if each.is_wanted or not any(each.labels)}
    for name in table.head.names:
        is_declared = name.casefold() in _folded(options.failures)
        judge = _judge_for(name, is_declared=is_declared, reads_exits=reads_exits)
        if judge is None or name.casefold() in _folded(options.not_failures):
            continue
        if is_declared and name in used:
            judge = _negatives
        has_role = name in used or name in chosen
        if not is_declared and (has_role or _is_measurement(table.head.column(name).coded.levels)):
            continue
        counts = Counter[str]()
        for part in table.map(partial(_counts, name), [name]):
            counts.update(part)
        # The other run shows the good label, if every request of this one failed.
        theirs = [c for c in table.head.columns if evident_pair((c.name, name))]
        theirs += [beside.head.column(name)] if beside is not None and beside.has(name) else []
        levels = set(counts).union(*(column.coded.levels for column in theirs))
        if failed := sorted(counts.keys() & judge(levels)):
            where = leaving_out(name, failed, counts.keys() - failed)
            doubt = f"{quote(name)} is {listing(list(map(quote, failed)), most=3)}"
            is_sure = is_declared or _are_plain(name, failed, levels)
            total = sum(counts[x] for x in failed)
            has_plain = is_named(_STATUS, name) and any(is_named(_WENT_BADLY, x) for x in levels)
            asked = None if is_sure else doubt
            yield Failures(name, total, counts.total(), where, asked, has_plain), failed


def _are_plain(name: str, failed: Collection[str], levels: Collection[str]) -> bool:
    """Whether these labels, among a column's `levels`, can only mean that a request failed."""
    if is_named(_SUCCESS, name):
        return all(meaning(x) == 0 or is_named(_WENT_BADLY, x) for x in failed)
    if is_named(_STATUS, name):
        is_flag = any(is_named(_TRUE, x) for x in levels)
        return is_flag or _has_http_codes(levels) or all(is_named(_WENT_BADLY, x) for x in failed)
    return is_named(f"{_ERROR}|{_FLAG}|{_EXIT}", name) and not _may_be_counts(name, failed)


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
    if reads_exits and is_named(_EXIT, name):
        return lambda levels: [x for x in levels if meaning(x) != 0]
    # A column such as "passed" usually grades the answer, unless the user says otherwise.
    if is_named(_SUCCESS, name) or (is_declared and is_named(f"(is_?)?({_WENT_WELL})", name)):
        return _unsuccessful
    if is_named(f"{_STATUS}|{_QUALIFIED.format(_STATUS)}", name):
        return partial(_bad_statuses, is_declared=is_declared)
    if is_declared or is_named(_ERROR, name):
        return _errors
    if is_named(f"{_FLAG}|{_QUALIFIED.format(_FLAG)}", name):
        return lambda levels: _errors(levels) if {*map(meaning, levels)} <= {"", 0, 1} else []
    return _errors_unless_amounts if is_named(_QUALIFIED.format(_ERROR), name) else None


def _is_measurement(levels: Collection[str]) -> bool:
    """Whether a column such as "error" holds amounts, as opposed to codes or messages."""
    numbers = [x for x in map(meaning, levels) if isinstance(x, Decimal)]
    return len(numbers) > _MOST_CODES or any(x != x.to_integral_value() for x in numbers)


def _errors(levels: Collection[str]) -> list[str]:
    marked = [x for x in levels if meaning(x) not in ("", 0, 200) or is_named("fail(ed)?", x)]
    return [x for x in marked if x != "-" and not is_named(_WENT_WELL, x)]


def _negatives(levels: Collection[str]) -> list[str]:
    return [x for x in levels if x.startswith("-")]


def _errors_unless_amounts(levels: Collection[str]) -> list[str]:
    """Take messages, flags and HTTP codes for errors, but not the counts of "word_errors"."""
    numbers = [x for x in map(meaning, levels) if isinstance(x, Decimal)]
    return _errors(levels) if all(x in (0, 1, 200) or 400 <= x < 600 for x in numbers) else []


def _unsuccessful(levels: Collection[str]) -> list[str]:
    good = {x for x in levels if isinstance(meaning(x), Decimal) and meaning(x) != 0}
    return [x for x in levels if x not in good and not is_named(f"{_WENT_WELL}|{_TRUE}", x)]


def _has_http_codes(levels: Collection[str]) -> bool:
    return any(isinstance(code, Decimal) and 200 <= code < 600 for code in map(meaning, levels))


def _bad_statuses(levels: Collection[str], *, is_declared: bool) -> list[str]:
    """Return all but the labels that are known to be good, or else those known to be bad."""
    went_well = _WENT_WELL if is_declared else f"{_WENT_WELL}|{_TRUE}"
    good = {x for x in levels if is_named(went_well, x)}
    # Beside HTTP codes, 0 or an empty cell means that no answer came.
    if _has_http_codes(levels):
        good |= {x for x in levels if x == "-" or meaning(x) in range(100, 400)}
    elif not good:
        has_zero = "0" in levels or "0.0" in levels
        bad = [x for x in levels if is_named(_WENT_BADLY, x)]
        return _errors(levels) if is_declared or has_zero else bad
    return [x for x in levels if x not in good]


def leaving_out(name: str, failed: list[str], fine: set[str]) -> str | None:
    """Return the options that keep only a column's `fine` labels, or None if it has none."""
    if not fine:
        return None
    conditions = [f"{name}={min(fine)}"] if len(fine) == 1 else [f"{name}!={x}" for x in failed]
    options = option("where", conditions[:_MOST_CONDITIONS] if conditions[1:] else conditions[0])
    return options + (" and so on" if len(conditions) > _MOST_CONDITIONS else "")
