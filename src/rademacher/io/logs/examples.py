"""The examples that runs list, numbered across tasks, and every scored attempt at them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np
import polars as pl

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, Question, counted, listing, nearest, quote
from rademacher.core.flags import option
from rademacher.core.options import Missing
from rademacher.io.logs import declared
from rademacher.io.logs.metrics import Choice
from rademacher.io.logs.runs import Attempt, Candidates, Run, runs_of
from rademacher.io.logs.runs_to_read import column_of
from rademacher.tables import cells
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column, Origin
from rademacher.tables.options import ReadOptions

_MOST_SPARE_FIELDS = 50


class Examples:
    """Every example that some run lists, under any filter, numbered by task and id."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.first: list[tuple[Run, Attempt]] = []
        self.conflicts: dict[int, str] = {}
        """The rows whose id stands for different content, each with where that was seen."""
        self._rows: dict[str, dict[str, int]] = {}
        for run in runs:
            self._add(run)
        self.originals = self._originals()
        """For each row, the first row that asks its question, in this task or another."""

    def _originals(self) -> IntArray:
        originals = np.arange(len(self.first))
        if len(self._rows) < 2:
            return originals
        # What a task itself lists twice is two draws, so k-th occurrences pair across tasks.
        known: dict[tuple[str | None, int], int] = {}
        for rows in self._rows.values():
            seen: Counter[str | None] = Counter()
            for row in rows.values():
                attempt = self.first[row][1]
                if attempt.has_question:
                    originals[row] = known.setdefault((attempt.content, seen[attempt.content]), row)
                    seen[attempt.content] += 1
        return originals

    def shared_questions(self) -> str | None:
        """Say how many questions occur under several tasks, if any do."""
        uses = np.bincount(self.originals)
        rows = np.flatnonzero(uses[self.originals] > 1).tolist()
        if not rows:
            return None
        tasks = list(dict.fromkeys(quote(self.first[row][0].task) for row in rows))
        return f"The tasks {listing(tasks)} share {counted(int((uses > 1).sum()), 'question')}"

    def _add(self, run: Run) -> None:
        rows = self._rows.setdefault(run.task, {})
        for attempt in run.attempts:
            row = rows.get(attempt.id)
            if row is None:
                rows[attempt.id] = len(self.first)
                self.first.append((run, attempt))
                continue
            earlier, known = self.first[row]
            if attempt.content == known.content or attempt.content is None:
                continue
            if known.content is None:
                self.first[row] = run, attempt
            elif row not in self.conflicts:
                where = "earlier in that file" if earlier is run else f"in {earlier.source}"
                self.conflicts[row] = (
                    f"id {quote(attempt.id)} of the task {quote(run.task)} is a different example "
                    f"in {run.source} than {where}"
                )

    def rows(self, run: Run, attempts: Sequence[Attempt]) -> IntArray:
        """Return the row of each of a run's attempts."""
        rows = self._rows[run.task]
        return np.array([rows[attempt.id] for attempt in attempts], dtype=np.int64)


