import numpy as np
import pandas as pd
import polars as pl
import pytest
from reshaping import as_scores

import rademacher as rd

GAPPY = {"a": [1, None, 0.5], "b": [True, False, True]}
LONG = "id,model,s\nx,a,1\nx,b,0\ny,b,1\ny,a,0.5\n"
AS_LONG = {"candidate": "model", "score": "s"}


def test_a_clean_array_is_not_copied():
    array = np.eye(3, dtype=np.uint8)
    scores = as_scores(array)
    assert np.shares_memory(scores.values, array)
    assert scores.names == ("0", "1", "2")


@pytest.mark.parametrize(
    "data",
    [
        GAPPY,
        pd.DataFrame(GAPPY),
        pd.DataFrame(GAPPY, index=list("xyz")).convert_dtypes(),
        pl.DataFrame(GAPPY, strict=False),
        np.array([[1, 1], [np.nan, 0], [0.5, 1]]),
        np.ma.masked_equal([[1, 1], [0.25, 0], [0.5, 1]], 0.25),
    ],
)
def test_gaps(data):
    with pytest.raises(rd.InputError):
        as_scores(data)
    worst = as_scores(data, missing="worst", better="lower", bounds=(0, 2))
    assert (worst.values.tolist(), worst.filled) == ([[1, 1], [2, 0], [0.5, 1]], 1)
    dropped = as_scores(data, missing="drop")
    assert (dropped.values.tolist(), dropped.dropped) == ([[1, 1], [0.5, 1]], 1)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("results.csv", {}, "No such file"),
        ({}, {}, "no rows"),
        ({"a": [1], "b": [1, 0]}, {}, "'b' has 2 rows"),
        ({"a": 1}, {}, "flat list"),
        ({1: [1], "1": [0]}, {}, "2 columns named"),
        ({"a": pd.Series([1, 0]), "b": pd.Series([1, 0], index=[1, 0])}, {}, "different indexes"),
        (pd.DataFrame({"a": [1, 0]}, index=[7, 7]), {}, "repeated"),
        (pd.DataFrame([[1, 0]], columns=["a", "a"]), {}, "own name"),
        (pl.LazyFrame({"a": [1]}), {}, "collect"),
        ({"a": [1]}, {"exclude": "z"}, "no column 'z'"),
        ({"a": [1]}, {"candidate": "a"}, "both candidate= and score="),
        ({"a": [1], "g": [1]}, {"group": "g", "exclude": "g"}, "one role"),
        ({"a": [None, 1], "b": [1, None]}, {"missing": "drop"}, "No example"),
        (rd.Scores(np.eye(2)), {"group": "0"}, "rd.read"),
        (rd.Scores(np.eye(2), filled=1), {"better": "lower"}, "rd.read"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(rd.InputError, match=message):
        as_scores(data, **options)


def test_scores_keep_their_own_settings():
    scores = rd.Scores(np.eye(2), better="lower", bounds=(0, 5))
    assert as_scores(scores) is scores
    changed = as_scores(scores, better="higher")
    assert (changed.better, changed.bounds) == ("higher", (0, 5))


def test_long_table(read):
    scores = read(LONG, **AS_LONG)
    assert (scores.names, scores.values.tolist()) == (("a", "b"), [[1, 0], [0.5, 1]])
    without = read(LONG + "z,c,oops\n", exclude="c", **AS_LONG)
    assert without.values.tolist() == scores.values.tolist()
    with pytest.raises(rd.InputError, match="names the candidates: candidate='model', score="):
        read(LONG)
    with pytest.raises(rd.InputError, match="'b' has no score for the id 'z'"):
        read(LONG + "z,a,1\n", **AS_LONG)
    with pytest.raises(rd.InputError, match="no example id"):
        read("model,s\na,1\nb,0\n", **AS_LONG)


def test_a_repeated_pair_never_adds_an_example(read):
    with pytest.raises(rd.InputError, match=r"line 6.*repeated from line 2"):
        read(LONG + "x,a,0\n", **AS_LONG)
    assert read(LONG + "x,a,0\n", group="id", **AS_LONG).values.tolist() == [[0.5, 0], [0.5, 1]]


@pytest.mark.parametrize(
    ("content", "group"),
    [
        ("id,a\nx,1\ny,1\nx,0\n", "id"),
        ("id,repo,a\n1,x,1\n2,y,1\n3,x,0\n", "repo"),
        ("repo,a\nx,1\ny,1\nx,0\n", "repo"),
        ("task_id,sample_id,a\nx,0,1\ny,0,1\nx,1,0\n", "task_id"),
    ],
)
def test_groups_are_averaged(read, content, group):
    scores = read(content, group=group)
    assert (scores.values.tolist(), scores.grouped_by) == ([[0.5], [1]], group)


def test_a_gap_inside_a_group_of_a_long_table_is_seen(read):
    content = "repo_id,id,model,s\nr,x,a,1\nr,x,b,1\nr,y,a,1\n"
    scores = read(content, group="repo_id", missing="worst", **AS_LONG)
    assert scores.values.tolist() == [[1, 0.5]]


def test_files_are_joined_by_id(tmp_path):
    one, two, bare = (tmp_path / f"{name}.csv" for name in ("one", "two", "bare"))
    one.write_text("id,s\nx,1\ny,0.5\n")
    two.write_text("id,s,t\ny,0,1\nx,1,0\nz,1,1\n")
    bare.write_text(",u\n0,1\n1,0\n")
    with pytest.raises(rd.InputError, match="'one' has no score for the id 'z'"):
        rd.read([one, two])
    scores = rd.read([one, two], missing="drop")
    assert scores.names == ("one", "two/s", "t")
    assert scores.values.tolist() == [[1, 1, 0], [0.5, 0, 1]]
    with pytest.raises(rd.InputError, match="no id column"):
        rd.read([one, bare])
    with pytest.raises(rd.InputError, match="twice"):
        rd.read([one, one])


def test_exclude_finds_a_column_in_another_case():
    assert rd.read({"A": [0, 1], "B": [1, 1]}, exclude="b").names == ("A",)


def test_masked_cells_are_gaps_through_dask_too():
    cells = np.ma.masked_equal([[1, 1], [0.25, 0], [0.5, 1]], 0.25)
    lazy = pytest.importorskip("dask.array").from_array(cells, chunks=(2, 1), asarray=False)
    assert np.asarray(rd.read(lazy, missing="drop").values).tolist() == [[1, 1], [0.5, 1]]
