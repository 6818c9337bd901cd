"""Functions, modules and native boosters, on arrays, dicts and iterables of batches."""

import weakref
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd
from rademacher.core.progress import watching
from rademacher.models.fitted import stream

RNG = np.random.default_rng(0)
X, FIT_X = RNG.normal(size=(2, 1200, 4))
Y, FIT_Y = ((rows[:, 0] + RNG.normal(size=1200) > 0).astype(int) for rows in (X, FIT_X))


def rule(rows):
    return (rows[:, 0] > 0).astype(int)


def chance(rows):
    return special.expit(2 * rows[:, 0])


def batches(rows=X, labels=Y, container=np.asarray):
    return ((container(rows[i : i + 250]), labels[i : i + 250]) for i in range(0, len(rows), 250))


def bound(model, *rows, metric="accuracy", **options):
    return rd.certify_model(model, *rows, data="holdout", metric=metric, **options).bound


def selected(predicted, metric="accuracy", labels=Y):
    best = rd.select({"model": predicted, "y": labels}, label="y", metric=metric).best
    return pytest.approx(best.bound)


@pytest.mark.parametrize(
    ("function", "options"),
    [(rule, {}), (chance, {"threshold": 0.5}), (lambda rows: rows[:, :1] * [-1, 1], {})],
)
def test_a_function_gets_the_bound_of_select(function, options):
    assert bound(function, X, Y, **options) == selected(rule(X))
    assert bound(function, batches(), **options) == selected(rule(X))
    assert 1 - bound(function, batches(), metric=None, **options) == selected(rule(X))
    scores = rd.evaluate({"f": function}, batches(), **options)
    assert np.array_equal(scores.values[:, 0], rule(X) == Y)


@pytest.mark.parametrize("metric", ["auc", "brier"])
def test_a_function_may_give_probabilities(metric):
    assert bound(chance, batches(), metric=metric) == selected(chance(X), metric)


def test_rows_may_have_unequal_lengths():
    ragged = [row[: 2 + i % 3] for i, row in enumerate(X)]

    def first(rows):
        return [int(row[0] > 0) for row in rows]

    assert bound(first, ragged, Y) == bound(first, batches(ragged, Y, list)) == selected(rule(X))


def test_a_function_with_bounds_is_a_regressor():
    result = rd.certify_model(chance, batches(), data="holdout", bounds=(0, 1))
    assert result.empirical == pytest.approx(np.mean((chance(X) - Y) ** 2))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (chance, "threshold=0.5"),
        (lambda rows: rule(rows)[1:], "predictions for"),
        (lambda rows: np.zeros((len(rows), 2, 2)), "returns the shape"),
        (lambda rows: np.zeros((len(rows), 0)), "returns the shape"),
        (lambda rows: np.where(rows > 2, np.nan, rows), "(?i)nan"),
        (lambda rows: {}["absent"], "cannot predict from X"),
        (lambda rows: None, "one value per example"),
        (lambda rows: rows[:, 0] > np.quantile(rows[:, 0], 0.8), "depend on the batch"),
    ],
)
def test_bad_outputs_are_refused(function, words):
    for rows in ((X, Y), (batches(),)):
        with pytest.raises(rd.InputError, match=words):
            bound(function, *rows)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: bound(rule, iter([])), "no batches"),
        (lambda: bound(rule, [X[:2], X[2:4]]), "No labels"),
        (lambda: bound(rule, [{"x": X}]), "No labels"),
        (lambda: bound(rule, [(X, Y), (X, Y[1:])]), "batch 1 .* 1,199 values"),
        (lambda: bound(rule, batches(), Y), "give no y"),
        (lambda: bound(rule, batches(), group=np.arange(1200)), "order is not known"),
        (lambda: bound(rule, {"a": X, "b": X[1:]}, Y), "equally many rows"),
        (lambda: bound(lambda x: np.ones((len(x), len(x))), batches()), "different shapes"),
        (lambda: bound(lambda x: x[:, 0], X, Y, metric="brier"), "not probabilities"),
        (lambda: rd.certify_model(rule, batches(), data="training"), "only be a hold-out"),
        (lambda: rd.evaluate({"f": rule}, X), "Give the labels"),
        (lambda: bound(rule, [*batches(), *batches()]), "copies"),
        (lambda: bound(lambda d: rule(d["x"]), {"x": np.r_[X, X]}, np.r_[Y, Y]), "copies"),
    ],
)
def test_bad_rows_are_refused(call, words):
    with pytest.raises(rd.InputError, match=words):
        call()


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_training_rows_are_recognised_in_batches(container):
    tree = DecisionTreeClassifier(max_leaf_nodes=40, random_state=0).fit(FIT_X, FIT_Y)
    for model in (tree, tree.predict_proba):
        assert bound(model, batches(container=container)) == selected(tree.predict(X))
        with pytest.raises(rd.InputError, match="was fitted on these rows"):
            bound(model, batches(FIT_X, FIT_Y, container))


