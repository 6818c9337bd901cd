"""Fitted models' scores on examples that they have not seen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array, finite_array
from rademacher.core.errors import InputError, quote
from rademacher.core.options import Better, Bounds, Weights
from rademacher.core.scores import Scores
from rademacher.models.fitted.answers import Cut, classify, numbers
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.rows import checked_targets, refuse_dataset
from rademacher.models.fitted.stream import is_stream, read_stream
from rademacher.models.guards.copies import require_no_copies
from rademacher.models.guards.freshness import require_unseen
from rademacher.models.guards.related import Beside, find_relations
from rademacher.models.question import MetricChoice, ModelQuestion, design_of_rows
from rademacher.models.scoring import Scoring
from rademacher.tables.options import ReadOptions, is_series

Loss = Literal["absolute", "squared"]


def evaluate(
    models: Mapping[str, Any],
    X: Any,
    y: Any = None,
    *,
    metric: MetricChoice | None = None,
    positive: object = None,
    better: Better | None = None,
    loss: Loss | None = None,
    bounds: Bounds | None = None,
    threshold: float | None = None,
    strata: Any = None,
    weights: Weights | None = None,
    group: Any = None,
    cluster: Any = None,
    largest: float | None = None,
    allow_repeats: bool = False,
) -> Scores:
    """Score fitted models on each held-out example.

    Without `metric`, a classifier scores 1 where it is right and 0 elsewhere, and a regressor gets
    its `loss`. A module or a function is a classifier unless `bounds` is given. Remembered rows
    are refused.

    Parameters
    ----------
    models : mapping of str to model
        Fitted models by name: whole pipelines, PyTorch modules, native boosters, Hugging Face
        classifiers or functions of a batch.
    X : array, frame, sparse matrix, list, dict of arrays or iterable of batches
        Raw rows that no model has seen. Batches are read once, and each is (inputs, labels) or a
        dict with the key "labels".
    y : array, optional
        Their targets, unless the batches hold them.
    metric : str or callable, optional
        Any metric that `select` takes with `label`. Each model is asked for what it needs: classes,
        or the positive class's score or probability. A function is given what `predict` returns.
        With many classes, also "top-5" or any other k; and without `positive`, "brier" (0 to 2)
        and "log-loss" are over all the classes.
    positive : optional
        The class that counts as positive, unless the classes are 0/1, -1/1 or true/false.
    better : {"higher", "lower"}, optional
        Which way a function's value is better. By default higher, but a loss or a gate needs it.
    loss : {"absolute", "squared"}, optional
        In place of `metric`, for regressors. By default, absolute.
    bounds : tuple of float, optional
        The range to which that loss is clipped, from 0. A guarantee concerns the clipped loss.
    threshold : float, optional
        For a model whose output is a probability or a score, the value above which it means
        class 1. Choose it without these rows. A module's logit is cut at 0 by default.
        Classifiers that predict their own labels keep them.
    strata : array, optional
        Each row's fixed subject, to average over. This is not scikit-learn's `stratify`.
    weights : {"equal", "rows"}, optional
        Whether subjects count equally, which is the default, or by their rows.
    group : array, optional
        Each row's group. A group's scores are averaged, and groups count equally.
    cluster : array, optional
        Each row's cluster of related rows. The estimate is still over rows.
    largest : float, optional
        The most rows that any cluster could have.
    allow_repeats : bool, default False
        Insist that rows are independent draws, though they are copies or their ids repeat.

    Returns
    -------
    Scores
        One column for each model, ready for `select`.

    Raises
    ------
    InputError
        If the input is bad, a model remembers the rows, or its predictions depend on the batch.

    Examples
    --------
    >>> import rademacher as rd
    >>> from sklearn.linear_model import LogisticRegression
    >>> model = LogisticRegression().fit([[0], [1], [4], [5]], ["ham", "ham", "spam", "spam"])
    >>> X, y = [[0.5], [2], [3], [6]], ["ham", "spam", "spam", "spam"]
    >>> scores = rd.evaluate({"logistic": model}, X, y, metric="f1", positive="spam")
    >>> round(rd.select(scores).best.estimate, 2)
    0.8
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError("models must be a dict of fitted models, such as {'forest': forest}.")
    checks.switch(allow_repeats, "allow_repeats")
    refuse_dataset(X)
    question = ModelQuestion(
        metric=metric,
        positive=positive,
        better=better,
        loss=loss,
        bounds=bounds,
        threshold=threshold,
    )
    if y is None and is_stream(X):
        X, y = read_stream(models, X, strata=strata, group=group, cluster=cluster)
    targets = checked_targets(y, X)
    design = design_of_rows(
        X, strata=strata, weights=weights, group=group, cluster=cluster, largest=largest
    )
    question = replace(question, design=design)
    if metric is None:
        scores, cuts = _plain_scores(models, X, targets, question)
        scores = question.arranged(scores)
    else:
        scores, cuts = Scoring(question, targets).of_models(models, X)
    relations = find_relations(Beside.frame(X), design, ReadOptions(allow_repeats=allow_repeats))
    units = question.units(len(targets))
    notes = relations.notes + require_no_copies(X, targets, units, allow_repeats=allow_repeats)
    notes += relations.check_scores(scores)
    notes += tuple(cut.describe(name) for name, cut in cuts.items())
    for name, model in models.items():
        require_unseen(name, model, X, targets, way_out="Give rows that no model has seen.")
    # Equal scores are no copies here, as the rows themselves were checked.
    provenance = replace(scores.provenance, are_rows_checked=True)
    index = list(X.index) if is_series(X) and X.index.is_unique and not design else []
    if index != list(range(len(index))):
        # A series that is given later must not be paired with other rows.
        scores = replace(scores, ids=list(map(str, index)), borrow=True)
    return replace(scores, notes=scores.notes + notes, provenance=provenance, borrow=True)


