"""Quantiles and bands from parts are identical to those in memory."""

import json
import tempfile
from itertools import pairwise

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import rademacher as rd
from rademacher.core.errors import InputError

N = 600
RNG = np.random.default_rng(0)
SHAPES = {
    "smooth": RNG.lognormal(size=N),
    "tied": np.where(RNG.random(N) < 0.7, 3.0, RNG.normal(3, 1, N)),
    "constant": np.ones(N),
    "falling": -np.arange(N) / 7,
}
LABELS = np.array(["west"] * 100 + list(RNG.choice(["east", "west", "north"], N - 100)))
FRAME = pl.DataFrame({"ms": SHAPES["tied"], "site": LABELS})


@pytest.fixture(autouse=True)
def nothing_is_held(as_if_large):
    as_if_large(5000)


def folder_of(frame, tmp_path):
    folder = tmp_path / "parts"
    folder.mkdir()
    for index, (start, stop) in enumerate(pairwise([0, 0, 1, 90, 90, 400, N])):
        frame[start:stop].write_parquet(folder / f"{index}.parquet")
    return folder


@pytest.mark.parametrize("shape", SHAPES)
def test_every_rank_matches(shape):
    x = SHAPES[shape]
    found = rd.cdf_band(da.from_array(x, chunks=((0, 1, 299, 0, 300),)), method="dkw")
    expected = rd.cdf_band(x, method="dkw")
    assert found.to_dict() == expected.to_dict()
    grid = np.sort(x)
    assert np.array_equal(found.lower(grid), expected.lower(grid))


@pytest.mark.parametrize("pieces", [None, 3, 7])
def test_labels_may_be_cut_differently(pieces):
    x = dd.from_pandas(pd.Series(SHAPES["tied"]), npartitions=3)
    by = dd.from_pandas(pd.Series(LABELS), npartitions=pieces) if pieces else LABELS
    expected = rd.quantiles(SHAPES["tied"], [0.1, 0.9], by=LABELS)
    assert rd.quantiles(x, [0.1, 0.9], by=by).to_dict() == expected.to_dict()


def test_bad_dask_input_is_refused():
    x = da.from_array(SHAPES["smooth"], chunks=250)
    with pytest.raises(InputError, match="599 labels for 600"):
        rd.cdf_band(x, by=LABELS[1:])
    with pytest.raises(InputError, match="must be one column"):
        rd.cdf_band(da.ones((9, 2)))
    with pytest.raises(InputError, match=r"part 1 .* missing"):
        rd.cdf_band(da.from_array(np.array([1, 2, np.nan]), chunks=2))
    with pytest.raises(InputError, match="limit is 1,000"):
        rd.cdf_band(da.ones(1200, chunks=400), by=da.arange(1200, chunks=500))


@pytest.mark.parametrize(
    "options", ["", "--by site --quantile 0.9", "--where site=east", "--where site!=west --by site"]
)
def test_a_folder_gives_what_one_file_does(cli, tmp_path, monkeypatch, options):
    FRAME.write_parquet(tmp_path / "whole.parquet")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    found, expected = (
        json.loads(cli("cdf", path, "--column", "ms", "--json", *options.split()).out)
        for path in (folder_of(FRAME, tmp_path), tmp_path / "whole.parquet")
    )
    assert found == expected
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--where site=eats", "never holds"),
        ("--where site", "COLUMN=VALUE"),
        ("--where site=east --where site=west", "No row"),
        ("--metric acc", "metric"),
    ],
)
def test_bad_options_are_refused(cli, tmp_path, options, message):
    run = cli("cdf", folder_of(FRAME, tmp_path), "--column", "ms", *options.split())
    assert run.status != 0
    assert message in " ".join(run.err.split())


def test_a_summary_row_is_refused(cli, tmp_path):
    frame = FRAME.with_columns(site=pl.Series([*LABELS[:-1], "Total"]))
    run = cli("cdf", folder_of(frame, tmp_path), "--column", "ms")
    assert "summary" in run.err