def test_batches_are_let_go_and_progress_is_reported(monkeypatch):
    monkeypatch.setattr(stream, "_MOST_KEPT_CELLS", 1000)
    seen, done = [], []

    def fresh():
        for rows, labels in batches(container=np.array):
            assert sum(each() is not None for each in seen) <= 1
            seen.append(weakref.ref(rows))
            yield rows, labels

    streamed, _ = stream.read_stream({"f": rule}, fresh())
    assert (len(streamed), len(streamed.kept)) == (1200, 250)
    with watching(lambda _, share: done.append(share)):
        stream.read_stream({"f": rule}, list(batches()))
    assert sorted(set(np.round(done, 6))) == [0.2, 0.4, 0.6, 0.8, 1]


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_native_booster(library):
    module = pytest.importorskip(library)
    if library == "xgboost":
        booster = module.train({"objective": "binary:logistic"}, module.DMatrix(FIT_X, FIT_Y), 10)
        chances = booster.predict(module.DMatrix(X))
    else:
        settings = {"objective": "binary", "verbose": -1}
        booster = module.train(settings, module.Dataset(FIT_X, FIT_Y), 10)
        chances = booster.predict(X)
    assert bound(booster, X, Y, threshold=0.5) == selected((chances > 0.5).astype(int))
    assert bound(booster, batches(), metric="auc") == selected(chances, "auc")
    with pytest.raises(rd.InputError, match=r"threshold=0\.5"):
        bound(booster, X, Y)
    with pytest.raises(rd.InputError, match="was fitted on these rows"):
        bound(booster, FIT_X, FIT_Y, threshold=0.5)


def test_checkpoints_see_the_same_rows_of_a_shuffled_loader():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    rows = torch.utils.data.TensorDataset(torch.tensor(X), torch.tensor(Y))
    loader = torch.utils.data.DataLoader(rows, 128, shuffle=True)
    models = {name: torch.nn.Linear(4, 2) for name in "ab"}
    shuffled, plain = rd.evaluate(models, loader).values, rd.evaluate(models, X, Y).values
    assert not np.array_equal(shuffled, plain)
    assert sorted(shuffled.tolist()) == sorted(plain.tolist())


def test_a_module_takes_a_dict_and_may_return_logits():
    torch = pytest.importorskip("torch")

    class Classifier(torch.nn.Module):
        def forward(self, values, mask):
            first = values.masked_fill(~mask, 0).sum(dim=1)
            return SimpleNamespace(logits=torch.stack([-first, first], dim=1))

    inputs = {"values": torch.tensor(X), "mask": torch.arange(4).expand(1200, 4) == 0}
    assert bound(Classifier(), inputs, Y) == selected(rule(X))
    assert bound(Classifier(), [inputs | {"labels": torch.tensor(Y)}]) == selected(rule(X))


def test_a_module_that_stays_in_training_mode_or_gives_a_grid_is_refused():
    torch = pytest.importorskip("torch")

    class Stuck(torch.nn.Linear):
        def train(self, mode=True):
            return self

    model, rows = Stuck(4, 2), torch.tensor(X).float()
    with pytest.raises(rd.InputError, match="stays in training mode"):
        bound(model, rows, Y)
    assert bound(lambda X: model(X), rows, Y) == selected(model(rows).argmax(dim=1).numpy())
    with pytest.raises(rd.InputError, match="one row of outputs"):
        bound(torch.nn.Unflatten(1, (2, 2)), rows, Y)


def test_a_text_pipeline_predicts_its_own_labels():
    class TextClassificationPipeline:
        model = SimpleNamespace(config=SimpleNamespace(id2label={1: "good", 0: "bad"}))

        def __call__(self, texts, top_k):
            orders = (("good", "bad") if float(text) > 0 else ("bad", "good") for text in texts)
            return [[{"label": a, "score": 0.9}, {"label": b, "score": 0.1}] for a, b in orders]

    texts, labels = list(map(str, X[:, 0])), np.array(["bad", "good"])[Y]
    assert bound(TextClassificationPipeline(), texts, labels) == selected(rule(X))
