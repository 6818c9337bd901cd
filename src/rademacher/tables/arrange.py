"""Tables as one matrix, with a row for each example and a column for each candidate.

It joins several files by id and pivots long tables, which is how logs arrive too.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import InputError, NoPairs, quote
from rademacher.core.flags import option
from rademacher.core.measure import Measure
from rademacher.core.scores import Provenance
from rademacher.tables import independence, pooling, repeats
from rademacher.tables.arrays import own_columns
from rademacher.tables.class_survey import with_classes
from rademacher.tables.clusters import SPARE, worth_reading
from rademacher.tables.column import Coded, encode
from rademacher.tables.decode import decode
from rademacher.tables.measures import function_name
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import ScoreTable
from rademacher.tables.store import Decoded, Numbering, store

# The matrix is filled this many bytes of columns at a time, however the rows are shuffled.
BAND_BYTES = 2**27

_Numberings = dict[str, Numbering]


@dataclass(frozen=True, eq=False, kw_only=True)
class Arranged:
    """Candidates' scores side by side, with their gaps, before anything is averaged."""

    inputs: Sequence[ScoreTable]
    options: ReadOptions
    measure: Measure
    provenance: Provenance
    names: tuple[str, ...]
    files: tuple[str, ...]
    """The table that each candidate came from."""
    arrays: Mapping[str, Any]
    """The scores, with NaN for a gap, and each companion, by role. Each is n by K, or n by 1."""
    examples: Mapping[str, Coded]
    """Each row's id, group, stratum and so on, by role."""
    place: Callable[[int, int | None], str | None]
    """Names a row, or one candidate's cell in it, in the input. None if the input lacks it."""
    tries: Array | None = None
    """Where rows that share an id are to be averaged: 1 for a cell that counts, and else 0."""
    notes: tuple[str, ...] = ()
    filled: int = 0
    dropped: int = 0

    @property
    def source(self) -> str:
        """The inputs, as a message names them."""
        if len(self.inputs) > 2:
            return f"the {len(self.inputs)} joined files"
        return " and ".join(each.table.name for each in self.inputs)


@dataclass(eq=False)
class _Input:
    """One decoded table, and where its rows and its candidates go in the matrix."""

    read: ScoreTable
    decoded: Decoded
    occurrences: Array | None
    names: list[str]
    first_column: int = 0
    rows: Array | None = field(default=None, repr=False)
    """None if each row keeps its own number."""

    @property
    def candidates(self) -> Coded | None:
        return self.decoded.labels.get("candidate")


def arrange(
    tables: Sequence[ScoreTable],
    options: ReadOptions,
    asked: Measure,
    *,
    tries_stay_rows: bool = False,
) -> Arranged:
    """Read each table once, and put its scores in place.

    With `tries_stay_rows`, the repeats of an id are not marked to be averaged.
    """
    independence.refuse_ids_as_strata(options)
    if len(tables) > 1:
        for each in tables:
            _require_ids(each)
    measure, class_notes = with_classes(tables, options, asked)
    roles, log = tables[0].roles, tables[0].table.log
    is_one_wide_table = len(tables) == 1 and roles.candidate is None
    numberings: _Numberings = defaultdict(Numbering)
    inputs = [_read(each, options, measure, numberings, len(tables)) for each in tables]
    notes = [note for each in inputs for note in _notes(each, options)]

    # A cluster's estimate is over its rows, so those stay apart even where they share an id.
    stay_apart = log is None and (tries_stay_rows or options.cluster)
    has_tries = roles.repeats_are_tries and any(each.occurrences is not None for each in inputs)
    averages_tries = options.reduce is not None or (has_tries and not stay_apart)
    if is_one_wide_table:
        arrays, examples = dict(inputs[0].decoded.arrays), dict(inputs[0].decoded.labels)
        tries = np.ones((inputs[0].decoded.n, 1), np.uint8) if averages_tries else None
    else:
        levels = {role: each.levels() for role, each in numberings.items() if role != "candidate"}
        arrays, examples, tries = _joined(inputs, levels, averages_tries)
    names = joined_names(tables, [each.names for each in inputs])
    return Arranged(
        inputs=tables,
        options=options,
        measure=measure,
        provenance=_provenance(inputs, options),
        names=tuple(name for own in names for name in own),
        files=tuple(each.read.table.name for each in inputs for _ in each.names),
        arrays=arrays,
        examples=examples,
        tries=tries,
        place=partial(_place, inputs),
        notes=(*notes, *class_notes),
        dropped=len(frozenset().union(*(each.table.dropped_ids for each in tables))),
    )


