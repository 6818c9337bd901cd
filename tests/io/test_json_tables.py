import bz2
import gzip
import json
import lzma

import pandas as pd
import pytest
import zstandard

import rademacher as rd
from rademacher.io import json_tables
from rademacher.io.files import open_file
from rademacher.tables.options import ReadOptions

FRAME = pd.DataFrame({"a": [1, 0, 1], "b": [0.5, 0.25, 1]})


@pytest.fixture
def opened(tmp_path):
    def call(text, name="t.json"):
        (tmp_path / name).write_text(text)
        return json_tables.open_json(open_file(str(tmp_path / name))).prepared(ReadOptions())

    return call


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "values", "table"])
def test_every_orient(opened, orient, indent):
    table = opened(FRAME.set_axis([7, 3, 5]).to_json(orient=orient, indent=indent)).head
    columns = {c.name: c.numbers().tolist() for c in table.columns if c.name not in table.index}
    assert list(columns) == (["0", "1"] if orient == "values" else ["a", "b"])
    assert list(columns.values()) == FRAME.to_numpy().T.tolist()


def test_named_lists(opened):
    assert opened(json.dumps(FRAME.to_dict("list"))).head.column("a").numbers().tolist() == [
        1,
        0,
        1,
    ]


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_two_sets_of_names_are_ambiguous_unless_types_tell(opened, orient):
    frame = FRAME.set_axis(list("xyz"))
    for unclear in (frame, frame.set_axis([1000, 2000], axis=1)):
        with pytest.raises(rd.InputError, match="names a column or a row"):
            opened(unclear.to_json(orient=orient))
    assert opened(frame.to_json(orient="split")).head.names == ("(index)", "a", "b")
    assert opened(frame.assign(t="u").to_json(orient=orient)).head.names == (
        "(index)",
        "a",
        "b",
        "t",
    )


@pytest.mark.parametrize("document", [{}, [], [1], {"lr": 1}, {"results": [{"times": [1]}]}])
def test_other_documents_are_no_tables(document):
    assert not json_tables.is_table(document)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[1, 0], [1]]", "row 2 has a length of 1"),
        ('[{"a": 1, "a": 0}]', "repeated"),
        ('[{"a.b": 1, "a": {"b": 0}}]', "row 1.*repeated"),
        ('{"a": [1], "b": [1, 0]}', "one value per example"),
        ('[{"a": 1}', "truncated or is not JSON"),
    ],
)
def test_faulty_documents(opened, text, message):
    with pytest.raises(rd.InputError, match=message):
        opened(text)


@pytest.mark.parametrize("size", [1, 2**23])
def test_lines_keep_late_keys_big_integers_and_places(opened, monkeypatch, size):
    monkeypatch.setattr("rademacher.tables.table.BATCH_BYTES", size)
    text = f'{{"id": {2**70}, "a": NaN}}\n\n{{"id": {2**70 + 1}, "a": 1, "s": {{"b": 0}}}}\n'
    table = opened(text).load(["id", "a", "s.b"])
    assert table.column("id").labels().tolist() == [str(2**70), str(2**70 + 1)]
    assert table.column("a").gaps().tolist() == table.column("s.b").gaps().tolist() == [True, False]
    assert table.place(1).endswith("line 3")


def test_a_list_over_the_limit_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(json_tables, "MOST_BYTES", 30)
    with pytest.raises(rd.InputError, match="over the limit"):
        read("[" + '{"a": 1}, ' * 9 + "cut short", "t.json")
    log = '[{"instance_id": "id1", "train_trial_index": 0, "stats": []}]'
    with pytest.raises(rd.InputError, match="Run HELM"):
        read(log, "per_instance_stats.json")


def test_the_limit_is_on_one_piece_of_json(opened, monkeypatch):
    monkeypatch.setattr(json_tables, "MOST_BYTES", 30)
    with pytest.raises(rd.InputError, match="as JSON Lines"):
        opened(FRAME.to_json(orient="records"))
    assert opened(FRAME.to_json(orient="records", lines=True)).head.n == 3


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstandard)]
)
def test_compressed_tables(read, suffix, module):
    for kind, text in {
        "csv": FRAME.to_csv(index=False),
        "json": FRAME.to_json(),
        "jsonl": FRAME.to_json(orient="records", lines=True),
    }.items():
        scores = read(module.compress(text.encode()), f"t.{kind}.{suffix}")
        assert scores.values.tolist() == FRAME.to_numpy().tolist()


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstandard)]
)
def test_a_compressed_table_in_two_parts_is_read_whole_or_refused(read, suffix, module):
    packed = module.compress(b"a\n" + b"1\n" * 50) + module.compress(b"0\n" * 50)
    assert read(packed, f"t.csv.{suffix}").n == 100
    with pytest.raises(rd.InputError, match="cannot be opened as a whole file"):
        read(packed[:-3], f"t.csv.{suffix}")


def test_lines_of_another_type_are_left_out_by_where(read):
    rows = [{"type": "config", "name": "x"}, *({"type": "result", "a": i % 2} for i in range(8))]
    text = "\n".join(map(json.dumps, rows))
    with pytest.raises(rd.InputError, match="line 1, column 'a'"):
        read(text, "t.jsonl")
    assert read(text, "t.jsonl", where="type=result").n == 8
