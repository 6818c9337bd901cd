"""Top-k accuracy, the Brier score and log loss over many classes."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import rademacher as rd

RNG = np.random.default_rng(0)
CODES = RNG.integers(6, size=900)
ROWS, LABELS = RNG.normal(size=(900, 6)) + np.eye(6)[CODES], np.array(list("fbdcae"))[CODES]
FIT, (X, Y) = (ROWS[:400], LABELS[:400]), (ROWS[400:], LABELS[400:])
MODEL = LogisticRegression().fit(*FIT)
PEERS = {
    "brier": metrics.brier_score_loss,
    "log-loss": metrics.log_loss,
    "top-2": metrics.top_k_accuracy_score,
}


def certify(metric, model=MODEL, X=X, y=Y, **options):
    return rd.certify_model(model, X, y, data="holdout", metric=metric, **options)


@pytest.mark.parametrize("metric", PEERS)
def test_estimates_are_scikit_learns_and_bounds_are_selects(metric):
    method = {"method": "bootstrap"} if metric == "log-loss" else {}
    result = certify(metric, **method)
    assert result.empirical == pytest.approx(PEERS[metric](Y, MODEL.predict_proba(X)))
    shares = DummyClassifier().fit(X, Y).predict_proba(X)
    assert result.baseline == pytest.approx(PEERS[metric](Y, shares))
    assert (result.metric, result.guarantee) == (metric, "approximate" if method else "proved")
    selected = rd.select(rd.evaluate({"model": MODEL}, X, Y, metric=metric), **method)
    assert result.bound == pytest.approx(selected.best.bound)
    assert result.quantity in str(result)
    assert result.quantity in str(selected)


def test_log_loss_has_no_proved_bound():
    with pytest.raises(rd.InputError, match="No bound is proved for log-loss"):
        certify("log-loss")


def test_top_k_takes_margins_and_gets_the_exact_binomial_limit():
    model = LinearSVC().fit(*FIT)
    hits = metrics.top_k_accuracy_score(Y, model.decision_function(X), k=3, normalize=False)
    assert certify("top-3", model).bound == pytest.approx(stats.beta.ppf(0.05, hits, 501 - hits))


def test_ties_do_not_help():
    uniform = DummyClassifier(strategy="uniform", random_state=0).fit(*FIT)
    uniform.predict = lambda rows: np.full(len(rows), "a")
    assert not rd.evaluate({"uniform": uniform}, X, Y, metric="top-5").values.any()


def test_the_brier_score_reaches_two():
    sure = DummyClassifier(strategy="constant", constant="a").fit(*FIT)
    scores = rd.evaluate({"sure": sure}, X, Y, metric="brier")
    assert scores.bounds == (0, 2)
    np.testing.assert_array_equal(scores.values[:, 0], 2 * (Y != "a"))


def test_the_model_says_how_many_classes_there_are_unless_one_is_positive():
    two = np.isin(Y, ["a", "b"])
    peer = metrics.brier_score_loss(Y[two], MODEL.predict_proba(X[two]), labels=MODEL.classes_)
    assert certify("brier", X=X[two], y=Y[two]).empirical == pytest.approx(peer)
    peer = metrics.brier_score_loss(Y == "a", MODEL.predict_proba(X)[:, 0])
    assert certify("brier", positive="a").empirical == pytest.approx(peer)


@pytest.mark.parametrize("metric", ["brier", "top-2"])
def test_splits_and_designs_are_served(metric):
    split = rd.certify_model(LogisticRegression(), ROWS, LABELS, data="split", metric=metric)
    assert not split.vacuous
    pairs = np.arange(500) // 2
    for design in ({"group": pairs}, {"cluster": pairs, "largest": 2}):
        result = certify(metric, **design)
        assert (result.n, result.empirical) == (250, pytest.approx(certify(metric).empirical))


def test_what_has_no_meaning_is_refused():
    with pytest.raises(rd.InputError, match="needs more than 6 classes"):
        certify("top-6")
    with pytest.raises(rd.InputError, match="but not top-2"):
        rd.certify_model(MODEL, *FIT, data="training", metric="top-2")
    doubled = LogisticRegression().fit(*FIT)
    doubled.predict_proba = lambda rows: 2 * MODEL.predict_proba(rows)
    with pytest.raises(rd.InputError, match="add up to 1"):
        certify("brier", doubled)
    with pytest.raises(rd.InputError, match="'z'"):
        certify("top-2", y=np.where(np.arange(500) == 7, "z", Y))


@pytest.mark.parametrize(
    ("metric", "right", "wrong"),
    [("top-2", "higher", "lower"), ("brier", "lower", "higher"), ("log-loss", "lower", "higher")],
)
def test_a_direction_against_the_metrics_own_is_refused(metric, right, wrong):
    with pytest.raises(rd.InputError, match=f"{right} is better"):
        certify(metric, better=wrong, require=0.9, method="bootstrap")
    with pytest.raises(rd.InputError, match=f"{right} is better"):
        rd.evaluate({"model": MODEL}, X, Y, metric=metric, better=wrong)
    assert rd.evaluate({"model": MODEL}, X, Y, metric=metric, better=right).better == right


def test_top_k_takes_a_module_and_a_function():
    torch = pytest.importorskip("torch")
    rows, codes = X.astype(np.float32), CODES[400:]
    models = {"module": torch.nn.Identity(), "function": lambda batch: batch}
    found = rd.evaluate(models, rows, codes, metric="top-2").values.mean(axis=0)
    np.testing.assert_allclose(found, metrics.top_k_accuracy_score(codes, rows, k=2))


@pytest.mark.parametrize("metric", ["top-2", "accuracy"])
@pytest.mark.parametrize("first", [0, 1])
def test_classes_in_order_of_likelihood_are_not_read_as_scores(metric, first):
    def evaluate(model):
        return rd.evaluate({"model": model}, X, CODES[400:], metric=metric).values

    with pytest.raises(rd.InputError, match="as argsort does"):
        evaluate(lambda rows: np.argsort(-rows) + first)
    halved_ranks = evaluate(lambda rows: (rows.argsort().argsort() + first) / 2)
    np.testing.assert_array_equal(halved_ranks, evaluate(lambda rows: rows))
    np.testing.assert_array_equal(halved_ranks, evaluate(lambda rows: (1e9 * rows).astype(int)))
