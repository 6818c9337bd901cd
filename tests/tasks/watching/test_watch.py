"""`watch` against plain loops, and on each kind of input."""

import itertools
import json
import os
import threading
from contextlib import suppress

import numpy as np
import pytest

import rademacher as rd
from rademacher.cli.app import run
from rademacher.core.errors import Question
from rademacher.core.progress import watching
from rademacher.inequalities.drifting import running_floor
from rademacher.tables import arrivals, table

QUESTIONS = [{"floor": 0.9}, {"require": 0.7}, {"require": 0.9}, {"epsilon": 0.08}]


def coins(p, shape, seed=0):
    return 1.0 * (np.random.default_rng(seed).random(shape) < p)


def written(tmp_path, text, name="live.csv"):
    (path := tmp_path / name).write_text(text)
    return path


@pytest.mark.parametrize("seed", range(3))
def test_the_stop_is_the_first_row_whose_limits_decide(seed):
    x = np.random.default_rng(seed).beta(4, 1, (1500, 2))
    n, total = np.arange(1, 1501)[:, None], x.cumsum(axis=0)
    low, high = running_floor(total, n, 0.05 / 4), 1 - running_floor(n - total, n, 0.05 / 4)
    margin = np.maximum(total / n - low, high - total / n)
    assert rd.watch(x, epsilon=0.06).row == (margin.max(axis=1) <= 0.06).argmax() + 1
    passed, failed = rd.watch(x, require=0.74), rd.watch(x, require=0.85)
    assert (passed.verdict, passed.row) == ("pass", (low.min(axis=1) >= 0.74).argmax() + 1)
    assert (failed.verdict, failed.row) == ("fail", (high.min(axis=1) <= 0.85).argmax() + 1)


@pytest.mark.parametrize("question", QUESTIONS, ids=str)
def test_every_input_gives_one_answer_whatever_the_batches(question, tmp_path, monkeypatch):
    x = np.random.default_rng(1).beta(4, 1, 700).round(3).tolist()
    expected = rd.watch({"score": x}, **question)
    assert expected.finished
    lines = "".join(f'q{i},"a\n""b",{each}\r\n' for i, each in enumerate(x))
    records = [{"id": f"q{i}", "score": each} for i, each in enumerate(x)]
    paths = [
        written(tmp_path, f"id,text,score\r\n{lines}bad,row\n"),
        written(tmp_path, "\n".join(map(json.dumps, records)) + "\n{bad\n", "live.jsonl"),
    ]
    for size in 301, 2**20:
        monkeypatch.setattr(table, "BATCH_BYTES", size)
        for data in *paths, iter(records):
            result = rd.watch(data, score="score", **question)
            assert (result.row, result.candidates) == (expected.row, expected.candidates)


@pytest.mark.parametrize("question", QUESTIONS, ids=str)
@pytest.mark.parametrize("shape", [(2000,), (2000, 2)])
def test_an_iterator_is_read_only_until_the_decision(question, shape):
    rows = iter(x := coins(0.8, shape))
    assert rd.watch(rows, **question).row == rd.watch(x, **question).row == 2000 - len(list(rows))


