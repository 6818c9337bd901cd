"""The command line gives a model the rows that Python would."""

import json

import numpy as np
import pandas as pd
import pytest
import skops.io
from reshaping import read_table
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rademacher as rd
from rademacher.io.model_inputs import feature_names, inputs_for
from rademacher.models.fitted.vocabulary import vocabulary_of

N = 200
CATEGORIES = {
    "words": pd.Series(["yes", "no", "pass"]),
    "codes": pd.Series(["02139", "2139", "10001"]),
    "padded": pd.Series([" a", "a", "a ", " b, c"]),
    "countries": pd.Series(["NA", "None", "DE"]),
    "nan_gaps": pd.Series(["a", "b", np.nan]),
    "none_gaps": pd.Series(["a", "b", None], dtype=object),
    "empty": pd.Series(["a", "", "b"]),
    "long": pd.Series([2**62 + 1, 2**62 + 2, 2**62 + 3]),
    "flags": pd.Series([True, False]),
    "flags_with_gaps": pd.Series([True, False, None], dtype=object),
    "narrow": pd.Series([0.1, 0.2, 0.7], dtype="float32"),
    "ranks": pd.Series([1, 2, np.nan]),
    "typed": pd.Series(["1.10", "1.1", "5%"], dtype="category"),
}
TARGETS = [["no", "yes"], [False, True], ["01", "1"], [" a", "a"], [2**62 + 1, 2**62 + 2], [0, 1]]


def one_hot(**options):
    return OneHotEncoder(**{"handle_unknown": "ignore", "sparse_output": False} | options)


def encoded(*steps, **options):
    return make_pipeline(*steps, one_hot(**options), LogisticRegression())


def fitted_on(values, model=None):
    """Fit a model that tells the first value of the column "x" from the others."""
    X = pd.DataFrame({"x": pd.Series(list(values) * 20, dtype=object)})
    return (encoded() if model is None else model).fit(X, ([1] + [0] * (len(values) - 1)) * 20)


def save(frame, path):
    (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)
    return path


def inputs(model, path):
    table, vocabulary = read_table(path), vocabulary_of(model)
    names, notes = feature_names(vocabulary, table, exclude=["y"])
    X, remarks = inputs_for(model, vocabulary, table, names)
    return X, " ".join(notes + remarks)


@pytest.fixture
def read(tmp_path):
    """Return X and notes for some lines under the header "x,y"."""

    def call(model, *values):
        (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{value},1\n" for value in values))
        return inputs(model, tmp_path / "t.csv")

    return call


@pytest.fixture
def command(cli, tmp_path):
    def call(model, path, *options, data="holdout"):
        skops.io.dump(model, tmp_path / "m.skops")
        arguments = ("model", tmp_path / "m.skops", path, "--target", "y", "--data", data)
        return cli(*arguments, "--json", *options)

    return call


def generated(seed):
    """Return a pipeline, and held-out rows in which every column bears on the label."""
    rng = np.random.default_rng(seed)
    kinds = list(CATEGORIES)
    chosen = list(dict.fromkeys([kinds[seed % len(kinds)], *map(str, rng.choice(kinds, 3))]))
    X = pd.DataFrame({"size": rng.normal(size=2 * N), "junk": rng.choice(["x", "7%"], 2 * N)})
    signal = X["size"].to_numpy() + rng.normal(size=2 * N)
    X.loc[::9, "size"] = np.nan
    for name in chosen:
        picks = rng.integers(len(CATEGORIES[name]), size=2 * N)
        X[name] = CATEGORIES[name].iloc[picks].reset_index(drop=True)
        signal = signal + 2 * picks
    X["remark"] = rng.choice(["good one", "NA", " bad, 007"], 2 * N)
    y = pd.Series(np.array(TARGETS[seed % len(TARGETS)])[1 * (signal > np.median(signal))])
    imputed = [name for name in chosen if name in ("nan_gaps", "ranks", "words", "empty")][
        : seed % 2
    ]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["size"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot()), imputed),
        (one_hot(), [name for name in chosen if name not in imputed]),
        (CountVectorizer(), "remark"),
    )
    return make_pipeline(columns, LogisticRegression()).fit(X[:N], y[:N]), X[N:], y[N:]


