"""Scores from any input: open it, find the roles of its columns, arrange them, and finish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from rademacher.core import checks, cluster, matrix
from rademacher.core.errors import InputError, counted
from rademacher.core.measure import Measure
from rademacher.core.options import UNBOUNDED
from rademacher.core.scores import Scores
from rademacher.io.logs.search import Logs
from rademacher.io.open import distinct_paths, is_path, open_input, paths_in
from rademacher.tables import held_runs
from rademacher.tables.arrange import Cells, arrange
from rademacher.tables.arrays import array_options
from rademacher.tables.column import Column
from rademacher.tables.finish import finish
from rademacher.tables.frames import is_labelled, plain_array
from rademacher.tables.measures import asked_measure, declared_by_metric
from rademacher.tables.options import METRIC_OPTIONS, ReadOptions, takes
from rademacher.tables.pairs import Asked, Names, choose_two, one_of_each, path_names, two_among
from rademacher.tables.score_tables import score_tables
from rademacher.tables.table import Table


@dataclass(frozen=True, eq=False)
class Pair:
    """Scores, and which of their columns are the old run and the new."""

    scores: Scores
    old: int
    new: int
    by: Mapping[str, Column] = field(default_factory=dict)
    """The columns to slice by, with one cell for each row of the scores."""

    @property
    def names(self) -> Names:
        """The old run's name and the new one's."""
        return self.scores.names[self.old], self.scores.names[self.new]


@takes(METRIC_OPTIONS)
def read(path: Any, **options: Any) -> Scores:
    """Read scores from a table or from evaluation logs.

    The result can be passed to `select` and the other functions that take scores, which also take
    these keywords themselves. A large table is held in a temporary file.

    Parameters
    ----------
    path : path, list of paths, data frame, dict of columns or array
        One row per example and one column per candidate. A path is a file (CSV, TSV, Excel,
        Parquet, Feather, JSON or JSON Lines, perhaps compressed), a folder of Parquet files or of
        logs, or "-" for standard input. Several files are joined by their example ids.

    Returns
    -------
    Scores
        The candidates' `names`, the `values` of `n` examples, and `notes` on what was assumed or
        left out.

    Raises
    ------
    InputError
        For a bad cell, a gap, a repeated id or a row of totals, naming its place and a way out.

    Examples
    --------
    >>> rd.read({"id": ["q1", "q2", "q3"], "small": [1, 0, 0], "large": [1, 1, 0]})
    Scores(3 rows, 2 candidates, from 0 to 1, higher is better)

    A long table of costs, in which a gap counts as the worst:

    >>> runs = {"id": [1, 1, 2, 2], "model": ["a", "b", "a", "b"], "cost": [3, 5, 4, None]}
    >>> scores = rd.read(
    ...     runs, candidate="model", score="cost", better="lower", bounds=(0, 10), missing="worst"
    ... )
    >>> scores.names, scores.values.tolist()
    (('a', 'b'), [[3.0, 5.0], [4.0, 10.0]])
    """
    scores = read_scores(path, ReadOptions(**options), borrow=False)
    is_table = is_path(path) or is_labelled(path) or cluster.is_dask(path)
    if is_table and scores.values.dtype != np.float64:
        # A caller's arithmetic on small integers would wrap around.
        widened = matrix.transformed(partial(np.asarray, dtype=np.float64), scores.values)
        return replace(scores, values=widened, borrow=True)
    return scores


def read_scores(
    data: Any, options: ReadOptions, *, borrow: bool = True, needs_range: bool = True
) -> Scores:
    """Return the scores in files, or in whatever a caller holds. An array may be borrowed."""
    options = _with_range(data, options, needs_range)
    given = options.given()
    if isinstance(data, Scores):
        return _with_design(data, given) if array_options(options) else _redeclared(data, given)
    if options.count is not None:
        return _read_accuracies(data, options)
    is_array = not (is_path(data) or is_labelled(data) or cluster.is_dask(data))
    if is_array and given.keys() <= {"better", "bounds"}:
        return Scores(plain_array(data), borrow=borrow, **given)
    return finish(read_cells(data, options)).scores


def read_cells(data: Any, options: ReadOptions, *, keeps_tries: bool = False) -> Cells:
    """Return every candidate's cells, with their gaps."""
    opened, options = open_input(data, options)
    if isinstance(opened, Logs):
        from rademacher.io.logs import runs_to_read, to_table

        return to_table.arrange_logs(runs_to_read.all_candidates(opened, options), options)
    measure, options = _measure_of(options)
    return arrange(score_tables(opened, options), options, measure, keeps_tries=keeps_tries)


def read_pair(
    data: Any,
    other: Any,
    options: ReadOptions,
    *,
    asked: Asked,
    by: Sequence[str] = (),
    needs_range: bool = True,
) -> Pair:
    """Return the two runs on the same examples.

    With `other`, `data` is the old run, and each name in `asked` chooses within its own input.
    No other candidate's scores are read, so its gaps and its range do not matter.
    """
    if other is not None and (isinstance(data, Scores) or isinstance(other, Scores)):
        data, other, options = held_runs.as_columns(data, other, options)
    options = _with_range(data, options, needs_range)
    if other is None and (isinstance(data, Scores) or options.count is not None):
        what = "Scores" if options.count is None else "count"
        checks.unused(f"with {what}. Give a table of examples that has the column", by=by or None)
        return _pair_among(read_scores(data, options), asked)
    cells, names = read_runs(data, other, options, asked, by)
    scores, columns = finish(cells)
    return Pair(scores, scores.names.index(names[0]), scores.names.index(names[1]), columns)


