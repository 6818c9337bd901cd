"""An old run and a new one from any input: paired, with their repeats, or as separate arms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from rademacher.core import checks, cluster
from rademacher.core.errors import InputError
from rademacher.core.scores import Scores
from rademacher.io.logs.search import Logs
from rademacher.io.open import Opened, distinct_paths, is_path, open_input, paths_in
from rademacher.io.scores import cells_in, measure_of, read_scores, with_range
from rademacher.io.trials import with_tried_answers
from rademacher.tables import arms, held_runs
from rademacher.tables.arrange import Cells, arrange
from rademacher.tables.column import Column
from rademacher.tables.declarations import Demands
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked, Names, choose_two, one_of_each, path_names, two_among
from rademacher.tables.roles import ScoreTable
from rademacher.tables.score_tables import score_tables
from rademacher.tables.table import Table

_Read = TypeVar("_Read")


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


class _Runs(NamedTuple):
    """The inputs of a comparison, once they are open."""

    opened: list[Opened]
    by: Sequence[str]
    paths: Names | None
    """What tells the two paths apart."""
    score: str | None
    """The name that two series share."""


def read_pair(
    data: Any,
    other: Any,
    options: ReadOptions,
    *,
    asked: Asked,
    by: Sequence[str] = (),
    needs_range: bool = True,
    is_gate: bool | None = None,
    is_sample: bool = True,
) -> Pair:
    """Return the two runs on the same examples.

    With `other`, `data` is the old run, and each name in `asked` chooses within its own input.
    No other candidate's scores are read, so its gaps and its range do not matter.
    """
    demands = Demands(needs_range, is_gate, is_sample)
    if other is not None and (isinstance(data, Scores) or isinstance(other, Scores)):
        data, other, options = held_runs.as_columns(data, other, options)
    if other is None and (isinstance(data, Scores) or options.count is not None):
        what = "Scores" if options.count is None else "count"
        checks.unused(f"with {what}. Give a table of examples that has the column", by=by or None)
        scores = read_scores(data, options, needs_range=needs_range, is_sample=is_sample)
        pair = _pair_among(scores, asked)
        demands.check(pair.scores.provenance, pair.scores.better, pair.names, options)
        return pair
    runs, options, asked = _open_runs(data, other, options, asked, by)
    return with_tried_answers(partial(_pair_in, runs, demands), runs.opened, options, asked)


def _pair_in(runs: _Runs, demands: Demands, options: ReadOptions, asked: Asked) -> Pair:
    cells, names = _cells_of_runs(runs, demands, options, asked)
    scores, columns = finish(cells, names, is_sample=demands.is_sample)
    return Pair(scores, scores.names.index(names[0]), scores.names.index(names[1]), columns)


def read_tries(data: Any, options: ReadOptions, asked: Asked | None) -> tuple[Cells, Sequence[str]]:
    """Return one cell for each evaluation, with its gaps, and the candidates' names.

    With `asked` this is for a gate, and the candidates are the old run and the new.
    """
    if asked is not None:
        runs, options, asked = _open_runs(data, None, options, asked, ())
        read = partial(_cells_of_runs, runs, Demands(is_gate=True), keeps_tries=True)
        return with_tried_answers(read, runs.opened, options, asked)
    opened, options = open_input(data, options)

    def read_all(options: ReadOptions, _: Asked) -> tuple[Cells, Sequence[str]]:
        cells = cells_in(opened, Demands(is_gate=False), options, keeps_tries=True)
        return cells, cells.names

    return with_tried_answers(read_all, [opened], options, Asked())


def read_repeats(
    data: Any, other: Any, options: ReadOptions, asked: Asked, then: Callable[[Cells], _Read]
) -> tuple[_Read, Names]:
    """Return what `then` makes of two runs' cells, in which rows that share an id are tries."""
    if isinstance(data, Scores) or isinstance(other, Scores):
        raise InputError("Scores have lost their repeats. Give the tables or logs themselves.")
    runs, options, asked = _open_runs(data, other, options, asked, ())

    def read(options: ReadOptions, asked: Asked) -> tuple[_Read, Names]:
        cells, names = _cells_of_runs(runs, Demands(is_gate=True), options, asked, has_tries=True)
        return then(cells), names

    return with_tried_answers(read, runs.opened, options, asked)


def read_arms(data: Any, other: Any, options: ReadOptions, asked: Asked) -> list[Scores]:
    """Return the old run and the new, which scored different examples."""
    if isinstance(data, Scores) or isinstance(other, Scores):
        raise InputError("With unpaired, give the tables, logs or arrays, and not their Scores.")
    runs, options, asked = _open_runs(data, other, options, asked, (), are_arms=True)
    return with_tried_answers(partial(_arms_in, runs), runs.opened, options, asked)


