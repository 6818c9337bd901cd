"""`seal` puts no example in both parts: not under a row number, and not as a header."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

import rademacher as rd

COPIES = pd.DataFrame({"text": [f"review {i % 10}" for i in range(20)], "label": [0, 1] * 10})
SAVED = {
    "index.csv": lambda frame, name: frame.to_csv(name),
    "twice.csv": lambda frame, name: frame.reset_index(names="Unnamed: 0").to_csv(name),
    "reset.jsonl": lambda frame, name: frame.reset_index().to_json(
        name, orient="records", lines=True
    ),
    "rows.json": lambda frame, name: frame.reset_index(names="row_number").to_json(
        name, orient="records"
    ),
    "index.parquet": lambda frame, name: frame.to_parquet(name, index=True),
}
HEADERLESS = {
    "labels.tsv": [f"{('cat', 'dog')[i % 2]}\tpet {'a' * i}\n" for i in range(1, 9)],
    "prompts.txt": [f"Write a poem about {'very ' * i}old ships\n" for i in range(8)],
    "commas.txt": ["Hello, who are you?\n", "Fine, thanks\n", "Good, good\n", "So long\n"],
    "words.txt": ["apple\n", "pear\n", "plum\n", "fig\n"],
    "pairs.csv": [f"q{i},a{i}\n" for i in range(8)],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def split(name, **options):
    suffix = Path(name).suffix
    return rd.seal(name, search=f"a{suffix}", sealed=f"b{suffix}", **options)


@pytest.mark.parametrize("name", SAVED)
def test_a_row_number_hides_no_copy(name):
    SAVED[name](COPIES, name)
    with pytest.raises(rd.InputError, match="identical"):
        split(name)
    result = split(name, repeats="together")
    assert set(COPIES.text[result.search]).isdisjoint(COPIES.text[result.sealed])


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("frame", [COPIES[:10], COPIES.rename(index="case-{}".format)])
def test_distinct_rows_and_real_ids_are_split(name, frame):
    SAVED[name](frame, name)
    assert split(name).search_groups == len(frame) // 2


@pytest.mark.parametrize("name", HEADERLESS)
def test_a_first_line_like_the_others_gets_a_question_whose_answers_work(cli, name):
    lines = HEADERLESS[name]
    Path(name).write_text("".join(lines))
    run = cli("seal", name, "--search", "a.txt", "--sealed", "b.txt")
    assert (run.status, Path("a.txt").exists()) == (2, False)
    example, header = (shlex.split(x)[1:] for x in run.err.splitlines() if "rademacher seal" in x)

    def written(command):
        assert cli(*command).status == 0
        parts = [Path("a.txt"), Path("b.txt")]
        found = [line for part in parts for line in part.read_text().splitlines(keepends=True)]
        for part in parts:
            part.unlink()
        return sorted(found)

    assert written(example) == sorted(lines)
    if name != "commas.txt":  # As a table, its last row would be too short.
        assert written(header) == sorted([lines[0], *lines])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("label\ttext", "spam\tmessage text {}"),
        ("text", "Write poem {}"),
        ("prompt", "p{}"),
        ("age\tWhat did you think of it?", "{0}\tIt was fine"),
    ],
)
def test_a_header_above_text_needs_no_option(header, row):
    Path("t.tsv").write_text("\n".join([header, *map(row.format, range(8))]))
    result = split("t.tsv")
    assert (result.n, result.notes) == (8, ())


def test_columns_without_a_header_are_named_by_place():
    Path("t.tsv").write_text("".join(HEADERLESS["labels.tsv"]))
    result = split("t.tsv", first_line="example", group="1")
    assert len(set(result.search % 2)) == 1
    with pytest.raises(rd.InputError, match="first_line cannot be used"):
        rd.seal(10, first_line="example")
