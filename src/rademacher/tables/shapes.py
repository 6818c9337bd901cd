"""Tables whose rows are not examples, or whose columns are not scores."""

import re
import shlex
from collections.abc import Sequence

import numpy as np
import polars as pl

from rademacher.core import checks
from rademacher.core.errors import InputError, listing, quote
from rademacher.tables import cells, identifiers, summaries
from rademacher.tables.batch import Batch
from rademacher.tables.classes import Classes
from rademacher.tables.column import Column, Origin
from rademacher.tables.decode import in_range
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import ScoreTable, companion_columns
from rademacher.tables.table import Table

# These match a whole name, in lower case and with "_" between its words.
_CV_RESULTS = r"(split\d+|mean|std|rank)_(test|train)_.+|((mean|std)_)?(fit|score)_time"
_TRIALS = r"number|state|datetime_(start|complete)|params?_.+"
_TRUTH = (
    r"y_?(true|test|val)|true_?(y|label|class)|(gold|actual|gt|target|class)_label|ground_?truth"
)
_LABEL = r"y|labels?|targets?|truth|gold|gt|actual|class|true"
_ANSWER = r"((gold|correct|true)_)?answer|reference|expected|observed|outcome"
_PREDICTION = r"(.+_)?(y?pred(s|icted|ictions?)?|prob(a|s|ability)?|y_?hat|y_score|logits?)(_.+)?"
COUNT_NAMES = (
    r"n|count|total|support|(n|num|total)_?(examples|samples|items|questions)|(test|sample)_size"
)
ACCURACY_NAMES = r"((test|val|mean|avg|top_?\d)_)?(acc|accuracy|(error|pass|win|success)_rate)"
MODEL_NAMES = r"(model|llm|classifier|estimator|checkpoint)s?(_?(name|id))?|modell|modèle|modelo"
CANDIDATE_NAMES = r"(candidate|system|method|algorithm|agent|submission|config|variant)(_?name)?"
_FAMILY = (
    r"(.+_)?(gpt|claude|llama|gemini|gemma|mi[sx]tral|qwen|deepseek|phi|bert|roberta|resnet|vit"
    r"|xgboost|lightgbm|svm|knn|random_?forest|logistic_?regression)([\d_].*)?"
)
_CORRECTNESS = r"(.+_)?((is|was)?(in)?correct(ness)?|exact_match|is_(right|wrong))(_.+)?"
_FEWEST_TELLING_ROWS = 30


def as_examples(table: Table, options: ReadOptions, by: Sequence[str] = ()) -> Table:
    """Return a table with one row for each example, or name the shape that it has."""
    table = with_letters(table, table.head.names)
    if options.rows == "examples":
        return table
    head = table.head
    sliced = {name.casefold() for name in by}
    scores = [c for c in _possible_scores(table, options) if c.name.casefold() not in sliced]
    if options.rows == "candidates":
        if shape := _search(head):
            raise InputError(f"{head.source} {shape}")
        return _transposed(table, options)
    if options.label is not None:
        return table
    if shape := _search(head) or _models(head, scores, options) or _labels(head, scores, options):
        raise InputError(
            f"{head.source} {shape} If it does hold each example's scores, insist with "
            '--rows examples (rows="examples").'
        )
    return table


def refuse_correctness(each: ScoreTable, options: ReadOptions) -> None:
    """Refuse, among predictions, a column that says whether a prediction was right."""
    head, (label,) = each.table.head, each.roles.companions["label"]
    # If correctness is itself the truth, as for a judge, the predictions may be named after it.
    if options.rows == "examples" or is_named_as(_CORRECTNESS, label):
        return
    for column in _named(_CORRECTNESS, list(map(head.column, each.roles.scores))):
        values = column.readable_numbers()
        if not len(values := values[np.isfinite(values)]) or not np.isin(values, (0, 1)).all():
            continue
        if options.score is not None:
            way_out = "Name the column of predictions with --score"
        elif len(each.roles.scores) > 1:
            way_out = f"Leave it out with {shlex.join(['--exclude', column.name])}"
        else:
            way_out = "Add a column of predictions"
        raise InputError(
            f"Column {quote(column.name)} of {head.source} seems to say whether a prediction was "
            f"right, which is not a prediction. {way_out}. Or, for accuracy, read it as scores: "
            f"give {shlex.join(['--exclude', label])} in place of --label and --metric. If it "
            'does hold predictions, insist with --rows examples (rows="examples").'
        )


def is_named_as(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, "_".join(re.findall(r"[^\W_]+", name.casefold()))) is not None


