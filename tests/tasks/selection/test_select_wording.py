"""A gate's verdict leads, and statements that seem to disagree are explained."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import rademacher as rd

CLOSE = {"old": [0] * 14 + [1] * 186, "new": [1] * 14 + [0] * 5 + [1] * 181}


def words(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"require": 0.9}, "PASS"),
        ({"require": 0.96}, "INCONCLUSIVE"),
        ({"require": 0.999}, "FAIL"),
        ({"better": "lower", "require": 0.99}, "PASS"),
        ({"better": "lower", "require": 0.93}, "INCONCLUSIVE"),
        ({"better": "lower", "require": 0.5}, "FAIL"),
        ({"baseline": "old", "require_gain": -0.01}, "PASS"),
        ({"baseline": "old", "require_gain": 0.0}, "INCONCLUSIVE"),
        ({"baseline": "old", "require_gain": 0.2}, "FAIL"),
        ({"baseline": "old", "require_gain": 0.2, "require": 0.9}, "FAIL"),
    ],
)
def test_the_verdict_is_the_headline(options, word):
    result = rd.select(CLOSE, **options)
    assert repr(result).startswith(word)
    assert word in result.to_markdown().splitlines()[0]
    assert "is the pick" not in result.to_markdown()
    assert result.exit_status == (0 if word == "PASS" else 3)


def test_a_proved_loss_is_a_regression():
    result = rd.select({"old": [1] * 50, "new": [0] * 50}, baseline="old", require_gain=-0.01)
    assert (result.view().verdict.word, result.exit_status) == ("REGRESSION", 3)


def test_a_limit_is_shown_on_its_own_side_of_the_requirement():
    wanted = np.floor(rd.select(CLOSE).best.bound * 1e5) / 1e5
    sentence = rd.select(CLOSE, require=wanted).view().verdict.sentence
    assert float(sentence.split("at least ")[1].split("%")[0]) > 100 * wanted


def test_seeming_contradictions_are_explained_only_where_they_occur():
    reasons = ("by a one-sided test", "though its interval overlaps")
    close = words(rd.select(CLOSE, baseline="old", require_gain=0))
    assert all(reason in close for reason in (*reasons, "rademacher compare"))
    clear = words(rd.select({"old": [0] * 50, "new": [1] * 50}, baseline="old"))
    assert not any(reason in clear for reason in reasons)


@pytest.mark.parametrize(("better", "cell"), [("higher", 3), ("lower", 4)])
@pytest.mark.parametrize("method", ["exact", "split"])
def test_the_pick_has_one_bound_on_its_bad_side(better, cell, method):
    result = rd.select(CLOSE, better=better, method=method)
    view = result.view()
    (row,) = (row for row in view.sheets[0].rows if row[1] == result.best.name)
    assert dict(view.answer)["True score"].split()[-1] == row[cell]


def test_one_candidate_is_no_pick_unless_others_were_tried():
    alone = {"only": [1, 1, 1, 0] * 50}
    view = rd.select(alone).view()
    shown = f"{view.sentence} {view.answer} {view.sheets}".casefold()
    assert not any(word in shown for word in ("pick", "best", "*"))
    assert "the pick among 5" in words(rd.select(alone, tried=5))


def test_a_plan_is_set_apart_from_a_gate_and_from_the_rows_in_hand():
    tied = {"a": [1, 0] * 100, "b": [0, 1] * 100}
    assert "not about the requirement" in words(rd.select(tied, require=0.1))
    assert "there are enough" in words(rd.select(tied, gap=0.5))
    assert "there are enough" not in words(rd.select(tied))


@pytest.mark.parametrize("options", [{"require": 0.9}, {"baseline": "old", "require_gain": 0.9}])
def test_the_plot_marks_the_requirement_and_keeps_its_legend_off_the_data(options):
    ax = rd.select(CLOSE, ranks=True, **options).plot(Figure(layout="constrained").add_subplot())
    ax.figure.draw_without_rendering()
    assert any(list(line.get_xdata()) == [0.9, 0.9] for line in ax.lines)
    assert not ax.get_legend().get_window_extent().overlaps(ax.get_window_extent())


@pytest.mark.parametrize("command", ["select", "watch", "slices --by topic"])
@pytest.mark.parametrize(("score", "is_share"), [("cost_usd", False), ("toxicity", True)])
def test_money_is_not_written_as_a_percentage(cli, tmp_path, command, score, is_share):
    rows = [f"q{k},{'ab'[k % 2]},{(0.125, 0.625)[k % 2] + k / 10_000}" for k in range(200)]
    (path := tmp_path / "t.csv").write_text("\n".join([f"id,topic,{score}", *rows]))
    run = cli(*command.split(), path, "--score", score, "--better", "lower", "--bounds", 0, 1)
    assert run.status == 0
    assert bool(re.search(r"\d\.\d+%", run.out)) == is_share
