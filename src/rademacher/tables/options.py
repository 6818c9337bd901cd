"""The options that say how to read a table. Imports nothing heavy, as `--help` reads it."""

import functools
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar

from rademacher.core import checks
from rademacher.core.errors import InputError, Question, nearest, quote
from rademacher.core.flags import as_given
from rademacher.core.options import DEFAULT_BOUNDS, Better, Bounds, Missing, Rows, Weights

# Each command takes one of these sets of options.
ROW_OPTIONS = ("where", "metric", "filter", "decimal")
EXAMPLE_OPTIONS = (*ROW_OPTIONS, "id", "allow_repeats")
SCORE_OPTIONS = (
    *EXAMPLE_OPTIONS,
    *("better", "bounds", "rows", "exclude", "candidate", "score", "group", "missing"),
    *("reduce", "allow_changes"),
)
METRIC_OPTIONS = (
    *SCORE_OPTIONS,
    *("label", "positive", "reverse"),
    *("strata", "weights", "cluster", "per", "largest", "proxy", "count"),
)
STREAM_OPTIONS = (
    *("score", "exclude", "rows", "id", "allow_repeats"),
    *("better", "bounds", "missing", "decimal"),
)
FAILURE_OPTIONS = ("failures", "not_failures")
SAMPLE_OPTIONS = (*ROW_OPTIONS, *FAILURE_OPTIONS, "allow_repeats")
VOTE_OPTIONS = ("where", "id", "group", "allow_repeats")
COLUMN_OPTIONS = ("id", "label", "strata", "cluster", "per", "proxy")
"""In Python each also takes an array, as `group` does."""

_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n\w[\w ]*\n---|\Z)", re.M | re.S)

_PASSES = re.compile(r"pass([@^])([1-9][0-9]{0,8})")

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


class Passes(NamedTuple):
    """pass@K, the chance that any of `k` tries passes, or pass^K if that `needs_all` of them."""

    k: int
    needs_all: bool


