"""A feed-forward network in float64, free of the library that trained it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import InputError
from rademacher.models.networks.layers import Activation, Layer, Operation, Reshape, run

ENTRIES_PER_BATCH = 2**21
_AGREEMENT = 1e-7


@dataclass(frozen=True)
class LayerBlock:
    """A layer, and the steps between it and the layer before."""

    before: tuple[Operation, ...]
    layer: Layer


@dataclass(frozen=True)
class Network:
    """Blocks in turn, and then the steps of `tail`."""

    blocks: tuple[LayerBlock, ...]
    tail: tuple[Operation, ...] = ()

    def __post_init__(self) -> None:
        if not self.blocks:
            raise InputError("The network has no layer with weights.")
        for layer in self.layers:
            parts = [layer.weight] if layer.bias is None else [layer.weight, layer.bias]
            if not all(np.isfinite(part).all() for part in parts):
                raise InputError(f"Layer {layer.name} has weights that are NaN or infinite.")

    @property
    def layers(self) -> list[Layer]:
        return [block.layer for block in self.blocks]

    @property
    def has_bias(self) -> bool:
        """Whether the architecture has biases, whatever values they were given."""
        return any(layer.bias is not None for layer in self.layers)

    @property
    def widest(self) -> int:
        """The most values that one example takes up, at the input or at any layer."""
        shapes = (s for layer in self.layers for s in (layer.input_shape, layer.output_shape))
        return max(map(math.prod, shapes))

    @property
    def is_dense(self) -> bool:
        """Whether it starts and ends with a dense layer, with only those and links between."""
        ends = (*self.blocks[0].before, *self.tail)
        return (
            not any(layer.axes for layer in self.layers)
            and all(isinstance(step, Reshape) for step in ends)
            and all(isinstance(step, Activation | Reshape) for step in self._steps())
        )

    @property
    def is_relu(self) -> bool:
        """Whether every activation is a ReLU or a leaky one."""
        return all(step.kind == "relu" for step in self._steps() if isinstance(step, Activation))

    def _steps(self) -> list[Operation]:
        return [*(step for block in self.blocks for step in block.before), *self.tail]

    def outputs(self, inputs: Array) -> FloatArray:
        """Return one row of outputs for each example."""
        size = max(1, ENTRIES_PER_BATCH // self.widest)
        batches = []
        for start in range(0, len(inputs), size):
            x = inputs[start : start + size].astype(np.float64)
            with np.errstate(over="ignore", invalid="ignore"):
                for block in self.blocks:
                    x = block.layer.apply(run(block.before, x))
                batches.append(run(self.tail, x).reshape(len(x), -1))
        return np.concatenate(batches)

    def as_one_score(self) -> "Network":
        """Replace two outputs by their difference, which leaves every margin as it was."""
        last = self.layers[-1]
        if not last.is_matrix or last.output_shape != (2,):
            return self
        bias = None if last.bias is None else np.diff(last.bias)
        score = replace(last, weight=np.diff(last.weight, axis=1), bias=bias)
        return Network((*self.blocks[:-1], replace(self.blocks[-1], layer=score)))

    def cut_at(self, threshold: float) -> "Network":
        """Return a network whose one output is positive where this one's is above `threshold`.

        A final sigmoid is dropped, and the threshold's logit comes off the last bias.
        """
        tail = [step for step in self.tail if not isinstance(step, Reshape)]
        if tail[-1:] == [Activation("logistic")]:
            if not 0 < threshold < 1:
                raise InputError(
                    "The network ends in a sigmoid, so threshold must lie between 0 and 1, not at "
                    f"{threshold:g}."
                )
            end = max(i for i, step in enumerate(self.tail) if not isinstance(step, Reshape))
            return replace(self, tail=self.tail[:end]).cut_at(float(logit(threshold)))
        if threshold == 0:
            return self
        if tail:
            raise InputError(
                "A threshold other than 0 needs a network that ends in a layer with weights, or "
                "in a sigmoid after one. Certify this one on held-out rows instead."
            )
        last = self.layers[-1].followed_by(np.ones(1), np.array([-threshold]))
        return replace(self, blocks=(*self.blocks[:-1], replace(self.blocks[-1], layer=last)))


@dataclass(frozen=True, eq=False)
class Traced:
    """A network that was checked against its model, with the rows and their outputs."""

    network: Network
    inputs: Array
    outputs: FloatArray
    caveats: tuple[str, ...] = ()

    def error(self, targets: IntArray) -> float:
        """Return the share of rows that are misclassified."""
        return float(np.mean(decide(self.outputs) != targets))

    def cut_at(self, threshold: float) -> "Traced":
        """Return the same classifier, with its one output cut at 0 in place of `threshold`."""
        network = self.network.cut_at(threshold)
        if network is self.network:
            return self
        return replace(self, network=network, outputs=network.outputs(self.inputs))


def decide(outputs: FloatArray) -> Array:
    """Return a network's class numbers. A single output means class 1 when it is positive."""
    return (outputs[:, 0] > 0).astype(np.int64) if outputs.shape[1] == 1 else outputs.argmax(axis=1)


def require_finite(outputs: FloatArray) -> FloatArray:
    """Refuse outputs that overflowed or are undefined."""
    broken = ~np.isfinite(outputs).all(axis=1)
    if broken.any():
        raise InputError(
            f"The network's own output is NaN or infinite for X[{int(broken.argmax())}]. "
            "Check its weights and the scale of X."
        )
    return outputs


def require_agreement(ours: FloatArray, theirs: FloatArray, cause: str) -> None:
    """Refuse a model that does not compute what its layers say."""
    allowed = _AGREEMENT * np.abs(theirs).max()
    if ours.shape != theirs.shape or not np.abs(ours - theirs).max() <= allowed:
        raise InputError(f"The model's output is not what its layers compute. {cause}")


def spread_rows(n: int, most: int) -> IntArray:
    """Return at most `most` evenly spaced row numbers."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)
