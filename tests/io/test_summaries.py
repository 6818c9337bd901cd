"""A row that sums up the others is refused, and an example that resembles one is not."""

import numpy as np
import pytest

import rademacher as rd
from rademacher.tables import summaries, table

WIDE = {"bounds": (-1e9, 1e9)}


@pytest.fixture(autouse=True)
def short_foot(monkeypatch):
    """Make 90 rows a file that is longer than its foot."""
    for module in (table, summaries):
        monkeypatch.setattr(module, "FOOT_ROWS", 60)


def rows(n):
    values = np.random.default_rng(0).integers(100, 200, n)
    return "id,ms\n" + "".join(f"r{i},{v}\n" for i, v in enumerate(values)), values


@pytest.mark.parametrize("n", [30, 90])
@pytest.mark.parametrize(
    ("foot", "offset"),
    [
        ("Total (n=30),5", 2),
        ("macro avg,5", 2),
        ("r9999,{sum}", 2),
        ("Keskiarvo,{mean:.1f}", 2),
        ("Hajonta,28\nSumma,{sum}", 3),
    ],
)
def test_summaries_are_refused(read, n, foot, offset):
    body, values = rows(n)
    with pytest.raises(rd.InputError, match=f"line {n + offset}.*summary"):
        read(body + foot.format(sum=values.sum(), mean=values.mean()), **WIDE)


@pytest.mark.parametrize("n", [30, 90])
def test_an_outlier_or_a_typical_value_is_an_example(read, n):
    body, values = rows(n)
    for value in (values.sum() + 1, round(values.mean())):
        assert read(f"{body}r9999,{value}\n", **WIDE).n == n + 1


def test_a_row_moved_to_the_top_is_an_example(read):
    body, values = rows(30)
    assert read(body.replace("\n", f"\nr99,{values.sum()}\n", 1), **WIDE).n == 31


def test_several_columns_of_means_need_no_label():
    values = np.random.default_rng(0).random((50, 3))
    values = np.vstack([values, values.mean(axis=0).round(3)])
    with pytest.raises(rd.InputError, match="row 50 holds the averages"):
        rd.read(dict(zip("abc", values.T, strict=True)))


@pytest.mark.parametrize("scale", [(0, 1), (1, 5), (-1, 1)])
def test_honest_ratings_are_read(scale):
    rng = np.random.default_rng(1)
    for _ in range(40):
        ratings = rng.integers(scale[0], scale[1] + 1, (rng.integers(1, 4), 25))
        assert rd.read(dict(zip("abc", ratings, strict=False)), bounds=scale).n == 25
