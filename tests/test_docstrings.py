"""The public names explain themselves: every parameter and field, with examples that run."""

import ast
import doctest
import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from typing import get_args, get_type_hints

import numpy as np
import pytest

import rademacher as rd
from rademacher.core.result import Report
from rademacher.tables.options import METRIC_OPTIONS, takes

PUBLIC = {name: getattr(rd, name) for name in rd.__all__}
RESULTS = [
    name for name, each in PUBLIC.items() if inspect.isclass(each) and issubclass(each, Report)
]
CALLED = [name for name in PUBLIC if name not in (*RESULTS, "InputError")]


def entries(doc, section):
    """Return the words under each name in a numpydoc section."""
    found = re.search(rf"^{section}\n-+\n(.*?)(?=^\w[\w ]*\n---|\Z)", doc or "", re.M | re.S)
    pairs = re.findall(r"^(\S.*)\n((?: +\S.*\n?)+)", found[1] if found else "", re.M)
    return {
        name.strip(" *"): " ".join(words.split())
        for head, words in pairs
        for name in head.split(" : ")[0].split(",")
    }


@cache
def classes_in(module):
    return {
        n.name: n for n in ast.parse(inspect.getsource(module)).body if isinstance(n, ast.ClassDef)
    }


def documented_fields(kind):
    names = set()
    for base in kind.__mro__:
        if base.__module__.startswith("rademacher."):
            node = classes_in(inspect.getmodule(base))[base.__name__]
            names |= entries(ast.get_docstring(node), "Attributes").keys()
            names |= {
                field.target.id
                for field, after in pairwise(node.body)
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
            }
    return names


def undocumented_fields(kind):
    """Yield the public fields with no docs, of this type and of all that it holds."""
    for inner in get_args(kind):
        yield from undocumented_fields(inner)
    if isinstance(kind, type) and is_dataclass(kind):
        known, hints = documented_fields(kind), get_type_hints(kind)
        for name in (each.name for each in fields(kind) if not each.name.startswith("_")):
            if name not in known:
                yield f"{kind.__name__}.{name}"
            if kind not in get_args(hints[name]):
                yield from undocumented_fields(hints[name])


@pytest.mark.parametrize("name", PUBLIC)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder().find(PUBLIC[name], name, globs={"rd": rd, "np": np}):
        if any("torch" in each.source for each in test.examples) and not find_spec("torch"):
            pytest.skip("needs torch")
        runner.run(test, out=report.append)
    assert not report, "".join(report)
    assert runner.tries or name not in CALLED, "There is no example."


@pytest.mark.parametrize("name", CALLED)
def test_every_parameter_is_documented(name):
    public = PUBLIC[name]
    doc = inspect.getdoc(public)
    known = entries(doc, "Parameters").keys()
    if is_dataclass(public):
        known |= documented_fields(public)
    signature = inspect.signature(public)
    assert [each for each in signature.parameters if each not in known] == []
    if inspect.isfunction(public) and signature.return_annotation is not None:
        assert "\nReturns\n---" in doc


@pytest.mark.parametrize("name", RESULTS)
def test_every_field_is_documented(name):
    assert sorted(set(undocumented_fields(PUBLIC[name]))) == []


def test_options_are_worded_as_keywords():
    words = entries(inspect.getdoc(rd.select), "Parameters")
    assert words["metric"].startswith("In evaluation logs")
    assert [name for name, text in words.items() if "--" in text] == []


def test_a_functions_own_words_for_an_option_stand():
    @takes(METRIC_OPTIONS)
    def function(count=1, **options):
        """Count.

        Parameters
        ----------
        count : int
            How many.
        id, where : optional
            Mine.
        """

    words = entries(function.__doc__, "Parameters")
    assert (words["count"], words["id"], words["where"]) == ("How many.", "Mine.", "Mine.")
    assert words["candidate"] == "In a long table, the column that names the candidate."
