"""A class on a folder of parts gives what it gives on one small file."""

import json
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.core import cluster

RNG = np.random.default_rng(1)
BITS = (RNG.random((700, 4)) < 0.3).astype(float)
# One pair of columns is equal throughout, and another in the first parts alone.
BITS[:, 1], BITS[:400, 3] = BITS[:, 0], BITS[:400, 2]
TABLES = {
    "bits": BITS,
    "unit": np.vstack([BITS[:300], RNG.random((400, 4))]),
    "normal": RNG.normal(size=(700, 4)),
    "single": RNG.random((700, 1)),
    "tiny": RNG.random((12, 3)),
}


@pytest.fixture(autouse=True)
def nothing_is_held(as_if_large):
    as_if_large(5000)


def save(values, tmp_path):
    frame = pl.DataFrame(values).with_columns(id=pl.format("q{}", pl.int_range(pl.len())))
    frame.write_parquet(tmp_path / "whole.parquet")
    (tmp_path / "parts").mkdir()
    for index, (start, stop) in enumerate(pairwise([0, 0, 7, 8, 300, 300, 700])):
        frame[start:stop].write_parquet(tmp_path / "parts" / f"{index}.parquet")
    return tmp_path / "parts", tmp_path / "whole.parquet"


def result(cli, path, options):
    run = cli("complexity", path, "--json", "--seed", 5, *options.split())
    assert run.status == 0, run.err
    return json.loads(run.out)


def assert_same(found, expected):
    for key in ("value", "deviation", "upper_bound"):
        # With no range there is no deviation.
        assert found[key] == (expected[key] and pytest.approx(expected[key], rel=1e-9))
    for key in ("kind", "n", "draws", "seed", "bounds", "assumptions", "function_class"):
        assert found[key] == expected[key]
    assert found["derivation"]["rule"] == expected["derivation"]["rule"]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("bits", ""),
        ("bits", "--method variance --draws 1100"),
        ("unit", "--method textbook --sides 1"),
        ("normal", "--draws 64"),
        ("normal", "--bounds -6 6 --method variance --draws 64"),
        ("normal", "--class l1 --radius 2 --bounds -12 12 --method variance --draws 64"),
        ("normal", "--class l2 --bounds -9 9 --draws 64"),
        ("bits", "--class l2 --exclude column_0 --draws 64"),
        ("single", ""),
        ("single", "--class thresholds"),
        ("tiny", ""),
    ],
)
def test_parts_equal_memory(cli, tmp_path, monkeypatch, table, options):
    monkeypatch.setattr("rademacher.classes.blocks.MOST_BLOCK_ROWS", 150)
    assert_same(*(result(cli, path, options) for path in save(TABLES[table], tmp_path)))


def test_dask_equals_memory(cli, tmp_path):
    folder, whole = save(TABLES["unit"], tmp_path)
    token = cluster.reads_files.set(True)
    try:
        found = result(cli, folder, "--draws 64")
    finally:
        cluster.reads_files.reset(token)
    assert_same(found, result(cli, whole, "--draws 64"))


def test_a_value_outside_the_range_names_its_row(cli, tmp_path):
    values = BITS.copy()
    values[650, 2] = 4
    run = cli("complexity", save(values, tmp_path)[0], "--bounds", 0, 1)
    assert run.status != 0
    assert "On row 650," in run.err


@pytest.mark.parametrize("method", ["sharp", "variance"])
@pytest.mark.parametrize("table", ["bits", "unit", "tiny"])
def test_certify_takes_scores_paths_and_frames(tmp_path, table, method):
    folder, whole = save(TABLES[table], tmp_path)
    options = {"method": method, "rng": 5}
    expected = rd.certify(rd.Finite(TABLES[table], bounds=(0, 1)), **options)
    for given in (rd.read(folder), rd.read(whole), folder, str(whole), pl.read_parquet(whole)):
        found = rd.certify(given, **options)
        assert found.deviation == pytest.approx(expected.deviation, rel=1e-9)
        assert (found.kind, found.assumptions) == (expected.kind, expected.assumptions)


def test_certify_builds_the_named_class_on_the_chosen_columns():
    values = TABLES["normal"]
    frame = pl.DataFrame(values, schema=["a", "b", "c", "left out"])
    found = rd.certify(frame, kind="l1", radius=2, exclude="left out", draws=64, rng=5)
    assert found.value == rd.monte_carlo(rd.L1Ball(values[:, :3], radius=2), draws=64, rng=5).mean
    assert found.deviation == np.inf
    assert "No range" in found.notes[-1]


def test_certify_keeps_what_scores_declare():
    scores = rd.Scores(BITS, bounds=(0, 5), grouped_by="user", notes=("Averaged.",))
    found = rd.certify(scores, draws=8, rng=0)
    assert (found.bounds, found.notes) == ((0, 5), ("Averaged.",))
    assert found.assumptions[0].startswith("Groups are independent")
    with pytest.raises(rd.InputError, match="bounds cannot be used with Scores"):
        rd.certify(scores, bounds=(0, 1))
    with pytest.raises(rd.InputError, match="kind cannot be used with a function class"):
        rd.certify(rd.Finite(BITS), kind="l1")


@pytest.mark.parametrize(("missing", "said"), [("worst", "1 empty cell"), ("drop", "1 example")])
def test_certify_says_what_became_of_gaps(tmp_path, missing, said):
    (tmp_path / "gap.csv").write_text("id,a,b\nx,1,\ny,0,1\nz,1,1\n")
    assert said in rd.certify(rd.read(tmp_path / "gap.csv", missing=missing)).notes[-1]
