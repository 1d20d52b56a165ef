"""A small fully connected network, and Adam to train it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.compiled import compiled


@dataclass(frozen=True, eq=False)
class Network:
    """float32 layers with a rectifier between each two."""

    weights: tuple[np.ndarray, ...]  # each (inputs, outputs)
    biases: tuple[np.ndarray, ...]

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, (n, inputs), then every layer's outputs."""
        layers = [inputs]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            if len(layers) > 1:
                np.maximum(layers[-1], 0, out=layers[-1])
            # A matrix product first repacks the weights, which for a few rows costs more than it saves.
            product = (layers[-1][:, None] @ weights)[:, 0] if len(inputs) <= 4 else layers[-1] @ weights
            layers.append(product + biases)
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
def _adam(values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, decay: float) -> None:
    mean, power = moments[0], moments[1]
    step, keep = np.float32(rate), np.float32(1 - rate * decay)
    for at in range(len(values)):
        slope = gradient[at] + np.float32(1e-12)  # A dead unit's moments must not decay into slow denormal numbers.
        mean[at] += np.float32(0.1) * (slope - mean[at])
        power[at] += np.float32(0.01) * (slope * slope - power[at])
        values[at] = keep * values[at] - step * mean[at] / (np.sqrt(power[at]) + np.float32(1e-6))
