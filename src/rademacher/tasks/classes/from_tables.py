"""Classes built on scores, files and frames."""

from collections.abc import Iterable
from typing import Any

from rademacher.classes.base import Builtin
from rademacher.classes.finite import Finite
from rademacher.complexity import named
from rademacher.core import checks
from rademacher.core.errors import quote
from rademacher.core.flags import option
from rademacher.core.options import Bounds, ClassName
from rademacher.core.scores import Scores
from rademacher.io.open import check_examples, open_table
from rademacher.tables import words
from rademacher.tables.features import feature_names, read_features
from rademacher.tables.independence import check_rows, checked
from rademacher.tables.options import ReadOptions, as_names


def of_scores(scores: Scores, *, allow_repeats: bool) -> tuple[Builtin, tuple[str, ...]]:
    """Return the finite class of the columns, with their declared range, and notes on the rows."""
    scores.measure.require_plain_mean("A finite class")
    scores = checked(scores, ReadOptions(allow_repeats=allow_repeats))
    return Finite(scores.values, bounds=scores.bounds), scores.notes


def of_table(
    data: Any,
    bounds: Bounds | None,
    *,
    kind: ClassName | None,
    column: str | Iterable[str] | None,
    exclude: str | Iterable[str] | None,
    radius: float | None,
    depth: int | None = None,
    count: int | None = None,
    constant: float | None = None,
    **options: Any,
) -> tuple[Builtin, tuple[str, ...]]:
    """Return the named class on a file or a frame, and notes on how it was read."""
    kind = checks.choice("finite" if kind is None else kind, "kind", ClassName)
    named.refuse_foreign(kind, depth=depth, count=count, constant=constant)
    reading = ReadOptions(**options)
    table, skipped = open_table(data, reading), as_names(exclude) + as_names(reading.id)
    names, notes = feature_names(table, only=as_names(column), exclude=skipped)
    notes += check_examples(table, reading, numbers=names, used=())
    if not column and (labels := [name for name in names if words.is_named(words.TRUTH, name)]):
        notes += (
            f"Column {quote(labels[0])} is used like the others. If it is a label, leave it out "
            f"with {option('exclude', labels[0])}.",
        )
    features = read_features(table, names, may_stay_remote=kind in ("finite", "l1", "l2"))
    notes += check_rows(table, reading, features.values, names)
    built = named.build(
        kind, features, radius=radius, bounds=bounds, depth=depth, count=count, constant=constant
    )
    return built, notes
