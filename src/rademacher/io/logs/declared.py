"""What logs declare about their examples, adopted as the options that the user did not give."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rademacher.core.arrays import IntArray
from rademacher.core.errors import Question, listing, quote
from rademacher.core.flags import option
from rademacher.io.logs.runs import Run, grouped
from rademacher.tables.options import ReadOptions

Adopted = tuple[ReadOptions, list[str]]
"""Options, and notes on what was adopted or overruled."""


def cluster_fields(runs: Sequence[Run]) -> list[str]:
    """Return the metadata fields whose examples some log says are related."""
    return list(dict.fromkeys(field for run in runs for field in run.clusters))


def with_clusters(
    options: ReadOptions, runs: Sequence[Run], metric: str, sizes_of: Callable[[str], IntArray]
) -> Adopted:
    """Adopt the logs' clusters. `sizes_of` counts a field's examples by value."""
    fields = [field for field in cluster_fields(runs) if sizes_of(field).max() > 1]
    if not fields or options.related == tuple(fields):
        return options, []
    named = " or ".join(map(quote, fields))
    said = f"The logs say that examples with the same {named} are related"
    if options.related or options.allow_repeats or [options.strata] == fields:
        return options, [f"{said}. The options that were given overrule that."]
    if len(fields) > 1:
        raise _which(f"{said}, and only one field can be used.", "group", fields, runs, options)
    (field,) = fields
    sizes = sizes_of(field)
    # Only then is the mean over clusters the quantity that the log reports.
    if sizes.min() == sizes.max() or all(run.strata.get(metric) == field for run in runs):
        return replace(options, group=(field,)), [f"{said}, so each such group counts once."]
    largest = int(sizes.max())
    answers: dict[str, dict[str, object]] = {"Each group counts equally": {"group": field}}
    if options.strata is None and not any(metric in run.strata for run in runs):
        meaning = f"Each example does, as in the log, and no group could have over {largest:,}"
        answers[meaning] = {"cluster": field, "largest": largest}
    raise Question(
        f"{said}. These groups have from {sizes.min():,} to {largest:,} examples, so what should "
        "count equally?",
        answers,
    )


def with_strata(options: ReadOptions, runs: Sequence[Run], metric: str) -> Adopted:
    """Adopt the field over which the logs' headline is a macro average."""
    fields = list(dict.fromkeys(run.strata[metric] for run in runs if metric in run.strata))
    if not fields or [options.strata] == fields or options.group == tuple(fields):
        return options, []
    named = " or ".join(map(quote, fields))
    said = f"The logs' headline is a macro average over {named}"
    is_regrouped = options.group and set(options.group).isdisjoint(cluster_fields(runs))
    if options.strata or options.cluster or is_regrouped:
        return options, [f"{said}. The options that were given overrule that."]
    tasks = grouped(runs, lambda run: run.task).values()
    if len(fields) > 1 or not all(any(metric in run.strata for run in own) for own in tasks):
        raise _which(f"{said}, but not alike in all of them.", "strata", fields, runs, options)
    how = f"{option('weights', 'rows')} pools the examples"
    how += ", as here" if options.weights == "rows" else ""
    return replace(options, strata=fields[0]), [f"{said}, whose values are the strata. {how}."]


def _which(
    problem: str, keyword: str, fields: Sequence[str], runs: Sequence[Run], options: ReadOptions
) -> Question:
    """Ask for one task where tasks declare different things, and else for one of the fields."""
    tasks = list(dict.fromkeys(run.task for run in runs))
    if len(tasks) == 1:
        return Question(problem, {f"Use {quote(field)}": {keyword: field} for field in fields})
    given = options.where or ()
    return Question(problem, {f"Only {quote(t)}": {"where": [*given, f"task={t}"]} for t in tasks})


def notes_on_limit(runs: Sequence[Run]) -> tuple[str | None, list[str]]:
    """Return a headline's words and a note, if a --limit took examples in their stored order."""
    cut = {run.task: run.limit for run in runs if run.limit}
    if not cut:
        return None, []
    kept, whole = map(sum, zip(*cut.values(), strict=True))
    note = (
        f"A --limit took the examples of {listing(list(map(quote, cut)))} in their stored order. "
        "The bounds hold for the whole data set only if that order is random."
    )
    return f"--limit ran {kept:,} of {whole:,}, unshuffled", [note]
