import pytest

import rademacher as rd


@pytest.mark.parametrize(
    ("first", "margin", "verdict"), [(0, 0, "inconclusive"), (1, 0, "pass"), (0, 0.01, "pass")]
)
def test_a_margin_of_zero_needs_a_higher_total(first, margin, verdict):
    table = {"main": [1, 0] * 20, "pr": [first, 1] + [0, 1] * 19}
    result = rd.race(table, margin=margin, scope="benchmark", rng=0)
    assert result.verdict == verdict
    assert ("the two tie" in str(result)) == (verdict == "inconclusive")
