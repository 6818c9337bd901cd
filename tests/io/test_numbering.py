"""Labels are numbered in order of first appearance, however they are cut into batches."""

import numpy as np
import pytest

from rademacher.tables.column import encode
from rademacher.tables.store import Numbering


@pytest.mark.parametrize("known", [[], ["é1", "unused"]])
def test_numbers_agree_with_a_dict(monkeypatch, known):
    monkeypatch.setattr("rademacher.tables.store._FEWEST_WAITING", 0)
    rng = np.random.default_rng(0)
    starts = ["", "a", "A", "é", "a\0", "a long label, which is stored apart "]
    labels = [f"{starts[rng.integers(6)]}{rng.integers(40) or ''}" for _ in range(1000)]
    numbering, codes = Numbering(known), np.zeros(1000, np.int32)
    for first in range(0, 1000, 20):
        numbering.write(encode(labels[first : first + 20]), codes[first : first + 20])
    levels = list(dict.fromkeys(known + labels))
    assert numbering.levels().to_list() == levels
    assert codes.tolist() == list(map(levels.index, labels))
