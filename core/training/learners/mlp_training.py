"""Training a network by Adam with decoupled weight decay."""

from itertools import pairwise

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.refinement.network import DenseLayer


class TrainableMLP:
    """A new network in full precision, and the state of its descent."""

    def __init__(self, sizes: list[int], decay: float, random: np.random.Generator) -> None:
        self._weights = [random.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in pairwise(sizes)]
        self._weights[-1] *= 0.1
        self._biases = [np.zeros(size, np.float32) for size in sizes[1:]]
        self._moments = [np.zeros((2, array.size), np.float32) for array in (*self._weights, *self._biases)]
        self._decay = decay
        self._inputs: list[np.ndarray] = []

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs for a batch. Each layer's inputs are kept for `backward`."""
        self._inputs = []
        for weights, biases in zip(self._weights, self._biases, strict=True):
            self._inputs.append(np.maximum(inputs, 0) if self._inputs else inputs)
            inputs = self._inputs[-1] @ weights + biases
        return inputs

    def backward(self, gradient: np.ndarray, rate: float) -> None:
        """Descend along `gradient`, the loss's with respect to the last outputs."""
        count = len(self._weights)
        for layer in reversed(range(count)):
            of_weights, of_biases = self._inputs[layer].T @ gradient, gradient.sum(axis=0)
            if layer:
                gradient = (gradient @ self._weights[layer].T) * (self._inputs[layer] > 0)
            _adam(self._weights[layer].reshape(-1), of_weights.reshape(-1), self._moments[layer], rate, self._decay)
            _adam(self._biases[layer], of_biases, self._moments[count + layer], rate, 0.0)

    def finished(self) -> tuple[DenseLayer, ...]:
        """The trained layers."""
        return tuple(map(DenseLayer.rounded, self._weights, self._biases))


@compiled
def _adam(values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, decay: float) -> None:
    mean, power = moments[0], moments[1]
    step, keep = np.float32(rate), np.float32(1 - rate * decay)
    for at in range(len(values)):
        slope = gradient[at] + np.float32(1e-12)  # A dead unit's moments must not decay into slow denormal numbers.
        mean[at] += np.float32(0.1) * (slope - mean[at])
        power[at] += np.float32(0.01) * (slope * slope - power[at])
        values[at] = keep * values[at] - step * mean[at] / (np.sqrt(power[at]) + np.float32(1e-6))
