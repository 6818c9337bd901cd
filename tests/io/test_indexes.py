"""pandas inputs are paired only if their indexes agree, and no example counts twice."""

import numpy as np
import pandas as pd
import pytest

import rademacher as rd

PAIRED = {
    "threshold": lambda x, y, **options: rd.threshold(x, y, recall=0.8, **options),
    "slices": lambda x, y, **options: rd.slices(y, x.to_frame(), **options),
    "slices of a dict": lambda x, y, **options: rd.slices(y, {"x": x}, **options),
    "quantiles": lambda x, y: rd.quantiles(x, 0.5, by=y),
    "cdf_band": lambda x, y: rd.cdf_band(x, by=y),
}
GUARDED = ["threshold", "slices", "slices of a dict"]


def examples(seed=0):
    x = np.random.default_rng(seed).random(200)
    return pd.DataFrame({"x": x, "y": x > 0.5})


@pytest.mark.parametrize("task", PAIRED)
def test_different_indexes_are_refused(task):
    frame = examples()
    shuffled = frame.sort_values("x")
    with pytest.raises(rd.InputError, match="different indexes"):
        PAIRED[task](shuffled.x, frame.y)
    assert PAIRED[task](shuffled.x, shuffled.y).n == 200
    assert PAIRED[task](shuffled.x, frame.y.to_numpy()).n == 200


@pytest.mark.parametrize("task", GUARDED)
@pytest.mark.parametrize("name", [None, "id"])
def test_repeated_examples_are_refused_unless_allowed(task, name):
    frame = pd.concat([examples().rename_axis(name)] * 3)
    with pytest.raises(rd.InputError, match=r"(?s)400 repeats.*allow_repeats=True"):
        PAIRED[task](frame.x, frame.y)
    notes = PAIRED[task](frame.x, frame.y, allow_repeats=True).notes
    assert any("Repeats were allowed" in note for note in notes)


@pytest.mark.parametrize("task", GUARDED)
def test_different_frames_end_to_end_are_accepted(task):
    frame = pd.concat([examples(0), examples(1)])
    assert not PAIRED[task](frame.x, frame.y).notes


def test_a_feature_named_like_an_id_may_repeat():
    frame = examples().rename_axis("id").assign(store_id=np.arange(200) % 4)
    assert rd.slices(frame.y, frame[["store_id"]]).n == 200


@pytest.mark.parametrize("in_a_check", [False, True])
def test_a_comparison_s_slices_must_have_the_index_of_the_scores(in_a_check):
    topic = pd.Series(["law"] * 100 + ["maths"] * 900)
    runs = pd.DataFrame({"old": 1, "new": (topic != "law") * 1})

    def compare(by):
        options = {"checks": [{"by": by}]} if in_a_check else {"by": by}
        return rd.compare(runs, margin=0.3, **options)

    assert compare(topic).verdict == "regression"
    with pytest.raises(rd.InputError, match="different indexes"):
        compare(topic.sample(frac=1, random_state=0))


def test_strata_must_be_in_the_order_of_scores_that_were_read():
    task = pd.Series(["easy"] * 90 + ["hard"] * 10)
    runs = pd.DataFrame({"task": task, "correct": (task == "easy") * 1})
    shuffled = runs.sample(frac=1, random_state=0)
    for one, other in (runs, shuffled), (shuffled, runs):
        scores = rd.read(one[["correct"]])
        assert rd.select(scores, strata=one.task).best.estimate == 0.5
        with pytest.raises(rd.InputError, match="another order"):
            rd.select(scores, strata=other.task)


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_counts_must_be_in_the_order_of_the_accuracies(kind):
    accuracies, counts = kind({"a": 0.9, "b": 0.8}), pd.Series({"b": 10_000, "a": 100})
    with pytest.raises(rd.InputError, match="another order"):
        rd.select(accuracies, count=counts)
    found = rd.select(accuracies, count=counts.sort_index())
    assert found.best.bound == pytest.approx(0.8238, abs=1e-4)


def test_the_scores_of_models_keep_the_order_of_their_rows():
    X = pd.DataFrame({"x": np.arange(400.0)})
    topic = pd.Series(np.where(X.x < 40, "rare", "common"))
    rows = X.sample(frac=1, random_state=0)
    old, new = (
        rd.evaluate({"m": lambda batch, cut=cut: (batch.x >= cut) * 1}, rows, np.ones(400, int))
        for cut in (0, 40)
    )
    assert rd.select(new, strata=topic[rows.index]).best.estimate == 0.5
    assert rd.compare(old, new, margin=0.2, by=topic[rows.index]).verdict == "regression"
    with pytest.raises(rd.InputError, match="another order"):
        rd.select(new, strata=topic)
    with pytest.raises(rd.InputError, match="another order"):
        rd.compare(old, new, margin=0.2, by=topic)


@pytest.mark.parametrize("task", ["threshold", "slices"])
def test_a_named_index_is_checked_for_clusters(task):
    patient = pd.Index(np.repeat(np.arange(20), 10), name="patient")
    alike = examples().sort_values("x").set_axis(patient)
    with pytest.raises(rd.InputError, match="share a value of 'patient'"):
        PAIRED[task](alike.x, alike.y)
    unrelated = examples().set_axis(patient)
    assert PAIRED[task](unrelated.x, unrelated.y).n == 200
