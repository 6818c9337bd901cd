"""The threshold that flags the most it safely can."""

import math
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from scipy import special

from rademacher.core import checks
from rademacher.core.arrays import Array, BoolArray
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import option
from rademacher.core.options import DEFAULT_DELTA, Rate
from rademacher.inference.design import INDEPENDENT
from rademacher.io.open import is_path, open_table, read_examples
from rademacher.tables import cells, identifiers
from rademacher.tables.column import Column
from rademacher.tables.frames import as_column, common_index, is_tensor
from rademacher.tables.independence import check_loose_values
from rademacher.tables.options import EXAMPLE_OPTIONS, ReadOptions, takes
from rademacher.tables.repeats import require_distinct_index
from rademacher.tables.signs import ranks_backwards
from rademacher.tables.units import measured, unit_of
from rademacher.tables.where import find_label, meaning
from rademacher.tasks.thresholds import rules as theorem
from rademacher.tasks.thresholds.result import OperatingPoint, Threshold
from rademacher.tasks.thresholds.rules import Ranking

_THEOREMS = {
    "precision": theorem.for_precision,
    "recall": theorem.for_recall,
    "false_positive_rate": theorem.for_false_positive_rate,
}
_PREVALENCE = (
    "Positives are as common in use as in the population that these examples came from. If the "
    "sample was balanced or enriched, the true precision can be far lower."
)
_CURVE_POINTS = 100
# For estimates of the labels needed: delta is shared by a few walks, and one must start well.
_TYPICAL_WALKS = 4
_LEAST_GROWTH = 1.5
_FEWEST_TELLING_ROWS = 10
_ROUND_TARGETS = (0.9999, 0.9995, 0.999, 0.995, *(step / 100 for step in range(99, 0, -1)))