def test_a_pipe_is_answered_while_it_is_still_open(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    answered, was_waiting = threading.Event(), []

    def write():
        with suppress(BrokenPipeError), path.open("wb", buffering=0) as pipe:
            pipe.write(b"ok\n" + b"0\n" * 15)
            was_waiting.append(answered.wait(20))

    (writer := threading.Thread(target=write)).start()
    result = rd.watch(path, floor=0.9)
    answered.set()
    writer.join()
    assert result.verdict == "fail"
    assert was_waiting == [True]


def test_a_half_written_line_is_not_a_row(tmp_path):
    result = rd.watch(written(tmp_path, "score\n1\n0.5\n0."))
    assert result.n == 2
    assert "Line 4" in result.notes[-1]
    assert rd.watch(written(tmp_path, '{"ok": true}\n{"ok": fa', "a.jsonl")).n == 1
    assert rd.watch(written(tmp_path, "score\n1\n0.5\n\n\n")).n == 2


@pytest.mark.parametrize(
    ("last", "error"),
    [
        ("z,1.5", r"line 32, column 'ok'.*outside"),
        ("z,", r"line 32, column 'ok'.*missing"),
        ("q3,1", r"line 32.*'q3' is repeated"),
        ("z,1,1", "line 32 has 3 fields"),
        ('"z,1\ny,0', "line 32.*never closed"),
    ],
)
def test_a_fault_names_its_row_unless_the_decision_came_first(last, error, tmp_path):
    path = written(tmp_path, "id,ok\n" + "".join(f"q{i},1\n" for i in range(30)) + last + "\n")
    with pytest.raises(rd.InputError, match=error):
        rd.watch(path, floor=0.5, score="ok")
    assert rd.watch(path, require=0.5, score="ok").verdict == "pass"


@pytest.mark.parametrize(
    ("encoding", "ending"),
    [("utf_8_sig", "\n"), ("utf_16", "\n"), ("cp1252", "\n"), ("utf_8", "\r")],
)
def test_other_encodings_and_endings_are_read(encoding, ending, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        "id;ok\né;0,5\nb;1\n".replace("\n", ending).encode(encoding)
    )
    assert rd.watch(path).candidates[0].estimate == 0.75


def test_only_recent_ids_are_remembered(monkeypatch):
    monkeypatch.setattr(arrivals, "REMEMBERED_IDS", 20)
    rows = [{"id": f"q{i % 21}", "ok": 1} for i in range(60)]
    assert rd.watch(rows).n == rd.watch(iter(rows)).n == 60
    rows = [{"id": f"q{i % 20}", "ok": 1} for i in range(60)]
    with pytest.raises(Question, match="row 20"):
        rd.watch(iter(rows))
    assert rd.watch(iter(rows), allow_repeats=True).n == 60


def test_a_late_column_of_scores_is_not_dropped():
    rows = [{"a": 1}] * 30 + [{"a": 1, "b": 0}]
    with pytest.raises(rd.InputError, match="row 30, column 'b'"):
        rd.watch(iter(rows))
    assert rd.watch(iter(rows), score="a").n == 31


def test_gaps_help_no_pass_prove_no_failure_and_hide_no_alarm():
    x = {"ok": [1, None] * 200}
    assert rd.watch(x, require=0.8, missing="worst").verdict == "inconclusive"
    assert rd.watch(x, epsilon=0.2, missing="worst").verdict == "inconclusive"
    assert rd.watch(x, floor=0.8, missing="worst").verdict == "fail"
    with pytest.raises(rd.InputError, match="could hide"):
        rd.watch(x, floor=0.8, missing="drop")


def test_a_ceiling_mirrors_a_floor():
    x = coins(0.8, 900)
    floor, ceiling = rd.watch(x, floor=0.9), rd.watch(5 - 4 * x, ceiling=1.4, bounds=(1, 5))
    assert floor.row == ceiling.row < 900
    assert ceiling.candidates[0].high == pytest.approx(5 - 4 * floor.candidates[0].low)


def test_direction_and_range_are_asked_for():
    loss = {"loss": [0.1, 0.3] * 100}
    for question in {"require": 0.5}, {"floor": 0.5}, {"ceiling": 0.5}:
        with pytest.raises(Question) as asked:
            rd.watch(loss, **question)
        assert asked.value.answers
        for answer in asked.value.answers.values():
            assert rd.watch(loss, **question | answer).n
    assert rd.watch(loss, require=0.5, better="lower", bounds=(0, 1)).verdict == "pass"


@pytest.mark.parametrize("question", [{"floor": 0.5}, {"require": 0.5}], ids=str)
def test_only_answers_that_read_the_first_rows_are_offered(question):
    rows = {"score": coins(0.9, 100), "latency_ms": np.linspace(90, 900, 100)}
    with pytest.raises(Question) as asked:
        rd.watch(rows, **question)
    assert list(asked.value.answers.values()) == [{"score": ["score"]}]


def test_an_alarm_is_told_apart_from_the_mean_of_all_rows():
    result = rd.watch(iter([1] * 500 + [0] * 50), floor=0.85)
    assert result.candidates[0].low > 0.85
    assert "mean of column 0 has been below 0.85 at some point" in str(result)
    assert "which the table's mean can hide" in str(result)
    assert f"alarm at row {result.row}" in result.plot().get_legend_handles_labels()[1]


def test_an_interrupt_delivers_the_rows_so_far(cli, tmp_path, monkeypatch):
    def blocks(*_):
        yield b"ok\n" + b"1\n" * 30
        raise KeyboardInterrupt

    monkeypatch.setattr("rademacher.io.streams._blocks", blocks)
    done = cli("watch", "-", "--floor", 0.5, "--output", tmp_path / "so_far.json")
    assert done.status == 130
    assert "NO ALARM" in done.out
    assert "Interrupted after row 30" in done.err
    assert json.loads((tmp_path / "so_far.json").read_text())["n"] == 30
    with pytest.raises(KeyboardInterrupt):
        rd.watch("-", floor=0.5)


def test_a_refused_option_is_the_only_one_named():
    with pytest.raises(rd.InputError, match="missing='drop'") as refused:
        rd.watch([1, 0], missing="drop")
    assert "rows=" not in str(refused.value)


def test_a_stream_may_fill_its_horizon_but_not_pass_it():
    assert rd.watch(np.ones(50), floor=0.9, horizon=50).row is None
    with pytest.raises(Question, match="Row 51"):
        rd.watch(itertools.repeat(1), floor=0.9, horizon=50)


@pytest.mark.parametrize("question", ["require", "ceiling"])
def test_a_target_that_rounds_to_the_best_score_is_refused(question):
    seconds, terms = np.linspace(40, 60, 200), {question: 10, "better": "lower"}
    with pytest.raises(rd.InputError, match="narrower bounds"):
        rd.watch(seconds, bounds=(0, 1e18), **terms)
    assert rd.watch(seconds, bounds=(0, 100), **terms).verdict == "fail"
    assert rd.watch(coins(0.5, 200), **terms | {question: 1e-9}).verdict == "fail"


def test_an_epsilon_as_wide_as_the_range_is_refused():
    x = coins(0.8, 2000)
    with pytest.raises(rd.InputError, match=r"For 5%, write 0\.05"):
        rd.watch(x, epsilon=5)
    with pytest.raises(rd.InputError, match="strictly between 0 and 1, not 1"):
        rd.watch(x, epsilon=1)
    assert rd.watch(100 * x, epsilon=5, bounds=(0, 100)).row == rd.watch(x, epsilon=0.05).row > 1


def test_progress_is_reported_as_rows_arrive():
    seen = []
    with watching(lambda activity, _: seen.append(activity)):
        rd.watch(iter([1] * 40), floor=0.9)
    assert len(seen) > 2
    assert seen[-1] == "Row 40, mean 1"


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        *(("--floor 0.5", 0), ("--floor 0.95", 3), ("--epsilon 0.1", 0), ("--epsilon 0.01", 4)),
        *(("--require 0.5", 0), ("--require 0.95", 3), ("--require 0.75", 4), ("", 0)),
        *(("--floor 90", 2), ("--floor 0.5 --epsilon 0.1", 2), ("--horizon 9", 2)),
    ],
)
def test_the_exit_status(flags, status, tmp_path):
    path = written(tmp_path, "ok\n" + "1\n1\n0\n1\n" * 100)
    assert run(["watch", str(path), *flags.split()]) == status


def test_the_plot_has_a_band_for_each_column():
    assert len(rd.watch(coins(0.8, (500, 3)), floor=0.9).plot().collections) == 3


def test_a_fall_is_caught_in_a_median_of_900_rows():
    p = np.repeat([0.92, 0.85], [2000, 4000])
    rows = [rd.watch(coins(p, 6000, seed), floor=0.9, horizon=100_000).row for seed in range(101)]
    assert min(rows) > 2000
    assert np.median(rows) - 2000 <= 900