def names_the_truth(name: str) -> bool:
    """Whether a column of this name would be expected to hold true labels."""
    return is_named_as(f"{_TRUTH}|{_LABEL}", name)


def _named(pattern: str, columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if is_named_as(pattern, column.name)]


def with_letters(table: Table, names: Sequence[str]) -> Table:
    """Read Y/N and the like as scores, in those of these columns that hold nothing else."""
    text = {c.name: c.text for c in map(table.head.column, names) if c.is_typed_text and c.is_text}
    if not (pairs := cells.letter_pairs(text)):
        return table
    return table.with_notations(
        {name: cells.Notation(letters=pair) for name, pair in pairs.items()}
    )


def _possible_scores(table: Table, options: ReadOptions) -> list[Column]:
    head = table.head
    if options.score is not None:
        return [head.column(options.score)]
    given = {head.column(name).name for name in filter(None, [options.id, *options.related])}
    given.update(*companion_columns(head, options).values())
    taken = {*given, *options.excluded, *table.fixed_columns}
    taken |= {column.name for column in identifiers.id_columns(head, taken, options.score_range)}
    return [c for c in head.columns if not (c.name in taken or c.is_text or c.is_empty)]


def _search(head: Batch) -> str | None:
    if len(_named(_CV_RESULTS, head.columns)) >= 2:
        kind = "scikit-learn's cv_results_, which holds averages over folds"
    elif _named(r"values?(_.+)?", head.columns) and len(_named(_TRIALS, head.columns)) >= 2:
        kind = "Optuna's trials, which hold one value for each trial"
    else:
        return None
    return (
        f"looks like {kind}, and no scores of examples. For a certificate, fit the settings worth "
        "comparing and score them on rows that the search never saw: "
        "rd.select(rd.evaluate(models, X_test, y_test))."
    )


def model_column(head: Batch) -> Column | None:
    """Return a column that names another model in each row."""
    first = next((c for c in head.columns if not identifiers.is_saved_index(c)), None)
    are_models = any(is_named_as(_FAMILY, name) for name in head.names)
    for column in head.columns:
        is_named = is_named_as(MODEL_NAMES, column.name) or (
            column is first and is_named_as(CANDIDATE_NAMES, column.name)
        )
        if column.is_text:
            leads = column is first or column is head.columns[0]
            known = (
                np.mean([is_named_as(_FAMILY, name[:100]) for name in column.text[:50]])
                if leads
                else 0
            )
            is_named = is_named or (float(known) >= 0.5 and not are_models)
        elif is_named:
            is_named = head.n > 2 and not (column.readable_numbers() % 1).any()
        if is_named and len(column.coded.levels) == head.n > 1:
            return column
    return None


def _models(head: Batch, scores: Sequence[Column], options: ReadOptions) -> str | None:
    models = model_column(head) if options.candidate is None else None
    # Excluding the count would not make the accuracies beside it scores.
    counts = [c for c in _named(COUNT_NAMES, head.columns) if (c.readable_numbers() > 1).all()]
    others = [column for column in scores if column not in counts and column is not models]
    accuracies = _named(ACCURACY_NAMES, others)
    has_examples = any(map(identifiers.names_example_ids, head.names))
    if (counts and accuracies and not has_examples) or (
        models is not None and (counts or accuracies or len(others) == 1)
    ):
        return (
            "looks like summary accuracies, with no scores of examples. Say how many examples each "
            f"is over with --count {counts[0].name if counts else 'N'}, or give the scores of each "
            "example."
        )
    if models is None:
        return None
    return (
        f"seems to have one row for each model, named in column {quote(models.name)}. If its other "
        'columns are the examples, read it with --rows candidates (rows="candidates").'
    )


def _labels(head: Batch, scores: Sequence[Column], options: ReadOptions) -> str | None:
    for truth in _named(f"{_TRUTH}|{_LABEL}|{_ANSWER}", head.columns):
        others = [column for column in scores if column is not truth]
        if len(truth.coded.levels) < 2 or truth.name == options.score:
            continue
        if _named(_PREDICTION, others):
            is_truth = True
        elif not others:  # Predictions that are words.
            words = (c for c in head.columns if c.is_text and c is not truth)
            is_truth = any((c.text == truth.text).sum() > head.n / 4 for c in words)
        elif truth in scores:
            is_whole = not (truth.readable_numbers() % 1 > 0).any()
            is_truth = is_named_as(_TRUTH, truth.name) or (
                is_whole and is_named_as(_LABEL, truth.name)
            )
        else:
            is_truth = not is_named_as(_ANSWER, truth.name) and any(
                _follows(truth, c) for c in others
            )
        if is_truth:
            return (
                f"seems to hold true labels in column {quote(truth.name)}, beside predictions, "
                f"which are not scores. Read them with {_label_flags(truth, others)}."
            )
    return None


