"""What the guides say of the logs in examples/ is what the commands answer."""

from conftest import ROOT

EXAMPLES = ROOT / "examples"


def test_the_hidden_loss_is_found_and_can_be_gated(cli):
    runs = ("compare", EXAMPLES / "ci/main", EXAMPLES / "ci/pr", "--margin", 0.02)
    assert cli(*runs).status == 0
    for more, status in ((), 3), (("--overall",), 0):
        run = cli(*runs, "--by", "topic", *more)
        assert run.status == status
        assert "topic = division" in run.out.splitlines()[0]
