"""What was released keeps working: released.json may gain entries, and the package may lose none.

To record a release, run this file with RECORD_RELEASE=1, which only ever adds to the record.
"""

import dataclasses
import inspect
import json
import os
import re

import numpy as np
import pytest
import skops.io
from conftest import ROOT
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd

RECORD = ROOT / "tests/released.json"
COMMANDS = ("select", "plan", "cdf", "threshold", "slices", "model", "complexity", "experiment")
X = np.random.default_rng(0).normal(size=(300, 2))
Y = (X[:, 0] > 0).astype(int)
SCORES = (np.random.default_rng(1).random((300, 3)) < [0.9, 0.88, 0.5]).astype(int)
# A word for a parameter that a caller must give. These may go, but no new one may come.
NEEDED = "!"


def parameters(function):
    """Return a word for each way to pass a parameter, and for each default."""
    words = set()
    found = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for position, each in enumerate(found):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            words.add("*" if each.kind == each.VAR_POSITIONAL else "**")
            continue
        if each.kind != each.KEYWORD_ONLY:
            words.add(f"{position}:{each.name}")
        if each.kind != each.POSITIONAL_ONLY:
            words.add(each.name)
        default = repr(each.default).replace(" ", "")
        words.add(NEEDED + each.name if each.default is each.empty else f"{each.name}={default}")
    return words


def members(label, owner):
    """Return the public attributes of a class or an object, and the signatures of its methods."""
    names = {name for name in dir(owner) if not name.startswith("_")}
    kind = owner if inspect.isclass(owner) else type(owner)
    methods = [name for name in names if callable(getattr(kind, name, None))]
    return {label: names} | {
        f"{label}.{name}()": parameters(getattr(owner, name)) for name in methods
    }


def attributes(label, value):
    """Return the members of a result and of the records in it, by the path that reaches them."""
    if isinstance(value, tuple | list):
        return attributes(f"{label}[]", value[0]) if value else {}
    if not dataclasses.is_dataclass(value):
        return {}
    found = members(label, value)
    for name in found[label] & {field.name for field in dataclasses.fields(value)}:
        found |= attributes(f"{label}.{name}", getattr(value, name))
    return found


def fields(value, path=""):
    if isinstance(value, list):
        return set().union(*(fields(item, f"{path}[]") for item in value))
    if isinstance(value, dict):
        inner = (fields(item, f"{path}.{name}") for name, item in value.items())
        return {f"{path}.{name}" for name in value}.union(*inner)
    return set()


def names():
    found = {"rd": {name for name in rd.__all__ if hasattr(rd, name)}}
    for name in found["rd"] - {"InputError"}:
        found[f"{name}()"] = parameters(getattr(rd, name))
        if inspect.isclass(getattr(rd, name)):
            found |= members(name, getattr(rd, name))
    return found


def results():
    scores, finite = rd.Scores(SCORES, ["a", "b", "c"]), rd.Finite(SCORES, bounds=(0, 1))
    tree = DecisionTreeClassifier(max_depth=1).fit(X, Y)
    network = MLPClassifier((2,), tol=1, n_iter_no_change=1, random_state=0).fit(X, Y)
    answers = {
        "select": rd.select(scores, baseline="c", require=0.5),
        "sample_size(epsilon)": rd.sample_size(epsilon=0.1),
        "sample_size(pilot)": rd.sample_size(scores, gap=0.1),
        "quantiles": rd.quantiles(X[:, 0], [0.5], require=1),
        "cdf_band": rd.cdf_band(X[:, 0]),
        "threshold": rd.threshold(X[:, 0], Y, precision=0.8),
        "slices": rd.slices(Y, {"x": X[:, 0]}),
        "certify_model": rd.certify_model(tree, X, Y, data="training", method="occam"),
        "capacities": rd.capacities(network, X, Y),
        "certify": rd.certify(finite, rng=0),
        "population_complexity": rd.population_complexity(
            lambda rng: rd.Thresholds(rng.random(8)), samples=3, rng=0
        ),
        "risk_bound": rd.risk_bound(rd.Stumps(X[:40]), loss="zero-one", rng=0),
        "exact": rd.exact(rd.Thresholds(X[:8, 0])),
        "upper_bound": rd.upper_bound(finite),
        "monte_carlo": rd.monte_carlo(finite, draws=64, rng=0),
        "lower_estimate": rd.lower_estimate(finite, draws=4, rng=0),
    }
    found = {"a Scores": members("", scores)[""], "a Finite": members("", finite)[""]}
    for name, answer in answers.items():
        found |= attributes(f"from {name}", answer)
        if hasattr(answer, "to_dict"):
            found[f"dict from {name}"] = fields(answer.to_dict())
    return found


