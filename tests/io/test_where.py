import pandas as pd
import polars as pl
import pytest

import rademacher as rd

ID = 1234567890123456789


@pytest.fixture(params=["csv", "csv in parts", "parquet", "parquet in parts", "polars", "pandas"])
def kept(request, tmp_path, as_if_large):
    """Count the rows kept, where the k-th label fills 10 * 2**k rows."""
    form = request.param.split()[0]
    if "parts" in request.param:
        as_if_large(64)

    def count(labels, where):
        cells = [label for k, label in enumerate(labels) for _ in range(10 * 2**k)]
        data = frame = pl.DataFrame(
            {"c": cells, "x": [i * 7 % 11 + 0.5 for i in range(len(cells))]}
        )
        if form == "pandas":
            data = pd.DataFrame(frame.to_dict(as_series=False))
        elif form != "polars":
            getattr(frame, f"write_{form}")(data := tmp_path / f"t.{form}")
        return rd.quantiles(data, 0.5, column="x", where=where).n

    return count


@pytest.mark.parametrize(
    ("labels", "where", "rows"),
    [
        (["1.1", "1.10"], "c=1.10", 20),
        (["1.1", "1.10"], "c!=1.10", 10),
        ([ID, ID + 1], f"c={ID + 1}", 20),
        (["NA", None, "FR"], "c=NA", 10),
        (["NA", None, "FR"], "c=", 20),
        (["NA", "3"], "c!=", 20),
        ([200.0, 500.0], "c=500", 20),
        ([200, 500], "c=500.0", 20),
        ([False, True], "c=True", 20),
        (["False", "True"], "c=true", 20),
    ],
)
def test_a_value_finds_its_own_rows(kept, labels, where, rows):
    assert kept(labels, where) == rows


@pytest.mark.parametrize(
    ("labels", "where", "message"),
    [
        (["1.1", "1.10"], "c=1.100", "several values"),
        ([ID, ID + 2], f"c={ID + 1}", "never holds"),
        ([None, "FR"], "c=NA", "never holds"),
        (["NA", "FR"], "c!=", "may be a label"),
    ],
)
def test_a_doubtful_value_is_refused(kept, labels, where, message):
    with pytest.raises(rd.InputError, match=message):
        kept(labels, where)


def test_advice_on_gaps_leads_to_an_answer(tmp_path, cli):
    path = tmp_path / "times.csv"
    path.write_text("id,ms\n" + "".join(f"{i},{i}\n" for i in range(20)) + "20,\n21,NA\n")
    command = ["cdf", path, "--column", "ms", "--where", "ms!="]
    assert "'ms!=NA'" in cli(*command).err
    assert cli(*command, "--where", "ms!=NA").status == 0
