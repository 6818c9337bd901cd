"""The search for where the new run is worse: what it finds, and what it must not."""

import numpy as np
import pytest

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.tables.column import Column, Origin
from rademacher.tasks.comparison import worse
from rademacher.tasks.comparison.slicing import families_of, large_enough

N = 600
TOPIC = np.tile(["law", "maths", ""], N // 3)


def planted(seed=0):
    """The new run fails 60% of maths, which the old one got right, and is better elsewhere."""
    rng = np.random.default_rng(seed)
    is_maths = TOPIC == "maths"
    old = np.where(is_maths, 1, rng.random(N) < 0.5)
    new = np.where(is_maths, rng.random(N) < 0.4, 1)
    return {"old": old, "new": new, "topic": TOPIC}


def names(result):
    return [each.name for each in result.worse]


def slices_of(cells, delta=0.05):
    families, _ = families_of("x", Column("x", np.asarray(cells), Origin("x")), Budget(delta))
    return {
        each.name: (each.rows.tolist(), family.each.spend("", "").level)
        for family in families
        for each in family.slices
    }


def test_equal_models_rarely_have_a_finding_though_an_unpaid_search_usually_does():
    rng, delta, trials = np.random.default_rng(1), 0.2, 40
    topic = np.repeat(np.arange(12), 50)
    ours = unpaid = 0
    for _ in range(trials):
        old = rng.integers(2, size=N)
        table = {"old": old, "new": 1 - old, "topic": topic}
        ours += bool(rd.compare(table, margin=0.01, by="topic", delta=delta).worse)
        wins = (1 - old).reshape(12, 50).sum(axis=1).min()
        unpaid += (
            gaffke_upper(np.array([0.0, 1.0]), np.array([50.0 - wins, wins]), delta=delta) < 0.5
        )
    assert ours <= delta * trials + 4 < 0.6 * trials < unpaid


@pytest.mark.parametrize("option", ["by", "strata"])
@pytest.mark.parametrize("method", ["exact", "bootstrap"])
def test_a_planted_regression_is_found_under_a_pass(option, method):
    table = planted() | {"topic": np.where(TOPIC == "", "art", TOPIC)}
    result = rd.compare(
        table, margin=0.01, method=method, overall=option == "by", **{option: "topic"}
    )
    (found,) = result.worse
    assert (result.verdict, result.exit_status, result.searched) == ("pass", 0, 3)
    assert (found.name, found.n) == ("topic = maths", 200)
    assert found.estimate == pytest.approx(table["new"][TOPIC == "maths"].mean() - 1)
    assert -0.6 < found.high < -0.4
    assert result.ledger[-1].statement == worse.STATEMENT
    assert result.ledger[-1].guarantee == result.guarantee
    assert any("without overall=True" in note for note in result.notes)


@pytest.mark.parametrize(("margin", "verdict"), [(0.01, "regression"), (0.7, "pass")])
def test_a_slice_that_is_worse_than_the_margin_is_a_regression(margin, verdict):
    result = rd.compare(planted(), margin=margin, by="topic")
    assert (result.verdict, names(result)) == (verdict, ["topic = maths"])
    assert result.gain.low > 0
    assert "topic = maths" in str(result).splitlines()[0]


def test_strata_are_only_listed_unless_by_names_them():
    table = planted() | {"topic": np.where(TOPIC == "", "art", TOPIC), "half": np.arange(N) // 300}
    options = {"margin": 0.01, "strata": "topic"}
    assert rd.compare(table, by="half", **options).verdict == "pass"
    assert rd.compare(table, by=["half", "topic"], **options).verdict == "regression"


def test_without_columns_nothing_is_searched_or_paid():
    table = planted()
    result = rd.compare({"old": table["old"], "new": table["new"]}, margin=0.01)
    assert (result.searched, result.worse, len(result.ledger)) == (0, (), 2)


def test_lower_is_better_the_worst_comes_first_and_an_empty_cell_is_a_level():
    table = planted()
    table["old"][TOPIC == ""] = 0
    result = rd.compare(table, margin=0.01, by="topic", better="lower")
    assert names(result) == ["topic is empty", "topic = law"]


@pytest.mark.parametrize(
    "metric", ["accuracy", "balanced-accuracy", "precision", "recall", "f1", "auc", "brier"]
)
def test_metrics_of_labels(metric):
    truth = np.random.default_rng(2).integers(2, size=N)
    new = np.where(TOPIC == "maths", 1 - truth, truth)
    table = {"old": truth, "new": new, "y": truth, "topic": TOPIC}
    result = rd.compare(table, margin=0.01, by="topic", label="y", metric=metric)
    assert [(each.name, each.estimate) for each in result.worse] == [("topic = maths", -1)]


def test_ratios_clusters_and_groups():
    table = planted() | {"words": np.full(N, 2)}
    result = rd.compare(table, margin=0.01, by="topic", per="words", largest=2)
    assert names(result) == ["topic = maths"]
    table = planted() | {"doc": np.arange(N) % 300}
    for design in ({"cluster": "doc", "largest": 2}, {"group": "doc"}):
        (found,) = rd.compare(table, margin=0.01, by="topic", **design).worse
        assert (found.name, found.n) == ("topic = maths", 100)


def test_a_judge_that_sees_no_loss_does_not_hide_one():
    table = planted()
    human = np.where(np.arange(N) % 2, np.nan, [table["old"], table["new"]])
    long = {
        "id": np.tile(np.arange(N), 2),
        "run": np.repeat(["old", "new"], N),
        "human": human.ravel(),
        "judge": np.ones(2 * N),
        "topic": np.tile(TOPIC, 2),
    }
    design = {"candidate": "run", "score": "human", "proxy": "judge", "better": "higher"}
    result = rd.compare(long, margin=0.01, by="topic", old="old", new="new", **design)
    assert names(result) == ["topic = maths"]


def test_a_slice_is_averaged_over_the_strata_that_it_has():
    task = np.where(TOPIC == "maths", np.where(np.arange(N) < 150, "a", "b"), "c")
    table = planted() | {"task": task}
    result = rd.compare(table, margin=0.01, by="topic", strata="task")
    found = {each.name: each.estimate for each in result.worse}
    assert set(found) == {"task = a", "task = b", "topic = maths"}
    assert found["topic = maths"] == pytest.approx((found["task = a"] + found["task = b"]) / 2)


@pytest.mark.parametrize("metric", ["auc", "recall", "balanced-accuracy"])
def test_an_undefined_slice_is_paid_for_and_noted(metric):
    truth = np.where(TOPIC == "maths", 0, np.random.default_rng(3).integers(2, size=N))
    table = {"old": truth, "new": np.where(TOPIC == "maths", 1, truth), "y": truth, "topic": TOPIC}
    result = rd.compare(table, margin=0.01, by="topic", label="y", metric=metric)
    assert (result.worse, result.searched) == ((), 3)
    assert any("cannot be bounded in 'topic = maths'" in note for note in result.notes)


@pytest.mark.parametrize("option", ["by", "strata"])
def test_gaps_prove_no_loss(option):
    table = planted() | {"topic": np.where(TOPIC == "", "art", TOPIC)}
    table["new"] = np.where(table["new"] == 0, np.nan, 1)
    assert not rd.compare(table, margin=0.01, missing="worst", **{option: "topic"}).worse


def test_ranges_keep_the_file_s_spelling(tmp_path):
    lines = [f"1,{int(k <= 150)},{k / 100:.2f}" for k in range(200)] + ["1,0,"] * 20
    (path := tmp_path / "runs.csv").write_text("\n".join(["old,new,cost", *lines]))
    result = rd.compare(path, margin=0.01, by="cost")
    assert [(each.name, each.n) for each in result.worse] == [
        ("cost > 1.50", 49),
        ("cost is empty", 20),
    ]


def test_few_numbers_are_levels_and_a_common_value_among_many_is_one_too():
    assert set(slices_of(np.repeat([1, 2, 3], 20))) == {"x = 1", "x = 2", "x = 3"}
    assert set(slices_of([0] * 400 + list(range(1, 51)))) == {"x = 0", "x > 0"}


def test_a_range_and_its_level_do_not_depend_on_the_cells_inside_it():
    rng = np.random.default_rng(4)
    cells = rng.integers(60, size=400).astype(float)
    before = slices_of(cells)
    assert sum(level for _, level in before.values()) <= 0.05
    ranges = [name for name in before if "=" not in name]
    assert len(ranges) == 4
    for name in ranges:
        rows, changed = before[name][0], cells.copy()
        for end in (min, max):
            changed[rows] = end(cells[rows])
            assert slices_of(changed)[name] == before[name]


def test_a_slice_is_skipped_only_if_losing_every_row_would_prove_nothing():
    for count in (1, 3, 40):
        for n in range(1, 13):
            could = gaffke_upper(np.zeros(1), np.array([float(n)]), delta=0.05 / count) < 0.5
            assert large_enough(np.full(count, n), 0.05).tolist() == [could] * count


def test_a_column_of_ids_is_not_searched():
    result = rd.compare(planted() | {"topic": [f"q{k}" for k in range(N)]}, margin=0.1, by="topic")
    assert (result.searched, len(result.ledger)) == (0, 2)
    assert any("600 slices of 'topic'" in note for note in result.notes)


def test_too_many_slices_are_refused():
    topic = np.repeat([f"t{k}" for k in range(worse.MOST_SLICES + 1)], 16)
    table = {"old": np.ones(len(topic)), "new": np.ones(len(topic)), "topic": topic}
    with pytest.raises(rd.InputError, match="1,001 of them from 'topic', and the limit is 1,000"):
        rd.compare(table, margin=0.01, by="topic")
    table["topic"] = np.where(topic == "t0", "t1", topic)
    assert rd.compare(table, margin=0.01, by="topic").searched == worse.MOST_SLICES


@pytest.mark.parametrize("option", ["by", "strata"])
def test_a_table_that_is_not_held_gives_the_same_list(option, tmp_path, as_if_large):
    table = planted()
    lines = [f"{a},{b},{t or 'art'}" for a, b, t in zip(*table.values(), strict=True)]
    (path := tmp_path / "runs.csv").write_text("\n".join(["old,new,topic", *lines]))
    held = rd.compare(path, margin=0.01, **{option: "topic"}).worse
    as_if_large()
    assert rd.compare(path, margin=0.01, **{option: "topic"}).worse == held != ()


@pytest.mark.parametrize("spell", [int, str])
def test_a_range_of_long_integers_holds_the_rows_that_it_names(spell):
    times = [2**60 + 100 * k for k in range(400)]  # Floats are 256 apart here.
    scores = {"old": [1] * 400, "new": [0] * 400, "t": list(map(spell, times))}
    found = {each.name: each.n for each in rd.compare(scores, margin=0.01, by="t").worse}
    first, second, third = times[100::100]
    assert found == {
        f"t < {first}": 100,
        f"{first} < t < {second}": 99,
        f"{second} < t < {third}": 99,
        f"t > {third}": 99,
    }
