"""Layers with weights, and the steps between them: activations, pooling and reshaping.

A layer gives upper bounds on its operator norm. Each step maps a batch with `apply`, and with
`tangent` maps directions of shape (rows, directions, ...) through its derivative at those rows.
Its `gains` are its Lipschitz constants in the largest-entry norm and in the Euclidean norm.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit

from rademacher.core.arrays import FloatArray, IntArray

# Past about this many operations, a convolution's norm is bounded without its Fourier transform.
_MOST_FOURIER_WORK = 2e9


@dataclass(frozen=True, slots=True)
class KernelAxis:
    """How a kernel moves along one spatial axis, which has `size` entries before zero padding."""

    size: int
    stride: int = 1
    dilation: int = 1
    padding: tuple[int, int] = (0, 0)

    @property
    def padded(self) -> int:
        return self.size + sum(self.padding)

    def positions(self, taps: int) -> int:
        """Return how many times a kernel fits."""
        return (self.padded - self.dilation * (taps - 1) - 1) // self.stride + 1

    def seen_by(self, tap: int, taps: int) -> slice:
        """Return the padded entries that one tap of the kernel meets."""
        first = tap * self.dilation
        return slice(first, first + self.stride * (self.positions(taps) - 1) + 1, self.stride)

    def overlap(self, taps: int) -> int:
        """Return the most windows that can share an entry."""
        return taps if self.dilation > 1 else -(-taps // self.stride)


@dataclass(frozen=True, eq=False)
class Layer:
    """A grouped convolution. With no axes and one group it is a dense layer.

    `weight` has shape (groups, outputs per group, inputs per group, *kernel), and `bias` has one
    entry for each output channel.
    """

    name: str
    weight: FloatArray
    bias: FloatArray | None
    axes: tuple[KernelAxis, ...] = ()

    @property
    def kernel(self) -> tuple[int, ...]:
        return self.weight.shape[3:]

    @property
    def is_matrix(self) -> bool:
        return not self.axes and len(self.weight) == 1

    @property
    def input_shape(self) -> tuple[int, ...]:
        return (len(self.weight) * self.weight.shape[2], *(axis.size for axis in self.axes))

    @property
    def output_shape(self) -> tuple[int, ...]:
        sizes = map(KernelAxis.positions, self.axes, self.kernel)
        return (len(self.weight) * self.weight.shape[1], *sizes)

    @property
    def positions(self) -> int:
        return math.prod(self.output_shape[1:])

    @property
    def overlap(self) -> int:
        return math.prod(map(KernelAxis.overlap, self.axes, self.kernel))

    def linear(self, x: FloatArray) -> FloatArray:
        """Apply the weights, without the bias, to a batch."""
        if self.is_matrix:
            return x @ self.weight[0].T
        padded = np.pad(x, [(0, 0), (0, 0), *(axis.padding for axis in self.axes)])
        groups, outputs, inputs = self.weight.shape[:3]
        total = np.zeros((len(x), groups, outputs, self.positions))
        for tap in np.ndindex(self.kernel):
            seen = padded[:, :, *map(KernelAxis.seen_by, self.axes, tap, self.kernel)]
            matrices = np.ascontiguousarray(self.weight[:, :, :, *tap])
            total += matrices @ seen.reshape(len(x), groups, inputs, -1)
        return total.reshape(len(x), *self.output_shape)

    def apply(self, x: FloatArray) -> FloatArray:
        """Apply the weights and the bias to a batch."""
        if self.bias is None:
            return self.linear(x)
        return self.linear(x) + self.bias.reshape(-1, *[1] * len(self.axes))

    def followed_by(self, scale: FloatArray, shift: FloatArray) -> "Layer":
        """Fold in a scale and a shift for each output channel."""
        by_row = scale.reshape(*self.weight.shape[:2], *[1] * (self.weight.ndim - 2))
        bias = shift if self.bias is None else self.bias * scale + shift
        return replace(self, weight=self.weight * by_row, bias=bias)

    def row_sums(self, power: int) -> FloatArray:
        """Return the sum of |entry|^power over each row of the layer's explicit matrix."""
        powers = replace(self, weight=np.abs(self.weight) ** power)
        return powers.linear(np.ones((1, *self.input_shape))).ravel()

    def spectral_bound(self) -> float:
        """Return the operator norm of a dense layer, or an upper bound on a convolution's.

        It is the least of three bounds, which docs/proofs/networks.md proves.
        """
        groups, outputs, inputs = self.weight.shape[:3]
        reshaped = _spectral(self.weight.reshape(groups, outputs, -1)).max()
        if math.prod(self.kernel) == 1:
            return float(reshaped)
        taps = np.moveaxis(self.weight.reshape(groups, outputs, inputs, -1), -1, 1)
        bounds = [reshaped * math.sqrt(self.overlap), _spectral(taps).sum(axis=1).max()]
        frequencies = math.prod(axis.padded for axis in self.axes)
        work = frequencies * groups * outputs * inputs * (min(outputs, inputs) + 100)
        if work <= _MOST_FOURIER_WORK:
            bounds.append(self._circular_norm())
        return float(min(bounds))

    def _circular_norm(self) -> float:
        spectrum = self.weight.astype(np.complex128)
        for axis, taps in zip(self.axes, self.kernel, strict=True):
            turns = np.outer(np.arange(taps) * axis.dilation, np.arange(axis.padded)) / axis.padded
            spectrum = np.tensordot(spectrum, np.exp(-2j * np.pi * turns), axes=(3, 0))
        return float(_spectral(np.moveaxis(spectrum, (1, 2), (-2, -1))).max())