def _require_ids(each: ScoreTable) -> None:
    key = each.roles.key
    if not key or each.roles.counts_rows:
        trust = f" If its row numbers are ids, add {option('id', key[0])}." if key else ""
        raise NoPairs(
            f"{each.table.name} has no id column, and row numbers cannot show that the files list "
            f"the same examples in the same order. Name the column of ids with {option('id')}, or "
            "add one. If the rows do match, put the columns of scores side by side in one "
            f"table.{trust}"
        )


def _read(
    each: ScoreTable, options: ReadOptions, measure: Measure, numberings: _Numberings, files: int
) -> _Input:
    is_one_wide_table = files == 1 and each.roles.candidate is None
    numberings["candidate"] = Numbering(each.candidates)
    # A column that is excluded is no candidate, but may still show how the rows were drawn.
    excluded = [name for name in options.excluded if name in each.table.head.names]
    unused = [n for n in dict.fromkeys([*each.roles.spare, *excluded]) if n not in each.roles.key]
    spare = worth_reading(each.table, unused, each.roles.key)
    decoded = store(
        each.table,
        partial(decode, each.roles, spare, options, measure),
        [*each.roles.columns, *spare],
        numberings,
        may_stay_remote=is_one_wide_table and not (options.related or options.reduce),
        among=files,
    )
    ids, candidates = decoded.labels.get("id"), decoded.labels.get("candidate")
    occurrences = None if ids is None else repeats.occurrences_of(ids, candidates)
    names = list(candidates.levels if candidates else each.roles.scores)
    return _Input(each, decoded, occurrences, names)


def _notes(each: _Input, options: ReadOptions) -> tuple[str, ...]:
    """Return an input's notes, refusing repeated ids unless they are tries or were allowed."""
    table, roles = each.read.table, each.read.roles
    has_repeats = each.occurrences is not None
    notes = roles.notes + pooling.note_on_pooling(each.read, has_repeats=has_repeats)
    if each.occurrences is None or roles.repeats_are_tries:
        return notes
    ids, column = each.decoded.labels["id"], roles.key[0]
    repeat = repeats.first_repeat(table, column, each.occurrences, ids, each.candidates)
    if options.allow_repeats:
        return notes + repeats.refuse_or_note(repeat, allowed=True)
    most = int(each.occurrences.max()) + 1
    answers = {} if options.related else repeats.as_one(options, column, most)
    raise pooling.about_repeats(repeats.repeat_question(repeat, answers), each.read)


def joined_names(tables: Sequence[ScoreTable], names: Sequence[Sequence[str]]) -> list[list[str]]:
    """Name each table's candidates. One whose name is in several files is named after its file."""
    uses = Counter(name for own in names for name in own)
    sources = [each.table.name for each in tables]
    stems = [PurePath(source).stem for source in sources]
    files = stems if len(set(stems)) == len(stems) else sources
    return [
        [
            each.renamed.get(name)
            or (name if uses[name] == 1 else file if len(own) == 1 else f"{file}/{name}")
            for name in own
        ]
        for each, own, file in zip(tables, names, files, strict=True)
    ]


def _provenance(inputs: Sequence[_Input], options: ReadOptions) -> Provenance:
    columns = {name.casefold(): name for each in inputs for name in each.read.roles.scores}
    is_named = len(columns) == 1 and (options.score is not None or len(inputs) > 1)
    log = inputs[0].read.table.log
    score = function_name(options) or (columns.popitem()[1] if is_named else None)
    is_binary = all(each.decoded.is_binary for each in inputs) and not (log and log.is_unbounded)
    return replace(
        Provenance(score=score) if log is None else log.provenance,
        reduce=options.reduce,
        has_direction=options.better is not None,
        has_range=options.bounds is not None or is_binary,
        passed_over=sum(_passed_over(each, options.proxy) for each in inputs if options.proxy),
    )


