"""The reference lists the public names, and they are what it says."""

import re
import subprocess
import sys
from runpy import run_path

import numpy as np
import pytest
from conftest import ROOT

import rademacher as rd

REFERENCE = ROOT / "docs/reference"
ENTRIES = [
    (name, page.name)
    for page in (REFERENCE / "python").glob("*.md")
    for name in re.findall(r"^::: rademacher\.(\w+)$", page.read_text("utf-8"), re.MULTILINE)
]


def test_the_reference_has_one_entry_for_each_public_name():
    assert sorted(name for name, _ in ENTRIES) == sorted(rd.__all__)


def test_the_index_links_each_name_to_its_entry():
    fill = run_path(ROOT / "docs/hooks/generated.py")["on_page_markdown"]
    index = fill((REFERENCE / "api.md").read_text("utf-8"))
    assert set(re.findall(r"\[`(\w+)`\]\(python/(\S+)#rademacher\.\1\)", index)) == set(ENTRIES)


@pytest.mark.parametrize("name", rd.__all__)
def test_each_name_loads(name):
    assert getattr(rd, name).__name__ == name


def test_the_names_load_no_numpy_until_used():
    code = "import sys, rademacher.cli.app; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("missing", ["worst", "drop"])
@pytest.mark.parametrize("group", [None, "topic"])
def test_a_table_on_disk_has_the_same_scores(tmp_path, as_if_large, missing, group):
    rows = [f"q{i},t{i // 4},{i % 2},{'' if i % 7 == 0 else i % 3 / 2}" for i in range(60)]
    path = tmp_path / "scores.csv"
    path.write_text("\n".join(["id,topic,a,b", *rows, ""]))
    whole = rd.read(path, missing=missing, group=group)
    as_if_large(200)
    parts = rd.read(path, missing=missing, group=group)
    for name in ("values", "best_case", "names", "n", "filled", "dropped", "grouped_by"):
        np.testing.assert_array_equal(getattr(parts, name), getattr(whole, name), name)


def test_a_complexity_or_a_bound_converts_to_its_figure():
    points = np.arange(12.0)
    family = rd.Intervals(points)
    figures = [
        (rd.exact(family), "value"),
        (rd.upper_bound(family), "value"),
        (rd.monte_carlo(family, draws=8), "mean"),
        (rd.certify(family), "deviation"),
        (rd.population_complexity(family), "estimate"),
        (rd.best_rule(family, points > 5), "bound"),
        (rd.pac_bayes(0.1, 2, 100), "bound"),
    ]
    assert [float(result) for result, _ in figures] == [getattr(*each) for each in figures]
    with pytest.raises(rd.InputError):
        rd.hoeffding(10, deviation=rd.exact(family))


def test_a_pass_is_short_and_ends_with_its_assumption(cli, tmp_path):
    (path := tmp_path / "t.csv").write_text("old,new\n1,0\n0,1\n" + "1,1\n" * 900)
    run = cli("compare", path, "--margin", 0.01)
    assert run.status == 0
    assert len((run.out + run.err).splitlines()) <= 12
    assert run.out.splitlines()[-1].startswith("Examples are independent")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_knows_commands_and_flags(cli, shell):
    run = cli("completion", "--shell", shell)
    assert run.status == 0
    assert all(word in run.out for word in ("arena", "allow-inconclusive"))
