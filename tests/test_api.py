"""The reference lists the public names, and they are what it says."""

import re
import subprocess
import sys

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
    index = (REFERENCE / "api.md").read_text("utf-8")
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
