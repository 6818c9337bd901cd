"""What a complexity's answers and errors tell their reader."""

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.core import flags

X = np.random.default_rng(0).uniform(-1, 1, (600, 3))
FRAME = pl.DataFrame(X, schema=["a", "b", "c"])


def test_an_upper_bound_rounds_up_and_an_estimate_says_about():
    lines = dict(rd.certify(rd.Halfspaces(X)).view().answer)
    assert lines["Complexity"] == "0.2456 (an upper bound)"
    assert lines["Closed form"] == "at most 0.2456"
    assert dict(rd.certify(FRAME, kind="l2").view().answer)["Complexity"].startswith("about 0.")


@pytest.mark.parametrize(
    "build",
    [
        lambda bounds: rd.L1Ball(X, bounds=bounds),
        lambda bounds: rd.L2Ball(X, bounds=bounds),
        lambda bounds: rd.KernelBall(np.eye(20), bounds=bounds),
    ],
)
def test_a_ball_gives_the_rule_for_its_range_and_no_figure_to_copy(build):
    with pytest.raises(rd.InputError, match=r"takes values outside.* any input could have"):
        build((-0.5, 0.5))
    assert build((-(3**0.5), 3**0.5)).bounds is not None


def test_ties_are_named_as_the_reason_for_no_formula():
    tied = np.arange(50) // 2
    with pytest.raises(rd.InputError, match=r"intervals with tied values \(25 of 50"):
        rd.exact(rd.Intervals(tied))
    with pytest.raises(rd.InputError, match="for unions of 2 intervals, and"):
        rd.exact(rd.Intervals(tied, count=2))


def test_a_complexity_formats_as_its_figure():
    found = rd.exact(rd.Thresholds([1, 2]))
    assert (f"{found:.3f}", f"{found}") == ("0.375", repr(found))


def test_only_a_tree_of_rules_speaks_of_those_below():
    assert "below" not in repr(rd.upper_bound(rd.L2Ball(X)).derivation.sheet())
    assert "below" in repr(rd.upper_bound(2 * rd.L2Ball(X)))


def test_messages_fit_the_class_and_name_flags():
    with pytest.raises(TypeError, match=r"L2Ball\(X\)"):
        rd.certify(X, kind="l2")
    with flags.running(("complexity",)):
        notes = " ".join(rd.certify(FRAME.rename({"c": "label"}), kind="l2").notes)
        with pytest.raises(rd.InputError, match="use --class l2"):
            rd.certify(FRAME, kind="kernel")
        with pytest.raises(rd.InputError, match=r"declared bounds\. Use --method tight"):
            rd.certify(FRAME, kind="l2", method="growth")
    assert "--exclude label" in notes
    assert "any input could have" in notes
    assert "finite" not in notes