def _option(python_type: str, help: str, default: object = None) -> Any:
    """Return a field with its docs, which serve both the flag and the keyword."""
    return field(default=default, metadata={"type": python_type, "help": help})


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Each field is a flag, and a keyword in Python. None is not given."""

    where: tuple[str, ...] | None = _option(
        "str, list of str or dict",
        "Keep only the rows with COLUMN=VALUE or COLUMN!=VALUE; no value means an empty cell. "
        "Several conditions must all hold.",
    )
    metric: str | None = _option(
        "str",
        "In evaluation logs, the score to use, which may be cost, tokens or latency. "
        "With a label: accuracy (the default), "
        "balanced-accuracy, precision, recall, specificity, npv, f1, f2, f0.5, auc or brier; with "
        "the bootstrap also average-precision, macro-f1, mcc, log-loss, mae or rmse.",
    )
    filter: str | None = _option("str", "In evaluation logs, the answer filter to use.")
    decimal: Literal[".", ","] | None = _option(
        '{".", ","}', "The file's decimal mark, where numbers such as 1.234 leave a doubt."
    )
    id: str | None = _option(
        "str or array", "The column that names each example. By default, found by name or contents."
    )
    allow_repeats: bool = _option(
        "bool",
        "Count every row as an independent example, despite repeated ids, copies or clusters.",
        default=False,
    )
    failures: tuple[str, ...] | None = _option(
        "str or list of str",
        "For quantiles, a column that marks failed requests: it is empty, 0 or false for the rest. "
        "Under a name such as ok or success, 0 or false is the failure.",
    )
    not_failures: tuple[str, ...] | None = _option(
        "str or list of str", "For quantiles, a column that marks no failures, whatever its name."
    )
    better: Better | None = _option(
        '{"higher", "lower"}',
        "Which way is better. By default, as the log says, or higher if the name leaves no doubt.",
    )
    bounds: Bounds | None = _option(
        "(float, float)",
        "The least and the most that any score could be, known without looking at these scores. "
        "By default, 0 and 1. Costs and losses need it.",
    )
    rows: Rows | None = _option(
        '{"examples", "candidates"}',
        "candidates: each row is one. examples: each row is one, and every column of numbers is a "
        "candidate, whatever the table looks like.",
    )
    exclude: tuple[str, ...] | None = _option(
        "str or list of str",
        "Columns that are not candidates, or candidates of a long table to leave out.",
    )
    candidate: str | None = _option("str", "In a long table, the column that names the candidate.")
    score: tuple[str, ...] | None = _option(
        "str or list of str",
        "The columns of scores, or of predictions: one for each candidate, or a long table's one. "
        "No other column is then a candidate.",
    )
    group: tuple[str, ...] | None = _option(
        "str, list of str or array",
        "Average the rows that share a value of these columns, so that each group is one example.",
    )
    reduce: str | None = _option(
        "str",
        "How the repeats of an id become one score: pass@K (any of K tries passes), pass^K (all K "
        "do) or mean. A pass is a score of 1. By default, a log's own reducer, or else the mean.",
    )
    missing: Missing | None = _option(
        '{"refuse", "worst", "drop"}',
        "What to do about an empty score: refuse it (the default), give it the worst score, or "
        "drop its whole example.",
    )
    allow_changes: bool = _option(
        "bool",
        "Let a gate compare logs that differ in task version, scorer, grader or reducer.",
        default=False,
    )
    label: str | None = _option(
        "str or array", "The column of true labels. The other columns are then predictions."
    )
    positive: str | None = _option(
        "label", "The label that counts as positive, unless labels are 0/1, -1/1 or true/false."
    )
    reverse: tuple[str, ...] | None = _option(
        "str or list of str",
        "For auc and average-precision: columns, such as p-values, that are low for positives.",
    )
    strata: str | None = _option(
        "str or array", "The column of fixed subjects or tasks, to average over. For logs, task."
    )
    weights: Weights | None = _option(
        '{"equal", "rows"}',
        "How strata count: equal (the default) gives the macro average, rows the pooled one.",
    )
    cluster: str | None = _option(
        "str or array",
        "Rows that share a value of this column are related. The estimate is still over rows.",
    )
    per: str | None = _option(
        "str or array",
        "Measure the sum of the scores over the sum of this column, such as errors per word.",
    )
    largest: float | None = _option(
        "float", "The most rows that a cluster could have, or the most that a denominator could be."
    )
    proxy: str | None = _option(
        "str or array",
        "The column of a judge's score for every row, where people scored only a random few.",
    )
    count: str | None = _option(
        "int or str",
        "The table holds only accuracies, each on this many examples: a number, or a column.",
    )

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {quote(self.decimal)}.")
        for name, kind in ("better", Better), ("missing", Missing), ("rows", Rows):
            if getattr(self, name) is not None:
                checks.choice(getattr(self, name), name, kind)
        if self.reduce is not None and str(self.reduce) != "mean" and self.passes is None:
            raise InputError(
                f"{as_given('reduce')} must be mean, pass@K or pass^K with a whole K from 1, such "
                f"as pass@5, not {quote(self.reduce)}."
            )
        normal: dict[str, object] = {
            "bounds": None if self.bounds is None else checks.bounds(self.bounds),
            "where": as_names(_conditions(self.where)) or None,
            "failures": as_names(self.failures) or None,
            "not_failures": as_names(self.not_failures) or None,
            "exclude": as_names(self.exclude) or None,
            "score": as_names(self.score) or None,
            "reverse": as_names(self.reverse) or None,
            # A series keeps its index, which must be checked against the table's.
            "group": self.group if is_series(self.group) else as_names(self.group) or None,
        }
        for role in (*COLUMN_OPTIONS, "candidate"):
            name = getattr(self, role)
            if name is not None and not (role in COLUMN_OPTIONS and is_array(name)):
                normal[role] = str(name)
        for name, value in normal.items():
            object.__setattr__(self, name, value)

    def given(self) -> dict[str, Any]:
        """Return the options that were set, as keywords."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value is not each.default}

    def amended(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        """Return an answer's options, with the conditions and exclusions that are already given."""
        return {
            name: list(dict.fromkeys([*(getattr(self, name) or ()), *as_names(value)]))
            if name in ("where", "exclude")
            else value
            for name, value in answer.items()
        }

    @property
    def score_range(self) -> Bounds:
        """The declared range, or else 0 to 1."""
        return self.bounds or DEFAULT_BOUNDS

    @property
    def passes(self) -> Passes | None:
        """What `reduce` asks for, unless that is the mean."""
        found = _PASSES.fullmatch(str(self.reduce))
        return None if found is None else Passes(int(found[2]), found[1] == "^")

    @property
    def excluded(self) -> tuple[str, ...]:
        """The columns or candidates to leave out."""
        return self.exclude or ()

    @property
    def related(self) -> tuple[str, ...]:
        """The columns whose rows are averaged into one independent row."""
        return (self.group or ()) if self.cluster is None else (self.cluster,)

    @property
    def companions(self) -> dict[str, str]:
        """The columns that are read beside the scores, by role."""
        named = {"label": self.label, "stratum": self.strata, "per": self.per, "judge": self.proxy}
        return {role: name for role, name in named.items() if name is not None}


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


def _conditions(where: object) -> object:
    """Return {column: value} as a list of conditions, and anything else as it is."""
    if not isinstance(where, Mapping):
        return where
    conditions = []
    for column, value in where.items():
        if "=" in str(column) or str(column).endswith("!"):
            raise InputError(f"where cannot name the column {quote(column)}. Rename it.")
        text = "" if value is None else str(value)
        conditions.append(f"{column}=={text}" if text.startswith("=") else f"{column}={text}")
    return conditions


def fields_named(names: Sequence[str], function: Callable[..., object]) -> list[Field[Any]]:
    """Return these options' fields, less any that the function has as its own parameters."""
    own = inspect.signature(function).parameters
    return [each for each in fields(ReadOptions) if each.name in names and each.name not in own]


def takes(
    names: Sequence[str],
) -> Callable[[Callable[_Arguments, _Answer]], Callable[_Arguments, _Answer]]:
    """List these options in a signature in place of `**options`, and refuse other keywords.

    Their docs join the docstring's Parameters, unless it has its own words for them.
    """

    def decorate(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
        signature, added = inspect.signature(function), fields_named(names, function)
        *own, _ = signature.parameters.values()
        keywords = inspect.signature(ReadOptions).parameters
        parameters = [*own, *(keywords[each.name] for each in added)]
        known = [each.name for each in parameters]
        switches = [each.name for each in parameters if isinstance(each.default, bool)]

        @functools.wraps(function)
        def checked(*args: _Arguments.args, **given: _Arguments.kwargs) -> _Answer:
            if unknown := [name for name in given if name not in known]:
                hint = f"The nearest are {nearest(unknown[0], known)}."
                if unknown[0] in ("seed", "random_state") and "rng" in known:
                    hint = "Give a seed with rng=."
                raise InputError(f"{function.__name__}() has no option {quote(unknown[0])}. {hint}")
            for name in switches:
                checks.switch(given.get(name), name)
            try:
                return function(*args, **given)
            except Question as question:
                # The reader serves every command, so it may offer options that this one lacks.
                lacking = keywords.keys() - known
                question.answers = {
                    meaning: options
                    for meaning, options in question.answers.items()
                    if lacking.isdisjoint(options)
                }
                raise

        checked.__dict__["__signature__"] = signature.replace(parameters=parameters)
        checked.__doc__ = _with_entries(function.__doc__, added)
        return checked

    return decorate


def _with_entries(doc: str | None, options: Iterable[Field[Any]]) -> str | None:
    """Add to a docstring's Parameters the options that it does not list."""
    text = inspect.cleandoc(doc or "")
    if (section := _PARAMETERS.search(text)) is None:
        return doc
    listed = re.findall(r"\w+", " ".join(re.findall(r"^\w[\w, ]*", section[1], re.M)))
    entries = ""
    for option in options:
        if option.name not in listed:
            default = "optional" if option.default is None else f"default {option.default!r}"
            words = textwrap.fill(option.metadata["help"], 92, break_on_hyphens=False)
            entries += f"\n{option.name} : {option.metadata['type']}, {default}\n"
            entries += textwrap.indent(words, "    ")
    return text[: section.end()] + entries + text[section.end() :]