@takes(EXAMPLE_OPTIONS)
def threshold(
    scores: object,
    labels: object = None,
    *,
    score: str | None = None,
    label: str | None = None,
    precision: float | None = None,
    recall: float | None = None,
    false_positive_rate: float | None = None,
    positive: object = None,
    reverse: bool = False,
    gate: bool = False,
    delta: float = DEFAULT_DELTA,
    **options: Any,
) -> Threshold:
    """Find a threshold at which flagging when score > threshold truly meets one target.

    Give exactly one target. For a `precision` or a `false_positive_rate` the rule keeps as much
    recall as can be certified; for a `recall`, it flags as little as it can. Rows must be i.i.d.,
    and unseen by the model behind the scores. docs/proofs/threshold.md has the proofs.

    Parameters
    ----------
    scores : array-like, path or data frame
        One score per example, higher for likelier positives. Or a table, with `score` and `label`.
    labels : array-like, optional
        The true label of each example, in two classes. Leave it out with a table.
    score, label : str, optional
        The table's columns of scores and of labels.
    precision : float, optional
        The least share of flagged rows that must be positive.
    recall : float, optional
        The least share of positive rows that must be flagged.
    false_positive_rate : float, optional
        The greatest share of negative rows that may be flagged.
    positive : object, optional
        The label to flag. Needed unless the labels are 0/1 or true/false.
    reverse : bool, default False
        Low scores mark the positives, as p-values do. The rule is then score < threshold.
    gate : bool, default False
        Require a certified threshold: set `verdict`, `gates` and `exit_status`.
    delta : float, default 0.05
        The chance that a threshold is returned which misses the target.
    **options
        How to read the table, such as `where`. An id or a pandas index that shows repeated
        examples is refused, unless `allow_repeats`.

    Returns
    -------
    Threshold
        The rule, or else what these rows could certify and how many more would help.

    Raises
    ------
    InputError
        If there is not exactly one target, or the scores or labels cannot be used.

    Examples
    --------
    >>> import rademacher as rd
    >>> scores = list(range(200))
    >>> labels = [score >= 100 for score in scores]
    >>> result = rd.threshold(scores, labels, recall=0.9, gate=True)
    >>> result.threshold, result.verdict
    (103.0, 'pass')
    >>> rd.threshold(scores, labels, recall=0.999, gate=True).exit_status
    3
    """
    delta = checks.delta(delta)
    targets: dict[Rate, float | None] = {
        "precision": precision,
        "recall": recall,
        "false_positive_rate": false_positive_rate,
    }
    given = [rate for rate, value in targets.items() if value is not None]
    if len(given) != 1:
        raise InputError(f"Give exactly one target: {', '.join(map(option, targets))}.")
    rate, target = given[0], checks.fraction(targets[given[0]], given[0])

    reading = ReadOptions(**options)
    notes: tuple[str, ...] = ()
    if labels is None and score is not None and label is not None:
        opened, truth = open_table(scores, reading), str(label)
        table = read_examples(opened, reading, score=str(score), used=[truth], label=truth)
        if not is_path(scores):
            _refuse_decimals(table.column(str(score)).verbatim())
        scores, labels = table.column(str(score)), table.column(str(label))
        notes = table.notes
    elif labels is None:
        raise InputError("Give scores and labels, or a table with score and label to name columns.")
    else:
        unused = reading.given() | {"score": score, "label": label, "allow_repeats": None}
        checks.unused("with labels, only with a table", **unused)

    values, is_percent = _scores(scores)
    is_positive, name = _positives(as_column(labels, "labels"), positive)
    if len(values) != len(is_positive):
        raise InputError(f"There are {len(values):,} scores and {len(is_positive):,} labels.")
    index = common_index({"scores": scores, "labels": labels})
    rows = [as_column(values, "scores"), as_column(is_positive, "labels")]
    notes += require_distinct_index(index, rows, allow_repeats=reading.allow_repeats)
    if score is None:
        notes += check_loose_values(values, index, reading)
    sign = -1.0 if reverse else 1.0
    if ranks_backwards(sign * values, is_positive):
        way_out = f"{'leave out' if reverse else 'add'} {option('reverse', True)}"
        notes += (
            f"These scores rank the positives last. Check {option('positive')}, or {way_out}.",
        )
    ranking = Ranking.of(sign * values, is_positive)
    found, ledger = _THEOREMS[rate](ranking, target, Budget(delta))
    ranks = np.linspace(0, math.sqrt(len(values) - 1), _CURVE_POINTS) ** 2
    listed = np.unique(ranking.scores[np.rint(ranks).astype(np.int64)])[::-1]
    verdict: Literal["pass", "inconclusive"] = "inconclusive" if found is None else "pass"
    return Threshold(
        rate=rate,
        target=target,
        certified=found is not None,
        threshold=None if found is None else sign * found + 0.0,
        reverse=reverse,
        in_percent=is_percent,
        observed=None if found is None else _point(ranking, found, sign),
        attainable=None if found is not None else _attainable(ranking, rate, target, delta),
        more_labels=None if found is not None else _more_labels(ranking, rate, target, delta),
        positive=name,
        positives=int(is_positive.sum()),
        curve=tuple(_point(ranking, each, sign) for each in listed.tolist()),
        verdict=verdict if gate else None,
        _score_name=getattr(scores, "name", None) or "score",
        n=len(values),
        delta=delta,
        method="fixed sequence" if rate == "precision" else "order statistic",
        guarantee="proved",
        assumptions=(
            INDEPENDENT.assumption,
            *([_PREVALENCE] if rate == "precision" else []),
            "The score and the target were fixed before these examples were seen.",
            f"The rule is strict, at this very number: {'<' if reverse else '>'}= and rounded "
            "thresholds are not covered.",
        ),
        notes=notes,
        ledger=(ledger,),
    )


def _scores(scores: object) -> tuple[Array, bool]:
    """Return the scores exactly, so that a threshold among them is exact in their own type,
    and whether they are written in percent."""
    column = as_column(scores, "scores")
    if (unit := unit_of(column)) == "s":
        raise InputError(
            f"Column {quote(column.name)} of {column.origin.source} holds durations. Convert them "
            "to numbers, such as seconds, here and where the rule is used."
        )
    values = measured(column, unit)
    if unit == "%":
        values = column.complete_numbers()
    if column is not scores:
        _refuse_decimals(column.verbatim())
    is_whole = column.whole_numbers() is not None
    # torch compares a tensor of integers with a Python float in float32.
    bits = 24 if is_whole and is_tensor(scores) else 53
    for row in np.flatnonzero(np.abs(values) >= 2.0**bits).tolist():
        text = column.label(row)
        if is_whole or (text.lstrip("+-").isdecimal() and int(text) != int(values[row])):
            raise InputError(
                f"{column.origin.place(row, column.name)}: {text} is too large an integer to be "
                f"compared exactly with a threshold (the limit is 2**{bits}). Subtract a fixed "
                "offset, or convert the scores to float64 here and where the rule is used."
            )
    return values, unit == "%"