def read_runs(
    data: Any,
    other: Any,
    options: ReadOptions,
    asked: Asked,
    by: Sequence[str] = (),
    *,
    keeps_tries: bool = False,
) -> tuple[Cells, Names]:
    """Return the cells of the old run and the new, and their names."""
    checks.unused("with two inputs. Put both accuracies in one table", count=options.count)
    data, other = (paths_in(each, options) or each for each in (data, other))
    if other is None and isinstance(data, list) and is_path(data) and len(data) == 2:
        data, other = (data, None) if any(asked.names) else ([data[0]], [data[1]])
    inputs, paths, score = [data] if other is None else [data, other], None, None
    is_held = [not (paths_in(each, options) or cluster.is_dask(each)) for each in inputs]
    if all(is_held):
        inputs, options, asked, by, score = held_runs.as_batches(inputs, options, asked, by)
    elif any(is_held):
        inputs[is_held.index(True)] = held_runs.run_batch(inputs, is_held.index(True))
    elif other is not None and is_path(data) and is_path(other) and len(data) == len(other) == 1:
        paths = path_names(*distinct_paths(data + other))
    opened = [open_input(each, options)[0] for each in inputs]

    if logs := [each for each in opened if isinstance(each, Logs)]:
        from rademacher.io.logs import runs_to_read, to_table

        if len(logs) < len(opened):
            raise InputError(
                f"{logs[0].source} holds evaluation logs, and the other input does not. Give logs "
                "for both runs, or tables for both."
            )
        chosen = runs_to_read.old_and_new(logs, options, asked, paths)
        cells = to_table.arrange_logs(chosen, options, by)
        return cells, (cells.names[0], cells.names[1])

    tables: list[Table] = [table for each in opened if isinstance(each, list) for table in each]
    if len(opened) == 2 < len(tables):
        raise InputError("One of the two runs is several tables. Put its rows in one.")
    measure, options = _measure_of(options)
    read = score_tables(tables, options, by=by, are_runs=len(opened) == 2)
    read, names = two_among(read, asked) if len(opened) == 1 else one_of_each(read, asked, paths)
    cells = arrange(read, options, measure, keeps_tries=keeps_tries)
    if score is not None:
        cells = replace(cells, provenance=replace(cells.provenance, score=score))
    return cells, names


def _measure_of(options: ReadOptions) -> tuple[Measure, ReadOptions]:
    """Return what is to be measured, and the options with the range and direction that it fixes."""
    if options.candidate is not None and options.score is None:
        raise InputError("A long table needs both candidate and score: the names of two columns.")
    return asked_measure(options), replace(options, **declared_by_metric(options))


def _with_range(data: Any, options: ReadOptions, needs_range: bool) -> ReadOptions:
    """Return the options, with the range left open where none is needed or given."""
    has_range = isinstance(data, Scores) or options.given().keys() & {"label", "count", "bounds"}
    if needs_range or has_range or options.missing == "worst":
        return options
    return replace(options, bounds=UNBOUNDED)


def _read_accuracies(data: Any, options: ReadOptions) -> Scores:
    from rademacher.tables.accuracies import as_one_row, read_accuracies

    opened, _ = open_input(as_one_row(data), options)
    if isinstance(opened, Logs):
        raise InputError("count cannot be used with evaluation logs, which list every example.")
    if len(opened) > 1:
        raise InputError("With count, put the accuracies in one table.")
    return read_accuracies(opened[0].prepared(options), options)


def _pair_among(scores: Scores, asked: Asked) -> Pair:
    """Choose the two runs among scores that are already read."""
    old, new = map(scores.names.index, choose_two("The input", scores.names, asked))
    best = scores.best_case
    if best is not None and all(
        bool((scores.values[:, k] == best[:, k]).all()) for k in (old, new)
    ):
        scores = replace(scores, best_case=None, filled=0, borrow=True)  # Only others had gaps.
    return Pair(scores, old, new)


def _with_design(scores: Scores, given: dict[str, Any]) -> Scores:
    """Read scores again, with arrays of strata, clusters and the like beside them."""
    if scores.measure != Measure() or scores.filled or scores.dropped or scores.grouped_by:
        raise InputError(
            "These Scores are already arranged, so an array may not fit their rows. Pass it where "
            "they are made."
        )
    checks.unused("with Scores. Pass it to rd.read with the table", exclude=given.get("exclude"))
    declared = ReadOptions(rows="examples")
    if "label" not in given:  # Else the metric has its own.
        declared = replace(declared, better=scores.better, bounds=scores.bounds)
    numbered = read_scores(scores.values, replace(declared, **given))
    notes = scores.notes + numbered.notes
    return replace(numbered, names=scores.names, metric=scores.metric, notes=notes, borrow=True)


def _redeclared(scores: Scores, given: dict[str, Any]) -> Scores:
    """Return Scores with the direction and the range that are now given."""
    if not given:
        return scores
    provenance = replace(
        scores.provenance,
        has_direction=scores.provenance.has_direction or "better" in given,
        has_range=scores.provenance.has_range or "bounds" in given,
    )
    declared = {name: given.pop(name, getattr(scores, name)) for name in ("better", "bounds")}
    given.pop("allow_changes", None)
    checks.unused(
        "with Scores, whose table is already arranged. Pass such options to rd.read", **given
    )
    if (declared["better"], checks.bounds(declared["bounds"])) == (scores.better, scores.bounds):
        return replace(scores, provenance=provenance, borrow=True)
    if scores.filled:
        raise InputError(
            f"These Scores have {counted(scores.filled, 'gap')} filled with the worst score, which "
            "depends on better and bounds. Pass better and bounds to rd.read instead."
        )
    return replace(scores, provenance=provenance, borrow=True, **declared)
