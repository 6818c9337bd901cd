"""Labels and predictions are read as a metric needs them, however they are laid out or spelt."""

import numpy as np
import pandas as pd
import pytest

import rademacher as rd

WIDE = "id,y,a,b\nq1,1,1,0\nq2,0,1,0\nq3,1,1,1\nq4,0,0,1\n"
RIGHT = [[1, 0], [0, 1], [1, 1], [1, 0]]
FRAME = pd.DataFrame({"y": [1, 0, 1, 0], "a": [1, 1, 1, 0], "b": [0, 0, 1, 1]}, index=list("wxyz"))


def labels(scores):
    return scores.companions["label"][:, 0].tolist()


def table(**columns):
    rows = zip(*(cells.split(" ") for cells in columns.values()), strict=True)
    return "\n".join(map(";".join, [columns, *rows])) + "\n"


@pytest.fixture
def files(tmp_path):
    def write(**contents):
        for name, content in contents.items():
            (tmp_path / f"{name}.csv").write_text(content)
        return [tmp_path / f"{name}.csv" for name in contents]

    return write


def test_every_layout_gives_the_same(read, files):
    import dask.dataframe as dd

    f1 = {"label": "y", "metric": "f1"}
    long = FRAME.reset_index(names="id").melt(["id", "y"], var_name="model")
    joined = files(
        a="id,y,pred\nq1,1,1\nq2,0,1\nq3,1,1\nq4,0,0\n",
        b="id,y,pred\nq4,no,yes\nq3,yes,yes\nq2,no,no\nq1,yes,no\n",
    )
    apart = files(
        truth="id,y,age\nq4,0,30\nq3,1,31\nq1,1,52\nq2,0,8\n",
        guesses="id,a,b\nq1,1,0\nq2,1,0\nq3,1,1\nq4,0,1\n",
    )
    for scores in (
        read(WIDE, **f1),
        read(long.to_csv(index=False), candidate="model", score="value", **f1),
        rd.read(joined, **f1),
        rd.read(apart, **f1),
        rd.read(FRAME, **f1),
        rd.read(dd.from_pandas(FRAME.reset_index(drop=True), npartitions=2), **f1),
        rd.read(FRAME[["a", "b"]], label=FRAME["y"], metric="f1"),
        rd.read(FRAME[["a", "b"]].to_dict("list"), label=[True, False, True, False], metric="f1"),
        rd.read(rd.Scores(FRAME[["a", "b"]].to_numpy(), ["a", "b"]), label=FRAME["y"], metric="f1"),
    ):
        assert (scores.names, scores.values.tolist()) == (("a", "b"), RIGHT)
        assert labels(scores) == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("truth", "predicted", "right"),
    [
        ("1 0 1 0", "1.0 0.0 0.0 1.0", [1, 1, 0, 0]),
        ("1 0 1 0", "1,0 0,0 0,0 1,0", [1, 1, 0, 0]),
        ("True False TRUE false", "1 0 no yes", [1, 1, 0, 0]),
        ("cat dog cat emu", "Cat DOG dog yak", [1, 1, 0, 0]),
        ("1.1 1.10 1.1 2", "1.1 1.10 1.10 3", [1, 1, 0, 0]),
        ("1 0 0 0", "1 0 failed error", [1, 1, 0, 0]),
        ("1 2 0 1", "1 2 no yes", [1, 1, 0, 0]),
        ("yes no maybe no", "Yes NO yes 0", [1, 1, 0, 0]),
    ],
)
def test_spellings(read, truth, predicted, right):
    assert read(table(y=truth, a=predicted), label="y").values[:, 0].tolist() == right


def test_scores_and_losses_with_decimal_commas(read):
    content = table(y="spam ham spam ham", a="0,9 0,25 0,5 0")
    auc, brier = (read(content, label="y", metric=m, positive="Spam") for m in ("auc", "brier"))
    assert (auc.values[:, 0].tolist(), labels(auc)) == ([0.9, 0.25, 0.5, 0], [1, 0, 1, 0])
    assert brier.values[:, 0] == pytest.approx([0.01, 0.0625, 0.25, 0])
    assert brier.better == "lower"


def test_what_is_guessed_is_noted(read):
    notes = " ".join(read(table(y="UK US NA DE us", a="UK XX NA XX US"), label="y").notes)
    assert "2 of 'a'" in notes
    assert "'NA' is taken as a class" in notes
    assert "'US' and 'us'" in notes


@pytest.mark.parametrize("is_joined", [False, True])
def test_gaps(files, is_joined):
    content = WIDE.replace("q2,0,1,0", "q2,0,1,")
    paths = files(
        one=content, **({"two": "id,y,c\nq1,1,1\nq2,0,0\nq3,1,1\nq4,0,0\n"} if is_joined else {})
    )
    with pytest.raises(rd.InputError, match="line 3, column 'b'"):
        rd.read(paths, label="y", metric="f1")
    worst, drop = (rd.read(paths, label="y", metric="f1", missing=m) for m in ("worst", "drop"))
    assert (worst.values[:, 1].tolist(), labels(worst), worst.filled) == (
        [0, 0, 1, 0],
        [1, 0, 1, 0],
        1,
    )
    assert (drop.values[:, 1].tolist(), labels(drop), drop.dropped) == ([0, 1, 0], [1, 1, 0], 1)


