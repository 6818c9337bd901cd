"""Scores from any input: open it, find the roles of its columns, arrange them, and finish."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rademacher.core import checks, cluster, matrix
from rademacher.core.errors import InputError, counted
from rademacher.core.flags import as_given, option
from rademacher.core.measure import Measure
from rademacher.core.scores import Provenance, Scores
from rademacher.io.logs.search import Logs
from rademacher.io.open import Opened, is_path, open_input
from rademacher.io.trials import with_tried_options
from rademacher.tables import independence
from rademacher.tables.arrange import Arranged, arrange
from rademacher.tables.arrays import array_options, as_one_row
from rademacher.tables.declarations import Demands, with_range
from rademacher.tables.finish import finish
from rademacher.tables.frames import is_labelled, plain_array, require_in_order
from rademacher.tables.measures import asked_measure, declared_by_metric
from rademacher.tables.options import METRIC_OPTIONS, ReadOptions, takes
from rademacher.tables.score_tables import score_tables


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
    data: Any,
    options: ReadOptions,
    *,
    borrow: bool = True,
    needs_range: bool = True,
    is_gate: bool | None = None,
    is_sample: bool = True,
) -> Scores:
    """Return the scores in files, or in whatever a caller holds. `borrow` spares an array a copy.

    Unless `is_gate` is None, the direction and range must also be beyond doubt, for a gate or not.
    """
    demands = Demands(needs_range, is_gate, is_sample)
    is_array = not (is_path(data) or is_labelled(data) or cluster.is_dask(data))
    given = with_range(options, needs_range or isinstance(data, Scores)).given()
    declared = {name: value for name, value in given.items() if name != "allow_repeats"}
    if isinstance(data, Scores):
        has_design = bool(array_options(options))
        scores = _with_design(data, given) if has_design else _redeclared(data, declared)
    elif is_array and declared.keys() <= {"better", "bounds"}:
        scores = Scores(plain_array(data), borrow=borrow, **declared)
    elif options.count is not None:
        require_in_order(data, {"count": options.count})
        scores = _accuracies_in(open_input(as_one_row(data), options)[0], options)
    else:
        opened, options = open_input(data, options)
        return with_tried_options(partial(_scores_in, opened, demands), opened, options)
    demands.check(scores.provenance, scores.better, scores.names, options)
    return independence.checked(scores, options) if is_sample else scores


def _scores_in(opened: Opened, demands: Demands, options: ReadOptions) -> Scores:
    if options.count is not None:
        return _accuracies_in(opened, options)
    return finish(cells_in(opened, demands, options), is_sample=demands.is_sample).scores


def cells_in(
    opened: Opened, demands: Demands, options: ReadOptions, *, tries_stay_rows: bool = False
) -> Arranged:
    """Return every candidate's scores side by side, with their gaps, from an open input."""
    if isinstance(opened, Logs):
        from rademacher.io.logs import runs_to_read, to_table

        chosen = runs_to_read.all_candidates(opened, options)
        cells = to_table.arrange_logs(chosen, options, needs_range=demands.needs_range)
    else:
        measure, options = measure_of(with_range(options, demands.needs_range))
        cells = arrange(
            score_tables(opened, options), options, measure, tries_stay_rows=tries_stay_rows
        )
    demands.check(cells.provenance, cells.options.better or "higher", cells.names, options)
    return cells


def measure_of(options: ReadOptions) -> tuple[Measure, ReadOptions]:
    """Return what is to be measured, and the options with the range and direction that it fixes."""
    if options.candidate is not None and len(options.score or ()) != 1:
        raise InputError(
            f"A long table needs both {option('candidate')} and {option('score')}, with one column "
            "for each."
        )
    return asked_measure(options), replace(options, **declared_by_metric(options))


def _accuracies_in(opened: Opened, options: ReadOptions) -> Scores:
    from rademacher.tables.accuracies import read_accuracies

    if isinstance(opened, Logs):
        raise InputError(
            f"{as_given('count')} cannot be used with evaluation logs, which list every example."
        )
    if len(opened) > 1:
        raise InputError(f"With {as_given('count')}, put the accuracies in one table.")
    return read_accuracies(opened[0].prepared(options), options)


def _with_design(scores: Scores, given: dict[str, Any]) -> Scores:
    """Read scores again, with arrays of strata, clusters and the like beside them."""
    is_merged = scores.grouped_by or scores.provenance.reduce
    if scores.measure != Measure() or scores.filled or scores.dropped or is_merged:
        raise InputError(
            "These Scores are already arranged, so an array may not fit their rows. Pass it where "
            "they are made."
        )
    checks.unused("with Scores. Pass it to rd.read with the table", exclude=given.get("exclude"))
    require_in_order(scores, given)
    declared = ReadOptions(rows="examples")
    if "label" not in given:  # Else the metric has its own.
        declared = replace(declared, better=scores.better, bounds=scores.bounds)
    numbered = read_scores(scores.values, replace(declared, **given))
    provenance = numbered.provenance
    if "label" not in given:
        is_checked = provenance.are_rows_checked
        provenance = replace(_declaring(scores.provenance, given), are_rows_checked=is_checked)
    return replace(
        numbered,
        names=scores.names,
        metric=scores.metric,
        notes=scores.notes + numbered.notes,
        provenance=provenance,
        borrow=True,
    )


def _declaring(provenance: Provenance, given: Mapping[str, Any]) -> Provenance:
    return replace(
        provenance,
        has_direction=provenance.has_direction or "better" in given,
        has_range=provenance.has_range or "bounds" in given,
    )


def _redeclared(scores: Scores, given: dict[str, Any]) -> Scores:
    """Return Scores with the direction and the range that are now given."""
    if not given:
        return scores
    provenance = _declaring(scores.provenance, given)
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
