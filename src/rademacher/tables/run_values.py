"""One run's values, such as its latencies, apart from the requests that failed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.core.errors import InputError, quote
from rademacher.tables import identifiers, summaries
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.failures import Failures, failed_labels, leaving_out
from rademacher.tables.plan import ReadPlan
from rademacher.tables.repeats import note_on_repeats
from rademacher.tables.units import Unit, measured, unit_of
from rademacher.tables.where import find_label

# Notes on logs that are about their scores or slices, which are not in question here.
_BESIDE_THE_POINT = ("Rows of several candidates", "The logs say that a lower score")


@dataclass(frozen=True, eq=False)
class Sample:
    """One run's values, sorted. Requests that failed have none, and are counted in `failed`."""

    name: str
    values: FloatArray
    unit: Unit | None
    column: str | None = None
    failed: int = 0
    failures: tuple[Failures, ...] = ()
    notes: tuple[str, ...] = ()
    is_logged_time: bool = False
    """Whether these are a log's latencies: plain numbers, but known to be seconds."""
    examples: Column | None = None
    """The ids of the examples that were timed, where the input has them."""
    is_column: bool = False
    """Whether it stands beside the other run in one table, whose rows may be examples."""

    def shares_examples(self, other: "Sample") -> bool:
        """Whether both runs timed some example, so that they need not be independent."""
        if self.is_column and self.n == other.n:
            return True
        if self.examples is None or other.examples is None:
            return False
        return bool(self.examples.text.is_in(other.examples.text.implode()).any())

    @property
    def n(self) -> int:
        """The number of rows, failed or not."""
        return len(self.values) + self.failed


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's values, with the columns that say whose each row is and whether it failed."""

    table: Batch
    column: str
    candidate: str | None
    runs: list[str]
    failing: Mapping[str, Sequence[str]]
    is_logs: bool
    ids: str | None

    @classmethod
    def of(cls, plan: ReadPlan, column: str, candidate: str | None) -> "Rows":
        """Load the columns that are needed."""
        by = [] if candidate is None else [candidate]
        summaries.refuse_summary_row(plan, [column])
        failing = failed_labels(plan, [column, *by])
        if is_logs(plan) and column != "score":
            failing |= _crashes(plan)
        ids = _example_ids(plan, [column, *by])
        table = plan.load([column, *by, *failing, *filter(None, [ids])])
        notes = [note for note in plan.notes if not note.startswith(_BESIDE_THE_POINT)]
        table = replace(table, notes=(*notes, *note_on_repeats(plan, column, by)))
        runs = identifiers.complete_labels(table.column(by[0]), "candidate")[1] if by else ()
        return cls(table, column, candidate, list(runs), failing, is_logs(plan), ids)

    def label(self, name: str) -> str:
        """Return a run's name as the table spells it."""
        labels = self.table.column(str(self.candidate))
        whose = f"Column {quote(labels.name)} of {self.table.source}"
        return find_label([labels], str(name), whose)

    def sample(self, name: str, label: str | None = None) -> Sample:
        """Return the rows of one run, or all of them."""
        table = self.table
        if label is not None:
            table = table.take(np.flatnonzero(_holds(table.column(str(self.candidate)), [label])))
        is_failed, failures = np.zeros(table.n, dtype=bool), []
        for title, labels in self.failing.items():
            if (marked := _holds(table.column(title), labels)).any():
                fine = set(self.table.column(title).coded.levels) - set(labels)
                where = leaving_out(title, list(labels), fine)
                failures.append(Failures(title, int(marked.sum()), table.n, where))
                is_failed |= marked
        if is_failed.all():
            raise InputError(
                f"Every request of {name} failed, by the column {quote(failures[0].column)} of "
                f"{table.source}, so it has no values to compare. If that column does not record "
                "failures, rename it."
            )
        kept = table.take(np.flatnonzero(~is_failed)) if failures else table
        return replace(
            sample_of(kept.column(self.column), name),
            column=self.column,
            failed=int(is_failed.sum()),
            failures=tuple(failures),
            notes=self.table.notes,
            is_logged_time=self.is_logs and self.column == "latency",
            examples=None if self.ids is None else table.column(self.ids),
        )


def sample_of(values: Column, name: str) -> Sample:
    """Return a whole column as one run."""
    unit = unit_of(values)
    return Sample(name, np.sort(measured(values, unit)), unit)


def _example_ids(plan: ReadPlan, used: Sequence[str]) -> str | None:
    """Return the column that names examples. A bare "id", like hyperfine's, may only count rows."""
    if is_logs(plan):
        return None if plan.head.column("task").label(0) == "hyperfine" else "id"
    names = (name for name in plan.head.names if name not in used and name.casefold() != "id")
    return next(filter(identifiers.names_example_ids, names), None)


def _crashes(plan: ReadPlan) -> dict[str, list[str]]:
    """In logs, an attempt that crashed keeps its time and has no score."""
    if "score" in plan.head.names:
        scores = plan.load(["score"]).column("score")
        gaps = np.flatnonzero(scores.gaps())
        return {"score": [scores.label(int(gaps[0]))]} if len(gaps) else {}
    if crashed := [note for note in plan.notes if note.endswith("ended in an error.")]:
        raise InputError(f"{crashed[0]} Name a score with --metric, whose gaps tell which.")
    return {}


def _holds(column: Column, labels: Sequence[str]) -> BoolArray:
    return column.text.is_in(list(labels)).to_numpy()


def is_logs(plan: ReadPlan) -> bool:
    """Whether a table was made from evaluation logs."""
    return plan.head.origin.unit == "example"  # A file's or a frame's are lines or rows.