def _passed_over(each: _Input, proxy: Any) -> int:
    """Count the candidates that a judge scored, and that `exclude` or `where` left out."""
    table, column = each.read.table, each.read.roles.candidate
    if column is None:
        return max(len(own_columns(table.head, proxy)) - len(each.names), 0)
    return len(replace(table, conditions=()).levels(column)) - len(each.names)


def _joined(
    inputs: Sequence[_Input], levels: Mapping[str, pl.Series], averages_tries: bool
) -> tuple[dict[str, Array], dict[str, Coded], Array | None]:
    """Return the matrices by role, the examples and the tries of inputs that are matched by id."""
    ids, occurrences = _number_rows(inputs, len(levels["id"]))
    width = 0
    for each in inputs:
        each.first_column, width = width, width + len(each.names)
    shape = len(ids), width
    arrays = {
        role: _scattered(inputs, [each.decoded.arrays[role] for each in inputs], shape, np.nan)
        for role in inputs[0].decoded.arrays
        if role != "label"
    }
    tries = None
    if averages_tries:
        ones = [np.broadcast_to(1, (each.decoded.n, 1)) for each in inputs]
        tries = _scattered(inputs, ones, shape, 0)
        # A candidate may have fewer tries than another, but one with none has a gap.
        for rows in matrix.slabs(tries, *arrays.values()):
            tries[rows][occurrences[rows] == 0] = 1
            for array in arrays.values():
                array[rows][tries[rows] == 0] = 0

    examples = {"id": Coded(ids, levels["id"])}
    for role in (role for role in levels if role != "id"):
        if (codes := _value_per_example(inputs, role, ids, levels)) is not None:
            examples[role] = coded_with_blanks(codes, levels[role])
    if "label" in inputs[0].decoded.arrays:
        arrays["label"] = np.asarray(_value_per_example(inputs, "label", ids, levels))[:, None]
    return arrays, examples, tries


def _number_rows(inputs: Sequence[_Input], id_count: int) -> tuple[IntArray, IntArray]:
    """Give each input's rows their places, and return the id and the occurrence of each.

    Each candidate's second row of an id goes beside the other candidates' second rows.
    """
    if all(each.occurrences is None for each in inputs):
        for each in inputs:
            each.rows = each.decoded.labels["id"].codes
        return np.arange(id_count), np.zeros(id_count, np.int64)
    numbering = Numbering()
    for each in inputs:
        ids, each.rows = each.decoded.labels["id"].codes, matrix.zeros((each.decoded.n,), np.int32)
        occurrences = np.broadcast_to(0, len(ids)) if each.occurrences is None else each.occurrences
        for rows in matrix.slabs(ids, occurrences, each.rows):
            pairs = occurrences[rows].astype(np.int64) * id_count + ids[rows]
            codes, keys = encode(pl.Series(pairs))
            numbering.write(Coded(codes, keys.cast(pl.String)), each.rows[rows])
    occurrences, ids = np.divmod(numbering.levels().cast(pl.Int64).to_numpy(), id_count)
    return ids, occurrences


