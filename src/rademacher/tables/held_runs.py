"""An old run and a new one that a caller holds: frames, series, arrays or Scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rademacher.core import checks
from rademacher.core.errors import InputError, NoPairs, counted
from rademacher.core.measure import Measure
from rademacher.core.scores import Scores
from rademacher.tables import identifiers
from rademacher.tables.arrays import array_options, by_number, with_arrays
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.frames import as_column, as_table, common_index, is_labelled, plain_array
from rademacher.tables.options import ReadOptions, is_array
from rademacher.tables.pairs import SIDES, Asked

_POSITION = "(position)"


class HeldRuns(NamedTuple):
    """One batch that holds both runs, or one for each, and options that name only their columns."""

    batches: list[Any]
    options: ReadOptions
    asked: Asked
    by: Sequence[str]
    score: str | None = None
    """The name that two series share."""


def as_batches(
    runs: Sequence[Any], options: ReadOptions, asked: Asked, by: Sequence[str]
) -> HeldRuns:
    """Join two runs by a column of ids if both have one, else by position if any indexes agree."""
    if len(runs) == 1:
        if not is_labelled(runs[0]):
            options = replace(options, rows=options.rows or "examples")
        batch, options = with_arrays(runs[0], options)
        batch, by = _with_slices(batch, by)
        return HeldRuns([batch], options, asked, by)
    old, new = runs
    if is_vector(old) and is_vector(new):
        names = _vector_names(old, new, asked)
        _require_same_length(len(as_column(old, "old")), len(as_column(new, "new")))
        both = [dict(zip(names, runs, strict=True))]
        held = as_batches(both, replace(options, rows="examples"), Asked(*names), by)
        return held._replace(score=_shared_name(old, new))

    first, named = with_arrays(old if is_labelled(old) else by_number(old), options)
    first, by = _with_slices(run_batch([first], 0), by)
    batches = [first, run_batch(runs, 1)]
    if is_array(options.id) or not all(_has_ids(batch, named) for batch in batches):
        common_index({"old": old, "new": new})
        _require_same_length(batches[0].n, batches[1].n)
        batches, named = _by_position(batches, named)
    return HeldRuns(batches, named, asked, by)


def as_arms(runs: Sequence[Any], options: ReadOptions, asked: Asked) -> HeldRuns:
    """Return a batch for each of two runs whose rows do not correspond."""
    checks.unused("as an array with two arms. Name a column", **array_options(options))
    score = None
    if all(map(is_vector, runs)):
        old, new = runs
        names, score = _vector_names(old, new, asked), _shared_name(old, new)
        runs = [{name: run} for name, run in zip(names, runs, strict=True)]
        options, asked = replace(options, rows="examples"), Asked(*names)
    return HeldRuns([run_batch(runs, k) for k in (0, 1)], options, asked, (), score)


def _shared_name(old: Any, new: Any) -> str | None:
    name = getattr(old, "name", None)
    return str(name) if name and name == getattr(new, "name", None) else None


def run_batch(runs: Sequence[Any], k: int) -> Batch:
    """Return the old run or the new as a batch that messages call by its side."""
    data, side = runs[k], SIDES[k]
    if is_vector(data) and not is_labelled(data):
        data = {side: data}
    batch = as_table(data if is_labelled(data) else by_number(data))
    origin = replace(batch.origin, source=f"the {side} run")
    return replace(batch, origin=origin, columns=[replace(c, origin=origin) for c in batch.columns])


def as_columns(old: Any, new: Any, options: ReadOptions) -> tuple[Any, Any, ReadOptions]:
    """Return two Scores as dicts of columns, and the options with their range and direction."""
    together = "Read or evaluate both runs in one call, and give only its result."
    if not (isinstance(old, Scores) and isinstance(new, Scores)):
        raise InputError(f"Scores can be joined only with other Scores in memory. {together}")
    if any(s.measure != Measure() or s.filled or s.dropped or s.grouped_by for s in (old, new)):
        raise InputError(f"These Scores are already arranged, and cannot be joined. {together}")
    if old.provenance.is_logged or new.provenance.is_logged:
        raise InputError(f"Scores no longer show whether their logs are alike. {together}")
    if old.provenance.reduce or new.provenance.reduce:
        raise InputError(f"These Scores are already reduced, and cannot be joined. {together}")
    if (old.bounds, old.better, old.metric) != (new.bounds, new.better, new.metric):
        raise InputError(f"The two Scores differ in their metric, range or direction. {together}")
    checks.unused("with Scores, which name their own rows", id=options.id)
    has_ids = old.ids is not None and new.ids is not None
    one, other = (
        dict(zip(each.names, each.values.T, strict=True)) | ({"(id)": each.ids} if has_ids else {})
        for each in (old, new)
    )
    declared: dict[str, Any] = {"rows": "examples"}
    if old.provenance.has_range and new.provenance.has_range:
        declared["bounds"] = old.bounds
    if old.provenance.has_direction and new.provenance.has_direction:
        declared["better"] = old.better
    declared["id"] = "(id)" if has_ids else None
    return one, other, ReadOptions(**declared | options.given())


def is_vector(data: Any) -> bool:
    """Whether data is one run's values alone, and no table."""
    if is_labelled(data):
        return len(getattr(data, "shape", ())) == 1 and not getattr(data.dtype, "names", None)
    return np.asarray(plain_array(data), dtype=object).ndim == 1


