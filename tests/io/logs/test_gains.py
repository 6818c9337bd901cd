"""Both ends of a gain allow for the examples that a run's log lacks."""

import numpy as np

import rademacher as rd
from rademacher.io.logs.runs import Attempt, Run
from rademacher.io.logs.runs_to_read import all_candidates
from rademacher.io.logs.search import Logs
from rademacher.io.logs.to_table import arrange_logs
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions


def run(name, ids):
    attempts = [Attempt(str(i), {"acc": 1.0}) for i in ids]
    return Run(source=name, names=(name,), task="t", attempts=attempts)


def test_a_gain_from_logs_matches_the_same_table():
    logs = Logs("logs", [run("old", range(100, 400)), run("new", range(360))], ())
    options = ReadOptions(missing="worst")
    scores = finish(arrange_logs(all_candidates(logs, options), options)).scores
    table = {"old": [np.nan] * 100 + [1] * 300, "new": [1] * 360 + [np.nan] * 40}
    (gain,) = rd.select(scores, baseline="old").gains
    assert (gain,) == rd.select(table, baseline="old", missing="worst").gains
    assert gain.low < gain.estimate < 0 < 0.25 < gain.high
