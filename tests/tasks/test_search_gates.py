"""`threshold --gate` and `slices --gate`."""

import json
from dataclasses import replace

import pytest

import rademacher as rd
from rademacher.core.result import ONE_LOOK

SCORES, LABELS = list(range(200)), [0] * 100 + [1] * 100
REGIONS = {"region": ["EU"] * 200 + ["SA"] * 200}
EVEN, UNEVEN = [1, 1, 1, 0] * 100, [1] * 200 + [1, 0] * 100


def _table(folder, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path = folder / "table.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def _check(cli, command, status, verdict, word=None):
    gated, plain = cli(*command, "--gate"), cli(*command)
    assert (gated.status, plain.status) == (status, 0)
    assert gated.out.split("  ")[0] == (word or verdict.upper())
    assert verdict.upper() not in plain.out
    as_json = cli(*command, "--gate", "--json")
    assert as_json.status == status
    ungated = json.loads(cli(*command, "--json").out)
    assert ungated["verdict"] is None
    # A gate that is not met also warns against trying again.
    assumptions = ungated["assumptions"] + [ONE_LOOK] * bool(status)
    assert json.loads(as_json.out) == ungated | {"verdict": verdict, "assumptions": assumptions}


@pytest.mark.parametrize(
    ("recall", "status", "verdict"), [(0.9, 0, "pass"), (0.999, 3, "inconclusive")]
)
def test_threshold_gate_needs_a_certificate(cli, tmp_path, recall, status, verdict):
    path = _table(tmp_path, risk=SCORES, fraud=LABELS)
    command = ["threshold", path, "--score", "risk", "--label", "fraud", "--recall", recall]
    _check(cli, command, status, verdict)


@pytest.mark.parametrize(("correct", "status", "verdict"), [(EVEN, 0, "pass"), (UNEVEN, 3, "fail")])
def test_slices_gate_fails_on_a_finding(cli, tmp_path, correct, status, verdict):
    path = _table(tmp_path, correct=correct, **REGIONS)
    command = ["slices", path, "--score", "correct", "--by", "region"]
    _check(cli, command, status, verdict, "FAIL" if status else "NO FINDING")


def test_only_a_gate_sets_a_requirement():
    plain = rd.threshold(SCORES, LABELS, recall=0.999)
    assert plain.gates == rd.slices(UNEVEN, REGIONS).gates == ()
    assert "verdict" not in plain.to_frame().columns
    (gate,) = rd.threshold(SCORES, LABELS, recall=0.999, gate=True).gates
    assert (gate.value, gate.met) == (0.999, False)


def test_a_slices_pass_says_what_could_have_been_missed():
    result = rd.slices(EVEN, REGIONS, gate=True)
    sentence = result.view().verdict.sentence
    assert sentence.startswith("no slice was found")
    assert "of 100 examples scoring better than about" in sentence
    assert "stopped early" in replace(result, _is_complete=False).view().verdict.sentence
    few = rd.slices([1, 0], {"region": ["EU", "SA"]}, gate=True)
    assert "even a very bad one could have been missed" in few.view().verdict.sentence


@pytest.mark.parametrize(
    "make", [lambda: rd.threshold(SCORES, LABELS, recall=0.9), lambda: rd.slices(UNEVEN, REGIONS)]
)
def test_the_legend_is_clear_of_the_data(make):
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    ax = make().plot(figure.add_subplot())
    figure.draw_without_rendering()
    (legend,) = figure.legends or [ax.get_legend()]
    assert not legend.get_window_extent().overlaps(ax.get_window_extent())
