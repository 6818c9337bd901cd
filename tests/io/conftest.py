import pytest

import rademacher as rd

TINY_PART = 40


def pytest_generate_tests(metafunc):
    """Run every test of reading a table twice: whole, and in the smallest parts."""
    test = metafunc.definition
    if test.path.parent.name == "io" and not test.get_closest_marker("own_part_sizes"):
        metafunc.parametrize("part_size", ["whole", "in parts"], indirect=True)


@pytest.fixture(autouse=True)
def part_size(request, as_if_large):
    if getattr(request, "param", "whole") == "in parts":
        is_real_data = "shared" in request.fixturenames
        as_if_large(50_000 if is_real_data else TINY_PART)


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file, and read it as scores."""

    def call(content, name="results.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return rd.read(path, **options)

    return call