def _label_flags(truth: Column, numbers: Sequence[Column]) -> str:
    """Return the flags that suit these predictions: classes, scores of a class, or a regression."""
    flags = ["--label", truth.name]
    fractions = [c for c in numbers if (c.readable_numbers() % 1 > 0).any()]
    labels = Classes.of(truth.coded.levels)
    if fractions and len(labels.names) > 2 and truth.is_numeric and len(fractions) == len(numbers):
        flags += ["--metric", "mae", "--method", "bootstrap"]
    elif fractions and len(fractions) == len(numbers):
        flags += ["--metric", "auc", *(() if labels.are_flags else ("--positive", "CLASS"))]
    else:
        flags += [word for column in fractions for word in ("--exclude", column.name)]
    return shlex.join(flags)


def _follows(truth: Column, column: Column) -> bool:
    """Whether a column tracks a two-class label, as predictions do and correctness does not."""
    values = column.readable_numbers()
    values, codes = values[np.isfinite(values)], truth.coded.codes[np.isfinite(values)]
    if len(truth.coded.levels) > 2 or len(values) < _FEWEST_TELLING_ROWS:
        return False
    return bool(np.ptp(values) and np.ptp(codes) and abs(np.corrcoef(codes, values)[0, 1]) > 0.6)


class _Transposed(Origin):
    """Each position is the name of one of the user's columns."""

    def place(self, row: int, column: str | None = None) -> str:
        where = super().place(row)
        return where if column is None else f"{where}, row {quote(column)}"


def _transposed(table: Table, options: ReadOptions) -> Table:
    """Turn a table of candidates' rows. `id` names them, and `exclude` a row or a column."""
    checks.unused("with rows='candidates'", candidate=options.candidate, group=options.group)
    named_columns = ("label", "strata", "cluster", "per", "proxy")
    checks.unused("with rows='candidates'", **{n: getattr(options, n) for n in named_columns})
    head = table.head
    kept = [column for column in head.columns if column.name not in options.excluded]
    labels = [c for c in kept if c.is_text or c.name in head.index or identifiers.is_saved_index(c)]
    named = head.column(options.id) if options.id else model_column(head)
    if named is None:
        named = next((c for c in labels if c.is_text), labels[0] if labels else None)
    skipped = {*table.fixed_columns, *(column.name for column in labels)}
    examples = [c.name for c in kept if c is not named and c.name not in skipped]
    if not examples:
        raise InputError(f"{head.source} has no column of scores. Give each example a column.")
    for name in examples:
        if summaries.names_a_summary(name) or is_named_as(
            f"{ACCURACY_NAMES}|{COUNT_NAMES}|rank", name
        ):
            raise InputError(
                f"Column {quote(name)} of {head.source} looks like a summary. Exclude it, or "
                "rename it if it is an example. Accuracies alone are read with --count."
            )

    batch = table.load(examples if named is None else [named.name, *examples])
    names = list(map(str, range(batch.n)))
    if named is not None:
        column = batch.column(named.name)
        identifiers.require_labels(column, "candidate")
        if not column.text.is_unique().all():
            row = int((~column.text.is_first_distinct()).arg_true()[0])
            raise column.error(
                row, "the candidate is repeated. Give each one row and its own name."
            )
        names = column.text.to_list()
    rows = [row for row, name in enumerate(names) if name not in options.excluded]
    if not rows:
        raise InputError(f"Every candidate in {head.source} is excluded. Keep at least one.")
    batch = batch.take(np.array(rows))
    if named is not None:
        summaries.refuse_summary_ids(batch.column(named.name))
    values = np.column_stack(
        [in_range(batch.column(name), options.score_range) for name in examples]
    )

    origin = _Transposed(head.source, "column", np.array(list(map(quote, examples))))
    ids = Column(options.id or "(columns)", pl.Series(examples), origin)
    columns = [Column(names[row], each, origin) for row, each in zip(rows, values, strict=True)]
    # What was excluded stays by name, so that a misspelt exclusion is still told from it.
    excluded = set(options.excluded) & {*head.names, *names}
    columns += [Column(name, np.full(len(examples), np.nan), origin) for name in sorted(excluded)]
    notes = table.notes
    if left_out := [quote(c.name) for c in kept if c is not named and c.name in skipped]:
        notes += (f"Left out of {head.source} as labels: {listing(left_out)}.",)
    turned = Batch(origin, [ids, *columns], notes, index=(ids.name,))
    return Table.of(turned).prepared(ReadOptions())
