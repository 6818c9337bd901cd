"""Several files are written together, or not at all."""

import os

import pytest

from rademacher.core.files import write_files

OLD = {"a": b"old", "c": b"old"}
NEW = dict.fromkeys("abc", b"new")


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize("name", NEW)
def test_ctrl_c_at_any_rename_leaves_all_old_or_all_new(tmp_path, monkeypatch, name, is_renamed):
    write_files({tmp_path / each: content for each, content in OLD.items()})
    real = os.replace

    def interrupted(draft, target):
        assert OLD.keys() <= held(tmp_path).keys(), "a kill here would lose a file"
        if target.name != name or is_renamed:
            real(draft, target)
        if target.name == name:
            monkeypatch.undo()
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_files({tmp_path / each: content for each, content in NEW.items()})
    assert held(tmp_path) == (NEW if is_renamed and name == "c" else OLD)


def test_the_longest_name_can_be_written(tmp_path):
    write_files({tmp_path / ("n" * 255): b"new"})
    assert held(tmp_path) == {"n" * 255: b"new"}