def _scattered(
    inputs: Sequence[_Input], blocks: Sequence[Array], shape: tuple[int, int], absent: float
) -> Array:
    """Return the matrix that has each input's block in its own rows and columns."""
    values = matrix.zeros(shape, np.float64)
    band = max(BAND_BYTES // (8 * shape[0]), 1)
    for each, block in zip(inputs, blocks, strict=True):
        assert each.rows is not None
        own = values[:, each.first_column : each.first_column + len(each.names)]
        for first in range(0, own.shape[1], band):
            columns = slice(first, first + band)
            own[:, columns] = absent
            if each.candidates is None:
                spread = np.broadcast_to(block, (len(block), own.shape[1]))[:, columns]
                for rows in matrix.slabs(spread, each.rows):
                    own[each.rows[rows], columns] = spread[rows]
            else:
                for rows in matrix.slabs(block, each.rows, owners := each.candidates.codes):
                    inside = (first <= owners[rows]) & (owners[rows] < columns.stop)
                    own[each.rows[rows][inside], owners[rows][inside]] = block[rows, 0][inside]
            matrix.release(values)
    return values


def _value_per_example(
    inputs: Sequence[_Input], role: str, ids: IntArray, levels: Mapping[str, pl.Series]
) -> FloatArray | None:
    """Return each example's label or code, from any input. All that give one must agree.

    A spare column that does not is about the candidates, and gives None.
    """
    found = np.full(len(ids), np.nan)
    for each in inputs:
        assert each.rows is not None
        if role == "label":
            own = each.decoded.arrays[role][:, 0]
        elif role in each.decoded.labels:
            own = each.decoded.labels[role].codes
        else:
            continue
        for rows in matrix.slabs(own, each.rows):
            values = own[rows] if role == "label" else without_blanks(own[rows], levels[role])
            if (at := first_disagreement(values, each.rows[rows], found)) is not None:
                if role.startswith(SPARE):
                    return None
                row, names = each.rows[rows][at], each.read.roles.labels.get(role)
                column = (names or each.read.roles.companions["label"])[0]
                here = each.read.table.row(rows.start + at, [column])
                known = None if role == "label" else levels[role][int(found[row])]
                subject = f"{here.place(0, column)}: the id {quote(levels['id'][int(ids[row])])}"
                own_label, earlier = here.column(column).label(0), _place(inputs, row, None)
                raise InputError(disagreement(subject, role, own_label, known, earlier))
    return found


def without_blanks(codes: Array, levels: pl.Series) -> FloatArray:
    """Return codes as numbers, with NaN for the empty label. A run that crashed may leave one."""
    return np.where(codes == levels.index_of(""), np.nan, codes)


def coded_with_blanks(codes: FloatArray, levels: pl.Series) -> Coded:
    """Return numbers as codes, with the empty label for NaN. This undoes `without_blanks`."""
    if np.isnan(codes).any() and "" not in levels:
        levels = pl.concat([levels, pl.Series([""])])
    return Coded(np.nan_to_num(codes, nan=levels.index_of("") or 0).astype(np.int64), levels)


def first_disagreement(values: Array, rows: Array, found: FloatArray) -> int | None:
    """Write each value to its row of `found` if that is still NaN. Return the first to differ."""
    is_given = ~np.isnan(values)
    is_new = is_given & np.isnan(found[rows])
    # Of several writes to one row the last stays, so they are made backwards.
    found[rows[is_new][::-1]] = values[is_new][::-1]
    differs = is_given & (found[rows] != values)
    return int(differs.argmax()) if differs.any() else None


def disagreement(subject: str, role: str, here: str, known: str | None, earlier: str | None) -> str:
    """Say that rows which count as one differ in a column about the example."""
    ways_out = {
        "label": "Give each example one label",
        "group": "Give each example one group. If ids start again in each group, give "
        f"{option('id')} the group's column too",
        "stratum": f"Rows in two strata would not be independent, so leave out {option('strata')}",
    }
    noun, other = role.removeprefix("by "), "another" if known is None else quote(known)
    advice = ways_out.get(role, f"Give {option('by')} a column on which such rows agree")
    return f"{subject} has the {noun} {quote(here)} here, and {other} at {earlier}. {advice}."


def _place(inputs: Sequence[_Input], row: int, column: int | None) -> str | None:
    for each in inputs:
        own = None if column is None else column - each.first_column
        if own is not None and not 0 <= own < len(each.names):
            continue
        matches = np.array([row]) if each.rows is None else np.flatnonzero(each.rows == row)
        if own is not None and each.candidates is not None:
            matches, own = matches[each.candidates.codes[matches] == own], 0
        if len(matches):
            name = each.read.roles.gapless[own or 0]
            batch = each.read.table.row(int(matches[0]), [name])
            return batch.place(0, None if own is None else name)
    return None