def _arms_in(runs: _Runs, options: ReadOptions, asked: Asked) -> list[Scores]:
    demands = Demands(is_gate=True)
    if logs := [each for each in runs.opened if isinstance(each, Logs)]:
        from rademacher.io.logs import runs_to_read, to_table

        # Only side by side do logs show whether they were scored alike.
        both, names = _cells_of_runs(runs, demands, options, asked)
        chosen = runs_to_read.old_and_new(logs, options, asked, runs.paths)
        options = replace(options, metric=both.provenance.score, better=both.options.better)
        alone = (replace(chosen, candidates={name: chosen.candidates[name]}) for name in names)
        two = [
            replace(to_table.arrange_logs(each, options), provenance=both.provenance)
            for each in alone
        ]
    else:
        measure, options = measure_of(options)
        tables, names = _tables_of_runs(runs, options, asked, are_arms=True)
        own = [arms.arm_table(tables, name) for name in names]
        columns = [each.roles.scores[0] for each in own]
        score = columns[0] if columns[0].casefold() == columns[1].casefold() else runs.score
        two = [arrange([each], options, measure) for each in own]
        two = [replace(each, provenance=replace(each.provenance, score=score)) for each in two]
        for each in two:
            demands.check(each.provenance, options.better or "higher", names, options)
    arms.refuse_shared(*two)
    return [finish(each).scores for each in two]


def _open_runs(
    data: Any,
    other: Any,
    options: ReadOptions,
    asked: Asked,
    by: Sequence[str],
    *,
    are_arms: bool = False,
) -> tuple[_Runs, ReadOptions, Asked]:
    """Open one input that holds both runs, or one for each."""
    checks.unused("with two inputs. Put both accuracies in one table", count=options.count)
    data, other = (paths_in(each, options) or each for each in (data, other))
    if other is None and isinstance(data, list) and is_path(data) and len(data) == 2:
        data, other = (data, None) if any(asked.names) else ([data[0]], [data[1]])
    inputs, paths, score = [data] if other is None else [data, other], None, None
    in_memory = [not (paths_in(each, options) or cluster.is_dask(each)) for each in inputs]
    if all(in_memory) and are_arms and other is not None:
        inputs, options, asked, by, score = held_runs.as_arms(inputs, options, asked)
    elif all(in_memory):
        inputs, options, asked, by, score = held_runs.as_batches(inputs, options, asked, by)
    elif any(in_memory):
        inputs[in_memory.index(True)] = held_runs.run_batch(inputs, in_memory.index(True))
    elif other is not None and is_path(data) and is_path(other) and len(data) == len(other) == 1:
        paths = path_names(*distinct_paths(data + other))
    return (
        _Runs([open_input(each, options)[0] for each in inputs], by, paths, score),
        options,
        asked,
    )


def _cells_of_runs(
    runs: _Runs,
    demands: Demands,
    options: ReadOptions,
    asked: Asked,
    *,
    keeps_tries: bool = False,
    has_tries: bool = False,
) -> tuple[Cells, Names]:
    opened, options = runs.opened, with_range(runs, options, demands.needs_range)
    if logs := [each for each in opened if isinstance(each, Logs)]:
        from rademacher.io.logs import runs_to_read, to_table

        if len(logs) < len(opened):
            raise InputError(
                f"{logs[0].source} holds evaluation logs, and the other input does not. Give logs "
                "for both runs, or tables for both."
            )
        chosen = runs_to_read.old_and_new(logs, options, asked, runs.paths)
        cells = to_table.arrange_logs(chosen, options, runs.by, counts_tries=has_tries)
        names = cells.names[0], cells.names[1]
    else:
        measure, options = measure_of(options)
        read, names = _tables_of_runs(runs, options, asked)
        if has_tries:
            read = [replace(each, roles=replace(each.roles, has_tries=True)) for each in read]
        cells = arrange(read, options, measure, keeps_tries=keeps_tries)
    if runs.score is not None:
        cells = replace(cells, provenance=replace(cells.provenance, score=runs.score))
    demands.check(cells.provenance, cells.options.better or "higher", names, options)
    return cells, names


def _tables_of_runs(
    runs: _Runs, options: ReadOptions, asked: Asked, *, are_arms: bool = False
) -> tuple[list[ScoreTable], Names]:
    opened, are_two = runs.opened, len(runs.opened) == 2
    tables: list[Table] = [table for each in opened if isinstance(each, list) for table in each]
    if len(opened) == 2 < len(tables):
        raise InputError("One of the two runs is several tables. Put its rows in one.")
    read = score_tables(
        tables, options, by=runs.by, are_runs=are_two, are_named=all(asked.names), are_arms=are_arms
    )
    return one_of_each(read, asked, runs.paths) if are_two else two_among(read, asked)


def _pair_among(scores: Scores, asked: Asked) -> Pair:
    """Choose the two runs among scores that are already read."""
    old, new = map(scores.names.index, choose_two("The input", scores.names, asked))
    best = scores.best_case
    if best is not None and all(
        bool((scores.values[:, k] == best[:, k]).all()) for k in (old, new)
    ):
        scores = replace(scores, best_case=None, filled=0, borrow=True)  # Only others had gaps.
    return Pair(scores, old, new)
