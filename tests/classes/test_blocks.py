"""A class on a Dask array or a mapped matrix gives what the same values give in memory."""

from functools import partial

import numpy as np
import pytest

import rademacher as rd

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

RNG = np.random.default_rng(4)
BITS, REAL = RNG.random((700, 4)) < 0.3, RNG.random((700, 4)).astype(np.float32)
BITS[:, 1] = BITS[:, 0]
CHUNKS = ((7, 0, 393, 300), (3, 1))
CLASSES = {
    "bits": (rd.Finite, BITS),
    "real": (partial(rd.Finite, bounds=(0, 1)), REAL),
    "l1": (partial(rd.L1Ball, radius=2, bounds=(-2, 2)), REAL),
    "l2": (partial(rd.L2Ball, bounds=(-2, 2)), REAL),
}


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def nothing_is_held(monkeypatch):
    monkeypatch.setattr("rademacher.classes.blocks.MOST_CELLS_LOADED", 0)
    # The two ways to load a whole array.
    monkeypatch.setattr(da.Array, "compute", None)
    monkeypatch.setattr(da.Array, "__array__", None)


def figures(family):
    drawn, seeded = rd.monte_carlo(family, draws=16, rng=1), {"draws": 16, "rng": 2}
    return [
        *(step.value for step in rd.upper_bound(family).known),
        rd.upper_bound(rd.Hull(3 * family) + 1).value,
        drawn.mean,
        drawn.ceiling(0.05),
        rd.certify(family, **seeded).deviation,
        rd.certify(family, method="variance", bounds=(-3, 3), **seeded).deviation,
        rd.risk_bound(family, loss="absolute", bounds=(-2, 2), **seeded).deviation,
        rd.population_complexity(family, rng=3).high,
        rd.representativeness(family, [0.2, 0.3, 0.5, 0.6], sides=1),
    ]


@pytest.mark.parametrize("name", CLASSES)
def test_chunks_agree_with_memory(name, nothing_is_held):
    build, values = CLASSES[name]
    found = figures(build(da.from_array(values, CHUNKS)))
    assert found == pytest.approx(figures(build(values)), rel=1e-9)


def mapped(values, folder):
    matrix = np.memmap(folder / "matrix", values.dtype, "w+", shape=values.shape, order="F")
    matrix[:] = values
    return matrix


@pytest.mark.parametrize("name", CLASSES)
def test_small_blocks_of_a_mapped_matrix_agree_with_one_block(name, tmp_path, monkeypatch):
    build, values = CLASSES[name]
    signs = RNG.choice([-1, 1], (3, len(values)))
    expected = [*figures(build(values)), *build(values).suprema(signs)]
    monkeypatch.setattr("rademacher.classes.blocks.MOST_BLOCK_ROWS", 75)
    family = build(mapped(values, tmp_path))
    assert [*figures(family), *family.suprema(signs)] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("options", [{}, {"errors": 30}, {"method": "contraction"}])
def test_error_rates_take_the_same_route(options, nothing_is_held):
    found, expected = (
        rd.risk_bound(rd.Finite(values), loss="zero-one", rng=0, **options)
        for values in (da.from_array(BITS, CHUNKS), BITS)
    )
    assert found.method == expected.method
    assert found.deviation == pytest.approx(expected.deviation, rel=1e-9)


WHOLE = [
    lambda x: rd.exact(rd.Finite(x[:8])).value,
    lambda x: rd.covering(rd.Finite(x)).dudley.value,
    lambda x: rd.monte_carlo(rd.L2Ball(x), draws=4, rng=0, noise="gaussian").mean,
    lambda x: rd.monte_carlo(rd.Finite(x) | -rd.L1Ball(x), draws=4, rng=0).mean,
    lambda x: rd.upper_bound(rd.Lipschitz(np.tanh, rd.Finite(x), constant=1)).value,
    lambda x: rd.upper_bound(rd.L1Network(x, radii=[1.0])).value,
    lambda x: rd.critical_radius(rd.L2Ball(x)).value,
]


@pytest.mark.parametrize("call", WHOLE)
def test_what_needs_every_row_loads_only_a_small_array(call, monkeypatch):
    array = da.from_array(REAL, CHUNKS)
    assert call(array) == pytest.approx(call(REAL), rel=1e-9)
    monkeypatch.setattr("rademacher.classes.blocks.MOST_CELLS_LOADED", 10)
    with pytest.raises(rd.InputError, match=r"whole Dask array.*\.compute\(\)"):
        call(array)


def test_frames_and_chunks_of_unknown_height(monkeypatch):
    monkeypatch.setattr("rademacher.classes.blocks.MOST_CELLS_LOADED", 0)
    frames = pytest.importorskip("dask.dataframe")
    array = da.from_array(REAL, (350, 4))
    kept = REAL[REAL[:, 0] > 0.5]
    for data, values in (array[array[:, 0] > 0.5], kept), (frames.from_dask_array(array), REAL):
        found, expected = (rd.monte_carlo(rd.L1Ball(x), draws=4, rng=0) for x in (data, values))
        assert found.mean == pytest.approx(expected.mean, rel=1e-9)


def test_bad_values_are_placed(nothing_is_held):
    values = REAL.copy()
    values[402, 1] = 7
    array = da.from_array(values, CHUNKS)
    with pytest.raises(rd.InputError, match="On row 402,"):
        rd.Finite(array, bounds=(0, 1))
    with pytest.raises(rd.InputError, match="On row 402,"):
        rd.certify(rd.Finite(array), bounds=(0, 1))
    with pytest.raises(rd.InputError, match=r"X\[402, 1\] is nan"):
        rd.L2Ball(da.where(array == 7, np.nan, array))
    with pytest.raises(rd.InputError, match="2-dimensional"):
        rd.Finite(array[:, 0])
    with pytest.raises(rd.InputError, match="empty"):
        rd.Finite(array[:0])
