"""A small fully connected network with a rectifier between each two layers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceloupe.core.base.compiled import compiled

_FEW_ROWS = 12  # BLAS first repacks the weights, which for this few rows costs more than it saves.


@dataclass(frozen=True, eq=False)
class DenseLayer:
    """A fully connected layer with 8-bit weights, since reading them is most of the cost of running on one face."""

    weights: np.ndarray  # int8 (inputs, outputs)
    scales: np.ndarray  # float32 (inputs,): what 1 stands for in each row of weights
    biases: np.ndarray  # float32 (outputs,)

    def __post_init__(self) -> None:
        # The compiled product checks no bounds.
        if self.weights.shape != (len(self.scales), len(self.biases)):
            raise ValueError("a layer's arrays do not agree")

    @staticmethod
    def rounded(weights: np.ndarray, biases: np.ndarray) -> "DenseLayer":
        """The layer nearest to these float32 weights."""
        scales = np.abs(weights).max(axis=1) / 127 + 1e-12
        quantised = np.rint(weights / scales[:, None]).astype(np.int8)
        return DenseLayer(quantised, scales, biases)

    @cached_property
    def floats(self) -> np.ndarray:
        """The weights as float32."""
        return self.weights * self.scales[:, None]


def run(layers: tuple[DenseLayer, ...], inputs: np.ndarray) -> np.ndarray:
    """The last layer's outputs for float32 `inputs`, (n, inputs)."""
    floor = -np.inf  # The rectifier is applied to a layer's inputs, and not to the first layer's.
    for layer in layers:
        if len(inputs) <= _FEW_ROWS:
            outputs = np.empty((len(inputs), len(layer.biases)), np.float32)
            _multiply(inputs, floor, layer.scales, layer.weights, layer.biases, outputs)
        else:
            outputs = np.maximum(inputs, floor) @ layer.floats + layer.biases
        inputs = outputs
        floor = 0.0
    return inputs


@compiled
def _multiply(
    inputs: np.ndarray, floor: float, scales: np.ndarray, weights: np.ndarray, biases: np.ndarray, out: np.ndarray
) -> None:
    """Four rows of weights at a time, so that the sums are loaded and stored less often."""
    count, width = weights.shape
    scaled = np.empty(count + 3, np.float32)
    for row in range(len(inputs)):
        for at in range(count + 3):
            scaled[at] = max(inputs[row, at], np.float32(floor)) * scales[at] if at < count else 0
        for unit in range(width):
            out[row, unit] = biases[unit]
        for block in range((count + 3) // 4):
            at = 4 * block
            a, b, c, d = scaled[at], scaled[at + 1], scaled[at + 2], scaled[at + 3]
            second, third, fourth = min(at + 1, count - 1), min(at + 2, count - 1), min(at + 3, count - 1)
            for unit in range(width):
                pair = a * np.float32(weights[at, unit]) + b * np.float32(weights[second, unit])
                out[row, unit] += pair + c * np.float32(weights[third, unit]) + d * np.float32(weights[fourth, unit])
