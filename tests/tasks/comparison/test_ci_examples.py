"""The workflow's commands and the pytest example in examples/ci run."""

import re
import runpy
import shlex
import shutil
import textwrap

import pytest
from conftest import ROOT

EXAMPLES = ROOT / "examples" / "ci"
WORKFLOW = (EXAMPLES / "gate.yml").read_text()


def arrange(folder, main, pr):
    shutil.copytree(EXAMPLES / main, folder / "main")
    shutil.copytree(EXAMPLES / pr, folder / "pr")


@pytest.mark.parametrize(
    ("order", "word", "status"), [(("main", "pr"), "PASS", 0), (("pr", "main"), "REGRESSION", 3)]
)
def test_the_workflow_has_a_comment_to_post_either_way(
    cli, tmp_path, monkeypatch, order, word, status
):
    arrange(tmp_path / "logs", *order)
    monkeypatch.chdir(tmp_path)
    (command,) = re.findall(r"^\s*(?:run: )?rademacher (.*)", WORKFLOW, re.MULTILINE)
    assert cli(*shlex.split(command)).status == status
    (posted,) = re.findall(r"--body-file ([\w.]+)", WORKFLOW)
    assert word in (tmp_path / posted).read_text().splitlines()[0]
    assert f"!cancelled() && hashFiles('{posted}')" in WORKFLOW


def test_the_pytest_example_passes_and_can_fail(tmp_path):
    name = "test_the_new_version_is_not_worse"
    runpy.run_path(str(EXAMPLES / "test_gate.py"))[name]()
    arrange(tmp_path, "pr", "main")
    swapped = shutil.copy(EXAMPLES / "test_gate.py", tmp_path)
    with pytest.raises(AssertionError, match="REGRESSION"):
        runpy.run_path(str(swapped))[name]()


def test_the_workflow_installs_this_package_from_a_path():
    assert re.findall(r"pip install (.*)", WORKFLOW) == ['inspect-ai "$RADEMACHER"']
    assert re.search(r"^  RADEMACHER: \./", WORKFLOW, re.MULTILINE)


def test_the_guide_quotes_the_workflow():
    guide = (ROOT / "docs/guides/compare.md").read_text()
    (steps,) = re.findall(r"^```yaml\n(.*?)^```", guide, re.MULTILINE | re.DOTALL)
    assert textwrap.indent(steps, " " * 6) in WORKFLOW


def test_the_guides_hidden_loss_is_found_and_can_be_gated(cli):
    runs = ("compare", EXAMPLES / "main", EXAMPLES / "pr", "--margin", 0.02)
    assert cli(*runs).status == 0
    for more, status in ((), 3), (("--overall",), 0):
        run = cli(*runs, "--by", "topic", *more)
        assert run.status == status
        assert "topic = division" in run.out.splitlines()[0]
