"""An old run and a new one, from one input or from two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.errors import InputError
from rademacher.core.scores import Scores
from rademacher.io.logs.search import Logs, find_logs
from rademacher.io.logs.to_pair import pair_across, pair_within
from rademacher.io.read import (
    distinct_paths,
    names_files,
    open_source,
    read_scores,
    refuse_cluster,
    refuse_log_options,
    with_range,
)
from rademacher.io.run_names import path_names
from rademacher.tables import held_pairs
from rademacher.tables.column import Column
from rademacher.tables.options import ReadOptions
from rademacher.tables.parts.base import Source
from rademacher.tables.parts.cluster import is_dask, open_dask
from rademacher.tables.parts.scores import StreamedScores
from rademacher.tables.sides import SIDES, Asked, choose_two
from rademacher.tables.to_pair import Paired, pair_in_table, pair_of_tables


@dataclass(frozen=True, eq=False)
class Pair:
    """Scores, and which of their columns are the two runs."""

    scores: Scores
    old: int
    new: int
    by: Mapping[str, Column] = field(default_factory=dict)
    """The columns to slice by, with one cell for each row of the scores."""

    @property
    def names(self) -> tuple[str, str]:
        """The old run's name and the new one's."""
        return self.scores.names[self.old], self.scores.names[self.new]


def read_pair(
    data: Any,
    other: Any,
    reading: ReadOptions,
    *,
    asked: Asked,
    by: Sequence[str] = (),
    needs_range: bool = True,
) -> Pair:
    """Return the two runs on the same examples.

    With `other`, `data` is the old run, and each name in `asked` chooses within its own input.
    No other candidate's scores are read, so its gaps and its range do not matter.
    """
    if other is not None:
        if isinstance(data, Scores | StreamedScores) or isinstance(other, Scores | StreamedScores):
            data, other, reading = held_pairs.as_columns(data, other, reading)
        reading = with_range(data, reading, needs_range=needs_range)
        scores, names, columns = _from_two(data, other, reading, asked, by)
    else:
        reading = with_range(data, reading, needs_range=needs_range)
        scores, names, columns = _from_one(data, reading, asked, by)
    return Pair(scores, scores.names.index(names[0]), scores.names.index(names[1]), columns)


def _from_one(data: Any, reading: ReadOptions, asked: Asked, by: Sequence[str]) -> Paired:
    if isinstance(data, Scores | StreamedScores) or reading.count is not None:
        what = "Scores" if reading.count is None else "count"
        checks.unused(f"with {what}. Give a table of examples that has the column", by=by or None)
        return _among(read_scores(data, reading), asked)
    if names_files(data, reading):
        paths = distinct_paths(data)
        if len(paths) == 2 and asked.names == (None, None):
            return _from_two(paths[0], paths[1], reading, asked, by)
        if (logs := _logs(paths)) is not None:
            return _in_order(*pair_within(logs, reading, asked, by))
        if len(paths) > 1:
            checks.unused("with a list of tables. Give just the old and the new", by=by or None)
            return _among(read_scores(paths, reading), asked)
        source = open_source(paths[0])
    elif is_dask(data):
        source = open_dask(data)
    else:
        source, reading, by = held_pairs.one_source(data, reading, by)
    refuse_log_options(reading)
    return pair_in_table(source, reading, asked, by)


def _from_two(old: Any, new: Any, reading: ReadOptions, asked: Asked, by: Sequence[str]) -> Paired:
    checks.unused("with two inputs. Put both accuracies in one table", count=reading.count)
    paths = [distinct_paths(each) if names_files(each, reading) else [] for each in (old, new)]
    labels = None
    if len(paths[0]) == len(paths[1]) == 1:
        labels = path_names(*distinct_paths(paths[0] + paths[1]))
    logs = [_logs(own) if own else None for own in paths]
    found = [each for each in logs if each is not None]
    if len(found) == 2:
        return _in_order(*pair_across(found, labels, reading, asked, by))
    if found:
        stray = paths[logs.index(None)]
        name = open_source(stray[0]).name if stray else "the other input"
        raise InputError(
            f"{found[0].source} holds evaluation logs, and {name} does not. Give logs for both "
            "runs, or tables for both."
        )
    refuse_log_options(reading)
    if any(paths) or is_dask(old) or is_dask(new):
        sources = list(map(_source, (old, new), paths, SIDES))
        return pair_of_tables(sources, labels, reading, asked, by)
    return held_pairs.pair_of_held(old, new, reading, asked, by)


def _logs(paths: Sequence[str]) -> Logs | None:
    if (logs := find_logs(paths)) is not None:
        refuse_cluster()
    return logs


def _source(data: Any, paths: Sequence[str], side: str) -> Source:
    if len(paths) > 1:
        raise InputError(f"The {side} run is {len(paths)} tables. Put its rows in one.")
    if paths:
        return open_source(paths[0])
    return open_dask(data) if is_dask(data) else Source.of(held_pairs.side_table(data, side))


def _in_order(scores: Scores, columns: dict[str, Column]) -> Paired:
    return Paired(scores, (scores.names[0], scores.names[1]), columns)


def _among(scores: Scores, asked: Asked) -> Paired:
    """Choose among scores that are already read."""
    names = choose_two("The input", scores.names, asked, scores.aliases)
    if isinstance(scores, Scores) and scores.best_case is not None:
        kept = [scores.names.index(name) for name in names]
        if np.array_equal(scores.values[:, kept], scores.best_case[:, kept]):
            scores = replace(scores, best_case=None, filled=0, borrow=True)  # Only others had gaps.
    return Paired(scores, names, {})
