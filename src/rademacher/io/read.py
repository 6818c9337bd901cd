"""Whatever a command is given, opened one way: files, folders, logs, standard input and frames."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.measure import Measure
from rademacher.core.options import UNBOUNDED
from rademacher.core.scores import Scores
from rademacher.io.columnar import open_columnar, open_folder
from rademacher.io.delimited import open_delimited
from rademacher.io.excel import read_workbook
from rademacher.io.files import open_file
from rademacher.io.json_tables import open_json
from rademacher.io.logs.candidates import aliases_of, candidates_of
from rademacher.io.logs.search import find_logs, refuse_streamed_log
from rademacher.io.logs.subsets import with_own_names
from rademacher.io.logs.to_scores import assemble
from rademacher.io.logs.to_table import tabulate
from rademacher.tables import repeats, shapes, summaries
from rademacher.tables.accuracies import as_one_row, read_accuracies
from rademacher.tables.arrays import array_options, with_arrays
from rademacher.tables.batch import Batch
from rademacher.tables.frames import as_table, is_labelled, plain_array
from rademacher.tables.layouts import Layout
from rademacher.tables.measures import asked_measure
from rademacher.tables.options import (
    METRIC_OPTIONS,
    ReadOptions,
    is_array,
    takes,
)
from rademacher.tables.parts.base import LOCAL, Source, current_runner
from rademacher.tables.parts.cluster import is_dask, open_dask
from rademacher.tables.parts.scores import StreamedScores, with_facts
from rademacher.tables.plan import ReadPlan
from rademacher.tables.to_scores import to_scores

FilePath = str | os.PathLike[str]

_ONLY_FOR_LOGS = "with an ordinary table, only with evaluation logs"


@takes(METRIC_OPTIONS)
def read(path: Any, **options: Any) -> Scores:
    """Read scores from a table or from evaluation logs.

    The result can be passed to `select` and the other functions that take scores, which also take
    these keywords themselves. A large table is left on disk and read in parts.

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
        left out. Above about 20 million cells it is a stand-in with the same attributes, and the
        files must not change while it is in use.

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
    is_table = is_path(path) or is_labelled(path) or is_dask(path)
    if is_table and isinstance(scores, Scores) and scores.values.dtype != np.float64:
        # A caller's arithmetic on small integers would wrap around.
        return replace(scores, values=scores.values.astype(np.float64), borrow=True)
    return scores


def read_scores(
    data: Any, reading: ReadOptions, *, borrow: bool = True, needs_range: bool = True
) -> Scores:
    """Return the scores in files, or in whatever a caller holds. An array may be borrowed."""
    reading = with_range(data, reading, needs_range=needs_range)
    given = reading.given()
    if isinstance(data, Scores) and array_options(reading):
        return _with_design(data, given)
    if isinstance(data, Scores | StreamedScores):
        return _redeclared(data, given)
    if reading.count is not None and not (is_path(data) and find_logs(distinct_paths(data))):
        return read_accuracies(open_table(as_one_row(data), reading), reading)

    if names_files(data, reading):
        paths = distinct_paths(data)
        if (logs := find_logs(paths)) is not None:
            refuse_cluster()
            return assemble(logs, reading)
        return _from_tables(list(map(open_source, paths)), reading)
    if is_dask(data):
        return _from_tables([open_dask(data)], reading)
    if not is_labelled(data) and given.keys() <= {"better", "bounds"}:
        return Scores(plain_array(data), borrow=borrow, **given)
    table, reading = with_arrays(data, reading)
    return _from_tables([Source.of(table)], reading)


def with_range(data: Any, reading: ReadOptions, *, needs_range: bool) -> ReadOptions:
    """Return the options, with the range left open where none is needed or given."""
    given = reading.given()
    has_own_range = isinstance(data, Scores | StreamedScores) or given.keys() & {"label", "count"}
    if not (needs_range or has_own_range or reading.missing == "worst"):
        given.setdefault("bounds", UNBOUNDED)
    return ReadOptions(**given)


def names_files(data: Any, reading: ReadOptions) -> bool:
    """Whether data is one or more paths. Refuse options that are arrays beside files or Dask."""
    # Beside an array of labels, a list of words is predictions.
    is_named = is_path(data) and not is_array(reading.label)
    if is_named or is_dask(data) or _is_on_disk(data):
        way_out = "as an array with files or Dask. Put it in the table, and give its column's name"
        checks.unused(way_out, **array_options(reading))
    return is_named


def _is_on_disk(data: Any) -> bool:
    if isinstance(data, list | tuple) and data:
        return all(isinstance(each, str | os.PathLike) and os.path.isfile(each) for each in data)
    return isinstance(data, str | os.PathLike)


def _from_tables(sources: Sequence[Source], reading: ReadOptions) -> Scores:
    refuse_log_options(reading)
    asked, layout = asked_measure(reading), Layout.of(reading)
    return to_scores([ReadPlan.settle(source, reading) for source in sources], layout, asked)


def refuse_log_options(reading: ReadOptions) -> None:
    """Refuse the options that an ordinary table of scores has no use for."""
    checks.unused(_ONLY_FOR_LOGS, filter=reading.filter)
    if reading.label is None:
        way_out = "For a metric such as f1, name the column of true labels with --label"
        checks.unused(f"{_ONLY_FOR_LOGS}. {way_out}", metric=reading.metric)


