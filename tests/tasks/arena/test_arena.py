"""Reading votes, the check of their independence, and the limits on cases of known truth."""

import itertools
import json
from collections import defaultdict

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special

import rademacher as rd
from rademacher.cli.app import run
from rademacher.core.errors import Question
from rademacher.tables import table
from rademacher.tables.votes import Votes
from rademacher.tasks.arena.rates import tally

COLUMNS = ["model_a", "model_b", "winner"]


def frame(rows, columns=COLUMNS):
    return pd.DataFrame(rows, columns=columns)


def rates(result):
    return {each.name: each.estimate for each in result.candidates}


def drawn(rng, n, strength):
    a = rng.integers(len(strength), size=n)
    b = (a + rng.integers(1, len(strength), size=n)) % len(strength)
    won = rng.random(n) < special.expit(strength[a] - strength[b])
    return pd.DataFrame({"model_a": a, "model_b": b, "winner": np.where(won, a, b)})


def by_question(rng, size=6, questions=60):
    """Equal models. Each question orders them at random, and every pair meets on it once."""
    quality = rng.random((questions, size))
    rows = [
        (a, b, a if quality[q, a] > quality[q, b] else b, f"p{q}")
        for q in range(questions)
        for a, b in map(rng.permutation, itertools.combinations(range(size), 2))
    ]
    return frame(rows, [*COLUMNS, "passage"])


@pytest.mark.parametrize(
    ("winner", "rate"),
    [
        *((name, 1) for name in ("x", "left", "Left", "model_a")),
        *((name, 0) for name in ("y", "right", "model_b")),
        *((name, 0.5) for name in ("tie", "Tie", "tie (bothbad)", "both_bad", "draw")),
        ("tie (inconsistent)", 0.5),
    ],
)
def test_spellings_of_a_winner(winner, rate):
    votes = frame([("x", "y", winner)], ["left", "right", "won"])
    assert rates(rd.arena(votes, first="left", second="right", winner="won"))["x"] == rate


@pytest.mark.parametrize(
    ("columns", "winners"),
    [(["left_model", "right_model"], ["left", "Right"]), (["model_a", "model_b"], ["A", "b"])],
)
def test_a_winner_may_be_the_word_that_tells_the_columns_apart(columns, winners):
    rows = [("x", "y", winners[0])] * 3 + [("x", "y", winners[1])]
    result = rd.arena(frame(rows, [*columns, "winner"]), first=columns[0], second=columns[1])
    assert rates(result) == {"x": 0.75, "y": 0.25}


def test_such_a_word_yields_to_a_model_and_is_never_a_number():
    assert rates(rd.arena(frame([("B", "A", "A")]))) == {"A": 1, "B": 0}
    with pytest.raises(rd.InputError, match="the winner is 'A'"):
        rd.arena(frame([("A", "B", "A"), ("x", "y", "A")]))
    votes = frame([("x", "y", "1")], ["model_1", "model_2", "winner"])
    with pytest.raises(rd.InputError, match="the winner is '1'"):
        rd.arena(votes, first="model_1", second="model_2")


@pytest.mark.parametrize(
    ("winner", "count", "is_offered"),
    [("z", 1, True), ("z", 10, False), ("z" * 10_000, 1, False)],
    ids=["rare", "common", "long"],
)
def test_only_a_rare_and_short_winner_is_offered_to_be_left_out(winner, count, is_offered):
    with pytest.raises(rd.InputError) as refusal:
        rd.arena(frame([("x", "y", "x")] * 20 + [("x", "y", winner)] * count))
    assert str(refusal.value).endswith("them out with where='winner!=z'.") == is_offered
    assert len(str(refusal.value)) < 500


def test_models_that_differ_only_in_case_are_pointed_out():
    assert rd.arena(frame([("x", "y", "x"), ("x", "z", "x")])).notes == ()
    (note,) = rd.arena(frame([("x", "y", "x"), ("x", "Y", "x")])).notes
    assert "separate models: 'Y' and 'y'" in note


def test_swapped_columns_keep_their_own_names():
    votes = frame([("x", "y", "model_a")])
    assert rates(rd.arena(votes, first="model_b", second="model_a")) == {"x": 1, "y": 0}


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (("x", "y", "z"), "the winner is 'z'"),
        (("x", "y", "1"), "the winner is '1'"),
        (("x", "y", ""), "the winner is empty"),
        (("x", "x", "x"), "against itself"),
        (("", "y", "y"), "the model is empty"),
        (("x", "model_a", "model_a"), "could mean"),
        (("tie", "y", "tie"), "could mean"),
    ],
)
def test_a_bad_vote_is_named_by_its_line(tmp_path, row, problem):
    path = tmp_path / "votes.csv"
    frame([("x", "y", "x"), row, ("y", "y", "q")]).to_csv(path, index=False)
    with pytest.raises(rd.InputError, match=f"line 3.*{problem}"):
        rd.arena(path)


def test_the_ways_out_of_unknown_columns_and_winners_work():
    votes = frame([("x", "y", "x"), ("x", "y", "")], ["left", "right", "winner"])
    with pytest.raises(Question) as asked:
        rd.arena(votes)
    [columns] = asked.value.answers.values()
    with pytest.raises(rd.InputError, match="where='winner!='"):
        rd.arena(votes, **columns)
    assert rd.arena(votes, where="winner!=", **columns).votes == 1


