"""Rows that are seen to be related are refused, and the nearest honest ones are not."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rademacher as rd
from rademacher.core.errors import Question
from rademacher.io.open import open_table
from rademacher.tables.clusters import clustering, spare_labels, worth_reading
from rademacher.tables.options import ReadOptions

UNITS, SIZE = 80, 6
N = UNITS * SIZE
UNIT = np.repeat(np.arange(UNITS), SIZE)
IS_EASY = np.random.default_rng(0).permutation(np.arange(UNITS) < 60)
ALIKE = IS_EASY[UNIT] * 1
UNRELATED = np.random.default_rng(1).permutation(ALIKE)
STORY = [f"story {k}" for k in UNIT]
REALS = np.random.default_rng(2).beta(4, 2, (120, 3))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pasted(cli):
    """Run a command that is refused, and return the result of each one offered, by its flag."""

    def results(*arguments):
        run = cli(*arguments, "--json")
        assert run.status == 2, run.out
        found = {}
        for line in run.err.splitlines():
            if line.startswith("    rademacher "):
                words = shlex.split(line)[1:]
                answer = cli(*words)
                assert answer.status != 2, answer.err
                found[words[words.index("--json") + 1]] = json.loads(answer.out)
        return found

    return results


def table(**columns):
    return pd.DataFrame({"id": [f"e{i}" for i in range(N)], **columns})


def saved(frame, name="t.csv"):
    frame.to_csv(name, index=False)
    return name


def floor(right, n):
    return pytest.approx(stats.beta.ppf(0.05, right, n - right + 1), abs=1e-6)


def is_silent(result):
    return not any("alike" in note or "copies" in note for note in result.notes)


@pytest.mark.parametrize(
    ("size", "verdict", "effect", "chance"),
    [(4, "refuse", 4.333333, 1.152e-5), (10, "note", 10.523810, 6.443e-7)],
)
def test_the_rule_has_its_known_values(size, verdict, effect, chance):
    found = clustering((np.arange(40) < 28) * 1.0, np.arange(40) // size)
    assert found == (verdict, pytest.approx(effect, abs=1e-6), pytest.approx(chance, rel=1e-3))


def test_each_answer_about_clusters_gives_the_floor_for_its_meaning(pasted):
    answers = pasted("select", saved(table(story=STORY, a=ALIKE)))
    assert list(answers) == ["--group", "--strata", "--allow-repeats"]
    assert answers["--group"]["best"]["bound"] == floor(60, UNITS)
    assert answers["--strata"]["best"]["estimate"] == pytest.approx(0.75)
    assert answers["--allow-repeats"]["best"]["bound"] == floor(360, N)
    assert "Repeats were allowed" in answers["--allow-repeats"]["notes"][-1]


@pytest.mark.parametrize("name", ["question_id", "storyId", "Patient", "patient number"])
def test_a_sampled_unit_is_not_offered_as_strata(pasted, name):
    answers = pasted("select", saved(table(**{name: UNIT + 500}, a=ALIKE)), "--score", "a")
    assert list(answers) == ["--group", "--allow-repeats"]


@pytest.mark.parametrize("labels", [STORY, UNIT + 500, [f"{s} goes on" * 50 for s in STORY]])
@pytest.mark.parametrize("kind", ["frame", "dict", "shuffled", "large csv", "parquet"])
def test_clusters_are_found_in_any_input_and_unrelated_rows_pass(as_if_large, labels, kind):
    def given(scores):
        frame = table(mrn=labels, a=scores)
        if kind == "large csv":
            as_if_large(20_000)
            return saved(frame)
        if kind == "parquet":
            frame.to_parquet("t.parquet")
            return "t.parquet"
        if kind == "shuffled":
            return frame.sample(frac=1, random_state=0).reset_index(drop=True)
        return frame.to_dict("list") if kind == "dict" else frame

    with pytest.raises(Question, match="share a value of 'mrn'"):
        rd.select(given(ALIKE), score="a")
    assert is_silent(rd.select(given(UNRELATED), score="a"))


def test_an_excluded_column_is_still_looked_at():
    with pytest.raises(Question, match="'mrn'"):
        rd.select(table(mrn=UNIT + 500, a=ALIKE), exclude="mrn")


@pytest.mark.parametrize("name", ["subject", "language_id", "type_of_question"])
def test_a_few_levels_get_a_note(name):
    few = {name: np.where(ALIKE, "easy", "hard")}
    assert "worth about" in " ".join(rd.select(table(**few, a=ALIKE)).notes)
    assert is_silent(rd.select(table(**few, a=UNRELATED)))


@pytest.mark.parametrize("name", ["patient", "passage_id"])
def test_a_few_levels_are_refused_if_they_are_named_as_a_sample(name):
    few = {name: np.where(ALIKE, "first", "second")}
    with pytest.raises(Question, match=f"share a value of '{name}'"):
        rd.select(table(**few, a=ALIKE))
    assert is_silent(rd.select(table(**few, a=UNRELATED)))


def test_measurements_outcomes_and_empty_cells_relate_no_rows():
    rng = np.random.default_rng(0)
    tokens = rng.integers(20, 120, N)
    right = (rng.random(N) < (120 - tokens) / 100) * 1
    error = np.where(right, "", [f"code {k}" for k in tokens // 4])
    rare = np.where(right, "", [f"remark {i // 2}" for i in range(N)])
    rare[20:] = ""
    frame = table(tokens=tokens, stars=1 + 4 * right, error=error, remark=rare, a=right)
    assert is_silent(rd.select(frame, score="a"))


def test_only_the_values_that_are_bounded_matter():
    assert is_silent(rd.select(table(story=STORY, weak=1 - ALIKE, strong=UNRELATED)))
    with pytest.raises(Question):
        rd.select(table(story=STORY, weak=1 - UNRELATED, strong=ALIKE))
    with pytest.raises(Question):
        rd.select(table(story=STORY, low=1 - ALIKE, high=UNRELATED), better="lower")
    flipped = ALIKE ^ (np.random.default_rng(3).random(N) < 0.01)
    assert is_silent(rd.compare(table(story=STORY, old=ALIKE, new=flipped), margin=0.05))


@pytest.mark.parametrize("change", [lambda old: old * (1 - 1e-15), lambda old: old + 0.001])
def test_rounding_errors_are_no_clusters(change):
    old = REALS[UNIT, 0] / 2
    assert is_silent(rd.compare(table(story=STORY, old=old, new=change(old)), margin=0.05))


def test_a_comparison_of_two_files_is_checked_on_its_differences(pasted):
    old = saved(table(story=STORY, correct=ALIKE), "old.csv")
    new = saved(table(correct=np.ones(N, int)), "new.csv")
    answers = pasted("compare", old, new, "--margin", "0.01")
    assert [each["n"] for each in answers.values()] == [UNITS, N, N]


def test_a_long_tables_column_counts_only_if_it_describes_the_example():
    def long(second):
        both = [table(model="a", story=STORY, ok=ALIKE), table(model="b", story=second, ok=0)]
        return pd.concat(both, ignore_index=True)

    with pytest.raises(Question, match="'story'"):
        rd.select(long(STORY), candidate="model", score="ok")
    assert is_silent(rd.select(long(STORY[::-1]), candidate="model", score="ok"))


def test_a_race_is_offered_only_its_own_options_and_a_benchmark_needs_none(pasted):
    frame = table(story=STORY, a=ALIKE, b=1 - UNRELATED)
    assert list(pasted("race", saved(frame))) == ["--group", "--allow-repeats"]
    assert is_silent(rd.race(frame, scope="benchmark", rng=0))


def test_a_race_in_steps_is_checked_on_the_scores_so_far(cli, pasted):
    def step(scores, state):
        so_far = np.where(UNIT < 40, scores, np.nan)
        return "race", saved(table(story=STORY, a=so_far, b=so_far)), "--state", state

    assert is_silent(rd.race(step(UNRELATED, "")[1], state="honest.json"))
    assert cli(*step(np.full(N, np.nan), "s.json")).status != 2
    assert list(pasted(*step(ALIKE, "s.json"))) == ["--allow-repeats"]


@pytest.mark.parametrize(
    ("metric", "flags"), [("accuracy", ["--group"]), ("f1", ["--cluster"]), ("auc", [])]
)
def test_labels_are_checked_on_correctness(pasted, metric, flags):
    truth = np.arange(N) % 2
    frame = table(scan_id=UNIT, y=truth, a=truth ^ (1 - ALIKE))
    answers = pasted("select", saved(frame), "--label", "y", "--metric", metric)
    assert list(answers) == [*flags, "--allow-repeats"]
    honest = frame.assign(y=UNIT % 2, a=UNIT % 2 ^ (1 - UNRELATED))
    assert is_silent(rd.select(honest, label="y", metric=metric))


def test_groups_within_larger_clusters_are_offered_the_larger(pasted):
    frame = table(visit=np.arange(N) // 2, story=STORY, a=ALIKE)
    answers = pasted("select", saved(frame), "--group", "visit")
    assert answers["--group"]["best"]["bound"] == floor(60, UNITS)
    tries = frame.drop(columns="id").rename(columns={"visit": "question_id"})
    answers = pasted("select", saved(tries), "--group", "question_id")
    assert answers["--group"]["best"]["bound"] == floor(60, UNITS)


def test_strata_account_for_a_column_that_they_explain():
    frame = table(subject=STORY, title=[s.upper() for s in STORY], a=ALIKE)
    assert is_silent(rd.select(frame, strata="subject"))


def test_groups_that_span_tasks_are_pointed_out():
    frame = table(task=["x", "y"] * (N // 2), story=STORY, a=UNRELATED)
    assert any("add group='task'" in note for note in rd.select(frame, group="story").notes)


def test_a_logs_metadata_are_spare_columns(pasted):
    def log(scores):
        samples = [
            {"id": i, "epoch": 1, "input": f"q{i}", "metadata": {"story": story}}
            | {"scores": {"match": {"value": int(score)}}}
            for i, (story, score) in enumerate(zip(STORY, scores, strict=True))
        ]
        header = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}}
        Path("log.json").write_text(json.dumps(header | {"samples": samples}))
        return "log.json"

    assert pasted("select", log(ALIKE))["--group"]["best"]["bound"] == floor(60, UNITS)
    assert is_silent(rd.select(log(UNRELATED)))


@pytest.mark.parametrize(
    "command",
    [
        ["slices", "--score", "ok", "--by", "y"],
        ["threshold", "--score", "risk", "--label", "y", "--recall", "0.5"],
        ["rule", "--label", "y", "--column", "risk"],
        ["complexity", "--column", "ok"],
    ],
)
def test_commands_without_groups_make_the_same_check(cli, pasted, command):
    def file(ok):
        truth, noise = np.arange(N) % 2, np.random.default_rng(0).random(N)
        return saved(table(story=STORY, ok=ok, y=truth, risk=((truth == ok) + noise) / 2))

    assert list(pasted(*command, file(ALIKE))) == ["--allow-repeats"]
    assert cli(*command, file(UNRELATED)).status == 0


def test_repeated_ids_are_offered_what_the_metric_takes(pasted):
    frame = pd.DataFrame({"id": UNIT, "y": np.arange(N) % 2, "a": UNRELATED})
    asked = "select", saved(frame), "--label", "y", "--metric"
    assert list(pasted(*asked, "f1")) == ["--cluster", "--allow-repeats"]
    assert list(pasted(*asked, "auc")) == ["--allow-repeats"]


def test_prose_is_read_only_if_it_recurs_and_then_as_hashes():
    prose = [f"{s} goes on" * 50 for s in STORY]
    frame = table(context=prose, text=[f"{p}{i}" for i, p in enumerate(prose)], cost=UNIT / 7)
    opened = open_table(frame, ReadOptions())
    assert worth_reading(opened, frame.columns) == ["context"]
    ((codes, levels),) = spare_labels(["context"], opened.head).values()
    assert codes.tolist() == UNIT.tolist()
    assert levels.str.len_bytes().max() <= 21


def test_strata_that_are_ids_are_refused(pasted):
    frame = pd.DataFrame({"question_id": UNIT, "a": ALIKE})
    answers = pasted("select", saved(frame), "--strata", "question_id", "--weights", "rows")
    assert list(answers) == ["--group"]
    assert answers["--group"]["best"]["bound"] == floor(60, UNITS)
    assert rd.select(frame, strata="question_id", allow_repeats=True).n == N
    assert rd.select(table(subject=STORY, a=ALIKE), strata="subject").n == N


COPIED = np.tile(REALS, (3, 1))


@pytest.mark.parametrize(
    "copies",
    [
        COPIED,
        COPIED[:, :1].astype(np.float32),
        COPIED.round(2),
        REALS[np.random.default_rng(0).integers(120, size=360)],
        rd.Scores(COPIED),
        pd.DataFrame(COPIED, columns=list("abc")),
        pd.DataFrame(COPIED, columns=list("abc")).reset_index(),
        pd.DataFrame(COPIED, columns=list("abc")).assign(row=range(360)),
    ],
)
def test_copies_are_refused_unless_the_user_insists(copies):
    with pytest.raises(Question, match="copies"):
        rd.select(copies)
    assert "Repeats were allowed" in rd.select(copies, allow_repeats=True).notes[-1]
    assert rd.select(rd.read(copies, allow_repeats=True)).n == 360


def test_copies_are_found_in_a_large_array_and_by_other_commands():
    rows = np.random.default_rng(0).random((60_000, 2))
    with pytest.raises(Question, match="50% of the real-valued rows"):
        rd.read(np.tile(rows, (2, 1)))
    assert rd.read(rows).n == 60_000
    frame = pd.DataFrame({"score": COPIED[:, 0], "y": np.arange(360) % 2})
    for call in (
        lambda: rd.slices(frame, score="score", by="y"),
        lambda: rd.slices(frame.score, frame[["y"]]),
        lambda: rd.threshold(frame, score="score", label="y", recall=0.5),
        lambda: rd.threshold(COPIED[:, 0], frame.y, recall=0.5),
        lambda: rd.certify(frame, bounds=(0, 1)),
        lambda: rd.compare(COPIED[:, 0], COPIED[:, 1], margin=0.1),
    ):
        with pytest.raises(Question, match="copies"):
            call()


def test_certify_refuses_copies_in_scores_unless_the_user_insists():
    with pytest.raises(Question, match="copies"):
        rd.certify(rd.Scores(COPIED), draws=8)
    insisted = rd.certify(rd.Scores(COPIED), draws=8, allow_repeats=True)
    already_read = rd.certify(rd.read(COPIED, allow_repeats=True), draws=8)
    for result in insisted, already_read:
        assert sum("Repeats were allowed" in note for note in result.notes) == 1


def test_certify_takes_scores_that_hold_no_copies():
    with_ids = rd.read(pd.DataFrame(COPIED, columns=list("abc")).assign(id=range(360)))
    for scores in rd.Scores(REALS), rd.Scores(np.tile(REALS > 0.6, (3, 1))), with_ids:
        assert is_silent(rd.certify(scores, draws=8))


def test_rows_that_repeat_by_nature_or_have_ids_are_no_copies():
    rng = np.random.default_rng(0)
    mostly_perfect = np.where(rng.random((2000, 1)) < 0.6, 1.0, rng.random((2000, 3)))
    honest = [
        np.tile(REALS > 0.6, (3, 1)) * 1.0,
        np.tile(rng.integers(5, size=(200, 6)) / 4, (3, 1)),
        rng.random((2000, 1)).round(2),
        rng.binomial(7, 0.6, (2000, 3)) / 7,
        mostly_perfect,
        pd.DataFrame(COPIED, columns=list("abc")).assign(id=range(360)),
    ]
    assert all(is_silent(rd.select(each)) for each in honest)


FOLD, REPEAT = np.tile(np.arange(1, 11), 5), np.repeat(np.arange(1, 6), 10)


@pytest.mark.parametrize(
    "columns",
    [
        {"Resample": [f"Fold{f:02}.Rep{r}" for f, r in zip(FOLD, REPEAT, strict=True)]},
        {"name": [f"fold_{k}" for k in range(50)]},
        {"split": range(50)},
        {"repeat": REPEAT, "fold": FOLD},
        {"seed": np.arange(50) // 2, "fold": ["A", "B"] * 25},
        {"id": [f"Repeat{r}" for r in REPEAT], "id2": [f"Fold{f:02}" for f in FOLD]},
    ],
)
@pytest.mark.parametrize("insisting", [[], ["--allow-repeats"]])
def test_folds_are_refused_with_no_way_to_insist(cli, columns, insisting):
    file = saved(pd.DataFrame({**columns, "a": REALS[:50, 0]}))
    run = cli("select", file, "--score", "a", *insisting)
    assert run.status == 2
    assert "cross-validation" in run.err
    assert "allow-repeats" not in run.err


def test_folds_of_a_long_table_are_refused():
    long = {"fold": [*range(10)] * 2, "model": ["a"] * 10 + ["b"] * 10, "score": REALS[:20, 0]}
    with pytest.raises(rd.InputError, match="cross-validation"):
        rd.select(long, id="fold", candidate="model", score="score")


def test_examples_that_name_their_fold_are_no_folds_until_grouped():
    frame = table(fold=[f"Fold{k % 10}" for k in range(N)], split="test", a=UNRELATED)
    assert rd.select(frame).n == N
    assert rd.select(frame.assign(id=[f"fold{i % 5}_scan{i}" for i in range(N)])).n == N
    with pytest.raises(rd.InputError, match="cross-validation"):
        rd.select(frame, group="fold")


def test_bunched_labels_are_refused_only_where_the_judge_drifts():
    rng, n = np.random.default_rng(4), 3000
    truth = rng.random(n) < np.linspace(0.85, 0.55, n)
    judge = rng.random(n) < np.where(truth, 0.95, 0.4)

    def select(is_labelled, order):
        human = np.where(is_labelled, truth[order], np.nan)
        return rd.select({"human": human, "judge": judge[order]}, score="human", proxy="judge")

    top, as_sorted = np.arange(n) < 150, np.arange(n)
    with pytest.raises(rd.InputError, match="bunched"):
        select(top, as_sorted)
    assert select(top, rng.permutation(n)).best.bound < 0.7
    assert select(rng.permutation(top), as_sorted).best.bound < 0.7
    by_label = rng.permutation(n)
    by_label[:900] = by_label[:900][np.argsort(truth[by_label[:900]])]
    assert select(np.arange(n) < 900, by_label).best.bound < 0.72
