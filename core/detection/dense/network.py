"""Running the shipped network, which places the 68 points and the five on a face whose five are roughly known."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.base.resources import RESOURCES
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection.dense.frame import SIDE, SPAN, crop_frame
from faceloupe.core.detection.network_finder.runtime import OpenCvSession, open_network
from faceloupe.core.media.pyramid import Pyramid, sample_patches

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

GRAPH = "ibug68.onnx"
MIRROR = IBUG68.mirror + [len(IBUG68) + row for row in FIVE_POINTS.mirror]


@cache
def _session(weights: Path) -> "InferenceSession | OpenCvSession":
    return open_network((weights / GRAPH).read_bytes())


def run_network(
    pyramid: Pyramid, five: np.ndarray, *, mirrored: bool = False, weights: Path = RESOURCES
) -> tuple[np.ndarray, np.ndarray]:
    """The complex shape, 68 points and then five, of the face near `five`, and each one's expected error in pixels.

    `weights` is the folder that holds the network.
    """
    centre, axis = crop_frame(five)
    crop = sample_patches(pyramid, centre, axis * (SPAN / SIDE), SIDE, mirrored=np.array([mirrored]))[0]
    points, errors = _session(weights).run(None, {"crop": crop})
    local = to_complex(points)
    if mirrored:
        local, errors = -local[MIRROR].conj(), errors[MIRROR]
    return centre + axis * local, errors * np.abs(axis)
