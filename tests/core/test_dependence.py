"""The statistics of dependence, at values worked out by hand."""

import numpy as np
import pytest

from rademacher.core.dependence import design_effect

SORTED = np.repeat([1.0, 0.0], [28, 12])


@pytest.mark.parametrize(("size", "effect"), [(1, 1), (4, 13 / 3), (10, 221 / 21), (40, 1)])
def test_design_effect_of_consecutive_levels(size, effect):
    assert design_effect(SORTED, np.arange(40) // size) == pytest.approx(effect)


def test_constant_values_have_no_design_effect():
    assert design_effect(np.ones(40), np.arange(40) // 4) == 1