def _refuse_decimals(scores: Array) -> None:
    # Decimal("0.3") > 0.3, so rows that tie with the threshold would be flagged.
    if scores.dtype == object and any(isinstance(score, Decimal) for score in scores):
        raise InputError(
            "Decimal scores do not tie with a float threshold. Convert them to float, here and "
            "where the rule is used."
        )


def _positives(labels: Column, positive: object) -> tuple[BoolArray, str]:
    levels = identifiers.complete_labels(labels, "label").levels
    classes = {meaning(level) for level in levels}
    where = f"Column {quote(labels.name)} of {labels.origin.source}"
    shown = listing([quote(level) for level in levels])
    # Only whole numbers may have several spellings: 1.1 and 1.10 can be two classes.
    if positive is not None and len(levels) == 2 and not classes <= {0, 1, ""}:
        name = find_label([labels], cells.spell(positive), where)
        # NA is a class only if it is the one named.
        if "" not in classes or meaning(name) == "":
            return (labels.text == name).to_numpy(), name
    has_others = len(levels) > 2 and not all(
        isinstance(each, Decimal) and each == each.to_integral_value() for each in classes
    )
    if len(classes) != 2 or has_others or "" in classes:
        raise InputError(
            f"{where} must hold two classes and no gaps, but has {counted(len(levels), 'value')}: "
            f"{shown}."
        )
    # Whether "pass" or "fail" is the thing to flag is for the user to say.
    plain = classes == {0, 1} and not any(
        level.casefold().startswith(("pass", "correct")) for level in levels
    )
    if positive is None and not plain:
        raise InputError(
            f"{where} holds {shown}. Name the label to flag with {option('positive')}."
        )
    name = next(x for x in levels if meaning(x) == 1) if positive is None else cells.spell(positive)
    wanted = meaning(find_label([labels], name, where))
    return np.array([meaning(level) == wanted for level in levels])[labels.coded.codes], name


def _point(ranking: Ranking, cut: float, sign: float) -> OperatingPoint:
    flagged = int(ranking.flagged(cut))
    right, positives = int(ranking.positives[flagged]), int(ranking.positives[-1])
    return OperatingPoint(
        threshold=sign * cut + 0.0,
        flagged=flagged,
        precision=right / flagged if flagged else None,
        recall=right / positives,
        false_positive_rate=(flagged - right) / (len(ranking.scores) - positives),
    )


def _attainable(ranking: Ranking, rate: Rate, target: float, delta: float) -> float | None:
    """Return the hardest round target, easier than the one that failed, that would pass."""
    if rate == "false_positive_rate":
        easier = [each for each in (round(1 - t, 4) for t in _ROUND_TARGETS) if each > target]
    else:
        easier = [each for each in _ROUND_TARGETS if each < target]
    return next(
        (each for each in easier if _THEOREMS[rate](ranking, each, Budget(delta))[0] is not None),
        None,
    )


def _more_labels(ranking: Ranking, rate: Rate, target: float, delta: float) -> int | None:
    """Estimate the further rows needed, if the population is like the sample."""
    n, positives = len(ranking.scores), int(ranking.positives[-1])
    if rate == "recall":
        growth = theorem.fewest_flagged(target, delta) / positives
    elif rate == "false_positive_rate":
        growth = theorem.fewest_flagged(1 - target, delta) / (n - positives)
    else:
        flagged = np.unique(ranking.flagged(ranking.scores))[1:]
        flagged = flagged[flagged >= _FEWEST_TELLING_ROWS]
        seen = ranking.positives[flagged] / flagged
        divergence = special.rel_entr(seen, target) + special.rel_entr(1 - seen, 1 - target)
        evidence = (flagged * divergence)[seen > target]
        if not len(evidence):
            return None
        growth = max(math.log(_TYPICAL_WALKS / delta) / evidence.max(), _LEAST_GROWTH)
    return max(math.ceil(n * (growth - 1)), 1)
