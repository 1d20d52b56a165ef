"""What a model gets wrong on a user's labelled images."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from core import pipeline
from core.batch import usable_cores
from core.cascade.locate import locate_landmarks
from core.faces import Face, LabelledImage
from core.images import fingerprint, read_grey
from core.learning.portraits import Portrait, cut_portrait, is_usable
from core.learning.scenery import Scenery, reduced
from core.learning.training_set import teaches
from core.model import Model
from core.progress import Reporter, Step
from core.pyramid import build_pyramid
from core.refinement.refiner import check_shape, refine
from core.refinement.regressor import describe_shapes
from core.settings import Method, Settings
from core.shapes import MEAN, filled, frames, to_complex
from core.trace import FaceTrace

_MOST_THREADS = 4  # Each holds a decoded photo.
_MOST_SCENES = 60
_SAME_FACE = 0.4  # face sizes
_ODDEST_SHAPE = 0.45  # mean distance from the mean shape, in face sizes; beyond it, sides are swapped or worse


@dataclass(frozen=True, eq=False)
class FaceLesson:
    """One confirmed face."""

    portrait: Portrait
    found: bool
    unanswered: np.ndarray  # bool (landmarks,): visible, but its cascade accepted no window
    descriptor: np.ndarray  # what the last coarse step saw
    miss: np.ndarray  # complex (landmarks,): from the model's point to the label, in the face's frame
    judged: np.ndarray  # (2, length): what the finder's judge sees of the face and of its mirror image


@dataclass(frozen=True, eq=False)
class Lesson:
    """One image's confirmed faces, and what the judge sees of the false faces that the model finds there."""

    fingerprint: str
    faces: list[FaceLesson] = field(default_factory=list)
    false_faces: list[np.ndarray] = field(default_factory=list)


class Notebook:
    """A model's lessons. Each image is studied once, however many trials it takes part in."""

    def __init__(self, model: Model, root: Path) -> None:
        plain = replace(model, refiner=replace(model.refiner, correction=None))
        self._lesson = cache(partial(_study, plain, root))
        self._scene = cache(lambda file: reduced(read_grey(root / file)))

    def lessons(self, images: Sequence[LabelledImage], progress: Reporter) -> list[Lesson]:
        """Of the images that have something to teach, in order."""
        teaching = list(filter(teaches, images))
        lessons: list[Lesson] = []
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
            try:
                for lesson in pool.map(self._lesson, teaching):
                    progress(Step("Reading images", len(lessons) / len(teaching)))
                    lessons.append(lesson)
            finally:
                pool.shutdown(cancel_futures=True)
        return lessons

    def scenery(self, images: Sequence[LabelledImage]) -> Scenery:
        """Negatives for the finder, from a sample of the images."""
        scenery, teaching = Scenery(), list(filter(teaches, images))
        for image in teaching[:: 1 + len(teaching) // _MOST_SCENES]:
            (scenery.add_background if image.no_face else scenery.add_people)(self._scene(image.file))
        return scenery


def _study(model: Model, root: Path, image: LabelledImage) -> Lesson:
    """A detection that nobody confirmed or deleted teaches nothing."""
    grey, lesson = read_grey(root / image.file), Lesson(fingerprint(root / image.file))
    pyramid = build_pyramid(grey)
    found = pipeline.trace(grey, model, Settings(Method.CASCADE)).faces

    def judged(shape: np.ndarray) -> np.ndarray:
        return describe_shapes([pyramid], model.finder.judge.layout, np.array([shape, shape]), slice(1, 2))[0]

    for face in filter(_is_plausible, image.faces):
        label = to_complex(face.visible_points)
        match = next((each for each in found if _same_face(each, face.points)), None)
        if match is None:
            refined, rough = pipeline.settle(pyramid, model, face.visible_points, pin=False)[0], filled(label)
        else:
            assert match.rough is not None
            rough = to_complex(match.rough)
            refined = refine(pyramid, model.refiner, check_shape(to_complex(match.prediction.points), rough)[None])
        miss = (label - refined.steps[-1][0]) / frames(refined.steps[-1][0])[1]
        _, support = locate_landmarks(
            pyramid, model.cascades, rough, strategy=Settings.strategy, vote_radius=Settings.vote_radius
        )
        # A label far from where the cascade looked is no fault of the cascade's.
        unanswered = (support == 0) & (np.abs((label - rough) / frames(rough)[1]) < _SAME_FACE / 2)
        lesson.faces.append(
            FaceLesson(
                cut_portrait(grey, face), bool(match), unanswered, refined.descriptors[0], miss, judged(filled(label))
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
    shape = filled(to_complex(face.visible_points))
    centre, axis = frames(shape)
    return bool(np.abs(shape - centre - axis * MEAN).mean() < _ODDEST_SHAPE * abs(axis.item()))


def _same_face(found: FaceTrace, points: np.ndarray) -> bool:
    shape = to_complex(found.prediction.points)
    distances = np.abs(to_complex(points) - shape)
    distances = distances[np.isfinite(distances)]
    return bool(len(distances) and np.median(distances) < _SAME_FACE * abs(frames(shape)[1].item()))