def _spectral(matrices: np.ndarray) -> FloatArray:
    return np.linalg.svd(matrices, compute_uv=False)[..., 0]


@dataclass(frozen=True)
class Activation:
    """An activation. `slope` is that of a leaky ReLU below zero, from 0 to 1."""

    kind: Literal["relu", "tanh", "logistic"]
    slope: float = 0.0

    @property
    def gains(self) -> tuple[float, float]:
        return (0.25, 0.25) if self.kind == "logistic" else (1.0, 1.0)

    def apply(self, x: FloatArray) -> FloatArray:
        if self.kind == "relu":
            return np.maximum(x, self.slope * x)
        return np.tanh(x) if self.kind == "tanh" else expit(x)

    def tangent(self, x: FloatArray, directions: FloatArray) -> FloatArray:
        if self.kind == "relu":
            return directions * np.where(x > 0, 1.0, self.slope)[:, None]
        value = self.apply(x)
        return directions * (1 - value**2 if self.kind == "tanh" else value * (1 - value))[:, None]


@dataclass(frozen=True)
class Reshape:
    """A new shape for each example."""

    shape: tuple[int, ...]
    gains = (1.0, 1.0)

    def apply(self, x: FloatArray) -> FloatArray:
        return x.reshape(len(x), *self.shape)

    def tangent(self, x: FloatArray, directions: FloatArray) -> FloatArray:
        return directions.reshape(*directions.shape[:2], *self.shape)


@dataclass(frozen=True, eq=False)
class AveragePool:
    """Averages over windows: one matrix (outputs by inputs) for each of the last axes."""

    matrices: Sequence[FloatArray]

    @property
    def gains(self) -> tuple[float, float]:
        return (
            math.prod(float(np.linalg.norm(matrix, np.inf)) for matrix in self.matrices),
            math.prod(float(np.linalg.norm(matrix, 2)) for matrix in self.matrices),
        )

    def apply(self, x: FloatArray) -> FloatArray:
        for matrix in self.matrices:
            x = np.tensordot(x, matrix, axes=(x.ndim - len(self.matrices), 1))
        return x

    def tangent(self, x: FloatArray, directions: FloatArray) -> FloatArray:
        return self.apply(directions)


@dataclass(frozen=True, eq=False)
class MaxPool:
    """Maxima over windows: for each of the last axes, a row of indices for each window.

    A window that the edge cuts short repeats one of its indices.
    """

    windows: Sequence[IntArray]

    @property
    def gains(self) -> tuple[float, float]:
        shared = (
            int(np.bincount(np.concatenate([np.unique(row) for row in rows])).max())
            for rows in self.windows
        )
        return 1.0, math.sqrt(math.prod(shared))

    def apply(self, x: FloatArray) -> FloatArray:
        for axis, rows in enumerate(self.windows, start=x.ndim - len(self.windows)):
            x = x.take(rows, axis).max(axis + 1)
        return x

    def tangent(self, x: FloatArray, directions: FloatArray) -> FloatArray:
        x = x[:, None]
        for axis, rows in enumerate(self.windows, start=x.ndim - len(self.windows)):
            candidates = x.take(rows, axis)
            winners = candidates.argmax(axis + 1, keepdims=True)
            x = candidates.max(axis + 1)
            directions = np.take_along_axis(directions.take(rows, axis), winners, axis + 1)
            directions = directions.squeeze(axis + 1)
        return directions


Operation = Activation | Reshape | AveragePool | MaxPool


def run(steps: Sequence[Operation], x: FloatArray) -> FloatArray:
    """Apply steps in turn."""
    for step in steps:
        x = step.apply(x)
    return x
