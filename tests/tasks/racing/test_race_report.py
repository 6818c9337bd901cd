"""What a race says, shows while it runs, and draws."""

import io
import json
import pickle
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import rademacher as rd
from rademacher.tasks.racing.api import showing_race

HOSTILE = "[red]<b>$x$\x1b[2J"


def table_of(*means, n=600):
    return (np.random.default_rng(0).random((n, len(means))) < means).astype(float)


def run(table, names=None, batches=1000, **options):
    names = names or list("abcdef"[: table.shape[1]])
    race = rd.Race(names, len(table), rng=0, **options)
    for _ in range(batches):
        for name, rows in race.ask():
            race.tell(name, rows, table[rows, names.index(name)])
    return race


def drawn(result):
    ax = Figure().add_subplot()
    result.draw(ax)
    return ax


def test_the_headline_has_the_scope():
    table = table_of(0.9, 0.3)
    assert run(table).result().view().sentence == "a is the best on new examples"
    view = run(table, scope="benchmark").result().view()
    assert view.sentence == "a is the best on this benchmark only"


@pytest.mark.parametrize(("better", "side"), [("higher", "least"), ("lower", "most")])
def test_printed_bounds_are_rounded_outward(better, side):
    result = run(table_of(0.5, 0.51), better=better).result()
    text = result.to_markdown().replace("\\", "")
    bound = float(re.search(rf"at {side} ([\d.]+)%", text)[1]) / 100
    slack = result.best.bound - bound if better == "higher" else bound - result.best.bound
    assert 0 <= slack < 0.001
    regret = float(re.search(r"within ([\d.]+) points of the best", text)[1]) / 100
    assert 0 <= regret - result.regret < 0.001


@pytest.mark.parametrize(
    ("options", "why", "remedy"),
    [({"budget": 100}, "budget of 100", "raise the budget"), ({}, "ran out", "larger epsilon")],
)
def test_an_unfinished_race_says_why_and_what_would_help(options, why, remedy):
    result = run(table_of(0.5, 0.5), **options).result()
    view = result.view()
    answer = dict(view.answer)
    assert view.sentence.startswith("Unfinished")
    assert why in answer["Stopped"]
    assert remedy in answer["To decide"]
    assert set(answer["Still in"].split(", ")) == {"a", "b"}
    assert "saved" not in repr(result)


def test_only_a_whole_benchmark_gives_an_exact_score():
    table = table_of(0.5, 0.5, n=10)
    exact, bounded = (
        dict(run(table, scope=scope).result().view().answer)["True score"]
        for scope in ("benchmark", "population")
    )
    assert exact.startswith(f"{table.mean(axis=0).max():.1%} on 10 examples")
    assert bounded.startswith("at least")


def test_dropped_candidates_are_not_ranked():
    (sheet,) = run(table_of(0.1, 0.6, 0.95, 0.3), epsilon=0).result().view().sheets
    assert [row[0] for row in sheet.rows] == ["c", "a", "b", "d"]
    assert sheet.caption.startswith("Not a ranking")


@pytest.mark.parametrize(
    ("means", "word", "status"),
    [((0.4, 0.8), "PASS", 0), ((0.8, 0.4), "REGRESSION", 3), ((0.5, 0.49), "INCONCLUSIVE", 4)],
)
def test_a_gate_has_the_verdicts_of_compare(means, word, status):
    result = run(table_of(*means), margin=0.01).result()
    assert repr(result).startswith(f"{word}  b ")
    assert (result.exit_status, [gate.met for gate in result.gates]) == (status, [status == 0])
    assert "Trying seeds" not in repr(result)


def test_a_waiting_gate_has_no_verdict_and_does_not_pass():
    result = run(table_of(0.5, 0.5), margin=0.01, batches=2).result()
    assert (result.verdict, result.view().verdict, result.exit_status) == (None, None, 4)
    assert "No verdict yet" in repr(result)


@pytest.mark.parametrize("options", [{}, {"margin": 0.01}])
@pytest.mark.parametrize("batches", [0, 3])
def test_every_format_works_at_any_stage(options, batches):
    result = run(table_of(0.5, 0.6), [HOSTILE, "b"], batches, **options).result()
    assert ("nothing is scored yet" in repr(result)) == (batches == 0)
    assert "\x1b" not in repr(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["stopped"] == "waiting"
    assert result.exit_status == 4
    assert len(result.to_frame()) == (1 if options else 2)
    assert pickle.loads(pickle.dumps(result)) == result
    assert drawn(result).axison == (batches > 0)


def test_each_line_ends_where_its_candidate_stopped():
    result = run(5 * table_of(0.1, 0.5, 0.9), bounds=(0, 5), better="lower").result()
    marks = [line.get_xydata()[0] for line in drawn(result).lines if len(line.get_xdata()) == 1]
    ends = [(each.evaluations, each.estimate) for each in reversed(result.candidates)]
    np.testing.assert_allclose(marks, ends)


@pytest.mark.parametrize("scope", ["population", "benchmark"])
def test_a_gate_plots_the_limits_that_it_had(scope):
    table, options = table_of(0.5, 0.5, n=60), {"margin": 0.01, "scope": scope}
    limits = run(table, **options).result()._course.gain_limits()
    for batches in (2, 6):
        gain = run(table, batches=batches, **options).result().gain
        assert limits[:, batches - 1] == pytest.approx([gain.low, gain.high], abs=1e-6)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_shows_who_is_still_in(monkeypatch):
    race = run(table_of(0.8, 0.8, 0.0), [HOSTILE, "b", "hopeless"], batches=4)
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with showing_race(race.result):
        shown = screen.getvalue()
    assert "2 still in, 1 dropped" in shown
    assert "[red]<b>$x$\\x1b[2J" in shown
    assert "hopeless" not in shown
    assert sys.stderr is screen


def test_a_pipe_gets_nothing_and_costs_nothing(capsys):
    with showing_race(lambda: pytest.fail("nobody is watching")) as refresh:
        refresh()
    assert capsys.readouterr() == ("", "")


def test_a_notebook_gets_one_display_that_is_cleared(monkeypatch):
    updates = []
    handle = SimpleNamespace(update=lambda data, raw: updates.append(data))
    ipython = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=None),
        display=SimpleNamespace(display=lambda *data, **options: handle),
    )
    race = run(table_of(0.5, 0.5), [HOSTILE, "b"], batches=1)
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    with showing_race(race.result):
        pass
    assert "[red]&lt;b&gt;" in updates[0]["text/html"]
    assert updates[-1] == {"text/plain": ""}
