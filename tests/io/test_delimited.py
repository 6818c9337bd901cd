import io
import sys

import pytest
from reshaping import read_table

import rademacher as rd

CLEAN = "id,café,b\nq1,1,0.5\nq2,0,0.071\nq3,1,1\n"
VALUES = [[1, 0.5], [0, 0.071], [1, 1]]

SAVINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "semicolons with points": CLEAN.replace(",", ";"),
    "quoted decimal commas": 'id,café,b\nq1,1,"0,5"\nq2,0,"0,071"\nq3,1,1\n',
    "tabs": CLEAN.replace(",", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Results, run 3\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded cells": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "true and percent": "id,café,b\nq1,TRUE,50%\nq2,FALSE,7.1 %\nq3,true,100%\n",
    "pass and fail": "id,café,b\nq1,pass,.5\nq2,Fail,7.1e-2\nq3,PASS,+1\n",
    "saved index": ",café,b\n0,1,0.5\n1,0,0.071\n2,1,1\n",
    "index saved twice": ",Unnamed: 0,café,b\n0,0,1,0.5\n1,1,0,0.071\n2,2,1,1\n",
    "row counter": "nr,café,b\n1,1,0.5\n2,0,0.071\n3,1,1\n",
    "text column": 'id,café,why,b\nq1,1,"two\nlines, ""so""",0.5\nq2,0,,0.071\nq3,1,x,1\n',
}


@pytest.mark.parametrize("content", SAVINGS.values(), ids=SAVINGS)
def test_every_saving_gives_the_same_scores(read, content):
    scores = read(content)
    assert scores.names == ("café", "b")
    assert scores.values.tolist() == VALUES


REFUSALS = [
    ("", "is empty"),
    (",,\n", "is empty"),
    ("a,b\n", "no rows"),
    (b"\x00\x01\x02\x81" * 9, "not text"),
    ("a,b\n1,0\n1,oops\n0,1\n", "line 3, column 'b': 'oops'"),
    ("a,b\n1,error\n1,timeout\n0,1\n", "line 2, column 'b': 'error'"),
    ('t,a\n"x\ny",1\nz,NaN\n', "line 4, column 'a'.*NaN"),
    ("a,b\n1,0\n1,inf\n", "line 3, column 'b': 'inf'"),
    ("a,b\n1,0\n1,74\n", "line 3, column 'b': 74 is outside"),
    ("id,a\nx,1\ny,0\nAverage,0.5\n", "line 4.*summary"),
    ("id,a\n1,1\n2,0\nTotal:,1\n", "line 4.*summary"),
    ("a,b\n1,0\n0,0\n1,1\n0.67,0.33\n", "line 5 holds the averages"),
    ("id,a\nx,1\ny,0\nx,1\n", "line 4.*repeated from line 2"),
    ("question,a\nx,1\nx,0\ny,1\ny,1\n", "repeated"),
    ("id,a\nx,1\n,0\n", "line 3.*id is empty"),
    ("a,a\n1,0\n", "2 columns named 'a'"),
    ("a,,c\n1,0,1\n", "column 2 has no name"),
    ("a,b\n1,0\n1\n0,0\n", "line 3 has 1 field"),
    ("a,b\n1,0\n1,0,1\n0,0\n", "line 3 has 3 fields"),
    ("a,b\n1,0,1\n0,1,1\n", "too few names"),
    ("1,0\n0,1\n1,1\n", "Add a header"),
    ("q1,0.3,0.4\nq2,0.1,0.2\n", "Add a header"),
    ("0,134\n0,5\n0,25\n", "Add a header"),
    ("a\n1\n\n0\n", "line 3.*missing"),
    ('a,t\n1,"open\n0,x\n', "line 2.*never closed"),
    ("id,t\nx,y\n", "no column of scores"),
]


