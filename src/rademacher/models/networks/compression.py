"""How a network responds to noise: the measurements of Arora, Ge, Neyshabur and Zhang (2018).

They describe a compressed copy of the network, up to unknown constants, and certify nothing.
"""

import math

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.models.networks.layers import run
from rademacher.models.networks.network import (
    ENTRIES_PER_BATCH,
    LayerBlock,
    Network,
    Traced,
    spread_rows,
)
from rademacher.models.networks.norms import log_lengths

# Every pair of layers is measured, so the work grows as the square of the depth.
MOST_LAYERS = 500
MOST_ROWS = 256
FEWEST_ROWS = 4
DIRECTIONS = 32
NOISE = 0.1
_MOST_WORK = 2e10
# An entry's trip through memory takes about as long as this many multiplications.
_WORK_PER_ENTRY = 300
# A smaller relative departure from the linear map is rounding error.
_LOG_ROUNDING = math.log(1e-11)


def measure(traced: Traced) -> tuple[int, dict[str, FloatArray]]:
    """Measure on evenly spaced rows, as many as a fixed amount of work allows.

    Return their number, and each layer's worst figures by their names in `LayerCapacity`.
    """
    network = traced.network
    inputs = traced.inputs[spread_rows(len(traced.inputs), _affordable_rows(network))]
    held = network.widest * (DIRECTIONS + len(network.blocks))
    size = max(1, ENTRIES_PER_BATCH // held)
    # Fixed noise makes two networks comparable, and no guarantee rests on it.
    generator = np.random.default_rng(0)
    # A row with no signal gives 0/0, which fmin passes over.
    with np.errstate(invalid="ignore", over="ignore"):
        batches = [
            _worst_ratios(network, inputs[start : start + size].astype(np.float64), generator)
            for start in range(0, len(inputs), size)
        ]
        cushions, interlayer, kept, smoothness = np.fmin.reduce(batches, initial=np.inf)
        overlaps = np.log([layer.overlap for layer in network.layers])
        terms = overlaps - 2 * (kept + cushions + interlayer)
    terms[~np.isfinite(terms)] = np.inf
    return len(inputs), {
        "log_layer_cushion": cushions,
        "log_interlayer_cushion": interlayer,
        "log_contraction": 0.0 - kept,
        "log_smoothness": smoothness,
        "log_compression": terms,
    }


def _affordable_rows(network: Network) -> int:
    work = 0
    for depth, layer in enumerate(network.layers, start=1):
        per_position = layer.weight.size + _WORK_PER_ENTRY * layer.output_shape[0]
        work += depth * layer.positions * per_position
    return min(max(int(_MOST_WORK / (work * DIRECTIONS)), FEWEST_ROWS), MOST_ROWS)


def _worst_ratios(network: Network, x: FloatArray, generator: np.random.Generator) -> FloatArray:
    """Return ln of both cushions, 1 / contraction and the smoothness, by layer, on one batch."""
    signals, entering = [], []
    for block in network.blocks:
        x = run(block.before, x)
        entering.append(log_lengths(x))
        x = block.layer.apply(x)
        signals.append(x)
    lengths = [log_lengths(signal) for signal in signals]

    ratios = np.zeros((4, len(signals), len(x)))
    for i, layer in enumerate(network.layers):
        ratios[0, i] = lengths[i] - entering[i] - log_lengths(layer.weight[None])
        if i + 1 < len(signals):
            ratios[2, i] = entering[i + 1] - lengths[i]
        cushion, ratios[3, i] = _follow(
            network.blocks[i + 1 :], signals[i:], lengths[i:], generator
        )
        ratios[1, i] = cushion + math.log(layer.positions) / 2
    return np.fmin.reduce(ratios, axis=2)


def _follow(
    blocks: tuple[LayerBlock, ...],
    signals: list[FloatArray],
    lengths: list[FloatArray],
    generator: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Follow changes to `signals[0]` through the later blocks, for its cushion and smoothness."""
    rows, *shape = signals[0].shape
    width = math.prod(shape)
    # Either way the expected squared norm of J times the probes is that of J, over the width.
    if width <= DIRECTIONS:
        probes = np.eye(width) / math.sqrt(width)
    else:
        probes = generator.choice([-1.0, 1.0], (DIRECTIONS, width)) / math.sqrt(DIRECTIONS * width)
    noise = generator.standard_normal((rows, 1, width))
    noise *= NOISE / np.linalg.norm(noise, axis=2, keepdims=True)
    directions = np.concatenate([noise, np.broadcast_to(probes, (rows, *probes.shape))], axis=1)
    directions = (directions * np.exp(lengths[0])[:, None, None]).reshape(rows, -1, *shape)
    noisy = signals[0] + directions[:, 0]

    stretch = np.zeros(rows)
    departure = np.full(rows, -np.inf)
    for index, block in enumerate(blocks, start=1):
        x = signals[index - 1]
        for step in block.before:
            x, directions = step.apply(x), step.tangent(x, directions)
        directions = block.layer.linear(directions.reshape(-1, *x.shape[1:]))
        directions = directions.reshape(rows, -1, *directions.shape[1:])
        noisy = block.layer.apply(run(block.before, noisy))
        stretch = np.fmax(stretch, log_lengths(directions[:, 1:]) - lengths[index])
        gap = log_lengths(noisy - signals[index] - directions[:, 0]) - lengths[index]
        departure = np.fmax(departure, np.where(gap > _LOG_ROUNDING, gap, -np.inf))
    return -stretch - math.log(width) / 2, math.log(NOISE) - departure
