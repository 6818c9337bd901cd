"""Strata, clusters, denominators and judges stay beside the rows that they belong to."""

import numpy as np
import pandas as pd
import pytest

import rademacher as rd

FRAME = pd.DataFrame(
    {
        "id": ["q1", "q2", "q3", "q4", "q5"],
        "part": ["p", "r", "p", "r", "p"],
        "a": [1, 0, 1, 1, 0],
        "b": [0, 0, 1, 1, 1],
    }
)
WIDE = FRAME.to_csv(index=False)
LONG = FRAME.melt(["id", "part"], var_name="model").to_csv(index=False)
CLUSTERS = {"cluster": "part", "largest": 3}


def beside(scores, role):
    return scores.companions[role].T.tolist()


@pytest.fixture
def layouts(read, tmp_path):
    def call(**options):
        import dask.dataframe as dd

        FRAME.drop(columns="b").to_csv(tmp_path / "a.csv", index=False)
        FRAME.drop(columns="a")[::-1].to_csv(tmp_path / "b.csv", index=False)
        arrays = {key: FRAME["part"] for key, value in options.items() if value == "part"}
        yield read(WIDE, **options)
        yield read(LONG, candidate="model", score="value", **options)
        yield rd.read([tmp_path / "a.csv", tmp_path / "b.csv"], **options)
        yield rd.read(dd.from_pandas(FRAME, npartitions=2), **options)
        yield rd.read(FRAME[["a", "b"]].to_numpy(), **options | arrays)
        yield rd.read(rd.Scores(FRAME[["a", "b"]].to_numpy()), **options | arrays)

    return call


def test_strata(layouts):
    for scores in layouts(strata="part"):
        assert scores.values.tolist() == FRAME[["a", "b"]].to_numpy().tolist()
        assert scores.measure.stratum_names == ("p", "r")
        assert beside(scores, "stratum") == [[0, 1, 0, 1, 0]]


def test_clusters(layouts):
    for scores in layouts(**CLUSTERS):
        assert scores.values == pytest.approx(np.array([[2 / 3, 2 / 3], [1 / 2, 1 / 2]]))
        assert beside(scores, "size") == [[3, 2]]


def test_clusters_keep_true_positives(read):
    scores = read(WIDE, label="a", metric="f1", **CLUSTERS)
    counts = [scores.companions[r] * scores.companions["size"] for r in ("label", "true_positive")]
    assert np.hstack(counts) == pytest.approx(np.array([[2, 1], [1, 1]]))


def test_gaps_leave_with_their_companions(read):
    content = WIDE.replace("q1,p,1,0", "q1,p,1,")
    assert beside(read(content, strata="part", missing="drop"), "stratum") == [[1, 0, 1, 0]]
    assert beside(read(content, missing="drop", **CLUSTERS), "size") == [[2, 2]]
    assert beside(read(content, missing="worst", **CLUSTERS), "size") == [[3, 2]]
    whole = read(content, missing="drop", exclude="id", **CLUSTERS)
    assert beside(whole, "size") == [[2, 2]]
    with pytest.raises(rd.InputError, match="stratum 's' has a gap"):
        read(content.replace("q1,p", "q1,s"), strata="part", missing="drop")


def test_denominators(read):
    ratio = {"bounds": (0, 9), "largest": 30}
    wide = read("a;words\n2;10,5\n0;20\n", per="words", **ratio)
    assert (wide.names, beside(wide, "per")) == (("a",), [[10.5, 20]])
    content = "id,model,ok,cost\nx,a,1,3\ny,b,0,6\ny,a,0,4\nx,b,1,5\n"
    long = read(content, candidate="model", score="ok", per="cost", **ratio)
    assert beside(long, "per") == [[3, 4], [5, 6]]


def test_a_table_of_denominators_is_matched_by_name():
    costs = pd.DataFrame({"b": [2] * 5, "a": [1] * 5})
    assert beside(rd.read(FRAME, per=costs, largest=2), "per") == [[1] * 5, [2] * 5]
    assert beside(rd.read(FRAME, per=costs, largest=2, exclude="a"), "per") == [[2] * 5]
    with pytest.raises(rd.InputError, match="a column for each of 'a', 'b'"):
        rd.read(FRAME, per=costs[["b"]], largest=2)


def test_judges(read):
    long = "id,model,human,judge\nx,a,1,0.9\ny,b,0,0.1\ny,a,,0.2\nx,b,,0.8\n"
    scores = read(long, candidate="model", score="human", proxy="judge")
    held = rd.read({"a": [1, None], "b": [None, 0]}, proxy={"b": [0.8, 0.1], "a": [0.9, 0.2]})
    for each in (scores, held):
        assert each.values.T.tolist() == [[0.9, 0.2], [0.8, 0.1]]
        np.testing.assert_equal(beside(each, "human"), [[1, np.nan], [np.nan, 0]])
    with pytest.raises(rd.InputError, match="line 4, column 'judge'"):
        read(long.replace("0.2", ""), candidate="model", score="human", proxy="judge")


def test_a_dict_of_accuracies_is_one_row():
    scores = rd.read({"a": 0.75, "b": 0.5}, count=100)
    assert (scores.names, scores.values.tolist()) == (("a", "b"), [[0.75, 0.5]])


@pytest.mark.parametrize(
    ("options", "message", "way_out"),
    [
        ({"cluster": "part"}, "largest=", CLUSTERS),
        (CLUSTERS | {"largest": 2}, "cluster 'p' has 3 rows", CLUSTERS),
        ({"per": "b", "largest": 0.5}, "line 4.*largest=", {"per": "b", "largest": 1}),
        (
            {"strata": "part", "cluster": "id", "largest": 1},
            "strata with cluster. Use group",
            {"strata": "part", "group": "id"},
        ),
        (
            CLUSTERS | {"label": "a", "metric": "auc"},
            "auc over clusters.*f1",
            CLUSTERS | {"label": "a", "metric": "f1"},
        ),
        (
            {"strata": "part", "label": "a", "metric": "f1"},
            "f1 with strata.*where",
            {"where": "part=p", "label": "a", "metric": "f1"},
        ),
        ({"group": "part", "proxy": "b"}, "proxy with group", {"proxy": "b", "score": "a"}),
        ({"weights": "rows"}, "without strata", {"weights": "rows", "strata": "part"}),
    ],
)
def test_errors_and_their_ways_out(read, options, message, way_out):
    with pytest.raises(rd.InputError, match=message):
        read(WIDE, **options)
    assert read(WIDE, **way_out).n > 1


def test_an_example_has_one_stratum(read):
    with pytest.raises(rd.InputError, match="'q2' has the stratum"):
        read(LONG.replace("q2,r,b", "q2,p,b"), candidate="model", score="value", strata="part")


def test_a_score_out_of_range_points_onward(read):
    with pytest.raises(rd.InputError, match=r"bounds=.*method='bootstrap'"):
        read("a\n7\n3\n")
    with pytest.raises(rd.InputError, match=r"bounds=.*divided by 'words'"):
        read("a,words\n7,20\n3,9\n", per="words", largest=20)


def test_unequal_groups_point_to_clusters(read):
    assert "cluster='part'" in " ".join(read(WIDE, group="part").notes)
    assert "cluster=" not in " ".join(read(WIDE, **CLUSTERS).notes)
