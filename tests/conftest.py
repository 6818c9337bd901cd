import io
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """Return the path of a file of third-party data, or skip where it is absent."""

    def find(relative):
        path = ROOT.parent / "shared" / relative
        if not path.exists():
            pytest.skip(f"third-party data is not in this checkout: {relative}")
        return path

    return find


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command line in this process, at 80 columns."""
    from rademacher.cli.app import run

    def call(*arguments, stdin=b""):
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = run([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return Run(status, captured.out, captured.err)

    return call


@pytest.fixture
def as_if_large(monkeypatch):
    """Make small tables go the way of large ones: in batches, to a mapped matrix, and in slabs."""

    def call(size=2000):
        monkeypatch.setattr("rademacher.tables.table.BATCH_BYTES", size)
        monkeypatch.setattr("rademacher.tables.arrange.BAND_BYTES", size)
        monkeypatch.setattr("rademacher.core.matrix.SLAB_BYTES", size)
        monkeypatch.setattr("rademacher.core.matrix.MOST_BYTES_IN_MEMORY", 0)

    return call