def test_numbered_classes_are_no_ids(read):
    scores = read(table(id="0 1 2 3", y="0 1 2 0", pred_id="0 1 1 2", user_id="0 7 8 9"), label="y")
    assert (scores.names, scores.values.sum()) == (("pred_id",), 2)
    assert rd.read(np.arange(4), label=np.arange(4)).values.sum() == 4
    assert rd.read(["ant", "bee", "cow"], label=["Ant", "Bee", "Emu"]).values.sum() == 2


def test_a_spare_subject_is_no_candidate(read):
    content = table(subject="law law art art", Remarks="ok ok ok ok", y="A B A C", a="A B C C")
    scores = read(content, label="y")
    assert scores.names == ("a",)
    assert "strata='subject'" in " ".join(scores.notes)
    assert "strata=" not in " ".join(read(content, label="y", strata="subject").notes)


F1, AUC = {"metric": "f1"}, {"metric": "auc"}


@pytest.mark.parametrize(
    ("columns", "options", "message", "way_out"),
    [
        ({"y": "1 1 1"}, F1, "only one class.*accuracy", {"metric": "accuracy"}),
        ({"y": "x z x", "a": "x z z"}, F1, "positive=", {"positive": "z"}),
        ({"y": "x z x", "a": "x z z"}, AUC | {"positive": "z"}, "line 2.*is text.*f1", F1),
        ({"b": "u v u"}, {}, "'b' shares no label", {"exclude": "b"}),
        ({"a": "0.2 0.7 1"}, F1, "a score and not a predicted class.*auc", AUC),
        ({"y": "1.5 2.5 3", "a": "1.4 2.6 3"}, {}, "metric='mae'", {"metric": "mae"}),
        ({"a": "0.2 7 1"}, {"metric": "brier"}, "line 3.*no probability", AUC),
        ({"y": "1 0 NA"}, F1, "missing label.*where", {"where": "y!=NA"}),
        ({"y": "1 0 ?"}, F1 | {"positive": 1}, "missing label", {"where": "y!=?"}),
        ({"y": "pass fail pass"}, {}, "shares no label", None),
        ({"y": "yes no yes"}, F1 | {"positive": "no"}, "either class", {"positive": "yes"}),
        ({"b": "1  1"}, F1 | {"missing": "drop"}, "negative class.*exclude", {"exclude": "b"}),
        ({"b": "1  1"}, AUC | {"missing": "worst"}, "no worst value", None),
        ({"y": "1  0"}, {"missing": "drop"}, "line 3, column 'y'.*empty", None),
        ({}, {"metric": "f11"}, "nearest are 'f1'", F1),
    ],
)
def test_errors_and_their_ways_out(read, columns, options, message, way_out):
    content = table(**{"y": "1 0 1", "a": "1 0 0"} | columns)
    with pytest.raises(rd.InputError, match=message):
        read(content, label="y", **options)
    if way_out:
        assert read(content, label="y", **options | way_out).names == ("a",)


def test_files_must_agree_on_the_truth(files):
    with pytest.raises(rd.InputError, match="'q2' has the label"):
        rd.read(files(old=WIDE, new=WIDE.replace("q2,0", "q2,1")), label="y")


def test_a_file_of_labels_must_match_the_predictions(files):
    truth, guesses = "id,y\nq1,1\nq2,0\n", "id,a\nq2,0\nq1,0\n"
    for extra, more, message in [
        ("", "q3,1\n", "line 4.*no 'y' for 1 row, such as 'q3'"),
        ("q1,0\n", "", "line 4.*repeated"),
        ("q3,1\n", "", "1 gap"),
    ]:
        paths = files(truth=truth + extra, guesses=guesses + more)
        with pytest.raises(rd.InputError, match=message):
            rd.read(paths, label="y")
    assert rd.read(paths, label="y", missing="drop").values.tolist() == [[1], [0]]


def test_arrays_must_fit_the_rows(files):
    for option in ("label", "strata", "group"):
        with pytest.raises(rd.InputError, match="different indexes"):
            rd.read(FRAME[["a", "b"]], **{option: FRAME["y"][::-1]})
    with pytest.raises(rd.InputError, match="label has 3 values"):
        rd.read(FRAME, label=[1, 0, 1])
    with pytest.raises(rd.InputError, match="as an array with files"):
        rd.read(files(old=WIDE, new=WIDE), label=[1, 0])


@pytest.mark.parametrize(
    ("content", "metric", "values"),
    [
        ("y true,pred\n1,1\n0,1\n", "accuracy", [1, 0]),
        ("y_true,y_pred,y_prob\n1,1,0.9\n0,1,0.6\n", "accuracy", [1, 0]),
        ("y_true,y_prob\n1,0.9\n0,0.6\n", "auc", [0.9, 0.6]),
        ("y_true,y_pred\n1,1.5\n5,3\n7,7\n", "mae", [0.5, 2, 0]),
    ],
)
def test_the_advice_on_unnamed_labels_works(read, content, metric, values):
    with pytest.raises(rd.InputError) as refusal:
        read(content)
    options = dict(next(iter(refusal.value.answers.values())))
    options.pop("method", None)
    scores = read(content, **options)
    assert (scores.measure.metric, scores.values.T.tolist()) == (metric, [values])
