"""The options that say how to read a table. Imports nothing heavy, as `--help` reads it."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, ParamSpec, TypeVar

from rademacher.core.errors import InputError, nearest, quote
from rademacher.core.options import Better, Bounds, Missing, Rows, Weights

COLUMN_OPTIONS = ("id", "label", "strata", "cluster", "per", "proxy")
"""In Python each also takes an array, as `group` does."""

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


@dataclass(frozen=True, kw_only=True)
class Filtering:
    """Which rows to read. Each field is a flag, and a keyword in Python."""

    where: tuple[str, ...] | None = None
    """Keep rows with COLUMN=VALUE or COLUMN!=VALUE; no value means an empty cell."""
    metric: str | None = None
    """In evaluation logs, the score to use."""
    filter: str | None = None
    """In evaluation logs, the answer filter to use."""
    decimal: Literal[".", ","] | None = None
    """The file's decimal mark, where its numbers leave a doubt."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {quote(self.decimal)}.")
        where: object = self.where
        if isinstance(where, Mapping):
            where = [_condition(str(column), value) for column, value in where.items()]
        object.__setattr__(self, "where", as_names(where) or None)

    def given(self) -> dict[str, Any]:
        """Return the options that were set, as keywords."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value is not each.default}


@dataclass(frozen=True, kw_only=True)
class Reading(Filtering):
    """How to read a table in which each row must be a new example."""

    id: str | None = None
    """The column that names each example."""
    allow_repeats: bool = False
    """Count rows that share an id as independent examples."""


@dataclass(frozen=True, kw_only=True)
class ScoreReading(Reading):
    """How to find candidates' scores in a table."""

    better: Better | None = None
    """Which way is better. By default, as the log says, or higher if the name leaves no doubt."""
    bounds: Bounds | None = None
    """LOW HIGH: the range that a score can take. By default, 0 1. Costs and losses need it."""
    rows: Rows | None = None
    """candidates: each row is one. examples: insist on a plain table, whatever it looks like."""
    exclude: tuple[str, ...] | None = None
    """A column that is not a candidate. Can be repeated."""
    candidate: str | None = None
    """In a long table, the column that names the candidate."""
    score: str | None = None
    """In a long table, the column of scores."""
    group: tuple[str, ...] | None = None
    """Average the rows that share a value of this column into one. Can be repeated."""
    missing: Missing | None = None
    """What to do about empty cells. By default, refuse."""
    allow_changes: bool = False
    """Let a gate compare logs that differ in task version, scorer, grader or reducer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        # A series keeps its index, which must be checked against the table's.
        for role in ("exclude",) if is_series(self.group) else ("exclude", "group"):
            object.__setattr__(self, role, as_names(getattr(self, role)) or None)
        for role in (*COLUMN_OPTIONS, "candidate", "score"):
            name = getattr(self, role, None)
            if name is not None and not (role in COLUMN_OPTIONS and is_array(name)):
                object.__setattr__(self, role, str(name))


@dataclass(frozen=True, kw_only=True)
class Measuring(ScoreReading):
    """What to measure, where it is more than the mean of independent scores."""

    metric: str | None = None
    """With --label: accuracy (the default), balanced-accuracy, precision, recall, specificity, f1,
    f2, f0.5, auc or brier; with --method bootstrap also average-precision, macro-f1, mcc,
    log-loss, mae or rmse. In evaluation logs, the score to use."""
    label: str | None = None
    """The column of true labels. The other columns are then predictions."""
    positive: str | None = None
    """The label that counts as positive, unless labels are 0/1 or true/false."""
    strata: str | None = None
    """The column of fixed subjects or tasks, to average over. For logs, task."""
    weights: Weights | None = None
    """How strata count: equal (the default) gives the macro average, rows the pooled one."""
    cluster: str | None = None
    """Rows that share a value of this column are related. The estimate is still over rows."""
    per: str | None = None
    """Measure the sum of the scores over the sum of this column, such as errors per word."""
    largest: float | None = None
    """The most rows that a cluster could have, or the most that a cell of --per could be."""
    proxy: str | None = None
    """A judge's score of every row, where --score holds people's scores of a random few."""
    count: str | None = None
    """The table holds only accuracies, each on this many examples: a number, or a column."""


def is_array(value: object) -> bool:
    """Whether an option holds values, and not the name of a column."""
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def is_series(value: object) -> bool:
    """Whether a value has a pandas index."""
    return hasattr(getattr(value, "index", None), "equals")


def as_names(names: object) -> tuple[str, ...]:
    """Return one name, several or None as a tuple of strings."""
    if isinstance(names, Iterable) and not isinstance(names, str):
        return tuple(map(str, names))
    return () if names is None else (str(names),)


def _condition(column: str, value: object) -> str:
    if "=" in column or column.endswith("!"):
        raise InputError(f"where cannot name the column {quote(column)}. Rename it.")
    text = "" if value is None else str(value)
    return f"{column}=={text}" if text.startswith("=") else f"{column}={text}"


def takes(
    kind: type[Filtering], **defaults: object
) -> Callable[[Callable[_Arguments, _Answer]], Callable[_Arguments, _Answer]]:
    """List the fields of `kind` in a signature in place of `**options`, and refuse other keywords.

    Their docs join the docstring's Parameters, unless it has its own words for them. `defaults` are
    shown for the fields where None would say less.
    """
    from rademacher.tables.option_docs import with_options

    arrays = COLUMN_OPTIONS if issubclass(kind, ScoreReading) else ()

    def decorate(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        known = {each.name: each for each in own}
        for name, each in inspect.signature(kind).parameters.items():
            known.setdefault(name, each.replace(default=defaults.get(name, each.default)))

        @functools.wraps(function)
        def checked(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
            if unknown := [name for name in keywords if name not in known]:
                hint = f"The nearest are {nearest(unknown[0], list(known))}."
                if unknown[0] in ("seed", "random_state") and "rng" in known:
                    hint = "Give a seed with rng=."
                raise InputError(f"{function.__name__}() has no option {quote(unknown[0])}. {hint}")
            return function(*args, **keywords)

        checked.__dict__["__signature__"] = signature.replace(parameters=list(known.values()))
        added = list(known.values())[len(own) :]
        checked.__doc__ = with_options(function.__doc__, kind, added, arrays)
        return checked

    return decorate
