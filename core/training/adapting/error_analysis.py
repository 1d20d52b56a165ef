"""Error analysis: what a model gets wrong on a user's labelled images."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.matching import is_same_face, match_faces
from faceloupe.core.data.shapes import MEAN_SHAPE, fill_missing, fit_pose, to_complex
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.cascade.locate import locate_landmarks
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.refinement.regressor import Mirroring, describe_shapes
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.core.media.images import read_grey, read_image, to_grey
from faceloupe.core.media.pyramid import Pyramid, build_pyramid
from faceloupe.core.parallel.batch import usable_cores
from faceloupe.core.training.adapting.finding_errors import FALSE, Example, finding_examples
from faceloupe.core.training.data.face_crops import FaceCrop, crop_face
from faceloupe.core.training.data.negatives import BACKGROUND_SIDE, PEOPLE_SIDE, NegativeImages, reduced_pyramid
from faceloupe.core.training.data.training_set import is_background, is_trainable, is_usable

_SETTINGS = Settings(Method.CASCADE)
_MOST_THREADS = 4  # Each holds a decoded photo.
_MOST_NEGATIVE_IMAGES = 60
_SEARCH_RADIUS = 0.2  # face sizes; a label further from where its cascade searched is no fault of the cascade's
_ODDEST_SHAPE = 0.45  # mean distance from the mean shape, in face sizes; beyond it, sides are swapped or worse


@dataclass(frozen=True, eq=False)
class FaceErrors:
    """A model's errors on one confirmed face."""

    crop: FaceCrop
    found: bool
    unanswered: np.ndarray  # bool (landmarks,): visible, but its cascade accepted no window
    judge_descriptors: np.ndarray  # (2, length): the finder's judge's input for the face and for its mirror image


@dataclass(frozen=True, eq=False)
class ImageErrors:
    """A model's errors on one image."""

    faces: dict[int, FaceErrors]  # by index among the image's labels
    false_faces: list[np.ndarray]  # the judge's descriptors, (2, length), of each false face that the model finds
    examples: list[Example]  # for the convolutional finder


@dataclass(frozen=True, eq=False)
class Errors:
    """A model's errors on several images together."""

    faces: list[FaceErrors]
    false_faces: list[np.ndarray]
    examples: list[Example]
    fingerprints: set[str]  # of the images


class ErrorAnalysis:
    """A model's errors on some labels, from which each cross-validation fold takes its own part."""

    def __init__(self, root: Path, images: Mapping[str, ImageErrors], fingerprints: Mapping[str, str]) -> None:
        self._images = images
        self._fingerprints = fingerprints
        # Every fold asks for much the same images.
        self._read_reduced = cache(lambda file: reduced_pyramid(read_grey(root / file), BACKGROUND_SIDE))

    def errors_in(self, labels: LabelSet) -> Errors:
        """The errors on `labels`: those that were analysed, perhaps with fewer images or fewer confirmed faces."""
        faces = []
        false_faces = []
        examples = []
        fingerprints = set()
        for image in filter(is_trainable, labels.images):
            errors = self._images[image.file]
            faces += [face for index, face in errors.faces.items() if image.faces[index].confirmed]
            false_faces += errors.false_faces
            examples += [each for each in errors.examples if each.face == FALSE or image.faces[each.face].confirmed]
            fingerprints.add(self._fingerprints[image.file])
        return Errors(faces, false_faces, examples, fingerprints)

    def negative_images(self, labels: LabelSet) -> NegativeImages:
        """Negatives for the finder, from a sample of the images of `labels`."""
        images = [image for image in labels.images if is_trainable(image) and is_background(image)]
        stride = 1 + len(images) // _MOST_NEGATIVE_IMAGES
        backgrounds = []
        people = []
        for image in images[::stride]:
            pyramid = self._read_reduced(image.file)
            if image.no_face:
                backgrounds.append(pyramid)
            else:
                people.append(reduced_pyramid(pyramid[0], PEOPLE_SIDE))
        return NegativeImages(backgrounds, people)


