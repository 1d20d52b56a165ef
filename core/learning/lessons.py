"""What a model gets wrong on a user's labelled images."""

from dataclasses import dataclass, field

import numpy as np

from core import pipeline
from core.faces import Face, LabelledImage
from core.learning.portraits import Portrait, cut_portrait, is_usable
from core.model import Model
from core.pyramid import build_pyramid
from core.refinement.refiner import refine
from core.refinement.regressor import describe_shapes
from core.settings import Method, Settings
from core.shapes import MEAN, filled, frames, to_complex
from core.trace import FaceTrace

_SAME_FACE = 0.4  # face sizes
_ODDEST_SHAPE = 0.45  # mean distance from the mean shape, in face sizes; beyond it, sides are swapped or worse


@dataclass(frozen=True, eq=False)
class FaceLesson:
    """One confirmed face."""

    portrait: Portrait
    found: bool
    unanswered: np.ndarray  # bool (landmarks,): visible, but its cascade accepted no window
    descriptor: np.ndarray  # what the last refinement step saw
    miss: np.ndarray  # complex (landmarks,): from the model's point to the label, in the face's frame
    judged: np.ndarray  # (2, length): what the finder's judge sees of the face and of its mirror image


@dataclass(frozen=True, eq=False)
class Lessons:
    """The confirmed faces of some images, and what the judge sees of the false faces that the model finds there."""

    faces: list[FaceLesson] = field(default_factory=list)
    false_faces: list[np.ndarray] = field(default_factory=list)


def study(model: Model, image: LabelledImage, grey: np.ndarray, lessons: Lessons) -> None:
    """Add one image's lessons. A detection that nobody confirmed or deleted teaches nothing."""
    pyramid = build_pyramid(grey)
    found = pipeline.trace(grey, model, Settings(Method.CASCADE)).faces

    def judged(shape: np.ndarray) -> np.ndarray:
        return describe_shapes(pyramid, model.finder.judge.layout, np.array([shape, shape]), slice(1, 2))[0]

    for face in filter(_is_plausible, image.faces):
        label = to_complex(face.visible_points)
        match = next((each for each in found if _same_face(each, face.points)), None)
        if match is None:
            refined, silent = (
                pipeline.settle(pyramid, model, face.visible_points, pin=False)[0],
                np.zeros(len(label), bool),
            )
        else:
            refined = refine(pyramid, model.refiner, to_complex(match.prediction.points)[None])
            silent = np.array([np.isnan(search.point[0]) for search in match.searches])
        miss = (label - refined.steps[-1][0]) / frames(refined.steps[-1][0])[1]
        unanswered = silent & (np.abs(miss) < _SAME_FACE / 2)
        lessons.faces.append(
            FaceLesson(
                cut_portrait(grey, face), bool(match), unanswered, refined.descriptors[0], miss, judged(filled(label))
            )
        )
    for each in found:
        deleted = image.no_face or any(_same_face(each, points) for points in image.false_faces)
        # A prediction that was deleted and then drawn again by hand was no false face.
        if deleted and not any(_same_face(each, face.points) for face in image.faces):
            assert each.rough is not None
            lessons.false_faces.append(judged(to_complex(each.rough)))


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
