import pytest

from rademacher.core.errors import InputError
from rademacher.io.logs.candidates import candidates_of, notes_on_names
from rademacher.io.logs.runs import Attempt, Run
from rademacher.io.logs.runs_to_read import all_candidates
from rademacher.io.logs.search import Logs
from rademacher.io.logs.to_table import arrange_logs, table_of_examples
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions


def run(names, *attempts, task="t", source="log"):
    attempts = [a if isinstance(a, Attempt) else Attempt(a[0], {"acc": a[1]}) for a in attempts]
    return Run(source=source, names=tuple(names.split("|")), task=task, attempts=attempts)


def scores_of(*runs, **options):
    logs, options = Logs("logs", runs, ()), ReadOptions(**options)
    return finish(arrange_logs(all_candidates(logs, options), options)).scores


def test_runs_are_joined_by_task_and_id_and_repeats_count_once():
    scores = scores_of(
        run("a", ("1", 1), ("2", 0), ("1", 0)),
        run("b", ("1", 0.25), task="u"),
        run("b", ("2", 1), ("1", 0)),
        run("a", ("1", 1), task="u"),
    )
    assert scores.values.tolist() == [[0.5, 0], [0, 1], [1, 0.25]]


def test_ids_that_differ_follow_missing():
    runs = run("a", ("1", 1), ("2", 1)), run("b", ("1", 0.5))
    with pytest.raises(InputError, match="'b' has no score for the id 't/2'"):
        scores_of(*runs)
    dropped, worst = scores_of(*runs, missing="drop"), scores_of(*runs, missing="worst")
    assert (dropped.values.tolist(), dropped.dropped) == ([[1, 0.5]], 1)
    assert (worst.values.tolist(), worst.filled) == ([[1, 0.5], [1, 0]], 1)
    assert worst.best_case.tolist() == [[1, 0.5], [1, 1]]
    assert scores_of(*runs, exclude=("b",)).names == ("a",)


def test_one_id_with_different_content():
    runs = [run(x, Attempt("1", {"acc": 1}, x), ("2", 1), source=f"{x}.log") for x in "ab"]
    with pytest.raises(InputError, match=r"different example in b\.log than in a\.log"):
        scores_of(*runs)
    assert scores_of(*runs, missing="drop").values.tolist() == [[1, 1]]
    assert scores_of(*runs, missing="worst").values.tolist() == [[0, 0], [1, 1]]


def test_each_attempt_is_checked_before_it_is_averaged():
    with pytest.raises(InputError, match="2 is outside"):
        scores_of(run("a", ("1", 2), ("1", 0)))
    assert scores_of(run("a", ("1", 1), ("1", None)), missing="worst").values.tolist() == [[0.5]]


def test_metrics_are_listed_and_tasks_without_one_are_noted():
    runs = run("a", Attempt("1", {"acc": 1, "norm": 0})), run("a", ("1", 1), task="u")
    with pytest.raises(InputError, match="'acc', 'norm'"):
        scores_of(*runs)
    with pytest.raises(InputError, match="no filter 'x'"):
        scores_of(*runs, metric="acc", filter="x")
    scores = scores_of(*runs, metric="norm")
    assert scores.values.tolist() == [[0]]
    assert "the tasks 'u'" in scores.notes[-1]


def test_groups_of_metadata():
    attempts = [Attempt(str(i), {"acc": i % 2}, metadata={"passage": i // 2}) for i in range(4)]
    assert scores_of(run("a", *attempts), group="passage").values.tolist() == [[0.5], [0.5]]
    with pytest.raises(InputError, match=r"nearest are 'passage'"):
        scores_of(run("a", *attempts), group="pasage")


def test_names_are_the_shortest_that_differ():
    names = ["a|k=1,t=0|mon", "b|k=1,t=0|mon", "b|k=1,t=1|mon", "b|k=1,t=1|tue"]
    runs = [run(name) for name in names] + [run("c", source=f"{x}/log") for x in "xy"]
    assert set(candidates_of(runs)) == {
        *("a", "b (t=0)", "b (t=1, mon)", "b (t=1, tue)", "c (x)", "c (y)")
    }


def test_tasks_run_at_different_times_are_one_candidate():
    candidates = candidates_of([run("a|mon"), run("a|tue", task="u")])
    assert list(candidates) == ["a"]
    assert "combines 2 tasks" in notes_on_names(candidates)[0]


def test_a_table_needs_a_metric_only_for_its_scores():
    tries = [Attempt("1", {"x": t % 2, "y": 0}, metadata={"id": 7}, latency=t) for t in (1.0, 4.0)]
    logs = Logs("logs", [run("a", *tries), run("b", tries[1])], ())
    table = table_of_examples(logs, ReadOptions()).head
    assert table.column("latency").numbers().tolist() == [1, 4]
    assert table.names[-1] == "metadata.id"
    with pytest.raises(InputError, match="Choose one with metric"):
        table.column("score")
    assert table_of_examples(logs, ReadOptions(metric="x")).head.column(
        "score"
    ).numbers().tolist() == [0.5, 0]


def test_a_model_whose_tasks_have_their_own_solvers_is_one_candidate():
    runs = [
        Run(
            source=f"{model}{task}", names=(model, f"solver_{task}", "noon"), task=task, attempts=[]
        )
        for model in "xy"
        for task in "ab"
    ]
    named = candidates_of(runs)
    assert {name: len(own) for name, own in named.items()} == {"x": 2, "y": 2}
