"""The gate's verdicts, by enumeration. benchmarks/bench_gate.py has the larger cases."""

from functools import partial
from importlib import import_module

import numpy as np
import pytest
from conftest import ROOT

import rademacher as rd


@pytest.fixture
def audit(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module("auditing.compare")


@pytest.mark.parametrize(("n", "chance"), [(1000, 0.262), (5000, 0.789)])
def test_how_often_an_equal_model_passes(audit, n, chance):
    assert audit.equal_model_passes(n, 0.08, 0.01) == pytest.approx(chance, abs=0.002)


def test_no_wrong_verdict_exceeds_delta_where_a_z_test_does(audit):
    ours = audit.wrong_verdicts(60, 0.05, 0.05)
    assert 0.04 < ours["pass"] <= 0.05
    assert 0.03 < ours["regression"] <= 0.05
    assert audit.wrong_verdicts(60, 0.05, 0.05, audit.z_test)["pass"] > 0.1


@pytest.mark.parametrize("accepted", [["pass"], ["pass", "inconclusive"]])
def test_the_boundary_walk_agrees_with_trying_every_table(audit, accepted):
    n, verdict = 9, partial(audit.ours, n=9, margin=0.1, delta=0.2)
    boundary = audit.most_losses(verdict, accepted, n, np.arange(n + 1))
    for wins in range(n + 1):
        for losses in range(n - wins + 1):
            assert (verdict(wins, losses) in accepted) == (losses <= boundary[wins])


@pytest.mark.parametrize(("n", "verdict"), [(298, "inconclusive"), (299, "pass")])
def test_identical_runs_pass_from_299(n, verdict):
    same = np.arange(n) % 2
    assert rd.compare({"old": same, "new": same}, margin=0.01).verdict == verdict


def test_needed_decides_four_times_in_five(audit):
    needed = rd.compare(audit.table(10, 10, 500), old="0", new="1", margin=0.015).needed
    assert 0.78 < audit.equal_model_passes(needed, 0.04, 0.015) < 0.86
