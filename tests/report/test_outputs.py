import csv
import io
import json
import sys
from decimal import Decimal

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import rademacher as rd
from rademacher.core.formatting import Scale, confidence
from rademacher.report.terminal import show

AWKWARD = ["=1+1", "svm[rbf]", "loss[/x]", ":smile:", "cost_$_per_$", "_a_|*b*", "<b>x</b>"]


@pytest.fixture
def awkward():
    names = [*AWKWARD, "red\x1b[31m\nline"]
    return rd.select(rd.Scores(np.random.default_rng(0).random((50, len(names))), names))


def test_names_stay_text_in_the_terminal(awkward):
    text = str(awkward)
    assert all(name in text for name in AWKWARD)
    assert r"red\x1b[31m\nline" in text


def test_names_stay_text_in_markdown(awkward, tmp_path):
    rd.save(awkward, tmp_path / "out.md")
    tokens = MarkdownIt().enable("table").parse((tmp_path / "out.md").read_text())
    cells = [tokens[i + 1].children for i, token in enumerate(tokens) if token.type == "td_open"]
    assert set(AWKWARD) <= {cell[0].content for cell in cells if len(cell) == 1}


def test_names_stay_text_in_csv_and_exact_in_json(awkward, tmp_path):
    rd.save(awkward, tmp_path / "out.csv")
    rd.save(awkward, tmp_path / "out.JSON")
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    saved = json.loads((tmp_path / "out.JSON").read_text())
    assert saved == awkward.to_dict()
    formula = next(c for c in saved["candidates"] if c["name"] == "=1+1")
    assert float(rows["'=1+1"]["low"]) == formula["low"]


def test_names_stay_text_in_plots(awkward, tmp_path):
    ax = awkward.plot(Figure().add_subplot())
    ax.figure.savefig(tmp_path / "own.png")
    assert set(AWKWARD) <= {label.get_text() for label in ax.get_yticklabels()}
    rd.save(awkward, tmp_path / "out.svg")
    assert "<svg" in (tmp_path / "out.svg").read_text()


PRICE = "$1_$2 x"
DRAWS = np.random.default_rng(0).random(60)
PRICED = {PRICE: DRAWS < 0.9, "b": DRAWS < 0.2}
SCORED = {PRICE: DRAWS, "y": DRAWS > 0.5}
GATE = {"margin": 0.1, "old": "b", "new": PRICE, "rng": 0}


@pytest.mark.parametrize(
    "make",
    [
        lambda: rd.race(PRICED, rng=0),
        lambda: rd.race(PRICED, **GATE),
        lambda: rd.select(PRICED),
        lambda: rd.quantiles(SCORED, 0.5, column=PRICE),
    ],
)
def test_dollar_signs_are_drawn_as_they_are_written(make, tmp_path):
    result = make()
    result.plot(Figure().add_subplot()).figure.savefig(tmp_path / "own.png")
    rd.save(result, tmp_path / "out.html")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        rd.save(result, tmp_path / "out.svg")
    drawn = (tmp_path / "out.svg").read_text("utf-8")
    assert "\\$" not in drawn
    assert "$1_$2" in drawn


@pytest.mark.parametrize(("encoding", "rule"), [("cp1252", "-"), ("ascii", "-"), ("utf-8", "─")])
def test_a_result_prints_in_any_encoding(monkeypatch, encoding, rule):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding))
    sys.stdout.write(str(result := rd.select(PRICED)))
    show(result)
    sys.stdout.write(str(rd.upper_bound(rd.Thresholds(DRAWS) | rd.Intervals(DRAWS))))
    assert written.getvalue().decode(encoding).count("\n" + rule * 20) == 2


@pytest.mark.parametrize("suffix", ["json", "csv", "md", "png"])
def test_plans_can_be_saved(suffix, tmp_path):
    for index, plan in enumerate([rd.sample_size(epsilon=0.1), rd.sample_size(np.eye(20, 2))]):
        rd.save(plan, tmp_path / f"{index}.{suffix}")
    assert [path.stat().st_size > 50 for path in tmp_path.iterdir()] == [True, True]


def test_many_long_names_fit_80_columns():
    names = [f"{'organisation/model-' * 6}{k}" for k in range(5000)]
    lines = str(rd.select(rd.Scores(np.eye(20, 5000), names))).splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 130
    assert any("4,970 more" in line for line in lines)


def test_a_vacuous_bound_says_so():
    result = rd.select(np.eye(3), method="hoeffding")
    assert result.vacuous
    assert "vacuous" in str(result)


@given(st.floats(0, 1), st.integers(1, 5))
def test_bounds_are_rounded_outward(value, decimals):
    scale = Scale(decimals, percent=True)
    down, up = (Decimal(text[:-1]) / 100 for text in (scale.down(value), scale.up(value)))
    assert float(down) <= value <= float(up)
    assert up - down <= Decimal(10) ** -(decimals + 2)


@pytest.mark.parametrize(
    ("delta", "text"), [(0.05, "95% "), (0.1, "90% "), (1e-4, "99.99% "), (1e-9, "1 - 1e-09")]
)
def test_confidence_is_never_rounded_up(delta, text):
    assert text in confidence(delta)
