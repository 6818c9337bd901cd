"""A plain table is answered, what the user says is final, and any other table gets one question."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import rademacher as rd
from rademacher.core.errors import Question

pytestmark = pytest.mark.own_part_sizes

N = 200
RNG = np.random.default_rng(0)
IDS = [f"q{i}" for i in range(N)]


def bits(share):
    """Return 0s and 1s with exactly this mean."""
    return RNG.permutation(np.arange(N) < round(share * N)).astype(int)


def reals(mean):
    """Return numbers from 0 to 1 with exactly this mean."""
    steps = RNG.uniform(0, min(mean, 1 - mean), N // 2).round(4)
    return RNG.permutation(np.concatenate([mean + steps, mean - steps])).round(4)


def agreeing(truth, share):
    return np.where(bits(share), truth, 1 - truth)


A, B, Y = bits(0.7), bits(0.6), bits(0.4)
GUESS, OTHER_GUESS = agreeing(Y, 0.9), agreeing(Y, 0.8)
COST, TOKENS = reals(0.002), RNG.integers(100, 900, N)
RIVALS = {"a": 0.7, "b": 0.6}

# Each table, its flags, and the estimates that each offered command must give, in order.
DOUBTFUL = {
    "a confidence and a cost": (
        {"correct": A, "confidence": reals(0.95), "cost_usd": COST},
        "",
        [
            {"correct": 0.7},
            {"confidence": 0.95},
            *[{"cost_usd": 0.002}] * 2,
            {"correct": 0.7, "confidence": 0.95, "cost_usd": 0.002},
        ],
    ),
    "a count outside the range": ({"a": A, "b": B, "n_out": TOKENS}, "", [RIVALS]),
    "a count, with no range": (
        {"grade": reals(0.5), "n_out": TOKENS},
        "--method bootstrap",
        [{"grade": 0.5}, {"n_out": TOKENS.mean()}, {"grade": 0.5, "n_out": TOKENS.mean()}],
    ),
    "metrics of one system": (
        {"faithfulness": reals(0.3), "context_recall": reals(0.8)},
        "--require 0.1",
        [
            *[{"faithfulness": 0.3}] * 2,
            *[{"context_recall": 0.8}] * 2,
            {"faithfulness": 0.3, "context_recall": 0.8},
        ],
    ),
    "two metrics of two systems": (
        {"a_correct": A, "a_latency": TOKENS, "b_correct": B, "b_latency": TOKENS[::-1]},
        "",
        [{"a_correct": 0.7, "b_correct": 0.6}],
    ),
    "a constant written unlike its neighbours": (
        {"knob": 1.0, "a": A, "b": B},
        "",
        [RIVALS, {"knob": 1}, {"knob": 1, **RIVALS}],
    ),
    "the mean of the others": (
        {"a": A, "b": B, "both": (A + B) / 2},
        "",
        [RIVALS, {"both": 0.65}, {**RIVALS, "both": 0.65}],
    ),
    "the best of the others": (
        {"a": A, "b": B, "best": A | B},
        "",
        [RIVALS, {"best": (A | B).mean()}, {**RIVALS, "best": (A | B).mean()}],
    ),
    "an outcome beside a flag": (
        {"passed": A, "truncated": B},
        "",
        [{"passed": 0.7}, {"truncated": 0.6}, {"passed": 0.7, "truncated": 0.6}],
    ),
    "two cut-offs": (
        {"hit@1": B, "hit@5": A},
        "",
        [{"hit@1": 0.6}, {"hit@5": 0.7}, {"hit@1": 0.6, "hit@5": 0.7}],
    ),
    "a run with no score": ({"a": A, "b": B, "c": None}, "", [RIVALS]),
    "a run of errors": ({"a": A, "b": B, "c": "RateLimitError: 429"}, "", [RIVALS]),
    "named as an id": (
        {"a": A, "TransReID": B},
        "",
        [{"a": 0.7}, {"TransReID": 0.6}, {"a": 0.7, "TransReID": 0.6}],
    ),
    "the truth, with a suffix": (
        {"Actual Late": Y, "Predicted Late": GUESS},
        "",
        [{"Predicted Late": 0.9}, {"Actual Late": 0.4, "Predicted Late": GUESS.mean()}],
    ),
    "a fact about each example": (
        {"is_fraud": Y, "a": GUESS, "b": OTHER_GUESS},
        "",
        [
            {"a": 0.9, "b": 0.8},
            {"a": GUESS.mean(), "b": OTHER_GUESS.mean()},
            {"is_fraud": 0.4, "a": GUESS.mean(), "b": OTHER_GUESS.mean()},
        ],
    ),
    "the truth in words and in codes": (
        {"Label": np.where(Y, "rust", "well"), "label_code": Y, "prediction": GUESS},
        "",
        [{"prediction": 0.9}, {"label_code": 0.4, "prediction": GUESS.mean()}],
    ),
    "predictions in words": (
        {"label": np.where(Y, "cat", "dog"), "mine": np.where(GUESS, "cat", "dog")},
        "",
        [{"mine": 0.9}],
    ),
    "correctness under any name": (
        {"y": Y, "mine": GUESS, "same": (Y == GUESS) * 1},
        "--label y",
        [{"mine": 0.9}, {"same": GUESS.mean()}, {"same": 0.9}, {"mine": 0.9, "same": GUESS.mean()}],
    ),
    "a feature among predictions": (
        {"y": Y, "mine": GUESS, "age": TOKENS},
        "--label y",
        [{"mine": 0.9}],
    ),
    "a doubt, and then a gap": (
        {"a": np.where(np.arange(N) == A.argmax(), np.nan, A), "n_out": TOKENS},
        "",
        [{"a": 139 / 200}, {"a": 139 / 199}],
    ),
}


def offered(run):
    assert run.status == 2
    lines = [line.strip() for line in run.err.splitlines()]
    return [shlex.split(line)[1:] for line in lines if line.startswith("rademacher ")]


def estimates(run):
    assert run.status != 2, run.err
    return {each["name"]: each["estimate"] for each in json.loads(run.out)["candidates"]}


@pytest.fixture
def save(tmp_path):
    def call(columns, name="my runs.csv"):
        pd.DataFrame({"id": IDS} | columns).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return call


@pytest.mark.parametrize(("columns", "flags", "expected"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_every_offered_command_gives_the_answer_for_its_reading(
    cli, save, columns, flags, expected
):
    run = cli("select", save(columns), "--json", *flags.split())
    assert "Which columns" in run.err
    found = [estimates(cli(*command)) for command in offered(run)]
    assert found == [pytest.approx(each) for each in expected], run.err


def test_the_question_shows_the_columns_and_python_gets_keywords():
    table = {"correct": A, "confidence": np.linspace(0.9, 1, N), "seed": [7] * N}
    with pytest.raises(Question) as asked:
        rd.select(table)
    assert [line.split(None, 1)[1] for line in asked.value.details] == [
        "0 or 1",
        "0.9 to 1",
        "always '7'",
    ]
    assert "score=['correct']" in str(asked.value)
    for options in asked.value.answers.values():
        assert rd.select(table, **options).n == N


def test_compare_asks_for_the_column_and_its_direction_at_once(cli, save):
    old = save({"grade": reals(0.5), "correct": A}, "old.csv")
    new = save({"grade": reals(0.6), "correct": B}, "new.csv")
    commands = offered(cli("compare", old, new, "--margin", 0.01, "--json"))
    gains = [json.loads(cli(*command).out)["gain"]["estimate"] for command in commands]
    assert gains == pytest.approx([-0.1, 0.1, -0.1])


def test_an_answer_replaces_a_flag_that_was_given(cli, save):
    path = save({"words": TOKENS, "wer": (TOKENS // 10) / TOKENS})
    flags = [
        "--per=words",
        "--largest",
        "900",
        "--better",
        "lower",
        "--bounds",
        "0",
        "90",
        "--json",
    ]
    averaged, divided = offered(cli("select", path, *flags, "--score", "wer"))
    assert estimates(cli(*averaged)) == pytest.approx({"wer": ((TOKENS // 10) / TOKENS).mean()})
    assert estimates(cli(*divided))["wer"] < 0.001
    counts = save({"words": TOKENS, "wer": TOKENS // 10})
    assert estimates(cli("select", counts, *flags))["wer"] == pytest.approx(0.099, abs=0.001)


def test_a_command_is_not_offered_an_option_that_it_lacks(cli, save):
    run = cli("race", save({"y_true": Y, "a": GUESS, "b": OTHER_GUESS}))
    assert offered(run)
    assert all(cli(*command).status != 2 for command in offered(run))


def test_standard_input_is_tried_without_being_read_again(cli, save):
    run = cli("select", "-", stdin=save({"a": A, "b": B, "n_out": TOKENS}).read_bytes())
    assert offered(run) == [["select", "-", "--score", "a", "--score", "b"]]


HONEST = {
    "a perfect candidate": {"perfect": 1, "a": A},
    "a hopeless one": {"hopeless": 0.0, "a": reals(0.5)},
    "a baseline at one half": {"base": 0.5, "a": reals(0.3), "b": reals(0.7)},
    "models named after losses": {"focal_loss": A, "hinge_loss": B, "plain": Y},
    "one metric of several models": {"a_f1": reals(0.5), "b_f1": reals(0.6)},
    "ties": {"a": A, "b": np.where(np.arange(N) < 70, 0.5, B)},
    "an ensemble": {"a": A, "b": B, "either": A | B},
    "equal candidates": {"a": A, "b": A, "c": A},
    "a name like an index": {"flat": A, "hnsw_idx": B},
    "a name like an id": {"acc_id": reals(0.8), "acc_ood": reals(0.6)},
    "names like summaries": {"mean": A, "max": B, "best": Y, "cls": GUESS, "oracle": 1},
    "a prompt": {"prompt": A, "finetune": B},
}
SPARE = {"notes": None, "error": "timeout", "topic": ["law", "art"] * (N // 2), "run_id": 7}


@pytest.mark.parametrize("columns", HONEST.values(), ids=HONEST)
def test_honest_tables_need_no_option(save, columns):
    path = save(columns | SPARE | {"line": range(1001, 1001 + N)})
    assert rd.read(path).names == tuple(columns)


def test_a_perfect_candidate_in_a_frame_has_no_spelling():
    assert rd.read({"perfect": np.ones(N), "a": A}).names == ("perfect", "a")


def test_named_columns_are_never_doubted(save):
    named = {"gold": A, "lang_id": B, "mean": (A + B) / 2, "y_pred": Y, "temperature": 1.0}
    path = save(named | {"n_out": TOKENS, "other": None})
    assert rd.read(path, score=list(named)).names == tuple(named)
    assert rd.compare(path, old="gold", new="lang_id", margin=0.01).n == N
    assert rd.race(path, score=["gold", "mean"]).best.name == "gold"
    assert rd.read(path, label="y_pred", score="gold").values.mean() == (A == Y).mean()


def test_score_names_columns_in_several_files(save):
    paths = [save({"a": A, "n_out": TOKENS}, "1.csv"), save({"b": B, "n_out": TOKENS}, "2.csv")]
    assert rd.read(paths, score=["a", "b"]).values.mean(axis=0).tolist() == [0.7, 0.6]
    with pytest.raises(rd.InputError, match="no column 'c'"):
        rd.read(paths, score=["a", "b", "c"])
    with pytest.raises(rd.InputError, match=r"2\.csv has no column 'a'"):
        rd.read(paths, score="a")
    with pytest.raises(rd.InputError, match="in one table"):
        rd.read(paths, score="a", proxy="n_out")


def test_text_beside_labels_is_spare_unless_it_could_be_predictions():
    table = {"y": Y, "topic": SPARE["topic"], "a": GUESS}
    assert rd.read(table, label="y").names == ("a",)
    with pytest.raises(Question, match="'b' shares no label"):
        rd.read(table | {"b": np.where(OTHER_GUESS, "POS", "NEG")}, label="y")


def test_the_id_is_the_column_that_names_examples():
    table = {"run_id": ["r1"] * N, "doc_id": np.arange(N) // 2, "question_id": IDS, "a": A}
    assert rd.read(table).ids.to_list() == IDS
    long = {"id": range(2 * N), "question_id": IDS * 2, "model": np.repeat(list("ab"), N)}
    scores = rd.read(long | {"ok": [*A, *B]}, candidate="model", score="ok")
    assert scores.values.mean(axis=0).tolist() == [0.7, 0.6]


def test_pass_rates_of_tasks_are_examples():
    table = {"task_id": IDS, "n": [10] * N, "pass_rate": A / 10}
    assert rd.read(table, exclude="n").n == N


def test_battles_are_named():
    table = {"model_a": ["x"] * N, "model_b": ["y"] * N, "winner": ["model_a"] * N, "turn": [1] * N}
    with pytest.raises(rd.InputError, match=r"battles.*rademacher arena"):
        rd.select(table)


def test_a_rule_leaves_out_a_counter_and_keeps_features_named_like_indexes():
    table = {"case_no": range(1001, 1001 + N), "uv_idx": TOKENS % 12, "Index": reals(0.5)}
    assert rd.best_rule(table | {"y": np.sort(Y)}, label="y").feature_names == ("uv_idx", "Index")


def test_a_race_keeps_the_roles_that_it_began_with(cli, save, tmp_path):
    step = "--state", tmp_path / "s.json", "--json"
    first = cli("race", save({"draft": None, "target": None, "notes": None}), *step)
    assert estimates(first).keys() == {"draft", "target"}
    assert cli("race", save({"draft": B, "target": A, "notes": None}), *step).status != 2


def test_numbers_beside_a_column_of_models_are_a_header(read):
    scores = read("Model,1,2\nash,0.2,0.1\nelm,0.0,0.1\n", rows="candidates")
    assert scores.values.tolist() == [[0.2, 0], [0.1, 0.1]]


@pytest.mark.parametrize(
    ("name", "value"), [("sensitivity", 0.8), ("PPV", 0.5), ("TNR", 0.2), ("npv", 0.5)]
)
def test_clinical_names_of_metrics(name, value):
    table = {"y": [1] * 50 + [0] * 50, "test": ([1] * 40 + [0] * 10) * 2}
    assert rd.select(table, label="y", metric=name).best.estimate == value


def test_examples_that_a_file_of_predictions_lacks_are_gaps(save, tmp_path):
    truth = save({"y": np.arange(N) % 3}, "truth.csv")
    kept = pd.DataFrame({"id": IDS, "mine": np.arange(N) % 3}).query("mine < 2")
    kept.to_csv(mine := tmp_path / "mine.csv", index=False)
    assert rd.select([truth, mine], label="y", missing="worst").best.estimate == 134 / N
    assert rd.select([truth, mine], label="y", missing="drop").dropped == 66
    with pytest.raises(rd.InputError, match="class '2' has a gap"):
        rd.select([truth, mine], label="y", metric="balanced-accuracy", missing="drop")


def test_rows_with_no_stratum_count_as_dropped(save, tmp_path):
    pd.DataFrame({"id": IDS, "s": SPARE["topic"], "a": A})[:110].to_csv(
        tmp_path / "a.csv", index=False
    )
    paths = [tmp_path / "a.csv", save({"b": B})]
    assert rd.read(paths, strata="s", missing="drop").dropped == 90
    with pytest.raises(rd.InputError, match="sizes random"):
        rd.select(paths, strata="s", weights="rows", missing="drop")


def test_excluding_every_candidate_of_a_long_table_is_refused():
    with pytest.raises(rd.InputError, match="Every candidate"):
        rd.read({"id": [1], "m": ["c"], "ok": [1]}, candidate="m", score="ok", exclude="c")


def test_low_scores_may_mark_the_positives(cli, save):
    risk = RNG.normal(2 * Y)
    path, flags = save({"y": Y, "p": -risk, "noise": RNG.random(N)}), ("--label", "y", "--json")
    reversed_, as_it_is = offered(cli("select", path, *flags, "--metric", "auc"))
    auc = np.mean(risk[Y == 1, None] > risk[Y == 0])
    assert estimates(cli(*reversed_))["p"] == pytest.approx(auc)
    assert estimates(cli(*as_it_is))["p"] == pytest.approx(1 - auc)
    assert "reverse=" in rd.select(path, label="y", metric="auc", score="p").notes[-1]
    with pytest.raises(rd.InputError, match="reverse cannot be used"):
        rd.select(path, label="y", metric="brier", reverse="p")

    usual, mirrored = (
        rd.threshold(risk, Y, recall=0.8),
        rd.threshold(-risk, Y, recall=0.8, reverse=True),
    )
    assert (mirrored.threshold, mirrored.notes) == (-usual.threshold, ())
    assert f"score < {mirrored.threshold}" in str(mirrored)
    assert mirrored.observed.flagged == (-risk < mirrored.threshold).sum()
    assert "add reverse=True" in rd.threshold(-risk, Y, recall=0.8).notes[0]


def test_reverse_takes_only_what_it_can_turn_round():
    table = {"y": Y, "p": reals(0.5), "q": reals(0.5)}
    for options in {"reverse": "y"}, {"reverse": "q", "score": "p"}:
        with pytest.raises(rd.InputError, match="takes columns of scores"):
            rd.read(table, label="y", metric="auc", **options)
    assert rd.read(table, label="y", metric="auc", reverse="Q").values[0, 1] == -table["q"][0]
    with pytest.raises(rd.InputError, match="True or False"):
        rd.threshold(table["p"], Y, recall=0.8, reverse="p")