def analyse_errors(
    model: Model,
    labels: LabelSet,
    *,
    fingerprints: Mapping[str, str],
    progress: Reporter,
) -> ErrorAnalysis:
    """Run a five-point `model` on each trainable image of `labels`. `fingerprints` is by file."""
    images = list(filter(is_trainable, labels.images))
    by_file: dict[str, ImageErrors] = {}
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        try:
            results = pool.map(partial(_analyse_image, model, labels.root), images)
            for image, errors in zip(images, results, strict=True):
                progress(Progress("Reading images", len(by_file) / len(images)))
                by_file[image.file] = errors
        finally:
            pool.shutdown(cancel_futures=True)
    return ErrorAnalysis(labels.root, by_file, fingerprints)


def _analyse_image(model: Model, root: Path, image: LabelledImage) -> ImageErrors:
    """The errors on one image. A detection that nobody confirmed or deleted is left out."""
    pixels = read_image(root / image.file)
    grey = to_grey(pixels)
    pyramid = build_pyramid(grey)
    detections = pipeline.trace(grey, model, _SETTINGS).faces
    predictions = [detection.prediction for detection in detections]
    faces = {}
    for index, face in enumerate(image.faces):
        if is_usable(face) and _is_plausible(face):
            # One at a time, so that a face that was labelled twice does not count as missed.
            nearest = match_faces([face], predictions, model.scheme)
            detection = detections[nearest[0]] if nearest else None
            faces[index] = _analyse_face(model, face, detection, grey=grey, pyramid=pyramid)
    false_faces = [
        _judge_descriptors(model, pyramid, _rough_shape(detection))
        for detection in detections
        if _is_false(model, detection, image)
    ]
    examples = finding_examples(model, image, pixels=pixels, pyramid=pyramid) if model.networks else []
    return ImageErrors(faces, false_faces, examples)


def _analyse_face(
    model: Model,
    face: Face,
    detection: FaceTrace | None,
    *,
    grey: np.ndarray,
    pyramid: Pyramid,
) -> FaceErrors:
    """The errors on one face. If the finder missed it, the later stages start from the label."""
    label = to_complex(face.visible_points)
    filled = fill_missing(label)
    if detection is None:
        rough = filled
        located = locate_landmarks(
            pyramid,
            model.cascades,
            rough,
            strategy=_SETTINGS.strategy,
            vote_radius=_SETTINGS.vote_radius,
        )
        no_vote = located.support == 0
    else:
        rough = _rough_shape(detection)
        no_vote = np.isnan([search.point[0] for search in detection.searches])
    _, rough_axis = fit_pose(rough)
    was_searched = np.abs((label - rough) / rough_axis) < _SEARCH_RADIUS
    return FaceErrors(
        crop=crop_face(grey, face),
        found=detection is not None,
        unanswered=no_vote & was_searched,
        judge_descriptors=_judge_descriptors(model, pyramid, filled),
    )


def _is_false(model: Model, detection: FaceTrace, image: LabelledImage) -> bool:
    """Whether the person said that a detection is no face. One that they deleted and then drew again is a face."""
    is_detection = partial(is_same_face, detection.prediction, scheme=model.scheme)
    deleted = image.no_face or any(map(is_detection, image.false_faces))
    return deleted and not any(map(is_detection, image.faces))


def _is_plausible(face: Face) -> bool:
    shape = fill_missing(to_complex(face.visible_points))
    centre, axis = fit_pose(shape)
    departure = np.abs(shape - centre - axis * MEAN_SHAPE).mean()
    return bool(departure < _ODDEST_SHAPE * abs(axis.item()))


def _rough_shape(detection: FaceTrace) -> np.ndarray:
    assert detection.rough is not None
    return to_complex(detection.rough)


def _judge_descriptors(model: Model, pyramid: Pyramid, shape: np.ndarray) -> np.ndarray:
    twice = np.array([shape, shape])
    descriptors, _ = describe_shapes([pyramid], model.finder.judge.layout, twice, mirroring=Mirroring.SECOND_HALF)
    return descriptors
