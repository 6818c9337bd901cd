"""`seal` on files: the records come out as they went in, and nothing is lost or overwritten."""

import gzip
import json
import os
import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rademacher as rd
from rademacher.cli.app import run
from rademacher.io.records import parquet
from rademacher.io.records.text import JsonLineRecords

LINES = [f'{{"id":{i},  "x": 1.50, "q": "caf\\u00e9 \u2028 é{i}"}}\n' for i in range(8)]
ROWS = [f'00{i};"two\r\nlines; ""é""";1,50; NA\r\n' for i in range(8)]
HEADER = "id;text;préis;note\r\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def split(folder):
    def split(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        suffix = name.split(".")[1]
        options = {"search": f"a.{suffix}", "sealed": f"b.{suffix}", "rng": 0} | options
        result = rd.seal(name, **options)
        return result, [(folder / options[part]).read_bytes() for part in ("search", "sealed")]

    return split


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_are_copied_line_for_line(split, encoding):
    result, files = split("in.jsonl", "".join([*LINES[:3], "\n", *LINES[3:]]).encode(encoding))
    assert result.search.tolist() == rd.seal(8, rng=0).search.tolist()
    for rows, written in zip((result.search, result.sealed), files, strict=True):
        assert written == "".join(LINES[i] for i in rows).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "Exported\r\n\r\n"])
def test_csv_keeps_its_header_quotes_and_encoding(split, encoding, title):
    result, files = split("in.csv", (title + HEADER + "".join(ROWS)).encode(encoding))
    for rows, written in zip((result.search, result.sealed), files, strict=True):
        assert written == (title + HEADER + "".join(ROWS[i] for i in rows)).encode(encoding)


def test_utf_16_keeps_its_byte_order(split):
    result, files = split("in.csv", "".join(["\ufeff", HEADER, *ROWS]).encode("utf-16-be"))
    rows = [ROWS[i] for i in result.search]
    assert files[0] == "".join(["\ufeff", HEADER, *rows]).encode("utf-16-be")


def test_a_json_list_keeps_its_layout(split):
    items = [{"id": i, "tags": ["],", {"a": i}]} for i in range(6)]
    result, files = split("in.json", json.dumps(items, indent=2))
    for rows, written in zip((result.search, result.sealed), files, strict=True):
        assert written.decode() == json.dumps([items[i] for i in rows], indent=2)


def test_compressed_input_gives_plain_parts(split):
    _, files = split("in.jsonl.gz", gzip.compress("".join(LINES).encode()))
    assert sorted(b"".join(files).splitlines()) == [line.encode().strip() for line in LINES]


