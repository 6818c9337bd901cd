"""An old run and a new one from any input: paired, with their repeats, or as separate arms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from rademacher.core import checks, cluster
from rademacher.core.errors import InputError
from rademacher.core.flags import as_given
from rademacher.core.scores import Scores
from rademacher.io.logs.search import Logs
from rademacher.io.open import Opened, distinct_paths, is_path, open_input, paths_in
from rademacher.io.scores import cells_in, measure_of, read_scores
from rademacher.io.trials import with_tried_answers, with_tried_options
from rademacher.tables import held_runs, pairs
from rademacher.tables.arrange import Arranged, arrange
from rademacher.tables.column import Column
from rademacher.tables.declarations import Demands, with_range
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked, Names
from rademacher.tables.roles import ScoreTable
from rademacher.tables.score_tables import score_tables

_GATE = Demands(is_gate=True)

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


@dataclass(frozen=True)
class _Runs:
    """The open inputs of a comparison, and how to read them."""

    opened: list[Opened]
    options: ReadOptions
    asked: Asked
    by: Sequence[str]
    paths: Names | None
    """What tells the two paths apart."""
    score: str | None
    """The name that two series or Scores share."""

    def read(self, reader: Callable[["_Runs"], _Read]) -> _Read:
        """Return `reader(self)`, or raise its question with only the answers that work."""

        def with_answers(options: ReadOptions, asked: Asked) -> _Read:
            return reader(replace(self, options=options, asked=asked))

        return with_tried_answers(with_answers, self.opened, self.options, self.asked)

    @property
    def logs(self) -> list[Logs]:
        return [each for each in self.opened if isinstance(each, Logs)]

    def cells(
        self, demands: Demands, *, tries_stay_rows: bool = False, repeats_are_tries: bool = False
    ) -> tuple[Arranged, Names]:
        """Return the two runs side by side, and their names."""
        options, needs_range = self.options, demands.needs_range
        if self.logs:
            from rademacher.io.logs import runs_to_read, to_table

            if len(self.logs) < len(self.opened):
                raise InputError(
                    f"{self.logs[0].source} holds evaluation logs, and the other input does not. "
                    "Give logs for both runs, or tables for both."
                )
            chosen = runs_to_read.old_and_new(self.logs, options, self.asked, self.paths)
            cells = to_table.arrange_logs(
                chosen, options, self.by, needs_range=needs_range, needs_raw_tries=repeats_are_tries
            )
            names = cells.names[0], cells.names[1]
        else:
            measure, options = measure_of(with_range(options, needs_range))
            read, names = self.tables(options)
            if repeats_are_tries:
                read = [
                    replace(each, roles=replace(each.roles, repeats_are_tries=True))
                    for each in read
                ]
            cells = arrange(read, options, measure, tries_stay_rows=tries_stay_rows)
        if self.score is not None:
            cells = replace(cells, provenance=replace(cells.provenance, score=self.score))
        demands.check(cells.provenance, cells.options.better or "higher", names, options)
        return cells, names

    def tables(
        self, options: ReadOptions, *, are_arms: bool = False
    ) -> tuple[list[ScoreTable], Names]:
        """Return the tables that hold the two runs, and the runs' names."""
        tables = [table for each in self.opened if isinstance(each, list) for table in each]
        are_two, are_named = len(self.opened) == 2, all(self.asked.names)
        if are_two and len(tables) > 2:
            raise InputError("One of the two runs is several tables. Put its rows in one.")
        read = score_tables(
            tables, options, by=self.by, are_runs=are_two, are_named=are_named, are_arms=are_arms
        )
        if are_two:
            return pairs.one_of_each(read, self.asked, self.paths)
        return pairs.two_among(read, self.asked)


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
    score = None
    if other is not None and (isinstance(data, Scores) or isinstance(other, Scores)):
        columns = held_runs.as_columns(data, other, options)
        score = data.provenance.score or other.provenance.score
        data, other, options = columns
    if other is None and (isinstance(data, Scores) or options.count is not None):
        what = "Scores" if options.count is None else as_given("count")
        checks.unused(f"with {what}. Give a table of examples that has the column", by=by or None)
        scores = read_scores(data, options, needs_range=needs_range, is_sample=is_sample)
        pair = _pair_among(scores, asked)
        demands.check(pair.scores.provenance, pair.scores.better, pair.names, options)
        return pair

    def read(runs: _Runs) -> Pair:
        cells, names = runs.cells(demands)
        scores, columns = finish(cells, names, is_sample=is_sample)
        return Pair(scores, scores.names.index(names[0]), scores.names.index(names[1]), columns)

    runs = _open_runs(data, other, options, asked, by)
    return replace(runs, score=score or runs.score).read(read)


