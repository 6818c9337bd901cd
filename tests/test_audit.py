"""The quick audit passes, covers every method through the public interface, and can fail."""

import ast
import csv
import re
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import get_args

import pytest
from conftest import ROOT

import rademacher as rd
from rademacher.core import options

BENCHMARKS = ROOT / "benchmarks"


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return import_module


def test_quick_audit_passes_on_every_method_without_peers():
    command = [sys.executable, "-X", "importtime", BENCHMARKS / "audit.py", "--quick"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr[-2000:]
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "sklearn" in imported
    assert not imported & {"arch", "mapie", "statsmodels"}

    routes = [name for name in get_args(options.ModelMethod) if name != "coded"]
    expected = {
        "select: best": get_args(options.MeanMethod),
        "select: intervals": get_args(options.MeanMethod),
        "select: contenders": get_args(options.MeanMethod),
        "select: gains": ["exact", "betting"],
        "plan: accuracy": get_args(options.PlanMethod),
        "cdf: band": get_args(options.BandMethod),
        "slices: findings": ["default"],
        "arena: rates and ranks": ["bounded sums"],
        "complexity: finite": [form for form in get_args(options.Form) if form != "growth"],
        "guards: own model": ["words as features", "batch statistics"],
        "guards: fresh rows": ["seen rows", "copied rows", "repeated ids"],
        "guards: own data": ["float32 threshold", "gaps in a gain", "reordered series"],
        "model: error rate": ["holdout"],
        "model: training": [*routes, "coded"] if find_spec("torch") else routes,
    } | {f"threshold: {rate}": ["default"] for rate in get_args(options.Rate)}
    assert re.search(r"\| certify: [^|]+ \| growth \|", run.stdout)
    for statement, methods in expected.items():
        for method in methods:
            assert f"| {statement} | {method} |" in run.stdout


def test_an_uncorrected_method_labelled_proved_fails_the_audit(load, capsys):
    trials, select = load("auditing.trials"), load("auditing.select")
    method = trials.Method("uncorrected", select.uncorrected)
    cells = trials.measure("select", [method], [select.equal_candidates(30)], select.judge)
    assert load("audit").publish(cells) == 1
    assert "FAILED: select, best, uncorrected" in capsys.readouterr().out
    assert load("audit").publish([replace(cell, label="control") for cell in cells]) == 0


def test_a_control_that_does_not_fail_fails_the_audit(load, capsys):
    cell = load("auditing.trials").Cell("test", "mean", "lax", "control", "case", 0.2, 0.25, 100)
    assert load("audit").publish([cell]) == 1
    assert "FAILED: the control did not fail: test, mean, lax" in capsys.readouterr().out
    assert load("audit").publish([cell, replace(cell, case="harder", rate=0.6)]) == 0


def test_a_gate_that_always_passes_fails_the_audit(load, monkeypatch):
    honest = rd.compare
    monkeypatch.setattr(rd, "compare", lambda *a, **k: replace(honest(*a, **k), verdict="pass"))
    (cell,) = load("auditing.judging").broken(load("auditing.compare").cells(quick=True))
    assert (cell.statement, cell.rate) == ("pass", pytest.approx(1))


def test_untried_samples_are_no_miss_rate_but_count_against_a_proved_method(load):
    judging = load("auditing.judging")
    cell = load("auditing.trials").Cell("test", "mean", "m", "proved", "c", 0.05, 0, untried=1e-6)
    assert judging.describe(cell).endswith(": 0, exact but for untried samples of chance 1e-06")
    assert not judging.broken([cell])
    assert judging.broken([replace(cell, untried=0.06)])
    assert judging.toothless([replace(cell, untried=0.06, label="control")])


def test_topics_run_alone(tmp_path):
    def audit(*topics):
        command = [sys.executable, BENCHMARKS / "audit.py", "--quick", *topics]
        return subprocess.run(command, capture_output=True, text=True)

    run = audit("seal", "--output", tmp_path / "audit.csv")
    assert run.returncode == 0, run.stdout + run.stderr
    assert set(re.findall(r"^\| (\w+):", run.stdout, re.MULTILINE)) == {"seal"}
    saved = list(csv.reader((tmp_path / "audit.csv").read_text().splitlines()))
    assert [f"| {' | '.join(row)} |" for row in saved] == run.stdout.split("\n\n")[0].splitlines()
    run = audit("sael")
    assert run.returncode == 2
    assert "no topic is named sael" in run.stderr


def internals_in(source):
    """Return what a module takes from the package beyond its public names and its command."""
    taken = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                taken |= {each.name for each in names}
            case ast.ImportFrom(module, names):
                taken |= {f"{module}.{each.name}" for each in names}
            case ast.Attribute(ast.Name("rd" | "rademacher"), name):
                taken.add(f"rademacher.{name}")
            case ast.Attribute(_, name) if re.match("_[^_]", name):
                taken.add(f"rademacher.{name}")
    public = {f"rademacher.{name}" for name in rd.__all__} | {"rademacher.cli.app.run"}
    return {name for name in taken if name.startswith("rademacher.")} - public


def test_the_audit_uses_only_the_public_interface():
    for line in ("from rademacher.io import read", "import rademacher.io", "rd.io", "result._row"):
        assert internals_in(line)
    for path in (BENCHMARKS / "audit.py", *(BENCHMARKS / "auditing").glob("*.py")):
        assert not internals_in(path.read_text(encoding="utf-8")), path.name


def test_enumeration_gives_the_exact_rate_at_the_worst_truth(load):
    trials = load("auditing.trials")
    method = trials.Method("largest seen", lambda sample, delta, seed: sample.max())
    (cell,) = trials.measure(
        "test", [method], [trials.coin(3, 0.2)], lambda bound, p: {"mean": (p > bound, 0)}
    )
    assert cell.rate == pytest.approx(0.999**3)
    assert load("auditing.judging").broken([cell]) == [cell]


def test_the_verdict_allows_for_the_number_of_cells(load):
    broken = load("auditing.judging").broken
    # 32 misses in 100 at a rate of 0.2 have a p-value of 0.003.
    unlucky = load("auditing.trials").Cell("test", "mean", "m", "proved", "case", 0.2, 0.32, 100)
    assert broken([unlucky]) == [unlucky]
    assert broken([unlucky, *[replace(unlucky, rate=0.1)] * 9]) == []
