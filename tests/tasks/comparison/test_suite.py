"""Several checks with one verdict."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rademacher as rd
from rademacher.inequalities.binomial import clopper_pearson_upper
from rademacher.io import delimited

N = 2000
ROW = np.arange(N)
OLD = {
    "id": ROW,
    "task": np.where(ROW % 10, "maths", "safety"),
    "correct": (np.random.default_rng(0).random(N) < 0.8) * 1,
    "cost_usd": np.random.default_rng(1).uniform(0, 0.04, N),
}
UNSAFE = OLD | {"correct": np.where(ROW % 30, OLD["correct"], 0)}
CHECKS = """
[[check]]
name = "quality"
score = "correct"
margin = 0.05

[[check]]
name = "safety"
score = "correct"
where = "task=safety"
allow_inconclusive = true

[[check]]
name = "cost"
score = "cost_usd"
better = "lower"
bounds = [0, 1]
"""


@pytest.fixture
def gate(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(new, checks=CHECKS, *flags, margin=0.01):
        for name, run in ("main", OLD), ("pr", new):
            pd.DataFrame(run).to_csv(f"{name}.csv", index=False)
        Path("checks.toml").write_text(checks, encoding="utf-8")
        return cli(
            "compare", "main.csv", "pr.csv", "--checks", "checks.toml", "--margin", margin, *flags
        )

    return call


@pytest.mark.parametrize(
    ("new", "margin", "status", "headline"),
    [
        (OLD, 0.02, 0, "PASS  pr passes 3 of 3 checks"),
        (OLD, 0.01, 0, "PASS  pr passes 2 of 3 checks; undecided, and allowed to be: safety"),
        (OLD, 0.001, 4, "INCONCLUSIVE  pr is undecided on 1 of 3 checks: cost"),
        (UNSAFE, 0.001, 3, "REGRESSION  pr fails 1 of 3 checks: safety"),
    ],
)
def test_one_verdict_and_one_status(gate, new, margin, status, headline):
    run = gate(new, margin=margin)
    assert (run.status, run.out.splitlines()[0]) == (status, headline)


def test_a_lower_limit_takes_delta_and_the_upper_limits_share_it():
    same = {"main": [1] * 100, "pr": [1] * 100}
    suite = rd.compare(same, checks=[{}] * 5, margin=0.05)
    for check in suite.checks:
        assert check.gain.low == pytest.approx(-clopper_pearson_upper(0, 100, delta=0.05), abs=1e-5)
        assert check.gain.high == pytest.approx(clopper_pearson_upper(0, 100, delta=0.01), abs=1e-5)
    assert sum(spend.delta for spend in suite.ledger[-1].spends) == pytest.approx(0.05)
    assert suite
    assert not rd.compare(same, checks=[{}, {"margin": 0.001}], margin=0.05)


@pytest.mark.parametrize(
    "keys", [{"score": "correct", "by": "task"}, {"column": "cost_usd", "quantile": 0.5}]
)
def test_every_kind_of_check_pays_its_share(keys):
    suite = rd.compare(OLD, UNSAFE, checks=[keys] * 2, margin=0.01)
    alone = [rd.compare(OLD, UNSAFE, margin=0.01, delta=delta, **keys) for delta in (0.05, 0.025)]
    check = suite.checks[0]
    assert (check.gain.low, check.gain.high) == (alone[0].gain.low, alone[1].gain.high)
    assert check.worse == alone[1].worse


def test_each_file_is_parsed_once(gate, monkeypatch, as_if_large):
    as_if_large(20_000)
    calls, read = [], delimited.RowParser.read
    monkeypatch.setattr(
        delimited.RowParser, "read", lambda *given: calls.append(given) or read(*given)
    )
    gate(OLD, CHECKS[: CHECKS.index("[[check]]", 5)])
    for_one = len(calls)
    gate(OLD)
    assert len(calls) == 2 * for_one


def test_a_condition_adds_to_the_default_one(gate):
    run = gate(OLD, CHECKS, "--where", "id!=0", "--json")
    assert [check["n"] for check in json.loads(run.out)["checks"]] == [1999, 199, 1999]


def test_every_format_has_the_checks(gate):
    hostile = "\ufeffversion = 1" + CHECKS.replace("quality", "<b>$q|u$</b>")
    outputs = [
        word for kind in ("md", "html", "csv", "png") for word in ("--output", f"out.{kind}")
    ]
    assert gate(UNSAFE, hostile, *outputs).status == 3
    assert pd.read_csv("out.csv")["verdict"].tolist() == ["pass", "regression", "pass"]
    assert all("<b>$q" not in Path(f"out.{kind}").read_text("utf-8") for kind in ("md", "html"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("margin =", "margn =", "'quality': 'margn' is no key. The nearest are 'margin'"),
        ('"safety"\n', '"cost"\n', "two checks named 'cost'"),
        ("task=safety", "task=law", "'safety': Column 'task' of main.csv never holds 'law'"),
        ("= true", '= "false"', "allow_inconclusive takes true or false"),
        ("margin = 0.05", "margin = true", "margin takes a value"),
        ("[0, 1]", '"wide"', "'cost': bounds"),
        ('better = "lower"', "", 'Lower is better:\n    better = "lower"'),
        ('[[check]]\nname = "quality"\nscore = "correct"', "", "'margin' outside any check"),
        ("[[check]]", "[[check]", "cannot be read as TOML"),
        (CHECKS, "version = 2" + CHECKS, "has version '2'"),
        (CHECKS, "# none", "has 0 checks"),
    ],
)
def test_bad_checks_are_named(gate, old, new, message):
    run = gate(OLD, CHECKS.replace(old, new))
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_a_check_needs_a_margin():
    with pytest.raises(rd.InputError, match="'check 1': It needs a margin"):
        rd.compare(OLD, OLD, checks=[{"score": "correct"}])


def test_a_plan_shares_the_chance_of_failing_and_names_the_hardest_check(gate, cli):
    new = OLD | {"correct": OLD["correct"] ^ (ROW % 13 == 0)}
    gate(new, CHECKS + 'relative = true\nmargin = 0.1\n[[check]]\nscore = "correct"\nwins = true')
    run = cli("plan", "main.csv", "pr.csv", "--checks", "checks.toml", "--margin", 0.01, "--json")
    plan = json.loads(run.out)
    quality, cost = plan["checks"]
    assert quality["n"] == rd.sample_size(OLD, new, score="correct", margin=0.05, power=0.9).n
    assert cost["margin"] == pytest.approx(0.1 * OLD["cost_usd"].mean())
    assert (plan["needs_most"], plan["n"], plan["unsized"]) == ("cost", cost["n"], ["check 4"])
    assert (
        cli(
            "plan",
            "main.csv",
            "pr.csv",
            "--checks",
            "checks.toml",
            "--margin",
            0.01,
            "--output",
            "p.png",
        ).status
        == 0
    )


P95 = '[[check]]\nname = "p95"\ncolumn = "cost_usd"\nquantile = 0.95\n'


def test_a_plan_claims_only_the_checks_that_it_sized(gate):
    gate(OLD, CHECKS + P95)
    view = rd.sample_size("main.csv", "pr.csv", checks="checks.toml", margin=0.01).view()
    assert view.title.endswith("2 of 3 required checks")
    assert "passes the 2 sized checks 80%" in dict(view.answer)["Then"]
    pilot = {"main": [1, 0] + [1] * 98, "pr": [0, 1] + [1] * 98}
    plan = rd.sample_size(pilot, checks=[{"name": "a", "margin": 0.01}])
    assert plan.view().sheets[0].rows == [("a", "100", "1,600", "16.0")]


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        (P95.replace("column", "score"), "its place, name the values with the key 'column'"),
        (P95 + 'margin = "150ms"', "Give the key 'margin' as a plain number"),
        (CHECKS.replace("[0, 1]", "[0, 0.01]"), "with bounds = [LOW, HIGH]"),
    ],
)
def test_a_way_out_is_one_for_the_file(gate, checks, message):
    assert message in gate(OLD, checks).err


def test_a_default_that_a_check_cannot_use_moves_to_the_others(gate):
    refused = gate(OLD, CHECKS + P95, "--missing", "worst")
    assert "write it only in the checks that it is for" in refused.err
    assert gate(OLD, CHECKS + 'missing = "worst"\n' + P95, margin=0.02).status == 0


def test_a_cost_is_led_to_a_tight_range_and_is_no_percentage():
    cost = {"score": "cost_usd", "margin": 0.001}
    for direction in {}, {"better": "lower"}:
        with pytest.raises(rd.InputError, match=r"tightest range.*relative=True"):
            rd.compare(OLD, OLD, **cost, **direction)
    cost["better"] = "lower"
    loose = rd.compare(OLD, OLD, bounds=(0, 1), **cost)
    assert "lowest tenth of the range" in " ".join(loose.notes)
    assert dict(loose.view().answer)["Observed"] == "old 0.0201, new 0.0201"
    assert "point" not in str(loose) + str(rd.sample_size(OLD, OLD, bounds=(0, 1), **cost))
    tight = rd.compare(OLD, OLD, bounds=(0, 0.05), **cost | {"margin": 0})
    assert (tight.verdict, "tenth" in " ".join(tight.notes)) == ("inconclusive", False)


def test_the_keys_that_a_question_offers_can_be_pasted(tmp_path):
    (path := tmp_path / "checks.toml").write_text('[[check]]\nscore = "cost_usd"\n')
    with pytest.raises(rd.InputError) as refused:
        rd.compare(OLD, OLD, checks=path, margin=0.01)
    keys = str(refused.value).partition("no score can pass 1:")[2]
    path.write_text(path.read_text() + keys)
    assert rd.compare(OLD, OLD, checks=path, margin=0.01).checks[0].better == "lower"


def test_a_plan_refuses_an_optional_check_that_an_equal_model_fails():
    def plan(margin):
        checks = [{"margin": 0.05}, {"margin": margin, "allow_inconclusive": True}]
        return rd.sample_size(OLD, UNSAFE, checks=checks, score="correct")

    assert len(plan(0).checks) == 1
    with pytest.raises(rd.InputError, match="margin is negative"):
        plan(-0.03)
