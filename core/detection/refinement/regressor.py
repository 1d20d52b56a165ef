"""One step from a shape to a better one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose, mirror
from faceloupe.core.detection.refinement.descriptor import MOST_CELLS, WHOLE_FACE, describe, descriptor_length
from faceloupe.core.detection.refinement.exemplars import Exemplars
from faceloupe.core.detection.refinement.network import DenseLayer, run
from faceloupe.core.media.pyramid import Pyramid

# A network's outputs: a shift for each landmark, the logarithm of each one's expected error, and the face's logit.
SHIFTS = slice(0, 2 * len(FIVE_POINTS))
ERRORS = slice(SHIFTS.stop, 3 * len(FIVE_POINTS))
LOGIT = ERRORS.stop
OUTPUTS = LOGIT + 1


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a regressor made of n shapes."""

    shapes: np.ndarray  # complex (n, landmarks), in the image
    errors: np.ndarray  # (n, landmarks): expected, in face sizes
    logits: np.ndarray  # (n,): the log-odds of a face; only for a regressor that was shown negatives
    descriptors: np.ndarray  # (n, length): what it saw


@dataclass(frozen=True, eq=False)
class Regressor:
    """Patches to describe, and the network that reads them."""

    layout: np.ndarray  # see `describe`
    reach: float  # face sizes to one unit of the network's shifts and errors
    network: tuple[DenseLayer, ...]
    memory: Exemplars | None = None

    def __post_init__(self) -> None:
        # The compiled descriptor checks no bounds.
        anchors, _, cells = self.layout.T
        fits = (anchors >= WHOLE_FACE) & (anchors < len(FIVE_POINTS)) & (cells >= 1) & (cells <= MOST_CELLS)
        sizes = [descriptor_length(self.layout, len(FIVE_POINTS)), *(len(layer.biases) for layer in self.network)]
        if not fits.all() or sizes != [*(len(layer.scales) for layer in self.network), OUTPUTS]:
            raise ValueError("a regressor's layout does not fit its network")

    def logits(self, descriptors: np.ndarray) -> np.ndarray:
        """The network's own log-odds of a face, before its memory has a say."""
        return run(self.network, descriptors)[:, LOGIT]

    def estimate(self, pyramid: Pyramid, shapes: np.ndarray, mirrored: slice | None = None) -> Estimate:
        """Improve complex `shapes`, (n, landmarks). The `mirrored` rows are looked at in a mirror."""
        descriptors, axes = describe_shapes([pyramid], self.layout, shapes, mirrored)
        outputs = run(self.network, descriptors)
        logits = outputs[:, LOGIT] if self.memory is None else outputs[:, LOGIT] + self.memory.recall(descriptors)
        shifts, errors = outputs[:, SHIFTS].astype(float).view(complex), np.exp(outputs[:, ERRORS])
        if mirrored:
            shifts[mirrored], errors[mirrored] = (
                mirror(shifts[mirrored]),
                errors[mirrored].take(FIVE_POINTS.mirror, axis=1),
            )
        return Estimate(shapes + shifts * (self.reach * axes), errors * self.reach, logits, descriptors)


def describe_shapes(
    pyramids: Sequence[Pyramid], layout: np.ndarray, shapes: np.ndarray, mirrored: slice | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A descriptor for each of the complex `shapes`, and the x axes, (n, 1), of their frames.

    The shapes are in equal runs, one on each of `pyramids`.
    """
    centres, axes = fit_pose(shapes)
    local, rights = (shapes - centres) / axes, axes.flatten()
    downs = 1j * rights
    if mirrored:
        local[mirrored] = mirror(local[mirrored])
        rights[mirrored] *= -1
    descriptors = np.empty((len(shapes), descriptor_length(layout, len(FIVE_POINTS))), np.float32)
    centres, each = centres.flatten(), len(shapes) // len(pyramids)
    for index, pyramid in enumerate(pyramids):
        own = slice(index * each, (index + 1) * each)
        describe(pyramid, layout, centres[own], rights[own], downs[own], local[own], MEAN_SHAPE, descriptors[own])
    return descriptors, axes


def probability(logits: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