def test_the_command_equals_the_function_on_generated_frames(cli, tmp_path, monkeypatch):
    equal = 0
    for seed in range(len(CATEGORIES)):
        model, X, y = generated(seed)
        expected = rd.certify_model(model, X, y, data="holdout")
        # Loading from skops would take most of the time, and the other tests do it.
        monkeypatch.setattr("rademacher.models.loading.load_model", lambda _, model=model: model)
        for name in ("t.csv", "t.parquet"):
            path = save(X.assign(y=y).iloc[:, ::-1], tmp_path / name)
            run = cli("model", "m.skops", path, "--target", "y", "--data", "holdout", "--json")
            if run.status == 2:
                assert any(f"column '{column}'" in run.err for column in X), run.err
                continue
            assert json.loads(run.out)["bound"] == expected.bound, (seed, name)
            scores = model.decision_function(inputs(model, path)[0])
            np.testing.assert_array_equal(scores, model.decision_function(X))
            equal += 1
    assert equal >= 2 * len(CATEGORIES) - 2


WRAPPED = {
    "search": lambda: GridSearchCV(encoded(), {"logisticregression__C": [1]}, cv=2),
    "voting": lambda: ensemble.VotingClassifier(
        [("a", encoded()), ("b", encoded())], voting="soft"
    ),
    "stacking": lambda: ensemble.StackingClassifier([("a", encoded())], cv=2),
    "bagging": lambda: ensemble.BaggingClassifier(encoded(), 2, random_state=0),
    "calibrated": lambda: CalibratedClassifierCV(encoded(), cv=2),
    "frozen": lambda: CalibratedClassifierCV(FrozenEstimator(fitted_on(["01", "1"])), cv=2),
    "union": lambda: make_pipeline(make_union(one_hot(), one_hot()), LogisticRegression()),
    "handed on": lambda: encoded(make_column_transformer(("passthrough", ["x"])), "passthrough"),
    "blank first": lambda: encoded("passthrough"),
    "booster": lambda: ensemble.HistGradientBoostingClassifier(
        max_iter=3, categorical_features=["x"]
    ),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_encoders_are_found_inside_other_models(read, name):
    model = fitted_on(["01", "1"], WRAPPED[name]())
    X, _ = read(model, "01", "1")
    assert X["x"].tolist() == ["01", "1"]
    assert model.predict(X).tolist() == [1, 0]


def test_padding_is_stripped_only_if_nothing_is_known_with_it(read):
    assert read(fitted_on(["a", "b"]), " a", "b ")[0]["x"].tolist() == ["a", "b"]
    X, notes = read(fitted_on(["a", "b"]), " a", "b", ' "b"')
    assert X["x"].tolist() == [" a", "b", "b"]
    assert "column 'x': the model does not know the value in 1 row, such as ' a'" in notes


def test_gaps_are_those_of_fitting(read):
    X, notes = read(fitted_on(["a", None]), "a", "", "NA")
    assert X["x"].tolist() == ["a", None, None]
    assert "read 'NA' as a gap" in notes
    imputer = SimpleImputer(missing_values="?", strategy="most_frequent")
    X, notes = read(fitted_on(["a", "b", "?"], encoded(imputer, handle_unknown="error")), "?", "a")
    assert (X["x"].tolist(), notes) == (["?", "a"], "")


@pytest.mark.parametrize(
    ("fitted", "model", "values", "message"),
    [
        (["yes", "no"], encoded(), [1, 0], "column 'x': the model knows none"),
        ([1, 0], encoded(), ["yes"], "line 2, column 'x': 'yes' is not a plain number"),
        (["a", "b"], encoded(handle_unknown="error"), "ac", "line 3, column 'x': 'c' is not among"),
        (["a", None, np.nan], encoded(), ["a", ""], "line 3, column 'x': the model tells None"),
        (["a", "", np.nan], encoded(), ["a", ""], "line 3, column 'x': the model tells empty"),
        ([1, 0], LogisticRegression(), [1, "no"], "line 3, column 'x': 'no' is not a plain"),
        ([1, 0], LogisticRegression(), ["5%"], "line 2, column 'x': '5%' is not a plain"),
        ([1, 0], LogisticRegression(), [1, ""], "line 3: the value is missing in column 'x'"),
    ],
)
def test_what_cannot_be_matched_is_refused(read, fitted, model, values, message):
    with pytest.raises(rd.InputError, match=message):
        read(fitted_on(fitted, model), *values)


def test_true_and_false_are_numbers(read):
    X, _ = read(fitted_on([1, 0], LogisticRegression()), "True", "false", 0.5)
    assert X["x"].tolist() == [1, 0, 0.5]


def test_models_without_names_take_columns_in_file_order(tmp_path):
    rows = pd.DataFrame(
        {"id": range(40), "b": ["01", "1"] * 20, "a": [3, 4] * 20, "y": [0, 1] * 20}
    )
    array = rows[["b", "a"]].to_numpy()
    X, notes = inputs(encoded().fit(array, rows.y), save(rows, tmp_path / "t.csv"))
    assert X.tolist() == array.tolist()
    assert "in file order: 'b', 'a'" in notes

    rows = pd.DataFrame({"review": [f" good {i}" for i in range(40)], "y": rows.y})
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(rows.review, rows.y)
    assert inputs(model, save(rows, tmp_path / "t.csv"))[0] == rows.review.tolist()


def test_targets_are_not_recoded(command, tmp_path):
    X = pd.DataFrame({"x": np.linspace(0, 1, 40)})
    for model, y in ((LogisticRegression(), "yes"), (Ridge(), "5%")):
        run = command(model.fit(X, [0, 1] * 20), save(X.assign(y=y), tmp_path / "t.csv"))
        assert run.status == 2
        assert "line 2, column 'y'" in run.err


def test_unlabelled_rows_keep_their_spelling(command, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.choice(["01", "1", "no"], 600), "z": rng.choice(["a", "b"], 600)})
    y = (X.x == "01")[:N] ^ (rng.random(N) < 0.1)
    model = encoded().fit(X[:N], y)
    expected = rd.certify_model(
        model, X[:N], y, data="training", method="twin", unlabelled=X[N:], rng=0
    )
    options = ("--method", "twin", "--seed", 0, "--unlabelled", save(X[N:], tmp_path / "u.csv"))
    run = command(model, save(X[:N].assign(y=y), tmp_path / "t.csv"), *options, data="training")
    assert json.loads(run.out)["bound"] == expected.bound


def test_repeated_ids_are_refused(command, tmp_path):
    model, X, y = generated(0)
    path = save(X.assign(y=y, patient=np.arange(N) // 2), tmp_path / "t.csv")
    run = command(model, path, "--id", "patient")
    assert run.status == 2
    assert "--allow-repeats" in run.err
    assert command(model, path, "--id", "patient", "--allow-repeats").status == 0


def test_a_tally_is_refused_unless_its_count_is_a_feature(cli, tmp_path):
    rows = pd.DataFrame({"x": range(40), "count": [1, 9] * 20, "y": [0] * 20 + [1] * 20})
    rows.to_csv(tmp_path / "t.csv", index=False)

    def status(features):
        fitted = LogisticRegression().fit(rows[features] + 0.5, rows.y)
        pytest.importorskip("skops.io").dump(fitted, tmp_path / "m.skops")
        options = "--target", "y", "--data", "holdout"
        return cli("model", tmp_path / "m.skops", tmp_path / "t.csv", *options).status

    assert (status(["x"]), status(["x", "count"])) == (2, 0)