def _vector_names(old: Any, new: Any, asked: Asked) -> tuple[str, str]:
    """Return the names that were asked for, or those of two series, or else old and new."""
    own = [str(getattr(each, "name", None) or "") for each in (old, new)]
    if not all(own) or own[0] == own[1] or any(map(identifiers.names_an_id, own)):
        own = list(SIDES)
    names = asked.old or own[0], asked.new or own[1]
    if names[0] == names[1]:
        raise InputError("The two runs have the same name. Give old and new different ones.")
    return names


def _has_ids(table: Batch, options: ReadOptions) -> bool:
    if options.id is not None:
        return True
    taken = [*options.companions.values(), *options.excluded, *(options.score or ())]
    found = identifiers.id_columns(table, taken, options.score_range)
    if options.score is None and set(table.names) <= {*taken, *(c.name for c in found)}:
        return False  # Predicted classes can be as distinct as ids.
    return any(c.name not in table.index and not identifiers.is_saved_index(c) for c in found)


def _by_position(tables: Sequence[Batch], options: ReadOptions) -> tuple[list[Batch], ReadOptions]:
    """Give both tables the ids that either has, or else their rows' numbers."""
    ids = Column(_POSITION, np.arange(tables[0].n), tables[0].origin)
    if options.id is not None:
        ids = tables[0].column(options.id)
    elif named := [t for t in tables if t.index or _has_ids(t, options)]:
        found = identifiers.id_columns(named[0], (), options.score_range)
        ids = replace(found[0], name=_POSITION) if found[0].name not in named[0].index else found[0]
    others = [[c for c in table.columns if c.name != ids.name] for table in tables]
    joined = [replace(t, columns=[ids, *own]) for t, own in zip(tables, others, strict=True)]
    return joined, replace(options, id=ids.name)


def _with_slices(table: Batch, by: Sequence[str]) -> tuple[Batch, Sequence[str]]:
    """Take `by` as a column's cells, if it has one for each row and they name no columns."""
    if not len(by) == table.n > 2 or set(by) <= set(table.names):
        return table, by
    name = "(by)" if "by" in table.names else "by"
    column = replace(as_column(list(by), name), origin=table.origin)
    return replace(table, columns=[*table.columns, column]), [name]


def _require_same_length(old: int, new: int) -> None:
    if old != new:
        raise NoPairs(
            f"The old run has {counted(old, 'row')} and the new has {new:,}, so they cannot be "
            "paired by position. Give two frames with a column of ids."
        )