def read_tries(
    data: Any, options: ReadOptions, asked: Asked | None
) -> tuple[Arranged, Sequence[str]]:
    """Return one cell for each evaluation, with its gaps, and the candidates' names.

    With `asked` this is for a gate, and the candidates are the old run and the new.
    """
    if asked is not None:
        runs = _open_runs(data, None, options, asked)
        return runs.read(partial(_Runs.cells, demands=_GATE, tries_stay_rows=True))
    opened, options = open_input(data, options)
    read = partial(cells_in, opened, Demands(is_gate=False), tries_stay_rows=True)
    cells = with_tried_options(read, opened, options)
    return cells, cells.names


def read_repeats(
    data: Any, other: Any, options: ReadOptions, asked: Asked, then: Callable[[Arranged], _Read]
) -> tuple[_Read, Names]:
    """Return what `then` makes of two runs' cells, in which rows that share an id are tries."""
    if isinstance(data, Scores) or isinstance(other, Scores):
        raise InputError("Scores have lost their repeats. Give the tables or logs themselves.")

    def read(runs: _Runs) -> tuple[_Read, Names]:
        cells, names = runs.cells(_GATE, repeats_are_tries=True)
        return then(cells), names

    return _open_runs(data, other, options, asked).read(read)


def read_arms(data: Any, other: Any, options: ReadOptions, asked: Asked) -> list[Scores]:
    """Return the old run and the new, which scored different examples."""
    if isinstance(data, Scores) or isinstance(other, Scores):
        raise InputError("With unpaired, give the tables, logs or arrays, and not their Scores.")
    return _open_runs(data, other, options, asked, are_arms=True).read(_arms_in)


def _arms_in(runs: _Runs) -> list[Scores]:
    options = runs.options
    if runs.logs:
        from rademacher.io.logs import runs_to_read, to_table

        # Only side by side do logs show whether they were scored alike.
        both, names = runs.cells(_GATE)
        chosen = runs_to_read.old_and_new(runs.logs, options, runs.asked, runs.paths)
        options = replace(options, metric=both.provenance.score, better=both.options.better)
        alone = (replace(chosen, candidates={name: chosen.candidates[name]}) for name in names)
        two = [to_table.arrange_logs(each, options) for each in alone]
        two = [replace(each, provenance=both.provenance) for each in two]
    else:
        measure, options = measure_of(options)
        tables, names = runs.tables(options, are_arms=True)
        own = [pairs.arm_table(tables, name) for name in names]
        columns = [each.roles.scores[0] for each in own]
        score = columns[0] if columns[0].casefold() == columns[1].casefold() else runs.score
        two = [arrange([each], options, measure) for each in own]
        two = [replace(each, provenance=replace(each.provenance, score=score)) for each in two]
        for each in two:
            _GATE.check(each.provenance, options.better or "higher", names, options)
    pairs.refuse_shared(*two)
    return [finish(each).scores for each in two]


def _open_runs(
    data: Any,
    other: Any,
    options: ReadOptions,
    asked: Asked,
    by: Sequence[str] = (),
    *,
    are_arms: bool = False,
) -> _Runs:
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
        paths = pairs.path_names(*distinct_paths(data + other))
    opened = [open_input(each, options)[0] for each in inputs]
    return _Runs(opened, options, asked, by, paths, score)


def _pair_among(scores: Scores, asked: Asked) -> Pair:
    """Choose the two runs among scores that are already read."""
    old, new = map(scores.names.index, pairs.choose_two("The input", scores.names, asked))
    best = scores.best_case
    if best is not None and all(
        bool((scores.values[:, k] == best[:, k]).all()) for k in (old, new)
    ):
        scores = replace(scores, best_case=None, filled=0, borrow=True)  # Only others had gaps.
    return Pair(scores, old, new)
