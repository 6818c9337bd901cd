"""Find the best rule of a whole class, and bound its true error."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from rademacher.classes.base import FunctionClass
from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA, RuleClass, RuleMethod
from rademacher.inference.design import INDEPENDENT
from rademacher.tables.frames import common_index
from rademacher.tables.options import EXAMPLE_OPTIONS, ReadOptions, takes
from rademacher.tasks.rules import from_tables, methods
from rademacher.tasks.rules.inputs import read_labels, require_no_copies
from rademacher.tasks.rules.result import BestRule
from rademacher.tasks.rules.rule import Label
from rademacher.tasks.rules.search import family_of

_FIXED = (
    "The class, its features and the method were chosen without looking at these rows. If you "
    "tried several, divide delta by their number."
)


@takes(EXAMPLE_OPTIONS)
def best_rule(
    function_class: Any,
    y: Any = None,
    *,
    method: RuleMethod = "compression",
    positive: Label | None = None,
    delta: float = DEFAULT_DELTA,
    rng: Rng = None,
    label: str | None = None,
    kind: RuleClass | None = None,
    column: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = None,
    depth: int | None = None,
    **options: Any,
) -> BestRule:
    """Search a whole class exactly, and bound the true error of the rule with the fewest mistakes.

    If the rows are independent draws from one population, the rule's chance of mislabelling a new
    draw is at most `bound`, except with probability `delta`. Proofs: docs/proofs/rules.md.

    Parameters
    ----------
    function_class : Thresholds, Intervals, Stumps, Rectangles or Trees; or a file or frame
        One interval, rectangles on up to two features, or trees of depth 1 or 2. Either label may
        be on either side. A search that would take more than about a minute is refused.
    y : array-like
        One of two labels for each row: text, booleans or numbers. With a table, use `label`.
    method : {"compression", "prior", "split", "growth"}
        Choose it beforehand. "compression" picks on all rows, pays for the rows that give its
        cuts, and needs no seed. "prior" picks on all rows, among the cuts of a random 20%, which
        also say what each rule pays; it is usually tighter. "split" picks on a random 20% and
        counts errors on the other 80%: usually the lowest bound, for a slightly worse rule.
        "growth" pays for every pattern of the class, so its bound holds for any cuts.
    positive : label, optional
        The label that the rule's words lead with, by default the later in sorted order. An
        interval or a rectangle leads with whichever label is inside it.
    delta : float
        The chance that the bound fails.
    rng : int or numpy.random.Generator, optional
        The seed of "prior" and "split". By default a built-in one, which the result reports.
    label : str, optional
        With a table, the column of labels.
    kind : {"stumps", "thresholds", "intervals", "rectangles", "trees"}, optional
        With a table, the class to search. By default, stumps.
    column, exclude : str or list of str, optional
        With a table, the features, or columns to leave out. By default, every column of numbers
        but the label and ids.
    depth : int, optional
        With a table and trees, 1 or 2. By default, 2.
    **options
        `allow_repeats` counts rows that look copied as independent draws. With a table, `where`,
        `id`, `decimal`, `metric` and `filter` say how to read it.

    Returns
    -------
    BestRule
        The `rule` in words, its `empirical` error, its `bound`, and `predict`.

    Examples
    --------
    >>> import rademacher as rd
    >>> best = rd.best_rule(rd.Thresholds(range(100)), ["low"] * 40 + ["high"] * 60)
    >>> best.errors, round(best.bound, 3)
    (0, 0.085)
    """
    method = checks.choice(method, "method", RuleMethod)
    budget = Budget(checks.delta(delta))
    reading, seed = ReadOptions(**options), resolve_seed(rng)
    table: dict[str, Any] = {"kind": kind, "column": column, "exclude": exclude, "depth": depth}
    F, notes = function_class, tuple[str, ...]()
    if isinstance(F, FunctionClass):
        unused = reading.given() | table | {"label": label, "allow_repeats": None}
        checks.unused("with a function class, only with a table", **unused)
        if y is None:
            raise InputError("Give y, with one label for each of the class's examples.")
    elif label is None or y is not None:
        raise InputError(
            "Give a class and its labels, as in best_rule(rd.Stumps(X), y), or a table and the "
            'name of its column of labels, as in best_rule(frame, label="sick").'
        )
    else:
        F, y, positive, notes = from_tables.of_table(
            function_class, reading, label=label, positive=positive, **table
        )

    family = family_of(F)
    common_index({"the class's points": SimpleNamespace(index=getattr(F, "index", None)), "y": y})
    points = _exact_copy(F.points)
    labels = read_labels(y, F.n, positive)
    notes += require_no_copies(points, labels, allowed=reading.allow_repeats)
    names = F.feature_names or _default_names(points.shape[1])
    sample = methods.LabelledPoints(family, points, names, labels)

    if method == "compression":
        pick = methods.by_compression(sample, budget)
    elif method == "growth":
        pick = methods.by_growth(sample, F.log_patterns, budget)
    elif method == "prior":
        pick = methods.by_prior(sample, seed, budget)
    else:
        pick = methods.by_split(sample, seed, budget)

    errors = int(sample.mistakes(pick.rule).sum())
    positives = int(labels.is_positive.sum())
    constant_errors = min(positives, F.n - positives)
    if errors >= constant_errors:
        notes += ("On these rows, the rule does no better than always giving the commoner label.",)
    return BestRule(
        n=F.n,
        delta=budget.delta,
        method=method,
        guarantee="proved",
        assumptions=(INDEPENDENT.assumption, _FIXED, pick.explanation),
        ledger=(budget.ledger("the rule's true error", pick.limit.spend),),
        seed=seed if method in ("prior", "split") else None,
        notes=notes,
        function_class=F.label,
        rule=str(pick.rule),
        structure=pick.rule,
        feature_names=names,
        errors=errors,
        empirical=errors / F.n,
        bound=pick.limit.value,
        vacuous=pick.limit.value >= 0.5,
        constant_label=labels.negative if positives == constant_errors else labels.positive,
        constant_error=constant_errors / F.n,
        picked_on=pick.picked_on,
        certified_on=pick.certified_on,
        certified_errors=pick.certified_errors,
        _points=points,
        _inside=labels.is_positive == (pick.rule.inside == labels.positive),
        _named=F.feature_names is not None,
    )


def _exact_copy(points: Any) -> Any:
    """Return the points as read-only float64, refusing integers that it would round."""
    if points.dtype.kind in "iu" and max(int(points.max()), -int(points.min())) > 2**53:
        raise InputError(
            "A feature has whole numbers beyond 2^53, where a cut cannot be written exactly. "
            "Subtract a round number from it, or use a coarser unit."
        )
    copy = np.array(points, dtype=np.float64)
    copy.flags.writeable = False
    return copy


def _default_names(features: int) -> tuple[str, ...]:
    return ("x",) if features == 1 else tuple(f"x[{column}]" for column in range(features))
