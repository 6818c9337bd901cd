"""`select` gives the same answer in memory, from parts on disk, and on a cluster."""

import json
import os
import shutil
import socket
import tempfile
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster

import rademacher as rd
from rademacher.core.progress import watching

METHODS = ["exact", "betting", "hoeffding", "rademacher", "split", "calibrated", "adaptive"]
CUTS = [0, 1, 1, 300, 301, 700]


@pytest.fixture(autouse=True)
def nothing_is_held(as_if_large):
    as_if_large(5000)


def table(binary, n=700):
    values = np.random.default_rng(0).beta(np.linspace(2, 2.4, 3), 2, (n, 3))
    values = (values > 0.5).astype(np.int8) if binary else values
    return pd.DataFrame(values, columns=list("abc")).assign(id=[f"q{i}" for i in range(n)])


def folder_of(frame, folder, cuts=CUTS):
    folder.mkdir(exist_ok=True)
    for index, (start, stop) in enumerate(zip(cuts, [*cuts[1:-1], len(frame)], strict=False)):
        pl.from_pandas(frame[start:stop]).write_parquet(folder / f"part-{index}.parquet")
    return folder


def figures(result):
    rows = [(c.estimate, c.low, c.high) for c in (*result.candidates, *result.gains)]
    return np.append(rows, [result.best.bound, result.n, result.dropped])


def assert_same(result, expected, tolerance=1e-9):
    assert (result.contenders, result.plan) == (expected.contenders, expected.plan)
    assert np.abs(figures(result) - figures(expected)).max() <= tolerance


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("binary", [True, False])
def test_a_folder_matches_memory(tmp_path, binary, method):
    frame, options = table(binary), {"method": method, "rng": 1, "baseline": "a"}
    streamed = rd.read(folder_of(frame, tmp_path))
    # Only the approximate method adds real numbers when the scores are 0/1.
    tolerance = 0 if binary and method != "calibrated" else 1e-9
    assert_same(rd.select(streamed, **options), rd.select(frame, **options), tolerance)


@pytest.mark.parametrize("missing", ["worst", "drop"])
def test_gaps(tmp_path, missing):
    frame = table(False)
    frame.loc[[0, 300, 555], "a"] = np.nan
    streamed = rd.select(rd.read(folder_of(frame, tmp_path), missing=missing), baseline="a")
    assert_same(streamed, rd.select(frame, missing=missing, baseline="a"))
    with pytest.raises(rd.InputError, match=r"part-0\.parquet, row 1, column 'a'"):
        rd.read(tmp_path)


@pytest.mark.parametrize("missing", ["worst", "drop"])
@pytest.mark.parametrize("group", [None, "topic", "id"])
@pytest.mark.parametrize("long", [True, False])
def test_long_and_grouped_tables_match_memory(tmp_path, long, group, missing):
    frame = table(False).assign(topic=[f"t{i % 41}" for i in range(700)])
    frame.loc[[5, 400], "b"] = np.nan
    options = {"group": group, "missing": missing}
    if long:
        frame = frame.melt(["id", "topic"], var_name="model", value_name="score")[:-3]
        options |= {"candidate": "model", "score": "score"}
    if group == "id":
        frame = pd.concat([frame, frame[:50].assign(**{"score" if long else "a": 0.5})])
    frame = frame.reset_index(drop=True)
    streamed = rd.read(folder_of(frame, tmp_path, [0, 9, 300, 650, 700]), **options)
    split = {"method": "split", "rng": 2, "baseline": "b" if group else "c"}
    assert_same(rd.select(streamed, **split), rd.select(frame, **options, **split))


@pytest.mark.parametrize("options", [{}, {"group": "topic"}])
def test_an_id_repeated_in_another_part_is_found(tmp_path, options):
    frame = table(True).assign(topic="t")
    frame.loc[650, "id"] = "q7"
    with pytest.raises(
        rd.InputError, match=r"part-4.parquet, row 350.*repeated from .*part-2.parquet, row 7"
    ):
        rd.read(folder_of(frame, tmp_path), **options)


def test_a_large_csv_is_cut_between_rows(tmp_path):
    frame = table(False).assign(remark='two\n"lines"')
    text = "A title\n" + frame.to_csv(index=False, sep=";", decimal=",")
    path = tmp_path / "scores.csv"
    path.write_text(text)
    whole = rd.select(frame.drop(columns="remark"))
    assert_same(rd.select(rd.read(path)), whole)
    path.write_text(text + "0,5;7;0,5;last;x\n")
    with pytest.raises(rd.InputError, match="line 1403, column 'b'"):
        rd.read(path)


