"""Five-point training faces, cropped from their images and held in memory."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.shapes import MEAN_SHAPE, fill_missing, fit_pose, to_complex
from faceloupe.core.media.warp import warp

_LARGEST_SIZE = 52.0  # pixels; the finest patches gain nothing from more
_SPAN = 4.0  # face sizes across a crop


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """A square grey crop around one face."""

    pixels: np.ndarray
    shape: np.ndarray  # complex (landmarks,), with the mean shape's guess for each point that is not known
    known: np.ndarray  # bool (landmarks,): labelled and visible


def crop_face(grey: np.ndarray, face: Face) -> FaceCrop:
    """Crop a usable face from its image."""
    visible = to_complex(face.visible_points)
    shape = fill_missing(visible)
    centre, axis = fit_pose(shape)
    size = abs(axis.item())
    step = max(1.0, size / _LARGEST_SIZE)
    side = max(16, round(_SPAN * size / step))
    corner = np.round(centre.item() - step * side * (0.5 + 0.5j))
    to_image = geometry.similarity(scale=step, shift=(corner.real, corner.imag))
    return FaceCrop(
        pixels=warp(grey, to_image, (side, side)),
        shape=(shape - corner) / step,
        known=np.isfinite(visible),
    )


def oversample_turned(crops: list[FaceCrop]) -> list[FaceCrop]:
    """The crops, with the fifth that is furthest from the mean shape twice and the furthest of those three times."""
    shapes = np.array([crop.shape for crop in crops])
    centres, axes = fit_pose(shapes)
    departures = np.abs((shapes - centres) / axes - MEAN_SHAPE).sum(axis=1)
    furthest_first = [crops[index] for index in np.argsort(-departures, kind="stable")]
    return crops + furthest_first[: len(crops) // 5] + furthest_first[: len(crops) // 15]
