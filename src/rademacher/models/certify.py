"""A limit on how bad a fitted model can truly be."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.core import checks, extras
from rademacher.core.errors import InputError
from rademacher.core.flags import option
from rademacher.core.options import (
    DEFAULT_DELTA,
    Better,
    Bounds,
    Data,
    ModelLoss,
    ModelMethod,
    Weights,
)
from rademacher.io.model_inputs import is_logs, model_inputs
from rademacher.io.open import is_path
from rademacher.models.fitted.rows import refuse_dataset
from rademacher.models.fitted.stream import is_stream, read_stream
from rademacher.models.folds import certify_folds
from rademacher.models.guards.related import Beside, find_relations
from rademacher.models.holdout import certify_holdout
from rademacher.models.question import ROW_OPTIONS, MetricChoice, ModelQuestion, design_of_rows
from rademacher.models.result import ModelCertificate, loss_words
from rademacher.models.split import DEFAULT_SHARE, certify_split, columns_of
from rademacher.models.training_rows import certify_training, only_held_out
from rademacher.tables.independence import refuse_ids_as_strata
from rademacher.tables.options import EXAMPLE_OPTIONS, ReadOptions, as_names, takes

Method = Literal[ModelMethod, "bootstrap"]

_ONLY_IN_PYTHON = (
    "This fits a new model, so it works only in Python, on rows in memory: "
    'rd.certify_model(estimator, X, y, data="{}"). On the command line, divide the file with '
    "`rademacher seal`, fit on one part, and give the other with --data holdout."
)


@takes(EXAMPLE_OPTIONS)
def certify_model(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    data: Data,
    share: float | None = None,
    target: str | None = None,
    exclude: str | Sequence[str] | None = None,
    method: Method = "auto",
    metric: MetricChoice | None = None,
    positive: object = None,
    better: Better | None = None,
    strata: Any = None,
    weights: Weights | None = None,
    group: Any = None,
    cluster: Any = None,
    largest: float | None = None,
    loss: ModelLoss | None = None,
    bounds: Bounds | None = None,
    threshold: float | None = None,
    delta: float = DEFAULT_DELTA,
    require: float | None = None,
    tried: int = 1,
    unlabelled: Any = None,
    refit: Callable[[Any, Any], Any] | None = None,
    grid: Any = None,
    weight_steps: float | Mapping[str, float | None] | None = None,
    input_norm: float | None = None,
    rng: Rng = None,
    **options: Any,
) -> ModelCertificate:
    """Bound a model's true mean loss, or its true value of a metric.

    Parameters
    ----------
    model : estimator, module, booster, function or path
        Any model that `evaluate` takes, or the path of a skops file. It is never changed.
    X : array, frame, sparse matrix, list, dict of arrays, iterable of batches or path
        The rows as they were before the pipeline. Batches hold their labels, and are a hold-out.
    y : array, optional
        Their targets.
    data : {"split", "cross-validation", "holdout", "training"}
        "split" fits a fresh clone on some rows and certifies it on the rest: start here. For a
        fitted model, "holdout" says that it has not seen these rows, and "training" that it has.
        "cross-validation" is approximate, for small data: it fits a clone on all the rows, and
        bounds its error rate or accuracy by ten folds. It takes what a split does, with `group`.
    share : float, default 0.8
        For a split, the share of the rows, groups or clusters that the clone is fitted on.
    target : str, optional
        In place of `y`, a column of `X`. That is then a frame or, except for a split, a table's
        path, as is `unlabelled`.
    exclude : str or sequence of str, optional
        With `target`, columns that are not features.
    method : str, default "auto"
        For training rows, one route or "auto". Otherwise "bootstrap" is approximate, and serves
        the metrics that have no proved bound.
    metric, positive, better : optional
        In place of `loss`, as for `evaluate`. Training rows can certify only "accuracy".
    strata, weights, group, cluster, largest : optional
        How the rows were drawn, as for `evaluate`. With `target`, these may name columns. A split
        keeps each group or cluster whole, and divides each stratum. Not for training rows.
        `strata=y` is not scikit-learn's `stratify=y`: it bounds the average over the classes,
        which count equally, and not the mean over rows.
    loss : {"zero-one", "squared", "absolute", "hinge", "logistic"}, optional
        By default, the error rate of a classifier and the squared error of a regressor.
    bounds : tuple of float, optional
        The declared range of a regressor's target, or of scores. Predictions are clipped to it.
    threshold : float, optional
        For a model whose output is a probability or a score, the value above which it means
        class 1. Choose it without these rows. A module's logit is cut at 0 by default.
    delta : float, default 0.05
        The chance that the guarantee fails.
    require : float, optional
        A gate: the true value must be certified to be at least this good. Without `metric`, it
        is a ceiling on the loss, which for a classifier is the error rate.
    tried : int, default 1
        The configurations, listed beforehand, from which this one was picked on these rows. A
        search that a split fits is free, and does not count. A split needs it for an estimator
        that is already fitted, as a search's `best_estimator_` is.
    unlabelled, refit, grid, weight_steps, input_norm : optional
        Options of single routes for training rows, which docs/guides/routes.md describes.
    rng : int or numpy.random.Generator, optional
        A seed for the split, or any other random step. By default, a built-in one.
    id, where, decimal, filter : optional
        How to read a table: its column of example ids, the rows to keep, as "COLUMN=VALUE", its
        decimal mark, and the answer filter of evaluation logs. A split takes only `id`.
    allow_repeats : bool, default False
        Insist that rows are independent draws, though they look copied, related or in time order.

    Returns
    -------
    ModelCertificate
        Its `bound` is the pessimistic limit, and `better` says which way that is. After a split,
        it covers the fitted clone, `estimator`, and not a model refitted on all the rows.

    Raises
    ------
    InputError
        If the input is bad, or shows that an assumption is broken.

    Examples
    --------
    >>> import rademacher as rd
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = [[x + 500 * (x % 2)] for x in range(500)], [0, 1] * 250
    >>> tree = DecisionTreeClassifier()
    >>> result = rd.certify_model(tree, X, y, data="split", metric="accuracy", rng=0)
    >>> result.better, round(result.bound, 2)
    ('higher', 0.97)
    """
    delta, tried = checks.delta(delta), checks.count(tried, "tried")
    checks.choice(data, "data", Data)
    reading = ReadOptions(**options)
    checks.choice(method, "method", Method)
    refuse_dataset(X)
    if y is None and target is None and is_stream(X) and data != "holdout":
        raise InputError(f'Batches can only be a hold-out. For data="{data}", give X and y.')
    if data != "split":
        checks.unused('without data="split"', share=share)
    fits_a_clone = data in ("split", "cross-validation")
    if fits_a_clone and (isinstance(X, str | PathLike) or (y is None and is_path(X))):
        raise InputError(_ONLY_IN_PYTHON.format(data))
    if isinstance(model, str | PathLike):
        from rademacher.models.loading import load_model

        model = load_model(Path(model).expanduser())
    if y is None and target is None and is_stream(X):
        by_row = {"strata": strata, "group": group, "cluster": cluster}
        X, y = read_stream({type(model).__name__: model}, X, **by_row)
    if y is None and metric is not None and is_logs(X):
        # Evaluation logs have several scores, and there metric names the one to read.
        reading, metric = replace(reading, metric=str(metric)), None
    question = ModelQuestion(
        metric=metric,
        positive=positive,
        better=better,
        loss=loss,
        bounds=bounds,
        threshold=threshold,
        method=method,
        delta=delta,
        require=require,
        tried=tried,
        seed=resolve_seed(rng),
        allow_repeats=reading.allow_repeats,
    )
    drawn = {"strata": strata, "weights": weights, "cluster": cluster, "largest": largest}
    drawn["group"] = group
    remarks: tuple[str, ...] = ()
    named = {name: drawn[name] for name in ROW_OPTIONS if isinstance(drawn[name], str)}
    if y is None and fits_a_clone:
        reason = f'with data="{data}". Filter the frame first, and give related rows one group'
        checks.unused(reason, **reading.given() | {"allow_repeats": None, "id": None})
        X, y, columns, beside = columns_of(X, target, as_names(exclude), named, reading.id)
        drawn |= columns
    elif y is None:
        if not isinstance(target, str):
            raise InputError("Give the labels as y, or the name of their column as target.")
        extras.require("sklearn")
        extras.require("pandas")
        from rademacher.models.fitted.vocabulary import vocabulary_of

        words, skipped = vocabulary_of(model), as_names(exclude)
        read = model_inputs(
            model, words, X, unlabelled, reading, target=target, exclude=skipped, design=named
        )
        X, y, unlabelled, remarks = read.X, read.y, read.unlabelled, read.notes
        drawn |= read.design
        beside = Beside(read.table, read.spare)
    else:
        reason = "with y. Give one table, and name its column of labels with target"
        checks.unused(
            reason, target=target, exclude=exclude, **reading.given() | {"allow_repeats": None}
        )
        if isinstance(X, str | PathLike) or isinstance(unlabelled, str | PathLike):
            raise InputError("To read rows from a file, give target, a column's name, and no y.")
        beside = Beside.frame(X)
    given = {"unlabelled": unlabelled, "refit": refit, "grid": grid}
    given |= {"weight_steps": weight_steps, "input_norm": input_norm}

    if data != "training":
        route = None if method in ("auto", "bootstrap") else method
        checks.unused(f"with {option('data', data)}", method=route, **given)
    else:
        checks.unused(f"on training rows. {only_held_out(model)}", **drawn)
    design = design_of_rows(X, **drawn)
    asked = _reader_options(question, design, named, reading)
    refuse_ids_as_strata(asked)
    can_name = target is not None and data != "training"
    relations = find_relations(beside, design, asked, can_name=can_name)
    question = replace(
        question, design=design, group_column=named.get("group"), relations=relations
    )
    if data == "split":
        share = checks.fraction(DEFAULT_SHARE if share is None else share, "share")
        result = certify_split(model, X, y, question, share)
    elif data == "cross-validation":
        result = certify_folds(model, X, y, question)
    elif data == "holdout":
        result = certify_holdout(model, X, y, question)
    else:
        result = certify_training(model, X, y, question, given)
    if "group" in design:
        quantity = result.quantity or loss_words(result.loss)
        result = replace(result, quantity=f"{quantity} (mean over groups)")
    return replace(result, notes=remarks + relations.notes + result.notes)


def _reader_options(
    question: ModelQuestion,
    design: Mapping[str, Any],
    named: Mapping[str, str],
    reading: ReadOptions,
) -> ReadOptions:
    """Return a question in the terms of the reader of tables. `named` has columns by option."""
    columns: dict[str, Any] = {name: name for name in ROW_OPTIONS if name in design}
    if question.metric is not None:
        columns |= {"label": "y", "metric": question.table_metric}
    return ReadOptions(
        id=reading.id, allow_repeats=reading.allow_repeats, **{**design, **columns, **named}
    )