def test_opponents_count_equally_and_unmet_pairs_come_first():
    result = rd.arena(frame([("x", "y", "x")] * 900 + [("z", "x", "z")] * 100))
    assert rates(result) == pytest.approx({"x": 0.5, "y": 0.25, "z": 0.75})
    assert [(p.first, p.second, p.n) for p in result.needs_votes] == [
        ("y", "z", 0),
        ("x", "z", 100),
        ("x", "y", 900),
    ]
    assert "1 of 3 pairs" in repr(result)
    assert any("reacts to earlier votes" in line for line in result.assumptions)


def test_files_frames_and_the_command_agree(tmp_path, monkeypatch, capsys):
    votes, path = drawn(np.random.default_rng(0), 600, np.arange(4.0)), tmp_path / "votes.csv"
    votes["q"] = np.arange(600) // 2
    votes.to_csv(path, index=False)
    result = rd.arena(votes, group="q")
    assert rd.arena(pl.read_csv(path), group="q") == result
    monkeypatch.setattr(table, "BATCH_BYTES", 500)
    for suffix in "json", "png", "html", "csv":
        out = str(tmp_path / f"out.{suffix}")
        assert run(["arena", str(path), "--group", "q", "--output", out]) == 0
    assert json.loads((tmp_path / "out.json").read_text()) == result.to_dict()
    assert "600 votes in 300 groups" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["passage", "question_id"])
def test_questions_that_span_pairs_are_refused_until_grouped(name):
    votes = by_question(np.random.default_rng(0)).rename(columns={"passage": name})
    with pytest.raises(Question) as asked:
        rd.arena(votes)
    grouped, insisted = (rd.arena(votes, **way) for way in asked.value.answers.values())
    assert (grouped.n, grouped.notes) == (60, ())
    assert insisted.n == 900
    assert "allowed" in insisted.notes[0]


def test_a_few_prompts_are_refused_though_each_vote_has_its_own_id():
    votes = by_question(np.random.default_rng(0), 12, 8).rename(columns={"passage": "prompt"})
    with pytest.raises(Question, match="group='prompt'"):
        rd.arena(votes.assign(id=range(len(votes))))


def test_groups_that_are_too_small_are_refused():
    votes = by_question(np.random.default_rng(0)).assign(vote_no=range(900))
    with pytest.raises(Question, match="passage"):
        rd.arena(votes, group="vote_no")


def test_honest_spare_columns_are_let_through():
    rng = np.random.default_rng(0)
    parts = [drawn(rng, 500, rng.normal(size=12)).assign(language=name) for name in "abcd"]
    votes = pd.concat(parts, ignore_index=True)
    votes = votes.assign(question_id=range(2000), judge=rng.integers(200, size=2000))
    assert rd.arena(votes.assign(loser=votes.model_a + votes.model_b - votes.winner)).n == 2000


def test_tally_agrees_with_a_loop_over_groups():
    rng, size = np.random.default_rng(0), 5
    first, second = np.sort([rng.choice(size, 2, replace=False) for _ in range(60)]).T
    scores, groups = rng.integers(3, size=60) / 2, rng.integers(8, size=60)
    cells = defaultdict(lambda: defaultdict(list))
    for k, j, score, group in zip(first, second, scores, groups, strict=True):
        cells[k, j][group].append(score)
        cells[j, k][group].append(1 - score)
    estimates, reach = np.zeros(size), np.zeros((8, size))
    for k, j in itertools.permutations(range(size), 2):
        estimates[k] += np.mean([np.mean(own) for own in cells[k, j].values()] or 0.5) / (size - 1)
        for group in cells[k, j]:
            reach[group, k] += 1 / (len(cells[k, j]) * (size - 1))
    found = tally(Votes(tuple("abcde"), first, second, scores, groups))
    assert found.estimates == pytest.approx(estimates)
    assert found.overlaps == pytest.approx(reach.T @ reach)
    alone, apart = (
        tally(Votes(tuple("abcde"), first, second, scores, own)) for own in (None, np.arange(60))
    )
    assert alone.overlaps == pytest.approx(apart.overlaps)


def test_unequal_models_get_their_true_rates_and_ranks():
    rng, strength = np.random.default_rng(0), np.linspace(1.5, 0, 5)
    truth = (special.expit(strength[:, None] - strength).sum(axis=1) - 0.5) / 4
    misses = 0
    for _ in range(40):
        result = rd.arena(drawn(rng, 3000, strength), delta=0.2)
        assert len(result.contenders) <= 2
        misses += any(
            not (
                e.low <= truth[int(e.name)] <= e.high
                and e.rank_low <= int(e.name) + 1 <= e.rank_high
            )
            for e in result.candidates
        )
    assert misses <= 8


def test_columns_of_winners_and_losers():
    votes = frame([("x", "y")] * 3 + [("y", "x")], ["winner", "loser"])
    assert rates(rd.arena(votes, first="winner", second="loser")) == {"x": 0.75, "y": 0.25}


def test_one_hot_winners_are_read_once_merged():
    hot = {
        "winner_model_a": [1, 1, 0, 0],
        "winner_model_b": [0, 0, 1, 0],
        "winner_tie": [0, 0, 0, 1],
    }
    votes = pd.DataFrame({"model_a": "x", "model_b": "y", **hot})
    with pytest.raises(rd.InputError, match="merge them"):
        rd.arena(votes)
    votes["winner"] = votes.filter(like="winner_").idxmax(axis=1).str.removeprefix("winner_")
    assert rates(rd.arena(votes))["x"] == 0.625


def test_a_side_is_not_taken_for_the_winner():
    with pytest.raises(rd.InputError, match="three different columns"):
        rd.arena(frame([("x", "y", "model_b")]), winner="model_a")
