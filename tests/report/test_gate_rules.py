"""What holds for every gate: its truth value, and what its verdict says."""

import numpy as np
import pytest

import rademacher as rd

ROWS = np.arange(400)
GOOD, BAD = 1 * (ROWS % 10 < 9), 1 * (ROWS % 10 < 4)
RISKS = {"risk": ROWS / 400, "fraud": 1 * (ROWS >= 200)}
GATES = {
    "compare": lambda met: rd.compare({"old": BAD if met else GOOD, "new": BAD}, margin=0.05),
    "race": lambda met: rd.race({"old": BAD if met else GOOD, "new": BAD}, margin=0.2),
    "require": lambda met: rd.select({"a": GOOD}, require=0.5 if met else 0.89),
    "require_gain": lambda met: rd.select(
        {"a": BAD, "b": GOOD}, baseline="a", require_gain=0.1 if met else 0.49
    ),
    "quantiles": lambda met: rd.quantiles(ROWS, 0.5, require=300 if met else 200),
    "threshold": lambda met: rd.threshold(
        RISKS, score="risk", label="fraud", recall=0.9 if met else 0.999, gate=True
    ),
    "slices": lambda met: rd.slices(
        {"correct": GOOD if met else np.sort(BAD), "topic": ["a"] * 200 + ["b"] * 200},
        score="correct",
        by="topic",
        gate=True,
    ),
}


def headline(result):
    return str(result).splitlines()[0]


@pytest.mark.parametrize("name", GATES)
def test_a_result_is_true_only_if_its_gate_is_met(name):
    assert GATES[name](met=True)
    assert not GATES[name](met=False)


def test_a_result_with_no_gate_is_true():
    assert rd.select({"a": 0 * BAD})
    assert rd.threshold(RISKS, score="risk", label="fraud", recall=0.999)


def test_one_unmet_gate_of_two_makes_a_result_false():
    result = rd.select({"a": BAD, "b": GOOD}, require=0.5, baseline="a", require_gain=0.49)
    assert result.require
    assert not result.require_gain
    assert not result


@pytest.mark.parametrize("name", GATES)
def test_only_a_race_may_go_on_until_it_passes(name):
    assumptions = GATES[name](met=False).assumptions
    warnings = [line for line in assumptions if "number of examples was fixed" in line]
    assert len(warnings) == (0 if name == "race" else 1)


@pytest.mark.parametrize("met", [True, False])
@pytest.mark.parametrize(("name", "score"), [("slices", "correct"), ("threshold", "risk")])
def test_a_verdict_names_its_score(name, score, met):
    assert score in headline(GATES[name](met))


def test_finding_no_slice_is_not_called_a_pass():
    result = GATES["slices"](met=True)
    assert headline(result).startswith("NO FINDING")
    assert result.exit_status == 0


@pytest.mark.parametrize("method", ["bootstrap", "calibrated"])
def test_an_approximate_pass_says_so_in_its_headline(method):
    result = rd.select({"a": GOOD, "b": BAD}, method=method, require=0.5)
    assert headline(result).startswith("PASS")
    assert "approximate" in headline(result)


@pytest.mark.parametrize("rate", ["precision", "recall"])
def test_only_precision_depends_on_how_common_positives_are(rate):
    result = rd.threshold(RISKS, score="risk", label="fraud", **{rate: 0.9})
    assert any("as common" in line for line in result.assumptions) == (rate == "precision")