def mean_by_row(rows: IntArray, values: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the distinct rows and the mean of each one's values. A gap makes its mean a gap."""
    distinct, codes = np.unique(rows, return_inverse=True)
    return distinct, np.bincount(codes, values) / np.bincount(codes)


def with_gaps(attempts: Sequence[Attempt], values: FloatArray) -> FloatArray:
    """Blank the scores that a log counts in its own mean, for attempts that it never judged."""
    return np.where([each.missing is not None for each in attempts], np.nan, values)


class Attempts:
    """Every scored attempt, with its candidate, its file, its example's row and its score."""

    def __init__(self, source: str, candidates: Candidates, choice: Choice, needs_raw_tries: bool):
        self.source, self.runs = source, runs_of(candidates)
        self.examples = Examples(self.runs)
        self.ids = as_labels([f"{run.task}/{attempt.id}" for run, attempt in self.examples.first])
        self.attempts: list[Attempt] = []
        self.candidates: list[str] = []
        self.files: list[str] = []
        self.notes: list[str] = []
        numbers, scores = [], []
        for name, run in ((name, run) for name, own in candidates.items() for run in own):
            own, values = choice.scored(run)
            rows, is_scored = self.examples.rows(run, own), ~np.isnan(values)
            means = mean_by_row(rows[is_scored], values[is_scored])[1]
            self.notes += choice.headline_notes(run, means)
            self.notes += _note_on_epochs(run, choice.metric, rows, needs_raw_tries)
            self.attempts += own
            self.candidates += [name] * len(own)
            self.files += [run.source] * len(own)
            numbers.append(rows)
            scores.append(with_gaps(own, values))
        self.rows, self.scores = np.concatenate(numbers), np.concatenate(scores)
        self.questions = self.examples.originals[self.rows]

    def blank_conflicts(self, missing: Missing | None) -> list[str]:
        """Make an id with different content a gap for all, as no version has the better claim."""
        if not (conflicts := self.examples.conflicts):
            return []
        first = next(iter(conflicts.values()))
        problem = f"The {first} ({counted(len(conflicts), 'such id')} in all)."
        if missing in (None, "refuse") or len(conflicts) == len(self.ids):
            raise InputError(
                f"{problem} Run every candidate on one version of the data. If only some ids "
                f"differ, use {option('missing', 'drop')} to leave them out, or "
                f"{option('missing', 'worst')} to give them the worst score."
            )
        self.scores[np.isin(self.rows, list(conflicts))] = np.nan
        return [f"{problem} Each is a gap for every candidate."]

    def declared_missing(self) -> Missing | None:
        """Return what the logs say to do about gaps, if they give every gap the same cause."""
        ways = {self.attempts[row].missing for row in np.flatnonzero(np.isnan(self.scores))}
        if len(ways) != 1:
            return None
        listed = len(set(zip(self.candidates, self.rows.tolist(), strict=True)))
        return ways.pop() if listed == len(set(self.candidates)) * len(self.ids) else None

    def field(self, name: str) -> pl.Series:
        """Return each attempt's task or metadata field. One that lacks it takes its example's."""
        if name == "task":
            return as_labels([run.task for run, _ in self.examples.first])[self.rows]
        known = {key for attempt in self.attempts for key in attempt.metadata}
        if (key := name if name in known else name.removeprefix("metadata.")) not in known:
            raise InputError(
                f"The examples in {self.source} have no field {quote(name)}. The nearest are "
                f"{nearest(name, ['task', *sorted(known)])}."
            )
        own = pl.DataFrame({"example": self.rows, "label": self._stated(key)})
        label, conflicts = pl.col("label"), list(self.examples.conflicts)
        # Where one id stands for different examples, they need not agree.
        borrows = (label == "") | pl.col("example").is_in(conflicts)
        first = label.filter(label != "").first().over("example").fill_null("")
        labels = own.select(pl.when(borrows).then(first).otherwise(label)).to_series()
        if name not in declared.cluster_fields(self.runs):
            return labels
        return labels.zip_with(labels != "", self.ids[self.questions])

    def sizes(self, name: str) -> IntArray:
        """Count the distinct questions that have each value of a field."""
        pairs = pl.DataFrame({"label": self.field(name), "question": self.questions})
        return pairs.unique().group_by("label").len()["len"].to_numpy()

    def metadata(self) -> dict[str, pl.Series]:
        """Return the fields that hold words or whole numbers, which may show related examples."""
        stated = (pair for attempt in self.attempts for pair in attempt.metadata.items())
        keys = dict.fromkeys(key for key, value in stated if isinstance(value, str | int))
        return {column_of(key): self._stated(key) for key in islice(keys, _MOST_SPARE_FIELDS)}

    def note_on_merged(self, options: ReadOptions) -> list[str]:
        """Point out groups or clusters whose names recur in several tasks, and so are merged."""
        if not options.related or "task" in options.related:
            return []
        groups = pl.DataFrame({name: self.field(name) for name in options.related})
        tasks = as_labels([run.task for run, _ in self.examples.first])[self.questions]
        if groups.with_columns(task=tasks).n_unique() == groups.n_unique():
            return []
        remedy = f"keep one task with {option('where')}" if options.cluster else "group by task too"
        return [
            f"Values of {quote(' and '.join(options.related))} recur across tasks, and are merged. "
            f"If they start again in each task, {remedy}."
        ]

    def batch(self, labels: Mapping[str, pl.Series]) -> Batch:
        """Return the attempts as rows, which a message names by their file and their id."""
        ids = np.array([quote(each.id) for each in self.attempts], dtype=object)
        origin = Origin(self.source, "id", ids, np.array(self.files, dtype=object))
        columns = [Column(name, values, origin) for name, values in labels.items()]
        return Batch(origin, [*columns, Column("score", self.scores, origin)])

    def _stated(self, key: str) -> pl.Series:
        return as_labels([attempt.metadata.get(key) for attempt in self.attempts])


def _note_on_epochs(run: Run, metric: str, rows: IntArray, needs_raw_tries: bool) -> list[str]:
    """Say how an example's attempts become one score. Refuse a reducer if each try must count."""
    if reducer := run.reducers.get(metric):
        if needs_raw_tries:
            raise Question(
                f"{run.source} reduces an example's epochs to one score, by {quote(reducer)}, and "
                "the bound on a benchmark is proved only for their mean.",
                {"Compare the mean of the epochs": {"reduce": "mean"}},
            )
        return [f"An example's epochs are reduced by {quote(reducer)}, and count once."]
    if len(np.unique(rows)) < len(rows) and not needs_raw_tries:
        return ["Epochs and repeats of an example are averaged, and count once."]
    return []


def as_labels(values: Sequence[object]) -> pl.Series:
    """Return JSON values as labels, spelled as a table's cells would be."""
    return pl.Series(list(map(cells.spell, values)), dtype=pl.String)