@pytest.mark.parametrize(("content", "message"), REFUSALS)
def test_bad_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(rd.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "names", "values"),
    [
        ("a,b\n1,0\n", ("a", "b"), [[1, 0]]),
        ("a\n1\n0\n\n\n", ("a",), [[1], [0]]),
        ("a\n0,134\n1\n0,5\n", ("a",), [[0.134], [1], [0.5]]),
        ("a,b,c\n1,1,0\n1,1,0\n", ("a", "b", "c"), [[1, 1, 0]] * 2),
        ("id,0.1,0.2\nx,0.3,0.4\n", ("0.1", "0.2"), [[0.3, 0.4]]),
        ("0.1,0.2\n" + "1,0\n" * 5, ("0.1", "0.2"), [[1, 0]] * 5),
        ("0,1,2\n" + "1,0,1\n" * 5, ("0", "1", "2"), [[1, 0, 1]] * 5),
        (",0,1\n0,1,1\n1,0,1\n", ("0", "1"), [[1, 1], [0, 1]]),
        ("prompt,b\n1,0\n1,1\n0,1\n", ("prompt", "b"), [[1, 0], [1, 1], [0, 1]]),
    ],
)
def test_unusual_tables_are_ordinary_input(read, content, names, values):
    scores = read(content)
    assert (scores.names, scores.values.tolist()) == (names, values)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ('a,b\n"1,944",1\n"2,000.5",1\n', 1944),
        ("a;b\n1.944;1\n2.000,5;1\n", 1944),
        ("a;b\n1,944;0,5\n2;1\n", 1.944),
        ("a;b\n1 944,5;1\n2;1\n", 1944.5),
        ("a,b\n1.944,1\n2,1\n", 1.944),
    ],
)
def test_thousands_are_read_where_the_file_settles_them(read, content, first):
    assert read(content, bounds=(0, 5000)).values[0, 0] == first


@pytest.mark.parametrize(
    "content", ['a,b\n"1,944",0.5\n2,1\n', "a;b\n1.944;0,5\n2;1\n", "a;b\n1.944;1\n", "a\n1,944\n"]
)
def test_ambiguous_thousands_are_refused(read, content):
    with pytest.raises(rd.InputError, match=r"line 2.*thousands"):
        read(content, bounds=(0, 5000))


def test_percent_signs_are_not_mixed_with_a_range_in_percent(read):
    with pytest.raises(rd.InputError, match="percent signs"):
        read("a\n50%\n", bounds=(0, 100))


def test_text_is_left_out_with_a_note_and_excluded_cells_are_not_parsed(read):
    scores = read("id,topic,a,b\nx,law,1,1\ny,law,0,oops\n", exclude="b")
    assert scores.names == ("a",)
    assert "as text: 'topic'" in scores.notes[-1]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert rd.read("-").values.tolist() == VALUES


def test_table_columns(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("kind,latency\n b ,1.5\n,\t2\nb,\n")
    table = read_table(path)
    assert table.column("kind").labels().tolist() == ["b", "", "b"]
    assert table.column("latency").numbers()[:2].tolist() == [1.5, 2]
    with pytest.raises(rd.InputError, match="nearest names are 'latency'"):
        table.column("latncy")


def test_public_results(shared):
    assert rd.read(shared("data/swebench_verified_bash_only_2025.csv")).values.shape == (500, 24)
    with pytest.raises(rd.InputError, match=r"10 gaps.*'phi-2'"):
        rd.read(shared("data/alpaca_eval_2.csv"))
    assert rd.read(shared("data/alpaca_eval_2.csv"), missing="worst").filled == 10


def test_symbols_in_utf_8_are_not_taken_for_windows_1252(tmp_path):
    path = tmp_path / "symbols.csv"
    path.write_text("a\u2192b,x\u22651\n\u22122,1\n", encoding="utf-8")
    scores = rd.read(path, bounds=(-5, 5))
    assert scores.names == ("a\u2192b", "x\u22651")
    assert scores.values.tolist() == [[-2, 1]]


def test_a_short_row_is_not_hidden_by_a_long_last_one(read):
    with pytest.raises(rd.InputError, match="line 3"):
        read("id,a,b\nq1,1,0\nq2,1\nq3,0,1\nq4,1,1,", missing="worst")
