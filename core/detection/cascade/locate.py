"""Locating each landmark of a roughly known face in its own search region."""

from collections.abc import Sequence

import numpy as np

from faceloupe.core.data.shapes import fit_pose, to_points
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import scan
from faceloupe.core.detection.cascade.vote import vote
from faceloupe.core.detection.mirror_pairs import MIRRORED, UNMIRRORED
from faceloupe.core.detection.mirror_pairs import PART_OF as CASCADE_OF
from faceloupe.core.detection.settings import Strategy
from faceloupe.core.detection.trace import LandmarkSearch
from faceloupe.core.media.pyramid import Pyramid, sample_patches

SIDE = 24  # of a window, in pixels
UNIT = 32  # pixels to the face's size
REACH = 6  # pixels from the rough point to the edge of its search region


def locate_landmarks(
    pyramid: Pyramid,
    cascades: Sequence[Cascade],
    rough: np.ndarray,
    *,
    strategy: Strategy,
    vote_radius: float,
    searches: list[LandmarkSearch] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each landmark's place, complex and NaN where nothing answered, and the number of windows that support it.

    `rough` is a complex shape and `cascades` has one for each of `UNMIRRORED`. What was scanned is added to `searches`.
    """
    step = fit_pose(rough)[1].item() / UNIT
    patches = sample_patches(pyramid, rough, np.full(len(rough), step), SIDE + 2 * REACH, mirrored=MIRRORED)
    integrals = integrate(patches)
    places, support = np.empty_like(rough), np.empty(len(rough))
    for index, centre in enumerate(rough.tolist()):
        right, down = -step if MIRRORED[index] else step, 1j * step
        corner = centre - REACH * (right + down)
        scans, answers, counts = [], [], []
        for column in cascades[CASCADE_OF[index]].columns:
            scans.append(scan(column, integrals[index : index + 1], SIDE))
            answer, count = vote(scans[-1].accepted[0], vote_radius * UNIT)
            answers.append(corner + answer.real * right + answer.imag * down)
            counts.append(count)
            if count and strategy is Strategy.FIRST_HIT:
                break
        total = support[index] = sum(counts)
        weights = [count / max(total, 1) for count in counts]
        mean = sum(answer * weight for answer, weight in zip(answers, weights, strict=True) if weight)
        places[index] = mean if total else complex(np.nan, np.nan)
        if searches is not None:
            searches.append(
                LandmarkSearch(
                    patch=patches[index],
                    to_image=to_points(np.array([right, down, corner])).T.copy(),
                    depth=np.concatenate([each.depth for each in scans]),
                    score=np.concatenate([each.score for each in scans]),
                    accepted=np.concatenate([each.accepted for each in scans]),
                    votes=to_points(np.array(answers)),
                    weights=np.array(weights),
                    point=to_points(places[index : index + 1])[0].copy(),
                )
            )
    return places, support
