"""Training a multilayer perceptron by Adam with decoupled weight decay."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.refinement.network import DenseLayer


class LayerArrays(NamedTuple):
    """A float32 array for a layer's weights and one for its biases: their values, gradients or moments."""

    weights: np.ndarray
    biases: np.ndarray


class TrainableMLP:
    """A multilayer perceptron in full precision, with the state of its optimiser."""

    def __init__(self, sizes: list[int], *, weight_decay: float, random: np.random.Generator) -> None:
        self.layers: list[LayerArrays] = []
        self._moments: list[LayerArrays] = []
        self._weight_decay = weight_decay
        for inputs, outputs in pairwise(sizes):
            weights = random.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)
            biases = np.zeros(outputs, np.float32)
            self.layers.append(LayerArrays(weights, biases))
            self._moments.append(LayerArrays(_new_moments(weights), _new_moments(biases)))
        self.layers[-1].weights[:] *= 0.1

    def forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        """A batch's activations: the inputs of each layer, and last the network's outputs."""
        activations = [inputs]
        for layer in self.layers:
            outputs = activations[-1] @ layer.weights + layer.biases
            if layer is not self.layers[-1]:
                outputs = np.maximum(outputs, 0)
            activations.append(outputs)
        return activations

    def backward(self, activations: list[np.ndarray], gradient: np.ndarray) -> list[LayerArrays]:
        """Backpropagate `gradient`, the loss's with respect to the outputs, to each layer's weights and biases."""
        gradients = []
        for index in reversed(range(len(self.layers))):
            inputs = activations[index]
            gradients.append(LayerArrays(inputs.T @ gradient, gradient.sum(axis=0)))
            if index:
                gradient = (gradient @ self.layers[index].weights.T) * (inputs > 0)
        return gradients[::-1]

    def step(self, gradients: list[LayerArrays], learning_rate: float) -> None:
        """Take one step of Adam."""
        for layer, gradient, moments in zip(self.layers, gradients, self._moments, strict=True):
            weights = layer.weights.reshape(-1)
            _adam(weights, gradient.weights.reshape(-1), moments.weights, learning_rate, self._weight_decay)
            _adam(layer.biases, gradient.biases, moments.biases, learning_rate, 0.0)

    def finished(self) -> tuple[DenseLayer, ...]:
        """The trained layers, quantised."""
        return tuple(DenseLayer.rounded(layer.weights, layer.biases) for layer in self.layers)


def _new_moments(values: np.ndarray) -> np.ndarray:
    return np.zeros((2, values.size), np.float32)


@compiled
def _adam(values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, decay: float) -> None:
    mean, power = moments[0], moments[1]
    step, keep = np.float32(rate), np.float32(1 - rate * decay)
    for at in range(len(values)):
        slope = gradient[at] + np.float32(1e-12)  # A dead unit's moments must not decay into slow denormal numbers.
        mean[at] += np.float32(0.1) * (slope - mean[at])
        power[at] += np.float32(0.01) * (slope * slope - power[at])
        values[at] = keep * values[at] - step * mean[at] / (np.sqrt(power[at]) + np.float32(1e-6))
