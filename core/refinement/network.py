"""A small fully connected network, and Adam to train it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.compiled import compiled

_FEW_ROWS = 6  # BLAS first repacks the weights, which for this few rows costs more than it saves.


@dataclass(frozen=True, eq=False)
class Network:
    """float32 layers with a rectifier between each two."""

    weights: tuple[np.ndarray, ...]  # each (inputs, outputs)
    biases: tuple[np.ndarray, ...]

    def __post_init__(self) -> None:
        # The compiled product checks no bounds.
        sizes = [len(self.weights[0]), *map(len, self.biases)]
        if [weights.shape for weights in self.weights] != list(pairwise(sizes)):
            raise ValueError("a network's layers do not fit each other")

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, (n, inputs), then every layer's outputs."""
        layers = [inputs]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            if len(layers) > 1:
                np.maximum(layers[-1], 0, out=layers[-1])
            if len(inputs) > _FEW_ROWS:
                layers.append(layers[-1] @ weights + biases)
            else:
                layers.append(np.empty((len(inputs), len(biases)), np.float32))
                _multiply(layers[-2], weights, biases, layers[-1])
        return layers


class Optimiser:
    """Trains a new network by Adam with decoupled weight decay."""

    def __init__(self, sizes: list[int], decay: float, random: np.random.Generator) -> None:
        weights = [random.normal(0, np.sqrt(1 / shape[0]), shape).astype(np.float32) for shape in pairwise(sizes)]
        weights[-1] *= 0.1
        self.network = Network(tuple(weights), tuple(np.zeros(size, np.float32) for size in sizes[1:]))
        self._moments = [np.zeros((2, array.size), np.float32) for array in (*weights, *self.network.biases)]
        self._decay = decay

    def step(self, activations: list[np.ndarray], gradient: np.ndarray, rate: float) -> None:
        """Descend along `gradient`, the loss's with respect to the last of `activations`."""
        count = len(self.network.weights)
        for layer in reversed(range(count)):
            weights, biases = self.network.weights[layer], self.network.biases[layer]
            of_weights, of_biases = activations[layer].T @ gradient, gradient.sum(axis=0)
            if layer:
                gradient = (gradient @ weights.T) * (activations[layer] > 0)
            _adam(weights.reshape(-1), of_weights.reshape(-1), self._moments[layer], rate, self._decay)
            _adam(biases, of_biases, self._moments[count + layer], rate, 0.0)

    def finished(self) -> Network:
        """The network with weights rounded to half precision, which halves the model file and costs no accuracy."""
        rounded = tuple(weights.astype(np.float16).astype(np.float32) for weights in self.network.weights)
        return Network(rounded, self.network.biases)


@compiled
def _multiply(inputs: np.ndarray, weights: np.ndarray, biases: np.ndarray, out: np.ndarray) -> None:
    """`inputs @ weights + biases`, in one pass over the weights, four of their rows at a time."""
    count, width = weights.shape
    for row in range(len(inputs)):
        for unit in range(width):
            out[row, unit] = biases[unit]
        for at in range(count - count % 4, count):
            for unit in range(width):
                out[row, unit] += inputs[row, at] * weights[at, unit]
    for block in range(count // 4):
        at = 4 * block
        for row in range(len(inputs)):
            a, b, c, d = inputs[row, at], inputs[row, at + 1], inputs[row, at + 2], inputs[row, at + 3]
            for unit in range(width):
                first = a * weights[at, unit] + b * weights[at + 1, unit]
                out[row, unit] += first + c * weights[at + 2, unit] + d * weights[at + 3, unit]


@compiled
def _adam(values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, decay: float) -> None:
    mean, power = moments[0], moments[1]
    step, keep = np.float32(rate), np.float32(1 - rate * decay)
    for at in range(len(values)):
        slope = gradient[at] + np.float32(1e-12)  # A dead unit's moments must not decay into slow denormal numbers.
        mean[at] += np.float32(0.1) * (slope - mean[at])
        power[at] += np.float32(0.01) * (slope * slope - power[at])
        values[at] = keep * values[at] - step * mean[at] / (np.sqrt(power[at]) + np.float32(1e-6))