def _plain_scores(
    models: Mapping[str, Any], X: Any, targets: Array, question: ModelQuestion
) -> tuple[Scores, dict[str, Cut]]:
    """Return classifiers' correctness with each threshold that was applied, or regressors' loss."""
    loss, bounds, threshold = question.loss, question.bounds, question.threshold
    predictors = [Predictor(model, name) for name, model in models.items()]
    # A module or a function is a classifier, unless a regressor's loss is asked for.
    is_loss = loss is not None or bounds is not None
    regressors = [p for p in predictors if p.classes is None and (is_loss or p.is_estimator)]
    if regressors and threshold is None:
        predictions = {each.name: numbers(each, X) for each in regressors}
        if len(regressors) == len(predictors):
            return _losses(predictions, targets, loss, bounds), {}
        first, other = next(p.name for p in predictors if p not in regressors), regressors[0].name
        raise InputError(
            f"{quote(first)} is a classifier and {quote(other)} is not, as it has no "
            "classes_. Their scores cannot be compared; evaluate each kind on its own. If "
            f"{quote(other)} gives probabilities, cut them, as with threshold=0.5."
        )
    checks.unused("with classifiers, which score 0 or 1", loss=loss, bounds=bounds)
    decided = classify(predictors, X, targets, threshold)
    correct = [each.labels == targets for each in decided.values()]
    cuts = {name: each.cut for name, each in decided.items() if each.cut}
    return Scores(np.column_stack(correct), list(models)), cuts


def _losses(
    predictions: Mapping[str, Array], targets: Array, loss: str | None, bounds: Bounds | None
) -> Scores:
    loss = checks.choice("absolute" if loss is None else loss, "loss", Loss)
    if bounds is None:
        raise InputError(
            "These models have no classes_, so they are taken as regressors, whose loss needs a "
            "range. Pass bounds=(0, cap), with the cap chosen before looking at the errors. If "
            "they give probabilities of a class, cut those, as with threshold=0.5."
        )
    low, high = checks.bounds(bounds)
    if low != 0:
        raise InputError(f"bounds is the range of the loss, not of y: start it at 0, not {low:g}.")
    truth = finite_array(targets, "y", ndim=1).astype(np.float64)
    with np.errstate(over="ignore"):
        errors = np.abs(np.column_stack(list(predictions.values())) - truth[:, None])
        losses = errors**2 if loss == "squared" else errors
    note = (
        f"Scores are {loss} errors capped at {high:g}; "
        f"{np.count_nonzero(losses > high):,} of {losses.size:,} were above the cap."
    )
    return Scores(
        losses.clip(low, high),
        list(predictions),
        bounds=(low, high),
        better="lower",
        notes=(note,),
        metric=f"{loss} error, clipped at a cap of {high:g}",
    )
