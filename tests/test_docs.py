"""Every example in the manual runs."""

import re
import shlex
import shutil

import pytest
from conftest import ROOT

import rademacher as rd

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    if "torch" in "".join(code for _, code in BLOCK.findall(page.read_text())):
        pytest.importorskip("torch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True) or [""]
            if program == "rademacher":
                run = cli(*arguments)
                assert run.status == 0, f"{line}\n{run.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#\s]+\.\w+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


REFUSALS = re.findall(
    r"```csv\n(.*?)```\n\n```console\n\$ rademacher (.*?)\n\$ rademacher (.*?)\n",
    (ROOT / "docs/guides/refusals.md").read_text(),
    re.DOTALL,
)


@pytest.mark.parametrize(("table", "refused", "answered"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_each_common_refusal_has_its_way_out(table, refused, answered, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(table)
    assert cli(*refused.split()).status == 2
    assert cli(*answered.split()).status in (0, 4)


def test_the_changelog_leads_with_this_version():
    released = re.findall(r"^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
    assert released[0] == rd.__version__
