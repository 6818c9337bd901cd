"""An old sample and a new one of any two sizes, such as two runs' latencies."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rademacher.core import checks
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.io.read import is_path, open_table
from rademacher.tables.failures import failed_labels
from rademacher.tables.features import feature_names
from rademacher.tables.frames import as_column, is_frame, is_labelled
from rademacher.tables.options import ReadOptions
from rademacher.tables.plan import ReadPlan
from rademacher.tables.run_values import Rows, Sample, is_logs, sample_of
from rademacher.tables.sides import Asked, choose_two


def read_two_samples(
    data: Any,
    other: Any,
    reading: ReadOptions,
    *,
    column: str | None,
    candidate: str | None,
    old: str | None,
    new: str | None,
) -> tuple[Sample, Sample]:
    """Return the old run and the new: from two inputs, a wide table or a long one."""
    if other is not None:
        if _is_same_file(data, other) and old == new:
            raise InputError(f"{data} is given twice. Give the old run, and then the new one.")
        names = _names_of(data, other)
        before = _one_run(data, names[0], reading, column, candidate, ("old", old))
        after = _one_run(other, names[1], reading, column, candidate, ("new", new))
        if before.column and after.column and before.column.casefold() != after.column.casefold():
            raise InputError(
                f"The old run's values are in {quote(before.column)}, and the new run's in "
                f"{quote(after.column)}. If that is one quantity, give both columns one name."
            )
        if before.name == after.name:
            return replace(before, name=names[0]), replace(after, name=names[1])
        return before, after
    if isinstance(data, Mapping) and data and not (column or candidate or reading.given()):
        # Unlike a table's columns, these may differ in length.
        named = {str(name): values for name, values in data.items()}
        pair = choose_two("The dict", list(named), Asked(old, new))
        before, after = (_of_vector(named[name], name) for name in pair)
        return before, after
    if _is_vector(data):
        raise InputError("This is one sample. Give the old run's values, and then the new run's.")
    plan = open_table(data, reading)
    if candidate is None and column is None and not is_logs(plan):
        return _of_wide(plan, old, new)
    if (candidate := _candidate_column(plan, candidate)) is None:
        raise InputError(
            f"{plan.source.name} is one table, so name the column that says which run each row is "
            "from with --candidate. If each run has its own column, name them with --old and "
            "--new in place of --column."
        )
    rows = Rows.of(plan, _value_column(plan, column, candidate), candidate)
    old, new = (None if name is None else rows.label(name) for name in (old, new))
    pair = choose_two(
        f"Column {quote(candidate)} of {plan.source.name}", rows.runs, Asked(old, new)
    )
    before, after = (rows.sample(name, name) for name in pair)
    return before, after


def _one_run(
    data: Any,
    name: str,
    reading: ReadOptions,
    column: str | None,
    candidate: str | None,
    picked: tuple[str, str | None],
) -> Sample:
    option, label = picked
    if _is_vector(data):
        unused = {"column": column, "candidate": candidate, option: label, **reading.given()}
        checks.unused("with a list of values, only with a table", **unused)
        return _of_vector(data, name)
    plan = open_table(data, reading)
    candidate = _candidate_column(plan, candidate)
    rows = Rows.of(plan, _value_column(plan, column, candidate), candidate)
    if candidate is None:
        checks.unused("with two inputs, unless candidate names a column of runs", **{option: label})
    elif label is not None:
        return rows.sample(rows.label(label), rows.label(label))
    elif len(rows.runs) > 1:
        raise InputError(
            f"{plan.source.name} holds several runs: {listing(list(map(quote, rows.runs)))}. "
            f"Name one with --{option}."
        )
    return rows.sample(name)


def _of_wide(plan: ReadPlan, old: str | None, new: str | None) -> tuple[Sample, Sample]:
    old, new = (None if name is None else plan.head.column(name).name for name in (old, new))
    if old is None or new is None:
        numeric = feature_names(plan, exclude=list(failed_labels(plan, ())))[0]
        names = list(dict.fromkeys([*numeric, *filter(None, [old, new])]))
        if len(names) != 2:
            raise InputError(
                f"{plan.source.name} has {counted(len(names), 'column')} of numbers: "
                f"{listing(list(map(quote, names)))}. Name the two runs' columns with --old and "
                "--new; or the values with --column, and the column of runs with --candidate."
            )
    else:
        names = [old, new]
    pair = choose_two(plan.source.name, names, Asked(old, new))
    before, after = (_wide_run(plan, name) for name in pair)
    return before, after


def _wide_run(plan: ReadPlan, name: str) -> Sample:
    """Read one column. The shorter of two samples is padded at its foot with empty cells."""
    rows = Rows.of(plan, name, None)
    table = rows.table
    if padding := int(table.column(name).gaps()[::-1].argmin()):
        note = (
            f"Column {quote(name)} ends with {counted(padding, 'empty cell')}, taken to mean that "
            "its sample is shorter. If those requests failed, the verdict does not hold."
        )
        table = replace(table.first(table.n - padding), notes=(*table.notes, note))
    return replace(replace(rows, table=table).sample(name), column=None, is_column=True)


def _of_vector(values: Any, name: str) -> Sample:
    return sample_of(as_column(values, name), name)


def _candidate_column(plan: ReadPlan, candidate: str | None) -> str | None:
    if candidate is None:
        return "candidate" if "candidate" in plan.head.names else None
    return plan.head.column(candidate).name


def _value_column(plan: ReadPlan, column: str | None, candidate: str | None) -> str:
    if column is not None or is_logs(plan):
        name = plan.head.column("latency" if column is None else column).name
        if name == candidate:
            raise InputError(f"column and candidate are both {quote(name)}. Name two columns.")
        return name
    others = [*filter(None, [candidate]), *failed_labels(plan, ())]
    if len(names := feature_names(plan, exclude=others)[0]) > 1:
        raise InputError(
            f"{plan.source.name} has several columns of numbers: "
            f"{listing(list(map(quote, names)))}. Name one with --column."
        )
    return names[0]


def _is_vector(data: Any) -> bool:
    if is_frame(data) or (is_path(data) and not (isinstance(data, list | tuple) and not data)):
        return False
    if hasattr(data, "shape"):
        return len(data.shape) == 1 and not getattr(data.dtype, "names", None)
    is_rows = isinstance(data, list | tuple) and bool(data) and isinstance(data[0], list | tuple)
    return not (is_labelled(data) or is_rows)


def _is_same_file(data: object, other: object) -> bool:
    if not (isinstance(data, str | os.PathLike) and isinstance(other, str | os.PathLike)):
        return False
    return os.path.exists(data) and os.path.exists(other) and os.path.samefile(data, other)


def _names_of(data: object, other: object) -> tuple[str, str]:
    """Return the plainest names that tell two inputs apart."""
    for first, second in zip(_names(data), _names(other), strict=False):
        if first and second and first != second:
            return first, second
    return "old", "new"


def _names(data: object) -> list[str]:
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        return [path.name if os.path.isdir(path) else path.stem, path.parent.name, str(path)]
    name = getattr(data, "name", None)
    return [name] if isinstance(name, str) else []
