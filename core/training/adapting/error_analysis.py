"""What a model gets wrong on a user's labelled images."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.shapes import MEAN_SHAPE, fill_missing, fit_pose, to_complex
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.cascade.locate import locate_landmarks
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.refinement.refiner import check_shape, refine
from faceloupe.core.detection.refinement.regressor import describe_shapes
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.core.media.images import fingerprint, read_grey
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.parallel.batch import usable_cores
from faceloupe.core.training.data.face_crops import FaceCrop, crop_face, is_usable
from faceloupe.core.training.data.negatives import NegativeImages, reduced
from faceloupe.core.training.data.training_set import is_trainable

_MOST_THREADS = 4  # Each holds a decoded photo.
_MOST_SCENES = 60
_SAME_FACE = 0.4  # face sizes
_ODDEST_SHAPE = 0.45  # mean distance from the mean shape, in face sizes; beyond it, sides are swapped or worse


@dataclass(frozen=True, eq=False)
class FaceErrors:
    """One confirmed face."""

    portrait: FaceCrop
    found: bool
    unanswered: np.ndarray  # bool (landmarks,): visible, but its cascade accepted no window
    descriptor: np.ndarray  # what the last coarse step saw
    miss: np.ndarray  # complex (landmarks,): from the model's point to the label, in the face's frame
    judged: np.ndarray  # (2, length): what the finder's judge sees of the face and of its mirror image


@dataclass(frozen=True, eq=False)
class ImageErrors:
    """One image's confirmed faces, and what the judge sees of the false faces that the model finds there."""

    fingerprint: str
    faces: list[FaceErrors] = field(default_factory=list)
    false_faces: list[np.ndarray] = field(default_factory=list)


class ErrorCache:
    """A model's lessons. Each image is studied once, however many trials it takes part in."""

    def __init__(self, model: Model, root: Path) -> None:
        plain = replace(model, refiner=replace(model.refiner, correction=None))
        self._lesson = cache(partial(_analyse, plain, root))
        self._scene = cache(lambda file: reduced(read_grey(root / file)))

    def lessons(self, images: Sequence[LabelledImage], progress: Reporter) -> list[ImageErrors]:
        """Of the images that have something to teach, in order."""
        teaching = list(filter(is_trainable, images))
        lessons: list[ImageErrors] = []
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
            try:
                for lesson in pool.map(self._lesson, teaching):
                    progress(Progress("Reading images", len(lessons) / len(teaching)))
                    lessons.append(lesson)
            finally:
                pool.shutdown(cancel_futures=True)
        return lessons

    def scenery(self, images: Sequence[LabelledImage]) -> NegativeImages:
        """Negatives for the finder, from a sample of the images."""
        scenery, teaching = NegativeImages(), list(filter(is_trainable, images))
        for image in teaching[:: 1 + len(teaching) // _MOST_SCENES]:
            (scenery.add_background if image.no_face else scenery.add_people)(self._scene(image.file))
        return scenery


def _analyse(model: Model, root: Path, image: LabelledImage) -> ImageErrors:
    """A detection that nobody confirmed or deleted teaches nothing."""
    grey, lesson = read_grey(root / image.file), ImageErrors(fingerprint(root / image.file))
    pyramid = build_pyramid(grey)
    found = pipeline.trace(grey, model, Settings(Method.CASCADE)).faces

    def judged(shape: np.ndarray) -> np.ndarray:
        return describe_shapes([pyramid], model.finder.judge.layout, np.array([shape, shape]), slice(1, 2))[0]

    for face in filter(_is_plausible, image.faces):
        label = to_complex(face.visible_points)
        match = next((each for each in found if _same_face(each, face.points)), None)
        if match is None:
            refined, rough = (
                pipeline.refine_from(pyramid, model, face.visible_points, pin=False)[0],
                fill_missing(label),
            )
        else:
            assert match.rough is not None
            rough = to_complex(match.rough)
            refined = refine(pyramid, model.refiner, check_shape(to_complex(match.prediction.points), rough)[None])
        miss = (label - refined.steps[-1][0]) / fit_pose(refined.steps[-1][0])[1]
        _, support = locate_landmarks(
            pyramid, model.cascades, rough, strategy=Settings.strategy, vote_radius=Settings.vote_radius
        )
        # A label far from where the cascade looked is no fault of the cascade's.
        unanswered = (support == 0) & (np.abs((label - rough) / fit_pose(rough)[1]) < _SAME_FACE / 2)
        lesson.faces.append(
            FaceErrors(
                crop_face(grey, face),
                bool(match),
                unanswered,
                refined.descriptors[0],
                miss,
                judged(fill_missing(label)),
            )
        )
    for each in found:
        deleted = image.no_face or any(_same_face(each, points) for points in image.false_faces)
        # A prediction that was deleted and then drawn again by hand was no false face.
        if deleted and not any(_same_face(each, face.points) for face in image.faces):
            assert each.rough is not None
            lesson.false_faces.append(judged(to_complex(each.rough)))
    return lesson


def _is_plausible(face: Face) -> bool:
    if not is_usable(face):
        return False
    shape = fill_missing(to_complex(face.visible_points))
    centre, axis = fit_pose(shape)
    return bool(np.abs(shape - centre - axis * MEAN_SHAPE).mean() < _ODDEST_SHAPE * abs(axis.item()))


def _same_face(found: FaceTrace, points: np.ndarray) -> bool:
    shape = to_complex(found.prediction.points)
    distances = np.abs(to_complex(points) - shape)
    distances = distances[np.isfinite(distances)]
    return bool(len(distances) and np.median(distances) < _SAME_FACE * abs(fit_pose(shape)[1].item()))
