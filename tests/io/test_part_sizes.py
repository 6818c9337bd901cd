"""The size of a part never changes a result or a refusal."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rademacher as rd
from rademacher.core import matrix
from rademacher.tables import arrange, table

pytestmark = pytest.mark.own_part_sizes

CLEAN = ["0", "1", "1", "0", "0.5", "0.25"]
ODD = [
    "",
    "NA",
    "0,5",
    "1.250",
    "1,250",
    "250",
    "50%",
    "error",
    "TRUE",
    " 1",
    '"1"',
    '5"',
    '"a\nb"',
]
ODD_LINES = [
    "",
    " ",
    ";;;;",
    "Average;x;g0;0.5;0.5",
    "q1;x;g0;1;1",
    "q9;x",
    "q9;x;g0;1;1;1",
    '"open',
]
QUESTIONS = {
    "wide": lambda path, **reading: rd.select(path, bounds=(0, 2000), **reading),
    "filled": lambda path, **reading: rd.select(path, missing="worst", baseline="a", **reading),
    "dropped": lambda path, **reading: rd.select(
        path, missing="drop", method="split", rng=0, **reading
    ),
    "grouped": lambda path, **reading: rd.select(path, group="topic", missing="worst", **reading),
    "long": lambda path, **reading: rd.select(
        path, id="topic", group="topic", candidate="kind", score="a", missing="drop", **reading
    ),
    "cdf": lambda path, **reading: rd.quantiles(path, 0.5, column="a", by="kind", **reading),
    "slices": lambda path, **reading: rd.slices(path, score="b", by="topic", **reading),
    "threshold": lambda path, **reading: rd.threshold(
        path, score="a", label="kind", positive="x", recall=0.5, **reading
    ),
}


@st.composite
def files(draw):
    rows = [
        [f"q{i}", "xy"[i % 2], f"g{i // 4}", *(draw(st.sampled_from(CLEAN)) for _ in "ab")]
        for i in range(draw(st.integers(4, 16)))
    ]
    for _ in range(draw(st.integers(0, 2))):
        draw(st.sampled_from(rows))[draw(st.integers(3, 4))] = draw(st.sampled_from(ODD))
    lines = [";".join(row) for row in rows]
    for line in draw(st.lists(st.sampled_from(ODD_LINES), max_size=1)):
        lines.insert(draw(st.integers(0, len(lines))), line)
    text = "\n".join(["id;kind;topic;a;b", *lines]) + draw(st.sampled_from(["", "\n", "\n\n"]))
    return text.replace(";", draw(st.sampled_from(";\t"))).replace(
        "\n", draw(st.sampled_from(["\n", "\r\n"]))
    )


def figures(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [figure for item in items for figure in figures(item)]
    return [value]


def outcome(question, path, reading):
    try:
        return figures(QUESTIONS[question](path, **reading).to_dict())
    except rd.InputError as error:
        return [str(error)]


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(files(), st.sampled_from(list(QUESTIONS)), st.integers(1, 80), st.booleans(), st.booleans())
def test_any_part_size_gives_the_same_outcome(tmp_path, text, question, size, filtered, held):
    path, reading = tmp_path / "t.csv", {"where": "topic!=g0"} if filtered else {}
    path.write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        # A short head leaves most rows unseen when the roles are found.
        patch.setattr(table, "HEAD_ROWS", 3)
        whole = outcome(question, path, reading)
        patch.setattr(table, "BATCH_BYTES", size)
        patch.setattr(arrange, "BAND_BYTES", size)
        patch.setattr(matrix, "SLAB_BYTES", size)
        patch.setattr(matrix, "MOST_BYTES_IN_MEMORY", 10**9 if held else 0)
        assert outcome(question, path, reading) == pytest.approx(whole)


def test_a_decimal_mark_is_settled_once_for_the_file(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    path.write_text("site;ms\n" + "a;1.234,5\n" + "a;5.496\n" * 200)
    monkeypatch.setattr(table, "BATCH_BYTES", 50)
    assert rd.quantiles(path, 0.5, column="ms").quantiles[0].estimate == 5496


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("head", [5, 1000])
def test_thousands_are_never_guessed_and_decimal_settles_them(tmp_path, monkeypatch, order, head):
    monkeypatch.setattr(table, "HEAD_ROWS", head)
    path = tmp_path / "t.csv"
    path.write_text(
        "ms\n" + "".join(f"{v:,}\n".replace(",", ".") for v in range(900, 1500, 5)[::order])
    )
    with pytest.raises(rd.InputError, match="decimal="):
        rd.quantiles(path, 0.5, column="ms")
    assert rd.quantiles(path, 0.5, column="ms", decimal=",").quantiles[0].estimate == 1195
    assert rd.quantiles(path, 0.5, column="ms", decimal=".").quantiles[0].estimate < 2


def test_a_candidate_that_starts_with_errors_or_gaps_is_not_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "HEAD_ROWS", 5)
    path = tmp_path / "t.csv"
    path.write_text("a,b,notes\n" + "1,killed,\n" * 9 + "0,1,\n")
    with pytest.raises(rd.InputError, match=r"line 11, column 'b'.*error"):
        rd.read(path)
    assert rd.read(path, exclude="b").names == ("a",)
    path.write_text("a,b,notes\n" + "1,,\n" * 9 + "0,1,\n")
    scores = rd.read(path, missing="drop")
    assert (scores.names, scores.dropped) == (("a", "b"), 9)


def test_repeats_that_the_user_insists_on_are_paired_in_turn():
    rows = {"id": [1, 1, 1, 1], "model": list("aabb"), "ok": [1, 0, 0, 0]}
    scores = rd.read(rows, candidate="model", score="ok", allow_repeats=True)
    assert scores.values.tolist() == [[1, 0], [0, 0]]
    assert "Repeats were allowed" in scores.notes[-1]


def test_a_group_may_be_a_combination():
    rows = {"task": list("xxxxyyyy"), "passage": list("ppqqppqq"), "a": [1, 1, 0, 0, 1, 0, 1, 0]}
    assert rd.read(rows, group=["task", "passage"]).values.ravel().tolist() == [1, 0, 0.5, 0.5]
    assert "add group='task'" in " ".join(rd.read(rows, group="passage").notes)
