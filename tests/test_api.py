"""The reference lists the public names, and they are what it says."""

import inspect
import re

import pytest
from conftest import ROOT

import rademacher as rd

ENTRIES = re.findall(
    r"^\| `(\w+)(?:\((.*?)\))?` \|", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE
)


def test_the_page_lists_each_public_name_once():
    assert sorted(name for name, _ in ENTRIES) == sorted(rd.__all__)


@pytest.mark.parametrize("name", rd.__all__)
def test_each_name_loads(name):
    assert getattr(rd, name).__name__ == name


@pytest.mark.parametrize(("name", "arguments"), [entry for entry in ENTRIES if entry[1]])
def test_listed_arguments_are_real(name, arguments):
    real = inspect.signature(getattr(rd, name)).parameters.values()
    positional, _, keywords = (re.findall(r"\w+", part) for part in arguments.partition("*"))
    assert positional == [each.name for each in real if each.kind != each.KEYWORD_ONLY]
    assert set(keywords) <= {each.name for each in real if each.kind == each.KEYWORD_ONLY}
