import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rademacher as rd
from rademacher.io import columnar
from rademacher.io.files import open_file


def save(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_parquet(path)
    return path


@pytest.mark.parametrize("writer", ["to_parquet", "to_feather"])
def test_structs_are_unnested_and_the_index_is_no_score(tmp_path, writer):
    metric = [{"a": 1, "^b$": {"c": 0.5}}, {"a": 0, "^b$": {"c": 0.25}}]
    getattr(pd.DataFrame({"metric": metric}, index=[1, 0]), writer)(tmp_path / "t")
    scores = rd.read(tmp_path / "t")
    assert dict(zip(scores.names, scores.values.T.tolist(), strict=True)) == {
        "metric.a": [1, 0],
        "metric.^b$.c": [0.5, 0.25],
    }


def test_working_folders_are_skipped(tmp_path):
    top = tmp_path / "_runs"
    for folder in ("_temporary/0", ".ipynb_checkpoints"):
        save(top / folder / "0.parquet", a=[0, 0])
    assert not columnar.has_tables(top)
    save(top / "spark.parquet/0.parquet", a=[1, 0, 1])
    assert columnar.has_tables(top)
    assert rd.read(top).values.tolist() == [[1], [0], [1]]


@pytest.mark.parametrize("given", ["", "t", "t/data", "t/data/day=1"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        ("metadata/00001-5f2c.metadata.json", "Iceberg"),
        ("metadata/v2.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("snapshot/snapshot-1", "Paimon"),
        ("_spark_metadata/0", "Spark"),
    ],
)
def test_a_table_that_keeps_replaced_files_is_refused(tmp_path, given, log, kind):
    file = save(tmp_path / "t/data/day=1/0.parquet", a=[1, 0, 1])
    (tmp_path / "t" / log).parent.mkdir()
    (tmp_path / "t" / log).write_text('{"version": 2}')
    with pytest.raises(rd.InputError, match=kind):
        rd.read(tmp_path / given)
    assert rd.read(file).n == 3


def test_other_metadata_leaves_a_folder_readable(tmp_path):
    save(tmp_path / "t/0.parquet", a=[1, 0, 1])
    for name in ("t/metadata/run.metadata.json", "t/_metadata", "other/_delta_log/0.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('{"version": 2}')
    assert rd.read(tmp_path / "t").n == 3


@pytest.mark.parametrize("name", ["t.arrow", "t.arrows"])
def test_an_arrow_stream_is_read_only_if_it_is_whole(read, name):
    batch, sink = pa.record_batch({"a": [1, 0, 1]}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
        after_one_batch = sink.tell()
        writer.write_batch(batch)
    raw = sink.getvalue().to_pybytes()
    assert read(raw, name).values[:, 0].tolist() == [1, 0, 1] * 2
    with pytest.raises(rd.InputError, match="cut short"):
        read(raw[:after_one_batch], name)


def test_partitions_keep_their_spelling(tmp_path):
    for model in ("1.1", "1.10", "a%2Fb"):
        save(tmp_path / f"model={model}/0.parquet", id=[1, 2, 3], ok=[1, 0, model == "1.10"])
    assert rd.read(tmp_path, candidate="model", score="ok").names == ("1.1", "1.10", "a/b")
    source = columnar.open_folder(str(tmp_path))
    assert [table.n for table in source.batches(["model"])] == [3, 3, 3]


def test_columns_may_differ_only_in_order(tmp_path):
    save(tmp_path / "0.parquet", a=[1, 1], b=[0, 0])
    save(tmp_path / "1.parquet", b=[0, 0], a=[1, 1])
    assert rd.read(tmp_path).values.tolist() == [[1, 0]] * 4
    save(tmp_path / "2.parquet", a=[1], c=[0])
    with pytest.raises(rd.InputError, match=r"2\.parquet differ in the columns 'b'.*'c'"):
        rd.read(tmp_path)


def test_slices_are_sized_by_their_text(tmp_path, monkeypatch):
    monkeypatch.setattr("rademacher.tables.table.BATCH_BYTES", 2**14)
    path = save(tmp_path / "t.parquet", prompt=["x" * 3000] * 400, a=[1, 0] * 200)
    source = columnar.open_columnar(open_file(str(path)))
    sizes = [table.n for table in source.batches()]
    assert sum(sizes) == 400
    assert max(sizes) * 3000 <= 8 * 2**14
    assert {table.names for table in source.batches(["a"])} == {("a",)}


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ms")])
def test_an_unused_date_may_be_out_of_range(tmp_path, capfd, dtype):
    most = 2**31 - 1 if dtype == pl.Date else 2**62
    path = save(tmp_path / "t.parquet", when=pl.Series([0, 1, most]).cast(dtype), a=[1, 0, 1])
    assert rd.read(path).values.tolist() == [[1], [0], [1]]
    assert capfd.readouterr().err == ""


def test_damage_gives_one_error_and_no_panic_text(tmp_path, capfd):
    path = tmp_path / "t.parquet"
    pd.DataFrame({"t": list("abcde") * 8, "a": [0.5, 1] * 20}).to_parquet(path, compression=None)
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), 0
    for at in rng.integers(4, 300, 60):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            rd.read(path)
        except rd.InputError:
            refusals += 1
    assert refusals
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("form", ["{}-00000-of-00001.parquet", "{}/0000.parquet"])
def test_a_folder_of_several_splits_is_refused(tmp_path, form):
    save(tmp_path / form.format("test"), correct=[1, 0])
    save(tmp_path / "contest-1.pq", correct=[1])
    assert rd.read(tmp_path).n == 3
    save(tmp_path / form.format("train"), correct=[1, 1])
    with pytest.raises(rd.InputError, match="the splits 'test', 'train'"):
        rd.read(tmp_path)


def test_splits_that_a_column_names_can_be_chosen(tmp_path):
    for split, correct in ("test", [1, 0]), ("train", [1]):
        save(tmp_path / f"split={split}" / f"{split}-0.parquet", correct=correct)
    assert rd.read(tmp_path, where="split=test").n == 2
