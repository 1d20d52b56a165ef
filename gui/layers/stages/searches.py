"""What the layers of landmarks share: a face's searches, the area that they cover, and the landmarks' legend."""

from collections.abc import Sequence

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import FIVE_POINTS, Landmark, Scheme
from faceloupe.core.detection.trace import LandmarkSearch
from faceloupe.gui.layers.layer import TracedFace
from faceloupe.gui.layers.painting.colours import LegendKey
from faceloupe.gui.layers.painting.view_rect import ViewRect, map_outline

_MOST_KEYS = 9


def search_area(traced: TracedFace) -> ViewRect:
    """One rectangle for all the layers of a face's searches, so that the picture holds still from one to the next."""
    _, searches = searches_of(traced)
    return ViewRect.around(search_regions(searches), margin=0.22)


def landmark_keys(scheme: Scheme) -> list[LegendKey]:
    """A legend's entry for each landmark or, where those are many, for each of the first few groups."""
    if len(scheme) <= _MOST_KEYS:
        return dot_keys(scheme.landmarks)
    keys = [LegendKey(name, scheme.colours[rows[0]], "dot") for name, rows in scheme.groups.items()]
    return keys[:_MOST_KEYS] or [LegendKey(counted(len(scheme), "landmark"), scheme.colours[0], "dot")]


def searches_of(traced: TracedFace) -> tuple[list[Landmark], list[LandmarkSearch]]:
    """The landmarks that cascades searched for, and those searches: the five, then any that a person trained."""
    face = traced.face
    if not (face and face.searches):
        return [], []
    own = [traced.scheme.landmarks[row] for row in face.scheme_searches]
    return [*FIVE_POINTS.landmarks, *own], [*face.searches, *face.scheme_searches.values()]


def dot_keys(landmarks: Sequence[Landmark]) -> list[LegendKey]:
    """A legend's entry for each of the first few landmarks."""
    return [LegendKey(landmark.title, landmark.colour, "dot") for landmark in landmarks[:_MOST_KEYS]]


def colours_of(landmarks: Sequence[Landmark]) -> list[str]:
    """Each landmark's colour."""
    return [landmark.colour for landmark in landmarks]


def search_seconds(traced: TracedFace) -> float | None:
    """The time that the five points' cascades took."""
    return traced.face.seconds.get("cascades") if traced.face else None


def search_regions(searches: Sequence[LandmarkSearch]) -> np.ndarray:
    """The corners, (landmarks, 4, 2), round the centres of each search's windows."""
    return np.array([map_outline(search.to_image, search.depth.shape) for search in searches])