def open_table(data: Any, reading: ReadOptions) -> ReadPlan:
    """Return the plan of one table. Logs give one row for each candidate and example."""
    if is_path(data):
        paths = distinct_paths(data)
        if (logs := find_logs(paths)) is not None:
            refuse_cluster()
            if reading.where:
                aliases = aliases_of(candidates_of(logs.runs)[0], logs.runs)
                reading = replace(reading, where=tuple(with_own_names(reading.where, aliases)))
            return ReadPlan.settle(
                Source.of(tabulate(logs, reading.metric, reading.filter)), reading
            )
        if len(paths) > 1:
            raise InputError("Only logs can be read together here. Put the rows in one table.")
        source = open_source(paths[0])
    else:
        source = _open_held(data)
    checks.unused(_ONLY_FOR_LOGS, metric=reading.metric, filter=reading.filter)
    return ReadPlan.settle(source, reading)


def check_examples(
    plan: ReadPlan, reading: ReadOptions, *, numbers: Sequence[str], used: Sequence[str]
) -> tuple[str, ...]:
    """Refuse a summary row and repeated ids, or return a note on allowed repeats."""
    numbers, used = ([plan.head.column(name).name for name in each] for each in (numbers, used))
    summaries.refuse_summary_row(plan, numbers)
    repeat = repeats.find_repeat(plan, id=reading.id, used=[*numbers, *used])
    return repeats.settle(repeat, allowed=reading.allow_repeats)


def read_examples(data: Any, reading: ReadOptions, *, score: str, used: Sequence[str]) -> Batch:
    """Return a column of numbers and some others, of a table with one example in each row."""
    plan = shapes.with_letters(open_table(data, reading), [score])
    notes = check_examples(plan, reading, numbers=[score], used=used)
    return replace(plan.load([score, *used]), notes=plan.notes + notes, index=())


def is_path(data: object) -> bool:
    """Whether data is a path, or several."""
    items = data if isinstance(data, list | tuple | set) and data else [data]
    return all(isinstance(item, str | os.PathLike) for item in items) or hasattr(data, "__next__")


def distinct_paths(path: FilePath | Iterable[FilePath]) -> list[str]:
    """Return one path or several as a list, refusing a repeat."""
    paths: dict[str, str] = {}
    for each in path if isinstance(path, Iterable) and not isinstance(path, str) else [path]:
        if not isinstance(each, str | os.PathLike) or "\0" in (name := os.fsdecode(each)):
            raise InputError(f"{quote(each)} is not a path.")
        if (real := os.path.realpath(name)) in paths:
            raise InputError(f"{name} is given twice. Give each file once.")
        paths[real] = name
    if not paths:
        raise InputError("There is no file to read. Give at least one path.")
    return list(paths.values())


def open_source(name: str) -> Source:
    """Open a file of a table, or a folder of Parquet files."""
    source = open_folder(name) if os.path.isdir(os.path.expanduser(name)) else _open_file(name)
    if name == "-":
        refuse_cluster()
    return replace(source, run=current_runner.get())


def _open_file(name: str) -> Source:
    file = open_file(name)
    if name == "-" or not os.path.isfile(os.path.expanduser(name)):
        refuse_streamed_log(file)
    match file.suffix, file.read(0, 4):
        case (".parquet" | ".feather" | ".arrow", _) | (_, b"PAR1" | b"ARRO"):
            return open_columnar(file)
        case (".xlsx" | ".xlsm" | ".xlsb" | ".ods", _) | (_, b"PK\x03\x04" | b"\xd0\xcf\x11\xe0"):
            return Source.of(read_workbook(file))
        case suffix, start if suffix in (".jsonl", ".ndjson", ".json") or start[:2] in (
            b'{"',
            b"[{",
        ):
            return open_json(file)
        case _:
            return open_delimited(file)


def _open_held(data: Any) -> Source:
    return open_dask(data) if is_dask(data) else Source.of(as_table(data))


def refuse_cluster() -> None:
    """Refuse a scheduler, for input that only this process can read."""
    if current_runner.get() is not LOCAL:
        raise InputError(
            "scheduler cannot be used with input that cannot be read in parts. Give files or "
            "folders of tables, which its workers can see."
        )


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
    assert isinstance(numbered, Scores)
    notes = scores.notes + numbered.notes
    return replace(numbered, names=scores.names, metric=scores.metric, notes=notes, borrow=True)


def _redeclared(scores: Scores | StreamedScores, given: dict[str, Any]) -> Scores:
    provenance = replace(
        scores.provenance,
        has_direction=scores.provenance.has_direction or "better" in given,
        has_range=scores.provenance.has_range or "bounds" in given,
    )
    scores = (
        with_facts(scores, provenance=provenance) if provenance != scores.provenance else scores
    )
    declared = {name: given.pop(name, getattr(scores, name)) for name in ("better", "bounds")}
    given.pop("allow_changes", None)
    checks.unused(
        "with Scores, whose table is already arranged. Pass such options to rd.read", **given
    )
    if (declared["better"], checks.bounds(declared["bounds"])) == (scores.better, scores.bounds):
        return scores
    if scores.filled:
        raise InputError(
            f"These Scores have {counted(scores.filled, 'gap')} filled with the worst score, which "
            "depends on better and bounds. Pass better and bounds to rd.read instead."
        )
    return replace(scores, borrow=True, **declared)
