"""Shape regression: one step from a five-point shape to a better one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose, mirror, to_complex
from faceloupe.core.detection.refinement.descriptor import MOST_CELLS, WHOLE_FACE, describe, descriptor_length
from faceloupe.core.detection.refinement.exemplars import Exemplars
from faceloupe.core.detection.refinement.network import DenseLayer, run
from faceloupe.core.media.pyramid import Pyramid

_LANDMARKS = len(FIVE_POINTS)

# A network's outputs: a shift for each landmark, the logarithm of each one's expected error, and the face's logit.
SHIFTS = slice(0, 2 * _LANDMARKS)
ERRORS = slice(SHIFTS.stop, 3 * _LANDMARKS)
LOGIT = ERRORS.stop
OUTPUTS = LOGIT + 1


class Mirroring(Enum):
    """Which shapes of a batch a regressor sees in a mirror. Its answers are mirrored back."""

    NONE = auto()
    ALL = auto()
    FIRST_HALF = auto()
    SECOND_HALF = auto()
    EVERY_OTHER = auto()

    def rows(self, count: int) -> slice:
        """The mirrored rows in a batch of `count`. A slice indexes several times as fast as a mask."""
        match self:
            case Mirroring.ALL:
                return slice(0, count)
            case Mirroring.SECOND_HALF:
                return slice(count // 2, count)
            case Mirroring.FIRST_HALF:
                return slice(0, count // 2)
            case Mirroring.EVERY_OTHER:
                return slice(0, count, 2)
            case Mirroring.NONE:
                return slice(0, 0)


class PosedShapes(NamedTuple):
    """n shapes with their poses, as `describe` takes them. All arrays are complex."""

    shapes: np.ndarray  # (n, landmarks), in the image
    axes: np.ndarray  # (n, 1): the x axis of each pose
    centres: np.ndarray  # (n,)
    rights: np.ndarray  # (n,): the x axis, reversed where mirrored
    downs: np.ndarray  # (n,): the y axis
    local: np.ndarray  # (n, landmarks): relative to the three above
    mirrored_rows: slice | None


@dataclass(frozen=True, eq=False)
class Estimate:
    """A regressor's answer for n shapes."""

    shapes: np.ndarray  # complex (n, landmarks), in the image
    errors: np.ndarray  # (n, landmarks): expected, in face sizes
    logits: np.ndarray  # (n,): the log-odds of a face; only for a regressor that was trained with negatives
    descriptors: np.ndarray  # (n, length): its input


@dataclass(frozen=True, eq=False)
class Regressor:
    """A layout of patches, and the network that reads their descriptor."""

    layout: np.ndarray  # see `describe`
    reach: float  # face sizes to one unit of the network's shifts and errors
    network: tuple[DenseLayer, ...]
    memory: Exemplars | None = None

    def __post_init__(self) -> None:
        # The compiled descriptor checks no bounds.
        anchors, _, cells = self.layout.T
        anchors_fit = (anchors >= WHOLE_FACE) & (anchors < _LANDMARKS)
        cells_fit = (cells >= 1) & (cells <= MOST_CELLS)
        inputs = [len(layer.scales) for layer in self.network]
        outputs = [len(layer.biases) for layer in self.network]
        layers_fit = [descriptor_length(self.layout, _LANDMARKS), *outputs] == [*inputs, OUTPUTS]
        if not (anchors_fit.all() and cells_fit.all() and layers_fit):
            raise ValueError("a regressor's layout does not fit its network")

    def logits(self, descriptors: np.ndarray) -> np.ndarray:
        """The network's own log-odds of a face, without the changes that exemplars make."""
        return run(self.network, descriptors)[:, LOGIT]

    def estimate(self, pyramid: Pyramid, shapes: np.ndarray, mirroring: Mirroring = Mirroring.NONE) -> Estimate:
        """Improve complex `shapes`, (n, landmarks)."""
        return self.estimate_posed(pyramid, pose_shapes(shapes, mirroring))

    def estimate_posed(self, pyramid: Pyramid, posed: PosedShapes) -> Estimate:
        """`estimate` for shapes whose poses several regressors share."""
        descriptors = _describe([pyramid], self.layout, posed)
        outputs = run(self.network, descriptors)
        logits = outputs[:, LOGIT]
        if self.memory is not None:
            logits = logits + self.memory.logit_changes(descriptors)
        shifts = to_complex(outputs[:, SHIFTS].reshape(-1, _LANDMARKS, 2))
        errors = np.exp(outputs[:, ERRORS])
        mirrored = posed.mirrored_rows
        if mirrored is not None:
            shifts[mirrored] = mirror(shifts[mirrored])
            errors[mirrored] = errors[mirrored].take(FIVE_POINTS.mirror, axis=1)
        return Estimate(
            shapes=posed.shapes + shifts * (self.reach * posed.axes),
            errors=errors * self.reach,
            logits=logits,
            descriptors=descriptors,
        )


def describe_shapes(
    pyramids: Sequence[Pyramid],
    layout: np.ndarray,
    shapes: np.ndarray,
    *,
    mirroring: Mirroring = Mirroring.NONE,
) -> tuple[np.ndarray, np.ndarray]:
    """A descriptor for each of the complex `shapes`, and the x axes, (n, 1), of their poses.

    The shapes are in equal runs, one on each of `pyramids`.
    """
    posed = pose_shapes(shapes, mirroring)
    return _describe(pyramids, layout, posed), posed.axes


def pose_shapes(shapes: np.ndarray, mirroring: Mirroring) -> PosedShapes:
    """Fit a pose to each of the complex `shapes`, (n, landmarks)."""
    centres, axes = fit_pose(shapes)
    local = (shapes - centres) / axes
    rights = axes.flatten()
    downs = 1j * rights
    mirrored = None
    if mirroring is not Mirroring.NONE:
        mirrored = mirroring.rows(len(shapes))
        local[mirrored] = mirror(local[mirrored])
        rights[mirrored] *= -1
    return PosedShapes(shapes, axes, centres.flatten(), rights=rights, downs=downs, local=local, mirrored_rows=mirrored)


def _describe(pyramids: Sequence[Pyramid], layout: np.ndarray, posed: PosedShapes) -> np.ndarray:
    count = len(posed.shapes)
    descriptors = np.empty((count, descriptor_length(layout, _LANDMARKS)), np.float32)
    per_pyramid = count // len(pyramids)
    for index, pyramid in enumerate(pyramids):
        rows = slice(index * per_pyramid, (index + 1) * per_pyramid)
        describe(
            pyramid,
            layout,
            posed.centres[rows],
            posed.rights[rows],
            posed.downs[rows],
            posed.local[rows],
            MEAN_SHAPE,
            descriptors[rows],
        )
    return descriptors
