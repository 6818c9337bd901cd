"""A message names flags on the command line, and keywords in Python."""

import ast
import re

import numpy as np
import pytest
from conftest import ROOT

import rademacher as rd
from rademacher.cli.app import app
from rademacher.core.flags import as_given, option, running
from rademacher.core.threads import in_order

PROMPTS = ROOT / "examples/prompts.csv"


@pytest.mark.parametrize(
    ("given", "flag", "keyword"),
    [
        ({"keyword": "id"}, "--id", "id="),
        ({"keyword": "allow_repeats", "value": True}, "--allow-repeats", "allow_repeats=True"),
        ({"keyword": "where", "value": "a=$(b)"}, "--where 'a=$(b)'", "where='a=$(b)'"),
        ({"keyword": "bounds", "value": (0, 100)}, "--bounds 0 100", "bounds=(0, 100)"),
        ({"keyword": "bounds", "like": "LOW HIGH"}, "--bounds LOW HIGH", "bounds=(LOW, HIGH)"),
        ({"keyword": "rng", "value": 3}, "--seed 3", "rng=3"),
    ],
)
def test_an_option_is_spelled_for_its_reader(given, flag, keyword):
    with running(("select",)):
        assert option(**given) == flag
    assert option(**given) == keyword


def test_a_check_has_keys_for_the_options_that_it_takes(monkeypatch):
    monkeypatch.setattr("rademacher.core.threads.thread_count", lambda: 2)
    with running(("compare", "--margin=1", "--id=k"), {"margin": True, "id": False}):
        assert list(in_order(option, ["id", "gap"])) == ["the key 'id'", "--gap"]
        assert option("margin", "5ms") == 'margin = "5ms"'
        assert [as_given("margin"), as_given("id")] == ["margin", "--id"]


def test_only_a_name_that_was_typed_becomes_a_flag():
    with running(("compare", "--require-gain=2", "--checks", "gates.toml")):
        assert [as_given("require_gain"), as_given("margin")] == ["--require-gain", "margin"]


def test_other_threads_speak_to_the_same_reader(monkeypatch):
    monkeypatch.setattr("rademacher.core.threads.thread_count", lambda: 2)
    with running(("select",)):
        assert list(in_order(option, ["id", "group"])) == ["--id", "--group"]


def test_one_refusal_has_both_spellings(cli):
    assert "--bounds LOW HIGH" in cli("select", PROMPTS, "--bounds", 0, 0.5).err
    with pytest.raises(rd.InputError, match=r"bounds=\(LOW, HIGH\)"):
        rd.select(PROMPTS, bounds=(0, 0.5))


@pytest.mark.parametrize("switch", ["wins", "allow_inconclusive", "allow_repeats"])
def test_text_is_not_taken_for_true(switch):
    with pytest.raises(rd.InputError, match=f"{switch} is True or False, not 'false'"):
        rd.compare([1, 0] * 9, [1, 1] * 9, margin=0.1, **{switch: "false"})


@pytest.mark.parametrize(
    ("value", "is_on"), [(np.True_, True), (1, True), (0, False), (None, False)]
)
def test_other_spellings_of_a_switch_work(value, is_on):
    result = rd.select({"a": [1, 0] * 9, "b": [1, 1] * 9}, ranks=value)
    assert (result.candidates[0].rank_low is not None) == is_on


# Only the command line prints the line that names this.
SPELLED_BY_HAND = {"--json"}


def flags_in_messages(source):
    """Yield the flags in a module's text, outside its docstrings and any whole commands."""
    tree = ast.parse(source)
    docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text and node not in docstrings and "rademacher " not in node.value:
            yield from re.findall(r"(?<![\w-])--[a-z][\w-]*", node.value)


def test_the_library_spells_none_of_its_flags_by_hand(cli):
    assert list(flags_in_messages('raise InputError("Name it with --id.")')) == ["--id"]
    helps = "".join(cli(name, "--help").out for name in app if name[0] != "-")
    ours = set(re.findall(r"--[a-z][\w-]*", helps)) - SPELLED_BY_HAND
    for path in (ROOT / "src/rademacher").rglob("*.py"):
        if path.parent.name != "cli" and path.name != "flags.py":
            assert not ours.intersection(flags_in_messages(path.read_text("utf-8"))), path
