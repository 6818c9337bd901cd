"""What a second run of a race repeats, and what it may take from the first."""

import numpy as np
import pytest

import rademacher as rd

N = 1000
NAMES = ["main", "pr"]


def scorer(main=6, pr=9):
    return lambda name, rows: rows % 10 < {"main": main, "pr": pr}[name]


def table_of(score):
    rows = np.arange(N)
    return {"id": [f"q{row}" for row in rows]} | {name: 1.0 * score(name, rows) for name in NAMES}


@pytest.mark.parametrize(("scope", "seeds"), [("population", 1), ("benchmark", 6)])
def test_only_a_benchmark_draws_a_fresh_seed(tmp_path, scope, seeds):
    table, results = table_of(scorer()), []
    for state in tmp_path / "first.json", tmp_path / "second.json":
        results += [
            rd.race(scorer(), NAMES, N, scope=scope),
            rd.race(table, scope=scope),
            rd.race(table, scope=scope, state=state),
        ]
    assert len({result.seed for result in results}) == seeds


@pytest.fixture
def gate(tmp_path):
    return {"margin": 0.01, "state": tmp_path / "race.json"}


def test_a_stored_pass_stands_for_the_same_candidates(gate):
    first = rd.race(scorer(), NAMES, N, **gate)
    assert first.verdict == "pass"
    assert rd.race(scorer(), NAMES, N, **gate) == first


@pytest.mark.parametrize("changed", [scorer(pr=0), scorer(pr=8), scorer(main=10)])
def test_a_stored_pass_is_refused_for_a_changed_candidate(gate, changed):
    rd.race(scorer(), NAMES, N, **gate)
    stored = gate["state"].read_bytes()
    with pytest.raises(rd.InputError, match="state file do not repeat"):
        rd.race(changed, NAMES, N, **gate)
    assert gate["state"].read_bytes() == stored


def test_ctrl_c_does_not_skip_the_check_of_a_stored_pass(gate):
    def interrupted(name, rows):
        raise KeyboardInterrupt

    rd.race(scorer(), NAMES, N, **gate)
    with pytest.raises(KeyboardInterrupt):
        rd.race(interrupted, NAMES, N, **gate)


def test_a_stored_pass_is_read_only_once_its_scores_are_told_again(gate):
    first = rd.race(scorer(), NAMES, N, **gate)
    race, rows = rd.Race(NAMES, N, **gate), np.arange(N)
    for name in NAMES:
        with pytest.raises(rd.InputError, match="has not scored 'pr'"):
            race.result()
        race.tell(name, rows, scorer()(name, rows))
    assert race.result().gain == first.gain


def test_a_state_that_lacks_only_the_old_candidate_does_not_pass_a_changed_one(gate):
    rows = np.arange(N)
    rd.Race(NAMES, N, **gate).tell("pr", rows, scorer()("pr", rows))
    with pytest.raises(rd.InputError, match="state file do not repeat"):
        rd.race(scorer(pr=0), NAMES, N, **gate)


def test_a_gate_that_was_killed_in_its_last_batch_asks_only_for_that_batch(gate):
    whole, asked = rd.race(scorer(), NAMES, N, margin=0.01), []

    def score(name, rows):
        asked.extend(rows)
        if len(asked) == whole.evaluations:
            raise KeyboardInterrupt
        return scorer()(name, rows)

    killed = rd.race(score, NAMES, N, **gate)
    assert not killed
    assert rd.race(score, NAMES, N, **gate) == whole
    assert len(asked) == 2 * whole.evaluations - killed.evaluations


def test_a_gate_needs_its_stored_scores_in_the_table(gate):
    table, sides = table_of(scorer()), {"old": "main", "new": "pr"}
    for _ in range(2):
        assert rd.race(table, **gate, **sides).verdict == "pass"
    with pytest.raises(rd.InputError, match="lacks 1,000 scores"):
        rd.race(table | {"pr": [None] * N}, **gate, **sides)
    with pytest.raises(rd.InputError, match="cannot change"):
        rd.race(table_of(scorer(pr=0)), **gate, **sides)
