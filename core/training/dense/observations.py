"""Labelled faces as the learner sees them: each with its reference points, on a crop that is small enough to keep."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face, LabelledImage, Prediction
from faceloupe.core.data.matching import match_faces
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import fit_pose, to_complex, to_points
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.dense.patches import PosedFace
from faceloupe.core.detection.dense.reference import Reference, find_reference
from faceloupe.core.detection.dense.scheme_model import SchemeModel
from faceloupe.core.detection.dense.stage import DenseStage
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import LARGEST_MIN_FACE, Settings
from faceloupe.core.media.images import read_image, to_grey
from faceloupe.core.media.pyramid import Pyramid, build_pyramid
from faceloupe.core.parallel.batch import usable_cores
from faceloupe.core.training.data.training_set import TrainingSet, is_usable, known_points
from faceloupe.core.training.dense.learner import Example

_MOST_THREADS = 4  # Each holds a decoded photo.
_LARGEST_SIZE = 128  # pixels to a face size in a crop; the closest patches gain nothing from more
_MARGIN = 0.8  # face sizes around the points, which the widest patches read
_WIDEST_LABEL = 3  # face widths
_FURTHEST_LABEL = 2.7  # face sizes from a face's middle, for the mean of its landmarks; one may be three times as far


@dataclass(frozen=True, eq=False)
class Observation:
    """One labelled face."""

    example: Example
    five: np.ndarray  # (5, 2): the pipeline's points, in the image
    found: bool  # by the face finder
    step: float  # from the crop to the image, a place is multiplied by this
    shift: complex  # and then moved by this

    @property
    def size(self) -> float:
        """The face's size in pixels."""
        return abs(self.example.reference.face.axis) * self.step

    def predict(self, placer: SchemeModel) -> np.ndarray:
        """The points, (landmarks, 2), that `placer` gives this face in its image."""
        return to_points(placer.place(self.example.reference) * self.step + self.shift)


class Observer:
    """Observes labelled faces with one model, and remembers them from one run of training to the next."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._five_point = replace(model, dense=None)
        self._stage = model.dense or DenseStage.of(model.scheme)
        self._known: dict[tuple[str, bytes], dict[int, Observation]] = {}

    def observe(self, examples: TrainingSet, progress: Reporter) -> dict[str, dict[int, Observation]]:
        """By file and then by index, each usable face that could be located. Other faces are forgotten."""
        images = [image for image in examples.labels.images if any(map(is_usable, image.faces))]
        keys = [(examples.fingerprints[image.file], _label_bytes(image)) for image in images]
        known = self._known = {key: self._known[key] for key in keys if key in self._known}
        new = {key: image for key, image in zip(keys, images, strict=True) if key not in known}
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
            try:
                results = pool.map(lambda image: self._observe_image(examples.labels.root, image), new.values())
                for done, (key, observed) in enumerate(zip(new, results, strict=True)):
                    known[key] = observed
                    progress(Progress("Reading images", done / len(new)))
            finally:
                pool.shutdown(cancel_futures=True)
        return {image.file: known[key] for key, image in zip(keys, images, strict=True)}

    def _observe_image(self, root: Path, image: LabelledImage) -> dict[int, Observation]:
        pixels = read_image(root / image.file)
        grey = to_grey(pixels)
        pyramid = build_pyramid(grey)
        # Most of the finder's time goes on small faces, and none that is much smaller than its label is wanted.
        extent = min(map(_extent, filter(is_usable, image.faces)))
        settings = Settings(min_face=min(int(extent / _WIDEST_LABEL), LARGEST_MIN_FACE))
        found = pipeline.detect(pixels, self._five_point, settings)
        detections = [each for each in found if np.isfinite(each.points).all()]
        observed = {}
        for index, face in enumerate(image.faces):
            if not is_usable(face):
                continue
            detection = _detection_of(face, detections, self.model.scheme)
            five = detection.points if detection else self._five_from_label(pixels, pyramid, face)
            if five is not None:
                observed[index] = _observation(pyramid, five, face, found=detection is not None)
        return observed

    def _five_from_label(self, pixels: np.ndarray, pyramid: Pyramid, face: Face) -> np.ndarray | None:
        """The five points of a face that the finder missed; None if the label does not show where its features are."""
        points = known_points(face)
        if np.isfinite(points[:, 0]).sum() < 2:
            return pipeline.place_in_box(pixels, self._five_point, face.box).points if face.box else None
        five = self._stage.rough_five(points)
        if self.model.scheme != FIVE_POINTS:
            five = to_points(self._stage.reference_near(pyramid, points).five)
        return pipeline.refit(pyramid[0], self._five_point, five).points


def _extent(face: Face) -> float:
    points = known_points(face)
    return float((np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max())


def _label_bytes(image: LabelledImage) -> bytes:
    return b"".join(known_points(face).tobytes() + bytes([face.confirmed]) for face in image.faces)


def _detection_of(face: Face, detections: Sequence[Prediction], scheme: Scheme) -> Prediction | None:
    """The five-point detection that a label of any scheme belongs to."""
    points = known_points(face)
    anchored = scheme.to_five(points)
    if np.isfinite(anchored[:, 0]).sum() >= 2:
        matched = match_faces([anchored], detections, FIVE_POINTS)
        return detections[matched[0]] if matched else None
    if not detections:
        return None
    # Without anchors, even the scheme's mean shape may be a guess, and all that is known is that the label is near.
    shape = to_complex(points)
    known = np.isfinite(shape)
    centres, axes = fit_pose(to_complex(np.array([each.points for each in detections])))
    local = (shape[known] - centres) / axes
    distances = np.abs(local - to_complex(scheme.mean_shape)[known]).mean(axis=1)
    distances[np.abs(local).mean(axis=1) > _FURTHEST_LABEL] = np.inf
    return detections[int(distances.argmin())] if np.isfinite(distances).any() else None


def _observation(pyramid: Pyramid, five: np.ndarray, face: Face, *, found: bool) -> Observation:
    reference = find_reference(pyramid, to_complex(five))
    posed = reference.face
    local = posed.to_local(to_complex(known_points(face)))
    local[np.abs(local) > 3 * _FURTHEST_LABEL] = np.nan
    crop, step, shift = _crop(reference, local)
    on_crop = PosedFace(build_pyramid(crop), (posed.centre - shift) / step, posed.axis / step)
    return Observation(Example(replace(reference, face=on_crop), local), five, found, step, shift)


def _crop(reference: Reference, local: np.ndarray) -> tuple[np.ndarray, float, complex]:
    """The pixels around a face's reference points and labels, and the step and shift that lead back to the image."""
    posed = reference.face
    level = 0
    while abs(posed.axis) > _LARGEST_SIZE * 2**level and posed.pyramid[level + 1].size < posed.pyramid[level].size:
        level += 1
    step, pixels = 2**level, posed.pyramid[level]
    first_pixel = (step - 1) * (0.5 + 0.5j)
    shape = posed.to_image(np.concatenate([reference.local, local[np.isfinite(local)]]))
    points, margin = to_points((shape - first_pixel) / step), _MARGIN * abs(posed.axis) / step
    extent = np.array(pixels.shape[::-1])
    left, top = np.clip(points.min(axis=0) - margin, 0, extent - 1).astype(int)
    right, bottom = np.clip(points.max(axis=0) + margin, (left + 1, top + 1), extent).astype(int)
    return pixels[top:bottom, left:right].copy(), step, first_pixel + step * complex(left, top)
