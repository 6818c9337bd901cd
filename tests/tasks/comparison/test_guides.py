"""What the guides say of the logs in examples/ is what the commands answer."""

import re

from conftest import ROOT

EXAMPLES = ROOT / "examples"


def test_the_hidden_loss_is_found_and_can_be_gated(cli):
    runs = ("compare", EXAMPLES / "ci/main", EXAMPLES / "ci/pr", "--margin", 0.02)
    assert cli(*runs).status == 0
    for more, status in ((), 3), (("--overall",), 0):
        run = cli(*runs, "--by", "topic", *more)
        assert run.status == status
        assert "topic = division" in run.out.splitlines()[0]


def test_the_suites_guide_quotes_its_checks_and_its_comment(cli, tmp_path):
    guide = (ROOT / "docs/guides/suite.md").read_text()
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", guide, re.MULTILINE | re.DOTALL))
    checks, comment = EXAMPLES / "suite/checks.toml", tmp_path / "comment.md"
    assert blocks["toml"] == checks.read_text()
    runs = ("compare", EXAMPLES / "suite/main", EXAMPLES / "suite/pr")
    assert cli(*runs, "--checks", checks, "--output", comment).status == 3
    assert comment.read_text().startswith(blocks["markdown"])
    assert cli(*runs, "--margin", 0.02).status == 0