def flags(cli):
    """Return each command's flags, and `--flag=choice` for each choice, as its help lists them."""
    found = {}
    for command in COMMANDS:
        words = found[command] = set()
        for entry in re.split(
            r"^│ (?:\*  |   )?(?=--|[A-Z])", cli(command, "--help").out, flags=re.M
        ):
            entry = " ".join(entry.replace("│", " ").split())
            if spellings := re.match(r"(?:--[\w-]+,? ?(?:[A-Z.]+ )*)+", entry):
                words.update(re.findall(r"--[\w-]+", spellings[0]))
            if choices := re.search(r"\[choices: (.*?)\]", entry):
                owner = entry.split()[0] if spellings else ""
                words.update(f"{owner}={each}" for each in choices[1].replace(" ", "").split(","))
    return found


def outputs(cli):
    runs = {
        "select": "scores.csv --baseline c --require 0.5 --require-gain -0.9 --compare",
        "plan": "--epsilon 0.1",
        "plan scores.csv": "--gap 0.1",
        "cdf": "rows.csv --column x --by y",
        "threshold": "rows.csv --score x --label y --precision 0.8",
        "slices": "rows.csv --score y --by x",
        "model": "tree.skops rows.csv --target y --data training --method occam --require 0.49",
        "complexity": "scores.csv --draws 64 --seed 0",
        "experiment": "cdf --seed 0",
    }
    found = {}
    for command, arguments in runs.items():
        run = cli(*command.split(), *arguments.split(), "--json")
        assert run.status == 0, run.err
        found[command] = fields(json.loads(run.out))
    return found


def breaks(released, now):
    """Return what a caller of the release would now miss, or would now have to give."""
    found = []
    for label, text in released.items():
        old, new = set(text.split()), now.get(label, set())
        if label not in now:
            found.append(f"{label} is gone")
            continue
        found += [f"{label} lost {word}" for word in old - new if not word.startswith(NEEDED)]
        found += [f"{label} needs {word[1:]}" for word in new - old if word.startswith(NEEDED)]
    return sorted(found)


def check(section, now):
    record = json.loads(RECORD.read_text("utf-8"))
    assert breaks(record[section], now) == []
    if os.environ.get("RECORD_RELEASE"):
        record[section] = {label: " ".join(sorted(now[label])) for label in sorted(now)}
        RECORD.write_text(json.dumps(record, indent=1) + "\n", "utf-8")
    assert record[section]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("scores.csv", SCORES, "%d", ",", header="a,b,c", comments="")
    np.savetxt("rows.csv", np.c_[X, Y], ["%.17g", "%.17g", "%d"], ",", header="x,z,y", comments="")
    skops.io.dump(DecisionTreeClassifier(max_depth=1).fit(X, Y), "tree.skops")


def test_names_and_signatures():
    check("names", names())
    assert issubclass(rd.InputError, ValueError)


def test_attributes_of_results():
    check("results", results())


def test_flags(cli):
    check("flags", flags(cli))


def test_json_fields(cli, files):
    check("json", outputs(cli))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("select scores.csv --require 0.5", 0),
        ("select absent.csv", 2),
        ("select scores.csv --no-such-flag", 2),
        ("select scores.csv --require 0.99", 3),
        ("select scores.csv --baseline a --require-gain 0.1", 3),
        ("model tree.skops rows.csv --target y --data training --method occam --require 0.001", 3),
    ],
)
def test_exit_statuses(arguments, status, cli, files):
    assert cli(*arguments.split()).status == status


def test_removing_a_name_fails(monkeypatch):
    released = {label: " ".join(words) for label, words in names().items()}
    monkeypatch.setattr(rd, "__all__", [name for name in rd.__all__ if name != "select"])
    assert breaks(released, names()) == ["rd lost select", "select() is gone"]


def test_removing_any_recorded_word_fails_and_adding_one_passes():
    for section in json.loads(RECORD.read_text("utf-8")).values():
        for label, text in section.items():
            words = set(text.split())
            assert breaks({label: text}, {label: words | {"new"}}) == []
            for word in (word for word in words if not word.startswith(NEEDED)):
                assert breaks({label: text}, {label: words - {word}}) == [f"{label} lost {word}"]


@pytest.mark.parametrize(
    ("changed", "is_compatible"),
    [
        (lambda a, b=1, *, c=2, d=3: None, True),
        (lambda a=0, b=1, c=2: None, True),
        (lambda a, b=1: None, False),
        (lambda a, c=2, b=1: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, b=1, *, c=3: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
    ],
)
def test_a_signature_may_only_grow(changed, is_compatible):
    released = {"f": " ".join(parameters(lambda a, b=1, *, c=2: None))}
    assert (breaks(released, {"f": parameters(changed)}) == []) == is_compatible
