"""What a second run of a race repeats, and what it may take from the first."""

import numpy as np
import pytest

import rademacher as rd

N = 1000
NAMES = ["main", "pr"]


def scorer(main=6, pr=9):
    return lambda name, rows: rows % 10 < {"main": main, "pr": pr}[name]


def table_of(score):
    rows = np.arange(N)
    return {"id": [f"q{row}" for row in rows]} | {name: 1.0 * score(name, rows) for name in NAMES}


@pytest.mark.parametrize(("scope", "seeds"), [("population", 1), ("benchmark", 6)])
def test_only_a_benchmark_draws_a_fresh_seed(tmp_path, scope, seeds):
    table, results = table_of(scorer()), []
    for state in tmp_path / "first.json", tmp_path / "second.json":
        results += [
            rd.race(scorer(), NAMES, N, scope=scope),
            rd.race(table, scope=scope),
            rd.race(table, scope=scope, state=state),
        ]
    assert len({result.seed for result in results}) == seeds
