"""An old run and a new one, from tables and from what a caller holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.io.two_runs import read_pair
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked, path_names

nan = np.nan


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def csv(name, rows):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(rows.replace(" ", "\n") + "\n")
    return name


def pair(data, other=None, *, old=None, new=None, by=(), **options):
    return read_pair(data, other, ReadOptions(**options), asked=Asked(old, new), by=by)


def runs(found):
    """The old run and then the new, each as its name and its scores."""
    scores = found.scores
    return [(scores.names[k], scores.values[:, k].tolist()) for k in (found.old, found.new)]


def cells(found, name):
    return found.by[name].text.to_list()


@pytest.mark.parametrize("column", ["acc", "ACC"])
def test_two_tables_are_joined_by_id_and_the_first_is_the_old(column):
    old = csv("z/r.csv", "id,acc a,1 b,0 c,0")
    new = csv("a/r.csv", f"id,{column} c,1 b,0 a,0")
    assert runs(pair(old, new)) == [("z", [1, 0, 0]), ("a", [0, 0, 1])]
    assert runs(pair([old, new])) == runs(pair(old, new))


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("x/main.csv.gz", "x/pr.parquet", ("main", "pr")),
        ("v1.1.csv", "v1.2.csv", ("v1.1", "v1.2")),
        ("main/m/2025-01-01T10-00_t.eval", "pr/m/2025-01-02T10-00_t.eval", ("main", "pr")),
        ("2025-01-01T10-00_t.eval", "2025-01-02T10-00_t.eval", None),
        ("r.csv", "r.parquet", None),
    ],
)
def test_runs_are_named_by_where_their_paths_differ(old, new, names):
    assert path_names(old, new) == names


def test_one_of_several_columns_is_chosen():
    old, new = csv("a.csv", "id,s,ms x,1,90 y,0,80"), csv("b.csv", "id,s,t x,0,1 y,1,1")
    with pytest.raises(InputError, match=r"(?s)a\.csv has 2 candidates.*score="):
        pair(old, new)
    assert runs(pair(old, new, score="s")) == [("a", [1, 0]), ("b", [0, 1])]
    assert runs(pair(old, new, old="s", new="t")) == [("s", [1, 0]), ("t", [1, 1])]


def test_row_numbers_join_files_only_if_named_as_ids():
    with pytest.raises(InputError, match=r"no id column.*side by side"):
        pair(csv("a.csv", "s 1 0 1"), csv("b.csv", "s 1 1 1"))
    old, new = csv("a.csv", ",s 0,1 1,0 2,1"), csv("b.csv", ",s 1,1 0,0 2,1")
    with pytest.raises(InputError, match=r"id='\(index\)'"):
        pair(old, new)
    assert runs(pair(old, new, id="(index)"))[1] == ("b", [0, 1, 1])


def test_examples_of_one_side_follow_missing():
    old, new = csv("a.csv", "id,s,t x,1,p y,1,q"), csv("b.csv", "id,s y,1 z,1")
    with pytest.raises(InputError, match="'b' has no score for the id 'x'"):
        pair(old, new, by=["t"])
    filled = pair(old, new, by=["t"], missing="worst")
    assert runs(filled) == [("a", [1, 1, 0]), ("b", [0, 1, 1])]
    assert cells(filled, "t") == ["p", "q", ""]
    assert cells(pair(old, new, by=["t"], missing="drop"), "t") == ["q"]
    with pytest.raises(InputError, match="from every candidate"):
        pair(new, csv("c.csv", "id,s k,1 l,0"), missing="drop")


def test_the_truth_may_be_in_either_table_or_both():
    full = csv("a.csv", "id,y,p k,cat,cat l,dog,cat m,dog,dog")
    bare = csv("b.csv", "id,p m,cat l,dog k,cat")
    assert runs(pair(full, bare, label="y")) == [("a", [1, 0, 1]), ("b", [1, 1, 0])]
    assert runs(pair(bare, full, label="y")) == [("b", [0, 1, 1]), ("a", [1, 0, 1])]
    with pytest.raises(InputError, match="has the label"):
        pair(full, csv("c.csv", "id,y,p k,dog,cat l,dog,cat m,cat,dog"), label="y")
    longer = csv("d.csv", "id,p m,cat l,dog k,cat n,dog")
    with pytest.raises(InputError, match="has no 'y' for 1 row"):
        pair(full, longer, label="y")
    assert pair(full, longer, label="y", missing="drop").scores.n == 3


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("id,a,b,c x,1,0,7 y,0,1, z,1,1,1", {}),
        (
            "id,m,s x,a,1 y,a,0 z,a,1 x,b,0 y,b,1 z,b,1 x,c,7 w,c,",
            {"candidate": "m", "score": "s"},
        ),
    ],
)
def test_other_candidates_do_not_matter(rows, options):
    table = csv("t.csv", rows)
    assert runs(pair(table, old="b", new="a", **options)) == [("b", [0, 1, 1]), ("a", [1, 0, 1])]
    with pytest.raises(InputError, match=r"3 candidates.*Which is the new run"):
        pair(table, old="a", **options)
    with pytest.raises(InputError, match=r"no candidate 'bb' for new=\. The nearest names are 'b'"):
        pair(table, old="a", new="bb", **options)
    with pytest.raises(InputError, match="both 'a'"):
        pair(table, old="a", new="a", **options)


def test_one_name_implies_the_other():
    table = {"a": [1, 0], "b": [0, 0]}
    assert (
        runs(pair(table, new="a")) == runs(pair(table, old="b")) == [("b", [0, 0]), ("a", [1, 0])]
    )
    with pytest.raises(InputError, match="only the candidate 'a'"):
        pair({"a": [1, 0]})
    with pytest.raises(InputError, match="'b' has no score"):
        pair({"a": [1, 0], "b": [nan, nan]})


def test_frames_of_predictions_join_by_ids_under_any_name():
    old = {"file": ["k.png", "l.png", "m.png"], "y": [1, 0, 0], "p": [1, 1, 0]}
    new = {"file": ["m.png", "l.png", "k.png"], "p": [0, 0, 1]}
    assert runs(pair(old, new, label="y")) == [("old", [1, 0, 1]), ("new", [1, 1, 1])]


def test_scores_with_gaps_only_elsewhere_have_none():
    scores = rd.read({"a": [1, 0], "b": [0, 1], "c": [nan, 1]}, missing="worst")
    assert pair(scores, old="a", new="b").scores.filled == 0
    assert pair(scores, old="a", new="c").scores.filled == 1


def test_arrays_pair_by_position_and_indexes_must_agree():
    expected = [("old", [1, 0, 0]), ("new", [0, 1, 1])]
    one, other = pd.Series([1, 0, 0], index=list("abc")), pd.Series([0, 1, 1], index=list("abc"))
    for old, new in [
        ([1, 0, 0], np.array([0, 1, 1])),
        (one, other),
        (one.to_frame("s"), other.to_frame("s")),
        (one.to_frame("s"), pl.DataFrame({"s": [0, 1, 1]})),
        ({"id": list("abc"), "s": [1, 0, 0]}, pl.DataFrame({"id": list("cba"), "s": [1, 1, 0]})),
        (rd.read({"s": [1, 0, 0]}), rd.read({"s": [0, 1, 1]})),
    ]:
        assert runs(pair(old, new)) == expected
    for old, new in (one, other[::-1]), (one.to_frame("s"), other[::-1].to_frame("s")):
        with pytest.raises(InputError, match="different indexes"):
            pair(old, new)
    with pytest.raises(InputError, match="3 rows and the new has 2"):
        pair(one, [1, 0])


def test_arrays_of_labels_and_slices_serve_both_runs():
    old, new, truth = ["x", "y", "y"], ["y", "y", "x"], ["x", "y", "x"]
    for sides in (old, new), ({"p": old}, {"p": new}):
        found = pair(*sides, label=truth, by=["u", "v", "u"])
        assert runs(found) == [("old", [1, 1, 0]), ("new", [0, 1, 1])]
        assert cells(found, "by") == ["u", "v", "u"]


def test_slices_are_no_candidates_and_skip_dropped_rows():
    found = pair(
        {"a": [1, nan, 0], "hard": [0, 0, 1], "b": [1, 1, 1]}, by=["hard"], missing="drop", old="a"
    )
    assert runs(found) == [("a", [1, 0]), ("b", [1, 1])]
    assert cells(found, "hard") == ["0", "1"]


@pytest.mark.parametrize("design", [{"group": "g"}, {"cluster": "g", "largest": 2}])
def test_slices_follow_groups_and_clusters(design):
    table = csv("t.csv", "id,g,t,a,b k,G,p,1,1 l,H,q,0,1 m,G,p,0,0")
    assert cells(pair(table, by=["t"], old="a", **design), "t") == ["p", "q"]
    csv("t.csv", "id,g,t,a,b k,G,p,1,1 l,H,q,0,1 m,G,q,0,0")
    with pytest.raises(
        InputError, match=f"line 4.*the {next(iter(design))} 'G' has the t 'q' here"
    ):
        pair(table, by=["t"], old="a", **design)


def test_a_slice_must_describe_the_example():
    old, new = csv("a.csv", "id,s,t x,1,p y,0,q"), csv("b.csv", "id,s,t y,1,p x,1,p")
    with pytest.raises(InputError, match=r"b\.csv, line 2.*'q' at a\.csv, line 3"):
        pair(old, new, by=["t"])
    with pytest.raises(InputError, match="holds the scores"):
        pair(old, new, by=["s"], score="s")
    with pytest.raises(InputError, match="no column 'tt'"):
        pair(old, new, by=["tt"])


def test_slices_stay_aligned_in_parts_and_with_repeats(as_if_large):
    as_if_large(150)
    rows = [f"q{i % 30},{i / 100},{i}" for i in range(40)]
    old = csv("a.csv", " ".join(["id,s,t", *rows]))
    new = csv("b.csv", " ".join(["id,s,t", *rows[20:30], *rows[:20], *rows[30:39]]))
    found = pair(old, new, by=["t"], allow_repeats=True, missing="drop")
    assert found.scores.n == 39
    assert found.by["t"].numbers() / 100 == pytest.approx(found.scores.values[:, found.new])


def test_a_baseline_may_be_the_path_of_a_joined_table():
    old, new = csv("ci/main/r.csv", "id,u x,1 y,0"), csv("ci/pr/r.csv", "id,v,w x,1,0 y,1,0")
    for path in old, Path(old).absolute(), "ci/main/":
        assert rd.select([old, new], baseline=path).baseline == "u"
    with pytest.raises(InputError, match="holds 2 candidates: 'v'"):
        rd.select([old, new], baseline=new)
    with pytest.raises(InputError, match="must be one of several inputs"):
        rd.select(new, baseline=old)
