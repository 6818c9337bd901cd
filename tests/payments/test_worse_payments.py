"""What the search for worse slices pays for: columns, levels and ranges, but no tiny slice."""

import numpy as np
import pytest
from payments.reference_limits import gaffke_limits

import rademacher as rd

DELTA = 0.06
LOST, TIED, WON = 40, 55, 5


def table(**columns):
    """The first 100 of 404 rows hold every difference."""
    counts = [LOST, TIED, WON, 304]
    return {
        "old": np.repeat([1, 1, 0, 1], counts),
        "new": np.repeat([0, 1, 1, 1], counts),
    } | columns


TASK = np.repeat(["a", "b", "c", "tiny", "tinier"], [100, 150, 150, 3, 1])
HALF = np.tile(["even", "odd"], 202)


@pytest.mark.parametrize(
    ("columns", "options", "name", "shares"),
    [
        ({"task": TASK}, {"strata": "task"}, "task = a", 3),
        ({"task": TASK}, {"by": "task"}, "task = a", 3),
        ({"task": TASK, "half": HALF}, {"by": ["task", "half"]}, "task = a", 2 * 3),
        ({"task": TASK, "half": HALF}, {"strata": "task", "by": "half"}, "task = a", 2 * 3),
        ({"x": np.r_[:100, 100, 100:403]}, {"by": "x"}, "x < 100", 8),
        # Three of the four ranges hold rows, and keep their eighths. Six levels divide the rest.
        ({"x": np.repeat(range(6), [100, 60, 30, 60, 30, 124])}, {"by": "x"}, "x = 0", 6 * 8 / 5),
    ],
)
def test_the_limit_is_gaffke_s_at_the_slice_s_share(columns, options, name, shares):
    result = rd.compare(
        table(**columns), margin=0.01, delta=DELTA, overall="by" in options, **options
    )
    found = next(each for each in result.worse if each.name == name)
    expected = 2 * gaffke_limits((LOST, TIED, WON), DELTA / shares)[1] - 1
    assert found.high == pytest.approx(expected, abs=2e-5)
    below, above, search = result.ledger
    assert below.spends[0].level == above.spends[0].level == DELTA
    assert any(spend.level == pytest.approx(DELTA / shares) for spend in search.spends)
    assert sum(spend.count for spend in search.spends) == result.searched


def test_the_whole_and_the_slices_share_delta_where_both_can_prove_a_regression():
    result = rd.compare(table(task=TASK), margin=0.01, delta=DELTA, by="task")
    whole = (LOST, TIED + 304, WON)
    assert result.gain.low == pytest.approx(2 * gaffke_limits(whole, DELTA)[0] - 1, abs=2e-5)
    assert result.gain.high == pytest.approx(2 * gaffke_limits(whole, DELTA / 2)[1] - 1, abs=2e-5)
    expected = 2 * gaffke_limits((LOST, TIED, WON), DELTA / 2 / 3)[1] - 1
    assert result.worse[0].high == pytest.approx(expected, abs=2e-5)
    _, shared = result.ledger
    assert [spend.delta for spend in shared.spends] == pytest.approx([DELTA / 2] * 2)
