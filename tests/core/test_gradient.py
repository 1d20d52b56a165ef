"""The hand-written gradient of the regressors' loss, against finite differences."""

import numpy as np

from faceloupe.core.detection.refinement.regressor import ERRORS, LOGIT, OUTPUTS, SHIFTS
from faceloupe.core.training.learners.mlp_training import LayerArrays, TrainableMLP
from faceloupe.core.training.learners.regressors import loss_gradient

STEP = 1e-6


def distances(outputs, shifts):
    residuals = outputs[:, SHIFTS].reshape(shifts.shape) - shifts
    return np.sqrt((residuals**2).sum(axis=2) + 1e-3)


def loss(outputs, shifts, is_face, given_distances):
    """The loss, straight from its definition. The expected errors learn from the distances, and do not move them."""
    log_errors = outputs[:, ERRORS]
    logits = outputs[:, LOGIT]
    position = np.nansum(distances(outputs, shifts))
    likelihood = np.nansum(log_errors + given_distances * np.exp(-log_errors))
    cross_entropy = np.sum(np.logaddexp(0, logits) - is_face * logits)
    return (position + 0.4 * likelihood + 6 * cross_entropy) / len(outputs)


def finite_differences(function, values):
    gradient = np.empty_like(values)
    for index in np.ndindex(values.shape):
        value = values[index]
        values[index] = value + STEP
        above = function()
        values[index] = value - STEP
        below = function()
        values[index] = value
        gradient[index] = (above - below) / (2 * STEP)
    return gradient


def test_backpropagation_gives_the_gradient_of_the_loss():
    random = np.random.default_rng(0)
    network = TrainableMLP([7, 9, 6, OUTPUTS], weight_decay=0, random=random)
    # In double precision, where finite differences are exact enough.
    network.layers = [LayerArrays(*(random.normal(0, 0.3, each.shape) for each in layer)) for layer in network.layers]
    inputs = random.normal(size=(12, 7))
    is_face = np.arange(12) < 8
    shifts = random.normal(size=(12, 5, 2))
    shifts[~is_face] = np.nan
    shifts[0, 2] = np.nan  # an occluded point

    activations = network.forward(inputs)
    gradients = network.backward(activations, loss_gradient(activations[-1], shifts, is_face))

    given_distances = distances(activations[-1], shifts)
    for layer, layer_gradients in zip(network.layers, gradients, strict=True):
        for values, gradient in zip(layer, layer_gradients, strict=True):
            expected = finite_differences(
                lambda: loss(network.forward(inputs)[-1], shifts, is_face, given_distances), values
            )
            assert np.abs(expected).max() > 0.01
            np.testing.assert_allclose(gradient, expected, atol=1e-6)
