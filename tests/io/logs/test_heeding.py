"""What a log says about itself is heeded, and following a message's advice gives the answer."""

import json
import shlex

import pytest
from lm_eval_logs import noted, write

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.io.logs.search import find_logs


def test_the_log_says_which_way_is_better(tmp_path, cli):
    write(tmp_path, {"t": [0] * 9}, model="calm", lower="t")
    write(tmp_path, {"t": [1] * 8}, model="toxic", lower="t")
    out = cli("select", tmp_path, "--missing", "worst", "--json").out
    assert json.loads(out)["best"]["name"] == "calm"
    assert rd.read(tmp_path, missing="worst").values[-1].tolist() == [0, 1]
    forced = rd.read(tmp_path, better="higher", missing="drop")
    assert forced.better == "higher"
    assert noted(forced, "but better is set to 'higher'")


def test_mixed_directions_are_refused(tmp_path):
    write(tmp_path, {"t": [0, 1], "u": [1]}, lower="t")
    with pytest.raises(InputError, match="one kind with where"):
        rd.read(tmp_path)
    assert rd.read(tmp_path, where="task=t").better == "lower"
    assert rd.read(tmp_path, where="task!=t").better == "higher"
    assert len(rd.read(tmp_path, better="higher").values) == 3


@pytest.mark.parametrize(("stated", "weighting"), [(0.625, "tasks"), (0.4, "examples")])
def test_a_macro_headline_is_told_from_a_pooled_one(tmp_path, stated, weighting):
    write(tmp_path, {"t": [1], "u": [1, 0, 0, 0]}, group=stated)
    (group,) = find_logs([str(tmp_path)]).runs[0].groups
    assert (group.tasks, group.value, group.weighting) == (("t", "u"), stated, weighting)
    assert noted(rd.read(tmp_path), "a macro average") == (weighting == "tasks")


def test_shots_name_runs_before_times_do(tmp_path):
    write(tmp_path, {"t": [0, 1]})
    write(tmp_path, {"t": [1, 1]}, day=2, shots=5)
    assert rd.read(tmp_path).names == ("m (n-shot=0)", "m (n-shot=5)")


def test_a_log_on_standard_input_is_not_read_as_a_table(tmp_path, cli):
    write(tmp_path, {"t": [0, 1]})
    (samples,) = tmp_path.glob("m/samples_*")
    run = cli("select", "-", stdin=samples.read_bytes())
    assert run.status == 2
    assert "holds a log" in run.err


def test_a_trial_run_leads_to_exclude(tmp_path, cli):
    write(tmp_path, {"t": [1] * 3})
    write(tmp_path, {"t": [1] * 20}, day=2)
    write(tmp_path, {"u": [0] * 30}, day=3)
    write(tmp_path, {"t": [0] * 20, "u": [0] * 30}, model="other")
    _, offered = cli("select", tmp_path, "--json").err.split("as a trial run would:\n")
    answer = json.loads(cli(*shlex.split(offered.splitlines()[0])[1:]).out)
    assert (answer["n"], answer["best"]["estimate"]) == (50, 0.4)


def test_groups_across_tasks(tmp_path):
    write(tmp_path, {"t": [1, 1, 1], "u": [0, 0]})
    merged, apart = (rd.read(tmp_path, group=g) for g in ("passage", ["task", "passage"]))
    assert noted(merged, "group by task too")
    assert not noted(apart, "group by task too")
    assert noted(apart, "from 1 to 2 examples")
    assert apart.ids.to_list() == ["t/0", "t/1", "u/0"]


def test_where_chooses_by_anything_but_the_outcome(tmp_path):
    write(tmp_path, {"t": [1, 1, 0]})
    write(tmp_path, {"t": [0, 1, 1]}, model="n")
    scores = rd.read(tmp_path, where=["passage=1", "candidate=n"])
    assert (scores.names, scores.ids.to_list(), scores.values.sum()) == (("n",), ["t/2"], 1)
    assert not noted(scores, "mismatch")
    with pytest.raises(InputError, match="by their outcome"):
        rd.read(tmp_path, where="score=1")


@pytest.mark.parametrize(
    ("code", "changes"), [("<function f at 0x2b>", 0), ("<function g at 0x1a>", 1), (None, 1)]
)
def test_lm_evals_scoring_code_is_part_of_its_scorer(tmp_path, code, changes):
    for model, own in [("old", "<function f at 0x1a>"), ("new", code)]:
        path = tmp_path / model / f"results_{write(tmp_path, {'t': [0, 1]}, model=model)}.json"
        configs = {"configs": {"t": {"task": "t"} | ({"process_results": own} if own else {})}}
        path.write_text(json.dumps(json.loads(path.read_text()) | configs))
    found = rd.compare(tmp_path / "old", tmp_path / "new", margin=0.1, allow_changes=True)
    assert len(found.scoring_changes) == changes
