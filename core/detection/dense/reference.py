"""The reference points of a face, from which every scheme's landmarks are placed.

They are the network's 68 points and five, and then the five that the pipeline placed.
"""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from faceloupe.core.base.resources import RESOURCES
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection.dense.network import MIRROR as NETWORK_MIRROR
from faceloupe.core.detection.dense.network import run_network
from faceloupe.core.detection.dense.patches import PosedFace, Round
from faceloupe.core.media.pyramid import Pyramid

MEAN = to_complex(np.concatenate([IBUG68.mean_shape, FIVE_POINTS.mean_shape, FIVE_POINTS.mean_shape]))
NETWORK = slice(0, len(IBUG68) + len(FIVE_POINTS))
NETWORK_FIVE = slice(len(IBUG68), NETWORK.stop)
PIPELINE_FIVE = slice(NETWORK.stop, len(MEAN))
POLISHED = slice(27, len(IBUG68))  # The nose, eyes and lips. The jaw and the brows gain nothing from a closer look.
MIRROR = NETWORK_MIRROR + [PIPELINE_FIVE.start + row for row in FIVE_POINTS.mirror]
POLISH = "ibug68.npz"
_MIDDLE = MEAN[NETWORK].mean()
_CENTRED = MEAN[NETWORK] - _MIDDLE
_TO_AXIS = _CENTRED.conj() / np.vdot(_CENTRED, _CENTRED)


@dataclass(frozen=True, eq=False)
class Polish:
    """What ships beside the network: a round at a finer resolution than its crop has, and how its points err."""

    round: Round
    mirror_bias: np.ndarray  # complex: what a look in a mirror lacks, because 300-W's labels are not symmetric
    errors: np.ndarray  # (references,): the error that the network expects on a typical face, in face sizes
    modes: np.ndarray  # complex (modes, references): the principal components of the errors


@dataclass(frozen=True, eq=False)
class Reference:
    """A face's reference points, and the errors that the network expects of them, both in face sizes."""

    face: PosedFace
    local: np.ndarray
    errors: np.ndarray

    @property
    def five(self) -> np.ndarray:
        """The network's five points, as a complex shape in the image."""
        return self.face.to_image(self.local[NETWORK_FIVE])


@cache
def load_polish(weights: Path = RESOURCES) -> Polish:
    """The `Polish` of the network in a folder, by default the shipped one."""
    with np.load(weights / POLISH) as archive:
        polishing = Round(*(archive[field.name].astype(np.float32) for field in fields(Round)))
        return Polish(polishing, archive["mirror_bias"], archive["errors"], archive["modes"])


def find_reference(
    pyramid: Pyramid,
    five: np.ndarray,
    *,
    rough: bool = False,
    quick: bool = False,
    mirrored: bool = False,
    weights: Path = RESOURCES,
) -> Reference:
    """The reference points of the face with these complex five points.

    If those are `rough`, as the last frame's are in a video, they only say where to look. Unless it is `quick`, the
    network looks a second time, in a mirror, where it errs differently. A quick look may be `mirrored` instead.
    """
    polish = load_polish(weights)
    shape, errors = run_network(pyramid, five, mirrored=mirrored, weights=weights)
    if mirrored:
        shape = shape + polish.mirror_bias * (shape @ _TO_AXIS)
    if not quick:
        second, second_errors = run_network(pyramid, shape[NETWORK_FIVE], mirrored=True, weights=weights)
        shape = (shape + second + polish.mirror_bias * (second @ _TO_AXIS)) / 2
        errors = (errors + second_errors) / 2
    reference = posed_reference(pyramid, np.concatenate([shape, shape[NETWORK_FIVE] if rough else five]), errors)
    reference.local[POLISHED] = polish.round.apply(reference.face, reference.local[POLISHED])
    return reference


def posed_reference(pyramid: Pyramid, shape: np.ndarray, errors: np.ndarray) -> Reference:
    """The `Reference` for a complex shape of all reference points, and the network's errors, both in pixels."""
    axis = complex(shape[NETWORK] @ _TO_AXIS)
    face = PosedFace(pyramid, complex(shape[NETWORK].mean() - axis * _MIDDLE), axis)
    return Reference(face, face.to_local(shape), np.concatenate([errors, errors[NETWORK_FIVE]]) / abs(axis))
