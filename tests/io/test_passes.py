"""How often a large table is parsed, and what happens if it changes meanwhile."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.io import delimited
from rademacher.io.open import open_table
from rademacher.tables.features import read_features
from rademacher.tables.options import ReadOptions

pytestmark = pytest.mark.own_part_sizes

VALUES = np.random.default_rng(0).random((600, 3))
FRAME = pl.DataFrame(VALUES, schema=list("abc"))


@pytest.fixture(autouse=True)
def in_batches(monkeypatch, as_if_large):
    as_if_large()
    monkeypatch.setattr("rademacher.tables.table.HEAD_ROWS", 20)
    monkeypatch.setattr("rademacher.tables.table.FOOT_ROWS", 20)
    monkeypatch.setattr("rademacher.tables.summaries.FOOT_ROWS", 20)


@pytest.mark.parametrize(
    ("options", "passes"),
    [({"exclude": ["y", "topic"]}, 1), ({"label": "y", "strata": "topic"}, 2)],
)
def test_scores_are_parsed_once_and_labels_once_more(tmp_path, monkeypatch, options, passes):
    bits = FRAME.select((pl.all() > 0.5).cast(int))
    frame = bits.with_columns(y=pl.int_range(600) % 2, topic=pl.lit("t" * 30))
    frame.write_csv(path := tmp_path / "t.csv")
    calls, read = [], delimited.RowParser.read
    monkeypatch.setattr(
        delimited.RowParser, "read", lambda *given: calls.append(given[2]) or read(*given)
    )
    assert rd.select(path, **options).candidates == rd.select(frame, **options).candidates
    # The two ends are also read to settle the columns' roles.
    assert {uses for _, uses in sorted(Counter(calls).items())[1:-2]} == {passes}


def test_scores_outlive_their_file(tmp_path):
    FRAME.write_parquet(path := tmp_path / "t.parquet")
    scores = rd.read(path)
    FRAME[:-1].write_parquet(path)
    assert np.array_equal(scores.values, VALUES)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_that_changes_after_it_is_opened_is_refused(tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    getattr(FRAME, f"write_{suffix}")(path)
    table = open_table(path, ReadOptions())
    getattr(FRAME[:-1], f"write_{suffix}")(path)
    with pytest.raises(rd.InputError, match="changed while it was being read"):
        read_features(table, FRAME.columns, may_stay_remote=False)
