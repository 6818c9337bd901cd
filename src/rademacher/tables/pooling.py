"""A long table that was not declared as one, whose candidates would be pooled into one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from rademacher.core.errors import Question, quote
from rademacher.core.flags import option
from rademacher.tables import words
from rademacher.tables.batch import Batch
from rademacher.tables.clusters import SPARE
from rademacher.tables.column import Coded, Column
from rademacher.tables.identifiers import joint_labels
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import Answers
from rademacher.tables.roles import ScoreTable

_IDS_SAMPLED = 100
_MOST_SCORES_OFFERED = 3
# Candidates score nearly every example. A label that differs within just a few ids is a slip.
_FEWEST_LABELS_PER_ID = 1.5


def pooled_column(each: ScoreTable, *, only_named: bool = False) -> str | None:
    """Return an unused column that tells the rows of an id apart, as the name of a model does.

    With `only_named`, it must also be named like a model or a candidate.
    """
    table, roles = each.table, each.roles
    spare = list(map(table.head.column, roles.spare))
    named = [column.name for column in spare if _names_candidates(column.name)]
    names = named if only_named else [*named, *(c.name for c in spare if _holds_names(c))]
    if not names or not roles.key or table.log is not None:
        return None
    # The first rows may all be one candidate's, so some of their ids are followed to the end.
    ids = table.head.column(roles.key[0]).coded.levels
    sample = table.keeping(roles.key[0], ids.gather_every(len(ids) // _IDS_SAMPLED + 1))
    key = [*roles.key, *filter(None, [roles.candidate])]
    choices = [key, *([*key, name] for name in names)]
    batches = sample.map(partial(_distinct_labels, choices), [*key, *names])
    counts = [len(set().union(*found)) for found in zip(*batches, strict=True)]
    for name, count in zip(names, counts[1:], strict=False):
        if count > counts[0] and (name in named or count >= _FEWEST_LABELS_PER_ID * counts[0]):
            return name
    return None


def as_candidates(each: ScoreTable, column: str | None) -> Answers:
    """Return the answers that read a table as a long one, with its candidates in `column`."""
    scores = each.roles.scores
    if column is None or each.roles.candidate is not None:
        return {}
    if len(scores) > 1 and not _names_candidates(column):
        return {}  # The candidates are more likely the columns of scores.
    meaning = f"{quote(column)} names the candidates"
    if len(scores) == 1:
        return {meaning: {"candidate": column, "score": [*scores]}}
    return {
        f"{meaning}, and {quote(score)} is the score": {"candidate": column, "score": [score]}
        for score in scores[:_MOST_SCORES_OFFERED]
    }


def about_repeats(question: Question, each: ScoreTable) -> Question:
    """Return a question about repeated ids, with the reading as a long table first."""
    if (column := pooled_column(each)) is not None:
        return _with_candidates(question, column, as_candidates(each, column))
    if each.roles.candidate is not None:
        return question
    hint = f"For a long table of scores, give {option('candidate')} and {option('score')}."
    return Question(f"{question.question} {hint}", question.answers)


def about_clusters(question: Question, each: ScoreTable) -> Question:
    """Do the same for a question about clusters, which may be the examples of a long table."""
    for group in (way["group"] for way in question.answers.values() if "group" in way):
        by_group = replace(each, roles=replace(each.roles, key=(str(group),)))
        if (column := pooled_column(by_group, only_named=True)) is not None:
            long = as_candidates(each, column)
            with_ids: Answers = {meaning: {"id": group, **way} for meaning, way in long.items()}
            return _with_candidates(question, column, with_ids)
    return question


def _with_candidates(question: Question, column: str, first: Answers) -> Question:
    pooled = {
        f"{meaning}, averaged over every {quote(column)}": way
        for meaning, way in question.answers.items()
    }
    return Question(f"{question.question} Such rows differ in {quote(column)}.", first | pooled)


def refuse_stacked(examples: Mapping[str, Coded], options: ReadOptions, source: str) -> None:
    """Refuse rows with no ids that come from several models, which may have shared examples."""
    for role, labels in examples.items():
        name, models = role.removeprefix(SPARE), labels.levels.filter(labels.levels != "")
        is_mixture = role.startswith(SPARE) and _names_candidates(name) and len(models) > 1
        if is_mixture and not options.allow_repeats:
            raise Question(
                f"{source} has no example id, and its rows differ in {quote(name)}. If those "
                "scored the same examples, the rows are not independent. To compare them in "
                f"select, add ids, and give {option('candidate', name)} and {option('score')}.",
                {
                    f"Keep only {quote(models[0])}": {"where": f"{name}={models[0]}"},
                    "The rows are independent, so average them all": {"allow_repeats": True},
                },
            )


def note_on_pooling(each: ScoreTable, *, has_repeats: bool) -> tuple[str, ...]:
    """Point out that rows which are averaged into one score are those of several candidates."""
    column = None
    if has_repeats:
        column = pooled_column(each, only_named=True)
    elif len(each.roles.scores) == 1 and each.roles.candidate is None:
        named = map(each.table.head.column, filter(_names_candidates, each.roles.spare))
        column = next((c.name for c in named if len(c.coded.levels) > 1), None)
    if column is None:
        return ()
    ways = f"keep one with {option('where', f'{column}=VALUE')}"
    if each.roles.candidate is None:
        ways = f"compare them with {option('candidate', column)} and {option('score')}, or {ways}"
    return (
        f"The scores of {each.table.name} are averaged over every {quote(column)}, so the answer "
        f"is about their mixture and no one of them. Otherwise, {ways}.",
    )


def _names_candidates(name: str) -> bool:
    return words.is_named(words.RUN, name)


def _holds_names(column: Column) -> bool:
    """Whether a column is text that recurs, and not what a candidate or a grader wrote."""
    is_outcome = words.noun_of(column.name) in words.OUTCOMES or words.is_named(
        f"{words.REMARK}|{words.TRUTH}", column.name
    )
    return column.is_text and not is_outcome and len(column.coded.levels) <= len(column) / 2


def _distinct_labels(choices: Sequence[Sequence[str]], batch: Batch) -> list[set[str]]:
    return [set(joint_labels(batch, names).unique()) for names in choices]