def test_parquet_keeps_its_types_and_groups(monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 3)
    columns = {
        "id": pa.array(range(8), pa.uint8()),
        "text": [None, *"bcdefgh"],
        "kind": pa.array(list("xyxyxyxy")).dictionary_encode(),
        "took": pa.array(range(8), pa.duration("s")),
        "price": [Decimal("1.50")] * 8,
        "when": pa.array([datetime(2020, 1, 1)] * 8, pa.timestamp("ms", "UTC")),
        "meta": [{"user": i // 2, "tags": ["a"]} for i in range(8)],
    }
    pq.write_table(pa.table(columns, metadata={"source": "here"}), "in.parquet")
    result = rd.seal("in.parquet", group="meta.user", search="a.parquet", sealed="b.parquet")
    assert set(result.search // 2).isdisjoint(result.sealed // 2)
    for rows, name in ((result.search, "a.parquet"), (result.sealed, "b.parquet")):
        part, expected = pq.read_table(name), pq.read_table("in.parquet").take(rows)
        assert part.to_pylist() == expected.to_pylist()
        assert pl.read_parquet_schema(name) == pl.read_parquet_schema("in.parquet")
        assert part.schema == expected.schema
        assert pq.read_metadata(name).metadata[b"source"] == b"here"


def test_repeats_are_joined_through_ids_and_groups(split):
    text = "id,user\n" + "".join(f"{(i + 1) // 2},u{i // 2}\n" for i in range(6)) + "9,z\n"
    result, _ = split("in.csv", text, group="user", repeats="together")
    assert sorted([result.search.tolist(), result.sealed.tolist()]) == [[0, 1, 2, 3, 4, 5], [6]]


def test_rows_alike_by_chance_can_be_split(split):
    result, _ = split("in.csv", "a,b\n" + "1,0\n" * 10, repeats="independent")
    assert len(result.search) == len(result.sealed) == 5


@pytest.mark.parametrize("spelling", ["ZOÉ", "zoe\u0301", "zoé."])
def test_two_spellings_of_a_group_get_a_note(split, spelling):
    frame = pl.DataFrame({"u": ["zoé", "a", "b", spelling]})
    assert "lines 2 and 5" in split("in.csv", frame.write_csv(), group="u")[0].notes[0]
    frame.write_parquet("in.parquet")
    result = rd.seal("in.parquet", group="u", search="a.parquet", sealed="b.parquet")
    assert "rows 1 and 4" in result.notes[0]


def test_other_ids_on_both_sides_get_a_note(split):
    result, _ = split("in.csv", "id,user_id\n" + "".join(f"{i},u\n" for i in range(6)))
    assert "'user_id' has 1 value in both parts" in result.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("in.csv", "id,x\n1,a\n2,b\n1,c\n", {}, "lines 2 and 4 have the same 'id'.*group='id'"),
        ("in.jsonl", '{"a":1,"b":2}\n{"b": 2, "a": 1}\n', {}, "1 and 2 are identical.*group="),
        ("in.csv", "id,u\n1,a\n1,b\n", {"group": "u"}, "differ in 'u'"),
        ("in.csv", "id,u\n1,a\n2,\n", {"group": "u"}, "line 3, column 'u': the group is empty"),
        ("in.csv", "id,user\n1,a\n2,b\n", {"group": "usr"}, "nearest names are 'user'"),
        ("in.csv", "id,u\n1,a\n2,a\n", {"group": "u"}, "a part would be empty"),
        ("in.csv", "id,u\n1,a\n", {}, "has 1 example"),
        ("in.csv", "id,u\n1,a\n2,b\n3,c,d\n", {}, "line 4 has 3 fields"),
        ("in.csv", 'id,u\n1,a\n2,"b\n', {}, "never closed"),
        ("in.jsonl", '{"a":1}\n{"a":\n', {}, "line 2"),
        ("in.json", '{"a": [1, 2]}', {}, "not a list.*Save the examples as"),
        ("in.xlsx", b"PK\3\4", {}, "cannot copy unchanged.*Save the examples as"),
        ("in.parquet", b"PAR1 cut", {}, "cannot be opened"),
        ("in.jsonl", "1\n2\n", {"sealed": "in.jsonl"}, "already exists"),
        ("in.jsonl", "1\n2\n", {"sealed": "./a.jsonl"}, "Both parts"),
        ("in.jsonl", "1\n2\n", {"sealed": "b.csv"}, "End the name in .jsonl"),
        ("in.jsonl", "1\n2\n", {"sealed": "no/b.jsonl"}, "no folder"),
    ],
)
def test_a_refusal_writes_nothing(split, folder, name, content, options, message):
    with pytest.raises(rd.InputError, match=message):
        split(name, content, **options)
    assert [path.name for path in folder.iterdir()] == [name]


def test_a_name_taken_meanwhile_is_kept_and_neither_part_is_written(split, folder, monkeypatch):
    copy = JsonLineRecords.copy

    def copy_while_another_writes(self, is_kept, target):
        copy(self, is_kept, target)
        (folder / "b.jsonl").write_text("theirs")

    monkeypatch.setattr(JsonLineRecords, "copy", copy_while_another_writes)
    with pytest.raises(rd.InputError, match="No file was changed"):
        split("in.jsonl", "".join(LINES))
    assert sorted(path.name for path in folder.iterdir()) == ["b.jsonl", "in.jsonl"]
    assert (folder / "b.jsonl").read_text() == "theirs"


def test_a_kill_between_the_renames_leaves_no_part_to_search(folder):
    (folder / "in.jsonl").write_text("".join(LINES))
    killed = (
        "import os, rademacher as rd\n"
        "os.replace = lambda *names, real=os.replace: (real(*names), os._exit(9))\n"
        "rd.seal('in.jsonl', search='a.jsonl', sealed='b.jsonl')"
    )
    assert subprocess.run([sys.executable, "-c", killed]).returncode == 9
    assert not (folder / "a.jsonl").exists()
    with pytest.raises(rd.InputError, match="stopped before both parts were written"):
        rd.seal("in.jsonl", search="a.jsonl", sealed="b.jsonl")
    (folder / "b.jsonl").unlink()
    rd.seal("in.jsonl", search="a.jsonl", sealed="b.jsonl")
    assert sorted(os.listdir()) == ["a.jsonl", "b.jsonl", "in.jsonl"]


def test_the_command_reports_a_seed_that_repeats_the_split(folder, capsys):
    (folder / "in.jsonl").write_text("".join(f"{i}\n" for i in range(40)))
    assert run(["seal", "in.jsonl", "--search", "a.jsonl", "--sealed", "b.jsonl", "--json"]) == 0
    seed = json.loads(capsys.readouterr().out)["seed"]
    assert run(f"seal in.jsonl --search c.jsonl --sealed d.jsonl --seed {seed}".split()) == 0
    assert "serve once" in capsys.readouterr().out
    assert (folder / "b.jsonl").read_bytes() == (folder / "d.jsonl").read_bytes()
    assert (
        run(["seal", "in.jsonl", "--search", "e.json", "--sealed", "f.json", "--output", "f.json"])
        == 2
    )


@pytest.mark.parametrize("name", ["patient", "user_id"])
def test_a_sampled_thing_stays_on_one_side(name):
    pl.DataFrame({"id": range(60), name: [f"v{k // 3}" for k in range(60)]}).write_csv("t.csv")
    with pytest.raises(rd.InputError, match=f"have the same '{name}'"):
        rd.seal("t.csv", search="a.csv", sealed="b.csv")
    rd.seal("t.csv", search="a.csv", sealed="b.csv", group=name)
    assert set(pl.read_csv("a.csv")[name]).isdisjoint(pl.read_csv("b.csv")[name])


def test_a_column_that_describes_the_rows_may_repeat():
    rows = range(60)
    columns = {"new_customer": [k % 2 for k in rows], "text": [f"t{k // 3}" for k in rows]}
    columns["visits_per_user"] = [k // 2 for k in rows]
    pl.DataFrame({"id": rows, **columns}).write_csv("t.csv")
    parts = rd.seal("t.csv", search="a.csv", sealed="b.csv")
    assert len(parts.sealed) == 30
    assert any(note.startswith("Column 'text' has") for note in parts.notes)


def test_ids_that_pandas_keeps_as_a_range_are_not_lost():
    frame = pd.DataFrame({"x": range(100, 108)}, pd.RangeIndex(8, name="id"))
    frame.to_parquet("t.parquet")
    with pytest.raises(rd.InputError, match="index=True"):
        rd.seal("t.parquet", search="a.parquet", sealed="b.parquet")
    frame.to_parquet("t.parquet", index=True)
    parts = rd.seal("t.parquet", search="a.parquet", sealed="b.parquet")
    assert pd.read_parquet("b.parquet").index.tolist() == parts.sealed.tolist()