def test_a_bad_part_is_named(tmp_path):
    folder_of(table(True), tmp_path)
    pl.DataFrame({"a": [1], "z": [0]}).write_parquet(tmp_path / "part-9.parquet")
    with pytest.raises(rd.InputError, match=r"and .*part-9\.parquet differ in the columns"):
        rd.read(tmp_path)
    (tmp_path / "part-9.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(rd.InputError, match=r"part-9\.parquet cannot be opened"):
        rd.read(tmp_path)


def test_an_interrupt_leaves_nothing_behind(tmp_path, monkeypatch, cli):
    def interrupt(*_):
        raise KeyboardInterrupt

    folder, scratch = folder_of(table(True), tmp_path / "in"), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr("rademacher.cli.app.showing_progress", partial(watching, interrupt))
    assert cli("select", folder, "--output", scratch / "out.json").status == 130
    assert list(scratch.iterdir()) == []


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        addresses = [cluster.scheduler.listen_address, *client.nthreads()]
        assert all(address.startswith("tcp://127.0.0.1:") for address in addresses)
        yield client


def test_a_cluster_of_two_processes(client, tmp_path, cli):
    # Defined here so that it travels by value: workers cannot import this file.
    def fatal(block, block_id=None):
        if block_id == (4, 0) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return block

    with dask.config.set(scheduler=client.get):
        for binary, method in ((True, "exact"), (True, "rademacher"), (False, "split")):
            frame, options = table(binary), {"method": method, "rng": 1}
            array = da.from_array(frame[list("abc")].to_numpy(), chunks=((299, 0, 401), (2, 1)))
            spread = dd.from_pandas(
                pd.concat([frame, frame[:200].assign(id="")], ignore_index=True), 5
            )
            tolerance = 0 if binary else 1e-9
            assert_same(
                rd.select(array, **options), rd.select(array.compute(), **options), tolerance
            )
            filtered = rd.select(spread[spread.id != ""], **options)
            assert_same(filtered, rd.select(frame, **options), tolerance)

        values = table(True)[list("abc")].to_numpy()
        doomed = da.from_array(values, chunks=(100, 3)).map_blocks(fatal, meta=values[:0])
        assert_same(rd.select(doomed), rd.select(values), 0)
        assert (tmp_path / "died").exists()

    folder = folder_of(table(True), tmp_path / "in")
    commands = [("select",), ("cdf", "--column", "a", "--by", "b"), ("complexity", "--seed", 1)]
    for command in commands:
        run = cli(*command, folder, "--scheduler", client.scheduler.address, "--json")
        # Sums in another order differ in their last digits.
        read = partial(json.loads, parse_float=lambda text: round(float(text), 12))
        assert read(run.out) == read(cli(*command, folder, "--json").out)
        piped = cli(*command, "-", "--scheduler", client.scheduler.address, stdin=b"a,b\n1,0\n")
        assert piped.status == 2
        assert "cannot be read in parts" in piped.err


def test_scores_stay_on_the_workers(client):
    frame = table(False)
    with dask.config.set(scheduler=client.get):
        scores = rd.read(dd.from_pandas(frame, 5))
        assert isinstance(scores.values, da.Array)
        assert_same(rd.select(scores), rd.select(frame))


def test_too_little_room_on_disk_is_refused_before_reading(tmp_path, monkeypatch):
    folder, usage = folder_of(table(False), tmp_path), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10_000))
    with pytest.raises(rd.InputError, match="Set TMPDIR"):
        rd.read(folder)
    assert rd.read(folder, exclude=["a", "b"]).n == 700


def test_a_long_table_needs_room_for_its_scores_and_labels_together(monkeypatch):
    rows = np.arange(2**18)
    long = {"id": rows // 2, "model": rows % 2, "score": np.full(len(rows), 0.5)}
    monkeypatch.setattr("rademacher.core.matrix.MOST_BYTES_IN_MEMORY", 2**10)
    monkeypatch.setattr("rademacher.core.matrix.SLAB_BYTES", 2**20)
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=3 * 2**20))
    with pytest.raises(rd.InputError, match=r"only 3 MiB free.*need at least 4 MiB"):
        rd.read(long, candidate="model", score="score")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=4 * 2**20))
    assert rd.read(long, candidate="model", score="score").n == 2**17


def test_an_unreachable_scheduler_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("rademacher.core.cluster._CONNECT_SECONDS", 0.3)
    # A port of our own, bound but not listening.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        run = cli("select", folder_of(table(True), tmp_path), "--scheduler", address)
    assert run.status == 2
    assert address in run.err
